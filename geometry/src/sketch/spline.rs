//! Cubic splines through points, and the pairs of tangent arcs that stand for them in profiles.

use glam::DVec2;
use semloop_contracts::{Result, limits::MIN_SIZE_MM};

use super::{Figure, Form, Item, Relation, Sketch};
use crate::profile::{
    curve::{Arc, Curve, turn},
    place, refusal,
};

/// How far the arcs may be from a spline, as a share of the diagonal of the box round its points.
const DEVIATION: f64 = 2e-5;

/// The part of a spline between two of its points, as a Bézier curve.
#[derive(Clone, Copy)]
struct Cubic([DVec2; 4]);

impl Cubic {
    fn split(self, at: f64) -> [Self; 2] {
        let [a, b, c, d] = self.0;
        let [ab, bc, cd] = [a.lerp(b, at), b.lerp(c, at), c.lerp(d, at)];
        let [abc, bcd] = [ab.lerp(bc, at), bc.lerp(cd, at)];
        let middle = abc.lerp(bcd, at);
        [Self([a, ab, abc, middle]), Self([middle, bcd, cd, d])]
    }

    /// Two arcs with its ends and its directions there, which meet smoothly halfway.
    fn biarc(self) -> [Curve; 2] {
        let [from, after, before, to] = self.0;
        let (chord, leaving, arriving) = (to - from, after - from, to - before);
        let bend = turn(leaving, chord) + turn(chord, arriving);
        let joint = from.midpoint(to) - chord.perp() * (bend / 4.0).tan() / 2.0;
        [arc(from, joint, 2.0 * turn(leaving, joint - from)), arc(joint, to, 2.0 * turn(to - joint, arriving))]
    }

    /// Adds arcs that keep within `deviation`. The error is a place where none do.
    fn follow(self, deviation: f64, pieces: &mut Vec<Curve>) -> Result<(), DVec2> {
        let arcs = self.biarc();
        if self.0[0].distance(self.0[3]) < 4.0 * MIN_SIZE_MM {
            return Err(self.0[0]);
        }
        // The margin is for the places between the samples.
        let is_near = |point: DVec2| arcs.iter().any(|arc| arc.distance(point) <= 0.9 * deviation);
        if (1..24).all(|step| is_near(self.split(f64::from(step) / 24.0)[1].0[0])) {
            pieces.extend(arcs);
            return Ok(());
        }
        self.split(0.5).into_iter().try_for_each(|half| half.follow(deviation, pieces))
    }
}

fn arc(from: DVec2, to: DVec2, sweep: f64) -> Curve {
    let center = from.midpoint(to) + (to - from).perp() / (2.0 * (sweep / 2.0).tan());
    Curve { from, to, arc: (sweep.abs() > 1e-5).then(|| Arc { center, radius: center.distance(from), sweep }) }
}

/// The spline with the lengths of its chords as parameter. An end without a direction has no curvature.
fn cubics(points: &[DVec2], closed: bool, directions: [Option<DVec2>; 2]) -> Vec<Cubic> {
    let (count, spans) = (points.len(), points.len() - usize::from(!closed));
    let chord = |span: usize| points[(span + 1) % count] - points[span];
    let mut slopes = vec![DVec2::ZERO; count];
    // Each slope has twice the weight of its neighbours together, so a pass at least halves the error.
    for _ in 0..56 {
        for at in 0..count {
            let (previous, next) = ((at + count - 1) % count, (at + 1) % count);
            let free_end = |span: usize, neighbour: usize| (3.0 * chord(span).normalize() - slopes[neighbour]) / 2.0;
            slopes[at] = match (closed, at == 0, next == 0) {
                (false, true, _) => directions[0].unwrap_or_else(|| free_end(0, next)),
                (false, _, true) => directions[1].unwrap_or_else(|| free_end(previous, previous)),
                _ => {
                    let [behind, ahead] = [previous, at].map(|span| chord(span).length());
                    (free_end(previous, previous) * ahead + free_end(at, next) * behind) / (behind + ahead)
                }
            };
        }
    }
    let cubic = |at: usize| {
        let (next, third) = ((at + 1) % count, chord(at).length() / 3.0);
        Cubic([points[at], points[at] + slopes[at] * third, points[next] - slopes[next] * third, points[next]])
    };
    (0..spans).map(cubic).collect()
}

impl Sketch {
    /// How far from a spline the arcs that stand for it can be, in millimetres.
    pub fn deviation(&self, figure: &Figure) -> Option<f64> {
        let Form::Spline { points, .. } = &figure.form else { return None };
        let points = points.iter().map(|point| self.at(*point));
        let size = points.clone().reduce(DVec2::max)?.distance(points.reduce(DVec2::min)?);
        Some((DEVIATION * size).max(1e-5))
    }

    pub(super) fn spline_pieces(&self, figure: &Figure) -> Result<Vec<Curve>> {
        let points: Vec<DVec2> = figure.form.points().into_iter().map(|point| self.at(point)).collect();
        let directions = match figure.form.ends() {
            Some([start, end]) => [self.leaving(figure, start), self.leaving(figure, end).map(|way| -way)],
            None => [None; 2],
        };
        let (deviation, mut pieces) = (self.deviation(figure).unwrap_or_default(), Vec::new());
        for cubic in cubics(&points, figure.form.ends().is_none(), directions) {
            cubic.follow(deviation, &mut pieces).map_err(|point| {
                let message = format!("the spline `{}` turns too sharply at {}", figure.name, place(point));
                refusal(message, "Move its points apart there, or end it at the corner and start another.")
            })?;
        }
        Ok(pieces)
    }

    /// The constraints that give a spline its direction at an end, with the name of the curve that it follows on from.
    pub(super) fn tangents_of<'a>(&'a self, spline: &'a Figure) -> impl Iterator<Item = &'a String> {
        let tangents = self.constraints.iter().filter(|it| it.relation == Relation::Tangent);
        tangents.filter_map(|constraint| match &constraint.of[..] {
            [Item::Curve(own), Item::Curve(other)] | [Item::Curve(other), Item::Curve(own)] if *own == spline.name => {
                Some(other)
            }
            _ => None,
        })
    }

    /// The direction in which a spline leaves one of its ends, if it carries on from a line or an arc there.
    fn leaving(&self, spline: &Figure, end: usize) -> Option<DVec2> {
        let joints = self.joints();
        self.tangents_of(spline).find_map(|other| {
            let form = &self.figure(other).ok()?.form;
            let (curve, ends) = (self.curve(form)?, form.ends()?);
            let at = ends.iter().position(|other| joints[*other] == joints[end])?;
            Some(curve.heading(self.at(ends[at])) * if at == 0 { -1.0 } else { 1.0 })
        })
    }
}
