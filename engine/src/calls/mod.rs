//! Every call that is not a mutation. A call is its arguments, whose doc comments are its help text.

mod appearance;
mod assets;
mod definitions;
mod documents;
mod entities;
mod export;
mod help;
mod history;
mod host_files;
mod inspect;
mod looking;
mod paging;
mod pictures;
pub mod queries;
mod recipe;
mod select;
mod sketches;
mod system;
mod topology;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use schemars::JsonSchema;
use semloop_contracts::{
    ErrorKind, Fingerprint, Provider, RECEIPT_SCHEMA_VERSION, ReceiptKind, Reply, Result, Stop, Unit,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::{
    documents::{ModelList, ModelOpen, ModelSave},
    entities::{DocumentInfo, GetEntityState, ObjectList},
    export::ModelExport,
    help::{Help, WORKFLOW},
    history::{Checkpoint, Diff, History, ReconcileOperation, Recover},
    paging::Paging,
    pictures::{Look, RenderView},
    queries::Query,
    system::{SystemCapabilities, SystemStatus},
};
use crate::{Caller, Engine, host::survive, receipts, request::UnitChoice, store::State, writer::Writer};

const LONGEST_WAIT: Duration = Duration::from_secs(600);

pub trait Call: DeserializeOwned + JsonSchema {
    const NAME: &'static str;
    const KIND: ReceiptKind = ReceiptKind::Query;

    fn run(self, view: &mut View) -> Result<Value>;
}

/// A reply, and the PNG that goes with it.
pub struct Answer {
    pub reply: Reply,
    pub picture: Option<Vec<u8>>,
}

/// What a call works on, and what it adds to its reply besides the result.
pub struct View<'a> {
    engine: &'a Engine,
    caller: &'a Caller,
    /// The state that the reply's `context` names.
    state: Arc<State>,
    unit: Unit,
    entity_fingerprint: Option<Fingerprint>,
    picture: Option<Vec<u8>>,
    warning: Option<String>,
}

impl View<'_> {
    /// The newest committed state, with what a person did in a live host or in their file.
    fn refresh(&mut self) -> Result<Arc<State>> {
        self.warning = self.engine.catch_up(self.caller)?;
        self.state = self.engine.document().state()?;
        Ok(self.state.clone())
    }

    /// As [`Self::refresh`], behind the mutations that were sent earlier. A file outlasts its reply, so it must hold them.
    fn refresh_in_turn(&mut self, title: &str) -> Result<()> {
        let (is_behind, document) =
            (!self.engine.shared.activity.lock().in_flight.is_empty(), self.engine.shared.document.clone());
        let in_turn = is_behind.then(|| self.with_writer(title, move |_, _| document.state())).transpose()?;
        let newest = self.refresh()?;
        self.state = in_turn.unwrap_or(newest);
        Ok(())
    }

    fn choose_unit(&mut self, choice: Option<UnitChoice>) -> Unit {
        self.unit = choice.map_or(self.unit, |choice| choice.resolve(self.state.model.tables().unit));
        self.unit
    }

    /// Borrows the host, in its turn, for work that leaves the model alone.
    fn with_host<T: Send + 'static>(
        &self,
        title: &str,
        work: impl FnOnce(&mut dyn Provider, &Stop) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.engine.ask(title.to_owned(), LONGEST_WAIT, self.caller, move |writer, ticket| {
            ticket.start().and_then(|()| writer.host().call(|provider| work(provider, &ticket.stop)))
        })?
    }

    /// Runs work on the writer's thread, in its turn.
    fn with_writer<T: Send + 'static>(
        &self,
        title: &str,
        work: impl FnOnce(&mut Writer, &str) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let actor = self.caller.name.clone();
        self.engine.ask(title.to_owned(), LONGEST_WAIT, self.caller, move |writer, ticket| {
            ticket.start().and_then(|()| work(writer, &actor))
        })?
    }
}

impl Engine {
    /// Answers a call. It never panics.
    ///
    /// It takes what [`decode`](crate::request::decode()) gives, so that bad arguments get a reply like any other failure.
    pub fn call<C: Call>(&self, call: Result<C>, caller: &Caller) -> Answer {
        self.answer(C::NAME, C::KIND, caller, |view| call?.run(view))
    }

    /// A reply about this document for work that was done elsewhere.
    pub fn report(&self, command: &str, kind: ReceiptKind, result: Result<Value>) -> Answer {
        self.answer(command, kind, &Caller::default(), |_| result)
    }

    fn answer(
        &self,
        command: &str,
        receipt_kind: ReceiptKind,
        caller: &Caller,
        work: impl FnOnce(&mut View) -> Result<Value>,
    ) -> Answer {
        let (started, state) = (Instant::now(), self.document().last_seen());
        let unit = state.model.tables().unit;
        let mut view =
            View { engine: self, caller, state, unit, entity_fingerprint: None, picture: None, warning: None };
        let outcome = survive(|| work(&mut view)).unwrap_or_else(|panic| Err(ErrorKind::InternalError.because(panic)));
        let (result, error) = match outcome {
            Ok(result) => (result, None),
            Err(error) => (Value::Null, Some(receipts::shorten(error))),
        };
        let reply = Reply {
            receipt_schema_version: RECEIPT_SCHEMA_VERSION,
            receipt_kind,
            receipt_id: receipts::new_receipt_id(),
            command: command.to_owned(),
            error,
            unit: view.unit,
            duration_ms: receipts::elapsed_ms(started),
            context: self.document().context(&view.state),
            result,
            entity_fingerprint: view.entity_fingerprint,
            transactional: (receipt_kind == ReceiptKind::ExternalSideEffect).then_some(false),
            warning: view.warning,
        };
        Answer { reply, picture: view.picture }
    }
}

/// A row of a reply, without the keys that have no value.
fn without_nulls(mut row: Value) -> Value {
    if let Value::Object(fields) = &mut row {
        fields.retain(|_, value| !value.is_null());
    }
    row
}
