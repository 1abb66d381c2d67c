//! The bridges' own tests, which are written in Python against the binary.

use std::process::Command;

use libtest_mimic::{Completion, Trial};

use crate::{bridges::PYTHON, support::*};

/// Each folder under `providers/` whose `tests` has files named `test_*.py`.
const SUITES: &[&str] = &[
    "freecad",  // with and without its window
    "remote",   // the engine's side, against a small program with documents
    "fusion",   // against a double, with the geometry of build123d
    "sketchup", // against a double
    "blender",  // headless, and in its window
];

fn run(provider: &str) -> Completion {
    let mut python = Command::new(PYTHON);
    python.args(["-B", "-m", "unittest", "discover", "--verbose", "--start-directory"]);
    python.arg(checkout().join("providers").join(provider).join("tests"));
    python.env("SEMLOOP_BINARY", BINARY).env("PYTHONPATH", checkout().join("providers/remote/tests"));
    // For hosts that a suite installs.
    python.env("SEMLOOP_TEST_CACHE", env!("CARGO_TARGET_TMPDIR"));
    python.envs(crate::EXACT_PYTHON.get().map(|exact| (semloop_build123d::PYTHON_VARIABLE, exact)));
    let done = python.output().unwrap();
    let report = String::from_utf8_lossy(&done.stderr);
    assert!(done.status.success(), "{}{report}", String::from_utf8_lossy(&done.stdout));
    // Its count of skipped tests.
    eprintln!("{provider}: {}", report.lines().last().unwrap_or_default());
    // What a test logs comes between its name and its verdict.
    let has_passed_any = report.lines().any(|line| line == "ok" || line.ends_with("... ok"));
    if has_passed_any { Completion::Completed } else { Completion::ignored_with("each of its tests was skipped") }
}

pub fn trials() -> Vec<Trial> {
    SUITES
        .iter()
        .map(|provider| Trial::ignorable_test(format!("python_suite_{provider}"), || Ok(run(provider))))
        .collect()
}
