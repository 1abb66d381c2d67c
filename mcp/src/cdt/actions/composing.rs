//! Actions that make groups, definitions and instances.

use std::sync::Arc;

use semloop_contracts::{Body, Bounds, Unit};
use semloop_engine::model::Entity;
use serde_json::json;

use super::{Plan, creating, result};
use crate::cdt::{
    failure::{Result, ensure},
    params::{Params, columns},
    verdict::{Ids, Verdict},
    view::{ANY_TYPE, View},
};

const INSTANCE: &str = "ComponentInstance";

pub fn group(params: Params, view: &View) -> Result<Plan> {
    compose(params, view, "group_entities", "Group")
}

pub fn component(params: Params, view: &View) -> Result<Plan> {
    compose(params, view, "create_component", INSTANCE)
}

fn compose(params: Params, view: &View, action: &str, kind: &'static str) -> Result<Plan> {
    let inputs = params.pids("persistent_ids")?.into_iter().map(|pid| view.editable(pid, ANY_TYPE).cloned());
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    let ids: Vec<_> = inputs.iter().map(|input| input.id).collect();
    let implied = json!({"active_entity_delta": 1 - ids.len() as i64, "type": kind, "child_persistent_ids": ids});
    let plan = Plan::new([result(action, json!({"targets": ids}))], implied).named(params.optional_name("name")?);
    Ok(plan.checked(move |verdict| {
        check_composition(&inputs, kind == INSTANCE, verdict)?;
        verdict.affects(&verdict.results.clone(), &ids, &[]);
        Ok(())
    }))
}

fn check_composition(inputs: &[Arc<Entity>], is_component: bool, verdict: &mut Verdict) -> Result<()> {
    let (whole, model) = (verdict.result()?, verdict.after.model);
    let moved: Vec<_> = inputs.iter().filter_map(|old| Some((old, model.get(old.id)?))).collect();
    let is_preserved = |(old, new): &(&Arc<Entity>, &Arc<Entity>)| {
        (&old.body, &old.properties, old.placement) == (&new.body, &new.properties, whole.placement * new.placement)
    };
    verdict.holds("input_pids_alive", moved.len() == inputs.len());
    verdict.holds("input_parent_definition", moved.iter().all(|(_, new)| new.parent == model.holder(whole)));
    let name = if is_component { "component_children_exact" } else { "group_children_exact" };
    verdict.same(name, inputs.iter().map(|input| input.id).collect::<Ids>(), verdict.after.member_ids(whole));
    verdict.holds("input_semantics_preserved", moved.iter().all(is_preserved));
    let parts = inputs.iter().map(|input| verdict.before.measures(input)).collect::<Result<Vec<_>>>()?;
    let actual = verdict.after.bounds(whole)?;
    let expected = parts.into_iter().flatten().map(|part| part.bounds).reduce(Bounds::union).unwrap_or(actual);
    verdict.point("composition_bounds_min", expected.min, actual.min);
    verdict.point("composition_bounds_max", expected.max, actual.max);
    if is_component {
        let parent = moved.first().and_then(|(_, new)| new.parent).map(|parent| verdict.after.guid(parent));
        verdict.same("component_definition_guid", parent, verdict.after.definition_guid(whole));
    }
    verdict.result_is_new("result_is_new");
    Ok(())
}

pub fn place_instance(params: Params, view: &View) -> Result<Plan> {
    let (guid, placement) = (params.text("definition_guid")?.to_owned(), params.matrix("matrix")?);
    let definition = view.definition(&guid)?.clone();
    ensure(definition.body == Body::Definition, "unsupported_object_type", || {
        format!("that GUID belongs to {definition}, a group; copy it, or make it a component")
    })?;
    let given = json!({"definition": definition.id, "matrix": columns(placement, Unit::Mm)});
    let matrix = &params.values["matrix"];
    let implied =
        json!({"active_entity_delta": 1, "type": INSTANCE, "definition_guid": guid, "transformation": matrix});
    Ok(Plan::new([creating(view, "place_instance", given)], implied).checked(move |verdict| {
        let (instance, geometry) = (verdict.result()?, verdict.before.geometry_fingerprint(&definition));
        verdict.same("definition_guid", guid, verdict.after.definition_guid(instance));
        verdict.same("definition_geometry_preserved", geometry, verdict.after.geometry_fingerprint(&definition));
        verdict.same("definition_geometry_matches_state", geometry, verdict.after.geometry_fingerprint(instance));
        verdict.placement("transformation", placement, instance.placement);
        verdict.only_adds();
        Ok(())
    }))
}

pub fn make_unique(params: Params, view: &View) -> Result<Plan> {
    let old = view.editable(params.pid("persistent_id")?, &[INSTANCE])?.clone();
    let implied = json!({"active_entity_delta": 0, "type": INSTANCE});
    Ok(Plan::new([result("make_unique", json!({"target": old.id}))], implied).checked(move |verdict| {
        let (new, before, after) = (verdict.result()?, &verdict.before, &verdict.after);
        let (old_guid, guid) = (before.definition_guid(&old), after.definition_guid(new));
        let geometry = [before.geometry_fingerprint(&old), after.geometry_fingerprint(new)];
        let users = after.model.instances(after.definition(guid.as_deref().unwrap_or_default())?.id);
        let is_only_user = users.map(|user| user.id).eq([new.id]);
        verdict.same("persistent_id", old.id, new.id);
        verdict.holds("definition_guid_changed", guid != old_guid);
        verdict.holds("definition_guid_matches_state", is_only_user);
        verdict.same("definition_geometry_preserved", geometry[0], geometry[1]);
        verdict.affects(&[], &[old.id], &[]);
        Ok(())
    }))
}

pub fn place_asset(params: Params, view: &View) -> Result<Plan> {
    let (key, placement) = (params.name("asset_key")?, params.matrix("matrix")?);
    let step = creating(view, "place_asset", json!({"key": key, "matrix": columns(placement, Unit::Mm)}));
    let implied = json!({"active_entity_delta": 1, "type": INSTANCE, "transformation": params.values["matrix"]});
    Ok(Plan::new([step], implied).checked(move |verdict| {
        verdict.placement("asset_transform_exact", placement, verdict.result()?.placement);
        verdict.only_adds();
        Ok(())
    }))
}
