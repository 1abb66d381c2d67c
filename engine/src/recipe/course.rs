//! Which steps a rebuild must run, worked out from what each used and left the last time.

use std::{collections::BTreeSet, sync::Arc};

use semloop_contracts::{Body, EntityId};

use super::{RecipeStep, Role};
use crate::model::{Entity, Model};

/// Something that one step can change and another can depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    Entity(EntityId),
    /// Which members a group or definition has.
    Members(EntityId),
    /// The faces and edges of a context, which join whatever is drawn beside them.
    Loose(Option<EntityId>),
}

impl Key {
    /// What a change to this entity changes.
    pub fn changed_with(entity: &Entity) -> impl Iterator<Item = Self> + use<> {
        let loose = entity.is_loose().then_some(Self::Loose(entity.parent));
        [Some(Self::Entity(entity.id)), entity.parent.map(Self::Members), loose].into_iter().flatten()
    }
}

type Keys = BTreeSet<Key>;

impl RecipeStep {
    /// What its outcome depends on, in the model that it starts from.
    pub fn needs(&self, model: &Model) -> Keys {
        let mut keys: Keys = self.touched().map(Key::Entity).collect();
        let sides = || self.touched().filter_map(|id| model.get(id)).chain(self.entities());
        keys.extend(sides().filter(|entity| entity.is_loose()).map(|entity| Key::Loose(entity.parent)));
        let mut holders: Vec<_> = self.reads.iter().filter_map(|id| model.holder(model.get(*id)?)).collect();
        if self.role() != Role::Frozen {
            holders.extend(sides().filter_map(|entity| model.holder(entity)));
            // Coordinates that cross from one group to another pass through the placements between.
            let frames: BTreeSet<_> = sides().map(|entity| entity.parent).collect();
            if frames.len() > 1 {
                keys.extend(model.containers(frames.into_iter().flatten()).into_iter().map(Key::Entity));
            }
        }
        while let Some(holder) = holders.pop() {
            if keys.insert(Key::Members(holder)) {
                keys.extend(model.children(holder).map(|member| member.id).chain([holder]).map(Key::Entity));
                holders.extend(model.children(holder).filter_map(|member| model.holder(member)));
            }
        }
        keys
    }

    fn changes(&self, model: &Model, is_edited: bool) -> Keys {
        // An edit may turn what the step only read into what it changes.
        let ids = self.touched().take(if is_edited { usize::MAX } else { self.outputs.len() });
        let sides = ids.filter_map(|id| model.get(id)).chain(self.entities());
        let mut keys: Keys = sides.flat_map(|entity| Key::changed_with(entity)).collect();
        if is_edited {
            keys.extend(self.within.map(Key::Members).into_iter().chain([Key::Loose(self.within)]));
        }
        keys
    }

    /// Whether all that it did was to delete.
    pub fn only_deletes(&self) -> bool {
        !self.outputs.is_empty() && self.entities().next().is_none()
    }

    /// Whether the group or definition that it put something in, or made an instance of, is gone.
    pub fn has_lost_a_holder(&self, model: &Model) -> bool {
        let definition = |entity: &Entity| if let Body::Instance(of) = entity.body { Some(of) } else { None };
        let mut holders = self.entities().flat_map(|entity| [entity.parent, definition(entity)]).flatten();
        holders.any(|id| model.get(id).is_none() && self.outputs.binary_search_by_key(&id, |(own, _)| *own).is_err())
    }
}

/// For each of some steps, in order, what is known before any of them runs.
pub(crate) struct Course {
    /// Whether anything is left of what it made. If not, it cannot stop a rebuild.
    pub is_live: Vec<bool>,
    /// Whether a step that may run needs a shape of this one's that is not stored.
    pub is_needed: Vec<bool>,
}

impl Course {
    /// `seeds` are the steps that use a changed parameter, or that are among the `edited`.
    pub fn chart(
        steps: &[Arc<RecipeStep>],
        seeds: &BTreeSet<u32>,
        edited: &BTreeSet<u32>,
        is_stored: &mut dyn FnMut(&Entity) -> bool,
    ) -> Self {
        let (mut model, mut needs, mut changes) = (Model::default(), Vec::new(), Vec::new());
        for step in steps {
            needs.push(step.needs(&model));
            changes.push(step.changes(&model, edited.contains(&step.number)));
            step.apply_to(&mut model);
        }

        // More copies could outlast the steps that deleted those there were.
        let may_add = steps.iter().any(|step| step.ids.has_series && seeds.contains(&step.number));
        let mut is_live = vec![may_add; steps.len()];
        let mut at_stake = Keys::new();
        for (step, changes) in steps.iter().zip(&changes).filter(|(step, _)| edited.contains(&step.number)) {
            at_stake.extend(changes.iter().copied().chain(step.touched().map(Key::Entity)));
        }
        let mut wanted: Keys = model.iter().map(|entity| Key::Entity(entity.id)).chain(at_stake.clone()).collect();
        for (at, step) in steps.iter().enumerate().rev() {
            is_live[at] |= edited.contains(&step.number) || !changes[at].is_disjoint(&wanted);
            if is_live[at] {
                wanted.extend(&needs[at]);
                // Only the properties of what it replaces live on, and no parameter changes those.
                step.replaces.map(Key::Entity).filter(|key| !at_stake.contains(key)).map(|key| wanted.remove(&key));
            }
        }

        let mut is_needed = vec![false; steps.len()];
        loop {
            let (mut tainted, mut may_run) = (Keys::new(), Vec::new());
            for (at, step) in steps.iter().enumerate() {
                let is_seed = seeds.contains(&step.number) || step.stale || is_needed[at];
                may_run.push(is_live[at] && (is_seed || !needs[at].is_disjoint(&tainted)));
                tainted.extend(changes[at].iter().filter(|_| may_run[at]));
            }
            let (mut used, mut has_grown) = (Keys::new(), false);
            for (at, step) in steps.iter().enumerate().rev() {
                let mut in_use = step.entities().filter(|entity| used.contains(&Key::Entity(entity.id)));
                if is_live[at] && !is_needed[at] && in_use.any(|entity| !is_stored(entity)) {
                    (is_needed[at], has_grown) = (true, true);
                }
                step.outputs.iter().for_each(|(id, _)| _ = used.remove(&Key::Entity(*id)));
                // To delete needs no shape, but to suppress that brings one back.
                if edited.contains(&step.number) || ((may_run[at] || is_needed[at]) && !step.only_deletes()) {
                    used.extend(&needs[at]);
                }
            }
            if !has_grown {
                return Self { is_live, is_needed };
            }
        }
    }
}
