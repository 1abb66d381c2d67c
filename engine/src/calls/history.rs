//! The past, and what became of an operation.

use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Receipt, ReceiptKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Paging, View, paging::page_of_lists, without_nulls};
use crate::{
    model::{Change, summarize},
    receipts,
    request::{NumberOrText, UnitChoice, check_label, check_operation_id},
    store::{Entry, Lists, Lock, revision_number},
    writer::RecoveryMode,
};

/// The journal, newest first: commits, refusals, checkpoints and outside edits, with who asked for each.
#[derive(Deserialize, JsonSchema)]
pub struct History {
    /// Gives that receipt's `created`, `modified`, `deleted`, `reached`, `checks` and `notes` in full instead, paged.
    receipt_id: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

/// A journal entry as clients see it.
fn show(entry: &Entry) -> Value {
    let Entry { seq, time, event, standing, .. } = entry;
    without_nulls(json!({
        "seq": seq, "time": time, "kind": event.kind, "revision": standing.revision_name(), "actor": event.actor,
        "summary": event.summary, "receipt_id": event.receipt_id, "operation_id": event.operation_id,
        "error": event.error, "checkpoint": event.checkpoint,
    }))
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
        let found = document.full_lists(&receipt_id)?;
        let (entry, Lists { affected, checks, notes }) = (show(&found.entry), &found.lists);
        let ids = [&affected.created, &affected.modified, &affected.deleted, &affected.reached];
        let lists = [
            ("created", ids[0].len()),
            ("modified", ids[1].len()),
            ("deleted", ids[2].len()),
            ("reached", ids[3].len()),
            ("checks", checks.len()),
            ("notes", notes.len()),
        ];
        let mut result = page_of_lists(lists, &self.paging, receipts::cost(&entry), |list, at| match list {
            0..4 => json!(ids[list][at]),
            4 => json!(checks[at]),
            _ => json!(notes[at]),
        })?;
        result["entry"] = entry;
        if !found.complete {
            result["note"] = json!("These lists are only what the receipt showed: a shrink dropped the rest.");
        }
        Ok(result)
    }
}

/// What was created, modified and deleted between two states, with how far each moved and what else changed.
#[derive(Deserialize, JsonSchema)]
pub struct Diff {
    /// A checkpoint's name, a `context.revision`, or a revision's number.
    from: NumberOrText,
    /// Default: now. For later pages, give the first page's `to`.
    to: Option<NumberOrText>,
    unit: Option<UnitChoice>,
    #[serde(flatten)]
    paging: Paging,
}

impl Call for Diff {
    const NAME: &'static str = "diff";

    fn run(self, view: &mut View) -> Result<Value> {
        let (state, unit, document) = (view.refresh()?, view.choose_unit(self.unit), view.engine.document());
        let to = self.to.map_or_else(|| state.standing.revision_name(), |to| to.0);
        let found = document.difference(&self.from.0, &to)?;
        let [created, modified, deleted] = ["created", "modified", "deleted"]
            .map(|verb| found.changes.iter().filter(|change| change.verb() == verb).collect::<Vec<_>>());
        let [parameters, rules, tags, materials, scenes] =
            found.tables.each_ref().map(|(table, phrases)| (*table, phrases.len()));
        let lists = [
            ("created", created.len()),
            ("modified", modified.len()),
            ("deleted", deleted.len()),
            parameters,
            rules,
            tags,
            materials,
            scenes,
        ];
        let mut result = page_of_lists(lists, &self.paging, 0, |list, at| match list {
            0..3 => [&created, &modified, &deleted][list][at].to_json(unit),
            _ => json!(found.tables[list - 3].1[at]),
        })?;
        (result["from"], result["to"]) = (json!(found.from.revision_name()), json!(found.to.revision_name()));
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
        let (running, unwritten_doubt, doubted_at, holds_lock) = {
            let activity = shared.activity.lock();
            let unwritten = activity.quarantine.as_ref().is_some_and(|event| event.operation_id.as_ref() == Some(id));
            (activity.in_flight.contains_key(id), unwritten, activity.doubtful.get(id).copied(), activity.holds_lock)
        };
        let receipt = match shared.document.operation_receipt(id)? {
            None => shared.document.receipt_by_id(id)?,
            found => found,
        };
        view.state = shared.document.state()?;
        let cleared = shared.document.was_cleared(id)?;
        let never_ran = |it: &Receipt| it.rollback.is_none() && it.error.as_ref().is_some_and(|error| error.retryable);
        let (status, mut receipt) = match receipt {
            Some(receipt) if receipt.committed => ("committed", Some(receipt)),
            _ if running => ("running", None),
            _ if doubted_at == Some(view.state.seq()) => ("diverged_unknown", None),
            receipt if unwritten_doubt || cleared == Some(false) => ("diverged_unknown", receipt),
            receipt if cleared.is_none() && receipt.as_ref().is_none_or(never_ran) => ("not_started", receipt),
            receipt => ("rolled_back", receipt),
        };
        receipt.as_mut().map(|receipt| receipts::fit_within(receipt, 1800 + receipts::cost(id)));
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
