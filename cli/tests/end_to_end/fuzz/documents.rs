//! Documents with damaged bytes or edited rows.

use fastrand::Rng;
use rusqlite::Connection;
use serde_json::{Value, json};

use super::read_everything;
use crate::support::{fuzz::Subject, mutate::pick, *};

fn set_width(value: u32) -> Value {
    step("set_parameter", json!({"name": "width", "value": value}))
}

/// A document with rows in each table, and the fingerprint of its model.
fn sound_document() -> (Vec<u8>, Value) {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[set_width(10), step("create_box", json!({"name": "a", "dimensions": ["width", 10, 10]}))]);
    server.commit(&[cube("b", 50.0), step("create_component", json!({"targets": ["b"], "name": "c"}))]);
    server.call("checkpoint", json!({"name": "here"}));
    server.commit(&[shift("a", [1.0, 0.0, 0.0]), step("set_rule", json!({"name": "r", "kind": "no_interference"}))]);
    server.commit(&[set_width(12)]);
    let fingerprint = server.fingerprint();
    assert!(server.stop().success());
    (site.read(DOC), fingerprint)
}

/// Changes one cell, and says which.
fn edit_a_row(site: &Site, random: &mut Rng) -> String {
    let document = Connection::open(site.path(DOC)).unwrap();
    let sql = "SELECT t.name, c.name FROM pragma_table_list t, pragma_table_info(t.name) c
               WHERE t.schema = 'main' AND NOT t.wr AND t.name NOT IN ('sqlite_schema', 'holder') ORDER BY 1, 2";
    let mut select = document.prepare(sql).unwrap();
    let columns: Vec<(String, String)> = select.query_map([], |row| row.try_into()).unwrap().flatten().collect();
    let (table, column) = pick(random, &columns);
    let mut select = document.prepare(&format!("SELECT rowid, CAST({column} AS BLOB) FROM {table}")).unwrap();
    let rows: Vec<(i64, Vec<u8>)> = select.query_map([], |row| row.try_into()).unwrap().flatten().collect();
    let Some((row, old)) = random.choice(&rows) else { return String::new() };
    let new = match serde_json::from_slice(old) {
        Ok(json) => mutate::json(random, &json).to_string().into(),
        Err(_) => mutate::bytes(random, old),
    };
    let kind = if std::str::from_utf8(old).is_ok() { "TEXT" } else { "BLOB" };
    // SQLite itself refuses some.
    let _ = document.execute(&format!("UPDATE {table} SET {column} = CAST(? AS {kind}) WHERE rowid = ?"), (&new, row));
    format!("{table}.{column} of row {row} is {}", String::from_utf8_lossy(&new))
}

#[test]
fn a_damaged_document_is_refused_or_gives_the_model_that_was_saved() {
    let (sound, fingerprint) = sound_document();
    fuzz::rounds(8, |random| {
        let site = Site::new();
        site.write(DOC, &sound);
        let damage = if random.u8(..4) == 0 {
            let (mut bytes, used) = (sound.clone(), Vec::from_iter((0..sound.len()).filter(|at| sound[*at] != 0)));
            let at = *pick(random, &used);
            bytes[at] ^= 1 << random.u8(..8);
            site.write(DOC, bytes);
            format!("a bit of byte {at} is wrong")
        } else {
            edit_a_row(&site, random)
        };
        let run = |arguments: &[&str]| {
            let run = finish(&mut site.capped(arguments));
            assert!(matches!(run.status, Some(0 | 1)) && !run.stderr.contains("panicked"), "{damage:.2000}: {run:?}");
            run.status == Some(0)
        };
        let is_sound = run(&["verify", DOC]);
        run(&["log", DOC]);
        run(&["plan", DOC]);
        if !run(&["serve", "--root", ".", "--doc", DOC]) {
            assert!(!is_sound, "{damage:.2000}");
            return 1;
        }
        let mut subject = Subject::start(&site, DOC, &[]);
        let mut attempt = |tool, arguments| {
            subject.note(damage.clone());
            subject.attempt(tool, &arguments)
        };
        let info = attempt("document_info", json!({}));
        assert!(info["result"]["model_fingerprint"] == fingerprint || !info["error"].is_null(), "{damage:.2000}");
        attempt("history", json!({}));
        attempt("diff", json!({"from": 1}));
        for (tool, arguments, volume) in
            [("execute_geometry", set_width(20), 2000.0), ("restore", json!({"to": "here"}), 1000.0)]
        {
            let receipt = attempt(tool, arguments);
            // No hash covers the mark of an unseen outside edit. A false one only asks for a guard.
            let works = receipt["error"].is_null() || receipt["error"]["kind"] == "stale_entity_state";
            assert!(!is_sound || works, "{damage:.2000}: {}", receipt["error"]);
            let state = attempt("get_entity_state", json!({"target": "a"}));
            if receipt["error"].is_null() && state["error"]["kind"] != "model_open_failed" {
                close(&state["result"]["volume"], volume, 0.0);
            }
        }
        read_everything(&mut subject, random);
        1
    });
}
