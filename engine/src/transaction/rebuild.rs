//! Running earlier steps again, after a parameter or a step has changed.
//!
//! The steps that share entities with the changed ones are played from the start, into a model of their own. A step
//! whose inputs are as they were is not run: what it left the last time is put in that model, and the host is not asked.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use semloop_contracts::{EntityId, Error, ErrorKind, Result};

use super::{Run, Scope, Transaction, step::Trace, structure};
use crate::{
    model::{Entity, Model},
    recipe::{Course, Key, Link, RecipeStep, Role},
    request::{Scale, Step},
    wording,
};

/// What has changed since the last rebuild.
#[derive(Default)]
pub(super) struct Pending {
    pub parameters: BTreeSet<String>,
    pub edited: BTreeSet<u32>,
}

/// While the transaction's model is at an earlier point of the recipe.
pub(super) struct Past {
    /// The model before the rebuild.
    pub present: Model,
    /// What the host holds.
    pub held: Model,
}

/// How a rebuild's model differs from the one that the recipe led to before.
#[derive(Default)]
struct Divergence {
    keys: BTreeSet<Key>,
    /// Every entity that a step which ran has worked on, then or now.
    rebuilt: BTreeSet<EntityId>,
    steps: Vec<u32>,
}

impl Transaction<'_> {
    /// Brings the model in line with the pending changes. Gives the entities that then differ.
    pub(super) fn rebuild(&mut self, run: &Run) -> Result<Vec<EntityId>> {
        let (pending, document) = (std::mem::take(&mut self.pending), &self.shared.document);
        let mut seeds = pending.edited.clone();
        for name in &pending.parameters {
            seeds.extend(self.recipe.linked(&Link::Parameter(name.clone()), document)?.iter().map(|step| step.number));
        }
        if seeds.is_empty() {
            return Ok(Vec::new());
        }
        let (rows, steps): (Vec<_>, Vec<_>) =
            self.recipe.related(&seeds, document)?.into_iter().partition(|step| step.sets_row());
        // A dry run holds no lock.
        if document.state()?.standing.revision != self.base.standing.revision {
            return Err(ErrorKind::ContextMismatch.because("another process committed during the dry run"));
        }
        let (present, trace) = (self.model.clone(), std::mem::take(&mut self.trace));
        let ids: BTreeSet<EntityId> = steps.iter().flat_map(|step| step.touched()).collect();
        ids.into_iter().filter_map(|id| present.get(id)).try_for_each(|entity| self.lend(entity))?;
        let is_stored = &mut |it: &Entity| it.shape().is_none_or(|it| document.has_shape(it.key).unwrap_or(false));
        let course = Course::chart(&steps, &seeds, &pending.edited, is_stored);

        self.go_back();
        let mut divergence = Divergence::default();
        for (at, step) in steps.iter().enumerate() {
            run.ticket.check()?;
            let is_changed = seeds.contains(&step.number) || step.stale || course.is_needed[at];
            let played = self.play(step, is_changed, course.is_live[at], &pending, &mut divergence, run);
            played.map_err(|error| step.blame(error))?;
        }
        self.come_forward(&divergence.rebuilt, run)?;
        for row in &rows {
            self.run_again(row, run).map_err(|error| row.blame(error))?;
            divergence.steps.push(row.number);
        }
        self.trace = trace;

        let changes = present.changes_to(&self.model);
        if let Some(locked) = changes.iter().filter_map(|it| it.before.as_ref()).find(|it| it.properties.locked) {
            return Err(ErrorKind::LockedObject.because(format!("the rebuild would change {locked}, which is locked")));
        }
        structure::check_locks(&changes, &present, &Scope(self))?;
        structure::check(&changes, &mut Scope(self))?;
        if !divergence.steps.is_empty() {
            self.notes.push(format!("Recipe steps that ran again: {}.", wording::list(&divergence.steps, 30)));
        }
        Ok(changes.iter().map(|change| change.id).collect())
    }

    /// Starts a model from before the first step, and leaves the host as it is.
    pub(super) fn go_back(&mut self) {
        let mut start = Model::default();
        start.set_tables(self.model.tables().clone());
        let present = std::mem::replace(&mut self.model, start);
        self.past = Some(Past { held: present.clone(), present });
    }

    /// Makes the model and the host what they were before [`Self::go_back`], but for the `rebuilt` entities.
    pub(super) fn come_forward(&mut self, rebuilt: &BTreeSet<EntityId>, run: &Run) -> Result<()> {
        let Some(Past { present, mut held }) = self.past.take() else { return Ok(()) };
        held.set_tables(self.model.tables().clone());
        let mut wanted = present.clone();
        for &id in rebuilt.iter().filter(|id| !self.agree(present.get(**id), self.model.get(**id))) {
            wanted.set(id, self.model.get(id).cloned());
        }
        let changes = held.changes_to(&wanted).into_iter().map(|change| (change.id, change.after));
        self.model = held;
        self.restore(changes.collect(), run)
    }

    fn agree(&self, one: Option<&Arc<Entity>>, two: Option<&Arc<Entity>>) -> bool {
        match (one, two) {
            (Some(one), Some(two)) => one.agrees_with(two, self.host.descriptor.tolerance),
            _ => one.is_none() && two.is_none(),
        }
    }

    /// Takes the model past one step, by running it if need be.
    fn play(
        &mut self,
        step: &RecipeStep,
        is_changed: bool,
        is_live: bool,
        pending: &Pending,
        divergence: &mut Divergence,
        run: &Run,
    ) -> Result<()> {
        let stirred = (!divergence.keys.is_empty())
            .then(|| step.needs(&self.model).into_iter().find(|key| divergence.keys.contains(key)))
            .flatten();
        let is_stirred = stirred.is_some() || step.has_lost_a_holder(&self.model);
        let (is_frozen, is_edited) = (step.role() == Role::Frozen, pending.edited.contains(&step.number));
        if !is_edited && (step.suppressed || !(is_changed || is_stirred)) {
            step.apply_to(&mut self.model);
            return Ok(());
        }
        if !is_live && (is_frozen || !step.only_deletes()) {
            step.apply_to(&mut self.model);
            self.recipe.put(RecipeStep { stale: true, ..step.clone() });
            return Ok(());
        }
        if is_frozen && !is_edited {
            if (is_stirred || step.stale) && !step.only_deletes() {
                return Err(self.frozen(step, stirred));
            }
            let Step { action, params, .. } = step.to_step()?;
            if action.runs_code || params.parameters().next().is_none() {
                return self.expect_again(step);
            }
        }
        let before = self.model.clone();
        let new = if step.suppressed { self.pass_over(step)? } else { self.run_again(step, run)? };
        let old: BTreeMap<_, _> = step.outputs.iter().map(|(id, entity)| (*id, entity.as_ref())).collect();
        for id in new.outputs.iter().map(|(id, _)| *id).chain(old.keys().copied()) {
            let (then, now) = (old.get(&id).copied(), self.model.get(id));
            divergence.rebuilt.insert(id);
            if then.is_some_and(|then| self.agree(then, now)) {
                divergence.keys.remove(&Key::Entity(id));
            } else {
                let sides = [then.flatten(), now, before.get(id)].into_iter().flatten();
                divergence.keys.extend(sides.flat_map(|entity| Key::changed_with(entity)));
            }
        }
        divergence.steps.extend((!step.suppressed).then_some(step.number));
        Ok(())
    }

    fn frozen(&self, step: &RecipeStep, stirred: Option<Key>) -> Error {
        let entity = match stirred {
            Some(Key::Entity(id) | Key::Members(id) | Key::Loose(Some(id))) => self.model.get(id),
            _ => None,
        };
        let what = entity.map_or("what it worked on".to_owned(), ToString::to_string);
        let (why, hint) = match step.is_outside_edit() {
            true => ("a person's edit cannot be made again", "Edit the part as it is now, with new steps."),
            false => ("its result is frozen", "Suppress it with `edit_step`, make the change, and then do it afresh."),
        };
        ErrorKind::UnsupportedGeometryAction
            .because(format!("the rebuild would change {what}, and {why}"))
            .with_hint(hint)
    }

    /// Holds a frozen step's result against its expectations.
    fn expect_again(&mut self, step: &RecipeStep) -> Result<()> {
        let (before, outer) = (self.model.clone(), std::mem::replace(&mut self.scale, Scale { unit: step.unit }));
        step.apply_to(&mut self.model);
        let expect = step.to_step()?.expectation(&|expression, measure| self.evaluate(expression, measure));
        let verdict = expect.and_then(|expect| self.meet(expect, &step.result, &before));
        self.scale = outer;
        verdict
    }

    /// Keeps of a suppressed step what finds its place again.
    fn pass_over(&mut self, step: &RecipeStep) -> Result<RecipeStep> {
        step.outputs.iter().try_for_each(|(id, left)| self.check_name_that_returns(*id, left.as_deref()))?;
        let reads = step.touched().collect();
        let passed = RecipeStep { reads, outputs: Vec::new(), result: Vec::new(), stale: false, ..step.clone() };
        self.recipe.put(passed.clone());
        Ok(passed)
    }

    /// A suppressed step may have freed a name that another entity has taken since.
    fn check_name_that_returns(&self, id: EntityId, left: Option<&Entity>) -> Result<()> {
        let name = self.model.get(id).and_then(|entity| entity.properties.name.as_ref());
        let name = name.filter(|name| left.is_none_or(|left| left.properties.name.as_ref() != Some(name)));
        let (Some(name), Some(past)) = (name, &self.past) else { return Ok(()) };
        let sharers: BTreeSet<_> = self.model.named(name).collect();
        match past.present.named(name).find(|holder| !sharers.contains(holder)) {
            Some(holder) => Err(ErrorKind::AlreadyExists
                .because(format!("entity {id} would get back the name {name:?}, which entity {holder} has taken"))
                .with_hint("Give another name in the step that made one of them.")),
            None => Ok(()),
        }
    }

    /// Runs a step of the recipe with the ids that it had, and enters how it went this time.
    pub(super) fn run_again(&mut self, old: &RecipeStep, run: &Run) -> Result<RecipeStep> {
        let (before, notes, mut ids) = (self.model.clone(), self.notes.len(), old.ids.clone());
        loop {
            let own_names = old.entities().filter_map(|entity| entity.properties.name.clone()).collect();
            self.trace = Trace { ids, own_names, runs_again: true, ..Trace::default() };
            let (mut step, earlier_checks) = (old.to_step()?, self.checks.rows.len());
            let result = self.take(&mut step, run);
            self.checks.rows.iter_mut().skip(earlier_checks).for_each(|check| check.recipe_step = Some(old.number));
            match result {
                Err(_) if self.trace.is_misnumbered => (self.model, ids) = (before.clone(), self.trace.ids.clone()),
                result => {
                    let new = RecipeStep { number: old.number, ..self.record(step, result?, &before)? };
                    self.notes.truncate(notes);
                    self.recipe.put(new.clone());
                    return Ok(new);
                }
            }
        }
    }
}
