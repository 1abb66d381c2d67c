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

/// Copies an entity, with its tag, material and hidden state.
#[derive(Deserialize, JsonSchema)]
pub struct CopyEntity {
    target: Target,
    /// Without it the copy keeps its source's name, and both must then be given by id.
    name: Option<String>,
    /// Moves the copy. Default: it lies on its source.
    vector: Option<Point>,
}

impl Action for CopyEntity {
    const EFFECT: Effect = Effect::ADDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Copy, OpKind::SetProperties];

    fn example() -> Value {
        let params = json!({"target": "plate", "name": "lid", "vector": [0, 0, 30]});
        json!([example_plate(), {"action": "copy_entity", "params": params, "expect": {"bounds_min": [0, 0, 30]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let source = scope.movable(&self.target)?;
        let name = self.name.map(|name| scope.free_name(name)).transpose()?;
        let change = DAffine3::from_translation(scope.point("vector", self.vector.unwrap_or_default())?);
        placing::copies(scope, &source, 1, name, |_| change)
    }
}
