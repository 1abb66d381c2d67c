//! The table of tools. Each takes its description and schema from the type of its arguments.

use std::sync::{LazyLock, OnceLock};

use schemars::JsonSchema;
use semloop_contracts::ReceiptKind;
use semloop_engine::{
    Caller, Command,
    calls::{self, Answer, Call},
    request::{GeometryArguments, RestoreArguments, TransactionArguments, decode, schema::schema_of},
};
use serde_json::{Value, json};

use crate::session::Session;

/// A tool's receipt, and the PNG that goes with it.
pub struct Outcome {
    pub receipt: Value,
    pub picture: Option<Vec<u8>>,
}

impl Outcome {
    pub fn is_error(&self) -> bool {
        !self.receipt["error"].is_null()
    }
}

impl From<Answer> for Outcome {
    fn from(answer: Answer) -> Self {
        Self { receipt: json!(answer.reply), picture: answer.picture }
    }
}

type Run = Box<dyn Fn(&Tool, &Session, Value, &Caller) -> Outcome + Send + Sync>;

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
        let run: Run = Box::new(move |_, session, arguments, caller| Outcome {
            receipt: json!(session.engine().execute(command, arguments, caller)),
            picture: None,
        });
        Self::new::<A>(command.name(), false, run)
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

    /// Blocks until the tool is done.
    pub fn run(&self, session: &Session, arguments: Value, caller: &Caller) -> Outcome {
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
