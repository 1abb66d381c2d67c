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

/// Edges through points. If closed and flat, they get a face.
#[derive(Deserialize, JsonSchema)]
pub struct CreatePolyline {
    #[schemars(length(min = 2))]
    points: Vec<Point>,
    /// Default false. True adds an edge from the last point to the first.
    closed: Option<bool>,
    #[serde(flatten)]
    grouping: Grouping,
}

impl Action for CreatePolyline {
    const EFFECT: Effect = Effect::ADDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Loose, OpKind::Nest];

    fn example() -> Value {
        let params = json!({"points": [[0, 0, 0], [30, 0, 0], [0, 40, 0]], "closed": true, "name": "gusset"});
        json!([{"action": "create_polyline", "params": params, "expect": {"area": 600}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let face = loose::outline(vec![figure::points(self.points, scope)?]);
        let form = match self.closed {
            Some(true) if loose::off_flat(&face) <= loose::FLAT => Form::Filled(face.area()),
            Some(true) => Form::Closed,
            _ => Form::Open,
        };
        Figure::through(face.loops.concat(), form).plan(self.grouping, scope)
    }
}
