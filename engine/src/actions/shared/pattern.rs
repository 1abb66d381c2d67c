//! Where the instances of a hole or a shape go.

use glam::{DAffine3, DMat3, DQuat, DVec3};
use schemars::JsonSchema;
use semloop_contracts::{
    ErrorKind, Result,
    limits::{MAX_HOLES, MAX_PROFILE_EDGES},
};
use semloop_geometry::{path, transform};
use serde::Deserialize;

use super::datum::{AxisParams, Frame};
use crate::{
    actions::sweep::Segment,
    request::{Degrees, Point, Scale},
    transaction::Scope,
};

/// Points this close, in millimetres, are one.
const SAME: f64 = 1e-6;

/// Counts include the original, unlike an array's. `degrees` is from first to last; default a full ring. A path spaces
/// them evenly by length, as offsets from its start, and `follow` turns them with it. An `axis` that is a direction
/// needs `axis_origin`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    Rectangular {
        #[schemars(length(min = 1))]
        steps: Vec<Point>,
        #[schemars(inner(range(min = 1)))]
        counts: Vec<u32>,
    },
    Circular {
        #[serde(flatten)]
        axis: AxisParams,
        #[schemars(range(min = 1))]
        count: u32,
        degrees: Option<Degrees>,
    },
    Path {
        path: Route,
        #[schemars(range(min = 1))]
        count: u32,
        follow: Option<bool>,
    },
}

#[derive(Deserialize, JsonSchema)]
pub struct Route {
    start: Point,
    #[schemars(length(min = 1))]
    segments: Vec<Segment>,
}

impl Pattern {
    /// What takes the original to each instance, itself first. Each instance is `each` holes or shapes.
    pub fn instances(pattern: Option<Self>, each: usize, frame: Frame, scope: &mut Scope) -> Result<Vec<DAffine3>> {
        let Some(pattern) = pattern else { return Ok(vec![DAffine3::IDENTITY]) };
        let counts = match &pattern {
            Self::Rectangular { counts, .. } => counts.as_slice(),
            Self::Circular { count, .. } | Self::Path { count, .. } => std::slice::from_ref(count),
        };
        let total = counts.iter().fold(each, |total, count| total.saturating_mul(*count as usize));
        if total > MAX_HOLES {
            let message = format!("the pattern has {total} instances; the limit is {MAX_HOLES}");
            return Err(ErrorKind::ComplexityBudgetExceeded.because(message));
        }
        match pattern {
            Self::Rectangular { steps, counts } => rectangular(steps, counts, **scope),
            Self::Circular { axis, count, degrees } => {
                let span = scope.degrees("pattern.degrees", degrees.unwrap_or(360.0.into()), -360.0..=360.0)?;
                let (origin, axis) = axis.resolve_in(frame, scope)?;
                let angles = spread(span, count, span.abs() == 360.0);
                Ok(angles.map(|angle| transform::turn(origin, axis, angle)).collect())
            }
            Self::Path { path, count, follow } => path.instances(count, follow == Some(true), **scope),
        }
    }
}

/// Even shares of a span, from one end to the other, or round it if the ends meet.
fn spread(span: f64, count: u32, is_closed: bool) -> impl Iterator<Item = f64> {
    let gaps = if is_closed { count } else { count - 1 };
    (0..count).map(move |index| span * f64::from(index) / f64::from(gaps.max(1)))
}

fn rectangular(steps: Vec<Point>, counts: Vec<u32>, scale: Scale) -> Result<Vec<DAffine3>> {
    if steps.len() != counts.len() || steps.len() > 2 {
        let message = "a rectangular pattern takes one or two `steps`, and as many `counts`";
        return Err(ErrorKind::InvalidArgument.because(message));
    }
    let mut shifts = vec![DVec3::ZERO];
    for (step, count) in steps.into_iter().zip(counts) {
        let step = scale.point("pattern.steps", step)?;
        shifts = (0..count).flat_map(|index| shifts.iter().map(move |at| at + step * f64::from(index))).collect();
    }
    Ok(shifts.into_iter().map(DAffine3::from_translation).collect())
}

/// A line, or an arc with its centre and axis.
struct Leg {
    from: DVec3,
    tangent: DVec3,
    length: f64,
    bend: Option<(DVec3, DVec3)>,
}

impl Leg {
    fn arc(from: DVec3, via: DVec3, to: DVec3) -> Option<Self> {
        let Ok(semloop_contracts::Leg::Arc { center, axis, angle }) = path::arc_through(from, via, to) else {
            return None;
        };
        let spoke = from - center;
        Some(Self {
            from,
            tangent: axis.cross(spoke).normalize(),
            length: angle * spoke.length(),
            bend: Some((center, axis)),
        })
    }

    /// Carries what is at the start this far along.
    fn carry(&self, distance: f64) -> DAffine3 {
        match self.bend {
            None => DAffine3::from_translation(self.tangent * distance),
            Some((center, axis)) => {
                transform::about(center, DMat3::from_axis_angle(axis, distance / center.distance(self.from)))
            }
        }
    }
}

impl Route {
    fn instances(self, count: u32, follow: bool, scale: Scale) -> Result<Vec<DAffine3>> {
        let (legs, end) = self.legs(scale)?;
        let start = legs[0].from;
        let length = legs.iter().map(|leg| leg.length).sum();
        let (mut at, mut passed, mut carried) = (0, 0.0, DAffine3::IDENTITY);
        let instance = |distance: f64| {
            while at + 1 < legs.len() && distance >= passed + legs[at].length - SAME {
                let (leg, next) = (&legs[at], &legs[at + 1]);
                let along = leg.carry(leg.length);
                let arriving = along.transform_vector3(leg.tangent);
                if follow && arriving.dot(next.tangent) < SAME - 1.0 {
                    let place = scale.show_point(next.from);
                    let message = format!("the path turns right back at {place}, so it cannot be followed");
                    return Err(ErrorKind::InvalidGeometry.because(message));
                }
                let corner = DMat3::from_quat(DQuat::from_rotation_arc(arriving, next.tangent));
                (at, passed, carried) =
                    (at + 1, passed + leg.length, transform::about(next.from, corner) * along * carried);
            }
            let change = legs[at].carry(distance - passed);
            let shift = change.transform_point3(legs[at].from) - start;
            Ok(if follow { change * carried } else { DAffine3::from_translation(shift) })
        };
        spread(length, count, end.distance(start) <= SAME).map(instance).collect()
    }

    /// The legs, and where the last one ends.
    fn legs(self, scale: Scale) -> Result<(Vec<Leg>, DVec3)> {
        if self.segments.len() > MAX_PROFILE_EDGES {
            let message = format!("the path has {} segments; the limit is {MAX_PROFILE_EDGES}", self.segments.len());
            return Err(ErrorKind::ComplexityBudgetExceeded.because(message));
        }
        let (mut legs, mut from) = (Vec::new(), scale.point("path.start", self.start)?);
        for (segment, number) in self.segments.into_iter().zip(1..) {
            let segment = segment.resolve(scale)?;
            let leg = match segment {
                path::Segment::Line { to } => {
                    let (tangent, length) = (to - from).normalize_and_length();
                    (length > SAME).then_some(Leg { from, tangent, length, bend: None })
                }
                path::Segment::Arc { via, to } => Leg::arc(from, via, to),
            };
            legs.push(leg.ok_or_else(|| {
                ErrorKind::InvalidGeometry
                    .because(format!("segment {number} of the path is neither a line nor an arc"))
                    .with_hint("Each segment must end at a new point, and an arc's `via` must lie off its chord.")
            })?);
            from = segment.end();
        }
        Ok((legs, from))
    }
}
