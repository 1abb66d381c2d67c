//! A mesh seen along the drill, and the search for the triangles near each hole.

use glam::{DMat3, DVec2, DVec3};
use rstar::{AABB, RTree, SelectionFunction, primitives::GeomWithData};
use semloop_contracts::{Bounds, Mesh};

use super::column::Column;

type Axis = GeomWithData<[f64; 2], usize>;

pub(super) struct Projection<'a> {
    triangles: &'a [[u32; 3]],
    /// A rotation that takes the drill's direction to +Z.
    frame: DMat3,
    points: Vec<DVec3>,
}

impl<'a> Projection<'a> {
    pub fn new(mesh: &'a Mesh, direction: DVec3) -> Self {
        let across = direction.any_orthonormal_vector();
        let frame = DMat3::from_cols(across, direction.cross(across), direction).transpose();
        Self { triangles: &mesh.triangles, frame, points: mesh.points.iter().map(|point| frame * *point).collect() }
    }

    /// For each entry, a column with at least the triangles within `radius` of its axis.
    pub fn columns(&self, entries: &[DVec3], radius: f64) -> impl Iterator<Item = Column> {
        let bounds = Bounds::of(self.points.iter().copied()).unwrap_or(Bounds { min: DVec3::ZERO, max: DVec3::ZERO });
        let rounding = 1e-9 + 1e-12 * bounds.reach();
        let entries: Vec<DVec3> = entries.iter().map(|entry| self.frame * *entry).collect();
        let nearby = self.triangles_near(&entries, radius + rounding);
        entries.into_iter().zip(nearby).map(move |(entry, nearby)| {
            let triangles = nearby.into_iter().map(|triangle| self.triangles[triangle as usize]);
            Column::new(&self.points, triangles, entry, bounds.max.z - entry.z, rounding)
        })
    }

    fn triangles_near(&self, entries: &[DVec3], radius: f64) -> Vec<Vec<u32>> {
        let axes = entries.iter().enumerate().filter(|(_, entry)| entry.is_finite());
        let axes = RTree::bulk_load(axes.map(|(index, entry)| Axis::new([entry.x, entry.y], index)).collect());
        let mut nearby = vec![Vec::new(); entries.len()];
        for (index, triangle) in self.triangles.iter().enumerate() {
            let shadow = Shadow::new(triangle.map(|point| self.points[point as usize].truncate()), radius);
            for axis in axes.locate_with_selection_function(shadow) {
                nearby[axis.data].push(index as u32);
            }
        }
        nearby
    }
}

/// A strip and a box that both hold a triangle grown by a radius.
///
/// Drilled plates are full of long slivers, whose boxes alone would each take in thousands of holes.
struct Shadow {
    min: DVec2,
    max: DVec2,
    /// Square to the longest edge.
    across: DVec2,
    strip: (f64, f64),
}

impl Shadow {
    fn new([a, b, c]: [DVec2; 3], radius: f64) -> Self {
        let longer = |one: DVec2, two: DVec2| if one.length_squared() > two.length_squared() { one } else { two };
        let across = longer(longer(b - a, c - b), a - c).perp().normalize_or_zero();
        let offsets = DVec3::new(across.dot(a), across.dot(b), across.dot(c));
        let strip = (offsets.min_element() - radius, offsets.max_element() + radius);
        Self { min: a.min(b).min(c) - radius, max: a.max(b).max(c) + radius, across, strip }
    }

    fn meets(&self, min: DVec2, max: DVec2) -> bool {
        if min.x > self.max.x || min.y > self.max.y || max.x < self.min.x || max.y < self.min.y {
            return false;
        }
        let (middle, half) = (self.across.dot(min + max) / 2.0, self.across.abs().dot(max - min) / 2.0);
        middle + half >= self.strip.0 && middle - half <= self.strip.1
    }
}

impl SelectionFunction<Axis> for Shadow {
    fn should_unpack_parent(&self, envelope: &AABB<[f64; 2]>) -> bool {
        self.meets(envelope.lower().into(), envelope.upper().into())
    }

    fn should_unpack_leaf(&self, axis: &Axis) -> bool {
        let at = DVec2::from(*axis.geom());
        self.meets(at, at)
    }
}
