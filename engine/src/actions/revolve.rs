use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result, Solid};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, datum::AxisParams, maker::Maker, profile::ProfileParams};
use crate::{request::Degrees, transaction::Scope};

/// A flat profile turned about an axis that lies in its plane.
#[derive(Deserialize, JsonSchema)]
pub struct Revolve {
    /// As for `extrude`. To turn (radius, z) points about Z, use the plane with normal [0, -1, 0] and x_axis [1, 0, 0].
    profile: ProfileParams,
    #[serde(flatten)]
    axis: AxisParams,
    /// Right-handed about the axis; negative goes the other way. Default 360.
    degrees: Option<Degrees>,
    #[serde(flatten)]
    maker: Maker,
}

impl Action for Revolve {
    const EFFECT: Effect = Effect::MAKES;
    const NEEDS: &'static [OpKind] = &[OpKind::Revolution];

    fn example() -> Value {
        let profile = json!({
            "plane": {"normal": [0, -1, 0], "x_axis": [1, 0, 0]},
            "outline": {"polygon": [[4, 0], [10, 0], [10, 2], [6, 2], [6, 12], [4, 12]]},
        });
        let params = json!({"name": "bush", "profile": profile, "axis_origin": [0, 0, 0], "axis": [0, 0, 1]});
        json!([{"action": "revolve", "params": params, "expect": {"bounds_size": [20, 20, 12]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let degrees = scope.degrees("degrees", self.degrees.unwrap_or(360.0.into()), -360.0..=360.0)?;
        if degrees.abs() < 1e-3 {
            return Err(ErrorKind::InvalidArgument.because("`degrees` must be at least 0.001, either way"));
        }
        let frame = self.maker.frame(scope)?;
        let (axis_origin, axis) = self.axis.resolve_in(frame, scope)?;
        let axis = axis * degrees.signum();
        let (profile, angle) = (self.profile.resolve(frame, scope)?, degrees.abs().to_radians());
        self.maker.plan(scope, DVec3::ZERO, |_| Solid::Revolution { profile, axis_origin, axis, angle })
    }
}
