//! The official Python and TypeScript clients, on each transport and with each tool set.

use std::process::Command;

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::{
    install,
    support::{BINARY, DOC, Site, close, cube, finish, items, trial},
};

#[derive(Clone, Copy)]
enum Sdk {
    /// With its `mode` of connecting, and the revision that this should lead to.
    Python(&'static str, &'static str),
    TypeScript,
}

pub fn python_trials() -> Vec<Trial> {
    let mut trials = trials_of("python_with_a_handshake", Sdk::Python("legacy", "2025-11-25"));
    trials.extend(trials_of("python_without_a_handshake", Sdk::Python("auto", "2026-07-28")));
    trials
}

pub fn typescript_trials() -> Vec<Trial> {
    trials_of("typescript", Sdk::TypeScript)
}

fn trials_of(name: &str, sdk: Sdk) -> Vec<Trial> {
    let on = |transport| {
        [
            trial(format!("{name}::default_tools_on_{transport}"), move || default_tools(sdk, transport)),
            trial(format!("{name}::cdt_tools_on_{transport}"), move || cdt_tools(sdk, transport)),
        ]
    };
    ["stdio", "http"].into_iter().flat_map(on).collect()
}

fn default_tools(sdk: Sdk, transport: &str) {
    let calls =
        [("execute_geometry", cube("a", 0.0)), ("execute_geometry", cube("a", 0.0)), ("render_view", json!({}))];
    let seen = drive(sdk, transport, "default", &calls);
    assert_eq!(seen["server"], "semloop");
    assert_eq!(seen["tools"], semloop_mcp::tools().iter().map(|tool| tool.name).collect::<Value>());
    let [made, refused, picture] = items(&seen["results"]) else { panic!("{seen}") };
    close(&made["structuredContent"]["entity_states"][0]["volume"], 1000.0, 0.0);
    assert_eq!([&made["isError"], &refused["isError"]], [false, true]);
    assert_eq!(refused["structuredContent"]["error"]["kind"], "already_exists");
    assert_eq!(picture["content"][1]["mimeType"], "image/png");
}

fn cdt_tools(sdk: Sdk, transport: &str) {
    let seen = drive(sdk, transport, "cdt", &[("help", json!({}))]);
    assert_eq!(seen["server"], "CDT-SketchUp");
    assert!(items(&seen["tools"]).contains(&json!("help")), "{seen}");
    let help = &seen["results"][0];
    assert!(help["isError"] == false && help["structuredContent"].is_object(), "{help}");
    assert!(help["structuredContent"]["error"].is_null(), "{help}");
}

/// What the client saw when it listed the tools and made these calls.
fn drive(sdk: Sdk, transport: &str, tools: &str, calls: &[(&str, Value)]) -> Value {
    let site = Site::new();
    let served = (transport == "http").then(|| site.listen(&["--tools", tools]));
    let mut job = match &served {
        Some(served) => {
            let bearer = format!("Bearer {}", served.token.as_ref().unwrap());
            json!({"url": served.url(), "headers": {"Authorization": bearer}})
        }
        None => json!({"stdio": {
            "command": BINARY,
            "args": ["serve", "--root", ".", "--doc", DOC, "--tools", tools],
            "cwd": site.root,
            "env": {"SEMLOOP_HOME": site.outside.join("home")},
        }}),
    };
    job["calls"] = calls.iter().map(|(name, arguments)| json!({"name": name, "arguments": arguments})).collect();
    let (program, script) = match sdk {
        Sdk::Python(mode, _) => {
            job["mode"] = json!(mode);
            (install::python(), install::source("client.py"))
        }
        Sdk::TypeScript => ("node".into(), install::node_folder().join("client.js")),
    };
    let finished = finish(Command::new(program).arg(script).arg(job.to_string()));
    finished.exits(0);
    let seen = finished.json();
    if let Sdk::Python(_, revision) = sdk {
        assert_eq!(seen["revision"], revision);
    }
    seen
}
