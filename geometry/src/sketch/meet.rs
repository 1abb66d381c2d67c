//! Where lines and arcs meet, and how far along them that is.

use std::f64::consts::TAU;

use glam::DVec2;
use semloop_contracts::{
    Result,
    limits::{MAX_SKETCH_PIECES, MIN_SIZE_MM},
};

use super::within;
use crate::profile::{
    check,
    curve::{Arc, Curve, PARALLEL, TOUCH, turn},
};

impl Curve {
    /// The direction of travel at one of its points.
    pub(super) fn heading(&self, at: DVec2) -> DVec2 {
        -self.inward(at).perp()
    }

    /// How far along its whole line or circle a point is. On a circle that is never negative.
    pub(super) fn travel(&self, at: DVec2) -> f64 {
        match self.arc {
            None => (at - self.from).dot(self.heading(at)),
            Some(_) if at.distance(self.from) <= TOUCH => 0.0,
            Some(Arc { center, radius, sweep }) => {
                (turn(self.from - center, at - center) * sweep.signum()).rem_euclid(TAU) * radius
            }
        }
    }

    /// How far a point is to the left of its whole line or circle.
    pub(super) fn offset(&self, at: DVec2) -> f64 {
        match self.arc {
            None => self.inward(at).dot(at - self.from),
            Some(arc) => (arc.radius - at.distance(arc.center)) * arc.sweep.signum(),
        }
    }

    /// The nearest point of its whole line or circle.
    pub(super) fn foot(&self, at: DVec2) -> DVec2 {
        at - self.inward(at) * self.offset(at)
    }

    /// The curve at a distance to its left, unless that is past its centre.
    pub(super) fn shifted(&self, left: f64) -> Option<Self> {
        let [from, to] = [self.from, self.to].map(|end| end + self.inward(end) * left);
        let arc = self.arc.map(|arc| Arc { radius: arc.radius - left * arc.sweep.signum(), ..arc });
        arc.is_none_or(|arc| arc.radius >= MIN_SIZE_MM).then_some(Self { from, to, arc })
    }
}

/// Where the whole lines or circles of two curves cross or touch. Nowhere if they are the same.
pub fn crossings(one: &Curve, two: &Curve) -> Vec<DVec2> {
    let run_together = match (one.arc, two.arc) {
        (None, None) => one.heading(one.from).perp_dot(two.heading(two.from)).abs() <= PARALLEL,
        (Some(one), Some(two)) => one.center.distance(two.center) <= TOUCH,
        _ => false,
    };
    let is_on_both =
        |point: &DVec2| !run_together && [one, two].iter().all(|curve| curve.offset(*point).abs() <= TOUCH);
    let [first, second] = check::crossings(one, two);
    // Rounding turns a tangent into two crossings a hair apart.
    match first.midpoint(second) {
        middle if is_on_both(&middle) => vec![middle],
        _ => [first, second].into_iter().filter(is_on_both).collect(),
    }
}

/// Where two curves cross or touch, and where one ends on the other.
pub fn contacts(one: &Curve, two: &Curve) -> Vec<DVec2> {
    let is_on_both = |point: &DVec2| one.distance(*point) <= TOUCH && two.distance(*point) <= TOUCH;
    let ends = [one, two].into_iter().filter(|curve| curve.from != curve.to).flat_map(|curve| [curve.from, curve.to]);
    let mut found: Vec<DVec2> = Vec::new();
    for point in ends.chain(crossings(one, two)).filter(is_on_both) {
        if found.iter().all(|known| known.distance(point) > MIN_SIZE_MM / 2.0) {
            found.push(point);
        }
    }
    found
}

/// All the contacts among some curves, each with the positions of the two in the list.
pub fn all_contacts(curves: &[Curve]) -> Result<Vec<([usize; 2], DVec2)>> {
    let (boxes, mut found) = (check::boxes(curves.iter().map(check::envelope)), Vec::new());
    for (at, curve) in curves.iter().enumerate() {
        let near = boxes.locate_in_envelope_intersecting(check::envelope(curve)).map(|other| other.data);
        for other in near.filter(|other| *other > at) {
            found.extend(contacts(curve, &curves[other]).into_iter().map(|point| ([at, other], point)));
        }
        within("places where curves meet", found.len(), MAX_SKETCH_PIECES)?;
    }
    Ok(found)
}

/// Whether a closed loop surrounds a point that is not on it.
pub fn surrounds(curves: &[Curve], point: DVec2) -> bool {
    curves.iter().map(|curve| check::ray_hits(curve, point)).sum::<usize>() % 2 == 1
}
