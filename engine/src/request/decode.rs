//! Strict decoding of arguments, led by their schema, so that an error can name the place and the remedy.

use std::fmt;

use semloop_contracts::{Error, ErrorKind, Result};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::schema::{MARK, marked_key, outline};
use crate::{
    expression::{Expression, Measure},
    wording,
};

/// Where a value stands in the request.
#[derive(Clone, Copy)]
enum Place<'a> {
    Root(&'a str),
    Key(&'a Place<'a>, &'a str),
    Index(&'a Place<'a>, usize),
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root(name) => f.write_str(name),
            Self::Key(Self::Root(_), key) => f.write_str(key),
            Self::Key(parent, key) => write!(f, "{parent}.{key}"),
            Self::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}

impl Place<'_> {
    fn pointer(&self) -> String {
        match self {
            Self::Root(_) => String::new(),
            Self::Key(parent, key) => format!("{}/{}", parent.pointer(), key.replace('~', "~0").replace('/', "~1")),
            Self::Index(parent, index) => format!("{}/{index}", parent.pointer()),
        }
    }
}

/// Where some arguments have expressions and entities, as JSON pointers.
#[derive(Default)]
pub(crate) struct Slots {
    pub expressions: Vec<ExpressionSlot>,
    pub targets: Vec<String>,
}

pub(crate) struct ExpressionSlot {
    pub pointer: String,
    /// As messages name it.
    pub place: String,
    pub expression: Expression,
    pub measure: Measure,
    pub is_count: bool,
}

/// Brings `value` to its plain form. With a `measure`, or under a schema's mark, an expression may stand for a number.
pub(crate) fn survey(value: &mut Value, schema: &Value, name: &str, measure: Option<Measure>) -> Result<Slots> {
    let mut slots = Slots::default();
    conform(value, schema, Place::Root(name), measure, &mut slots).map(|()| slots)
}

/// Decodes what is in its plain form.
pub(crate) fn decode_plain<T: DeserializeOwned>(value: &Value, name: &str) -> Result<T> {
    T::deserialize(value).map_err(|error| ErrorKind::InvalidArgument.because(format!("{name}: {error}")))
}

/// Brings `value` to its plain form and decodes it. `name` is what messages call the whole.
///
/// In the plain form, JSON that arrived as text is decoded and null keys are gone.
pub fn decode<T: DeserializeOwned>(value: &mut Value, schema: &Value, name: &str) -> Result<T> {
    survey(value, schema, name, None)?;
    decode_plain(value, name)
}

/// The expression that text is, where a number belongs. `NaN` and its like are bad numbers, not parameters.
fn expression_slot(text: &str, branches: &[Value], place: Place, measure: Measure) -> Option<Result<ExpressionSlot>> {
    let branch = branches.iter().find(|branch| branch["type"] == "number" || branch["type"] == "integer")?;
    if text.parse::<f64>().is_ok_and(|number| !number.is_finite()) || text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    let is_count = branch["type"] == "integer";
    let measure = if is_count { Measure::Number } else { marked(branch).unwrap_or(measure) };
    let slot = |expression| ExpressionSlot {
        pointer: place.pointer(),
        place: place.to_string(),
        expression,
        measure,
        is_count,
    };
    Some(Expression::parse(text).map(slot).map_err(|error| error.about(format!("`{place}`"))))
}

fn marked(schema: &Value) -> Option<Measure> {
    Measure::deserialize(schema.get(MARK)?).ok()
}

fn conform(value: &mut Value, schema: &Value, place: Place, measure: Option<Measure>, slots: &mut Slots) -> Result<()> {
    let measure = marked(schema).or(measure);
    slots.targets.extend((schema[MARK] == "entity").then(|| place.pointer()));
    let branches = schema["anyOf"].as_array().map_or(std::slice::from_ref(schema), Vec::as_slice);
    let fits = |value: &Value| branches.iter().any(|branch| has_type(value, branch));
    if let Value::String(text) = value {
        let structured = text.trim_start().starts_with(['{', '[']);
        if let Ok(parsed) = serde_json::from_str(text)
            && (structured || !fits(value))
            && fits(&parsed)
        {
            *value = parsed;
        }
    }
    let candidates = branches.iter().filter(|branch| has_type(value, branch));
    let Some(branch) = candidates.rev().max_by_key(|branch| likeness(value, branch)) else {
        let slot = value.as_str().zip(measure).and_then(|(text, it)| expression_slot(text, branches, place, it));
        return slot.ok_or_else(|| mismatch(value, schema, place))?.map(|slot| slots.expressions.push(slot));
    };
    let measure = marked(branch).or(measure);
    slots.targets.extend((branch[MARK] == "entity").then(|| place.pointer()));
    let several_objects = branches.iter().filter(|branch| branch["type"] == "object").count() > 1;
    if value.is_object() && several_objects && likeness(value, branch) == 0 {
        return Err(mismatch(value, schema, place));
    }
    match value {
        Value::Object(fields) => conform_object(fields, branch, place, measure, slots),
        Value::Array(items) => {
            let count = items.len() as u64;
            let (least, most) = (branch["minItems"].as_u64(), branch["maxItems"].as_u64());
            if least.is_some_and(|least| count < least) || most.is_some_and(|most| count > most) {
                let wanted = if least == most { "exactly" } else { "at least" };
                let message = format!("`{place}` has {count} items, and needs {wanted} {}", least.unwrap_or(0));
                return Err(ErrorKind::InvalidArgument.because(message));
            }
            let schema = &branch["items"];
            let is_step = matches!(place, Place::Key(Place::Root(_), "steps"));
            items.iter_mut().enumerate().try_for_each(|(at, item)| {
                let result = conform(item, schema, Place::Index(&place, at), measure, slots);
                result.map_err(|error| if is_step { error.at_step(at + 1) } else { error })
            })
        }
        Value::Number(number) => {
            let figure = number.as_f64().unwrap_or_default();
            let outside = |key: &str, beyond: fn(&f64, &f64) -> bool| {
                branch[key].as_f64().filter(|limit| beyond(&figure, limit)).map(wording::number)
            };
            let broken = (outside("minimum", f64::lt).map(|limit| format!("at least {limit}")))
                .or_else(|| outside("maximum", f64::gt).map(|limit| format!("at most {limit}")));
            if let Some(range) = broken {
                return Err(ErrorKind::InvalidArgument.because(format!("`{place}` must be {range}, not {number}")));
            }
            if branch["type"] == "integer" && number.is_f64() {
                *value = Value::from(figure as i64);
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

fn conform_object(
    fields: &mut Map<String, Value>,
    schema: &Value,
    place: Place,
    measure: Option<Measure>,
    slots: &mut Slots,
) -> Result<()> {
    for (key, value) in fields.iter_mut() {
        match (schema["properties"].get(key), &schema["additionalProperties"]) {
            (Some(_), _) if value.is_null() => {}
            (None, Value::Bool(false)) => return Err(unknown_key(key, schema, place)),
            (None, Value::Bool(true)) => {}
            (Some(inner), _) | (None, inner) => conform(value, inner, Place::Key(&place, key), measure, slots)?,
        }
    }
    fields.retain(|key, value| !value.is_null() || schema["properties"].get(key).is_none());
    let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    match required.find(|key| !fields.contains_key(*key)) {
        None => Ok(()),
        Some(key) => {
            let message = format!("`{place}` needs `{key}`: {}", outline(&schema["properties"][key]));
            Err(ErrorKind::InvalidArgument.because(message).with_hint(keys_hint(schema, place)))
        }
    }
}

fn has_type(value: &Value, schema: &Value) -> bool {
    if let Some(choices) = schema["enum"].as_array() {
        return choices.contains(value);
    }
    match schema["type"].as_str() {
        Some("object") => value.is_object(),
        Some("array") => value.is_array(),
        Some("string") => value.is_string(),
        Some("boolean") => value.is_boolean(),
        Some("number") => value.is_number(),
        Some("integer") => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        _ => true,
    }
}

/// How many of an object's keys this branch knows.
fn likeness(value: &Value, schema: &Value) -> usize {
    value.as_object().map_or(0, |fields| fields.keys().filter(|key| schema["properties"].get(key).is_some()).count())
}

fn mismatch(value: &Value, schema: &Value, place: Place) -> Error {
    let wanted = match outline(schema).as_str() {
        "number" => "a finite number".to_owned(),
        "integer" => "a whole number".to_owned(),
        "string" => "text".to_owned(),
        "boolean" => "true or false".to_owned(),
        other => wording::excerpt(other, 700),
    };
    let given = wording::excerpt(&value.to_string(), 80);
    ErrorKind::InvalidArgument.because(format!("`{place}` must be {wanted}, not {given}"))
}

fn unknown_key(key: &str, schema: &Value, place: Place) -> Error {
    let known = schema["properties"].as_object().into_iter().flat_map(|known| known.keys().map(String::as_str));
    let guess = wording::did_you_mean(key, known);
    let message = format!("`{place}` has no key `{}`{guess}", wording::excerpt(key, 80));
    ErrorKind::InvalidArgument.because(message).with_hint(keys_hint(schema, place))
}

fn keys_hint(schema: &Value, place: Place) -> String {
    let keys = schema["properties"].as_object().into_iter().flat_map(Map::keys).map(|key| marked_key(schema, key));
    match wording::list(keys, 40) {
        keys if keys.is_empty() => format!("`{place}` takes no keys."),
        keys => format!("`{place}` takes: {keys} (? marks what is optional). `help` has an example."),
    }
}
