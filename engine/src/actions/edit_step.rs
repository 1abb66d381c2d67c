use std::collections::BTreeMap;

use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Action, Effect, Plan, maker::example_plate};
use crate::{
    recipe::{Link, RecipeStep, Role},
    transaction::Scope,
};

/// Changes or suppresses an earlier step, and rebuilds all that follows from it.
#[derive(Deserialize, JsonSchema)]
pub struct EditStep {
    /// Its number in the `recipe` query, which is not its place in a transaction: look it up.
    #[schemars(range(min = 1))]
    step: u32,
    /// The parameters to replace; null removes one. The others stay.
    params: Option<Map<String, Value>>,
    /// Takes the place of its expectations.
    expect: Option<Map<String, Value>>,
    /// A suppressed step stays in the recipe, and does nothing.
    suppressed: Option<bool>,
}

impl Action for EditStep {
    const EFFECT: Effect = Effect::REBUILDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Restore, OpKind::Delete];
    const ROLE: Role = Role::Revises;

    fn example() -> Value {
        let params = json!({"step": 1, "params": {"dimensions": [50, 20, 10]}});
        json!([example_plate(), {"action": "edit_step", "params": params, "expect": {"volume": 10000}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let mut record = RecipeStep::clone(&*scope.recipe_step(self.step)?);
        self.apply_to(&mut record, scope).map_err(|error| record.blame(error))?;
        scope.revise(record);
        Ok(Plan::default())
    }
}

impl EditStep {
    fn apply_to(self, record: &mut RecipeStep, scope: &Scope) -> Result<()> {
        let has_numbers = self.params.is_some() || self.expect.is_some();
        let refusal = if !has_numbers && self.suppressed.is_none() {
            Some(("give `params`, `expect` or `suppressed`".to_owned(), "The `recipe` query shows what it has now."))
        } else if record.is_outside_edit() {
            Some(("a person's edit stays as it is".to_owned(), "Edit the part as it is now, with new steps."))
        } else if record.sets_row() {
            Some(("it has no geometry to rebuild".to_owned(), "Use its action again, with the same `name`."))
        } else if has_numbers && record.unit != scope.unit {
            Some((format!("its numbers are in {}, not {}", record.unit, scope.unit), "Give that as the `unit`."))
        } else {
            None
        };
        if let Some((why, hint)) = refusal {
            return Err(ErrorKind::InvalidArgument.because(why).with_hint(hint));
        }
        let gives = |key| self.params.as_ref().is_some_and(|params| params.contains_key(key));
        if record.action == "place_part" && (gives("part") || gives("plan")) {
            record.ids.forget_members();
            record.params["plan"] = Value::Null;
        }
        self.params.into_iter().flatten().for_each(|(key, value)| record.params[key] = value);
        record.expect = self.expect.map_or(record.expect.take(), Value::Object);
        record.suppressed = self.suppressed.unwrap_or(record.suppressed);
        let (step, mut ids) = (record.to_step()?, BTreeMap::new());
        for (_, target) in step.params.targets() {
            // An id may be that of an entity which a later step has used up.
            let id = match target.id() {
                Some(id) => id,
                None => scope.entity(&target).or_else(|error| scope.definition(&target).map_err(|_| error))?.id,
            };
            if record.reads.insert(id) {
                record.links.extend([Link::Entity(id), Link::Structure]);
            }
            ids.insert(target.to_string(), id);
        }
        record.params = step.params.with_targets(|target| ids.get(&target.to_string()).map(|id| (*id).into()));
        Ok(())
    }
}
