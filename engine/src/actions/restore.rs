use schemars::JsonSchema;
use semloop_contracts::{HostOp, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate};
use crate::{request::NumberOrText, transaction::Scope};

/// Returns the whole model, with its rules and locks, to an earlier state. It is a new commit, so it can be undone too.
#[derive(Deserialize, JsonSchema)]
pub struct Restore {
    /// A checkpoint's name, a `context.revision`, or a revision's number from `history`.
    to: NumberOrText,
}

impl Action for Restore {
    const EFFECT: Effect = Effect::REWINDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Restore, OpKind::Delete];

    fn example() -> Value {
        json!([example_plate(), {"action": "restore", "params": {"to": 0}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (standing, earlier) = scope.document().model_at(&self.to.0)?;
        let changes = scope.model().changes_to(&earlier);
        let operations = changes.iter().map(|change| match &change.after {
            Some(entity) => HostOp::Restore { facts: Box::new(entity.facts().clone()) },
            None => HostOp::Delete { id: change.id },
        });
        Ok(Plan {
            operations: operations.collect(),
            result: changes.iter().map(|change| change.id).collect(),
            tables: Some(earlier.tables().clone()),
            rewinds: true,
            then: None,
            check: Some(Box::new(move |scope| {
                let reached = scope.model().fingerprint();
                scope.checks().subject.clear();
                scope.checks().equal("model_fingerprint", standing.model_fingerprint, reached);
                Ok(())
            })),
            ..Plan::default()
        })
    }
}
