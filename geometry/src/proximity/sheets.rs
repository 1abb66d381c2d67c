//! Whether two open meshes cross. Neither has an inside, so each must come out on both sides of the other.

use glam::DVec3;

use super::{Penetration, placed::Placed, triangle::Plane};

/// Each look from a crossing goes farther than the last; this many lead from rounding to the largest part.
const WIDENINGS: usize = 48;

pub(super) fn crossing(a: &Placed, b: &Placed, threshold: f64) -> Option<Penetration> {
    let rounding = a.rounding_with(b);
    let mut best = None;
    let mut bar = threshold;
    a.triangles_near(b, rounding, |triangle| {
        let Some(plane) = Plane::of(triangle) else { return };
        // The inside of a triangle misses a crossing that runs along its edge, so each is grown a little.
        for ([from, to], other) in b.cuts(grown(triangle, 4.0 * rounding), plane, rounding) {
            let (at, Some(other)) = (from.midpoint(to), Plane::of(other)) else { continue };
            for _ in 0..WIDENINGS {
                let depth = reach(a, plane, b, other, at, bar).min(reach(b, other, a, plane, at, bar));
                if depth <= bar + rounding {
                    break;
                }
                (best, bar) = (Some(Penetration { depth, at }), depth);
            }
        }
    });
    best
}

/// The triangle with each edge moved outwards by `margin`.
fn grown([a, b, c]: [DVec3; 3], margin: f64) -> [DVec3; 3] {
    let [u, v, w] = [b.distance(c), c.distance(a), a.distance(b)];
    let incenter = (a * u + b * v + c * w) / (u + v + w);
    let inradius = (b - a).cross(c - a).length() / (u + v + w);
    [a, b, c].map(|corner| corner + (corner - incenter) * (margin / inradius).min(1.0))
}

/// How far `own` comes out on both sides of `other`, looking from `at` far enough to see well past `bar`.
///
/// It asks the whole surfaces, since the two triangles that meet there may be smaller than the tolerance.
fn reach(own: &Placed, own_plane: Plane, other: &Placed, other_plane: Plane, at: DVec3, bar: f64) -> f64 {
    let rising = other_plane.normal.reject_from_normalized(own_plane.normal);
    let step = rising * (2.5 * bar / rising.length_squared());
    if !step.is_finite() {
        return 0.0;
    }
    let on_side = |side: f64| {
        let point = own.nearest(at + step * side);
        (other_plane.height(point) * side).min(other.nearest(point).distance(point))
    };
    on_side(1.0).min(on_side(-1.0))
}
