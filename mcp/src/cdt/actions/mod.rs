//! The actions of `execute_geometry`. Each turns its parameters into engine steps and the checks on their outcome.

pub mod assigning;
mod composing;
mod copying;
mod drawing;
pub mod solids;
pub mod topology;

use serde_json::{Value, json};

use super::{
    failure::{Failure, Result, ensure, failure},
    params::Params,
    state::tombstone,
    verdict::Verdict,
    view::View,
};

type Check = Box<dyn FnOnce(&mut Verdict) -> Result<()> + Send>;
type Describe = Box<dyn FnOnce(&Verdict) -> Result<Value> + Send>;
pub type Planner = fn(Params, &View) -> Result<Plan>;

pub struct Plan {
    /// In millimetres. The step labelled `result` gives what the receipt is about.
    pub steps: Vec<Value>,
    /// The `expect` that the parameters imply. A convenience tool sends it.
    pub implied: Value,
    pub describe: Describe,
    pub check: Check,
    /// Whether `expect.material` is about the back of a face.
    pub about_back: bool,
    /// A fault that the contract finds only inside the transaction, and so reports in a rollback receipt.
    pub late_fault: Option<Failure>,
}

impl Plan {
    pub fn new(steps: impl IntoIterator<Item = Value>, implied: Value) -> Self {
        Self {
            steps: steps.into_iter().collect(),
            implied,
            describe: Box::new(|verdict| verdict.after.entity_state(verdict.result()?)),
            check: Box::new(|_| Ok(())),
            about_back: false,
            late_fault: None,
        }
    }

    pub fn checked(self, check: impl FnOnce(&mut Verdict) -> Result<()> + Send + 'static) -> Self {
        Self { check: Box::new(check), ..self }
    }

    pub fn described(self, describe: impl FnOnce(&Verdict) -> Result<Value> + Send + 'static) -> Self {
        Self { describe: Box::new(describe), ..self }
    }

    /// For an action that keeps or deletes an existing entity.
    fn about(self, entity: &semloop_engine::model::Entity) -> Self {
        let (id, gone) = (entity.id, tombstone(entity));
        self.described(move |verdict| verdict.after.model.get(id).map_or(Ok(gone), |it| verdict.after.entity_state(it)))
    }

    /// Names the result. SketchUp lets names repeat.
    fn named(mut self, name: Option<&str>) -> Self {
        let params = |name| json!({"target": "$result", "name": name, "any_name": true});
        self.steps.extend(name.map(|name| step("set_properties", params(name))));
        self
    }
}

pub fn step(action: &str, params: Value) -> Value {
    Value::from_iter([("action", action.into()), ("params", params)])
}

fn labelled(label: &str, mut step: Value) -> Value {
    step["as"] = json!(label);
    step
}

fn result(action: &str, params: Value) -> Value {
    labelled("result", step(action, params))
}

/// The step that makes the result in the open context.
pub fn creating(view: &View, action: &str, params: Value) -> Value {
    let mut step = result(action, params);
    if let Some(container) = view.path.last() {
        step["within"] = json!(container);
    }
    step
}

/// What `if_match` is about.
#[derive(Clone, Copy)]
pub enum Guard {
    Refused,
    /// The entity under this key of `params`.
    Entity(&'static str),
    /// A map that covers exactly the entities under these keys.
    Each(&'static [&'static str]),
    Definition,
    Camera,
}

pub struct Action {
    pub name: &'static str,
    pub plan: Planner,
    /// Its keys; `?` marks an optional one.
    pub params: &'static str,
    /// As [`super::expect::Expect::read`] takes it.
    pub expect: &'static str,
    pub guard: Guard,
    /// Whether faults in `params` are found before the transaction, and so give an envelope.
    pub preflight: bool,
    /// The kind for a step that the host fails.
    pub fails_as: &'static str,
}

const fn action(name: &'static str, plan: Planner, params: &'static str, expect: &'static str) -> Action {
    let guard = Guard::Entity("persistent_id");
    Action { name, plan, params, expect, guard, preflight: true, fails_as: "geometry_execution_failed" }
}

impl Action {
    const fn guard(self, guard: Guard) -> Self {
        Self { guard, ..self }
    }

    const fn unguarded(self) -> Self {
        self.guard(Guard::Refused)
    }

    const fn without_preflight(self) -> Self {
        Self { preflight: false, ..self }
    }

    const fn fails_as(self, fails_as: &'static str) -> Self {
        Self { fails_as, ..self }
    }

    pub fn prepare(&self, params: Params, view: &View) -> Result<Plan> {
        for key in params.values.as_object().into_iter().flat_map(|given| given.keys()) {
            ensure(self.params.split(' ').any(|word| word.trim_end_matches('?') == key), "invalid_argument", || {
                format!("`{}` has no parameter `{key:.64}`; it takes: {}", self.name, self.params)
            })?;
        }
        (self.plan)(params, view)
    }
}

const OPEN: &str = "active_entity_delta *";
const TYPED: &str = "active_entity_delta! type!";
const OUTLINE: &str = "active_entity_delta! type! edge_count vertex_count?";
const COMPOSED: &str = "active_entity_delta! type! child_persistent_ids!";
const ARRAY: &str = "active_entity_delta! count! type";
const DELETED: &str = "active_entity_delta! deleted! type?";
const INPUTS: Guard = Guard::Each(&["persistent_ids"]);

#[rustfmt::skip]
pub static ACTIONS: [Action; 30] = [
    action("create_box", solids::create_box, "name dimensions origin?", OPEN).unguarded().without_preflight(),
    action("create_face", topology::create_face, "points", OPEN).unguarded().without_preflight(),
    action("extrude_face_to_group", solids::extrude, "persistent_id distance group_name?", OPEN).without_preflight(),
    action("push_pull_topology_face", topology::push_pull, "persistent_id distance topology_closure_fingerprint", "type!"),
    action("delete_topology_entity", topology::delete, "persistent_id topology_closure_fingerprint", "deleted! type?")
        .fails_as("delete_failed"),
    action("transform_entity", copying::transform, "persistent_id matrix", "active_entity_delta! transformation! *")
        .without_preflight(),
    action("boolean_operation", solids::boolean, "tool_pid target_pid operation_type", "active_entity_delta! type! manifold! *")
        .guard(Guard::Entity("target_pid")).without_preflight().fails_as("boolean_failed"),
    action("delete_entity", copying::delete, "persistent_id", DELETED).fails_as("delete_failed"),
    action("group_entities", composing::group, "persistent_ids name?", COMPOSED).guard(INPUTS).fails_as("group_failed"),
    action("create_component", composing::component, "persistent_ids name?", COMPOSED)
        .guard(INPUTS).fails_as("component_failed"),
    action("place_instance", composing::place_instance, "definition_guid matrix",
        "active_entity_delta! type! definition_guid! transformation").guard(Guard::Definition).fails_as("component_failed"),
    action("make_unique", composing::make_unique, "persistent_id", TYPED).fails_as("component_failed"),
    action("copy_entity", copying::copy, "persistent_id", "active_entity_delta! type").fails_as("copy_failed"),
    action("linear_array", copying::linear_array, "persistent_id vector count", ARRAY).fails_as("copy_failed"),
    action("radial_array", copying::radial_array, "persistent_id axis_origin axis degrees count", ARRAY)
        .fails_as("copy_failed"),
    action("tag_assign", assigning::tag, "persistent_id tag", "active_entity_delta! tag type?").fails_as("assign_failed"),
    action("material_assign", assigning::material, "persistent_id material side?", "active_entity_delta! material type?")
        .fails_as("assign_failed"),
    action("create_polyline", drawing::polyline, "points closed", "active_entity_delta! type! edge_count? vertex_count?")
        .unguarded(),
    action("create_rectangle", drawing::rectangle, "origin width height normal", OUTLINE).unguarded(),
    action("create_circle", drawing::circle, "center normal radius segments", OUTLINE).unguarded(),
    action("create_arc", drawing::arc, "center normal radius start_degrees end_degrees segments", OUTLINE).unguarded(),
    action("create_polygon", drawing::polygon, "center normal radius sides", OUTLINE).unguarded(),
    action("create_mesh", solids::mesh, "name? points faces",
        "active_entity_delta! type! vertex_count! face_count! manifold? volume? bounds_min? bounds_max? bounds_size?")
        .unguarded(),
    action("sweep_profile", solids::sweep, "face_pid path_pids", "active_entity_delta type! manifold!")
        .guard(Guard::Each(&["face_pid", "path_pids"])).fails_as("sweep_failed"),
    action("place_asset", composing::place_asset, "asset_key matrix",
        "active_entity_delta! type! definition_name? transformation?").unguarded().fails_as("component_failed"),
    action("material_apply_texture", assigning::texture, "material texture_key width height", "active_entity_delta! material")
        .unguarded().fails_as("component_failed"),
    action("camera_set", assigning::camera, "eye target up fov", "active_entity_delta! camera_fov camera_eye? camera_target?")
        .guard(Guard::Camera).fails_as("camera_failed"),
    action("scene_create", assigning::scene, "name", "active_entity_delta! scene_name").unguarded().fails_as("scene_failed"),
    action("repair_reverse_face", topology::reverse_face, "persistent_id", TYPED).fails_as("repair_failed"),
    action("repair_erase_degenerate", topology::erase_degenerate, "persistent_id", DELETED).fails_as("repair_failed"),
];

pub fn find(name: &str) -> Result<&'static Action> {
    ACTIONS.iter().find(|action| action.name == name).ok_or_else(|| {
        let advice = semloop_engine::wording::did_you_mean(name, ACTIONS.iter().map(|action| action.name));
        failure("unsupported_geometry_action", format!("there is no action `{name:.64}`{advice}"))
    })
}
