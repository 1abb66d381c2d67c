//! Standing rules: what they say, and how replies show them.

mod case;
mod form;
mod inspector;
mod mass;
mod owner;
mod params;
mod protection;
mod spacing;

use schemars::JsonSchema;
use semloop_contracts::{Bounds, Unit};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::form::HoleLimits;
pub(crate) use self::{
    inspector::Inspector,
    mass::{check_density, density_at},
};
pub use self::{
    owner::{OwnerRules, RulesFile},
    params::RuleParams,
};
use crate::{
    request::{Scale, Target},
    selector::FaceSelector,
};

/// A rule, in millimetres. The document's rules hold ids, and the owner's hold names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Rule {
    Clearance {
        between: Box<[Side; 2]>,
        min: Option<f64>,
        max: Option<f64>,
    },
    NoInterference {
        among: Option<Vec<Target>>,
    },
    Envelope {
        target: Option<Target>,
        bounds: Bounds,
    },
    /// `max` is in kilograms, and `density` in kilograms per cubic metre.
    Mass {
        target: Option<Target>,
        max: f64,
        density: Option<f64>,
    },
    Protect {
        target: Target,
    },
    Holes {
        target: Option<Target>,
        limits: HoleLimits,
    },
    WallThickness {
        target: Option<Target>,
        min: f64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Side {
    target: Target,
    faces: Option<FaceSelector>,
}

impl Rule {
    /// The entities that the rule names.
    pub(crate) fn targets(&self) -> Vec<&Target> {
        match self {
            Self::Clearance { between, .. } => between.iter().map(|side| &side.target).collect(),
            Self::NoInterference { among } => among.iter().flatten().collect(),
            Self::Envelope { target, .. }
            | Self::Mass { target, .. }
            | Self::Holes { target, .. }
            | Self::WallThickness { target, .. } => target.iter().collect(),
            Self::Protect { target } => vec![target],
        }
    }

    /// The rule as `set_rule` would take it, but with no more entities in `among` than fit a reply.
    pub(crate) fn to_json(&self, name: &str, unit: Unit) -> Value {
        let length = |length: &Option<f64>| length.map(|length| unit.report(length, 1));
        let mut row = json!({"name": name, "kind": json!(self)["kind"]});
        let fields = match self {
            Self::Clearance { between, min, max } => {
                let side = |side: &Side| match side.faces.as_ref().map(|faces| faces.converted(Scale::MM, unit)) {
                    Some(Ok(faces)) => json!({"target": side.target, "faces": faces}),
                    _ => json!(side.target),
                };
                json!({"between": between.each_ref().map(side), "min": length(min), "max": length(max)})
            }
            Self::NoInterference { among } => {
                let shown = among.as_ref().map(|all| crate::receipts::page_beside(4000, all, 100));
                let count = among.as_ref().map(Vec::len).filter(|_| shown.as_ref().is_some_and(|(_, more)| *more));
                json!({"among": shown.map(|(first, _)| first), "among_total": count})
            }
            Self::Envelope { target, bounds } => {
                json!({"target": target, "min": unit.report_point(bounds.min), "max": unit.report_point(bounds.max)})
            }
            Self::Mass { target, max, density } => json!({"target": target, "max": max, "density": density}),
            Self::Protect { target } => json!({"target": target}),
            Self::Holes { target, limits: HoleLimits { count, diameter, min, max } } => {
                let [diameter, min, max] = [diameter, min, max].map(length);
                json!({"target": target, "count": count, "diameter": diameter, "min": min, "max": max})
            }
            Self::WallThickness { target, min } => json!({"target": target, "min": unit.report(*min, 1)}),
        };
        fields.as_object().into_iter().flatten().for_each(|(key, value)| row[key] = value.clone());
        drop_nulls(&mut row);
        row
    }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.retain(|_, inner| {
            drop_nulls(inner);
            !inner.is_null()
        }),
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
