//! Finds where a solid overlaps another body.
//!
//! Each triangle of a solid is sunk into its own material by the tolerance. That parts flush faces, and puts coincident
//! ones inside the other body, so neither is a special case. The other surface then cuts the triangle into cells that
//! are wholly in or out, and one point speaks for each. A point counts only by its measured depth, so a badly chosen
//! one can never report an overlap that is not there.

use glam::DVec3;

use super::{Penetration, cells, climb, placed::Placed, triangle::Plane};

/// The deepest point found, if it is deeper than `threshold`. At least one body is closed.
pub(super) fn deepest(a: &Placed, b: &Placed, threshold: f64) -> Option<Penetration> {
    let seeds = [seed(a, b, threshold), seed(b, a, threshold)];
    let peaks = seeds.into_iter().flatten().map(|seed| climb::to_peak(a, b, seed));
    peaks.max_by(|one, two| one.depth.total_cmp(&two.depth))
}

/// The deepest sample of `own`'s sunken surface.
fn seed(own: &Placed, other: &Placed, threshold: f64) -> Option<DVec3> {
    let rounding = own.rounding_with(other);
    let sinking = if own.closed { threshold + 2.0 * rounding } else { 0.0 };
    let (mut best, mut bar) = (None, threshold);
    own.triangles_near(other, sinking + rounding, |triangle| {
        let Some(Plane { origin, normal }) = Plane::of(triangle) else { return };
        let plane = Plane { origin: origin - normal * sinking, normal };
        let triangle = triangle.map(|corner| corner - normal * sinking);
        let cuts = other.cuts(triangle, plane, rounding).into_iter().map(|(cut, _)| cut);
        let samples = if other.closed {
            cells::centers(triangle, plane, cuts.collect(), rounding)
        } else {
            cuts.map(|[from, to]| from.midpoint(to)).collect()
        };
        for point in samples {
            // A sample is at most `sinking` deep in its own body, so the rest must come from the other.
            let needed = bar - sinking;
            if (other.closed && !other.contains(point)) || (needed >= 0.0 && other.has_surface_within(point, needed)) {
                continue;
            }
            let depth = own.depth(point, rounding).depth + other.depth(point, rounding).depth;
            if depth > bar {
                (best, bar) = (Some(point), depth + rounding);
            }
        }
    });
    best
}
