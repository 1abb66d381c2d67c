//! What selectors ask of an ideal surface.

use glam::{DAffine3, DVec3};
use semloop_contracts::Surface;

/// Scale factors that differ by less than this share are one factor.
const UNIFORM: f64 = 1e-9;

/// The surface after a placement, or `Other` where that leaves it no longer round.
pub fn placed_surface(surface: Surface, placement: &DAffine3) -> Surface {
    let point = |point| placement.transform_point3(point);
    let vector = |vector| placement.transform_vector3(vector);
    let direction = |axis| vector(axis).try_normalize();
    let scale = || common_length(&DVec3::AXES.map(vector));
    let placed = || {
        Some(match surface {
            Surface::Other => Surface::Other,
            Surface::Plane { origin, normal } => {
                let (u, v) = normal.try_normalize()?.any_orthonormal_pair();
                let handedness = placement.matrix3.determinant().signum() * u.cross(v).dot(normal).signum();
                let normal = (vector(u).cross(vector(v)) * handedness).try_normalize()?;
                Surface::Plane { origin: point(origin), normal }
            }
            // Only its cross-section matters: a bore in a plate that is made thicker is still a bore.
            Surface::Cylinder { origin, axis, radius } => {
                let (u, v) = axis.try_normalize()?.any_orthonormal_pair();
                let axis = direction(axis)?;
                let scale = common_length(&[u, v].map(|across| vector(across).reject_from_normalized(axis)))?;
                Surface::Cylinder { origin: point(origin), axis, radius: radius * scale }
            }
            Surface::Cone { apex, axis, half_angle } => {
                scale()?;
                Surface::Cone { apex: point(apex), axis: direction(axis)?, half_angle }
            }
            Surface::Sphere { center, radius } => Surface::Sphere { center: point(center), radius: radius * scale()? },
            Surface::Torus { center, axis, radius, tube_radius } => Surface::Torus {
                center: point(center),
                axis: direction(axis)?,
                radius: radius * scale()?,
                tube_radius: tube_radius * scale()?,
            },
        })
    };
    placed().unwrap_or(Surface::Other)
}

/// The length of vectors that are equally long and square to each other.
fn common_length(vectors: &[DVec3]) -> Option<f64> {
    let squared = vectors.first()?.length_squared();
    let is_zero = |value: f64| value.abs() < 2.0 * UNIFORM * squared;
    let fits = |(index, vector): (usize, &DVec3)| {
        is_zero(vector.length_squared() - squared) && vectors[..index].iter().all(|other| is_zero(vector.dot(*other)))
    };
    vectors.iter().enumerate().all(fits).then(|| squared.sqrt())
}

pub(super) fn radius(surface: Surface) -> Option<f64> {
    match surface {
        Surface::Cylinder { radius, .. } | Surface::Sphere { radius, .. } => Some(radius),
        Surface::Torus { tube_radius, .. } => Some(tube_radius),
        Surface::Other | Surface::Plane { .. } | Surface::Cone { .. } => None,
    }
}

/// From the point, line or circle that the surface curves round, to `point`. Zero if there is none.
pub(super) fn away_from_center(surface: Surface, point: DVec3) -> DVec3 {
    let from_axis = |origin: DVec3, axis: DVec3| point - origin - axis * axis.dot(point - origin);
    match surface {
        Surface::Other | Surface::Plane { .. } => DVec3::ZERO,
        Surface::Cylinder { origin, axis, .. } | Surface::Cone { apex: origin, axis, .. } => from_axis(origin, axis),
        Surface::Sphere { center, .. } => point - center,
        Surface::Torus { center, axis, radius, .. } => {
            point - center - from_axis(center, axis).normalize_or_zero() * radius
        }
    }
}

/// How far a point is from a surface. Nothing for a surface that is not known.
pub fn distance_to_surface(surface: Surface, point: DVec3) -> Option<f64> {
    let away = away_from_center(surface, point).length();
    let signed = match surface {
        Surface::Plane { origin, normal } => normal.dot(point - origin),
        Surface::Cone { apex, axis, half_angle } => {
            away * half_angle.cos() - axis.dot(point - apex).abs() * half_angle.sin()
        }
        _ => away - radius(surface)?,
    };
    Some(signed.abs())
}
