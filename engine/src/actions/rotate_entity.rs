use schemars::JsonSchema;
use semloop_contracts::{OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate, placing};
use crate::{
    request::{Degrees, Direction, Point, Target},
    transaction::Scope,
};

/// Turns an entity about an axis.
#[derive(Deserialize, JsonSchema)]
pub struct RotateEntity {
    target: Target,
    axis_origin: Point,
    axis: Direction,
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
        let turn = placing::rotation(scope.direction("axis", self.axis)?, degrees);
        let change = placing::about(scope.point("axis_origin", self.axis_origin)?, turn);
        Ok(placing::transformed(&*scope.movable(&self.target)?, change))
    }
}
