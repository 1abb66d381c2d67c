//! The values that a scenario has kept, and their use in later steps.

use serde_json::{Map, Value, json};

use super::{Finding, formula};

/// The value at a path of keys and indices, such as `entity_states.0.volume`.
pub fn at_path<'a>(root: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(root, child)
}

pub fn child<'a>(parent: &'a Value, key: &str) -> Option<&'a Value> {
    match parent {
        Value::Array(items) => items.get(key.parse::<usize>().ok()?),
        _ => parent.get(key),
    }
}

/// Receipts, and the scenario's own constants, by name.
pub struct Kept(Value);

impl Kept {
    const MAX_REPEATS: u64 = 1_000_000;

    pub fn new(constants: &Map<String, Value>) -> Finding<Self> {
        let mut kept = Self(json!({}));
        for (name, value) in constants {
            kept.keep(name, kept.fill(value)?);
        }
        Ok(kept)
    }

    pub fn keep(&mut self, name: &str, value: Value) {
        self.0[name] = value;
    }

    pub fn get(&self, path: &str) -> Finding<&Value> {
        at_path(&self.0, path).ok_or_else(|| format!("nothing was kept at `@{path}`"))
    }

    /// A formula can name constants but not look into receipts, so that no expected figure comes from a provider.
    pub fn evaluate(&self, text: &str) -> Finding<f64> {
        formula::evaluate(text, &|name| self.0.get(name)?.as_f64())
    }

    /// Replaces each `"@path"`, `"=formula"` and `{"$repeat": item, "times": n}`.
    pub fn fill(&self, template: &Value) -> Finding<Value> {
        Ok(match template {
            Value::String(text) if text.starts_with('@') => self.get(&text[1..])?.clone(),
            Value::String(text) if text.starts_with('=') => json!(self.evaluate(&text[1..])?),
            Value::Array(items) => items.iter().map(|item| self.fill(item)).collect::<Finding<_>>()?,
            Value::Object(fields) if fields.contains_key("$repeat") => {
                let times = template["times"].as_u64().filter(|times| *times <= Self::MAX_REPEATS);
                let times = times.ok_or_else(|| format!("`$repeat` needs `times`, up to {}", Self::MAX_REPEATS))?;
                Value::Array(vec![self.fill(&fields["$repeat"])?; times as usize])
            }
            Value::Object(fields) => {
                let filled = fields.iter().map(|(key, value)| Ok((key.clone(), self.fill(value)?)));
                Value::Object(filled.collect::<Finding<_>>()?)
            }
            plain => plain.clone(),
        })
    }
}
