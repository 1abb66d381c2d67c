//! One step of a request, whose expressions wait for the parameters as the earlier steps leave them.

use std::sync::LazyLock;

use semloop_contracts::{EntityId, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Slots, Target, UnitChoice, decode, schema, survey};
use crate::{
    actions::{self, Lower},
    expression::{Expression, Measure},
    transaction::Expect,
};

pub(crate) struct Step {
    pub action: &'static actions::Definition,
    pub params: Template,
    /// Under the key `expect`, so that messages name it.
    pub expect: Option<Template>,
    pub label: Option<String>,
    pub within: Option<Target>,
    pub unit: Option<UnitChoice>,
    /// The parameters, if they have no expression.
    pub decoded: Option<Box<dyn Lower>>,
}

/// Arguments in their plain form, and where their expressions and entities stand.
pub(crate) struct Template {
    pub value: Value,
    slots: Slots,
}

pub(crate) type Evaluate<'a> = &'a dyn Fn(&Expression, Measure) -> Result<f64>;

#[derive(Deserialize, schemars::JsonSchema)]
struct Expecting {
    expect: Expect,
}

static EXPECTING: LazyLock<Value> = LazyLock::new(schema::marked_schema_of::<Expecting>);

impl Template {
    fn of(value: &mut Value, schema: &Value, name: &str) -> Result<Self> {
        Ok(Self { slots: survey(value, schema, name, Some(Measure::Any))?, value: value.clone() })
    }

    fn filled(&self, evaluate: Evaluate) -> Result<Value> {
        let mut value = self.value.clone();
        for slot in &self.slots.expressions {
            let number =
                evaluate(&slot.expression, slot.measure).map_err(|it| it.about(format!("`{}`", slot.place)))?;
            let is_whole = slot.is_count && (number - number.round()).abs() < 1e-9;
            set(&mut value, &slot.pointer, json!(if is_whole { number.round() } else { number }));
        }
        Ok(value)
    }

    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        self.slots.expressions.iter().flat_map(|slot| slot.expression.parameters())
    }

    pub fn targets(&self) -> impl Iterator<Item = (&String, Target)> {
        let target = |pointer: &String| Target::deserialize(self.value.pointer(pointer)?).ok();
        self.slots.targets.iter().filter_map(move |pointer| Some((pointer, target(pointer)?)))
    }

    /// The arguments with each entity given as `rename` says.
    pub fn with_targets(self, mut rename: impl FnMut(&Target) -> Option<Target>) -> Value {
        let new: Vec<_> = self.targets().filter_map(|(at, target)| Some((at.clone(), rename(&target)?))).collect();
        let mut value = self.value;
        new.into_iter().for_each(|(pointer, target)| set(&mut value, &pointer, json!(target)));
        value
    }
}

fn set(root: &mut Value, pointer: &str, value: Value) {
    if let Some(place) = root.pointer_mut(pointer) {
        *place = value;
    }
}

impl Step {
    /// Brings `params` to their plain form. `expect` is null if there is none.
    pub fn new(action: &str, params: &mut Value, expect: &Value) -> Result<Self> {
        let action = actions::find(action)?;
        let template = Template::of(params, action.marked_schema(), "params").map_err(|it| it.about(action.name))?;
        let decoded = template.slots.expressions.is_empty().then(|| action.decode(params)).transpose()?;
        let expect = (!expect.is_null()).then(|| Template::of(&mut json!({"expect": expect}), &EXPECTING, "step"));
        Ok(Self {
            action,
            params: template,
            expect: expect.transpose()?,
            label: None,
            within: None,
            unit: None,
            decoded,
        })
    }

    pub fn take_params(&mut self, evaluate: Evaluate) -> Result<Box<dyn Lower>> {
        if let Some(decoded) = self.decoded.take() {
            return Ok(decoded);
        }
        let mut params = self.params.filled(evaluate).map_err(|error| error.about(self.action.name))?;
        survey(&mut params, self.action.marked_schema(), "params", None).map_err(|it| it.about(self.action.name))?;
        self.action.decode(&params)
    }

    pub fn expectation(&self, evaluate: Evaluate) -> Result<Option<Expect>> {
        let decoded = |it: &Template| decode::<Expecting>(&mut it.filled(evaluate)?, &EXPECTING, "step");
        Ok(self.expect.as_ref().map(decoded).transpose()?.map(|it| it.expect))
    }

    /// The expectations that hold whatever the parameters are: `solids`, and those written as expressions.
    pub fn lasting_expectation(&self) -> Value {
        let Some(Template { value, slots }) = &self.expect else { return Value::Null };
        let has_expression = |key: &str| slots.expressions.iter().any(|it| it.pointer.split('/').nth(2) == Some(key));
        let mut kept = value["expect"].as_object().cloned().unwrap_or_default();
        kept.retain(|key, _| key == "solids" || key == "tolerance" || has_expression(key));
        if kept.keys().all(|key| key == "tolerance") { Value::Null } else { kept.into() }
    }

    /// The ids that the parameters give.
    pub fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.params.targets().filter_map(|(_, target)| target.id())
    }
}
