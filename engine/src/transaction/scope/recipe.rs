//! What an action asks for that must come out the same, or be followed, when its step runs again.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use semloop_contracts::{EntityId, ErrorKind, Result, limits::MAX_NEW_ENTITIES};
use serde_json::Value;

use super::Scope;
use crate::{
    expression::{Expression, Measure, Quantity},
    model::Entity,
    recipe::{Batch, Link, RecipeStep},
    store::Standing,
    transaction::Transaction,
};

impl Transaction<'_> {
    fn quantity(&self, expression: &Expression) -> Result<Quantity> {
        let own = expression.parameters().into_iter().filter(|_| self.part.is_none());
        self.trace.parameters.borrow_mut().extend(own.map(str::to_owned));
        expression.evaluate(self.scale.unit, &|name| self.model.tables().parameters.lookup(name))
    }

    pub(in crate::transaction) fn evaluate(&self, expression: &Expression, measure: Measure) -> Result<f64> {
        expression.require(self.quantity(expression)?, measure)
    }
}

impl Scope<'_, '_> {
    /// An expression's value in the step's unit. The step then depends on its parameters.
    pub fn quantity(&self, expression: &Expression) -> Result<Quantity> {
        self.0.quantity(expression)
    }

    /// Refuses more new entities than a transaction may have.
    pub fn has_room_for(&self, count: usize) -> Result<()> {
        let total = ((self.0.next_id - self.0.first_new_id) as usize).saturating_add(count);
        if total > MAX_NEW_ENTITIES || self.0.next_id.checked_add(count as u32).is_none() {
            let message = format!("the transaction would create {total} entities; the limit is {MAX_NEW_ENTITIES}");
            return Err(ErrorKind::ComplexityBudgetExceeded.because(message));
        }
        Ok(())
    }

    /// Ids for new entities, in a row. They are used up only if the transaction commits.
    ///
    /// A step that runs again gets those that it had, if it needs as many. If not, nothing says which old entity each new
    /// one stands for, so it gets others, and a later step that names an old one fails instead of taking a stranger.
    pub fn new_ids(&mut self, count: usize) -> Result<Vec<EntityId>> {
        let trace = &mut self.0.trace;
        let (batch, has_peeked) = (&mut trace.ids.batch(trace.batch).ids, trace.has_peeked.get());
        if batch.len() != count && !std::mem::take(batch).is_empty() && has_peeked {
            trace.is_misnumbered = true;
            return Err(ErrorKind::InternalError.because("the step must start again, with new ids"));
        }
        self.take_batch(count)
    }

    /// Ids for a row of like things, of which the first keep theirs when the count changes.
    pub fn series_of_ids(&mut self, count: usize) -> Result<Vec<EntityId>> {
        self.0.trace.ids.has_series = true;
        self.take_batch(count)
    }

    /// Ids for copies of a container's members. When the step runs again, each copy has the id that it had.
    pub fn ids_of_copies(&mut self, members: &[Arc<Entity>]) -> Result<Vec<EntityId>> {
        let at = self.0.trace.batch;
        let Batch { ids, originals } = std::mem::take(self.0.trace.ids.batch(at));
        let known: BTreeMap<_, _> = originals.into_iter().map(|(original, _)| original).zip(ids).collect();
        let mut fresh = self.take_batch(members.iter().filter(|it| !known.contains_key(&it.id)).count())?.into_iter();
        let ids: Vec<_> = members.iter().filter_map(|it| known.get(&it.id).copied().or_else(|| fresh.next())).collect();
        let originals = members.iter().map(|member| (member.id, member.parent)).collect();
        *self.0.trace.ids.batch(at) = Batch { ids: ids.clone(), originals };
        Ok(ids)
    }

    /// Whether the step has run before, and so must not read a file again.
    pub fn runs_again(&self) -> bool {
        self.0.trace.runs_again
    }

    fn take_batch(&mut self, count: usize) -> Result<Vec<EntityId>> {
        let lacking = count.saturating_sub(self.0.trace.ids.peek(self.0.trace.batch).len());
        self.has_room_for(lacking)?;
        let (first, trace) = (self.0.next_id, &mut self.0.trace);
        self.0.next_id += lacking as u32;
        let batch = &mut trace.ids.batch(trace.batch).ids;
        batch.extend((first..self.0.next_id).map(EntityId));
        trace.batch[1] += 1;
        trace.has_peeked.set(false);
        Ok(batch[..count].to_vec())
    }

    /// The first id that [`Self::new_ids`] will give.
    pub fn next_id(&self) -> EntityId {
        let trace = &self.0.trace;
        trace.has_peeked.set(true);
        trace.ids.peek(trace.batch).first().copied().unwrap_or(EntityId(self.0.next_id))
    }

    pub fn new_id(&mut self) -> Result<EntityId> {
        Ok(self.new_ids(1)?[0])
    }

    /// Has the recipe keep a parameter that the request did not give or, with null, drop one that it did.
    pub fn keep_parameter(&mut self, key: &str, value: Value) {
        if self.0.part.is_none() {
            self.0.trace.amendments.insert(key.to_owned(), value);
        }
    }

    /// Says that what the step makes of an entity owes nothing to its geometry so far.
    pub fn starts_afresh(&mut self, id: EntityId) {
        self.0.trace.replaces = Some(id);
    }

    pub fn recipe_step(&self, number: u32) -> Result<Arc<RecipeStep>> {
        self.0.recipe.get(number, self.document())?.ok_or_else(|| {
            ErrorKind::ObjectNotFound
                .because(format!("the recipe has no step {number}"))
                .with_hint("The `recipe` query lists them.")
        })
    }

    pub fn recipe_steps_with(&self, link: &Link) -> Result<Vec<Arc<RecipeStep>>> {
        self.0.recipe.linked(link, self.document())
    }

    /// Puts a new version of a step in the recipe, for the next rebuild.
    pub fn revise(&mut self, step: RecipeStep) {
        self.0.pending.edited.insert(step.number);
        self.0.recipe.put(step);
    }

    pub fn rebuild_users_of(&mut self, parameters: BTreeSet<String>) {
        self.0.pending.parameters.extend(parameters.into_iter().filter(|_| self.0.part.is_none()));
    }

    pub fn rewind_recipe(&mut self, to: &Standing) -> Result<()> {
        self.0.recipe.rewind(to, &self.0.shared.document)
    }
}
