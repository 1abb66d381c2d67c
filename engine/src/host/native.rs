//! Entities of which the host knows more than the document does, so that no stored record can stand in for them.

use semloop_contracts::{Body, Descriptor, EntityFacts, ErrorKind, HostOp, Result};

use crate::model::Model;

/// Operations as they may be sent. A `restore` of such an entity becomes a move, or is refused.
pub(crate) fn sparing_native(operations: &[HostOp], model: &Model, host: &Descriptor) -> Result<Vec<HostOp>> {
    let mut sent = Vec::with_capacity(operations.len());
    for operation in operations {
        let (HostOp::Restore { facts } | HostOp::Put { facts }) = operation else {
            sent.push(operation.clone());
            continue;
        };
        let now = model.get(facts.id).map(|entity| entity.facts());
        let Some(native) = now.and_then(|now| now.native.as_ref()).or(facts.native.as_ref()) else {
            sent.push(operation.clone());
            continue;
        };
        match now.and_then(|now| moves(now, facts)) {
            Some(moves) => sent.extend(moves),
            None if host.program.restores_native && matches!(operation, HostOp::Restore { .. }) => {
                sent.push(operation.clone());
            }
            None => {
                return Err(ErrorKind::UnsupportedObjectType
                    .because(format!("{facts} is the host's own {}, which semloop cannot make again", native.type_name))
                    .with_hint("Change it with new steps, or undo in the program itself."));
            }
        }
    }
    Ok(sent)
}

/// What turns `now` into `wanted`, if they differ only in where they are and in their properties.
fn moves(now: &EntityFacts, wanted: &EntityFacts) -> Option<Vec<HostOp>> {
    let same_body = match (&now.body, &wanted.body) {
        (Body::Shape(one), Body::Shape(other)) => one.layout == other.layout,
        (one, other) => one == other,
    };
    let (id, placement) = (now.id, wanted.placement);
    let place = match now.parent == wanted.parent {
        true => (now.placement != placement).then_some(HostOp::Place { id, placement }),
        false => Some(HostOp::Reparent { id, parent: wanted.parent, placement }),
    };
    let assign = (now.properties != wanted.properties)
        .then(|| HostOp::SetProperties { id, properties: wanted.properties.clone() });
    (same_body && now.native == wanted.native).then(|| place.into_iter().chain(assign).collect())
}
