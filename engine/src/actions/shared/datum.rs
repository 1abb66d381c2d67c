//! Planes and axes, given in numbers or taken from a face or an edge of the model.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use schemars::JsonSchema;
use semloop_contracts::{EntityFacts, EntityId, ErrorKind, Kind, Plane, Result, Shape, Surface};
use semloop_geometry::select::{self, Chain, Curve, FaceSummary};
use serde::Deserialize;

use super::profile::default_x_axis;
use crate::{
    model::{Entity, Model},
    request::{Direction, Length, Point, Target},
    selector::{EdgeSelector, FaceSelector, Topology},
    transaction::Scope,
};

/// The group or definition whose coordinates are meant; none for the world's.
pub type Frame = Option<EntityId>;

/// Directions, and places in millimetres, that differ by less than this are the same.
const SAME: f64 = 1e-6;

#[derive(Default, Deserialize, JsonSchema)]
pub struct PlaneParams {
    origin: Option<Origin>,
    normal: Option<Direction>,
    x_axis: Option<Direction>,
    target: Option<Target>,
    face: Option<FaceSelector>,
    offset: Option<Length>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Origin {
    Point(Point),
    Word(OriginWord),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OriginWord {
    Center,
}

impl PlaneParams {
    pub fn resolve_in(self, frame: Frame, scope: &mut Scope) -> Result<Plane> {
        let invalid = |message: &str| Err(ErrorKind::InvalidArgument.because(message));
        let given = match self.origin {
            Some(Origin::Point(point)) => Some(scope.point("plane.origin", point)?),
            Some(Origin::Word(OriginWord::Center)) => None,
            None => Some(DVec3::ZERO),
        };
        let (origin, normal) = match (&self.target, &self.face, self.normal, given) {
            (None, None, normal, Some(origin)) => {
                (origin, scope.direction("plane.normal", normal.unwrap_or(Direction::Z))?)
            }
            (Some(target), Some(face), None, _) => {
                let (center, normal) = flat_face(target, face, frame, scope)?;
                (given.map_or(center, |point| point + normal * normal.dot(center - point)), normal)
            }
            (None, None, _, None) => return invalid("`plane.origin` can be \"center\" only with `target` and `face`"),
            (Some(_), Some(_), Some(_), _) => return invalid("a plane takes `normal` or `face`, not both"),
            _ => return invalid("a plane from the model needs both `target` and `face`"),
        };
        let x_axis = self.x_axis.map_or(Ok(default_x_axis(normal)), |given| scope.direction("plane.x_axis", given))?;
        // Directions typed to three or four digits are square enough to be made exactly so.
        if x_axis.dot(normal).abs() > 1e-3 {
            return invalid("`plane.x_axis` must be square to `plane.normal`");
        }
        let origin = origin + normal * scope.length("plane.offset", self.offset.unwrap_or_default())?;
        Ok(Plane { origin, normal, x_axis: x_axis.reject_from_normalized(normal).normalize() })
    }
}

/// The centre and outward normal of a flat face, or of several that lie in one plane.
pub fn flat_face(target: &Target, face: &FaceSelector, frame: Frame, scope: &mut Scope) -> Result<(DVec3, DVec3)> {
    let source = Source::of(target, frame, scope)?;
    let faces = source.faces(face, scope)?;
    let planes = faces.iter().map(|face| match face.surface {
        Surface::Plane { origin, normal } => Some((normal * normal.dot(origin), normal)),
        _ => None,
    });
    let (foot, normal) = source.sole(planes, "plane", "a flat face")?;
    let area: f64 = faces.iter().map(|face| face.area).sum();
    let center = faces.iter().map(|face| face.center * (face.area / area)).sum::<DVec3>();
    Ok((foot + center.reject_from_normalized(normal), normal))
}

#[derive(Deserialize, JsonSchema)]
pub struct AxisParams {
    /// A point on the axis. Needed when `axis` is a direction.
    axis_origin: Option<Point>,
    /// A direction; or a straight edge, or the axis of a round face or edge, moved by `offset`. One from the model
    /// points towards +Z; if it is level, towards +Y; otherwise along +X.
    axis: AxisChoice,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum AxisChoice {
    Direction(Direction),
    Model(Box<ModelAxis>),
}

#[derive(Deserialize, JsonSchema)]
struct ModelAxis {
    target: Target,
    face: Option<FaceSelector>,
    edge: Option<EdgeSelector>,
    offset: Option<Point>,
}

impl AxisParams {
    /// A point on the axis, and its direction.
    pub fn resolve_in(self, frame: Frame, scope: &mut Scope) -> Result<(DVec3, DVec3)> {
        let invalid = |message: &str| Err(ErrorKind::InvalidArgument.because(message));
        match (self.axis, self.axis_origin) {
            (AxisChoice::Direction(axis), Some(origin)) => {
                Ok((scope.point("axis_origin", origin)?, scope.direction("axis", axis)?))
            }
            (AxisChoice::Model(axis), None) => axis.resolve_in(frame, scope),
            (AxisChoice::Direction(_), None) => invalid("an `axis` that is a direction needs `axis_origin`"),
            (AxisChoice::Model(_), Some(_)) => invalid("an `axis` from the model takes `offset`, not `axis_origin`"),
        }
    }
}

impl ModelAxis {
    fn resolve_in(self, frame: Frame, scope: &mut Scope) -> Result<(DVec3, DVec3)> {
        let source = Source::of(&self.target, frame, scope)?;
        let (origin, axis) = match (&self.face, &self.edge) {
            (Some(face), None) => source.sole(
                source.faces(face, scope)?.iter().map(axis_of_face),
                "axis",
                "a cylinder, a cone or a torus",
            )?,
            (None, Some(edge)) => {
                source.sole(source.edges(edge, scope)?.iter().map(axis_of_edge), "axis", "a line or a circle")?
            }
            _ => {
                return Err(
                    ErrorKind::InvalidArgument.because("an `axis` from the model takes either `face` or `edge`")
                );
            }
        };
        Ok((origin + scope.point("axis.offset", self.offset.unwrap_or_default())?, axis))
    }
}

fn axis_of_face(face: &FaceSummary) -> Option<(DVec3, DVec3)> {
    match face.surface {
        Surface::Cylinder { origin, axis, .. }
        | Surface::Cone { apex: origin, axis, .. }
        | Surface::Torus { center: origin, axis, .. } => Some(line(origin, axis)),
        _ => None,
    }
}

fn axis_of_edge(edge: &Chain) -> Option<(DVec3, DVec3)> {
    match edge.curve {
        Curve::Circle { center, axis, .. } => Some(line(center, axis)),
        _ => Some(line(edge.picked.points[0], edge.direction()?)),
    }
}

/// A line in the one form that does not depend on how a provider happens to hold it.
fn line(point: DVec3, direction: DVec3) -> (DVec3, DVec3) {
    let leading = [direction.z, direction.y].into_iter().find(|part| part.abs() > SAME).unwrap_or(direction.x);
    (point.reject_from_normalized(direction), direction * leading.signum() + 0.0)
}

/// The entity that a plane or an axis is taken from.
struct Source {
    entity: Arc<Entity>,
    shape: Arc<Shape>,
    /// From its shape's frame to the one that the step works in.
    placement: DAffine3,
}

impl Source {
    fn of(target: &Target, frame: Frame, scope: &mut Scope) -> Result<Self> {
        let entity = scope.entity(target)?;
        let placement = placement_in(&entity, frame, scope.model())?;
        Ok(Self { shape: scope.shape(&entity)?, entity, placement })
    }

    fn faces(&self, selector: &FaceSelector, scope: &Scope) -> Result<Vec<FaceSummary>> {
        let picked = selector.pick(&self.entity, &self.shape, **scope, **scope)?;
        let mut faces = select::summaries(&self.shape.surface, &self.placement);
        faces.retain(|face| picked.contains(&face.index));
        Ok(faces)
    }

    fn edges(&self, selector: &EdgeSelector, scope: &Scope) -> Result<Vec<Chain>> {
        let topology = Topology::new(self.entity.clone(), &self.shape);
        let picked = selector.pick(&topology, **scope)?;
        Ok(picked.into_iter().map(|edge| topology.edges()[edge].placed(&self.placement)).collect())
    }

    /// The point and direction that all matches share.
    fn sole(
        &self,
        matches: impl Iterator<Item = Option<(DVec3, DVec3)>>,
        datum: &str,
        wanted: &str,
    ) -> Result<(DVec3, DVec3)> {
        let (matches, entity): (Vec<_>, _) = (matches.collect(), &self.entity);
        let Some(first @ (point, direction)) = matches.iter().flatten().next().copied() else {
            return Err(ErrorKind::InvalidArgument
                .because(format!("what the selector matches on {entity} gives no {datum}"))
                .with_hint(format!("Select {wanted}.")));
        };
        let agrees = |other: (DVec3, DVec3)| other.0.abs_diff_eq(point, SAME) && other.1.abs_diff_eq(direction, SAME);
        if matches.iter().all(|other| other.is_some_and(agrees)) {
            return Ok(first);
        }
        Err(ErrorKind::AmbiguousReference
            .because(format!("the selector has {} matches on {entity}, which do not share one {datum}", matches.len()))
            .with_hint("Narrow it, with `near` for example."))
    }
}

/// The edges that a selector picks, in another entity's own coordinates.
pub fn edges_seen_from(
    viewer: &EntityFacts,
    target: &Target,
    edges: &EdgeSelector,
    scope: &mut Scope,
) -> Result<Vec<Chain>> {
    let source = Source::of(target, viewer.parent, scope)?;
    Source { placement: viewer.placement.inverse() * source.placement, ..source }.edges(edges, scope)
}

/// From an entity's own coordinates to those of a frame.
pub fn placement_in(entity: &Entity, frame: Frame, model: &Model) -> Result<DAffine3> {
    let [(root, outward), (own_root, own)] = [entity.parent, frame].map(|frame| unnested(frame, model));
    if root != own_root {
        return Err(ErrorKind::InvalidArgument
            .because(format!("{entity} has no one place here, since a component's definition lies between"))
            .with_hint("Use an entity in the same definition, or give numbers."));
    }
    Ok(if entity.parent == frame { entity.placement } else { own.inverse() * outward * entity.placement })
}

/// The world or the definition that a frame lies in, and its placement there.
fn unnested(mut frame: Frame, model: &Model) -> (Frame, DAffine3) {
    let mut placement = DAffine3::IDENTITY;
    while let Some(group) = frame.and_then(|id| model.get(id)).filter(|holder| holder.kind() != Kind::Definition) {
        (frame, placement) = (group.parent, group.placement * placement);
    }
    (frame, placement)
}
