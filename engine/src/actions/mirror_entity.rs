use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result};
use semloop_geometry::transform;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, datum::PlaneParams, maker::example_plate, placing};
use crate::{
    request::{Direction, Point, Target},
    transaction::Scope,
};

/// Reflects an entity in a plane, in place. Copy it first to keep both halves.
#[derive(Deserialize, JsonSchema)]
pub struct MirrorEntity {
    target: Target,
    plane_point: Option<Point>,
    plane_normal: Option<Direction>,
    /// In place of those two: a plane as for `extrude`, which may be a face.
    plane: Option<PlaneParams>,
}

impl Action for MirrorEntity {
    const EFFECT: Effect = Effect::MOVES;
    const NEEDS: &'static [OpKind] = &[OpKind::Place];

    fn example() -> Value {
        let params = json!({"target": "plate", "plane_point": [0, 0, 0], "plane_normal": [1, 0, 0]});
        json!([example_plate(), {"action": "mirror_entity", "params": params, "expect": {"bounds_min": [-40, 0, 0]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let target = scope.movable(&self.target)?;
        let (point, normal) = match (self.plane, self.plane_point, self.plane_normal) {
            (Some(plane), None, None) => plane.resolve_in(target.parent, scope).map(|it| (it.origin, it.normal))?,
            (None, Some(point), Some(normal)) => {
                (scope.point("plane_point", point)?, scope.direction("plane_normal", normal)?)
            }
            _ => {
                let message = "give either `plane`, or both `plane_point` and `plane_normal`";
                return Err(ErrorKind::InvalidArgument.because(message));
            }
        };
        Ok(placing::transformed(&target, transform::reflection(point, normal)))
    }
}
