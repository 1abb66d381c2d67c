//! What an action states about itself, and its row in the table of actions.

use std::sync::LazyLock;

use schemars::JsonSchema;
use semloop_contracts::{Descriptor, Error, ErrorKind, OpKind, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    actions::{Plan, run_script},
    capabilities::Effect,
    recipe::Role,
    request::{self, schema},
    transaction::Scope,
};

/// An action's parameters. Their doc comments are its help text, and its file's name is its name.
pub(crate) trait Action: DeserializeOwned + JsonSchema + Send + 'static {
    const EFFECT: Effect;
    /// What a provider must declare to offer this action.
    const NEEDS: &'static [OpKind];
    /// Whether it runs the caller's code, which the owner must allow.
    const RUNS_CODE: bool = false;
    const ROLE: Role = Role::Builds;

    /// Steps that work in an empty document, and end with this action.
    fn example() -> Value;

    fn plan(self, scope: &mut Scope) -> Result<Plan>;
}

/// An [`Action`] with its type erased.
pub(crate) trait Lower: Send {
    fn lower(self: Box<Self>, scope: &mut Scope) -> Result<Plan>;
}

impl<A: Action> Lower for A {
    fn lower(self: Box<Self>, scope: &mut Scope) -> Result<Plan> {
        self.plan(scope)
    }
}

type Decoder = fn(&Value) -> Result<Box<dyn Lower>>;

/// A row of the action table.
pub struct Definition {
    pub name: &'static str,
    pub effect: Effect,
    pub needs: &'static [OpKind],
    pub runs_code: bool,
    pub example: fn() -> Value,
    pub(crate) role: Role,
    /// As it is published, and with the marks that decoding needs.
    schemas: [LazyLock<Value>; 2],
    decoder: Decoder,
}

impl Definition {
    pub(crate) fn of<A: Action>(name: &'static str) -> Self {
        Self {
            name,
            effect: A::EFFECT,
            needs: A::NEEDS,
            runs_code: A::RUNS_CODE,
            example: A::example,
            role: A::ROLE,
            schemas: [LazyLock::new(schema::schema_of::<A>), LazyLock::new(schema::marked_schema_of::<A>)],
            decoder: |params| Ok(Box::new(request::decode_plain::<A>(params, "params")?)),
        }
    }

    pub fn schema(&self) -> &Value {
        &self.schemas[0]
    }

    pub(crate) fn marked_schema(&self) -> &Value {
        &self.schemas[1]
    }

    /// Takes parameters in their plain form, without expressions.
    pub(crate) fn decode(&self, params: &Value) -> Result<Box<dyn Lower>> {
        (self.decoder)(params).map_err(|error| error.about(self.name))
    }

    /// The first thing that this action needs and the provider lacks.
    pub fn missing_on(&self, descriptor: &Descriptor) -> Option<OpKind> {
        self.needs.iter().copied().find(|kind| !descriptor.operations.contains(kind))
    }

    pub fn is_offered(&self, descriptor: &Descriptor, allows_scripts: bool) -> bool {
        self.missing_on(descriptor).is_none() && (allows_scripts || !self.runs_code)
    }

    pub(crate) fn require(&self, descriptor: &Descriptor, allows_scripts: bool) -> Result<()> {
        if self.runs_code && !allows_scripts {
            return Err(run_script::scripts_are_off());
        }
        self.missing_on(descriptor).map_or(Ok(()), |kind| Err(unsupported(descriptor, kind).about(self.name)))
    }
}

pub(crate) fn unsupported(descriptor: &Descriptor, kind: OpKind) -> Error {
    ErrorKind::UnsupportedGeometryAction
        .because(format!("the provider `{}` has no `{kind}` operation", descriptor.name))
        .with_hint("The `builtin` provider has it. `help` lists what this one can do.")
}
