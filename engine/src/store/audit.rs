//! Checking a document against itself: the hash chain, every kept revision, and every shape and image.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
};

use rusqlite::Connection;
use semloop_contracts::{Fingerprint, Result, Shape, ShapeKey};
use serde::Serialize;

use super::{
    Document, Entry, EntryKind, Standing, State,
    entry::{self, from_text, hash_text},
    format::{self, TABLES_ROW, unreadable},
    images, past, recipe,
};
use crate::model::Entity;

type Layouts = HashMap<ShapeKey, Fingerprint>;

/// What an audit read, and what it found wrong.
#[derive(Debug, Default, Serialize)]
pub struct Audit {
    pub entries: usize,
    pub revisions: usize,
    pub shapes: usize,
    pub images: usize,
    /// The newest entry's hash. It covers the whole journal, so a copy kept elsewhere shows a later rewrite.
    pub head: Option<Fingerprint>,
    pub faults: Vec<String>,
}

impl Document {
    /// Reads all of a document, beside a writer if there is one. It works on one that is too damaged to open.
    pub fn audit(path: &Path) -> Result<Audit> {
        let mut connection = format::connect(path, None)?;
        let view = connection.transaction().map_err(unreadable)?;
        let mut audit = Audit::default();
        if let Err(error) = audit.everything(&view) {
            audit.faults.push(error.message);
        }
        Ok(audit)
    }
}

/// Extends the hash by which a shrink vouches for the entries that it kept.
pub(super) fn fold_hash(so_far: Option<Fingerprint>, next: Fingerprint) -> Fingerprint {
    Fingerprint::of_bytes("kept", [so_far.map_or([0; 32], |hash| hash.0), next.0].as_flattened())
}

impl Audit {
    fn require(&mut self, holds: bool, fault: impl FnOnce() -> String) {
        if !holds {
            self.faults.push(fault());
        }
    }

    fn everything(&mut self, connection: &Connection) -> Result<()> {
        let mut check = connection.prepare("PRAGMA integrity_check(5)").map_err(unreadable)?;
        for finding in check.query_map([], |row| row.get::<_, String>(0)).map_err(unreadable)? {
            let finding = finding.map_err(unreadable)?;
            self.require(finding == "ok", || format!("the file is damaged: {finding}"));
        }
        let horizon = entry::head(connection).map_or(0, |(head, _)| head.standing.horizon);
        let revisions = self.chain(connection, horizon)?;
        self.tail(connection)?;
        let layouts = self.shapes(connection)?;
        self.records(connection, &layouts)?;
        for (key, is_whole) in images::audit(connection)? {
            self.require(is_whole, || format!("the image {key:.12} of a texture is missing or damaged"));
            self.images += 1;
        }
        self.faults.extend(super::host_log::read(connection, u32::MAX).err().map(|error| error.message));
        let damaged = recipe::first_damaged(connection, revisions.values())?;
        self.faults.extend(damaged.map(|revision| format!("the recipe of revision {revision} was edited or damaged")));
        self.revisions(connection, &super::read_state(connection, None)?, &revisions)
    }

    /// Checks each entry and its link. Gives the standing of each revision that can still be restored.
    fn chain(&mut self, connection: &Connection, horizon: u32) -> Result<BTreeMap<u32, Standing>> {
        let sql = "SELECT seq, entry, hash, receipt, detail FROM journal ORDER BY seq";
        let mut select = connection.prepare(sql).map_err(unreadable)?;
        let mut rows = select.query([]).map_err(unreadable)?;
        let (mut revisions, mut gaps, mut folded) = (BTreeMap::new(), Vec::new(), None);
        while let Some(row) = rows.next().map_err(unreadable)? {
            let (seq, text, stored, receipt, detail): (i64, String, String, Option<String>, Option<String>) =
                row.try_into().map_err(unreadable)?;
            let hash = hash_text(&text);
            let (previous, earlier) = (self.head.replace(hash), folded.replace(fold_hash(folded, hash)));
            self.entries += 1;
            let entry = from_text::<Entry>(&text).ok().filter(|entry| entry.seq == seq && hash.to_string() == stored);
            let Some(entry) = entry else {
                self.faults.push(format!("journal entry {seq} was edited or damaged"));
                self.head = stored.parse().ok();
                continue;
            };
            let [receipt, detail] = [receipt, detail].map(|text| text.as_deref().map(hash_text));
            self.require(receipt == entry.attachments[0], || format!("the receipt of journal entry {seq} was edited"));
            let was_shrunk_away = detail.is_none() && entry.standing.revision < horizon;
            self.require(was_shrunk_away || detail == entry.attachments[1], || {
                format!("the request of journal entry {seq} was edited or removed")
            });
            if entry.previous != previous {
                gaps.push(format!("the entry before journal entry {seq} was removed or rewritten"));
            }
            // A shrink leaves gaps on purpose, and says exactly which entries it kept.
            if entry.event.kind == EntryKind::Shrink {
                gaps.clear();
                if entry.event.kept != earlier {
                    gaps.push(format!("entries that the shrink in journal entry {seq} kept were removed or rewritten"));
                }
            }
            if entry.standing.revision >= horizon || entry.event.checkpoint.is_some() {
                revisions.insert(entry.standing.revision, entry.standing);
            }
        }
        self.faults.append(&mut gaps);
        Ok(revisions)
    }

    /// The chain cannot show that its newest entries are gone, but they leave traces.
    fn tail(&mut self, connection: &Connection) -> Result<()> {
        let (head, _) = entry::head(connection)?;
        let sql = "SELECT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'journal' AND seq > ?)
                       OR EXISTS (SELECT 1 FROM undo WHERE revision > ?)";
        let is_cut: bool =
            connection.query_row(sql, (head.seq, head.standing.revision), |row| row.get(0)).map_err(unreadable)?;
        self.require(!is_cut, || format!("the journal entries after entry {} were removed", head.seq));
        Ok(())
    }

    /// Checks that each stored entity, past or present, has its fingerprint and its own shape.
    fn records(&mut self, connection: &Connection, layouts: &Layouts) -> Result<()> {
        let sql = "SELECT id, record FROM (SELECT id, record FROM state UNION ALL SELECT id, record FROM undo)
                   WHERE id != ? AND record IS NOT NULL";
        let mut select = connection.prepare(sql).map_err(unreadable)?;
        let mut rows = select.query([TABLES_ROW]).map_err(unreadable)?;
        while let Some(row) = rows.next().map_err(unreadable)? {
            let (id, record): (u32, String) = row.try_into().map_err(unreadable)?;
            let is_whole = |entity: &Entity| entity.id.0 == id && entity.facts().fingerprint() == entity.fingerprint();
            let Some(entity) = from_text::<Entity>(&record).ok().filter(is_whole) else {
                self.faults.push(format!("a record of entity {id} was edited or damaged"));
                continue;
            };
            // A fingerprint covers the layout of a shape, but not the key that leads to it.
            self.require(entity.shape().is_none_or(|shape| layouts.get(&shape.key) == Some(&shape.layout)), || {
                format!("a shape of {entity} is missing or was replaced")
            });
        }
        Ok(())
    }

    /// Walks back from the current state, and compares each revision with the journal.
    fn revisions(&mut self, connection: &Connection, state: &State, known: &BTreeMap<u32, Standing>) -> Result<()> {
        let (mut model, mut at) = (state.model.clone(), state.standing.revision);
        for (&revision, &Standing { model_fingerprint: fingerprint, .. }) in known.iter().rev() {
            if past::undo(connection, &mut model, revision, at).is_err() || model.fingerprint() != fingerprint {
                self.faults.push(format!("revision {revision} cannot be restored: its undo records do not match"));
                break;
            }
            at = revision;
            self.revisions += 1;
        }
        Ok(())
    }

    /// Checks each shape against its key. Gives the layouts of the sound ones.
    fn shapes(&mut self, connection: &Connection) -> Result<Layouts> {
        let mut layouts = Layouts::new();
        let mut select = connection.prepare("SELECT key, bytes FROM shapes").map_err(unreadable)?;
        let mut rows = select.query([]).map_err(unreadable)?;
        while let Some(row) = rows.next().map_err(unreadable)? {
            let (key, bytes): (String, Vec<u8>) = row.try_into().map_err(unreadable)?;
            let own_key = Some(ShapeKey::of(&bytes)).filter(|own| own.0.to_string() == key);
            let sound = own_key.and_then(|key| Some((key, Shape::from_bytes(key, &bytes).ok()?.mesh().layout())));
            self.require(sound.is_some(), || format!("the shape {key:.12} is damaged"));
            layouts.extend(sound);
            self.shapes += 1;
        }
        Ok(layouts)
    }
}
