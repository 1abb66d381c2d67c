use schemars::JsonSchema;
use semloop_contracts::{HostOp, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate};
use crate::{request::Target, transaction::Scope};

/// Deletes an entity. `restore` can bring it back.
#[derive(Deserialize, JsonSchema)]
pub struct DeleteEntity {
    target: Target,
}

impl Action for DeleteEntity {
    const EFFECT: Effect = Effect::DELETES;
    const NEEDS: &'static [OpKind] = &[OpKind::Delete];

    fn example() -> Value {
        let params = json!({"target": "plate"});
        json!([example_plate(), {"action": "delete_entity", "params": params, "expect": {"active_entity_delta": -1}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        Ok(HostOp::Delete { id: scope.entity(&self.target)?.id }.into())
    }
}
