//! The check rows of one trial.

use std::{collections::BTreeSet, sync::Arc};

use glam::{DAffine3, DVec3};
use semloop_contracts::{EntityId, Unit};
use semloop_engine::model::Entity;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    failure::{Result, failure},
    view::View,
};

pub type Ids = BTreeSet<EntityId>;

/// The direct members of the open context that changed. One that left it and lives on is `modified`.
#[derive(Clone, Default, Serialize)]
pub struct Affected {
    pub created: Ids,
    pub modified: Ids,
    pub deleted: Ids,
}

pub struct Verdict<'a> {
    pub before: View<'a>,
    pub after: View<'a>,
    /// What the step labelled `result` gave.
    pub results: Vec<EntityId>,
    pub affected: Affected,
    pub rows: Vec<Value>,
}

/// Whether numbers, or lists of them, differ by at most `tolerance` and the rounding that large figures carry.
pub fn agree(one: &Value, other: &Value, tolerance: f64) -> bool {
    match (one, other, one.as_f64().zip(other.as_f64())) {
        (Value::Array(one), Value::Array(other), _) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| agree(one, other, tolerance))
        }
        (.., pair) => pair.is_some_and(|(one, other)| (one - other).abs() <= tolerance + 1e-9 * one.abs()),
    }
}

impl<'a> Verdict<'a> {
    pub fn new(before: View<'a>, after: View<'a>, changed: &[EntityId], results: Vec<EntityId>) -> Self {
        let mut affected = Affected::default();
        for &id in changed {
            let [was, is] = [&before, &after].map(|view| view.model.get(id).map(|entity| view.is_active(entity)));
            match (was, is) {
                (Some(true), None) => affected.deleted.insert(id),
                (Some(true), Some(_)) => affected.modified.insert(id),
                (_, Some(true)) => affected.created.insert(id),
                _ => false,
            };
        }
        Self { before, after, results, affected, rows: Vec::new() }
    }

    pub fn result(&self) -> Result<&'a Arc<Entity>> {
        (self.results.first().and_then(|id| self.after.model.get(*id)))
            .ok_or_else(|| failure("semantic_state_invalid", "the action left no entity to describe"))
    }

    pub fn is_alive(&self, id: EntityId) -> bool {
        self.after.model.get(id).is_some()
    }

    pub fn row(&mut self, field: &str, expected: impl Serialize, actual: impl Serialize, passed: bool) {
        self.rows.push(json!({"field": field, "expected": expected, "actual": actual, "passed": passed}));
    }

    /// This and the methods below add an `action.*` row.
    pub fn same(&mut self, name: &str, expected: impl Serialize, actual: impl Serialize) {
        let (expected, actual) = (json!(expected), json!(actual));
        self.row(&format!("action.{name}"), &expected, &actual, expected == actual);
    }

    pub fn holds(&mut self, name: &str, actual: bool) {
        self.same(name, true, actual);
    }

    pub fn near(&mut self, name: &str, expected: impl Serialize, actual: impl Serialize, tolerance: f64) {
        let (expected, actual) = (json!(expected), json!(actual));
        self.row(&format!("action.{name}"), &expected, &actual, agree(&expected, &actual, tolerance));
    }

    /// A millionth of an inch to this power, in the request's unit.
    pub fn slack(&self, power: i32) -> f64 {
        1e-6 * (Unit::In.mm() / self.after.unit.mm()).powi(power)
    }

    /// Millimetres to this power.
    pub fn measure(&mut self, name: &str, expected: f64, actual: f64, power: i32) {
        let unit = self.after.unit;
        self.near(name, unit.report(expected, power), unit.report(actual, power), self.slack(power));
    }

    pub fn point(&mut self, name: &str, expected: DVec3, actual: DVec3) {
        let unit = self.after.unit;
        self.near(name, unit.report_point(expected), unit.report_point(actual), self.slack(1));
    }

    pub fn placement(&mut self, name: &str, expected: DAffine3, actual: DAffine3) {
        let [wanted, found] = [expected, actual].map(|placement| self.after.matrix(placement));
        self.row(&format!("action.{name}"), wanted, found, expected.abs_diff_eq(actual, 1e-6));
    }

    pub fn result_is_new(&mut self, name: &str) {
        let is_new = |id: &EntityId| self.before.model.get(*id).is_none() && self.is_alive(*id);
        self.holds(name, !self.results.is_empty() && self.results.iter().all(is_new));
    }

    /// The three `affected.*` rows.
    pub fn affects(&mut self, created: &[EntityId], modified: &[EntityId], deleted: &[EntityId]) {
        let actual = self.affected.clone();
        for (name, expected, actual) in [
            ("created", created, actual.created),
            ("modified", modified, actual.modified),
            ("deleted", deleted, actual.deleted),
        ] {
            let expected: Ids = expected.iter().copied().collect();
            self.row(&format!("affected.{name}"), &expected, &actual, expected == actual);
        }
    }

    pub fn only_adds(&mut self) {
        self.affects(&self.results.clone(), &[], &[]);
    }

    /// An `affected.*` row that lists the ids which should not be there.
    pub fn no_strays(&mut self, name: &str, strays: Ids) {
        self.row(&format!("affected.{name}"), Ids::new(), &strays, strays.is_empty());
    }
}
