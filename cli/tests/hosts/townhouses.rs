//! The example that drives the CDT tools from Python.

use libtest_mimic::Trial;

use crate::{
    bridges::PYTHON,
    cdt::{Cdt, FLAGS},
    support::*,
    trials,
};

pub fn trials() -> Vec<Trial> {
    trials![the_townhouses_are_built]
}

fn the_townhouses_are_built() {
    let site = Site::new();
    let script = checkout().join("examples/townhouses.py");
    let report = finish(site.command(PYTHON).arg(script).args(["--semloop", BINARY, "."])).exits(0);
    let stored = Cdt::new(site.start("townhouses.semloop", &FLAGS)).ask("integrity_report")["scanned_entities"].take();
    assert!(stored.as_u64() >= Some(5000), "{stored}");
    mentions(report, &[&format!("{stored} stored entities")]);
    assert!(site.read("townhouses.png").starts_with(b"\x89PNG"));
    site.assert_sound("townhouses.semloop");
}
