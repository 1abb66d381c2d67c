use schemars::JsonSchema;
use semloop_contracts::{Feature, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    blending::{Blend, Style},
    maker::example_plate,
    reshaping::Workpiece,
};
use crate::{
    request::{Length, Target},
    selector::EdgeSelector,
    transaction::Scope,
};

/// Bevels edges, convex or concave.
#[derive(Deserialize, JsonSchema)]
pub struct Chamfer {
    target: Target,
    /// All its keys must hold, and {} is all edges. The query `select` explains them, and shows what they pick.
    edges: EdgeSelector,
    /// Along each of the two faces.
    distance: Length,
}

const BEVEL: Style =
    Style { name: "chamfer", setback: |_| 1.0, area: |turn| turn.sin() / 2.0, depth: |turn| (turn / 2.0).sin() };

impl Action for Chamfer {
    const EFFECT: Effect = Effect::RESHAPES;
    const NEEDS: &'static [OpKind] = &[OpKind::Chamfer];

    fn example() -> Value {
        let params = json!({"target": "plate", "edges": {"at_max": "z"}, "distance": 3});
        json!([example_plate(), {"action": "chamfer", "params": params, "expect": {"volume_delta": -504}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (distance, piece) = (scope.size("distance", self.distance)?, Workpiece::of(&self.target, scope)?);
        let blend = Blend::new(BEVEL, [distance; 2], &self.edges, &piece, scope)?;
        let feature = Feature::Chamfer { edges: blend.picked(&piece), distance: blend.sizes[0] };
        Ok(blend.plan(feature, piece))
    }
}
