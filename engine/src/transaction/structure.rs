//! What must hold of the tree, whatever a step does to it.

use std::collections::BTreeSet;

use glam::DAffine3;
use semloop_contracts::{
    Body, EntityId, ErrorKind, HostOp, Result,
    limits::{MAX_EXTENT_MM, MAX_NESTING, MAX_OCCURRENCES, MIN_SIZE_MM},
};

use super::Scope;
use crate::model::{Change, Entity, Model};

/// Moves what a step creates into the context that the step works in.
pub(super) fn nested(operations: Vec<HostOp>, context: Option<EntityId>) -> Vec<HostOp> {
    let with_move = |operation: HostOp| {
        let follow_up = match (&operation, context) {
            (HostOp::Create { id, placement, .. } | HostOp::Import { id, placement, .. }, Some(_)) => {
                Some(HostOp::Reparent { id: *id, parent: context, placement: *placement })
            }
            _ => None,
        };
        [operation].into_iter().chain(follow_up)
    };
    operations.into_iter().flat_map(with_move).collect()
}

/// The containers whose contents a change alters, as they were and as they are.
pub(crate) fn reached(changes: &[Change], [before, after]: [&Model; 2]) -> BTreeSet<EntityId> {
    let old = before.containers(changes.iter().filter_map(|change| change.before.as_ref()?.parent));
    let mut all = after.containers(changes.iter().filter_map(|change| change.after.as_ref()?.parent));
    all.extend(old);
    all
}

/// Refuses a change to what a locked container holds.
pub(super) fn check_locks(changes: &[Change], before: &Model, scope: &Scope) -> Result<()> {
    let containers = reached(changes, [before, scope.model()]);
    match containers.iter().filter_map(|id| before.get(*id)).find(|container| container.properties.locked) {
        Some(locked) => {
            Err(ErrorKind::LockedObject.because(format!("this would change what {locked} holds, which is locked")))
        }
        None => Ok(()),
    }
}

/// Refuses an array of instances that is past the limits, before a host spends minutes on making and removing it.
pub(super) fn foresee(operations: &[HostOp], scope: &mut Scope) -> Result<()> {
    let instance = |operation: &HostOp| match operation {
        HostOp::Put { facts } if matches!(facts.body, Body::Instance(_)) => Some(Entity::new((**facts).clone())),
        _ => None,
    };
    let instances = operations.iter().map(instance).collect::<Option<Vec<_>>>();
    let Some(instances) = instances.filter(|all| all.len() > 1) else { return Ok(()) };
    let before = scope.model().clone();
    instances.into_iter().for_each(|instance| scope.0.model.set(instance.id, Some(instance)));
    let verdict = check(&before.changes_to(scope.model()), scope);
    scope.0.model = before;
    verdict
}

/// Refuses links that lead nowhere or in a circle, and nesting past the limits.
pub(super) fn check(changes: &[Change], scope: &mut Scope) -> Result<()> {
    let model = scope.model().clone();
    let broken = |what: String| Err(ErrorKind::InternalError.because(format!("the step would leave {what}")));
    let is = |id: EntityId, fits: fn(&Body) -> bool| model.get(id).is_some_and(|entity| fits(&entity.body));
    for Change { id, after, .. } in changes {
        let Some(entity) = after else {
            if model.children(*id).chain(model.instances(*id)).next().is_some() {
                return broken(format!("members or instances of entity {id}, which is gone"));
            }
            continue;
        };
        let is_linked = match &entity.body {
            Body::Instance(definition) => is(*definition, |body| *body == Body::Definition),
            Body::Face(face) => face.edges.iter().all(|edge| is(*edge, |body| matches!(body, Body::Edge(_)))),
            _ => true,
        };
        if !is_linked || !entity.parent.is_none_or(|id| is(id, |body| matches!(body, Body::Group | Body::Definition))) {
            return broken(format!("{entity} without its parent, definition or edges"));
        }
    }
    let containers = changes.iter().filter_map(|change| change.after.as_ref()).filter(|it| model.holder(it).is_some());
    let containers: Vec<_> = containers.collect();
    if let Some(container) = inside_itself(changes, &model) {
        return Err(ErrorKind::InvalidArgument.because(format!("{container} would contain itself")));
    }
    let outer = model.containers(changes.iter().filter_map(|change| change.after.as_ref()?.parent));
    let tops = outer.iter().filter_map(|id| model.get(*id)).chain(containers.clone()).filter(|it| it.parent.is_none());
    for (top, holder) in tops.filter_map(|it| Some((it, model.holder(it)?))) {
        let contents = model.contents(holder);
        if contents.depth > MAX_NESTING || contents.leaves > MAX_OCCURRENCES {
            return Err(ErrorKind::ComplexityBudgetExceeded.because(format!(
                "{top} would be {} deep and show {} shapes; the limits are {MAX_NESTING} and {MAX_OCCURRENCES}",
                contents.depth, contents.leaves
            )));
        }
        if scope.measures(top)?.is_some_and(|it| !it.is_possible() || it.bounds.reach() > MAX_EXTENT_MM) {
            let limit = scope.show(MAX_EXTENT_MM);
            return Err(
                ErrorKind::InvalidArgument.because(format!("{top} would vanish, or reach past the limit of {limit}"))
            );
        }
    }
    containers.into_iter().try_for_each(|container| check_smallest_size(container, &model, scope))
}

/// A changed container that, after the changes, is among its own contents.
pub(super) fn inside_itself<'a>(changes: &'a [Change], model: &Model) -> Option<&'a Entity> {
    let mut seen = BTreeSet::new();
    changes.iter().filter_map(|change| change.after.as_deref()).find(|entity| {
        model.holder(entity).is_some_and(|holder| {
            seen.insert((entity.parent, holder)) && model.containers(entity.parent).contains(&holder)
        })
    })
}

/// Refuses a placement that squeezes a container's contents below the smallest size.
fn check_smallest_size(container: &Entity, model: &Model, scope: &mut Scope) -> Result<()> {
    let factors = [0, 1, 2].map(|axis| container.placement.matrix3.col(axis).length());
    let Some(holder) = model.holder(container).filter(|_| factors.iter().any(|factor| *factor < 1.0 - 1e-9)) else {
        return Ok(());
    };
    let held = model.measures_of_contents(holder, DAffine3::IDENTITY, &mut |member| scope.shape(member))?;
    let mut sizes = held.into_iter().flat_map(|held| held.bounds.size().to_array()).zip(factors);
    match sizes.find(|(size, factor)| *size >= MIN_SIZE_MM && size * factor < MIN_SIZE_MM * (1.0 - 1e-9)) {
        Some((size, factor)) => Err(ErrorKind::InvalidArgument.because(format!(
            "{container} would be {} across; the smallest size is {}",
            scope.show(size * factor),
            scope.show(MIN_SIZE_MM)
        ))),
        None => Ok(()),
    }
}
