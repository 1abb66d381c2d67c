//! Sketches: named curves over shared points, and the constraints that place them.

mod chain;
mod conflict;
mod constraint;
mod copy;
mod cut;
mod draw;
mod equation;
mod figure;
mod freedom;
mod layout;
mod lower;
mod meet;
mod names;
mod project;
mod regions;
mod solve;
mod spline;

use std::f64::consts::TAU;

use glam::DVec2;
use semloop_contracts::{
    Error, ErrorKind, Result,
    limits::{MAX_EXTENT_MM, MAX_SKETCH_CONSTRAINTS, MAX_SKETCH_CURVES, MAX_SKETCH_PIECES, MAX_SKETCH_POINTS},
};
use serde::{Deserialize, Serialize};

pub use self::{
    constraint::{Constraint, Item, Relation, Side},
    draw::{Drawn, Pen, Place},
    figure::{Figure, Form},
    freedom::Freedom,
    regions::Region,
    solve::TOLERANCE,
};
use crate::profile::curve::{self, Arc, Curve};

/// What every sketch starts with. They never move, and come first in its curves and its points.
const DATUMS: [&str; 3] = ["origin", "x_axis", "y_axis"];

/// Two indices into a sketch's points.
type Pair = [usize; 2];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sketch {
    points: Vec<DVec2>,
    figures: Vec<Figure>,
    constraints: Vec<Constraint>,
}

impl Default for Sketch {
    fn default() -> Self {
        let forms = [Form::Point(0), Form::Line([0, 1]), Form::Line([0, 2])];
        let datum = |(name, form): (&str, Form)| Figure { name: name.to_owned(), form, construction: true, batch: 0 };
        Self {
            points: vec![DVec2::ZERO, DVec2::X, DVec2::Y],
            figures: DATUMS.into_iter().zip(forms).map(datum).collect(),
            constraints: Vec::new(),
        }
    }
}

impl Sketch {
    /// Its points and curves, without the origin and the axes.
    pub fn figures(&self) -> &[Figure] {
        &self.figures[DATUMS.len()..]
    }

    pub fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }

    pub fn at(&self, point: usize) -> DVec2 {
        self.points[point]
    }

    /// The radius of an arc or a circle, and its angle in radians, positive anticlockwise.
    pub fn radius_and_sweep(&self, figure: &Figure) -> Option<(f64, f64)> {
        self.curve(&figure.form)?.arc.map(|arc| (arc.radius, arc.sweep))
    }

    /// Whether stored data can be worked on: it starts with the datums, and every reference leads somewhere.
    pub fn is_whole(&self) -> bool {
        let (empty, is_point) = (Self::default(), |point: &usize| *point < self.points.len());
        let is_figure = |figure: &Figure| {
            !matches!(&figure.form, Form::Spline { points, .. } if points.len() < 2)
                && figure.form.points().iter().all(is_point)
        };
        let is_item = |item: &Item| match item {
            Item::Point(point) => is_point(point),
            Item::Curve(name) => self.position(name).is_some(),
        };
        self.points.starts_with(&empty.points)
            && self.figures.starts_with(&empty.figures)
            && self.require_room().is_ok()
            && self.figures.iter().all(is_figure)
            && self.constraints.iter().flat_map(|constraint| &constraint.of).all(is_item)
    }

    /// Removes a curve, with its parts and the constraints on what goes.
    pub fn remove_curve(&mut self, name: &str) -> Result<()> {
        let is_going = |figure: &Figure| figure.name == name || is_part(&figure.name, name);
        if !self.figures().iter().any(is_going) {
            return Err(self.unknown(name));
        }
        self.figures.retain(|figure| !is_going(figure));
        let mut kept: Vec<usize> = self.figures.iter().flat_map(|figure| figure.form.points()).collect();
        kept.sort_unstable();
        kept.dedup();
        let renumbered = |point: usize| kept.partition_point(|other| *other < point);
        let figures = &self.figures;
        self.constraints.retain_mut(|constraint| {
            constraint.of.iter_mut().all(|item| match item {
                Item::Point(point) => kept.binary_search(point).map(|at| *point = at).is_ok(),
                Item::Curve(name) => figures.iter().any(|figure| figure.name == *name),
            })
        });
        self.figures.iter_mut().for_each(|figure| figure.form = figure.form.over(renumbered));
        self.points = kept.iter().map(|point| self.points[*point]).collect();
        Ok(())
    }

    fn require_room(&self) -> Result<()> {
        within("points", self.points.len() - DATUMS.len(), MAX_SKETCH_POINTS)?;
        within("curves", self.figures().len(), MAX_SKETCH_CURVES)?;
        within("constraints", self.constraints.len(), MAX_SKETCH_CONSTRAINTS)?;
        match self.points.iter().all(|point| point.abs().cmple(DVec2::splat(MAX_EXTENT_MM)).all()) {
            true => Ok(()),
            false => Err(invalid(format!("a point of the sketch would be past the limit of {MAX_EXTENT_MM} mm"))),
        }
    }

    /// A line, an arc or a circle as one curve.
    fn curve(&self, form: &Form) -> Option<Curve> {
        match *form {
            Form::Line([from, to]) => Some(Curve { from: self.points[from], to: self.points[to], arc: None }),
            Form::Arc { center, ends, clockwise } => {
                let (center, [from, to]) = (self.points[center], ends.map(|end| self.points[end]));
                let hand = if clockwise { -1.0 } else { 1.0 };
                let sweep = (curve::turn(from - center, to - center) * hand).rem_euclid(TAU) * hand;
                Some(Curve { from, to, arc: Some(Arc { center, radius: from.distance(center), sweep }) })
            }
            Form::Circle { center, radius } => {
                let (center, from) = (self.points[center], self.points[center] + DVec2::X * radius);
                Some(Curve { from, to: from, arc: Some(Arc { center, radius, sweep: TAU }) })
            }
            Form::Point(_) | Form::Spline { .. } => None,
        }
    }

    /// The lines and arcs along a figure, from its start.
    fn pieces(&self, figure: &Figure) -> Result<Vec<Curve>> {
        match figure.form {
            Form::Spline { .. } => self.spline_pieces(figure),
            _ => Ok(Vec::from_iter(self.curve(&figure.form))),
        }
    }

    /// Straight strokes along the curves that bound regions, for a picture.
    pub fn strokes(&self) -> Result<Vec<[DVec2; 2]>> {
        let strokes = |curve: Curve| {
            let count = curve.arc.map_or(1.0, |arc| (arc.sweep.abs().to_degrees() / 3.0).ceil());
            (0..count as u32).map(move |at| [at, at + 1].map(|at| curve.point(f64::from(at) / count)))
        };
        Ok(self.outlines()?.0.into_iter().flat_map(strokes).collect())
    }

    /// The pieces of all that bounds regions, and for each the index of its figure.
    fn outlines(&self) -> Result<(Vec<Curve>, Vec<usize>)> {
        let (mut pieces, mut owners) = (Vec::new(), Vec::new());
        for (at, figure) in self.figures.iter().enumerate().filter(|(_, figure)| !figure.construction) {
            pieces.extend(self.pieces(figure)?);
            owners.resize(pieces.len(), at);
            within("lines and arcs in its curves", pieces.len(), MAX_SKETCH_PIECES)?;
        }
        Ok((pieces, owners))
    }
}

fn is_part(name: &str, whole: &str) -> bool {
    name.strip_prefix(whole).is_some_and(|rest| rest.starts_with('.'))
}

fn within(what: &str, count: usize, limit: usize) -> Result<()> {
    if count > limit {
        return Err(ErrorKind::ComplexityBudgetExceeded
            .because(format!("the sketch would have more than {limit} {what}, which is the limit"))
            .with_hint("Use several sketches, or repeat a feature with `pattern`."));
    }
    Ok(())
}

fn invalid(message: impl Into<String>) -> Error {
    ErrorKind::InvalidArgument.because(message)
}

/// The first few names, for a message.
fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut words: Vec<String> = names.into_iter().take(25).map(|name| format!("`{}`", name.as_ref())).collect();
    if let Some(last) = words.get_mut(24) {
        *last = "…".to_owned();
    }
    words.join(", ")
}
