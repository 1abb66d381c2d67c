//! Building another document's recipe here, under the same ids, and comparing each entity with its own.

use std::{collections::BTreeSet, sync::Arc};

use semloop_contracts::{CheckSource, EntityFacts, ErrorKind, HostOp, Result};

use super::{RELATIVE, Run, Scope, Transaction};
use crate::{
    actions::{Plan, import_document},
    model::{Entity, Model},
    recipe::{Course, Link, RecipeStep, Role},
    store::Document,
};

impl Transaction<'_> {
    pub(super) fn replay(&mut self, source: &Document, run: &Run) -> Result<()> {
        if self.next_id != 1 || !self.recipe.is_unused() || *self.model.tables() != Default::default() {
            return Err(ErrorKind::InvalidArgument
                .because("a recipe is replayed into a new, empty document")
                .with_hint("Start one with `model_open`. `import_file` adds another document's parts to this one."));
        }
        let (state, steps) = source.recipe()?;
        (self.first_new_id, self.next_id) = (state.standing.next_id, state.standing.next_id);
        let (tables, camera) = (state.model.tables(), state.standing.camera);
        let textures = tables.materials.values().filter_map(|material| material.texture.as_ref());
        let images = textures.map(|texture| source.image(texture)).collect::<Result<_>>()?;
        self.perform(Plan { tables: Some(tables.clone()), camera, images, ..Plan::default() }, run)?;
        let (course, mut theirs) =
            (Course::chart(&steps, &BTreeSet::new(), &BTreeSet::new(), &mut |_| true), Model::default());
        self.go_back();
        for (done, (step, is_live)) in (1..).zip(steps.iter().zip(course.is_live)) {
            run.ticket.check()?;
            let mut ours = RecipeStep::clone(step);
            ours.links.retain(|link| !matches!(link, Link::Shape(_)));
            let outcome = if step.sets_row() || step.suppressed || !(is_live || step.only_deletes()) {
                step.apply_to(&mut self.model);
                self.recipe.put(RecipeStep { stale: !step.outputs.is_empty(), ..ours });
                Ok(())
            } else if step.role() == Role::Frozen {
                self.carry(ours, &theirs, source, run)
            } else {
                self.run_again(step, run).map(drop)
            };
            outcome.map_err(|error| step.blame(error))?;
            step.apply_to(&mut theirs);
            run.caller.report(done, steps.len());
        }
        self.come_forward(&self.model.iter().map(|entity| entity.id).collect(), run)?;
        self.checks.start_source(CheckSource::Action);
        self.checks.equal("entities", state.model.len(), self.model.len());
        state.model.iter().for_each(|original| self.compare(original));
        self.checks.verdict()
    }

    /// Brings a frozen step's result across. `theirs` is the source's model before the step.
    fn carry(&mut self, mut step: RecipeStep, theirs: &Model, source: &Document, run: &Run) -> Result<()> {
        let (mut clearing, mut operations, mut is_faceted) = (Vec::new(), Vec::new(), false);
        let is_native = import_document::is_native(source, &Scope(self))?;
        self.context = None;
        for (id, entity) in &step.outputs {
            let key = |entity: Option<&Arc<Entity>>| Some(entity?.shape()?.key);
            let (id, exists) = (*id, self.model.get(*id).is_some());
            match entity.as_ref().map(|entity| entity.facts().clone()) {
                None => operations.extend(exists.then_some(HostOp::Delete { id })),
                // What was only moved or renamed keeps the geometry that this provider gave it.
                Some(EntityFacts { parent, placement, properties, .. })
                    if key(entity.as_ref()).is_some_and(|own| Some(own) == key(theirs.get(id))) =>
                {
                    let is_reparented = self.model.get(id).is_some_and(|old| old.parent != parent);
                    operations.push(match is_reparented {
                        true => HostOp::Reparent { id, parent, placement },
                        false => HostOp::Place { id, placement },
                    });
                    operations.push(HostOp::SetProperties { id, properties });
                }
                Some(facts) => {
                    is_faceted |= facts.shape().is_some() && !is_native;
                    clearing.extend((exists && facts.shape().is_some()).then_some(HostOp::Delete { id }));
                    operations.extend(import_document::copying(facts, source, is_native, &Scope(self))?);
                }
            }
        }
        for operations in [clearing, operations] {
            self.perform(Plan { operations, rewinds: true, ..Plan::default() }, run)?;
        }
        if is_faceted {
            self.notes.push(format!("The result of {step} is frozen, so it came across as triangles."));
        }
        step.outputs.iter_mut().for_each(|(id, entity)| *entity = self.model.get(*id).cloned());
        step.entities().try_for_each(|entity| self.lend(entity))?;
        self.recipe.put(step.with_shapes_linked());
        Ok(())
    }

    /// The two may differ by no more than what both providers admit.
    fn compare(&mut self, original: &Entity) {
        let checks = &mut self.checks;
        checks.subject = original.to_string();
        let Some(ours) = self.model.get(original.id) else {
            checks.holds("exists", false);
            return;
        };
        checks.quietly(|checks| {
            checks.equal("kind", original.kind(), ours.kind());
            checks.equal("parent", original.parent, ours.parent);
            checks.equal("properties", &original.properties, &ours.properties);
        });
        let Some((theirs, ours)) = original.measures().zip(ours.measures()) else {
            let reach = original.placement.translation.length().max(1.0);
            let is_near = original.placement.abs_diff_eq(ours.placement, 1e-3 * reach);
            checks.quietly(|checks| checks.holds("placement", is_near));
            return;
        };
        let accuracy = theirs.accuracy + ours.accuracy;
        let [wanted, found] = [theirs, ours].map(|measures| measures.volume.unwrap_or(0.0));
        checks.near("volume", wanted, found, RELATIVE * wanted + accuracy.volume, 3);
        checks.near("area", theirs.area, ours.area, RELATIVE * theirs.area + accuracy.area, 2);
        let margin = theirs.bounds.size() * RELATIVE + accuracy.length + self.host.descriptor.tolerance + 1e-6;
        checks.near_point("bounds_min", theirs.bounds.min, ours.bounds.min, margin);
        checks.near_point("bounds_max", theirs.bounds.max, ours.bounds.max, margin);
        checks.equal("solids", theirs.solids, ours.solids);
    }
}
