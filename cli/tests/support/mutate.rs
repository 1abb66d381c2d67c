//! Small random changes to bytes and to JSON.

use fastrand::Rng;
use serde_json::{Value, json};

/// The edges of the integer types, of doubles, of angles and of the stated limits.
const NUMBERS: &str = "0 -0.0 1 -1 2 3 0.5 7 90 -90 180 360 89.9999 179.9999 359.9999 255 256 1000 1e-3 0.0011 0.002 \
    1e-4 1e-7 1e-12 1e-160 1e-300 5e-324 99999.5 4999999.5 9999999 1e7 -1e7 1e12 1e39 1e155 1e300 -1e300 \
    1.7976931348623157e308 2147483647 2147483648 4294967295 4294967296 9223372036854775807 -9223372036854775808 \
    18446744073709551615";

#[rustfmt::skip]
const TEXTS: &[&str] = &[
    "", " ", "0", "-1", "1", "4294967295", "99999999999999999999", "NaN", "Infinity", "1/0", "10^400", "sqrt(-1)", "2 in",
    "$", "$x", "$x.0", "$.1", ".", "a.", "a.0", "a..b", "a/b", "\0", "\n", "é", "𝔸", "\u{202e}", "<&\"'>", "%s{}", "[]", "{}",
    "null", "center", "next", "origin", "x", "z", "ft", "m", "union", "difference", "intersect",
];

#[rustfmt::skip]
const SCRAPS: &[&[u8]] = &[
    b"\0", b"\xff", b"\xc3", "é".as_bytes(), "\u{feff}".as_bytes(), b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\xc0\x7f",
    b"\r", b"\n", b" ", b"\\", b"\"", b"\\ud800", b"-", b"+", b".", b",", b"/", b"#", b"(", b")", b"^", b"e", b"[", b"]", b"{", b"}",
    b"<", b">", b"&", b"&#0;", b"<![CDATA[", b"<!DOCTYPE a [", b"NaN", b"inf", b"1e999", b"0e-2147483648",
];

pub fn pick<'a, T>(random: &mut Rng, items: &'a [T]) -> &'a T {
    &items[random.usize(..items.len())]
}

fn number(random: &mut Rng) -> &'static str {
    let all: Vec<_> = NUMBERS.split_whitespace().collect();
    all[random.usize(..all.len())]
}

/// One to three changes.
pub fn bytes(random: &mut Rng, seed: &[u8]) -> Vec<u8> {
    let mut bytes = seed.to_vec();
    for _ in 0..*pick(random, &[1, 1, 2, 3]) {
        let at = random.usize(..=bytes.len());
        let end = bytes.len().min(at + *pick(random, &[1, 1, 4, 12, 50, 400]));
        let is_numeric = |byte: &u8| byte.is_ascii_digit() || b"-.".contains(byte);
        let (range, new): (_, Vec<u8>) = match random.u8(..16) {
            0 => (at..bytes.len(), Vec::new()),
            1 | 2 => (at..end, Vec::new()),
            3 => (at..at, bytes[at..end].repeat(*pick(random, &[1, 2, 200]))),
            4 => (at..at, pick(random, SCRAPS).repeat(*pick(random, &[1, 1, 1, 2000]))),
            5 | 6 => {
                let scrap = pick(random, SCRAPS);
                (at..bytes.len().min(at + scrap.len()), scrap.to_vec())
            }
            7 => (at..end, bytes.iter().skip(random.usize(..=bytes.len())).take(end - at).copied().collect()),
            8..=10 => (at..bytes.len().min(at + 1), vec![bytes.get(at).unwrap_or(&0) ^ (1 << random.u8(..8))]),
            _ => {
                let start = at + bytes[at..].iter().take_while(|byte| !is_numeric(byte)).count();
                (
                    start..start + bytes[start..].iter().take_while(|byte| is_numeric(byte)).count(),
                    number(random).into(),
                )
            }
        };
        bytes.splice(range, new);
    }
    bytes
}

/// One to three changes, most of which keep the type of what they change, so that they get past decoding.
pub fn json(random: &mut Rng, seed: &Value) -> Value {
    let (mut mutant, mut places) = (seed.clone(), Vec::new());
    list_places(seed, String::new(), &mut places);
    for _ in 0..*pick(random, &[1, 1, 1, 2, 2, 3]) {
        let (place, old) = pick(random, &places);
        let kin: Vec<_> = places.iter().filter(|(_, it)| size_of_kind(it) == size_of_kind(old)).collect();
        let new = match random.u8(..10) {
            0 => stranger(random, old),
            1 | 2 => pick(random, &kin).1.clone(),
            _ => changed(random, old),
        };
        if let Some(slot) = mutant.pointer_mut(place) {
            *slot = new;
        }
    }
    mutant
}

fn size_of_kind(value: &Value) -> (std::mem::Discriminant<Value>, usize) {
    (std::mem::discriminant(value), value.as_array().map_or(0, Vec::len))
}

fn list_places<'a>(value: &'a Value, pointer: String, places: &mut Vec<(String, &'a Value)>) {
    match value {
        Value::Array(items) => (0..).zip(items).for_each(|(at, it)| list_places(it, format!("{pointer}/{at}"), places)),
        Value::Object(fields) => {
            fields.iter().for_each(|(key, it)| list_places(it, format!("{pointer}/{key}"), places))
        }
        _ => {}
    }
    places.push((pointer, value));
}

fn stranger(random: &mut Rng, old: &Value) -> Value {
    let (number, text) = (number(random).parse::<Value>().unwrap(), json!(pick(random, TEXTS)));
    let all = [json!(null), json!(true), json!([]), json!({}), json!([old]), json!(old.to_string()), number, text];
    pick(random, &all).clone()
}

fn changed(random: &mut Rng, old: &Value) -> Value {
    match (old, random.u8(..6)) {
        (Value::Bool(truth), _) => json!(!truth),
        (Value::Number(whole), 0) if whole.is_i64() => {
            json!(whole.as_i64().unwrap().saturating_add(random.i64(-2..=2)))
        }
        (Value::Number(_), 0 | 1) => scaled(old, *pick(random, &[-1.0, 0.5, 2.0, 1.0 + 1e-9, 1.0 - 1e-5, 1e-3, 1e3])),
        (Value::Number(_), _) => number(random).parse().unwrap(),
        (Value::String(text), 0 | 1) => json!(String::from_utf8_lossy(&bytes(random, text.as_bytes()))),
        (Value::String(text), 2) => json!(format!("{text}{}", "é".repeat(*pick(random, &[1, 120, 30_000])))),
        (Value::String(_), _) => json!(pick(random, TEXTS)),
        (Value::Array(_) | Value::Object(_), 0 | 1) => {
            scaled(old, *pick(random, &[0.0, -1.0, 1e-200, 1e-4, 1e5, 1e200]))
        }
        (Value::Array(items), choice) if !items.is_empty() => {
            let (mut items, at) = (items.clone(), random.usize(..items.len()));
            match choice {
                2 => drop(items.remove(at)),
                3 => items.insert(at, items[at].clone()),
                4 => items.truncate(at),
                _ => random.shuffle(&mut items),
            }
            items.into()
        }
        (Value::Object(fields), _) if !fields.is_empty() => {
            let gone = random.usize(..fields.len());
            fields.clone().into_iter().enumerate().filter(|(at, _)| *at != gone).map(|(_, field)| field).collect()
        }
        _ => stranger(random, old),
    }
}

/// With each number in it multiplied.
fn scaled(value: &Value, factor: f64) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64().unwrap() * factor),
        Value::Array(items) => items.iter().map(|item| scaled(item, factor)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, item)| (key.clone(), scaled(item, factor))).collect(),
        other => other.clone(),
    }
}
