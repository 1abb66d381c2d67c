//! Files that were edited, damaged, or never were documents.

use rusqlite::Connection;
use serde_json::json;

use crate::support::*;

/// Journal: 1 created, 2 and 3 commits, 4 checkpoint, 5 commit, 6 refusal.
fn site_with_history() -> Site {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[cube("a", 0.0), block("b", [1.0, 2.0, 3.0], [50.0; 3])]);
    server.commit(&[shift("a", [1.0, 0.0, 0.0])]);
    server.call("checkpoint", json!({"name": "here"}));
    server.commit(&[shift("a", [1.0, 0.0, 0.0])]);
    server.refused("already_exists", &[cube("a", 0.0)]);
    assert!(server.stop().success());
    site.assert_sound(DOC);
    site
}

/// What `verify` says of an edited copy, which it must find damaged.
#[track_caller]
fn verdict_after(site: &Site, sql: &str) -> String {
    site.write("edited.semloop", site.read(DOC));
    assert!(Connection::open(site.path("edited.semloop")).unwrap().execute(sql, []).unwrap() > 0, "{sql}");
    let verdict = site.cli(&["verify", "edited.semloop"]);
    assert_eq!(verdict.status, Some(1), "{sql}: {verdict:?}");
    verdict.stdout
}

#[test]
fn verify_finds_each_kind_of_edit() {
    let site = site_with_history();
    let swap_shape = "UPDATE state SET record = json_set(record, '$.facts.body.shape.key',
                      (SELECT record ->> '$.facts.body.shape.key' FROM state WHERE id = 2)) WHERE id = 1";
    let edits = [
        ("UPDATE journal SET entry = replace(entry, 'tests', 'other') WHERE seq = 3", "entry 3 was edited"),
        ("UPDATE journal SET entry = replace(entry, 'tests', 'other') WHERE seq = 6", "entry 6 was edited"),
        ("UPDATE journal SET receipt = replace(receipt, '1000', '1001') WHERE seq = 2", "receipt of journal entry 2"),
        ("UPDATE journal SET detail = replace(detail, 'move', 'copy') WHERE seq = 3", "request of journal entry 3"),
        ("UPDATE journal SET detail = NULL WHERE seq = 3", "request of journal entry 3"),
        ("DELETE FROM journal WHERE seq = 1", "before journal entry 2"),
        ("DELETE FROM journal WHERE seq = 4", "before journal entry 5"),
        ("DELETE FROM journal WHERE seq > 5", "after entry 5"),
        ("DELETE FROM journal WHERE seq > 3", "after entry 3"),
        ("DELETE FROM journal", "empty"),
        ("UPDATE state SET record = replace(record, '\"a\"', '\"z\"') WHERE id = 1", "entity 1"),
        ("DELETE FROM state WHERE id = 2", "its state"),
        (swap_shape, "a shape of \"a\""),
        ("UPDATE undo SET record = replace(record, '\"a\"', '\"z\"') WHERE revision = 2", "entity 1"),
        ("DELETE FROM undo WHERE revision = 3", "revision 2"),
        ("UPDATE shapes SET bytes = zeroblob(length(bytes))", "is damaged"),
        ("DELETE FROM shapes", "missing"),
    ];
    for (sql, fault) in edits {
        mentions(verdict_after(&site, sql), &[fault, "Damaged"]);
    }
}

#[test]
fn the_log_ends_at_an_entry_that_is_out_of_place() {
    let site = site_with_history();
    verdict_after(&site, "UPDATE journal SET seq = -7 WHERE seq = 4");
    mentions(finish(&mut site.capped(&["log", "edited.semloop"])).exits(1), &["entry 4 is out of place"]);
}

#[test]
fn a_shrink_hides_no_edit() {
    let site = site_with_history();
    verdict_after(&site, "DELETE FROM journal WHERE seq = 3");
    mentions(site.cli(&["shrink", "edited.semloop", "--keep", "0"]).exits(1), &["removed"]);
    site.cli(&["shrink", DOC, "--keep", "0"]).exits(0);
    mentions(verdict_after(&site, "DELETE FROM journal WHERE seq = 4"), &["shrink"]);
    mentions(verdict_after(&site, "UPDATE journal SET detail = NULL WHERE seq = 5"), &["request of journal entry 5"]);
}

#[test]
fn garbage_in_any_page_and_a_cut_file_are_found() {
    let site = site_with_history();
    let (sound, mut random) = (site.read(DOC), fastrand::Rng::with_seed(1));
    for page in (0..sound.len()).step_by(4096) {
        let mut bytes = sound.clone();
        random.fill(&mut bytes[page..page + 4096]);
        site.write("damaged.semloop", bytes);
        site.cli(&["verify", "damaged.semloop"]).exits(1);
        site.write("damaged.semloop", &sound[..page + 100]);
        site.cli(&["verify", "damaged.semloop"]).exits(1);
    }
}

#[test]
fn what_is_no_document_of_this_format_is_refused_and_left_alone() {
    let site = site_with_history();
    site.write("newer.semloop", site.read(DOC));
    Connection::open(site.path("newer.semloop")).unwrap().pragma_update(None, "user_version", 999).unwrap();
    Connection::open(site.path("foreign.semloop")).unwrap().execute("CREATE TABLE birds (name)", []).unwrap();
    site.write("text.semloop", "Dear diary,\n".repeat(100));
    site.write("byte.semloop", "\n");
    site.write("plan.json", json!({"steps": [cube("c", 20.0)]}).to_string());
    let (names, other) = (site.files(), "not a semloop document");
    for (name, cause) in [("newer", "format version 999"), ("foreign", other), ("text", other), ("byte", other)] {
        let file = &format!("{name}.semloop");
        let before = site.read(file);
        for command in [&["serve", "--doc"][..], &["run", "plan.json", "--doc"], &["log"], &["verify"], &["shrink"]] {
            mentions(site.cli(&[command, &[file]].concat()).exits(1), &[file, cause]);
        }
        assert!(site.read(file) == before, "{file} was changed");
    }
    assert_eq!(site.files(), names);
}

#[test]
fn the_verify_query_finds_an_edited_figure() {
    let site = site_with_history();
    let sql = "UPDATE state SET record = json_set(record, '$.facts.body.shape.measures.volume', 2000.0) WHERE id = 1";
    Connection::open(site.path(DOC)).unwrap().execute(sql, []).unwrap();
    let rescan = site.serve().query("verify", json!({}));
    assert_eq!(rescan["matches"], false);
    close(&rescan["differences"][0]["changes"]["volume"]["to"], 1000.0, 0.0);
}
