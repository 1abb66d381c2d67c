//! The document's own rules.

use serde_json::{Value, json};

use crate::support::*;

fn rule(mut params: Value) -> Value {
    params["name"] = json!("r");
    step("set_rule", params)
}

/// A plate of 40 × 40 × 10 with a hole of 10 at its middle, and a pin standing in it.
fn pin_in_plate(radius: f64) -> [Value; 3] {
    [
        block("plate", [40.0, 40.0, 10.0], [-20.0, -20.0, 0.0]),
        step("hole", json!({"target": "plate", "at": [[0, 0, 10]], "diameter": 10})),
        step("create_cylinder", json!({"name": "pin", "radius": radius, "height": 30})),
    ]
}

#[test]
fn clearance_names_the_parts_the_figure_and_the_place() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[cube("a", 0.0), block("b", [10.0; 3], [13.0, 14.0, 10.0])]);
    let within = |min: f64| rule(json!({"kind": "clearance", "between": ["a", "b"], "min": min, "max": 8}));
    let message = server.refused("rule_violated", &[within(6.0)]);
    mentions(message, &["\"a\" (id 1) and \"b\" (id 2) are 5 mm apart", "from [10, 10, 10] to [13, 14, 10]", "6 mm"]);
    server.commit(&[within(5.0)]);
    mentions(server.refused("rule_violated", &[shift("a", [3.0, 0.0, 0.0])]), &["4 mm apart", "least allowed is 5 mm"]);
    mentions(server.refused("rule_violated", &[shift("b", [3.0, 4.0, 0.0])]), &["10 mm apart", "most allowed is 8 mm"]);
    // Only the end of a transaction counts.
    server.commit(&[shift("a", [50.0, 0.0, 0.0]), shift("b", [50.0, 0.0, 0.0])]);
    server.commit(&[step("set_properties", json!({"target": "b", "name": "renamed"}))]);
    mentions(server.refused("rule_violated", &[step("delete_entity", json!({"target": 2}))]), &["renamed", "deleted"]);
    server.commit(&[step("remove_rule", json!({"name": "r"})), step("delete_entity", json!({"target": 2}))]);
}

#[test]
fn a_fit_is_measured_between_its_faces() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&pin_in_plate(4.8));
    let head = json!({"target": "pin", "operation": "union", "radius": 8, "height": 20, "origin": [0, 0, 10]});
    server.commit(&[step("create_cylinder", head)]);
    let fit = |between: Value| rule(json!({"kind": "clearance", "between": between, "min": 0.15, "max": 0.25}));
    mentions(server.refused("rule_violated", &[fit(json!(["pin", "plate"]))]), &["0 mm apart"]);
    let side = |target: &str, radius: f64| json!({"target": target, "faces": {"type": "cylinder", "radius": radius}});
    mentions(
        server.refused("rule_violated", &[fit(json!([side("pin", 3.0), side("plate", 5.0)]))]),
        &["no face of \"pin\""],
    );
    server.commit(&[fit(json!([side("pin", 4.8), side("plate", 5.0)]))]);
    server.commit(&[shift("pin", [0.03, 0.0, 0.0])]);
    mentions(server.refused("rule_violated", &[shift("pin", [0.07, 0.0, 0.0])]), &["least allowed is 0.15 mm"]);
    mentions(server.refused("rule_violated", &[shift("pin", [1.0, 0.0, 0.0])]), &["overlap"]);
    mentions(server.refused("rule_violated", &[shift("pin", [0.0, 0.0, 15.0])]), &["most allowed is 0.25 mm"]);
}

#[test]
fn interference_is_of_surfaces_and_allows_touching() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[rule(json!({"kind": "no_interference"}))]);
    server.commit(&pin_in_plate(5.0));
    // Out of step with the hole's facets, the pin's overlap them a little.
    let turn = json!({"target": "pin", "axis_origin": [0, 0, 0], "axis": [0, 0, 1], "degrees": 2.3});
    server.commit(&[step("rotate_entity", turn), cube("flush", 20.0)]);
    let message = server.refused("rule_violated", &[shift("flush", [-2.0, 0.0, 0.0])]);
    mentions(message, &["\"flush\"", "\"plate\"", "overlap by", " at ["]);
    server.refused("rule_violated", &[shift("pin", [0.1, 0.0, 0.0])]);
    server.refused("rule_violated", &[block("buried", [1.0; 3], [10.0, 10.0, 4.0])]);
    server.refused("rule_violated", &[block("all round", [500.0; 3], [-250.0; 3])]);
    server.refused("rule_violated", &[step("copy_entity", json!({"target": "flush"}))]);
    server.commit(&[
        rule(json!({"kind": "no_interference", "among": ["pin", "plate"]})),
        shift("flush", [-2.0, 0.0, 0.0]),
    ]);
}

#[test]
fn an_envelope_holds_the_turned_part_in_the_unit_it_was_given() {
    let site = Site::new();
    let mut server = site.serve();
    let envelope = rule(json!({"kind": "envelope", "min": [-1, -1, -1], "max": [1, 1, 1]}));
    server.call("execute_transaction", json!({"steps": [envelope], "unit": "cm"}));
    let turn = |target| json!({"target": target, "axis_origin": [0, 0, 0], "axis": [0, 0, 1], "degrees": 45});
    server.commit(&[step("create_sphere", json!({"name": "ball", "radius": 10})), step("rotate_entity", turn("ball"))]);
    server.commit(&[cube("a", 0.0)]);
    let message = server.refused("rule_violated", &[step("rotate_entity", turn("a"))]);
    mentions(message, &["\"a\" (id 2) reaches y = 14.14214 mm", "limit of 10 mm"]);
}

#[test]
fn mass_follows_volume_and_material() {
    let site = Site::new();
    let mut server = site.serve();
    let made_of = |material| step("set_properties", json!({"target": "a", "material": material}));
    let limit = rule(json!({"kind": "mass", "max": 0.005}));
    mentions(server.refused("rule_violated", &[cube("a", 0.0), limit.clone()]), &["density"]);
    server.commit(&[cube("a", 0.0), made_of("Aluminium"), limit]);
    mentions(server.refused("rule_violated", &[made_of("steel")]), &["the whole model", "0.00785 kg", "0.005 kg"]);
    mentions(server.refused("rule_violated", &[step("copy_entity", json!({"target": "a"}))]), &["0.0054 kg"]);
    server.refused("rule_violated", &[made_of("unobtainium")]);
    server.commit(&[made_of("titanium")]);
    let own_limit = rule(json!({"kind": "mass", "target": "a", "max": 0.0005, "density": 1000}));
    mentions(server.refused("rule_violated", &[own_limit]), &["\"a\" (id 1)", "0.001 kg"]);
}

#[test]
fn what_is_protected_can_only_be_copied() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[cube("a", 0.0), rule(json!({"kind": "protect", "target": "a"}))]);
    mentions(server.refused("rule_violated", &[shift("a", [1.0, 0.0, 0.0])]), &["\"a\" (id 1) moved by [1, 0, 0] mm"]);
    server.refused("rule_violated", &[step("set_properties", json!({"target": "a", "hidden": true}))]);
    server.commit(&[step("copy_entity", json!({"target": "a"})), shift(2, [20.0, 0.0, 0.0])]);
    let consume = json!({"target": 2, "tool": 1, "operation": "union"});
    server.refused("rule_violated", &[shift(2, [-15.0, 0.0, 0.0]), step("boolean_operation", consume)]);
}
