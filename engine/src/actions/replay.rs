use schemars::JsonSchema;
use semloop_contracts::{OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Inner, Plan};
use crate::{recipe::Role, transaction::Scope};

/// Builds another document's recipe in this empty one. The two may have different providers. Each entity keeps its id,
/// and must measure what it does there.
#[derive(Deserialize, JsonSchema)]
pub struct Replay {
    /// A .semloop document, relative to the root folder.
    file: String,
}

impl Action for Replay {
    const EFFECT: Effect = Effect::ADDS;
    const NEEDS: &'static [OpKind] = &[];
    const ROLE: Role = Role::Unrecorded;

    fn example() -> Value {
        json!([{"action": "replay", "params": {"file": "draft.semloop"}}])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        let source = scope.root().snapshot(&self.file, scope.document())?;
        Ok(Plan { inner: Some(Inner::Replay(Box::new(source))), ..Plan::default() })
    }
}
