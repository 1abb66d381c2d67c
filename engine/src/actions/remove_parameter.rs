use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan};
use crate::{
    recipe::{Link, Role},
    transaction::Scope,
    wording,
};

/// Removes a parameter that nothing uses.
#[derive(Deserialize, JsonSchema)]
pub struct RemoveParameter {
    name: String,
}

impl Action for RemoveParameter {
    const EFFECT: Effect = Effect::REMOVES_NAMED;
    const NEEDS: &'static [OpKind] = &[];
    const ROLE: Role = Role::Unrecorded;

    fn example() -> Value {
        json!([
            {"action": "set_parameter", "params": {"name": "wall", "value": 3}},
            {"action": "remove_parameter", "params": {"name": "wall"}},
        ])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let mut tables = scope.model().tables().clone();
        tables.parameters.lookup(&self.name)?;
        tables.parameters.0.remove(&self.name);
        let others = tables.parameters.0.iter().filter(|(_, other)| other.uses().contains(&self.name));
        let steps = scope.recipe_steps_with(&Link::Parameter(self.name.clone()))?;
        let steps = steps.iter().filter(|step| !step.suppressed).map(ToString::to_string);
        let users: Vec<_> = others.map(|(name, _)| format!("`{name}`")).chain(steps).collect();
        if !users.is_empty() {
            return Err(ErrorKind::InvalidArgument
                .because(format!("the parameter `{}` is in use, by {}", self.name, wording::list(users, 5)))
                .with_hint("Give them other values first, with `set_parameter`, `edit_step` or `set_rule`."));
        }
        Ok(Plan { tables: Some(tables), ..Plan::default() })
    }
}
