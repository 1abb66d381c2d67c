//! Documents across restarts, between processes, and as copies.

use serde_json::json;

use crate::support::*;

#[test]
fn a_restart_keeps_everything() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[
        step("create_cylinder", json!({"name": "pin", "radius": 5, "height": 20})),
        step("set_properties", json!({"target": "pin", "material": "steel", "tag": "moving", "hidden": true})),
        step("set_rule", json!({"name": "apart", "kind": "no_interference"})),
        cube("gone", 20.0),
    ]);
    server.commit(&[step("delete_entity", json!({"target": "gone"}))]);
    let survey = |server: &mut Server| {
        [server.context(), server.state("pin"), server.query("rules", json!({})), server.result("history", json!({}))]
    };
    let before = survey(&mut server);
    server.kill();

    let mut server = site.serve();
    assert_eq!(survey(&mut server), before);
    server.refused("rule_violated", &[cube("clash", 0.0)]);
    let receipt = server.call("execute_transaction", json!({"steps": [cube("new", 20.0)], "if_context": before[0]}));
    assert_eq!(receipt["affected"]["created"], json!([3]));
    assert!(server.stop().success());
    assert_eq!(std::fs::read_dir(&site.root).unwrap().count(), 1, "a closed document is one file");
}

#[test]
fn log_diff_and_verify_read_beside_a_server() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[cube("a", 0.0)]);
    server.call("checkpoint", json!({"name": "start"}));
    server.call("execute_transaction", json!({"steps": [shift("a", [0.0, 0.0, 5.0])], "operation_id": "\u{1b}[2J"}));
    server.refused("already_exists", &[cube("a", 0.0)]);
    let log = site.cli(&["log", DOC]).exits(0);
    mentions(
        &log,
        &["refusal (already_exists) by tests 1", "moved by [0, 0, 5] mm", "\"start\"", "created the document"],
    );
    assert!(!log.contains('\u{1b}'));
    assert_eq!(site.cli(&["log", DOC, "-n", "1", "--json"]).json()["kind"], "refusal");
    assert_eq!(site.cli(&["diff", DOC, "start"]).exits(0), "\"a\" (id 1) moved by [0, 0, 5] mm\n");
    assert_eq!(site.cli(&["diff", DOC, "1", "0"]).exits(0), "\"a\" (id 1) was deleted\n");
    mentions(site.cli(&["diff", DOC, "strat"]).exits(1), &["\"start\""]);
    site.assert_sound(DOC);
    server.commit(&[cube("b", 20.0)]);
}

#[test]
fn servers_that_start_at_once_share_one_new_document() {
    let site = Site::new();
    for round in 0..15 {
        let started = [(); 4].map(|()| site.start(&format!("{round}.semloop"), &[]));
        let contexts = started.map(|server| server.initialized().context());
        assert!(contexts.iter().all(|context| *context == contexts[0]), "{contexts:?}");
    }
}

#[test]
fn a_document_whose_creation_was_cut_short_is_finished() {
    let site = Site::new();
    rusqlite::Connection::open(site.path(DOC)).unwrap().pragma_update(None, "journal_mode", "WAL").unwrap();
    assert!(!site.read(DOC).is_empty());
    site.serve().commit(&[cube("a", 0.0)]);
    site.assert_sound(DOC);
}

#[test]
fn a_second_server_reads_and_writes_once_the_first_has_gone() {
    for end in [Server::kill, |server: &mut Server| assert!(server.stop().success())] {
        let site = Site::new();
        let [mut first, mut second] = [(); 2].map(|()| site.start(DOC, &[])).map(Server::initialized);
        let made = json!({"steps": [cube("a", 0.0)], "operation_id": "make"});
        first.call("execute_transaction", made.clone());
        let moved = json!({"steps": [shift("a", [1.0, 0.0, 0.0])], "operation_id": "move"});
        let holder = format!("process {}", first.pid());
        mentions(second.fails("document_in_use", "execute_transaction", moved.clone()), &["tests 1", &holder]);
        second.fails("document_in_use", "checkpoint", json!({"name": "x"}));
        mentions(site.cli(&["shrink", DOC]).exits(1), &["document_in_use", &holder]);
        assert_eq!(second.call("execute_transaction", made)["mutation"]["replayed"], true);
        assert_eq!(second.query("verify", json!({}))["matches"], true);

        first.commit(&[shift("a", [10.0, 0.0, 0.0])]);
        assert_eq!(second.state("a"), first.state("a"));
        end(&mut first);
        close_point(&second.call("execute_transaction", moved)["entity_states"][0]["bounds"]["min"], [11.0, 0.0, 0.0]);
        site.assert_sound(DOC);
    }
}

#[test]
fn a_saved_copy_opens_with_its_history_and_goes_its_own_way() {
    let site = Site::new();
    let mut server = site.serve();
    let made = json!({"steps": [cube("a", 0.0)], "operation_id": "make"});
    let context = server.call("execute_transaction", made.clone())["context"].take();
    let saved = server.result("model_save", json!({"file": "old/Copy é.SEMLOOP"}));
    assert_eq!(saved["model_fingerprint"], server.fingerprint());
    site.assert_sound("old/Copy é.SEMLOOP");

    let opened = server.result("model_open", json!({"file": "old/Copy é.SEMLOOP"}));
    assert_eq!(opened["model_fingerprint"], saved["model_fingerprint"]);
    assert_eq!(server.call("execute_transaction", made)["mutation"]["replayed"], true);
    let guarded = json!({"steps": [cube("b", 20.0)], "if_context": context});
    mentions(server.fails("context_mismatch", "execute_transaction", guarded.clone()), &["another document"]);
    server.commit(&[step("delete_entity", json!({"target": "a"}))]);

    server.call("model_open", json!({"file": DOC}));
    assert_eq!(server.call("execute_transaction", guarded)["model"]["after"]["active_entity_count"], 2);
    server.call("model_export", json!({"file": "a.stl"}));
    let list = server.result("model_list", json!({}));
    let models: Vec<_> = items(&list["models"]).iter().map(|row| (text(&row["file"]), row["open"] == true)).collect();
    assert_eq!(models, [(DOC, true), ("old/Copy é.SEMLOOP", false)]);
    assert_eq!(list["files"], json!([{"file": "a.stl", "size_bytes": 84 + 24 * 50}]));
}

#[test]
fn a_failed_open_leaves_the_server_where_it_was() {
    let site = Site::new();
    let mut server = site.serve();
    let context = server.commit(&[cube("a", 0.0)])["context"].take();
    site.write("notes.semloop", "my notes");
    server.fails("model_not_found", "model_open", json!({"file": "new.semloop"}));
    server.fails("model_open_failed", "model_open", json!({"file": "notes.semloop"}));
    server.fails("invalid_argument", "model_open", json!({"file": "part.stl", "create": true}));
    assert_eq!((server.context(), site.files()), (context, vec!["notes.semloop".to_owned()]));
    assert_eq!(server.result("model_open", json!({"file": "new.semloop", "create": true}))["active_entity_count"], 0);
    site.serve().commit(&[cube("b", 20.0)]);
}

#[test]
fn a_document_that_another_server_has_open_is_not_saved_over() {
    let site = Site::new();
    let (mut server, mut other) = (site.serve(), site.start("theirs.semloop", &[]).initialized());
    server.commit(&[cube("mine", 0.0)]);
    let save = json!({"file": "theirs.semloop", "overwrite": true});
    server.fails("document_in_use", "model_save", save.clone());
    other.commit(&[cube("theirs", 0.0)]);
    server.fails("document_in_use", "model_save", save.clone());
    assert_eq!(other.state(1)["name"], "theirs");
    other.kill();
    server.call("model_save", save);
    site.assert_sound("theirs.semloop");
    assert_eq!(site.start("theirs.semloop", &[]).initialized().state(1)["name"], "mine");
}

#[cfg(unix)]
#[test]
fn nothing_is_committed_to_a_document_that_was_taken_away() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[cube("a", 0.0)]);
    std::fs::rename(site.path(DOC), site.path("moved")).unwrap();
    mentions(server.fails("model_open_failed", "execute_geometry", cube("b", 20.0)), &["moved or replaced"]);
    std::fs::rename(site.path("moved"), site.path(DOC)).unwrap();
    server.commit(&[cube("b", 20.0)]);
    site.assert_sound(DOC);
    std::fs::remove_file(site.path(DOC)).unwrap();
    server.fails("model_open_failed", "execute_geometry", cube("c", 40.0));
    server.fails("model_open_failed", "checkpoint", json!({"name": "lost"}));
    server.kill();

    let mut other = site.start("other.semloop", &[]).initialized();
    mentions(other.fails("model_already_exists", "model_save", json!({"file": DOC})), &["-wal is left"]);
}
