use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate, nesting};
use crate::{request::Target, transaction::Scope};

/// Deletes an entity, and a group's members with it. `restore` can bring it back.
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
        let (entity, model) = (scope.entity(&self.target)?, scope.model());
        if entity.is_loose() {
            return Err(ErrorKind::UnsupportedObjectType
                .because(format!("{entity} may be joined to other faces and edges"))
                .with_hint("Use `delete_topology`."));
        }
        if let Some(instance) = model.instances(entity.id).next() {
            return Err(ErrorKind::InvalidArgument
                .because(format!("{entity} is a definition that {instance} shows"))
                .with_hint("Delete its instances first."));
        }
        let operations = nesting::delete_whole(entity.id, scope);
        Ok(Plan { operations, result: vec![entity.id], ..Plan::default() })
    }
}
