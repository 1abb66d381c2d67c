//! The past, and what became of an operation.

use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, ReceiptKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Paging, View};
use crate::{
    model::{Change, summarize},
    receipts,
    request::{NumberOrText, UnitChoice, check_label, check_operation_id},
    store::{Entry, Lock, revision_number},
    writer::RecoveryMode,
};

/// The journal, newest first: commits, refusals, checkpoints and outside edits, with who asked for each.
#[derive(Deserialize, JsonSchema)]
pub struct History {
    /// Gives that receipt's `created`, `modified`, `deleted`, `checks` and `notes` in full instead, paged.
    receipt_id: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

/// A journal entry as clients see it.
fn show(entry: &Entry) -> Value {
    let Entry { seq, time, event, standing, .. } = entry;
    let mut row = json!({
        "seq": seq, "time": time, "kind": event.kind, "revision": standing.revision_name(), "actor": event.actor,
        "summary": event.summary, "receipt_id": event.receipt_id, "operation_id": event.operation_id,
        "error": event.error, "checkpoint": event.checkpoint,
    });
    if let Value::Object(fields) = &mut row {
        fields.retain(|_, value| !value.is_null());
    }
    row
}

/// Sorts a page of labelled items into one list for each label.
fn grouped(labels: &[&str], page: Vec<(&str, Value)>) -> Value {
    let list = |label: &&str| page.iter().filter(|(of, _)| of == label).map(|(_, item)| item.clone()).collect();
    Value::Object(labels.iter().map(|label| ((*label).to_owned(), Value::Array(list(label)))).collect())
}

impl Call for History {
    const NAME: &'static str = "history";

    fn run(self, view: &mut View) -> Result<Value> {
        view.refresh()?;
        let document = view.engine.document();
        let Some(receipt_id) = self.receipt_id else {
            let limit = self.paging.limit.unwrap_or(20).min(100);
            let (entries, total) =
                document.entries(self.paging.position()?.map_or(i64::MAX, Into::into), limit as u32 + 1)?;
            let (page, _) = receipts::page(entries.iter().map(show), limit);
            let next = entries.get(page.len()).map(|entry| entry.seq.to_string());
            return Ok(json!({"entries": page, "total": total, "next_cursor": next}));
        };
        let (entry, lists) = document.full_lists(&receipt_id)?;
        let labels = ["created", "modified", "deleted", "checks", "notes"];
        let ids = [lists.affected.created, lists.affected.modified, lists.affected.deleted].map(|ids| json!(ids));
        let lists: Vec<Value> = ids.into_iter().chain([json!(lists.checks), json!(lists.notes)]).collect();
        let items = |at: usize| lists[at].as_array().into_iter().flatten().map(move |item| (labels[at], item));
        let (page, next) =
            self.paging.by_offset((0..labels.len()).flat_map(items), |(label, item)| (label, item.clone()))?;
        let mut result = grouped(&labels, page);
        result["totals"] = (0..labels.len()).map(|at| (labels[at], items(at).count())).collect();
        result["entry"] = show(&entry);
        result["next_cursor"] = next;
        Ok(result)
    }
}

/// What was created, modified and deleted between two states, with how far each moved and what else changed.
#[derive(Deserialize, JsonSchema)]
pub struct Diff {
    /// A checkpoint's name, a `context.revision`, or a revision's number.
    from: NumberOrText,
    /// Default: now.
    to: Option<NumberOrText>,
    unit: Option<UnitChoice>,
    #[serde(flatten)]
    paging: Paging,
}

impl Call for Diff {
    const NAME: &'static str = "diff";

    fn run(self, view: &mut View) -> Result<Value> {
        let (state, unit, document) = (view.refresh()?, view.choose_unit(self.unit), view.engine.document());
        let (from, earlier) = document.model_at(&self.from.0)?;
        let now = || Ok((state.standing.clone(), state.model.clone()));
        let (to, later) = self.to.map_or_else(now, |to| document.model_at(&to.0))?;
        let changes = earlier.changes_to(&later);
        let (page, next) = self.paging.by_offset(&changes, |change| (change.verb(), change.to_json(unit)))?;
        let labels = ["created", "modified", "deleted"];
        let mut result = grouped(&labels, page);
        let count = |label| changes.iter().filter(|change| change.verb() == label).count();
        result["totals"] = labels.into_iter().map(|label| (label, count(label))).collect();
        result["rules"] = json!(receipts::page(earlier.tables().rule_changes(later.tables()), 10).0);
        (result["from"], result["to"]) = (json!(from.revision_name()), json!(to.revision_name()));
        result["next_cursor"] = next;
        Ok(result)
    }
}

/// Names the current revision, for `diff` and `restore`.
#[derive(Deserialize, JsonSchema)]
pub struct Checkpoint {
    name: String,
}

impl Call for Checkpoint {
    const NAME: &'static str = "checkpoint";
    const KIND: ReceiptKind = ReceiptKind::ExternalSideEffect;

    fn run(self, view: &mut View) -> Result<Value> {
        check_label("name", &self.name)?;
        if revision_number(&self.name).is_some() {
            return Err(ErrorKind::InvalidArgument
                .because(format!("the name {:?} would be read as a revision", self.name))
                .with_hint("Start it with a letter."));
        }
        view.refresh()?;
        let name = self.name.clone();
        view.state = view.with_writer(Self::NAME, move |writer, actor| writer.checkpoint(name, actor))?;
        Ok(json!({"name": self.name, "revision": view.state.standing.revision_name()}))
    }
}

/// What became of a mutation whose reply was lost: committed, rolled_back, running, not_started or diverged_unknown.
#[derive(Deserialize, JsonSchema)]
pub struct ReconcileOperation {
    operation_id: String,
}

impl Call for ReconcileOperation {
    const NAME: &'static str = "reconcile_operation";

    fn run(self, view: &mut View) -> Result<Value> {
        let (id, shared) = (&self.operation_id, &view.engine.shared);
        check_operation_id(Some(id))?;
        // Read before the journal: work that ends in between is then found there.
        let (running, doubted_at, holds_lock) = {
            let activity = shared.activity.lock();
            (activity.in_flight.contains_key(id), activity.doubtful.get(id).copied(), activity.holds_lock)
        };
        let receipt = match shared.document.operation_receipt(id)? {
            None => shared.document.receipt_by_id(id)?,
            found => found,
        };
        view.state = shared.document.state()?;
        let quarantined = shared.quarantine(&view.state).is_some();
        let (status, mut receipt) = match receipt {
            Some(receipt) if receipt.committed => ("committed", Some(receipt)),
            _ if running => ("running", None),
            _ if doubted_at == Some(view.state.seq()) => ("diverged_unknown", None),
            Some(receipt) => match receipt.rollback {
                Some(rollback) if !rollback.verified && quarantined => ("diverged_unknown", Some(receipt)),
                None if receipt.error.as_ref().is_some_and(|error| error.retryable) => ("not_started", Some(receipt)),
                _ => ("rolled_back", Some(receipt)),
            },
            None => ("not_started", None),
        };
        receipt.as_mut().map(|receipt| receipts::fit_within(receipt, 1800));
        let mut result = json!({"operation_id": id, "status": status, "receipt": receipt});
        if status == "not_started" && !holds_lock && Lock::is_present(shared.document.path()) {
            result["note"] = json!("Another process may be running it. Sending it again with the same id is safe.");
        }
        Ok(result)
    }
}

/// Ends a quarantine, which follows a rollback that could not be proved.
#[derive(Deserialize, JsonSchema)]
pub struct Recover {
    /// `rebuild` returns the host to the last commit. `accept` records what it now has as an outside edit.
    mode: RecoveryMode,
}

impl Call for Recover {
    const NAME: &'static str = "recover";
    const KIND: ReceiptKind = ReceiptKind::ExternalSideEffect;

    fn run(self, view: &mut View) -> Result<Value> {
        let accepted = view.with_writer(Self::NAME, move |writer, actor| writer.recover(self.mode, actor))?;
        view.state = view.engine.document().state()?;
        let changes: &[Change] = accepted.as_deref().unwrap_or_default();
        Ok(json!({
            "was_quarantined": accepted.is_some(),
            "accepted_changes": changes.len(),
            "summary": summarize(changes, view.unit),
            "model_fingerprint": view.state.model.fingerprint(),
        }))
    }
}
