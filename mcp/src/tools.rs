//! The table of tools. Each takes its description and schema from the type of its arguments.

use std::sync::{LazyLock, OnceLock};

use schemars::JsonSchema;
use semloop_contracts::{ReceiptKind, Result};
use semloop_engine::{
    Caller, Command, abridge,
    calls::{self, Answer, Call, WORKFLOW},
    request::{GeometryArguments, RestoreArguments, TransactionArguments, decode, published, schema::schema_of},
    wording,
};
use serde_json::{Value, json};

use crate::{Listing, Manual, Outcome, Reply, Session, ToolSet};

impl From<Answer> for Reply {
    fn from(answer: Answer) -> Self {
        Self { receipt: json!(answer.reply), picture: answer.picture }
    }
}

type Run = Box<dyn Fn(&Tool, &Session, Value, &Caller) -> Reply + Send + Sync>;

pub struct Tool {
    pub name: &'static str,
    pub read_only: bool,
    make_schema: fn() -> Value,
    schema: OnceLock<Value>,
    run: Run,
}

impl Tool {
    fn new<A: JsonSchema>(name: &'static str, read_only: bool, run: Run) -> Self {
        Self { name, read_only, make_schema: schema_of::<A>, schema: OnceLock::new(), run }
    }

    fn call<C: Call>() -> Self {
        let run: Run = Box::new(|tool, session, mut arguments, caller| {
            session.engine().call(decode::<C>(&mut arguments, tool.schema(), "arguments"), caller).into()
        });
        Self::new::<C>(C::NAME, C::KIND == ReceiptKind::Query, run)
    }

    fn mutation<A: JsonSchema>(command: Command) -> Self {
        let run: Run = Box::new(move |_, session, arguments, caller| Reply {
            receipt: json!(abridge(session.execute(command, arguments, caller))),
            picture: None,
        });
        Self { make_schema: published::<A>, ..Self::new::<A>(command.name(), false, run) }
    }

    fn model_open() -> Self {
        let run: Run = Box::new(|tool, session, mut arguments, caller| {
            session.open(decode(&mut arguments, tool.schema(), "arguments"), caller).into()
        });
        Self::new::<calls::ModelOpen>("model_open", false, run)
    }

    /// The schema of the arguments. Its description is the tool's.
    pub fn schema(&self) -> &Value {
        self.schema.get_or_init(self.make_schema)
    }

    fn listing(&self) -> Listing {
        let mut input_schema = self.schema().as_object().cloned().unwrap_or_default();
        let description = input_schema.shift_remove("description").unwrap_or_default();
        let description = description.as_str().unwrap_or_default().to_owned();
        Listing { name: self.name, description, input_schema, read_only: self.read_only, annotated: true }
    }

    /// Blocks until the tool is done.
    pub fn run(&self, session: &Session, arguments: Value, caller: &Caller) -> Reply {
        if !matches!(self.name, "help" | "system_status" | "system_capabilities" | "model_open" | "model_list") {
            // If the host does not answer, the tool itself finds that out and says so.
            let _ = session.settle(caller);
        }
        (self.run)(self, session, arguments, caller)
    }
}

pub fn tools() -> &'static [Tool] {
    static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
        vec![
            Tool::call::<calls::Help>(),
            Tool::call::<calls::SystemStatus>(),
            Tool::call::<calls::SystemCapabilities>(),
            Tool::call::<calls::DocumentInfo>(),
            Tool::call::<calls::ObjectList>(),
            Tool::call::<calls::GetEntityState>(),
            Tool::call::<calls::Query>(),
            Tool::call::<calls::RenderView>(),
            Tool::mutation::<GeometryArguments>(Command::Geometry),
            Tool::mutation::<TransactionArguments>(Command::Transaction),
            Tool::call::<calls::ReconcileOperation>(),
            Tool::call::<calls::History>(),
            Tool::call::<calls::Diff>(),
            Tool::call::<calls::Checkpoint>(),
            Tool::mutation::<RestoreArguments>(Command::Restore),
            Tool::call::<calls::Recover>(),
            Tool::call::<calls::ModelExport>(),
            Tool::model_open(),
            Tool::call::<calls::ModelSave>(),
            Tool::call::<calls::ModelList>(),
        ]
    });
    &TOOLS
}

/// semloop's own tools.
pub struct DefaultTools {
    session: Session,
}

impl DefaultTools {
    pub fn new(session: Session) -> Self {
        Self { session }
    }
}

impl ToolSet for DefaultTools {
    fn server_name(&self) -> &str {
        "semloop"
    }

    fn instructions(&self) -> String {
        WORKFLOW.join("\n")
    }

    fn list(&self) -> Vec<Listing> {
        tools().iter().map(Tool::listing).collect()
    }

    fn call(&self, name: &str, arguments: Value, caller: &Caller) -> Outcome {
        match tools().iter().find(|tool| tool.name == name) {
            Some(tool) => Outcome::Receipt(tool.run(&self.session, arguments, caller)),
            None => Outcome::ErrorText(format!("there is no tool `{name}`")),
        }
    }

    fn advice_for_unknown(&self, name: &str) -> String {
        match semloop_engine::actions::find(name) {
            Ok(_) => "; it is an action, for the tool `execute_geometry`".to_owned(),
            Err(_) => wording::did_you_mean(name, tools().iter().map(|tool| tool.name)),
        }
    }

    fn manual(&self) -> Option<&dyn Manual> {
        Some(self)
    }
}

impl Manual for DefaultTools {
    fn topics(&self) -> Vec<&'static str> {
        calls::Help::topics().collect()
    }

    fn page(&self, topic: Option<&str>) -> Result<Value> {
        let reply = self.session.engine().call(Ok(calls::Help::about(topic)), &Caller::default()).reply;
        reply.error.map_or(Ok(reply.result), Err)
    }
}
