//! Actions on tags, materials, the camera and scenes.

use std::sync::Arc;

use semloop_contracts::Properties;
use semloop_engine::model::Entity;
use serde_json::json;

use super::{Plan, result, step};
use crate::cdt::{
    failure::{Result, ensure},
    params::{Params, numbers},
    state::{DEFAULT_TAG, fingerprinted},
    verdict::Verdict,
    view::{CONTAINERS, View, require_type, type_name},
};

pub const PAINTABLE: &[&str] = &["Group", "ComponentInstance", "Face"];

/// `applied` adds the action's own row. To assign what an entity already has is no fault, and modifies nothing.
fn assigning(
    plan: Plan,
    old: &Arc<Entity>,
    wanted: Properties,
    applied: impl FnOnce(&Properties, &mut Verdict) + Send + 'static,
) -> Plan {
    let old = old.clone();
    plan.checked(move |verdict| {
        let new = verdict.result()?;
        verdict.same("assign_same_pid", old.id, new.id);
        applied(&new.properties, verdict);
        let geometry = verdict.before.geometry_fingerprint(&old);
        verdict.same("geometry_preserved", geometry, verdict.after.geometry_fingerprint(new));
        verdict.placement("transform_unchanged", old.placement, new.placement);
        verdict.affects(&[], Some(old.id).filter(|_| wanted != old.properties).as_slice(), &[]);
        Ok(())
    })
}

pub fn tag(params: Params, view: &View) -> Result<Plan> {
    let (entity, name) = (view.editable(params.pid("persistent_id")?, CONTAINERS)?, params.name("tag")?);
    let tag = Some(name.clone()).filter(|name| name != DEFAULT_TAG);
    ensure(tag.is_none() || view.model.tables().tags.contains(&name), "tag_not_found", || {
        format!("there is no tag {name:?}")
    })?;
    let steps = [result("set_properties", json!({"target": entity.id, "tag": tag.as_deref().unwrap_or_default()}))];
    let plan = Plan::new(steps, json!({"active_entity_delta": 0, "tag": name}));
    Ok(assigning(plan, entity, Properties { tag, ..entity.properties.clone() }, move |new, verdict| {
        verdict.same("tag_applied", name, new.tag.as_deref().unwrap_or(DEFAULT_TAG));
    }))
}

pub fn material(params: Params, view: &View) -> Result<Plan> {
    let (entity, name) = (view.editable(params.pid("persistent_id")?, PAINTABLE)?, params.name("material")?);
    let side = params.read("side", "front, back or both", |given| {
        ["both", "front", "back"].into_iter().find(|side| given == side || given.is_null())
    })?;
    if side != "both" {
        require_type(entity, &["Face"])?;
    }
    view.material_state(&name)?;
    let (front, back) = (side != "back", side != "front" && type_name(entity) == "Face");
    let (mut given, mut wanted) = (json!({"target": entity.id}), entity.properties.clone());
    if front {
        (given["material"], wanted.material) = (json!(name), Some(name.clone()));
    }
    if back {
        (given["back_material"], wanted.back_material) = (json!(name), Some(name.clone()));
    }
    let plan = Plan::new([result("set_properties", given)], json!({"active_entity_delta": 0, "material": name}));
    Ok(assigning(Plan { about_back: !front, ..plan }, entity, wanted, move |new, verdict| {
        let mut painted = [(front, &new.material), (back, &new.back_material)].into_iter().filter(|side| side.0);
        let missed = painted.find(|(_, material)| material.as_ref() != Some(&name));
        verdict.same("material_applied", &name, missed.map_or(Some(&name), |(_, material)| material.as_ref()));
    }))
}

pub fn texture(params: Params, view: &View) -> Result<Plan> {
    let (name, key) = (params.name("material")?, params.name("texture_key")?);
    let size = [params.size("width")?, params.size("height")?];
    view.material_state(&name)?;
    let given = json!({"name": name, "texture": {"key": key, "width": size[0], "height": size[1]}});
    let plan = Plan::new([step("set_material", given)], json!({"active_entity_delta": 0, "material": name}));
    let described = name.clone();
    Ok(plan.described(move |verdict| verdict.after.material_state(&described)).checked(move |verdict| {
        let state = verdict.after.material_state(&name)?;
        let wanted = size.map(|length| verdict.after.unit.report(length, 1));
        verdict.near(
            "texture_dims_exact",
            wanted,
            [&state["texture_width"], &state["texture_height"]],
            verdict.slack(1),
        );
        verdict.same("texture_material_same", name, &state["material"]);
        verdict.affects(&[], &[], &[]);
        Ok(())
    }))
}

pub fn camera(params: Params, view: &View) -> Result<Plan> {
    let (eye, target, up) = (params.point("eye")?, params.point("target")?, params.direction("up")?);
    let fov = params.number("fov")?;
    ensure(eye != target, "invalid_argument", || "`eye` and `target` are the same point".to_owned())?;
    ensure(fov > 0.0 && fov < 180.0, "invalid_argument", || "`fov` must be between 0 and 180".to_owned())?;
    let [shown_eye, shown_target] = [eye, target].map(|point| view.unit.report_point(point));
    let implied =
        json!({"active_entity_delta": 0, "camera_eye": shown_eye, "camera_target": shown_target, "camera_fov": fov});
    let plan = Plan::new([step("set_camera", json!({"eye": eye, "target": target, "up": up, "fov": fov}))], implied);
    Ok(plan.described(|verdict| Ok(verdict.after.camera_state())).checked(move |verdict| {
        let camera = verdict.after.camera();
        let up = glam::DVec3::from_array(numbers(&verdict.after.camera_state()["up"]).unwrap_or_default());
        verdict.point("camera_eye_exact", eye, camera.eye);
        verdict.point("camera_target_exact", target, camera.target);
        verdict.holds("camera_up_orthogonal", up.is_normalized() && up.dot((target - eye).normalize()).abs() <= 1e-6);
        verdict.near("camera_fov_exact", fov, camera.fov, 1e-9);
        verdict.affects(&[], &[], &[]);
        Ok(())
    }))
}

pub fn scene(params: Params, view: &View) -> Result<Plan> {
    let (name, scenes) = (params.name("name")?, &view.model.tables().scenes);
    ensure(!scenes.contains_key(&name), "already_exists", || format!("there is a scene named {name:?}"))?;
    let (count, described) = (scenes.len() + 1, name.clone());
    let plan =
        Plan::new([step("create_scene", json!({"name": name}))], json!({"active_entity_delta": 0, "scene_name": name}));
    let describe = move |verdict: &Verdict| {
        let scenes = &verdict.after.model.tables().scenes;
        let name = scenes.get_key_value(&described).map(|(name, _)| name);
        Ok(fingerprinted(json!({"scene_name": name, "scene_count": scenes.len()})))
    };
    Ok(plan.described(describe).checked(move |verdict| {
        let scenes = &verdict.after.model.tables().scenes;
        verdict.holds("scene_created", scenes.contains_key(&name));
        verdict.same("scene_count_incremented", count, scenes.len());
        verdict.affects(&[], &[], &[]);
        Ok(())
    }))
}
