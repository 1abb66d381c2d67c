//! Making receipts, and keeping every reply within its size.

use std::time::Instant;

use semloop_contracts::{
    Affected, CheckSource, Error, Fingerprint, ModelStates, Mutation, RECEIPT_SCHEMA_VERSION, Receipt, ReceiptKind,
    Result, Totals, Validation, limits::MAX_REPLY_BYTES,
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    request::{Request, UnitChoice},
    store::{Document, Lists, State},
    wording,
};

/// A tool that mutates. Each is a way of writing a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// A plan: `steps`, and options such as guards.
    Transaction,
    /// One step, with the options beside its `action` and `params`.
    Geometry,
    /// Back `to` a revision or a checkpoint, as a new commit.
    Restore,
}

impl Command {
    pub fn name(self) -> &'static str {
        match self {
            Self::Transaction => "execute_transaction",
            Self::Geometry => "execute_geometry",
            Self::Restore => "restore",
        }
    }

    pub(crate) fn decode(self, arguments: Value) -> Result<Request> {
        match self {
            Self::Transaction => Request::transaction(arguments),
            Self::Geometry => Request::geometry(arguments),
            Self::Restore => Request::restore(arguments),
        }
    }
}

/// What is known of a receipt before its request has run.
#[derive(Clone)]
pub(crate) struct Draft {
    pub receipt_id: String,
    pub operation_id: Option<String>,
    pub request_hash: Fingerprint,
    pub dry_run: bool,
    pub unit: UnitChoice,
    pub command: &'static str,
    started: Instant,
}

impl Draft {
    /// Takes what it can from arguments that may turn out not to decode.
    pub fn new(command: &'static str, arguments: &Value) -> Self {
        let dry_run = arguments["dry_run"] == true;
        let id = arguments["operation_id"].as_str().filter(|id| crate::request::check_operation_id(Some(id)).is_ok());
        Self {
            receipt_id: new_receipt_id(),
            operation_id: id.filter(|_| !dry_run).map(str::to_owned),
            request_hash: Fingerprint::of("request", &()),
            dry_run,
            unit: UnitChoice::Model,
            command,
            started: Instant::now(),
        }
    }

    pub fn decoded(self, request: &Request) -> Self {
        Self {
            operation_id: request.operation_id().map(str::to_owned),
            request_hash: request.hash,
            dry_run: request.is_dry_run(),
            unit: request.options.unit.unwrap_or_default(),
            ..self
        }
    }

    pub fn mutation_id(&self) -> &str {
        self.operation_id.as_deref().unwrap_or(&self.receipt_id)
    }

    /// A receipt that says that nothing has happened to `state`.
    pub fn receipt(&self, document: &Document, state: &State, error: Option<Error>) -> Receipt {
        Receipt {
            receipt_schema_version: RECEIPT_SCHEMA_VERSION,
            receipt_kind: ReceiptKind::Operation,
            receipt_id: self.receipt_id.clone(),
            command: self.command.to_owned(),
            committed: false,
            dry_run: self.dry_run,
            error: error.map(shorten),
            unit: self.unit.resolve(state.model.tables().unit),
            duration_ms: elapsed_ms(self.started),
            context_before: document.context(state),
            context: document.context(state),
            affected: Affected::default(),
            entity_states: Vec::new(),
            model: ModelStates { before: state.model.summary(), after: None, after_rollback: None },
            validation: Validation::default(),
            rollback: None,
            mutation: Mutation { id: self.mutation_id().to_owned(), request_hash: self.request_hash, replayed: false },
            notes: Vec::new(),
            totals: None,
            translation: None,
        }
    }
}

pub(crate) fn new_receipt_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

pub(crate) fn elapsed_ms(since: Instant) -> f64 {
    since.elapsed().as_micros() as f64 / 1000.0
}

/// Messages quote what the caller sent, which can be any length.
pub(crate) fn shorten(error: Error) -> Error {
    let within = |text: &str, budget: usize| {
        let lengths = std::iter::successors(Some(budget / 2), |length| Some(length / 2));
        lengths.map(|length| wording::excerpt(text, length)).find(|text| cost(text) <= budget).unwrap_or_default()
    };
    Error { message: within(&error.message, 4000), hint: within(&error.hint, 3000), ..error }
}

/// The bytes that a value takes in an MCP reply, which carries it twice: as JSON, and as JSON inside a string.
pub(crate) fn cost(value: &(impl Serialize + ?Sized)) -> usize {
    let text = serde_json::to_vec(value).unwrap_or_default();
    2 * text.len() + text.iter().filter(|byte| matches!(byte, b'"' | b'\\')).count()
}

/// The first items that fit one reply, at most `limit`, and whether any are left.
pub(crate) fn page<T: Serialize>(items: impl IntoIterator<Item = T>, limit: usize) -> (Vec<T>, bool) {
    page_beside(0, items, limit)
}

/// As [`page`], in a reply whose other parts of varying size cost `reserved`.
pub(crate) fn page_beside<T: Serialize>(
    reserved: usize,
    items: impl IntoIterator<Item = T>,
    limit: usize,
) -> (Vec<T>, bool) {
    const ENVELOPE: usize = 3500;
    let (mut taken, mut spent) = (Vec::new(), ENVELOPE + reserved);
    for item in items {
        spent += cost(&item) + 2;
        if taken.len() == limit || (spent > MAX_REPLY_BYTES && !taken.is_empty()) {
            return (taken, true);
        }
        taken.push(item);
    }
    (taken, false)
}

/// More states than this never fit, so no more are worked out.
pub(crate) const MAX_STATES: usize = 20;

/// Cuts a receipt's lists until it fits a reply. If it had to, gives them in full.
pub(crate) fn fit(receipt: &mut Receipt) -> Option<Lists> {
    fit_within(receipt, 800)
}

/// Leaves out all but the first few of the actions' own checks that passed. An agent pays for each word that it reads.
pub fn abridge(mut receipt: Receipt) -> Receipt {
    const SHOWN: usize = 10;
    let (totals, mut routine) = (totals_of(&receipt), 0);
    receipt.validation.checks.retain(|check| {
        let is_routine = check.passed && check.source == CheckSource::Action;
        routine += usize::from(is_routine);
        !is_routine || routine <= SHOWN
    });
    if routine > SHOWN {
        receipt.totals.get_or_insert(totals);
    }
    receipt
}

fn totals_of(Receipt { affected, validation, notes, .. }: &Receipt) -> Totals {
    Totals {
        created: affected.created.len(),
        modified: affected.modified.len(),
        deleted: affected.deleted.len(),
        reached: affected.reached.len(),
        entity_states: affected.created.len() + affected.modified.len(),
        checks: validation.checks.len(),
        notes: notes.len(),
    }
}

/// As [`fit`], in a reply of which `framing` bytes are taken.
pub(crate) fn fit_within(receipt: &mut Receipt, framing: usize) -> Option<Lists> {
    receipt.translation = None;
    let Receipt { affected, validation, notes, .. } = &*receipt;
    let totals = totals_of(receipt);
    let mut lengths = [
        totals.created,
        totals.modified,
        totals.deleted,
        totals.entity_states,
        totals.checks,
        totals.notes,
        totals.reached,
    ];
    let most = [2000, 2000, 2000, MAX_STATES, 100, 50, 2000];
    let fits = |receipt: &Receipt| cost(receipt) + framing <= MAX_REPLY_BYTES;
    if lengths.iter().zip(most).all(|(length, most)| *length <= most) && fits(receipt) {
        return None;
    }
    let full = Lists { affected: affected.clone(), checks: validation.checks.clone(), notes: notes.clone() };
    receipt.totals.get_or_insert(totals);
    // Failures matter most, then what the caller asked for.
    let mut ranked: Vec<usize> = (0..full.checks.len()).collect();
    ranked.sort_by_key(|&at| (full.checks[at].passed, full.checks[at].source == CheckSource::Action));
    lengths = std::array::from_fn(|list| lengths[list].min(most[list]));
    loop {
        let [created, modified, deleted, states, checks, notes, reached] = lengths;
        receipt.affected.created.truncate(created);
        receipt.affected.modified.truncate(modified);
        receipt.affected.deleted.truncate(deleted);
        receipt.affected.reached.truncate(reached);
        receipt.entity_states.truncate(states);
        receipt.notes.truncate(notes);
        let mut kept = ranked[..checks].to_vec();
        kept.sort_unstable();
        receipt.validation.checks = kept.into_iter().map(|at| full.checks[at].clone()).collect();
        if fits(receipt) {
            return Some(full);
        }
        let Receipt { affected, entity_states, validation, notes, .. } = &*receipt;
        let lists = [
            json!(affected.created),
            json!(affected.modified),
            json!(affected.deleted),
            json!(entity_states),
            json!(validation.checks),
            json!(notes),
            json!(affected.reached),
        ];
        // A list of passed checks says less than the states of the same size.
        let weight = |list: &usize| cost(&lists[*list]) * if *list == 4 { 3 } else { 1 };
        match (0..lengths.len()).filter(|list| lengths[*list] > 0).max_by_key(weight) {
            Some(list) => lengths[list] = lengths[list] * 7 / 8,
            None => return Some(full),
        }
    }
}
