//! Doubt about the host: finding it, refusing writes under it, and ending it.

use std::sync::Arc;

use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Fingerprint, Result, Unit};
use serde::Deserialize;

use super::Writer;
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
        let differences = self.host.rescan(&state.model)?;
        let mut afresh = Model::default();
        afresh.set_tables(state.model.tables().clone());
        for entity in applied(&state.model, &differences).iter() {
            afresh.set(entity.id, Some(Entity::new(entity.facts().clone())));
        }
        if !was_quarantined && !differences.is_empty() {
            self.quarantine(format!("a rescan found that {}", summarize(&differences, Unit::Mm)), actor, None);
        }
        Ok(Rescan { state, differences, fingerprint: afresh.fingerprint() })
    }

    /// Connects to the host without changing anything that it still holds.
    fn reach_host(&mut self) -> Result<Arc<State>> {
        let state = self.shared.document.state()?;
        match self.host.holds {
            Some(revision) if revision == state.standing.revision => {}
            _ if self.host.descriptor.live => self.host.attach(&state)?,
            _ => self.host.load(&state)?,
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
        if mode == RecoveryMode::Rebuild {
            self.host.load(&state)?;
        }
        let found = self.host.rescan(&state.model)?;
        let summary = match mode {
            RecoveryMode::Rebuild if found.is_empty() => "rebuilt the host from the document",
            RecoveryMode::Rebuild => {
                return Err(ErrorKind::Quarantined
                    .because(format!("even after a rebuild, {}", summarize(&found, Unit::Mm)))
                    .with_hint("`recover` with `accept` records what the host has."));
            }
            RecoveryMode::Accept => "accepted what the host has",
        };
        self.begin_commit()?;
        self.record_outside_edit(state, found.clone(), actor)?;
        self.desk.pen(actor)?.note(Event::new(EntryKind::Recovery, actor, summary))?;
        self.shared.activity.lock().quarantine = None;
        Ok(Some(found))
    }
}
