//! What all makers share: a shape becomes a new solid, or is combined with one that exists.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use schemars::JsonSchema;
use semloop_contracts::{BooleanOp, EntityId, ErrorKind, HostOp, Properties, Result, Solid};
use semloop_geometry::{
    instances::{self, Idle},
    rigid,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{datum::Frame, pattern::Pattern};
use crate::{actions::Plan, model::Entity, request::Target, transaction::Scope};

#[derive(Deserialize, JsonSchema)]
pub struct Maker {
    /// Makes a new solid with this name. Give either this, or `target` and `operation`.
    name: Option<String>,
    /// The solid to change. It keeps its id.
    target: Option<Target>,
    /// How the shape is combined with `target`.
    operation: Option<BooleanOp>,
    /// Repeats the shape on `target`.
    pattern: Option<Pattern>,
}

/// Where a maker's shape goes.
pub enum Destination {
    New { name: String },
    Existing { target: Arc<Entity>, operation: BooleanOp, instances: Vec<DAffine3> },
}

impl Maker {
    /// Whose coordinates the shape is given in.
    pub fn frame(&self, scope: &Scope) -> Result<Frame> {
        self.target.as_ref().map_or(Ok(scope.context()), |target| Ok(scope.solid(target)?.parent))
    }

    /// `solid` gives the shape at a point. A new entity has it at zero and `anchor` as its placement, so that
    /// equal parts share one shape.
    pub fn plan(self, scope: &mut Scope, anchor: DVec3, solid: impl FnOnce(DVec3) -> Solid) -> Result<Plan> {
        match self.destination(scope)? {
            Destination::New { name } => Ok(create(Some(name), solid(DVec3::ZERO), anchor, scope)?.into()),
            existing => existing.plan(vec![solid(anchor)], scope),
        }
    }

    pub fn destination(self, scope: &mut Scope) -> Result<Destination> {
        match self {
            Self { name: Some(name), target: None, operation: None, pattern: None } => {
                Ok(Destination::New { name: scope.free_name(name)? })
            }
            Self { name: None, target: Some(target), operation: Some(operation), pattern } => {
                let target = scope.solid(&target)?;
                let instances = Pattern::instances(pattern, 1, target.parent, scope)?;
                Ok(Destination::Existing { target, operation, instances })
            }
            Self { target: None, pattern: Some(_), .. } => Err(ErrorKind::InvalidArgument
                .because("`pattern` needs `target` and `operation`")
                .with_hint("For separate solids, make one and use `linear_array` or `radial_array`.")),
            _ => Err(ErrorKind::InvalidArgument
                .because("give either `name`, or both `target` and `operation`")
                .with_hint(
                    "`name` makes a new solid. `target` with `operation` (union, difference or intersect) changes one.",
                )),
        }
    }
}

impl Destination {
    /// The shape is the union of `parts`, of which there is at least one.
    pub fn plan(self, mut parts: Vec<Solid>, scope: &mut Scope) -> Result<Plan> {
        match self {
            Self::New { name } => {
                let plan = Plan::from(create(Some(name), parts.remove(0), DVec3::ZERO, scope)?);
                let join =
                    HostOp::Combine { target: plan.result[0], operation: BooleanOp::Union, tools: parts.clone() };
                Ok(if parts.is_empty() { plan } else { plan.followed_by(|_| Ok(join.into())) })
            }
            Self::Existing { target, operation, instances } => {
                if instances.len() > 1 {
                    refuse_idle(&target, operation, &parts, &instances, scope)?;
                    let copies = instances.iter().flat_map(|at| parts.iter().map(|part| rigid::moved(part, at)));
                    parts = copies.collect::<Result<_>>()?;
                }
                Ok(HostOp::Combine { target: target.id, operation, tools: parts }.into())
            }
        }
    }
}

pub fn create(name: Option<String>, solid: Solid, anchor: DVec3, scope: &mut Scope) -> Result<HostOp> {
    let (properties, placement) = (Properties { name, ..Properties::default() }, DAffine3::from_translation(anchor));
    Ok(HostOp::Create { id: scope.new_id()?, solid, placement, properties })
}

/// Combines a solid with a sibling that was made for the purpose, and deletes that.
pub fn use_up(tool: EntityId, target: EntityId, operation: BooleanOp) -> Plan {
    let mut plan = Plan::from(HostOp::CombineWith { target, operation, tool });
    plan.operations.push(HostOp::Delete { id: tool });
    plan
}

fn refuse_idle(
    target: &Entity,
    operation: BooleanOp,
    parts: &[Solid],
    instances: &[DAffine3],
    scope: &mut Scope,
) -> Result<()> {
    let (mesh, error) = scope.placed_mesh(target)?;
    let (at, what) = match instances::first_idle((&mesh, error), operation, parts, instances)? {
        None => {
            scope.checks().holds("each_instance_has_effect", true);
            return Ok(());
        }
        Some(Idle::Misses(at)) if operation == BooleanOp::Union => (at, format!("adds nothing to {target}")),
        Some(Idle::Misses(at)) => (at, format!("meets no material of {target}")),
        Some(Idle::Repeats { copy, earlier }) => (copy, format!("lies on instance {}", earlier + 1)),
    };
    Err(ErrorKind::NoEffect.because(format!("instance {} of {} {what}", at + 1, instances.len())).with_hint(
        "A pattern's counts include the original, which is instance 1. The first of two `steps` runs fastest.",
    ))
}

/// The step that examples start from.
pub fn example_plate() -> Value {
    json!({"action": "create_box", "params": {"name": "plate", "dimensions": [40, 20, 10]}})
}
