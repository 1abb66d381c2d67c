//! Going back, retrying, and dropping the past.

use serde_json::{Value, json};

use crate::support::*;

fn nudge(operation_id: &str) -> Value {
    json!({"steps": [shift("a", [1.0, 0.0, 0.0])], "operation_id": operation_id})
}

fn status(server: &mut Server, operation_id: &str) -> Value {
    server.result("reconcile_operation", json!({"operation_id": operation_id}))["status"].take()
}

#[test]
fn a_diff_says_what_changed() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[
        cube("moved", 0.0),
        cube("cut", 20.0),
        cube("labelled", 40.0),
        cube("gone", 60.0),
        cube("same", 80.0),
    ]);
    server.call("checkpoint", json!({"name": "before"}));
    let notch = json!({"target": "cut", "operation": "difference", "dimensions": [5, 5, 5], "origin": [20, 0, 0]});
    server.commit(&[shift("moved", [0.0, 25.4, 0.0]), step("create_box", notch), shift("same", [1.0, 0.0, 0.0])]);
    server.commit(&[
        step("set_properties", json!({"target": "labelled", "material": "brass"})),
        step("delete_entity", json!({"target": "gone"})),
        shift("same", [-1.0, 0.0, 0.0]),
        cube("new", 100.0),
    ]);
    let diff = server.result("diff", json!({"from": "before"}));
    assert_eq!(
        diff["totals"],
        json!({"created": 1, "modified": 3, "deleted": 1, "parameters": 0, "rules": 0, "tags": 0, "materials": 0, "scenes": 0})
    );
    assert_eq!((text(&diff["created"][0]["name"]), text(&diff["deleted"][0]["name"])), ("new", "gone"));
    let changes = |at: usize| &diff["modified"][at]["changes"];
    assert_eq!(*changes(0), json!({"moved_by": [0.0, 25.4, 0.0]}));
    assert_eq!(changes(1)["volume"], json!({"from": 1000.0, "to": 875.0}));
    assert_eq!(*changes(2), json!({"material": {"from": null, "to": "brass"}}));
    let backwards = server.result("diff", json!({"from": 3, "to": "before", "unit": "in"}));
    close_point(&backwards["modified"][0]["changes"]["moved_by"], [0.0, -1.0, 0.0]);
    server.commit(&[cube("newer", 120.0)]);
    assert_eq!(server.result("diff", json!({"from": "before"}))["totals"]["created"], 2);
}

#[test]
fn a_restore_is_a_commit_that_can_be_undone() {
    let site = Site::new();
    let mut server = site.serve();
    let first = server.commit(&[cube("a", 0.0)]);
    server.call("checkpoint", json!({"name": "one cube"}));
    let second = server.commit(&[step("delete_entity", json!({"target": "a"})), cube("b", 20.0)]);
    server.fails("already_exists", "checkpoint", json!({"name": "one cube"}));

    let restored = server.call("restore", json!({"to": "one cube"}));
    assert_eq!(restored["model"]["after"], first["model"]["after"]);
    assert_eq!(restored["affected"], json!({"created": [1], "modified": [], "deleted": [2]}));
    assert_ne!(restored["context"], first["context"]);
    let undone = server.call("restore", json!({"to": second["context"]["revision"]}));
    assert_eq!(undone["model"]["after"], second["model"]["after"]);
    server.fails("object_not_found", "restore", json!({"to": 99}));
    let [entries] = server.pages("history", json!({"limit": 2}), ["entries"]);
    let kinds: Vec<_> = entries.iter().map(|entry| text(&entry["kind"])).collect();
    assert_eq!(kinds, ["refusal", "commit", "commit", "commit", "checkpoint", "commit", "created"]);
}

#[test]
fn a_stale_guard_says_what_changed() {
    let site = Site::new();
    let mut server = site.serve();
    let seen = server.commit(&[cube("a", 0.0)]);
    server.commit(&[shift("a", [0.0, 0.0, 7.0])]);
    let guards = [
        ("context_mismatch", "if_context", &seen["context"]),
        ("stale_entity_state", "if_match", &seen["entity_states"][0]["semantic_fingerprint"]),
    ];
    for (kind, key, guard) in guards {
        let arguments = json!({"steps": [shift("a", [1.0, 0.0, 0.0])], key: guard});
        mentions(server.fails(kind, "execute_transaction", arguments), &["\"a\" (id 1) moved by [0, 0, 7] mm"]);
    }
    close_point(&server.state("a")["bounds"]["min"], [0.0, 0.0, 7.0]);
}

#[test]
fn any_operation_id_commits_once_across_restarts_and_a_shrink() {
    let site = Site::new();
    let longest = "𝔸".repeat(128);
    let ids = [
        "a\0b", "a", "a\0c", "\0", "A", " a", "1", "01", "1.0", "null", "'; --", "%", "\"\\\n", "é", "e\u{301}",
        &longest,
    ];
    let mut server = site.serve();
    server.commit(&[cube("a", 0.0)]);
    let receipts = ids.map(|id| server.call("execute_transaction", nudge(id)));
    server.kill();
    for is_shrunk in [false, true] {
        if is_shrunk {
            site.cli(&["shrink", DOC, "--keep", "0"]).exits(0);
        }
        let mut server = site.serve();
        for (id, mut first) in ids.into_iter().zip(receipts.clone()) {
            first["mutation"]["replayed"] = json!(true);
            assert_eq!(server.call("execute_transaction", nudge(id)), first);
            assert_eq!(status(&mut server, id), "committed");
        }
        server.fails(
            "mutation_id_reuse",
            "execute_transaction",
            json!({"steps": [cube("b", 0.0)], "operation_id": "a"}),
        );
        assert_eq!(status(&mut server, "a\0d"), "not_started");
        close_point(&server.state("a")["bounds"]["min"], [ids.len() as f64, 0.0, 0.0]);
    }
}

#[test]
fn a_refused_operation_may_be_retried_and_simultaneous_retries_apply_once() {
    let site = Site::new();
    let mut server = site.serve();
    server.fails("object_not_found", "execute_transaction", nudge("x"));
    assert_eq!(status(&mut server, "x"), "rolled_back");
    server.commit(&[cube("a", 0.0)]);
    let receipts = [(); 8].map(|()| server.send_call("execute_transaction", nudge("x"))).map(|id| server.receipt(id));
    assert!(receipts.iter().all(|receipt| receipt["receipt_id"] == receipts[0]["receipt_id"]));
    close_point(&server.state("a")["bounds"]["min"], [1.0, 0.0, 0.0]);
}

#[test]
fn shrinking_keeps_checkpoints_also_twice_and_beside_a_reader() {
    let site = Site::new();
    let (mut writer, mut reader) = (site.serve(), site.serve());
    writer.commit(&[block("a", [200.0, 10.0, 10.0], [0.0; 3])]);
    assert_eq!(reader.query("verify", json!({}))["matches"], true);
    let mut marks = Vec::new();
    for at in 1..=12 {
        writer.commit(&[step("hole", json!({"target": "a", "at": [[at * 10, 5, 10]], "diameter": 4}))]);
        if at == 2 || at == 6 {
            writer.call("checkpoint", json!({"name": format!("{at} holes")}));
            marks.push((json!(format!("{at} holes")), writer.fingerprint()));
        }
    }
    marks.push((json!(13), writer.fingerprint()));
    assert!(writer.stop().success());

    let mut sizes = Vec::new();
    for keep in ["8", "2", "2", "100"] {
        mentions(site.cli(&["shrink", DOC, "--keep", keep]).exits(0), &["Shrunk"]);
        site.assert_sound(DOC);
        sizes.push(site.read(DOC).len());
    }
    assert!(sizes[1] < sizes[0], "{sizes:?}");
    assert_eq!(reader.fingerprint(), marks[2].1);
    mentions(reader.fails("object_not_found", "restore", json!({"to": 10})), &["shrunk"]);
    reader.call("restore", json!({"to": 11}));
    for (to, fingerprint) in marks {
        assert_eq!(reader.call("restore", json!({"to": to}))["model"]["after"]["model_fingerprint"], fingerprint);
    }
    site.assert_sound(DOC);
}

#[test]
fn a_receipt_whose_full_lists_were_shrunk_away_says_so() {
    let site = Site::new();
    let mut server = site.serve();
    let array = step("linear_array", json!({"target": "a", "count": 2100, "vector": [20, 0, 0]}));
    let receipt = server.call("execute_transaction", json!({"steps": [cube("a", 0.0), array], "operation_id": "x"}));
    server.commit(&[cube("b", -20.0)]);
    server.kill();
    site.cli(&["shrink", DOC, "--keep", "0"]).exits(0);
    mentions(text(&site.serve().result("history", json!({"receipt_id": receipt["receipt_id"]}))["note"]), &["shrink"]);
}
