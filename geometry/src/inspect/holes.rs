//! Holes and bosses.

use glam::DVec3;

use super::{
    Specimen,
    axes::{self, Axis, Wall},
    regions::by_place,
};

/// Shares of a wall's radius at which to look for the face beside it, and for the face that caps it.
const BESIDE: [f64; 6] = [1.01, 1.05, 1.15, 1.3, 1.6, 2.0];
const WITHIN: [f64; 6] = [0.99, 0.94, 0.85, 0.7, 0.5, 0.25];

/// A stretch of a hole with one wall.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// From the hole's mouth, where it starts and where it ends.
    pub depths: [f64; 2],
    /// Equal for a cylinder.
    pub diameters: [f64; 2],
}

impl Step {
    pub fn is_cylinder(&self) -> bool {
        self.diameters[0] == self.diameters[1]
    }

    /// The included angle of a cone.
    pub fn angle(&self) -> f64 {
        2.0 * ((self.diameters[0] - self.diameters[1]).abs() / 2.0).atan2(self.depths[1] - self.depths[0])
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hole {
    /// The centre of its mouth. A through hole's is the wider one, or else the upper.
    pub location: DVec3,
    /// The way that the drill went.
    pub axis: DVec3,
    /// That of its narrowest cylinder.
    pub diameter: f64,
    /// From the mouth, without the tip.
    pub depth: f64,
    pub through: bool,
    /// From the mouth, without the tip.
    pub steps: Vec<Step>,
    /// The cone at the bottom of a blind hole.
    pub tip: Option<Step>,
    /// How far a diameter or the axis's place can be off.
    pub error: f64,
    /// How far a depth can be off.
    pub depth_error: f64,
}

impl Hole {
    /// The first cylinder, if it is wider than the hole.
    pub fn counterbore(&self) -> Option<&Step> {
        self.steps.iter().find(|step| step.is_cylinder()).filter(|step| step.diameters[0] > self.diameter + self.error)
    }

    /// The cone at the mouth. A chamfer is one too.
    pub fn countersink(&self) -> Option<&Step> {
        self.steps.first().filter(|step| step.diameters[0] > step.diameters[1])
    }
}

/// A cylinder that stands on something wider at one end, and is free at the other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Boss {
    /// The centre of its foot.
    pub location: DVec3,
    /// Towards its free end.
    pub axis: DVec3,
    pub diameter: f64,
    pub height: f64,
    /// The diameter of the narrowest hole along its axis.
    pub bore: Option<f64>,
    pub error: f64,
}

/// In order of place.
pub fn holes(specimen: &Specimen) -> Vec<Hole> {
    let on = |axis: &Axis| stacks(axis).iter().filter_map(|stack| hole(axis, stack)).collect::<Vec<_>>();
    let mut all: Vec<Hole> = axes::all(specimen).iter().flat_map(on).collect();
    all.sort_by_key(|hole| by_place(hole.location));
    all
}

/// In order of place.
pub fn bosses(specimen: &Specimen) -> Vec<Boss> {
    let on = |axis: &Axis| axis.walls.iter().filter_map(|wall| boss(axis, wall)).collect::<Vec<_>>();
    let mut all: Vec<Boss> = axes::all(specimen).iter().flat_map(on).collect();
    all.sort_by_key(|boss| by_place(boss.location));
    all
}

/// Whether a wall is concave and empty. The outer wall of a ring groove has material inside it.
fn is_bore(axis: &Axis, wall: &Wall) -> bool {
    let is_filled = |share: &f64| axis.is_enclosed(wall.at(*share), 0.94 * wall.radii[0]);
    wall.is_concave && !(wall.is_cylinder() && [0.1, 0.9].iter().any(is_filled))
}

/// The bores that lead into each other, in order along the axis.
fn stacks(axis: &Axis) -> Vec<Vec<Wall>> {
    let mut stacks: Vec<Vec<Wall>> = Vec::new();
    for wall in axis.walls.iter().filter(|wall| is_bore(axis, wall)) {
        let leads_here = |last: &Wall| {
            let slack = last.slack().min(wall.slack());
            // A fillet on the step between two walls parts them by no more than the step is wide.
            (-slack..=slack + (last.radii[1] - wall.radii[0]).abs()).contains(&(wall.ends[0] - last.ends[1]))
                && axis.blocked(last.at(0.5), wall.at(0.5)).is_none()
        };
        match stacks.iter_mut().rev().find(|stack| stack.last().is_some_and(leads_here)) {
            Some(stack) => stack.push(*wall),
            None => stacks.push(vec![*wall]),
        }
    }
    stacks
}

/// Whether a floor closes this end of a wall. A face that stands across the axis beyond a gap does not.
fn is_closed(axis: &Axis, wall: &Wall, end: usize) -> bool {
    let (sense, radius) = ([-1.0, 1.0][end], wall.radii[end]);
    axis.blocked(wall.at(0.5), wall.ends[end] + sense * (3.0 * radius + wall.slack())).is_some_and(|floor| {
        (floor - wall.ends[end]) * sense <= wall.slack()
            || axis.is_enclosed(floor.midpoint(wall.ends[end]), radius + wall.error)
    })
}

fn hole(axis: &Axis, stack: &[Wall]) -> Option<Hole> {
    let radius = stack.iter().filter(|wall| wall.is_cylinder()).map(|wall| wall.radii[0]).min_by(f64::total_cmp)?;
    let outer = [stack[0], stack[stack.len() - 1]];
    let closed = [0, 1].map(|end| is_closed(axis, &outer[end], end));
    let error = stack.iter().map(|wall| wall.error).fold(0.0, f64::max);
    let widening = outer[1].radii[1] - outer[0].radii[0];
    let mouth = match closed {
        [true, true] => return None,
        [false, false] if widening.abs() > 4.0 * error => usize::from(widening > 0.0),
        [false, false] => usize::from(axis.direction.dot(DVec3::new(0.01, 0.1, 1.0)) > 0.0),
        [is_lower_closed, _] => usize::from(is_lower_closed),
    };
    let (far, sense) = (1 - mouth, [1.0, -1.0][mouth]);
    let [top, bottom] = [mouth, far].map(|end| match outer[end] {
        wall if !wall.is_cylinder() => wall.ends[end],
        wall if closed[end] => axis.face_at(&wall, end, &WITHIN, -1.0),
        wall => axis.face_at(&wall, end, &BESIDE, 1.0),
    });
    let mut steps: Vec<Step> = (stack.iter())
        .map(|wall| Step {
            depths: [mouth, far].map(|end| (wall.ends[end] - top) * sense),
            diameters: [mouth, far].map(|end| 2.0 * wall.radii[end]),
        })
        .collect();
    steps.sort_by(|one, two| one.depths[0].total_cmp(&two.depths[0]));
    steps[0].depths[0] = 0.0;
    // A cylinder reaches to the next step, past any fillet.
    let mut next = (bottom - top) * sense;
    for step in steps.iter_mut().rev() {
        step.depths[1] = if step.is_cylinder() { next } else { step.depths[1] };
        next = step.depths[0];
    }
    let tip = steps.pop_if(|last| closed[far] && last.diameters[1] < last.diameters[0]);
    Some(Hole {
        location: axis.point(top),
        axis: axis.direction * sense,
        diameter: 2.0 * radius,
        depth: steps.last()?.depths[1],
        through: !closed[far],
        steps,
        tip,
        error: 2.0 * error,
        depth_error: 2.0 * error + outer[0].end_error + outer[1].end_error,
    })
}

fn boss(axis: &Axis, wall: &Wall) -> Option<Boss> {
    if wall.is_concave || !wall.is_cylinder() {
        return None;
    }
    let foot = match [0, 1].map(|end| axis.stands_on_something(wall, end)) {
        [true, false] => 0,
        [false, true] => 1,
        _ => return None,
    };
    let (base, top) = (axis.face_at(wall, foot, &BESIDE, -1.0), axis.face_at(wall, 1 - foot, &WITHIN, 1.0));
    let is_inside = |other: &&Wall| {
        let shared = other.ends[1].min(wall.ends[1]) - other.ends[0].max(wall.ends[0]);
        other.is_cylinder() && other.radii[0] < wall.radii[0] && shared > wall.error && is_bore(axis, other)
    };
    Some(Boss {
        location: axis.point(base),
        axis: axis.direction * [1.0, -1.0][foot],
        diameter: 2.0 * wall.radii[0],
        height: (top - base).abs(),
        bore: axis.walls.iter().filter(is_inside).map(|bore| 2.0 * bore.radii[0]).min_by(f64::total_cmp),
        error: 2.0 * (wall.error + wall.end_error),
    })
}
