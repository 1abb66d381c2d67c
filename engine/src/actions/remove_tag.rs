use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Properties, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan};
use crate::{recipe::Role, transaction::Scope, wording};

/// Removes a tag that no entity has.
#[derive(Deserialize, JsonSchema)]
pub struct RemoveTag {
    name: String,
}

impl Action for RemoveTag {
    const EFFECT: Effect = Effect::REMOVES_NAMED;
    const NEEDS: &'static [OpKind] = &[];
    const ROLE: Role = Role::Unrecorded;

    fn example() -> Value {
        json!([
            {"action": "set_tag", "params": {"name": "walls"}},
            {"action": "remove_tag", "params": {"name": "walls"}},
        ])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (name, mut tables) = (wording::excerpt(&self.name, 130), scope.model().tables().clone());
        if !tables.tags.remove(&self.name) {
            return Err(ErrorKind::TagNotFound.because(format!("there is no tag {name:?}")));
        }
        refuse_if_used(&format!("the tag {name:?}"), scope, |it| it.tag.as_ref() == Some(&self.name))?;
        Ok(Plan { tables: Some(tables), ..Plan::default() })
    }
}

pub fn refuse_if_used(what: &str, scope: &Scope, uses: impl Fn(&Properties) -> bool) -> Result<()> {
    let users: Vec<_> = scope.model().iter().filter(|entity| uses(&entity.properties)).collect();
    if users.is_empty() {
        return Ok(());
    }
    Err(ErrorKind::InvalidArgument
        .because(format!("{what} is in use, by {}", wording::list(users, 5)))
        .with_hint("Take it off them first: `set_properties` with \"\" as its value."))
}
