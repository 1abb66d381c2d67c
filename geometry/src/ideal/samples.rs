//! Short ways to describe solids in tests.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, dvec2};
use semloop_contracts::{Loop, Plane, Profile, Solid};

use crate::profile::{self, Segment};

/// Its coordinates are the radius and height about Z.
pub const MERIDIAN: Plane = Plane { origin: DVec3::ZERO, normal: DVec3::NEG_Y, x_axis: DVec3::X };

pub const V_PULLEY: [[f64; 2]; 10] =
    [[6., 0.], [30., 0.], [30., 3.], [22., 6.], [22., 10.], [30., 13.], [30., 16.], [14., 16.], [14., 26.], [6., 26.]];

pub fn corners(points: &[[f64; 2]]) -> Loop {
    profile::polygon(&points.iter().copied().map(DVec2::from).collect::<Vec<_>>()).unwrap()
}

pub fn rectangle(min: [f64; 2], max: [f64; 2], corner_radius: f64) -> Loop {
    profile::rectangle(min.into(), max.into(), corner_radius).unwrap()
}

/// The region between the y axis and an arc that stands on it.
pub fn bow(half_chord: f64, rise: f64) -> Loop {
    let end = DVec2::Y * half_chord;
    profile::path(-end, &[Segment::Arc { via: DVec2::X * rise, to: end }, Segment::Line { to: -end }]).unwrap()
}

/// The meridian of a spherical cap.
pub fn dome(radius: f64, height: f64) -> Loop {
    let sphere = (radius * radius + height * height) / (2.0 * height);
    let via = DVec2::Y * (height - sphere) + dvec2(radius, 2.0 * sphere - height).normalize() * sphere;
    let arc = Segment::Arc { via, to: DVec2::Y * height };
    profile::path(DVec2::ZERO, &[Segment::Line { to: DVec2::X * radius }, arc, Segment::Line { to: DVec2::ZERO }])
        .unwrap()
}

pub fn flat(outline: Loop, holes: Vec<Loop>) -> Profile {
    profile::assemble(Plane::XY, outline, holes).unwrap()
}

pub fn extruded(outline: Loop, distance: f64, taper_degrees: f64) -> Solid {
    Solid::Extrusion { profile: flat(outline, vec![]), distance, taper: taper_degrees.to_radians() }
}

pub fn revolved(outline: Loop, turns: f64) -> Solid {
    let profile = Profile { plane: MERIDIAN, ..flat(outline, vec![]) };
    Solid::Revolution { profile, axis_origin: DVec3::ZERO, axis: DVec3::Z, angle: TAU * turns }
}
