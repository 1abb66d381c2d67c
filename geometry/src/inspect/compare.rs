//! Where two solids differ.

use glam::DVec3;
use hashbrown::HashSet;
use semloop_contracts::Bounds;

use super::{Specimen, regions::Regions};
use crate::proximity::{
    self, Overlay,
    triangle::{area_normal, nearest},
};

/// A place where only one of two solids has material.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    pub bounds: Bounds,
    /// A point on its surface.
    pub at: DVec3,
}

/// The regions that only `second` fills, and those that only `first` does.
///
/// Flat faces differ if they are more than `tolerance` apart, and curved ones if their facets do not explain it either.
pub fn regions(first: &Specimen, second: &Specimen, tolerance: f64) -> [Vec<Region>; 2] {
    let (flat, curved) = (tolerance + 2.0 * (first.rounding + second.rounding), first.error() + second.error());
    let larger = |one: (f64, DVec3), two: (f64, DVec3)| if two.0 > one.0 { two } else { one };
    let mut found = [0, 1].map(|_| Regions::new(2.0 * (flat + curved), larger));
    for (own, other, own_side) in [(second, first, 0), (first, second, 1)] {
        let Some(overlay) = Overlay::new(own.body(), other.body()) else { continue };
        let shared: HashSet<_> = other.triangles().map(|triangle| key(other.corners(triangle))).collect();
        let changed = own.triangles().filter(|triangle| !shared.contains(&key(own.corners(*triangle))));
        for triangle in changed.filter(|triangle| own.facet(*triangle).is_some()) {
            let is_flat = own.face(triangle).deviation == 0.0;
            // A piece must be half the lift clear of the other surface, so this finds all that is past the tolerance.
            let lift = if is_flat { flat / 1.5 } else { flat / 1.5 + curved };
            for (side, lift) in [(own_side, -lift), (1 - own_side, lift)] {
                for (at, bounds) in overlay.disagreements(triangle, lift) {
                    if !(is_flat && is_near_a_curve(other, at, curved)) {
                        found[side].add(bounds, (bounds.size().length(), at));
                    }
                }
            }
        }
    }
    found.map(|all| all.finish().into_iter().map(|(bounds, (_, at))| Region { bounds, at }).collect())
}

/// The regions that a solid fills, where there is nothing to compare it with.
pub fn pieces(specimen: &Specimen) -> Vec<Region> {
    let mut found = Regions::new(specimen.rounding, |first: DVec3, _| first);
    for corners in specimen.triangles().map(|triangle| specimen.corners(triangle)) {
        Bounds::of(corners).into_iter().for_each(|bounds| found.add(bounds, corners[0]));
    }
    found.finish().into_iter().map(|(bounds, at)| Region { bounds, at }).collect()
}

/// The volumes that only `second` fills and that only `first` does, by their triangles; and how far each can be off.
pub fn volumes(first: &Specimen, second: &Specimen) -> ([f64; 2], f64) {
    let shared = proximity::shared_volume(first.body(), second.body()).unwrap_or(0.0);
    let mut error = 0.0;
    let alone = [second, first].map(|specimen| {
        let mut volume = 0.0;
        for triangle in specimen.triangles() {
            let corners = specimen.corners(triangle);
            volume += (corners[0] - specimen.bounds.center()).dot(area_normal(corners)) / 6.0;
            error += area_normal(corners).length() / 2.0 * (specimen.face(triangle).deviation + specimen.rounding);
        }
        (volume - shared).max(0.0)
    });
    (alone, error)
}

fn key(corners: [DVec3; 3]) -> [[u64; 3]; 3] {
    let [a, b, c] = corners.map(|corner| (corner + 0.0).to_array().map(f64::to_bits));
    [a, b, c].min([b, c, a]).min([c, a, b])
}

/// A flat face ends at facets, so its rim differs wherever they do.
fn is_near_a_curve(specimen: &Specimen, point: DVec3, reach: f64) -> bool {
    let (around, mut is_near) = (Bounds { min: point, max: point }.grown(reach), false);
    specimen.index().visit(
        |bounds| bounds.intersection(around).is_some(),
        |triangle| {
            is_near |= specimen.face(triangle).deviation > 0.0
                && nearest(specimen.corners(triangle), point).distance(point) <= reach;
        },
    );
    is_near
}
