//! Which document a server is on.

use std::{
    path::Path,
    sync::{Arc, Mutex, PoisonError, RwLock},
};

use semloop_contracts::{ErrorKind, Fingerprint, Receipt, ReceiptKind, Result};
use semloop_engine::{
    Caller, Command, Engine,
    calls::{Answer, DocumentInfo, ModelOpen},
    is_user_file, program_of,
    store::EXTENSION,
};
use serde_json::Value;

/// Opens a document, or creates it, on the provider that suits it.
pub type Opener = Box<dyn Fn(&Path) -> Result<Engine> + Send + Sync>;

pub struct Session {
    current: RwLock<Current>,
    opener: Opener,
    has_many_clients: bool,
    /// Set while the journal is still to be chosen by the document that is active in a live host.
    awaits_host: Mutex<bool>,
}

#[derive(Clone)]
struct Current {
    engine: Arc<Engine>,
    has_moved: bool,
}

impl Session {
    pub fn new(document: &Path, opener: Opener) -> Result<Self> {
        let current = Current { engine: Arc::new(opener(document)?), has_moved: false };
        Ok(Self { current: RwLock::new(current), opener, has_many_clients: false, awaits_host: Mutex::default() })
    }

    /// One client can move the server without the others knowing, so after a move mutations need `if_context`.
    pub fn for_many_clients(self) -> Self {
        Self { has_many_clients: true, ..self }
    }

    /// Moves to the journal of the host's active document, once the host answers. Each document has one in the root.
    pub fn following_host(self) -> Self {
        Self { awaits_host: Mutex::new(true), ..self }
    }

    /// Called before each tool that reads or changes the model.
    pub(crate) fn settle(&self, caller: &Caller) -> Result<()> {
        let mut awaits_host = self.awaits_host.lock().unwrap_or_else(PoisonError::into_inner);
        let Current { engine, has_moved } = self.current();
        if !*awaits_host || has_moved {
            return Ok(());
        }
        if let Some(document) = engine.active_host_document(caller)? {
            let (provider, key) = (engine.descriptor().name, Fingerprint::of("host document", &document.id));
            let path = engine.settings().root.document_path(&format!("{provider}-{key:.12}.{EXTENSION}"))?;
            self.current.write().unwrap_or_else(PoisonError::into_inner).engine = Arc::new((self.opener)(&path)?);
        }
        *awaits_host = false;
        Ok(())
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
        let info = arguments.and_then(|arguments| self.switch(arguments, caller)).and_then(|engine| {
            let reply = engine.call(Ok(DocumentInfo {}), caller).reply;
            reply.error.map_or(Ok::<Value, _>(reply.result), Err)
        });
        self.engine().report("model_open", ReceiptKind::ExternalSideEffect, info)
    }

    pub(crate) fn switch(&self, ModelOpen { file, create, reload }: ModelOpen, caller: &Caller) -> Result<Arc<Engine>> {
        let (current, reload) = (self.engine(), reload == Some(true));
        let (root, named) = (&current.settings().root, Path::new(&file));
        let is_hosts = program_of(named).is_some() || is_user_file(named, &current.descriptor());
        let path = if is_hosts { root.real_path(&file) } else { root.document_path(&file) }?;
        if path == current.document().path() || Some(&*path) == current.user_file() {
            return current.meet_document(reload, caller).map(|()| current);
        }
        if !(path.exists() || create == Some(true) || is_hosts && path.with_added_extension(EXTENSION).exists()) {
            return Err(ErrorKind::ModelNotFound
                .because(format!("there is no document {file:?}"))
                .with_hint("`model_list` lists the documents. Pass `create: true` to start a new one."));
        }
        let engine = (self.opener)(&path)?;
        if let Err(error) = engine.meet_document(reload, caller) {
            engine.discard_if_blank();
            return Err(error);
        }
        let engine = Arc::new(engine);
        *self.current.write().unwrap_or_else(PoisonError::into_inner) =
            Current { engine: engine.clone(), has_moved: true };
        Ok(engine)
    }
}
