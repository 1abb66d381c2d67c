//! Doubt about the host: finding it, refusing writes under it, and ending it.

use std::sync::Arc;

use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Fingerprint, Result, Unit};
use serde::Deserialize;

use super::{Found, Writer};
use crate::{
    model::{Change, Entity, Model, summarize},
    store::{EntryKind, Event, State},
    transaction::applied,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RecoveryMode {
    Rebuild,
    Accept,
}

pub(crate) struct Rescan {
    pub state: Arc<State>,
    pub differences: Vec<Change>,
    /// Of what the host holds, hashed from scratch.
    pub fingerprint: Fingerprint,
}

impl Writer {
    /// Refuses writes until `recover`, across restarts if the document can be written.
    ///
    /// `doubted` is the mutation that may have left something in the host.
    pub(super) fn quarantine(&mut self, reason: String, actor: &str, doubted: Option<&str>) {
        tracing::warn!("quarantined because {reason}");
        let event =
            Event { operation_id: doubted.map(str::to_owned), ..Event::new(EntryKind::Quarantine, actor, reason) };
        self.shared.activity.lock().quarantine = Some(event);
        self.journal_quarantine();
    }

    /// Writes a quarantine that only memory holds, since a restart or another writer would miss it.
    pub(super) fn journal_quarantine(&mut self) {
        let Some(event) = self.shared.activity.lock().quarantine.clone() else { return };
        if self.desk.pen(&event.actor).and_then(|pen| pen.note(event)).is_ok() {
            self.shared.activity.lock().quarantine = None;
        }
    }

    /// Measures everything afresh. A host that differs from the record without having said so is quarantined.
    pub fn verify(&mut self, actor: &str) -> Result<Rescan> {
        let (state, was_quarantined) = match self.sync() {
            Err(error) if error.kind == ErrorKind::Quarantined => (self.reach_host()?, true),
            state => (state?, false),
        };
        let (mut state, mut differences) = (state.clone(), self.host.rescan(&state.model)?);
        // A person may have been at work between the two looks, which the host will have reported.
        if !was_quarantined && !differences.is_empty() && state.standing.ties.document.is_some() {
            state = self.sync()?;
            differences = self.host.rescan(&state.model)?;
        }
        let mut afresh = Model::default();
        let tables = self.host.changed_tables(state.model.tables())?;
        let rows = tables.iter().flat_map(|tables| state.model.tables().changes_to(tables)).collect::<Vec<_>>();
        afresh.set_tables(tables.unwrap_or_else(|| state.model.tables().clone()));
        for entity in applied(&state.model, &differences).iter() {
            afresh.set(entity.id, Some(Entity::new(entity.facts().clone())));
        }
        if !(was_quarantined || differences.is_empty() && rows.is_empty()) {
            let what =
                if differences.is_empty() { crate::wording::list(rows, 4) } else { summarize(&differences, Unit::Mm) };
            self.quarantine(format!("a rescan found that {what}"), actor, None);
        }
        Ok(Rescan { state, differences, fingerprint: afresh.fingerprint() })
    }

    /// Connects to the host without changing anything that it still holds.
    fn reach_host(&mut self) -> Result<Arc<State>> {
        let state = self.shared.document.state()?;
        self.host.briefing.next_id = state.standing.next_id;
        let is_shared = state.standing.ties.document.is_some();
        match self.host.holds.filter(|_| !is_shared) {
            Some(revision) if revision == state.standing.revision => {}
            _ if self.host.descriptor.live => self.host.attach(&state)?,
            _ => drop(self.host.load(&state)?),
        }
        if is_shared {
            self.bind(&state)?;
        }
        Ok(state)
    }

    /// Ends a quarantine, and gives the changes that were accepted. Gives nothing if there was none.
    pub fn recover(&mut self, mode: RecoveryMode, actor: &str) -> Result<Option<Vec<Change>>> {
        if self.shared.quarantine(&*self.shared.document.state()?).is_none() {
            return Ok(None);
        }
        self.desk.pen(actor)?;
        self.journal_quarantine();
        let state = self.reach_host()?;
        // A person's document is mended and never emptied, and their own objects stay as they are.
        let is_shared = state.standing.ties.document.is_some();
        if mode == RecoveryMode::Rebuild {
            if is_shared { self.host.mend(&state) } else { self.host.load(&state) }?;
        }
        let (found, tables) = (self.host.rescan(&state.model)?, self.host.changed_tables(state.model.tables())?);
        let is_theirs = |change: &Change| is_shared && change.entity().native.is_some();
        let summary = match mode {
            RecoveryMode::Rebuild if found.iter().all(is_theirs) => "rebuilt the host from the document",
            RecoveryMode::Rebuild => {
                return Err(ErrorKind::Quarantined
                    .because(format!("even after a rebuild, {}", summarize(&found, Unit::Mm)))
                    .with_hint("`recover` with `accept` records what the host has."));
            }
            RecoveryMode::Accept => "accepted what the host has",
        };
        self.begin_commit()?;
        self.record(state, Found { changes: found.clone(), tables, ties: None }, actor)?;
        self.desk.pen(actor)?.note(Event::new(EntryKind::Recovery, actor, summary))?;
        self.shared.activity.lock().quarantine = None;
        Ok(Some(found))
    }
}
