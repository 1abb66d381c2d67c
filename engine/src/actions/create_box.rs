use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{OpKind, Result, Solid};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    maker::{Maker, example_plate},
};
use crate::{request::Point, transaction::Scope};

/// A box along the axes.
#[derive(Deserialize, JsonSchema)]
pub struct CreateBox {
    /// The size along X, Y and Z.
    dimensions: Point,
    /// The lowest corner. Default [0, 0, 0].
    origin: Option<Point>,
    #[serde(flatten)]
    maker: Maker,
}

impl Action for CreateBox {
    const EFFECT: Effect = Effect::MAKES;
    const NEEDS: &'static [OpKind] = &[OpKind::Box];

    fn example() -> Value {
        let pocket =
            json!({"target": "plate", "operation": "difference", "dimensions": [10, 10, 4], "origin": [5, 5, 6]});
        json!([example_plate(), {"action": "create_box", "params": pocket, "expect": {"volume_delta": -400}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let [x, y, z] = self.dimensions.map(|side| scope.size("dimensions", side));
        let size = DVec3::new(x?, y?, z?);
        let origin = scope.point("origin", self.origin.unwrap_or_default())?;
        self.maker.plan(scope, origin, |origin| Solid::Box { origin, size })
    }
}
