//! Deadlines, cancellation, retries, quarantine and the lock. The tests assert order and outcome, never speed.

use std::{
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use parking_lot::Mutex;
use semloop_conformance::{
    faulty::{Fault, Host, Method, Traits},
    simulation::{Client, Disk, DiskFault},
};
use semloop_contracts::{ErrorKind, Receipt, Rollback};
use semloop_engine::{
    Caller, Settings,
    calls::{DocumentInfo, GetEntityState, Recover},
    store::StoreMoment,
};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Ample for work to reach the point where it hangs, even on a busy machine.
const DEADLINE_S: f64 = 2.0;

/// An engine whose document holds a 10 mm cube at the origin.
struct Rig {
    client: Client,
    host: Host,
    disk: Disk,
    hangs: mpsc::Receiver<()>,
    folder: TempDir,
}

impl Rig {
    fn new(traits: Traits) -> Self {
        Self::with(traits, |_| {})
    }

    fn with(traits: Traits, adjust: impl FnOnce(&mut Settings)) -> Self {
        let (folder, host, disk) = (TempDir::new().unwrap(), Host::new(traits), Disk::default());
        let (tell, hangs) = mpsc::channel();
        host.on_hang(move || tell.send(()).unwrap());
        let client = Client::open(folder.path(), host.provider(), |settings| {
            settings.store_hook = Some(disk.hook());
            adjust(settings);
        });
        assert!(client.execute(cube("cube")).committed);
        Self { client, host, disk, hangs, folder }
    }

    fn restart(self) -> Self {
        drop(self.client);
        Self { client: Client::open(self.folder.path(), self.host.provider(), |_| {}), ..self }
    }

    fn await_hang(&self) {
        self.hangs.recv_timeout(Duration::from_secs(60)).expect("the work reaches its hang");
    }

    /// Runs `meanwhile` while the request hangs in the host, then lets the request go on.
    fn while_hanging<T>(&self, request: Value, meanwhile: impl FnOnce() -> T) -> (Receipt, T) {
        self.host.arm(Fault::Hang(Method::Apply));
        let client = &self.client;
        thread::scope(|scope| {
            let first = scope.spawn(|| client.execute(request));
            self.await_hang();
            let result = meanwhile();
            self.host.release();
            (first.join().unwrap(), result)
        })
    }

    /// Leaves the cube 10 mm along in a live host, with no commit to say so.
    fn fail_rollback(&self) -> Receipt {
        self.host.arm(Fault::ErrorAfterApply);
        self.host.arm(Fault::AbortDoesNothing);
        self.client.execute(shift("doubtful", 10.0))
    }

    /// Where the cube starts, in the document and in the host.
    fn positions(&self) -> [f64; 2] {
        [x_of(&self.client), self.host.truth()[0].measures().unwrap().bounds.min.x]
    }
}

fn cube(name: &str) -> Value {
    json!({"steps": [{"action": "create_box", "params": {"name": name, "dimensions": [10, 10, 10]}}]})
}

fn shift(id: &str, x: f64) -> Value {
    json!({"steps": [{"action": "move_entity", "params": {"target": "cube", "vector": [x, 0, 0]}}], "operation_id": id})
}

fn within(seconds: f64, mut request: Value) -> Value {
    request["timeout_s"] = json!(seconds);
    request
}

fn x_of(client: &Client) -> f64 {
    client.call::<GetEntityState>(json!({"target": "cube"})).result["bounds"]["min"][0].as_f64().unwrap()
}

fn kind(receipt: &Receipt) -> Option<ErrorKind> {
    receipt.error.as_ref().map(|error| error.kind)
}

fn is_verified(receipt: &Receipt) -> Option<bool> {
    receipt.rollback.map(|rollback| rollback.verified)
}

mod time {
    use super::*;

    #[test]
    fn work_that_expired_in_the_queue_never_starts() {
        let rig = Rig::new(Traits::HEADLESS);
        let (first, late) =
            rig.while_hanging(shift("first", 10.0), || rig.client.execute(within(0.01, shift("late", 5.0))));
        rig.client.await_idle();
        assert!(first.committed);
        assert_eq!((kind(&late), late.rollback), (Some(ErrorKind::Timeout), None));
        assert_eq!(rig.host.transactions_begun(), 2);
        assert_eq!(rig.client.reconcile("late")["status"], "not_started");
        assert_eq!(rig.positions(), [10.0; 2]);
    }

    #[test]
    fn a_host_that_never_answers_blocks_only_writes_and_its_work_never_commits_later() {
        for traits in [Traits::HEADLESS, Traits::LIVE] {
            let rig = Rig::new(traits);
            rig.host.arm(Fault::Hang(Method::Apply));
            let stuck = rig.client.execute(within(DEADLINE_S, shift("stuck", 10.0)));
            rig.await_hang();
            assert_eq!((kind(&stuck), is_verified(&stuck)), (Some(ErrorKind::Timeout), Some(false)));
            assert_eq!(rig.client.status()["status"], "busy");
            assert_eq!(rig.client.reconcile("stuck")["status"], "running");
            assert_eq!(kind(&rig.client.execute(within(0.01, shift("blocked", 1.0)))), Some(ErrorKind::Timeout));

            rig.host.release();
            rig.client.await_idle();
            let fate = rig.client.reconcile("stuck");
            assert_eq!(
                (&fate["status"], &fate["receipt"]["rollback"]["verified"]),
                (&json!("rolled_back"), &json!(true))
            );
            assert_eq!(rig.positions(), [0.0; 2]);
            assert!(rig.client.execute(shift("stuck", 10.0)).committed);
            assert_eq!(rig.positions(), [10.0; 2]);
        }
    }

    #[test]
    fn a_deadline_stops_the_host_and_discards_a_result_that_comes_after_it() {
        for fault in [Fault::HangUntilStopped, Fault::FinishAfterStop] {
            let rig = Rig::new(Traits::HEADLESS);
            rig.host.arm(fault);
            let receipt = rig.client.execute(within(DEADLINE_S, shift("slow", 10.0)));
            rig.client.await_idle();
            assert_eq!((kind(&receipt), rig.host.disarm()), (Some(ErrorKind::Timeout), vec![fault]));
            assert_eq!(rig.positions(), [0.0; 2]);
        }
    }

    #[test]
    fn a_commit_is_acknowledged_although_the_host_hangs_in_confirming_it() {
        let rig = Rig::new(Traits::HEADLESS);
        rig.host.arm(Fault::Hang(Method::Commit));
        let receipt = rig.client.execute(within(DEADLINE_S, shift("landed", 10.0)));
        assert!(receipt.committed && !receipt.mutation.replayed, "{:?}", receipt.error);
        assert_eq!((x_of(&rig.client), &rig.client.status()["status"]), (10.0, &json!("busy")));
        rig.host.release();
    }

    #[test]
    fn cancelling_rolls_back_what_runs_and_keeps_what_waits_from_starting() {
        let (rig, caller) = (Rig::new(Traits::HEADLESS), Caller::named("impatient"));
        let cancel = caller.cancel.clone();
        rig.host.on_hang(move || cancel.request());
        rig.host.arm(Fault::HangUntilStopped);
        for id in ["running", "waiting"] {
            assert_eq!(kind(&rig.client.execute_as(&caller, shift(id, 10.0))), Some(ErrorKind::Cancelled));
            rig.client.await_idle();
        }
        assert_eq!(rig.client.reconcile("running")["status"], "rolled_back");
        assert_eq!(rig.client.reconcile("waiting")["status"], "not_started");
        assert_eq!((rig.host.transactions_begun(), rig.positions()), (2, [0.0; 2]));
    }

    #[test]
    fn progress_counts_the_steps_in_order() {
        let (rig, heard) = (Rig::new(Traits::HEADLESS), Arc::new(Mutex::new(Vec::new())));
        let log = heard.clone();
        let caller =
            Caller { progress: Some(Arc::new(move |done, total| log.lock().push((done, total)))), ..Caller::default() };
        let steps = ["a", "b", "c"].map(|name| cube(name)["steps"][0].clone());
        assert!(rig.client.execute_as(&caller, json!({"steps": steps})).committed);
        assert_eq!(*heard.lock(), [(1, 3), (2, 3), (3, 3)]);
    }

    #[test]
    fn status_reads_and_reconcile_answer_while_a_step_hangs() {
        for traits in [Traits::HEADLESS, Traits::LIVE] {
            let rig = Rig::new(traits);
            let (receipt, (status, x, info, fate)) = rig.while_hanging(shift("slow", 10.0), || {
                let client = &rig.client;
                (client.status(), x_of(client), client.call::<DocumentInfo>(json!({})), client.reconcile("slow"))
            });
            assert_eq!((&status["status"], &status["running"]["work"]), (&json!("busy"), &json!("move_entity")));
            assert_eq!((x, &info.context, &fate["status"]), (0.0, &receipt.context_before, &json!("running")));
            assert!(receipt.committed);
        }
    }
}

mod retries {
    use super::*;

    #[test]
    fn a_retry_that_arrives_while_the_first_runs_waits_and_gets_its_receipt() {
        let rig = Rig::new(Traits::HEADLESS);
        let client = &rig.client;
        let (first, retry) = thread::scope(|scope| {
            let (first, retry) = rig.while_hanging(shift("once", 10.0), || {
                let retry = scope.spawn(|| client.execute(shift("once", 10.0)));
                client.await_status(|status| status["queued"] == 1);
                retry
            });
            (first, retry.join().unwrap())
        });
        assert!(first.committed && !first.mutation.replayed && retry.mutation.replayed);
        assert_eq!((retry.receipt_id, rig.positions()), (first.receipt_id, [10.0; 2]));
    }

    #[test]
    fn a_resent_move_applies_once_across_a_restart_and_its_id_serves_no_other() {
        let rig = Rig::new(Traits::HEADLESS);
        let first = rig.client.execute(shift("key", 10.0));
        let rig = rig.restart();
        assert_eq!(rig.client.execute(within(5.0, shift("key", 10.0))).receipt_id, first.receipt_id);
        assert_eq!(kind(&rig.client.execute(shift("key", 15.0))), Some(ErrorKind::MutationIdReuse));
        assert_eq!(x_of(&rig.client), 10.0);
    }
}

mod faults {
    use super::*;

    #[test]
    fn the_engine_serves_on_after_a_kernel_panic() {
        let rig = Rig::new(Traits::HEADLESS);
        rig.host.arm(Fault::Panic(Method::Apply));
        let failed = rig.client.execute(shift("again", 10.0));
        assert_eq!(kind(&failed), Some(ErrorKind::GeometryExecutionFailed));
        assert_eq!(failed.rollback, Some(Rollback { attempted: true, verified: true, rebuilt: true }));
        assert!(rig.client.execute(shift("again", 10.0)).committed);
        assert_eq!(rig.positions(), [10.0; 2]);
    }

    #[test]
    fn a_cut_that_hands_back_the_overlap_or_a_false_volume_is_rolled_back() {
        let rig = Rig::new(Traits::HEADLESS);
        let board = json!({"name": "board", "dimensions": [100, 60, 15]});
        assert!(rig.client.execute(json!({"steps": [{"action": "create_box", "params": board}]})).committed);
        let notch =
            json!({"target": "board", "operation": "difference", "dimensions": [30, 10, 15], "origin": [35, 25, 7.5]});
        let cut = json!({"steps": [{"action": "create_box", "params": notch}]});
        for (fault, expected) in [
            (Fault::WrongResult, ErrorKind::ValidationFailed),
            (Fault::ReportVolume(2250.0), ErrorKind::ValidationFailed),
            (Fault::ReportVolume(-1.0), ErrorKind::SemanticStateInvalid),
        ] {
            rig.host.arm(fault);
            let receipt = rig.client.execute(cut.clone());
            assert_eq!((kind(&receipt), is_verified(&receipt)), (Some(expected), Some(true)), "{fault:?}");
        }
        assert_eq!(rig.client.execute(cut).entity_states[0].volume, Some(100.0 * 60.0 * 15.0 - 30.0 * 10.0 * 7.5));
    }

    #[test]
    fn a_host_that_dies_in_the_fourth_edit_loses_none_of_the_first_three() {
        let rig = Rig::new(Traits::HEADLESS);
        let [_, third] = ["second", "third"].map(|name| rig.client.execute(cube(name)));
        rig.host.arm(Fault::Death(Method::Shape));
        assert_eq!(kind(&rig.client.execute(cube("fourth"))), Some(ErrorKind::ProviderUnavailable));
        let rig = rig.restart();
        let verified = rig.client.verify();
        assert_eq!((&verified.result["matches"], &verified.context), (&json!(true), &third.context));
        let volumes: Vec<_> = rig.host.truth().iter().map(|facts| facts.measures().unwrap().volume).collect();
        assert_eq!(volumes, [Some(1000.0); 3]);
    }

    #[test]
    fn a_rollback_keeps_what_a_person_made() {
        use glam::{DAffine3, DVec3};
        use semloop_contracts::{EntityId, HostOp, Properties, Solid};
        let rig = Rig::new(Traits::LIVE);
        let solid = Solid::Box { origin: DVec3::ZERO, size: DVec3::splat(10.0) };
        let (id, placement, properties) = (EntityId(2), DAffine3::IDENTITY, Properties::default());
        rig.host.edit(HostOp::Create { id, solid, placement, properties }).unwrap();
        let taller = json!({"action": "scale_entity", "params": {"target": 2, "factors": [1, 1, 2]}});
        let dry_run = json!({"steps": [taller], "dry_run": true, "if_context": rig.client.verify().context});
        let undone = rig.client.execute(dry_run.clone());
        assert_eq!((undone.entity_states[0].volume, is_verified(&undone)), (Some(2000.0), Some(true)));
        assert_eq!(rig.host.truth()[1].measures().unwrap().volume, Some(1000.0));

        rig.host.arm(Fault::AbortDoesNothing);
        let stuck = rig.client.execute(dry_run);
        assert_eq!((kind(&stuck), is_verified(&stuck)), (Some(ErrorKind::Quarantined), Some(false)));
    }

    #[test]
    fn a_host_that_refuses_to_begin_is_not_told_to_undo() {
        let rig = Rig::new(Traits::LIVE);
        rig.host.arm(Fault::Error(Method::Begin));
        rig.host.arm(Fault::Error(Method::Abort));
        assert_eq!(is_verified(&rig.client.execute(shift("busy", 10.0))), Some(true));
        assert_eq!(rig.host.disarm(), [Fault::Error(Method::Begin)]);
    }
}

mod quarantine {
    use super::*;

    #[test]
    fn it_survives_a_restart_and_ends_by_either_mode() {
        for (mode, x) in [("rebuild", 0.0), ("accept", 10.0)] {
            let rig = Rig::new(Traits::LIVE);
            assert_eq!(is_verified(&rig.fail_rollback()), Some(false));
            let rig = rig.restart();
            assert_eq!(kind(&rig.client.execute(shift("doubtful", 10.0))), Some(ErrorKind::Quarantined));
            assert_eq!(rig.client.reconcile("doubtful")["status"], "diverged_unknown");
            assert_eq!(rig.positions(), [0.0, 10.0]);

            assert_eq!(rig.client.call::<Recover>(json!({"mode": mode})).result["was_quarantined"], true);
            assert_eq!(rig.positions(), [x; 2]);
            let status = if mode == "accept" { "diverged_unknown" } else { "rolled_back" };
            assert_eq!(rig.client.reconcile("doubtful")["status"], status);
            // What was accepted is an outside edit, so a blind retry cannot apply the move a second time.
            let retry = rig.client.execute(shift("doubtful", 10.0));
            assert_eq!(kind(&retry), (mode == "accept").then_some(ErrorKind::StaleEntityState));
            assert_eq!(rig.positions(), [10.0; 2]);
            assert!(rig.client.execute(cube("other")).committed);
        }
    }

    #[test]
    fn one_that_the_disk_refused_is_written_once_the_disk_works() {
        let rig = Rig::new(Traits::LIVE);
        rig.disk.arm(DiskFault::Error(StoreMoment::BeforeCommit), usize::MAX);
        rig.fail_rollback();
        assert!(rig.client.is_quarantined() && rig.client.state().standing.quarantine.is_none());
        assert_eq!(rig.client.reconcile("doubtful")["status"], "diverged_unknown");
        rig.disk.disarm();
        assert!(rig.restart().client.is_quarantined());
    }

    #[test]
    fn a_cancelled_recovery_accepts_nothing_later() {
        let (rig, caller) = (Rig::new(Traits::LIVE), Caller::named("impatient"));
        rig.fail_rollback();
        let cancel = caller.cancel.clone();
        rig.host.on_hang(move || cancel.request());
        rig.host.arm(Fault::Hang(Method::Scan));
        let accept: Recover = serde_json::from_value(json!({"mode": "accept"})).unwrap();
        let error = rig.client.engine.call(Ok(accept), &caller).reply.error;
        assert_eq!(error.map(|error| error.kind), Some(ErrorKind::Cancelled));
        rig.host.release();
        rig.client.await_idle();
        assert_eq!((rig.client.is_quarantined(), rig.positions()), (true, [0.0, 10.0]));
    }
}

mod lock {
    use super::*;

    fn second_engine(rig: &Rig) -> Client {
        Client::open(rig.folder.path(), Host::new(Traits::HEADLESS).provider(), |it| it.idle_release = Duration::ZERO)
    }

    #[test]
    fn a_second_engine_reads_beside_the_writer_and_is_told_who_that_is() {
        let rig = Rig::with(Traits::HEADLESS, |settings| settings.idle_release = Duration::from_secs(3600));
        let second = second_engine(&rig);
        assert!(rig.client.execute(shift("first", 10.0)).committed);
        let refusal = second.execute(shift("second", 5.0)).error.unwrap();
        assert_eq!((refusal.kind, x_of(&second)), (ErrorKind::DocumentInUse, 10.0));
        assert!(refusal.message.contains(&format!("test (process {})", std::process::id())), "{refusal}");
    }

    #[test]
    fn an_idle_writer_lets_go_and_each_engine_builds_on_the_others_commits() {
        let rig = Rig::with(Traits::HEADLESS, |settings| settings.idle_release = Duration::from_millis(20));
        let engines = [&rig.client, &second_engine(&rig)];
        for turn in 1..=4 {
            engines[(turn + 1) % 2].await_status(|status| status["holds_write_lock"] == false);
            let receipt = engines[turn % 2].execute(shift(&format!("turn {turn}"), 10.0));
            assert_eq!(receipt.entity_states[0].bounds.unwrap().min[0], 10.0 * turn as f64);
        }
        assert!(engines[0].execute(shift("turn 3", 10.0)).mutation.replayed);
        assert_eq!(rig.positions(), [40.0; 2]);
    }
}
