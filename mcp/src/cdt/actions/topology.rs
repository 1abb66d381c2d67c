//! Actions on loose faces and edges.

use std::{slice, sync::Arc};

use glam::DVec3;
use semloop_contracts::{Body, Unit};
use semloop_engine::model::Entity;
use serde_json::{Value, json};

use super::{Plan, creating, solids::edge_length, step};
use crate::cdt::{
    failure::{Result, ensure},
    params::Params,
    signature::is_hex,
    state::plain,
    verdict::Ids,
    view::{View, type_name},
};

pub fn create_face(params: Params, view: &View) -> Result<Plan> {
    Ok(Plan::new([creating(view, "create_face", json!({"points": params.points("points", 3)?}))], Value::Null))
}

fn closure(view: &View, seed: &Arc<Entity>) -> Ids {
    view.model.connected(slice::from_ref(seed)).into_keys().collect()
}

fn guarded<'a>(params: Params, view: &View<'a>, types: &[&str]) -> Result<&'a Arc<Entity>> {
    let key = "topology_closure_fingerprint";
    let seen = params.read(key, "64 hexadecimal digits", |value| value.as_str().filter(|text| is_hex(text, 64)))?;
    let entity = view.editable(params.pid("persistent_id")?, types)?;
    ensure(view.model.closure_fingerprint(entity).to_string() == seen, "stale_topology_state", || {
        format!("what is joined to {entity} has changed")
    })?;
    Ok(entity)
}

pub fn push_pull(params: Params, view: &View) -> Result<Plan> {
    let (distance, face) = (params.distance("distance")?, guarded(params, view, &["Face"])?);
    let (id, joined) = (face.id, closure(view, face));
    let plan = Plan::new([step("push_pull", json!({"target": id, "distance": distance}))], json!({"type": "Face"}));
    Ok(plan.about(face).checked(move |verdict| {
        let (now, affected) = (verdict.after.model.get(id), verdict.affected.clone());
        verdict.holds("push_pull_source_survived", now.is_some());
        verdict.same("persistent_id", id, now.map(|face| face.id));
        verdict.same("type", "Face", now.map(|face| type_name(face)));
        let joined_now = now.map(|face| closure(&verdict.after, face)).unwrap_or_default();
        verdict.no_strays("push_pull_old_within_preclosure", &(&affected.modified | &affected.deleted) - &joined);
        verdict.no_strays("push_pull_new_within_postclosure", &affected.created - &joined_now);
        verdict.no_strays("push_pull_source_not_deleted", &affected.deleted & &Ids::from([id]));
        Ok(())
    }))
}

pub fn delete(params: Params, view: &View) -> Result<Plan> {
    let entity = guarded(params, view, &["Edge", "Face"])?;
    let (id, kind, joined) = (entity.id, type_name(entity), closure(view, entity));
    let plan = Plan::new([step("delete_topology", json!({"target": id}))], json!({"deleted": true}));
    Ok(plan.about(entity).checked(move |verdict| {
        let affected = verdict.affected.clone();
        verdict.same("topology_target_consumed", false, verdict.is_alive(id));
        super::copying::check_deletion(id, kind, verdict);
        verdict.no_strays("topology_no_created", affected.created);
        verdict.no_strays("topology_within_closure", &(&affected.modified | &affected.deleted) - &joined);
        let is_deleted = affected.deleted.contains(&id);
        verdict.row("affected.topology_target_deleted", true, is_deleted, is_deleted);
        Ok(())
    }))
}

fn normal_and_area(entity: &Entity) -> (DVec3, f64) {
    if let Body::Face(face) = &entity.body { (face.normal(), face.area()) } else { (DVec3::ZERO, 0.0) }
}

pub fn reverse_face(params: Params, view: &View) -> Result<Plan> {
    let face = view.editable(params.pid("persistent_id")?, &["Face"])?;
    let (id, (normal, area)) = (face.id, normal_and_area(face));
    let implied = json!({"active_entity_delta": 0, "type": "Face"});
    Ok(Plan::new([super::result("reverse_face", json!({"target": id}))], implied).checked(move |verdict| {
        let now = verdict.result()?;
        let (new_normal, new_area) = normal_and_area(now);
        verdict.near("face_reversed", plain(-normal), plain(new_normal), 1e-6);
        verdict.same("repair_same_pid", id, now.id);
        verdict.measure("repair_area_same", area, new_area, 2);
        verdict.affects(&[], &[id], &[]);
        Ok(())
    }))
}

pub fn erase_degenerate(params: Params, view: &View) -> Result<Plan> {
    let edge = view.editable(params.pid("persistent_id")?, &["Edge"])?;
    let is_degenerate = edge_length(edge) <= 1e-6 * Unit::In.mm() && view.model.faces_on(edge).is_empty();
    ensure(is_degenerate, "invalid_argument", || format!("{edge} has a length or a face, so it is not degenerate"))?;
    let (id, implied) = (edge.id, json!({"active_entity_delta": -1, "deleted": true}));
    Ok(Plan::new([step("erase_degenerate", json!({"target": id}))], implied).about(edge).checked(move |verdict| {
        verdict.same("degenerate_erased", false, verdict.is_alive(id));
        verdict.holds("deleted", verdict.affected.deleted.contains(&id));
        verdict.same("repair_same_pid", id, verdict.affected.deleted.first().copied());
        verdict.affects(&[], &[], &[id]);
        Ok(())
    }))
}
