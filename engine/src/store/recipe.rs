//! The recipe's tables. Nothing of them is read until a rebuild or a query asks, so opening does not grow with them.

use std::{collections::BTreeMap, sync::Arc};

use rusqlite::{Connection, params};
use semloop_contracts::{Fingerprint, Result};
use serde::{Deserialize, Serialize};

use super::{
    Document, Standing, State,
    entry::{from_text, hash_text, to_text},
    format::unreadable,
    packed::{Packed, Unpacked},
};
use crate::recipe::{Link, RecipeStep};

/// What the journal records of the recipe.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecipeHead {
    pub last_number: u32,
    /// The exclusive or of its steps' hashes, which a commit updates without reading the other steps.
    pub hash: Fingerprint,
}

impl RecipeHead {
    pub(crate) const EMPTY: Self = Self { last_number: 0, hash: Fingerprint([0; 32]) };

    /// Adds a step to the hash, or takes it out.
    pub(crate) fn toggle(&mut self, text: &str) {
        self.hash.0.iter_mut().zip(hash_text(text).0).for_each(|(byte, other)| *byte ^= other);
    }
}

/// A step to write or, without one, to remove.
pub(crate) struct RecipeRow {
    number: u32,
    pub step: Option<Arc<RecipeStep>>,
    pub text: Option<String>,
    /// A new step needs no undo record: going back drops every number above the revision's last.
    is_new: bool,
}

impl RecipeRow {
    pub fn new(number: u32, step: Option<Arc<RecipeStep>>, is_new: bool) -> Self {
        Self { number, text: step.as_ref().map(to_text), step, is_new }
    }
}

pub(super) fn write(connection: &Connection, rows: &[RecipeRow], revision: u32) -> rusqlite::Result<()> {
    for RecipeRow { number, step, text, is_new } in rows {
        if !is_new {
            let sql = "INSERT INTO recipe_undo VALUES (?1, ?2, (SELECT record FROM recipe WHERE id = ?2))";
            connection.prepare_cached(sql)?.execute([revision, *number])?;
        }
        match text {
            Some(text) => {
                connection.prepare_cached("REPLACE INTO recipe VALUES (?, ?)")?.execute(params![number, Packed(text)])
            }
            None => connection.prepare_cached("DELETE FROM recipe WHERE id = ?")?.execute([number]),
        }?;
        let mut insert = connection.prepare_cached("INSERT OR IGNORE INTO recipe_links VALUES (?, ?)")?;
        for link in step.iter().flat_map(|step| &step.links) {
            insert.execute(params![link.to_string(), number])?;
        }
    }
    Ok(())
}

type Texts = BTreeMap<u32, Option<String>>;

fn texts(connection: &Connection, sql: &str, values: impl rusqlite::Params) -> Result<Texts> {
    let mut select = connection.prepare_cached(sql).map_err(unreadable)?;
    let pair = |row: &rusqlite::Row| Ok((row.get(0)?, row.get::<_, Option<Unpacked>>(1)?.map(|text| text.0)));
    select.query_map(values, pair).and_then(Iterator::collect).map_err(unreadable)
}

/// The steps up to `to`'s last that were edited or removed between two revisions, as they were.
fn undone(connection: &Connection, to: &Standing, from: u32) -> Result<Texts> {
    let sql = "SELECT id, record, min(revision) FROM recipe_undo WHERE revision > ? AND revision <= ? AND id <= ?
               GROUP BY id";
    texts(connection, sql, [to.revision, from, to.recipe.last_number])
}

impl Document {
    pub(crate) fn recipe_text(&self, number: u32) -> Result<Option<String>> {
        let mut found = texts(&self.connection.lock(), "SELECT id, record FROM recipe WHERE id = ?", [number])?;
        Ok(found.remove(&number).flatten())
    }

    pub(crate) fn recipe_step(&self, number: u32) -> Result<Option<Arc<RecipeStep>>> {
        self.recipe_text(number)?.as_deref().map(from_text).transpose()
    }

    /// The steps that have this link, and perhaps some that had it.
    pub(crate) fn recipe_linked(&self, link: &Link) -> Result<Vec<u32>> {
        let sql = "SELECT id FROM recipe_links JOIN recipe USING (id) WHERE link = ? ORDER BY id";
        (self.connection.lock().prepare_cached(sql))
            .and_then(|mut select| select.query_map([link.to_string()], |row| row.get(0))?.collect())
            .map_err(unreadable)
    }

    pub(crate) fn recipe_numbers(&self) -> Result<Vec<u32>> {
        (self.connection.lock().prepare_cached("SELECT id FROM recipe ORDER BY id"))
            .and_then(|mut select| select.query_map([], |row| row.get(0))?.collect())
            .map_err(unreadable)
    }

    /// Every step, with the state that they made.
    pub(crate) fn recipe(&self) -> Result<(Arc<State>, Vec<Arc<RecipeStep>>)> {
        self.read(|connection, state| {
            let (mut head, mut steps) = (state.standing.recipe, Vec::new());
            for text in texts(connection, "SELECT id, record FROM recipe", [])?.into_values().flatten() {
                head.toggle(&text);
                steps.push(from_text(&text)?);
            }
            if head.hash != RecipeHead::EMPTY.hash {
                return Err(unreadable("its recipe is not the one that the journal records"));
            }
            Ok((state.clone(), steps))
        })
    }

    /// The steps that differed at an earlier revision, as they were.
    pub(crate) fn recipe_back_to(&self, to: &Standing) -> Result<Vec<(u32, Option<RecipeStep>)>> {
        let texts = self.read(|connection, state| {
            let mut all = undone(connection, to, state.standing.revision)?;
            all.append(&mut texts(connection, "SELECT id, NULL FROM recipe WHERE id > ?", [to.recipe.last_number])?);
            Ok(all)
        })?;
        texts.into_iter().map(|(number, text)| Ok((number, text.as_deref().map(from_text).transpose()?))).collect()
    }
}

/// The newest of these revisions, which are in order, whose recipe is not the one that the journal records.
pub(super) fn first_damaged<'a>(
    connection: &Connection,
    revisions: impl DoubleEndedIterator<Item = &'a Standing>,
) -> Result<Option<u32>> {
    let (mut steps, mut head) = (texts(connection, "SELECT id, record FROM recipe", [])?, RecipeHead::EMPTY);
    let mut is_linked =
        connection.prepare("SELECT 1 FROM recipe_links WHERE link = ? AND id = ?").map_err(unreadable)?;
    let mut lacks_link = false;
    for (number, text) in steps.iter().filter_map(|(number, text)| Some((number, text.as_ref()?))) {
        head.toggle(text);
        for link in from_text::<RecipeStep>(text).unwrap_or_default().links {
            lacks_link |= !is_linked.exists(params![link.to_string(), number]).map_err(unreadable)?;
        }
    }
    let mut at = u32::MAX;
    for standing in revisions.rev() {
        let later = steps.split_off(&standing.recipe.last_number.saturating_add(1));
        later.values().flatten().for_each(|text| head.toggle(text));
        for (number, text) in undone(connection, standing, at)? {
            text.iter().for_each(|text| head.toggle(text));
            steps.insert(number, text).flatten().iter().for_each(|text| head.toggle(text));
        }
        if lacks_link || head.hash != standing.recipe.hash {
            return Ok(Some(standing.revision));
        }
        at = standing.revision;
    }
    Ok(None)
}
