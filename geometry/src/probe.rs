//! A few points against a mesh, in one pass and without an index.

use glam::{DAffine3, DVec3};
use semloop_contracts::{Bounds, Mesh};

use crate::{bore::triangle::Triangle, proximity::triangle::nearest};

/// `count` points spread evenly through a box. No two share a coordinate, so none favours a plane.
pub fn spread(bounds: Bounds, count: usize) -> impl Iterator<Item = DVec3> {
    // The powers of the root of x⁴ = x + 1, whose multiples fill a cube most evenly.
    const STEP: DVec3 = DVec3::new(0.819_172_513_396_164_4, 0.671_043_606_703_789_2, 0.549_700_477_901_970_2);
    (1..=count).map(move |index| bounds.min + bounds.size() * (STEP * index as f64).fract())
}

/// Which of the points lie in the material of a closed mesh that stands at `placement`.
pub fn inside(mesh: &Mesh, placement: &DAffine3, points: &[DVec3]) -> Vec<bool> {
    let into_mesh = placement.inverse();
    let points: Vec<DVec3> = points.iter().map(|point| into_mesh.transform_point3(*point)).collect();
    let mut depths = vec![0; points.len()];
    for corners @ [a, b, c] in (0..mesh.triangles.len()).map(|triangle| mesh.corners(triangle)) {
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        for (point, depth) in points.iter().zip(&mut depths) {
            if (low.x..=high.x).contains(&point.x) && (low.y..=high.y).contains(&point.y) && low.z < point.z {
                *depth += Triangle(corners)
                    .crossing(point.truncate())
                    .filter(|(z, _)| *z < point.z)
                    .map_or(0, |(_, way)| way);
            }
        }
    }
    depths.into_iter().map(|depth| depth > 0).collect()
}

/// How far a point is from the surface of a mesh that stands at `placement`.
pub fn distance(mesh: &Mesh, placement: &DAffine3, point: DVec3) -> f64 {
    let placed = |triangle| mesh.corners(triangle).map(|corner| placement.transform_point3(corner));
    (0..mesh.triangles.len())
        .map(|triangle| nearest(placed(triangle), point).distance(point))
        .fold(f64::INFINITY, f64::min)
}

#[cfg(test)]
mod tests {
    use semloop_contracts::Solid;

    use super::*;

    #[test]
    fn points_are_inside_a_mirrored_ball_exactly_when_they_are_near_its_centre() {
        let ball =
            crate::facet::solid(&Solid::Sphere { center: DVec3::X, radius: 5.0 }, &DAffine3::IDENTITY).unwrap().mesh;
        let (mirror, center) = (DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0)), DVec3::NEG_X);
        let points: Vec<_> = spread(Bounds { min: center - 6.0, max: center + 6.0 }, 200).collect();
        let found = inside(&ball, &mirror, &points);
        for (point, is_inside) in points.iter().zip(&found) {
            let depth = 5.0 - point.distance(center);
            assert!((distance(&ball, &mirror, *point) - depth.abs()).abs() < 0.02);
            assert!(depth.abs() < 0.02 || *is_inside == (depth > 0.0), "{point}");
        }
        // The ball fills 30 % of the box.
        assert!((50..=70).contains(&found.iter().filter(|is_inside| **is_inside).count()));
    }
}
