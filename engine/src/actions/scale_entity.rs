use glam::{DMat3, DVec3};
use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result};
use semloop_geometry::transform;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate, placing};
use crate::{
    request::{Point, Target},
    transaction::Scope,
};

/// Scales an entity along the axes.
#[derive(Deserialize, JsonSchema)]
pub struct ScaleEntity {
    target: Target,
    /// One positive factor, or one each for X, Y and Z.
    #[schemars(extend("x-holds" = "number"))]
    factors: Factors,
    /// The point that stays put. Default: the centre of the bounds.
    origin: Option<Point>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Factors {
    Uniform(f64),
    Each([f64; 3]),
}

impl Action for ScaleEntity {
    const EFFECT: Effect = Effect::MOVES;
    const NEEDS: &'static [OpKind] = &[OpKind::Place];

    fn example() -> Value {
        let params = json!({"target": "plate", "factors": [2, 1, 1], "origin": [0, 0, 0]});
        json!([example_plate(), {"action": "scale_entity", "params": params, "expect": {"bounds_max": [80, 20, 10]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let factors = match self.factors {
            Factors::Uniform(factor) => DVec3::splat(factor),
            Factors::Each(factors) => DVec3::from(factors),
        };
        if factors.min_element() <= 0.0 {
            return Err(ErrorKind::InvalidArgument
                .because("`factors` must be positive")
                .with_hint("To flip a part, use `mirror_entity`."));
        }
        let entity = scope.movable(&self.target)?;
        let center = scope.measures(&entity)?.map_or(entity.placement.translation, |measures| measures.bounds.center());
        let origin = self.origin.map_or(Ok(center), |origin| scope.point("origin", origin))?;
        Ok(placing::transformed(&entity, transform::about(origin, DMat3::from_diagonal(factors))))
    }
}
