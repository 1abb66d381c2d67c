//! What the transforms, copies and arrays share. None of them does any geometry.

use glam::{DAffine3, DMat4, DVec4};
use semloop_contracts::{ErrorKind, HostOp, Properties, Result};

use super::nesting;
use crate::{
    actions::Plan,
    model::Entity,
    request::{Point, Scale},
    transaction::Scope,
};

/// Applies `change` on top of the entity's placement.
pub fn transformed(entity: &Entity, change: DAffine3) -> Plan {
    HostOp::Place { id: entity.id, placement: change * entity.placement }.into()
}

/// A placement from 16 numbers, column-major.
pub fn from_matrix(numbers: &[f64; 16], scale: Scale) -> Result<DAffine3> {
    let matrix = DMat4::from_cols_array(numbers);
    if !matrix.row(3).abs_diff_eq(DVec4::W, 1e-6) {
        return Err(ErrorKind::InvalidArgument
            .because("items 3, 7, 11 and 15 of `matrix` must be 0, 0, 0 and 1")
            .with_hint("The matrix is column-major: the translation goes in items 12, 13 and 14."));
    }
    let mut placement = DAffine3::from_mat4(matrix);
    placement.translation = scale.point("matrix", placement.translation.to_array().map(Into::into))?;
    let [x, y, z] = [0, 1, 2].map(|column| placement.matrix3.col(column).normalize_or_zero());
    if x.cross(y).dot(z).abs() < 1e-6 {
        return Err(ErrorKind::NonInvertibleTransform.because("`matrix` flattens the entity"));
    }
    Ok(placement)
}

/// A placement that a request gives in one of two ways, or leaves at the origin.
pub fn from_origin_or_matrix(origin: Option<Point>, matrix: Option<[f64; 16]>, scale: Scale) -> Result<DAffine3> {
    match (origin, matrix) {
        (origin, None) => Ok(DAffine3::from_translation(scale.point("origin", origin.unwrap_or_default())?)),
        (None, Some(matrix)) => from_matrix(&matrix, scale),
        _ => Err(ErrorKind::InvalidArgument.because("give `origin` or `matrix`, not both")),
    }
}

/// `count` copies, of which copy `i`, from 1, is changed by `change(i)`. They start unlocked.
pub fn copies(
    scope: &mut Scope,
    source: &Entity,
    count: usize,
    name: Option<String>,
    change: impl Fn(f64) -> DAffine3,
) -> Result<Plan> {
    if scope.within().is_some_and(|context| source.parent != Some(context)) {
        return Err(ErrorKind::InvalidArgument
            .because(format!("{source} is not a member of what `within` names, and a copy stays beside its source"))
            .with_hint("Leave out `within`. To show a part in another group, use `place_instance`."));
    }
    scope.has_room_for(count.saturating_mul(1 + scope.model().descendants(source.id).len()))?;
    let result = scope.series_of_ids(count)?;
    let name = name.or_else(|| source.properties.name.clone());
    let properties = Properties { name, locked: false, ..source.properties.clone() };
    let mut operations = Vec::with_capacity(count);
    for (index, &id) in (1u32..).zip(&result) {
        let placement = change(index.into()) * source.placement;
        if source.shape().is_none() {
            operations.push(nesting::put(id, source.parent, placement, properties.clone(), source.body.clone()));
            operations.extend(nesting::copy_members(source.id, id, scope)?);
            continue;
        }
        operations.push(HostOp::Copy { source: source.id, id, placement });
        if properties != source.properties {
            operations.push(HostOp::SetProperties { id, properties: properties.clone() });
        }
    }
    Ok(Plan { operations, result, ..Plan::default() })
}
