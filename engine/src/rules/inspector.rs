//! Checks the rules at the end of a transaction, for what it changed.

use std::{collections::BTreeSet, sync::Arc};

use semloop_contracts::{Bounds, EntityId, ErrorKind, Result, Unit};

use super::{
    OwnerRules, Rule, Side,
    mass::Scales,
    spacing::{Neighbours, Surfaces},
};
use crate::{
    model::{Change, Entity, Model},
    request::Target,
    ticket::Ticket,
    transaction::{RELATIVE, Scope},
    wording,
};

/// One way in which a rule is broken.
pub(super) struct Breach {
    /// By how much, in the rule's own measure.
    pub excess: f64,
    pub message: String,
}

/// What the checks keep between transactions, so that their cost follows the change and not the model.
#[derive(Default)]
pub(crate) struct Inspector {
    neighbours: Neighbours,
    surfaces: Surfaces,
    scales: Scales,
}

/// One rule against one transaction.
struct Case<'a> {
    /// What the rule names.
    targets: Vec<&'a Target>,
    before: &'a Model,
    after: &'a Model,
    changes: &'a [Change],
    /// A new rule must hold everywhere. A standing one is checked where something changed, and must not get worse.
    is_new: bool,
    ticket: &'a Ticket,
}

/// The entities that a rule's target stands for. The owner's rules hold names, which copies share.
fn members(model: &Model, target: &Target) -> Vec<Arc<Entity>> {
    match target {
        Target::Name(name) => model.named(name).filter_map(|id| model.get(id).cloned()).collect(),
        _ => model.find(target).into_iter().cloned().collect(),
    }
}

fn is_member(entity: &Entity, target: &Target) -> bool {
    match target {
        Target::Name(name) => entity.properties.name.as_ref() == Some(name),
        _ => *target == entity.id.into(),
    }
}

impl Rule {
    pub(crate) fn missing_target(&self, model: &Model) -> Option<&Target> {
        self.targets().into_iter().find(|target| members(model, target).is_empty())
    }
}

impl Inspector {
    pub fn check(
        &mut self,
        before: &Model,
        changes: &[Change],
        owners: &OwnerRules,
        ticket: &Ticket,
        scope: &mut Scope,
    ) -> Result<()> {
        let after = scope.model().clone();
        let own = after.tables().rules.iter().map(|rule| (false, rule));
        for (is_owners, (name, rule)) in owners.iter().map(|rule| (true, rule)).chain(own) {
            let is_new = !is_owners && before.tables().rules.get(name) != Some(rule);
            let case = Case { targets: rule.targets(), before, after: &after, changes, is_new, ticket };
            let breach = match case.lost_target(rule) {
                None => self.find_breach(rule, &case, scope)?,
                lost => lost,
            };
            if !scope.checks().holds(name, breach.is_none())
                && let Some(message) = breach
            {
                let (whose, hint) = match (is_owners, is_new) {
                    (true, _) => {
                        ("the owner's rule", "No tool can change this rule. Change the edit so that it holds.")
                    }
                    (_, true) => ("the new rule", "A rule that does not hold cannot be set. Mend the model first."),
                    _ => ("the rule", "Change the edit, or the rule with `set_rule` or `remove_rule`."),
                };
                let error = ErrorKind::RuleViolated.because(format!("{whose} {name:?} would be broken: {message}"));
                scope.checks().explain(error.with_hint(hint));
            }
        }
        scope.checks().verdict()
    }

    fn find_breach(&mut self, rule: &Rule, case: &Case, scope: &mut Scope) -> Result<Option<String>> {
        match rule {
            Rule::Protect { target } => Ok(case.disturbance(target, scope.unit)),
            Rule::Envelope { target, bounds } => {
                let subjects = case.subjects(target.as_slice()).into_iter().map(|entity| [entity]);
                case.first_worse(subjects, scope, |[entity], scope| Ok(outside(entity, *bounds, scope)))
            }
            Rule::Clearance { between, min, max } => {
                let range = [min.unwrap_or(0.0), max.unwrap_or(f64::INFINITY)];
                case.first_worse(case.pairs(between), scope, |pair, scope| {
                    self.surfaces.clearance(pair, between, range, scope)
                })
            }
            Rule::NoInterference { among } => {
                let among = among.as_deref().unwrap_or_default();
                let subjects = case.subjects(among);
                let ids: BTreeSet<EntityId> = subjects.iter().map(|entity| entity.id).collect();
                self.neighbours.follow(case.after);
                let pairs = subjects.iter().flat_map(|one| {
                    let near = self.neighbours.of(one).filter(|other| other.id > one.id || !ids.contains(&other.id));
                    let covered = near.filter(|other| among.is_empty() || among.iter().any(|it| is_member(other, it)));
                    covered.map(|other| [one.clone(), other.clone()])
                });
                case.first_worse(pairs, scope, |pair, scope| self.surfaces.interference(pair, scope))
            }
            Rule::Mass { target, max, density } => {
                let mut weigh = |model| match target {
                    Some(target) => Scales::of(&members(model, target)).breach(*max, *density),
                    None => self.scales.follow(model).breach(*max, *density),
                };
                let earlier = if case.is_new { None } else { weigh(case.before) };
                let breach = weigh(case.after).filter(|now| now.is_worse_than(earlier.as_ref()));
                Ok(breach.map(|breach| {
                    let named = target.as_ref().map(|target| wording::list(members(case.after, target), 4));
                    format!("for {}, {}", named.as_deref().unwrap_or("the whole model"), breach.message)
                }))
            }
        }
    }
}

impl Breach {
    fn is_worse_than(&self, earlier: Option<&Self>) -> bool {
        earlier.is_none_or(|earlier| self.excess > earlier.excess + 1e-9 * earlier.excess.abs().max(1.0))
    }
}

impl Case<'_> {
    /// Deleting or renaming what a rule names would be a way round it.
    fn lost_target(&self, rule: &Rule) -> Option<String> {
        if self.is_new {
            return rule
                .missing_target(self.after)
                .map(|target| format!("it names entity {target}, which does not exist"));
        }
        self.changes.iter().find_map(|Change { before, after, .. }| {
            let old = before.as_ref()?;
            let is_lost =
                |target: &&Target| is_member(old, target) && !after.as_ref().is_some_and(|new| is_member(new, target));
            let verb = if after.is_some() { "renamed" } else { "deleted" };
            self.targets.iter().any(is_lost).then(|| format!("it names {old}, which would be {verb}"))
        })
    }

    /// A change to what is protected, or a newcomer under its name, which could pass for it and never be removed.
    fn disturbance(&self, target: &Target, unit: Unit) -> Option<String> {
        let holds = |side: &Option<Arc<Entity>>| side.as_ref().is_some_and(|entity| is_member(entity, target));
        let change = self.changes.iter().find(|change| holds(&change.before) || holds(&change.after))?;
        if self.is_new || members(self.before, target).is_empty() {
            return None;
        }
        Some(if holds(&change.before) {
            change.describe(unit)
        } else {
            format!("{} would share the protected name; give it a `name` of its own", change.entity())
        })
    }

    /// The entities to look at, among the `targets` or, if there are none, in the whole model.
    fn subjects(&self, targets: &[Target]) -> Vec<Arc<Entity>> {
        let is_covered = |entity: &&Arc<Entity>| targets.is_empty() || targets.iter().any(|it| is_member(entity, it));
        match (self.is_new, targets) {
            (true, []) => self.after.iter().cloned().collect(),
            (true, _) => targets.iter().flat_map(|target| members(self.after, target)).collect(),
            (false, _) => {
                self.changes.iter().filter_map(|change| change.after.as_ref()).filter(is_covered).cloned().collect()
            }
        }
    }

    fn pairs(&self, [one, two]: &[Side; 2]) -> impl Iterator<Item = [Arc<Entity>; 2]> {
        let with = |changed: &Side, other: &Side| {
            let changed = self.subjects(std::slice::from_ref(&changed.target));
            let others = if changed.is_empty() { Vec::new() } else { members(self.after, &other.target) };
            changed
                .into_iter()
                .flat_map(move |entity| others.clone().into_iter().map(move |other| [entity.clone(), other]))
        };
        let reversed = with(two, one).filter(|_| !self.is_new).map(|[second, first]| [first, second]);
        with(one, two).chain(reversed).filter(|[first, second]| first.id != second.id)
    }

    /// The first breach among the subjects that is new, or worse than it was before the transaction.
    fn first_worse<const N: usize>(
        &self,
        subjects: impl Iterator<Item = [Arc<Entity>; N]>,
        scope: &mut Scope,
        mut measure: impl FnMut(&[Arc<Entity>; N], &mut Scope) -> Result<Option<Breach>>,
    ) -> Result<Option<String>> {
        for now in subjects {
            self.ticket.check()?;
            let Some(breach) = measure(&now, scope)? else { continue };
            // An entity that only now gets a name that the rule holds was not under the rule before.
            let earlier = now.iter().map(|entity| {
                let same_role =
                    |old: &Entity| self.targets.iter().all(|it| is_member(old, it) == is_member(entity, it));
                self.before.get(entity.id).filter(|old| !self.is_new && same_role(old)).cloned()
            });
            let earlier = earlier.collect::<Option<Vec<_>>>().and_then(|all| <[_; N]>::try_from(all).ok());
            let earlier = earlier.map(|then| measure(&then, scope)).transpose()?.flatten();
            if breach.is_worse_than(earlier.as_ref()) {
                return Ok(Some(breach.message));
            }
            scope.note(format!("A rule was broken already, and is no worse now: {}.", breach.message));
        }
        Ok(None)
    }
}

fn outside(entity: &Entity, envelope: Bounds, scope: &Scope) -> Option<Breach> {
    let bounds = entity.measures()?.bounds;
    let (below, above) = (envelope.min - bounds.min, bounds.max - envelope.max);
    let axis = below.max(above).max_position();
    let (worst, reached, limit) = if above[axis] > below[axis] {
        (above[axis], bounds.max[axis], envelope.max[axis])
    } else {
        (below[axis], bounds.min[axis], envelope.min[axis])
    };
    (worst > RELATIVE * envelope.size()[axis]).then(|| Breach {
        excess: below.max(glam::DVec3::ZERO).element_sum() + above.max(glam::DVec3::ZERO).element_sum(),
        message: format!(
            "{entity} reaches {} = {}, which is {} past the limit of {}",
            ["x", "y", "z"][axis],
            scope.show(reached),
            scope.show(worst),
            scope.show(limit)
        ),
    })
}
