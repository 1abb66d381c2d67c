//! Help, derived from the tables of actions and queries.

use std::sync::LazyLock;

use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Call, View, queries};
use crate::{
    actions::{self, Pattern},
    capabilities,
    request::{
        Options,
        schema::{marked_key, outline, schema_of},
    },
    selector::{EdgeSelector, FaceSelector},
    transaction::Expect,
    wording,
};

/// How to work with semloop, for an agent that has read nothing else.
pub const WORKFLOW: [&str; 8] = [
    "Change the model with execute_transaction (many steps) or execute_geometry (one). All steps land, checked and \
     saved, or none do. After an error nothing has changed: read its hint and send a mended request.",
    "Lengths are mm in each call that has no `unit`; angles are degrees; Z is up. Give an entity by id or name, or as \"$x\" \
     after a step with \"as\": \"x\".",
    "A maker (create_*, extrude, revolve) takes `name` for a new solid, or `target` and `operation` (union, \
     difference, intersect) to change one.",
    "Say what a step should give with `expect` (volume, volume_delta, bounds_size, solids and so on), and a mistake \
     is rolled back instead of kept. `dry_run` shows the result without keeping it.",
    "Each figure comes with its `accuracy`, since some providers facet curved faces. `expect` and rules allow for that, \
     so give textbook figures.",
    "For a design that can change, name its sizes with set_parameter, and write any number as an expression such as \
     \"wall * 2\". Setting a parameter again rebuilds all that uses it.",
    "Look with render_view and get_entity_state. Write files with model_export. Undo with `restore` to an earlier \
     receipt's context.revision, or to a checkpoint.",
    "Call `help` with an action's name as `topic` before you first use it: it gives the parameters and an example.",
];

const TOPICS: [&str; 5] = ["expect", "expressions", "pattern", "options", "limits"];

/// Start here. Gives the workflow and lists the actions and queries; with `topic`, one's parameters and a working example.
#[derive(Deserialize, JsonSchema)]
pub struct Help {
    /// An action, a query, "expect", "expressions", "pattern", "options" or "limits".
    topic: Option<String>,
}

impl Help {
    pub fn about(topic: Option<&str>) -> Self {
        Self { topic: topic.map(str::to_owned) }
    }

    pub fn topics() -> impl Iterator<Item = &'static str> {
        let actions = actions::all().iter().map(|action| action.name);
        actions.chain(queries::all().iter().map(|query| query.name)).chain(TOPICS)
    }
}

impl Call for Help {
    const NAME: &'static str = "help";

    fn run(self, view: &mut View) -> Result<Value> {
        let descriptor = view.engine.descriptor();
        let allows_scripts = view.engine.settings().scripts.is_some();
        let Some(topic) = self.topic.as_deref().map(str::trim).filter(|topic| !topic.is_empty()) else {
            let offered = actions::all().iter().filter(|action| action.is_offered(&descriptor, allows_scripts));
            return Ok(json!({
                "workflow": WORKFLOW,
                "example": {"tool": "execute_transaction", "arguments": {"steps": (actions::find("hole")?.example)()}},
                "actions": offered.map(|action| (action.name, first_sentence(action.schema()))).collect::<Value>(),
                "queries": queries::all().iter().map(|query| (query.name, first_sentence(&query.schema))).collect::<Value>(),
                "other_topics": TOPICS,
            }));
        };
        if let Ok(action) = actions::find(topic) {
            let mut page = reference(topic, action.schema());
            page["example"] = json!({"tool": "execute_transaction", "arguments": {"steps": (action.example)()}});
            page["available"] = json!(action.is_offered(&descriptor, allows_scripts));
            return Ok(page);
        }
        if let Some(query) = queries::all().iter().find(|query| query.name == topic) {
            let mut page = reference(topic, &query.schema);
            page["example"] = json!({"tool": "query", "arguments": {"name": topic, "params": query.example}});
            return Ok(page);
        }
        match topic {
            "expect" => {
                let mut page = reference(topic, &schema_of::<Expect>());
                page["in_rebuilds"] =
                    json!("Only `solids` and figures that are expressions are kept, and checked again.");
                Ok(page)
            }
            "expressions" => Ok(crate::expression::reference()),
            "pattern" => {
                let (pattern, mut forms) = (schema_of::<Pattern>(), Map::new());
                let form = abridged(&outline(&pattern), &mut forms);
                Ok(json!({"topic": topic, "description": pattern["description"], "form": form, "forms": forms}))
            }
            "options" => Ok(reference(topic, &schema_of::<Options>())),
            "limits" => Ok(json!(capabilities::limits())),
            _ => Err(unknown(topic)),
        }
    }
}

fn unknown(topic: &str) -> semloop_contracts::Error {
    let guess = wording::did_you_mean(topic, Help::topics());
    ErrorKind::InvalidArgument.because(format!("there is no topic `{}`{guess}", wording::excerpt(topic, 80))).with_hint(
        format!("A tool's own description covers it. The topics are: {}.", wording::list(Help::topics(), 200)),
    )
}

fn first_sentence(schema: &Value) -> &str {
    let description = schema["description"].as_str().unwrap_or_default();
    description.find(". ").map_or(description, |end| &description[..=end])
}

/// A schema's keys, each with its form and meaning.
fn reference(topic: &str, schema: &Value) -> Value {
    let (pattern, mut forms) = (outline(&schema_of::<Pattern>()), Map::new());
    let parameters = schema["properties"].as_object().into_iter().flatten().map(|(key, inner)| {
        let meaning = inner["description"].as_str().map(|text| format!(" — {text}")).unwrap_or_default();
        let form = outline(inner).replace(&pattern, "a rectangular, circular or path pattern (topic `pattern`)");
        (marked_key(schema, key), format!("{}{meaning}", abridged(&form, &mut forms)))
    });
    let mut page =
        json!({"topic": topic, "description": schema["description"], "parameters": parameters.collect::<Value>()});
    if !forms.is_empty() {
        page["forms"] = forms.into();
    }
    page
}

/// Puts names in place of selectors, which are long and come up often, and spells each out once in `forms`.
fn abridged(text: &str, forms: &mut Map<String, Value>) -> String {
    static EDGES: LazyLock<String> = LazyLock::new(|| outline(&schema_of::<EdgeSelector>()));
    static FACES: LazyLock<String> = LazyLock::new(|| outline(&schema_of::<FaceSelector>()));
    if text.contains(&*FACES) {
        forms.insert("FACES".to_owned(), json!(*FACES));
    }
    if text.contains(&*EDGES) {
        forms.insert("EDGES".to_owned(), json!(EDGES.replace(&*FACES, "FACES")));
    }
    text.replace(&*EDGES, "EDGES").replace(&*FACES, "FACES")
}
