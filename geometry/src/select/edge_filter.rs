//! Edge selectors.

use glam::DVec3;
use semloop_contracts::Bounds;

use super::{Axis, Chain, Curve, NORMAL_SLACK, slack};
use crate::proximity::triangle::nearest_on_segment;

/// Every key that is given must hold, so the default matches all edges.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EdgeFilter {
    /// As [`Curve::type_name`].
    pub curve: Option<&'static str>,
    /// That of a line, either way; of length 1.
    pub direction: Option<DVec3>,
    pub radius: Option<f64>,
    pub length: Option<f64>,
    pub convex: Option<bool>,
    pub at: [Option<f64>; 3],
    pub at_max: Option<Axis>,
    pub at_min: Option<Axis>,
    /// The edge borders one of these faces.
    pub of_faces: Option<Vec<usize>>,
    pub near: Option<DVec3>,
}

impl Curve {
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Line => "line",
            Self::Circle { .. } => "circle",
            Self::Other => "other",
        }
    }
}

impl Chain {
    pub fn distance_to(&self, point: DVec3) -> f64 {
        let to_piece = |pair: &[DVec3]| nearest_on_segment([pair[0], pair[1]], point).distance(point);
        self.picked.points.windows(2).map(to_piece).fold(f64::INFINITY, f64::min)
    }

    /// The way that a line runs.
    pub fn direction(&self) -> Option<DVec3> {
        let points = &self.picked.points;
        (self.curve == Curve::Line).then(|| (points[points.len() - 1] - points[0]).normalize())
    }
}

impl EdgeFilter {
    /// The indices of the edges that match. `whole` is the bounds of their shape. With `near`: the closest, or all that tie.
    pub fn apply(&self, edges: &[Chain], whole: Bounds) -> Vec<usize> {
        let mut found: Vec<usize> = (0..edges.len()).filter(|at| self.holds_for(&edges[*at], whole)).collect();
        if let Some(point) = self.near {
            let least =
                found.iter().map(|at| edges[*at].distance_to(point) + edges[*at].error).fold(f64::INFINITY, f64::min);
            found.retain(|at| edges[*at].distance_to(point) - edges[*at].error - least <= slack(least));
        }
        found
    }

    fn holds_for(&self, edge: &Chain, whole: Bounds) -> bool {
        let is_about = |actual: f64, wanted: f64, error: f64| (actual - wanted).abs() <= slack(actual) + error;
        let lies_at =
            |axis: usize, at: f64| edge.picked.points.iter().all(|point| is_about(point[axis], at, edge.error));
        let radius = if let Curve::Circle { radius, .. } = edge.curve { Some(radius) } else { None };
        // The ends of a line may lie on curved faces, whose facets are not among its own.
        let length_error =
            if edge.curve == Curve::Line { 0.0 } else { 2.0 * edge.error } + 1e-3 * edge.length.min(20.0);
        self.curve.is_none_or(|name| name == edge.curve.type_name())
            && self
                .direction
                .is_none_or(|wanted| edge.direction().is_some_and(|it| it.cross(wanted).length() <= NORMAL_SLACK))
            && self.radius.is_none_or(|wanted| radius.is_some_and(|it| is_about(it, wanted, edge.error)))
            && self.length.is_none_or(|wanted| is_about(edge.length, wanted, length_error))
            && self.convex.is_none_or(|wanted| edge.convex == Some(wanted))
            && self.at.iter().enumerate().all(|(axis, at)| at.is_none_or(|at| lies_at(axis, at)))
            && self.at_max.is_none_or(|axis| lies_at(axis as usize, whole.max[axis as usize]))
            && self.at_min.is_none_or(|axis| lies_at(axis as usize, whole.min[axis as usize]))
            && self
                .of_faces
                .as_ref()
                .is_none_or(|faces| edge.picked.faces.iter().any(|it| faces.contains(&(*it as usize))))
    }
}
