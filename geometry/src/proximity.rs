//! Distance and overlap between placed meshes.
//!
//! A mesh with no triangles, or with a placement that flattens it, is near nothing and overlaps nothing.

mod cells;
mod climb;
mod difference;
mod distance;
mod index;
mod overlap;
mod placed;
mod ray;
mod self_contact;
mod sheets;
pub(crate) mod triangle;
mod volume;

use glam::{DAffine3, DVec3};
use semloop_contracts::Mesh;

pub use self::index::Index;
use self::placed::Placed;
pub(crate) use self::{difference::Overlay, ray::Hit, self_contact::self_contact};

#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub mesh: &'a Mesh,
    /// Made from `mesh`.
    pub index: &'a Index,
    /// Any invertible placement, mirrors too.
    pub placement: DAffine3,
    /// Whether the mesh encloses material.
    pub closed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Closest {
    pub distance: f64,
    /// On the first surface and on the second.
    pub points: [DVec3; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Penetration {
    /// How far one point lies under the first surface, plus how far it lies under the second, where that is greatest.
    ///
    /// For faces pushed into each other it is the overlap; it stops growing when the point is nearer to other faces.
    /// Crossed edges read less than the move that parts them, since their faces lean.
    /// An open mesh adds nothing, which leaves the depth of its deepest point. The greatest value is found for convex
    /// bodies; for others it may be a local one. For two open meshes it is how far both come out on both sides of
    /// each other, measured from where they cross.
    pub depth: f64,
    /// A point in both bodies.
    pub at: DVec3,
}

/// The least distance between the two surfaces, if it is at most `limit` (which may be infinite). Zero where they cross.
///
/// A body wholly inside another has a distance too: [`penetration`] tells that case apart.
pub fn closest(a: Body, b: Body, limit: f64) -> Option<Closest> {
    distance::closest(&Placed::new(a)?, &Placed::new(b)?, limit)
}

/// The overlap of two bodies, if it is deeper than `tolerance`, a length. Touching is not overlap.
///
/// Surfaces that lie within `e` and `f` of two shapes that do not overlap never have a depth above `e + f`.
pub fn penetration(a: Body, b: Body, tolerance: f64) -> Option<Penetration> {
    let (a, b) = (Placed::new(a)?, Placed::new(b)?);
    let threshold = tolerance.max(0.0) + a.rounding_with(&b);
    if a.box_overlap(&b).min(b.box_overlap(&a)) <= threshold {
        None
    } else if a.closed || b.closed {
        overlap::deepest(&a, &b, threshold)
    } else {
        sheets::crossing(&a, &b, threshold)
    }
}

/// The volume that lies in both bodies, if both are closed. It is exact for their triangles, up to rounding.
pub fn shared_volume(a: Body, b: Body) -> Option<f64> {
    let placed = Placed::new(a).zip(Placed::new(b));
    (a.closed && b.closed).then(|| placed.map_or(0.0, |(a, b)| volume::shared(&a, &b)))
}
