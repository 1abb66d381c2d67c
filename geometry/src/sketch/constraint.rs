//! Constraints and dimensions as a sketch holds them.

use std::fmt;

use glam::DVec2;
use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Result};
use serde::{Deserialize, Serialize};

use super::{DATUMS, Form, Sketch, invalid, listed, lower::Lowering};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    Coincident,
    Horizontal,
    Vertical,
    Parallel,
    Perpendicular,
    Collinear,
    Tangent,
    Equal,
    Concentric,
    Midpoint,
    Symmetric,
    Fix,
    Distance,
    HorizontalDistance,
    VerticalDistance,
    Radius,
    Diameter,
    Angle,
}

impl Relation {
    /// What it can be `of`.
    pub(super) fn takes(self) -> &'static str {
        match self {
            Self::Coincident => "a point, and a point, line, arc or circle",
            Self::Horizontal | Self::Vertical => "one or more lines, or two or more points",
            Self::Parallel => "two or more lines",
            Self::Perpendicular => "two lines, or a line and two points",
            Self::Collinear => "two lines, or three points",
            Self::Tangent => "an arc or circle and a line, arc or circle; or a spline and a line or arc at its end",
            Self::Equal => "two or more lines, or two or more arcs and circles",
            Self::Concentric => "two or more arcs and circles",
            Self::Midpoint => "a point and a line",
            Self::Symmetric => "two points and then a line",
            Self::Fix => "points and curves, or one point with `at`",
            Self::Distance => "a line, two points, a point and a line, two lines, or two arcs or circles",
            Self::HorizontalDistance | Self::VerticalDistance => "a line, or two points",
            Self::Radius | Self::Diameter => "one or more arcs and circles",
            Self::Angle => "one or two lines, or an arc",
        }
    }

    pub fn is_length(self) -> bool {
        matches!(
            self,
            Self::Distance | Self::HorizontalDistance | Self::VerticalDistance | Self::Radius | Self::Diameter
        )
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A side of a line, looking from its start to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Left,
    Right,
}

impl Side {
    pub(super) fn sign(self) -> f64 {
        if self == Self::Left { 1.0 } else { -1.0 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Item {
    Point(usize),
    Curve(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Constraint {
    /// The constraints that one edit adds share a name, and act as one.
    pub name: String,
    pub relation: Relation,
    pub of: Vec<Item>,
    /// Millimetres or radians.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    /// Where a fixed point goes. Otherwise it stays where it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<DVec2>,
    /// The side of a line that the other item is on. Otherwise it stays on its side.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub side: Option<Side>,
}

impl Constraint {
    pub fn new(name: &str, relation: Relation, of: impl IntoIterator<Item = Item>) -> Self {
        Self { name: name.to_owned(), relation, of: Vec::from_iter(of), value: None, at: None, side: None }
    }

    #[must_use]
    pub fn valued(self, value: f64) -> Self {
        Self { value: Some(value), ..self }
    }
}

impl Sketch {
    /// Adds a constraint, which holds after the next solve. An empty name is replaced by one from its type.
    pub fn constrain(&mut self, mut constraint: Constraint) -> Result<()> {
        if constraint.name.is_empty() {
            constraint.name = self.unused_name(&constraint.relation.to_string());
        }
        self.require_new_constraint(&constraint.name)?;
        let is_repeated = |(at, item): (usize, &Item)| constraint.of[..at].contains(item);
        if constraint.of.iter().enumerate().any(is_repeated) {
            return Err(invalid("`of` has the same point or curve twice")
                .with_hint("Ends that are drawn at one place are one point already."));
        }
        if let Some((line, other)) = self.sided(&constraint) {
            let batches = [line, other].map(|item| self.batch_of(item));
            if constraint.side.is_none() && batches[0] != batches[1] && !batches.contains(&0) {
                let [line, other] = [line, other].map(|item| self.reference(item));
                return Err(invalid(format!("`side` must say on which side of `{line}` `{other}` lies")).with_hint(
                    "They were not drawn in one step, so a rebuild could move one past the other. \
                     Give \"left\" or \"right\", looking from the line's start to its end.",
                ));
            }
        } else if constraint.side.is_some() {
            return Err(invalid("`side` is only for a distance from a line, or a circle that touches a line"));
        }
        self.constraints.push(constraint);
        self.require_room()
    }

    /// The line, and the item that a constraint could put on either side of it.
    fn sided<'a>(&self, constraint: &'a Constraint) -> Option<(&'a Item, &'a Item)> {
        let [one, two] = &constraint.of[..] else { return None };
        let form = |item: &Item| match item {
            Item::Curve(name) => self.figure(name).ok().map(|figure| &figure.form),
            Item::Point(_) => None,
        };
        let (line, other) =
            [(one, two), (two, one)].into_iter().find(|it| matches!(form(it.0), Some(Form::Line(_))))?;
        let is_round = form(other).is_some_and(|form| form.center().is_some());
        match constraint.relation {
            Relation::Distance => Some((line, other)),
            Relation::Tangent if is_round && Lowering::new(self).shared_points(one, two).is_empty() => {
                Some((line, other))
            }
            _ => None,
        }
    }

    fn batch_of(&self, item: &Item) -> u32 {
        let holder = self.figures.iter().find(|figure| match item {
            Item::Point(point) => figure.form.points().contains(point),
            Item::Curve(name) => figure.name == *name,
        });
        holder.map_or(0, |figure| figure.batch)
    }

    /// The type of the dimension with this name.
    pub fn dimension(&self, name: &str) -> Result<Relation> {
        let mut dimensions = self.constraints.iter().filter(|it| it.value.is_some());
        let names = listed(dimensions.clone().map(|it| &it.name));
        dimensions.find(|it| it.name == name).map(|it| it.relation).ok_or_else(|| {
            ErrorKind::ObjectNotFound
                .because(format!("the sketch has no dimension `{name}`"))
                .with_hint(format!("Its dimensions are: {names}."))
        })
    }

    /// Gives a dimension another value, which holds after the next solve.
    pub fn set_dimension(&mut self, name: &str, value: f64) {
        let named = self.constraints.iter_mut().filter(|it| it.name == name);
        named.filter_map(|it| it.value.as_mut()).for_each(|old| *old = value);
    }

    pub fn remove_constraint(&mut self, name: &str) -> Result<()> {
        if !self.has_constraint(name) {
            return Err(ErrorKind::ObjectNotFound
                .because(format!("the sketch has no constraint `{name}`"))
                .with_hint("The `sketch` query lists them."));
        }
        self.constraints.retain(|constraint| constraint.name != name);
        Ok(())
    }

    fn has_constraint(&self, name: &str) -> bool {
        self.constraints.iter().any(|constraint| constraint.name == name)
    }

    pub(super) fn require_new_constraint(&self, name: &str) -> Result<()> {
        match self.has_constraint(name) {
            false => Ok(()),
            true => Err(ErrorKind::AlreadyExists
                .because(format!("the sketch has a constraint named `{name}`"))
                .with_hint("Choose another name. To change a dimension, use `dimensions` in `edit_sketch`.")),
        }
    }

    /// `stem`, or else the first of `stem#2`, `stem#3` and so on that no curve or constraint has.
    pub(super) fn unused_name(&self, stem: &str) -> String {
        let names = self.constraints.iter().map(|it| &it.name).chain(self.figures.iter().map(|it| &it.name));
        let taken: std::collections::BTreeSet<&String> = names.filter(|name| name.starts_with(stem)).collect();
        let mut candidates = [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}#{number}")));
        candidates.find(|name| !taken.contains(name) && !DATUMS.contains(&name.as_str())).unwrap_or_default()
    }

    /// How messages give a constraint, such as `` `width` (distance of base, 40 mm) ``.
    pub(super) fn describe(&self, name: &str) -> String {
        let mut named = self.constraints.iter().filter(|it| it.name == name);
        let (Some(only), None) = (named.next(), named.next()) else { return format!("`{name}`") };
        let of: Vec<String> = only.of.iter().take(4).map(|item| self.reference(item)).collect();
        let value = only.value.map(|value| match only.relation {
            Relation::Angle => format!(", {}°", crate::profile::rounded(value.to_degrees())),
            _ => format!(", {}", crate::profile::length(value)),
        });
        format!("`{name}` ({} of {}{})", only.relation, of.join(" and "), value.unwrap_or_default())
    }
}
