//! Standing rules: what they say, and how requests and the owner's file give them.

mod case;
mod form;
mod inspector;
mod mass;
mod protection;
mod spacing;

use std::{collections::BTreeMap, path::Path, sync::Arc};

use schemars::JsonSchema;
use semloop_contracts::{Bounds, ErrorKind, Result, Unit};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::form::HoleLimits;
pub(crate) use self::{
    inspector::Inspector,
    mass::{check_density, density_at},
};
use crate::{
    request::{Length, Point, Scale, Target, check_label, decode, schema::schema_of},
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

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum RuleKind {
    Clearance,
    NoInterference,
    Envelope,
    Mass,
    Protect,
    Holes,
    WallThickness,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum SideParam {
    Faces(Box<Side>),
    Whole(Target),
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Limit {
    Figure(f64),
    Corner(Point),
}

#[derive(Deserialize, JsonSchema)]
pub struct RuleParams {
    name: String,
    /// clearance: `between`, `min` and/or `max`. no_interference: `among?`; touching is allowed. envelope: `target?`,
    /// `min`, `max`. mass: `target?`, `max`, `density?`. protect: `target`, which then cannot change at all.
    /// holes: `target` has `count` holes (of `diameter?`), and/or every hole is from `min` to `max` across.
    /// wall_thickness: `target?`, `min`.
    kind: RuleKind,
    /// Two entities. Give `faces` to state a fit, such as a pin in its hole.
    between: Option<[SideParam; 2]>,
    /// Default: every entity.
    #[schemars(length(min = 2))]
    among: Option<Vec<Target>>,
    /// Default, where it is optional: the whole model.
    target: Option<Target>,
    /// A length; for envelope, a corner.
    min: Option<Limit>,
    /// A length; for envelope, a corner; for mass, kilograms.
    max: Option<Limit>,
    /// In kg/m³. Default: from each entity's `material`, if it has one or is a common one such as steel, aluminium or PLA.
    #[schemars(extend("x-holds" = "number"))]
    density: Option<f64>,
    count: Option<u32>,
    diameter: Option<Length>,
}

impl RuleParams {
    fn invalid(&self, what: &str) -> semloop_contracts::Error {
        ErrorKind::InvalidArgument.because(format!("a {} rule {what}", json!(self.kind)))
    }

    fn refuse_other_keys(&self) -> Result<()> {
        use RuleKind::{Clearance, Envelope, Holes, Mass, NoInterference, Protect, WallThickness};
        let given = [
            ("between", self.between.is_some(), &[Clearance][..]),
            ("among", self.among.is_some(), &[NoInterference]),
            ("target", self.target.is_some(), &[Envelope, Mass, Protect, Holes, WallThickness]),
            ("min", self.min.is_some(), &[Clearance, Envelope, Holes, WallThickness]),
            ("max", self.max.is_some(), &[Clearance, Envelope, Mass, Holes]),
            ("density", self.density.is_some(), &[Mass]),
            ("count", self.count.is_some(), &[Holes]),
            ("diameter", self.diameter.is_some(), &[Holes]),
        ];
        let other = given.iter().find(|(_, is_given, kinds)| *is_given && !kinds.contains(&self.kind));
        other.map_or(Ok(()), |(key, ..)| Err(self.invalid(&format!("takes no `{key}`"))))
    }

    fn size(&self, key: &str, limit: Option<Limit>, scale: Scale) -> Result<Option<f64>> {
        match limit {
            None => Ok(None),
            Some(Limit::Figure(figure)) => scale.size(key, figure.into()).map(Some),
            Some(Limit::Corner(_)) => Err(self.invalid(&format!("takes a length as `{key}`"))),
        }
    }

    fn hole_limits(&self, scale: Scale) -> Result<HoleLimits> {
        let (count, min, max) = (self.count, self.size("min", self.min, scale)?, self.size("max", self.max, scale)?);
        let diameter = self.diameter.map(|diameter| scale.size("diameter", diameter)).transpose()?;
        match count {
            _ if min.zip(max).is_some_and(|(min, max)| min > max) => Err(self.invalid("needs `min` at most `max`")),
            None if diameter.is_some() => Err(self.invalid("needs `count` with `diameter`")),
            None if min.or(max).is_none() => Err(self.invalid("needs `count`, `min` or `max`")),
            Some(_) if self.target.is_none() => Err(self.invalid("needs `target` with `count`")),
            _ => Ok(HoleLimits { count, diameter, min, max }),
        }
    }

    /// `bind` gives what the rule keeps of each entity that it names.
    pub(crate) fn resolve(mut self, scale: Scale, bind: impl Fn(Target) -> Result<Target>) -> Result<(String, Rule)> {
        check_label("name", &self.name)?;
        self.refuse_other_keys()?;
        let (between, among) = (self.between.take(), self.among.take());
        let (invalid, target) = (|what: &str| self.invalid(what), self.target.clone().map(&bind).transpose()?);
        let rule = match (self.kind, self.min, self.max) {
            (RuleKind::Clearance, min, max) => {
                let distance = |key, limit| match limit {
                    None => Ok(None),
                    Some(Limit::Figure(figure)) if figure >= 0.0 => scale.length(key, Length::from(figure)).map(Some),
                    Some(_) => Err(invalid(&format!("takes a distance of zero or more as `{key}`"))),
                };
                let (min, max) = (distance("min", min)?, distance("max", max)?);
                if min.or(max).is_none() || min.zip(max).is_some_and(|(min, max)| min > max) {
                    return Err(invalid("needs `min`, `max`, or both in that order"));
                }
                let [one, two] =
                    between.ok_or_else(|| invalid("needs `between`"))?.map(|side| side.resolve(scale, &bind));
                let between = Box::new([one?, two?]);
                if matches!(between[0].target, Target::Id(_)) && between[0].target == between[1].target {
                    return Err(invalid("needs two different entities"));
                }
                Rule::Clearance { between, min, max }
            }
            (RuleKind::NoInterference, ..) => {
                Rule::NoInterference { among: among.map(|all| all.into_iter().map(&bind).collect()).transpose()? }
            }
            (RuleKind::Envelope, Some(Limit::Corner(min)), Some(Limit::Corner(max))) => {
                let bounds = Bounds { min: scale.point("min", min)?, max: scale.point("max", max)? };
                if bounds.size().min_element() <= 0.0 {
                    return Err(invalid("needs `max` above `min` on every axis"));
                }
                Rule::Envelope { target, bounds }
            }
            (RuleKind::Envelope, ..) => return Err(invalid("needs the corners `min` and `max`, each [x, y, z]")),
            (RuleKind::Mass, _, Some(Limit::Figure(max)))
                if max > 0.0 && self.density.is_none_or(|it| check_density(it).is_ok()) =>
            {
                Rule::Mass { target, max, density: self.density }
            }
            (RuleKind::Mass, ..) => return Err(invalid("needs a positive `max` in kg, and any `density` in kg/m³")),
            (RuleKind::Protect, ..) => Rule::Protect { target: target.ok_or_else(|| invalid("needs `target`"))? },
            (RuleKind::Holes, ..) => Rule::Holes { target, limits: self.hole_limits(scale)? },
            (RuleKind::WallThickness, min, _) => Rule::WallThickness {
                target,
                min: self.size("min", min, scale)?.ok_or_else(|| invalid("needs `min`"))?,
            },
        };
        Ok((self.name, rule))
    }
}

impl SideParam {
    fn resolve(self, scale: Scale, bind: impl Fn(Target) -> Result<Target>) -> Result<Side> {
        let Side { target, faces } = match self {
            Self::Faces(side) => *side,
            Self::Whole(target) => Side { target, faces: None },
        };
        Ok(Side { target: bind(target)?, faces: faces.map(|faces| faces.converted(scale, Unit::Mm)).transpose()? })
    }
}

/// The rules that the server was started with. They stand outside the model, so no transaction can reach them.
#[derive(Clone, Default)]
pub struct OwnerRules(Arc<BTreeMap<String, Rule>>);

/// The rules that every transaction must keep, whatever the agent does.
#[derive(Deserialize, JsonSchema)]
pub struct RulesFile {
    /// Default mm.
    unit: Option<Unit>,
    /// Each as the parameters of `set_rule`.
    rules: Vec<RuleParams>,
}

impl OwnerRules {
    pub fn read(path: &Path) -> Result<Self> {
        Self::from_json(crate::plan::read_json(path)?).map_err(|error| error.about(path.display()))
    }

    /// Takes a [`RulesFile`], or just its list.
    pub fn from_json(json: Value) -> Result<Self> {
        let mut json = if json.is_array() { json!({"rules": json}) } else { json };
        let file: RulesFile = decode(&mut json, &schema_of::<RulesFile>(), "the file")?;
        let mut rules = BTreeMap::new();
        for (at, params) in file.rules.into_iter().enumerate() {
            let keep = |target| match target {
                Target::Result(_) => Err(ErrorKind::InvalidArgument.because(format!("{target} is no name or id"))),
                _ => Ok(target),
            };
            let resolved = params.resolve(Scale { unit: file.unit.unwrap_or_default() }, keep);
            let (name, rule) = resolved.map_err(|error| error.about(format!("rules[{at}]")))?;
            if matches!(rule, Rule::Mass { density: None, .. }) {
                return Err(ErrorKind::InvalidArgument
                    .because(format!("the owner's mass rule {name:?} needs a `density`, in kg/m³"))
                    .with_hint("Without one, any tool could meet the rule by giving the part another `material`."));
            }
            if rules.insert(name.clone(), rule).is_some() {
                return Err(ErrorKind::InvalidArgument.because(format!("two rules are named {name:?}")));
            }
        }
        Ok(Self(Arc::new(rules)))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Rule)> {
        self.0.iter()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
