//! The caller's `expect`: which keys an action takes, and the row that each gives.

use semloop_contracts::Unit;
use serde_json::{Value, json};

use super::{
    failure::{Result, ensure, invalid},
    params::{integer, numbers, pids},
    signature::number,
    verdict::{Verdict, agree},
};

#[derive(Clone, Copy)]
enum Form {
    Integer,
    Truth,
    Text,
    Ids,
    Point,
    Direction,
    Angle,
    /// A length to this power.
    Measure(i32),
    Matrix,
}

const DELTA: &str = "active_entity_delta";

/// In the order of their rows, each with its place in the state. The last two give no row.
const KEYS: [(&str, Form, &str); 25] = [
    (DELTA, Form::Integer, ""),
    ("deleted", Form::Truth, "/deleted"),
    ("type", Form::Text, "/type"),
    ("child_persistent_ids", Form::Ids, "/hierarchy/child_persistent_ids"),
    ("bounds_min", Form::Point, "/bounds/min"),
    ("bounds_max", Form::Point, "/bounds/max"),
    ("bounds_size", Form::Point, "/bounds/size"),
    ("vertex_count", Form::Integer, "/vertex_count"),
    ("face_count", Form::Integer, "/face_count"),
    ("edge_count", Form::Integer, "/edge_count"),
    ("area", Form::Measure(2), "/area"),
    ("normal", Form::Direction, "/normal"),
    ("manifold", Form::Truth, "/manifold"),
    ("volume", Form::Measure(3), "/volume"),
    ("transformation", Form::Matrix, "/transformation"),
    ("tag", Form::Text, "/tag"),
    ("material", Form::Text, "/material"),
    ("camera_eye", Form::Point, "/camera_eye"),
    ("camera_target", Form::Point, "/camera_target"),
    ("camera_fov", Form::Angle, "/camera_fov"),
    ("scene_name", Form::Text, "/scene_name"),
    ("definition_guid", Form::Text, "/hierarchy/definition_guid"),
    ("definition_name", Form::Text, "/hierarchy/definition_name"),
    ("count", Form::Integer, ""),
    ("tolerance", Form::Measure(1), ""),
];

impl Form {
    fn read(self, value: &Value) -> Option<Value> {
        match self {
            Self::Integer => integer(value).map(Value::from),
            Self::Truth => value.as_bool().map(Value::from),
            Self::Text => (value.is_string() || value.is_null()).then(|| value.clone()),
            Self::Ids => pids(value).map(|ids| json!(std::collections::BTreeSet::from_iter(ids))),
            Self::Point | Self::Direction => numbers::<3>(value).map(|items| json!(items)),
            Self::Angle | Self::Measure(_) => number(value).map(Value::from),
            Self::Matrix => numbers::<16>(value).map(|items| json!(items)),
        }
    }

    /// `tolerance` is a length in `unit`, as the values are.
    fn matches(self, wanted: &Value, actual: &Value, tolerance: f64, unit: Unit) -> bool {
        let inch = Unit::In.mm() / unit.mm();
        match self {
            Self::Point => agree(wanted, actual, tolerance),
            Self::Direction => agree(wanted, actual, tolerance / inch),
            Self::Angle => agree(wanted, actual, 1e-6),
            Self::Measure(power) => agree(wanted, actual, tolerance.powi(power).max(1e-6 * inch.powi(power))),
            Self::Matrix => {
                (0..16).all(|at| agree(&wanted[at], &actual[at], if (12..15).contains(&at) { tolerance } else { 1e-6 }))
            }
            _ => wanted == actual,
        }
    }
}

/// The keys that were given, in their plain form and the request's unit.
pub struct Expect {
    wanted: Value,
    unit: Unit,
}

impl Expect {
    /// `rule` lists an action's keys: `key` is required, `key?` is optional, and `*` allows all the others.
    pub fn read(given: &Value, rule: &str, unit: Unit) -> Result<Self> {
        let listed = |key: &str| rule.split(' ').any(|word| word == "*" || word.trim_end_matches(['?', '!']) == key);
        let mut wanted = json!({});
        for (key, value) in given.as_object().into_iter().flatten() {
            let (_, form, _) = (KEYS.iter().find(|(known, ..)| known == key && (key == "tolerance" || listed(key))))
                .ok_or_else(|| invalid(format!("this action's `expect` has no key `{key:.64}`")))?;
            wanted[key] = form.read(value).ok_or_else(|| invalid(format!("`expect.{key}` has the wrong form")))?;
        }
        let required = rule.split(' ').filter(|word| !word.ends_with(['?', '*'])).map(|it| it.trim_end_matches('!'));
        for key in required {
            ensure(wanted.get(key).is_some(), "invalid_argument", || format!("`expect.{key}` is required"))?;
        }
        let says_more = KEYS.iter().any(|(key, ..)| ![DELTA, "tolerance"].contains(key) && wanted.get(key).is_some());
        ensure(says_more, "invalid_argument", || "`expect` needs a key about the result, such as `type`".to_owned())?;
        let expect = Self { wanted, unit };
        ensure(expect.tolerance() >= 0.0, "invalid_argument", || "`expect.tolerance` is negative".to_owned())?;
        Ok(expect)
    }

    /// Holds each key that `rule` marks with `!` to the value that the action's parameters imply.
    pub fn fits(&self, rule: &str, implied: &Value) -> Result<()> {
        let fixed = |key: &str| rule.split(' ').any(|word| word.strip_suffix('!') == Some(key));
        KEYS.iter().filter(|(key, ..)| fixed(key)).try_for_each(|(key, form, _)| {
            let implied = form.read(&implied[key]).unwrap_or_default();
            let holds = form.matches(&self.wanted[key], &implied, self.tolerance(), self.unit);
            ensure(holds, "invalid_argument", || format!("`expect.{key}` must be {implied} for these parameters"))
        })
    }

    fn tolerance(&self) -> f64 {
        self.wanted["tolerance"].as_f64().unwrap_or(1e-6 * Unit::In.mm() / self.unit.mm())
    }

    pub fn check(&self, state: &Value, verdict: &mut Verdict) {
        let delta = json!(verdict.after.active_count() as i64 - verdict.before.active_count() as i64);
        for (key, form, place) in KEYS.iter().filter(|(key, _, place)| *key == DELTA || !place.is_empty()) {
            if let Some(wanted) = self.wanted.get(key) {
                let actual = if *key == DELTA { &delta } else { state.pointer(place).unwrap_or(&Value::Null) };
                verdict.row(key, wanted, actual, form.matches(wanted, actual, self.tolerance(), self.unit));
            }
        }
    }
}
