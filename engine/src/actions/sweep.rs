use std::f64::consts::TAU;

use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Path, Plane, Result, Solid, limits::MIN_SIZE_MM};
use semloop_geometry::path;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    maker::Maker,
    profile::{ProfileParams, default_x_axis},
};
use crate::{
    request::{Direction, Length, Point, Scale},
    transaction::Scope,
};

/// A flat profile led along a path or a helix. It does not twist, and must not meet itself.
#[derive(Deserialize, JsonSchema)]
pub struct Sweep {
    /// As for `extrude`. Without a `plane` it stands square to the path, with its origin at the start and its normal
    /// ahead; its x is world X laid onto it (Y if the path sets off along X), or on a helix points away from the axis,
    /// and y is normal × x, which is back along a right-handed helix's axis. Sink a thread's profile into its wall.
    /// With a `plane`, which must hold the start, it stays where it is.
    profile: ProfileParams,
    /// Arcs are tangent to their neighbours, and corners between lines are mitred. A path that ends at its start is
    /// closed. A helix advances along `axis`.
    path: PathParams,
    #[serde(flatten)]
    maker: Maker,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum PathParams {
    Chain { start: Point, segments: Vec<Segment> },
    Helix { helix: Helix },
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Segment {
    Line { line_to: Point },
    Arc { arc_to: Point, via: Point },
}

#[derive(Deserialize, JsonSchema)]
struct Helix {
    start: Point,
    axis_origin: Point,
    axis: Direction,
    pitch: Length,
    #[schemars(extend("x-holds" = "number"))]
    turns: f64,
    left_handed: Option<bool>,
}

impl Action for Sweep {
    const EFFECT: Effect = Effect::MAKES;
    const NEEDS: &'static [OpKind] = &[OpKind::Sweep];

    fn example() -> Value {
        let segments =
            json!([{"line_to": [0, 0, 30]}, {"arc_to": [25, 0, 55], "via": [10, 0, 50]}, {"line_to": [65, 0, 55]}]);
        let params = json!({
            "name": "elbow",
            "profile": {"outline": {"circle": {"center": [0, 0], "radius": 8}}},
            "path": {"start": [0, 0, 0], "segments": segments},
        });
        json!([{"action": "sweep", "params": params, "expect": {"bounds_size": [73, 16, 63]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (path, square) = match self.path {
            PathParams::Chain { start, segments } => chain(start, segments, scope),
            PathParams::Helix { helix } => helix.resolve(**scope),
        }
        .map_err(|error| error.about("path"))?;
        let has_plane = self.profile.has_plane();
        let mut profile = self.profile.resolve(self.maker.frame(scope)?, scope)?;
        let offset = (square.origin - profile.plane.origin).dot(profile.plane.normal).abs();
        if !has_plane {
            profile.plane = square;
        } else if offset > MIN_SIZE_MM {
            return Err(ErrorKind::InvalidGeometry
                .because(format!("the path starts {} from the profile's plane", scope.show(offset)))
                .with_hint("Start the path in that plane, or leave out `plane` to put the profile at the start."));
        }
        self.maker.plan(scope, DVec3::ZERO, |_| Solid::Sweep { profile, path })
    }
}

/// The path, and the plane that stands square to it at its start.
fn chain(start: Point, segments: Vec<Segment>, scope: &mut Scope) -> Result<(Path, Plane)> {
    let origin = scope.point("start", start)?;
    let segments = segments.into_iter().map(|segment| segment.resolve(**scope)).collect::<Result<Vec<_>>>()?;
    let (legs, closed) = path::chain(origin, &segments)?;
    let stretches = path::stretches(origin, &legs);
    let (normal, end) = (stretches[0].headings[0], stretches[stretches.len() - 1].ends[1]);
    if segments.last().is_some_and(|last| last.end().distance(end) > MIN_SIZE_MM) {
        let end = scope.show_point(end);
        scope.note(format!("The path was made exactly tangent to its arcs, so it ends at {end}."));
    }
    Ok((Path::Chain { start: origin, legs, closed }, Plane { origin, normal, x_axis: default_x_axis(normal) }))
}

impl Segment {
    pub fn resolve(self, scale: Scale) -> Result<path::Segment> {
        Ok(match self {
            Self::Line { line_to } => path::Segment::Line { to: scale.point("line_to", line_to)? },
            Self::Arc { arc_to, via } => {
                path::Segment::Arc { via: scale.point("via", via)?, to: scale.point("arc_to", arc_to)? }
            }
        })
    }
}

impl Helix {
    /// The path, and the plane that stands square to it at its start.
    fn resolve(self, scale: Scale) -> Result<(Path, Plane)> {
        let (origin, axis_origin) = (scale.point("start", self.start)?, scale.point("axis_origin", self.axis_origin)?);
        let (forward, pitch) = (scale.direction("axis", self.axis)?, scale.size("pitch", self.pitch)?);
        if self.turns < 1e-3 {
            return Err(ErrorKind::InvalidArgument
                .because("`turns` must be at least 0.001")
                .with_hint("Reverse `axis` to advance the other way, and give `left_handed` to wind the other way."));
        }
        let spoke = (origin - axis_origin).reject_from_normalized(forward);
        if spoke.length() < MIN_SIZE_MM {
            return Err(ErrorKind::InvalidGeometry
                .because("the helix starts on its axis, so it has no radius")
                .with_hint("`start` is the first point of the helix. Its distance from the axis is the radius."));
        }
        let hand = if self.left_handed == Some(true) { -1.0 } else { 1.0 };
        let (axis, angle, rise) = (forward * hand, TAU * self.turns, pitch * self.turns * hand);
        let normal = (axis.cross(spoke) * TAU + forward * pitch).normalize();
        Ok((Path::Helix { axis_origin, axis, angle, rise }, Plane { origin, normal, x_axis: spoke.normalize() }))
    }
}
