use schemars::JsonSchema;
use semloop_contracts::{HostOp, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate, placing};
use crate::{request::Target, transaction::Scope};

/// Sets an entity's placement outright, so that doing it twice changes nothing more.
#[derive(Deserialize, JsonSchema)]
pub struct TransformEntity {
    target: Target,
    /// Column-major, with the translation in items 12 to 14. It replaces the `matrix` of `get_entity_state`,
    /// which for a new primitive is the translation to its `origin` or `center`.
    matrix: [f64; 16],
}

impl Action for TransformEntity {
    const EFFECT: Effect = Effect::ASSIGNS;
    const NEEDS: &'static [OpKind] = &[OpKind::Place];

    fn example() -> Value {
        let params = json!({"target": "plate", "matrix": [0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 100, 0, 0, 1]});
        json!([example_plate(), {"action": "transform_entity", "params": params, "expect": {"bounds_min": [80, 0, 0]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let placement = placing::from_matrix(&self.matrix, **scope)?;
        Ok(HostOp::Place { id: scope.movable(&self.target)?.id, placement }.into())
    }
}
