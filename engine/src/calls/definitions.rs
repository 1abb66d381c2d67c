//! The query about a definition.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use semloop_contracts::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Paging, View, queries::Question};
use crate::request::Target;

/// A definition: its figures in its own frame, what it holds, and its instances, a page at a time.
#[derive(Deserialize, JsonSchema)]
pub struct DefinitionInfo {
    /// A definition's name or id, or any instance of it.
    definition: Target,
    #[serde(flatten)]
    paging: Paging,
}

impl Question for DefinitionInfo {
    fn example() -> Value {
        json!({"definition": "shelf"})
    }
}

impl Call for DefinitionInfo {
    const NAME: &'static str = "definition_info";

    fn run(self, view: &mut View) -> Result<Value> {
        let state = view.refresh()?;
        let (model, document) = (&state.model, view.engine.document());
        let definition = model.definition(&self.definition)?;
        view.entity_fingerprint = Some(model.fingerprint_of(definition));
        let mut members = BTreeMap::<String, usize>::new();
        model.children(definition.id).for_each(|member| *members.entry(member.kind().to_string()).or_default() += 1);
        let (instances, next) = self.paging.by_offset(model.instances(definition.id), |instance| instance.id)?;
        let mut result = json!(model.state(definition, view.unit, &mut |member| document.shape_of(member))?);
        result["members"] = json!(members);
        result["attributes"] = json!(definition.properties.attributes);
        result["geometry_fingerprint"] = json!(model.contents(definition.id).fingerprint);
        result["instance_count"] = json!(model.instances(definition.id).count());
        result["instance_persistent_ids"] = json!(instances);
        result["next_cursor"] = next;
        Ok(result)
    }
}
