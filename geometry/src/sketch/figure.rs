//! The points and curves of a sketch.

use serde::{Deserialize, Serialize};

use super::Pair;

/// A named point or curve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    pub name: String,
    pub form: Form,
    /// Construction curves carry constraints, and bound no region.
    pub construction: bool,
    /// Figures of one batch were placed together, so the side on which one lies of another is meant.
    pub(super) batch: u32,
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

    pub(super) fn points(&self) -> Vec<usize> {
        match self {
            Self::Point(point) => vec![*point],
            Self::Spline { points, .. } => points.clone(),
            _ => self.ends().into_iter().flatten().chain(self.center()).collect(),
        }
    }

    /// The same form over other points.
    pub(super) fn over(&self, mut other: impl FnMut(usize) -> usize) -> Self {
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
    pub(super) fn member(&self, member: &str) -> Option<usize> {
        match (member, self) {
            ("start", _) => Some(self.ends()?[0]),
            ("end", _) => Some(self.ends()?[1]),
            ("center", _) => self.center(),
            (number, Self::Spline { points, .. }) => points.get(number.parse::<usize>().ok()?.checked_sub(1)?).copied(),
            _ => None,
        }
    }
}
