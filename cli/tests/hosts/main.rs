//! Providers that are other programs. These tests need Python, and install build123d under `target/` at their
//! first run. Where that fails they count as ignored, unless `CI` is set.

mod agreement;
mod benchmark;
mod bridges;
#[path = "../cdt/client.rs"]
mod cdt;
mod exact;
mod fuzzed_replies;
mod outside_holes;
mod scripts;
mod suites;
#[path = "../support/mod.rs"]
mod support;
mod terminal;
mod townhouses;

use std::{path::PathBuf, process::Command, sync::OnceLock};

use libtest_mimic::Arguments;
use support::{BINARY, DOC, Server, Site, available, finish, needing, trial};

static EXACT_PYTHON: OnceLock<PathBuf> = OnceLock::new();

impl Site {
    /// The binary, with build123d at hand.
    fn with_host(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(BINARY);
        command.env(semloop_build123d::PYTHON_VARIABLE, EXACT_PYTHON.get().unwrap()).args(arguments);
        command
    }

    fn serve_exact(&self) -> Server {
        Server::spawn(&mut self.with_host(&["serve", "--root", ".", "--doc", DOC, "--provider", "build123d"]))
            .initialized()
    }
}

fn install() -> Result<PathBuf, String> {
    if let Some(python) = std::env::var_os(semloop_build123d::PYTHON_VARIABLE) {
        return Ok(python.into());
    }
    let home = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("home");
    semloop_build123d::install(&home, &mut |line| eprintln!("  {line:.100}")).map_err(|error| error.message)
}

fn main() {
    let python = Command::new(bridges::PYTHON).args(["-c", "import sys; assert sys.version_info >= (3, 10)"]).output();
    let has_python = available(
        "Python",
        python.ok().filter(|done| done.status.success()).ok_or("no python3 of 3.10 or later".to_owned()),
    );
    let has_exact = available("build123d", install()).map(|python| EXACT_PYTHON.set(python));
    let has_tracer = available("strace", benchmark::tracer());
    let trials = needing(has_python.is_some(), bridges::trials())
        .chain(needing(has_python.is_some(), fuzzed_replies::trials()))
        .chain(needing(has_python.is_some(), suites::trials()))
        .chain(needing(has_python.is_some(), townhouses::trials()))
        .chain(needing(has_python.is_some() && cfg!(unix), terminal::trials()))
        .chain(needing(has_exact.is_some(), exact::trials()))
        .chain(needing(has_exact.is_some(), agreement::trials()))
        .chain(needing(has_exact.is_some() && support::outside_data().is_dir(), outside_holes::in_step_files()))
        .chain(needing(support::outside_data().is_dir(), outside_holes::in_mesh_files()))
        .chain(needing(has_exact.is_some() && cfg!(target_os = "linux"), scripts::trials()))
        .chain(needing(has_exact.is_some() && has_tracer.is_some(), benchmark::trials()))
        .chain(exact::trials_without_the_host());
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
