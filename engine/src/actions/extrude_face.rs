use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result};
use semloop_geometry::loose;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    loose_edit::{self, Draft},
    nesting,
};
use crate::{
    model::Tally,
    request::{Length, Target},
    transaction::Scope,
};

/// Turns a face that touches nothing into a prism, in a new group. The face becomes its far end.
#[derive(Deserialize, JsonSchema)]
pub struct ExtrudeFace {
    target: Target,
    /// Along the face's normal; negative goes backward.
    distance: Length,
    name: Option<String>,
}

impl Action for ExtrudeFace {
    const EFFECT: Effect = Effect::GROUPS_INPUTS;
    const NEEDS: &'static [OpKind] = &[OpKind::Loose, OpKind::Nest];

    fn example() -> Value {
        let params = json!({"target": "$floor", "distance": 10, "name": "slab"});
        json!([loose_edit::example_face(), {"action": "extrude_face", "params": params, "expect": {"volume": 8000}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let ((entity, face), distance) =
            (loose_edit::face(&self.target, scope)?, scope.signed_size("distance", self.distance)?);
        let (own, joined) =
            (loose_edit::with_edges(&[entity.id], scope), scope.model().connected(std::slice::from_ref(&entity)));
        if let Some(other) = joined.values().find(|other| !own.contains_key(&other.id)) {
            return Err(ErrorKind::NonIsolatedFace.because(format!("{entity} is joined to {other}")));
        }
        let mut draft = Draft::group(entity.parent, self.name, scope)?;
        draft.load(&entity, scope);
        draft.network.push(entity.id, distance, |_| false).map_err(|obstacle| loose_edit::refusal(obstacle, scope))?;
        let (faces, volume) = (face.edges.len() + 2, face.area() * distance.abs());
        let slack = 2.0 * loose::off_flat(&face) * face.area();
        let mut plan = draft.lower(Vec::new(), scope, move |members, scope| {
            scope.checks().equal("face_count", faces, Tally::of(members).faces);
            loose_edit::check_size("volume", [volume, loose_edit::volume(members)], slack, 3, scope);
        })?;
        // The edges stay at the near end, so the push leaves them as they are.
        let edges =
            own.values().filter(|edge| edge.id != entity.id).map(|edge| nesting::move_into(plan.result[0], edge));
        plan.operations.splice(1..1, edges.collect::<Vec<_>>());
        Ok(plan)
    }
}
