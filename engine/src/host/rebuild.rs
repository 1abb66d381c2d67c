//! Bringing a program with documents or tables of its own to the committed state.
//!
//! Stored shapes alone would lose its features, and all that semloop did not make. So it opens its last snapshot, is
//! told again what it was told since, and only what then differs is mended from the stored shapes.

use std::time::{Duration, Instant};

use semloop_contracts::{Blob, Body, EntityFacts, ErrorKind, HostOp, HostTables, Result, Stop, Unit};
use serde::{Deserialize, Serialize};

use super::{Host, sparing_native};
use crate::{
    model::{Change, summarize},
    store::{State, Trace},
    transaction::applied,
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Instruction {
    Apply(Vec<HostOp>),
    SetTables(Box<HostTables>),
}

/// What a rebuild would have to repeat.
#[derive(Default)]
pub(super) struct Backlog {
    /// What the host was told in the transaction in hand.
    told: Vec<Instruction>,
    transactions: usize,
    work: Duration,
}

impl Host {
    /// Whether it is rebuilt from snapshots.
    pub fn keeps_log(&self) -> bool {
        !self.descriptor.live && self.descriptor.program.document_format.is_some()
    }

    /// What was told in a transaction that did not commit must never be repeated.
    pub fn forget_instructions(&mut self) {
        self.backlog.told.clear();
    }

    pub fn begin(&mut self, label: &str) -> Result<()> {
        self.forget_instructions();
        self.call(|provider| provider.begin(label))
    }

    /// Has the host carry out an instruction, inside a transaction.
    pub fn tell(&mut self, instruction: Instruction, stop: &Stop) -> Result<()> {
        let started = Instant::now();
        match &instruction {
            Instruction::Apply(operations) if operations.is_empty() => return Ok(()),
            Instruction::SetTables(rows) if **rows == HostTables::default() => return Ok(()),
            Instruction::Apply(operations) => {
                if self.has_tables() {
                    self.implied.note(operations);
                }
                self.call(|provider| provider.apply(operations, stop))?;
            }
            Instruction::SetTables(rows) => self.call(|provider| provider.set_tables(HostTables::clone(rows), stop))?,
        }
        if self.keeps_log() {
            self.backlog.told.push(instruction);
            self.backlog.work += started.elapsed();
        }
        Ok(())
    }

    /// The record of the transaction in hand, for the document.
    pub fn trace(&mut self) -> Option<Trace> {
        let told = Some(std::mem::take(&mut self.backlog.told)).filter(|told| !told.is_empty())?;
        self.backlog.transactions += 1;
        serde_json::to_vec(&told).ok().map(Trace::Transaction)
    }

    /// Whether a rebuild has become slow enough to be worth a snapshot.
    pub fn wants_snapshot(&self) -> bool {
        self.keeps_log() && (self.backlog.transactions >= 100 || self.backlog.work.as_secs() >= 60)
    }

    pub fn save(&mut self) -> Result<Vec<u8>> {
        self.backlog = Backlog::default();
        let Blob(bytes) = self.call(|provider| provider.save_document())?;
        if bytes.is_empty() {
            return Err(ErrorKind::ModelSaveFailed.because("the host gave an empty file"));
        }
        Ok(bytes)
    }

    /// The headless host's file, which it has opened again and found the model in.
    pub fn save_and_reopen(&mut self, state: &State) -> Result<Vec<u8>> {
        let bytes = self.save()?;
        self.holds = None;
        self.call(|provider| provider.open_document(Blob(bytes.clone()), None))?;
        let mut found = self.survey(state)?;
        if found.is_empty() {
            self.now_holds(state);
        }
        found.retain(|change| !self.is_drift(change));
        if !found.is_empty() {
            return Err(ErrorKind::ModelSaveFailed
                .because(format!("the file was not kept, because as read back {}", summarize(&found, Unit::Mm)))
                .with_hint("The journal has every commit. `model_export` writes other formats."));
        }
        Ok(bytes)
    }

    /// Whether a host has merely cut the same shape into other triangles, as it may after opening a file.
    pub fn is_drift(&self, Change { before, after, .. }: &Change) -> bool {
        let (Some(before), Some(after)) = (before, after) else { return false };
        let (Body::Shape(old), Body::Shape(new)) = (&before.body, &after.body) else { return false };
        let body = Body::Shape(semloop_contracts::PlacedShape { layout: old.layout, ..new.clone() });
        before.agrees_with(&EntityFacts { body, ..after.facts().clone() }, self.descriptor.tolerance)
    }

    /// Starts the host with nothing in it.
    pub fn empty(&mut self) -> Result<()> {
        (self.holds, self.backlog, self.implied) = Default::default();
        let shapes = self.document.clone();
        self.call(|provider| provider.load(&mut std::iter::empty(), shapes))
    }

    /// A rescan after which the host has nothing left to report.
    pub fn survey(&mut self, state: &State) -> Result<Vec<Change>> {
        let found = self.rescan(&state.model)?;
        self.call(|provider| provider.changes())?;
        Ok(found)
    }

    /// Gives what differs even so.
    pub(super) fn rebuild(&mut self, state: &State) -> Result<Vec<Change>> {
        self.empty()?;
        let log = if self.keeps_log() { self.document.host_log(state.standing.revision)? } else { Vec::new() };
        let count = log.len();
        for trace in log {
            match trace {
                Trace::Snapshot(bytes) => {
                    self.call(|provider| provider.open_document(Blob(bytes), None).and_then(|()| provider.scan()))?;
                }
                Trace::Transaction(text) => {
                    let told = serde_json::from_slice(&text).unwrap_or_default();
                    // Shapes drift, so what worked once may not work again. Mending makes up for it.
                    match self.transact("rebuild", told) {
                        Err(error) if error.kind == ErrorKind::ProviderUnavailable => return Err(error),
                        Err(error) => tracing::debug!("a transaction could not be repeated: {error}"),
                        Ok(()) => {}
                    }
                }
            }
        }
        let rows = self.read_rows()?;
        self.implied.note_all(&rows);
        let left = self.mend(state)?;
        self.backlog.transactions = count;
        Ok(left)
    }

    /// Returns the host to `state` in one transaction, but for what only the host could make. Gives what is left.
    pub fn mend(&mut self, state: &State) -> Result<Vec<Change>> {
        let found = self.survey(state)?;
        let actual = applied(&state.model, &found);
        let undo = |Change { id, before, after }: &Change| match (before, after) {
            (Some(wanted), _) => {
                let restore = HostOp::Restore { facts: Box::new(wanted.facts().clone()) };
                sparing_native(&[restore], &actual, &self.descriptor).unwrap_or_default()
            }
            (None, Some(extra)) if extra.native.is_some() => Vec::new(),
            (None, _) => vec![HostOp::Delete { id: *id }],
        };
        let operations: Vec<HostOp> = found.iter().flat_map(undo).collect();
        let (wanted, rows) = (state.model.tables(), self.read_rows()?);
        let camera = state.standing.camera.filter(|_| !self.descriptor.live);
        let tables = [&self.merged(wanted, &rows), wanted];
        let [set, removed] = self.row_changes(tables, camera, |texture| self.document.image(texture))?;
        // A live host's further rows are a person's.
        let removed = if self.descriptor.live { HostTables::default() } else { removed };
        if operations.is_empty() && [&set, &removed] == [&HostTables::default(); 2] {
            return Ok(found);
        }
        let [set, removed] = [set, removed].map(|rows| Instruction::SetTables(Box::new(rows)));
        self.transact("back to the last commit", vec![set, Instruction::Apply(operations), removed])?;
        self.survey(state)
    }

    fn transact(&mut self, label: &str, instructions: Vec<Instruction>) -> Result<()> {
        self.begin(label)?;
        let told = instructions.into_iter().try_for_each(|instruction| {
            self.tell(instruction, &Stop::default())?;
            self.call(|provider| provider.changes()).map(drop)
        });
        self.forget_instructions();
        let ended = self.call(|provider| if told.is_ok() { provider.commit() } else { provider.abort() });
        told.and(ended)
    }
}
