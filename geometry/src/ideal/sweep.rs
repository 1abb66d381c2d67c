//! A region led along a path.

use std::f64::consts::TAU;

use glam::{DAffine3, DMat2, DQuat, DVec2, DVec3};
use semloop_contracts::{
    ErrorKind, Leg, Path, Profile, Result,
    limits::{MAX_TURNS, MIN_SIZE_MM},
};

use super::{
    require_placed, require_positive,
    section::{self, Region, Section},
};
use crate::{
    path::{self, Stretch, spot},
    profile::{
        curve::{self, Curve, PARALLEL, TOUCH},
        length, refusal, rounded,
    },
};

/// A right-handed turn, with a shift of `lead` along the axis for each radian.
#[derive(Clone, Copy)]
pub struct Screw {
    pub center: DVec3,
    pub axis: DVec3,
    pub angle: f64,
    pub lead: f64,
}

impl Screw {
    fn by(&self, angle: f64) -> DAffine3 {
        DAffine3::from_translation(self.axis * self.lead * angle)
            * about(self.center, DQuat::from_axis_angle(self.axis, angle))
    }

    /// The way from the axis to a point.
    pub fn spoke(&self, point: DVec3) -> DVec3 {
        (point - self.center).reject_from_normalized(self.axis)
    }

    fn velocity(&self, point: DVec3) -> DVec3 {
        self.axis.cross(point - self.center) + self.axis * self.lead
    }
}

fn about(pivot: DVec3, turn: DQuat) -> DAffine3 {
    DAffine3::from_rotation_translation(turn, pivot - turn * pivot)
}

/// The part of a sweep that one leg makes. The normals of its ends point ahead.
#[derive(Clone, Copy)]
pub struct Run {
    pub start: Section,
    pub end: Section,
    /// Absent on a straight run.
    pub screw: Option<Screw>,
}

impl Run {
    fn turning(start: Section, screw: Screw) -> Self {
        Self { start, end: start.moved(&screw.by(screw.angle)), screw: Some(screw) }
    }

    pub fn at(&self, fraction: f64) -> Section {
        let Self { start, end, screw } = self;
        match screw {
            Some(screw) => start.moved(&screw.by(screw.angle * fraction)),
            None => Section {
                origin: start.origin.lerp(end.origin, fraction),
                x: start.x.lerp(end.x, fraction),
                y: start.y.lerp(end.y, fraction),
            },
        }
    }

    /// The run in equal parts that turn by at most `angle`.
    pub(super) fn parts(self, angle: f64) -> Vec<Self> {
        let Some(screw) = self.screw else { return vec![self] };
        let count = (screw.angle / angle - PARALLEL).ceil().max(1.0);
        let screw = Screw { angle: screw.angle / count, ..screw };
        (0..count as usize).map(|part| Self::turning(self.at(part as f64 / count), screw)).collect()
    }

    /// The way that a point of the profile sets off, as long as the way that it goes.
    pub fn travel(&self, at: DVec2) -> DVec3 {
        let from = self.start.point(at);
        self.screw.map_or_else(|| self.end.point(at) - from, |screw| screw.velocity(from) * screw.angle)
    }

    /// The least that a point of the loop travels across the profile's plane.
    fn least_advance(&self, outline: &[Curve]) -> f64 {
        let normal = self.start.normal().normalize();
        let [here, x, y] = [DVec2::ZERO, DVec2::X, DVec2::Y].map(|at| self.travel(at).dot(normal));
        here - curve::reach(outline, DVec2::new(here - x, here - y))
    }

    /// At least the distance from the axis to any point of the loop, and exactly that if the axis is in its plane.
    pub fn radius(&self, outline: &[Curve]) -> f64 {
        self.screw.map_or(0.0, |screw| {
            let out = screw.spoke(self.start.point(outline[0].from)).normalize_or(screw.axis.any_orthonormal_vector());
            let reach = |side: DVec3| self.start.reach(outline, side) - screw.center.dot(side);
            let [out, aside] = [out, screw.axis.cross(out)].map(|side| reach(side).max(reach(-side)));
            out.hypot(aside)
        })
    }

    pub(super) fn reach(&self, outline: &[Curve], side: DVec3) -> f64 {
        let Some(screw) = self.screw else { return self.start.reach(outline, side).max(self.end.reach(outline, side)) };
        // Each turn repeats the one before it, further along the axis.
        let turn = screw.angle.min(TAU);
        let from = if screw.lead * screw.axis.dot(side) > 0.0 { screw.angle - turn } else { 0.0 };
        let bend = self.radius(outline) * screw.axis.cross(side).length();
        section::highest(|angle| self.at(angle / screw.angle).reach(outline, side), [from, from + turn], bend)
    }
}

#[derive(Clone)]
pub struct Sweep {
    /// The outline, then the holes.
    pub loops: Vec<Vec<Curve>>,
    pub runs: Vec<Run>,
    pub closed: bool,
    /// Whether the profile stands square to a path of lines and arcs.
    pub is_square: bool,
}

impl Sweep {
    pub(super) fn new(profile: &Profile, path: &Path) -> Result<Self> {
        let region = Region { loops: super::region(&profile.outline, &profile.holes)?, ..Region::of(profile)? };
        match *path {
            Path::Chain { start, ref legs, closed } => {
                section::require_few("the path", legs.len())?;
                Self::along(&region, &path::stretches(start, legs), closed)
            }
            Path::Helix { axis_origin, axis, angle, rise } => {
                require_placed(axis_origin, &[axis])?;
                require_positive(&[angle, rise.abs()])?;
                Self::coiled(&region, Screw { center: axis_origin, axis, angle, lead: rise / angle })
            }
        }
    }

    fn coiled(region: &Region, screw: Screw) -> Result<Self> {
        if screw.angle > MAX_TURNS * TAU {
            return Err(ErrorKind::ComplexityBudgetExceeded
                .because(format!("the helix has {} turns; the limit is {MAX_TURNS}", rounded(screw.angle / TAU)))
                .with_hint("Make it in several lengths."));
        }
        let Region { section, loops } = region.facing(screw.velocity(region.center()));
        let run = Run::turning(section, screw);
        if run.least_advance(&loops[0]) < MIN_SIZE_MM * screw.angle.min(1.0) {
            return Err(refusal(
                "the helix is tighter than the profile, part of which would move backwards or only sideways",
                "Keep the profile to one side of the axis: move `start` further out, or make the profile smaller.",
            ));
        }
        Ok(Self { loops, runs: vec![run], closed: false, is_square: false })
    }

    fn along(region: &Region, stretches: &[Stretch], closed: bool) -> Result<Self> {
        let Some(first) = stretches.first() else {
            return Err(ErrorKind::InvalidArgument.because("the path is empty"));
        };
        stretches.iter().try_for_each(|stretch| require_placed(stretch.ends[1], &stretch.headings))?;
        let Region { section: home, loops } = region.facing(first.headings[0]);
        if home.normal().dot(first.headings[0]) < 1e-3 {
            return Err(refusal(
                "the path sets off along the profile's plane, so it sweeps no solid",
                "Leave out the profile's `plane`, and it stands square to the path.",
            ));
        }
        let (mut section, mut runs) = (home, Vec::new());
        for (index, stretch) in stretches.iter().enumerate() {
            let ([from, to], heading, count) = (stretch.ends, stretch.headings[1], stretches.len());
            let before = (closed || index > 0).then(|| stretches[(index + count - 1) % count].headings[1]);
            let after = (closed || index + 1 < count).then(|| stretches[(index + 1) % count].headings[0]);
            let [before, after] = [before, after].map(|other| other.filter(|other| other.distance(heading) > 1e-7));
            let run = if let Leg::Arc { center, axis, angle } = stretch.leg {
                let run = Run::turning(section, Screw { center, axis, angle, lead: 0.0 });
                section = run.end;
                run
            } else {
                let start = mitred(section, from, heading, before);
                section.origin += to - from;
                let end = mitred(section, to, heading, after);
                section = after.map_or(section, |next| section.moved(&about(to, least_turn(heading, next))));
                Run { start, end, screw: None }
            };
            require_room(&run, stretch, &loops[0])?;
            runs.push(run);
        }
        if closed && section.x.distance(home.x).max(section.y.distance(home.y)) > TOUCH {
            let degrees = rounded(section.x.angle_between(home.x).to_degrees());
            return Err(refusal(
                format!(
                    "the profile comes back round the closed path turned by {degrees} degrees, so the ends do not meet"
                ),
                "Keep a closed path in one plane, or sweep it as two open paths and unite them.",
            ));
        }
        Ok(Self { loops, runs, closed, is_square: home.normal().distance(first.headings[0]) <= PARALLEL })
    }

    /// By Pappus's theorem: each run holds the area times the way that the centroid goes across it.
    pub fn volume(&self) -> f64 {
        let (area, center) =
            (self.loops.iter().map(|curves| curve::area(curves)).sum::<f64>(), section::centroid(&self.loops));
        self.runs.iter().map(|run| area * run.start.normal().dot(run.travel(center))).sum()
    }

    pub(super) fn reach(&self, side: DVec3) -> f64 {
        self.runs.iter().map(|run| run.reach(&self.loops[0], side)).fold(f64::NEG_INFINITY, f64::max)
    }

    /// The same solid, with the profile in other coordinates.
    pub fn mapped(&self, linear: DMat2) -> Self {
        let run = |run: &Run| Run { start: run.start.for_mapped(linear), end: run.end.for_mapped(linear), ..*run };
        Self {
            loops: curve::mapped(&self.loops, DVec2::ZERO, linear),
            runs: self.runs.iter().map(run).collect(),
            ..*self
        }
    }

    pub fn placed(&self, frame: &DAffine3, scale: f64) -> Self {
        // A mirror reverses the sense of a turn, and reversing the axis restores it.
        let handedness = frame.matrix3.determinant().signum();
        let screw = |screw: Screw| Screw {
            center: frame.transform_point3(screw.center),
            axis: frame.transform_vector3(screw.axis).normalize() * handedness,
            angle: screw.angle,
            lead: screw.lead * scale * handedness,
        };
        let mut placed = self.mapped(section::rescaling(frame, scale));
        for run in &mut placed.runs {
            *run = Run { start: run.start.moved(frame), end: run.end.moved(frame), screw: run.screw.map(screw) };
        }
        placed
    }
}

fn least_turn(from: DVec3, to: DVec3) -> DQuat {
    let axis = from.cross(to);
    DQuat::from_axis_angle(axis.normalize_or_zero(), axis.length().atan2(from.dot(to)))
}

/// The section, slid along `heading` onto the plane that halves the corner with `other`, if there is a corner.
fn mitred(section: Section, corner: DVec3, heading: DVec3, other: Option<DVec3>) -> Section {
    let Some(normal) = other.map(|other| other + heading) else { return section };
    let slid = |vector: DVec3| vector - heading * vector.dot(normal) / heading.dot(normal);
    Section { origin: corner + slid(section.origin - corner), x: slid(section.x), y: slid(section.y) }
}

fn require_room(run: &Run, stretch: &Stretch, outline: &[Curve]) -> Result<()> {
    let ([from, to], slant) = (stretch.ends, run.start.normal().normalize().dot(stretch.headings[0]));
    let room = run.least_advance(outline) / slant / run.screw.map_or(1.0, |screw| screw.angle);
    if room >= MIN_SIZE_MM * (1.0 - 1e-6) {
        return Ok(());
    }
    let span = format!("from {} to {}", spot(from), spot(to));
    Err(match run.screw.map(|screw| screw.spoke(from).length()) {
        Some(radius) => refusal(
            format!("the bend {span} is tighter than the profile: its radius is {}", length(radius)),
            format!("Give it a radius above {}, or make the profile smaller.", length(radius - room)),
        ),
        None => refusal(
            format!("the line {span} is too short for the mitres at its corners, which would cross"),
            format!("Make it longer than {}, or make the profile smaller.", length(from.distance(to) - room)),
        ),
    })
}
