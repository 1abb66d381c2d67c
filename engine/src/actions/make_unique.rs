use glam::DAffine3;
use schemars::JsonSchema;
use semloop_contracts::{Body, ErrorKind, HostOp, OpKind, Properties, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate, nesting};
use crate::{request::Target, transaction::Scope};

/// Gives an instance a definition of its own, so that editing it leaves the other instances alone.
#[derive(Deserialize, JsonSchema)]
pub struct MakeUnique {
    /// The instance keeps its id. Its members get new ids, unless it was the only instance.
    target: Target,
}

impl Action for MakeUnique {
    const EFFECT: Effect = Effect::RESHAPES;
    const NEEDS: &'static [OpKind] = &[OpKind::Nest, OpKind::Copy, OpKind::Delete];

    fn example() -> Value {
        json!([
            example_plate(),
            {"action": "create_component", "params": {"targets": ["plate"], "name": "shelf"}},
            {"action": "copy_entity", "params": {"target": "shelf", "name": "odd shelf", "vector": [0, 0, 300]}},
            {"action": "make_unique", "params": {"target": "odd shelf"}, "expect": {"volume_delta": 0}},
        ])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let instance = scope.entity(&self.target)?;
        let Body::Instance(shared) = instance.body else {
            return Err(ErrorKind::UnsupportedObjectType
                .because(format!("{instance} is a {}, not an instance", instance.kind())));
        };
        let (old, own) = (scope.entity(&shared.into())?, scope.new_id()?);
        let is_alone = scope.model().instances(shared).nth(1).is_none();
        let name = old
            .properties
            .name
            .as_ref()
            .map(|it| if is_alone { it.clone() } else { nesting::unused_definition_name(it, scope) });
        // A copy that is free to differ is no longer the asset that it came from.
        let properties = Properties { name, attributes: Default::default(), ..old.properties.clone() };
        let mut operations = vec![nesting::put(own, None, DAffine3::IDENTITY, properties, Body::Definition)];
        if is_alone {
            operations.extend(scope.model().children(shared).map(|member| nesting::move_into(own, member)));
        } else {
            operations.extend(nesting::copy_members(shared, own, scope)?);
        }
        operations.push(nesting::put(
            instance.id,
            instance.parent,
            instance.placement,
            instance.properties.clone(),
            Body::Instance(own),
        ));
        operations.extend(is_alone.then_some(HostOp::Delete { id: shared }));
        Ok(Plan { operations, result: vec![instance.id], ..Plan::default() })
    }
}
