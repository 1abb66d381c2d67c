//! Ideal surfaces: placing them, turning them over, and telling whether two are one.

use glam::{DAffine3, DMat3, DVec3};
use semloop_contracts::{Face, FacedMesh, Surface};

use semloop_geometry::select::placed_surface;

use crate::triangle::Triangle;

/// How far a matrix may be from keeping angles, by rounding alone.
const SHEAR_TOLERANCE: f64 = 1e-12;

/// The factor of a map that keeps angles. It is exactly 1 for a rigid one.
pub fn uniform_scale(linear: &DMat3) -> Option<f64> {
    let gram = linear.transpose() * *linear;
    let square = (gram.x_axis.x + gram.y_axis.y + gram.z_axis.z) / 3.0;
    gram.abs_diff_eq(DMat3::IDENTITY * square, SHEAR_TOLERANCE * square)
        .then(|| if (square - 1.0).abs() <= SHEAR_TOLERANCE { 1.0 } else { square.sqrt() })
}

/// The factor of the radius, if right circular cylinders about `axis` remain such.
pub fn radial_scale(linear: &DMat3, axis: DVec3) -> Option<f64> {
    let (x, y) = axis.any_orthonormal_pair();
    let (x, y) = (*linear * x, *linear * y);
    uniform_scale(&DMat3::from_cols(x, y, (*linear * axis).normalize() * x.length()))
}

pub fn placed(source: &FacedMesh, frame: &DAffine3) -> FacedMesh {
    let faces = (source.faces.iter().zip(placed_deviations(source, &frame.matrix3))).map(|(face, deviation)| Face {
        id: face.id,
        surface: placed_surface(face.surface, frame),
        deviation,
    });
    let mesh = semloop_geometry::mesh::placed(&source.mesh, frame);
    FacedMesh { mesh, faces: faces.collect(), face_of: source.face_of.clone() }
}

fn placed_deviations(source: &FacedMesh, linear: &DMat3) -> Vec<f64> {
    if let Some(scale) = uniform_scale(linear) {
        return source.faces.iter().map(|face| face.deviation * scale).collect();
    }
    let of_normals = linear.inverse().transpose();
    let mut stretches = vec![0.0_f64; source.faces.len()];
    for (index, &face) in source.face_of.iter().enumerate() {
        if source.faces[face as usize].deviation != 0.0
            && let normal = Triangle::of(&source.mesh, index).normal
            && normal != DVec3::ZERO
        {
            // The distance between two planes with this normal grows by this much.
            stretches[face as usize] = stretches[face as usize].max((of_normals * normal).length_recip());
        }
    }
    source.faces.iter().zip(stretches).map(|(face, stretch)| face.deviation * stretch).collect()
}

/// The face with the material on its other side.
pub fn flipped(face: Face) -> Face {
    let surface = match face.surface {
        Surface::Plane { origin, normal } => Surface::Plane { origin, normal: -normal + 0.0 },
        curved => curved,
    };
    Face { id: face.id, surface, deviation: -face.deviation + 0.0 }
}

/// Whether two surfaces are within `tolerance` of each other as far as `span` from the point `at`.
pub fn coincide(one: &Surface, two: &Surface, at: DVec3, span: f64, tolerance: f64) -> bool {
    use Surface::*;
    let near = |one: f64, two: f64| (one - two).abs() <= tolerance;
    match (*one, *two) {
        (Plane { origin, normal }, Plane { origin: other_origin, normal: other_normal }) => {
            near(normal.dot(at - origin), other_normal.dot(at - other_origin))
                && normal.dot(other_normal) > 0.99
                && normal.distance(other_normal) * span <= 2.0 * tolerance
        }
        (Cylinder { .. }, Cylinder { .. }) | (Sphere { .. }, Sphere { .. }) => {
            radial_gap(one, two, at, span, tolerance).is_some_and(|gap| near(gap, 0.0))
        }
        (Cone { apex, axis, half_angle }, Cone { apex: other_apex, axis: other_axis, half_angle: other_angle }) => {
            let turn = axis.distance(other_axis) + (half_angle - other_angle).abs();
            apex.distance(other_apex) <= tolerance && turn * (span + at.distance(apex)) <= tolerance
        }
        (
            Torus { center, axis, radius, tube_radius },
            Torus { center: other_center, axis: other_axis, radius: other_radius, tube_radius: other_tube },
        ) => {
            center.distance(other_center) <= tolerance
                && axis.cross(other_axis).length() * radius <= tolerance
                && near(radius, other_radius)
                && near(tube_radius, other_tube)
        }
        _ => false,
    }
}

/// How much larger the second radius is, for cylinders with one axis or spheres with one centre.
pub fn radial_gap(one: &Surface, two: &Surface, at: DVec3, span: f64, tolerance: f64) -> Option<f64> {
    use Surface::*;
    match (*one, *two) {
        (Cylinder { origin, axis, radius }, Cylinder { origin: other_origin, axis: other_axis, radius: other }) => {
            let apart =
                (at - origin).reject_from_normalized(axis) - (at - other_origin).reject_from_normalized(other_axis);
            (apart.length() <= tolerance && axis.cross(other_axis).length() * span <= tolerance)
                .then_some(other - radius)
        }
        (Sphere { center, radius }, Sphere { center: other_center, radius: other }) => {
            (center.distance(other_center) <= tolerance).then_some(other - radius)
        }
        _ => None,
    }
}
