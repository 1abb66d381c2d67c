//! Selectors as requests give them. They pick by rule when they run, so they never go stale.

use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Result, Shape, Unit};
use semloop_geometry::select::{self, FaceFilter};
use serde::{Deserialize, Serialize};

use crate::{
    model::Entity,
    request::{Direction, Length, Point, Scale},
    wording,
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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Axis {
    X,
    Y,
    Z,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Coordinates {
    x: Option<Length>,
    y: Option<Length>,
    z: Option<Length>,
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
        let axis = |axis: Axis| [select::Axis::X, select::Axis::Y, select::Axis::Z][axis as usize];
        let Coordinates { x, y, z } = self.at.unwrap_or_default();
        let [x, y, z] = [x, y, z].map(|at| at.map(|at| scale.length("at", at)).transpose());
        Ok(FaceFilter {
            surface: self.surface.map(|kind| ["plane", "cylinder", "cone", "sphere", "torus", "other"][kind as usize]),
            normal: self.normal.map(|normal| scale.direction("normal", normal)).transpose()?,
            radius: self.radius.map(|radius| scale.size("radius", radius)).transpose()?,
            convex: self.convex,
            at: [x?, y?, z?],
            at_max: self.at_max.map(axis),
            at_min: self.at_min.map(axis),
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

    /// The indices of the faces that match. `given` is the selector's own unit, and `shown` that of messages.
    pub(crate) fn pick(&self, entity: &Entity, shape: &Shape, given: Scale, shown: Scale) -> Result<Vec<usize>> {
        let found = select::faces(&shape.surface, &entity.placement, &self.filter(given)?);
        let wanted = self.count.or(self.near.map(|_| 1));
        if !found.is_empty() && wanted.is_none_or(|wanted| wanted == found.len()) {
            return Ok(found);
        }
        let faces = select::summaries(&shape.surface, &entity.placement);
        let candidates = faces.iter().filter(|face| found.is_empty() || found.contains(&face.index));
        let described =
            candidates.map(|face| format!("a {} round {}", face.surface.type_name(), shown.show_point(face.center)));
        let error = match wanted.filter(|_| !found.is_empty()) {
            None => ErrorKind::ObjectNotFound.because(format!("no face of {entity} matches the selector")),
            Some(wanted) => ErrorKind::AmbiguousReference
                .because(format!("{} faces of {entity} match the selector, not {wanted}", found.len())),
        };
        Err(error.with_hint(format!("Candidates: {}.", wording::list(described, 8))))
    }
}
