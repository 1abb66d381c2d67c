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

/// Rounds edges, convex or concave.
#[derive(Deserialize, JsonSchema)]
pub struct Fillet {
    target: Target,
    /// All its keys must hold, and {} is all edges. The query `select` explains them, and shows what they pick.
    edges: EdgeSelector,
    radius: Length,
    /// Varies the radius evenly to this, from each edge's end with the lowest x, then y, then z.
    end_radius: Option<Length>,
}

const ROUND: Style = Style {
    name: "fillet",
    setback: |turn| (turn / 2.0).tan(),
    area: |turn| (turn / 2.0).tan() - turn / 2.0,
    depth: |turn| 1.0 / (turn / 2.0).cos() - 1.0,
};

impl Action for Fillet {
    const EFFECT: Effect = Effect::RESHAPES;
    const NEEDS: &'static [OpKind] = &[OpKind::Fillet];

    fn example() -> Value {
        let params = json!({"target": "plate", "edges": {"direction": [0, 0, 1], "count": 4}, "radius": 5});
        json!([example_plate(), {"action": "fillet", "params": params, "expect": {"volume_delta": -214.602}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let radius = scope.size("radius", self.radius)?;
        let end_radius = self.end_radius.map_or(Ok(radius), |end| scope.size("end_radius", end))?;
        let piece = Workpiece::of(&self.target, scope)?;
        let blend = Blend::new(ROUND, [radius, end_radius], &self.edges, &piece, scope)?;
        let [radius, end] = blend.sizes;
        let feature =
            Feature::Fillet { edges: blend.picked(&piece), radius, end_radius: (end != radius).then_some(end) };
        Ok(blend.plan(feature, piece))
    }
}
