//! What lies on one side of a plane.

use crate::bounds::extent;
use glam::DVec3;
use semloop_contracts::Mesh;

/// The part of a convex polygon where `height`, a linear function, is not negative.
pub(crate) fn polygon(corners: &[DVec3], height: impl Fn(DVec3) -> f64) -> Vec<DVec3> {
    let mut kept = Vec::with_capacity(corners.len() + 1);
    for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
        let (start, end) = (height(from), height(to));
        if start >= 0.0 {
            kept.push(from);
        }
        if start * end < 0.0 {
            kept.push(from.lerp(to, start / (start - end)));
        }
    }
    kept
}

/// How far the lowest and the highest point of a mesh are above a plane.
pub fn heights(mesh: &Mesh, origin: DVec3, normal: DVec3) -> [f64; 2] {
    extent(mesh.points.iter().map(|point| normal.dot(point - origin)))
}

/// The volume of a closed mesh on the side of a plane that `normal` points to.
pub fn volume_above(mesh: &Mesh, origin: DVec3, normal: DVec3) -> f64 {
    let Some(near) = mesh.points.first() else { return 0.0 };
    // Cones from a point of the plane: the cut face adds nothing, so it need not be found.
    let apex = near - normal * normal.dot(near - origin);
    let cone = |triangle| {
        let kept = polygon(&mesh.corners(triangle).map(|corner| corner - apex), |corner| normal.dot(corner));
        kept.windows(2).skip(1).map(|pair| kept[0].dot(pair[0].cross(pair[1]))).sum::<f64>()
    };
    (0..mesh.triangles.len()).map(cone).sum::<f64>() / 6.0
}
