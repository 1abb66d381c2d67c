//! Reads of the model.

use std::{collections::BTreeMap, slice};

use semloop_contracts::{Body, BoundsState, Fingerprint, Unit};
use semloop_engine::model::{Entity, integrity};
use serde_json::{Value, json};

use super::{
    Request,
    actions::solids::operand,
    failure::{Result, ensure},
    params::Params,
    state::{asset_identity, merged},
    view::{View, type_name},
};

pub fn document_info(request: &Request) -> Result<Value> {
    const UNIT_CODES: [Unit; 5] = [Unit::In, Unit::Ft, Unit::Mm, Unit::Cm, Unit::M];
    request.read(|_, view, _| {
        let (engine, state) = (&request.engine, request.engine.document().last_seen());
        let hosts = state.standing.ties.document.as_ref().map(|it| it.path.as_ref().unwrap_or(&it.name).as_ref());
        let path = engine.user_file().or(hosts).unwrap_or(engine.document().path());
        Ok(json!({
            "title": path.file_stem().map(|stem| stem.to_string_lossy()),
            "path": path.to_string_lossy(),
            "modified": path != engine.document().path() && state.standing.is_unsaved(),
            "active_context": [],
            "active_entity_count": view.active_count(),
            "coordinate_unit": "sketchup_internal_inch",
            "length_unit_code": UNIT_CODES.iter().position(|unit| *unit == view.model.tables().unit),
        }))
    })
}

pub fn object_list(request: &Request) -> Result<Value> {
    request.read(|params, view, _| {
        let wanted = params.values["type"].as_str().map(str::trim).filter(|name| !name.is_empty());
        let is_wanted = |entity: &Entity| wanted.is_none_or(|name| name.eq_ignore_ascii_case(type_name(entity)));
        let all: Vec<_> = view.model.members(None).filter(|entity| is_wanted(entity)).collect();
        let objects: Vec<_> = all.iter().take(params.count("limit", 1)?).map(|entity| view.brief(entity)).collect();
        let (returned, total) = (objects.len(), all.len());
        Ok(json!({"objects": objects, "returned": returned, "total_in_active_context": total, "truncated": returned < total}))
    })
}

pub fn object_get(request: &Request) -> Result<Value> {
    request.read(|params, view, _| Ok(view.brief(view.find(params.pid("persistent_id")?)?)))
}

pub fn entity_state(_: &Request, params: Params, view: &View) -> Result<Value> {
    view.entity_state(view.find(params.pid("persistent_id")?)?)
}

pub fn scenes(_: &Request, _: Params, view: &View) -> Result<Value> {
    let scenes = &view.model.tables().scenes;
    Ok(json!({"scene_count": scenes.len(), "scene_names": Vec::from_iter(scenes.keys())}))
}

fn spatial(request: &Request, params: Params, view: &View, own_keys: &[&str]) -> Result<Value> {
    let pids = [params.pid("first_pid")?, params.pid("second_pid")?];
    ensure(pids[0] != pids[1], "invalid_argument", || "give two different entities".to_owned())?;
    let pair = [operand(view, pids[0])?.0, operand(view, pids[1])?.0];
    let found = request.query(request.name, json!({"first": pids[0], "second": pids[1]}), view)?;
    let is = |relationship: &str| found["relationship"] == relationship;
    let triangles = ["first_triangle_count", "second_triangle_count"].map(|key| found[key].as_u64().unwrap_or(0));
    let fingerprints = pair.map(|entity| view.model.fingerprint_of(entity));
    let result = json!({
        "query": request.name,
        "first_pid": pids[0],
        "second_pid": pids[1],
        "relationship": found["relationship"],
        "overlap": is("penetrating"),
        "intersects": !is("disjoint"),
        "touching": is("touching"),
        "surface_clearance": found["clearance"],
        "clearance": found["clearance"],
        "first_triangle_count": triangles[0],
        "second_triangle_count": triangles[1],
        "triangle_pair_tests": triangles[0] * triangles[1],
        "exact": true,
        "semantic_fingerprint": Fingerprint::of("cdt pair", &(request.name, fingerprints)),
    });
    Ok(merged(result, &own_keys.iter().map(|key| (*key, found[key].clone())).collect()))
}

pub fn distance(request: &Request, params: Params, view: &View) -> Result<Value> {
    spatial(request, params, view, &["center_distance", "bounds_gap", "bounds_overlap"])
}

pub fn overlap(request: &Request, params: Params, view: &View) -> Result<Value> {
    spatial(request, params, view, &["bounds_overlap", "overlap_box"])
}

pub fn topology(request: &Request, params: Params, view: &View) -> Result<Value> {
    let entity = view.find(params.pid("persistent_id")?)?;
    let connected = match entity.is_loose() {
        true => view.model.connected(slice::from_ref(entity)).into_keys().collect(),
        false => view.member_ids(entity),
    };
    let loops = |entity: &Entity| if let Body::Face(face) = &entity.body { face.loops.len() } else { 0 };
    let closure = entity.is_loose().then(|| view.model.closure_fingerprint(entity));
    let result = json!({
        "query": request.name,
        "persistent_id": entity.id,
        "type": type_name(entity),
        "connected_count": connected.len(),
        "connected_persistent_ids": connected,
        "connected_unresolved_count": 0,
        "connected_truncated": false,
        "topology_closure_fingerprint": closure,
        "loop_count": view.members(entity).into_iter().chain([entity]).map(|it| loops(it)).sum::<usize>(),
        "manifold": view.manifold(entity),
        "semantic_fingerprint": Fingerprint::of("cdt topology", &(view.model.fingerprint_of(entity), closure)),
    });
    Ok(merged(result, &json!(view.counts(entity)?)))
}

pub fn definition(_: &Request, params: Params, view: &View) -> Result<Value> {
    let guid = params.text("definition_guid")?;
    let definition = view.definition(guid)?;
    let is_group = definition.body != Body::Definition;
    let users: Vec<_> =
        view.model.instances(definition.id).chain(is_group.then_some(definition)).map(|it| it.id).collect();
    let (name, geometry) = (view.definition_name(definition), view.geometry_fingerprint(definition));
    let unplaced = semloop_contracts::EntityFacts { placement: Default::default(), ..definition.facts().clone() };
    let bounds = match definition.shape() {
        Some(_) => semloop_contracts::Bounds::of((view.shapes)(definition)?.mesh().points.iter().copied()),
        None => Some(view.bounds(&Entity::new(unplaced))?),
    };
    Ok(json!({
        "guid": guid,
        "name": name,
        "group_definition": is_group,
        "image_definition": false,
        "instance_count": users.len(),
        "instance_persistent_ids": users,
        "bounds": bounds.map(|bounds| BoundsState::new(bounds, view.unit)),
        "geometry": view.counts(definition)?,
        "geometry_fingerprint": geometry,
        "asset_identity": asset_identity(definition),
        "active_context": false,
        "semantic_fingerprint": Fingerprint::of("cdt definition", &(guid, &name, geometry, asset_identity(definition))),
    }))
}

pub fn integrity(request: &Request, _: Params, view: &View) -> Result<Value> {
    let (model, report) = (view.model, integrity::report(view.model));
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for entity in model.iter().filter(|entity| entity.body != Body::Definition) {
        *counts.entry(type_name(entity)).or_default() += 1;
    }
    let unused = report.unused_definitions.iter().filter_map(|id| view.definition_name(model.get(*id)?));
    Ok(json!({
        "query": request.name,
        "scanned_entities": counts.values().sum::<usize>(),
        "scan_truncated": false,
        "model_complexity": {
            "active_entities": view.active_count(),
            "definitions": model.definitions().count(),
            "materials": model.tables().materials.len(),
            "scenes": model.tables().scenes.len(),
        },
        "entity_counts": counts,
        "degenerate_edges": report.degenerate_edges,
        "non_manifold_edges": report.non_manifold_edges,
        "tag_hygiene": {
            "raw_tagged_off_default_count": report.tagged_loose.len(),
            "raw_tagged_sample": Vec::from_iter(report.tagged_loose.iter().take(50)),
        },
        "invalid_transforms": report.invalid_transforms,
        "unused_definitions": Vec::from_iter(unused),
        "unused_materials": report.unused_materials,
        "issue_count": report.issue_count(),
        "semantic_fingerprint": Fingerprint::of("cdt integrity", &model.fingerprint()),
    }))
}
