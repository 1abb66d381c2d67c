use schemars::JsonSchema;
use semloop_contracts::{Bounds, Result};
use semloop_geometry::select::{Chain, Curve, EdgeFilter};
use serde::Deserialize;

use super::{Axis, Coordinates, FaceSelector, Outcome, Topology, by_likeness};
use crate::request::{Direction, Length, Point, Scale};

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum CurveType {
    Line,
    Circle,
    Other,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct EdgeSelector {
    #[serde(rename = "type")]
    curve: Option<CurveType>,
    direction: Option<Direction>,
    radius: Option<Length>,
    length: Option<Length>,
    convex: Option<bool>,
    at: Option<Coordinates>,
    at_max: Option<Axis>,
    at_min: Option<Axis>,
    of_faces: Option<FaceSelector>,
    near: Option<Point>,
    #[schemars(range(min = 1))]
    count: Option<usize>,
}

impl EdgeSelector {
    /// Indices into [`Topology::edges`].
    pub(crate) fn pick(&self, topology: &Topology, scale: Scale) -> Result<Vec<usize>> {
        let of_faces = self.of_faces.as_ref().map(|faces| faces.choose(topology, scale, scale));
        let filter = EdgeFilter {
            curve: self.curve.map(|kind| ["line", "circle", "other"][kind as usize]),
            direction: self.direction.map(|direction| scale.direction("direction", direction)).transpose()?,
            radius: self.radius.map(|radius| scale.size("radius", radius)).transpose()?,
            length: self.length.map(|length| scale.size("length", length)).transpose()?,
            convex: self.convex,
            at: Coordinates::resolve(self.at, scale)?,
            at_max: self.at_max.map(Into::into),
            at_min: self.at_min.map(Into::into),
            of_faces: of_faces.transpose().map_err(|error| error.about("`of_faces`"))?,
            near: self.near.map(|near| scale.point("near", near)).transpose()?,
        };
        let placed: Vec<Chain> = topology.edges().iter().map(|edge| edge.placed(&topology.entity.placement)).collect();
        let whole = topology.faces().into_iter().map(|face| face.bounds).reduce(Bounds::union);
        let apply = |filter: &EdgeFilter| whole.map(|whole| filter.apply(&placed, whole)).unwrap_or_default();
        let outcome = Outcome { noun: "edge", found: apply(&filter), count: self.count, near: filter.near };
        outcome.settle(&topology.entity, |found| {
            let likely = || {
                by_likeness(0..placed.len(), &each_key(&filter).map(|key| apply(&key)), |at| gap(&filter, &placed[at]))
            };
            let listed = if found.is_empty() { likely() } else { found.to_vec() };
            listed.into_iter().take(9).map(|at| topology.describe_edge(&topology.edges()[at], scale)).collect()
        })
    }
}

fn each_key(filter: &EdgeFilter) -> [EdgeFilter; 7] {
    let (&EdgeFilter { curve, direction, radius, length, convex, at, at_max, at_min, .. }, any) =
        (filter, EdgeFilter::default);
    [
        EdgeFilter { curve, ..any() },
        EdgeFilter { direction, ..any() },
        EdgeFilter { radius, ..any() },
        EdgeFilter { length, ..any() },
        EdgeFilter { convex, ..any() },
        EdgeFilter { at, at_max, at_min, ..any() },
        EdgeFilter { of_faces: filter.of_faces.clone(), ..any() },
    ]
}

/// How far an edge is from the figures that were asked for.
fn gap(filter: &EdgeFilter, edge: &Chain) -> f64 {
    let radius = if let Curve::Circle { radius, .. } = edge.curve { radius } else { 1e9 };
    let off =
        |axis: usize, at: f64| edge.picked.points.iter().map(|point| (point[axis] - at).abs()).fold(0.0, f64::max);
    let coordinates = filter.at.iter().enumerate().filter_map(|(axis, at)| Some(off(axis, (*at)?)));
    let figures = [
        filter.near.map(|point| edge.distance_to(point)),
        filter.radius.map(|wanted| (radius - wanted).abs()),
        filter.length.map(|wanted| (edge.length - wanted).abs()),
    ];
    coordinates.chain(figures.into_iter().flatten()).sum()
}
