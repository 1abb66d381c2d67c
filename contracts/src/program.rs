//! Hosts that are programs of their own, with documents, tables and a person's objects in them.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Blob, EntityId, Fingerprint};

/// The part of a descriptor that a bare kernel leaves out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Program {
    /// The extension of the host's own files, in lower case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document_format: Option<String>,
    /// The formats that the host writes from its own document, such as `glb`.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub exports: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub tables: BTreeSet<TableKind>,
    /// Whether `restore` may be sent for an entity with a `native`. The host gives all of it back, or refuses.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub restores_native: bool,
    /// Whether it finds the changes that it reports by looking at every object, so that its cost follows the model.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub surveys: bool,
    /// What it refuses within the operations that it declares, in the words that end those refusals.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub lacks: BTreeSet<String>,
    /// False if the bridge has only ever been run against a stand-in for its host.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_in_host: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TableKind {
    Materials,
    Tags,
    Scenes,
    Camera,
    /// The host's own user parameters.
    Parameters,
}

/// What an entity has in the host that semloop could not make again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Native {
    /// The host's name for its type.
    #[serde(rename = "type")]
    pub type_name: String,
    /// A digest of its constraints, expressions and links.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
    /// Why the host cannot compute it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub broken: Option<String>,
    /// Whether someone else made it.
    #[serde(default)]
    pub foreign: bool,
}

/// What a host must know of the work in hand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Briefing {
    /// The lowest id that it may give to a person's object.
    pub next_id: u32,
    /// When the caller stops waiting, in Unix seconds.
    pub expires_at: Option<f64>,
}

/// A document that is open in a live host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HostDocument {
    pub id: String,
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

/// A file for the host to write, in one of its `exports`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Export {
    pub format: String,
    pub ids: Vec<EntityId>,
    /// A picture's size in pixels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub width: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub height: Option<u32>,
}

/// Rows by name. Null removes one.
pub type Rows<T> = BTreeMap<String, Option<T>>;

/// Rows to set in a host, or all that it has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct HostTables {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub materials: Rows<HostMaterial>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tags: Rows<HostTag>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub scenes: Rows<HostCamera>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub parameters: Rows<HostParameter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub camera: Option<HostCamera>,
    /// The files of the textures in these rows, by their `image`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub images: BTreeMap<Fingerprint, Blob>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HostMaterial {
    pub color: Option<[u8; 3]>,
    /// In kg/m³.
    pub density: Option<f64>,
    pub texture: Option<HostTexture>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HostTexture {
    pub width: f64,
    pub height: f64,
    pub file: Option<String>,
    pub image: Option<Fingerprint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HostTag {}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HostCamera {
    #[schemars(with = "[f64; 3]")]
    pub eye: DVec3,
    #[schemars(with = "[f64; 3]")]
    pub target: DVec3,
    #[schemars(with = "[f64; 3]")]
    pub up: DVec3,
    /// Vertical, in degrees.
    pub fov: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HostParameter {
    /// In millimetres or radians.
    pub value: f64,
    pub kind: HostQuantity,
    /// In the host's own language.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expression: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HostQuantity {
    Length,
    Angle,
    Number,
}
