use schemars::JsonSchema;
use semloop_contracts::{Feature, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    maker::example_plate,
    reshaping::{Workpiece, check_surfaces},
};
use crate::{request::Target, selector::FaceSelector, transaction::Scope};

/// Removes a hole, pocket, boss, fillet or chamfer, and heals the solid.
#[derive(Deserialize, JsonSchema)]
pub struct DeleteFaces {
    target: Target,
    /// All the faces of the feature. Their neighbours are extended to close the gap.
    faces: FaceSelector,
}

impl Action for DeleteFaces {
    const EFFECT: Effect = Effect::RESHAPES;
    const NEEDS: &'static [OpKind] = &[OpKind::DeleteFaces];

    fn example() -> Value {
        let params = json!({"target": "plate", "faces": {"type": "cylinder", "radius": 3}});
        json!([
            example_plate(),
            {"action": "hole", "params": {"target": "plate", "at": [[10, 10, 10]], "diameter": 6}},
            {"action": "delete_faces", "params": params, "expect": {"volume": 8000}},
        ])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let piece = Workpiece::of(&self.target, scope)?;
        let faces = self.faces.choose(&piece.topology, **scope, **scope)?;
        let gone: Vec<_> = faces.iter().map(|face| (*face, None)).collect();
        let feature = Feature::DeleteFaces { faces: piece.topology.host_faces(&faces) };
        Ok(piece.plan(feature, move |before, after, scope| check_surfaces(before, after, &gone, scope)))
    }
}
