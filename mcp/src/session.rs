//! Which document a server is on.

use std::{
    path::Path,
    sync::{Arc, PoisonError, RwLock},
};

use semloop_contracts::{ErrorKind, ReceiptKind, Result};
use semloop_engine::{
    Caller, Engine,
    calls::{Answer, DocumentInfo, ModelOpen},
};
use serde_json::Value;

/// Opens a document, or creates it, on the provider that suits it.
pub type Opener = Box<dyn Fn(&Path) -> Result<Engine> + Send + Sync>;

pub struct Session {
    engine: RwLock<Arc<Engine>>,
    opener: Opener,
}

impl Session {
    pub fn new(document: &Path, opener: Opener) -> Result<Self> {
        Ok(Self { engine: RwLock::new(Arc::new(opener(document)?)), opener })
    }

    /// A call keeps the engine that it started on, whatever is opened meanwhile.
    pub fn engine(&self) -> Arc<Engine> {
        self.engine.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn open(&self, arguments: Result<ModelOpen>, caller: &Caller) -> Answer {
        let info = arguments.and_then(|arguments| self.switch(arguments)).and_then(|engine| {
            let reply = engine.call(Ok(DocumentInfo {}), caller).reply;
            reply.error.map_or(Ok::<Value, _>(reply.result), Err)
        });
        self.engine().report("model_open", ReceiptKind::ExternalSideEffect, info)
    }

    fn switch(&self, ModelOpen { file, create }: ModelOpen) -> Result<Arc<Engine>> {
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
        *self.engine.write().unwrap_or_else(PoisonError::into_inner) = engine.clone();
        Ok(engine)
    }
}
