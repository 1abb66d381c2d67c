use glam::DAffine3;
use schemars::JsonSchema;
use semloop_contracts::{Body, ErrorKind, HostOp, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate, nesting};
use crate::{request::Target, transaction::Scope};

/// Makes entities the contents of a new definition, and puts an instance of it in their place. Copies of the
/// instance share those contents: edit a member, and every instance shows it.
#[derive(Deserialize, JsonSchema)]
pub struct CreateComponent {
    /// They keep their ids. Loose faces and edges must come with all that is joined to them.
    #[schemars(length(min = 1))]
    targets: Vec<Target>,
    /// The instance's name.
    name: Option<String>,
    /// Default: `name`, or "Component", numbered if it is taken.
    definition_name: Option<String>,
    /// With one group as `targets`: its members become the contents, and the instance takes its place.
    convert: Option<bool>,
}

impl Action for CreateComponent {
    const EFFECT: Effect = Effect::ADDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Nest, OpKind::SetProperties, OpKind::Delete];

    fn example() -> Value {
        let params = json!({"targets": ["plate"], "name": "shelf"});
        json!([example_plate(), {"action": "create_component", "params": params, "expect": {"volume": 8000}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let mut members = nesting::siblings(&self.targets, scope)?;
        let (parent, mut placement, mut properties) = (members[0].parent, DAffine3::IDENTITY, nesting::named(None));
        let mut emptied = None;
        if self.convert == Some(true) {
            let group = members.pop().filter(|only| members.is_empty() && only.body == Body::Group);
            let group =
                group.ok_or_else(|| ErrorKind::InvalidArgument.because("`convert` needs one group as `targets`"))?;
            (placement, properties, emptied) =
                (group.placement, group.properties.clone(), Some(HostOp::Delete { id: group.id }));
            members = scope.model().children(group.id).cloned().collect();
        }
        if let Some(name) = self.name.filter(|name| properties.name.as_ref() != Some(name)) {
            properties.name = Some(scope.free_name(name)?);
        }
        let fallback = || nesting::unused_definition_name(properties.name.as_deref().unwrap_or("Component"), scope);
        let definition_name = self.definition_name.map_or_else(fallback, |name| scope.full_name(name));
        let mut operations = Vec::from_iter(nesting::claim_definition_name(&definition_name, scope)?);
        let (definition, instance) = (scope.new_id()?, scope.new_id()?);
        operations.push(nesting::put(
            definition,
            None,
            DAffine3::IDENTITY,
            nesting::named(Some(definition_name)),
            Body::Definition,
        ));
        operations.extend(members.iter().map(|member| nesting::move_into(definition, member)).chain(emptied));
        operations.push(nesting::put(instance, parent, placement, properties, Body::Instance(definition)));
        Ok(Plan { operations, result: vec![instance], ..Plan::default() })
    }
}
