use schemars::JsonSchema;
use semloop_contracts::{OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan};
use crate::{recipe::Role, transaction::Scope};

/// Removes a saved view.
#[derive(Deserialize, JsonSchema)]
pub struct RemoveScene {
    name: String,
}

impl Action for RemoveScene {
    const EFFECT: Effect = Effect::REMOVES_NAMED;
    const NEEDS: &'static [OpKind] = &[];
    const ROLE: Role = Role::Unrecorded;

    fn example() -> Value {
        json!([
            {"action": "create_scene", "params": {"name": "entrance"}},
            {"action": "remove_scene", "params": {"name": "entrance"}},
        ])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let mut tables = scope.model().tables().clone();
        tables.scene(&self.name)?;
        tables.scenes.remove(&self.name);
        Ok(Plan { tables: Some(tables), ..Plan::default() })
    }
}
