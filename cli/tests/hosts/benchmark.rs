//! The benchmark, with tiny sizes. Its times mean nothing here, but it checks the geometry and counts the syncs.

use std::process::Command;

use libtest_mimic::Trial;

use crate::{support::*, trials};

pub fn tracer() -> Result<(), String> {
    Command::new("strace").arg("--version").output().map(drop).map_err(|error| error.to_string())
}

fn the_benchmark_runs_and_a_commit_takes_one_sync() {
    let (python, home) = (crate::EXACT_PYTHON.get().unwrap(), tempfile::tempdir().unwrap());
    let mut bench = Command::new(python);
    bench.args(["-B", "-m", "bench", "--quick", BINARY]).current_dir(checkout());
    let done = bench.env(semloop_build123d::PYTHON_VARIABLE, python).env("SEMLOOP_HOME", home.path()).output().unwrap();
    let report = String::from_utf8_lossy(&done.stdout);
    assert!(done.status.success(), "{report}{}", String::from_utf8_lossy(&done.stderr));
    assert!(report.contains("| Syncs in a commit, with SQLite's checkpoints | at most 1.1 | 1 | met |"), "{report}");
}

pub fn trials() -> Vec<Trial> {
    trials![the_benchmark_runs_and_a_commit_takes_one_sync]
}
