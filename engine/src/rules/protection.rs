//! The protect rule.

use std::{collections::VecDeque, sync::Arc};

use semloop_contracts::Unit;

use super::case::{Case, is_member, members};
use crate::{
    model::{Change, Entity, Model, Occurrence, Places, summarize},
    request::Target,
    transaction::structure,
};

/// How the transaction would disturb what is protected: itself, what it holds, or its place in the world.
pub(super) fn disturbance(case: &Case, target: &Target, unit: Unit) -> Option<String> {
    let found = own_change(case, target, unit).or_else(|| inner_change(case, target, unit));
    let found = found.or_else(|| outer_change(case, target))?;
    (!case.is_new && !members(case.before, target).is_empty()).then_some(found)
}

fn own_change(case: &Case, target: &Target, unit: Unit) -> Option<String> {
    let holds = |side: &Option<Arc<Entity>>| side.as_ref().is_some_and(|entity| is_member(entity, target));
    case.changes.iter().find_map(|change| match (holds(&change.before), holds(&change.after)) {
        (true, _) => (!is_regrouping(change)).then(|| change.describe(unit)),
        // A newcomer under the name could pass for it, and never be removed.
        (_, true) => Some(format!("{} would share the protected name; give it a `name` of its own", change.entity())),
        _ => None,
    })
}

fn is_regrouping(Change { before, after, .. }: &Change) -> bool {
    before.as_ref().zip(after.as_ref()).is_some_and(|(old, new)| {
        let same_body = old.shape().zip(new.shape()).map_or(old.body == new.body, |(a, b)| a.layout == b.layout);
        old.parent != new.parent && old.properties == new.properties && same_body
    })
}

fn inner_change(case: &Case, target: &Target, unit: Unit) -> Option<String> {
    let (before, after) = (case.before, case.after);
    let mut reached = structure::reached(case.changes, [before, after]).into_iter().filter_map(|id| before.get(id));
    let holder = reached.find(|entity| is_member(entity, target))?;
    let is_inside =
        |change: &&Change| structure::reached(std::slice::from_ref(change), [before, after]).contains(&holder.id);
    let inside: Vec<Change> = case.changes.iter().filter(is_inside).take(2).cloned().collect();
    Some(format!("what {holder} holds would change: {}", summarize(&inside, unit)))
}

fn outer_change(case: &Case, target: &Target) -> Option<String> {
    let named = |model: &Model, places: &Places| -> VecDeque<Occurrence> {
        let whole = places.iter().filter(|(route, _)| !route.is_empty()).map(|(_, at)| at.clone());
        let loose = places.values().flat_map(|at| model.loose_at(at));
        whole.chain(loose).filter(|at| is_member(&at.entity, target)).collect()
    };
    let mut now = named(case.after, &case.stir.new);
    for old in named(case.before, &case.stir.old) {
        let Some(same) = now.iter().position(|new| is_undisturbed(&old, new)) else {
            let name = case.before.name_of(&old);
            return Some(format!("{name} would be moved, removed, hidden or painted with what holds it"));
        };
        now.remove(same);
    }
    now.front().map(|new| format!("{} would be a further appearance of it", case.after.name_of(new)))
}

/// Ungrouping multiplies the same placements in another order, which may round differently.
fn is_undisturbed(old: &Occurrence, new: &Occurrence) -> bool {
    let (was, is) = (old.placement, new.placement);
    let stretch = was.matrix3.to_cols_array().into_iter().map(f64::abs).fold(0.0, f64::max);
    (old.entity.id, &old.material, old.hidden) == (new.entity.id, &new.material, new.hidden)
        && was.matrix3.abs_diff_eq(is.matrix3, 1e-13 * stretch)
        && was.translation.abs_diff_eq(is.translation, 1e-9 + 1e-13 * was.translation.abs().max_element())
}
