//! Scenario files, and the scenarios in them.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use include_dir::{Dir, include_dir};
use semloop_contracts::{ErrorKind, Result};
use semloop_engine::{actions::Definition, plan::read_json};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Finding, needs::Needs, step::Step};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "about")]
    _about: Option<String>,
    /// Steps that the file's scenarios share.
    #[serde(default)]
    fixtures: BTreeMap<String, Vec<Value>>,
    scenarios: Vec<Written>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    name: String,
    #[serde(rename = "about")]
    _about: Option<String>,
    #[serde(default)]
    requires: Map<String, Value>,
    #[serde(default)]
    excludes: Map<String, Value>,
    #[serde(default, rename = "let")]
    constants: Map<String, Value>,
    /// More constants. The scenario runs once for each set.
    each: Option<Vec<Map<String, Value>>>,
    steps: Vec<Value>,
}

#[derive(Clone)]
pub struct Scenario {
    /// `topic/name`, where the topic is the file's name.
    pub name: String,
    pub(super) needs: Needs,
    /// The constants of each run.
    pub(super) runs: Vec<Map<String, Value>>,
    pub(super) steps: Vec<Step>,
}

impl Scenario {
    fn new(topic: &str, written: Written, fixtures: &BTreeMap<String, Vec<Value>>) -> Finding<Self> {
        let mut steps = Vec::new();
        for (number, step) in (1..).zip(&written.steps) {
            let fixture = step["use"].as_str().filter(|name| *step == json!({"use": name}));
            let spelled_out = match fixture {
                Some(name) => fixtures.get(name).ok_or_else(|| format!("there is no fixture {name:?}"))?,
                None => std::slice::from_ref(step),
            };
            for step in spelled_out {
                steps.push(Step::parse(step).map_err(|why| format!("step {number}: {why}"))?);
            }
        }
        let asserts = |step: &Step| {
            step.call()
                .map(|call| &call.wanted)
                .is_some_and(|wanted| wanted.refused.is_some() || wanted.receipt.is_some() || wanted.gives.is_some())
        };
        let sets = written.each.unwrap_or_else(|| vec![Map::new()]);
        if sets.is_empty() || !steps.iter().any(asserts) {
            return Err("it checks nothing: no step that runs has `gives`, `receipt` or `refused`".to_owned());
        }
        let runs: Vec<_> =
            sets.into_iter().map(|set| set.into_iter().chain(written.constants.clone()).collect()).collect();
        let needs = Needs::new(&steps, &runs, written.requires, written.excludes);
        Ok(Self { name: format!("{topic}/{}", written.name), needs, runs, steps })
    }

    /// The case for an action that a provider does not declare.
    pub(super) fn refusal_of(action: &Definition) -> Self {
        let example = (action.example)();
        let params = example.as_array().and_then(|steps| steps.last()).map(|step| &step["params"]);
        let step = json!({
            "action": action.name, "params": params, "refused": "unsupported_geometry_action",
            "receipt": {"rollback": null, "error.message": {"$contains": action.name}},
        });
        Self {
            name: format!("undeclared/{}_is_refused", action.name),
            needs: Needs::default(),
            runs: vec![Map::new()],
            steps: vec![Step::parse(&step).expect("the step above is well formed")],
        }
    }

    /// The actions that it needs a provider to declare.
    pub fn actions(&self) -> &BTreeSet<&'static str> {
        &self.needs.actions
    }

    /// The errors that it expects.
    pub fn refusals(&self) -> impl Iterator<Item = ErrorKind> {
        self.steps.iter().filter_map(|step| step.call()?.wanted.refused)
    }

    /// The tools that it calls.
    pub fn tools(&self) -> impl Iterator<Item = &'static str> {
        self.steps.iter().filter_map(|step| Some(step.call()?.tool.name))
    }
}

#[derive(Clone)]
pub struct Suite {
    pub scenarios: Vec<Scenario>,
}

impl Suite {
    /// The scenarios that ship with semloop.
    pub fn embedded() -> Result<Self> {
        static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");
        Self::of_files(FILES.files().map(|file| file.path()), |path| {
            serde_json::from_slice(FILES.get_file(path).map_or(&[], |file| file.contents()))
                .map_err(|error| ErrorKind::InvalidArgument.because(format!("{}: {error}", path.display())))
        })
    }

    /// The scenarios in a folder's `.json` files.
    pub fn read(folder: &Path) -> Result<Self> {
        let paths = std::fs::read_dir(folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>())
            .map_err(|error| {
                ErrorKind::ModelNotFound.because(format!("{}: {error}", folder.display())).with_hint("Check the path.")
            })?;
        Self::of_files(paths.iter().map(AsRef::as_ref), read_json)
    }

    /// The scenarios in the content of one file.
    pub fn parse(topic: &str, content: Value) -> Result<Self> {
        let invalid = |why: String| {
            let error = ErrorKind::InvalidArgument.because(format!("{topic}.json: {why}"));
            error.with_hint("docs/conformance.md describes the format.")
        };
        let file: File = serde_json::from_value(content).map_err(|error| invalid(error.to_string()))?;
        let (mut scenarios, mut names) = (Vec::new(), BTreeSet::new());
        for written in file.scenarios {
            let name = written.name.clone();
            if !names.insert(name.clone()) {
                return Err(invalid(format!("two scenarios are named {name:?}")));
            }
            let scenario = Scenario::new(topic, written, &file.fixtures);
            scenarios.push(scenario.map_err(|why| invalid(format!("{name}: {why}")))?);
        }
        Ok(Self { scenarios })
    }

    fn of_files<'a>(paths: impl Iterator<Item = &'a Path>, read: impl Fn(&Path) -> Result<Value>) -> Result<Self> {
        let mut scenarios = Vec::new();
        for path in paths.filter(|path| path.extension().is_some_and(|it| it == "json")).collect::<BTreeSet<_>>() {
            scenarios
                .extend(Self::parse(&path.file_stem().unwrap_or_default().to_string_lossy(), read(path)?)?.scenarios);
        }
        Ok(Self { scenarios })
    }
}
