//! A working copy of the faces and edges of one context.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec3;
use hashbrown::HashMap;
use semloop_contracts::{EntityId, LooseFace};

use super::{
    Key, SNAP, key,
    outline::{Region, outline, sides, surrounds, wound},
    side_key,
};

/// The side of the cubes in which vertices are looked up.
const CELL: f64 = 64.0 * SNAP;

/// Faces and edges under edit. Every face's `edges` stay the edges along its loops.
#[derive(Clone, Default)]
pub struct Network {
    pub(super) faces: BTreeMap<EntityId, LooseFace>,
    pub(super) edges: BTreeMap<EntityId, [DVec3; 2]>,
    edge_between: HashMap<[Key; 2], EntityId>,
    vertices: HashMap<[i64; 3], Vec<DVec3>>,
    pub(super) changed: BTreeSet<EntityId>,
    /// For a new face, the one that it grew from.
    pub(super) sources: BTreeMap<EntityId, EntityId>,
    pub(super) first_new: u32,
    created: u32,
}

impl Network {
    /// New faces and edges are numbered from `first_new`.
    pub fn new(first_new: EntityId) -> Self {
        Self { first_new: first_new.0, ..Self::default() }
    }

    /// Takes in an edge that exists.
    pub fn load_edge(&mut self, id: EntityId, ends: [DVec3; 2]) {
        ends.into_iter().for_each(|end| self.remember(end));
        self.edge_between.insert(side_key(ends), id);
        self.edges.insert(id, ends);
    }

    /// Takes in a face that exists. Its edges must be loaded too.
    pub fn load_face(&mut self, id: EntityId, face: LooseFace) {
        self.faces.insert(id, face);
    }

    pub fn face(&self, id: EntityId) -> Option<&LooseFace> {
        self.faces.get(&id)
    }

    pub fn edge(&self, id: EntityId) -> Option<[DVec3; 2]> {
        self.edges.get(&id).copied()
    }

    /// All that was created, altered or removed.
    pub fn changed(&self) -> &BTreeSet<EntityId> {
        &self.changed
    }

    /// How many ids were given out.
    pub fn created(&self) -> usize {
        self.created as usize
    }

    /// The face whose look a new one takes.
    pub fn source(&self, id: EntityId) -> Option<EntityId> {
        self.sources.get(&id).copied()
    }

    /// The nearest vertex within [`SNAP`], or else the point itself, which becomes one.
    pub fn snap(&mut self, point: DVec3) -> DVec3 {
        let (low, high) = (cell(point - SNAP), cell(point + SNAP));
        let span = |axis: usize| low[axis]..=high[axis];
        let cells = span(0).flat_map(|x| span(1).flat_map(move |y| span(2).map(move |z| [x, y, z])));
        let near = cells.filter_map(|cell| self.vertices.get(&cell)).flatten().filter(|at| at.distance(point) <= SNAP);
        near.min_by(|one, two| one.distance(point).total_cmp(&two.distance(point))).copied().unwrap_or_else(|| {
            self.remember(point + 0.0);
            point + 0.0
        })
    }

    fn remember(&mut self, point: DVec3) {
        let known = self.vertices.entry(cell(point)).or_default();
        if !known.contains(&point) {
            known.push(point);
        }
    }

    fn new_id(&mut self) -> EntityId {
        self.created += 1;
        EntityId(self.first_new.saturating_add(self.created - 1))
    }

    pub(super) fn edge_along(&self, side: [DVec3; 2]) -> Option<EntityId> {
        self.edge_between.get(&side_key(side)).copied()
    }

    /// The edge between two vertices, which is new unless there is one.
    pub fn add_edge(&mut self, ends: [DVec3; 2]) -> EntityId {
        self.edge_along(ends).unwrap_or_else(|| {
            let id = self.new_id();
            self.set_edge(id, ends);
            id
        })
    }

    pub(super) fn set_edge(&mut self, id: EntityId, ends: [DVec3; 2]) {
        self.remove(id);
        self.load_edge(id, ends);
    }

    /// A new face on these vertices, whatever is there already.
    pub fn add_face(&mut self, loops: Vec<Vec<DVec3>>) -> EntityId {
        let id = self.new_id();
        self.set_face(id, loops);
        id
    }

    pub fn set_face(&mut self, id: EntityId, loops: Vec<Vec<DVec3>>) {
        let edges = loops.iter().flat_map(|points| sides(points)).map(|side| self.add_edge(side)).collect();
        self.faces.insert(id, LooseFace { loops, edges });
        self.changed.insert(id);
    }

    pub(super) fn remove(&mut self, id: EntityId) {
        if let Some(ends) = self.edges.remove(&id) {
            self.edge_between.remove(&side_key(ends));
        }
        self.faces.remove(&id);
        self.changed.insert(id);
    }

    /// The face that has this outline, either way round.
    pub(super) fn face_along(&self, points: &[DVec3]) -> Option<EntityId> {
        let edges = sides(points).map(|side| self.edge_along(side)).collect::<Option<BTreeSet<_>>>()?;
        let matches = |face: &LooseFace| {
            face.loops[0].len() == edges.len() && face.edges.iter().take(edges.len()).all(|edge| edges.contains(edge))
        };
        self.faces.iter().find(|(_, face)| matches(face)).map(|(id, _)| *id)
    }

    /// The face that has all these points inside it.
    pub(super) fn face_round(&self, points: &[DVec3]) -> Option<EntityId> {
        let holds_all = |region: Region| points.iter().all(|point| region.holds(*point));
        self.faces.iter().find(|(_, face)| holds_all(Region::of(face))).map(|(id, _)| *id)
    }

    /// Draws a face among the others. It cuts a hole in a face round it, and leaves holes for the faces in it.
    pub fn draw_face(&mut self, points: Vec<DVec3>) -> EntityId {
        if let Some(equal) = self.face_along(&points) {
            return equal;
        }
        let (host, whole) = (self.face_round(&points), outline(vec![points]));
        let region = Region::of(&whole);
        let is_inside = |points: &[DVec3]| points.iter().all(|point| region.holds(*point));
        let mut inner: Vec<&Vec<DVec3>> =
            self.faces.values().flat_map(|face| &face.loops).filter(|points| is_inside(points)).collect();
        inner.sort_by(|one, two| area_of(two).total_cmp(&area_of(one)));
        let mut loops = whole.loops.clone();
        for points in inner {
            // Loops that touch make no hole, so the edges of the second are then found to lie in the face.
            let is_taken = |hole: &Vec<DVec3>| {
                surrounds(hole, points[0], region.normal) || hole.iter().any(|point| points.contains(point))
            };
            if !loops[1..].iter().any(is_taken) {
                loops.push(wound(points, -region.normal));
            }
        }
        let id = self.add_face(loops);
        if let Some(host) = host {
            let mut loops = self.faces[&host].loops.clone();
            loops.retain(|points| !is_inside(points));
            loops.push(wound(&whole.loops[0], -self.faces[&host].normal()));
            self.set_face(host, loops);
            self.sources.insert(id, host);
        }
        id
    }

    /// For each vertex, the far ends of those of its edges that count.
    pub(super) fn neighbours(&self, counts: impl Fn(EntityId) -> bool) -> HashMap<Key, Vec<DVec3>> {
        let mut found: HashMap<Key, Vec<DVec3>> = HashMap::new();
        for (_, &[from, to]) in self.edges.iter().filter(|(id, _)| counts(**id)) {
            found.entry(key(from)).or_default().push(to);
            found.entry(key(to)).or_default().push(from);
        }
        found
    }
}

fn area_of(points: &[DVec3]) -> f64 {
    outline(vec![points.to_vec()]).area()
}

fn cell(point: DVec3) -> [i64; 3] {
    point.to_array().map(|length| (length / CELL).round() as i64)
}
