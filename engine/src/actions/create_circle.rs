use schemars::JsonSchema;
use semloop_contracts::{OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    figure::{self, Circle, Form, Grouping},
};
use crate::transaction::Scope;

/// A circle of straight edges, with no face. `create_polygon` gives one with a face.
#[derive(Deserialize, JsonSchema)]
pub struct CreateCircle {
    #[serde(flatten)]
    circle: Circle,
    #[schemars(range(min = 3))]
    segments: usize,
    #[serde(flatten)]
    grouping: Grouping,
}

impl Action for CreateCircle {
    const EFFECT: Effect = Effect::ADDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Loose, OpKind::Nest];

    fn example() -> Value {
        let params = json!({"center": [0, 0, 0], "radius": 10, "segments": 24, "name": "rim"});
        json!([{"action": "create_circle", "params": params, "expect": {"bounds_size": [20, 20, 0]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        figure::check_count("segments", self.segments)?;
        self.circle.chords([0.0, 360.0], self.segments, Form::Closed, scope)?.plan(self.grouping, scope)
    }
}
