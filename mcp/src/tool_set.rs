//! What a server offers, whatever carries it.

use semloop_contracts::Result;
use semloop_engine::{Caller, wording};
use serde_json::{Map, Value};

/// One instance serves all of a server's clients, from several threads at once.
pub trait ToolSet: Send + Sync + 'static {
    fn server_name(&self) -> &str;

    fn instructions(&self) -> String;

    /// Asked for once, when the server starts.
    fn list(&self) -> Vec<Listing>;

    /// Blocks until the tool is done. `name` is a listed one, and `arguments` is an object.
    fn call(&self, name: &str, arguments: Value, caller: &Caller) -> Outcome;

    /// The end of the sentence that refuses a name which is not listed.
    fn advice_for_unknown(&self, name: &str) -> String {
        wording::did_you_mean(name, self.list().iter().map(|tool| tool.name))
    }

    /// With one, the server also has resources and a prompt.
    fn manual(&self) -> Option<&dyn Manual> {
        None
    }
}

/// Pages about the tools, which are at hand without waiting for a host.
pub trait Manual {
    fn topics(&self) -> Vec<&'static str>;

    /// Without a topic, the overview.
    fn page(&self, topic: Option<&str>) -> Result<Value>;
}

/// A tool as `tools/list` shows it.
pub struct Listing {
    pub name: &'static str,
    pub description: String,
    pub input_schema: Map<String, Value>,
    /// A tool that only reads does not wait for the writes that were sent before it.
    pub read_only: bool,
    /// Whether clients are given annotations: `read_only`, and that the tool's world is closed.
    pub annotated: bool,
}

pub enum Outcome {
    /// A structured result, with `isError` set if it holds an `error`.
    Receipt(Reply),
    /// A structured result, with `isError` false whatever it holds. It must be an object.
    Structured(Value),
    /// Text alone, with `isError` true.
    ErrorText(String),
}

/// A tool's receipt, and the PNG that goes with it.
pub struct Reply {
    pub receipt: Value,
    pub picture: Option<Vec<u8>>,
}

impl Reply {
    pub fn is_error(&self) -> bool {
        !self.receipt["error"].is_null()
    }
}
