use glam::DAffine3;
use schemars::JsonSchema;
use semloop_contracts::{OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate, placing};
use crate::{
    request::{Point, Target},
    transaction::Scope,
};

/// Moves an entity by a vector.
#[derive(Deserialize, JsonSchema)]
pub struct MoveEntity {
    target: Target,
    vector: Point,
}

impl Action for MoveEntity {
    const EFFECT: Effect = Effect::MOVES;
    const NEEDS: &'static [OpKind] = &[OpKind::Place];

    fn example() -> Value {
        let params = json!({"target": "plate", "vector": [0, 0, 5]});
        json!([example_plate(), {"action": "move_entity", "params": params, "expect": {"bounds_min": [0, 0, 5]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let change = DAffine3::from_translation(scope.point("vector", self.vector)?);
        Ok(placing::transformed(&*scope.movable(&self.target)?, change))
    }
}
