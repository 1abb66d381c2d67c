//! JSON as people and programs really write it.

use std::{borrow::Cow, collections::HashSet, fmt, io::Read, path::Path};

use semloop_contracts::{
    ErrorKind, Result,
    limits::{MAX_REQUEST_BYTES, MAX_REQUEST_VALUES},
};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

/// Reads a plan or a file of rules. A key given twice is refused, since one of the two would be lost.
/// `$schema`, by which editors find the file's schema, is left out.
pub fn read_json(path: &Path) -> Result<Value> {
    let name = path.display();
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_REQUEST_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| ErrorKind::ModelNotFound.because(format!("{name}: {error}")).with_hint("Check the path."))?;
    if bytes.len() > MAX_REQUEST_BYTES {
        return Err(ErrorKind::ComplexityBudgetExceeded.because(format!("{name} is over {MAX_REQUEST_BYTES} bytes")));
    }
    parse_json(&bytes, name)
}

/// Refuses JSON with too many values, without parsing it. Those in texts count, since a text may be decoded as JSON.
pub fn check_value_count(json: &[u8]) -> Result<()> {
    let mut starts = json.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{'));
    if json.len() > MAX_REQUEST_VALUES && starts.nth(MAX_REQUEST_VALUES).is_some() {
        return Err(ErrorKind::ComplexityBudgetExceeded
            .because(format!("the JSON has more than {MAX_REQUEST_VALUES} values, which is the limit"))
            .with_hint("Send it in several requests. A large mesh goes in a file, for `import_file`."));
    }
    Ok(())
}

pub(crate) fn parse_json(bytes: &[u8], name: impl fmt::Display) -> Result<Value> {
    check_value_count(bytes).map_err(|error| error.about(&name))?;
    let (text, _, garbled) = encoding_rs::UTF_8.decode(bytes);
    if garbled {
        let line = text.lines().position(|line| line.contains('\u{fffd}')).unwrap_or(0) + 1;
        let error = ErrorKind::InvalidArgument.because(format!("{name}: line {line} is not UTF-8 text"));
        return Err(error.with_hint("Save the file as UTF-8."));
    }
    let text = quote_non_finite(&text);
    let parsed = serde_json::from_str::<UniqueKeys>(&text).and_then(|_| serde_json::from_str(&text));
    let mut json: Value = parsed.map_err(|error| {
        ErrorKind::InvalidArgument
            .because(format!("{name} is not valid JSON: {error}"))
            .with_hint("JSON has no comments, trailing commas or single quotes, and gives each key once.")
    })?;
    json.as_object_mut().map(|fields| fields.shift_remove("$schema"));
    Ok(json)
}

/// A plan as text, with a line for each step.
pub fn to_text(plan: &Value) -> String {
    let steps: Vec<_> = plan["steps"].as_array().into_iter().flatten().map(|step| format!("    {step}")).collect();
    format!("{{\n  \"unit\": {},\n  \"steps\": [\n{}\n  ]\n}}\n", plan["unit"], steps.join(",\n"))
}

/// Gives a parameter another value in each step of a plan that sets it. A bare number is in the plan's unit.
pub fn set_parameter(plan: &mut Value, name: &str, value: &str) -> Result<()> {
    let steps = plan.get_mut("steps").and_then(Value::as_array_mut).into_iter().flatten();
    let setters = steps.filter(|step| step["action"] == "set_parameter");
    let (own, others): (Vec<_>, Vec<_>) = setters.partition(|step| step["params"]["name"] == name);
    if own.is_empty() {
        let known = crate::wording::list(others.iter().filter_map(|step| step["params"]["name"].as_str()), 30);
        return Err(ErrorKind::InvalidArgument
            .because(format!("the plan has no parameter `{name}`"))
            .with_hint(format!("Its parameters are: [{known}].")));
    }
    for step in own {
        step["params"]["value"] = value.into();
        step.as_object_mut().map(|fields| fields.shift_remove("unit"));
    }
    Ok(())
}

/// Puts quotes round `NaN`, `Infinity` and numbers too large for a double, which many encoders write although
/// JSON forbids them. The text then parses, and decoding can name the argument that is wrong.
pub fn quote_non_finite(json: &str) -> Cow<'_, str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
    let (bytes, mut at) = (json.as_bytes(), 0);
    let (mut quoted, mut copied) = (String::new(), 0);
    while at < bytes.len() {
        let length = bytes[at..].iter().take_while(|byte| is_word(byte)).count();
        if length > 0 && json[at..at + length].parse::<f64>().is_ok_and(|number| !number.is_finite()) {
            quoted.extend([&json[copied..at], "\"", &json[at..at + length], "\""]);
            copied = at + length;
        } else if bytes[at] == b'"' {
            at += 1;
            while at < bytes.len() && bytes[at] != b'"' {
                at += if bytes[at] == b'\\' { 2 } else { 1 };
            }
        }
        at += length.max(1);
    }
    if copied == 0 { Cow::Borrowed(json) } else { Cow::Owned(quoted + &json[copied..]) }
}

/// Any JSON in which no object repeats a key.
struct UniqueKeys;

impl<'de> Deserialize<'de> for UniqueKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($method:ident($($kind:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $kind)?) -> Result<Self, E> { Ok(self) })*
    };
}

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Self;

    accept!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self, A::Error> {
        let mut seen = HashSet::new();
        while let Some(key) = fields.next_key::<String>()? {
            if let Some(key) = seen.replace(key) {
                return Err(de::Error::custom(format!("the key {key:?} is given twice")));
            }
            fields.next_value::<Self>()?;
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bare_non_finite_numbers_are_quoted() {
        let given = r#"{"é\"NaN": [NaN, -Infinity, 1e999, 1e99, -0.5, true, null, "Infinity"]}"#;
        let wanted = r#"{"é\"NaN": ["NaN", "-Infinity", "1e999", 1e99, -0.5, true, null, "Infinity"]}"#;
        assert_eq!(quote_non_finite(given), wanted);
    }
}
