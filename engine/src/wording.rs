//! Figures and lists as they read in a message.

use std::fmt::Display;

use serde_json::Value;

/// Seven significant digits, without an exponent at everyday sizes.
pub fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.6e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-6..1e15).contains(&rounded.abs()) {
        (rounded + 0.0).to_string()
    } else {
        format!("{rounded:e}")
    }
}

pub fn point(coordinates: [f64; 3]) -> String {
    format!("[{}]", coordinates.map(number).join(", "))
}

/// A figure from a check or a diff.
pub fn value(value: &Value) -> String {
    match value {
        Value::Number(figure) => figure.as_f64().map_or_else(|| figure.to_string(), number),
        Value::Array(items) => format!("[{}]", items.iter().map(self::value).collect::<Vec<_>>().join(", ")),
        Value::Object(range) => match (range.get("min").map(self::value), range.get("max").map(self::value)) {
            (Some(min), Some(max)) => format!("{min} to {max}"),
            (Some(min), None) => format!("at least {min}"),
            (None, Some(max)) => format!("at most {max}"),
            (None, None) => value.to_string(),
        },
        Value::Null => "none".to_owned(),
        Value::Bool(_) | Value::String(_) => value.to_string(),
    }
}

/// The first `most` items, with commas between.
pub fn list(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut words: Vec<String> = items.into_iter().take(most + 1).map(|item| item.to_string()).collect();
    if words.len() > most {
        words[most] = "…".to_owned();
    }
    words.join(", ")
}

/// At most `most` characters of a text that came from outside.
pub fn excerpt(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The end of a message about a mistaken name: a guess at the right one, or nothing.
pub fn did_you_mean<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(wrong, known).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}

/// The known name that a mistaken one most likely meant.
pub fn nearest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = excerpt(wrong, 200).to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let contained = wrong.len() >= 3 && name.len() >= 3 && (name.contains(&wrong) || wrong.contains(&name));
        strsim::normalized_damerau_levenshtein(&wrong, &name) + if contained { 0.4 } else { 0.0 }
    };
    let scored = known.into_iter().map(|name| (likeness(name), name));
    scored.filter(|(score, _)| *score >= 0.55).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}
