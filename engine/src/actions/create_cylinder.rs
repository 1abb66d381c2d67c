use schemars::JsonSchema;
use semloop_contracts::{OpKind, Result, Solid};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::Maker};
use crate::{
    request::{Direction, Length, Point},
    transaction::Scope,
};

/// A cylinder.
#[derive(Deserialize, JsonSchema)]
pub struct CreateCylinder {
    radius: Length,
    height: Length,
    /// The centre of the base. Default [0, 0, 0].
    origin: Option<Point>,
    /// From the base to the top. Default [0, 0, 1].
    axis: Option<Direction>,
    #[serde(flatten)]
    maker: Maker,
}

impl Action for CreateCylinder {
    const EFFECT: Effect = Effect::MAKES;
    const NEEDS: &'static [OpKind] = &[OpKind::Cylinder];

    fn example() -> Value {
        let params = json!({"name": "pin", "radius": 3, "height": 20, "origin": [0, 5, 5], "axis": [1, 0, 0]});
        json!([{"action": "create_cylinder", "params": params, "expect": {"volume": 565.487}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (radius, height) = (scope.size("radius", self.radius)?, scope.size("height", self.height)?);
        let axis = scope.direction("axis", self.axis.unwrap_or(Direction::Z))?;
        let origin = scope.point("origin", self.origin.unwrap_or_default())?;
        self.maker.plan(scope, origin, |origin| Solid::Cylinder { origin, axis, radius, height })
    }
}
