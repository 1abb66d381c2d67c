//! `semloop serve --tools cdt`, over stdio.

mod client;
mod contract;
mod drawing;
mod files;
mod objects;
mod recovery;
#[path = "../support/mod.rs"]
mod support;

use std::{collections::BTreeSet, sync::LazyLock};

use client::Cdt;
use serde_json::json;
use support::*;

/// Makes a test of each tour, and keeps what worked in it for the test of coverage.
macro_rules! tours {
    ($($module:ident::$tour:ident),* $(,)?) => {
        $(mod $tour {
            use super::*;

            pub static WORKED: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
                let site = Site::new();
                let mut cdt = Cdt::start(&site);
                $module::$tour(&mut cdt, &site);
                site.assert_sound(DOC);
                cdt.worked
            });

            #[test]
            fn holds() {
                LazyLock::force(&WORKED);
            }
        })*

        const TOURS: &[fn(&mut Cdt, &Site)] = &[$($module::$tour),*];

        fn all_that_worked() -> BTreeSet<String> {
            [$(&$tour::WORKED),*].into_iter().flat_map(|names| names.iter().cloned()).collect()
        }
    };
}

tours![
    contract::the_provider_describes_itself,
    contract::failures_take_their_own_channel,
    contract::guards_refuse_what_is_stale,
    contract::units_convert_both_ways,
    contract::the_faults_of_the_original_are_gone,
    contract::the_caps_of_the_original_are_gone,
    objects::a_box_is_an_instance,
    objects::solids_combine,
    objects::transforms_compose,
    objects::copies_keep_their_properties,
    objects::components_nest,
    objects::solids_are_measured,
    drawing::outlines_are_drawn,
    drawing::faces_become_solids,
    drawing::topology_is_edited,
    drawing::legacy_tools_work,
    drawing::the_default_tools_work_shows,
    files::cameras_and_scenes_are_kept,
    files::documents_are_saved_and_sealed,
    files::models_are_exported,
    files::registries_are_used,
    recovery::operations_replay_across_a_restart,
];

#[test]
fn every_tool_and_action_has_worked_in_a_tour() {
    let site = Site::new();
    let mut cdt = Cdt::start(&site);
    let (listed, help) = (cdt.server.request("tools/list", json!({})), cdt.ask("help"));
    let tools = items(&listed["tools"]).iter().map(|tool| text(&tool["name"]).to_owned());
    let actions = help["actions"].as_object().unwrap().keys().map(|name| format!("action {name}"));
    let all: BTreeSet<_> = tools.chain(actions).collect();
    assert_eq!(all.len(), 68 + 30);
    assert_eq!(&all - &all_that_worked(), BTreeSet::new());
}

/// A round plays a tour again in a new document, with mutants before some of its calls.
#[test]
fn fuzzed_arguments_are_answered() {
    fuzz::rounds(3, |random| {
        let site = Site::new();
        let mut cdt = Cdt::start(&site);
        mutate::pick(random, TOURS)(&mut cdt, &site);
        cdt.server.kill();
        let (mut subject, mut mutants) = (fuzz::Subject::start(&site, "fuzzed.semloop", &client::FLAGS), 0);
        for (tool, arguments) in &cdt.sent {
            for _ in 0..*mutate::pick(random, &[0, 0, 4, 12]) {
                subject.attempt(tool, &mutate::json(random, arguments));
                mutants += 1;
            }
            subject.attempt(tool, arguments);
        }
        site.assert_sound("fuzzed.semloop");
        mutants
    });
}
