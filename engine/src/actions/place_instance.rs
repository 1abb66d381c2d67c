use schemars::JsonSchema;
use semloop_contracts::{Body, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate, nesting, placing};
use crate::{
    request::{Point, Target},
    transaction::Scope,
};

/// Places another instance of a definition.
#[derive(Deserialize, JsonSchema)]
pub struct PlaceInstance {
    /// A definition's name or id, or any instance of it.
    definition: Target,
    /// Where the definition's origin goes. Default [0, 0, 0].
    origin: Option<Point>,
    /// In place of `origin`: 16 numbers, column-major.
    matrix: Option<[f64; 16]>,
    name: Option<String>,
}

impl Action for PlaceInstance {
    const EFFECT: Effect = Effect::ADDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Nest];

    fn example() -> Value {
        let params = json!({"definition": "shelf", "origin": [0, 0, 300], "name": "upper shelf"});
        json!([
            example_plate(),
            {"action": "create_component", "params": {"targets": ["plate"], "name": "shelf"}},
            {"action": "place_instance", "params": params, "expect": {"bounds_min": [0, 0, 300]}},
        ])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let definition = scope.definition(&self.definition)?;
        let placement = placing::from_origin_or_matrix(self.origin, self.matrix, **scope)?;
        let properties = nesting::named(self.name.map(|name| scope.free_name(name)).transpose()?);
        Ok(nesting::put(scope.new_id()?, scope.context(), placement, properties, Body::Instance(definition.id)).into())
    }
}
