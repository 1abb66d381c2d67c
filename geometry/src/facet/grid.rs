//! The angles at which circles get their vertices.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DVec2, DVec3};

pub const MIN_SEGMENTS: usize = 72;
const MAX_SEGMENTS: usize = 360;
/// How many millimetres a chord may lie from its circle, until `MAX_SEGMENTS` is reached.
const TARGET_DEVIATION: f64 = 0.01;
/// A grid angle this share of a step from the end of an arc would leave a sliver. Round angles do not hit it.
const SLIVER: f64 = 0.0613;
/// Any rule for a zero angle must jump at some axes. This one jumps at a cosine that no design is likely to use.
const NEAR_X: f64 = 0.763_9;

/// The segments in a full turn: a multiple of four, so that the quarter points are vertices.
pub fn segments(radius: f64) -> usize {
    let needed = PI * (radius / (2.0 * TARGET_DEVIATION)).sqrt();
    (needed.ceil() as usize).clamp(MIN_SEGMENTS, MAX_SEGMENTS).next_multiple_of(4)
}

/// `segments`, doubled until an arc of this sweep has `pieces`. Doubling keeps the angles that it had.
pub fn doubled(segments: usize, sweep: f64, pieces: usize) -> usize {
    if pieces <= 1 {
        return segments;
    }
    let factor = pieces as f64 * TAU / (sweep.abs() * segments as f64);
    segments * (factor.ceil().min(1e12) as usize).next_power_of_two()
}

/// At least as many pieces as `arc` makes.
pub fn most_pieces(segments: usize, sweep: f64) -> usize {
    (segments as f64 * sweep.abs() / TAU) as usize + 2
}

/// How far a chord that spans `angle` lies from its circle.
pub fn sag(radius: f64, angle: f64) -> f64 {
    2.0 * radius * (angle / 4.0).sin().powi(2)
}

/// The directions of angle zero and of a quarter turn about a unit `axis`. The opposite axis has the same zero.
pub fn basis(axis: DVec3) -> (DVec3, DVec3) {
    let zero = if axis.x.abs() < NEAR_X { DVec3::X } else { DVec3::Y }.reject_from_normalized(axis).normalize();
    (zero, axis.cross(zero))
}

/// A vertex of a circle.
#[derive(Clone, Copy)]
pub struct Station {
    /// The angle, measured the way that the arc runs, so that it always grows.
    pub progress: f64,
    pub direction: DVec2,
}

/// A full turn from angle zero, anticlockwise if `sense` is positive. The last station repeats the first.
pub fn circle(segments: usize, sense: f64) -> Vec<Station> {
    (0..=segments as i64).map(|step| station(step, segments, sense)).collect()
}

/// Both ends of an arc, and the grid angles between them.
pub fn arc(segments: usize, start: f64, sweep: f64) -> Vec<Station> {
    let sense = sweep.signum();
    let end = |angle: f64| Station { progress: angle * sense, direction: direction(angle) };
    let steps = |angle: f64| angle * sense * segments as f64 / TAU;
    let between = (steps(start) + SLIVER).ceil() as i64..=(steps(start + sweep) - SLIVER).floor() as i64;
    let between = between.map(|step| station(step, segments, sense));
    std::iter::once(end(start)).chain(between).chain([end(start + sweep)]).collect()
}

/// The unit vector at an angle, exact at the quarter points.
pub fn direction(angle: f64) -> DVec2 {
    let quarters = angle / FRAC_PI_2;
    if (quarters - quarters.round()).abs() < 1e-14 {
        station(quarters.round() as i64, 4, 1.0).direction
    } else {
        DVec2::from_angle(angle)
    }
}

/// Built from one quadrant, so that mirror images agree to the last bit.
fn station(step: i64, segments: usize, sense: f64) -> Station {
    let quarter = segments as i64 / 4;
    let (quadrant, within) = (step.div_euclid(quarter).rem_euclid(4), step.rem_euclid(quarter));
    let sine = |steps: i64| (FRAC_PI_2 * (steps as f64 / quarter as f64)).sin();
    let turned = (0..quadrant).fold(DVec2::new(sine(quarter - within), sine(within)), |direction, _| direction.perp());
    Station { progress: TAU * step as f64 / segments as f64, direction: turned * DVec2::new(1.0, sense.signum()) }
}
