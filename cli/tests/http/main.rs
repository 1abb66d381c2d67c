//! The real server on loopback. The tests with other people's clients install them under `target/` at their first
//! run. Where that fails they count as ignored, unless `CI` is set.

mod access;
mod conformance;
mod crowds;
mod endings;
mod install;
mod official_clients;
mod protocol;
mod served;
mod settings;
#[path = "../support/mod.rs"]
mod support;
mod viewer;
mod wire;

use libtest_mimic::Arguments;
use support::{available, needing};

fn main() {
    let has_python = available("the Python client", install::python_client()).is_some();
    let has_node = available("the TypeScript client", install::node_packages()).is_some();
    let can_judge = has_node && available("the conformance tool", install::node_of_at_least(22)).is_some();
    let chromium = available("Chromium", install::node_of_at_least(20).and_then(|()| install::chromium()));
    let trials = [access::trials(), settings::trials(), protocol::trials(), endings::trials(), crowds::trials()]
        .into_iter()
        .flatten()
        .chain(viewer::trials())
        .chain(needing(has_node && chromium.is_some(), viewer::browser_trials(chromium)))
        .chain(needing(has_python, official_clients::python_trials()))
        .chain(needing(has_node, official_clients::typescript_trials()))
        .chain(needing(can_judge, conformance::trials()));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
