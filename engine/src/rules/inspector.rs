//! Checks the rules at the end of a transaction, for what it changed.

use semloop_contracts::{Bounds, ErrorKind, Measures, Result};

use super::{
    OwnerRules, Rule,
    case::{Breach, Case, Stir, members},
    form,
    mass::Scales,
    protection,
    spacing::Spacing,
};
use crate::{
    model::{Change, Model, Occurrence},
    request::Target,
    ticket::Ticket,
    transaction::{RELATIVE, Scope},
    wording,
};

/// What the checks keep between transactions, so that their cost follows the change and not the model.
#[derive(Default)]
pub(crate) struct Inspector {
    spacing: Spacing,
    /// One for each target of a mass rule.
    scales: Vec<Scales>,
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
        let rules = || owners.iter().chain(&after.tables().rules).map(|(_, rule)| rule);
        self.scales.retain(|it| rules().any(|rule| matches!(rule, Rule::Mass { target, .. } if *target == it.target)));
        let stir = &Stir::of(if rules().next().is_some() { changes } else { &[] }, before, &after)?;
        let own = after.tables().rules.iter().map(|rule| (false, rule));
        for (is_owners, (name, rule)) in owners.iter().map(|rule| (true, rule)).chain(own) {
            let is_new = !is_owners && before.tables().rules.get(name) != Some(rule);
            let case = Case { targets: rule.targets(), before, after: &after, changes, stir, is_new, ticket };
            let breach = match case.lost_target(rule) {
                None => self.find_breach(rule, &case, scope)?,
                lost => lost,
            };
            if !scope.checks().holds(name, breach.is_none())
                && let Some(message) = breach
            {
                let (whose, hint) = match (is_owners, !before.tables().rules.contains_key(name)) {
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
            Rule::Protect { target } => Ok(protection::disturbance(case, target, scope.unit)),
            Rule::Envelope { target, bounds } => {
                let subjects = case.subjects(target.as_slice())?.into_values().map(|at| [at]);
                case.first_worse(subjects, scope, |[at], model, scope| outside(at, *bounds, model, scope))
            }
            Rule::Clearance { between, min, max } => {
                self.spacing.clearance(between, min.unwrap_or(0.0), *max, case, scope)
            }
            Rule::NoInterference { among } => {
                self.spacing.no_interference(among.as_deref().unwrap_or_default(), case, scope)
            }
            Rule::Holes { target, limits } => limits.find_breach(target, case, scope),
            Rule::WallThickness { target, min } => {
                let subjects = case.subjects(target.as_slice())?.into_values().map(|at| [at]);
                case.first_worse(subjects, scope, |[at], model, scope| form::too_thin(at, *min, model, scope))
            }
            Rule::Mass { target, max, density } => {
                let scales = self.scales_for(target, if case.is_new { case.after } else { case.before })?;
                let earlier = if case.is_new { None } else { scales.follow(case.before)?.breach(*max, *density) };
                let breach = scales.follow(case.after)?.breach(*max, *density);
                Ok(breach.filter(|now| now.is_worse_than(earlier.as_ref())).map(|breach| {
                    let named = target.as_ref().map(|target| wording::list(members(case.after, target), 4));
                    format!("for {}, {}", named.as_deref().unwrap_or("the whole model"), breach.message)
                }))
            }
        }
    }

    fn scales_for(&mut self, target: &Option<Target>, model: &Model) -> Result<&mut Scales> {
        let at = self.scales.iter().position(|scales| scales.target == *target).unwrap_or(self.scales.len());
        if at == self.scales.len() {
            self.scales.push(Scales::of(target.clone(), model)?);
        }
        Ok(&mut self.scales[at])
    }
}

fn outside(at: &Occurrence, envelope: Bounds, model: &Model, scope: &mut Scope) -> Result<Option<Breach>> {
    let Some(Measures { bounds, .. }) = at.measures(&mut |entity| scope.shape(entity))? else { return Ok(None) };
    let (below, above) = (envelope.min - bounds.min, bounds.max - envelope.max);
    let axis = below.max(above).max_position();
    let (worst, reached, limit) = if above[axis] > below[axis] {
        (above[axis], bounds.max[axis], envelope.max[axis])
    } else {
        (below[axis], bounds.min[axis], envelope.min[axis])
    };
    Ok((worst > RELATIVE * envelope.size()[axis]).then(|| Breach {
        excess: below.max(glam::DVec3::ZERO).element_sum() + above.max(glam::DVec3::ZERO).element_sum(),
        message: format!(
            "{} reaches {} = {}, which is {} past the limit of {}",
            model.name_of(at),
            ["x", "y", "z"][axis],
            scope.show(reached),
            scope.show(worst),
            scope.show(limit)
        ),
    }))
}
