//! What a scenario needs of a provider.

use std::collections::BTreeSet;

use semloop_contracts::{Descriptor, OpKind};
use semloop_engine::actions;
use serde_json::{Map, Value, json};

use super::{step::Step, values::at_path};

#[derive(Clone, Default)]
pub struct Needs {
    pub actions: BTreeSet<&'static str>,
    /// What the actions need only with the parameters that they have here.
    operations: BTreeSet<OpKind>,
    requires: Map<String, Value>,
    excludes: Map<String, Value>,
}

/// What a provider declares.
pub struct Offer {
    pub descriptor: Descriptor,
    /// The result of `system_capabilities`.
    pub capabilities: Value,
}

impl Offer {
    pub fn has_action(&self, action: &actions::Definition) -> bool {
        self.has("actions", &json!(action.name))
    }

    /// Whether the capability at `path` is `wanted`, or is a list that holds it.
    fn has(&self, path: &str, wanted: &Value) -> bool {
        let descriptor = json!(self.descriptor);
        let found = at_path(&self.capabilities, path).or_else(|| at_path(&descriptor, path));
        found.is_some_and(|found| one_or_many(found).contains(wanted))
    }
}

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn conditions(map: &Map<String, Value>) -> impl Iterator<Item = (&String, &Value)> {
    map.iter().flat_map(|(path, values)| one_or_many(values).iter().map(move |value| (path, value)))
}

impl Needs {
    pub fn new(
        steps: &[Step],
        runs: &[Map<String, Value>],
        requires: Map<String, Value>,
        excludes: Map<String, Value>,
    ) -> Self {
        let mut needs = Self { requires, excludes, ..Self::default() };
        for call in steps.iter().filter_map(Step::call) {
            needs.actions.extend((call.tool.name == "restore").then_some("restore"));
            needs.gather(&call.arguments);
        }
        // A constant can hold a whole step.
        runs.iter().flat_map(Map::values).for_each(|constant| needs.gather(constant));
        let imports_meshes = needs.actions.contains("import_file") && !needs.requires.contains_key("formats");
        needs.operations.extend(imports_meshes.then_some(OpKind::Mesh));
        needs
    }

    fn gather(&mut self, value: &Value) {
        if let Some(action) = value["action"].as_str().and_then(|name| actions::find(name).ok()) {
            self.actions.insert(action.name);
            let has = |key: &str| !value["params"][key].is_null();
            self.operations.extend(has("operation").then_some(OpKind::Combine));
            self.operations.extend((has("counterbore") || has("countersink")).then_some(OpKind::Revolution));
        }
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.gather(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.gather(field)),
            // An argument may be sent as JSON text.
            Value::String(text) if text.starts_with(['[', '{']) => {
                self.gather(&serde_json::from_str(text).unwrap_or_default());
            }
            _ => {}
        }
    }

    /// Why the scenario does not apply, if it does not.
    pub fn unmet_by(&self, offer: &Offer) -> Option<String> {
        let mut used = actions::all().iter().filter(|action| self.actions.contains(action.name));
        if let Some(action) = used.find(|action| !offer.has_action(action)) {
            return Some(format!("needs the action `{}`", action.name));
        }
        if let Some(kind) = self.operations.difference(&offer.descriptor.operations).next() {
            return Some(format!("needs the operation `{kind}`"));
        }
        if let Some((path, value)) = conditions(&self.requires).find(|(path, value)| !offer.has(path, value)) {
            return Some(format!("needs {path}: {value}"));
        }
        let excluded = conditions(&self.excludes).find(|(path, value)| offer.has(path, value));
        excluded.map(|(path, value)| format!("is not for {path}: {value}"))
    }
}
