//! How loose faces and edges hang together: by points that are exactly equal.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use semloop_contracts::EntityId;

use super::{Entity, Model};

impl Model {
    /// All the faces and edges that are joined to these, which are siblings, the given ones included.
    pub fn connected(&self, seeds: &[Arc<Entity>]) -> BTreeMap<EntityId, Arc<Entity>> {
        let corners = |entity: &Entity| {
            entity.loose_points().iter().map(|at| (*at + 0.0).to_array().map(f64::to_bits)).collect::<Vec<_>>()
        };
        let mut users: HashMap<[u64; 3], Vec<&Arc<Entity>>> = HashMap::new();
        for entity in seeds.first().into_iter().flat_map(|first| self.loose(first.parent)) {
            corners(entity).into_iter().for_each(|corner| users.entry(corner).or_default().push(entity));
        }
        let (mut found, mut pending) = (BTreeMap::new(), Vec::from_iter(seeds));
        while let Some(entity) = pending.pop() {
            if found.insert(entity.id, entity.clone()).is_none() {
                pending.extend(corners(entity).iter().filter_map(|corner| users.remove(corner)).flatten());
            }
        }
        found
    }
}
