//! Flat regions as requests give them.

use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{Error, ErrorKind, Loop, Profile, Result, limits::MAX_PROFILE_EDGES};
use semloop_geometry::{profile, sketch::Place};
use serde::Deserialize;

use super::{
    datum::{self, Frame, PlaneParams},
    sketching::PlaceParams,
};
use crate::{
    model::sketch,
    request::{Length, Point2, Scale, Target},
    transaction::Scope,
    wording,
};

#[derive(Deserialize, JsonSchema)]
pub struct ProfileParams {
    plane: Option<PlaneParams>,
    outline: Option<Outline>,
    holes: Option<Vec<Outline>>,
    sketch: Option<Target>,
    point: Option<PlaceParams>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Outline {
    Polygon(Vec<Point2>),
    Rectangle { min: Point2, max: Point2, corner_radius: Option<Length> },
    Circle { center: Point2, radius: Length },
    Slot { from: Point2, to: Point2, width: Length },
    Path { start: Point2, segments: Vec<Segment> },
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Segment {
    Line { line_to: Point2 },
    Arc { arc_to: Point2, via: Point2 },
}

/// The x axis of a plane that was given none: world X laid onto it, or Y if it faces X.
pub fn default_x_axis(normal: DVec3) -> DVec3 {
    let seed = if normal.x.abs() > 1.0 - 1e-6 { DVec3::Y } else { DVec3::X };
    seed.reject_from_normalized(normal).normalize()
}

impl ProfileParams {
    pub fn has_plane(&self) -> bool {
        self.plane.is_some() || self.sketch.is_some()
    }

    /// `frame` is what [`super::maker::Maker::frame`] gives.
    pub fn resolve(self, frame: Frame, scope: &mut Scope) -> Result<Profile> {
        let (plane, outline, holes) = match self {
            Self { plane, outline: Some(outline), holes, sketch: None, point: None } => (plane, outline, holes),
            Self { plane: None, outline: None, holes: None, sketch: Some(sketch), point } => {
                return region(&sketch, point, frame, scope);
            }
            _ => {
                return Err(ErrorKind::InvalidArgument.because(
                    "`profile` needs `outline`, with `plane` and `holes` if any, or else `sketch` and its `point`",
                ));
            }
        };
        let (scale, holes) = (**scope, holes.unwrap_or_default());
        let edges: usize = holes.iter().chain([&outline]).map(Outline::edge_count).sum();
        if edges > MAX_PROFILE_EDGES {
            let message = format!("the profile has {edges} edges; the limit is {MAX_PROFILE_EDGES}");
            return Err(ErrorKind::ComplexityBudgetExceeded.because(message));
        }
        let outline = outline.resolve(scale).map_err(|error| error.about("profile.outline"))?;
        let holes = (holes.into_iter().enumerate())
            .map(|(at, hole)| hole.resolve(scale).map_err(|error| error.about(format!("profile.holes[{at}]"))));
        profile::assemble(plane.unwrap_or_default().resolve_in(frame, scope)?, outline, holes.collect::<Result<_>>()?)
    }
}

/// The region of a sketch that holds a point.
fn region(target: &Target, point: Option<PlaceParams>, frame: Frame, scope: &mut Scope) -> Result<Profile> {
    let entity = scope.entity(target)?;
    let (sketch, placement) = (sketch::read(&entity)?, datum::placement_in(&entity, frame, scope.model())?);
    let point = match point.map(|point| point.resolve("profile.point", **scope)).transpose()? {
        Some(Place::At(point)) => Some(point),
        Some(Place::Known(reference)) => Some(sketch.at(sketch.point(&reference)?)),
        None => None,
    };
    let about = |error: Error| error.about(format!("the sketch {entity}"));
    let region = sketch.region(point).map_err(about)?;
    let splines = sketch.figures().iter().filter(|figure| region.curves.contains(&figure.name));
    if let Some(deviation) = splines.filter_map(|figure| sketch.deviation(figure)).reduce(f64::max) {
        let deviation = scope.unit.report_bound(deviation * placement.matrix3.x_axis.length(), 1);
        let within = format!("{} {}", wording::number(deviation), scope.unit);
        scope.note(format!(
            "The splines of {entity} are followed by arcs, to within {within}. The solid's figures and `accuracy` are \
             those of the arcs."
        ));
    }
    region.profile(&placement).map_err(about)
}

impl Outline {
    fn edge_count(&self) -> usize {
        match self {
            Self::Polygon(points) => points.len(),
            Self::Path { segments, .. } => segments.len(),
            Self::Circle { .. } => 1,
            Self::Rectangle { .. } | Self::Slot { .. } => 4,
        }
    }

    fn resolve(self, scale: Scale) -> Result<Loop> {
        match self {
            Self::Polygon(points) => {
                profile::polygon(&points.into_iter().map(|at| scale.point2("polygon", at)).collect::<Result<Vec<_>>>()?)
            }
            Self::Rectangle { min, max, corner_radius } => profile::rectangle(
                scale.point2("min", min)?,
                scale.point2("max", max)?,
                scale.size_or_zero("corner_radius", corner_radius.unwrap_or_default())?,
            ),
            Self::Circle { center, radius } => {
                Ok(profile::circle(scale.point2("center", center)?, scale.size("radius", radius)?))
            }
            Self::Slot { from, to, width } => {
                profile::slot(scale.point2("from", from)?, scale.point2("to", to)?, scale.size("width", width)?)
            }
            Self::Path { start, segments } => {
                let segments = segments.into_iter().map(|segment| segment.resolve(scale));
                profile::path(scale.point2("start", start)?, &segments.collect::<Result<Vec<_>>>()?)
            }
        }
    }
}

impl Segment {
    fn resolve(self, scale: Scale) -> Result<profile::Segment> {
        Ok(match self {
            Self::Line { line_to } => profile::Segment::Line { to: scale.point2("line_to", line_to)? },
            Self::Arc { arc_to, via } => {
                profile::Segment::Arc { via: scale.point2("via", via)?, to: scale.point2("arc_to", arc_to)? }
            }
        })
    }
}
