//! A document of format 1, which every later version must open. The file is never made again.
//!
//! Its journal: revision 1 is `fixtures/format-1.json`, named by the checkpoint "built". Revision 2 lifts the pin
//! by 2, a move of the protected plate is refused, and revision 3 restores "built".

use std::f64::consts::PI;

use serde_json::{Value, json};

use crate::support::*;

fn open_copy() -> (Site, Server) {
    let site = Site::new();
    site.write(DOC, include_bytes!("../fixtures/format-1.semloop"));
    site.assert_sound(DOC);
    let server = site.serve();
    (site, server)
}

#[test]
fn it_opens_whole() {
    let (_site, mut server) = open_copy();
    let (hole, pin) = (PI * 25.0 * 10.0, PI * 4.8 * 4.8 * 30.0);
    close(&server.state("plate")["volume"], 16_000.0 - hole, hole * FACETING);
    assert_eq!(server.state("plate")["faces"], json!({"cylinder": 1, "plane": 6}));
    close(&server.state("pin")["volume"], pin, pin * FACETING);
    assert_eq!(server.state("pin")["material"], "steel");
    assert_eq!(server.state("sheet")["kind"], "mesh");
    close(&server.state("sheet")["area"], 100.0, 0.0);
    let kinds = |list: &Value| items(list).iter().map(|row| text(&row["kind"])).collect::<Vec<_>>().join(" ");
    assert_eq!(kinds(&server.query("rules", json!({}))["rules"]), "no_interference envelope clearance protect mass");
    assert_eq!(
        kinds(&server.result("history", json!({}))["entries"]),
        "commit refusal commit checkpoint commit created"
    );
    assert_eq!(server.query("verify", json!({}))["matches"], true);
}

#[test]
fn it_replays_restores_and_can_be_edited() {
    let (site, mut server) = open_copy();
    let plan = serde_json::from_str(include_str!("../fixtures/format-1.json")).unwrap();
    let first = server.call("execute_transaction", plan);
    assert_eq!(first["mutation"]["replayed"], true);
    close_point(&server.call("restore", json!({"to": 2}))["entity_states"][0]["bounds"]["center"], [0.0, 0.0, 17.0]);
    assert_eq!(server.call("restore", json!({"to": "built"}))["model"]["after"], first["model"]["after"]);

    mentions(server.refused("rule_violated", &[shift("pin", [0.1, 0.0, 0.0])]), &["\"fit\""]);
    let drilled = server.commit(&[step("hole", json!({"target": "pin", "at": [[0, 0, 30]], "diameter": 4}))]);
    close(&drilled["entity_states"][0]["volume"], PI * (4.8 * 4.8 - 4.0) * 30.0, PI * 4.8 * 4.8 * 30.0 * FACETING);
    let shorter = server.commit(&[step("set_parameter", json!({"name": "tall", "value": 20}))]);
    close(&shorter["entity_states"][0]["volume"], PI * (4.8 * 4.8 - 4.0) * 20.0, PI * 4.8 * 4.8 * 20.0 * FACETING);
    site.assert_sound(DOC);
}
