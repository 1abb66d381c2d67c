//! Named values, some of which follow from others.

use std::collections::{BTreeMap, BTreeSet};

use semloop_contracts::{ErrorKind, HostParameter, HostQuantity, Result, Unit, limits::MAX_PARAMETERS};
use serde::{Deserialize, Serialize};

use crate::{
    expression::{Expression, Measure},
    wording,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub kind: Measure,
    /// In millimetres or degrees.
    pub value: f64,
    /// Its expression, if it has one, and the unit of the bare numbers in that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<(String, Unit)>,
}

impl Parameter {
    /// A host's own parameter in these terms. Its expression is in another language.
    pub fn in_host(&HostParameter { value, kind, .. }: &HostParameter) -> Self {
        let (kind, value) = match kind {
            HostQuantity::Length => (Measure::Length, value),
            HostQuantity::Angle => (Measure::Angle, value.to_degrees()),
            HostQuantity::Number => (Measure::Number, value),
        };
        Self { kind, value, source: None }
    }

    pub fn value_in(&self, unit: Unit) -> f64 {
        unit.report(self.value, i32::from(self.kind == Measure::Length))
    }

    /// The parameters that its expression names.
    pub fn uses(&self) -> BTreeSet<String> {
        let expression = self.source.as_ref().and_then(|(text, _)| Expression::parse(text).ok());
        expression.iter().flat_map(Expression::parameters).map(str::to_owned).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Parameters(pub BTreeMap<String, Parameter>);

impl Parameters {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn lookup(&self, name: &str) -> Result<(f64, Measure)> {
        self.0.get(name).map(|parameter| (parameter.value, parameter.kind)).ok_or_else(|| {
            let guess = wording::did_you_mean(name, self.0.keys().map(String::as_str));
            ErrorKind::InvalidArgument
                .because(format!("there is no parameter `{}`{guess}", wording::excerpt(name, 130)))
                .with_hint("`set_parameter` makes one, and the `parameters` query lists them.")
        })
    }

    /// Sets one, and works out all that follow from it. Gives the names of those that changed.
    pub(crate) fn set(&mut self, name: &str, parameter: Parameter) -> Result<BTreeSet<String>> {
        let before = self.clone();
        if self.0.insert(name.to_owned(), parameter).is_none() {
            if self.0.len() > MAX_PARAMETERS {
                let message = format!("the limit is {MAX_PARAMETERS} parameters");
                return Err(ErrorKind::ComplexityBudgetExceeded.because(message));
            }
            return Ok(BTreeSet::new());
        }
        for name in self.in_order()? {
            let Some(Parameter { kind, source: Some((text, unit)), .. }) = self.0.get(&name).cloned() else { continue };
            let value = Expression::parse(&text)
                .and_then(|expression| expression.require(expression.evaluate(unit, &|used| self.lookup(used))?, kind));
            let value = value.map_err(|error| error.about(format!("the parameter `{name}`")))? * kind.scale(unit);
            self.0.entry(name).and_modify(|parameter| parameter.value = value);
        }
        Ok(self.0.keys().filter(|name| before.lookup(name).ok() != self.lookup(name).ok()).cloned().collect())
    }

    /// Every name, each after those that it uses.
    pub(crate) fn in_order(&self) -> Result<Vec<String>> {
        let mut graph = petgraph::graphmap::DiGraphMap::<&str, ()>::new();
        for (name, parameter) in &self.0 {
            graph.add_node(name);
            for (used, _) in parameter.uses().iter().filter_map(|used| self.0.get_key_value(used)) {
                graph.add_edge(name, used, ());
            }
        }
        let groups = petgraph::algo::kosaraju_scc(&graph);
        match groups.iter().find(|group| group.len() > 1 || graph.contains_edge(group[0], group[0])) {
            None => Ok(groups.iter().map(|group| group[0].to_owned()).collect()),
            Some(cycle) => Err(ErrorKind::InvalidArgument
                .because(format!("the parameters would form a cycle: {}", wording::list(cycle, 10)))
                .with_hint("A parameter cannot depend on itself. Give one of them a plain value.")),
        }
    }
}
