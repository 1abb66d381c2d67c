//! One checker for each guarantee. A checker panics with the guarantee's name.

use std::path::Path;

use semloop_contracts::{Affected, EntityId, ErrorKind, Receipt, limits::MAX_REPLY_BYTES};
use semloop_engine::{model::Model, store::Document};

use super::{
    ledger::{Forecast, Revision},
    world::{Ids, Parts, World, read_parts},
};

/// One transaction as it went, beside what the model says of it.
pub struct Case<'a> {
    pub receipt: &'a Receipt,
    pub forecast: &'a Forecast,
    pub before: &'a Revision,
    /// Whether any fault struck, which excuses a failure but never a wrong success.
    pub was_troubled: bool,
    pub touched_host: bool,
    /// What the host really holds afterwards.
    pub host: Option<Parts>,
}

impl Case<'_> {
    fn failure(&self) -> Option<(ErrorKind, Option<usize>)> {
        self.receipt.error.as_ref().map(|error| (error.kind, error.step))
    }

    pub fn guarded(&self) {
        let excused = self.was_troubled && self.failure().is_some();
        match *self.forecast {
            Forecast::TurnedAway(kind) => {
                let guarantee = if kind == ErrorKind::Quarantined { "Restored" } else { "Guarded" };
                assert!(!self.touched_host, "{guarantee}: the host was touched despite {kind}");
                assert!(excused || self.failure() == Some((kind, None)), "{guarantee}: no refusal with {kind}");
            }
            Forecast::Fails(kind @ (ErrorKind::StaleEntityState | ErrorKind::LockedObject), step) => {
                assert!(excused || self.failure() == Some((kind, step)), "Guarded: no refusal with {kind}");
            }
            _ => {}
        }
    }

    pub fn checked(&self) {
        if self.was_troubled && self.failure().is_some() {
            return;
        }
        match *self.forecast {
            Forecast::Fails(kind, step) => assert_eq!(self.failure(), Some((kind, step)), "Checked: the wrong verdict"),
            Forecast::Lands(..) => assert_eq!(self.failure(), None, "Checked: sound work was refused"),
            Forecast::TurnedAway(_) => {}
        }
    }

    pub fn framed(&self) {
        let (Forecast::Lands(after, changed), None) = (self.forecast, self.failure()) else { return };
        let those = |was: bool, is: bool| {
            let fits =
                |id: &&u32| (self.before.world.parts.contains_key(id), after.parts.contains_key(id)) == (was, is);
            changed.iter().filter(fits).map(|id| EntityId(*id)).collect()
        };
        let affected = Affected {
            created: those(false, true),
            modified: those(true, true),
            deleted: those(true, false),
            reached: Vec::new(),
        };
        assert_eq!(self.receipt.affected, affected, "Framed: `affected` is not what the steps change");
    }

    pub fn restored(&self) {
        if !self.receipt.committed {
            assert_eq!(self.receipt.context, self.before.context, "Restored: the revision moved without a commit");
            assert_eq!(self.receipt.rollback.is_some(), self.touched_host, "Restored: `rollback` goes with a touch");
        }
        match self.receipt.rollback {
            Some(rollback) if rollback.verified => {
                let found = self.receipt.model.after_rollback.map(|model| model.model_fingerprint);
                assert_eq!(found, Some(self.before.fingerprint), "Restored: verified with another fingerprint");
                assert_eq!(self.host.as_ref(), Some(&self.before.world.parts), "Restored: the host was not restored");
            }
            Some(_) => assert!(self.was_troubled, "Restored: a sound host was doubted"),
            None => {}
        }
    }

    pub fn honest(&self) {
        let receipt = self.receipt;
        assert_eq!(receipt.committed, receipt.error.is_none() && !receipt.dry_run, "Honest: an unclear outcome");
        let (Forecast::Lands(after, _), None) = (self.forecast, self.failure()) else { return };
        for state in &receipt.entity_states {
            let wanted = after.parts.get(&state.persistent_id.0).map(|part| (part.volume(), part.origin.as_dvec3()));
            let (volume, origin) = wanted.expect("Honest: the receipt shows an entity that does not exist");
            let is_right = state.volume.is_some_and(|shown| (shown - volume).abs() <= 1e-6 + state.accuracy.volume)
                && state.bounds.is_some_and(|bounds| origin.abs_diff_eq(bounds.min.into(), 1e-6));
            assert!(is_right, "Honest: {state:?} should have volume {volume} at {origin}");
        }
    }

    /// Only the size of replies; the simulation measures no time.
    pub fn flat(&self) {
        let bytes = serde_json::to_vec(self.receipt).map_or(usize::MAX, |json| json.len());
        assert!(bytes <= MAX_REPLY_BYTES, "Flat: a receipt of {bytes} bytes");
        let changed = if let Forecast::Lands(_, changed) = self.forecast { changed } else { &Ids::new() };
        let shown = &self.receipt.entity_states;
        assert!(shown.iter().all(|state| changed.contains(&state.persistent_id.0)), "Flat: unchanged entities shown");
    }
}

/// The document holds exactly the steps of the transactions that were acknowledged.
pub fn atomic(model: &Model, world: &World) {
    let parts = read_parts(model.iter().map(|entity| entity.facts()));
    assert_eq!(parts.as_ref(), Some(&world.parts), "Atomic: the document is not the model");
    assert!(model.tables().rules.keys().eq(world.rules.keys()), "Atomic: the rules are not the model's");
}

/// The file alone gives the last acknowledged revision.
pub fn durable(path: &Path, head: &Revision) {
    let document = Document::open(path).expect("Durable: the document does not open");
    let state = document.last_seen();
    assert_eq!(document.context(&state), head.context, "Durable: the file is at another revision");
    atomic(&state.model, &head.world);
}

/// A retry of a committed request gets the first receipt.
pub fn once(first: &Receipt, retry: &Receipt) {
    let mut expected = first.clone();
    expected.mutation.replayed = true;
    assert!(*retry == expected, "Once: a retry did not get the first receipt");
}
