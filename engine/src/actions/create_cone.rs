use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result, Solid};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::Maker};
use crate::{
    request::{Direction, Length, Point},
    transaction::Scope,
};

/// A cone, or a cone with its tip cut off.
#[derive(Deserialize, JsonSchema)]
pub struct CreateCone {
    /// At the base.
    radius: Length,
    /// At the top. Default 0, a point.
    top_radius: Option<Length>,
    height: Length,
    /// The centre of the base. Default [0, 0, 0].
    origin: Option<Point>,
    /// From the base to the top. Default [0, 0, 1].
    axis: Option<Direction>,
    #[serde(flatten)]
    maker: Maker,
}

impl Action for CreateCone {
    const EFFECT: Effect = Effect::MAKES;
    const NEEDS: &'static [OpKind] = &[OpKind::Cone];

    fn example() -> Value {
        json!([{"action": "create_cone", "params": {"name": "foot", "radius": 10, "top_radius": 6, "height": 12}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let radius = scope.size_or_zero("radius", self.radius)?;
        let top_radius = scope.size_or_zero("top_radius", self.top_radius.unwrap_or_default())?;
        if radius.max(top_radius) == 0.0 {
            return Err(ErrorKind::InvalidArgument.because("`radius` and `top_radius` cannot both be zero"));
        }
        let height = scope.size("height", self.height)?;
        let axis = scope.direction("axis", self.axis.unwrap_or(Direction::Z))?;
        let origin = scope.point("origin", self.origin.unwrap_or_default())?;
        self.maker.plan(scope, origin, |origin| {
            if (radius - top_radius).abs() <= 1e-9 * radius {
                Solid::Cylinder { origin, axis, radius, height }
            } else {
                Solid::Cone { origin, axis, radius, top_radius, height }
            }
        })
    }
}
