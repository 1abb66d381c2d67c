//! Compares a receipt with what a scenario expects of it.

use semloop_engine::wording::excerpt;
use serde_json::Value;

use super::{
    Finding,
    values::{Kept, child},
};

const RELATIVE: f64 = 1e-6;
/// The largest share of a figure that faceting may cost.
const MAX_ERROR: f64 = 0.005;

/// A value in a receipt, with what is needed to judge it.
#[derive(Clone)]
pub struct Place<'a> {
    /// Null where the receipt has nothing.
    value: &'a Value,
    path: String,
    /// The entity state that this is a figure of, and which figure.
    figure: Option<(&'a Value, &'static str)>,
}

impl<'a> Place<'a> {
    pub fn root(receipt: &'a Value) -> Self {
        Self { value: receipt, path: String::new(), figure: None }
    }

    pub fn at(&self, path: &str) -> Self {
        path.split('.').fold(self.clone(), |place, key| place.child(key))
    }

    fn child(&self, key: &str) -> Self {
        let figure = ["volume", "area", "bounds"].into_iter().find(|figure| *figure == key);
        Self {
            value: child(self.value, key).unwrap_or(&Value::Null),
            path: if self.path.is_empty() { key.to_owned() } else { format!("{}.{key}", self.path) },
            figure: figure.map(|figure| (self.value, figure)).or(self.figure),
        }
    }

    /// The size that errors here are relative to, and the error that the provider states.
    fn scale_and_stated_error(&self) -> (f64, f64) {
        let number = |value: &Value| value.as_f64().unwrap_or(0.0);
        match self.figure {
            None => (0.0, 0.0),
            Some((state, "bounds")) => {
                let side = |axis: usize| number(&state["bounds"]["max"][axis]) - number(&state["bounds"]["min"][axis]);
                (side(0).max(side(1)).max(side(2)), number(&state["accuracy"]["length"]))
            }
            Some((state, figure)) => (number(&state[figure]), number(&state["accuracy"][figure])),
        }
    }

    fn differs(&self, wanted: impl std::fmt::Display) -> String {
        format!("`{}` is {}, and should be {wanted}", self.path, excerpt(&self.value.to_string(), 400))
    }
}

pub struct Matcher<'a> {
    pub kept: &'a Kept,
    /// Whether the figures are those of a mesh file, which has facets but states no accuracy.
    pub faceted: bool,
    /// The largest share of a figure that a provider may state as its error, if not [`MAX_ERROR`].
    pub max_stated_error: Option<f64>,
}

impl Matcher<'_> {
    pub fn check(&self, wanted: &Value, place: &Place) -> Finding {
        self.holds(wanted, place)?
    }

    /// The outer error is a fault in the scenario or an overstated accuracy, which `$not` must not turn into a pass.
    fn holds(&self, wanted: &Value, place: &Place) -> Finding<Finding> {
        let equal = |wanted: &Value| if wanted == place.value { Ok(()) } else { Err(place.differs(wanted)) };
        let all = |parts: &mut dyn Iterator<Item = Finding<Finding>>| {
            parts.collect::<Finding<Vec<_>>>().map(|parts| parts.into_iter().collect())
        };
        match (wanted, place.value) {
            (Value::String(text), _) if text.starts_with('@') => Ok(equal(self.kept.get(&text[1..])?)),
            (Value::String(_) | Value::Number(_), Value::Number(_)) => self.is_near(wanted, place),
            (Value::Array(items), Value::Array(found)) if items.len() == found.len() => {
                all(&mut items.iter().enumerate().map(|(at, item)| self.holds(item, &place.child(&at.to_string()))))
            }
            (Value::Object(fields), _) if !fields.is_empty() => {
                all(&mut fields.iter().map(|(key, inner)| match key.strip_prefix('$') {
                    Some(test) => self.passes(test, inner, place),
                    None => self.holds(inner, &place.at(key)),
                }))
            }
            _ => Ok(equal(wanted)),
        }
    }

    fn number(&self, wanted: &Value) -> Finding<f64> {
        match wanted {
            Value::String(formula) => self.kept.evaluate(formula.trim_start_matches('=')),
            _ => wanted.as_f64().ok_or_else(|| format!("{wanted} is no number or formula")),
        }
    }

    fn is_near(&self, wanted: &Value, place: &Place) -> Finding<Finding> {
        let (figure, found) = (self.number(wanted)?, self.number(place.value)?);
        let (scale, stated) = place.scale_and_stated_error();
        let share = self.max_stated_error.unwrap_or(MAX_ERROR);
        if stated > share * scale {
            return Err(format!("the stated accuracy of `{}`, {stated}, is over {share} of {scale}", place.path));
        }
        let error = if self.faceted { MAX_ERROR * scale } else { stated.min(MAX_ERROR * scale) };
        // A size has an error at each end.
        let ends = if place.path.contains("bounds.size") { 2.0 } else { 1.0 };
        let tolerance = RELATIVE * figure.abs().max(scale) + ends * error + 1e-12;
        let formula = wanted.as_str().map(|text| format!("{text} = ")).unwrap_or_default();
        let miss = || place.differs(format!("{formula}{figure} (±{tolerance:.2e})"));
        Ok(((found - figure).abs() <= tolerance).then_some(()).ok_or_else(miss))
    }

    fn passes(&self, test: &str, operand: &Value, place: &Place) -> Finding<Finding> {
        let passed = match (test, place.value) {
            // A path that leads nowhere differs from everything, and must not pass for that reason.
            ("not", found) => !found.is_null() && self.holds(operand, place)?.is_err(),
            ("exactly", found) => *found == self.kept.fill(operand)?,
            ("count", found) => found.as_array().map(|items| items.len() as f64) == Some(self.number(operand)?),
            ("at_least", found) => found.as_f64() >= Some(self.number(operand)?),
            ("at_most", found) => found.as_f64().unwrap_or(f64::INFINITY) <= self.number(operand)?,
            ("within", found) => {
                let tolerance = self.number(&operand[1])?;
                let is_close = |found: &Value, wanted| {
                    self.number(wanted).map(|wanted| found.as_f64().is_some_and(|it| (it - wanted).abs() <= tolerance))
                };
                match operand[0].as_array() {
                    Some(point) => (point.iter().enumerate())
                        .try_fold(true, |all, (at, wanted)| is_close(&found[at], wanted).map(|close| all && close))?,
                    None => is_close(found, &operand[0])?,
                }
            }
            ("contains", Value::Array(items)) => {
                let each = (0..items.len()).map(|at| self.holds(operand, &place.child(&at.to_string())));
                each.collect::<Finding<Vec<_>>>()?.iter().any(Result::is_ok)
            }
            ("contains", found) => found.as_str().zip(operand.as_str()).is_some_and(|(text, part)| text.contains(part)),
            _ => return Err(format!("there is no test `${test}`")),
        };
        Ok(passed.then_some(()).ok_or_else(|| place.differs(format!("${test} {operand}"))))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, json};

    use super::*;

    fn passes(wanted: Value, found: &Value) -> bool {
        Matcher { kept: &Kept::new(&Map::new()).unwrap(), faceted: false, max_stated_error: None }
            .check(&wanted, &Place::root(found))
            .is_ok()
    }

    #[test]
    fn a_figure_gets_one_part_in_a_million_and_its_own_stated_error() {
        let state = json!({"volume": 1000, "area": 600, "accuracy": {"volume": 2, "area": 0}});
        assert!(passes(json!({"volume": "1000 + 2", "area": 600.0005}), &state));
        assert!(!passes(json!({"volume": 1002.1}), &state));
        assert!(!passes(json!({"area": 600.001}), &state));
    }

    #[test]
    fn a_right_figure_fails_if_its_stated_error_is_too_wide() {
        assert!(!passes(json!({"volume": 1000}), &json!({"volume": 1000, "accuracy": {"volume": 5.1}})));
    }

    #[test]
    fn a_slip_in_a_scenario_is_no_pass() {
        let found = json!({"ids": [1, 2], "size": 3});
        assert!(passes(json!({"ids": {"$contains": 2, "$count": 2}, "size": {"$not": 4}}), &found));
        let slips = [
            json!({"idz": {"$not": 4}}),
            json!({"idz": {"$at_least": 0}}),
            json!({"size": {"$not": "4 +"}}),
            json!({"size": {"$not": "@missing"}}),
            json!({"size": {"$unknown": 3}}),
            json!({"ids": [1]}),
            json!({"idz": {"$within": [0, 1]}}),
            json!({"ids": {"$within": [[1, 2.2], 0.1]}}),
        ];
        for wanted in slips {
            assert!(!passes(wanted.clone(), &found), "{wanted}");
        }
    }
}
