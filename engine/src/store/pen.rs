//! Writing to a document. Every write is one SQLite transaction with one journal entry, and so one sync.

use std::sync::Arc;

use rusqlite::{Connection, Transaction, TransactionBehavior, ffi, params};
use semloop_contracts::{Error, ErrorKind, Receipt, Result, ShapeKey};

use super::{
    Detail, Document, EntryKind, Event, Lock, State, Ties, Trace,
    entry::{self, to_text},
    format::{self, TABLES_ROW, unreadable},
};
use crate::transaction::Verified;

/// The points of a write at which a [`StoreHook`] runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoreMoment {
    BeforeWrite,
    BeforeCommit,
    AfterCommit,
}

/// Lets a test make the store fail, or fill its disk, at chosen moments.
pub type StoreHook = Arc<dyn Fn(StoreMoment, &Connection) -> rusqlite::Result<()> + Send + Sync>;

/// One journal entry to write.
pub(crate) struct Record<'a> {
    pub event: Event,
    pub receipt: Option<&'a Receipt>,
    pub detail: Option<&'a Detail>,
}

impl From<Event> for Record<'_> {
    fn from(event: Event) -> Self {
        Self { event, receipt: None, detail: None }
    }
}

/// The right to write one document.
pub(crate) struct Pen {
    pub(super) connection: Connection,
    document: Arc<Document>,
    hook: Option<StoreHook>,
    _lock: Lock,
}

impl Pen {
    /// Takes the document's lock. `holder` is what others are told while it is held.
    pub fn take(document: Arc<Document>, holder: &str, hook: Option<StoreHook>) -> Result<Self> {
        let Some(lock) = Lock::try_take(document.path())? else {
            let sql = "SELECT description FROM holder";
            let holder = document.connection.lock().query_row(sql, [], |row| row.get::<_, String>(0));
            let holder = holder.unwrap_or_else(|_| "another writer".to_owned());
            return Err(ErrorKind::DocumentInUse.because(format!("the document is being written by {holder}")));
        };
        let connection = format::connect(document.path(), None)?;
        let holder = format!("{holder} (process {})", std::process::id());
        // The name is a courtesy to others: it needs no sync, and a failure will show in the write that follows.
        let _ = (connection.pragma_update(None, "synchronous", "NORMAL"))
            .and_then(|()| connection.execute("REPLACE INTO holder VALUES (1, ?)", [holder]));
        connection.pragma_update(None, "synchronous", "FULL").map_err(unreadable)?;
        Ok(Self { connection, document, hook, _lock: lock })
    }

    pub fn has_shape(&self, key: ShapeKey) -> Result<bool> {
        super::is_stored(&self.connection, key)
    }

    /// Journals something that leaves the model as it is.
    pub fn note<'a>(&mut self, record: impl Into<Record<'a>>) -> Result<()> {
        let record = record.into();
        let mut state = State::clone(&*self.document.state()?);
        match record.event.kind {
            EntryKind::Quarantine => state.standing.quarantine = Some(record.event.summary.clone()),
            EntryKind::Recovery => state.standing.quarantine = None,
            _ => {}
        }
        self.write(record, state, |_| Ok(())).map(drop)
    }

    /// Journals what the document is now tied to, with the host's snapshot if there is a new one.
    pub fn tie(&mut self, event: Event, ties: Ties, snapshot: Option<Trace>) -> Result<Arc<State>> {
        let mut state = State::clone(&*self.document.state()?);
        let revision = state.standing.revision;
        state.standing.ties = ties;
        self.write(event.into(), state, |connection| {
            snapshot.iter().try_for_each(|trace| super::host_log::keep(connection, revision, trace))
        })
    }

    /// Stores a snapshot of the current revision. It says nothing new, so it has no journal entry.
    pub fn keep_snapshot(&mut self, revision: u32, snapshot: &Trace) -> Result<()> {
        let keep = |transaction: Transaction| {
            super::host_log::keep(&transaction, revision, snapshot).and_then(|()| transaction.commit())
        };
        self.connection.transaction().and_then(keep).map_err(|error| write_failure(&error, false))
    }

    /// Makes a change durable. Nothing else writes `state`, and only checks can make a [`Verified`].
    pub fn commit(
        &mut self,
        change: &Verified,
        shapes: &[(ShapeKey, Vec<u8>)],
        trace: Option<Trace>,
        record: Record,
    ) -> Result<Arc<State>> {
        let (base, outside) = (change.base(), record.event.kind == EntryKind::OutsideEdit && !change.is_first_look());
        let mut state = State { standing: change.standing(), model: change.model().clone(), ..base.clone() };
        for change in change.changes() {
            if outside && change.after.is_some() {
                state.unseen.insert_mut(change.id);
            } else {
                state.unseen.remove_mut(&change.id);
            }
        }
        let tables = (!base.model.same_tables(&state.model)).then(|| (TABLES_ROW, Some(to_text(state.model.tables()))));
        let entities = change.changes().iter().map(|change| (change.id.0, change.after.as_ref().map(to_text)));
        let revision = state.standing.revision;
        self.write(record, state, |connection| {
            let mut keep = connection.prepare_cached("INSERT OR IGNORE INTO shapes VALUES (?, ?)")?;
            for (key, bytes) in shapes {
                keep.execute(params![key.0.to_string(), bytes])?;
            }
            trace.iter().try_for_each(|trace| super::host_log::keep(connection, revision, trace))?;
            super::images::keep(connection, change.images())?;
            super::recipe::write(connection, change.recipe_rows(), revision)?;
            let mut save = connection
                .prepare_cached("INSERT INTO undo VALUES (?1, ?2, (SELECT record FROM state WHERE id = ?2))")?;
            let mut put = connection.prepare_cached("REPLACE INTO state VALUES (?, ?, ?)")?;
            let mut remove = connection.prepare_cached("DELETE FROM state WHERE id = ?")?;
            for (id, record) in tables.into_iter().chain(entities) {
                save.execute([revision, id])?;
                match record {
                    Some(record) => put.execute(params![id, record, outside])?,
                    None => remove.execute([id])?,
                };
            }
            Ok(())
        })
    }

    /// Writes `rows` and the entry after `state.seq`, and publishes `state`.
    fn write(
        &mut self,
        record: Record,
        mut state: State,
        rows: impl FnOnce(&Connection) -> rusqlite::Result<()>,
    ) -> Result<Arc<State>> {
        let (last, hash) = entry::head(&self.connection)?;
        if last.seq != state.seq {
            return Err(ErrorKind::DocumentInUse.because("another process wrote the document without its lock"));
        }
        let (event, attachments) = (record.event.clone(), [record.receipt.map(to_text), record.detail.map(to_text)]);
        let mut sent_commit = false;
        let attempt = || {
            self.run_hook(StoreMoment::BeforeWrite)?;
            let transaction = Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?;
            // If another entry came first after all, its `seq` is taken and this fails.
            entry::append(&transaction, Some((last.seq, hash)), event, state.standing.clone(), attachments)?;
            rows(&transaction)?;
            self.run_hook(StoreMoment::BeforeCommit)?;
            sent_commit = true;
            transaction.commit()?;
            self.run_hook(StoreMoment::AfterCommit)
        };
        if let Err(error) = attempt() {
            let landed =
                || entry::head(&self.connection).is_ok_and(|(new, _)| new.seq > last.seq && new.event == record.event);
            if !(sent_commit && landed()) {
                return Err(write_failure(&error, sent_commit));
            }
        }
        state.seq += 1;
        let state = Arc::new(state);
        self.document.publish(state.clone());
        Ok(state)
    }

    fn run_hook(&self, moment: StoreMoment) -> rusqlite::Result<()> {
        self.hook.as_ref().map_or(Ok(()), |hook| hook(moment, &self.connection))
    }
}

/// A commit whose sync failed may be whole in the log, and come back after a crash. The next write settles it.
fn write_failure(error: &rusqlite::Error, sent_commit: bool) -> Error {
    let sync_failed = error.sqlite_error().is_some_and(|error| error.extended_code.get() == ffi::SQLITE_IOERR_FSYNC);
    let kind = if sent_commit && sync_failed { ErrorKind::UnknownCommit } else { ErrorKind::TransactionCommitFailed };
    kind.because(format!("the document could not be written: {error}"))
}
