use glam::DAffine3;
use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result, limits::MIN_SIZE_MM};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate, placing};
use crate::{
    request::{Point, Target},
    transaction::Scope,
};

/// Makes copies along a line. They keep the source's name, so give them by id or as "$label.1".
#[derive(Deserialize, JsonSchema)]
pub struct LinearArray {
    target: Target,
    /// New copies, not counting the source.
    #[schemars(range(min = 1))]
    count: usize,
    /// From one to the next.
    vector: Point,
}

impl Action for LinearArray {
    const EFFECT: Effect = Effect::ADDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Copy, OpKind::SetProperties];

    fn example() -> Value {
        let params = json!({"target": "plate", "count": 3, "vector": [0, 30, 0]});
        json!([example_plate(), {"action": "linear_array", "params": params, "expect": {"bounds_max": [40, 110, 10]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let vector = scope.point("vector", self.vector)?;
        if vector.length() < MIN_SIZE_MM {
            return Err(ErrorKind::InvalidArgument.because("`vector` is zero, so the copies would lie on each other"));
        }
        let source = scope.movable(&self.target)?;
        placing::copies(scope, &source, self.count, None, |index| DAffine3::from_translation(vector * index))
    }
}
