use std::f64::consts::TAU;

use schemars::JsonSchema;
use semloop_contracts::{OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    figure::{self, Circle, Form, Grouping},
};
use crate::transaction::Scope;

/// A regular polygon's face and edges. Its corners lie on the circle.
#[derive(Deserialize, JsonSchema)]
pub struct CreatePolygon {
    #[serde(flatten)]
    circle: Circle,
    #[schemars(range(min = 3))]
    sides: usize,
    #[serde(flatten)]
    grouping: Grouping,
}

impl Action for CreatePolygon {
    const EFFECT: Effect = Effect::ADDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Loose, OpKind::Nest];

    fn example() -> Value {
        let params = json!({"center": [0, 0, 0], "radius": 10, "sides": 12, "name": "tile"});
        json!([{"action": "create_polygon", "params": params, "expect": {"area": 300}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        figure::check_count("sides", self.sides)?;
        let (sides, radius) = (self.sides as f64, self.circle.radius(scope)?);
        let area = sides / 2.0 * radius * radius * (TAU / sides).sin();
        self.circle.chords([0.0, 360.0], self.sides, Form::Filled(area), scope)?.plan(self.grouping, scope)
    }
}
