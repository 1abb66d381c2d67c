use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, HostOp, Kind, OpKind, Properties, Result};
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
    /// The other side of a loose face. "" removes it.
    back_material: Option<String>,
    casts_shadows: Option<bool>,
    receives_shadows: Option<bool>,
    /// Lets `name` be any text, even one that others have. Such an entity may have to be given by id.
    any_name: Option<bool>,
}

impl Action for SetProperties {
    const EFFECT: Effect = Effect::ASSIGNS;
    const NEEDS: &'static [OpKind] = &[OpKind::SetProperties];

    fn example() -> Value {
        let params = json!({"target": "plate", "name": "base", "material": "steel", "locked": true});
        json!([example_plate(), {"action": "set_properties", "params": params}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let texts = [&self.name, &self.tag, &self.material, &self.back_material];
        let flags = [self.hidden, self.locked, self.casts_shadows, self.receives_shadows];
        if texts.iter().all(|text| text.is_none()) && flags.iter().all(Option::is_none) {
            return Err(ErrorKind::InvalidArgument.because("give a property, such as `name`, `material` or `hidden`"));
        }
        let entity = scope.entity(&self.target)?;
        let old = &entity.properties;
        let label = |key, new: Option<String>, old: &Option<String>| match new {
            None => Ok(old.clone()),
            Some(text) if text.is_empty() => Ok(None),
            Some(text) => check_label(key, &text).map(|()| Some(text)),
        };
        if self.back_material.is_some() && entity.kind() != Kind::Face {
            return Err(ErrorKind::UnsupportedObjectType.because(format!("{entity} is no loose face, and has no back")));
        }
        let claim = |name: String| match entity.kind() {
            Kind::Definition if scope.model().definition_named(&name).is_some() => {
                Err(ErrorKind::AlreadyExists.because(format!("there is a definition named {name:?}")))
            }
            kind if kind == Kind::Definition || self.any_name == Some(true) => {
                let name = scope.full_name(name);
                check_label("name", &name).map(|()| name)
            }
            _ => scope.free_name(name),
        };
        let renamed = self.name.filter(|name| old.name.as_ref() != Some(name));
        let properties = Properties {
            name: renamed.map(claim).transpose()?.or_else(|| old.name.clone()),
            tag: label("tag", self.tag, &old.tag)?,
            material: label("material", self.material, &old.material)?,
            hidden: self.hidden.unwrap_or(old.hidden),
            locked: self.locked.unwrap_or(old.locked),
            back_material: label("back_material", self.back_material, &old.back_material)?,
            casts_no_shadows: self.casts_shadows.map_or(old.casts_no_shadows, |casts| !casts),
            receives_no_shadows: self.receives_shadows.map_or(old.receives_no_shadows, |receives| !receives),
            attributes: old.attributes.clone(),
        };
        Ok(HostOp::SetProperties { id: entity.id, properties }.into())
    }
}
