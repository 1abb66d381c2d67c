//! The `select` query.

use schemars::JsonSchema;
use semloop_contracts::{BoundsState, ErrorKind, Result, Surface, Unit};
use semloop_geometry::select::{self, Chain, Curve, FaceSummary};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Paging, View, queries::Question};
use crate::{
    request::{Scale, Target},
    selector::{EdgeSelector, FaceSelector, Topology},
};

/// Lists the edges or faces that a selector picks. All its keys must hold, and {} picks all.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Select {
    target: Target,
    /// `direction`: a line, either way. `at`, `at_max`, `at_min`: lies wholly there. `near`: the closest one.
    /// `count`: refuses unless this many match.
    edges: Option<EdgeSelector>,
    /// `normal` points outward. `convex` tells a boss from a bore. The rest as for `edges`.
    faces: Option<FaceSelector>,
    #[serde(flatten)]
    paging: Paging,
}

impl Question for Select {
    fn example() -> Value {
        json!({"target": "plate", "edges": {"direction": [0, 0, 1], "count": 4}})
    }
}

impl Call for Select {
    const NAME: &'static str = "select";

    fn run(self, view: &mut View) -> Result<Value> {
        let (state, scale) = (view.refresh()?, Scale { unit: view.unit });
        let entity = state.model.find(&self.target)?;
        if entity.shape().is_none() {
            return Err(ErrorKind::UnsupportedObjectType.because(format!("{entity} is not a solid or a mesh")));
        }
        let topology = Topology::new(entity.clone(), &*view.engine.document().shape_of(entity)?);
        let mut items: Vec<([f64; 3], Value)> = match (&self.edges, &self.faces) {
            (Some(edges), None) => {
                let placed =
                    edges.pick(&topology, scale)?.into_iter().map(|at| topology.edges()[at].placed(&entity.placement));
                placed.map(|edge| show_edge(&edge, scale.unit)).collect()
            }
            (None, Some(faces)) => {
                let chosen = faces.choose(&topology, scale, scale)?;
                let found = topology.faces().into_iter().filter(|face| chosen.binary_search(&face.index).is_ok());
                found.map(|face| (face.center.to_array(), show_face(&face, scale.unit))).collect()
            }
            _ => return Err(ErrorKind::InvalidArgument.because("give `edges` or `faces`; {} picks all of them")),
        };
        // In order of place, so that every provider lists them alike.
        items.sort_by_key(|(place, _)| place.map(|coordinate| (coordinate * 10.0).round() as i64));
        let (page, next) = self.paging.by_offset(&items, |(_, item)| item)?;
        Ok(json!({"items": page, "total": items.len(), "next_cursor": next}))
    }
}

fn show_edge(edge: &Chain, unit: Unit) -> ([f64; 3], Value) {
    let points = &edge.picked.points;
    let mut item =
        json!({"type": edge.curve.type_name(), "length": unit.report(edge.length, 1), "convex": edge.convex});
    let mut ends = [points[0], points[points.len() - 1]];
    ends.sort_by_key(|end| (*end * 1e4).round().as_i64vec3().to_array());
    if !edge.is_closed() {
        (item["start"], item["end"]) = (json!(unit.report_point(ends[0])), json!(unit.report_point(ends[1])));
    }
    if let Curve::Circle { center, radius, .. } = edge.curve {
        (item["center"], item["radius"]) = (json!(unit.report_point(center)), json!(unit.report(radius, 1)));
    }
    // A point to give as `near`.
    item["point"] = json!(unit.report_point(points[points.len() / 2].midpoint(points[(points.len() - 1) / 2])));
    let bounds = semloop_contracts::Bounds::of(points.iter().copied());
    (bounds.map(|bounds| bounds.center().to_array()).unwrap_or_default(), item)
}

fn show_face(face: &FaceSummary, unit: Unit) -> Value {
    let BoundsState { min, max, .. } = BoundsState::new(face.bounds, unit);
    let (area, center) = (unit.report(face.area, 2), unit.report_point(face.center));
    let mut item =
        json!({"type": face.surface.type_name(), "area": area, "center": center, "bounds": {"min": min, "max": max}});
    match face.surface {
        Surface::Plane { normal, .. } => item["normal"] = json!(Unit::Mm.report_point(normal)),
        surface => {
            item["radius"] = json!(select::radius(surface).map(|radius| unit.report(radius, 1)));
            item["convex"] = json!(face.convex);
        }
    }
    item
}
