//! What the transforms, copies and arrays share. None of them does any geometry.

use glam::{DAffine3, DMat3, DVec3};
use semloop_contracts::{HostOp, Properties, Result};

use super::Plan;
use crate::{model::Entity, transaction::Scope};

/// Applies `change` on top of the entity's placement.
pub fn transformed(entity: &Entity, change: DAffine3) -> Plan {
    HostOp::Place { id: entity.id, placement: change * entity.placement }.into()
}

/// A linear map that leaves `fixed` where it is.
pub fn about(fixed: DVec3, linear: DMat3) -> DAffine3 {
    DAffine3::from_mat3_translation(linear, fixed - linear * fixed)
}

/// A right-handed turn. Quarter turns about a coordinate axis are exact, so faces stay flush.
pub fn rotation(axis: DVec3, degrees: f64) -> DMat3 {
    let degrees = degrees % 360.0;
    let (sin, cos) = degrees.to_radians().sin_cos();
    let (sin, cos) = if degrees % 90.0 == 0.0 { (sin.round(), cos.round()) } else { (sin, cos) };
    let turn = |v: DVec3| {
        let along = axis * axis.dot(v);
        along + (v - along) * cos + axis.cross(v) * sin
    };
    DMat3::from_cols(turn(DVec3::X), turn(DVec3::Y), turn(DVec3::Z))
}

/// `count` copies, of which copy `i`, from 1, is changed by `change(i)`. They start unlocked.
pub fn copies(
    scope: &mut Scope,
    source: &Entity,
    count: usize,
    name: Option<String>,
    change: impl Fn(f64) -> DAffine3,
) -> Result<Plan> {
    let result = scope.new_ids(count)?;
    let name = name.or_else(|| source.properties.name.clone());
    let properties = Properties { name, locked: false, ..source.properties.clone() };
    let mut operations = Vec::with_capacity(count);
    for (index, &id) in (1u32..).zip(&result) {
        operations.push(HostOp::Copy { source: source.id, id, placement: change(index.into()) * source.placement });
        if properties != source.properties {
            operations.push(HostOp::SetProperties { id, properties: properties.clone() });
        }
    }
    Ok(Plan { operations, result, ..Plan::default() })
}
