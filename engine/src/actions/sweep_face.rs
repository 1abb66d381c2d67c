use std::collections::BTreeSet;

use schemars::JsonSchema;
use semloop_contracts::{Body, ErrorKind, HostOp, OpKind, Result};
use semloop_geometry::loose::{self, Sweep};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    loose_edit::{self, Draft},
};
use crate::{request::Target, transaction::Scope};

/// Carries a face along edges, and gives a closed group of faces. The face, its edges and the path are deleted.
#[derive(Deserialize, JsonSchema)]
pub struct SweepFace {
    /// The profile, which stands across the path.
    target: Target,
    /// Edges without faces that join end to end, in any order. They may close.
    #[schemars(length(min = 1))]
    path: Vec<Target>,
    name: Option<String>,
}

impl Action for SweepFace {
    const EFFECT: Effect = Effect::CONSUMES;
    const NEEDS: &'static [OpKind] = &[OpKind::Loose, OpKind::Nest, OpKind::Delete];

    fn example() -> Value {
        let line = json!({"points": [[20, 10, 0], [20, 10, 50], [80, 10, 50]], "group": false});
        let params = json!({"target": "$floor", "path": ["$line.1", "$line.2"], "name": "duct"});
        json!([
            loose_edit::example_face(),
            {"action": "create_polyline", "params": line, "as": "line"},
            {"action": "sweep_face", "params": params, "expect": {"volume": 88000}},
        ])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (entity, face) = loose_edit::face(&self.target, scope)?;
        let (mut edges, mut path) = (BTreeSet::from_iter(face.edges.iter().copied()), Vec::new());
        for target in &self.path {
            let edge = scope.entity(target)?;
            let Body::Edge(ends) = edge.body else { return Err(loose_edit::wrong_kind(&edge, "an edge")) };
            if edge.parent != entity.parent || !edges.insert(edge.id) {
                let message = format!("{edge} is in `path` twice, bounds {entity}, or is in another group");
                return Err(ErrorKind::InvalidArgument.because(message));
            }
            path.push(ends);
        }
        let needs_one =
            |body: &Body| matches!(body, Body::Face(other) if other.edges.iter().any(|it| edges.contains(it)));
        if let Some(other) = scope.model().loose(entity.parent).find(|it| it.id != entity.id && needs_one(&it.body)) {
            return Err(ErrorKind::NonIsolatedFace
                .because(format!("{other} shares an edge with the profile or the path"))
                .with_hint("Delete that face first with `delete_topology`, which leaves its edges."));
        }
        let sweep = Sweep::new(&face, loose::chain(&path)?)?;
        let (volume, mut draft) = (sweep.volume, Draft::group(entity.parent, self.name, scope)?);
        draft.look = loose_edit::look_of(&entity);
        sweep.draw(&mut draft.network);
        draft.network.check_contacts().map_err(|_| {
            ErrorKind::InvalidGeometry
                .because("the sweep would run into itself")
                .with_hint("Use a smaller face, or a path that keeps clear of itself.")
        })?;
        let slack = 2.0 * loose::off_flat(&face) * face.area();
        let mut plan = draft.lower(Vec::new(), scope, move |members, scope| {
            loose_edit::check_size("volume", [volume, loose_edit::volume(members)], slack, 3, scope);
        })?;
        plan.operations.extend([entity.id].into_iter().chain(edges).map(|id| HostOp::Delete { id }));
        Ok(plan)
    }
}
