use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result};
use semloop_geometry::transform;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, datum::AxisParams, maker::example_plate, placing};
use crate::{
    request::{Degrees, Target},
    transaction::Scope,
};

/// Makes copies round an axis. They keep the source's name, so give them by id or as "$label.1".
#[derive(Deserialize, JsonSchema)]
pub struct RadialArray {
    target: Target,
    /// New copies, not counting the source: 5 at 60 degrees make a ring of six.
    #[schemars(range(min = 1))]
    count: usize,
    #[serde(flatten)]
    axis: AxisParams,
    /// From one to the next, right-handed.
    degrees: Degrees,
}

impl Action for RadialArray {
    const EFFECT: Effect = Effect::ADDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Copy, OpKind::SetProperties];

    fn example() -> Value {
        let params =
            json!({"target": "plate", "count": 3, "axis_origin": [-10, -10, 0], "axis": [0, 0, 1], "degrees": 90});
        json!([example_plate(), {"action": "radial_array", "params": params, "expect": {"active_entity_delta": 3}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let degrees = scope.degrees("degrees", self.degrees, Degrees::ANY)?;
        if degrees % 360.0 == 0.0 {
            return Err(ErrorKind::InvalidArgument
                .because("`degrees` is a whole number of turns, so the copies would lie on each other")
                .with_hint("`degrees` is the angle between neighbours: for a ring of n, 360 / n with `count` n - 1."));
        }
        let source = scope.movable(&self.target)?;
        let (origin, axis) = self.axis.resolve_in(source.parent, scope)?;
        let whole_turn = |index: &u32| ((degrees * f64::from(*index) / 360.0 + 0.5).rem_euclid(1.0) - 0.5).abs() < 1e-9;
        let plan =
            placing::copies(scope, &source, self.count, None, |index| transform::turn(origin, axis, degrees * index))?;
        if let Some(index) = (1..).take(self.count).find(whole_turn) {
            scope.note(format!("Copy {index} lies exactly on {source}: `count` does not include the source."));
        }
        Ok(plan)
    }
}
