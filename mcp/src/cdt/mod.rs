//! CDT-SketchUp's tools, over the same engine.

use semloop_engine::Caller;
use serde_json::{Map, Value, json};

use crate::{Listing, Outcome, Session, ToolSet};

pub struct CdtTools {
    session: Session,
}

impl CdtTools {
    pub fn new(session: Session) -> Self {
        Self { session }
    }
}

impl ToolSet for CdtTools {
    fn server_name(&self) -> &str {
        "CDT-SketchUp"
    }

    fn instructions(&self) -> String {
        "Call `help` first.".to_owned()
    }

    fn list(&self) -> Vec<Listing> {
        vec![Listing {
            name: "help",
            description: "Says which provider serves these tools.".to_owned(),
            input_schema: Map::from_iter([("type".to_owned(), json!("object"))]),
            read_only: true,
            annotated: false,
        }]
    }

    fn call(&self, _: &str, _: Value, _: &Caller) -> Outcome {
        Outcome::Structured(json!({"provider": self.session.engine().descriptor().name}))
    }
}
