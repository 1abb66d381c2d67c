//! What rebuilds a headless host that has documents of its own: a snapshot, and the transactions since.
//!
//! The table is made with its first row, so other documents have none.

use rusqlite::{Connection, params};
use semloop_contracts::{Fingerprint, Result};

use super::{Document, format::unreadable};

pub(crate) enum Trace {
    /// The host's own file. It takes the place of all earlier rows.
    Snapshot(Vec<u8>),
    /// What the host was told in one transaction, as JSON.
    Transaction(Vec<u8>),
}

fn hash(bytes: &[u8]) -> String {
    Fingerprint::of_bytes("host log", bytes).to_string()
}

pub(super) fn keep(connection: &Connection, revision: u32, trace: &Trace) -> rusqlite::Result<()> {
    let sql = "CREATE TABLE IF NOT EXISTS host_log (
        revision INTEGER PRIMARY KEY, is_snapshot INTEGER NOT NULL, hash TEXT NOT NULL, bytes BLOB NOT NULL)";
    connection.execute(sql, [])?;
    let (Trace::Snapshot(bytes) | Trace::Transaction(bytes)) = trace;
    let is_snapshot = matches!(trace, Trace::Snapshot(_));
    if is_snapshot {
        connection.execute("DELETE FROM host_log", [])?;
    }
    let row = params![revision, is_snapshot, hash(bytes), bytes];
    connection.execute("INSERT INTO host_log VALUES (?, ?, ?, ?)", row).map(drop)
}

/// A query for the keys of the shapes that the transactions would restore if they were repeated.
pub(super) fn used_shapes_sql(connection: &Connection) -> rusqlite::Result<&'static str> {
    Ok(match connection.table_exists(None, "host_log")? {
        true => {
            "SELECT atom FROM (SELECT bytes FROM host_log WHERE NOT is_snapshot), json_tree(CAST(bytes AS TEXT))
             WHERE fullkey LIKE '%.body.shape.key'"
        }
        false => "SELECT 1 WHERE 0",
    })
}

/// The rows up to a revision, oldest first.
pub(super) fn read(connection: &Connection, revision: u32) -> Result<Vec<Trace>> {
    if !connection.table_exists(None, "host_log").map_err(unreadable)? {
        return Ok(Vec::new());
    }
    let sql = "SELECT revision, is_snapshot, hash, bytes FROM host_log WHERE revision <= ? ORDER BY revision";
    let mut select = connection.prepare(sql).map_err(unreadable)?;
    let rows = select.query_map([revision], |row| row.try_into()).map_err(unreadable)?;
    rows.map(|row| {
        let (revision, is_snapshot, stored, bytes): (u32, bool, String, Vec<u8>) = row.map_err(unreadable)?;
        match (hash(&bytes) == stored, is_snapshot) {
            (false, _) => Err(unreadable(format!("the host's record of revision {revision} is damaged"))),
            (true, true) => Ok(Trace::Snapshot(bytes)),
            (true, false) => Ok(Trace::Transaction(bytes)),
        }
    })
    .collect()
}

impl Document {
    pub(crate) fn host_log(&self, revision: u32) -> Result<Vec<Trace>> {
        self.read(|connection, _| read(connection, revision))
    }
}
