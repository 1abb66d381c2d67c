//! Earlier states. Each commit stores what it replaced, so the cost of going back follows what changed since.

use std::sync::Arc;

use rusqlite::Connection;
use semloop_contracts::{EntityId, ErrorKind, Result};

use super::{Document, Standing, State, apply_record, entry::from_text, format::unreadable, journal::entries};
use crate::{
    model::{Change, Entity, Model},
    wording,
};

/// What turns one revision into another.
pub(crate) struct Difference {
    pub from: Standing,
    pub to: Standing,
    pub changes: Vec<Change>,
    /// Each table's name, with a phrase for each row that differs.
    pub tables: [(&'static str, Vec<String>); 5],
}

impl Document {
    /// Both ends are named as for [`Self::model_at`].
    pub(crate) fn difference(&self, from: &str, to: &str) -> Result<Arc<Difference>> {
        let revision = |name| self.read(|connection, state| Ok(find_revision(connection, state, name)?.revision));
        let wanted = (revision(from)?, revision(to)?);
        let is_wanted = |last: &Arc<Difference>| (last.from.revision, last.to.revision) == wanted;
        if let Some(last) = self.last_difference.lock().clone().filter(is_wanted) {
            return Ok(last);
        }
        let ((from, earlier), (to, later)) = (self.model_at(from)?, self.model_at(to)?);
        let (changes, tables) = (earlier.changes_to(&later), earlier.tables().changes_by_table(later.tables()));
        Ok(self.last_difference.lock().insert(Arc::new(Difference { from, to, changes, tables })).clone())
    }

    /// The model at a checkpoint, a `context.revision`, or a bare revision number.
    pub fn model_at(&self, name: &str) -> Result<(Standing, Model)> {
        self.read(|connection, state| {
            let standing = find_revision(connection, state, name)?;
            let mut model = state.model.clone();
            undo(connection, &mut model, standing.revision, state.standing.revision)?;
            if model.fingerprint() != standing.model_fingerprint {
                return Err(unreadable(format!("its undo records do not lead back to revision {}", standing.revision)));
            }
            Ok((standing, model))
        })
    }

    /// The recent version of an entity that had this fingerprint.
    pub(crate) fn version_of(&self, id: EntityId, fingerprint: &str) -> Result<Option<Arc<Entity>>> {
        let sql = "SELECT record FROM undo WHERE id = ? AND record IS NOT NULL ORDER BY revision DESC LIMIT 200";
        let connection = self.connection.lock();
        let mut select = connection.prepare_cached(sql).map_err(unreadable)?;
        for record in select.query_map([id.0], |row| row.get::<_, String>(0)).map_err(unreadable)? {
            let entity: Arc<Entity> = from_text(&record.map_err(unreadable)?)?;
            if entity.fingerprint().to_string() == fingerprint {
                return Ok(Some(entity));
            }
        }
        Ok(None)
    }
}

/// Takes a model at revision `from` back to revision `to`.
pub(super) fn undo(connection: &Connection, model: &mut Model, to: u32, from: u32) -> Result<()> {
    // With min(), SQLite takes the other columns from the row that has the minimum.
    let sql = "SELECT id, record, min(revision) FROM undo INDEXED BY undo_revision
               WHERE revision > ? AND revision <= ? GROUP BY id";
    let mut select = connection.prepare_cached(sql).map_err(unreadable)?;
    let mut rows = select.query([to, from]).map_err(unreadable)?;
    while let Some(row) = rows.next().map_err(unreadable)? {
        let (id, record): (u32, Option<String>) = row.try_into().map_err(unreadable)?;
        apply_record(model, id, record.as_deref())?;
    }
    Ok(())
}

/// The counter of a text that has the form of a revision: `12`, or `12-` and sixteen hex digits.
pub(crate) fn revision_number(name: &str) -> Option<u32> {
    let (counter, hash) = name.split_once('-').unwrap_or((name, "0000000000000000"));
    counter.parse().ok().filter(|_| hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn find_revision(connection: &Connection, state: &State, name: &str) -> Result<Standing> {
    let unknown = |why: &str| {
        let known = entries(connection, "WHERE checkpoint IS NOT NULL", []).unwrap_or_default();
        let names = known.iter().filter_map(|entry| Some(format!("{:?}", entry.event.checkpoint.as_ref()?)));
        let checkpoints = if known.is_empty() { "none".to_owned() } else { wording::list(names, 10) };
        ErrorKind::ObjectNotFound
            .because(format!("{:?} {why}", wording::excerpt(name, 130)))
            .with_hint(format!("`history` lists the revisions. Checkpoints: {checkpoints}."))
    };
    let Some(number) = revision_number(name) else {
        let entry = entries(connection, "WHERE checkpoint = ?", [name])?.pop();
        return entry.map(|entry| entry.standing).ok_or_else(|| unknown("is no checkpoint or revision"));
    };
    let kept = number >= state.standing.horizon;
    let clauses = "WHERE revision = ? AND (? OR checkpoint IS NOT NULL) LIMIT 1";
    match entries(connection, clauses, (number, kept))?.pop() {
        Some(entry) if !name.contains('-') || entry.standing.revision_name() == name => Ok(entry.standing),
        None if !kept => Err(unknown("was dropped when the document was shrunk")),
        _ => Err(unknown("is no revision of this document")),
    }
}
