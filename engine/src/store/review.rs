//! The journal as a person reviews it: by position, and one entry with its evidence.

use rusqlite::OptionalExtension;
use semloop_contracts::{Check, Error, ErrorKind, Receipt, Result, Rollback, Unit};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Detail, Document, Entry, entry::from_text, format::unreadable, journal::entries};

/// Of each list in a review.
const MOST_SHOWN: usize = 200;

/// The start of a list, and its full length.
#[derive(Default, Serialize)]
pub struct Excerpt<T> {
    pub items: Vec<T>,
    pub total: usize,
}

impl<T> Excerpt<T> {
    fn of(all: impl Iterator<Item = T>, total: usize) -> Self {
        Self { items: all.take(MOST_SHOWN).collect(), total }
    }
}

#[derive(Serialize)]
pub struct Review {
    pub entry: Entry,
    pub error: Option<Error>,
    pub rollback: Option<Rollback>,
    /// Of the checks.
    pub unit: Unit,
    /// Those that failed come first. Each has the `action` of its step, if the request was kept.
    pub checks: Excerpt<Value>,
    pub notes: Excerpt<String>,
    /// The revision that the entry changed, if it changed one.
    pub from: Option<u32>,
    pub changes: Excerpt<Value>,
    /// Why there are no `changes`, although there were some.
    pub lost: Option<String>,
}

impl Document {
    pub fn entry_count(&self) -> Result<i64> {
        self.read(|connection, _| {
            connection.query_row("SELECT count(*) FROM journal", [], |row| row.get(0)).map_err(unreadable)
        })
    }

    /// Up to `limit` entries from a position on, counting from 0 at the oldest.
    pub fn entries_from(&self, position: u32, limit: u32) -> Result<Vec<Entry>> {
        // The index has the journal's order, and is far smaller to step through.
        let clauses = "WHERE seq >= (SELECT seq FROM journal INDEXED BY journal_revision ORDER BY revision, seq
                                     LIMIT 1 OFFSET ?) ORDER BY seq LIMIT ?";
        self.read(|connection, _| entries(connection, clauses, (position, limit)))
    }

    pub fn review(&self, seq: i64) -> Result<Review> {
        let (row, previous) = self.read(|connection, _| {
            let sql = "SELECT entry, receipt, detail FROM journal WHERE seq = ?";
            let row: Option<(String, Option<String>, Option<String>)> =
                connection.query_row(sql, [seq], |row| row.try_into()).optional().map_err(unreadable)?;
            Ok((row, entries(connection, "WHERE seq < ? ORDER BY seq DESC LIMIT 1", [seq])?.pop()))
        })?;
        let (entry, receipt, detail) =
            row.ok_or_else(|| ErrorKind::ObjectNotFound.because(format!("the journal has no entry {seq}")))?;
        let (entry, receipt): (Entry, Option<Receipt>) =
            (from_text(&entry)?, receipt.as_deref().map(from_text).transpose()?);
        let Detail { request, lists, .. } = detail.as_deref().map(from_text).transpose()?.unwrap_or_default();
        let shown = || receipt.as_ref().map(|it| (it.validation.checks.clone(), it.notes.clone()));
        let (mut checks, notes) = lists.map(|it| (it.checks, it.notes)).or_else(shown).unwrap_or_default();
        checks.sort_by_key(|check| check.passed);
        let totals = receipt.as_ref().and_then(|it| it.totals);
        let (all_checks, all_notes) = totals.map_or((checks.len(), notes.len()), |it| (it.checks, it.notes));
        let is_edit = matches!(entry.event.kind, super::EntryKind::Commit | super::EntryKind::OutsideEdit);
        let from = previous.filter(|it| is_edit && it.standing.revision < entry.standing.revision);
        let from = from.map(|_| entry.standing.revision - 1);
        let (changes, lost) = match from.map(|from| self.changes_after(from)).transpose() {
            Err(error) if error.kind == ErrorKind::ObjectNotFound => {
                (None, Some(format!("Revision {}", error.message)))
            }
            changes => (changes?, None),
        };
        Ok(Review {
            entry,
            error: receipt.as_ref().and_then(|it| it.error.clone()),
            rollback: receipt.as_ref().and_then(|it| it.rollback),
            unit: receipt.map(|it| it.unit).unwrap_or_default(),
            checks: Excerpt::of(checks.iter().map(|check| with_action(check, &request)), all_checks),
            notes: Excerpt::of(notes.into_iter(), all_notes),
            from,
            changes: changes.unwrap_or_default(),
            lost,
        })
    }

    fn changes_after(&self, revision: u32) -> Result<Excerpt<Value>> {
        let found = self.difference(&revision.to_string(), &(revision + 1).to_string())?;
        let unit = self.last_seen().model.tables().unit;
        let entities = (found.changes.iter())
            .map(|change| json!({"verb": change.verb(), "id": change.id, "text": change.describe(unit)}));
        let rows = || found.tables.iter().flat_map(|(_, phrases)| phrases);
        let all = rows().map(|phrase| json!({"verb": "table", "text": phrase})).chain(entities);
        Ok(Excerpt::of(all, found.changes.len() + rows().count()))
    }
}

fn with_action(check: &Check, request: &Value) -> Value {
    let step = check.step.map(|step| request.get("steps").map_or(request, |steps| &steps[step.saturating_sub(1)]));
    let mut row = json!(check);
    row["action"] = step.map(|step| step["action"].clone()).unwrap_or_default();
    row
}
