//! Flat regions as requests give them.

use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Loop, Profile, Result, limits::MAX_PROFILE_EDGES};
use semloop_geometry::profile;
use serde::Deserialize;

use super::datum::{Frame, PlaneParams};
use crate::{
    request::{Length, Point2, Scale},
    transaction::Scope,
};

#[derive(Deserialize, JsonSchema)]
pub struct ProfileParams {
    plane: Option<PlaneParams>,
    outline: Outline,
    holes: Option<Vec<Outline>>,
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
        self.plane.is_some()
    }

    /// `frame` is what [`super::maker::Maker::frame`] gives.
    pub fn resolve(self, frame: Frame, scope: &mut Scope) -> Result<Profile> {
        let scale = **scope;
        let holes = self.holes.unwrap_or_default();
        let edges: usize = holes.iter().chain([&self.outline]).map(Outline::edge_count).sum();
        if edges > MAX_PROFILE_EDGES {
            let message = format!("the profile has {edges} edges; the limit is {MAX_PROFILE_EDGES}");
            return Err(ErrorKind::ComplexityBudgetExceeded.because(message));
        }
        let outline = self.outline.resolve(scale).map_err(|error| error.about("profile.outline"))?;
        let holes = (holes.into_iter().enumerate())
            .map(|(at, hole)| hole.resolve(scale).map_err(|error| error.about(format!("profile.holes[{at}]"))));
        profile::assemble(
            self.plane.unwrap_or_default().resolve_in(frame, scope)?,
            outline,
            holes.collect::<Result<_>>()?,
        )
    }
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
