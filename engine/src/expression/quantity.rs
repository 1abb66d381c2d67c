//! Numbers that know what they may measure.
//!
//! A bare number is in the request's unit, so `2` may be a count, a length, an area, a volume or an angle. Each
//! quantity therefore has a range of powers of length and of angle, and units are mixed when a range runs empty.

use schemars::JsonSchema;
use semloop_contracts::Unit;
use semloop_geometry::transform;
use serde::{Deserialize, Serialize};

/// What a number measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Length,
    Angle,
    Number,
    #[schemars(skip)]
    Area,
    #[schemars(skip)]
    Volume,
    /// For a place that takes several, such as an item of a matrix.
    #[schemars(skip)]
    Any,
}

impl Measure {
    fn powers(self) -> [Range; 2] {
        let exactly = |length: f64, angle: f64| [[length; 2], [angle; 2]];
        match self {
            Self::Number => exactly(0.0, 0.0),
            Self::Length => exactly(1.0, 0.0),
            Self::Area => exactly(2.0, 0.0),
            Self::Volume => exactly(3.0, 0.0),
            Self::Angle => exactly(0.0, 1.0),
            Self::Any => [[f64::MIN, f64::MAX]; 2],
        }
    }

    /// What one of `unit` is in stored terms, for a parameter of this kind.
    pub(crate) fn scale(self, unit: Unit) -> f64 {
        if self == Self::Length { unit.mm() } else { 1.0 }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Length => "a length",
            Self::Angle => "an angle",
            Self::Number => "a plain number",
            Self::Area => "an area",
            Self::Volume => "a volume",
            Self::Any => "some other product of units",
        }
    }
}

/// Each with its size in millimetres or degrees.
pub(super) const UNITS: [(&str, f64, Measure); 8] = [
    ("um", 0.001, Measure::Length),
    ("mm", 1.0, Measure::Length),
    ("cm", 10.0, Measure::Length),
    ("m", 1000.0, Measure::Length),
    ("in", 25.4, Measure::Length),
    ("ft", 304.8, Measure::Length),
    ("deg", 1.0, Measure::Angle),
    ("rad", 180.0 / std::f64::consts::PI, Measure::Angle),
];

pub(super) const FUNCTIONS: [&str; 18] = [
    "abs", "min", "max", "sqrt", "hypot", "pow", "round", "floor", "ceil", "sin", "cos", "tan", "asin", "acos", "atan",
    "atan2", "exp", "ln",
];

type Range = [f64; 2];

/// An error is the end of a sentence about the expression.
type Outcome<T = Quantity> = Result<T, String>;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Quantity {
    value: f64,
    /// Of length, and of angle.
    powers: [Range; 2],
    /// An angle with `pi` in it was meant in radians, and must not pass for degrees.
    has_pi: bool,
}

impl Quantity {
    pub(super) const PI: Self = Self { value: std::f64::consts::PI, powers: [[0.0; 2]; 2], has_pi: true };

    pub(crate) fn bare(value: f64) -> Self {
        Self { value, powers: [[0.0, 3.0], [0.0, 1.0]], has_pi: false }
    }

    pub(super) fn of(value: f64, measure: Measure) -> Self {
        Self { value, powers: measure.powers(), has_pi: false }
    }

    fn shared_powers(self, other: [Range; 2]) -> Option<[Range; 2]> {
        let shared = [0, 1].map(|at| [self.powers[at][0].max(other[at][0]), self.powers[at][1].min(other[at][1])]);
        shared.iter().all(|[least, most]| *least <= most + 1e-9).then_some(shared)
    }

    /// What it most likely measures.
    pub(crate) fn measure(self) -> Measure {
        use Measure::*;
        let fitting = |measure: &Measure| self.shared_powers(measure.powers()).is_some();
        [Length, Angle, Number, Area, Volume].into_iter().find(fitting).unwrap_or(Any)
    }

    pub(super) fn as_measure(self, measure: Measure) -> Outcome<f64> {
        if measure == Measure::Angle && self.has_pi {
            return Err("has `pi` in an angle, which is in degrees; for radians write `(pi / 2) rad`".to_owned());
        }
        match self.shared_powers(measure.powers()) {
            Some(_) => Ok(self.value),
            None => Err(format!("mixes units: it has {} where {} belongs", self.measure().noun(), measure.noun())),
        }
    }

    pub(super) fn finite(self) -> Outcome {
        if self.value.is_finite() { Ok(self) } else { Err("has no finite value".to_owned()) }
    }

    pub(super) fn negated(self) -> Self {
        Self { value: -self.value, ..self }
    }

    pub(super) fn in_unit(self, name: &str, unit: Unit) -> Outcome {
        let (_, size, measure) = UNITS.into_iter().find(|(known, ..)| *known == name).ok_or("has no such unit")?;
        Ok(Self::of(self.as_measure(Measure::Number)? * (size / measure.scale(unit)), measure))
    }

    /// Joins two quantities of one kind.
    fn alike(self, other: Self, join: fn(f64, f64) -> f64) -> Outcome {
        let mixed = || format!("mixes units: {} and {}", self.measure().noun(), other.measure().noun());
        let powers = self.shared_powers(other.powers).ok_or_else(mixed)?;
        Ok(Self { value: join(self.value, other.value), powers, has_pi: self.has_pi || other.has_pi })
    }

    pub(super) fn plus(self, other: Self) -> Outcome {
        self.alike(other, |one, two| one + two)
    }

    pub(super) fn times(self, other: Self) -> Self {
        let powers = [0, 1].map(|at| [0, 1].map(|end| self.powers[at][end] + other.powers[at][end]));
        Self { value: self.value * other.value, powers, has_pi: self.has_pi || other.has_pi }
    }

    pub(super) fn over(self, other: Self) -> Self {
        Self { value: self.value / other.value, ..self.times(other.to_power(-1.0)) }
    }

    fn to_power(self, exponent: f64) -> Self {
        let powers = self.powers.map(|range| range.map(|end| end * exponent));
        let powers = powers.map(|[one, two]| [one.min(two), one.max(two)]);
        Self { value: self.value.powf(exponent), powers, ..self }
    }

    pub(super) fn raised(self, exponent: Self) -> Outcome {
        Ok(self.to_power(exponent.as_measure(Measure::Number)?))
    }

    pub(super) fn call(name: &str, arguments: &[Self]) -> Outcome {
        let number = |value| Self::of(value, Measure::Number);
        let sine = |degrees| transform::sin_cos(degrees).0;
        let angle = |radians: f64| Self::of(radians.to_degrees(), Measure::Angle);
        // 0.3 / 0.1 falls just short of 3, and must not lose a hole.
        let whole = |it: &Self, round: fn(f64) -> f64| {
            let is_whole = (it.value - it.value.round()).abs() < 1e-9;
            Self { value: if is_whole { it.value.round() } else { round(it.value) }, has_pi: false, ..*it }
        };
        Ok(match (name, arguments) {
            ("abs", [it]) => Self { value: it.value.abs(), ..*it },
            ("min", [first, rest @ ..]) => rest.iter().try_fold(*first, |least, it| least.alike(*it, f64::min))?,
            ("max", [first, rest @ ..]) => rest.iter().try_fold(*first, |most, it| most.alike(*it, f64::max))?,
            ("sqrt", [it]) => Self { value: it.value.sqrt(), ..it.to_power(0.5) },
            ("hypot", [one, two]) => one.alike(*two, f64::hypot)?,
            ("pow", [base, exponent]) => base.raised(*exponent)?,
            ("round", [it]) => whole(it, f64::round),
            ("floor", [it]) => whole(it, f64::floor),
            ("ceil", [it]) => whole(it, f64::ceil),
            ("sin", [it]) => number(sine(it.as_measure(Measure::Angle)?)),
            ("cos", [it]) => number(sine(90.0 - it.as_measure(Measure::Angle)?)),
            ("tan", [it]) => number(it.as_measure(Measure::Angle).map(|degrees| sine(degrees) / sine(90.0 - degrees))?),
            ("asin", [it]) => angle(it.as_measure(Measure::Number)?.asin()),
            ("acos", [it]) => angle(it.as_measure(Measure::Number)?.acos()),
            ("atan", [it]) => angle(it.as_measure(Measure::Number)?.atan()),
            ("atan2", [y, x]) => angle(y.alike(*x, f64::atan2)?.value),
            ("exp", [it]) => number(it.as_measure(Measure::Number)?.exp()),
            ("ln", [it]) => number(it.as_measure(Measure::Number)?.ln()),
            _ => return Err(format!("gives `{name}` {} arguments", arguments.len())),
        })
    }
}
