//! From a point in an overlap to its deepest point.

use glam::{DMat3, DVec3};

use super::{Penetration, placed::Placed};

/// Each step takes a sixth off the volume left to search, so this many narrow every direction a billionfold.
const STEPS: usize = 400;

/// Climbs by the ellipsoid method, which the ridges of a distance field do not stall. On convex bodies the summed
/// depth is concave, so the peak is the highest there is.
pub(super) fn to_peak(a: &Placed, b: &Placed, seed: DVec3) -> Penetration {
    let rounding = a.rounding_with(b);
    let mut best = Penetration { depth: f64::NEG_INFINITY, at: seed };
    let (mut center, mut axes) = (seed, DMat3::IDENTITY * a.diagonal(a.root).min(b.diagonal(b.root)));
    for _ in 0..STEPS {
        let [one, two] = [a, b].map(|body| body.depth(center, rounding));
        let (depth, slope) = (one.depth + two.depth, one.inward + two.inward);
        if depth > best.depth {
            best = Penetration { depth, at: center };
        }
        // A slope that cannot explain the best point belongs to another hill.
        let is_same_hill = depth + slope.dot(best.at - center) >= best.depth - rounding;
        let uphill = axes.transpose() * if is_same_hill { slope } else { (best.at - center).normalize_or_zero() };
        if uphill.length() <= rounding {
            break;
        }
        (center, axes) = round_half(center, axes, uphill.normalize());
    }
    Penetration { at: into_both(a, b, best, rounding), ..best }
}

/// The smallest ellipsoid round half of one. `side` is a unit vector in the frame of `axes`.
fn round_half(center: DVec3, axes: DMat3, side: DVec3) -> (DVec3, DMat3) {
    let step = axes * side;
    let along = DMat3::from_cols(step * side.x, step * side.y, step * side.z);
    (center + step / 4.0, (axes - along) * (9.0_f64 / 8.0).sqrt() + along * 0.75)
}

/// The summed depth is level across an overlap and beyond it, so a peak may lie outside one body.
fn into_both(a: &Placed, b: &Placed, peak: Penetration, rounding: f64) -> DVec3 {
    let [one, two] = [a, b].map(|body| body.depth(peak.at, rounding));
    let shallower = if one.depth < two.depth { one } else { two };
    let middle = peak.at + shallower.inward * (peak.depth / 2.0 - shallower.depth);
    if a.contains(middle) && b.contains(middle) {
        middle
    } else {
        peak.at - shallower.inward * shallower.depth.min(0.0)
    }
}
