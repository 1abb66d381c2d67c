//! An engine as a test calls it.

use std::{path::Path, sync::Arc};

use semloop_contracts::{Provider, Receipt, Reply};
use semloop_engine::{
    Caller, Command, Engine, Root, Settings,
    calls::{Call, Query, ReconcileOperation, SystemStatus},
    store::State,
};
use serde_json::{Value, json};

pub struct Client {
    pub engine: Engine,
}

impl Client {
    /// Opens or creates the one document in `folder`.
    pub fn open(folder: &Path, provider: Box<dyn Provider>, adjust: impl FnOnce(&mut Settings)) -> Self {
        let mut settings = Settings::new(Root::confined(folder).expect("the folder exists"));
        adjust(&mut settings);
        Self { engine: Engine::open(&folder.join("model.semloop"), provider, settings).expect("the document opens") }
    }

    pub fn execute(&self, arguments: Value) -> Receipt {
        self.execute_as(&Caller::named("test"), arguments)
    }

    pub fn execute_as(&self, caller: &Caller, arguments: Value) -> Receipt {
        self.engine.execute(Command::Transaction, arguments, caller)
    }

    pub fn call<C: Call>(&self, arguments: Value) -> Reply {
        let call = serde_json::from_value::<C>(arguments).expect("the arguments are well formed");
        self.engine.call(Ok(call), &Caller::named("test")).reply
    }

    /// The newest committed state.
    pub fn state(&self) -> Arc<State> {
        self.engine.document().state().expect("the document can be read")
    }

    pub fn status(&self) -> Value {
        self.call::<SystemStatus>(json!({})).result
    }

    pub fn is_quarantined(&self) -> bool {
        self.status()["status"] == "quarantined"
    }

    pub fn verify(&self) -> Reply {
        self.call::<Query>(json!({"name": "verify"}))
    }

    pub fn reconcile(&self, id: &str) -> Value {
        self.call::<ReconcileOperation>(json!({"operation_id": id})).result
    }

    /// Waits until `system_status` shows something. The limit only keeps a broken engine from hanging the test.
    pub fn await_status(&self, shows: impl Fn(&Value) -> bool) {
        for _ in 0..60_000 {
            if shows(&self.status()) {
                return;
            }
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        panic!("the status stays at {}", self.status());
    }

    /// Waits for work that outlived its caller.
    pub fn await_idle(&self) {
        self.await_status(|status| status["running"].is_null() && status["queued"] == 0);
    }
}
