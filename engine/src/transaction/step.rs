//! Taking one step, and noting for the recipe what it used and what it left.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use semloop_contracts::{CheckSource, EntityId, ErrorKind, Result};
use serde_json::{Map, Value};

use super::{Expect, Run, Scope, Transaction};
use crate::{
    actions::Inner,
    model::{Change, Entity, Model},
    recipe::{Ids, Link, RecipeStep, Role},
    request::{Scale, Step, Target},
};

/// What the running step has asked its scope for.
#[derive(Default)]
pub(super) struct Trace {
    /// Each entity as the step gave it, with the id that it stood for.
    pub bindings: RefCell<BTreeMap<String, EntityId>>,
    pub parameters: RefCell<BTreeSet<String>>,
    pub subjects: BTreeSet<EntityId>,
    pub replaces: Option<EntityId>,
    /// Parameters that the recipe keeps on top of those that were given.
    pub amendments: Map<String, Value>,
    pub ids: Ids,
    /// Where in `ids` the next batch stands.
    pub batch: [usize; 2],
    /// Whether the step has built on the first id of the next batch, before saying how many it needs.
    pub has_peeked: Cell<bool>,
    /// Set when that batch turned out to have another size. The step must then start again, without it.
    pub is_misnumbered: bool,
    pub runs_again: bool,
    /// The names that it gave out when it last ran.
    pub own_names: BTreeSet<String>,
}

/// What `"$label"` leads to.
pub(super) struct Labelled {
    pub result: Vec<EntityId>,
    pub ids: Ids,
}

impl Transaction<'_> {
    /// Takes a step of the request, and enters it in the recipe. `next` is the role of the step after it.
    pub(super) fn step(&mut self, mut step: Step, next: Option<Role>, run: &Run) -> Result<()> {
        let (role, before) = (step.action.role, self.model.clone());
        // Several values can change together, without the design having to be sound in between.
        self.defers_rebuild = next == Some(Role::Revises) && step.expect.is_none();
        self.trace = Trace::default();
        let result = self.take(&mut step, run)?;
        let row = |table: &str| Link::Row(table.to_owned(), step.params.value["name"].as_str().unwrap_or("").into());
        if let Role::SetsRow(table) | Role::RemovesRow(table) = role {
            let earlier = self.recipe.linked(&row(table), &self.shared.document)?;
            earlier.iter().for_each(|earlier| self.recipe.remove(earlier.number));
        }
        if !matches!(role, Role::RemovesRow(_) | Role::Revises | Role::Unrecorded) {
            let record = self.record(step, result, &before)?;
            self.recipe.append(record);
        }
        Ok(())
    }

    /// Applies and checks a step, and gives its result.
    pub(super) fn take(&mut self, step: &mut Step, run: &Run) -> Result<Vec<EntityId>> {
        if step.label.as_ref().is_some_and(|label| self.labels.contains_key(label)) {
            return Err(ErrorKind::InvalidArgument.because("an earlier step has the same `as`"));
        }
        step.action.require(&self.host.descriptor, self.shared.settings.scripts.is_some())?;
        let (outer, model_unit) = (self.scale, self.model.tables().unit);
        self.scale = step.unit.map_or(outer, |unit| Scale { unit: unit.resolve(model_unit) });
        let (first, result) = (self.trace.batch[0], self.take_in_its_unit(step, run));
        self.scale = outer;
        let result = result?;
        let labelled = |label| (label, Labelled { result: result.clone(), ids: self.trace.ids.since_step(first) });
        self.labels.extend(step.label.take().map(labelled));
        Ok(result)
    }

    fn take_in_its_unit(&mut self, step: &mut Step, run: &Run) -> Result<Vec<EntityId>> {
        self.checks.start_source(CheckSource::Action);
        let before = self.model.clone();
        let holder = step.within.as_ref().map(|target| Scope(self).holder(target)).transpose()?;
        self.context = holder.or(self.part.as_ref().map(|part| part.group));
        // To work in a group is not to depend on all that it holds.
        self.trace.bindings.take();
        step.within = holder.map(Target::from);
        let params = step.take_params(&|expression, measure| self.evaluate(expression, measure))?;
        let mut plan = params.lower(&mut Scope(self))?;
        let mut is_checked_within = plan.rewinds;
        let mut result = loop {
            let (result, sequel, inner) = (std::mem::take(&mut plan.result), plan.then.take(), plan.inner.take());
            self.perform(plan, run)?;
            is_checked_within |= inner.is_some();
            match inner {
                Some(Inner::Part(part)) => self.build_part(*part, run)?,
                Some(Inner::Replay(source)) => self.replay(&source, run)?,
                None => {}
            }
            plan = match sequel {
                Some(sequel) => run.ticket.check().and_then(|()| sequel(&mut Scope(self)))?,
                None => break result,
            };
        };
        if step.action.role == Role::Revises && !self.defers_rebuild && self.part.is_none() {
            let rebuilt = self.rebuild(run)?;
            result.retain(|id| !rebuilt.contains(id));
            (result, is_checked_within) = ([result, rebuilt].concat(), true);
        }
        let expect = step.expectation(&|expression, measure| self.evaluate(expression, measure))?;
        if !is_checked_within && !expect.as_ref().is_some_and(Expect::states_solids) {
            self.refuse_splits(&before.changes_to(&self.model));
        }
        self.checks.verdict()?;
        self.meet(expect, &result, &before)?;
        Ok(result)
    }

    pub(super) fn meet(&mut self, expect: Option<Expect>, result: &[EntityId], before: &Model) -> Result<()> {
        let Some(expect) = expect else { return Ok(()) };
        self.checks.start_source(CheckSource::Expect);
        expect.check(result, before, &mut Scope(self))?;
        self.checks.verdict()
    }

    /// Takes the trace of the step that has just led from `before` to the model.
    pub(super) fn record(&mut self, step: Step, result: Vec<EntityId>, before: &Model) -> Result<RecipeStep> {
        let Trace { bindings, parameters, subjects, replaces, amendments, ids, .. } = std::mem::take(&mut self.trace);
        let (bindings, action, expect) = (bindings.into_inner(), step.action, step.lasting_expectation());
        let mut params = step.params.with_targets(|target| bindings.get(&target.to_string()).map(|id| (*id).into()));
        if let Value::Object(fields) = &mut params {
            fields.extend(amendments);
            fields.retain(|_, value| !value.is_null());
        }
        let mut record = RecipeStep {
            action: action.name.to_owned(),
            within: step.within.and_then(|holder| holder.id()),
            unit: step.unit.map_or(self.scale.unit, |unit| unit.resolve(self.model.tables().unit)),
            links: parameters.into_inner().into_iter().map(Link::Parameter).collect(),
            ..RecipeStep::default()
        };
        if let Role::SetsRow(table) | Role::AmendsRow(table) = action.role {
            record.links.insert(Link::Row(table.to_owned(), params["name"].as_str().unwrap_or_default().to_owned()));
            return Ok(RecipeStep { params, ..record });
        }
        let worked_on: BTreeSet<EntityId> = subjects.into_iter().chain(result.iter().copied()).collect();
        let sides = |id: &EntityId| [before.get(*id), self.model.get(*id)].into_iter().flatten();
        record.reads = bindings.into_values().filter(|id| before.get(*id).is_some()).collect();
        record.links.extend(worked_on.iter().chain(&record.reads).flat_map(sides).map(|entity| Link::to(entity)));
        let outputs = worked_on.into_iter().filter(|id| sides(id).next().is_some());
        record.outputs = outputs.map(|id| (id, self.model.get(id).cloned())).collect();
        if action.role == Role::Frozen {
            record.entities().try_for_each(|entity| self.lend(entity))?;
        }
        Ok(RecipeStep { params, expect, replaces, ids, result, ..record }.with_shapes_linked())
    }

    fn refuse_splits(&mut self, changes: &[Change]) {
        for change in changes.iter().filter(|change| Some(change.id) != self.trace.replaces) {
            let solids = |side: &Option<Arc<Entity>>| Some(side.as_ref()?.measures()?.solids);
            if let (Some(before), Some(after)) = (solids(&change.before), solids(&change.after))
                && after > before
            {
                self.checks.within("solids", [1.0, before.into()], after.into(), 0.0, 0);
                let message = format!("{} would be left in {after} separate solids, up from {before}", change.entity());
                self.checks.explain(ErrorKind::ValidationFailed.because(message).with_hint(format!(
                    "A cut went right across, or a union does not touch. If you mean it, add \"expect\": {{\"solids\": {after}}}."
                )));
            }
        }
    }
}
