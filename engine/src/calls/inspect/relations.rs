//! The `measure_angle` and `measure_alignment` queries.

use std::f64::consts::FRAC_PI_2;

use glam::{DAffine3, DMat3, DVec3};
use schemars::JsonSchema;
use semloop_contracts::{EntityFacts, ErrorKind, Result, Surface};
use semloop_geometry::{
    clip,
    select::{self, Curve},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Axis, degrees, direction, members_of};
use crate::{
    calls::{Call, View, queries::Question},
    model::{Entity, Model, error_of_faces},
    request::{Direction, Length, Scale, Target},
    selector::{EdgeSelector, FaceSelector, Topology},
    specimens::{Member, within_limit},
};

/// Directions within this angle are one.
const SAME_ANGLE: f64 = 0.001_f64.to_radians();

/// The angle between two faces, edges or directions. It is from 0 to 90, and `distance` is given if they are parallel.
/// A flat face stands for its plane; a round face or edge stands for its axis.
#[derive(Deserialize, JsonSchema)]
pub struct MeasureAngle {
    /// `target` with `faces` or `edges`, picked in the world; or `direction`.
    first: Side,
    second: Side,
}

#[derive(Deserialize, JsonSchema)]
struct Side {
    target: Option<Target>,
    faces: Option<FaceSelector>,
    edges: Option<EdgeSelector>,
    direction: Option<Direction>,
}

/// A plane by its outward normal, or a line.
#[derive(Clone, Copy)]
struct Datum {
    is_plane: bool,
    direction: DVec3,
    /// Absent for a bare direction, and for several picks that do not coincide.
    point: Option<DVec3>,
}

impl Datum {
    /// That of another that is parallel.
    fn distance(&self, other: &Self) -> Option<f64> {
        let offset = other.point? - self.point?;
        let plane = [self, other].into_iter().find(|it| it.is_plane);
        Some(plane.map_or_else(|| offset.cross(self.direction).length(), |it| offset.dot(it.direction).abs()))
    }
}

impl Question for MeasureAngle {
    fn example() -> Value {
        json!({"first": {"target": "plate", "faces": {"at_max": "z"}}, "second": {"target": "lid", "faces": {"at_min": "x"}}})
    }
}

impl Side {
    fn resolve(&self, key: &str, model: &Model, view: &View) -> Result<Datum> {
        let scale = Scale { unit: view.unit };
        let target = match (&self.target, self.faces.is_some(), self.edges.is_some(), self.direction) {
            (None, false, false, Some(given)) => {
                return Ok(Datum { is_plane: false, direction: scale.direction(key, given)?, point: None });
            }
            (Some(target), faces, edges, None) if faces != edges => target,
            _ => {
                let message = format!("`{key}` takes `target` with either `faces` or `edges`, or else `direction`");
                return Err(ErrorKind::InvalidArgument.because(message));
            }
        };
        let members = members_of(target, model, view)?;
        within_limit(&members)?;
        let (mut picks, mut miss) = (Vec::new(), Ok(()));
        for member in &members {
            match self.picks(member, scale) {
                Ok(found) => picks.extend(found),
                Err(error) if error.kind == ErrorKind::ObjectNotFound => miss = miss.and(Err(error)),
                Err(error) => return Err(error),
            }
        }
        let picks: Option<Vec<Datum>> = picks.into_iter().collect();
        let Some(&[first, ref rest @ ..]) = picks.as_deref() else {
            picks.map_or(Ok(()), |_| miss)?;
            return Err(ErrorKind::UnsupportedObjectType
                .because(format!("`{key}` picks a face or an edge that has no plane or axis"))
                .with_hint("Pick flat, cylindrical, conical or toroidal faces, or straight or circular edges."));
        };
        let is_like = |it: &Datum| {
            it.is_plane == first.is_plane
                && it.direction.cross(first.direction).length() < SAME_ANGLE
                && (!it.is_plane || it.direction.dot(first.direction) > 0.0)
        };
        if !rest.iter().all(is_like) {
            return Err(ErrorKind::AmbiguousReference
                .because(format!("`{key}` picks {} faces or edges that point different ways", rest.len() + 1))
                .with_hint("Narrow the selector, for example with `near`. The query `select` lists what it picks."));
        }
        Ok(Datum { point: first.point.filter(|_| rest.iter().all(|it| first.distance(it) < Some(1e-5))), ..first })
    }

    /// For each face or edge, its plane or axis if it has one.
    fn picks(&self, member: &Member, scale: Scale) -> Result<Vec<Option<Datum>>> {
        let placement = member.at.placement;
        let in_world = Entity::new(EntityFacts { placement, ..member.at.entity.facts().clone() });
        let topology = Topology::new(in_world, &member.shape);
        let datum = |is_plane, direction, point| Some(Datum { is_plane, direction, point: Some(point) });
        let of_face = |face: usize| match select::placed_surface(topology.surface.faces[face].surface, &placement) {
            Surface::Plane { origin, normal } => datum(true, normal, origin),
            Surface::Cylinder { origin, axis, .. }
            | Surface::Cone { apex: origin, axis, .. }
            | Surface::Torus { center: origin, axis, .. } => datum(false, axis, origin),
            Surface::Sphere { .. } | Surface::Other => None,
        };
        let of_edge = |edge: usize| {
            let edge = topology.edges()[edge].placed(&placement);
            let (start, end) = (*edge.picked.points.first()?, *edge.picked.points.last()?);
            match edge.curve {
                Curve::Line => datum(false, (end - start).try_normalize()?, start),
                Curve::Circle { center, axis, .. } => datum(false, axis, center),
                Curve::Other => None,
            }
        };
        Ok(match (&self.faces, &self.edges) {
            (Some(faces), _) => faces.choose(&topology, scale, scale)?.into_iter().map(of_face).collect(),
            (_, Some(edges)) => edges.pick(&topology, scale)?.into_iter().map(of_edge).collect(),
            _ => Vec::new(),
        })
    }
}

impl Call for MeasureAngle {
    const NAME: &'static str = "measure_angle";

    fn run(self, view: &mut View) -> Result<Value> {
        let state = view.refresh()?;
        let one = self.first.resolve("first", &state.model, view)?;
        let two = self.second.resolve("second", &state.model, view)?;
        let (sine, cosine) = (one.direction.cross(two.direction).length(), one.direction.dot(two.direction));
        let angle = if one.is_plane == two.is_plane { sine.atan2(cosine.abs()) } else { cosine.abs().atan2(sine) };
        let relationship = match angle {
            ..SAME_ANGLE => "parallel",
            _ if angle > FRAC_PI_2 - SAME_ANGLE => "perpendicular",
            _ => "oblique",
        };
        let show = |it: Datum| json!({if it.is_plane { "normal" } else { "direction" }: direction(it.direction)});
        Ok(json!({
            "degrees": degrees(angle),
            "relationship": relationship,
            "normals_degrees": (one.is_plane && two.is_plane).then(|| degrees(sine.atan2(cosine))),
            "distance": one.distance(&two).filter(|_| angle < SAME_ANGLE).map(|it| view.unit.report(it, 1)),
            "first": show(one),
            "second": show(two),
        }))
    }
}

/// Whether two entities are flush, centred or apart. It compares their extents along each axis; offsets are the
/// second's less the first's, and `gap` is negative where the extents overlap.
#[derive(Deserialize, JsonSchema)]
pub struct MeasureAlignment {
    first: Target,
    second: Target,
    /// "x", "y", "z" or a direction. Default: x, y and z.
    axis: Option<Axis>,
    /// How far off still counts as flush, centred or touching, besides the accuracy. Default 0.
    tolerance: Option<Length>,
}

impl Question for MeasureAlignment {
    fn example() -> Value {
        json!({"first": "plate", "second": "lid"})
    }
}

/// The least and the greatest distance along an axis, and how far they can be off.
fn extent(members: &[Member], axis: DVec3) -> Result<([f64; 2], f64)> {
    let (mut low, mut high, mut error) = (f64::INFINITY, f64::NEG_INFINITY, 0.0_f64);
    let named = DVec3::AXES.iter().position(|named| *named == axis);
    for Member { at, shape } in members {
        let stored = named.map(|named| Ok(at.measures(&mut |_| Ok(shape.clone()))?.map(|it| (named, it))));
        let (ends, off) = match stored.unwrap_or(Ok::<_, semloop_contracts::Error>(None))? {
            Some((named, it)) => ([it.bounds.min[named], it.bounds.max[named]], it.accuracy.length + 2.0 * shape.noise),
            None => {
                let DAffine3 { matrix3, translation } = at.placement;
                let own = clip::heights(shape.mesh(), DVec3::ZERO, DMat3::transpose(&matrix3) * axis);
                let off = error_of_faces(shape, 0..shape.surface.faces.len(), &at.placement);
                (own.map(|height| height + axis.dot(translation)), off)
            }
        };
        (low, high, error) = (low.min(ends[0]), high.max(ends[1]), error.max(off));
    }
    Ok(([low, high], error))
}

impl Call for MeasureAlignment {
    const NAME: &'static str = "measure_alignment";

    fn run(self, view: &mut View) -> Result<Value> {
        let (state, unit) = (view.refresh()?, view.unit);
        let tolerance = Scale { unit }.size_or_zero("tolerance", self.tolerance.unwrap_or_default())?;
        let axes = self.axis.map_or(Ok(DVec3::AXES.to_vec()), |axis| axis.resolve().map(|axis| vec![axis]))?;
        let (first, second) =
            (members_of(&self.first, &state.model, view)?, members_of(&self.second, &state.model, view)?);
        let along = |axis: DVec3| {
            let ((one, own_error), (two, other_error)) = (extent(&first, axis)?, extent(&second, axis)?);
            let is_none = |length: f64| length.abs() <= tolerance + own_error + other_error + 1e-6;
            let (low, high) = (two[0] - one[0], two[1] - one[1]);
            let gap = (two[0] - one[1]).max(one[0] - two[1]);
            Ok(json!({
                "axis": direction(axis),
                "min_offset": unit.report(low, 1),
                "max_offset": unit.report(high, 1),
                "center_offset": unit.report(low.midpoint(high), 1),
                "gap": unit.report(gap, 1),
                "flush_min": is_none(low),
                "flush_max": is_none(high),
                "centered": is_none(low.midpoint(high)),
                "touching": is_none(gap),
                "accuracy": unit.report_bound(own_error + other_error, 1),
            }))
        };
        Ok(json!({"axes": axes.into_iter().map(along).collect::<Result<Vec<_>>>()?}))
    }
}
