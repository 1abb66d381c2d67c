//! JSON-RPC lines, and the arguments of tools.

use fastrand::Rng;
use semloop_engine::actions;
use serde_json::{Value, json};

use super::read_everything;
use crate::support::{fuzz::Subject, mutate::pick, *};

/// A mutant may ask for much honest work. It must then stop when its time is up.
const TIMEOUT_S: u32 = 3;

/// Sends mutants of a call as dry runs, and gives the last one that was accepted.
fn try_mutants(subject: &mut Subject, random: &mut Rng, tool: &str, seed: &Value, count: usize) -> Option<Value> {
    let (before, mut accepted) = (subject.server.fingerprint(), None);
    for _ in 0..count {
        let mut mutant = std::iter::repeat_with(|| mutate::json(random, seed)).find(Value::is_object).unwrap();
        let mut trial = mutant.clone();
        if tool.starts_with("execute_") || tool == "restore" {
            (mutant["timeout_s"], trial["timeout_s"], trial["dry_run"]) =
                (TIMEOUT_S.into(), TIMEOUT_S.into(), true.into());
        }
        let receipt = subject.attempt(tool, &trial);
        let (error, rollback) = (&receipt["error"], &receipt["rollback"]);
        assert!(rollback.is_null() || rollback["verified"] == true || error["kind"] == "timeout", "{receipt}");
        assert!(error.is_null() || !text(&error["hint"]).is_empty(), "{error}");
        for state in receipt["entity_states"].as_array().into_iter().flatten().filter(|it| it["kind"] == "solid") {
            let room: f64 = items(&state["bounds"]["size"]).iter().map(|side| side.as_f64().unwrap()).product();
            let volume = state["volume"].as_f64().unwrap();
            assert!(volume > 0.0 && volume <= 1.001 * room, "{state}");
        }
        accepted = (error.is_null() && receipt.is_object()).then_some(mutant).or(accepted);
    }
    assert_eq!(subject.server.fingerprint(), before);
    accepted
}

fn assert_intact(subject: &mut Subject, site: &Site) {
    assert_eq!(subject.server.query("verify", json!({}))["matches"], true);
    site.assert_sound(DOC);
}

#[test]
fn the_examples_of_actions() {
    fuzz::rounds(1, |random| {
        for action in actions::all() {
            let site = Site::new();
            let mut subject = Subject::start(&site, DOC, &[]);
            let steps = (action.example)();
            let (last, setup) = items(&steps).split_last().unwrap();
            let (tool, seed) = match steps.to_string().contains('$') {
                true => ("execute_transaction", json!({"steps": steps})),
                false => {
                    subject.attempt("execute_transaction", &json!({"steps": setup}));
                    ("execute_geometry", json!({"action": last["action"], "params": last["params"]}))
                }
            };
            if let Some(mutant) = try_mutants(&mut subject, random, tool, &seed, 8) {
                subject.attempt(tool, &mutant);
            }
            assert_eq!(subject.server.query("verify", json!({}))["matches"], true);
        }
        8 * actions::all().len()
    });
}

#[test]
fn the_examples_of_queries() {
    fuzz::rounds(1, |random| {
        let site = Site::new();
        let mut subject = Subject::start(&site, DOC, &[]);
        let example = |name| items(&(actions::find(name).unwrap().example)()).to_vec();
        subject.server.commit(&[example("hole"), example("create_sketch")].concat());
        let shelf = step("create_component", json!({"targets": ["board"], "name": "shelf"}));
        subject.server.commit(&[cube("lid", 50.0), cube("board", 70.0), shelf]);
        let names = subject.server.result("help", json!({}))["queries"].take();
        let names = names.as_object().unwrap();
        for name in names.keys() {
            let seed = subject.server.result("help", json!({"topic": name}))["example"]["arguments"].take();
            try_mutants(&mut subject, random, "query", &seed, 10);
        }
        assert_intact(&mut subject, &site);
        10 * names.len()
    });
}

/// The steps of each conformance scenario, with its fixtures and constants written out.
fn scenarios() -> Vec<Vec<Value>> {
    let mut files: Vec<_> = checkout().join("conformance/scenarios").read_dir().unwrap().flatten().collect();
    files.sort_by_key(std::fs::DirEntry::file_name);
    let mut all = Vec::new();
    for file in files.iter().map(|file| semloop_engine::plan::read_json(&file.path()).unwrap()) {
        for scenario in items(&file["scenarios"]).iter().filter(|scenario| scenario.get("requires").is_none()) {
            let spelled_out = |step: &Value| match step["use"].as_str() {
                Some(fixture) => items(&file["fixtures"][fixture]).to_vec(),
                None => vec![step.clone()],
            };
            let steps = Value::from_iter(items(&scenario["steps"]).iter().flat_map(spelled_out)).to_string();
            let constants = [&scenario["each"][0], &scenario["let"]].into_iter().filter_map(Value::as_object).flatten();
            let fill = |steps: String, (name, value): (&String, &Value)| {
                steps.replace(&format!("\"@{name}\""), &value.to_string())
            };
            all.push(serde_json::from_str(&constants.fold(steps, fill).replace("\"=", "\"")).unwrap());
        }
    }
    all
}

/// The tool and the arguments of a scenario's step.
fn call_of(step: &Value) -> Option<(&str, Value)> {
    let shorthands = [("action", "execute_geometry"), ("steps", "execute_transaction"), ("target", "get_entity_state")];
    let implied = || shorthands.into_iter().find(|(key, _)| step.get(key).is_some()).map(|(_, tool)| tool);
    let mut arguments = step.get("arguments").unwrap_or(step).clone();
    let own = ["tool", "refused", "receipt", "gives", "faceted", "max_stated_error", "keep"];
    arguments.as_object_mut()?.retain(|key, _| !own.contains(&key.as_str()));
    Some((step["tool"].as_str().or_else(implied).filter(|tool| *tool != "model_open")?, arguments))
}

/// Scenarios use the options that examples leave out. Some mutants are committed, so later steps meet odd shapes.
#[test]
fn the_calls_of_scenarios() {
    let scenarios = scenarios();
    fuzz::rounds(6, |random| {
        let site = Site::new();
        let (mut subject, mut mutants) = (Subject::start(&site, DOC, &[]), 0);
        for step in pick(random, &scenarios) {
            if let Some(file) = step["write"].as_str() {
                std::fs::create_dir_all(site.path(file).parent().unwrap()).unwrap();
                site.write(file, String::from_iter(items(&step["lines"]).iter().flat_map(|line| [text(line), "\n"])));
            } else if let Some((tool, seed)) = call_of(step) {
                let mutant = try_mutants(&mut subject, random, tool, &seed, 6).filter(|_| random.u8(..4) == 0);
                subject.attempt(tool, &mutant.unwrap_or(seed));
                mutants += 6;
            }
        }
        read_everything(&mut subject, random);
        assert_intact(&mut subject, &site);
        mutants
    });
}

#[test]
fn lines() {
    let call = json!({"name": "execute_geometry", "arguments": cube("a", 0.0), "_meta": {"progressToken": 1}});
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}});
    let seeds = [
        json!({"jsonrpc": "2.0", "id": "mutant", "method": "tools/call", "params": call}),
        json!({"jsonrpc": "2.0", "id": "mutant", "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "id": "mutant", "method": "tools/list", "params": {"cursor": "1"}}),
        json!({"jsonrpc": "2.0", "id": "mutant", "method": "prompts/get", "params": {"name": "a", "arguments": {}}}),
        json!({"jsonrpc": "2.0", "id": "mutant", "method": "resources/read", "params": {"uri": "semloop://a"}}),
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "gone", "reason": "a"}}),
    ];
    fuzz::rounds(1, |random| {
        let site = Site::new();
        let mut subject = Subject::start(&site, DOC, &[]);
        // An answer repeats its id, however long.
        subject.server.has_own_replies = false;
        for _ in 0..300 {
            let seed = pick(random, &seeds);
            let mut line = match random.bool() {
                true => mutate::bytes(random, seed.to_string().as_bytes()),
                false => mutate::json(random, seed).to_string().into(),
            };
            line.retain(|byte| *byte != b'\n');
            subject.note(String::from_utf8_lossy(&line).into_owned());
            subject.server.send_line(&line);
            let sent: Value = serde_json::from_slice(&line).unwrap_or_default();
            if sent["id"].is_string() && sent.get("method").is_some() {
                subject.server.answer(sent["id"].clone());
            }
            assert!(subject.attempt("system_status", &json!({}))["result"].is_object());
            subject.server.unclaimed.clear();
        }
        assert_intact(&mut subject, &site);
        300
    });
}
