use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, HostParameter, OpKind, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Effect, Plan};
use crate::{
    expression::{self, Expression, Measure},
    model::Parameter,
    recipe::Role,
    transaction::Scope,
};

/// Creates a parameter, or changes it and rebuilds all that uses it. Any number in a later step can then be an
/// expression such as "wall * 2". Several of these in a row are rebuilt together.
#[derive(Deserialize, JsonSchema)]
pub struct SetParameter {
    name: String,
    /// A number, or an expression over other parameters.
    value: Written,
    /// Default: as it is, or for a new one `length`, unless its expression is not one. Give `number` for a count.
    kind: Option<Measure>,
}

/// A value whose expression the action needs to see.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Written {
    Number(f64),
    Expression(String),
}

impl Written {
    pub fn parse(&self) -> Result<Expression> {
        match self {
            Self::Number(number) => Expression::parse(&format!("{number:?}")),
            Self::Expression(text) => Expression::parse(text),
        }
    }
}

impl Action for SetParameter {
    const EFFECT: Effect = Effect::REBUILDS;
    const NEEDS: &'static [OpKind] = &[];
    const ROLE: Role = Role::Revises;

    fn example() -> Value {
        json!([
            {"action": "set_parameter", "params": {"name": "length", "value": 40}},
            {"action": "create_box", "params": {"name": "plate", "dimensions": ["length", "length / 2", 10]}},
            {"action": "set_parameter", "params": {"name": "length", "value": 50}, "expect": {"volume": 12500}},
        ])
    }

    fn plan(self, scope: &mut Scope) -> Result<Plan> {
        if let Some(known) = scope.host_parameter(&self.name).cloned() {
            return self.plan_in_host(&known, scope);
        }
        expression::check_parameter_name(&self.name)?;
        let (expression, mut tables) = (self.value.parse()?, scope.model().tables().clone());
        let quantity = expression.evaluate(scope.unit, &|name| tables.parameters.lookup(name))?;
        let inferred = Some(quantity.measure()).filter(|it| matches!(it, Measure::Angle | Measure::Number));
        let known = tables.parameters.lookup(&self.name).ok().map(|(_, kind)| kind);
        let kind = self.kind.or(known).or(inferred).unwrap_or(Measure::Length);
        let value = expression.require(quantity, kind)? * kind.scale(scope.unit);
        let is_plain = expression.text().trim().parse::<f64>().is_ok();
        let source = (!is_plain).then(|| (expression.text().to_owned(), scope.unit));
        scope.rebuild_users_of(tables.parameters.set(&self.name, Parameter { kind, value, source })?);
        Ok(Plan { tables: Some(tables), ..Plan::default() })
    }
}

impl SetParameter {
    /// The host is given a plain value, since it cannot follow semloop's parameters.
    fn plan_in_host(self, known: &HostParameter, scope: &Scope) -> Result<Plan> {
        let (expression, before, kind) = (self.value.parse()?, scope.model().clone(), Parameter::in_host(known).kind);
        if self.kind.is_some_and(|given| given != kind) || !expression.parameters().is_empty() {
            return Err(ErrorKind::InvalidArgument
                .because(format!(
                    "`{}` is the host's own parameter, which keeps its kind and names no other",
                    self.name
                ))
                .with_hint("Give a number, with or without a unit, and leave out `kind`."));
        }
        let value = expression.require(scope.quantity(&expression)?, kind)? * kind.scale(scope.unit);
        let value = if kind == Measure::Angle { value.to_radians() } else { value };
        let mut tables = before.tables().clone();
        tables.host_parameters.insert(self.name, HostParameter { value, kind: known.kind, expression: None });
        Ok(Plan { tables: Some(tables), recomputes: true, ..Plan::default() }.followed_by(move |scope| {
            let changed = before.changes_to(scope.model()).into_iter().filter(|change| change.after.is_some());
            Ok(Plan { result: changed.map(|change| change.id).collect(), ..Plan::default() })
        }))
    }
}
