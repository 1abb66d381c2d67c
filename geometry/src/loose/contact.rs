//! Finds faces and edges that meet other than at shared vertices and edges.

use glam::DVec3;
use rstar::{
    AABB, RTree,
    primitives::{GeomWithData, Rectangle},
};
use semloop_contracts::{Bounds, EntityId};

use super::{FLAT, Network, Obstacle, SNAP, outline::Region, side_key};
use crate::proximity::triangle::nearest_on_segment;

enum Part<'a> {
    Edge([DVec3; 2]),
    /// With its edges in order of id.
    Face(Region<'a>, Vec<EntityId>),
}

impl Part<'_> {
    fn envelope(&self) -> AABB<[f64; 3]> {
        let bounds = match self {
            Self::Edge(ends) => Bounds::of(*ends),
            Self::Face(region, _) => Bounds::of(region.corners()),
        };
        let Bounds { min, max } = bounds.expect("a face has corners").grown(FLAT);
        AABB::from_corners(min.to_array(), max.to_array())
    }
}

impl Network {
    /// Refuses changes that would need a face or an edge to be split. It names an untouched one if it can.
    pub fn check_contacts(&self) -> Result<(), Obstacle> {
        let faces = self.faces.iter().map(|(id, face)| {
            let mut edges = face.edges.clone();
            edges.sort_unstable();
            (*id, Part::Face(Region::of(face), edges))
        });
        let parts: Vec<_> = faces.chain(self.edges.iter().map(|(id, ends)| (*id, Part::Edge(*ends)))).collect();
        let boxes = parts.iter().map(|part| GeomWithData::new(Rectangle::from_aabb(part.1.envelope()), part));
        let tree = RTree::bulk_load(boxes.collect());
        let rank = |id: &EntityId| (id.0 >= self.first_new, self.changed.contains(id), *id);
        let mut found = Vec::new();
        for one in parts.iter().filter(|(id, _)| self.changed.contains(id)) {
            let near = tree.locate_in_envelope_intersecting(one.1.envelope()).map(|entry| entry.data);
            let unseen = near.filter(|two| two.0 > one.0 || !self.changed.contains(&two.0));
            found.extend(unseen.filter(|two| clash(one, two)).flat_map(|two| [one.0, two.0]));
            if found.iter().any(|id| !self.changed.contains(id)) || found.len() > 1000 {
                break;
            }
        }
        found.into_iter().min_by_key(rank).map_or(Ok(()), |id| Err(Obstacle::Crossed(id)))
    }
}

fn clash(one: &(EntityId, Part), two: &(EntityId, Part)) -> bool {
    match (one, two) {
        ((_, Part::Edge(one)), (_, Part::Edge(two))) => edges_clash(*one, *two),
        ((id, Part::Edge(ends)), (_, Part::Face(region, edges)))
        | ((_, Part::Face(region, edges)), (id, Part::Edge(ends))) => {
            edges.binary_search(id).is_err() && edge_enters(*ends, region)
        }
        ((_, Part::Face(one, first)), (_, Part::Face(two, second))) => first == second || share_a_chord(one, two),
    }
}

fn edges_clash(one: [DVec3; 2], two: [DVec3; 2]) -> bool {
    let lies_on = |edge: [DVec3; 2], point: DVec3| nearest_on_segment(edge, point).distance(point) <= SNAP;
    let ends_on = |from: [DVec3; 2], on: [DVec3; 2]| from.iter().any(|end| !on.contains(end) && lies_on(on, *end));
    if side_key(one) == side_key(two) || ends_on(one, two) || ends_on(two, one) {
        return true;
    }
    let across = (one[1] - one[0]).cross(two[1] - two[0]);
    let along = (two[0] - one[0]).cross(two[1] - two[0]).dot(across) / across.length_squared();
    !one.iter().any(|end| two.contains(end)) && (0.0..=1.0).contains(&along) && lies_on(two, one[0].lerp(one[1], along))
}

/// Whether an edge lies in a face or goes through it. It may stand on it. Its sides are tested as edges.
fn edge_enters(ends: [DVec3; 2], region: &Region) -> bool {
    let [start, end] = ends.map(|point| region.height(point));
    match ends.map(|point| region.is_level_with(point)) {
        [true, true] => [ends[0].midpoint(ends[1]), ends[0], ends[1]].into_iter().any(|point| region.covers(point)),
        [false, false] => start * end < 0.0 && region.covers(ends[0].lerp(ends[1], start / (start - end))),
        _ => false,
    }
}

/// Whether two faces cross from corner to corner, which no edge of either shows.
fn share_a_chord(one: &Region, two: &Region) -> bool {
    let straddles = |face: &Region, plane: &Region| {
        let has_corner = |side: f64| face.corners().any(|at| !plane.is_level_with(at) && plane.height(at) * side > 0.0);
        has_corner(1.0) && has_corner(-1.0)
    };
    // The smaller goes first, so that each wall of a prism costs no pass over its lid.
    let [small, large] = if one.loops[0].len() <= two.loops[0].len() { [one, two] } else { [two, one] };
    if !straddles(small, large) || !straddles(large, small) {
        return false;
    }
    let line = one.normal.cross(two.normal);
    let in_both = |point: &DVec3| one.is_level_with(*point) && two.is_level_with(*point);
    let mut stops: Vec<DVec3> = one.corners().chain(two.corners()).filter(in_both).collect();
    stops.sort_by(|a, b| a.dot(line).total_cmp(&b.dot(line)));
    stops.dedup();
    stops.windows(2).map(|pair| pair[0].midpoint(pair[1])).any(|point| one.covers(point) && two.covers(point))
}
