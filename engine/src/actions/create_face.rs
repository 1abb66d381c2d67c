use schemars::JsonSchema;
use semloop_contracts::{OpKind, Result};
use semloop_geometry::loose;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    figure::{self, Figure, Form, Grouping},
};
use crate::{request::Point, transaction::Scope};

/// A loose flat face with its edges. Inside another face it cuts a hole, as a window does in a wall.
#[derive(Deserialize, JsonSchema)]
pub struct CreateFace {
    /// The corners, anticlockwise as seen from the front.
    #[schemars(length(min = 3))]
    points: Vec<Point>,
}

impl Action for CreateFace {
    const EFFECT: Effect = Effect::ADDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Loose];

    fn example() -> Value {
        let params = json!({"points": [[0, 0, 0], [40, 0, 0], [40, 20, 0], [0, 20, 0]]});
        json!([{"action": "create_face", "params": params, "expect": {"area": 800}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let points = figure::points(self.points, scope)?;
        let area = loose::outline(vec![points.clone()]).area();
        Figure::through(points, Form::Filled(area)).plan(Grouping::LOOSE, scope)
    }
}
