use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, set_rule::refuse_owners_name};
use crate::{recipe::Role, transaction::Scope, wording};

/// Removes a rule.
#[derive(Deserialize, JsonSchema)]
pub struct RemoveRule {
    name: String,
}

impl Action for RemoveRule {
    const EFFECT: Effect = Effect::REMOVES_NAMED;
    const NEEDS: &'static [OpKind] = &[];
    const ROLE: Role = Role::RemovesRow("rule");

    fn example() -> Value {
        json!([
            {"action": "set_rule", "params": {"name": "apart", "kind": "no_interference"}},
            {"action": "remove_rule", "params": {"name": "apart"}},
        ])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        refuse_owners_name(&self.name, scope)?;
        let mut tables = scope.model().tables().clone();
        if tables.rules.remove(&self.name).is_none() {
            return Err(ErrorKind::ObjectNotFound
                .because(format!("there is no rule {:?}", wording::excerpt(&self.name, 130)))
                .with_hint("The `rules` query lists them."));
        }
        Ok(Plan { tables: Some(tables), ..Plan::default() })
    }
}
