//! Parameters and recipes, from the command line.

use std::f64::consts::PI;

use serde_json::json;

use crate::support::*;

fn with_housing() -> Site {
    let site = Site::new();
    site.write("housing.json", std::fs::read(checkout().join("examples/housing.json")).unwrap());
    site
}

#[test]
fn the_housing_takes_one_change_and_its_rule_refuses_another() {
    let site = with_housing();
    site.cli(&["run", "housing.json", "--doc", DOC]).exits(0);
    let change = |plan: &str| site.cli(&["run", checkout().join(plan).to_str().unwrap(), "--doc", DOC, "--json"]);
    let taller = change("examples/taller.json").json();
    assert_eq!(taller["affected"], json!({"created": [], "modified": [1, 2], "deleted": []}));
    close(&taller["entity_states"][0]["volume"], housing_volume(30.0), 4000.0 * FACETING);
    close(&taller["entity_states"][1]["bounds"]["max"][2], 32.0, 0.0);

    let tighter = change("examples/tighter.json").json();
    assert_eq!((&tighter["error"]["kind"], &tighter["rollback"]["verified"]), (&json!("rule_violated"), &json!(true)));
    assert_eq!(tighter["model"]["after_rollback"], taller["model"]["after"]);
    site.assert_sound(DOC);
}

#[test]
fn run_sets_a_plans_parameters_and_a_document_gives_its_plan_back() {
    let site = with_housing();
    let built = site.cli(&["run", "housing.json", "--set", "height=1 in", "--doc", DOC, "--json"]).json();
    close(&built["entity_states"][0]["volume"], housing_volume(25.4), 4000.0 * FACETING);
    mentions(site.cli(&["run", "housing.json", "--set", "hight=9"]).exits(1), &["no parameter `hight`", "height"]);
    site.cli(&["run", "housing.json", "--set", "height"]).exits(2);

    site.write("again.json", site.cli(&["plan", DOC]).stdout);
    assert_eq!(site.cli(&["run", "again.json", "--json"]).json()["model"]["after"], built["model"]["after"]);
}

#[test]
fn a_replay_writes_nothing_over_a_file_and_leaves_its_source_alone() {
    let site = with_housing();
    site.cli(&["run", "housing.json", "--doc", DOC]).exits(0);
    site.write("taken.semloop", "mine");
    mentions(site.cli(&["replay", DOC, "--out", "taken.semloop"]).exits(1), &["exists already", "--overwrite"]);
    mentions(site.cli(&["replay", DOC, "--out", DOC, "--overwrite"]).exits(1), &["the document itself"]);
    assert_eq!(site.read("taken.semloop"), b"mine");
    mentions(site.cli(&["replay", DOC, "--out", "copy.semloop"]).exits(0), &["all 2 entities agree"]);
    [DOC, "copy.semloop"].into_iter().for_each(|doc| site.assert_sound(doc));
}

#[test]
fn a_value_that_is_set_is_in_the_plans_unit() {
    let site = Site::new();
    let mut side = step("set_parameter", json!({"name": "side", "value": "1/4"}));
    side["unit"] = json!("in");
    let block = step("create_box", json!({"name": "a", "dimensions": ["side", 1, 1]}));
    site.write("plan.json", json!({"steps": [side, block]}).to_string());
    close(&site.cli(&["run", "plan.json", "--set", "side=3", "--json"]).json()["entity_states"][0]["volume"], 3.0, 0.0);
}

#[test]
fn a_rebuild_resizes_a_texture_without_its_file() {
    let site = Site::new();
    let mut server = site.serve();
    let tile = |value: u32| step("set_parameter", json!({"name": "tile", "value": value}));
    server.commit(&[cube("a", 0.0), tile(10)]);
    server.result("model_export", json!({"file": "grain.png", "size": 64}));
    let texture = json!({"file": "grain.png", "width": "tile", "height": 10});
    server.commit(&[step("set_material", json!({"name": "oak", "texture": texture}))]);
    std::fs::remove_file(site.path("grain.png")).unwrap();
    server.commit(&[tile(25)]);
    close(&server.query("materials", json!({}))["materials"][0]["texture_width"], 25.0, 0.0);
}

#[test]
fn an_edited_recipe_is_found() {
    for sql in ["UPDATE recipe SET record = replace(record, 'height', 'width')", "DELETE FROM recipe_links"] {
        let site = with_housing();
        site.cli(&["run", "housing.json", "--doc", DOC]).exits(0);
        rusqlite::Connection::open(site.path(DOC)).unwrap().execute(sql, []).unwrap();
        mentions(site.cli(&["verify", DOC]).exits(1), &["the recipe of revision 1"]);
    }
}

#[test]
fn an_import_that_was_cut_at_once_survives_a_shrink() {
    let site = Site::new();
    site.write("tip.obj", "v 0 0 0\nv 9 0 0\nv 0 9 0\nv 0 0 9\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n");
    let bore = |value: f64| step("set_parameter", json!({"name": "bore", "value": value}));
    let hole = step("hole", json!({"target": "tip", "at": [[2, 2, 0]], "direction": [0, 0, 1], "diameter": "bore"}));
    let mut server = site.serve();
    server.commit(&[bore(1.0), step("import_file", json!({"file": "tip.obj"})), hole]);
    server.commit(&[shift("tip", [1.0, 0.0, 0.0])]);
    server.stop();
    std::fs::remove_file(site.path("tip.obj")).unwrap();
    site.cli(&["shrink", DOC, "--keep", "0"]).exits(0);
    let rebuilt = site.serve().commit(&[bore(2.0)]);
    close(&rebuilt["entity_states"][0]["volume"], 121.5 - 5.0 * PI, 5.0 * PI * FACETING);
}

#[test]
fn a_long_arrays_step_is_stored_small_and_still_rebuilds_and_restores() {
    let site = Site::new();
    let pitch = |value: u32| step("set_parameter", json!({"name": "pitch", "value": value}));
    let row = step("linear_array", json!({"target": "a", "count": 500, "vector": ["pitch", 0, 0]}));
    let mut server = site.serve();
    let last_x =
        |server: &mut Server| server.result("get_entity_state", json!({"target": 501}))["bounds"]["min"][0].clone();
    server.commit(&[pitch(20), cube("a", 0.0), row]);
    server.commit(&[pitch(30)]);
    close(&last_x(&mut server), 15_000.0, 0.0);
    server.commit(&[step("restore", json!({"to": 1}))]);
    close(&last_x(&mut server), 10_000.0, 0.0);
    server.stop();
    site.cli(&["verify", DOC]).exits(0);
    let sql = "SELECT (SELECT sum(length(record)) FROM state) / (SELECT sum(length(record)) FROM recipe)";
    let times: i64 = rusqlite::Connection::open(site.path(DOC)).unwrap().query_row(sql, [], |row| row.get(0)).unwrap();
    assert!(times >= 4, "the recipe is 1/{times} of the state");
}
