//! One step of a scenario, with its shorthands spelled out.

use std::path::{Component, Path};

use semloop_contracts::ErrorKind;
use semloop_mcp::{Tool, tools};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Finding;

#[derive(Clone)]
pub enum Step {
    Call(Box<Call>),
    /// Puts a text file in the root.
    Write {
        file: String,
        text: String,
    },
    /// Closes the engine, and opens its document again.
    Restart,
}

#[derive(Clone)]
pub struct Call {
    pub tool: &'static Tool,
    pub arguments: Value,
    pub wanted: Wanted,
}

/// What a step says about its receipt.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    /// The kind of the error. Without it the call must succeed.
    pub refused: Option<ErrorKind>,
    /// Values at paths in the receipt.
    pub receipt: Option<Value>,
    /// The same, from a read's `result` or a mutation's first entity state.
    pub gives: Option<Value>,
    #[serde(default)]
    pub faceted: bool,
    pub max_stated_error: Option<f64>,
    /// A name under which later steps find the receipt.
    pub keep: Option<String>,
}

impl Step {
    pub fn parse(written: &Value) -> Finding<Self> {
        let mut fields = written.as_object().ok_or("a step is an object")?.clone();
        let has = |key| written.get(key).is_some();
        if has("write") {
            return Self::write(written).filter(|_| fields.len() == 2).ok_or_else(|| {
                "`write` takes a relative path without `..`, and `lines`, which is a list of text".to_owned()
            });
        }
        if *written == json!({"restart": true}) {
            return Ok(Self::Restart);
        }
        let wanted = take(&mut fields, &["refused", "receipt", "gives", "faceted", "max_stated_error", "keep"]);
        let wanted = Wanted::deserialize(Value::Object(wanted)).map_err(|error| error.to_string())?;
        let name = match fields.shift_remove("tool") {
            Some(name) => name,
            None if has("action") => json!("execute_geometry"),
            None if has("steps") => json!("execute_transaction"),
            None if has("target") => json!("get_entity_state"),
            None => return Err("a step needs `tool`, `action`, `steps`, `target`, `use`, `write` or `restart`".into()),
        };
        let tool = tools().iter().find(|tool| name == tool.name).ok_or_else(|| format!("there is no tool {name}"))?;
        let arguments = match fields.shift_remove("arguments") {
            None => Value::Object(fields),
            Some(arguments) if fields.is_empty() => arguments,
            Some(_) => return Err("give the arguments in `arguments` or beside `tool`, not both".to_owned()),
        };
        Ok(Self::Call(Box::new(Call { tool, arguments, wanted })))
    }

    fn write(written: &Value) -> Option<Self> {
        let file = written["write"].as_str()?;
        let lines = written["lines"].as_array()?.iter().map(|line| Some(format!("{}\n", line.as_str()?)));
        let stays_inside = Path::new(file).components().all(|part| matches!(part, Component::Normal(_)));
        stays_inside.then_some(Self::Write { file: file.to_owned(), text: lines.collect::<Option<_>>()? })
    }

    pub fn call(&self) -> Option<&Call> {
        if let Self::Call(call) = self { Some(call) } else { None }
    }

    /// A few words that say which step this is.
    pub fn title(&self) -> &str {
        match self {
            Self::Call(call) => call.arguments["action"].as_str().unwrap_or(call.tool.name),
            Self::Write { .. } => "write",
            Self::Restart => "restart",
        }
    }
}

fn take(fields: &mut Map<String, Value>, keys: &[&str]) -> Map<String, Value> {
    keys.iter().filter_map(|key| fields.shift_remove_entry(*key)).collect()
}
