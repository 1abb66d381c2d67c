use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result, Solid, limits::MIN_SIZE_MM};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::Maker, profile::ProfileParams};
use crate::{
    request::{Degrees, Length},
    transaction::Scope,
};

/// A flat profile pulled along its plane's normal.
#[derive(Deserialize, JsonSchema)]
pub struct Extrude {
    /// 2D shapes in a plane, by default XY. The plane's y axis is normal × x_axis. A slot's ends are its arc centres.
    profile: ProfileParams,
    /// Along the normal; negative goes the other way.
    distance: Length,
    /// Leans the walls: positive narrows the shape as it goes. Default 0.
    taper_degrees: Option<Degrees>,
    #[serde(flatten)]
    maker: Maker,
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
        let distance = scope.length("distance", self.distance)?;
        if distance.abs() < MIN_SIZE_MM * (1.0 - 1e-9) {
            let message = format!("`distance` must be at least {}, either way", scope.show(MIN_SIZE_MM));
            return Err(ErrorKind::InvalidArgument.because(message));
        }
        let taper =
            scope.degrees("taper_degrees", self.taper_degrees.unwrap_or(0.0.into()), -85.0..=85.0)?.to_radians();
        let profile = self.profile.resolve(self.maker.frame(scope)?, scope)?;
        self.maker.plan(scope, DVec3::ZERO, |_| Solid::Extrusion { profile, distance, taper })
    }
}
