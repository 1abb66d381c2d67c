use schemars::JsonSchema;
use semloop_contracts::{OpKind, Result, Solid};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::Maker};
use crate::{
    request::{Length, Point},
    transaction::Scope,
};

/// A sphere.
#[derive(Deserialize, JsonSchema)]
pub struct CreateSphere {
    radius: Length,
    /// Default [0, 0, 0].
    center: Option<Point>,
    #[serde(flatten)]
    maker: Maker,
}

impl Action for CreateSphere {
    const EFFECT: Effect = Effect::MAKES;
    const NEEDS: &'static [OpKind] = &[OpKind::Sphere];

    fn example() -> Value {
        json!([{"action": "create_sphere", "params": {"name": "ball", "radius": 5, "center": [0, 0, 5]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let radius = scope.size("radius", self.radius)?;
        let center = scope.point("center", self.center.unwrap_or_default())?;
        self.maker.plan(scope, center, |center| Solid::Sphere { center, radius })
    }
}
