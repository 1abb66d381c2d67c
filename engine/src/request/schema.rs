//! Schemas of request types, in the plain subset of JSON Schema that every MCP client accepts.

use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::{Map, Value, json};

/// The keyword by which a type says what it holds: an `entity`, or numbers of some `Measure`, for which expressions may
/// then stand. It is for decoding, and is not published.
pub(super) const MARK: &str = "x-holds";

/// The schema of `T`, with no references, no lists of types and no nulls. Unknown keys are forbidden.
pub fn schema_of<T: JsonSchema>() -> Value {
    let mut schema = marked_schema_of::<T>();
    visit(&mut schema, &mut |keywords| _ = keywords.shift_remove(MARK));
    schema
}

/// Lets text stand for every number in a schema, for those who check a request before they send it.
pub fn allow_expressions(schema: &mut Value) {
    let is_number = |schema: &Value| schema["type"] == "number" || schema["type"] == "integer";
    if let Some(branches) = schema.get_mut("anyOf").and_then(Value::as_array_mut) {
        if branches.iter().any(is_number) && branches.iter().all(|branch| branch["type"] != "string") {
            branches.push(json!({"type": "string"}));
        }
        return branches.iter_mut().filter(|branch| !is_number(branch)).for_each(allow_expressions);
    }
    if is_number(schema) {
        let description = schema.as_object_mut().and_then(|keywords| keywords.shift_remove_entry("description"));
        let choice = ("anyOf".to_owned(), json!([schema.take(), {"type": "string"}]));
        return *schema = Value::Object(description.into_iter().chain([choice]).collect());
    }
    schema.get_mut("items").into_iter().for_each(allow_expressions);
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    properties.into_iter().flat_map(Map::values_mut).for_each(allow_expressions);
}

fn visit(schema: &mut Value, change: &mut impl FnMut(&mut Map<String, Value>)) {
    match schema {
        Value::Object(keywords) => {
            change(keywords);
            keywords.values_mut().for_each(|inner| visit(inner, change));
        }
        Value::Array(items) => items.iter_mut().for_each(|inner| visit(inner, change)),
        _ => {}
    }
}

pub(crate) fn marked_schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        })
        .with_transform(RecursiveTransform(simplify));
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

fn simplify(schema: &mut Schema) {
    let Some(object) = schema.as_object_mut() else { return };
    if let Some(Value::Array(mut branches)) = object.shift_remove("anyOf").or_else(|| object.shift_remove("oneOf")) {
        branches.retain(|branch| branch["type"] != "null");
        if let [Value::Object(only)] = &mut branches[..] {
            for (key, value) in std::mem::take(only) {
                object.entry(key).or_insert(value);
            }
            return simplify(schema);
        }
        object.insert("anyOf".to_owned(), branches.into());
    }
    if let Some(Value::Array(types)) = object.get("type") {
        let only = types.iter().find(|name| *name != "null").cloned().unwrap_or_default();
        object.insert("type".to_owned(), only);
    }
    if let Some(Value::Array(choices)) = object.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(only) = object.shift_remove("const") {
        object.insert("enum".to_owned(), json!([only]));
    }
    if let Some(Value::String(description)) = object.get_mut("description") {
        *description = description.split_whitespace().collect::<Vec<_>>().join(" ");
    }
    object.retain(|key, value| !(key == "format" || key == "title" || value.is_null()));
    if object.get("type").is_some_and(|name| name == "object") && !object.contains_key("additionalProperties") {
        object.entry("properties").or_insert(json!({}));
        object.insert("additionalProperties".to_owned(), json!(false));
    }
}

/// A schema in a line, such as `{min: [number, number], corner_radius?: number}`.
pub fn outline(schema: &Value) -> String {
    let join = |parts: Vec<String>, between: &str| parts.join(between);
    if let Some(branches) = schema["anyOf"].as_array() {
        return join(branches.iter().map(outline).collect(), " | ");
    }
    if let Some(choices) = schema["enum"].as_array() {
        return join(choices.iter().map(Value::to_string).collect(), " | ");
    }
    if let Some(properties) = schema["properties"].as_object() {
        let field = |(key, inner)| format!("{}: {}", marked_key(schema, key), outline(inner));
        return format!("{{{}}}", join(properties.iter().map(|(key, inner)| field((key, inner))).collect(), ", "));
    }
    match (schema["type"].as_str(), schema["maxItems"].as_u64()) {
        (Some("array"), Some(count @ ..=3)) if schema["minItems"] == count => {
            format!("[{}]", join(vec![outline(&schema["items"]); count as usize], ", "))
        }
        (Some("array"), Some(count)) if schema["minItems"] == count => {
            format!("[{count} × {}]", outline(&schema["items"]))
        }
        (Some("array"), _) => format!("[{}, …]", outline(&schema["items"])),
        (name, _) => name.unwrap_or("any").to_owned(),
    }
}

/// A key of an object, with `?` after it if it may be left out.
pub fn marked_key(object: &Value, key: &str) -> String {
    let required = object["required"].as_array().is_some_and(|keys| keys.iter().any(|required| required == key));
    if required { key.to_owned() } else { format!("{key}?") }
}
