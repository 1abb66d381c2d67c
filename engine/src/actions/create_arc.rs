use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    figure::{self, Circle, Form, Grouping},
};
use crate::{request::Degrees, transaction::Scope};

/// An arc of straight edges.
#[derive(Deserialize, JsonSchema)]
pub struct CreateArc {
    #[serde(flatten)]
    circle: Circle,
    start_degrees: Degrees,
    /// Below `start_degrees`, the arc runs clockwise.
    end_degrees: Degrees,
    #[schemars(range(min = 1))]
    segments: usize,
    #[serde(flatten)]
    grouping: Grouping,
}

impl Action for CreateArc {
    const EFFECT: Effect = Effect::ADDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Loose, OpKind::Nest];

    fn example() -> Value {
        let params = json!({"center": [0, 0, 0], "radius": 10, "start_degrees": 0, "end_degrees": 90, "segments": 6});
        json!([{"action": "create_arc", "params": params, "expect": {"bounds_size": [10, 10, 0]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        figure::check_count("segments", self.segments)?;
        let start = scope.degrees("start_degrees", self.start_degrees, Degrees::ANY)?;
        let sweep = scope.degrees("end_degrees", self.end_degrees, Degrees::ANY)? - start;
        if (sweep - 360.0 * (sweep / 360.0).round()).abs() < 1e-9 {
            return Err(ErrorKind::InvalidArgument
                .because("the arc would end where it starts")
                .with_hint("`create_circle` draws a whole turn."));
        }
        self.circle.chords([start, sweep], self.segments, Form::Open, scope)?.plan(self.grouping, scope)
    }
}
