use schemars::JsonSchema;
use semloop_contracts::{Body, OpKind, Result};
use semloop_geometry::loose;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    loose_edit::{self, Draft},
};
use crate::{request::Target, transaction::Scope};

/// Swaps a loose face's front and back.
#[derive(Deserialize, JsonSchema)]
pub struct ReverseFace {
    target: Target,
}

impl Action for ReverseFace {
    const EFFECT: Effect = Effect::TOGGLES;
    const NEEDS: &'static [OpKind] = &[OpKind::Loose];

    fn example() -> Value {
        let params = json!({"target": "$floor"});
        json!([loose_edit::example_face(), {"action": "reverse_face", "params": params, "expect": {"area": 800}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let (entity, face) = loose_edit::face(&self.target, scope)?;
        let mut draft = Draft::near(entity.parent, None, scope);
        draft.load(&entity, scope);
        draft.network.set_face(entity.id, face.loops.iter().map(|points| loose::reversed(points)).collect());
        draft.lower(vec![entity.id], scope, move |drawn, scope| {
            let turned = drawn.iter().find_map(|it| if let Body::Face(face) = &it.body { Some(face) } else { None });
            scope.checks().holds("reversed", turned.is_some_and(|it| it.normal().abs_diff_eq(-face.normal(), 1e-6)));
            loose_edit::check_size("area", [face.area(), turned.map_or(0.0, |it| it.area())], 0.0, 2, scope);
        })
    }
}
