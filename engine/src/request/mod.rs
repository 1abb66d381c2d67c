//! What callers send, and how it is decoded.

mod decode;
pub mod schema;
mod step;
mod values;

use std::{collections::BTreeMap, sync::LazyLock, time::Duration};

use schemars::JsonSchema;
use semloop_contracts::{
    Context, ErrorKind, Fingerprint, Result,
    limits::{MAX_NAME_CHARS, MAX_STEPS},
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Map, Value, json};

pub use self::{
    decode::decode,
    values::{
        Degrees, Direction, Length, NumberOrText, Point, Point2, Scale, Target, UnitChoice, check_label, check_name,
    },
};
pub(crate) use self::{
    decode::{Slots, decode_plain, survey},
    step::Step,
};
use crate::{
    transaction::Expect,
    translation::{Translated, Translator},
};

/// The guards and settings that every mutation takes.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Options {
    /// The unit of every length in the request and its receipt. Default: the model's, which is mm.
    pub unit: Option<UnitChoice>,
    /// The `context` of an earlier reply. Refuses if anything was committed since.
    pub if_context: Option<Context>,
    /// The fingerprint of the first step's target, or a map from entity to fingerprint. Refuses if one changed.
    pub if_match: Option<IfMatch>,
    /// Your own id for this request. A retry with it gets the first receipt and never applies twice.
    pub operation_id: Option<String>,
    /// Run and check everything, then roll back.
    pub dry_run: Option<bool>,
    /// Default 60. Work that overruns is rolled back.
    #[schemars(range(min = 0.001, max = 86_400))]
    pub timeout_s: Option<f64>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum IfMatch {
    FirstTarget(String),
    Each(BTreeMap<String, String>),
}

// Parameters are decoded once the action is known, so their schema is open here.
#[derive(Deserialize, JsonSchema)]
pub struct StepArguments {
    /// One of the actions that `help` lists.
    action: String,
    /// The action's parameters; `help` with the action as `topic` gives them.
    #[schemars(with = "Map<String, Value>")]
    #[serde(rename = "params")]
    _params: IgnoredAny,
    #[serde(rename = "expect")]
    #[schemars(with = "Option<Expect>", extend("x-holds" = "any"))]
    _expect: Option<IgnoredAny>,
    /// A group or instance to create in, in its own frame. Members of an instance are shared with its copies.
    within: Option<Target>,
}

#[derive(Deserialize, JsonSchema)]
pub struct LabelledStep {
    #[serde(flatten)]
    step: StepArguments,
    /// Lets later steps give this step's result as "$label", and an array's copies as "$label.1", "$label.2".
    #[serde(rename = "as")]
    label: Option<String>,
    /// For this step alone.
    unit: Option<UnitChoice>,
}

/// Runs many steps as one transaction: all land, checked and saved, or none do. `help` lists the actions.
#[derive(Deserialize, JsonSchema)]
pub struct TransactionArguments {
    #[schemars(length(min = 1))]
    steps: Vec<LabelledStep>,
    /// What the plan is for. The journal keeps it, and the part library is searched by it.
    #[serde(rename = "description")]
    _description: Option<String>,
    #[serde(flatten)]
    options: Options,
}

/// Runs one action as a transaction: it lands, checked and saved, or nothing changes. `help` lists the actions.
#[derive(Deserialize, JsonSchema)]
pub struct GeometryArguments {
    #[serde(flatten)]
    _step: StepArguments,
    #[serde(flatten)]
    _options: Options,
}

/// Returns the model to a checkpoint or an earlier revision. This is undo, and can itself be undone.
#[derive(Deserialize, JsonSchema)]
pub struct RestoreArguments {
    /// A checkpoint's name, a `context.revision`, or a revision's number from `history`.
    to: NumberOrText,
    #[serde(flatten)]
    _options: Options,
}

/// A decoded mutation.
pub struct Request {
    pub(crate) steps: Vec<Step>,
    pub(crate) options: Options,
    /// The target of the first step, which a bare `if_match` is about.
    pub(crate) first_target: Option<Target>,
    /// The arguments in their plain form, for the journal.
    pub(crate) plain: Value,
    pub(crate) hash: Fingerprint,
    /// For a foreign request, which has no steps until it is lowered.
    pub(crate) translator: Option<Box<dyn Translator>>,
}

impl Request {
    /// Decodes the arguments of `execute_transaction`.
    pub fn transaction(mut arguments: Value) -> Result<Self> {
        static SCHEMA: LazyLock<Value> = LazyLock::new(schema::marked_schema_of::<TransactionArguments>);
        let too_many = |arguments: &Value| match arguments["steps"].as_array().map_or(0, Vec::len) {
            0..=MAX_STEPS => Ok(()),
            count => Err(ErrorKind::ComplexityBudgetExceeded
                .because(format!("the transaction has {count} steps; the limit is {MAX_STEPS}"))),
        };
        too_many(&arguments)?;
        let TransactionArguments { steps, options, .. } = decode(&mut arguments, &SCHEMA, "arguments")?;
        too_many(&arguments)?;
        check_operation_id(options.operation_id.as_deref())?;

        let mut decoded = Vec::with_capacity(steps.len());
        for (index, step) in steps.into_iter().enumerate() {
            decoded.push(step.decode(&mut arguments["steps"][index]).map_err(|error| error.at_step(index + 1))?);
        }
        let first_target = arguments["steps"][0]["params"].get("target").and_then(|at| Target::deserialize(at).ok());
        let unit = options.unit.filter(|unit| *unit != UnitChoice::Model).map(|_| &arguments["unit"]);
        let meaning = (&arguments["steps"], unit, &arguments["if_context"], &arguments["if_match"]);
        let hash = Fingerprint::of("request", &meaning);
        Ok(Self { steps: decoded, options, first_target, plain: arguments, hash, translator: None })
    }

    /// Decodes the arguments of `execute_geometry`.
    pub fn geometry(mut arguments: Value) -> Result<Self> {
        static SCHEMA: LazyLock<Value> = LazyLock::new(schema::marked_schema_of::<GeometryArguments>);
        decode::<GeometryArguments>(&mut arguments, &SCHEMA, "arguments")?;
        let step = take_keys(&mut arguments, &["action", "params", "expect", "within"]);
        arguments["steps"] = json!([step]);
        Self::transaction(arguments)
    }

    /// Decodes the arguments of `restore`.
    pub fn restore(mut arguments: Value) -> Result<Self> {
        static SCHEMA: LazyLock<Value> = LazyLock::new(schema::schema_of::<RestoreArguments>);
        let RestoreArguments { to, .. } = decode(&mut arguments, &SCHEMA, "arguments")?;
        take_keys(&mut arguments, &["to"]);
        arguments["steps"] = json!([{"action": "restore", "params": {"to": to.0}}]);
        Self::transaction(arguments)
    }

    pub(crate) fn translated(foreign: Translated) -> Self {
        let hash = foreign.hash();
        let Translated { request, operation_id, timeout, translator, .. } = foreign;
        Self {
            steps: Vec::new(),
            options: Options { operation_id, timeout_s: Some(timeout.as_secs_f64()), ..Options::default() },
            first_target: None,
            hash,
            plain: request,
            translator: Some(translator),
        }
    }

    /// Takes the steps and guards that a foreign request was lowered to.
    pub(crate) fn adopt(&mut self, lowered: Self) {
        (self.steps, self.first_target) = (lowered.steps, lowered.first_target);
        (self.options.if_context, self.options.if_match) = (lowered.options.if_context, lowered.options.if_match);
    }

    pub(crate) fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.options.timeout_s.unwrap_or(60.0))
    }

    pub(crate) fn is_dry_run(&self) -> bool {
        self.options.dry_run.unwrap_or(false)
    }

    /// A dry run holds no id.
    pub(crate) fn operation_id(&self) -> Option<&str> {
        self.options.operation_id.as_deref().filter(|_| !self.is_dry_run())
    }

    /// The actions in a few words, for the journal and the host's undo list.
    pub(crate) fn title(&self) -> String {
        crate::wording::list(self.steps.iter().map(|step| step.action.name), 5)
    }
}

impl LabelledStep {
    /// `arguments` are the step's own, which this was decoded from.
    fn decode(self, arguments: &mut Value) -> Result<Step> {
        let Self { step: StepArguments { action, within, .. }, label, unit } = self;
        if let Some(label) = &label {
            check_label("as", label)?;
            if label.contains(['.', '$', '#']) {
                return Err(ErrorKind::InvalidArgument.because("`as` is a plain word, without `$`, `#` or `.`"));
            }
        }
        let expect = arguments["expect"].clone();
        Ok(Step { label, within, unit, ..Step::new(&action, &mut arguments["params"], &expect)? })
    }
}

/// The schema of a tool that takes steps, as clients get it.
pub fn published<T: JsonSchema>() -> Value {
    let mut published = schema::schema_of::<T>();
    for place in ["/properties/expect", "/properties/steps/items/properties/expect"] {
        published.pointer_mut(place).into_iter().for_each(schema::allow_expressions);
    }
    published
}

fn take_keys(object: &mut Value, keys: &[&str]) -> Value {
    let taken = keys.iter().filter_map(|key| object.as_object_mut()?.shift_remove_entry(*key));
    Value::Object(taken.collect())
}

pub(crate) fn check_operation_id(id: Option<&str>) -> Result<()> {
    if id.is_some_and(|id| !(1..=MAX_NAME_CHARS).contains(&id.chars().count())) {
        let message = format!("`operation_id` must be 1 to {MAX_NAME_CHARS} characters");
        return Err(ErrorKind::InvalidArgument.because(message));
    }
    Ok(())
}
