//! What a journal belongs to outside itself, and what people did there.

use std::collections::{BTreeMap, BTreeSet};

use semloop_contracts::{EntityId, Fingerprint, HostDocument, Result};
use serde::{Deserialize, Serialize};

use super::{
    Document, Standing, State,
    format::{TABLES_ROW, unreadable},
};
use crate::model::Camera;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ties {
    /// The document in a live host that the journal follows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub document: Option<HostDocument>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<FileTie>,
}

/// The user's file, as it was last read or written.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileTie {
    pub digest: Fingerprint,
    /// Of the model at that time.
    pub model_fingerprint: Fingerprint,
}

impl Ties {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Standing {
    /// Whether the model has changed since the user's file was read or written.
    pub fn is_unsaved(&self) -> bool {
        self.ties.file.map_or(self.revision > 0, |file| file.model_fingerprint != self.model_fingerprint)
    }
}

/// Who changed a row at a revision, and its record before that.
type Version = (bool, Option<String>);

impl Document {
    /// Takes up the view that a person has turned to. It is stored with the next entry.
    pub(crate) fn look_through(&self, camera: Camera) {
        let mut state = self.state.lock();
        std::sync::Arc::make_mut(&mut state).standing.camera = Some(camera);
    }

    /// What outside edits have changed since a revision, and have not changed back themselves. Entity 0 is the tables.
    ///
    /// Gives nothing if there were some of which a shrink has dropped the details.
    pub(crate) fn changed_outside_since(&self, revision: u32) -> Result<Option<BTreeSet<EntityId>>> {
        self.read(|connection, state| {
            let sql = "SELECT revision FROM journal WHERE revision > ? AND kind = 'outside_edit'";
            let outside: BTreeSet<u32> = (connection.prepare_cached(sql))
                .and_then(|mut select| select.query_map([revision], |row| row.get(0))?.collect())
                .map_err(unreadable)?;
            match outside.first() {
                None => return Ok(Some(BTreeSet::new())),
                Some(first) if *first <= state.standing.horizon => return Ok(None),
                Some(_) => {}
            }
            let sql =
                "SELECT id, revision, record FROM undo INDEXED BY undo_revision WHERE revision > ? ORDER BY revision";
            let mut select = connection.prepare_cached(sql).map_err(unreadable)?;
            let (mut rows, mut versions) = (select.query([revision]).map_err(unreadable)?, BTreeMap::new());
            while let Some(row) = rows.next().map_err(unreadable)? {
                let (id, at, record): (u32, u32, Option<String>) = row.try_into().map_err(unreadable)?;
                versions.entry(id).or_insert_with(Vec::new).push((outside.contains(&at), record));
            }
            let mut changed = BTreeSet::new();
            for (id, versions) in versions {
                if has_outside_change(id, &versions, state)? {
                    changed.insert(EntityId(id));
                }
            }
            Ok(Some(changed))
        })
    }
}

fn has_outside_change(id: u32, versions: &[Version], now: &State) -> Result<bool> {
    let fingerprint = |model: &crate::model::Model| match id {
        TABLES_ROW => Some(Fingerprint::of("tables", model.tables())),
        _ => model.get(EntityId(id)).map(|entity| entity.fingerprint()),
    };
    let mut after = fingerprint(&now.model);
    for run in versions.chunk_by(|one, next| one.0 == next.0).rev() {
        let ((is_outside, record), mut model) = (&run[0], crate::model::Model::default());
        super::apply_record(&mut model, id, record.as_deref())?;
        let before = fingerprint(&model);
        if *is_outside && before != after {
            return Ok(true);
        }
        after = before;
    }
    Ok(false)
}
