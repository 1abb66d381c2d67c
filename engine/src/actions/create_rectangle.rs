use schemars::JsonSchema;
use semloop_contracts::{OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    figure::{self, Figure, Form, Grouping},
};
use crate::{
    request::{Direction, Length, Point},
    transaction::Scope,
};

/// A rectangular face with its edges.
#[derive(Deserialize, JsonSchema)]
pub struct CreateRectangle {
    /// The corner from which width and height run.
    origin: Point,
    /// Along +X on a floor, and level on a wall.
    width: Length,
    /// Along +Y on a floor, and up on a wall.
    height: Length,
    /// Where the front points. Default +Z.
    normal: Option<Direction>,
    #[serde(flatten)]
    grouping: Grouping,
}

impl Action for CreateRectangle {
    const EFFECT: Effect = Effect::ADDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Loose, OpKind::Nest];

    fn example() -> Value {
        let params = json!({"origin": [0, 0, 0], "width": 40, "height": 20, "name": "panel"});
        json!([{"action": "create_rectangle", "params": params, "expect": {"area": 800}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (origin, [across, up]) = (scope.point("origin", self.origin)?, figure::axes(self.normal, scope)?);
        let (width, height) = (scope.size("width", self.width)?, scope.size("height", self.height)?);
        let points = vec![origin, origin + across * width, origin + across * width + up * height, origin + up * height];
        Figure { points, form: Form::Filled(width * height), length: 2.0 * (width + height) }.plan(self.grouping, scope)
    }
}
