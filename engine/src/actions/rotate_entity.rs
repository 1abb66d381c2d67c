use schemars::JsonSchema;
use semloop_contracts::{OpKind, Result};
use semloop_geometry::transform;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, datum::AxisParams, maker::example_plate, placing};
use crate::{
    request::{Degrees, Target},
    transaction::Scope,
};

/// Turns an entity about an axis.
#[derive(Deserialize, JsonSchema)]
pub struct RotateEntity {
    target: Target,
    #[serde(flatten)]
    axis: AxisParams,
    /// Right-handed: anticlockwise when the axis points at you.
    degrees: Degrees,
}

impl Action for RotateEntity {
    const EFFECT: Effect = Effect::MOVES;
    const NEEDS: &'static [OpKind] = &[OpKind::Place];

    fn example() -> Value {
        let params = json!({"target": "plate", "axis_origin": [0, 0, 0], "axis": [0, 0, 1], "degrees": 90});
        json!([example_plate(), {"action": "rotate_entity", "params": params, "expect": {"bounds_min": [-20, 0, 0]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let degrees = scope.degrees("degrees", self.degrees, Degrees::ANY)?;
        let target = scope.movable(&self.target)?;
        let (origin, axis) = self.axis.resolve_in(target.parent, scope)?;
        Ok(placing::transformed(&target, transform::turn(origin, axis, degrees)))
    }
}
