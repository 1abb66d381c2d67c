use glam::{DAffine3, DMat3, DVec3};
use schemars::JsonSchema;
use semloop_contracts::{BooleanOp, ErrorKind, HostOp, OpKind, Plane, Profile, Result, Solid, limits::MIN_SIZE_MM};
use semloop_geometry::{clip, ideal, rigid};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    datum::{self, Frame},
    maker::{self, Destination, Maker},
    profile::{ProfileParams, default_x_axis},
    split,
};
use crate::{
    request::{Degrees, Length, Target},
    selector::FaceSelector,
    transaction::Scope,
};

/// A flat profile pulled along its plane's normal.
#[derive(Deserialize, JsonSchema)]
pub struct Extrude {
    /// 2D shapes in a plane, by default XY. The plane's y axis is normal × x_axis. A slot's ends are its arc centres.
    /// A plane may be a flat `face` of a `target`: its normal points out, and its origin is the world's dropped onto
    /// it, or the face's "center". `offset` moves a plane along its normal. Or {sketch, point}: the region that holds a
    /// point of that sketch, as [x, y] or by name; without `point`, its one outer region.
    profile: ProfileParams,
    /// Along the normal; negative goes the other way. "through" passes all of `target`. Give this or `up_to`.
    distance: Option<Distance>,
    /// Ends on the plane of a flat face, by default of `target`. `offset` is along the face's outward normal.
    up_to: Option<UpTo>,
    /// Goes both ways from the plane. `distance` is the whole length.
    symmetric: Option<bool>,
    /// Goes against the normal: into the solid, from one of its faces.
    flip: Option<bool>,
    /// Leans the walls: positive narrows the shape as it goes. Default 0.
    taper_degrees: Option<Degrees>,
    #[serde(flatten)]
    maker: Maker,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Distance {
    Length(Length),
    Word(DistanceWord),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum DistanceWord {
    Through,
}

#[derive(Deserialize, JsonSchema)]
struct UpTo {
    target: Option<Target>,
    face: FaceSelector,
    offset: Option<Length>,
}

impl Action for Extrude {
    const EFFECT: Effect = Effect::MAKES;
    const NEEDS: &'static [OpKind] = &[OpKind::Extrusion];

    fn example() -> Value {
        let profile = json!({
            "plane": {"origin": [0, 0, 0], "normal": [0, -1, 0], "x_axis": [1, 0, 0]},
            "outline": {"polygon": [[0, 0], [40, 0], [40, 10], [10, 10], [10, 30], [0, 30]]},
            "holes": [{"circle": {"center": [30, 5], "radius": 2}}],
        });
        let params = json!({"name": "angle", "profile": profile, "distance": 20});
        json!([{"action": "extrude", "params": params, "expect": {"bounds_min": [0, -20, 0], "bounds_max": [40, 0, 30]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let invalid = |message: &str| Err(ErrorKind::InvalidArgument.because(message));
        let taper =
            scope.degrees("taper_degrees", self.taper_degrees.unwrap_or(0.0.into()), -85.0..=85.0)?.to_radians();
        let frame = self.maker.frame(scope)?;
        let pull = Pull { profile: self.profile.resolve(frame, scope)?, taper };
        let destination = self.maker.destination(scope)?;
        let ways: &[f64] = match (self.symmetric == Some(true), self.flip == Some(true)) {
            (false, false) => &[1.0],
            (false, true) => &[-1.0],
            (true, false) => &[1.0, -1.0],
            (true, true) => return invalid("give `symmetric` or `flip`, not both"),
        };
        let distances = match (self.distance, self.up_to) {
            (Some(Distance::Length(distance)), None) => {
                let distance = scope.signed_size("distance", distance)?;
                ways.iter().map(|way| way * distance / ways.len() as f64).collect()
            }
            (Some(Distance::Word(DistanceWord::Through)), None) => pull.through(&destination, ways, scope)?,
            (None, Some(up_to)) if ways == [1.0] => {
                let end = up_to.resolve(&destination, frame, scope)?;
                return pull.up_to(end, destination, scope);
            }
            (None, Some(_)) => return invalid("`up_to` finds its own way, and takes neither `symmetric` nor `flip`"),
            _ => return invalid("give either `distance` or `up_to`"),
        };
        destination.plan(pull.solids(&distances), scope)
    }
}

impl UpTo {
    fn resolve(self, destination: &Destination, frame: Frame, scope: &mut Scope) -> Result<Plane> {
        let target = match (self.target, destination) {
            (Some(target), _) => target,
            (None, Destination::Existing { target, .. }) => target.id.into(),
            (None, Destination::New { .. }) => {
                return Err(ErrorKind::InvalidArgument.because("`up_to` needs a `target`, since the step has none"));
            }
        };
        let (center, normal) = datum::flat_face(&target, &self.face, frame, scope)?;
        let origin = center + normal * scope.length("up_to.offset", self.offset.unwrap_or_default())?;
        Ok(Plane { origin, normal, x_axis: default_x_axis(normal) })
    }
}

/// An extrusion that has no length yet.
struct Pull {
    profile: Profile,
    taper: f64,
}

impl Pull {
    fn solid(&self, distance: f64) -> Solid {
        Solid::Extrusion { profile: self.profile.clone(), distance, taper: self.taper }
    }

    /// One way or both. Straight walls need no seam between the two.
    fn solids(mut self, distances: &[f64]) -> Vec<Solid> {
        match *distances {
            [one, other] if self.taper == 0.0 => {
                self.profile.plane.origin += self.profile.plane.normal * other;
                vec![self.solid(one - other)]
            }
            _ => distances.iter().map(|distance| self.solid(*distance)).collect(),
        }
    }

    /// For each of the `ways` in which there is material, a distance that takes every instance past it.
    fn through(&self, destination: &Destination, ways: &[f64], scope: &mut Scope) -> Result<Vec<f64>> {
        let Destination::Existing { target, operation: BooleanOp::Difference | BooleanOp::Intersect, instances } =
            destination
        else {
            return Err(ErrorKind::InvalidArgument
                .because("`distance` can be \"through\" only in a difference or an intersection with `target`")
                .with_hint("To add material as far as a face, use `up_to`."));
        };
        let ((mesh, error), Plane { origin, normal, .. }) = (scope.placed_mesh(target)?, self.profile.plane);
        let spans =
            instances.iter().map(|at| clip::heights(&mesh, at.transform_point3(origin), at.transform_vector3(normal)));
        let [behind, ahead] =
            spans.fold([0.0_f64; 2], |[behind, ahead], [low, high]| [behind.max(-low), ahead.max(high)]);
        let reaches = ways.iter().map(|way| (way, if *way > 0.0 { ahead } else { behind }));
        let distances: Vec<f64> =
            reaches.filter(|(_, reach)| *reach > 1e-6).map(|(way, reach)| way * (past(reach) + 2.0 * error)).collect();
        if distances.is_empty() {
            return Err(ErrorKind::NoEffect
                .because(format!("all of {target} lies the other way from the profile's plane"))
                .with_hint("Change `flip`. The normal of a face points out of its solid."));
        }
        Ok(distances)
    }

    fn up_to(self, end: Plane, destination: Destination, scope: &mut Scope) -> Result<Plan> {
        let refusal = |message: &str| {
            Err(ErrorKind::InvalidGeometry.because(message).with_hint("Give a `distance`, or another face."))
        };
        let Plane { origin, normal, .. } = self.profile.plane;
        let (cos, sin) = (normal.dot(end.normal), normal.cross(end.normal).length());
        // Walls that spread must still close on the face.
        let closing = 1.0 - (-self.taper).max(0.0).tan() * sin / cos.abs();
        if cos.abs() < 1e-3 || closing < 1e-3 {
            return refusal("the extrusion runs alongside the `up_to` face, and never meets it");
        }
        let [one, other] = self.heights_above(&end)?.map(|height| -height / cos);
        let (near, far) = if one.abs() < other.abs() { (one, other) } else { (other, one) };
        if far.abs() < MIN_SIZE_MM || near * far.signum() < -1e-9 {
            return refusal("the plane of the `up_to` face passes through the profile");
        }
        if sin < 1e-12 {
            return destination.plan(vec![self.solid(end.normal.dot(end.origin - origin) / cos)], scope);
        }

        let too_long = self.solid(past(far.abs() / closing).copysign(far));
        let end = Plane { normal: end.normal * (cos * far).signum(), ..end };
        let (name, joins) = match destination {
            Destination::New { name } => (Some(name), None),
            Destination::Existing { target, operation, instances } if instances.len() == 1 => {
                (None, Some((target, operation)))
            }
            Destination::Existing { .. } => {
                return Err(ErrorKind::InvalidArgument
                    .because("`pattern` cannot repeat an extrusion that ends on a slanted face")
                    .with_hint("Give each instance a step of its own."));
            }
        };
        let mut plan = Plan::from(maker::create(name, too_long, DVec3::ZERO, scope)?);
        let id = plan.result[0];
        if let Some((target, _)) = joins.as_ref().filter(|(target, _)| target.parent != scope.context()) {
            plan.operations.push(HostOp::Reparent { id, parent: target.parent, placement: DAffine3::IDENTITY });
        }
        Ok(plan.followed_by(move |scope| {
            let trim = split::keep_below(id, end, scope)?;
            Ok(match joins {
                Some((target, operation)) => trim.followed_by(move |_| Ok(maker::use_up(id, target.id, operation))),
                None => trim,
            })
        }))
    }

    /// How far the lowest and the highest point of the profile are above a plane.
    fn heights_above(&self, plane: &Plane) -> Result<[f64; 2]> {
        let axes = DMat3::from_cols(plane.x_axis, plane.y_axis(), plane.normal);
        let into_plane = DAffine3::from_mat3_translation(axes, plane.origin).inverse();
        let slab = Solid::Extrusion { profile: self.profile.clone(), distance: 1.0, taper: 0.0 };
        let bounds = ideal::figures(&rigid::moved(&slab, &into_plane)?)?.bounds;
        let rise = self.profile.plane.normal.dot(plane.normal);
        Ok([bounds.min.z - rise.min(0.0), bounds.max.z - rise.max(0.0)])
    }
}

/// A little more than a distance, so that the kernel meets no coincident faces.
fn past(distance: f64) -> f64 {
    1.01 * distance + 10.0 * MIN_SIZE_MM
}
