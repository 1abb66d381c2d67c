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

pub fn radius(surface: Surface) -> Option<f64> {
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
    signed_distance(surface, point).map(f64::abs)
}

/// How far a surface lies in front of a point on one of its facets: positive on a boss, and negative in a bore.
pub fn gap_to_surface(surface: Surface, point: DVec3, of_facet: DVec3) -> Option<f64> {
    Some(-signed_distance(surface, point)? * away_from_center(surface, point).dot(of_facet).signum())
}

/// Positive on the side away from the centre.
fn signed_distance(surface: Surface, point: DVec3) -> Option<f64> {
    let away = away_from_center(surface, point).length();
    Some(match surface {
        Surface::Plane { origin, normal } => normal.dot(point - origin),
        Surface::Cone { apex, axis, half_angle } => {
            away * half_angle.cos() - axis.dot(point - apex).abs() * half_angle.sin()
        }
        _ => away - radius(surface)?,
    })
}

/// The ideal surface's normal near a point, on the side of a facet's own.
pub fn outward_normal(surface: Surface, point: DVec3, of_facet: DVec3) -> DVec3 {
    let away = away_from_center(surface, point).normalize_or_zero();
    let ideal = match surface {
        Surface::Plane { normal, .. } => return normal,
        Surface::Cone { axis, half_angle, .. } if away != DVec3::ZERO => {
            away * half_angle.cos() - axis * half_angle.sin()
        }
        _ => away,
    };
    if ideal == DVec3::ZERO { of_facet.normalize_or_zero() } else { ideal * ideal.dot(of_facet).signum() }
}

/// Whether turning about a line leaves a surface as it is.
pub(super) fn revolves_about(surface: Surface, origin: DVec3, direction: DVec3) -> bool {
    let is_along = |axis: DVec3| axis.cross(direction).length() < 1e-6;
    let is_on = |point: DVec3| (point - origin).cross(direction).length() < 1e-5;
    match surface {
        Surface::Other => false,
        Surface::Plane { normal, .. } => is_along(normal),
        Surface::Sphere { center, .. } => is_on(center),
        Surface::Cylinder { origin: point, axis, .. }
        | Surface::Cone { apex: point, axis, .. }
        | Surface::Torus { center: point, axis, .. } => is_along(axis) && is_on(point),
    }
}

/// Whether two known surfaces are one, to within a length. Planes must also face the same way.
pub fn same_surface(one: Surface, two: Surface, tolerance: f64) -> bool {
    let is_near = |a: f64, b: f64| (a - b).abs() <= tolerance;
    let same_size = radius(one).zip(radius(two)).is_none_or(|(a, b)| is_near(a, b));
    same_size
        && match (one, two) {
            (Surface::Plane { origin, normal }, Surface::Plane { origin: point, normal: other }) => {
                normal.distance(other) < 1e-6 && is_near(normal.dot(point - origin), 0.0)
            }
            (Surface::Cylinder { origin, axis, .. }, Surface::Cylinder { .. }) => revolves_about(two, origin, axis),
            (Surface::Cone { apex, axis, half_angle }, Surface::Cone { apex: tip, axis: along, half_angle: angle }) => {
                is_near(apex.distance(tip) * half_angle.sin(), 0.0)
                    && axis.distance(along) < 1e-6
                    && (half_angle - angle).abs() < 1e-6
            }
            (Surface::Sphere { center, .. }, Surface::Sphere { center: other, .. }) => {
                is_near(center.distance(other), 0.0)
            }
            (Surface::Torus { center, axis, radius, .. }, Surface::Torus { center: other, radius: ring, .. }) => {
                is_near(center.distance(other), 0.0) && is_near(radius, ring) && revolves_about(two, center, axis)
            }
            _ => false,
        }
}
