//! The record of what was checked, and the verdict on it.

use glam::DVec3;
use semloop_contracts::{Check, CheckSource, Error, ErrorKind, Result, Unit};
use serde::Serialize;
use serde_json::{Value, json};

use crate::wording;

/// Figures go in as millimetres, and are recorded in the request's unit.
pub(crate) struct Checks {
    pub rows: Vec<Check>,
    unit: Unit,
    step: Option<usize>,
    source: CheckSource,
    /// What the next failure is about.
    pub subject: String,
    /// While set, only failures are recorded: the first copy of an array speaks for the rest.
    pub quiet: bool,
    failures: Vec<Error>,
}

/// A length (1), area (2) or volume (3); 0 for a figure that has no length in it.
pub(crate) type Power = i32;

impl Checks {
    const MAX_FAILURES: usize = 20;

    pub fn new(unit: Unit) -> Self {
        let (rows, failures) = Default::default();
        Self { rows, unit, step: None, source: CheckSource::Action, subject: String::new(), quiet: false, failures }
    }

    pub fn start(&mut self, step: Option<usize>, source: CheckSource) {
        (self.step, self.source, self.quiet) = (step, source, false);
        self.subject.clear();
    }

    /// Goes on with the same step.
    pub fn start_source(&mut self, source: CheckSource) {
        self.start(self.step, source);
    }

    pub fn near(&mut self, field: &str, expected: f64, actual: f64, tolerance: f64, power: Power) -> bool {
        let figures = |unit: Unit| [expected, actual].map(|figure| json!(unit.report(figure, power)));
        self.record(field, (actual - expected).abs() <= tolerance, Some((tolerance, power)), figures)
    }

    /// Either end of the range may be infinite.
    pub fn within(&mut self, field: &str, [min, max]: [f64; 2], actual: f64, tolerance: f64, power: Power) -> bool {
        let figures = |unit: Unit| {
            let ends = [("min", min), ("max", max)].into_iter().filter(|(_, end)| end.is_finite());
            let range = ends.map(|(key, end)| (key.to_owned(), json!(unit.report(end, power)))).collect();
            [Value::Object(range), json!(unit.report(actual, power))]
        };
        self.record(field, (min - tolerance..=max + tolerance).contains(&actual), Some((tolerance, power)), figures)
    }

    pub fn near_point(&mut self, field: &str, expected: DVec3, actual: DVec3, tolerance: DVec3) -> bool {
        let figures = |unit: Unit| [expected, actual].map(|point| json!(unit.report_point(point)));
        let passed = (actual - expected).abs().cmple(tolerance).all();
        self.record(field, passed, Some((tolerance.max_element(), 1)), figures)
    }

    pub fn equal<T: PartialEq + Serialize>(&mut self, field: &str, expected: T, actual: T) -> bool {
        self.record(field, expected == actual, None, |_| [json!(expected), json!(actual)])
    }

    pub fn holds(&mut self, field: &str, holds: bool) -> bool {
        self.equal(field, true, holds)
    }

    /// Runs checks that matter only when they fail.
    pub fn quietly<T>(&mut self, checks: impl FnOnce(&mut Self) -> T) -> T {
        let was_quiet = std::mem::replace(&mut self.quiet, true);
        let result = checks(self);
        self.quiet = was_quiet;
        result
    }

    /// Gives the check that just failed an error of its own.
    pub fn explain(&mut self, error: Error) {
        if self.failures.len() < Self::MAX_FAILURES {
            self.failures.pop();
            self.failures.push(error);
        }
    }

    pub fn is_full(&self) -> bool {
        self.failures.len() >= Self::MAX_FAILURES
    }

    /// The first failure so far, if there is one.
    pub fn verdict(&mut self) -> Result<()> {
        self.failures.first().cloned().map_or(Ok(()), Err)
    }

    fn record(
        &mut self,
        field: &str,
        passed: bool,
        tolerance: Option<(f64, Power)>,
        figures: impl FnOnce(Unit) -> [Value; 2],
    ) -> bool {
        if (passed && self.quiet) || self.is_full() {
            return passed;
        }
        let [expected, actual] = figures(self.unit);
        let shown = tolerance.map(|(tolerance, power)| self.unit.report_bound(tolerance, power));
        if !passed {
            let suffix = ["", "", "²", "³"];
            let unit = tolerance.filter(|(_, power)| *power > 0);
            let unit = unit.map(|(_, power)| format!(" {}{}", self.unit, suffix[power as usize])).unwrap_or_default();
            let margin = shown.filter(|margin| *margin > 0.0).map(|margin| format!(" (±{})", wording::number(margin)));
            let (actual, expected) = (wording::value(&actual), wording::value(&expected));
            let message =
                format!("`{field}` is {actual}{unit}, and should be {expected}{}", margin.unwrap_or_default());
            let error = ErrorKind::ValidationFailed.because(message).with_hint(match self.source {
                CheckSource::Expect => "Either the step or your `expect` is wrong. `dry_run` shows what a step gives.",
                _ => "The host did not do what was asked, so the result was not kept. Try it in simpler steps.",
            });
            self.failures.push(if self.subject.is_empty() { error } else { error.about(&self.subject) });
        }
        let field = field.to_owned();
        self.rows.push(Check {
            step: self.step,
            recipe_step: None,
            source: self.source,
            field,
            expected,
            actual,
            tolerance: shown,
            passed,
        });
        passed
    }
}
