//! The scenarios of `@modelcontextprotocol/conformance` that apply to this server.
//!
//! The rest need fixture tools, resources or prompts. Some of those pass without checking anything, or because an
//! unknown tool is refused: `server-sse-polling` and four `input-required-result-*`.

use std::process::Command;

use libtest_mimic::Trial;
use serde_json::Value;

use crate::{
    install,
    support::{Site, finish, items, text, trial},
};

struct Scenario {
    package: &'static str,
    revision: Option<&'static str>,
    name: &'static str,
    /// The checks that fail for want of a fixture, or of a feature that the server does not declare.
    excused: &'static [&'static str],
}

const fn released(name: &'static str) -> Scenario {
    Scenario { package: "@modelcontextprotocol/conformance", revision: None, name, excused: &[] }
}

const fn next(revision: &'static str, name: &'static str, excused: &'static [&'static str]) -> Scenario {
    Scenario { package: "conformance-next", revision: Some(revision), name, excused }
}

const SCENARIOS: &[Scenario] = &[
    released("server-initialize"),
    released("ping"),
    released("tools-list"),
    released("server-sse-multiple-streams"),
    released("dns-rebinding-protection"),
    next("2025-11-25", "server-session-lifecycle", &[]),
    next("2026-07-28", "tools-list", &[]),
    next("2026-07-28", "server-sse-multiple-streams", &[]),
    next("2026-07-28", "dns-rebinding-protection", &[]),
    next("2026-07-28", "http-header-validation", &[]),
    next(
        "2026-07-28",
        "server-stateless",
        &[
            "sep-2575-server-rejects-undeclared-capability",
            "sep-2575-missing-capability-http-400",
            "sep-2575-http-server-no-independent-requests-on-stream",
            "sep-2575-server-no-log-without-loglevel",
        ],
    ),
];

/// These need resources and prompts, which only the default tools come with.
const WITH_A_MANUAL: &[Scenario] = &[
    released("resources-list"),
    released("prompts-list"),
    next("2026-07-28", "caching", &[]),
    next("2026-07-28", "sep-2164-resource-not-found", &[]),
];

pub fn trials() -> Vec<Trial> {
    let for_tools = |(tools, scenarios): (&'static str, &'static [Scenario])| {
        scenarios.iter().map(move |scenario| {
            let name = format!("conformance::{tools}::{}::{}", scenario.revision.unwrap_or("released"), scenario.name);
            trial(name, move || judge(scenario, tools))
        })
    };
    [("default", SCENARIOS), ("default", WITH_A_MANUAL), ("cdt", SCENARIOS)].into_iter().flat_map(for_tools).collect()
}

fn judge(scenario: &Scenario, tools: &str) {
    let site = Site::new();
    // The tool cannot send a token.
    let served = site.listen(&["--no-token", "--tools", tools]);
    let results = site.outside.join("results");
    let mut command = Command::new("node");
    command.arg(install::node_folder().join("node_modules").join(scenario.package).join("dist/index.js"));
    command.args(["server", "--url", &served.url(), "--scenario", scenario.name, "--output-dir"]).arg(&results);
    command.args(scenario.revision.iter().flat_map(|revision| ["--spec-version", revision]));
    let said = finish(&mut command).exits(i32::from(!scenario.excused.is_empty()));

    let folder = std::fs::read_dir(results).unwrap().next().unwrap().unwrap().path();
    let checks: Value = serde_json::from_slice(&std::fs::read(folder.join("checks.json")).unwrap()).unwrap();
    let with_status = |status: &str| -> Vec<&str> {
        items(&checks).iter().filter(|check| check["status"] == status).map(|check| text(&check["id"])).collect()
    };
    assert_eq!(with_status("FAILURE"), scenario.excused, "{said}");
    assert!(with_status("WARNING").is_empty() && !with_status("SUCCESS").is_empty(), "{said}");
}
