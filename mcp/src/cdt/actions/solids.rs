//! Actions that make a container of faces.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use glam::{DAffine3, DVec3};
use semloop_contracts::{Body, EntityId, Unit};
use semloop_engine::model::Entity;
use semloop_geometry::loose;
use serde_json::{Value, json};

use super::{Plan, creating, labelled, result, step};
use crate::cdt::{
    failure::{Result, ensure, failure},
    params::{Params, columns, integer},
    verdict::{Ids, Verdict},
    view::{CONTAINERS, View},
};

pub fn create_box(params: Params, view: &View) -> Result<Plan> {
    const FACES: [[u8; 4]; 6] = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    let (name, size) = (params.name("name")?, params.point("dimensions")?);
    let origin = if params.has("origin") { params.point("origin")? } else { DVec3::ZERO };
    ensure(size.min_element() > 0.0, "invalid_argument", || "`dimensions` must be positive".to_owned())?;
    let corner = |index: u8| size * DVec3::from_array([1, 2, 4].map(|bit| f64::from(index & bit != 0)));
    let points: Vec<_> = (0..8).map(corner).collect();
    let matrix = columns(DAffine3::from_translation(origin), Unit::Mm);
    let steps = [
        labelled("faces", creating(view, "create_faces", json!({"points": points, "faces": FACES}))),
        result("create_component", json!({"targets": ["$faces"], "convert": true, "definition_name": name})),
        step("transform_entity", json!({"target": "$result", "matrix": matrix})),
    ];
    Ok(Plan::new(steps, Value::Null))
}

pub fn extrude(params: Params, view: &View) -> Result<Plan> {
    let (face, distance) = (view.editable(params.pid("persistent_id")?, &["Face"])?, params.distance("distance")?);
    let extrusion = result("extrude_face", json!({"target": face.id, "distance": distance}));
    Ok(Plan::new([extrusion], Value::Null).named(params.optional_name("group_name")?))
}

pub fn mesh(params: Params, view: &View) -> Result<Plan> {
    let (name, points) = (params.has("name").then(|| params.name("name")).transpose()?, params.points("points", 3)?);
    let index = |value| usize::try_from(integer(value)?).ok().filter(|index| *index < points.len());
    let faces: Vec<Vec<usize>> = params.read("faces", "lists of at least 3 indexes into `points`", |faces| {
        let faces = faces.as_array().filter(|faces| !faces.is_empty())?.iter();
        faces.map(|face| face.as_array().filter(|face| face.len() >= 3)?.iter().map(index).collect()).collect()
    })?;
    let distinct: HashSet<_> = points.iter().copied().map(loose::key).collect();
    ensure(distinct.len() == points.len(), "invalid_geometry", || "a point is repeated".to_owned())?;
    let mut seen = HashSet::new();
    for (at, face) in faces.iter().enumerate() {
        let corners = BTreeSet::from_iter(face);
        ensure(corners.len() == face.len(), "invalid_geometry", || format!("face {at} repeats an index"))?;
        ensure(seen.insert(corners), "invalid_geometry", || format!("face {at} repeats an earlier face"))?;
    }
    let given = [points.len(), faces.len()];
    let implied = json!({"active_entity_delta": 1, "type": "Group", "vertex_count": given[0], "face_count": given[1]});
    let plan = Plan::new([creating(view, "create_faces", json!({"points": points, "faces": faces}))], implied);
    let used: HashSet<_> = faces.iter().flatten().collect();
    let unused = (0..points.len()).find(|index| !used.contains(index));
    let late_fault = unused.map(|index| failure("invalid_geometry", format!("no face uses point {index}")));
    Ok(Plan { late_fault, ..plan }.named(name.as_deref()).checked(move |verdict| {
        let counts = verdict.after.counts(verdict.result()?)?;
        let made = [counts.vertex_count, counts.face_count];
        ensure(made == given, "invalid_geometry", || {
            format!("the mesh has {made:?} vertices and faces, not {given:?}")
        })?;
        verdict.only_adds();
        Ok(())
    }))
}

/// A solid of the open context, and its volume.
pub fn operand<'a>(view: &View<'a>, pid: i64) -> Result<(&'a Arc<Entity>, f64)> {
    let entity = view.active(pid, CONTAINERS)?;
    let volume = view.volume(entity);
    ensure(volume.is_some(), "non_manifold_operand", || format!("{entity} is not a closed solid"))?;
    Ok((entity, volume.unwrap_or_default()))
}

pub fn boolean(params: Params, view: &View) -> Result<Plan> {
    let pids = [params.pid("tool_pid")?, params.pid("target_pid")?];
    let operation = params.read("operation_type", "union, difference or intersect", |given| {
        ["union", "difference", "intersect"].into_iter().find(|known| given == known)
    })?;
    ensure(pids[0] != pids[1], "invalid_argument", || "the tool and the target are the same entity".to_owned())?;
    let [(tool, a), (target, b)] = [operand(view, pids[0])?, operand(view, pids[1])?];
    let mut steps = Vec::new();
    let [cutter, solid] = [("tool", tool), ("target", target)].map(|(label, entity)| {
        if entity.shape().is_some() {
            return json!(entity.id);
        }
        steps.push(labelled(label, step("to_solid", json!({"target": entity.id}))));
        json!(format!("${label}"))
    });
    let mut combine = step("boolean_operation", json!({"target": solid, "tool": cutter, "operation": operation}));
    combine["expect"] = json!({"solids": {"min": 1}});
    steps.extend([combine, result("to_faces", json!({"target": solid}))]);

    let (least, most) = match operation {
        "union" => (a.max(b), a + b),
        "difference" => (0.0, b),
        _ => (0.0, a.min(b)),
    };
    // A curved solid from the default tools becomes flat faces, which lose or gain a little volume.
    let is_curved = [tool, target].iter().any(|operand| operand.shape().is_some());
    let slack = 1e-6 * Unit::In.mm().powi(3) + (a + b) * if is_curved { 0.005 } else { 1e-9 };
    let (tool, target) = (tool.id, target.id);
    Ok(Plan::new(steps, json!({"active_entity_delta": -1, "type": "Group", "manifold": true})).checked(
        move |verdict| {
            verdict.same("tool_consumed", false, verdict.is_alive(tool));
            verdict.same("target_consumed", false, verdict.is_alive(target));
            verdict.result_is_new("result_is_new");
            let volume = verdict.after.volume(verdict.result()?);
            let fits = volume.is_some_and(|volume| volume > 0.0 && (least - slack..=most + slack).contains(&volume));
            verdict.row("action.volume_relation", operation, volume.map(|it| verdict.after.unit.report(it, 3)), fits);
            Ok(())
        },
    ))
}

pub fn edge_length(entity: &Entity) -> f64 {
    if let Body::Edge([start, end]) = entity.body { start.distance(end) } else { 0.0 }
}

pub fn sweep(params: Params, view: &View) -> Result<Plan> {
    let face = view.editable(params.pid("face_pid")?, &["Face"])?;
    let path = params.pids("path_pids")?.into_iter().map(|pid| view.editable(pid, &["Edge"]).map(|edge| edge.id));
    let path = path.collect::<Result<Vec<_>>>()?;
    let outline = if let Body::Face(face) = &face.body { face.edges.clone() } else { Vec::new() };
    let delta = -((outline.len() + path.len()) as i64);
    let steps = [result("sweep_face", json!({"target": face.id, "path": path}))];
    let (face, inputs) = (face.id, [vec![face.id], outline, path].concat());
    let implied = json!({"active_entity_delta": delta, "type": "Group", "manifold": true});
    Ok(Plan::new(steps, implied).checked(move |verdict| check_sweep(face, &inputs, verdict)))
}

fn check_sweep(face: EntityId, inputs: &[EntityId], verdict: &mut Verdict) -> Result<()> {
    let (group, before, after) = (verdict.result()?, verdict.before.model, verdict.after.model);
    let (kept, consumed): (Vec<_>, Vec<_>) = inputs.iter().copied().partition(|id| verdict.is_alive(*id));
    let is_inside = |id: &EntityId| after.get(*id).is_some_and(|input| input.parent == Some(group.id));
    let members = Ids::from_iter(verdict.after.member_ids(group));
    let kept_length = |id: &EntityId| {
        let [old, new] = [before, after].map(|model| model.get(*id).map_or(0.0, |edge| edge_length(edge)));
        (old - new).abs() <= 1e-6
    };
    verdict.holds("profile_accounted", consumed.contains(&face) || is_inside(&face));
    verdict.holds("no_collateral_consumed", verdict.affected.deleted.iter().all(|id| inputs.contains(id)));
    verdict.holds("inputs_reparented", kept.iter().all(is_inside));
    verdict.holds("sweep_children_cover_inputs", kept.iter().all(|id| members.contains(id)));
    verdict.holds("lengths_preserved", kept.iter().all(kept_length));
    verdict.same("sweep_manifold", true, verdict.after.manifold(group));
    verdict.holds("sweep_volume_positive", verdict.after.volume(group).is_some_and(|volume| volume > 0.0));
    verdict.result_is_new("result_is_new");
    verdict.affects(&[group.id], &kept, &consumed);
    Ok(())
}
