use std::sync::Arc;

use glam::{DAffine3, DVec2};
use schemars::JsonSchema;
use semloop_contracts::{BooleanOp, EntityId, ErrorKind, HostOp, Measures, OpKind, Plane, Profile, Result, Solid};
use semloop_geometry::{clip, profile};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, datum::PlaneParams, maker::example_plate, placing};
use crate::{
    model::Entity,
    request::Target,
    transaction::{RELATIVE, Scope},
};

/// Cuts a solid with a plane.
#[derive(Deserialize, JsonSchema)]
pub struct Split {
    target: Target,
    /// As for `extrude`.
    plane: PlaneParams,
    /// Above is where the normal points. With `both`, the target keeps what is below, and a new solid has the rest.
    keep: Keep,
    /// For the new solid. Without it both have the target's name, and are "$label.1" and "$label.2".
    name: Option<String>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Keep {
    Above,
    Below,
    Both,
}

impl Action for Split {
    const EFFECT: Effect = Effect::RESHAPES;
    const NEEDS: &'static [OpKind] = &[OpKind::Combine, OpKind::Extrusion];

    fn example() -> Value {
        let params = json!({"target": "plate", "plane": {"origin": [30, 10, 0], "normal": [1, 1, 0]}, "keep": "below"});
        json!([example_plate(), {"action": "split", "params": params, "expect": {"volume": 6000}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        if self.name.is_some() && self.keep != Keep::Both {
            return Err(ErrorKind::InvalidArgument.because("`name` is for the new solid that `keep`: \"both\" makes"));
        }
        let target = scope.solid(&self.target)?;
        let plane = self.plane.resolve_in(target.parent, scope)?;
        match self.keep {
            Keep::Below => keep_below(target.id, plane, scope),
            Keep::Above => keep_below(target.id, turned_over(plane), scope),
            Keep::Both => keep_both(target, plane, self.name, scope),
        }
    }
}

fn turned_over(plane: Plane) -> Plane {
    Plane { normal: -plane.normal, ..plane }
}

fn keep_both(whole: Arc<Entity>, plane: Plane, name: Option<String>, scope: &mut Scope) -> Result<Plan> {
    let name = name.map(|name| scope.free_name(name)).transpose()?;
    let below = keep_below(whole.id, plane, scope)?;
    let copy = placing::copies(scope, &whole, 1, name, |_| DAffine3::IDENTITY)?;
    let ids = [whole.id, copy.result[0]];
    let both = below.followed_by(move |scope| {
        let above = keep_below(ids[1], turned_over(plane), scope)?;
        Ok(above.followed_by(move |scope| {
            let [whole, below, above] = [measures(&whole)?, measures_now(ids[0], scope)?, measures_now(ids[1], scope)?];
            let [volume, lower, upper] = [&whole, &below, &above].map(|it| it.volume.unwrap_or(0.0));
            let error = whole.accuracy.volume + below.accuracy.volume + above.accuracy.volume;
            scope.checks().near("volume_of_both", volume, lower + upper, RELATIVE * volume + error, 3);
            if above.solids > 1 {
                scope.note(format!("What is above the plane, entity {}, is {} separate solids.", ids[1], above.solids));
            }
            Ok(Plan { result: ids.to_vec(), ..Plan::default() })
        }))
    });
    Ok(copy.followed_by(|_| Ok(both)))
}

pub fn measures(entity: &Entity) -> Result<Measures> {
    entity.measures().cloned().ok_or_else(|| ErrorKind::InternalError.because(format!("{entity} has no figures")))
}

pub fn measures_now(id: EntityId, scope: &Scope) -> Result<Measures> {
    measures(&*scope.entity(&id.into())?)
}

/// Removes all of a solid that is above a plane.
pub fn keep_below(id: EntityId, plane: Plane, scope: &mut Scope) -> Result<Plan> {
    let target = scope.entity(&id.into())?;
    let (mesh, error) = scope.placed_mesh(&target)?;
    let [low, high] = clip::heights(&mesh, plane.origin, plane.normal);
    let Measures { bounds, area, .. } = measures(&target)?;
    if low > -1e-6 || high < 1e-6 {
        let (min, max) = (scope.show_point(bounds.min), scope.show_point(bounds.max));
        return Err(ErrorKind::NoEffect.because(format!("the plane does not pass through {target}")).with_hint(
            format!("It spans {min} to {max}. A plane from a face needs a negative `offset` to be inside."),
        ));
    }
    let reach = bounds.size().length();
    let origin = plane.origin + (bounds.center() - plane.origin).reject_from_normalized(plane.normal);
    let outline = profile::rectangle(DVec2::splat(-reach), DVec2::splat(reach), 0.0)?;
    let profile = Profile { plane: Plane { origin, ..plane }, outline, holes: Vec::new() };
    let tools = vec![Solid::Extrusion { profile, distance: high + reach / 4.0, taper: 0.0 }];
    let wanted = clip::volume_above(&mesh, plane.origin, -plane.normal);

    let mut plan = Plan::from(HostOp::Combine { target: id, operation: BooleanOp::Difference, tools });
    plan.check = Some(Box::new(move |scope| {
        let (piece, drift) = (scope.entity(&id.into())?, scope.descriptor().tolerance);
        let (mesh, slack) = scope.placed_mesh(&piece)?;
        let [_, high] = clip::heights(&mesh, plane.origin, plane.normal);
        scope.checks().within("height_above_plane", [f64::NEG_INFINITY, 0.0], high, slack + drift, 1);
        let found = measures(&piece)?.volume.unwrap_or(0.0);
        scope.checks().near("volume_kept", wanted, found, RELATIVE * wanted + (error + drift) * area, 3);
        Ok(())
    }));
    Ok(plan)
}
