//! Every scenario on the built-in kernel, and checks of the suite itself.

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use semloop_builtin::Builtin;
use semloop_conformance::{
    broken::{Broken, Flaw},
    scenario::{Runner, Scenario, Suite, Verdict},
};
use semloop_contracts::{ErrorKind, OpKind, Provider};
use semloop_engine::{actions, calls::queries, request::schema::schema_of};
use serde_json::{Value, json};

type Outcome = Result<(), Failed>;

fn main() -> std::process::ExitCode {
    let scenarios = suite().scenarios.into_iter().chain(help_examples().scenarios);
    let mut trials: Vec<Trial> =
        scenarios.map(|scenario| Trial::ignorable_test(scenario.name.clone(), move || run(&scenario))).collect();
    trials.extend([
        Trial::test("suite/covers_every_action_and_tool", covers_every_action_and_tool),
        Trial::test("suite/covers_every_error_that_a_request_can_cause", covers_every_error_that_a_request_can_cause),
        Trial::test("suite/undeclared_actions_are_skipped_and_refused", undeclared_actions_are_skipped_and_refused),
        Trial::test("suite/requirements_choose_scenarios", requirements_choose_scenarios),
        Trial::test("suite/a_provider_outlasts_a_scenario_that_fails", a_provider_outlasts_a_scenario_that_fails),
        Trial::test("suite/malformed_scenarios_are_refused", malformed_scenarios_are_refused),
    ]);
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn suite() -> Suite {
    Suite::embedded().unwrap()
}

fn builtin() -> semloop_contracts::Result<Box<dyn Provider>> {
    Ok(Box::new(Builtin::default()))
}

fn run(scenario: &Scenario) -> Result<Completion, Failed> {
    match Runner::new(&builtin)?.run(scenario).verdict {
        Verdict::Passed => Ok(Completion::Completed),
        Verdict::Skipped(reason) => Ok(Completion::ignored_with(reason)),
        Verdict::Failed(why) => Err(why.into()),
    }
}

/// Sends each example as `help` gives it.
fn help_examples() -> Suite {
    let facet = |corners: [&str; 3]| {
        format!("facet normal 0 0 0\nouter loop\nvertex {}\nendloop\nendfacet", corners.join("\nvertex "))
    };
    let [o, x, y, z] = ["0 0 0", "1 0 0", "0 1 0", "0 0 1"];
    let stl =
        ["solid", &[[o, y, x], [o, x, z], [o, z, y], [x, y, z]].map(facet).join("\n"), "endsolid"].map(str::to_owned);
    let nothing = json!({"tool": "document_info"});
    let to_ask_about = json!({"steps": [
        {"action": "create_box", "params": {"name": "plate", "dimensions": [40, 20, 10]}},
        {"action": "create_box", "params": {"name": "board", "dimensions": [40, 20, 2], "origin": [0, 0, 12]}},
        {"action": "create_component", "params": {"targets": ["board"], "name": "lid", "definition_name": "shelf"}},
        (actions::find("create_sketch").unwrap().example)()[0],
    ]});
    let example = |topic: &str, tool: &str| {
        json!({"name": if topic.is_empty() { "overview" } else { topic }, "steps": [
            {"write": "bracket.stl", "lines": stl},
            if tool == "query" { &to_ask_about } else { &nothing },
            {"tool": "help", "topic": topic, "keep": "page", "gives": {"example.tool": tool}},
            {"tool": tool, "arguments": "@page.result.example.arguments"},
        ]})
    };
    let descriptor = Builtin::default().descriptor();
    let declared = actions::all().iter().filter(|action| action.is_offered(&descriptor, false));
    // These need a registry, a seal, a broken edge or another document, and have tests that set one up.
    let needs_nothing =
        |topic: &&str| !["place_asset", "verify_artifact", "erase_degenerate", "replay"].contains(topic);
    let of_actions = declared.map(|action| action.name).chain([""]).filter(needs_nothing);
    let of_actions = of_actions.map(|topic| example(topic, "execute_transaction"));
    let of_queries = queries::all().iter().map(|query| query.name).filter(needs_nothing);
    let of_queries = of_queries.map(|topic| example(topic, "query"));
    Suite::parse("help_example", json!({"scenarios": of_actions.chain(of_queries).collect::<Value>()})).unwrap()
}

fn covers_every_action_and_tool() -> Outcome {
    let scenarios = suite().scenarios;
    for name in actions::all().iter().map(|action| action.name) {
        assert!(scenarios.iter().any(|scenario| scenario.actions().contains(name)), "no scenario uses `{name}`");
    }
    for name in semloop_mcp::tools().iter().map(|tool| tool.name) {
        assert!(scenarios.iter().flat_map(Scenario::tools).any(|used| used == name), "no scenario calls `{name}`");
    }
    Ok(())
}

fn covers_every_error_that_a_request_can_cause() -> Outcome {
    use ErrorKind::*;
    let needs_a_fault =
        [GeometryExecutionFailed, SemanticStateInvalid, Quarantined, ProviderUnavailable, InternalError];
    let needs_a_bad_disk = [TransactionCommitFailed, UnknownCommit, ModelSaveFailed];
    let needs_another_party = [Cancelled, DocumentInUse, HostBusy];
    // No action makes a group or an instance.
    let needs_a_hosts_own_entity = [UnsupportedObjectType];
    let exempt = [&needs_a_fault[..], &needs_a_bad_disk, &needs_another_party, &needs_a_hosts_own_entity].concat();
    let scenarios = suite().scenarios;
    for kind in serde_json::from_value::<Vec<ErrorKind>>(schema_of::<ErrorKind>()["enum"].take())? {
        let is_covered = scenarios.iter().flat_map(Scenario::refusals).any(|expected| expected == kind);
        assert!(is_covered || exempt.contains(&kind), "no scenario expects {kind}");
    }
    Ok(())
}

fn undeclared_actions_are_skipped_and_refused() -> Outcome {
    let declares_nothing = || Ok(Box::new(Broken::new(Flaw::Declaration(|it| it.operations.clear()))) as _);
    let report = Runner::new(&declares_nothing)?.run_suite(&suite(), "", |_| {});
    assert!(report.conforms(), "{:?}", report.cases.iter().find(|case| matches!(case.verdict, Verdict::Failed(_))));
    assert!(report.skip_reasons()["needs the action `create_box`"] > 100);
    let refused =
        report.cases.iter().filter(|case| case.name.starts_with("undeclared/") && case.verdict == Verdict::Passed);
    assert_eq!(refused.count(), actions::all().iter().filter(|action| !action.needs.is_empty()).count());

    let cannot_cut =
        || Ok(Box::new(Broken::new(Flaw::Declaration(|it| _ = it.operations.remove(&OpKind::Combine)))) as _);
    let report = Runner::new(&cannot_cut)?.run_suite(&suite(), "basics/", |_| {});
    assert!(report.conforms() && report.skip_reasons().contains_key("needs the operation `combine`"));
    Ok(())
}

fn counts_entities(name: &str, count: u32) -> Value {
    json!({"name": name, "steps": [{"tool": "document_info", "gives": {"active_entity_count": count}}]})
}

fn requirements_choose_scenarios() -> Outcome {
    let conditions = [
        ("requires", json!({"exact": false, "operations": ["box", "mesh"]}), None),
        ("requires", json!({"exact": true}), Some("needs exact: true")),
        ("requires", json!({"formats": "step"}), Some(r#"needs formats: "step""#)),
        ("excludes", json!({"formats": "step"}), None),
        ("excludes", json!({"exact": false}), Some("is not for exact: false")),
    ];
    for (key, condition, reason) in conditions {
        let mut scenario = counts_entities("empty", 0);
        scenario[key] = condition;
        let report =
            Runner::new(&builtin)?.run_suite(&Suite::parse("own", json!({"scenarios": [scenario]}))?, "own/", |_| {});
        assert_eq!(report.cases[0].verdict, reason.map_or(Verdict::Passed, |reason| Verdict::Skipped(reason.into())));
        assert_eq!(report.conforms(), reason.is_none(), "a run of nothing but skips is a failure");
    }
    Ok(())
}

fn a_provider_outlasts_a_scenario_that_fails() -> Outcome {
    let scenarios =
        [("a", 0), ("b", 0), ("wrong", 1), ("c", 0), ("d", 0)].map(|(name, count)| counts_entities(name, count));
    let made = std::cell::Cell::new(0);
    let factory = || builtin().inspect(|_| made.set(made.get() + 1));
    let report =
        Runner::new(&factory)?.run_suite(&Suite::parse("own", json!({"scenarios": scenarios}))?, "own/", |_| {});
    assert_eq!((report.summary().as_str(), made.get()), ("4 passed, 1 failed, 0 skipped", 1));
    assert!(
        report.to_junit().contains(r#"<failure message="step 1 (document_info): `result.active_entity_count` is 0"#)
    );
    assert_eq!(report.to_json()["cases"][2]["status"], "failed");
    Ok(())
}

fn malformed_scenarios_are_refused() -> Outcome {
    let steps = [
        (json!({"tool": "document_info"}), "checks nothing"),
        (json!({"tool": "document", "gives": 1}), "no tool"),
        (json!({"tool": "help", "refused": "invalid"}), "unknown variant"),
        (json!({"use": "plate"}), "no fixture"),
        (json!({"write": "../beside.txt", "lines": []}), "relative path"),
    ];
    for (step, words) in steps {
        let error = Suite::parse("own", json!({"scenarios": [{"name": "one", "steps": [step]}]})).err();
        assert!(error.as_ref().is_some_and(|error| error.message.contains(words)), "{words}: {error:?}");
    }
    Ok(())
}
