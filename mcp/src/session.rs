//! Which document a server is on.

use std::{
    path::Path,
    sync::{Arc, PoisonError, RwLock},
};

use semloop_contracts::{ErrorKind, Receipt, ReceiptKind, Result};
use semloop_engine::{
    Caller, Command, Engine,
    calls::{Answer, DocumentInfo, ModelOpen},
};
use serde_json::Value;

/// Opens a document, or creates it, on the provider that suits it.
pub type Opener = Box<dyn Fn(&Path) -> Result<Engine> + Send + Sync>;

pub struct Session {
    current: RwLock<Current>,
    opener: Opener,
    has_many_clients: bool,
}

#[derive(Clone)]
struct Current {
    engine: Arc<Engine>,
    has_moved: bool,
}

impl Session {
    pub fn new(document: &Path, opener: Opener) -> Result<Self> {
        let current = Current { engine: Arc::new(opener(document)?), has_moved: false };
        Ok(Self { current: RwLock::new(current), opener, has_many_clients: false })
    }

    /// One client can move the server without the others knowing, so after a move mutations need `if_context`.
    pub fn for_many_clients(self) -> Self {
        Self { has_many_clients: true, ..self }
    }

    fn current(&self) -> Current {
        self.current.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// A call keeps the engine that it started on, whatever is opened meanwhile.
    pub fn engine(&self) -> Arc<Engine> {
        self.current().engine
    }

    pub(crate) fn execute(&self, command: Command, arguments: Value, caller: &Caller) -> Receipt {
        let Current { engine, has_moved } = self.current();
        engine.execute(
            command,
            arguments,
            &Caller { needs_context: has_moved && self.has_many_clients, ..caller.clone() },
        )
    }

    pub(crate) fn open(&self, arguments: Result<ModelOpen>, caller: &Caller) -> Answer {
        let info = arguments.and_then(|arguments| self.switch(arguments)).and_then(|engine| {
            let reply = engine.call(Ok(DocumentInfo {}), caller).reply;
            reply.error.map_or(Ok::<Value, _>(reply.result), Err)
        });
        self.engine().report("model_open", ReceiptKind::ExternalSideEffect, info)
    }

    pub(crate) fn switch(&self, ModelOpen { file, create }: ModelOpen) -> Result<Arc<Engine>> {
        let current = self.engine();
        let path = current.settings().root.document_path(&file)?;
        if path == current.document().path() {
            return Ok(current);
        }
        if !path.exists() && create != Some(true) {
            return Err(ErrorKind::ModelNotFound
                .because(format!("there is no document {file:?}"))
                .with_hint("`model_list` lists the documents. Pass `create: true` to start a new one."));
        }
        let engine = Arc::new((self.opener)(&path)?);
        *self.current.write().unwrap_or_else(PoisonError::into_inner) =
            Current { engine: engine.clone(), has_moved: true };
        Ok(engine)
    }
}
