//! Moves a sketch until its constraints hold, without leaving the shape that was drawn.
//!
//! The constraints without a value are met first. Then the dimensions go from what the drawing has to what is asked, in
//! steps so small that nothing can jump to another solution.

use std::f64::consts::PI;

use ezpz::{Config, ConstraintRequest};
use glam::DVec2;
use semloop_contracts::{ErrorKind, Result, Stop, limits::MIN_SIZE_MM};

use super::{
    DATUMS, Form, Item, Pair, Sketch,
    equation::{Equation, Round, Term, point, vector},
    freedom::Span,
    lower::Lowering,
};
use crate::profile::curve::turn;

/// How far from holding a constraint may be, in millimetres.
pub const TOLERANCE: f64 = 1e-7;
/// How far a line may turn while the constraints without a value are met, and in one step of the dimensions.
pub const FIRST_TURN: f64 = PI / 2.0 - 1e-6;
const STEP_TURN: f64 = PI / 12.0;
const MAX_STEPS: usize = 600;

pub struct Solver<'a> {
    pub sketch: &'a Sketch,
    pub equations: Vec<Equation>,
    rounds: Vec<Option<Round>>,
    stop: &'a Stop,
}

impl Sketch {
    /// Leaves the sketch as it was if that fails.
    pub fn solve(&mut self, stop: &Stop) -> Result<()> {
        let lowering = Lowering::new(self);
        let solver = Solver { sketch: self, equations: lowering.equations()?, rounds: lowering.rounds, stop };
        let drawn = lowering.values;
        if worst(&solver.equations, &drawn) <= TOLERANCE * 1e-3 {
            return self.outlines().map(drop);
        }
        let (dimensions, shape): (Vec<Equation>, Vec<_>) = solver.equations.iter().partition(|it| it.is_dimension);
        let Some(settled) = solver.attempt(&shape, &drawn, FIRST_TURN)? else { return Err(solver.conflict(&drawn)?) };
        let reached = solver.follow(&shape, &dimensions, settled.clone())?;
        if worst(&solver.equations, &reached) > TOLERANCE {
            return Err(solver.conflict(&reached)?);
        }
        let solved = solver.placed(&solver.tidied(reached));
        solved.require_room()?;
        solved.require_layout_of(self, &solver.placed(&settled))?;
        *self = solved;
        Ok(())
    }

    /// How far the worst constraint is from holding, in millimetres.
    pub fn residual(&self) -> Result<f64> {
        let lowering = Lowering::new(self);
        Ok(worst(&lowering.equations()?, &lowering.values))
    }
}

fn worst(equations: &[Equation], values: &[f64]) -> f64 {
    equations.iter().map(|equation| equation.miss(values)).fold(0.0, f64::max)
}

impl Solver<'_> {
    /// Takes the dimensions as far towards their values as they will go.
    fn follow(&self, shape: &[Equation], dimensions: &[Equation], mut values: Vec<f64>) -> Result<Vec<f64>> {
        // A dimension that others decide would disagree with them on the way, and has only to hold at the end.
        let mut span = Span::new(values.len());
        shape.iter().for_each(|equation| _ = span.add_equation(equation, &values));
        let driving = dimensions.iter().filter(|equation| span.add_equation(equation, &values));
        let driving: Vec<(Equation, f64)> = driving.map(|it| (*it, it.term.measure(&values))).collect();

        let (mut done, mut stride) = (0.0_f64, 1.0_f64);
        for _ in 0..MAX_STEPS {
            let next = (done + stride).min(1.0);
            let partly =
                |(it, start): &(Equation, f64)| Equation { value: start * (1.0 - next) + it.value * next, ..*it };
            let equations: Vec<Equation> = shape.iter().copied().chain(driving.iter().map(partly)).collect();
            match self.attempt(&equations, &values, STEP_TURN)? {
                Some(moved) => (values, stride, done) = (moved, (next - done) * 1.5, next),
                None => stride = (next - done) / 4.0,
            }
            if done == 1.0 || stride < (1e-3 * done.min(1.0 - done)).max(1e-10) {
                break;
            }
        }
        Ok(values)
    }

    /// A solution near `from`, in which nothing has vanished or turned by more than `most_turn`.
    pub fn attempt(&self, equations: &[Equation], from: &[f64], most_turn: f64) -> Result<Option<Vec<f64>>> {
        Ok(self.converge(equations, from)?.filter(|to| self.upset(equations, from, to, most_turn).is_none()))
    }

    pub fn converge(&self, equations: &[Equation], from: &[f64]) -> Result<Option<Vec<f64>>> {
        if self.stop.is_requested() {
            return Err(ErrorKind::Timeout.because("the sketch was not solved in time"));
        }
        if worst(equations, from) <= TOLERANCE * 1e-3 {
            return Ok(Some(from.to_vec()));
        }
        // ezpz has fixed thresholds, so it gets the sketch about its first point and a thousand units across.
        let count = self.sketch.points.len();
        let hub = point(from, DATUMS.len().min(count - 1));
        let shift: Vec<f64> = (0..from.len()).map(|at| if at < 2 * count { hub[at % 2] } else { 0.0 }).collect();
        let size = (2 * DATUMS.len()..from.len()).map(|at| (from[at] - shift[at]).abs()).fold(MIN_SIZE_MM, f64::max);
        let scale = 2.0_f64.powi(10 - size.log2().ceil() as i32);
        let requests = equations.iter().map(|it| ConstraintRequest::highest_priority(it.for_ezpz(&shift, scale)));
        let guesses = (0..).zip(from.iter().zip(&shift).map(|(value, shift)| (value - shift) * scale)).collect();
        // With less damping, rounding moves what the constraints leave free.
        let config =
            Config::default().with_initial_lambda(1e-5).with_convergence_tolerance(1e-12).with_step_tolerance(1e-11);
        let Ok(outcome) = ezpz::solve(&Vec::from_iter(requests), guesses, config) else { return Ok(None) };
        let values = outcome.final_values().iter().zip(&shift).map(|(value, shift)| value / scale + shift).collect();
        Ok(Some(values).filter(|values: &Vec<f64>| worst(equations, values) <= TOLERANCE))
    }

    /// The first thing that has vanished or turned too far. An arc's chord turns round if its ends pass each other.
    pub fn upset(&self, equations: &[Equation], from: &[f64], to: &[f64], most_turn: f64) -> Option<String> {
        let least = MIN_SIZE_MM * (1.0 - 1e-6);
        let is_upset = |arm: Pair| {
            let [before, after] = [from, to].map(|values| vector(values, arm));
            after.length() < least || turn(before, after).abs() > most_turn
        };
        let mut figures = self.sketch.figures.iter().zip(&self.rounds);
        let figure = figures.find(|(figure, round)| {
            let points = figure.form.points();
            round.is_some_and(|round| to[round.radius] < least / 2.0)
                || points.windows(2).any(|it| is_upset([it[0], it[1]]))
        });
        let apart = |equation: &Equation| match equation.term {
            Term::Distance(pair) if is_upset(pair) => Some(pair.map(|it| self.sketch.reference(&Item::Point(it)))),
            _ => None,
        };
        let distance = || equations.iter().find_map(apart).map(|[one, two]| format!("the way from `{one}` to `{two}`"));
        figure.map(|(figure, _)| format!("`{}`", figure.name)).or_else(distance)
    }

    /// Takes the last digits of rounding off round numbers, so that faces which should be flush are.
    fn tidied(&self, values: Vec<f64>) -> Vec<f64> {
        let noise = values.iter().fold(1e-10, |noise, value| (value.abs() * 1e-13).max(noise));
        let round = |value: &f64| Some((value * 1e6).round() / 1e6 + 0.0).filter(|it| (it - value).abs() <= noise);
        let mut tidy: Vec<f64> = values.iter().map(|value| round(value).unwrap_or(*value)).collect();
        for equation in &self.equations {
            if let Term::Variable(variable) = equation.term {
                tidy[variable] = equation.value;
            }
        }
        if worst(&self.equations, &tidy) <= TOLERANCE { tidy } else { values }
    }

    fn placed(&self, values: &[f64]) -> Sketch {
        let mut sketch = self.sketch.clone();
        let moved = values.chunks_exact(2).map(DVec2::from_slice);
        sketch.points.iter_mut().zip(moved).skip(DATUMS.len()).for_each(|(point, moved)| *point = moved);
        for (figure, round) in sketch.figures.iter_mut().zip(&self.rounds) {
            if let (Form::Circle { radius, .. }, Some(round)) = (&mut figure.form, round) {
                *radius = values[round.radius];
            }
        }
        sketch
    }
}
