//! What is exported comes back in as it was.

use std::f64::consts::PI;

use serde_json::{Value, json};

use crate::support::*;

const FORMATS: [&str; 3] = ["stl", "obj", "3mf"];

/// For each format: the export's figures, and the entities that importing it would make.
fn round_trips(steps: &[Value], unit: &str) -> [(Value, Vec<Value>); 3] {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(steps);
    FORMATS.map(|format| {
        let file = format!("pièce.{}", format.to_uppercase());
        let exported = server.result("model_export", json!({"file": file, "unit": unit}));
        let import = step("import_file", json!({"file": file, "file_unit": unit}));
        let receipt = server.call("execute_transaction", json!({"steps": [import], "dry_run": true}));
        (exported, items(&receipt["entity_states"]).to_vec())
    })
}

fn sum(states: &[Value], key: &str) -> Value {
    json!(states.iter().map(|state| state[key].as_f64()).sum::<Option<f64>>())
}

#[test]
fn a_drilled_plate_keeps_its_size_in_every_unit() {
    let at = [[10, 10, 8], [90, 10, 8], [10, 50, 8], [90, 50, 8]];
    let steps = [
        block("plate", [100.0, 60.0, 8.0], [0.0; 3]),
        step("hole", json!({"target": "plate", "at": at, "diameter": 10})),
    ];
    let drilled = 4.0 * PI * 25.0 * 8.0;
    for (unit, millimetres) in [("mm", 1.0), ("in", 25.4), ("m", 1000.0)] {
        for (exported, states) in round_trips(&steps, unit) {
            close_point(&exported["bounds"]["size"], [100.0, 60.0, 8.0].map(|length| length / millimetres));
            assert_eq!((states.len(), &states[0]["solids"]), (1, &json!(1)));
            close(&states[0]["volume"], 48_000.0 - drilled, drilled * FACETING);
            close_point(&states[0]["bounds"]["size"], [100.0, 60.0, 8.0]);
        }
    }
}

#[test]
fn a_turned_and_mirrored_part_stays_where_it_was_and_right_side_out() {
    let steps = [
        block("bar", [30.0, 20.0, 10.0], [5.0, 0.0, 0.0]),
        step("rotate_entity", json!({"target": "bar", "axis_origin": [0, 0, 0], "axis": [0, 0, 1], "degrees": 90})),
        step("mirror_entity", json!({"target": "bar", "plane_point": [0, 0, -1], "plane_normal": [0, 0, 1]})),
        step("scale_entity", json!({"target": "bar", "factors": [2, 1, 1], "origin": [0, 0, 0]})),
    ];
    for (exported, states) in round_trips(&steps, "mm") {
        close(&exported["volume"], 12_000.0, 0.0);
        close(&states[0]["volume"], 12_000.0, 0.0);
        close_point(&states[0]["bounds"]["min"], [-40.0, 5.0, -12.0]);
        close_point(&states[0]["bounds"]["max"], [0.0, 35.0, -2.0]);
    }
}

#[test]
fn copies_come_back_in_their_places_and_hidden_parts_do_not() {
    let steps = [
        cube("peg", 0.0),
        step("linear_array", json!({"target": "peg", "count": 3, "vector": [20, 0, 0]})),
        step("set_properties", json!({"target": 4, "hidden": true})),
    ];
    for (exported, states) in round_trips(&steps, "mm") {
        close_point(&exported["bounds"]["max"], [50.0, 10.0, 10.0]);
        close(&sum(&states, "volume"), 3000.0, 0.0);
        close(&sum(&states, "solids"), 3.0, 0.0);
        close_point(&states.last().unwrap()["bounds"]["max"], [50.0, 10.0, 10.0]);
    }
}

#[test]
fn parts_that_touch_keep_their_volume() {
    for origin in [[10.0, 0.0, 0.0], [10.0, 3.0, 3.0], [10.0, 10.0, 0.0], [10.0, 10.0, 10.0]] {
        for (exported, states) in round_trips(&[cube("a", 0.0), block("b", [10.0; 3], origin)], "mm") {
            close(&exported["volume"], 2000.0, 0.0);
            close(&sum(&states, "volume"), 2000.0, 0.0);
        }
    }
}

#[test]
fn parts_that_overlap_stay_apart_where_the_format_has_parts() {
    let [(_, stl), (_, obj), (_, three_mf)] = round_trips(&[cube("a", 0.0), block("b", [10.0; 3], [5.0; 3])], "mm");
    for states in [obj, three_mf] {
        assert_eq!(states.len(), 2);
        close(&sum(&states, "volume"), 2000.0, 0.0);
    }
    // One entity must not count the shared space twice.
    assert_eq!(stl.len(), 1);
    if stl[0]["kind"] == "solid" {
        close(&stl[0]["volume"], 2000.0 - 125.0, 0.0);
    } else {
        assert!(stl[0]["volume"].is_null() && stl[0]["defect"].is_string(), "{}", stl[0]);
    }
}

#[test]
fn an_open_mesh_stays_one_and_says_so() {
    let points = [[0, 0, 0], [10, 0, 0], [10, 10, 0], [0, 10, 0]];
    let sheet = step("create_mesh", json!({"name": "sheet", "points": points, "faces": [[0, 1, 2, 3]]}));
    for (exported, states) in round_trips(&[sheet], "mm") {
        assert_eq!((&exported["manifold"], &exported["volume"]), (&json!(false), &Value::Null));
        assert!(states[0]["kind"] == "mesh" && states[0]["defect"].is_string(), "{}", states[0]);
        close(&states[0]["area"], 100.0, 0.0);
    }
}
