use std::{borrow::Cow, fmt, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Part of every hash, so that fingerprints made under other rules never match by accident.
pub const FINGERPRINT_VERSION: u8 = 1;

/// RFC 8785 JSON. That format writes NaN as `null` and rounds integers past 2^53, so callers refuse both first.
pub fn canonical_json(value: &impl Serialize) -> Vec<u8> {
    serde_jcs::to_vec(value).expect("hashed values are objects and arrays with text keys")
}

/// A BLAKE3 hash, written as 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint(pub [u8; 32]);

impl Fingerprint {
    /// The fingerprint of a value's canonical JSON. `domain` keeps different kinds of value apart.
    pub fn of(domain: &str, value: &impl Serialize) -> Self {
        Self::of_bytes(domain, &canonical_json(value))
    }

    /// The fingerprint of bytes that are canonical already: stored geometry, or other hashes.
    pub fn of_bytes(domain: &str, bytes: &[u8]) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&[FINGERPRINT_VERSION]).update(domain.as_bytes()).update(&[0]).update(bytes);
        Self(hasher.finalize().into())
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&blake3::Hash::from(self.0).to_hex())
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:.12}")
    }
}

impl FromStr for Fingerprint {
    type Err = blake3::HexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        blake3::Hash::from_hex(text).map(|hash| Self(hash.into()))
    }
}

impl Serialize for Fingerprint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&blake3::Hash::from(self.0).to_hex())
    }
}

impl<'de> Deserialize<'de> for Fingerprint {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(|_| de::Error::custom("a fingerprint is 64 hex digits"))
    }
}

impl JsonSchema for Fingerprint {
    fn schema_name() -> Cow<'static, str> {
        "Fingerprint".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "pattern": "^[0-9a-f]{64}$"})
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn spelling_does_not_matter_but_domain_and_value_do() {
        let plain = Fingerprint::of("test", &json!({"a": 1, "b": 0}));
        assert_eq!(plain, Fingerprint::of("test", &json!({"b": -0.0, "a": 1.0})));
        assert_ne!(plain, Fingerprint::of("other", &json!({"a": 1, "b": 0})));
        assert_ne!(plain, Fingerprint::of("test", &json!({"a": 1.000_000_000_000_001, "b": 0})));
        assert_eq!(plain.to_string().parse::<Fingerprint>().unwrap(), plain);
    }
}
