//! The kinds of value in a request. A length gives up its number only to a [`Scale`], which converts it once.

use std::{borrow::Cow, fmt};

use glam::{DVec2, DVec3};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use semloop_contracts::{
    EntityId, Error, ErrorKind, Result, Unit,
    limits::{MAX_EXTENT_MM, MAX_NAME_CHARS, MIN_SIZE_MM},
};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::wording;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-holds" = "length"))]
pub struct Length(f64);

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[schemars(extend("x-holds" = "angle"))]
pub struct Degrees(f64);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Direction([f64; 3]);

pub type Point = [Length; 3];
pub type Point2 = [Length; 2];

impl Direction {
    pub const Z: Self = Self([0.0, 0.0, 1.0]);
    pub const DOWN: Self = Self([0.0, 0.0, -1.0]);
}

impl Degrees {
    /// Any turn that a person could mean.
    pub const ANY: std::ops::RangeInclusive<f64> = -1e6..=1e6;
}

impl From<f64> for Length {
    fn from(number: f64) -> Self {
        Self(number)
    }
}

impl From<f64> for Degrees {
    fn from(number: f64) -> Self {
        Self(number)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum UnitChoice {
    Mm,
    Cm,
    M,
    In,
    Ft,
    #[default]
    Model,
}

impl From<Unit> for UnitChoice {
    fn from(unit: Unit) -> Self {
        match unit {
            Unit::Mm => Self::Mm,
            Unit::Cm => Self::Cm,
            Unit::M => Self::M,
            Unit::In => Self::In,
            Unit::Ft => Self::Ft,
        }
    }
}

impl UnitChoice {
    pub fn resolve(self, model_unit: Unit) -> Unit {
        match self {
            Self::Mm => Unit::Mm,
            Self::Cm => Unit::Cm,
            Self::M => Unit::M,
            Self::In => Unit::In,
            Self::Ft => Unit::Ft,
            Self::Model => model_unit,
        }
    }
}

/// Turns a request's values into millimetres, and refuses those out of range. `key` names the value in messages.
#[derive(Clone, Copy)]
pub struct Scale {
    pub unit: Unit,
}

impl Scale {
    pub const MM: Self = Self { unit: Unit::Mm };

    pub fn length(self, key: &str, Length(number): Length) -> Result<f64> {
        let millimetres = number * self.unit.mm();
        if millimetres.abs() > MAX_EXTENT_MM {
            return Err(self.out_of_range(key, number, &format!("within ±{}", self.show(MAX_EXTENT_MM))));
        }
        Ok(millimetres)
    }

    /// A length that must be positive.
    pub fn size(self, key: &str, length: Length) -> Result<f64> {
        let millimetres = self.length(key, length)?;
        if millimetres < MIN_SIZE_MM * (1.0 - 1e-9) {
            return Err(self.out_of_range(key, length.0, &format!("positive, at least {}", self.show(MIN_SIZE_MM))));
        }
        Ok(millimetres)
    }

    /// A length that goes one way or the other.
    pub fn signed_size(self, key: &str, length: Length) -> Result<f64> {
        let millimetres = self.length(key, length)?;
        if millimetres.abs() < MIN_SIZE_MM * (1.0 - 1e-9) {
            let message = format!("`{key}` must be at least {}, either way", self.show(MIN_SIZE_MM));
            return Err(ErrorKind::InvalidArgument.because(message));
        }
        Ok(millimetres)
    }

    /// A size, or zero.
    pub fn size_or_zero(self, key: &str, length: Length) -> Result<f64> {
        if length.0 == 0.0 { Ok(0.0) } else { self.size(key, length) }
    }

    pub fn point(self, key: &str, [x, y, z]: Point) -> Result<DVec3> {
        Ok(DVec3::new(self.length(key, x)?, self.length(key, y)?, self.length(key, z)?))
    }

    pub fn point2(self, key: &str, [x, y]: Point2) -> Result<DVec2> {
        Ok(DVec2::new(self.length(key, x)?, self.length(key, y)?))
    }

    pub fn direction(self, key: &str, Direction(components): Direction) -> Result<DVec3> {
        let vector = DVec3::from(components);
        (vector / vector.abs().max_element())
            .try_normalize()
            .ok_or_else(|| ErrorKind::InvalidArgument.because(format!("`{key}` is a direction, and cannot be zero")))
    }

    /// An angle, still in degrees so that quarter turns stay exact.
    pub fn degrees(self, key: &str, Degrees(degrees): Degrees, range: std::ops::RangeInclusive<f64>) -> Result<f64> {
        if !range.contains(&degrees) {
            let (least, most, given) = (range.start(), range.end(), wording::number(degrees));
            let message = format!("`{key}` must be from {least} to {most} degrees, not {given}");
            return Err(ErrorKind::InvalidArgument.because(message));
        }
        Ok(degrees)
    }

    /// A length in millimetres as the caller would write it.
    pub fn show(self, millimetres: f64) -> String {
        format!("{} {}", wording::number(self.unit.report(millimetres, 1)), self.unit)
    }

    pub fn show_point(self, millimetres: DVec3) -> String {
        wording::point(self.unit.report_point(millimetres))
    }

    fn out_of_range(self, key: &str, number: f64, range: &str) -> Error {
        let given = wording::number(number);
        ErrorKind::InvalidArgument.because(format!("`{key}` must be {range}, not {given} {}", self.unit))
    }
}

/// An entity as a request gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Id(u64),
    Name(String),
    /// What follows the `$` in `"$x"` or `"$x.2"`.
    Result(String),
}

impl Target {
    pub(crate) fn id(&self) -> Option<EntityId> {
        if let Self::Id(id) = self { u32::try_from(*id).ok().map(EntityId) } else { None }
    }
}

impl From<&str> for Target {
    fn from(text: &str) -> Self {
        match text.strip_prefix('$') {
            Some(label) => Self::Result(label.to_owned()),
            None if is_digits(text) => Self::Id(text.parse().unwrap_or(u64::MAX)),
            None => Self::Name(text.to_owned()),
        }
    }
}

impl From<EntityId> for Target {
    fn from(id: EntityId) -> Self {
        Self::Id(id.0.into())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => write!(f, "{id}"),
            Self::Name(name) => write!(f, "{:?}", wording::excerpt(name, MAX_NAME_CHARS)),
            Self::Result(label) => write!(f, "\"${}\"", wording::excerpt(label, MAX_NAME_CHARS)),
        }
    }
}

impl<'de> Deserialize<'de> for Target {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(NumberOrText::deserialize(deserializer)?.0.as_str().into())
    }
}

impl Serialize for Target {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Id(id) => id.serialize(serializer),
            Self::Name(name) => name.serialize(serializer),
            Self::Result(label) => format!("${label}").serialize(serializer),
        }
    }
}

impl JsonSchema for Target {
    fn schema_name() -> Cow<'static, str> {
        "Target".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = NumberOrText::json_schema(generator);
        schema.insert(super::schema::MARK.to_owned(), "entity".into());
        schema
    }
}

/// Text that a client may also send as a whole number: an id, a revision or a cursor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NumberOrText(pub String);

impl<'de> Deserialize<'de> for NumberOrText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) => text,
            number => number.to_string(),
        }))
    }
}

impl JsonSchema for NumberOrText {
    fn schema_name() -> Cow<'static, str> {
        "NumberOrText".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "string"}, {"type": "integer", "minimum": 0}]})
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Refuses a label that is empty, too long or holds control characters.
pub fn check_label(key: &str, text: &str) -> Result<()> {
    if text.trim().is_empty() || text.chars().count() > MAX_NAME_CHARS || text.contains(char::is_control) {
        let message = format!("`{key}` must be 1 to {MAX_NAME_CHARS} characters, with no control characters");
        return Err(ErrorKind::InvalidArgument.because(message));
    }
    Ok(())
}

/// Refuses a name that would be taken for an id or a step's result.
pub fn check_name(name: &str) -> Result<()> {
    check_label("name", name)?;
    match Target::from(name) {
        Target::Name(_) => Ok(()),
        _ => Err(ErrorKind::InvalidArgument
            .because(format!("the name {name:?} would be read as an id or as a step's result"))
            .with_hint("Choose a name that is not all digits and does not start with `$`.")),
    }
}
