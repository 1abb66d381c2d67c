use schemars::JsonSchema;
use semloop_contracts::{OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    figure::{Figure, Form, Grouping},
};
use crate::{request::Point, transaction::Scope};

/// A loose edge. If there is one between these points, that is the result.
#[derive(Deserialize, JsonSchema)]
pub struct CreateEdge {
    start: Point,
    end: Point,
}

impl Action for CreateEdge {
    const EFFECT: Effect = Effect::ADDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Loose];

    fn example() -> Value {
        let params = json!({"start": [0, 0, 0], "end": [30, 40, 0]});
        json!([{"action": "create_edge", "params": params, "expect": {"bounds_size": [30, 40, 0]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let points = vec![scope.point("start", self.start)?, scope.point("end", self.end)?];
        Figure::through(points, Form::Open).plan(Grouping::LOOSE, scope)
    }
}
