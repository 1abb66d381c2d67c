//! During a rebuild the host holds the present, while a step sees the past. Before each operation, the few entities
//! that it works on are brought to the state that it must start from.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use semloop_contracts::{Body, EntityFacts, EntityId, HostOp, Result};

use super::{Run, Scope, Transaction};
use crate::{
    actions::Plan,
    model::{Change, Entity, Model},
};

/// What each entity must become.
pub(super) type States = BTreeMap<EntityId, Option<Arc<Entity>>>;

impl Transaction<'_> {
    pub(super) fn held(&self) -> &Model {
        self.past.as_ref().map_or(&self.model, |past| &past.held)
    }

    /// Lets the document give an entity's shape, which the host holds, for the rest of the transaction.
    pub(super) fn lend(&mut self, entity: &Entity) -> Result<()> {
        let (document, Some(key)) = (&self.shared.document, entity.shape().map(|shape| shape.key)) else {
            return Ok(());
        };
        let committed = self.base.model.get(entity.id).and_then(|old| old.shape()).map(|old| old.key);
        if committed != Some(key) && !document.has_shape(key)? {
            document.borrow_shape(key, Scope(self).shape(entity)?);
        }
        Ok(())
    }

    pub(super) fn restore(&mut self, states: States, run: &Run) -> Result<()> {
        let leaving: Vec<_> = states.keys().filter_map(|id| self.model.get(*id).cloned()).collect();
        leaving.iter().try_for_each(|entity| self.lend(entity))?;
        let operations =
            states.into_iter().map(|(id, state)| HostOp::restoring(id, state.map(|it| it.facts().clone())));
        let (plan, shown) =
            (Plan { operations: operations.collect(), rewinds: true, ..Plan::default() }, self.checks.rows.len());
        let (context, subjects) = (self.context.take(), std::mem::take(&mut self.trace.subjects));
        self.perform(plan, run)?;
        (self.context, self.trace.subjects) = (context, subjects);
        self.checks.rows.truncate(shown);
        Ok(())
    }

    /// In a rebuild, readies the host for operations, and gives those of them that it must then apply.
    pub(super) fn stage(&mut self, operations: &[HostOp], run: &Run) -> Result<Option<Vec<HostOp>>> {
        let Some(mut past) = self.past.take() else { return Ok(None) };
        let states = Staging::of(operations, &self.model, &past.held);
        std::mem::swap(&mut self.model, &mut past.held);
        self.restore(states, run)?;
        std::mem::swap(&mut self.model, &mut past.held);
        let mut made = BTreeSet::new();
        let is_due = |operation: &&HostOp| match operation {
            HostOp::Delete { id } => past.held.get(*id).is_some() || made.contains(id),
            _ => made.insert(operation.subject()) | true,
        };
        let due = operations.iter().filter(is_due).cloned().collect();
        self.past = Some(past);
        Ok(Some(due))
    }

    /// Takes what operations did to the host into the model that the step sees, and gives how that changed.
    pub(super) fn follow_host(&mut self, changes: Vec<Change>, operations: &[HostOp]) -> Vec<Change> {
        let Some(past) = &self.past else { return changes };
        let before = self.model.clone();
        for id in changes.iter().map(|change| change.id).chain(operations.iter().map(HostOp::subject)) {
            self.model.set(id, past.held.get(id).cloned());
        }
        before.changes_to(&self.model)
    }
}

struct Staging<'a> {
    wanted: &'a Model,
    held: &'a Model,
    states: States,
    contexts: BTreeSet<Option<EntityId>>,
}

impl<'a> Staging<'a> {
    fn of(operations: &[HostOp], wanted: &'a Model, held: &'a Model) -> States {
        let mut staging = Self { wanted, held, states: States::new(), contexts: BTreeSet::new() };
        for operation in operations {
            let subject = operation.subject();
            match operation {
                HostOp::Delete { .. } => wanted.get(subject).into_iter().for_each(|it| staging.match_if_loose(it)),
                HostOp::Put { facts } | HostOp::Restore { facts } => {
                    staging.make_room_for(facts);
                    // A later step may have replaced it by something else, or joined it to faces in another context.
                    let is_other = |later: &Arc<Entity>| {
                        later.kind() != facts.kind() || (later.is_loose() && later.parent != facts.parent)
                    };
                    if held.get(subject).is_some_and(is_other) {
                        staging.match_entity(subject);
                    }
                }
                _ => staging.match_entity(subject),
            }
            match operation {
                HostOp::Copy { source: other, .. } | HostOp::CombineWith { tool: other, .. } => {
                    staging.match_entity(*other);
                }
                HostOp::Reparent { parent: Some(parent), .. } => staging.match_holder(*parent),
                _ => {}
            }
        }
        let subjects: BTreeSet<_> = operations.iter().map(HostOp::subject).collect();
        for operation in operations.iter().filter(|operation| matches!(operation, HostOp::Delete { .. })) {
            staging.empty(operation.subject(), &subjects);
        }
        let can_hold = |entity: &Arc<Entity>| matches!(entity.body, Body::Group | Body::Definition);
        let ended = staging.states.iter().filter(|(_, state)| !state.as_ref().is_some_and(can_hold));
        Vec::from_iter(ended.map(|(id, _)| *id)).into_iter().for_each(|id| staging.empty(id, &BTreeSet::new()));
        staging.states
    }

    fn match_entity(&mut self, id: EntityId) {
        let (wanted, held) = (self.wanted.get(id), self.held.get(id));
        let differs = wanted.map(|it| it.fingerprint()) != held.map(|it| it.fingerprint());
        if differs && self.states.insert(id, wanted.cloned()).is_none() {
            held.into_iter().for_each(|held| self.match_if_loose(held));
            wanted.into_iter().for_each(|wanted| self.make_room_for(wanted));
        }
    }

    fn make_room_for(&mut self, facts: &EntityFacts) {
        let definition = if let Body::Instance(definition) = facts.body { Some(definition) } else { None };
        facts.parent.into_iter().chain(definition).for_each(|holder| self.match_holder(holder));
        self.match_if_loose(facts);
    }

    /// Operations are in the frame of the parent, so where that stands does not matter.
    fn match_holder(&mut self, id: EntityId) {
        let Some(wanted) = self.wanted.get(id) else { return };
        match self.held.get(id) {
            Some(held) if (held.parent, &held.body) == (wanted.parent, &wanted.body) => {
                wanted.parent.into_iter().for_each(|it| self.match_holder(it))
            }
            _ => self.match_entity(id),
        }
    }

    /// Faces share edges, so those of one context go back together.
    fn match_if_loose(&mut self, facts: &EntityFacts) {
        if facts.is_loose() && self.contexts.insert(facts.parent) {
            let (wanted, held) = (self.wanted, self.held);
            wanted.loose(facts.parent).chain(held.loose(facts.parent)).for_each(|it| self.match_entity(it.id));
        }
    }

    /// Takes away the members and instances that came later, and would be left without their holder.
    fn empty(&mut self, holder: EntityId, spared: &BTreeSet<EntityId>) {
        let held = self.held;
        for dependant in held.children(holder).chain(held.instances(holder)) {
            if !spared.contains(&dependant.id) && !self.states.contains_key(&dependant.id) {
                self.states.insert(dependant.id, None);
                self.empty(dependant.id, &BTreeSet::new());
            }
        }
    }
}
