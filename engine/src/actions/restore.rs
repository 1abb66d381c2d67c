use schemars::JsonSchema;
use semloop_contracts::{EntityId, ErrorKind, HostOp, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::example_plate};
use crate::{
    model::{Change, Model, Tables},
    recipe::Role,
    request::NumberOrText,
    store::Standing,
    transaction::Scope,
};

/// Returns the whole model, with its recipe, rules and locks, to an earlier state. It is a new commit, so it can be undone too.
#[derive(Deserialize, JsonSchema)]
pub struct Restore {
    /// A checkpoint's name, a `context.revision`, or a revision's number from `history`.
    to: NumberOrText,
}

impl Action for Restore {
    const EFFECT: Effect = Effect::REWINDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Restore, OpKind::Delete];
    const ROLE: Role = Role::Unrecorded;

    fn example() -> Value {
        json!([example_plate(), {"action": "restore", "params": {"to": 0}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (standing, earlier) = scope.document().model_at(&self.to.0)?;
        spare_outside_edits(standing.revision, &earlier, &scope.model().changes_to(&earlier), scope)?;
        let (now, host_parameters) = (scope.model().tables(), &earlier.tables().host_parameters);
        if now.host_parameters == *host_parameters {
            return return_to(standing, &earlier, scope);
        }
        // Only the host can make again what follows from its own parameters.
        let tables = Some(Tables { host_parameters: host_parameters.clone(), ..now.clone() });
        let recomputed = Plan { tables, recomputes: true, rewinds: true, ..Plan::default() };
        Ok(recomputed.followed_by(move |scope| return_to(standing, &earlier, scope)))
    }
}

fn return_to(standing: Standing, earlier: &Model, scope: &mut Scope) -> Result<Plan> {
    scope.rewind_recipe(&standing)?;
    let changes = scope.model().changes_to(earlier);
    let operations = changes.iter().map(|it| HostOp::restoring(it.id, it.after.as_ref().map(|it| it.facts().clone())));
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

/// Refuses to undo what a person did, in a live host or in their file.
fn spare_outside_edits(revision: u32, earlier: &Model, changes: &[Change], scope: &Scope) -> Result<()> {
    let host = scope.descriptor();
    if !host.live && host.program.document_format.is_none() {
        return Ok(());
    }
    let theirs = scope.document().changed_outside_since(revision)?;
    let is_theirs = |id| theirs.as_ref().is_none_or(|theirs| theirs.contains(&id));
    let entities = changes.iter().filter(|change| is_theirs(change.id)).map(|change| change.entity().to_string());
    let rows = is_theirs(EntityId(0)).then(|| "materials, tags, scenes or parameters".to_owned());
    let undone: Vec<String> = entities.chain(rows.filter(|_| !scope.model().same_tables(earlier))).collect();
    if undone.is_empty() {
        return Ok(());
    }
    Err(ErrorKind::StaleEntityState
        .because(format!("this would undo a person's work on {}", crate::wording::list(undone, 4)))
        .with_hint("No guard allows that. Restore a revision after their edit (`history` lists it), or use new steps."))
}
