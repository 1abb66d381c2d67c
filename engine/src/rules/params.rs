//! A rule as a request gives it.

use schemars::JsonSchema;
use semloop_contracts::{Bounds, ErrorKind, Result, Unit};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Rule, Side, check_density, form::HoleLimits};
use crate::request::{Length, Point, Scale, Target, check_label};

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
