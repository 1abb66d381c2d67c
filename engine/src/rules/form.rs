//! The rules about a part's own form: its holes and its walls.

use semloop_contracts::Result;
use semloop_geometry::inspect::walls::{self, Across, Span};
use serde::{Deserialize, Serialize};

use super::case::{Breach, Case};
use crate::{
    model::{Model, Occurrence},
    request::Target,
    specimens::{self, Member},
    transaction::{RELATIVE, Scope},
};

/// What a `holes` rule asks, in millimetres.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HoleLimits {
    /// Of the holes that have `diameter`, or of all.
    pub count: Option<u32>,
    pub diameter: Option<f64>,
    /// Of every hole's diameter.
    pub min: Option<f64>,
    pub max: Option<f64>,
}

fn members(places: impl IntoIterator<Item = Occurrence>, scope: &mut Scope) -> Result<Vec<Member>> {
    specimens::members(places, &mut |entity| scope.shape(entity))
}

impl HoleLimits {
    pub(super) fn find_breach(
        &self,
        target: &Option<Target>,
        case: &Case,
        scope: &mut Scope,
    ) -> Result<Option<String>> {
        if let (Some(count), Some(target)) = (self.count, target) {
            let wholes = case.wholes(target)?.into_iter().map(|whole| [whole]);
            let found = case.first_worse(wholes, scope, |[at], model, scope| self.miscount(count, at, model, scope))?;
            if found.is_some() {
                return Ok(found);
            }
        }
        if self.min.or(self.max).is_none() {
            return Ok(None);
        }
        let subjects = case.subjects(target.as_slice())?.into_values().map(|at| [at]);
        case.first_worse(subjects, scope, |[at], model, scope| self.misfit(at, model, scope))
    }

    fn miscount(&self, wanted: u32, whole: &Occurrence, model: &Model, scope: &mut Scope) -> Result<Option<Breach>> {
        let members = members(model.spread([whole.clone()])?.into_values(), scope)?;
        let holes = specimens::holes(&members)?;
        let counted = holes.iter().filter(|(_, hole)| {
            self.diameter.is_none_or(|diameter| specimens::is_about(hole.diameter, diameter, hole.error))
        });
        let (count, size) = (counted.count(), self.diameter.map(|it| format!(" of diameter {}", scope.show(it))));
        Ok((count != wanted as usize).then(|| Breach {
            excess: count.abs_diff(wanted as usize) as f64,
            message: format!(
                "{} should have {wanted} holes{}, and has {}",
                model.name_of(whole),
                size.unwrap_or_default(),
                specimens::describe_sizes(&holes, **scope)
            ),
        }))
    }

    fn misfit(&self, at: &Occurrence, model: &Model, scope: &mut Scope) -> Result<Option<Breach>> {
        let (members, mut misfits) = (members([at.clone()], scope)?, Vec::new());
        for (_, hole) in specimens::holes(&members)? {
            let limits = [(self.min, "least", -1.0), (self.max, "most", 1.0)];
            misfits.extend(limits.into_iter().filter_map(|(limit, bound, sign)| {
                let excess = (hole.diameter - limit?) * sign;
                (excess > hole.error + RELATIVE * hole.diameter).then_some((
                    excess,
                    hole.location,
                    hole.diameter,
                    bound,
                    limit?,
                ))
            }));
        }
        let worst = misfits.iter().max_by(|one, two| one.0.total_cmp(&two.0));
        Ok(worst.map(|(_, location, diameter, bound, limit)| Breach {
            excess: misfits.iter().map(|misfit| misfit.0).sum(),
            message: format!(
                "{} has a hole of diameter {} at {}; the {bound} allowed is {}",
                model.name_of(at),
                scope.show(*diameter),
                scope.show_point(*location),
                scope.show(*limit)
            ),
        }))
    }
}

/// Each thin place adds to the excess, so that one which is there already excuses no other.
pub(super) fn too_thin(at: &Occurrence, min: f64, model: &Model, scope: &mut Scope) -> Result<Option<Breach>> {
    let members = members([at.clone()], scope)?;
    let Some((member, specimen)) = specimens::specimens(&members)?.next() else { return Ok(None) };
    if let Err(open) = member.require_closed(model, "walls to check") {
        return Ok(Some(Breach { excess: f64::MAX / 2.0, message: open.message }));
    }
    let thin = walls::narrower_than(&specimen, Across::Material, min * (1.0 - RELATIVE));
    Ok(thin.iter().map(|(_, span)| *span).reduce(Span::narrower).map(|span| Breach {
        excess: thin.iter().map(|(_, span)| min - span.width).sum(),
        message: format!(
            "{} is {} thick at {}; the least allowed is {}",
            model.name_of(at),
            scope.show(span.width),
            scope.show_point(span.middle()),
            scope.show(min)
        ),
    }))
}
