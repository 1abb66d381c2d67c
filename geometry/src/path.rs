//! Builds paths in space from lines and arcs.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3};
use semloop_contracts::{Leg, Result};

use crate::profile::{
    curve::{PARALLEL, TOUCH},
    refusal, rounded,
};

/// An arc that misses its neighbour's direction by fewer radians than this was typed with few digits.
const NEARLY_TANGENT: f64 = 2e-3;

/// A step of a path, from wherever the one before it ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Segment {
    Line { to: DVec3 },
    Arc { via: DVec3, to: DVec3 },
}

impl Segment {
    pub fn end(self) -> DVec3 {
        let (Self::Line { to } | Self::Arc { to, .. }) = self;
        to
    }
}

/// A leg with its ends, and its direction at each.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub leg: Leg,
    pub ends: [DVec3; 2],
    pub headings: [DVec3; 2],
}

impl Stretch {
    fn new(from: DVec3, leg: Leg) -> Self {
        match leg {
            Leg::Line { to } => Self { leg, ends: [from, to], headings: [(to - from).normalize_or_zero(); 2] },
            Leg::Arc { center, axis, angle } => {
                let ends = [from, center + DQuat::from_axis_angle(axis, angle) * (from - center)];
                Self { leg, ends, headings: ends.map(|end| axis.cross(end - center).normalize_or_zero()) }
            }
        }
    }

    pub fn is_line(&self) -> bool {
        matches!(self.leg, Leg::Line { .. })
    }
}

pub fn stretches(start: DVec3, legs: &[Leg]) -> Vec<Stretch> {
    let next = |from: &mut DVec3, leg: &Leg| {
        let stretch = Stretch::new(*from, *leg);
        *from = stretch.ends[1];
        Some(stretch)
    };
    legs.iter().scan(start, next).collect()
}

/// The legs that follow `segments`, and whether they end at `start`. Joints that are nearly tangent are made so.
pub fn chain(start: DVec3, segments: &[Segment]) -> Result<(Vec<Leg>, bool)> {
    let (mut from, mut typed) = (start, Vec::new());
    for (segment, number) in segments.iter().zip(1..) {
        match *segment {
            Segment::Line { to } if from.distance(to) <= TOUCH => continue,
            Segment::Line { to } => typed.push(Stretch::new(from, Leg::Line { to })),
            Segment::Arc { via, to } => {
                let arc = arc_through(from, via, to).map_err(|error| error.about(format!("segment {number}")))?;
                typed.push(Stretch::new(from, arc));
            }
        }
        from = segment.end();
    }
    let (Some(&first), Some(&last)) = (typed.first(), typed.last()) else {
        return Err(refusal("the path goes nowhere", "Give `segments` that lead away from `start`."));
    };
    let closed = from.distance(start) <= TOUCH;
    for (before, after) in typed.iter().zip(typed[1..].iter().chain(closed.then_some(&first))) {
        require_joint(before, after)?;
    }
    let mut made = vec![opening(&typed)];
    for next in &typed[1..] {
        let before = made[made.len() - 1];
        let (from, heading, to) = (before.ends[1], before.headings[1], next.ends[1]);
        let leg = match next.leg {
            Leg::Arc { .. } => tangent_arc(from, heading, to).unwrap_or(next.leg),
            Leg::Line { .. } if before.is_line() || (to - from).reject_from(heading).length() <= PARALLEL => next.leg,
            Leg::Line { .. } => Leg::Line { to: from + (to - from).project_onto(heading) },
        };
        made.push(Stretch::new(from, leg));
    }
    let (opening, closing) = (made[0], made[made.len() - 1]);
    let is_kinked = !(first.is_line() && last.is_line()) && opening.headings[0].distance(closing.headings[1]) > 1e-7;
    if closed && (is_kinked || closing.ends[1].distance(start) > TOUCH) {
        return Err(refusal(
            format!("with its arcs made tangent, the path does not close smoothly at {}", spot(start)),
            "Give the ends of the arcs with more digits.",
        ));
    }
    let mut legs: Vec<Leg> = made.iter().map(|stretch| stretch.leg).collect();
    legs.dedup_by(|next, last| joined(*last, *next).map(|both| *last = both).is_some());
    Ok((legs, closed))
}

/// Two arcs as one, if they share a circle and do not overlap.
fn joined(one: Leg, two: Leg) -> Option<Leg> {
    let (Leg::Arc { center, axis, angle }, Leg::Arc { center: other, angle: more, .. }) = (one, two) else {
        return None;
    };
    let angle = if (angle + more - TAU).abs() <= PARALLEL { TAU } else { angle + more };
    (center.distance(other) <= PARALLEL && angle <= TAU).then_some(Leg::Arc { center, axis, angle })
}

/// The first leg. An arc takes its direction from the first line, since ends are more often exact than a `via` is.
fn opening(typed: &[Stretch]) -> Stretch {
    let Some(line) = typed.iter().position(Stretch::is_line).filter(|line| *line > 0) else { return typed[0] };
    let backwards = typed[..line].iter().rev().try_fold(-typed[line].headings[0], |heading, arc| {
        Some(Stretch::new(arc.ends[1], tangent_arc(arc.ends[1], heading, arc.ends[0])?).headings[1])
    });
    let [from, to] = typed[0].ends;
    let arc = backwards.and_then(|heading| tangent_arc(from, -heading, to));
    arc.map_or(typed[0], |arc| Stretch::new(from, arc))
}

fn require_joint(before: &Stretch, after: &Stretch) -> Result<()> {
    let (arriving, leaving, at) = (before.headings[1], after.headings[0], spot(after.ends[0]));
    if (arriving + leaving).length() <= NEARLY_TANGENT {
        let hint = "Turn round with an arc whose radius is larger than the profile.";
        return Err(refusal(format!("the path turns straight back on itself at {at}"), hint));
    }
    if (before.is_line() && after.is_line()) || arriving.distance(leaving) <= NEARLY_TANGENT {
        return Ok(());
    }
    let degrees = rounded(arriving.angle_between(leaving).to_degrees());
    let [from, to] = after.ends;
    let mend = match tangent_arc(from, arriving, to) {
        Some(Leg::Arc { center, axis, angle }) if !after.is_line() => {
            let via = Stretch::new(from, Leg::Arc { center, axis, angle: angle / 2.0 }).ends[1];
            format!("The tangent arc to the same end has its `via` at {}.", spot(via))
        }
        _ => format!("A tangent line would end at {}.", spot(from + arriving * from.distance(to))),
    };
    Err(refusal(
        format!("the path has a corner of {degrees} degrees at {at}, where an arc must be tangent"),
        format!("Only two lines can meet at a corner. {mend}"),
    ))
}

pub fn arc_through(from: DVec3, via: DVec3, to: DVec3) -> Result<Leg> {
    let (to_via, chord) = (via - from, to - from);
    if chord.length() <= TOUCH {
        return Err(refusal("an arc that ends where it starts has no plane", "Give a whole circle as two arcs."));
    }
    let normal = to_via.cross(chord);
    if normal.length() <= TOUCH * chord.length() {
        return Err(refusal(
            format!("no arc runs through {}, {} and {}: they lie on one line", spot(from), spot(via), spot(to)),
            "`via` is a point on the arc between its ends, not the centre. Use `line_to` for a straight run.",
        ));
    }
    let center = circumcenter([from, via, to]);
    // An arc sweeps twice the turn between the chords to and from any of its points.
    Ok(Leg::Arc { center, axis: normal.normalize(), angle: 2.0 * normal.length().atan2(to_via.dot(to - via)) })
}

/// The centre of the circle through three points.
pub(crate) fn circumcenter([a, b, c]: [DVec3; 3]) -> DVec3 {
    let (u, v) = (b - a, c - a);
    let normal = u.cross(v);
    a + normal.cross(u * v.length_squared() - v * u.length_squared()) / (2.0 * normal.length_squared())
}

fn tangent_arc(from: DVec3, heading: DVec3, to: DVec3) -> Option<Leg> {
    let chord = to - from;
    let aside = chord.reject_from_normalized(heading);
    let center = from + aside * chord.length_squared() / (2.0 * aside.length_squared());
    let angle = (2.0 * aside.length().atan2(chord.dot(heading))).min(TAU);
    (aside.length() > TOUCH).then(|| Leg::Arc { center, axis: heading.cross(aside).normalize(), angle })
}

/// A point in space as messages give it.
pub(crate) fn spot(point: DVec3) -> String {
    format!("({}, {}, {}) mm", rounded(point.x), rounded(point.y), rounded(point.z))
}
