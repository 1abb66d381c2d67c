use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, HostOp, OpKind, Properties, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate};
use crate::{
    request::{Target, check_label},
    transaction::Scope,
};

/// Renames, tags, hides or locks an entity. What is left out stays as it is.
#[derive(Deserialize, JsonSchema)]
pub struct SetProperties {
    target: Target,
    name: Option<String>,
    /// "" removes it.
    tag: Option<String>,
    /// "" removes it.
    material: Option<String>,
    /// Pictures and exports leave out a hidden entity unless it is asked for.
    hidden: Option<bool>,
    /// A locked entity cannot be changed or deleted.
    locked: Option<bool>,
}

impl Action for SetProperties {
    const EFFECT: Effect = Effect::ASSIGNS;
    const NEEDS: &'static [OpKind] = &[OpKind::SetProperties];

    fn example() -> Value {
        let params = json!({"target": "plate", "name": "base", "material": "steel", "locked": true});
        json!([example_plate(), {"action": "set_properties", "params": params}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        if let Self { name: None, tag: None, material: None, hidden: None, locked: None, .. } = self {
            return Err(
                ErrorKind::InvalidArgument.because("give one of `name`, `tag`, `material`, `hidden` or `locked`")
            );
        }
        let entity = scope.entity(&self.target)?;
        let old = &entity.properties;
        let label = |key, new: Option<String>, old: &Option<String>| match new {
            None => Ok(old.clone()),
            Some(text) if text.is_empty() => Ok(None),
            Some(text) => check_label(key, &text).map(|()| Some(text)),
        };
        let renamed = self.name.filter(|name| old.name.as_ref() != Some(name));
        let properties = Properties {
            name: renamed.map(|name| scope.free_name(name)).transpose()?.or_else(|| old.name.clone()),
            tag: label("tag", self.tag, &old.tag)?,
            material: label("material", self.material, &old.material)?,
            hidden: self.hidden.unwrap_or(old.hidden),
            locked: self.locked.unwrap_or(old.locked),
        };
        Ok(HostOp::SetProperties { id: entity.id, properties }.into())
    }
}
