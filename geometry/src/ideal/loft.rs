//! Regions joined point for point, by straight lines or by splines.

use glam::{DAffine3, DVec3};
use semloop_contracts::{ErrorKind, Profile, Result, limits::MIN_SIZE_MM};

use super::section::{self, Region};
use crate::profile::{curve::Curve, refusal};

/// Five-point Gauss quadrature on -1 to 1, as places and weights. It is exact along a cubic rail.
const GAUSS: [(f64, f64); 5] = [
    (-0.906_179_845_938_664, 0.236_926_885_056_189_1),
    (-0.538_469_310_105_683_1, 0.478_628_670_499_366_5),
    (0.0, 0.568_888_888_888_888_9),
    (0.538_469_310_105_683_1, 0.478_628_670_499_366_5),
    (0.906_179_845_938_664, 0.236_926_885_056_189_1),
];

/// The way of one point from a section to the next, as the coefficients of a cubic from 0 to 1.
#[derive(Clone, Copy)]
pub struct Rail([DVec3; 4]);

impl Rail {
    pub fn point(&self, at: f64) -> DVec3 {
        self.0.iter().rev().fold(DVec3::ZERO, |sum, term| sum * at + *term)
    }

    pub fn velocity(&self, at: f64) -> DVec3 {
        self.0[1] + (2.0 * self.0[2] + 3.0 * at * self.0[3]) * at
    }

    fn reach(&self, side: DVec3) -> f64 {
        let [_, b, c, d] = self.0.map(|term| term.dot(side));
        let q = -(c + (c * c - 3.0 * d * b).sqrt().copysign(c));
        let places = [0.0, 1.0, q / (3.0 * d), b / q].into_iter().filter(|at| (0.0..=1.0).contains(at));
        places.map(|at| self.point(at).dot(side)).fold(f64::NEG_INFINITY, f64::max)
    }
}

pub struct Loft {
    pub regions: Vec<Region>,
    /// For each region, the curves of all its loops in order.
    edges: Vec<Vec<Curve>>,
    /// The steps between the spline's knots. Absent on a ruled loft.
    steps: Option<Vec<f64>>,
}

impl Loft {
    pub(super) fn new(sections: &[Profile], knots: Option<&[f64]>) -> Result<Self> {
        section::require_count(sections.len())?;
        let regions = sections.iter().map(Region::of).collect::<Result<Vec<_>>>()?;
        for (pair, number) in regions.windows(2).zip(1..) {
            let lead = |own: &Region, other: &Region, sense: f64| {
                let away = own.section.normal() * sense;
                -other.reach(-away) - own.section.origin.dot(away)
            };
            if lead(&pair[0], &pair[1], 1.0).min(lead(&pair[1], &pair[0], -1.0)) < MIN_SIZE_MM * (1.0 - 1e-6) {
                return Err(refusal(
                    format!("profiles {number} and {} cross, share a plane or are out of order", number + 1),
                    "List the profiles in order along the loft, each with a `plane`, and each wholly beyond the plane \
                     of the one before it. Move them apart, or tilt them less.",
                ));
            }
        }
        let steps: Option<Vec<f64>> = knots.map(|knots| knots.windows(2).map(|pair| pair[1] - pair[0]).collect());
        let is_matched = |region: &Region| region.loops.iter().map(Vec::len).eq(regions[0].loops.iter().map(Vec::len));
        let fit = |steps: &Vec<f64>| steps.len() + 1 == regions.len() && steps.iter().all(|step| *step > 0.0);
        if !regions.iter().all(is_matched) || !steps.as_ref().is_none_or(fit) {
            return Err(
                ErrorKind::InvalidArgument.because("a loft needs matched edges, and a rising knot for each section")
            );
        }
        Ok(Self::through(regions, steps))
    }

    fn through(regions: Vec<Region>, steps: Option<Vec<f64>>) -> Self {
        Self { edges: regions.iter().map(|region| region.loops.concat()).collect(), regions, steps }
    }

    pub fn placed(&self, frame: &DAffine3, scale: f64) -> Self {
        let place = |region: &Region| {
            let Region { section, loops } = region.mapped(section::rescaling(frame, scale));
            Region { section: section.moved(frame), loops }
        };
        Self::through(self.regions.iter().map(place).collect(), self.steps.clone())
    }

    pub fn is_ruled(&self) -> bool {
        self.steps.is_none()
    }

    pub fn edge_count(&self) -> usize {
        self.edges[0].len()
    }

    /// Edge number `edge` of each region.
    pub fn curves(&self, edge: usize) -> impl Iterator<Item = (&Region, &Curve)> {
        self.regions.iter().zip(self.edges.iter().map(move |curves| &curves[edge]))
    }

    /// For each span, the rail of the point that lies a `fraction` of the way along an edge.
    pub fn rails(&self, edge: usize, fraction: f64) -> Vec<Rail> {
        self.joined(self.curves(edge).map(|(region, curve)| region.section.point(curve.point(fraction))).collect())
    }

    /// How fast the rails move as `fraction` grows.
    fn drifts(&self, edge: usize, fraction: f64) -> Vec<Rail> {
        let tangent = |(region, curve): (&Region, &Curve)| {
            let flat = -curve.inward(curve.point(fraction)).perp() * curve.length();
            region.section.x * flat.x + region.section.y * flat.y
        };
        self.joined(self.curves(edge).map(tangent).collect())
    }

    fn joined(&self, points: Vec<DVec3>) -> Vec<Rail> {
        let bends = self.steps.as_ref().map(|steps| (steps, second_derivatives(steps, &points)));
        let rail = |span: usize| {
            let sixth = |(steps, bends): &(&Vec<f64>, Vec<DVec3>)| {
                [span, span + 1].map(|at| bends[at] * steps[span].powi(2) / 6.0)
            };
            let [near, far] = bends.as_ref().map_or([DVec3::ZERO; 2], sixth);
            Rail([points[span], points[span + 1] - points[span] - 2.0 * near - far, 3.0 * near, far - near])
        };
        (0..points.len() - 1).map(rail).collect()
    }

    /// By the divergence theorem, about a point of the first section.
    pub fn volume(&self) -> f64 {
        let (hub, last) = (self.regions[0].center(), &self.regions[self.regions.len() - 1]);
        let places = |parts: usize| {
            let part = move |part: usize| {
                GAUSS.map(|(at, weight)| ((part as f64 + at.midpoint(1.0)) / parts as f64, weight / 2.0 / parts as f64))
            };
            (0..parts).flat_map(part)
        };
        let mut flux = last.area() * last.section.normal().dot(last.section.origin - hub);
        for edge in 0..self.edge_count() {
            let is_curved = self.curves(edge).any(|(_, curve)| curve.arc.is_some());
            for (fraction, width) in places(if is_curved { 16 } else { 1 }) {
                for (rail, drift) in self.rails(edge, fraction).iter().zip(self.drifts(edge, fraction)) {
                    let density = |at: f64| (rail.point(at) - hub).dot(drift.point(at).cross(rail.velocity(at)));
                    flux += width * places(1).map(|(at, weight)| weight * density(at)).sum::<f64>();
                }
            }
        }
        flux / 3.0
    }

    pub(super) fn reach(&self, side: DVec3) -> f64 {
        let at_sections = self.regions.iter().map(|region| region.reach(side)).fold(f64::NEG_INFINITY, f64::max);
        if self.is_ruled() {
            return at_sections;
        }
        // A spline can overshoot, but by no more than the sum of what each point alone makes it do.
        let count = self.regions.len();
        let influence = |one: usize| {
            let rails = self.joined((0..count).map(|at| if at == one { DVec3::X } else { DVec3::ZERO }).collect());
            rails.iter().map(|rail| rail.reach(DVec3::X).max(rail.reach(DVec3::NEG_X))).fold(0.0, f64::max)
        };
        let influences: Vec<f64> = (0..count).map(influence).collect();
        let of_wall = |edge: usize| {
            let bend = |((region, curve), influence): ((&Region, &Curve), &f64)| {
                curve.arc.map_or(0.0, |arc| arc.radius * arc.sweep.powi(2))
                    * region.section.flat(side).length()
                    * influence
            };
            let top =
                |fraction| self.rails(edge, fraction).iter().map(|rail| rail.reach(side)).fold(f64::MIN, f64::max);
            section::highest(top, [0.0, 1.0], self.curves(edge).zip(&influences).map(bend).sum())
        };
        (0..self.regions[0].loops[0].len()).map(of_wall).fold(at_sections, f64::max)
    }
}

/// Of the natural cubic spline through the points, by elimination on its three diagonals.
fn second_derivatives(steps: &[f64], points: &[DVec3]) -> Vec<DVec3> {
    let slope = |span: usize| (points[span + 1] - points[span]) / steps[span];
    let (mut bends, mut upper) = (vec![DVec3::ZERO; points.len()], vec![0.0; points.len()]);
    for at in 1..steps.len() {
        let pivot = 2.0 * (steps[at - 1] + steps[at]) - steps[at - 1] * upper[at - 1];
        upper[at] = steps[at] / pivot;
        bends[at] = (6.0 * (slope(at) - slope(at - 1)) - steps[at - 1] * bends[at - 1]) / pivot;
    }
    for at in (1..steps.len()).rev() {
        bends[at] = bends[at] - upper[at] * bends[at + 1];
    }
    bends
}
