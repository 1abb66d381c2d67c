//! Long answers. The client itself refuses any line over the limit, so these tests provoke them and page through them.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::*;

/// 128 characters of four bytes each, but for the number.
fn long_name(number: usize) -> String {
    format!("{}{number:04}", "𝔸".repeat(124))
}

fn column(rows: &[Value], key: &str) -> Vec<Value> {
    rows.iter().map(|row| row[key].clone()).collect()
}

fn ids(range: std::ops::RangeInclusive<usize>) -> Vec<Value> {
    range.map(Value::from).collect()
}

#[test]
fn every_tool_fits_with_the_longest_names() {
    let site = Site::new();
    let among: Vec<_> = (0..60).map(long_name).collect();
    site.write("rules.json", json!([{"name": long_name(999), "kind": "no_interference", "among": among}]).to_string());
    let mut server = site.start(DOC, &["--rules", "rules.json"]);
    server.initialize("2025-06-18", &"\u{1}".repeat(5000));
    let made: Vec<_> = (0..60).map(|at| cube(&long_name(at), at as f64 * 20.0)).collect();
    let old = server.commit(&made)["context"].take();
    let label = |at| json!({"target": at + 1, "tag": long_name(at), "material": long_name(at)});
    let rule = |at| json!({"name": long_name(at), "kind": "envelope", "min": [0, 0, 0], "max": [9999, 99, 99]});
    let steps: Vec<_> =
        (0..60).flat_map(|at| [step("set_properties", label(at)), step("set_rule", rule(at))]).collect();
    let operation = "\u{1}".repeat(128);
    let arguments = json!({"steps": steps, "operation_id": operation});
    let receipt_id = server.call("execute_transaction", arguments.clone())["receipt_id"].take();
    assert_eq!(server.call("execute_transaction", arguments)["mutation"]["replayed"], true);
    assert_eq!(server.result("reconcile_operation", json!({"operation_id": operation}))["status"], "committed");
    server.call("checkpoint", json!({"name": long_name(0)}));
    server.fails("context_mismatch", "restore", json!({"to": long_name(0), "if_context": old}));

    let [objects] = server.pages("object_list", json!({}), ["objects"]);
    assert_eq!(column(&objects, "name"), among);
    let [modified, rules] = server.pages("diff", json!({"from": 1}), ["modified", "rules"]);
    assert_eq!(column(&modified, "persistent_id"), ids(1..=60));
    assert_eq!((rules.len(), rules.iter().map(text).collect::<BTreeSet<_>>().len()), (60, 60));
    let [modified] = server.pages("history", json!({"receipt_id": receipt_id}), ["modified"]);
    assert_eq!(modified, ids(1..=60));
    let [entries] = server.pages("history", json!({}), ["entries"]);
    assert_eq!(column(&entries, "seq"), [5, 4, 3, 2, 1]);
    let rules = server.query("rules", json!({}));
    assert_eq!((&rules["total"], &rules["rules"][0]["among_total"]), (&json!(61), &json!(60)));
    assert_eq!(server.state(long_name(7))["tag"], long_name(7));

    for at in 0..40 {
        site.write(&format!("{}{at}.stl", "𝔸".repeat(60)), "");
    }
    assert_eq!(server.pages("model_list", json!({}), ["files"])[0].len(), 40);
    let deep = format!("{}/", "𝔸".repeat(60)).repeat(7);
    server.call("model_export", json!({"file": format!("{deep}a.3mf")}));
    server.call("render_view", json!({"size": 64}));
    server.call("recover", json!({"mode": "rebuild"}));
    server.call("restore", json!({"to": 1}));
    server.call("model_save", json!({"file": "copy.semloop"}));
    server.fails("invalid_argument", "model_export", json!({"file": format!("{}a.stl", "./".repeat(9000))}));
}

#[test]
fn every_tool_fits_when_it_is_sent_a_flood_of_text() {
    let site = Site::new();
    let (mut server, flood) = (site.serve(), "\"\u{1}𝔸".repeat(10_000));
    server.commit(&[cube("a", 0.0)]);
    for tool in items(&server.request("tools/list", json!({}))["tools"]) {
        let name = text(&tool["name"]);
        server.attempt(name, json!({}));
        server.fails("invalid_argument", name, json!({&flood: 1}));
        for key in tool["inputSchema"]["properties"].as_object().into_iter().flat_map(|keys| keys.keys()) {
            server.attempt(name, json!({key: flood}));
        }
    }
    let help = server.result("help", json!({}));
    for topic in ["actions", "queries"].iter().flat_map(|list| help[list].as_object().unwrap().keys()) {
        assert!(server.result("help", json!({"topic": topic}))["example"].is_object(), "{topic}");
    }
}

#[test]
fn ten_thousand_steps_give_every_check_once() {
    let site = Site::new();
    let mut server = site.serve();
    let steps: Vec<_> = [cube("a", 0.0)].into_iter().chain(vec![shift("a", [1.0, 0.0, 0.0]); 9999]).collect();
    let receipt = server.call("execute_transaction", json!({"steps": steps, "timeout_s": 600}));
    close_point(&receipt["entity_states"][0]["bounds"]["min"], [9999.0, 0.0, 0.0]);
    let [checks] = server.pages("history", json!({"receipt_id": receipt["receipt_id"]}), ["checks"]);
    assert_eq!(checks.len(), receipt["totals"]["checks"]);
    let mut numbers = column(&checks, "step");
    numbers.dedup();
    assert_eq!(numbers, ids(1..=10_000));
}

#[test]
fn two_thousand_copies_are_each_listed_once() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[cube("a", 0.0), step("linear_array", json!({"target": "a", "count": 1999, "vector": [20, 0, 0]}))]);
    for (tool, arguments, key) in [("object_list", json!({}), "objects"), ("diff", json!({"from": 0}), "created")] {
        assert_eq!(column(&server.pages(tool, arguments, [key])[0], "persistent_id"), ids(1..=2000));
    }
    let first = server.result("object_list", json!({"limit": 3}));
    server.commit(&[step("delete_entity", json!({"target": 1}))]);
    let second = server.result("object_list", json!({"limit": 1, "cursor": first["next_cursor"]}));
    assert_eq!((&second["objects"][0]["persistent_id"], &second["total"]), (&json!(4), &json!(1999)));
}

#[test]
fn a_hundred_thousand_copies_fit_and_can_be_paged() {
    let site = Site::new();
    let mut server = site.serve();
    let array = step("linear_array", json!({"target": "a", "count": 100_000, "vector": [20, 0, 0]}));
    let receipt = server.call("execute_transaction", json!({"steps": [cube("a", 0.0), array], "timeout_s": 600}));
    assert_eq!(receipt["totals"]["created"], 100_001);
    let [created] = server.pages("history", json!({"receipt_id": receipt["receipt_id"]}), ["created"]);
    assert!(created == ids(1..=100_001));
    assert_eq!(server.result("object_list", json!({}))["total"], 100_001);
    let last = server.result("diff", json!({"from": 0, "cursor": 100_000}));
    assert_eq!(
        (column(items(&last["created"]), "persistent_id"), &last["next_cursor"]),
        (vec![json!(100_001)], &Value::Null)
    );
    server.fails("ambiguous_reference", "get_entity_state", json!({"target": "a"}));
    close_point(&server.state(100_001)["bounds"]["min"], [2e6, 0.0, 0.0]);
}
