use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result, limits::MIN_SIZE_MM};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan};
use crate::{
    model::Camera,
    recipe::Role,
    request::{Direction, Point},
    transaction::Scope,
};

/// Sets the perspective view that `view: "camera"` shows. It is saved, but is no part of the model: by itself it
/// makes no new revision, and `restore` leaves it alone.
#[derive(Deserialize, JsonSchema)]
pub struct SetCamera {
    eye: Point,
    /// The point in the middle of the picture.
    target: Point,
    /// Default +Z, or +Y when looking along Z. It is turned square to the line of sight.
    up: Option<Direction>,
    /// The vertical field of view in degrees, between 0 and 180. Default: as it is, at first 35.
    fov: Option<f64>,
}

impl Action for SetCamera {
    const EFFECT: Effect = Effect::LOOKS;
    const NEEDS: &'static [OpKind] = &[];
    const ROLE: Role = Role::Unrecorded;

    fn example() -> Value {
        json!([{"action": "set_camera", "params": {"eye": [100, -120, 80], "target": [20, 10, 5], "fov": 40}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        Ok(Plan { camera: Some(self.resolve(scope)?), ..Plan::default() })
    }
}

impl SetCamera {
    pub fn resolve(self, scope: &Scope) -> Result<Camera> {
        let (eye, target) = (scope.point("eye", self.eye)?, scope.point("target", self.target)?);
        if eye.distance(target) < MIN_SIZE_MM {
            return Err(ErrorKind::InvalidArgument.because("`eye` and `target` must be different points"));
        }
        let fov = self.fov.unwrap_or(scope.camera().fov);
        if !(fov > 0.0 && fov < 180.0) {
            return Err(ErrorKind::InvalidArgument.because("`fov` must be between 0 and 180 degrees"));
        }
        let square = |up: DVec3| Some(up.reject_from(target - eye)).filter(|up| up.length() > 1e-6);
        let up = match self.up {
            Some(up) => square(scope.direction("up", up)?),
            None => square(DVec3::Z).or_else(|| square(DVec3::Y)),
        };
        let up = up.ok_or_else(|| ErrorKind::InvalidArgument.because("`up` must not be along the line of sight"))?;
        Ok(Camera { eye, target, up: up.normalize() + 0.0, fov })
    }
}
