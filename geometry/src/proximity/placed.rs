//! Questions to one body. Points and lengths are in the common frame; only boxes are in the body's own.

use glam::{DAffine3, DMat3, DVec3};
use semloop_contracts::{Bounds, Mesh};

use super::{
    Body,
    index::{Index, Node},
    triangle::{self, Plane, Segment, Triangle},
};
use crate::bore::triangle::Triangle as Upright;

pub(super) struct Placed<'a> {
    pub mesh: &'a Mesh,
    pub index: &'a Index,
    pub root: &'a Node,
    pub closed: bool,
    pub placement: DAffine3,
    pub inverse: DAffine3,
    /// How far apart the placed sides of a unit box are.
    spacing: DVec3,
    /// 1 unless the placement shears, which can bring a box's corner nearer than its sides suggest.
    squareness: f64,
    is_mirrored: bool,
}

/// A point's relation to the nearest part of a surface.
pub(super) struct Depth {
    /// The distance to the surface: positive in material, and so never for an open mesh.
    pub depth: f64,
    /// The direction in which `depth` grows; zero on an open mesh.
    pub inward: DVec3,
}

struct Nearest {
    distance: f64,
    point: DVec3,
    triangle: u32,
}

impl<'a> Placed<'a> {
    pub fn new(Body { mesh, index, placement, closed }: Body<'a>) -> Option<Self> {
        let determinant = placement.matrix3.determinant();
        let inverse = (placement.is_finite() && determinant.is_normal()).then(|| placement.inverse())?;
        let sides = inverse.matrix3.transpose();
        let spacing = DVec3::new(sides.x_axis.length(), sides.y_axis.length(), sides.z_axis.length()).recip();
        let normals = sides * DMat3::from_diagonal(spacing);
        // The largest row sum bounds the largest eigenvalue.
        let squareness = ((normals.transpose() * normals).abs() * DVec3::ONE).max_element().sqrt().recip();
        let is_mirrored = determinant < 0.0;
        Some(Self { mesh, index, root: index.root()?, closed, placement, inverse, spacing, squareness, is_mirrored })
    }

    /// Lengths closer together than this are the same.
    pub fn rounding_with(&self, other: &Self) -> f64 {
        1e-9 + 1e-12 * self.reach().max(other.reach())
    }

    fn reach(&self) -> f64 {
        self.root.bounds.placed(&self.placement).reach().max(self.placement.translation.abs().max_element())
    }

    pub fn diagonal(&self, node: &Node) -> f64 {
        (self.placement.matrix3.abs() * node.bounds.size()).length()
    }

    /// The placed corners, anticlockwise from outside even in a mirror.
    pub fn triangle(&self, triangle: u32) -> Triangle {
        let [a, b, c] = self.mesh.corners(triangle as usize).map(|corner| self.placement.transform_point3(corner));
        if self.is_mirrored { [a, c, b] } else { [a, b, c] }
    }

    /// At most the placed distance between two boxes of this body's frame.
    pub fn gap(&self, one: Bounds, two: Bounds) -> f64 {
        let gaps = (one.min - two.max).max(two.min - one.max).max(DVec3::ZERO) * self.spacing;
        (gaps.length() * self.squareness).max(gaps.max_element())
    }

    /// The shortest move along this body's axes that parts its box from the other's. No overlap is deeper.
    pub fn box_overlap(&self, other: &Self) -> f64 {
        let (own, other) = (self.root.bounds, other.root.bounds.placed(&(self.inverse * other.placement)));
        ((own.max - other.min).min(other.max - own.min) * self.spacing).min_element()
    }

    /// Visits at least the triangles within `margin` of the other body's box.
    pub fn triangles_near(&self, other: &Self, margin: f64, mut visit: impl FnMut(Triangle)) {
        let to_other = other.inverse * self.placement;
        let is_near = |bounds: Bounds| other.gap(bounds.placed(&to_other), other.root.bounds) <= margin;
        self.index.search(self.root, &is_near, &mut |triangle| visit(self.triangle(triangle)));
    }

    /// The segments in which the surface meets a triangle's inside, each with the triangle that it comes from.
    pub fn cuts(&self, triangle: Triangle, plane: Plane, rounding: f64) -> Vec<(Segment, Triangle)> {
        let hull = Hull::new(triangle.map(|corner| self.inverse.transform_point3(corner)), rounding / self.spacing);
        let walls = triangle::edges(triangle).map(|edge| plane.wall(edge));
        let mut cuts = Vec::new();
        self.index.search(self.root, &|bounds| hull.meets(bounds), &mut |own| {
            let own = self.triangle(own);
            let inside = |section| walls.iter().try_fold(section, |part, wall| (*wall)?.clip(part, rounding));
            cuts.extend(plane.section(own, rounding).and_then(inside).map(|cut| (cut, own)));
        });
        cuts
    }

    /// Whether the point is in material. On the surface it may be either.
    pub fn contains(&self, point: DVec3) -> bool {
        let point = self.inverse.transform_point3(point);
        if !self.closed || point.z > self.root.bounds.max.z {
            return false;
        }
        let is_below = |Bounds { min, max }| min.cmple(point).all() && max.x >= point.x && max.y >= point.y;
        let mut winding = 0;
        self.index.search(self.root, &is_below, &mut |triangle| {
            let crossing = Upright(self.mesh.corners(triangle as usize)).crossing(point.truncate());
            winding += crossing.filter(|(height, _)| *height < point.z).map_or(0, |(_, step)| step);
        });
        winding > 0
    }

    pub fn has_surface_within(&self, point: DVec3, distance: f64) -> bool {
        self.find_nearest(point, distance.next_up(), distance).distance <= distance
    }

    pub fn nearest(&self, point: DVec3) -> DVec3 {
        self.find_nearest(point, f64::INFINITY, 0.0).point
    }

    pub fn depth(&self, point: DVec3, rounding: f64) -> Depth {
        let nearest = self.find_nearest(point, f64::INFINITY, 0.0);
        let depth = if self.contains(point) { nearest.distance } else { -nearest.distance };
        let inward = if nearest.distance > rounding {
            (point - nearest.point) / depth
        } else if self.closed {
            -triangle::area_normal(self.triangle(nearest.triangle)).normalize_or_zero()
        } else {
            DVec3::ZERO
        };
        Depth { depth, inward }
    }

    /// Looks no farther than `limit`, and stops at the first point that is `near_enough`.
    fn find_nearest(&self, point: DVec3, limit: f64, near_enough: f64) -> Nearest {
        let local = self.inverse.transform_point3(point);
        let with_gap = |node: &'a Node| (self.gap(node.bounds, Bounds { min: local, max: local }), node);
        let mut best = Nearest { distance: limit, point, triangle: 0 };
        let mut pending = vec![with_gap(self.root)];
        while let Some((gap, node)) = pending.pop().filter(|_| best.distance > near_enough) {
            if gap >= best.distance {
                continue;
            }
            if let Some([one, two]) = self.index.children(node).map(|children| children.map(with_gap)) {
                pending.extend(if one.0 < two.0 { [two, one] } else { [one, two] });
            }
            for &triangle in self.index.triangles(node) {
                let found = triangle::nearest(self.triangle(triangle), point);
                let distance = found.distance(point);
                if distance < best.distance {
                    best = Nearest { distance, point: found, triangle };
                }
            }
        }
        best
    }
}

/// A box and four slabs round a triangle. The box alone is far too loose for the slivers of a drilled plate.
struct Hull {
    bounds: Bounds,
    /// Each a direction, and the least and greatest distance along it.
    slabs: [(DVec3, f64, f64); 4],
}

impl Hull {
    fn new(triangle: Triangle, margin: DVec3) -> Self {
        let ([a, b, c], normal) = (triangle, triangle::area_normal(triangle));
        let slabs = [normal, normal.cross(b - a), normal.cross(c - b), normal.cross(a - c)].map(|direction| {
            let distances = DVec3::from(triangle.map(|corner| direction.dot(corner)));
            let margin = direction.abs().dot(margin);
            (direction, distances.min_element() - margin, distances.max_element() + margin)
        });
        Self { bounds: Bounds { min: a.min(b).min(c) - margin, max: a.max(b).max(c) + margin }, slabs }
    }

    fn meets(&self, bounds: Bounds) -> bool {
        self.bounds.intersection(bounds).is_some_and(|shared| {
            let (center, half) = (shared.center(), shared.size() / 2.0);
            self.slabs.iter().all(|(direction, least, greatest)| {
                let (middle, reach) = (direction.dot(center), direction.abs().dot(half));
                middle + reach >= *least && middle - reach <= *greatest
            })
        })
    }
}
