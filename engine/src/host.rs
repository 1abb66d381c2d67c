//! The engine's side of a provider: it survives panics, and compares what the host reports with the model.

mod native;
mod rebuild;
mod tables;

use std::{
    collections::{BTreeMap, BTreeSet},
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use semloop_contracts::{Briefing, Descriptor, EntityFacts, EntityId, ErrorKind, Provider, Result};

pub(crate) use self::{
    native::sparing_native,
    rebuild::Instruction,
    tables::{gather, unmet_rows},
};
use self::{rebuild::Backlog, tables::Implied};
use crate::{
    model::{Change, Entity, Model},
    store::{Document, HostStamp, State},
};

pub(crate) struct Host {
    provider: Box<dyn Provider>,
    document: Arc<Document>,
    pub descriptor: Descriptor,
    pub stamp: HostStamp,
    /// The revision that the host holds outside a transaction; none if its state is unknown.
    pub holds: Option<u32>,
    /// A host reports a change only once. Set while a report may have been lost, so that a rescan takes its place.
    report_lost: bool,
    pub briefing: Briefing,
    backlog: Backlog,
    implied: Implied,
}

/// Runs `work`, and turns a panic into its message.
pub(crate) fn survive<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<&str>().map(ToString::to_string);
        text.or_else(|| panic.downcast_ref::<String>().cloned()).unwrap_or_else(|| "no message".to_owned())
    })
}

impl Host {
    pub fn new(provider: Box<dyn Provider>, document: Arc<Document>) -> Self {
        let descriptor = provider.descriptor();
        let (stamp, (holds, report_lost, briefing, backlog, implied)) =
            (HostStamp::of(&descriptor), Default::default());
        Self { stamp, descriptor, provider, document, holds, report_lost, briefing, backlog, implied }
    }

    pub fn call<T>(&mut self, work: impl FnOnce(&mut dyn Provider) -> Result<T>) -> Result<T> {
        self.provider.brief(self.briefing);
        match survive(|| work(self.provider.as_mut())) {
            Ok(Err(error)) if error.kind == ErrorKind::ProviderUnavailable => {
                self.holds = None;
                Err(error)
            }
            Ok(result) => result,
            Err(panic) => {
                self.holds = None;
                Err(ErrorKind::GeometryExecutionFailed.because(format!("the kernel panicked: {panic}")))
            }
        }
    }

    /// Replaces whatever the host has with the document's state. Gives what is known to differ even so.
    pub fn load(&mut self, state: &State) -> Result<Vec<Change>> {
        self.holds = None;
        if self.keeps_log() || self.has_tables() {
            return self.rebuild(state).inspect(|_| self.now_holds(state));
        }
        let shapes = self.document.clone();
        self.call(|provider| provider.load(&mut state.model.iter().map(|entity| entity.facts()), shapes))?;
        self.now_holds(state);
        Ok(Vec::new())
    }

    /// Connects to a live host as it is.
    pub fn attach(&mut self, state: &State) -> Result<()> {
        let shapes = self.document.clone();
        self.call(|provider| provider.attach(shapes))?;
        self.now_holds(state);
        Ok(())
    }

    pub fn now_holds(&mut self, state: &State) {
        // A host tells its version only once it has started.
        let descriptor = self.provider.descriptor();
        if descriptor != self.descriptor {
            (self.stamp, self.descriptor) = (HostStamp::of(&descriptor), descriptor);
        }
        self.holds = Some(state.standing.revision);
    }

    /// How the host differs from `model`, among the entities that it reports as touched and the `suspects`.
    pub fn differences(&mut self, model: &Model, suspects: impl IntoIterator<Item = EntityId>) -> Result<Vec<Change>> {
        let must_rescan = std::mem::replace(&mut self.report_lost, true) || !self.descriptor.reports_changes;
        let changes = if must_rescan { self.rescan(model) } else { self.reported(model, suspects) }?;
        self.report_lost = false;
        Ok(changes)
    }

    /// For changes that the host has reported and the document has not taken in.
    pub fn lose_report(&mut self) {
        self.report_lost = true;
    }

    fn reported(&mut self, model: &Model, suspects: impl IntoIterator<Item = EntityId>) -> Result<Vec<Change>> {
        let reported = self.call(|provider| provider.changes())?;
        let (mut present, mut absent) = (reported.present, reported.absent);
        let told: BTreeSet<_> = present.iter().map(|facts| facts.id).chain(absent.iter().copied()).collect();
        let unreported: Vec<EntityId> = suspects.into_iter().filter(|id| !told.contains(id)).collect();
        if !unreported.is_empty() {
            present.extend(self.call(|provider| provider.read(&unreported))?);
            absent.extend(unreported);
        }
        self.compare(model, present, absent)
    }

    /// How the host differs from `model`, with everything measured afresh.
    pub fn rescan(&mut self, model: &Model) -> Result<Vec<Change>> {
        let present = self.call(|provider| provider.scan())?;
        self.compare(model, present, model.iter().map(|entity| entity.id))
    }

    /// Those of `absent` that are not `present` are gone.
    ///
    /// A reading that agrees with the stored facts is no change, so drift in the last digits keeps a fingerprint.
    fn compare(
        &self,
        model: &Model,
        present: Vec<EntityFacts>,
        absent: impl IntoIterator<Item = EntityId>,
    ) -> Result<Vec<Change>> {
        let mut found: BTreeMap<_, _> = absent.into_iter().map(|id| (id, None)).collect();
        for facts in present {
            if facts.id.0 == 0 || !facts.is_possible() {
                let message = format!("the host reports impossible figures for {facts}");
                return Err(ErrorKind::SemanticStateInvalid.because(message));
            }
            let known = model.get(facts.id).filter(|known| known.agrees_with(&facts, self.descriptor.tolerance));
            let entity = known.cloned().unwrap_or_else(|| Entity::new(facts));
            found.insert(entity.id, Some(entity));
        }
        let changes = found.into_iter().map(|(id, after)| Change { id, before: model.get(id).cloned(), after });
        Ok(changes.filter(|it| it.before.as_ref().map(Arc::as_ptr) != it.after.as_ref().map(Arc::as_ptr)).collect())
    }
}
