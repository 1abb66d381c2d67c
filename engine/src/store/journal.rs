//! Look-ups in the journal.

use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension, Params};
use semloop_contracts::{ErrorKind, Receipt, Result};

use super::{Detail, Document, Entry, Lists, entry::from_text, format::unreadable};

/// An entry, and the lists of its receipt.
pub(crate) struct FullLists {
    pub entry: Entry,
    pub lists: Lists,
    /// False if the receipt's lists were cut, and a shrink has dropped the rest.
    pub complete: bool,
}

/// The entries that `clauses` picks.
pub(super) fn entries(connection: &Connection, clauses: &str, values: impl Params) -> Result<Vec<Entry>> {
    let mut select =
        connection.prepare_cached(&format!("SELECT seq, entry FROM journal {clauses}")).map_err(unreadable)?;
    let rows = select.query_map(values, |row| <(i64, String)>::try_from(row)).map_err(unreadable)?;
    // Callers page by an entry's own number, and would go round for ever if its row had another.
    let checked = |(seq, text): (i64, String)| match from_text::<Entry>(&text)? {
        entry if entry.seq == seq => Ok(entry),
        entry => Err(unreadable(format!("journal entry {} is out of place", entry.seq))),
    };
    rows.map(|row| checked(row.map_err(unreadable)?)).collect()
}

pub(super) fn provider(connection: &Connection) -> Result<String> {
    let first = entries(connection, "WHERE seq = 1", [])?.pop().and_then(|entry| entry.event.host);
    first.map(|host| host.provider).ok_or_else(|| unreadable("its first journal entry is missing"))
}

impl Document {
    pub fn provider(&self) -> Result<String> {
        self.read(|connection, _| provider(connection))
    }

    /// Up to `limit` entries from `newest` backwards, and how many the journal has.
    pub fn entries(&self, newest: i64, limit: u32) -> Result<(Vec<Entry>, i64)> {
        self.read(|connection, _| {
            let total = connection.query_row("SELECT count(*) FROM journal", [], |row| row.get(0));
            let page = entries(connection, "WHERE seq <= ? ORDER BY seq DESC LIMIT ?", (newest, limit))?;
            Ok((page, total.map_err(unreadable)?))
        })
    }

    pub fn checkpoints(&self) -> Result<Vec<Entry>> {
        self.read(|connection, _| entries(connection, "WHERE checkpoint IS NOT NULL ORDER BY checkpoint", []))
    }

    /// The receipt for an operation id: the commit if there was one, else the latest refusal.
    pub(crate) fn operation_receipt(&self, id: &str) -> Result<Option<Receipt>> {
        self.receipt("WHERE operation_id = ? AND receipt IS NOT NULL ORDER BY kind = 'commit' DESC, seq DESC", id)
    }

    /// If a mutation's rollback caused a quarantine: whether the host was since shown to have kept nothing of it.
    pub(crate) fn was_cleared(&self, id: &str) -> Result<Option<bool>> {
        self.read(|connection, _| {
            let clauses = "WHERE operation_id = ? AND kind = 'quarantine' ORDER BY seq DESC LIMIT 1";
            let Some(doubt) = entries(connection, clauses, [id])?.pop() else { return Ok(None) };
            let clauses = "WHERE seq > ? AND kind IN ('recovery', 'outside_edit') ORDER BY seq LIMIT 1";
            let sequel = entries(connection, clauses, [doubt.seq])?.pop();
            Ok(Some(sequel.is_some_and(|entry| entry.event.kind == super::EntryKind::Recovery)))
        })
    }

    pub(crate) fn receipt_by_id(&self, id: &str) -> Result<Option<Receipt>> {
        self.receipt("WHERE receipt_id = ? ORDER BY seq", id)
    }

    fn receipt(&self, clauses: &str, id: &str) -> Result<Option<Receipt>> {
        let sql = format!("SELECT receipt FROM journal {clauses} LIMIT 1");
        let text: Option<Option<String>> = (self.connection.lock().prepare_cached(&sql))
            .and_then(|mut select| select.query_row([id], |row| row.get(0)).optional())
            .map_err(unreadable)?;
        text.flatten().as_deref().map(from_text).transpose()
    }

    /// The entry with this receipt id, and its lists in full.
    pub(crate) fn full_lists(&self, receipt_id: &str) -> Result<Arc<FullLists>> {
        let is_wanted = |last: &Arc<FullLists>| last.entry.event.receipt_id.as_deref() == Some(receipt_id);
        if let Some(last) = self.last_lists.lock().clone().filter(is_wanted) {
            return Ok(last);
        }
        let sql = "SELECT entry, receipt, detail FROM journal WHERE receipt_id = ? ORDER BY seq LIMIT 1";
        let row: Option<(String, Option<String>, Option<String>)> =
            self.connection.lock().query_row(sql, [receipt_id], |row| row.try_into()).optional().map_err(unreadable)?;
        let Some((entry, receipt, detail)) = row else {
            return Err(ErrorKind::ObjectNotFound
                .because(format!("the journal has no receipt {receipt_id:?}"))
                .with_hint("`history` lists the receipts. Reads and dry runs are not kept."));
        };
        let detail: Detail = detail.as_deref().map(from_text).transpose()?.unwrap_or_default();
        let receipt: Option<Receipt> = receipt.as_deref().map(from_text).transpose()?;
        let complete = detail.lists.is_some() || receipt.as_ref().is_some_and(|receipt| receipt.totals.is_none());
        let shown = receipt.map(|receipt| Lists {
            affected: receipt.affected,
            checks: receipt.validation.checks,
            notes: receipt.notes,
        });
        let found =
            FullLists { entry: from_text(&entry)?, lists: detail.lists.or(shown).unwrap_or_default(), complete };
        Ok(self.last_lists.lock().insert(Arc::new(found)).clone())
    }
}
