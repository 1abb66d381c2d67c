//! The `.semloop` file: its tables, its version, and connections to it.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use rusqlite::{Connection, ErrorCode, OpenFlags};
use semloop_contracts::{Error, ErrorKind, Result};

pub const FORMAT_VERSION: i32 = 1;
pub const EXTENSION: &str = "semloop";
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"SLOP");
const NO_DOCUMENT: &str = "it is not a semloop document";
const BUSY_WAIT: Duration = Duration::from_secs(5);

/// The row of `state` and `undo` that holds the model's tables; entities count from 1.
pub(super) const TABLES_ROW: u32 = 0;

// The journal's other columns are computed from the hashed entry, so they cannot say anything that it does not.
// AUTOINCREMENT makes SQLite remember the highest `seq`, by which an audit sees that the tail was cut off.
const TABLES: &str = "
    CREATE TABLE journal (
        seq INTEGER PRIMARY KEY AUTOINCREMENT, entry TEXT NOT NULL, hash TEXT NOT NULL, receipt TEXT, detail TEXT,
        kind TEXT AS (entry ->> 'kind'),
        revision INTEGER AS (entry ->> 'revision'),
        receipt_id TEXT AS (entry ->> 'receipt_id'),
        operation_id TEXT AS (entry ->> 'operation_id'),
        checkpoint TEXT AS (entry ->> 'checkpoint')
    );
    CREATE INDEX journal_revision ON journal (revision);
    CREATE INDEX journal_receipt ON journal (receipt_id) WHERE receipt_id IS NOT NULL;
    CREATE INDEX journal_operation ON journal (operation_id) WHERE operation_id IS NOT NULL;
    CREATE UNIQUE INDEX journal_checkpoint ON journal (checkpoint) WHERE checkpoint IS NOT NULL;
    CREATE TABLE state (id INTEGER PRIMARY KEY, record TEXT NOT NULL, unseen INTEGER NOT NULL);
    CREATE TABLE undo (revision INTEGER NOT NULL, id INTEGER NOT NULL, record TEXT);
    CREATE UNIQUE INDEX undo_revision ON undo (revision, id);
    CREATE INDEX undo_entity ON undo (id, revision);
    CREATE TABLE recipe (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE recipe_undo (revision INTEGER NOT NULL, id INTEGER NOT NULL, record TEXT, UNIQUE (revision, id));
    CREATE TABLE recipe_links (link TEXT NOT NULL, id INTEGER NOT NULL, PRIMARY KEY (link, id)) WITHOUT ROWID;
    CREATE TABLE shapes (key TEXT PRIMARY KEY, bytes BLOB NOT NULL);
    CREATE TABLE holder (one INTEGER PRIMARY KEY CHECK (one = 1), description TEXT NOT NULL);
";

pub(super) fn unreadable(error: impl std::fmt::Display) -> Error {
    ErrorKind::ModelOpenFailed
        .because(format!("the document cannot be read: {error}"))
        .with_hint("`semloop verify` says what is damaged.")
}

type Fill<'a> = &'a dyn Fn(&Connection) -> rusqlite::Result<()>;

fn cannot_open(path: &Path, reason: impl std::fmt::Display) -> Error {
    ErrorKind::ModelOpenFailed.because(format!("{} cannot be opened: {reason}", path.display()))
}

/// Connects to a document of this format. With `fill`, a missing or empty file is made into one.
pub(super) fn connect(path: &Path, fill: Option<Fill>) -> Result<Connection> {
    if fill.is_none() && !path.exists() {
        let error = ErrorKind::ModelNotFound.because(format!("there is no document {}", path.display()));
        return Err(error.with_hint("Check the path."));
    }
    connect_unless_blank(path, fill)?.ok_or_else(|| cannot_open(path, NO_DOCUMENT))
}

/// Gives nothing for a database without tables: another process is creating it, or died doing so.
pub(super) fn connect_unless_blank(path: &Path, fill: Option<Fill>) -> Result<Option<Connection>> {
    let failed = |reason: &dyn std::fmt::Display| cannot_open(path, reason);
    // SQLite takes a file of one byte for an empty one, and would write over it.
    if path.metadata().is_ok_and(|file| file.len() == 1) {
        return Err(failed(&NO_DOCUMENT));
    }
    let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    flags.set(OpenFlags::SQLITE_OPEN_CREATE, fill.is_some());
    let mut connection = Connection::open_with_flags(path, flags).map_err(|error| failed(&error))?;
    let started = Instant::now();
    let stamp = loop {
        // Turning WAL on does not wait for a second process that is creating the same file.
        match prepare(&mut connection, fill) {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && started.elapsed() < BUSY_WAIT =>
            {
                std::thread::sleep(Duration::from_millis(5));
            }
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) => {
                return Err(failed(&NO_DOCUMENT));
            }
            stamp => break stamp.map_err(|error| failed(&error))?,
        }
    };
    match stamp {
        Some((APPLICATION_ID, FORMAT_VERSION)) => Ok(Some(connection)),
        None => Ok(None),
        Some((APPLICATION_ID, version)) if version > FORMAT_VERSION => {
            Err(failed(&format!("it has format version {version}, and this semloop reads up to {FORMAT_VERSION}"))
                .with_hint("Install a newer semloop. The file was not changed."))
        }
        _ => Err(failed(&NO_DOCUMENT)),
    }
}

fn prepare(connection: &mut Connection, fill: Option<Fill>) -> rusqlite::Result<Option<(i32, i32)>> {
    connection.busy_timeout(BUSY_WAIT)?;
    connection.set_prepared_statement_cache_capacity(48);
    // `fullfsync` makes a sync reach the disk on macOS, and means nothing elsewhere.
    connection
        .execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 16777216")?;
    if let (None, Some(fill)) = (stamp(connection)?, fill) {
        connection.pragma_update(None, "journal_mode", "WAL")?;
        let transaction = connection.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        if stamp(&transaction)?.is_none() {
            transaction.execute_batch(TABLES)?;
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
            transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
            fill(&transaction)?;
        }
        transaction.commit()?;
    }
    stamp(connection)
}

/// The application and format version, or nothing for a database that holds nothing.
fn stamp(connection: &Connection) -> rusqlite::Result<Option<(i32, i32)>> {
    let sql = "SELECT (SELECT count(*) FROM sqlite_schema), * FROM pragma_application_id, pragma_user_version";
    let (tables, application, version): (i64, _, _) =
        connection.query_row(sql, [], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
    Ok((tables > 0 || (application, version) != (0, 0)).then_some((application, version)))
}
