//! Expressions over parameters, such as `wall * 2` or `0.25 in`.

mod parse;
mod quantity;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use semloop_contracts::{ErrorKind, Result, Unit};

pub use self::quantity::Measure;
pub(crate) use self::quantity::Quantity;
use self::{
    parse::{Node, Operator},
    quantity::{FUNCTIONS, UNITS},
};
use crate::wording;

/// An expression that parses.
#[derive(Clone, Debug)]
pub struct Expression {
    text: String,
    root: Node,
}

/// Gives a parameter's value, in millimetres or degrees, and what it measures.
pub(crate) type Lookup<'a> = &'a dyn Fn(&str) -> Result<(f64, Measure)>;

impl Expression {
    pub fn parse(text: &str) -> Result<Self> {
        match parse::parse(text) {
            Ok(root) => Ok(Self { text: text.to_owned(), root }),
            Err(why) => Err(refusal(text, &why)),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn parameters(&self) -> BTreeSet<&str> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![&self.root]);
        while let Some(node) = pending.pop() {
            match node {
                Node::Parameter(name) => _ = found.insert(name.as_str()),
                Node::Number(_) | Node::Pi => {}
                Node::Negated(inner) | Node::InUnit(inner, _) => pending.push(inner),
                Node::Binary(_, sides) => pending.extend(sides.iter()),
                Node::Call(_, arguments) => pending.extend(arguments),
            }
        }
        found
    }

    /// The value with its lengths in `unit`, which is also the unit of the bare numbers in it.
    pub(crate) fn evaluate(&self, unit: Unit, lookup: Lookup) -> Result<Quantity> {
        self.evaluate_node(&self.root, unit, lookup)
    }

    /// Refuses a value of this expression that is not what its place takes.
    pub(crate) fn require(&self, quantity: Quantity, measure: Measure) -> Result<f64> {
        quantity.as_measure(measure).map_err(|why| refusal(&self.text, &why))
    }

    fn evaluate_node(&self, node: &Node, unit: Unit, lookup: Lookup) -> Result<Quantity> {
        let inner = |node| self.evaluate_node(node, unit, lookup);
        let outcome = match node {
            Node::Number(number) => Ok(Quantity::bare(*number)),
            Node::Pi => Ok(Quantity::PI),
            Node::Parameter(name) => {
                let (value, measure) = lookup(name)?;
                Ok(Quantity::of(value / measure.scale(unit), measure))
            }
            Node::Negated(operand) => Ok(inner(operand)?.negated()),
            Node::InUnit(operand, name) => inner(operand)?.in_unit(name, unit),
            Node::Binary(operator, sides) => {
                let (left, right) = (inner(&sides[0])?, inner(&sides[1])?);
                match operator {
                    Operator::Add => left.plus(right),
                    Operator::Subtract => left.plus(right.negated()),
                    Operator::Multiply => Ok(left.times(right)),
                    Operator::Divide => Ok(left.over(right)),
                    Operator::Raise => left.raised(right),
                }
            }
            Node::Call(name, arguments) => {
                Quantity::call(name, &arguments.iter().map(inner).collect::<Result<Vec<_>>>()?)
            }
        };
        outcome.and_then(Quantity::finite).map_err(|why| refusal(&self.text, &why))
    }
}

fn refusal(text: &str, why: &str) -> semloop_contracts::Error {
    ErrorKind::InvalidArgument
        .because(format!("the expression {:?} {why}", wording::excerpt(text, 200)))
        .with_hint("`help` with the topic `expressions` gives the units and functions.")
}

/// Refuses a name that an expression could not refer to.
pub(crate) fn check_parameter_name(name: &str) -> Result<()> {
    crate::request::check_label("name", name)?;
    if matches!(parse::parse(name), Ok(Node::Parameter(parsed)) if parsed == name) && name.parse::<f64>().is_err() {
        return Ok(());
    }
    Err(ErrorKind::InvalidArgument.because(format!("a parameter cannot be named {name:?}")).with_hint(
        "Use letters, digits and `_`, start with a letter, and avoid the names of units and functions, and `pi`.",
    ))
}

/// The page of `help`.
pub(crate) fn reference() -> serde_json::Value {
    serde_json::json!({
        "topic": "expressions",
        "description": "Any number in a step, an `expect` or a rule may be text such as \"wall * 2\" or \"0.25 in\". \
            `set_parameter` gives a name its value, and rebuilds all that uses it. A bare number is in the request's \
            unit, or in degrees. Lengths, angles and counts cannot be mixed.",
        "operators": "+ - * / ^ ( )",
        "constants": ["pi"],
        "units": UNITS.map(|(name, ..)| name),
        "functions": FUNCTIONS,
    })
}
