use schemars::JsonSchema;
use semloop_contracts::{OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan};
use crate::{recipe::Role, request::check_label, transaction::Scope};

/// Declares a tag. `set_properties` puts it on an entity.
#[derive(Deserialize, JsonSchema)]
pub struct SetTag {
    name: String,
}

impl Action for SetTag {
    const EFFECT: Effect = Effect::SETS_NAMED;
    const NEEDS: &'static [OpKind] = &[];
    const ROLE: Role = Role::Unrecorded;

    fn example() -> Value {
        json!([{"action": "set_tag", "params": {"name": "walls"}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        check_label("name", &self.name)?;
        let mut tables = scope.model().tables().clone();
        tables.tags.insert(self.name);
        Ok(Plan { tables: Some(tables), ..Plan::default() })
    }
}
