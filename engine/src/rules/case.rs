//! One rule against one transaction: which places it must look at, and what they were before.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use glam::DMat4;
use semloop_contracts::{Body, EntityId, Result};

use super::Rule;
use crate::{
    model::{Change, Entity, Model, Occurrence, Places, Route},
    request::Target,
    ticket::Ticket,
    transaction::Scope,
};

/// One way in which a rule is broken.
pub(super) struct Breach {
    /// By how much, in the rule's own measure.
    pub excess: f64,
    pub message: String,
}

impl Breach {
    pub fn is_worse_than(&self, earlier: Option<&Self>) -> bool {
        earlier.is_none_or(|earlier| self.excess > earlier.excess + 1e-9 * earlier.excess.abs().max(1.0))
    }
}

/// The entities that a rule's target stands for. The owner's rules hold names, which copies share.
pub(super) fn members(model: &Model, target: &Target) -> Vec<Arc<Entity>> {
    match target {
        Target::Name(name) => model.named(name).filter_map(|id| model.get(id).cloned()).collect(),
        _ => model.find(target).into_iter().cloned().collect(),
    }
}

pub(super) fn is_member(entity: &Entity, target: &Target) -> bool {
    match target {
        Target::Name(name) => entity.properties.name.as_ref() == Some(name) && entity.body != Body::Definition,
        _ => *target == entity.id.into(),
    }
}

/// Whether the places of an entity are the target's. A definition stands for its instances.
pub(super) fn answers_to(model: &Model, id: EntityId, target: &Target) -> bool {
    model.get(id).is_some_and(|entity| {
        is_member(entity, target) || matches!(entity.body, Body::Instance(of) if *target == of.into())
    })
}

/// The route to the innermost place that holds this one, or is it, and that one of the targets names.
pub(super) fn named_part<'r>(model: &Model, route: &'r [EntityId], targets: &[Target]) -> Option<&'r [EntityId]> {
    let last = route.iter().rposition(|id| targets.iter().any(|target| answers_to(model, *id, target)))?;
    Some(&route[..=last])
}

/// Where a target appears. A face or an edge has no place apart from its drawing.
pub(super) fn places_of(model: &Model, target: &Target, beside: &[EntityId]) -> Result<Vec<Occurrence>> {
    let members = members(model, target).into_iter().filter(|entity| !entity.is_loose());
    Ok(members.map(|entity| model.places(&entity, beside)).collect::<Result<Vec<_>>>()?.concat())
}

/// All that the targets show or, if there are none, the whole model does.
pub(super) fn all_under(model: &Model, targets: &[Target]) -> Result<Places> {
    let starts = targets.iter().map(|target| places_of(model, target, &[])).collect::<Result<Vec<_>>>()?;
    if targets.is_empty() { model.all_places() } else { model.spread(starts.concat()) }
}

pub(super) fn covers(model: &Model, route: &[EntityId], targets: &[Target]) -> bool {
    targets.is_empty() || named_part(model, route, targets).is_some()
}

impl Rule {
    pub(crate) fn missing_target(&self, model: &Model) -> Option<&Target> {
        self.targets().into_iter().find(|target| members(model, target).is_empty())
    }
}

/// The places that some changes stir, as they were and as they are. All others are the same on both sides.
pub(super) struct Stir {
    pub old: Places,
    pub new: Places,
    /// The old route of each place that was only given another, as grouping does.
    rerouted: OnceCell<BTreeMap<Route, Route>>,
}

impl Stir {
    pub fn of(changes: &[Change], before: &Model, after: &Model) -> Result<Self> {
        Ok(Self { old: before.stirred_by(changes)?, new: after.stirred_by(changes)?, rerouted: OnceCell::new() })
    }

    fn earlier<'a>(&'a self, now: &'a Occurrence) -> Option<&'a Occurrence> {
        let route = now.route();
        if !self.new.contains_key(&route) {
            return Some(now);
        }
        let rerouted = || self.rerouted.get_or_init(|| self.match_routes()).get(&route);
        self.old.get(&route).or_else(|| self.old.get(rerouted()?))
    }

    /// Pairs each route that ended with at most one that began, so that a copy never passes for its source.
    fn match_routes(&self) -> BTreeMap<Route, Route> {
        let only_in = |own: &Places, other: &Places| -> Places {
            let own = own.iter().filter(|(route, _)| !other.contains_key(*route));
            own.map(|(route, at)| (route.clone(), at.clone())).collect()
        };
        let (mut ended, mut begun) = (only_in(&self.old, &self.new), only_in(&self.new, &self.old));
        let mut pairs = BTreeMap::new();
        for (by_id, by_spot) in [(true, true), (false, true), (true, false)] {
            let likeness = |at: &Occurrence| {
                let spot = DMat4::from(at.placement).to_cols_array().map(|term| (term * 1e6).round() as i64);
                let shape = at.key().filter(|_| !by_id).map(|key| key.0.0);
                ((by_id || shape.is_none()).then_some(at.entity.id), shape, by_spot.then_some(spot))
            };
            let mut waiting = BTreeMap::<_, Vec<Route>>::new();
            ended.iter().rev().for_each(|(route, at)| waiting.entry(likeness(at)).or_default().push(route.clone()));
            begun.retain(|route, at| {
                let Some(old) = waiting.get_mut(&likeness(at)).and_then(Vec::pop) else { return true };
                ended.remove(&old);
                pairs.insert(route.clone(), old);
                false
            });
        }
        pairs
    }
}

pub(super) struct Case<'a> {
    /// What the rule names.
    pub targets: Vec<&'a Target>,
    pub before: &'a Model,
    pub after: &'a Model,
    pub changes: &'a [Change],
    pub stir: &'a Stir,
    /// A new rule must hold everywhere. A standing one is checked where something changed, and must not get worse.
    pub is_new: bool,
    pub ticket: &'a Ticket,
}

impl Case<'_> {
    /// Deleting or renaming what a rule names would be a way round it, and so would leaving it in an unused definition.
    pub fn lost_target(&self, rule: &Rule) -> Option<String> {
        if self.is_new {
            return rule
                .missing_target(self.after)
                .map(|target| format!("it names entity {target}, which does not exist"));
        }
        let removed = self.changes.iter().find_map(|Change { before, after, .. }| {
            let old = before.as_ref()?;
            let is_lost =
                |target: &&Target| is_member(old, target) && !after.as_ref().is_some_and(|new| is_member(new, target));
            let verb = if after.is_some() { "renamed" } else { "deleted" };
            self.targets.iter().any(is_lost).then(|| format!("it names {old}, which would be {verb}"))
        });
        removed.or_else(|| {
            let ended = self.stir.old.iter().filter(|(route, _)| !self.stir.new.contains_key(*route));
            let mut named = ended.map(|(_, at)| &at.entity).filter(|it| self.targets.iter().any(|t| is_member(it, t)));
            let gone = named.find(|old| self.after.get(old.id).is_some_and(|new| !self.after.is_shown(new)))?;
            Some(format!("it names {gone}, which no instance would show any more"))
        })
    }

    /// The shapes and drawings to look at, under the `targets` or, if there are none, in the whole model.
    pub fn subjects(&self, targets: &[Target]) -> Result<Places> {
        let mut places = if self.is_new {
            all_under(self.after, targets)?
        } else {
            let covered = self.stir.new.iter().filter(|(route, _)| covers(self.after, route, targets));
            covered.map(|(route, at)| (route.clone(), at.clone())).collect()
        };
        places.retain(|_, at| at.key().is_some());
        Ok(places)
    }

    /// The places of the target itself that moved, or in which something changed.
    pub fn wholes(&self, target: &Target) -> Result<Vec<Occurrence>> {
        if self.is_new {
            return places_of(self.after, target, &[]);
        }
        let routes = self.stir.old.keys().chain(self.stir.new.keys());
        let starts = routes.flat_map(|route| (0..route.len()).map(|last| &route[..=last]));
        let named = starts.filter(|route| answers_to(self.after, route[route.len() - 1], target));
        let named: BTreeSet<_> = named.collect();
        Ok(named.into_iter().filter_map(|route| self.after.place_at(route)).collect())
    }

    /// The first breach among the subjects that is new, or worse than it was before the transaction.
    pub fn first_worse<const N: usize>(
        &self,
        subjects: impl IntoIterator<Item = [Occurrence; N]>,
        scope: &mut Scope,
        mut measure: impl FnMut(&[Occurrence; N], &Model, &mut Scope) -> Result<Option<Breach>>,
    ) -> Result<Option<String>> {
        for now in subjects {
            self.ticket.check()?;
            let Some(breach) = measure(&now, self.after, scope)? else { continue };
            let earlier = now.iter().map(|at| self.earlier(at)).collect::<Option<Vec<_>>>();
            let earlier = earlier.and_then(|all| <[_; N]>::try_from(all).ok());
            let earlier = earlier.map(|then| measure(&then, self.before, scope)).transpose()?.flatten();
            if breach.is_worse_than(earlier.as_ref()) {
                return Ok(Some(breach.message));
            }
            scope.note(format!("A rule was broken already, and is no worse now: {}.", breach.message));
        }
        Ok(None)
    }

    /// What only now gets a name that the rule holds, or comes into what has one, was not under the rule before.
    fn earlier(&self, now: &Occurrence) -> Option<Occurrence> {
        let old = self.stir.earlier(now).filter(|_| !self.is_new)?;
        let (then, now) = (old.route(), now.route());
        let same_role = |target: &&Target| {
            let target = std::slice::from_ref(*target);
            covers(self.before, &then, target) == covers(self.after, &now, target)
        };
        self.targets.iter().all(same_role).then(|| old.clone())
    }
}
