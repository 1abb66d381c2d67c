//! One document's life: transactions under faults, with the model kept in step and every guarantee checked.

use semloop_contracts::{ErrorKind, Receipt};
use semloop_engine::{Caller, store::EntryKind};
use tempfile::TempDir;

use super::{
    Client, Disk, Tally,
    checkers::{self, Case},
    dice::{Dice, Mischief},
    ledger::{Forecast, Ledger, Revision},
    request::{Request, Work},
    world::{Parts, World, differing, read_parts},
};
use crate::faulty::{Fault, Host, Method, Stray, Traits};

pub(super) struct Episode {
    pub traits: Traits,
    pub dice: Dice,
    pub host: Host,
    pub disk: Disk,
    /// Absent only during a restart.
    pub client: Option<Client>,
    pub folder: TempDir,
    pub ledger: Ledger,
    /// Whether a person has edited the host since the engine last looked.
    pub has_outside_edit: bool,
    pub committed: Vec<(Request, Receipt)>,
    /// The newest journal entry that has been accounted for.
    journal_read: i64,
    pub tally: Tally,
    /// What happened, for the report of a failure.
    pub trail: Vec<String>,
}

impl Episode {
    /// The three lowest bits of the seed choose the kind of host.
    pub fn new(seed: u64) -> Self {
        let traits = Traits { live: seed & 1 != 0, reports_changes: seed & 2 == 0, drifts: seed & 4 != 0 };
        let mut episode = Self {
            traits,
            dice: Dice::new(seed),
            host: Host::new(traits),
            disk: Disk::default(),
            client: None,
            folder: TempDir::new().expect("a temporary folder can be made"),
            ledger: Ledger::default(),
            has_outside_edit: false,
            committed: Vec::new(),
            journal_read: 1,
            tally: Tally::default(),
            trail: Vec::new(),
        };
        episode.start_engine();
        episode.add_revision(World::default());
        episode
    }

    pub fn start_engine(&mut self) {
        self.client = None;
        let hook = Some(self.disk.hook());
        self.client = Some(Client::open(self.folder.path(), self.host.provider(), |it| it.store_hook = hook));
    }

    pub fn client(&self) -> &Client {
        self.client.as_ref().expect("an engine is running")
    }

    pub fn host_parts(&self) -> Option<Parts> {
        read_parts(&self.host.truth())
    }

    /// The world that the next transaction will meet.
    pub fn coming_world(&self) -> World {
        let world = &self.ledger.head().world;
        let edited = self.has_outside_edit.then(|| self.host_parts()).flatten();
        edited.map_or_else(|| world.clone(), |parts| world.with_parts(parts))
    }

    pub fn arm(&mut self, mischief: &Mischief) {
        mischief.host.iter().for_each(|(chances, fault)| self.host.arm_after(*chances, *fault));
        mischief.disk.inspect(|(fault, writes)| self.disk.arm(*fault, *writes));
    }

    /// Gives the host's faults that struck, and whether any of the host's or the disk's did.
    pub fn disarm(&mut self) -> (Vec<Fault>, bool) {
        let (host, disk) = (self.host.disarm(), self.disk.disarm());
        host.iter().for_each(|fault| self.tally.count(format!("host fault: {fault:?}")));
        disk.inspect(|fault| self.tally.count(format!("disk fault: {fault:?}")));
        let any = !host.is_empty() || disk.is_some();
        if any {
            self.trail.push(format!("  struck: {host:?} {disk:?}"));
        }
        (host, any)
    }

    /// A new request, and sometimes the same again at once: for real after a dry run, or as a retry after a failure.
    pub fn new_transaction(&mut self) {
        let world = self.coming_world();
        let request = self.dice.request(&self.ledger, &world);
        let mischief = self.dice.mischief(request.dry_run);
        let first = self.transact(&request, &mischief);
        if first.committed || !self.dice.percent(if self.ledger.quarantined { 70 } else { 30 }) {
            return;
        }
        let id = request.operation_id.as_deref().filter(|_| !request.dry_run);
        let is_doubtful = |client: &Client| id.is_some_and(|id| client.reconcile(id)["status"] == "diverged_unknown");
        let was_doubtful = is_doubtful(self.client());
        let revision = self.ledger.number();
        let second = self.transact(&Request { dry_run: false, ..request.clone() }, &Mischief::default());
        if was_doubtful {
            assert!(is_doubtful(self.client()), "Once: a refused retry made a doubtful operation look settled");
            self.tally.count("retry of a doubtful operation");
        } else if second.committed && first.error.is_some() {
            self.tally.count("retry after a failure commits");
        } else if second.committed && !self.traits.drifts && self.ledger.number() == revision + 1 {
            assert_eq!(first.model.after, second.model.after, "Honest: a dry run did not predict its commit");
            self.tally.count("dry run then commit");
        }
    }

    fn transact(&mut self, request: &Request, mischief: &Mischief) -> Receipt {
        let (arguments, world, begun) =
            (request.arguments(&self.ledger), self.coming_world(), self.host.transactions_begun());
        self.trail.push(arguments.to_string());
        self.tally.transactions += 1;
        // Cancelling at the moment of a hang takes the same path as a deadline, and needs no clock.
        let caller = Caller::named("simulation");
        let cancel = caller.cancel.clone();
        self.host.on_hang(move || cancel.request());
        self.arm(mischief);
        let mut receipt = self.client().execute_as(&caller, arguments);
        if caller.cancel.is_requested() {
            receipt = self.outlive_caller(&receipt);
        }
        let (faults, was_troubled) = self.disarm();
        self.trail.push(format!("  gave: {:?} {:?}", receipt.error, receipt.rollback));
        self.count_outcome(&receipt);

        let commits = self.read_journal(&world);
        assert_eq!(commits, usize::from(receipt.committed), "Durable: the journal and the receipt disagree");
        let (forecast, touched_host) = (self.ledger.forecast(request), self.host.transactions_begun() > begun);
        let before = self.ledger.head();
        assert!(!touched_host || before.world == world, "Guarded: work began before a person's edit was recorded");
        self.has_outside_edit &= !touched_host;
        let host = self.host_parts();
        let case = Case { receipt: &receipt, forecast: &forecast, before, was_troubled, touched_host, host };
        for checker in [Case::guarded, Case::checked, Case::framed, Case::restored, Case::honest, Case::flat] {
            checker(&case);
        }
        if let (true, Forecast::Lands(world, changed)) = (receipt.committed, forecast) {
            self.ledger.unseen.retain(|id| !changed.contains(id));
            self.add_commit(request, &receipt, world);
        }
        let is_unconfirmed = |fault: &Fault| {
            use Fault::{Death, DeathAfterCommit, Error, Panic};
            matches!(fault, DeathAfterCommit | Death(Method::Commit) | Error(Method::Commit) | Panic(Method::Commit))
        };
        self.ledger.quarantined |= receipt.rollback.is_some_and(|rollback| !rollback.verified)
            || (self.traits.live && faults.iter().any(is_unconfirmed));
        if receipt.committed && faults.contains(&Fault::Stray(Stray::Hidden)) {
            self.expose_hidden_change();
        }
        self.check_reconcile(&receipt);
        self.check_standing();
        receipt
    }

    /// Lets cancelled work end, and gives the receipt that the journal has for it.
    fn outlive_caller(&mut self, answer: &Receipt) -> Receipt {
        self.host.release();
        self.client().await_idle();
        let fate = self.client().reconcile(&answer.receipt_id);
        assert!(!answer.committed && fate["status"] != "committed", "Once: cancelled work committed");
        serde_json::from_value(fate["receipt"].clone()).expect("Once: a failure was not logged")
    }

    fn count_outcome(&mut self, receipt: &Receipt) {
        self.tally.count(match &receipt.error {
            Some(error) if error.message.contains("disk is full") => "outcome: disk full".to_owned(),
            Some(error) if error.message.contains("outside semloop") => "outcome: unseen edit".to_owned(),
            Some(error) => format!("outcome: {}", error.kind),
            None => format!("outcome: {}", if receipt.dry_run { "dry run" } else { "committed" }),
        });
        match receipt.rollback.map(|rollback| (rollback.verified, rollback.rebuilt)) {
            Some((true, false)) => self.tally.count("rollback: verified"),
            Some((true, true)) => self.tally.count("rollback: verified after a rebuild"),
            Some((false, _)) => self.tally.count("rollback: not verified"),
            None => {}
        }
    }

    /// Takes in a new outside edit, which must lead to `edited`, and gives the number of new commits.
    pub fn read_journal(&mut self, edited: &World) -> usize {
        let document = self.client().engine.document();
        let (_, total) = document.entries(0, 0).expect("the journal can be read");
        let (entries, _) = document.entries(total, (total - self.journal_read) as u32).expect("it can be read");
        self.journal_read = total;
        let count = |kind| entries.iter().filter(|entry| entry.event.kind == kind).count();
        if count(EntryKind::OutsideEdit) > 0 {
            let before = self.ledger.head().entities.clone();
            self.add_revision(edited.clone());
            let changed = differing(&before, &self.ledger.head().entities);
            assert!(self.has_outside_edit || self.ledger.quarantined, "Framed: an outside edit that nobody made");
            self.ledger.unseen.extend(changed);
            let revision = self.ledger.number();
            self.ledger.by_hand.extend(self.traits.live.then_some(revision));
            self.ledger.unseen.retain(|id| edited.parts.contains_key(id));
            self.has_outside_edit = false;
            self.tally.count("outside edit recorded");
        }
        count(EntryKind::Commit)
    }

    fn add_commit(&mut self, request: &Request, receipt: &Receipt, world: World) {
        self.add_revision(world);
        let head = self.ledger.head();
        assert_eq!(receipt.context, head.context, "Honest: the receipt names another revision");
        if let Work::Restore { revision, .. } = request.work {
            let earlier = self.ledger.revisions[revision].fingerprint;
            assert_eq!(head.fingerprint, earlier, "Restored: a restore gave another fingerprint");
            self.tally.count("restore");
        }
        if request.operation_id.is_some() {
            self.committed.push((request.clone(), receipt.clone()));
        }
    }

    /// Requires the document's next revision to hold `world`, and notes the names that the engine gave it.
    fn add_revision(&mut self, world: World) {
        let document = self.client().engine.document();
        let number = self.ledger.revisions.len().to_string();
        let (standing, model) = document.model_at(&number).expect("Durable: a revision is missing");
        checkers::atomic(&model, &world);
        let mut context = document.context(&document.last_seen());
        context.revision = standing.revision_name();
        let entities = model.iter().map(|entity| (entity.id.0, entity.fingerprint())).collect();
        if let Some(last) = self.ledger.revisions.last() {
            let (changed, renamed) = (differing(&last.world.parts, &world.parts), differing(&last.entities, &entities));
            assert!(changed.is_subset(&renamed), "Guarded: a part changed and kept its fingerprint");
        }
        self.ledger.revisions.push(Revision { world, context, fingerprint: model.fingerprint(), entities });
    }

    fn check_reconcile(&mut self, receipt: &Receipt) {
        if receipt.dry_run || !self.dice.percent(25) {
            return;
        }
        let fate = self.client().reconcile(&receipt.mutation.id);
        let status = fate["status"].as_str().unwrap_or_default();
        let allowed: &[&str] = match (receipt.committed, receipt.rollback) {
            (true, _) => &["committed"],
            (_, Some(rollback)) if !rollback.verified => &["diverged_unknown"],
            // An earlier attempt under the same id may still be in doubt.
            (_, None) if self.ledger.quarantined => &["diverged_unknown", "rolled_back", "not_started"],
            _ => &["rolled_back", "not_started"],
        };
        assert!(allowed.contains(&status), "Once: reconcile says {status}");
        self.tally.count(format!("reconcile: {status}"));
    }

    /// Sends a committed request again, or another one under its id.
    pub fn retry(&mut self) {
        let at = self.dice.below(self.committed.len());
        let (mut request, first) = self.committed[at].clone();
        let (is_reuse, begun) = (self.dice.percent(35), self.host.transactions_begun());
        if is_reuse {
            request.work = Work::Steps(vec![super::world::Step::Delete { id: u32::MAX }]);
        }
        let arguments = request.arguments(&self.ledger);
        self.trail.push(format!("again: {arguments}"));
        self.tally.transactions += 1;
        let receipt = self.client().execute(arguments);
        if is_reuse {
            let kind = receipt.error.map(|error| error.kind);
            assert_eq!(kind, Some(ErrorKind::MutationIdReuse), "Once: an id served two requests");
        } else {
            checkers::once(&first, &receipt);
        }
        assert_eq!(self.host.transactions_begun(), begun, "Once: a retry touched the host");
        assert_eq!(self.client().reconcile(&first.mutation.id)["status"], "committed", "Once: a commit is forgotten");
        self.tally.count(if is_reuse { "outcome: mutation_id_reuse" } else { "outcome: replayed" });
        self.check_standing();
    }

    /// What must hold between any two calls.
    pub fn check_standing(&self) {
        let (client, head) = (self.client(), self.ledger.head());
        let state = client.state();
        assert_eq!(
            client.engine.document().context(&state),
            head.context,
            "Atomic: a revision that nobody was told of"
        );
        checkers::atomic(&state.model, &head.world);
        assert_eq!(client.is_quarantined(), self.ledger.quarantined, "Restored: the quarantine is not as it must be");
        if self.traits.live && !self.ledger.quarantined && !self.has_outside_edit {
            assert_eq!(self.host_parts().as_ref(), Some(&head.world.parts), "Restored: the host differs unnoticed");
        }
    }
}
