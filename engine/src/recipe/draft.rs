//! A transaction's view of the recipe: its own changes over what the document holds.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use semloop_contracts::Result;

use super::{Link, RecipeStep};
use crate::store::{Document, RecipeHead, RecipeRow, Standing};

pub(crate) struct Draft {
    base: RecipeHead,
    next_number: u32,
    changes: BTreeMap<u32, Option<Arc<RecipeStep>>>,
    /// The links of every version in `changes`.
    links: BTreeSet<(Link, u32)>,
}

/// What a commit does to the recipe.
pub(crate) struct Revision {
    pub head: RecipeHead,
    pub rows: Vec<RecipeRow>,
}

impl Draft {
    pub fn over(base: RecipeHead) -> Self {
        Self { base, next_number: base.last_number + 1, changes: BTreeMap::new(), links: BTreeSet::new() }
    }

    pub fn is_unused(&self) -> bool {
        self.next_number == 1
    }

    pub fn get(&self, number: u32, document: &Document) -> Result<Option<Arc<RecipeStep>>> {
        self.changes.get(&number).cloned().map_or_else(|| document.recipe_step(number), Ok)
    }

    pub fn append(&mut self, step: RecipeStep) {
        self.put(RecipeStep { number: self.next_number, ..step });
    }

    pub fn put(&mut self, step: RecipeStep) {
        self.next_number = self.next_number.max(step.number + 1);
        self.links.extend(step.links.iter().map(|link| (link.clone(), step.number)));
        self.changes.insert(step.number, Some(Arc::new(step)));
    }

    pub fn remove(&mut self, number: u32) {
        self.changes.insert(number, None);
    }

    /// Makes it the recipe of an earlier revision.
    pub fn rewind(&mut self, to: &Standing, document: &Document) -> Result<()> {
        self.changes.clear();
        for (number, step) in document.recipe_back_to(to)? {
            match step {
                Some(step) => self.put(step),
                None => self.remove(number),
            }
        }
        Ok(())
    }

    /// The steps that have this link, in order.
    pub fn linked(&self, link: &Link, document: &Document) -> Result<Vec<Arc<RecipeStep>>> {
        let steps = self.once_linked(link, document)?.into_iter().map(|number| self.get(number, document));
        let steps = steps.collect::<Result<Vec<_>>>()?;
        Ok(steps.into_iter().flatten().filter(|step| step.links.contains(link)).collect())
    }

    /// The steps that have this link, and perhaps some that had it or are gone.
    fn once_linked(&self, link: &Link, document: &Document) -> Result<BTreeSet<u32>> {
        let own = self.links.range((link.clone(), 0)..=(link.clone(), u32::MAX)).map(|(_, number)| *number);
        Ok(document.recipe_linked(link)?.into_iter().chain(own).collect())
    }

    /// These steps and all that share an entity or a row with them, at any remove. No other can bear on them.
    pub fn related(&self, seeds: &BTreeSet<u32>, document: &Document) -> Result<Vec<Arc<RecipeStep>>> {
        let (mut found, mut followed) = (BTreeMap::new(), BTreeSet::new());
        let mut pending = Vec::from_iter(seeds.iter().copied());
        while let Some(number) = pending.pop() {
            if found.contains_key(&number) {
                continue;
            }
            let step = self.get(number, document)?;
            for link in step.iter().flat_map(|step| &step.links) {
                if !matches!(link, Link::Parameter(_) | Link::Shape(_)) && followed.insert(link.clone()) {
                    pending.extend(self.once_linked(link, document)?);
                }
            }
            found.insert(number, step);
        }
        Ok(found.into_values().flatten().collect())
    }

    pub fn revision(&self, document: &Document) -> Result<Revision> {
        let (mut head, mut rows) = (RecipeHead { last_number: self.next_number - 1, ..self.base }, Vec::new());
        for (&number, step) in &self.changes {
            let is_new = number > self.base.last_number;
            let old = if is_new { None } else { document.recipe_text(number)? };
            let row = RecipeRow::new(number, step.clone(), is_new);
            if row.text != old {
                [&old, &row.text].into_iter().flatten().for_each(|text| head.toggle(text));
                rows.push(row);
            }
        }
        Ok(Revision { head, rows })
    }
}
