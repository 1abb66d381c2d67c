//! How loose faces and edges hang together: by points that are exactly equal.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use semloop_contracts::{Body, EntityId, Fingerprint};
use semloop_geometry::loose::{Key, key, side_key, sides};

use super::{Entity, Model};

/// The counts and sizes of some faces and edges.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub vertices: usize,
    pub edges: usize,
    pub faces: usize,
    pub loops: usize,
    pub length: f64,
    pub area: f64,
    /// Whether there are faces, and each of their edges has exactly two.
    pub is_closed: bool,
}

impl Tally {
    /// Entities of other kinds count for nothing.
    pub fn of<'a>(entities: impl IntoIterator<Item = &'a Arc<Entity>>) -> Self {
        let (mut tally, mut vertices, mut uses) = (Self::default(), HashSet::new(), HashMap::new());
        for entity in entities {
            match &entity.body {
                Body::Edge(ends) => {
                    vertices.extend(ends.map(key));
                    tally.edges += 1;
                    tally.length += ends[0].distance(ends[1]);
                }
                Body::Face(face) => {
                    face.edges.iter().for_each(|edge| *uses.entry(*edge).or_insert(0) += 1);
                    tally.faces += 1;
                    tally.loops += face.loops.len();
                    tally.area += face.area();
                }
                _ => {}
            }
        }
        Self { vertices: vertices.len(), is_closed: tally.faces > 0 && uses.values().all(|uses| *uses == 2), ..tally }
    }
}

impl Model {
    /// All the faces and edges that are joined to these, which are siblings, the given ones included.
    pub fn connected(&self, seeds: &[Arc<Entity>]) -> BTreeMap<EntityId, Arc<Entity>> {
        let corners = |entity: &Entity| entity.loose_points().into_iter().map(key);
        let mut users: HashMap<Key, Vec<&Arc<Entity>>> = HashMap::new();
        for entity in seeds.first().into_iter().flat_map(|first| self.loose(first.parent)) {
            corners(entity).for_each(|corner| users.entry(corner).or_default().push(entity));
        }
        let (mut found, mut pending) = (BTreeMap::new(), Vec::from_iter(seeds));
        while let Some(entity) = pending.pop() {
            if found.insert(entity.id, entity.clone()).is_none() {
                pending.extend(corners(entity).filter_map(|corner| users.remove(&corner)).flatten());
            }
        }
        found
    }

    /// Changes when anything that is joined to a face or an edge does. All members of a connected set share it.
    pub fn closure_fingerprint(&self, entity: &Arc<Entity>) -> Fingerprint {
        let mut hashed = Vec::new();
        for member in self.connected(std::slice::from_ref(entity)).values() {
            hashed.extend(member.id.0.to_le_bytes());
            hashed.extend(member.fingerprint().0);
        }
        Fingerprint::of_bytes("closure", &hashed)
    }

    /// The faces that an edge bounds. It takes a pass over the edge's context.
    pub fn faces_on(&self, edge: &Entity) -> Vec<Arc<Entity>> {
        let is_bounded = |it: &&Arc<Entity>| matches!(&it.body, Body::Face(face) if face.edges.contains(&edge.id));
        self.loose(edge.parent).filter(is_bounded).cloned().collect()
    }

    /// Whether a face's `edges` are siblings that lie along its loops, in order. It holds of anything but a face.
    pub fn edges_follow_loops(&self, entity: &Entity) -> bool {
        let Body::Face(face) = &entity.body else { return true };
        let ends = |id: &EntityId| match self.get(*id).filter(|edge| edge.parent == entity.parent)?.body {
            Body::Edge(ends) => Some(side_key(ends)),
            _ => None,
        };
        face.loops
            .iter()
            .flat_map(|points| sides(points))
            .map(|side| Some(side_key(side)))
            .eq(face.edges.iter().map(ends))
    }
}
