use glam::{DAffine3, DMat4, DVec4};
use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, HostOp, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate};
use crate::{request::Target, transaction::Scope};

/// Sets an entity's placement outright, so that doing it twice changes nothing more.
#[derive(Deserialize, JsonSchema)]
pub struct TransformEntity {
    target: Target,
    /// Column-major, with the translation in items 12 to 14. It replaces the `matrix` of `get_entity_state`,
    /// which for a new primitive is the translation to its `origin` or `center`.
    matrix: [f64; 16],
}

impl Action for TransformEntity {
    const EFFECT: Effect = Effect::ASSIGNS;
    const NEEDS: &'static [OpKind] = &[OpKind::Place];

    fn example() -> Value {
        let params = json!({"target": "plate", "matrix": [0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 100, 0, 0, 1]});
        json!([example_plate(), {"action": "transform_entity", "params": params, "expect": {"bounds_min": [80, 0, 0]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let matrix = DMat4::from_cols_array(&self.matrix);
        if !matrix.row(3).abs_diff_eq(DVec4::W, 1e-6) {
            return Err(ErrorKind::InvalidArgument
                .because("items 3, 7, 11 and 15 of `matrix` must be 0, 0, 0 and 1")
                .with_hint("The matrix is column-major: the translation goes in items 12, 13 and 14."));
        }
        let mut placement = DAffine3::from_mat4(matrix);
        placement.translation = scope.point("matrix", placement.translation.to_array().map(Into::into))?;
        let [x, y, z] = [0, 1, 2].map(|column| placement.matrix3.col(column).normalize_or_zero());
        if x.cross(y).dot(z).abs() < 1e-6 {
            return Err(ErrorKind::NonInvertibleTransform.because("`matrix` flattens the entity"));
        }
        Ok(HostOp::Place { id: scope.entity(&self.target)?.id, placement }.into())
    }
}
