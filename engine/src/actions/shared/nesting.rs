//! What the actions on groups and components share.

use std::{collections::BTreeMap, sync::Arc};

use glam::DAffine3;
use semloop_contracts::{Body, EntityFacts, EntityId, ErrorKind, HostOp, Properties, Result};

use crate::{model::Entity, request::Target, transaction::Scope};

/// Sets an entity that has no shape.
pub fn put(id: EntityId, parent: Option<EntityId>, placement: DAffine3, properties: Properties, body: Body) -> HostOp {
    HostOp::Put { facts: Box::new(EntityFacts { id, parent, placement, properties, body, native: None }) }
}

pub fn named(name: Option<String>) -> Properties {
    Properties { name, ..Properties::default() }
}

pub fn move_into(parent: EntityId, member: &Entity) -> HostOp {
    HostOp::Reparent { id: member.id, parent: Some(parent), placement: member.placement }
}

/// Deletes an entity, after all that it holds.
pub fn delete_whole(id: EntityId, scope: &Scope) -> Vec<HostOp> {
    let members = scope.model().descendants(id).into_iter().rev().map(|member| member.id);
    members.chain([id]).map(|id| HostOp::Delete { id }).collect()
}

/// Entities that can leave their context together: siblings, with loose geometry in whole connected sets.
pub fn siblings(targets: &[Target], scope: &Scope) -> Result<Vec<Arc<Entity>>> {
    let members = targets.iter().map(|target| scope.entity(target).map(|entity| (entity.id, entity)));
    let members = members.collect::<Result<BTreeMap<_, _>>>()?;
    let all: Vec<Arc<Entity>> = members.values().cloned().collect();
    if let Some(definition) = all.iter().find(|member| member.body == Body::Definition) {
        return Err(ErrorKind::UnsupportedObjectType.because(format!("{definition} is a definition; give an instance")));
    }
    if members.len() != targets.len() || all.iter().any(|member| member.parent != all[0].parent) {
        return Err(
            ErrorKind::InvalidArgument.because("`targets` must be different entities of one group, or all at the top")
        );
    }
    let loose: Vec<_> = all.iter().filter(|member| member.is_loose()).cloned().collect();
    match scope.model().connected(&loose).into_values().find(|joined| !members.contains_key(&joined.id)) {
        None => Ok(all),
        Some(left) => {
            Err(ErrorKind::PartialConnectedGeometry
                .because(format!("{left} is joined to them, and would be left behind")))
        }
    }
}

/// The operations that copy all that `source` holds into `copy`.
pub fn copy_members(source: EntityId, copy: EntityId, scope: &mut Scope) -> Result<Vec<HostOp>> {
    let members = scope.model().descendants(source);
    let mut ids: BTreeMap<_, _> = members.iter().map(|member| member.id).zip(scope.ids_of_copies(&members)?).collect();
    ids.insert(source, copy);
    let mut operations = Vec::new();
    for member in members {
        let (id, parent, placement) = (ids[&member.id], member.parent.map(|parent| ids[&parent]), member.placement);
        let mut body = member.body.clone();
        if let Body::Face(face) = &mut body {
            face.edges.iter_mut().for_each(|edge| *edge = ids.get(edge).copied().unwrap_or(*edge));
        }
        match body {
            Body::Shape(_) => {
                operations.extend([
                    HostOp::Copy { source: member.id, id, placement },
                    HostOp::Reparent { id, parent, placement },
                ]);
            }
            body => operations.push(put(id, parent, placement, member.properties.clone(), body)),
        }
    }
    Ok(operations)
}

/// `name`, or the first of `name#2`, `name#3` and so on that no definition has.
pub fn unused_definition_name(name: &str, scope: &Scope) -> String {
    let stem = name.rsplit_once('#').filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(name, |(stem, _)| stem);
    let stem: String = stem.chars().take(semloop_contracts::limits::MAX_NAME_CHARS - 12).collect();
    let mut candidates = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}#{number}")));
    candidates.find(|name| scope.model().definition_named(name).is_none()).unwrap_or_default()
}

/// Frees a definition's name for a new one. A definition that has no instances gives way, and keeps its contents.
pub fn claim_definition_name(name: &str, scope: &Scope) -> Result<Option<HostOp>> {
    crate::request::check_label("definition_name", name)?;
    let Some(holder) = scope.model().definition_named(name) else { return Ok(None) };
    if scope.model().instances(holder.id).next().is_some() {
        return Err(ErrorKind::AlreadyExists
            .because(format!("there is a definition named {name:?}, with id {}", holder.id))
            .with_hint("Choose another `definition_name`, or use that one with `place_instance`."));
    }
    let properties = Properties { name: Some(unused_definition_name(name, scope)), ..holder.properties.clone() };
    Ok(Some(HostOp::SetProperties { id: holder.id, properties }))
}
