//! The nine legacy tools. They work in inches, and reply without a receipt.

use std::sync::PoisonError;

use semloop_contracts::EntityId;
use serde_json::{Value, json};

use super::{
    Request,
    actions::{Plan, creating, solids, step, topology},
    failure::Result,
    params::Params,
    state::DEFAULT_TAG,
    verdict::Ids,
    view::{ANY_TYPE, View},
};

fn briefly(plan: Plan) -> Plan {
    plan.described(|verdict| Ok(verdict.after.brief(verdict.result()?)))
}

pub fn create_edge(params: Params, view: &View) -> Result<Plan> {
    let ends = json!({"start": params.point("start")?, "end": params.point("end")?});
    Ok(briefly(Plan::new([creating(view, "create_edge", ends)], Value::Null)))
}

pub fn create_face(params: Params, view: &View) -> Result<Plan> {
    topology::create_face(params, view).map(briefly)
}

pub fn create_box(params: Params, view: &View) -> Result<Plan> {
    solids::create_box(params, view).map(briefly)
}

pub fn delete(params: Params, view: &View) -> Result<Plan> {
    let entity = view.editable(params.pid("persistent_id")?, ANY_TYPE)?;
    let (id, action) = (entity.id, if entity.is_loose() { "delete_topology" } else { "delete_entity" });
    let plan = Plan::new([step(action, json!({"target": id}))], Value::Null);
    Ok(plan.described(move |verdict| Ok(json!({"deleted": !verdict.is_alive(id), "persistent_id": id}))))
}

pub fn push_pull(params: Params, view: &View) -> Result<Plan> {
    let (id, inches) = (view.editable(params.pid("persistent_id")?, &["Face"])?.id, params.number("distance")?);
    let plan =
        Plan::new([step("push_pull", json!({"target": id, "distance": params.distance("distance")?}))], Value::Null);
    Ok(plan.described(move |verdict| {
        Ok(json!({"source_persistent_id": id, "distance": inches, "source_valid": verdict.is_alive(id)}))
    }))
}

pub fn create_tag(params: Params, view: &View) -> Result<Plan> {
    let name = params.name("name")?;
    let created = name != DEFAULT_TAG && !view.model.tables().tags.contains(&name);
    let plan = Plan::new([step("set_tag", json!({"name": name}))], Value::Null);
    Ok(plan.described(move |_| Ok(json!({"name": name, "created": created}))))
}

pub fn create_material(params: Params, view: &View) -> Result<Plan> {
    let name = params.name("name")?;
    let color: Option<[u8; 3]> =
        params.read("color", "3 integers from 0 to 255", |given| serde_json::from_value(given.clone()).ok())?;
    let created = !view.model.tables().materials.contains_key(&name);
    Ok(Plan::new([step("set_material", json!({"name": name, "color": color}))], Value::Null).described(
        move |verdict| {
            Ok(json!({"name": name, "created": created, "color": verdict.after.material_state(&name)?["color"]}))
        },
    ))
}

/// Lends the selection, less what has left the top of the open document.
fn with_selection(request: &Request, work: impl FnOnce(Params, &View, &mut Ids) -> Result<Value>) -> Result<Value> {
    request.read(|params, view, context| {
        let (made_in, ids) = &mut *request.tools.selection.lock().unwrap_or_else(PoisonError::into_inner);
        ids.retain(|id| *made_in == context.id && view.active(id.0.into(), ANY_TYPE).is_ok());
        made_in.clone_from(&context.id);
        work(params, view, ids)
    })
}

pub fn select(request: &Request) -> Result<Value> {
    with_selection(request, |params, view, selection| {
        let chosen = params.pids("persistent_ids")?.into_iter().map(|pid| view.active(pid, ANY_TYPE).map(|it| it.id));
        let chosen = chosen.collect::<Result<Vec<EntityId>>>()?;
        selection.retain(|_| params.values["replace"] == false);
        selection.extend(chosen);
        let briefs: Vec<_> = selection.iter().filter_map(|id| view.model.get(*id)).map(|it| view.brief(it)).collect();
        Ok(json!({"selected_count": briefs.len(), "selected": briefs}))
    })
}

pub fn clear_selection(request: &Request) -> Result<Value> {
    with_selection(request, |_, _, selection| {
        Ok(json!({"cleared": std::mem::take(selection).len(), "selected_count": selection.len()}))
    })
}
