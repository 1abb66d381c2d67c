use schemars::JsonSchema;
use semloop_contracts::{BooleanOp, ErrorKind, HostOp, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate};
use crate::{request::Target, transaction::Scope};

/// Joins, cuts or intersects one solid with another.
#[derive(Deserialize, JsonSchema)]
pub struct BooleanOperation {
    /// The solid to change. It keeps its id and name.
    target: Target,
    tool: Target,
    /// `difference` is the target less the tool.
    operation: BooleanOp,
    /// Default false: the tool is deleted.
    keep_tool: Option<bool>,
}

impl Action for BooleanOperation {
    const EFFECT: Effect = Effect::COMBINES;
    const NEEDS: &'static [OpKind] = &[OpKind::Combine, OpKind::Delete];

    fn example() -> Value {
        let notch = json!({"name": "notch", "dimensions": [10, 10, 10], "origin": [35, 15, 0]});
        let params = json!({"target": "plate", "tool": "notch", "operation": "difference"});
        json!([
            example_plate(),
            {"action": "create_box", "params": notch},
            {"action": "boolean_operation", "params": params, "expect": {"volume": 7750}},
        ])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (target, tool) = (scope.solid(&self.target)?, scope.solid(&self.tool)?);
        if target.id == tool.id || target.parent != tool.parent {
            let message = format!("the tool must be another solid in the same group as {target}");
            return Err(ErrorKind::InvalidArgument.because(message));
        }
        let mut plan = Plan::from(HostOp::CombineWith { target: target.id, operation: self.operation, tool: tool.id });
        if self.keep_tool != Some(true) {
            plan.operations.push(HostOp::Delete { id: tool.id });
        }
        Ok(plan)
    }
}
