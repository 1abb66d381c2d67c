use glam::{DMat3, DVec3};
use schemars::JsonSchema;
use semloop_contracts::{OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate, placing};
use crate::{
    request::{Direction, Point, Target},
    transaction::Scope,
};

/// Reflects an entity in a plane, in place. Copy it first to keep both halves.
#[derive(Deserialize, JsonSchema)]
pub struct MirrorEntity {
    target: Target,
    plane_point: Point,
    plane_normal: Direction,
}

impl Action for MirrorEntity {
    const EFFECT: Effect = Effect::MOVES;
    const NEEDS: &'static [OpKind] = &[OpKind::Place];

    fn example() -> Value {
        let params = json!({"target": "plate", "plane_point": [0, 0, 0], "plane_normal": [1, 0, 0]});
        json!([example_plate(), {"action": "mirror_entity", "params": params, "expect": {"bounds_min": [-40, 0, 0]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let normal = scope.direction("plane_normal", self.plane_normal)?;
        let [x, y, z] = DVec3::AXES.map(|axis| axis.reflect(normal));
        let change = placing::about(scope.point("plane_point", self.plane_point)?, DMat3::from_cols(x, y, z));
        Ok(placing::transformed(&*scope.movable(&self.target)?, change))
    }
}
