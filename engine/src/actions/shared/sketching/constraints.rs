//! A sketch's constraints and dimensions as requests give them.

use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Result, limits::MAX_SKETCH_CURVES};
use semloop_geometry::sketch::{Constraint, Relation, Side, Sketch};
use serde::Deserialize;

use super::own_name;
use crate::request::{Degrees, Length, Point2, Scale};

#[derive(Deserialize, JsonSchema)]
pub struct ConstraintParams {
    #[serde(rename = "type")]
    relation: Relation,
    of: Vec<String>,
    #[serde(flatten)]
    amount: Amount,
    at: Option<Point2>,
    side: Option<Side>,
    name: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Amount {
    value: Option<Length>,
    degrees: Option<Degrees>,
}

impl Amount {
    /// Millimetres or radians; nothing for a constraint that is not a dimension.
    pub fn resolve(self, relation: Relation, scale: Scale) -> Result<Option<f64>> {
        let wanted = match (self.value, self.degrees, relation.is_length(), relation == Relation::Angle) {
            (Some(value), None, true, _) => return scale.length("value", value).map(Some),
            (None, Some(degrees), _, true) => {
                return Ok(Some(scale.degrees("degrees", degrees, -360.0..=360.0)?.to_radians()));
            }
            (None, None, false, false) => return Ok(None),
            (.., true, _) => "`value`, and no `degrees`",
            (.., true) => "`degrees`, and no `value`",
            _ => "neither `value` nor `degrees`",
        };
        Err(ErrorKind::InvalidArgument.because(format!("`{relation}` takes {wanted}")))
    }
}

impl ConstraintParams {
    pub fn resolve(self, sketch: &Sketch, scale: Scale) -> Result<Constraint> {
        if self.at.is_some() && self.relation != Relation::Fix {
            return Err(ErrorKind::InvalidArgument.because("only `fix` takes `at`"));
        }
        if self.of.len() > MAX_SKETCH_CURVES {
            return Err(
                ErrorKind::ComplexityBudgetExceeded.because(format!("the limit for `of` is {MAX_SKETCH_CURVES} names"))
            );
        }
        Ok(Constraint {
            name: self.name.map(own_name).transpose()?.unwrap_or_default(),
            relation: self.relation,
            of: self.of.iter().map(|reference| sketch.item(reference)).collect::<Result<_>>()?,
            value: self.amount.resolve(self.relation, scale)?,
            at: self.at.map(|at| scale.point2("at", at)).transpose()?,
            side: self.side,
        })
    }
}
