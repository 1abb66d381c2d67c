//! Normals, offsets and deviations of ideal surfaces.

use glam::DVec3;
use semloop_contracts::{Face, Surface};
use semloop_geometry::select::distance_to_surface;

/// A point and the direction of the axis that a cylinder or a cone is straight along.
pub fn ruled_axis(surface: Surface) -> Option<(DVec3, DVec3)> {
    match surface {
        Surface::Cylinder { origin, axis, .. } | Surface::Cone { apex: origin, axis, .. } => Some((origin, axis)),
        _ => None,
    }
}

pub fn is_flat(face: &Face) -> bool {
    matches!(face.surface, Surface::Plane { .. })
}

/// Out of the material, near `at`. Zero on a face of no known surface.
pub fn normal(face: &Face, at: DVec3) -> DVec3 {
    let radial = |origin: DVec3, axis| (at - origin).reject_from_normalized(axis).normalize_or_zero();
    let away = match face.surface {
        Surface::Plane { normal, .. } => return normal,
        Surface::Other => DVec3::ZERO,
        Surface::Cylinder { origin, axis, .. } => radial(origin, axis),
        Surface::Cone { apex, axis, half_angle } => radial(apex, axis) * half_angle.cos() - axis * half_angle.sin(),
        Surface::Sphere { center, .. } => (at - center).normalize_or_zero(),
        Surface::Torus { center, axis, radius, .. } => {
            (at - center - radial(center, axis) * radius).normalize_or_zero()
        }
    };
    away * face.deviation.signum()
}

/// The surface `distance` farther out of the material, unless it shrinks to a radius below `eps`.
pub fn offset(face: &Face, distance: f64, eps: f64) -> Option<Surface> {
    let (mut surface, growth) = (face.surface, distance * face.deviation.signum());
    match &mut surface {
        Surface::Other => {}
        Surface::Plane { origin, normal } => *origin += *normal * distance,
        Surface::Cone { apex, axis, half_angle } => *apex -= *axis * (growth / half_angle.sin()),
        Surface::Cylinder { radius, .. }
        | Surface::Sphere { radius, .. }
        | Surface::Torus { tube_radius: radius, .. } => {
            *radius += growth;
            if *radius <= eps {
                return None;
            }
        }
    }
    Some(surface)
}

/// How far a facet gets from its surface: at a corner, in the middle of a side, or at its circumcentre.
pub fn deviation(surface: Surface, [a, b, c]: [DVec3; 3]) -> f64 {
    let weight = |at: DVec3, one: DVec3, two: DVec3| one.distance_squared(two) * (one - at).dot(two - at).max(0.0);
    let weights = DVec3::new(weight(a, b, c), weight(b, c, a), weight(c, a, b));
    let center = a + ((b - a) * weights.y + (c - a) * weights.z) / weights.element_sum().max(f64::MIN_POSITIVE);
    let samples = [a, b, c, a.midpoint(b), b.midpoint(c), c.midpoint(a), center];
    samples.into_iter().filter_map(|at| distance_to_surface(surface, at)).fold(0.0, f64::max)
}

/// The unit vector that is `share` of the way along the shorter arc between two others.
pub fn between(from: DVec3, to: DVec3, share: f64) -> DVec3 {
    let turned = angle(from, to) * share;
    from * turned.cos() + to.reject_from_normalized(from).normalize_or_zero() * turned.sin()
}

pub fn angle(from: DVec3, to: DVec3) -> f64 {
    from.cross(to).length().atan2(from.dot(to))
}
