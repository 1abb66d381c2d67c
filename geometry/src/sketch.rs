//! Sketches: named curves over shared points, and the constraints that place them.

mod chain;
mod conflict;
mod constraint;
mod copy;
mod cut;
mod draw;
mod equation;
mod freedom;
mod layout;
mod lower;
mod meet;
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

/// A named point or curve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    pub name: String,
    pub form: Form,
    /// Construction curves carry constraints, and bound no region.
    pub construction: bool,
    /// Figures of one batch were placed together, so the side on which one lies of another is meant.
    batch: u32,
}

/// The numbers are indices into the sketch's points.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    Point(usize),
    Line(Pair),
    Arc { center: usize, ends: Pair, clockwise: bool },
    Circle { center: usize, radius: f64 },
    Spline { points: Vec<usize>, closed: bool },
}

impl Form {
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Point(_) => "point",
            Self::Line(_) => "line",
            Self::Arc { .. } => "arc",
            Self::Circle { .. } => "circle",
            Self::Spline { .. } => "spline",
        }
    }

    pub fn ends(&self) -> Option<Pair> {
        match self {
            Self::Line(ends) | Self::Arc { ends, .. } => Some(*ends),
            Self::Spline { points, closed: false } => Some([points[0], points[points.len() - 1]]),
            _ => None,
        }
    }

    pub fn center(&self) -> Option<usize> {
        match self {
            Self::Arc { center, .. } | Self::Circle { center, .. } => Some(*center),
            _ => None,
        }
    }

    fn points(&self) -> Vec<usize> {
        match self {
            Self::Point(point) => vec![*point],
            Self::Spline { points, .. } => points.clone(),
            _ => self.ends().into_iter().flatten().chain(self.center()).collect(),
        }
    }

    /// The same form over other points.
    fn over(&self, mut other: impl FnMut(usize) -> usize) -> Self {
        match *self {
            Self::Point(point) => Self::Point(other(point)),
            Self::Line(ends) => Self::Line(ends.map(other)),
            Self::Arc { center, ends, clockwise } => {
                Self::Arc { center: other(center), ends: ends.map(other), clockwise }
            }
            Self::Circle { center, radius } => Self::Circle { center: other(center), radius },
            Self::Spline { ref points, closed } => {
                Self::Spline { points: points.iter().copied().map(other).collect(), closed }
            }
        }
    }

    /// The point that `member` names, as in `"a.end"`.
    fn member(&self, member: &str) -> Option<usize> {
        match (member, self) {
            ("start", _) => Some(self.ends()?[0]),
            ("end", _) => Some(self.ends()?[1]),
            ("center", _) => self.center(),
            (number, Self::Spline { points, .. }) => points.get(number.parse::<usize>().ok()?.checked_sub(1)?).copied(),
            _ => None,
        }
    }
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

    /// A curve by its name, or a point as `"a.start"`, `"a.end"`, `"a.center"` or, on a spline, `"a.2"`.
    pub fn item(&self, reference: &str) -> Result<Item> {
        let member = || {
            let (name, member) = reference.rsplit_once('.')?;
            self.figures().iter().find(|figure| figure.name == name)?.form.member(member)
        };
        match self.position(reference).map(|at| &self.figures[at].form) {
            Some(Form::Point(point)) => Ok(Item::Point(*point)),
            Some(_) => Ok(Item::Curve(reference.to_owned())),
            None => member().map(Item::Point).ok_or_else(|| self.unknown(reference)),
        }
    }

    pub fn point(&self, reference: &str) -> Result<usize> {
        match self.item(reference)? {
            Item::Point(point) => Ok(point),
            Item::Curve(name) => Err(invalid(format!("`{name}` is a curve, and a point is needed")).with_hint(
                format!("Give one of its points, such as `{name}.start`, `{name}.end` or `{name}.center`."),
            )),
        }
    }

    /// The reference that [`Self::item`] reads as this item.
    pub fn reference(&self, item: &Item) -> String {
        let point = match item {
            Item::Curve(name) => return name.clone(),
            Item::Point(point) => *point,
        };
        let through = |figure: &Figure| match &figure.form {
            Form::Point(own) => (*own == point).then(|| figure.name.clone()),
            Form::Spline { points, .. } => {
                Some(format!("{}.{}", figure.name, points.iter().position(|it| *it == point)? + 1))
            }
            form => (["start", "end", "center"].into_iter().find(|member| form.member(member) == Some(point)))
                .map(|member| format!("{}.{member}", figure.name)),
        };
        self.figures.iter().find_map(through).unwrap_or_default()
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

    fn position(&self, name: &str) -> Option<usize> {
        self.figures.iter().position(|figure| figure.name == name)
    }

    fn figure(&self, name: &str) -> Result<&Figure> {
        self.position(name).map(|at| &self.figures[at]).ok_or_else(|| self.unknown(name))
    }

    /// The figures of these names, each once. The name of a polyline or the like stands for its visible parts.
    fn expanded(&self, names: &[String]) -> Result<Vec<Figure>> {
        let mut found: Vec<Figure> = Vec::new();
        for name in names {
            let parts = self.figures().iter().filter(|figure| !figure.construction && is_part(&figure.name, name));
            let meant = match (self.figure(name), Vec::from_iter(parts)) {
                (Err(_), parts) if !parts.is_empty() => parts,
                (only, _) => vec![only?],
            };
            let new: Vec<_> = meant.into_iter().filter(|figure| !found.contains(figure)).cloned().collect();
            found.extend(new);
        }
        Ok(found)
    }

    fn unknown(&self, reference: &str) -> Error {
        let reference: String = reference.chars().take(200).collect();
        let names = listed(self.figures.iter().map(|figure| &figure.name));
        ErrorKind::ObjectNotFound
            .because(format!("the sketch has no curve or point `{reference}`"))
            .with_hint(format!("Its curves are {names}. Their points are NAME.start, NAME.end and NAME.center."))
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
