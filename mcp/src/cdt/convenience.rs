//! The tools that stand for one action, and work out its `params` and `expect` themselves.

use glam::{DAffine3, DMat3};
use semloop_geometry::transform::{about, reflection, turn};
use serde_json::{Value, json};

use super::{
    failure::Result,
    params::{Params, columns},
    state::merged,
    view::View,
};

/// From a tool's arguments to its action's `params`.
pub type Rewrite = fn(Params, &View) -> Result<Value>;

#[derive(Clone, Copy)]
pub struct Convenience {
    pub action: &'static str,
    /// If it reads `persistent_id` before anything else: the types that it accepts.
    pub reads: Option<&'static [&'static str]>,
    pub params: Rewrite,
}

pub const CAMERA: Convenience = Convenience {
    action: "camera_set",
    reads: None,
    params: |arguments, view| {
        Ok(merged(as_given(arguments, view)?, &json!({"up": view.camera().up, "fov": view.camera().fov})))
    },
};

pub fn as_given(arguments: Params, _: &View) -> Result<Value> {
    const SETTINGS: [&str; 5] = ["unit", "coordinate_space", "if_context", "if_match", "target_context"];
    let given = arguments.values.as_object().into_iter().flatten();
    Ok(given.filter(|(key, _)| !SETTINGS.contains(&key.as_str())).map(|(key, value)| (key, value.clone())).collect())
}

fn changed_by(change: DAffine3, arguments: Params, view: &View) -> Result<Value> {
    let entity = view.find(arguments.pid("persistent_id")?)?;
    Ok(json!({"persistent_id": entity.id, "matrix": columns(change * entity.placement, view.unit)}))
}

pub fn moved(arguments: Params, view: &View) -> Result<Value> {
    changed_by(DAffine3::from_translation(arguments.point("vector")?), arguments, view)
}

pub fn rotated(arguments: Params, view: &View) -> Result<Value> {
    let change = turn(arguments.point("axis_origin")?, arguments.direction("axis")?, arguments.number("degrees")?);
    changed_by(change, arguments, view)
}

pub fn scaled(arguments: Params, view: &View) -> Result<Value> {
    let origin = match arguments.has("origin") {
        true => arguments.point("origin")?,
        false => view.bounds(view.find(arguments.pid("persistent_id")?)?)?.center(),
    };
    changed_by(about(origin, DMat3::from_diagonal(arguments.triple("factors")?)), arguments, view)
}

pub fn mirrored(arguments: Params, view: &View) -> Result<Value> {
    let normal = arguments.direction("plane_normal")?;

    changed_by(reflection(arguments.point("plane_point")?, normal), arguments, view)
}
