//! The queries that measure what entities show, where they stand in the world.

mod compare;
mod distance;
mod features;
mod interference;
mod measure;
mod printing;
mod relations;
mod sections;

use std::sync::Arc;

use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{Body, Bounds, Error, ErrorKind, Result, Unit};
use serde::Deserialize;
use serde_json::{Value, json};

pub(super) use self::{
    compare::Compare,
    distance::{MeasureDistance, QueryOverlap},
    features::{FindBosses, FindHoles},
    interference::Interference,
    measure::Measure,
    printing::{Printability, WallThickness},
    relations::{MeasureAlignment, MeasureAngle},
    sections::CrossSections,
};
use super::View;
use crate::{
    model::{Entity, Model, Occurrence},
    request::{Direction, Scale, Target},
    specimens::{self, Member},
};

/// An entity that stands somewhere.
fn placed<'m>(model: &'m Model, target: &Target) -> Result<&'m Arc<Entity>> {
    let entity = model.find(target)?;
    if entity.body == Body::Definition {
        return Err(ErrorKind::UnsupportedObjectType
            .because(format!("{entity} is a definition, and stands nowhere"))
            .with_hint("Give an instance; `definition_info` lists them."));
    }
    Ok(entity)
}

fn no_surface(entity: &Entity) -> Error {
    ErrorKind::UnsupportedObjectType
        .because(format!("{entity} shows no surface in the model"))
        .with_hint("Edges, sketches, empty groups and the members of an unused definition cannot be measured.")
}

/// All that a target shows, everywhere that it appears. There is at least one member.
fn members_of(target: &Target, model: &Model, view: &View) -> Result<Vec<Member>> {
    let (entity, document) = (placed(model, target)?, view.engine.document());
    let members = specimens::members(model.occurrences([entity])?, &mut |member| document.shape_of(member))?;
    if members.is_empty() {
        return Err(no_surface(entity));
    }
    Ok(members)
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum AxisName {
    X,
    Y,
    Z,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Axis {
    Named(AxisName),
    Free(Direction),
}

impl Axis {
    fn resolve(self) -> Result<DVec3> {
        match self {
            Self::Named(name) => Ok(DVec3::AXES[name as usize]),
            Self::Free(direction) => Scale::MM.direction("axis", direction),
        }
    }
}

fn corners(bounds: Bounds, unit: Unit) -> Value {
    json!({"min": unit.report_point(bounds.min), "max": unit.report_point(bounds.max)})
}

fn direction(vector: DVec3) -> [f64; 3] {
    Unit::Mm.report_point(vector)
}

fn degrees(radians: f64) -> f64 {
    Unit::Mm.report(radians.to_degrees(), 1)
}

/// Adds which entity an item belongs to, and the groups and instances that lead to it.
fn owned_by(at: &Occurrence, mut item: Value) -> Value {
    item["entity"] = json!(at.entity.id);
    if !at.path.is_empty() {
        item["path"] = json!(at.path);
    }
    item
}
