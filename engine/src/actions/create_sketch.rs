use glam::{DAffine3, DMat3};
use schemars::JsonSchema;
use semloop_contracts::{Body, EntityFacts, OpKind, Result};
use semloop_geometry::sketch::Sketch;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, datum::PlaneParams, nesting, sketching::Work};
use crate::transaction::Scope;

/// Flat curves, placed by constraints. Draw them roughly as they should be: solving keeps that arrangement, or refuses.
/// A region is a `profile`, as {sketch, point}. The `sketch` query gives the result.
#[derive(Deserialize, JsonSchema)]
pub struct CreateSketch {
    name: String,
    /// As for a profile of `extrude`. Default XY.
    plane: Option<PlaneParams>,
    #[serde(flatten)]
    work: Work,
}

impl Action for CreateSketch {
    const EFFECT: Effect = Effect::ADDS;
    const NEEDS: &'static [OpKind] = &[OpKind::Nest];

    fn example() -> Value {
        let curves = json!([
            {"name": "rim", "polyline": {"points": [[0, 0], [38, 1], [2, 28]], "closed": true}},
            {"name": "bore", "circle": {"center": [8, 8], "radius": 3}},
        ]);
        let constraints = json!([
            {"type": "coincident", "of": ["rim.1.start", "origin"]},
            {"type": "horizontal", "of": ["rim.1"]},
            {"type": "angle", "of": ["rim.1", "rim.3"], "degrees": 90},
            {"type": "distance", "of": ["rim.1"], "value": 40, "name": "width"},
            {"type": "distance", "of": ["rim.3"], "value": 30},
            {"type": "fix", "of": ["bore.center"], "at": [10, 10]},
            {"type": "diameter", "of": ["bore"], "value": 8},
        ]);
        let params = json!({"name": "gusset", "curves": curves, "constraints": constraints, "fully_constrained": true});
        json!([{"action": "create_sketch", "params": params}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (name, parent) = (scope.free_name(self.name)?, scope.context());
        let plane = self.plane.unwrap_or_default().resolve_in(parent, scope)?;
        let axes = DMat3::from_cols(plane.x_axis, plane.y_axis() + 0.0, plane.normal);
        let facts = EntityFacts {
            id: scope.new_id()?,
            parent,
            placement: DAffine3::from_mat3_translation(axes, plane.origin),
            properties: nesting::named(Some(name)),
            body: Body::Sketch("".into()),
            native: None,
        };
        self.work.plan(Sketch::default(), facts, scope)
    }
}
