use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, remove_tag::refuse_if_used};
use crate::{recipe::Role, transaction::Scope, wording};

/// Removes a material that no entity has.
#[derive(Deserialize, JsonSchema)]
pub struct RemoveMaterial {
    name: String,
}

impl Action for RemoveMaterial {
    const EFFECT: Effect = Effect::REMOVES_NAMED;
    const NEEDS: &'static [OpKind] = &[];
    const ROLE: Role = Role::RemovesRow("material");

    fn example() -> Value {
        json!([
            {"action": "set_material", "params": {"name": "oak"}},
            {"action": "remove_material", "params": {"name": "oak"}},
        ])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (name, mut tables) = (wording::excerpt(&self.name, 130), scope.model().tables().clone());
        if tables.materials.remove(&self.name).is_none() {
            return Err(ErrorKind::MaterialNotFound.because(format!("there is no material {name:?}")));
        }
        refuse_if_used(&format!("the material {name:?}"), scope, |it| {
            [&it.material, &it.back_material].into_iter().flatten().any(|used| *used == self.name)
        })?;
        Ok(Plan { tables: Some(tables), ..Plan::default() })
    }
}
