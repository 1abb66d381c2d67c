use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, HostOp, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate, nesting};
use crate::{request::Target, transaction::Scope};

/// Gives a part the geometry and place of another, which is used up. The part keeps its id, name, properties and
/// rules, and the steps that shaped it before no longer run.
#[derive(Deserialize, JsonSchema)]
pub struct ReplacePart {
    /// A solid, a mesh, a group or an instance.
    target: Target,
    /// Another of those, in the same group.
    with: Target,
}

impl Action for ReplacePart {
    const EFFECT: Effect = Effect::COMBINES;
    const NEEDS: &'static [OpKind] = &[OpKind::Copy, OpKind::SetProperties, OpKind::Delete];

    fn example() -> Value {
        json!([
            example_plate(),
            {"action": "create_cylinder", "params": {"name": "disc", "radius": 20, "height": 10}},
            {"action": "replace_part", "params": {"target": "plate", "with": "disc"}},
        ])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (old, new) = (scope.movable(&self.target)?, scope.movable(&self.with)?);
        if old.id == new.id || old.parent != new.parent {
            let message = "`target` and `with` must be different entities of one group, or both at the top";
            return Err(ErrorKind::InvalidArgument.because(message));
        }
        scope.starts_afresh(old.id);
        let (id, placement, properties) = (old.id, new.placement, old.properties.clone());
        let operations = nesting::delete_whole(id, scope);
        Ok(Plan { operations, ..Plan::default() }.followed_by(move |scope| {
            let mut operations = match new.shape() {
                Some(_) => {
                    vec![HostOp::Copy { source: new.id, id, placement }, HostOp::SetProperties { id, properties }]
                }
                None => vec![nesting::put(id, new.parent, placement, properties, new.body.clone())],
            };
            operations.extend(scope.model().children(new.id).map(|member| nesting::move_into(id, member)));
            operations.push(HostOp::Delete { id: new.id });
            Ok(Plan { operations, result: vec![id], ..Plan::default() })
        }))
    }
}
