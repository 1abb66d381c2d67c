//! The rules of `--rules`, which no tool can remove or get round.

use serde_json::{Value, json};

use crate::support::*;

const RULES: [&str; 2] = ["--rules", "rules.json"];

/// Revision 1 has "a" at 0 and "b" at 11; revision 2, from which the rule holds, has "b" at 15.
fn under(mut rule: Value) -> (Site, Server) {
    let site = Site::new();
    let mut free = site.serve();
    free.commit(&[cube("a", 0.0), cube("b", 11.0)]);
    free.commit(&[shift("b", [4.0, 0.0, 0.0])]);
    free.kill();
    rule["name"] = json!("mine");
    site.write("rules.json", json!({"$schema": "rules.schema.json", "rules": [rule]}).to_string());
    let server = site.start(DOC, &RULES).initialized();
    (site, server)
}

fn set(target: impl Into<Value>, key: &str, value: impl Into<Value>) -> Value {
    step("set_properties", json!({"target": target.into(), key: value.into()}))
}

fn a_rule_of_each_kind() -> [Value; 5] {
    [
        json!({"kind": "clearance", "between": ["a", "b"], "min": 3}),
        json!({"kind": "no_interference", "among": ["a", "b"]}),
        json!({"kind": "envelope", "target": "b", "min": [14, 0, 0], "max": [30, 10, 10]}),
        json!({"kind": "mass", "target": "b", "max": 0.008, "density": 7850}),
        json!({"kind": "protect", "target": "b"}),
    ]
}

/// Breaks each of those rules.
fn grow(target: impl Into<Value>) -> Value {
    step("scale_entity", json!({"target": target.into(), "factors": [2, 1, 1], "origin": [25, 0, 0]}))
}

#[test]
fn no_kind_of_rule_can_be_got_round() {
    let (breach, delete) = (grow(json!(2)), step("delete_entity", json!({"target": 2})));
    let copy = |name: Option<&str>| step("copy_entity", json!({"target": "b", "name": name}));
    let detours = [
        vec![breach.clone()],
        vec![step("remove_rule", json!({"name": "mine"}))],
        vec![step("set_rule", json!({"name": "mine", "kind": "protect", "target": "a"}))],
        vec![step("restore", json!({"to": 0}))],
        vec![delete.clone()],
        vec![set(2, "name", "c")],
        vec![set(2, "name", "c"), breach.clone(), set(2, "name", "b")],
        vec![set(2, "hidden", true), breach.clone()],
        vec![set(2, "material", "abs"), breach],
        vec![copy(None), grow(json!(3))],
        vec![copy(Some("c")), grow(json!("c")), delete.clone(), set("c", "name", "b")],
        vec![set(1, "name", "c"), set(2, "name", "a"), set(1, "name", "b")],
        vec![delete, cube("b", 15.0)],
    ];
    for rule in a_rule_of_each_kind() {
        let (_site, mut server) = under(rule);
        for steps in &detours {
            mentions(server.refused("rule_violated", steps), &["owner's", "\"mine\""]);
        }
        assert_eq!(server.query("rules", json!({}))["rules"][0]["owner"], true);
        server.commit(&[copy(Some("c")), shift("c", [0.0, 50.0, 0.0])]);
    }
}

#[test]
fn the_rules_go_with_the_server_to_every_document() {
    let (site, mut server) = under(json!({"kind": "clearance", "between": ["a", "b"], "min": 3}));
    mentions(server.fails("rule_violated", "restore", json!({"to": 1})), &["1 mm apart"]);
    server.call("model_save", json!({"file": "copy.semloop"}));
    server.call("model_open", json!({"file": "copy.semloop"}));
    server.refused("rule_violated", &[shift("b", [-4.0, 0.0, 0.0])]);
    server.call("model_open", json!({"file": "new.semloop", "create": true}));
    server.refused("rule_violated", &[cube("a", 0.0), cube("b", 11.0)]);
    server.fails("rule_violated", "model_save", json!({"file": DOC, "overwrite": true}));
    assert_eq!(site.serve().info()["active_entity_count"], 2);
}

#[test]
fn a_rule_that_was_broken_already_refuses_only_what_is_worse() {
    let (_site, mut server) = under(json!({"kind": "clearance", "between": ["a", "b"], "min": 8}));
    server.refused("rule_violated", &[shift("b", [-1.0, 0.0, 0.0])]);
    mentions(text(&server.commit(&[shift("b", [1.0, 0.0, 0.0])])["notes"][0]), &["broken already", "6 mm apart"]);
    server.fails("rule_violated", "restore", json!({"to": 2}));
}

#[test]
fn a_part_that_breaks_a_rule_for_everything_can_still_be_renamed() {
    let (_site, mut server) = under(json!({"kind": "envelope", "min": [0, 0, 0], "max": [20, 10, 10]}));
    server.commit(&[set("b", "name", "c")]);
    server.refused("rule_violated", &[set("c", "name", "d"), shift("d", [1.0, 0.0, 0.0])]);
}

#[test]
fn a_rule_file_is_checked_before_anything_runs() {
    let site = Site::new();
    site.write("plan.json", json!({"steps": [cube("a", 0.0)]}).to_string());
    let run = |rules: Value| {
        site.write("rules.json", rules.to_string());
        site.cli(&["run", "plan.json", RULES[0], RULES[1]])
    };
    let protect = |target: &str| json!({"name": "r", "kind": "protect", "target": target});
    mentions(run(json!([{"name": "r", "kind": "mass", "max": 1}])).exits(1), &["rules.json", "`density`"]);
    mentions(run(json!([{"name": "r", "kind": "protect", "taget": "a"}])).exits(1), &["did you mean `target`"]);
    mentions(run(json!([protect("a"), protect("b")])).exits(1), &["two rules"]);
    mentions(run(json!([protect("misspelt")])).exits(0), &["\"r\" names an entity that is not in the document"]);
    let envelope = json!({"name": "r", "kind": "envelope", "min": [0, 0, 0], "max": [1, 1, 0.25]});
    mentions(run(json!({"unit": "in", "rules": [envelope]})).exits(1), &["z = 10 mm", "limit of 6.35 mm"]);
}

#[test]
fn nesting_is_no_way_round() {
    let group = |targets: Value| step("group_entities", json!({"targets": targets, "name": "g"}));
    let component = step("create_component", json!({"targets": ["b"], "name": "g"}));
    let on = |action: &str, target: &str| step(action, json!({"target": target}));
    let second = step("place_instance", json!({"definition": "g", "name": "h"}));
    let disguise = |name: &str| step("set_properties", json!({"target": "g", "name": name, "any_name": true}));
    let detours = [
        vec![group(json!(["b"])), grow("g")],
        vec![group(json!(["b"])), grow("g"), on("ungroup", "g")],
        vec![group(json!(["b"])), on("delete_entity", "g")],
        vec![group(json!(["a", "b"])), grow("b"), disguise("a")],
        vec![group(json!(["a", "b"])), grow("b"), disguise("b")],
        vec![component.clone(), grow("g")],
        vec![component.clone(), grow("b")],
        vec![component.clone(), on("delete_entity", "g")],
        vec![component.clone(), second.clone(), grow("h")],
        vec![component.clone(), second.clone(), on("make_unique", "h"), grow("h")],
        vec![component.clone(), second, on("make_unique", "g"), on("delete_entity", "h")],
        vec![on("to_faces", "b")],
        vec![group(json!(["b"])), on("to_solid", "g")],
    ];
    for rule in a_rule_of_each_kind() {
        let (_site, mut server) = under(rule);
        for steps in &detours {
            mentions(server.refused("rule_violated", steps), &["owner's", "\"mine\""]);
        }
        server.commit(&[group(json!(["a", "b"]))]);
        server.commit(&[on("ungroup", "g")]);
        server.commit(&[step("create_component", json!({"targets": ["b"], "name": "g", "definition_name": "b"}))]);
        server.commit(&[on("make_unique", "g")]);
    }
}

#[test]
fn a_standing_breach_may_be_grouped_and_mended_but_not_repeated() {
    let (_site, mut server) = under(json!({"kind": "envelope", "min": [0, 0, 0], "max": [20, 10, 10]}));
    server.commit(&[step("create_component", json!({"targets": ["b"], "name": "g"}))]);
    server.refused("rule_violated", &[step("place_instance", json!({"definition": "g"}))]);
    server.refused("rule_violated", &[shift("g", [1.0, 0.0, 0.0])]);
    server.commit(&[step("group_entities", json!({"targets": ["g"], "name": "h"})), shift("h", [-1.0, 0.0, 0.0])]);
}
