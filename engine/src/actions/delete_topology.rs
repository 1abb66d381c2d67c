use schemars::JsonSchema;
use semloop_contracts::{Fingerprint, HostOp, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, loose_edit};
use crate::{request::Target, transaction::Scope};

/// Deletes a loose face or edge. An edge takes its faces with it; a face leaves its edges.
#[derive(Deserialize, JsonSchema)]
pub struct DeleteTopology {
    target: Target,
    /// From the query `query_topology`. The step is refused if anything joined to the target has changed since.
    closure_fingerprint: Option<Fingerprint>,
}

impl Action for DeleteTopology {
    const EFFECT: Effect = Effect::DELETES;
    const NEEDS: &'static [OpKind] = &[OpKind::Loose, OpKind::Delete];

    fn example() -> Value {
        let params = json!({"target": "$floor"});
        json!([loose_edit::example_face(), {"action": "delete_topology", "params": params, "expect": {"active_entity_delta": -1}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let entity = scope.entity(&self.target)?;
        if !entity.is_loose() {
            return Err(loose_edit::wrong_kind(&entity, "a face or an edge").with_hint("Use `delete_entity`."));
        }
        loose_edit::check_closure(&entity, self.closure_fingerprint, scope)?;
        let faces = scope.model().faces_on(&entity);
        let operations: Vec<_> = faces.iter().chain([&entity]).map(|it| HostOp::Delete { id: it.id }).collect();
        let (result, left) = (vec![entity.id], scope.model().loose(entity.parent).count() - operations.len());
        let check = move |scope: &mut Scope| {
            let (faces, found) = (scope.model().faces_on(&entity).len(), scope.model().loose(entity.parent).count());
            scope.checks().equal("faces_without_their_edge", 0, faces);
            scope.checks().equal("faces_and_edges_left", left, found);
            Ok(())
        };
        Ok(Plan { operations, result, check: Some(Box::new(check)), ..Plan::default() })
    }
}
