//! The simulation. `SEMLOOP_SIM_SEED` and `SEMLOOP_SIM_TRANSACTIONS` set its first seed and its size.

use semloop_conformance::simulation::{self, TRANSACTIONS_PER_SEED};

const QUICK_SLICE: usize = 4000;

/// What a run of the quick slice's size must meet, or it proves less than it seems to.
const MUST_OCCUR: &[&str] = &[
    "host fault: AbortDoesNothing",
    "host fault: Death(Apply)",
    "host fault: Death(Commit)",
    "host fault: DeathAfterCommit",
    "host fault: FinishAfterStop",
    "host fault: Hang(Apply)",
    "host fault: HangUntilStopped",
    "host fault: Panic(Apply)",
    "host fault: ReportVolume(2250.0)",
    "host fault: Stray(Reported)",
    "host fault: WrongResult",
    "disk fault: Error(AfterCommit)",
    "disk fault: Error(BeforeCommit)",
    "outcome: committed",
    "outcome: context_mismatch",
    "outcome: disk full",
    "outcome: mutation_id_reuse",
    "outcome: quarantined",
    "outcome: replayed",
    "outcome: rule_violated",
    "outcome: stale_entity_state",
    "outcome: unseen edit",
    "rollback: not verified",
    "rollback: verified after a rebuild",
    "dry run then commit",
    "recover: accept",
    "recover: rebuild",
    "restart in quarantine",
    "restore",
    "retry of a doubtful operation",
    "verify finds a hidden change",
];

fn setting<T: std::str::FromStr>(name: &str, default: T) -> T {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

#[test]
fn no_guarantee_breaks() {
    let transactions = setting("SEMLOOP_SIM_TRANSACTIONS", QUICK_SLICE);
    let tally = simulation::run(setting("SEMLOOP_SIM_SEED", 0), transactions).unwrap_or_else(|it| panic!("{it}"));
    println!("{tally}");
    let missing: Vec<_> = MUST_OCCUR.iter().filter(|what| !tally.counts.contains_key(**what)).collect();
    assert!(transactions < QUICK_SLICE || missing.is_empty(), "these never happened: {missing:?}");
}

#[test]
fn a_seed_replays() {
    let run = || simulation::run(5, TRANSACTIONS_PER_SEED).unwrap_or_else(|it| panic!("{it}"));
    assert_eq!(run(), run());
}
