use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{OpKind, Result};
use semloop_geometry::matching;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, maker::Maker, profile::ProfileParams};
use crate::transaction::Scope;

/// A solid through two or more profiles. Their corners are joined with the least twist.
#[derive(Deserialize, JsonSchema)]
pub struct Loft {
    /// As for `extrude`, in order, each in its own plane. All have the same numbers of edges and holes, but a circle
    /// fits any outline.
    profiles: Vec<ProfileParams>,
    /// Straight from each profile to the next. Default false: a natural cubic spline through them all.
    ruled: Option<bool>,
    #[serde(flatten)]
    maker: Maker,
}

impl Action for Loft {
    const EFFECT: Effect = Effect::MAKES;
    const NEEDS: &'static [OpKind] = &[OpKind::Loft];

    fn example() -> Value {
        let profiles = json!([
            {"outline": {"rectangle": {"min": [-20, -20], "max": [20, 20]}}},
            {"plane": {"origin": [0, 0, 30]}, "outline": {"circle": {"center": [0, 0], "radius": 10}}},
        ]);
        json!([{"action": "loft", "params": {"name": "hood", "profiles": profiles}, "expect": {"bounds_size": [40, 40, 30]}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (frame, mut profiles) = (self.maker.frame(scope)?, Vec::new());
        for (profile, number) in self.profiles.into_iter().zip(1..) {
            profiles.push(profile.resolve(frame, scope).map_err(|error| error.about(format!("profile {number}")))?);
        }
        let solid = matching::loft(&profiles, self.ruled.unwrap_or(false))?;
        self.maker.plan(scope, DVec3::ZERO, |_| solid)
    }
}
