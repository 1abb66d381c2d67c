//! What happens between transactions.

use semloop_engine::{
    calls::{Checkpoint, DocumentInfo, Recover},
    store::Document,
};
use serde_json::json;

use super::{checkers, dice::Mischief, episode::Episode};

impl Episode {
    pub fn play(&mut self, transactions: usize) {
        while self.tally.transactions < transactions {
            let is_quarantined = self.ledger.quarantined;
            match self.dice.below(100) {
                0..45 if is_quarantined => self.recover(),
                45..60 if is_quarantined => self.restart(),
                0..8 if self.traits.live => self.edit_by_hand(),
                60..62 => self.restart(),
                62..64 => self.checkpoint(),
                64..66 => self.verify(),
                66..68 => self.look(),
                68..74 if !self.committed.is_empty() => self.retry(),
                _ => self.new_transaction(),
            }
        }
        self.restart();
        let audit = Document::audit(self.client().engine.document().path()).expect("the document can be read");
        assert!(audit.faults.is_empty(), "Durable: the audit found {:?}", audit.faults);
    }

    fn note(&mut self, event: &str) {
        self.trail.push(event.to_owned());
        self.tally.count(event);
    }

    fn edit_by_hand(&mut self) {
        let world = self.coming_world();
        let operation = self.dice.edit(&world);
        self.trail.push(format!("{operation:?}"));
        self.note("a person edits");
        self.host.edit(operation).expect("Restored: the engine left a transaction open in a live host");
        self.has_outside_edit = true;
    }

    fn restart(&mut self) {
        self.note(if self.ledger.quarantined { "restart in quarantine" } else { "restart" });
        let path = self.client().engine.document().path().to_owned();
        self.client = None;
        checkers::durable(&path, self.ledger.head());
        self.start_engine();
        self.check_standing();
    }

    /// Runs a call that records a person's edits on its way, and commits nothing.
    fn observe<T>(&mut self, call: impl FnOnce(&super::Client) -> T) -> T {
        let world = self.coming_world();
        let reply = call(self.client());
        assert_eq!(self.read_journal(&world), 0, "Atomic: a commit that nobody asked for");
        assert!(self.ledger.quarantined || self.ledger.head().world == world, "Guarded: a person's edit was missed");
        reply
    }

    /// A read gives up on a live host after two seconds, so a `verify` goes first to keep the clock out of it.
    fn settle(&mut self) {
        if self.has_outside_edit {
            self.verify();
        }
    }

    fn look(&mut self) {
        self.settle();
        self.note("read");
        let info = self.observe(|client| client.call::<DocumentInfo>(json!({})));
        assert_eq!(info.context, self.ledger.head().context, "Honest: a read names another revision");
        self.check_standing();
    }

    fn checkpoint(&mut self) {
        self.settle();
        self.note("checkpoint");
        let name = self.dice.fresh_name();
        let reply = self.observe(|client| client.call::<Checkpoint>(json!({"name": name})));
        assert_eq!(reply.result["revision"], self.ledger.head().context.revision, "Durable: {:?}", reply.error);
        self.ledger.checkpoints.push((name, self.ledger.number()));
        self.check_standing();
    }

    fn verify(&mut self) {
        self.note("verify");
        let reply = self.observe(super::Client::verify);
        if self.host_parts().as_ref() != Some(&self.ledger.head().world.parts) {
            assert_eq!(reply.result["matches"], false, "Framed: verify missed a difference");
        } else if !self.ledger.quarantined {
            assert_eq!(reply.result["matches"], true, "Framed: verify doubts a sound host: {reply:?}");
        }
        self.check_standing();
    }

    pub fn expose_hidden_change(&mut self) {
        // A later step may have overwritten or deleted it.
        if self.host_parts().as_ref() != Some(&self.ledger.head().world.parts) {
            self.note("verify finds a hidden change");
            assert_eq!(self.client().verify().result["matches"], false, "Framed: verify missed a hidden change");
            self.ledger.quarantined = true;
        }
    }

    fn recover(&mut self) {
        // What is no longer boxes with pockets has no place in the model.
        let mode = if self.host_parts().is_some() && self.dice.percent(50) { "accept" } else { "rebuild" };
        self.trail.push(format!("recover: {mode}"));
        let mischief = if self.dice.percent(20) { self.dice.breakdowns() } else { Mischief::default() };
        self.arm(&mischief);
        let (reply, revision) = (self.client().call::<Recover>(json!({"mode": mode})), self.ledger.number());
        let (_, was_troubled) = self.disarm();
        let world = &self.ledger.head().world;
        let found = self.host_parts().map_or_else(|| world.clone(), |parts| world.with_parts(parts));
        self.read_journal(&found);
        assert!(mode == "accept" || self.ledger.number() == revision, "Restored: a rebuild changed the document");
        if reply.error.is_some() {
            assert!(was_troubled, "Restored: no way out of quarantine: {:?}", reply.error);
            self.tally.count("recover fails");
        } else {
            (self.ledger.quarantined, self.has_outside_edit) = (false, false);
            assert_eq!(self.host_parts().as_ref(), Some(&self.ledger.head().world.parts), "Restored: still apart");
            self.tally.count(format!("recover: {mode}"));
        }
        self.check_standing();
    }
}
