//! Dropping old history. Checkpoints stay restorable, and committed operation ids keep their receipts.

use std::{path::Path, sync::Arc};

use rusqlite::{Connection, TransactionBehavior};
use semloop_contracts::{ErrorKind, Result};
use serde::Serialize;

use super::{
    Document, EntryKind, Event, Pen, Standing,
    audit::fold_hash,
    entry::{self, hash_text},
};

#[derive(Debug, Serialize)]
pub struct Shrunk {
    pub bytes_before: i64,
    pub bytes_after: i64,
    pub entries_dropped: usize,
    /// The oldest revision that can be restored without a checkpoint.
    pub horizon: u32,
}

/// Drops all but the last `keep` commits' history. A damaged document is refused, since the evidence would go too.
pub fn shrink(path: &Path, keep: u32, actor: &str) -> Result<Shrunk> {
    let document = Arc::new(Document::open(path)?);
    let mut pen = Pen::take(document, actor, None)?;
    if let Some(fault) = Document::audit(path)?.faults.first() {
        return Err(ErrorKind::ModelOpenFailed.because(fault).with_hint("`semloop verify` lists all the damage."));
    }
    let (last, hash) = entry::head(&pen.connection)?;
    let horizon = last.standing.revision.saturating_sub(keep).max(last.standing.horizon);
    let standing = Standing { horizon, ..last.standing };
    let work = |connection: &mut Connection| {
        let bytes_before = size(connection)?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let entries_dropped = drop_history(&transaction, horizon)?;
        let mut kept = None;
        for text in transaction.prepare("SELECT entry FROM journal ORDER BY seq")?.query_map([], |row| row.get(0))? {
            let text: String = text?;
            kept = Some(fold_hash(kept, hash_text(&text)));
        }
        let summary = format!("dropped {entries_dropped} entries, and the history before revision {horizon}");
        let event = Event { kept, ..Event::new(EntryKind::Shrink, actor, summary) };
        entry::append(&transaction, Some((last.seq, hash)), event, standing, [None, None])?;
        transaction.commit()?;
        connection.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?;
        Ok(Shrunk { bytes_before, bytes_after: size(connection)?, entries_dropped, horizon })
    };
    work(&mut pen.connection)
        .map_err(|error: rusqlite::Error| ErrorKind::ModelSaveFailed.because(format!("shrinking failed: {error}")))
}

fn drop_history(connection: &Connection, horizon: u32) -> rusqlite::Result<usize> {
    let sql = "SELECT revision FROM journal WHERE checkpoint IS NOT NULL AND revision < ?1 UNION SELECT ?1 ORDER BY 1";
    let stops: Vec<u32> = connection.prepare(sql)?.query_map([horizon], |row| row.get(0))?.collect::<Result<_, _>>()?;
    for table in ["undo", "recipe_undo"] {
        connection.execute(&format!("DELETE FROM {table} WHERE revision <= ?"), [stops[0]])?;
        // Going back to a stop needs only the first record of each entity or step after it.
        let sql = format!(
            "DELETE FROM {table} WHERE revision > ?1 AND revision <= ?2 AND rowid NOT IN (
                 SELECT row FROM (SELECT rowid AS row, min(revision) FROM {table}
                                  WHERE revision > ?1 AND revision <= ?2 GROUP BY id))"
        );
        stops.windows(2).try_for_each(|pair| connection.execute(&sql, [pair[0], pair[1]]).map(drop))?;
    }
    let sql = "DELETE FROM recipe_links WHERE id NOT IN (SELECT id FROM recipe UNION SELECT id FROM recipe_undo)";
    connection.execute(sql, [])?;
    let sql = "DELETE FROM shapes WHERE key NOT IN (
                   SELECT used FROM (SELECT record ->> '$.facts.body.shape.key' AS used
                                     FROM (SELECT record FROM state UNION ALL SELECT record FROM undo))
                   WHERE used IS NOT NULL)
               AND NOT EXISTS (SELECT 1 FROM recipe_links WHERE link = 'shape ' || key)";
    connection.execute(&format!("{sql} AND key NOT IN ({})", super::host_log::used_shapes_sql(connection)?), [])?;
    super::images::drop_unused(connection)?;
    let sql = "DELETE FROM journal WHERE revision < ? AND seq > 1 AND checkpoint IS NULL
               AND kind != 'outside_edit' AND NOT (kind = 'commit' AND operation_id IS NOT NULL)";
    let dropped = connection.execute(sql, [horizon])?;
    connection.execute("UPDATE journal SET detail = NULL WHERE revision < ?", [horizon])?;
    Ok(dropped)
}

fn size(connection: &Connection) -> rusqlite::Result<i64> {
    connection.query_row("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", [], |row| row.get(0))
}
