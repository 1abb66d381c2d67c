//! Mutations in another system's terms. They take the same loop; the engine knows nothing of those terms.

use std::{collections::BTreeMap, time::Duration};

use semloop_contracts::{Context, EntityId, Fingerprint, Receipt, Result};
use serde_json::Value;

use crate::{
    Engine,
    model::{Model, Shapes},
    store::{Document, State},
};

/// A foreign request. Its methods run in the writer's turn, so nothing changes between them.
pub trait Translator: Send {
    /// Checks the request's own guards, and gives the arguments of `execute_transaction`, in millimetres.
    ///
    /// It is not called for a retry of a committed request.
    fn lower(&mut self, state: &State, document: &Document) -> Result<Value>;

    /// Has the last word, after every check of the engine's. An error rolls the transaction back.
    fn judge(&mut self, trial: Trial) -> Result<()>;

    /// The foreign reply, for a commit or a refusal. It is stored as the receipt's `translation`, and replayed with it.
    fn reply(&mut self, receipt: &Receipt) -> Value;
}

/// A transaction that is about to commit.
pub struct Trial<'a> {
    pub before: &'a State,
    pub after: &'a Model,
    /// The camera as the commit would leave it.
    pub camera: Option<crate::model::Camera>,
    /// The context after the commit.
    pub context: Context,
    /// The results of the steps that had `as`.
    pub labels: &'a BTreeMap<String, Vec<EntityId>>,
    /// The geometry of the entities in `after`, and of committed ones.
    pub shapes: Shapes<'a>,
}

impl Trial<'_> {
    /// The entities that the transaction creates, modifies or deletes, at any depth.
    pub fn changed(&self) -> Vec<EntityId> {
        self.before.model.changes_to(self.after).iter().map(|change| change.id).collect()
    }
}

pub struct Translated {
    /// The tool's name, for the journal.
    pub command: &'static str,
    /// What is journalled, and what a retry must repeat.
    pub request: Value,
    pub operation_id: Option<String>,
    pub timeout: Duration,
    pub translator: Box<dyn Translator>,
}

impl Translated {
    /// The `request_hash` of its receipt.
    pub fn hash(&self) -> Fingerprint {
        Fingerprint::of("request", &(self.command, &self.request))
    }
}

impl Engine {
    /// The stored receipt for an operation id, with its `translation`. A commit comes before refusals.
    pub fn translated_receipt(&self, id: &str) -> Result<Option<Receipt>> {
        self.document().operation_receipt(id)
    }
}
