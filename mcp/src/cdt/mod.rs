//! CDT-SketchUp's tools, over the same engine. docs/cdt.md says where they differ from the original.

mod actions;
mod catalogue;
mod convenience;
mod expect;
mod failure;
mod files;
mod guards;
mod legacy;
mod operation;
mod params;
mod queries;
mod receipts;
mod reconcile;
mod signature;
mod state;
mod system;
mod verdict;
mod view;

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
    time::Instant,
};

use semloop_contracts::{Context, EntityId, ErrorKind};
use semloop_engine::{
    Caller, Engine,
    calls::{Call, Query},
    model::Entity,
};
use serde_json::{Value, json};

use self::{
    catalogue::{Class, Run},
    failure::Result,
    params::Params,
    view::{View, unit_of},
};
use crate::{Listing, Outcome, Session, ToolSet};

pub struct CdtTools {
    session: Session,
    /// With the id of the context that it was made in.
    selection: Mutex<(String, BTreeSet<EntityId>)>,
}

/// One call of a tool.
struct Request<'a> {
    tools: &'a CdtTools,
    engine: Arc<Engine>,
    name: &'static str,
    arguments: Value,
    caller: &'a Caller,
    started: Instant,
}

impl Request<'_> {
    /// Runs `work` on the newest commit of the open document.
    fn read<T>(&self, work: impl FnOnce(Params, &View, &Context) -> Result<T>) -> Result<T> {
        let (document, behind) = (self.engine.document(), self.engine.catch_up(self.caller)?);
        // The contract has no way to say that an answer may be out of date.
        if let Some(why) = behind.filter(|_| self.engine.descriptor().live && self.quarantine().is_none()) {
            let error = ErrorKind::ProviderUnavailable.because("the host could not be read").with_hint(why);
            return Err(error.into());
        }
        let (state, shapes) = (document.state()?, |entity: &Entity| document.shape_of(entity));
        let view = View::new(&state, unit_of(&self.arguments, &state.model), &shapes);
        work(Params { values: &self.arguments, unit: view.unit }, &view, &document.context(&state))
    }

    fn quarantine(&self) -> Option<String> {
        self.engine.document().last_seen().standing.quarantine.clone()
    }

    fn ask<C: Call>(&self, arguments: Value) -> Result<Value> {
        self.ask_as(arguments, |call: C| call)
    }

    fn ask_as<C: Call>(&self, arguments: Value, adjust: fn(C) -> C) -> Result<Value> {
        let call = C::deserialize(arguments).map_err(|error| ErrorKind::InvalidArgument.because(error.to_string()));
        let reply = self.engine.call(call.map(adjust), self.caller).reply;
        Ok(reply.error.map_or(Ok(reply.result), Err)?)
    }

    fn query(&self, name: &str, params: Value, view: &View) -> Result<Value> {
        self.ask::<Query>(json!({"name": name, "params": params, "unit": view.unit}))
    }
}

impl CdtTools {
    pub fn new(session: Session) -> Self {
        Self { session, selection: Mutex::default() }
    }
}

impl ToolSet for CdtTools {
    fn server_name(&self) -> &str {
        "CDT-SketchUp"
    }

    fn instructions(&self) -> String {
        "Call `help` first. Lengths are inches unless `unit` says otherwise. A change has landed only if its receipt \
         has `committed: true`; `ok: false` is a refusal."
            .to_owned()
    }

    fn list(&self) -> Vec<Listing> {
        let listing = |tool: &catalogue::Tool| Listing {
            name: tool.name,
            description: tool.description.to_owned(),
            input_schema: tool.signature.schema(),
            read_only: matches!(tool.class, Class::Provider | Class::Read | Class::Query)
                && tool.name != "reconcile_operation",
            annotated: false,
        };
        catalogue::tools().iter().map(listing).collect()
    }

    fn call(&self, name: &str, arguments: Value, caller: &Caller) -> Outcome {
        let Some(tool) = catalogue::tools().iter().find(|tool| tool.name == name) else {
            return Outcome::ErrorText(format!("there is no tool `{name}`"));
        };
        let arguments = match tool.signature.read(&arguments) {
            Ok(arguments) => arguments,
            Err(fault) => return Outcome::ErrorText(format!("{name}: {fault}")),
        };
        if tool.name != "help" {
            // If the host does not answer, the tool itself finds that out and says so.
            let _ = self.session.settle(caller);
        }
        let (engine, started) = (self.session.engine(), Instant::now());
        let request = Request { tools: self, engine, name: tool.name, arguments, caller, started };
        let reply = match tool.run {
            Run::Plain(answer) => answer(&request),
            Run::Query(question) => receipts::query(&request, question),
            Run::SideEffect(check, work) => {
                work(&request).and_then(|result| receipts::side_effect(request, check, result))
            }
            Run::Mutation(style) => operation::execute(&request, style),
        };
        Outcome::Structured(reply.unwrap_or_else(|failure| failure.envelope()))
    }
}
