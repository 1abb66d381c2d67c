//! What all makers share: a shape becomes a new solid, or is combined with one that exists.

use glam::{DAffine3, DVec3};
use schemars::JsonSchema;
use semloop_contracts::{BooleanOp, ErrorKind, HostOp, Properties, Result, Solid};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Plan, datum::Frame};
use crate::{request::Target, transaction::Scope};

#[derive(Deserialize, JsonSchema)]
pub struct Maker {
    /// Makes a new solid with this name. Give either this, or `target` and `operation`.
    name: Option<String>,
    /// The solid to change. It keeps its id.
    target: Option<Target>,
    /// How the shape is combined with `target`.
    operation: Option<BooleanOp>,
}

impl Maker {
    /// Whose coordinates the shape is given in.
    pub fn frame(&self, scope: &Scope) -> Result<Frame> {
        self.target.as_ref().map_or(Ok(scope.context()), |target| Ok(scope.solid(target)?.parent))
    }

    /// `solid` gives the shape at a point. A new entity has it at zero and `anchor` as its placement, so that
    /// equal parts share one shape.
    pub fn plan(self, scope: &mut Scope, anchor: DVec3, solid: impl FnOnce(DVec3) -> Solid) -> Result<Plan> {
        Ok(Plan::from(match self {
            Self { name: Some(name), target: None, operation: None } => HostOp::Create {
                properties: Properties { name: Some(scope.free_name(name)?), ..Properties::default() },
                id: scope.new_id()?,
                solid: solid(DVec3::ZERO),
                placement: DAffine3::from_translation(anchor),
            },
            Self { name: None, target: Some(target), operation: Some(operation) } => {
                HostOp::Combine { target: scope.solid(&target)?.id, operation, tools: vec![solid(anchor)] }
            }
            _ => {
                return Err(ErrorKind::InvalidArgument.because("give either `name`, or both `target` and `operation`").with_hint(
                    "`name` makes a new solid. `target` with `operation` (union, difference or intersect) changes one.",
                ));
            }
        }))
    }
}

/// The step that examples start from.
pub fn example_plate() -> Value {
    json!({"action": "create_box", "params": {"name": "plate", "dimensions": [40, 20, 10]}})
}
