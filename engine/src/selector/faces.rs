use std::sync::Arc;

use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{Result, Shape, Unit};
use semloop_geometry::select::{self, FaceFilter, FaceSummary};
use serde::{Deserialize, Serialize};

use super::{Axis, Coordinates, Outcome, Topology, by_likeness, describe_face};
use crate::{
    model::Entity,
    request::{Direction, Length, Point, Scale},
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum SurfaceType {
    Plane,
    Cylinder,
    Cone,
    Sphere,
    Torus,
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FaceSelector {
    #[serde(rename = "type")]
    surface: Option<SurfaceType>,
    normal: Option<Direction>,
    radius: Option<Length>,
    convex: Option<bool>,
    at: Option<Coordinates>,
    at_max: Option<Axis>,
    at_min: Option<Axis>,
    near: Option<Point>,
    #[schemars(range(min = 1))]
    count: Option<usize>,
}

impl FaceSelector {
    fn filter(&self, scale: Scale) -> Result<FaceFilter> {
        Ok(FaceFilter {
            surface: self.surface.map(|kind| ["plane", "cylinder", "cone", "sphere", "torus", "other"][kind as usize]),
            normal: self.normal.map(|normal| scale.direction("normal", normal)).transpose()?,
            radius: self.radius.map(|radius| scale.size("radius", radius)).transpose()?,
            convex: self.convex,
            at: Coordinates::resolve(self.at, scale)?,
            at_max: self.at_max.map(Into::into),
            at_min: self.at_min.map(Into::into),
            near: self.near.map(|near| scale.point("near", near)).transpose()?,
        })
    }

    /// The same selector with its lengths, which are in `scale`'s unit, in another.
    pub fn converted(&self, scale: Scale, unit: Unit) -> Result<Self> {
        let FaceFilter { radius, at, near, .. } = self.filter(scale)?;
        let length = |millimetres: f64| Length::from(unit.report(millimetres, 1));
        let [x, y, z] = at.map(|at| at.map(length));
        Ok(Self {
            radius: radius.map(length),
            at: self.at.map(|_| Coordinates { x, y, z }),
            near: near.map(|near: DVec3| near.to_array().map(length)),
            ..self.clone()
        })
    }

    /// The indices of the shape's own faces that match.
    pub(crate) fn pick(&self, entity: &Entity, shape: &Shape, given: Scale, shown: Scale) -> Result<Vec<usize>> {
        let topology = Topology::new(Arc::new(entity.clone()), shape);
        Ok(topology.host_faces(&self.choose(&topology, given, shown)?).into_iter().map(|face| face as usize).collect())
    }

    /// The faces of a topology that match, in order. `given` is the selector's own unit, and `shown` that of messages.
    pub(crate) fn choose(&self, topology: &Topology, given: Scale, shown: Scale) -> Result<Vec<usize>> {
        let (filter, entity) = (self.filter(given)?, &topology.entity);
        let apply = |filter: &FaceFilter| select::faces(&topology.surface, &entity.placement, filter);
        Outcome { noun: "face", found: apply(&filter), count: self.count, near: filter.near }.settle(entity, |found| {
            let faces = topology.faces();
            let face = |index: usize| &faces[faces.partition_point(|face| face.index < index)];
            let all = faces.iter().map(|face| face.index);
            let likely = || by_likeness(all, &each_key(&filter).map(|key| apply(&key)), |at| gap(&filter, face(at)));
            let listed = if found.is_empty() { likely() } else { found.to_vec() };
            listed.into_iter().take(9).map(|at| describe_face(face(at), shown)).collect()
        })
    }
}

fn each_key(&FaceFilter { surface, normal, radius, convex, at, at_max, at_min, .. }: &FaceFilter) -> [FaceFilter; 5] {
    let any = FaceFilter::default;
    [
        FaceFilter { surface, ..any() },
        FaceFilter { normal, ..any() },
        FaceFilter { radius, ..any() },
        FaceFilter { convex, ..any() },
        FaceFilter { at, at_max, at_min, ..any() },
    ]
}

/// How far a face is from the figures that were asked for.
fn gap(filter: &FaceFilter, face: &FaceSummary) -> f64 {
    let off = |axis: usize, at: f64| (face.bounds.min[axis] - at).abs().max((face.bounds.max[axis] - at).abs());
    let coordinates = filter.at.iter().enumerate().filter_map(|(axis, at)| Some(off(axis, (*at)?)));
    let radius = filter.radius.map(|wanted| (select::radius(face.surface).unwrap_or(1e9) - wanted).abs());
    coordinates.chain(radius).chain(filter.near.map(|point| point.distance(face.center))).sum()
}
