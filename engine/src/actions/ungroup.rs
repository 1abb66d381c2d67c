use schemars::JsonSchema;
use semloop_contracts::{Body, ErrorKind, HostOp, OpKind, Properties, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate};
use crate::{request::Target, transaction::Scope};

/// Deletes a group and leaves its members where they are. They keep their ids, and take on its hidden state
/// and, if they have none, its material.
#[derive(Deserialize, JsonSchema)]
pub struct Ungroup {
    target: Target,
}

impl Action for Ungroup {
    const EFFECT: Effect = Effect::DELETES;
    const NEEDS: &'static [OpKind] = &[OpKind::Nest, OpKind::SetProperties, OpKind::Delete];

    fn example() -> Value {
        json!([
            example_plate(),
            {"action": "group_entities", "params": {"targets": ["plate"], "name": "base"}},
            {"action": "ungroup", "params": {"target": "base"}},
        ])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (group, model) = (scope.entity(&self.target)?, scope.model());
        if group.body != Body::Group || model.loose(Some(group.id)).next().is_some() {
            return Err(ErrorKind::UnsupportedObjectType
                .because(format!("{group} is not a group of solids, groups and instances"))
                .with_hint("Loose faces and edges stay in their group, since outside it they could cross others."));
        }
        let lift = |member: &std::sync::Arc<crate::model::Entity>| HostOp::Reparent {
            id: member.id,
            parent: group.parent,
            placement: group.placement * member.placement,
        };
        let mut operations: Vec<HostOp> = model.children(group.id).map(lift).collect();
        let result = operations.iter().map(HostOp::subject).collect();
        for member in model.children(group.id) {
            let own = &member.properties;
            let material = own.material.clone().or_else(|| group.properties.material.clone());
            let properties = Properties { material, hidden: own.hidden || group.properties.hidden, ..own.clone() };
            operations.extend((properties != *own).then_some(HostOp::SetProperties { id: member.id, properties }));
        }
        operations.push(HostOp::Delete { id: group.id });
        Ok(Plan { operations, result, ..Plan::default() })
    }
}
