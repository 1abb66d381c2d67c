use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate};
use crate::{
    recipe::Role,
    rules::{Rule, RuleParams},
    transaction::Scope,
};

/// Sets or replaces a rule, which every later transaction must keep. A rule that does not hold cannot be set.
#[derive(Deserialize, JsonSchema)]
pub struct SetRule {
    #[serde(flatten)]
    rule: RuleParams,
}

impl Action for SetRule {
    const EFFECT: Effect = Effect::SETS_NAMED;
    const NEEDS: &'static [OpKind] = &[];
    const ROLE: Role = Role::SetsRow("rule");

    fn example() -> Value {
        let lid = json!({"name": "lid", "dimensions": [40, 20, 2], "origin": [0, 0, 10.3]});
        let rule = json!({"name": "gap", "kind": "clearance", "between": ["plate", "lid"], "min": 0.2, "max": 0.5});
        json!([example_plate(), {"action": "create_box", "params": lid}, {"action": "set_rule", "params": rule}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (name, rule) = self.rule.resolve(**scope, |target| Ok(scope.entity(&target)?.id.into()))?;
        refuse_owners_name(&name, scope)?;
        let mut named = rule.targets().into_iter().filter_map(|target| scope.entity(target).ok());
        if let Some(loose) = named.find(|entity| entity.is_loose() && !matches!(rule, Rule::Protect { .. })) {
            return Err(ErrorKind::UnsupportedObjectType
                .because(format!("only `protect` can name a single face or edge, such as {loose}"))
                .with_hint("Name the group that holds it."));
        }
        let mut tables = scope.model().tables().clone();
        tables.rules.insert(name, rule);
        Ok(Plan { tables: Some(tables), ..Plan::default() })
    }
}

pub fn refuse_owners_name(name: &str, scope: &Scope) -> Result<()> {
    if scope.is_owners_rule(name) {
        return Err(ErrorKind::RuleViolated
            .because(format!("the rule {name:?} is the owner's, and no tool can change or remove it"))
            .with_hint("Work within it, or ask the owner."));
    }
    Ok(())
}
