//! What holds for all tools: descriptors, error channels, guards and units.

use serde_json::{Value, json};

use crate::{client::*, support::*};

const EXECUTE: &str = "execute_geometry";

pub fn the_provider_describes_itself(cdt: &mut Cdt, _: &Site) {
    let (help, all) = (cdt.ask("help"), cdt.ask("system_capabilities"));
    assert_eq!(
        (&help["contract_version"], &help["tools"][6], &help["tools"][67]),
        (&json!("0.31"), &json!(EXECUTE), &json!("material_assign"))
    );
    assert_eq!(cdt.ask("system_status")["status"], "ready");
    let rows = items(&all["capabilities"]);
    let count = |key: &str, value: Value| rows.iter().filter(|row| row[key] == value).count();
    let classes = ["read_only", "strict_mutation", "external_side_effect", "deprecated_legacy"];
    assert_eq!(classes.map(|class| count("safety_class", json!(class))), [20, 34, 5, 9]);
    assert_eq!((count("destructive", json!(true)), count("transactional", json!(true))), (7, 41));
    assert_eq!(["preferred_tools", "compatibility_tools"].map(|key| items(&all[key]).len()), [55, 13]);
    assert_eq!(rows[11]["key"], "sketchup.geometry.rotate");
    assert_eq!(rows[11]["unit_semantics"], "explicit:mm|cm|m|in|ft|model+degrees");
    assert_eq!(rows[63]["replacement"], "execute_geometry:create_box");

    let listed = cdt.server.request("tools/list", json!({}));
    let schema = &listed["tools"][12]["inputSchema"];
    assert_eq!(schema["required"], json!(["persistent_id", "factors"]));
    assert_eq!(schema["properties"]["unit"], json!({"type": "string", "default": "in"}));
    assert!(items(&listed["tools"]).iter().all(|tool| tool.get("annotations").is_none()));
}

pub fn failures_take_their_own_channel(cdt: &mut Cdt, _: &Site) {
    let cube = cdt.block("Cube", [2.0; 3], [0.0; 3]);
    let good = || box_request("Other", [2.0; 3], [0.0; 3]);
    mentions(cdt.error_text("object_get", json!({})), &["persistent_id"]);
    for (key, bad) in [("unit", "yd"), ("coordinate_space", "world"), ("operation_id", "7"), ("params", "x")] {
        mentions(cdt.error_text(EXECUTE, with(good(), key, bad)), &[key]);
    }
    cdt.error_text("move_entity", json!({"persistent_id": cube, "vector": [1, 2]}));
    cdt.error_text("scale_entity", json!({"persistent_id": cube, "factors": [1, 0, 1]}));

    mentions(cdt.envelope("object_not_found", "delete_entity", json!({"persistent_id": 999})), &["999", "object_list"]);
    cdt.envelope("object_not_found", "move_entity", json!({"persistent_id": 999, "vector": [1, 0, 0]}));
    cdt.envelope("invalid_argument", EXECUTE, with(good(), "expect", json!({})));
    cdt.envelope("tag_not_found", "tag_assign", json!({"persistent_id": cube, "tag": "None"}));
    cdt.envelope("material_not_found", "material_assign", json!({"persistent_id": cube, "material": "None"}));
    cdt.envelope("definition_not_found", "definition_info", json!({"definition_guid": "é".repeat(36)}));
    cdt.envelope("invalid_geometry", "create_polyline", json!({"points": [[0, 0, 0], [0, 0, 0]]}));
    let member = cdt.state(&cube)["hierarchy"]["child_persistent_ids"][0].take();
    cdt.envelope("inactive_edit_context", "delete_entity", json!({"persistent_id": member}));
    cdt.envelope("unsupported_object_type", "copy_entity", json!({"persistent_id": member}));

    let wrong = cdt.rollback(None, EXECUTE, with(good(), "expect", json!({"volume": 50, "active_entity_delta": 1})));
    let rows = json!([
        {"field": "active_entity_delta", "expected": 1, "actual": 1, "passed": true},
        {"field": "volume", "expected": 50.0, "actual": 8.0, "passed": false},
    ]);
    assert_eq!(wrong["validation"]["checks"], rows);
    cdt.rollback(Some("unsupported_geometry_action"), EXECUTE, with(good(), "action", "create_sphere"));
    cdt.rollback(Some("already_exists"), EXECUTE, box_request("Cube", [1.0; 3], [0.0; 3]));
    cdt.rollback(Some("invalid_argument"), EXECUTE, with(good(), "params", json!({"name": "A", "size": 1})));
    let place = |pid: &Value, matrix| json!({"persistent_id": pid, "matrix": matrix});
    cdt.rollback(Some("object_not_found"), "transform_entity", place(&json!(999), translation([0.0; 3])));
    let flat = json!([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1]);
    cdt.rollback(Some("non_invertible_transform"), "transform_entity", place(&cube, flat));
    for expect in [
        json!({"active_entity_delta": -1}),
        json!({"active_entity_delta": 0, "deleted": true}),
        json!({"active_entity_delta": -1, "deleted": true, "volume": 8}),
        json!({"active_entity_delta": -1, "deleted": true, "tolerance": -1}),
    ] {
        cdt.rollback(
            Some("invalid_argument"),
            EXECUTE,
            request("delete_entity", json!({"persistent_id": cube}), expect),
        );
    }
    let spare = json!({"name": "M", "points": [[0, 0, 0], [1, 0, 0], [0, 1, 0], [5, 5, 5]], "faces": [[0, 1, 2]]});
    cdt.rollback(Some("invalid_geometry"), "create_mesh", spare);
}

pub fn guards_refuse_what_is_stale(cdt: &mut Cdt, _: &Site) {
    let [one, two] = [("One", 0.0), ("Two", 5.0)].map(|(name, x)| cdt.block(name, [2.0; 3], [x, 0.0, 0.0]));
    let (read, guard) = (cdt.on("get_entity_state", &one), cdt.guard());
    let shift = |key, guard: &Value| with(json!({"persistent_id": one, "vector": [1, 0, 0]}), key, guard.clone());
    cdt.error_text("move_entity", shift("if_context", &read["context"]));
    cdt.envelope("invalid_argument", "move_entity", shift("if_context", &with(guard.clone(), "model_guid", "x")));
    cdt.on("copy_entity", &two);
    cdt.envelope("context_mismatch", "move_entity", shift("if_context", &guard));
    let moved = cdt.call("move_entity", shift("if_match", &read["entity_fingerprint"]));
    cdt.envelope("stale_entity_state", "move_entity", shift("if_match", &read["entity_fingerprint"]));
    let both = with(shift("if_context", &guard), "if_match", read["entity_fingerprint"].clone());
    cdt.envelope("context_mismatch", "move_entity", both);
    cdt.envelope("invalid_argument", EXECUTE, with(box_request("B", [1.0; 3], [0.0; 3]), "if_match", "0".repeat(64)));

    let group = |seen: Value| json!({"persistent_ids": [one, two], "if_match": seen});
    let mut seen = json!({one.to_string(): read["entity_fingerprint"]});
    cdt.envelope("invalid_argument", "group_entities", group(seen.clone()));
    let state = cdt.state(&two);
    seen[two.to_string()] = state["semantic_fingerprint"].clone();
    cdt.envelope("stale_entity_state", "group_entities", group(seen.clone()));
    seen[one.to_string()] = moved["state"]["semantic_fingerprint"].clone();
    cdt.call("group_entities", with(group(seen), "if_context", guard_of(&moved["context"])));

    let place = json!({"definition_guid": state["definition"]["guid"], "matrix": translation([0.0; 3])});
    cdt.envelope(
        "stale_entity_state",
        "place_instance",
        with(place.clone(), "if_match", state["semantic_fingerprint"].clone()),
    );
    cdt.call("place_instance", with(place, "if_match", state["definition"]["geometry_fingerprint"].clone()));
}

pub fn units_convert_both_ways(cdt: &mut Cdt, _: &Site) {
    let made = cdt.call(EXECUTE, with(box_request("Slab", [2.54, 5.08, 7.62], [25.4, 0.0, 0.0]), "unit", "cm"));
    let inches = cdt.state(&made["persistent_id"]);
    assert_eq!((&inches["volume"], &inches["transformation"][12]), (&json!(6.0), &json!(10.0)));
    assert_eq!(inches["semantic_fingerprint"], made["state"]["semantic_fingerprint"]);
    let own = cdt.call("get_entity_state", json!({"persistent_id": made["persistent_id"], "unit": "model"}));
    assert_eq!((&own["resolved_unit"], &own["bounds"]["size"]), (&json!("mm"), &json!([25.4, 50.8, 76.2])));

    let params = json!({"name": "Text", "dimensions": ["1", "2.5", 1]});
    let near = |tolerance| json!({"active_entity_delta": "1", "bounds_size": [1, 2.51, 1], "tolerance": tolerance});
    cdt.rollback(None, EXECUTE, request("create_box", params.clone(), near(0.005)));
    cdt.execute("create_box", params, near(0.02));
}

pub fn the_faults_of_the_original_are_gone(cdt: &mut Cdt, site: &Site) {
    let (cube, face) = (cdt.block("Cube", [2.0; 3], [0.0; 3]), cdt.face(9));
    cdt.call("material_create", json!({"name": "Brick"}));
    // The contract's revision does not cover the list of tags, so a guard outlives `tag_create`.
    let guard = cdt.guard();
    cdt.call("tag_create", json!({"name": "Walls"}));
    cdt.call("tag_create", json!({"name": "Roofs"}));
    let guarded = json!({"persistent_id": cube, "tag": "Roofs", "if_context": guard});
    assert_eq!(cdt.call("tag_assign", guarded.clone())["committed"], true);
    cdt.call("tag_create", json!({"name": "Floors"}));
    cdt.envelope("context_mismatch", "tag_assign", guarded);
    for (tool, key, name) in [("tag_assign", "tag", "Walls"), ("material_assign", "material", "Brick")] {
        for modified in [json!([cube]), json!([])] {
            assert_eq!(cdt.call(tool, json!({"persistent_id": cube, key: name}))["affected"]["modified"], modified);
        }
    }
    let back = cdt.call("material_assign", json!({"persistent_id": face, "material": "Brick", "side": "back"}));
    assert_eq!((&back["state"]["material"], &back["state"]["back_material"]), (&Value::Null, &json!("Brick")));

    crate::files::register_texture(cdt, site);
    let metric = json!({"material": "Brick", "texture_key": "brick", "width": 215, "height": 65, "unit": "mm"});
    assert_eq!(cdt.call("material_apply_texture", metric)["state"]["texture_width"], 215.0);
    cdt.envelope("partial_connected_geometry", "create_component", json!({"persistent_ids": [face]}));
    // Larger than the original's frame.
    cdt.envelope("invalid_argument", "scene_create", json!({"name": "n".repeat(300_000)}));

    let guid = cdt.state(&cube)["definition"]["guid"].take();
    assert_ne!(cdt.on("make_unique", &cube)["state"]["definition"]["guid"], guid);
    cdt.on("delete_entity", &cube);
    let again = cdt.block("Cube", [1.0; 3], [0.0; 3]);
    assert_eq!(cdt.state(&again)["definition"]["name"], "Cube");
}

pub fn the_caps_of_the_original_are_gone(cdt: &mut Cdt, _: &Site) {
    let post = cdt.block("Post", [1.0; 3], [0.0; 3]);
    let row = cdt.call("linear_array", json!({"persistent_id": post, "vector": [2, 0, 0], "count": 700}));
    assert_eq!(row["after"]["active_entity_count"], 701);
    assert_eq!(cdt.call("object_list", json!({"limit": 1000}))["returned"], 701);
    assert_eq!(cdt.ask("integrity_report")["entity_counts"]["ComponentInstance"], 701);
    let all = cdt.call("group_entities", json!({"persistent_ids": row["affected"]["created"]}));
    spans(&all, [2.0, 0.0, 0.0], [1401.0, 1.0, 1.0]);
    assert_eq!(items(&all["state"]["hierarchy"]["child_persistent_ids"]).len(), 700);

    let points: Vec<_> = (0..2100).map(|at| [at / 2, at % 2, 0]).collect();
    let faces: Vec<_> = (0..1049).map(|at| [2 * at, 2 * at + 2, 2 * at + 3, 2 * at + 1]).collect();
    let strip = cdt.call("create_mesh", json!({"name": "Strip", "points": points, "faces": faces}));
    assert_eq!(strip["state"]["edge_count"], 3 * 1049 + 1);
}
