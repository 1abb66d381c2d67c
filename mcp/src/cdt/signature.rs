//! A tool's arguments: their schema, and the checks whose failure is `isError` text.
//!
//! A signature is words of the form `name:type`. A `?` at the end allows null, and `=JSON` gives a default.

use serde_json::{Map, Value, json};

const UNITS: [&str; 6] = ["mm", "cm", "m", "in", "ft", "model"];
const SHORTHANDS: [(&str, &str); 6] = [
    ("U", r#"unit:unit="in""#),
    ("UC", r#"unit:unit="in" coordinate_space:space="active_context""#),
    ("C", "if_context:map?"),
    ("M", "if_match:str?"),
    ("MS", "if_match:map?"),
    ("T", "target_context:object?"),
];

struct Argument {
    name: &'static str,
    kind: &'static str,
    default: Option<Value>,
}

pub struct Signature(Vec<Argument>);

impl Signature {
    pub fn parse(text: &'static str) -> Self {
        let expand =
            |word: &'static str| SHORTHANDS.iter().find(|(short, _)| *short == word).map_or(word, |(_, long)| long);
        let arguments = text.split_whitespace().flat_map(|word| expand(word).split(' ')).map(|word| {
            let (name, kind) = word.split_once(':').expect("an argument has a type");
            match (kind.strip_suffix('?'), kind.split_once('=')) {
                (Some(kind), _) => Argument { name, kind, default: Some(Value::Null) },
                (_, Some((kind, default))) => Argument { name, kind, default: serde_json::from_str(default).ok() },
                _ => Argument { name, kind, default: None },
            }
        });
        Self(arguments.collect())
    }

    pub fn schema(&self) -> Map<String, Value> {
        let properties = self.0.iter().map(|Argument { name, kind, default }| {
            let mut forms = if *kind == "guard" { vec![schema("str"), schema("map")] } else { vec![schema(kind)] };
            forms.extend((*default == Some(Value::Null)).then(|| json!({"type": "null"})));
            let mut whole = if forms.len() == 1 { forms.remove(0) } else { json!({"anyOf": forms}) };
            if let Some(default) = default {
                whole["default"] = default.clone();
            }
            ((*name).to_owned(), whole)
        });
        let required: Vec<_> = self.0.iter().filter(|it| it.default.is_none()).map(|it| it.name).collect();
        let parts = [("type", json!("object")), ("properties", properties.collect()), ("required", json!(required))];
        parts.into_iter().filter(|(_, part)| *part != json!([])).map(|(key, part)| (key.to_owned(), part)).collect()
    }

    /// The arguments in their plain form, with defaults and without nulls. Unknown ones are ignored.
    pub fn read(&self, given: &Value) -> Result<Value, String> {
        let mut plain = Map::new();
        for Argument { name, kind, default } in &self.0 {
            let value = given.get(name).or(default.as_ref()).ok_or_else(|| format!("`{name}` is required"))?;
            if !(value.is_null() && *default == Some(Value::Null)) {
                let value = coerce(kind, value).ok_or_else(|| format!("`{name}` must be {}", describe(kind)))?;
                plain.insert((*name).to_owned(), value);
            }
        }
        Ok(plain.into())
    }
}

fn schema(kind: &str) -> Value {
    match kind {
        "int" => json!({"type": "integer"}),
        "number" => json!({"type": "number"}),
        "bool" => json!({"type": "boolean"}),
        "object" => json!({"type": "object", "additionalProperties": true}),
        "map" => json!({"type": "object", "additionalProperties": {"type": "string"}}),
        "vector" | "direction" | "factors" => schema("number[]"),
        _ => match kind.strip_suffix("[]") {
            Some(item) => json!({"type": "array", "items": schema(item)}),
            None => json!({"type": "string"}),
        },
    }
}

fn describe(kind: &str) -> String {
    match kind {
        "vector" => "3 finite numbers".to_owned(),
        "direction" => "3 finite numbers, not all zero".to_owned(),
        "factors" => "3 finite numbers, none of them zero".to_owned(),
        "unit" => format!("one of {}", UNITS.join(", ")),
        "space" => "active_context".to_owned(),
        "hex32" => "32 lowercase hexadecimal digits".to_owned(),
        "guard" => "a fingerprint, or a map from id to fingerprint".to_owned(),
        _ => format!("of the form {}", schema(kind)),
    }
}

/// A finite number, which may be written as text.
pub fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite())
}

pub fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
}

/// As lax as the Python SDK: numbers, truth values, lists and objects may arrive as text.
fn coerce(kind: &str, value: &Value) -> Option<Value> {
    let parsed = || value.as_str().map_or_else(|| Some(value.clone()), |text| serde_json::from_str(text).ok());
    let text = |fits: fn(&str) -> bool| value.as_str().filter(|text| fits(text)).map(Value::from);
    let zeros = |allowed: usize| {
        let is_fit = |items: &Vec<Value>| items.len() == 3 && items.iter().filter(|it| **it == 0.0).count() <= allowed;
        coerce("number[]", value).filter(|list| list.as_array().is_some_and(is_fit))
    };
    match kind {
        "str" => text(|_| true),
        "unit" => text(|unit| UNITS.contains(&unit)),
        "space" => text(|space| space == "active_context"),
        "hex32" => text(|id| is_hex(id, 32)),
        "number" => number(value).map(Value::from),
        "int" => number(value).filter(|number| number.fract() == 0.0).map(|number| json!(number as i64)),
        "bool" => {
            parsed().and_then(|it| it.as_bool().or(it.as_u64().filter(|n| *n < 2).map(|n| n == 1))).map(Into::into)
        }
        "object" => parsed().filter(Value::is_object),
        "map" => parsed().filter(|map| map.as_object().is_some_and(|map| map.values().all(Value::is_string))),
        "guard" => coerce("map", value).or_else(|| coerce("str", value)),
        "vector" => zeros(3),
        "direction" => zeros(2),
        "factors" => zeros(0),
        _ => parsed()?.as_array()?.iter().map(|item| coerce(kind.strip_suffix("[]")?, item)).collect(),
    }
}
