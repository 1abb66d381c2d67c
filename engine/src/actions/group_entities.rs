use glam::DAffine3;
use schemars::JsonSchema;
use semloop_contracts::{Body, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate, nesting};
use crate::{request::Target, transaction::Scope};

/// Puts entities in a new group, which then moves, copies and deletes as one. They keep their ids and places.
#[derive(Deserialize, JsonSchema)]
pub struct GroupEntities {
    /// Loose faces and edges must come with all that is joined to them.
    #[schemars(length(min = 1))]
    targets: Vec<Target>,
    name: Option<String>,
}

impl Action for GroupEntities {
    const EFFECT: Effect = Effect::ADDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Nest];

    fn example() -> Value {
        let params = json!({"targets": ["plate"], "name": "base"});
        json!([example_plate(), {"action": "group_entities", "params": params, "expect": {"volume": 8000}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let members = nesting::siblings(&self.targets, scope)?;
        let (name, id) = (self.name.map(|name| scope.free_name(name)).transpose()?, scope.new_id()?);
        let mut plan =
            Plan::from(nesting::put(id, members[0].parent, DAffine3::IDENTITY, nesting::named(name), Body::Group));
        plan.operations.extend(members.iter().map(|member| nesting::move_into(id, member)));
        Ok(plan)
    }
}
