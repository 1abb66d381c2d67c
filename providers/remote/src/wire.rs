//! The messages of the provider protocol. Lengths are millimetres and angles radians.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3};
use schemars::JsonSchema;
use semloop_contracts::{
    Blob, Descriptor, EntityId, ErrorKind, ExactFile, Export, Face, HostDocument, HostOp, HostTables, LooseFace,
    Measures, Mesh, Native, Properties,
};
use serde::{Deserialize, Serialize};

pub use crate::facets::{FacetOp, Facets, WantsFacets};

pub const PROTOCOL_VERSION: u32 = 1;

/// One line from the engine. The bridge answers it before the next is sent.
#[derive(Serialize, JsonSchema)]
pub struct Request {
    pub id: u64,
    #[serde(flatten)]
    pub call: Call,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "method", content = "params", rename_all = "snake_case")]
pub enum Call {
    /// The first call on a socket. Gives a `Challenge`.
    Challenge { nonce: String },
    /// The first call on pipes, and the second on a socket, where it carries the engine's proof. Gives a `Hello`.
    Hello { protocol: u32, proof: Option<String> },
    /// Drops every entity, and any open transaction. Gives null.
    Reset {},
    /// Applies `restore` operations outside a transaction, without reporting them as changes. Gives null.
    Load(Batch),
    /// Gives null. Past `expires_at`, in Unix seconds, it is refused with `host_busy`.
    Begin { label: String, expires_at: Option<f64> },
    /// Gives null. After an error the engine aborts.
    Apply(Batch),
    /// Gives `Touched`. `next_id` is the lowest id that the bridge may give to a person's object.
    Changes { next_id: u32 },
    /// Gives null.
    Commit {},
    /// Gives null.
    Abort {},
    /// Gives a list of `Reading`, for the ids that exist.
    Read { ids: Vec<EntityId> },
    /// Gives a list of `Reading`, for every entity, measured afresh.
    Scan { next_id: u32 },
    /// Gives the entity's `Geometry`.
    Shape { id: EntityId },
    /// Gives an `ExactFile`.
    ReadFile { format: String, bytes: Blob },
    /// Gives the file as a `Blob`.
    WriteFile { format: String, file: ExactFile },
    /// Takes a file in the `document_format` for all state; a live host opens `path`. Gives null.
    OpenDocument { bytes: Blob, path: Option<String> },
    /// Gives a copy of the whole document as a `Blob`.
    SaveDocument {},
    /// Gives the file as a `Blob`.
    Export(Export),
    /// Sets or removes the rows that it names, inside a transaction. Gives null.
    SetTables(HostTables),
    /// Gives `HostTables`, with every row of the declared tables.
    Tables {},
    /// Works from now on in the open document with this id, or else in the active one. Gives a `HostDocument`.
    Bind { document: Option<String> },
    /// Works in a new empty document, or closes that one and goes back. Gives null.
    Scratch { open: bool },
    /// Gives a list of `Probe`.
    Probe {},
}

/// A trial of something that a bridge assumes about its host.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Probe {
    pub name: String,
    pub passed: bool,
    #[serde(default)]
    pub detail: Option<String>,
    /// Whether a host that fails it gets no mutations.
    #[serde(default)]
    pub required: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Batch {
    pub operations: Vec<Operation>,
    /// The geometry for each `restore`, under its `key`. That key becomes the shape's token.
    pub shapes: BTreeMap<String, Stored>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Operation {
    Plain(HostOp),
    /// Only for a bridge that `wants_facets`.
    Faceted(FacetOp),
}

/// Geometry from the document.
#[derive(Serialize, JsonSchema)]
pub struct Stored {
    /// Given if the shape has no native form.
    pub mesh: Option<Mesh>,
    /// Given with `mesh` to a bridge that `wants_facets`, as in `Facets`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub faces: Option<Vec<Face>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub face_of: Option<Vec<u32>>,
    pub native: Option<Blob>,
    pub noise: f64,
}

/// One line from the bridge, with either `result` or `error`.
#[derive(Deserialize, JsonSchema)]
pub struct Response<T> {
    pub id: u64,
    pub result: Option<T>,
    pub error: Option<Refusal>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Refusal {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Challenge {
    /// SHA-256, in hex, of `bridge:` + the engine's nonce + `:` + the token.
    pub proof: String,
    /// The engine proves itself the same way over this, with `engine:` in front.
    pub nonce: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Hello {
    pub protocol: u32,
    pub descriptor: Declared,
}

/// A bridge's descriptor, with what concerns only the wire.
#[derive(Deserialize, JsonSchema)]
pub struct Declared {
    #[serde(flatten)]
    pub descriptor: Descriptor,
    pub wants_facets: Option<WantsFacets>,
}

/// What was touched since the last `changes` or `reset`, by anyone.
#[derive(Deserialize, JsonSchema)]
pub struct Touched {
    pub present: Vec<Reading>,
    pub absent: Vec<EntityId>,
}

/// An entity as the host has it.
#[derive(Deserialize, JsonSchema)]
pub struct Reading {
    pub id: EntityId,
    pub parent: Option<EntityId>,
    /// Three columns, then the translation.
    #[schemars(with = "[f64; 12]")]
    pub placement: DAffine3,
    pub properties: Properties,
    pub body: ReadBody,
    pub native: Option<Box<Native>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReadBody {
    Shape {
        /// Any text that never stands for two different geometries on one connection.
        token: String,
        measures: Measures,
        defect: Option<String>,
    },
    /// A token as in `shape`, whose triangles the engine measures. The call `shape` then gives `Facets`.
    Facets(String),
    Group,
    Definition,
    Instance(EntityId),
    Face(LooseFace),
    Edge(#[schemars(with = "[[f64; 3]; 2]")] [DVec3; 2]),
    Foreign,
    Sketch(String),
}

/// A shape in its own frame. Faces need not share points, but must agree exactly on those along their borders.
#[derive(Deserialize, JsonSchema)]
pub struct Geometry {
    pub mesh: Mesh,
    pub faces: Vec<Face>,
    /// For each triangle, an index into `faces`.
    pub face_of: Vec<u32>,
    pub native: Option<Blob>,
    #[serde(default)]
    pub noise: f64,
}

/// Every message, for the schema.
#[derive(JsonSchema)]
pub struct Protocol {
    pub request: Request,
    pub response: Response<serde_json::Value>,
    pub challenge: Challenge,
    pub hello: Hello,
    pub touched: Touched,
    pub geometry: Geometry,
    pub facets: Facets,
    pub host_document: HostDocument,
    pub probe: Probe,
}
