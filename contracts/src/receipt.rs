use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Accuracy, Body, EntityFacts, EntityId, Error, Fingerprint, Kind, Measures, Unit};

pub const RECEIPT_SCHEMA_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReceiptKind {
    Operation,
    Query,
    ExternalSideEffect,
}

/// Which document, at which commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Context {
    pub id: String,
    pub revision: String,
}

/// The evidence for one mutation, whether it landed or not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub receipt_schema_version: u32,
    pub receipt_kind: ReceiptKind,
    pub receipt_id: String,
    pub command: String,
    pub committed: bool,
    pub dry_run: bool,
    pub error: Option<Error>,
    /// What the caller should know, although nothing failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    pub unit: Unit,
    pub duration_ms: f64,
    pub context_before: Context,
    pub context: Context,
    /// The net effect of the whole transaction, as measured.
    pub affected: Affected,
    /// What the transaction created or modified.
    pub entity_states: Vec<EntityState>,
    pub model: ModelStates,
    pub validation: Validation,
    /// Null if the transaction committed, or never touched the host.
    pub rollback: Option<Rollback>,
    pub mutation: Mutation,
    /// Present if lists were cut to keep the reply short: their full lengths. `history` pages through them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub totals: Option<Totals>,
    /// The reply in another system's terms, for a request that came in them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub translation: Option<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Affected {
    pub created: Vec<EntityId>,
    pub modified: Vec<EntityId>,
    pub deleted: Vec<EntityId>,
    /// The other groups and instances that show the change, because they hold something that changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reached: Vec<EntityId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Totals {
    pub created: usize,
    pub modified: usize,
    pub deleted: usize,
    #[serde(default)]
    pub reached: usize,
    pub entity_states: usize,
    pub checks: usize,
    pub notes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ModelState {
    pub active_entity_count: usize,
    pub model_fingerprint: Fingerprint,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ModelStates {
    pub before: ModelState,
    /// After the commit, or after the one that a dry run predicts.
    pub after: Option<ModelState>,
    /// As read back from the host.
    pub after_rollback: Option<ModelState>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Validation {
    /// Whether every step ran and every check held.
    pub passed: bool,
    pub checks: Vec<Check>,
}

/// Who asked for a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckSource {
    Action,
    Expect,
    Rule,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    /// Counting from 1. Rules are checked after the last step, and have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
    /// In a rebuild, the step that ran again, as the query `recipe` numbers it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recipe_step: Option<u32>,
    pub source: CheckSource,
    pub field: String,
    pub expected: Value,
    pub actual: Value,
    /// The difference that was allowed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<f64>,
    pub passed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Rollback {
    pub attempted: bool,
    /// Whether the state read back from the host has the earlier fingerprint.
    pub verified: bool,
    /// Whether the host's own undo failed, so that it had to be rebuilt from the document.
    pub rebuilt: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Mutation {
    /// The caller's `operation_id`, or else the receipt's id. `reconcile_operation` takes either.
    pub id: String,
    pub request_hash: Fingerprint,
    /// Whether this is the stored receipt of an earlier call.
    pub replayed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BoundsState {
    pub min: [f64; 3],
    pub max: [f64; 3],
    pub size: [f64; 3],
    pub center: [f64; 3],
}

impl BoundsState {
    pub fn new(bounds: crate::Bounds, unit: Unit) -> Self {
        let [min, max, size, center] =
            [bounds.min, bounds.max, bounds.size(), bounds.center()].map(|point| unit.report_point(point));
        Self { min, max, size, center }
    }
}

/// An entity as clients see it, in the receipt's unit and its parent's frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EntityState {
    pub persistent_id: EntityId,
    pub name: Option<String>,
    pub kind: Kind,
    /// Null unless it is a solid.
    pub volume: Option<f64>,
    pub area: Option<f64>,
    pub solids: u32,
    pub bounds: Option<BoundsState>,
    pub manifold: bool,
    /// Why this is a mesh and not a solid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub defect: Option<String>,
    pub accuracy: Accuracy,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<EntityId>,
    /// What an instance shows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub definition: Option<EntityId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub material: Option<String>,
    pub hidden: bool,
    pub locked: bool,
    /// Present if a person made or changed it in the host.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub native: Option<Box<crate::Native>>,
    /// The value for `if_match`.
    pub semantic_fingerprint: Fingerprint,
}

impl EntityState {
    pub fn new(facts: &EntityFacts, measures: Option<&Measures>, fingerprint: Fingerprint, unit: Unit) -> Self {
        let accuracy = measures.map(|measures| measures.accuracy).unwrap_or_default();
        Self {
            persistent_id: facts.id,
            name: facts.properties.name.clone(),
            kind: facts.kind(),
            volume: measures.and_then(|measures| measures.volume).map(|volume| unit.report(volume, 3)),
            area: measures.map(|measures| unit.report(measures.area, 2)),
            solids: measures.map_or(0, |measures| measures.solids),
            bounds: measures.map(|measures| BoundsState::new(measures.bounds, unit)),
            manifold: measures.is_some_and(|measures| measures.volume.is_some()),
            defect: facts.shape().and_then(|shape| shape.defect.clone()),
            accuracy: Accuracy {
                length: unit.report_bound(accuracy.length, 1),
                area: unit.report_bound(accuracy.area, 2),
                volume: unit.report_bound(accuracy.volume, 3),
            },
            parent: facts.parent,
            definition: if let Body::Instance(definition) = facts.body { Some(definition) } else { None },
            tag: facts.properties.tag.clone(),
            material: facts.properties.material.clone(),
            hidden: facts.properties.hidden,
            locked: facts.properties.locked,
            native: facts.native.clone(),
            semantic_fingerprint: fingerprint,
        }
    }
}

/// The receipt of a call that leaves the model alone: a read, or work on a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reply {
    pub receipt_schema_version: u32,
    pub receipt_kind: ReceiptKind,
    pub receipt_id: String,
    pub command: String,
    pub error: Option<Error>,
    pub unit: Unit,
    pub duration_ms: f64,
    /// The commit that the result was read from.
    pub context: Context,
    /// Null on failure.
    pub result: Value,
    /// The value for `if_match`, when one entity was read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entity_fingerprint: Option<Fingerprint>,
    /// False on a side effect: no rollback undoes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transactional: Option<bool>,
    /// Why the result may be behind a live host or a file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}
