//! Groups, definitions and instances: what they hold.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use parking_lot::Mutex;
use rpds::RedBlackTreeMapSync;
use semloop_contracts::{Body, EntityId, Fingerprint, Measures, limits::MAX_NESTING};

use super::{Drawing, Entity, Model};

/// What a group or a definition holds, at every depth.
pub struct Contents {
    pub fingerprint: Fingerprint,
    /// Its own loose faces and edges.
    pub drawing: Option<Arc<Drawing>>,
    /// The sum over its members, unless one of them is open.
    pub volume: Option<f64>,
    /// False if it holds only edges, or nothing. It then takes no part in the volume of what holds it.
    has_surface: bool,
    pub solids: u32,
    /// How many shapes, drawings and empty containers appear in it.
    pub leaves: u64,
    pub depth: usize,
    /// Its figures under each linear map that was asked for lately.
    pub(super) measured: Mutex<HashMap<[u64; 9], Option<Measures>>>,
}

/// The contents worked out so far. If a container's are here, so are those of all the containers in it.
#[derive(Default)]
pub(super) struct Cache(Mutex<RedBlackTreeMapSync<EntityId, Arc<Contents>>>);

impl Clone for Cache {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.0.lock().clone()))
    }
}

impl Model {
    /// The group or definition whose children are this entity's members.
    pub fn holder(&self, entity: &Entity) -> Option<EntityId> {
        match entity.body {
            Body::Group | Body::Definition => Some(entity.id),
            Body::Instance(definition) => Some(definition),
            _ => None,
        }
    }

    pub fn instances(&self, definition: EntityId) -> impl Iterator<Item = &Arc<Entity>> {
        let range = (definition, EntityId(0))..=(definition, EntityId(u32::MAX));
        self.instances.range(range).filter_map(|(_, id)| self.get(*id))
    }

    /// The entities in a group or definition or, with `None`, at the top of the model, which takes a pass over it.
    pub fn members(&self, context: Option<EntityId>) -> Box<dyn Iterator<Item = &Arc<Entity>> + '_> {
        match context {
            Some(holder) => Box::new(self.children(holder)),
            None => Box::new(self.iter().filter(|entity| entity.parent.is_none() && entity.body != Body::Definition)),
        }
    }

    /// The loose faces and edges of a context.
    pub fn loose(&self, context: Option<EntityId>) -> impl Iterator<Item = &Arc<Entity>> {
        self.loose.range((context, EntityId(0))..=(context, EntityId(u32::MAX))).filter_map(|(_, id)| self.get(*id))
    }

    /// A group's or definition's members at every depth, parents first. It does not enter instances.
    pub fn descendants(&self, holder: EntityId) -> Vec<Arc<Entity>> {
        let (mut found, mut next): (Vec<_>, _) = (self.children(holder).cloned().collect(), 0);
        while let Some(id) = found.get(next).map(|entity| entity.id).filter(|_| next <= self.len()) {
            found.extend(self.children(id).cloned());
            next += 1;
        }
        found
    }

    /// The containers in which a context appears, itself included: groups, definitions and their instances.
    pub fn containers(&self, contexts: impl IntoIterator<Item = EntityId>) -> BTreeSet<EntityId> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(contexts));
        while let Some(id) = pending.pop() {
            if found.insert(id) {
                pending.extend(self.get(id).and_then(|entity| entity.parent));
                pending.extend(self.instances(id).map(|instance| instance.id));
            }
        }
        found
    }

    /// Forgets the contents of a context whose members changed, and of all that it appears in.
    pub(super) fn forget(&self, context: EntityId) {
        let (mut cache, mut pending) = (self.contents.0.lock(), vec![context]);
        while let Some(id) = pending.pop() {
            if cache.remove_mut(&id) {
                let users = self.get(id).into_iter().chain(self.instances(id));
                pending.extend(users.filter_map(|entity| entity.parent));
            }
        }
    }

    pub fn contents(&self, holder: EntityId) -> Arc<Contents> {
        self.contents_within(holder, MAX_NESTING + 1)
    }

    /// `room` ends a cycle, which only a host could have made.
    fn contents_within(&self, holder: EntityId, room: usize) -> Arc<Contents> {
        if let Some(known) = self.contents.0.lock().get(&holder) {
            return known.clone();
        }
        let drawing = Drawing::of(self.loose(Some(holder))).map(Arc::new);
        let faces = drawing.as_ref().filter(|drawing| !drawing.shape.surface.faces.is_empty());
        let mut volumes: Vec<Option<f64>> = faces.map(|drawing| drawing.volume).into_iter().collect();
        let (mut solids, mut leaves) = (faces.map_or(0, |drawing| drawing.solids), u64::from(drawing.is_some()));
        let (mut hashed, mut depth) = (Vec::new(), 1);
        for member in self.children(holder) {
            hashed.extend(member.id.0.to_le_bytes());
            hashed.extend(member.fingerprint().0);
            if let Some(measures) = member.measures() {
                volumes.push(measures.volume);
                (solids, leaves) = (solids.saturating_add(measures.solids), leaves.saturating_add(1));
            } else if let Some(inner) = self.holder(member).filter(|_| room > 0) {
                let inner = self.contents_within(inner, room - 1);
                hashed.extend(inner.fingerprint.0);
                let growth = member.placement.matrix3.determinant().abs();
                volumes.extend(inner.has_surface.then(|| inner.volume.map(|volume| volume * growth)));
                (solids, leaves) = (solids.saturating_add(inner.solids), leaves.saturating_add(inner.leaves.max(1)));
                depth = depth.max(inner.depth + 1);
            }
        }
        let has_surface = !volumes.is_empty();
        let volume = volumes.into_iter().sum::<Option<f64>>().filter(|volume| *volume > 0.0);
        let fingerprint = Fingerprint::of_bytes("contents", &hashed);
        let contents = Arc::new(Contents {
            fingerprint,
            drawing,
            volume,
            has_surface,
            solids,
            leaves,
            depth,
            measured: Mutex::default(),
        });
        self.contents.0.lock().insert_mut(holder, contents.clone());
        contents
    }

    /// The value for `if_match`. A container's covers all that it holds.
    pub fn fingerprint_of(&self, entity: &Entity) -> Fingerprint {
        let whole = |holder| [entity.fingerprint().0, self.contents(holder).fingerprint.0];
        self.holder(entity)
            .map_or(entity.fingerprint(), |it| Fingerprint::of_bytes("container", whole(it).as_flattened()))
    }
}
