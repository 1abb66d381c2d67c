//! The part library: the plans in one folder under the root.

use semloop_contracts::{ErrorKind, Result};
use serde_json::{Value, json};

use crate::{Root, files::extension, plan, wording};

const FOLDER: &str = "parts";
/// Of a part, with all the parts that it places.
const MAX_BYTES: u64 = 16 << 20;
const MAX_DEPTH: usize = 8;

/// The name of each part, such as `fasteners/washer`, with its file.
pub fn parts(root: &Root) -> Result<Vec<(String, String)>> {
    let files = root.list_in(FOLDER, |name| extension(name) == "json")?.into_iter();
    let name = |file: &str| Some(file.strip_prefix(FOLDER)?.strip_prefix('/')?.rsplit_once('.')?.0.to_owned());
    Ok(files.filter_map(|(file, _)| Some((name(&file)?, file))).collect())
}

pub fn read(file: &str, root: &Root) -> Result<Value> {
    plan::parse_json(&root.read_at_most(file, MAX_BYTES)?, file)
}

/// A part's plan, with the plans of the parts that it places written into it.
pub fn whole_plan(name: &str, root: &Root) -> Result<Value> {
    Reader { root, parts: parts(root)?, bytes: 0 }.whole_plan(name, 1)
}

struct Reader<'a> {
    root: &'a Root,
    parts: Vec<(String, String)>,
    bytes: usize,
}

impl Reader<'_> {
    fn whole_plan(&mut self, name: &str, depth: usize) -> Result<Value> {
        let Some((_, file)) = self.parts.iter().find(|(known, file)| known == name || file == name) else {
            let guess = wording::did_you_mean(name, self.parts.iter().map(|(name, _)| name.as_str()));
            return Err(ErrorKind::ModelNotFound
                .because(format!("there is no part {:?}{guess}", wording::excerpt(name, 130)))
                .with_hint(format!(
                    "The `parts` query lists the plans in {}.",
                    self.root.path().join(FOLDER).display()
                )));
        };
        let mut plan = read(file, self.root)?;
        self.bytes += plan.to_string().len();
        if depth > MAX_DEPTH || self.bytes as u64 > MAX_BYTES {
            let message = format!("with {name:?}, parts are over {MAX_DEPTH} deep or have over {MAX_BYTES} bytes");
            return Err(ErrorKind::ComplexityBudgetExceeded.because(message).with_hint("Does a part place itself?"));
        }
        for step in plan.get_mut("steps").and_then(Value::as_array_mut).into_iter().flatten() {
            let is_due = step["action"] == "place_part" && step["params"]["plan"].is_null();
            if let Some(inner) = step["params"]["part"].as_str().filter(|_| is_due).map(str::to_owned) {
                step["params"]["plan"] = json!(self.whole_plan(&inner, depth + 1)?);
            }
        }
        Ok(plan)
    }
}
