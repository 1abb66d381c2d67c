use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result, Solid};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::Maker};
use crate::{
    request::{Direction, Length, Point},
    transaction::Scope,
};

/// A ring with a round section.
#[derive(Deserialize, JsonSchema)]
pub struct CreateTorus {
    /// From the axis to the middle of the tube.
    radius: Length,
    tube_radius: Length,
    /// Default [0, 0, 0].
    center: Option<Point>,
    /// Default [0, 0, 1].
    axis: Option<Direction>,
    #[serde(flatten)]
    maker: Maker,
}

impl Action for CreateTorus {
    const EFFECT: Effect = Effect::MAKES;
    const NEEDS: &'static [OpKind] = &[OpKind::Torus];

    fn example() -> Value {
        json!([{"action": "create_torus", "params": {"name": "seal", "radius": 12, "tube_radius": 1.5}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (radius, tube_radius) = (scope.size("radius", self.radius)?, scope.size("tube_radius", self.tube_radius)?);
        if tube_radius >= radius {
            return Err(ErrorKind::InvalidGeometry
                .because("`tube_radius` must be less than `radius`, or the ring passes through itself")
                .with_hint("`radius` runs from the axis to the middle of the tube."));
        }
        let axis = scope.direction("axis", self.axis.unwrap_or(Direction::Z))?;
        let center = scope.point("center", self.center.unwrap_or_default())?;
        self.maker.plan(scope, center, |center| Solid::Torus { center, axis, radius, tube_radius })
    }
}
