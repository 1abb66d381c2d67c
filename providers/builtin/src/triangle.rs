//! How nearly parallel triangles lie on each other.

use glam::DVec3;
use semloop_contracts::{Bounds, Mesh};

use crate::tree::{Extent, Tree};

/// The largest difference between unit normals that counts as parallel: a cosine of 1 - 1e-6.
pub const PARALLEL: f64 = 1.414e-3;

#[derive(Clone, Copy)]
pub struct Triangle {
    pub corners: [DVec3; 3],
    /// Of length 1, or zero if there is no area.
    pub normal: DVec3,
    pub area: f64,
    /// The height over the longest edge.
    pub width: f64,
}

impl Triangle {
    pub fn of(mesh: &Mesh, index: usize) -> Self {
        let corners @ [a, b, c] = mesh.corners(index);
        let mut longest = b - a;
        for edge in [c - b, a - c] {
            if edge.length_squared() > longest.length_squared() {
                longest = edge;
            }
        }
        let cross = (b - a).cross(c - a);
        let (doubled, length) = (cross.length(), longest.length());
        if doubled == 0.0 {
            return Self { corners, normal: DVec3::ZERO, area: 0.0, width: 0.0 };
        }
        // Rounding tilts the normal of a needle, and a tilt along its length would show in every height.
        let normal = cross.reject_from(longest).normalize_or_zero();
        Self { corners, normal, area: doubled / 2.0, width: doubled / length }
    }

    pub fn bounds(&self) -> Bounds {
        bounds(self.corners)
    }

    pub fn center(&self) -> DVec3 {
        (self.corners[0] + self.corners[1] + self.corners[2]) / 3.0
    }

    pub fn height(&self, point: DVec3) -> f64 {
        self.normal.dot(point - self.corners[0])
    }

    /// The part of `other` that lies over this triangle, when that is grown by `margin` (or shrunk, if negative).
    pub fn cover(&self, other: &Self, margin: f64) -> Option<Cover> {
        let mut polygon = Polygon::new(other.corners);
        let along = [0, 1, 2].map(|at| (self.corners[(at + 1) % 3] - self.corners[at]).normalize());
        for (corner, along) in self.corners.into_iter().zip(along) {
            polygon = polygon.below(corner, along.cross(self.normal), margin)?;
        }
        if margin > 0.0 {
            // A sharp corner would grow far past the margin.
            for at in 0..3 {
                polygon = polygon.below(self.corners[at], (along[(at + 2) % 3] - along[at]).normalize(), margin)?;
            }
        }
        let points = &polygon.points[..polygon.len];
        let heights = points.iter().map(|point| self.height(*point));
        Some(Cover {
            lowest: heights.clone().fold(f64::INFINITY, f64::min),
            highest: heights.fold(f64::NEG_INFINITY, f64::max),
            center: points.iter().sum::<DVec3>() / points.len() as f64,
        })
    }
}

pub fn bounds([a, b, c]: [DVec3; 3]) -> Bounds {
    Bounds { min: a.min(b).min(c), max: a.max(b).max(c) }
}

/// A piece of one triangle, with its heights over another.
pub struct Cover {
    pub lowest: f64,
    pub highest: f64,
    pub center: DVec3,
}

impl Cover {
    pub fn is_within(&self, distance: f64) -> bool {
        -distance <= self.lowest && self.highest <= distance
    }
}

/// A convex polygon: a triangle after up to six cuts, with room for points that rounding adds.
struct Polygon {
    points: [DVec3; 12],
    len: usize,
}

impl Polygon {
    const EMPTY: Self = Self { points: [DVec3::ZERO; 12], len: 0 };

    fn new(corners: [DVec3; 3]) -> Self {
        let mut polygon = Self::EMPTY;
        corners.into_iter().for_each(|corner| polygon.push(corner));
        polygon
    }

    fn push(&mut self, point: DVec3) {
        if let Some(slot) = self.points.get_mut(self.len) {
            *slot = point;
            self.len += 1;
        }
    }

    /// The part that is at most `margin` beyond `origin` along `outward`.
    fn below(&self, origin: DVec3, outward: DVec3, margin: f64) -> Option<Self> {
        let mut kept = Self::EMPTY;
        let mut from = self.points[self.len - 1];
        let mut from_beyond = outward.dot(from - origin) - margin;
        for &to in &self.points[..self.len] {
            let to_beyond = outward.dot(to - origin) - margin;
            if (from_beyond > 0.0) != (to_beyond > 0.0) {
                kept.push(from + (to - from) * (from_beyond / (from_beyond - to_beyond)));
            }
            if to_beyond <= 0.0 {
                kept.push(to);
            }
            (from, from_beyond) = (to, to_beyond);
        }
        (kept.len > 0).then_some(kept)
    }
}

/// Finds triangles by place and direction at once. By place alone, the long triangles of a drilled face meet everything.
pub struct Facing<'a> {
    mesh: &'a Mesh,
    tree: Tree<6>,
    /// Makes directions weigh as much as places when the tree is split.
    normal_length: f64,
}

impl<'a> Facing<'a> {
    /// Holds the `chosen` triangles that reach into `region` and are wider than `eps`.
    pub fn new(mesh: &'a Mesh, region: Bounds, eps: f64, chosen: impl Fn(usize) -> bool) -> Self {
        let normal_length = region.size().max_element();
        let tree = Tree::new(
            (0..mesh.triangles.len())
                .filter(|&index| chosen(index) && bounds(mesh.corners(index)).intersection(region).is_some())
                .map(|index| (Triangle::of(mesh, index), index))
                .filter(|(triangle, _)| triangle.width > eps)
                .map(|(triangle, index)| (extent(triangle.bounds(), triangle.normal * normal_length, 0.0), index)),
        );
        Self { mesh, tree, normal_length }
    }

    /// Visits the triangles that reach into `region` and whose normals differ from `normal` by up to `spread`.
    pub fn visit(&self, region: Bounds, normal: DVec3, spread: f64, mut visit: impl FnMut(usize, &Triangle)) {
        self.tree.meeting(&extent(region, normal * self.normal_length, spread * self.normal_length), |index| {
            let triangle = Triangle::of(self.mesh, index);
            if triangle.normal.distance(normal) <= spread {
                visit(index, &triangle);
            }
        });
    }
}

fn extent(Bounds { min, max }: Bounds, normal: DVec3, spread: f64) -> Extent<6> {
    let (low, high) = (normal - spread, normal + spread);
    Extent { min: [min.x, min.y, min.z, low.x, low.y, low.z], max: [max.x, max.y, max.z, high.x, high.y, high.z] }
}
