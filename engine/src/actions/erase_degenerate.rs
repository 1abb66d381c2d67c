use schemars::JsonSchema;
use semloop_contracts::{Body, ErrorKind, HostOp, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, loose_edit};
use crate::{model::integrity, request::Target, transaction::Scope};

/// Deletes an edge that has no length and no faces. The query `integrity_report` lists them.
#[derive(Deserialize, JsonSchema)]
pub struct EraseDegenerate {
    target: Target,
}

impl Action for EraseDegenerate {
    const EFFECT: Effect = Effect::DELETES;
    const NEEDS: &'static [OpKind] = &[OpKind::Loose, OpKind::Delete];

    fn example() -> Value {
        json!([{"action": "erase_degenerate", "params": {"target": 7}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let edge = scope.entity(&self.target)?;
        let Body::Edge([from, to]) = edge.body else { return Err(loose_edit::wrong_kind(&edge, "an edge")) };
        let fault = match scope.model().faces_on(&edge).first() {
            _ if !integrity::has_no_length(&edge) => format!("is {} long", scope.show(from.distance(to))),
            Some(face) => format!("bounds {face}"),
            None => return Ok(HostOp::Delete { id: edge.id }.into()),
        };
        Err(ErrorKind::InvalidArgument
            .because(format!("{edge} is not degenerate: it {fault}"))
            .with_hint("`delete_topology` deletes any edge."))
    }
}
