//! The equations of a sketch: how ezpz is told them, and how they are measured without it.
//!
//! Point `n` is the variables `2n` and `2n + 1`. The radii follow the points.

use std::f64::consts::{PI, TAU};

use ezpz::{
    CircleSide, Constraint, LineSide,
    datatypes::{
        Angle, AngleKind,
        inputs::{DatumCircle, DatumDistance, DatumLineSegment, DatumPoint},
    },
};
use glam::DVec2;

use super::Pair;
use crate::profile::curve::turn;

#[derive(Clone, Copy, Debug)]
pub struct Round {
    pub center: usize,
    /// A variable.
    pub radius: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Term {
    Variable(usize),
    /// The second variable less the first.
    Difference(usize, usize),
    Distance(Pair),
    /// How far a point is to the left of a line.
    Offset(usize, Pair),
    /// The turn from one direction to another, taken within half a turn of `middle`.
    Angle {
        from: Pair,
        to: Pair,
        middle: f64,
    },
    // The value of the rest is always zero.
    OnRound(usize, Round),
    /// `side` is 1 with the centre to the left of the line, and -1 to its right.
    Tangent {
        line: Pair,
        round: Round,
        side: f64,
    },
    Touch {
        large: Round,
        small: Round,
        inside: bool,
    },
    EqualLength(Pair, Pair),
    Midpoint(usize, Pair),
    Symmetric {
        points: Pair,
        line: Pair,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Equation {
    pub term: Term,
    pub value: f64,
    /// A dimension's value is reached in steps.
    pub is_dimension: bool,
    /// The first constraint that has the name of its own. None for what holds of any sketch.
    pub owner: Option<usize>,
}

/// A figure and its derivatives. A variable may appear more than once.
#[derive(Clone, Debug)]
pub struct Row {
    pub value: f64,
    pub slopes: Vec<(usize, f64)>,
}

impl Row {
    fn plus(mut self, factor: f64, other: Self) -> Self {
        self.slopes.extend(other.slopes.into_iter().map(|(variable, slope)| (variable, slope * factor)));
        Self { value: self.value + other.value * factor, ..self }
    }

    fn of_points<const N: usize>(value: f64, slopes: [(usize, DVec2); N]) -> Self {
        let slopes = slopes.into_iter().flat_map(|(point, slope)| [(2 * point, slope.x), (2 * point + 1, slope.y)]);
        Self { value, slopes: slopes.collect() }
    }
}

pub fn point(values: &[f64], point: usize) -> DVec2 {
    DVec2::new(values[2 * point], values[2 * point + 1])
}

pub fn vector(values: &[f64], [from, to]: Pair) -> DVec2 {
    point(values, to) - point(values, from)
}

impl Term {
    pub fn rows(self, values: &[f64]) -> Vec<Row> {
        let variable = |variable: usize| Row { value: values[variable], slopes: vec![(variable, 1.0)] };
        let length = |pair: Pair| {
            let along = vector(values, pair).normalize_or_zero();
            Row::of_points(vector(values, pair).length(), [(pair[0], -along), (pair[1], along)])
        };
        // A point's place across a line and along it, from the line's start.
        let coordinates = |point: usize, line: Pair| {
            let (run, reach) = (vector(values, line), vector(values, [line[0], point]));
            let along = run / run.length();
            [along.perp(), along].map(|axis| {
                let swing = along.perp() * axis.perp_dot(reach) / run.length();
                Row::of_points(axis.dot(reach), [(point, axis), (line[1], swing), (line[0], -axis - swing)])
            })
        };
        let offset = |point: usize, line: Pair| coordinates(point, line)[0].clone();
        match self {
            Self::Variable(only) => vec![variable(only)],
            Self::Difference(first, second) => vec![variable(second).plus(-1.0, variable(first))],
            Self::Distance(pair) => vec![length(pair)],
            Self::Offset(point, line) => vec![offset(point, line)],
            Self::Angle { from, to, middle } => {
                let [one, two] = [from, to].map(|pair| vector(values, pair));
                let [back, forth] = [one, two].map(|run| run.perp() / run.length_squared());
                let angle = middle + (turn(one, two) - middle + PI).rem_euclid(TAU) - PI;
                vec![Row::of_points(angle, [(from[0], back), (from[1], -back), (to[0], -forth), (to[1], forth)])]
            }
            Self::OnRound(point, round) => vec![length([round.center, point]).plus(-1.0, variable(round.radius))],
            Self::Tangent { line, round, side } => vec![offset(round.center, line).plus(-side, variable(round.radius))],
            Self::Touch { large, small, inside } => {
                let gap = length([large.center, small.center]).plus(-1.0, variable(large.radius));
                vec![gap.plus(if inside { 1.0 } else { -1.0 }, variable(small.radius))]
            }
            Self::EqualLength(one, two) => vec![length(one).plus(-1.0, length(two))],
            Self::Midpoint(point, [from, to]) => (0..2)
                .map(|axis| {
                    let part = |point: usize| variable(2 * point + axis);
                    part(point).plus(-0.5, part(from)).plus(-0.5, part(to))
                })
                .collect(),
            Self::Symmetric { points, line } => {
                let [[across, along], [other_across, other_along]] = points.map(|point| coordinates(point, line));
                vec![across.plus(1.0, other_across), along.plus(-1.0, other_along)]
            }
        }
    }

    pub fn measure(self, values: &[f64]) -> f64 {
        self.rows(values)[0].value
    }
}

impl Equation {
    /// How far it is from holding, in millimetres. An angle is measured at the end of its shorter arm.
    pub fn miss(&self, values: &[f64]) -> f64 {
        let arm = match self.term {
            Term::Angle { from, to, .. } => vector(values, from).length().min(vector(values, to).length()).max(1.0),
            _ => 1.0,
        };
        let misses = self.term.rows(values).into_iter().map(|row| (row.value - self.value).abs() * arm);
        misses.map(|miss| if miss.is_nan() { f64::INFINITY } else { miss }).fold(0.0, f64::max)
    }

    /// For variables that are `(value - shift) * scale`.
    pub fn for_ezpz(&self, shift: &[f64], scale: f64) -> Constraint {
        let id = |variable: usize| variable as ezpz::Id;
        let point = |point: usize| DatumPoint::new_xy(id(2 * point), id(2 * point + 1));
        let line = |[from, to]: Pair| DatumLineSegment::new(point(from), point(to));
        let circle = |it: Round| DatumCircle { center: point(it.center), radius: DatumDistance::new(id(it.radius)) };
        let length = self.value * scale;
        match self.term {
            Term::Variable(variable) => Constraint::Fixed(id(variable), (self.value - shift[variable]) * scale),
            Term::Difference(first, second) => {
                // This reads only each point's x, which can be any variable.
                let [first, second] = [first, second].map(|variable| DatumPoint::new_xy(id(variable), id(variable)));
                Constraint::HorizontalDistance(second, first, length)
            }
            Term::Distance([from, to]) => Constraint::Distance(point(from), point(to), length),
            Term::Offset(at, from) => Constraint::PointLineDistance(point(at), line(from), length),
            Term::Angle { from, to, .. } => {
                Constraint::LinesAtAngle(line(from), line(to), AngleKind::Other(Angle::from_radians(self.value)))
            }
            Term::OnRound(at, round) => Constraint::DistanceVar(point(round.center), point(at), circle(round).radius),
            Term::Tangent { line: along, round, side } => {
                let side = if side > 0.0 { LineSide::Left } else { LineSide::Right };
                Constraint::LineTangentToCircle(line(along), circle(round), side)
            }
            Term::Touch { large, small, inside } => {
                let side = if inside { CircleSide::Interior } else { CircleSide::Exterior };
                Constraint::CircleTangentToCircle(circle(large), circle(small), side)
            }
            Term::EqualLength(one, two) => Constraint::LinesEqualLength(line(one), line(two)),
            Term::Midpoint(at, of) => Constraint::Midpoint(line(of), point(at)),
            Term::Symmetric { points: [one, two], line: about } => {
                Constraint::Symmetric(line(about), point(one), point(two))
            }
        }
    }
}
