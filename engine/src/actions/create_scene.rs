use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan, set_camera::SetCamera};
use crate::{recipe::Role, request::check_label, transaction::Scope};

/// Saves a view under a name. `render_view` and `model_export` take it as `scene`.
#[derive(Deserialize, JsonSchema)]
pub struct CreateScene {
    name: String,
    /// As for `set_camera`. Default: the camera as it is.
    camera: Option<SetCamera>,
}

impl Action for CreateScene {
    const EFFECT: Effect = Effect::ADDS_NAMED;
    const NEEDS: &'static [OpKind] = &[];
    const ROLE: Role = Role::Unrecorded;

    fn example() -> Value {
        let params = json!({"name": "entrance", "camera": {"eye": [0, -5000, 1600], "target": [0, 0, 1600]}});
        json!([{"action": "create_scene", "params": params}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        check_label("name", &self.name)?;
        let camera = self.camera.map_or(Ok(scope.camera()), |camera| camera.resolve(scope))?;
        let mut tables = scope.model().tables().clone();
        if tables.scenes.insert(self.name.clone(), camera).is_some() {
            return Err(ErrorKind::AlreadyExists
                .because(format!("there is a scene named {:?}", self.name))
                .with_hint("Choose another name, or use `remove_scene` first."));
        }
        Ok(Plan { tables: Some(tables), ..Plan::default() })
    }
}
