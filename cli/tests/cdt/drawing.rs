//! Faces and edges, and the legacy tools.

use serde_json::{Value, json};

use crate::{client::*, support::*};

pub fn outlines_are_drawn(cdt: &mut Cdt, _: &Site) {
    let ring = |key: &str, count| json!({"center": [0, 0, 1], "normal": [0, 0, 1], "radius": 2, key: count});
    let arc = with(with(ring("segments", 6), "start_degrees", 90), "end_degrees", 180);
    let corner = json!({"points": [[0, 0, 0], [3, 0, 0], [3, 4, 0]]});
    let skew = json!({"points": [[0, 0, 0], [3, 0, 0], [3, 4, 0], [0, 0, 5], [0, 0, 0]], "closed": true});
    let wall = json!({"origin": [1, 1, 1], "width": 4, "height": 3, "normal": [0, -1, 0]});
    let (high, line) = (3_f64.sqrt(), "total_length_exact face_exact result_is_new");
    for (tool, arguments, counts, [min, max], rows) in [
        ("create_polyline", corner.clone(), [3, 2, 0], [[0.; 3], [3., 4., 0.]], line),
        ("create_polyline", with(corner, "closed", true), [3, 3, 1], [[0.; 3], [3., 4., 0.]], line),
        ("create_polyline", skew, [4, 4, 0], [[0.; 3], [3., 4., 5.]], line),
        (
            "create_rectangle",
            wall,
            [4, 4, 1],
            [[1.; 3], [5., 1., 4.]],
            "face_single corners_exact rectangle_area_exact",
        ),
        ("create_circle", ring("segments", 400), [400, 400, 0], [[-2., -2., 1.], [2., 2., 1.]], "radius_exact"),
        ("create_arc", arc, [7, 6, 0], [[-2., 0., 1.], [0., 2., 1.]], "radius_exact arc_endpoints_exact"),
        (
            "create_polygon",
            ring("sides", 6),
            [6, 6, 1],
            [[-2., -high, 1.], [2., high, 1.]],
            "face_single radius_exact polygon_area_exact",
        ),
    ] {
        let drawn = cdt.call(tool, arguments);
        assert_eq!(
            ["vertex_count", "edge_count", "face_count"].map(|key| &drawn["state"][key]),
            counts.map(Value::from).each_ref()
        );
        spans(&drawn, min, max);
        has_rows(&drawn, rows, true);
    }
}

fn edge(cdt: &mut Cdt, start: [i32; 3], end: [i32; 3]) -> Value {
    cdt.call("create_edge", json!({"start": start, "end": end}))["persistent_id"].take()
}

pub fn faces_become_solids(cdt: &mut Cdt, _: &Site) {
    let params = json!({"persistent_id": cdt.face(1), "distance": 2, "group_name": "Slab"});
    let slab =
        cdt.execute("extrude_face_to_group", params, json!({"active_entity_delta": -4, "type": "Group", "volume": 24}));
    spans(&slab, [0.0, 0.0, 1.0], [4.0, 3.0, 3.0]);
    assert_eq!(cdt.on("object_get", &slab["persistent_id"])["name"], "Slab");

    let (profile, path) = (cdt.face(10), [edge(cdt, [0, 0, 10], [0, 0, 20]), edge(cdt, [0, 0, 20], [-10, 0, 20])]);
    let duct = cdt.call("sweep_profile", json!({"face_pid": profile, "path_pids": path}));
    // The profile's centroid runs 2 outside the corner, on both legs.
    close(&duct["state"]["volume"], 12.0 * 24.0, 0.0);
    assert_eq!(
        (&duct["validation"]["checks"][0]["actual"], items(&duct["affected"]["deleted"]).len()),
        (&json!(-6), 7)
    );

    let (points, faces) =
        (json!([[0, 0, 0], [3, 0, 0], [0, 4, 0], [0, 0, 5]]), json!([[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]]));
    for _ in 0..2 {
        close(
            &cdt.call("create_mesh", json!({"name": "Tip", "points": points, "faces": faces}))["state"]["volume"],
            10.0,
            0.0,
        );
    }
    cdt.envelope(
        "invalid_geometry",
        "create_mesh",
        json!({"name": "Tip", "points": points, "faces": [[0, 1, 2], [2, 1, 0]]}),
    );
}

pub fn topology_is_edited(cdt: &mut Cdt, _: &Site) {
    let face = cdt.face(1);
    let key = "topology_closure_fingerprint";
    let closure = |cdt: &mut Cdt, pid: &Value| json!({"persistent_id": pid, key: cdt.on("query_topology", pid)[key]});
    let pull = with(closure(cdt, &face), "distance", 2);
    let pulled = cdt.execute("push_pull_topology_face", pull.clone(), json!({"type": "Face"}));
    spans(&pulled, [0.0, 0.0, 3.0], [4.0, 3.0, 3.0]);
    assert_eq!(cdt.on("query_topology", &face)["connected_count"], 18);
    cdt.envelope(
        "stale_topology_state",
        "execute_geometry",
        request("push_pull_topology_face", pull, json!({"type": "Face"})),
    );
    let extrude = json!({"persistent_id": face, "distance": 1});
    let extrude = request("extrude_face_to_group", extrude, json!({"active_entity_delta": -4, "type": "Group"}));
    cdt.rollback(Some("non_isolated_face"), "execute_geometry", extrude);

    let reversed = cdt.on("repair_reverse_face", &face);
    has_rows(&reversed, "face_reversed repair_same_pid repair_area_same", true);
    close_point(&reversed["state"]["normal"], [0.0, 0.0, -1.0]);
    let rim = &reversed["state"]["hierarchy"]["edge_persistent_ids"][0];
    assert_eq!(cdt.state(rim)["face_count"], 2);
    cdt.envelope("invalid_argument", "repair_erase_degenerate", json!({"persistent_id": rim}));
    let params = closure(cdt, rim);
    let erased = cdt.execute("delete_topology_entity", params, json!({"deleted": true, "type": "Edge"}));
    assert_eq!((items(&erased["affected"]["deleted"]).len(), &erased["after"]["active_entity_count"]), (3, &json!(15)));
}

pub fn legacy_tools_work(cdt: &mut Cdt, site: &Site) {
    let line = cdt.call("create_edge", json!({"start": [0, 0, 9], "end": [3, 4, 9]}));
    assert_eq!((&line["type"], &line["length"]), (&json!("Edge"), &json!(5.0)));
    let face = cdt.call("create_face", json!({"points": [[0, 0, 1], [4, 0, 1], [0, 3, 1]]}));
    assert_eq!(face["area"], 6.0);
    let pulled = cdt.call("push_pull_face", json!({"persistent_id": face["persistent_id"], "distance": 2}));
    assert_eq!(pulled, json!({"source_persistent_id": face["persistent_id"], "distance": 2.0, "source_valid": true}));
    assert_eq!(cdt.call("object_list", json!({"type": "face"}))["returned"], 5);
    let crate_ = json!({"name": "Crate", "dimensions": [1, 2, 3]});
    let made = cdt.call("component_create_box", crate_.clone())["persistent_id"].take();
    close(&cdt.state(&made)["volume"], 6.0, 0.0);
    cdt.envelope("already_exists", "component_create_box", crate_);

    cdt.call("selection_by_ids", json!({"persistent_ids": [face["persistent_id"]]}));
    assert_eq!(cdt.call("selection_by_ids", json!({"persistent_ids": [made]}))["selected"][0]["persistent_id"], made);
    let more = json!({"persistent_ids": [line["persistent_id"], face["persistent_id"]], "replace": false});
    assert_eq!(cdt.call("selection_by_ids", more)["selected_count"], 3);
    for pid in [&made, &line["persistent_id"]] {
        assert_eq!(cdt.on("object_delete", pid), json!({"deleted": true, "persistent_id": pid}));
    }
    assert_eq!(cdt.ask("selection_clear"), json!({"cleared": 1, "selected_count": 0}));
    mentions(site.cli(&["log", DOC]).exits(0), &["create_edge", "push_pull", "delete_topology"]);
}

pub fn the_default_tools_work_shows(cdt: &mut Cdt, site: &Site) {
    let points = json!([[0, 0, 0], [2e-5, 0, 0], [0, 10, 0], [0, 0, 10]]);
    let sliver = json!({"name": "sliver", "points": points, "faces": [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]]});
    site.serve().commit(&[
        block("plate", [50.8, 50.8, 25.4], [0.0; 3]),
        block("safe", [25.4; 3], [0.0; 3]),
        step("set_properties", json!({"target": "safe", "locked": true})),
        step("create_mesh", sliver),
        step("to_faces", json!({"target": "sliver"})),
    ]);
    cdt.server = Cdt::start(site).server;
    let (plate, state) = (json!(1), cdt.state(&json!(1)));
    assert_eq!(json!([state["type"], state["volume"], state["hierarchy"]["child_count"]]), json!(["Group", 4.0, 0]));
    assert_eq!(state["geometry"], json!({"vertex_count": 8, "edge_count": 12, "face_count": 6}));
    cdt.envelope("locked_object", "delete_entity", json!({"persistent_id": 2}));
    let tool = cdt.block("Notch", [1.0; 3], [0.0; 3]);
    let cut =
        cdt.call("boolean_operation", json!({"tool_pid": tool, "target_pid": plate, "operation_type": "difference"}));
    close(&cut["state"]["volume"], 3.0, 0.0);

    let sliver = cdt.ask("object_list")["objects"][1]["persistent_id"].take();
    erase_the_short_edge(cdt, &sliver);
}

fn erase_the_short_edge(cdt: &mut Cdt, group: &Value) {
    let inside = |request| with(request, "target_context", json!({"instance_path": [group]}));
    for member in items(&cdt.state(group)["hierarchy"]["child_persistent_ids"]) {
        let (topology, key) = (cdt.on("query_topology", member), "topology_closure_fingerprint");
        if topology["type"] == "Face" {
            let params = json!({"persistent_id": member, key: topology[key]});
            cdt.call("execute_geometry", inside(request("delete_topology_entity", params, json!({"deleted": true}))));
        }
    }
    let (tool, speck) = ("repair_erase_degenerate", cdt.ask("integrity_report")["degenerate_edges"][0].take());
    // The tool reaches only the top of the model, where nothing but a live host can leave such an edge.
    cdt.envelope("inactive_edit_context", tool, json!({"persistent_id": speck}));
    cdt.worked.insert(tool.to_owned());
    let erase = request(tool, json!({"persistent_id": speck}), json!({"active_entity_delta": -1, "deleted": true}));
    has_rows(&cdt.call("execute_geometry", inside(erase)), "degenerate_erased deleted repair_same_pid", true);
    assert_eq!(cdt.state(group)["edge_count"], 5);
}
