//! The vocabulary that the engine, the providers and clients share. Nothing here does I/O.
//!
//! Lengths are millimetres and angles radians, except in receipts, which use the request's unit.

mod entity;
mod error;
mod exchange;
mod feature;
mod fingerprint;
pub mod limits;
mod measures;
mod operation;
mod program;
mod provider;
mod receipt;
mod script;
mod shape;
mod solid;
mod stop;
mod unit;

pub use entity::{Body, EntityFacts, EntityId, Kind, LooseFace, PlacedShape, Properties};
pub use error::{Error, ErrorKind, Result};
pub use exchange::{Blob, ExactFile, ExactPart, ExactShape};
pub use feature::{Feature, PickedEdge};
pub use fingerprint::{FINGERPRINT_VERSION, Fingerprint, canonical_json};
pub use measures::{Accuracy, Bounds, Faceting, Measures};
pub use operation::{BooleanOp, HostOp, OpKind};
pub use program::{
    Briefing, Export, HostCamera, HostDocument, HostMaterial, HostParameter, HostQuantity, HostTables, HostTag,
    HostTexture, Native, Program, Rows, TableKind,
};
pub use provider::{Changes, Descriptor, Provider, ShapeSource};
pub use receipt::{
    Affected, BoundsState, Check, CheckSource, Context, EntityState, ModelState, ModelStates, Mutation,
    RECEIPT_SCHEMA_VERSION, Receipt, ReceiptKind, Reply, Rollback, Totals, Validation,
};
pub use script::{Confinement, Script, ScriptInput, ScriptOutcome, ScriptRunner, ScriptShape, ShownShape};
pub use shape::{Face, FacedMesh, Mesh, Shape, ShapeKey, Surface};
pub use solid::{Edge, Leg, Loop, Path, Plane, Profile, Solid};
pub use stop::Stop;
pub use unit::Unit;
