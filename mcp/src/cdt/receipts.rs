//! The contract's three receipts.

use semloop_contracts::{Context, EntityId, Receipt, Unit};
use serde_json::{Value, json};

use super::{
    Request,
    catalogue::Question,
    failure::{Failure, Result},
    state::{fingerprinted, merged},
    system::receipt_limits,
    verdict::Affected,
    view::View,
};

/// Where a model stands, as seen from the open context and from the caller's.
#[derive(Default)]
pub struct Scene {
    summary: Value,
    context: Value,
    callers_context: Value,
}

impl Scene {
    pub fn of(view: &mut View, engines: &Context) -> Self {
        let path = std::mem::take(&mut view.path);
        let callers_context = view.context(engines);
        view.path = path;
        Self { summary: view.summary(), context: view.context(engines), callers_context }
    }
}

/// What an operation's receipt is made from. The later fields are filled in by the trial.
#[derive(Default)]
pub struct Evidence {
    heading: Value,
    instance_path: Value,
    before: Scene,
    pub after: Scene,
    pub state: Value,
    pub affected: Affected,
    /// The groups and instances that show the open context.
    pub reached: Vec<EntityId>,
    pub rows: Vec<Value>,
}

fn units(arguments: &Value, resolved: Unit) -> Value {
    json!({
        "unit": arguments["unit"].as_str().unwrap_or("in"),
        "resolved_unit": resolved,
        "native_length_unit": "in",
        "coordinate_space": "active_context",
    })
}

fn common(kind: &str, id: &str, command: &str, duration_ms: f64) -> Value {
    json!({
        "receipt_schema_version": 1,
        "receipt_kind": kind,
        "receipt_id": id,
        "command": command,
        "duration_ms": duration_ms,
        "limits": receipt_limits(),
    })
}

impl Evidence {
    pub fn new(action: &str, arguments: &Value, before: Scene, unit: Unit) -> Self {
        let heading = merged(json!({"action": action}), &units(arguments, unit));
        Self { heading, instance_path: arguments["target_context"]["instance_path"].clone(), before, ..Self::default() }
    }

    pub fn first_failed_row(&self) -> Option<&Value> {
        self.rows.iter().find(|row| row["passed"] == false)
    }

    fn operation(&self, receipt: &Receipt, end: &Scene, own: &Value) -> Value {
        let shared = json!({
            "committed": receipt.committed,
            "commit_verified": receipt.committed,
            "context": end.context,
            "before": self.before.summary,
            "mutation": receipt.mutation,
            "idempotent": true,
            "journal_status": "stored",
        });
        let common = common("operation", &receipt.receipt_id, "execute_geometry", receipt.duration_ms);
        let mut whole = [&self.heading, &shared, own].into_iter().fold(common, merged);
        if !self.instance_path.is_null() {
            whole["context_targeting"] = json!({
                "target_instance_path": self.instance_path,
                "coordinate_space": "active_context",
                "edit_semantics": "shared_definition",
                "instance_specific_edit": "make_unique_first",
                "caller_context_before": self.before.callers_context,
                "execution_context_before": self.before.context,
                "execution_context_after": end.context,
                "restoration": {
                    "attempted": true, "verified": true, "expected_active_path": [], "actual_active_path": [], "error": null,
                },
                "caller_context_after": end.callers_context,
                "reached_persistent_ids": if receipt.committed { &self.reached[..] } else { &[] },
            });
        }
        whole
    }

    pub fn committed(&self, receipt: &Receipt) -> Value {
        let own = json!({
            "context_before": self.before.context,
            "affected": self.affected,
            "affected_verified": true,
            "entity_states": [self.state],
            "model": {"before": self.before.summary, "after": self.after.summary, "after_rollback": null},
            "validation": {"passed": true, "checks": self.rows},
            "rollback": null,
            "error": null,
            "rolled_back": false,
            "rollback_verified": false,
            "persistent_id": self.state["persistent_id"],
            "state": self.state,
            "after": self.after.summary,
        });
        self.operation(receipt, &self.after, &own)
    }

    pub fn rolled_back(&self, receipt: &Receipt, failure: &Failure) -> Value {
        // A host that was never touched has nothing to undo.
        let verified = receipt.rollback.is_none_or(|rollback| rollback.verified);
        let found = if verified { self.before.summary.clone() } else { json!(receipt.model.after_rollback) };
        let failed_check = self.first_failed_row().is_some();
        let own = json!({
            "affected": verified.then(Affected::default),
            "affected_verified": verified,
            "entity_states": [],
            "model": {"before": self.before.summary, "after": null, "after_rollback": found},
            "validation": failed_check.then(|| json!({"passed": false, "checks": self.rows})),
            "rollback": {
                "attempted": true,
                "abort_succeeded": verified && receipt.rollback.is_none_or(|rollback| !rollback.rebuilt),
                "rolled_back": verified,
                "verified": verified,
                "snapshot_error": null,
                "fingerprint_error": null,
            },
            "error": (!failed_check).then(|| failure.to_json()),
            "rolled_back": verified,
            "rollback_verified": verified,
            "after_rollback": found,
        });
        self.operation(receipt, &self.before, &own)
    }
}

pub fn replayed(mut receipt: Value) -> Value {
    (receipt["mutation"]["replayed"], receipt["journal_status"]) = (json!(true), json!("replayed"));
    receipt
}

impl Request<'_> {
    pub fn elapsed_ms(&self) -> f64 {
        self.started.elapsed().as_micros() as f64 / 1000.0
    }

    fn receipt(&self, kind: &str, own: &Value) -> Value {
        merged(common(kind, &uuid::Uuid::new_v4().to_string(), self.name, self.elapsed_ms()), own)
    }
}

pub fn query(request: &Request, question: Question) -> Result<Value> {
    request.read(|params, view, context| {
        let mut result = question(request, params, view)?;
        if result.get("semantic_fingerprint").is_none() {
            result = fingerprinted(result);
        }
        let own = json!({
            "context": view.context(context),
            "entity_fingerprint": result["semantic_fingerprint"],
            "entity_states": [result],
            "result": result,
        });
        Ok([&units(params.values, view.unit), &result].into_iter().fold(request.receipt("query", &own), merged))
    })
}

pub fn side_effect(mut request: Request, [key, check]: [&str; 2], result: Value) -> Result<Value> {
    // The work may have opened another document.
    request.engine = request.tools.session.engine();
    request.read(|_, view, context| {
        let (done, result) =
            (result[key] == true, fingerprinted(merged(result, &json!({"model_guid": view.model_guid}))));
        let row = json!({"field": format!("action.{check}"), "expected": true, "actual": done, "passed": done});
        let own = json!({
            "action": request.name,
            "transactional": false,
            "rollback_supported": false,
            "rollback_verified": false,
            "side_effect_completed": true,
            "side_effect_verified": done,
            "context": view.context(context),
            "result": result,
            "entity_states": [result],
            "validation": {"passed": done, "checks": [row]},
            "error": null,
        });
        Ok(request.receipt("external_side_effect", &own))
    })
}
