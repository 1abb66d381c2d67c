//! The maps that placements are made of. Angles are degrees here, so that quarter turns can be exact.

use glam::{DAffine3, DMat3, DVec3};

/// Exact at quarter turns, so that faces stay flush.
pub fn sin_cos(degrees: f64) -> (f64, f64) {
    let (sin, cos) = (degrees % 360.0).to_radians().sin_cos();
    if degrees % 90.0 == 0.0 { (sin.round(), cos.round()) } else { (sin, cos) }
}

/// A right-handed turn about an axis of length 1.
pub fn rotation(axis: DVec3, degrees: f64) -> DMat3 {
    let (sin, cos) = sin_cos(degrees);
    let turn = |v: DVec3| {
        let along = axis * axis.dot(v);
        along + (v - along) * cos + axis.cross(v) * sin
    };
    DMat3::from_cols(turn(DVec3::X), turn(DVec3::Y), turn(DVec3::Z))
}

/// A linear map that leaves `fixed` where it is.
pub fn about(fixed: DVec3, linear: DMat3) -> DAffine3 {
    DAffine3::from_mat3_translation(linear, fixed - linear * fixed)
}

/// A [`rotation`] about a line.
pub fn turn(origin: DVec3, axis: DVec3, degrees: f64) -> DAffine3 {
    about(origin, rotation(axis, degrees))
}

pub fn reflection(point: DVec3, normal: DVec3) -> DAffine3 {
    let [x, y, z] = DVec3::AXES.map(|axis| axis.reflect(normal));
    about(point, DMat3::from_cols(x, y, z))
}

/// The most that a placement lengthens one of the axes.
pub fn stretch(placement: &DAffine3) -> f64 {
    (0..3).map(|axis| placement.matrix3.col(axis).length()).fold(0.0, f64::max)
}
