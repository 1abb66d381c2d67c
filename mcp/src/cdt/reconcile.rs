//! What became of an operation.

use std::time::Duration;

use semloop_engine::calls::ReconcileOperation;
use serde_json::{Value, json};

use super::{Request, failure::Result, operation::TIMEOUT, view::View};

fn holds_after(wanted: &Value, view: &View) -> bool {
    let model = wanted["model_fingerprint"].as_str().map(|seen| seen == view.model.fingerprint().to_string());
    let entities = wanted["entity_fingerprints"].as_object().into_iter().flatten().map(|(pid, seen)| {
        let entity = pid.parse::<i64>().ok().and_then(|pid| view.find(pid).ok());
        entity.is_some_and(|entity| *seen == json!(view.model.fingerprint_of(entity)))
    });
    model.into_iter().chain(entities).reduce(|all, next| all && next).unwrap_or(false)
}

pub fn reconcile(request: &Request) -> Result<Value> {
    let (id, before) = (&request.arguments["operation_id"], &request.arguments["before"]);
    // The contract has no word for work that is still running, so this waits for its end.
    let settled = loop {
        let status = request.ask::<ReconcileOperation>(json!({"operation_id": id}))?["status"].take();
        if status != "running" || request.started.elapsed() > TIMEOUT || request.caller.cancel.is_requested() {
            break status;
        }
        request.caller.queued.iter().for_each(|let_others_in| let_others_in());
        std::thread::sleep(Duration::from_millis(20));
    };
    let stored = request.engine.translated_receipt(id.as_str().unwrap_or_default())?;
    let receipt = stored.and_then(|receipt| receipt.translation).filter(|reply| reply["committed"].is_boolean());
    request.read(|params, view, context| {
        let (fingerprint, revision) = (json!(view.model.fingerprint()), view.context(context)["revision"].take());
        let is_as_before = before["model_fingerprint"] == fingerprint && before["context"]["revision"] == revision;
        let is_as_after = holds_after(&params.values["expect_post"], view);
        let (journal, status) = match settled.as_str().unwrap_or_default() {
            "committed" => ("committed", "committed"),
            "rolled_back" if receipt.is_some() => ("rolled_back", "rolled_back"),
            "diverged_unknown" if is_as_after => ("unknown_commit", "committed"),
            "diverged_unknown" if is_as_before => ("unknown_commit", "not_started"),
            "diverged_unknown" | "running" => ("unknown_commit", "diverged_unknown"),
            _ if is_as_before => ("miss", "not_started"),
            _ if is_as_after => ("miss", "committed_but_receipt_lost"),
            _ => ("miss", "diverged_unknown"),
        };
        Ok(json!({
            "mutation_id": id,
            "status": status,
            "retryable": false,
            "journal": journal,
            "receipt": receipt.filter(|_| journal == status),
            "current": {"model_fingerprint": fingerprint, "context_revision": revision},
            "checked_at_ms": request.elapsed_ms(),
        }))
    })
}
