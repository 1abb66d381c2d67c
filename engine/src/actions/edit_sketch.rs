use schemars::JsonSchema;
use semloop_contracts::{OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Effect, Plan,
    create_sketch::CreateSketch,
    sketching::{Amount, Work},
};
use crate::{model::sketch, request::Target, transaction::Scope};

/// Changes a sketch. Solids that were made from it stay as they are: for those to follow, give its dimensions
/// parameters and use `set_parameter`. The keys act in the order listed.
#[derive(Deserialize, JsonSchema)]
pub struct EditSketch {
    target: Target,
    /// By name.
    remove_constraints: Option<Vec<String>>,
    /// By name, with their parts and the constraints on them.
    remove_curves: Option<Vec<String>>,
    /// New values for dimensions that the sketch has.
    dimensions: Option<Vec<Dimension>>,
    #[serde(flatten)]
    work: Work,
}

#[derive(Deserialize, JsonSchema)]
struct Dimension {
    name: String,
    #[serde(flatten)]
    amount: Amount,
}

impl Action for EditSketch {
    const EFFECT: Effect = Effect::RESHAPES;
    const NEEDS: &'static [OpKind] = &[OpKind::Nest];

    fn example() -> Value {
        let params = json!({
            "target": "gusset",
            "dimensions": [{"name": "width", "value": 60}],
            "edits": [{"fillet": {"name": "heel", "of": ["rim.1", "rim.3"], "radius": 4}}],
        });
        json!([CreateSketch::example()[0], {"action": "edit_sketch", "params": params}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let target = scope.entity(&self.target)?;
        let mut sketch = sketch::read(&target)?;
        self.remove_constraints.iter().flatten().try_for_each(|name| sketch.remove_constraint(name))?;
        self.remove_curves.iter().flatten().try_for_each(|name| sketch.remove_curve(name))?;
        for Dimension { name, amount } in self.dimensions.into_iter().flatten() {
            let value =
                amount.resolve(sketch.dimension(&name)?, **scope).map_err(|it| it.about(format!("`{name}`")))?;
            value.into_iter().for_each(|value| sketch.set_dimension(&name, value));
        }
        self.work.plan(sketch, target.facts().clone(), scope)
    }
}
