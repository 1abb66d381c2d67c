//! Files of exact geometry, which only a host can read and write.

use std::{borrow::Cow, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use glam::DAffine3;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Measures;

/// Bytes, which JSON carries as Base64.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blob(pub Vec<u8>);

impl Serialize for Blob {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Blob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map(Self).map_err(de::Error::custom)
    }
}

impl JsonSchema for Blob {
    fn schema_name() -> Cow<'static, str> {
        "Blob".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "contentEncoding": "base64"})
    }
}

/// A shape in a host's own form, as in [`crate::Shape::native`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ExactShape {
    pub native: Blob,
    /// In the shape's own frame.
    pub measures: Measures,
    /// The volume that the file's author recorded in it, in cubic millimetres.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recorded_volume: Option<f64>,
}

/// One appearance of a shape in a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ExactPart {
    pub name: Option<String>,
    /// An index into the file's `shapes`.
    pub shape: usize,
    #[schemars(with = "[f64; 12]")]
    pub placement: DAffine3,
}

/// What a file holds, with any assembly flattened.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ExactFile {
    pub shapes: Vec<Arc<ExactShape>>,
    pub parts: Vec<ExactPart>,
    /// What was left out or mended on reading.
    #[serde(default)]
    pub notes: Vec<String>,
}
