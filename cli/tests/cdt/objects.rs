//! Groups and instances.

use serde_json::{Value, json};

use crate::{client::*, support::*};

pub fn a_box_is_an_instance(cdt: &mut Cdt, _: &Site) {
    let made = cdt.call("execute_geometry", box_request(" Crate ", [2.0, 4.0, 6.0], [1.0, 2.0, 3.0]));
    let (state, pid) = (&made["state"], &made["persistent_id"]);
    spans(&made, [1.0, 2.0, 3.0], [3.0, 6.0, 9.0]);
    assert_eq!(state["geometry"], json!({"vertex_count": 8, "edge_count": 12, "face_count": 6}));
    assert_eq!((&state["type"], &state["tag"]), (&json!("ComponentInstance"), &json!("Layer0")));
    assert_eq!((&state["hierarchy"]["child_count"], &state["transformation"][14]), (&json!(18), &json!(3.0)));
    assert_eq!(made["affected"], json!({"created": [pid], "modified": [], "deleted": []}));
    assert_eq!((text(&made["mutation"]["id"]).len(), text(&made["context"]["revision"]).len()), (32, 64));
    assert_eq!(&cdt.state(pid), state);
    assert_eq!(cdt.on("object_get", pid)["definition_name"], "Crate");
    let info = cdt.call("definition_info", json!({"definition_guid": state["definition"]["guid"]}));
    assert_eq!((&info["bounds"]["max"], &info["instance_persistent_ids"]), (&json!([2.0, 4.0, 6.0]), &json!([pid])));
    assert_eq!(cdt.on("query_topology", pid)["loop_count"], 6);
    assert_eq!(cdt.ask("document_info")["active_entity_count"], 1);

    let gone = cdt.on("delete_entity", pid);
    has_rows(&gone, "target_consumed deleted persistent_id type", false);
    assert_eq!((&gone["state"]["deleted"], &gone["affected"]["deleted"]), (&json!(true), &json!([pid])));
    assert_eq!(cdt.ask("integrity_report")["unused_definitions"], json!(["Crate"]));
}

pub fn solids_combine(cdt: &mut Cdt, _: &Site) {
    core_flow(cdt);
    for (operation, x, volume) in [("union", 1.0, 12.0), ("intersect", 1.0, 4.0), ("union", 5.0, 16.0)] {
        let [target, tool] = [("A", 0.0), ("B", x)].map(|(name, x)| cdt.block(name, [2.0; 3], [x, 50.0, 0.0]));
        let made =
            cdt.call("boolean_operation", json!({"tool_pid": tool, "target_pid": target, "operation_type": operation}));
        close(&made["state"]["volume"], volume, 0.0);
    }
    let [target, tool] = [("A", 0.0), ("B", 9.0)].map(|(name, x)| cdt.block(name, [2.0; 3], [x, 0.0, 0.0]));
    let pair = |tool: &Value| json!({"tool_pid": tool, "target_pid": target, "operation_type": "intersect"});
    cdt.rollback(Some("boolean_failed"), "boolean_operation", pair(&tool));
    let line = cdt.call("create_polyline", json!({"points": [[0, 0, 0], [1, 1, 1]]}));
    cdt.rollback(Some("non_manifold_operand"), "boolean_operation", pair(&line["persistent_id"]));
}

pub fn transforms_compose(cdt: &mut Cdt, _: &Site) {
    let pid = cdt.block("Bar", [4.0, 2.0, 1.0], [0.0; 3]);
    let quarter = json!({"axis_origin": [0, 0, 0], "axis": [0, 0, 2], "degrees": 90});
    for (tool, arguments, min, max) in [
        ("transform_entity", json!({"matrix": translation([1.0, 0.0, 0.0])}), [1., 0., 0.], [5., 2., 1.]),
        (
            "move_entity",
            json!({"vector": [0, 1, 0], "unit": "ft"}),
            [1. / 12., 1., 0.],
            [5. / 12., 14. / 12., 1. / 12.],
        ),
        ("object_move", json!({"vector": [0, -12, 0]}), [1., 0., 0.], [5., 2., 1.]),
        ("rotate_entity", quarter.clone(), [-2., 1., 0.], [0., 5., 1.]),
        ("object_rotate", quarter, [-5., -2., 0.], [-1., 0., 1.]),
        ("mirror_entity", json!({"plane_point": [1, 0, 0], "plane_normal": [3, 0, 0]}), [3., -2., 0.], [7., 0., 1.]),
        ("scale_entity", json!({"factors": [2, 1, 3]}), [1., -2., -1.], [9., 0., 2.]),
        ("object_scale", json!({"factors": [1, 2, 1], "origin": [0, 0, 0]}), [1., -4., -1.], [9., 0., 2.]),
    ] {
        let receipt = cdt.call(tool, with(arguments, "persistent_id", pid.clone()));
        spans(&receipt, min, max);
        has_rows(&receipt, "persistent_id identity_fingerprint geometry_fingerprint transformation", false);
        assert_eq!((&receipt["action"], &receipt["affected"]["modified"]), (&json!("transform_entity"), &json!([pid])));
    }
    close(&cdt.state(&pid)["volume"], 96.0, 0.0);
}

pub fn copies_keep_their_properties(cdt: &mut Cdt, _: &Site) {
    let post = cdt.block("Post", [1.0; 3], [3.0, 0.0, 0.0]);
    let pid = cdt.call("create_group", json!({"persistent_ids": [post], "name": "7"}))["persistent_id"].take();
    assert_eq!(cdt.call("tag_create", json!({"name": "Fence"})), json!({"name": "Fence", "created": true}));
    assert_eq!(cdt.call("tag_create", json!({"name": "Fence"}))["created"], false);
    cdt.call("material_create", json!({"name": "Oak", "color": [1, 2, 3]}));
    let again = cdt.call("material_create", json!({"name": "Oak"}));
    assert_eq!(again, json!({"name": "Oak", "created": false, "color": [1, 2, 3]}));
    let tagged = cdt.call("tag_assign", json!({"persistent_id": pid, "tag": "Fence"}));
    has_rows(&tagged, "assign_same_pid tag_applied geometry_preserved transform_unchanged", true);
    cdt.call("material_assign", json!({"persistent_id": pid, "material": "Oak"}));

    let copy = cdt.on("copy_entity", &pid);
    has_rows(&copy, "copy_is_new source_alive copy_transform_same copy_shares_source copy_properties_preserved", true);
    assert_eq!((&copy["state"]["tag"], &copy["state"]["material"]), (&json!("Fence"), &json!("Oak")));
    assert_eq!(cdt.on("object_get", &copy["persistent_id"])["name"], "7");
    let row = cdt.call("linear_array", json!({"persistent_id": pid, "vector": [0, 5, 0], "count": 3}));
    spans(&row, [3.0, 5.0, 0.0], [4.0, 6.0, 1.0]);
    close_point(&cdt.state(&row["affected"]["created"][2])["bounds"]["min"], [3.0, 15.0, 0.0]);
    let ring = json!({"persistent_id": pid, "axis_origin": [0, 0, 0], "axis": [0, 0, 1], "degrees": 60, "count": 5});
    let ring = cdt.call("radial_array", ring);
    close_point(&cdt.state(&ring["affected"]["created"][2])["bounds"]["min"], [-4.0, -1.0, 0.0]);
    let page = cdt.call("object_list", json!({"limit": 4, "type": "GROUP"}));
    assert_eq!(json!([page["returned"], page["total_in_active_context"], page["truncated"]]), json!([4, 10, true]));
    assert_eq!(cdt.call("tag_assign", json!({"persistent_id": pid, "tag": "Layer0"}))["state"]["tag"], "Layer0");
}

pub fn components_nest(cdt: &mut Cdt, _: &Site) {
    let [leg, top] = [("Leg", 0.0), ("Top", 2.0)].map(|(name, z)| cdt.block(name, [2.0; 3], [0.0, 0.0, z]));
    let frame = cdt.call("group_entities", json!({"persistent_ids": [top, leg]}));
    assert_eq!((&frame["affected"]["modified"], &frame["state"]["manifold"]), (&json!([leg, top]), &json!(false)));
    let frame = &frame["persistent_id"];
    let made = cdt.call("create_component", json!({"persistent_ids": [frame], "name": "Stool"}));
    let rows = "input_pids_alive input_parent_definition component_children_exact input_semantics_preserved \
                composition_bounds_min composition_bounds_max component_definition_guid result_is_new";
    has_rows(&made, rows, true);
    let (stool, guid) = (&made["persistent_id"], &made["state"]["definition"]["guid"]);
    let [twin, odd] = [10.0, 20.0].map(|x| {
        cdt.call("place_instance", json!({"definition_guid": guid, "matrix": translation([x, 0.0, 0.0])}))["persistent_id"].take()
    });
    cdt.on("make_unique", &odd);

    let matrix = translation([0.0, 0.0, 7.0]);
    let expect = json!({"active_entity_delta": 0, "transformation": matrix});
    let lift = request("transform_entity", json!({"persistent_id": top, "matrix": matrix}), expect);
    let inside = |path: Value| with(lift.clone(), "target_context", json!({"instance_path": path}));
    cdt.rollback(Some("inactive_edit_context"), "execute_geometry", lift.clone());
    cdt.envelope("context_target_unavailable", "execute_geometry", inside(json!([odd, frame])));
    let guard = cdt.guard();
    let lifted = cdt.call("execute_geometry", with(inside(json!([twin, frame])), "if_context", guard));
    let targeting = &lifted["context_targeting"];
    assert_eq!(targeting["reached_persistent_ids"], json!([frame, stool, twin]));
    assert_eq!((&lifted["affected"]["modified"], &lifted["after"]["active_entity_count"]), (&json!([top]), &json!(2)));
    assert_eq!(guard_of(&targeting["caller_context_after"]), cdt.guard());
    assert_eq!([stool, &twin, &odd].map(|pid| cdt.state(pid)["bounds"]["max"][2].take()), [9.0, 9.0, 4.0]);
    assert_ne!(cdt.state(stool)["semantic_fingerprint"], made["state"]["semantic_fingerprint"]);

    let lid =
        |name, z| with(box_request(name, [2.0; 3], [0.0, 0.0, z]), "target_context", json!({"instance_path": [odd]}));
    let [target, tool] =
        [lid("Lid", 4.0), lid("Knob", 5.0)].map(|lid| cdt.call("execute_geometry", lid)["persistent_id"].take());
    let expect = json!({"active_entity_delta": -1, "type": "Group", "manifold": true, "volume": 12});
    let union = request(
        "boolean_operation",
        json!({"tool_pid": tool, "target_pid": target, "operation_type": "union"}),
        expect,
    );
    spans(
        &cdt.call("execute_geometry", with(union, "target_context", json!({"instance_path": [odd]}))),
        [0., 0., 4.],
        [2., 2., 7.],
    );
}

pub fn solids_are_measured(cdt: &mut Cdt, _: &Site) {
    let [home, apart, beside, inside] =
        [("A", [0.0; 3]), ("B", [5.0, 6.0, 0.0]), ("C", [2.0, 0.0, 0.0]), ("D", [1.0; 3])]
            .map(|(name, origin)| cdt.block(name, [2.0; 3], origin));
    let pair = |other: &Value| json!({"first_pid": home, "second_pid": other});
    let gap = cdt.call("measure_distance", pair(&apart));
    for (key, wanted) in [("clearance", 5.0), ("bounds_gap", 5.0), ("center_distance", 61_f64.sqrt())] {
        close(&gap[key], wanted, 0.0);
    }
    assert_eq!((&gap["relationship"], &gap["first_triangle_count"]), (&json!("disjoint"), &json!(12)));
    let touch = cdt.call("query_overlap", pair(&beside));
    assert_eq!(json!([touch["touching"], touch["intersects"], touch["overlap"]]), json!([true, true, false]));
    let clash = cdt.call("query_overlap", pair(&inside));
    assert_eq!(
        (&clash["overlap"], &clash["overlap_box"]),
        (&json!(true), &json!({"min": [1.0, 1.0, 1.0], "max": [2.0, 2.0, 2.0]}))
    );
    cdt.envelope("invalid_argument", "measure_distance", pair(&home));
}
