//! Actions that place, copy or delete a group or an instance.

use std::sync::Arc;

use glam::DAffine3;
use semloop_contracts::{Body, EntityId, Properties, Unit};
use semloop_engine::model::Entity;
use semloop_geometry::transform::turn;
use serde_json::json;

use super::{Plan, result, step};
use crate::cdt::{
    failure::Result,
    params::{Params, columns},
    verdict::Verdict,
    view::{CONTAINERS, View, type_name},
};

fn target(params: Params, view: &View) -> Result<Arc<Entity>> {
    view.editable(params.pid("persistent_id")?, CONTAINERS).cloned()
}

pub fn transform(params: Params, view: &View) -> Result<Plan> {
    let (old, placement) = (target(params, view)?, params.matrix("matrix")?);
    let steps = [result("transform_entity", json!({"target": old.id, "matrix": columns(placement, Unit::Mm)}))];
    let implied = json!({"active_entity_delta": 0, "transformation": params.values["matrix"]});
    Ok(Plan::new(steps, implied).checked(move |verdict| {
        let (new, before, after) = (verdict.result()?, &verdict.before, &verdict.after);
        let identity = [before.identity_fingerprint(&old), after.identity_fingerprint(new)];
        let geometry = [before.geometry_fingerprint(&old), after.geometry_fingerprint(new)];
        verdict.same("persistent_id", old.id, new.id);
        verdict.same("identity_fingerprint", identity[0], identity[1]);
        verdict.same("geometry_fingerprint", geometry[0], geometry[1]);
        verdict.placement("transformation", placement, new.placement);
        Ok(())
    }))
}

pub fn delete(params: Params, view: &View) -> Result<Plan> {
    let entity = target(params, view)?;
    let (id, kind) = (entity.id, type_name(&entity));
    let implied = json!({"active_entity_delta": -1, "deleted": true});
    Ok(Plan::new([step("delete_entity", json!({"target": id}))], implied).about(&entity).checked(move |verdict| {
        verdict.same("target_consumed", false, verdict.is_alive(id));
        check_deletion(id, kind, verdict);
        Ok(())
    }))
}

pub(super) fn check_deletion(id: EntityId, kind: &str, verdict: &mut Verdict) {
    let gone = verdict.affected.deleted.get(&id).and_then(|id| verdict.before.model.get(*id));
    verdict.holds("deleted", gone.is_some());
    verdict.same("persistent_id", id, gone.map(|entity| entity.id));
    verdict.same("type", kind, gone.map(|entity| type_name(entity)));
}

/// An instance's copy shows the same definition, and a group's has the same geometry.
fn shares_source(source: &Entity, copy: &Entity, verdict: &Verdict) -> bool {
    match source.body {
        Body::Instance(_) => copy.body == source.body,
        _ => verdict.before.geometry_fingerprint(source) == verdict.after.geometry_fingerprint(copy),
    }
}

fn keeps_properties(source: &Entity, copy: &Entity) -> bool {
    copy.properties == Properties { locked: false, ..source.properties.clone() }
}

pub fn copy(params: Params, view: &View) -> Result<Plan> {
    let source = target(params, view)?;
    let implied = json!({"active_entity_delta": 1, "type": type_name(&source)});
    Ok(Plan::new([result("copy_entity", json!({"target": source.id}))], implied).checked(move |verdict| {
        let copy = verdict.result()?;
        verdict.result_is_new("copy_is_new");
        verdict.holds("source_alive", verdict.is_alive(source.id));
        verdict.placement("copy_transform_same", source.placement, copy.placement);
        verdict.holds("copy_shares_source", shares_source(&source, copy, verdict));
        verdict.holds("copy_properties_preserved", keeps_properties(&source, copy));
        verdict.only_adds();
        Ok(())
    }))
}

pub fn linear_array(params: Params, view: &View) -> Result<Plan> {
    let (source, count, vector) = (target(params, view)?, params.count("count", 1)?, params.point("vector")?);
    let step = result("linear_array", json!({"target": source.id, "count": count, "vector": vector}));
    Ok(array(source, count, step, move |index| DAffine3::from_translation(vector * index)))
}

pub fn radial_array(params: Params, view: &View) -> Result<Plan> {
    let (source, count, degrees) = (target(params, view)?, params.count("count", 1)?, params.number("degrees")?);
    let (origin, axis) = (params.point("axis_origin")?, params.direction("axis")?);
    let given = json!({"target": source.id, "count": count, "axis_origin": origin, "axis": axis, "degrees": degrees});
    Ok(array(source, count, result("radial_array", given), move |index| turn(origin, axis, degrees * index)))
}

fn array(
    source: Arc<Entity>,
    count: usize,
    step: serde_json::Value,
    change: impl Fn(f64) -> DAffine3 + Send + 'static,
) -> Plan {
    let implied = json!({"active_entity_delta": count, "count": count, "type": type_name(&source)});
    Plan::new([step], implied).checked(move |verdict| {
        let copies: Vec<_> = verdict.results.iter().filter_map(|id| verdict.after.model.get(*id)).collect();
        let in_place = (1u32..)
            .zip(&copies)
            .all(|(index, copy)| copy.placement.abs_diff_eq(change(index.into()) * source.placement, 1e-6));
        verdict.same("array_count_exact", count, verdict.results.len());
        verdict.holds("copies_alive", copies.len() == verdict.results.len());
        verdict.holds("array_transforms_exact", in_place);
        verdict.holds("array_shares_source", copies.iter().all(|copy| shares_source(&source, copy, verdict)));
        verdict.holds("array_properties_preserved", copies.iter().all(|copy| keeps_properties(&source, copy)));
        verdict.result_is_new("result_is_new");
        verdict.only_adds();
        Ok(())
    })
}
