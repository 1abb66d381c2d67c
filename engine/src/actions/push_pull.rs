use std::collections::BTreeSet;

use schemars::JsonSchema;
use semloop_contracts::{Bounds, Fingerprint, OpKind, Result};
use semloop_geometry::loose::{self, SNAP};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    loose_edit::{self, Draft},
};
use crate::{
    model::Tally,
    request::{Length, Target},
    transaction::Scope,
};

/// Moves a loose face along its normal, and stretches or adds the faces round it.
///
/// The face keeps its id, unless it lands on the far side and so opens a through hole.
#[derive(Deserialize, JsonSchema)]
pub struct PushPull {
    target: Target,
    /// Along the face's normal; negative goes backward.
    distance: Length,
    /// From the query `query_topology`. The step is refused if anything joined to the target has changed since.
    closure_fingerprint: Option<Fingerprint>,
}

impl Action for PushPull {
    const EFFECT: Effect = Effect::RESHAPES;
    const NEEDS: &'static [OpKind] = &[OpKind::Loose, OpKind::Delete];

    fn example() -> Value {
        let params = json!({"target": "$floor", "distance": 10});
        json!([loose_edit::example_face(), {"action": "push_pull", "params": params, "expect": {"bounds_min": [0, 0, 10]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let ((entity, face), distance) =
            (loose_edit::face(&self.target, scope)?, scope.signed_size("distance", self.distance)?);
        loose_edit::check_closure(&entity, self.closure_fingerprint, scope)?;
        let (id, vector, joined) =
            (entity.id, face.normal() * distance, scope.model().connected(std::slice::from_ref(&entity)));
        let passed = Bounds::of(face.loops[0].iter().flat_map(|corner| [*corner, *corner + vector]));
        let mut draft = Draft::near(entity.parent, passed, scope);
        draft
            .network
            .push(id, distance, |other| joined.contains_key(&other))
            .map_err(|it| loose_edit::refusal(it, scope))?;

        let is_outside = |id: &&_| !joined.contains_key(*id) && scope.model().get(**id).is_some();
        let outside = draft.network.changed().iter().filter(is_outside).count();
        let all: BTreeSet<_> = joined.keys().chain(draft.network.changed()).copied().collect();
        let tally = Tally::of(joined.values());
        let before = (tally.is_closed || tally.faces == 1).then(|| loose_edit::volume(joined.values()));
        let slack = (SNAP + 2.0 * loose::off_flat(&face)) * (face.area() + tally.length * distance.abs());
        draft.lower(vec![id], scope, move |_, scope| {
            let model = scope.model().clone();
            scope.checks().equal("changed_outside_closure", 0, outside);
            if let Some(moved) = model.get(id) {
                let centers =
                    [&entity, moved].map(|it| Bounds::of(it.loose_points()).map(Bounds::center).unwrap_or_default());
                scope.checks().near_point("moved_by", vector, centers[1] - centers[0], [2.0 * SNAP; 3].into());
                loose_edit::check_size("area", [face.area(), Tally::of([moved]).area], SNAP * tally.length, 2, scope);
            }
            if let Some(before) = before {
                let change = loose_edit::volume(all.iter().filter_map(|id| model.get(*id))) - before;
                let sizes = [(face.area() * distance).copysign(change), change];
                loose_edit::check_size("volume_change", sizes, slack + 1e-12 * before, 3, scope);
            }
        })
    }
}
