use std::collections::BTreeMap;

use glam::DAffine3;
use schemars::JsonSchema;
use semloop_contracts::{Body, ErrorKind, HostOp, OpKind, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Action, Effect, Inner, Plan, nesting, placing, set_parameter::Written};
use crate::{
    recipe::library,
    request::{Point, Request},
    transaction::{Part, Scope},
};

/// Builds a plan from the part library, as a group. Its entities are named "name/own name", and its rules are checked
/// whenever it is built.
#[derive(Deserialize, JsonSchema)]
pub struct PlacePart {
    /// From the `parts` query.
    part: Option<String>,
    name: String,
    /// Values for the part's own parameters. An expression is over this document's.
    parameters: Option<BTreeMap<String, Written>>,
    origin: Option<Point>,
    /// In place of `origin`: 16 numbers, column-major.
    matrix: Option<[f64; 16]>,
    /// The plan itself. The recipe keeps it, so a later change to the library changes no document.
    plan: Option<Map<String, Value>>,
}

impl Action for PlacePart {
    const EFFECT: Effect = Effect::ADDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Nest, OpKind::Place];

    fn example() -> Value {
        let steps = json!([
            {"action": "set_parameter", "params": {"name": "side", "value": 10}},
            {"action": "create_box", "params": {"name": "body", "dimensions": ["side", "side", 5]}},
        ]);
        let params = json!({"plan": {"steps": steps}, "name": "pad", "parameters": {"side": 20}, "origin": [50, 0, 0]});
        json!([{"action": "place_part", "params": params, "expect": {"volume": 2000}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let placement = placing::from_origin_or_matrix(self.origin, self.matrix, **scope)?;
        let plan = match (self.plan, &self.part) {
            (Some(plan), _) => Value::Object(plan),
            (None, Some(part)) => library::whole_plan(part, scope.root())?,
            (None, None) => return Err(ErrorKind::InvalidArgument.because("give `part`, or a `plan`")),
        };
        scope.keep_parameter("plan", plan.clone());
        let plan = Request::transaction(plan).map_err(|error| match error.step {
            Some(step) => error.about(format!("step {step} of the part")),
            None => error.about("the part"),
        })?;
        let mut values = BTreeMap::new();
        for (name, written) in self.parameters.unwrap_or_default() {
            let expression = written.parse()?;
            values.insert(name, (expression.clone(), scope.quantity(&expression)?));
        }
        let (name, group) = (scope.free_name(self.name)?, scope.new_id()?);
        let part = Part { group, prefix: format!("{name}/"), plan, values };
        let empty = nesting::put(group, scope.context(), DAffine3::IDENTITY, nesting::named(Some(name)), Body::Group);
        let built = Plan { inner: Some(Inner::Part(Box::new(part))), ..empty.into() };
        Ok(built.followed_by(move |_| Ok(HostOp::Place { id: group, placement }.into())))
    }
}
