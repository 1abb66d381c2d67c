//! The `compare` query.

use std::collections::HashMap;

use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Measures, Result};
use semloop_geometry::inspect::{Specimen, compare};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{corners, interference::neighbours, members_of, placed};
use crate::{
    calls::{Call, Paging, View, paging::page_of_lists, queries::Question},
    model::Model,
    request::{Length, NumberOrText, Scale, Target},
    specimens::{Member, within_limit},
    surfaces::Surfaces,
};

/// The material added and removed between two shapes, and where. They are compared as they stand in the world.
#[derive(Deserialize, JsonSchema)]
pub struct Compare {
    /// The shape before.
    first: Target,
    /// The shape after. Default: `first` as it is now, which needs `from`.
    second: Option<Target>,
    /// A checkpoint or a revision, at which `first` is taken.
    from: Option<NumberOrText>,
    /// Differences thinner than this are not listed. Default 0.
    tolerance: Option<Length>,
    #[serde(flatten)]
    paging: Paging,
}

impl Question for Compare {
    fn example() -> Value {
        json!({"first": "plate", "second": "lid"})
    }
}

impl Compare {
    /// The members before and after, less those that are the same shape in the same place.
    fn sides(&self, now: &Model, then: &Model, view: &View) -> Result<[Vec<Member>; 2]> {
        // A name means today's entity if it was there then, so that a rename does not hide it.
        let today = now.find(&self.first).ok().map(|entity| entity.id).filter(|id| then.get(*id).is_some());
        let first = today.map_or_else(|| placed(then, &self.first).map(|entity| entity.id), Ok);
        let first = Target::from(first.map_err(|error| match &self.from {
            Some(from) => error.about(format!("at {:?}", crate::wording::excerpt(&from.0, 130))),
            None => error,
        })?);
        let second = self.second.as_ref().unwrap_or(if now.find(&first).is_ok() { &first } else { &self.first });
        let mut sides = [members_of(&first, then, view)?, members_of(second, now, view)?];
        let likeness = |it: &Member| (it.at.key(), it.at.placement.to_cols_array().map(|term| (term + 0.0).to_bits()));
        let mut surplus = HashMap::<_, i64>::new();
        for (members, sign) in sides.iter().zip([1, -1]) {
            members.iter().for_each(|member| *surplus.entry(likeness(member)).or_default() += sign);
        }
        for ((members, sign), model) in sides.iter_mut().zip([1, -1]).zip([then, now]) {
            members.retain(|member| {
                let left = surplus.entry(likeness(member)).or_default();
                let is_surplus = left.signum() == sign;
                *left -= sign * i64::from(is_surplus);
                is_surplus
            });
            members.iter().try_for_each(|member| member.require_closed(model, "material to compare"))?;
        }
        within_limit(sides.iter().flatten())?;
        refuse_overlaps(&sides[0], then).and_then(|()| refuse_overlaps(&sides[1], now))?;
        Ok(sides)
    }
}

/// What two members share would count twice.
fn refuse_overlaps(members: &[Member], model: &Model) -> Result<()> {
    let (places, mut surfaces) = (Vec::from_iter(members.iter().map(|it| it.at.clone())), Surfaces::default());
    for pair in neighbours(&places, 0.0)? {
        let [one, two] = pair.map(|at| surfaces.part(&places[at], &mut |_| Ok(members[at].shape.clone())));
        if one?.zip(two?).is_some_and(|(one, two)| one.penetration(&two).is_some()) {
            let [one, two] = pair.map(|at| model.name_of(&places[at]));
            return Err(ErrorKind::InvalidGeometry
                .because(format!("{one} and {two} overlap, so their material would count twice"))
                .with_hint("Compare them one at a time."));
        }
    }
    Ok(())
}

fn figures(members: &[Member]) -> Result<Option<Measures>> {
    let each = members.iter().map(|member| member.at.measures(&mut |_| Ok(member.shape.clone())));
    Ok(each.collect::<Result<Vec<_>>>()?.into_iter().flatten().reduce(Measures::together))
}

impl Call for Compare {
    const NAME: &'static str = "compare";

    fn run(self, view: &mut View) -> Result<Value> {
        let (state, unit) = (view.refresh()?, view.unit);
        if self.second.is_none() && self.from.is_none() {
            return Err(ErrorKind::InvalidArgument.because("give `second`, `from`, or both"));
        }
        let tolerance = Scale { unit }.size_or_zero("tolerance", self.tolerance.unwrap_or_default())?;
        let earlier = self.from.as_ref().map(|from| view.engine.document().model_at(&from.0)).transpose()?;
        let sides = self.sides(&state.model, earlier.as_ref().map_or(&state.model, |(_, model)| model), view)?;
        let (before, after) = (figures(&sides[0])?, figures(&sides[1])?);
        let [old, new] = [&before, &after].map(|it| it.as_ref().and_then(|it| it.volume).unwrap_or(0.0));
        let stored_error = match (&before, &after) {
            (Some(before), Some(after)) => after.volume_change_accuracy(before),
            _ => before.iter().chain(&after).map(|it| it.accuracy.volume).sum(),
        };
        let [first, second] = sides.each_ref().map(|side| Specimen::joined(side.iter().filter_map(Member::specimen)));
        let regions = match (&first, &second) {
            (Some(first), Some(second)) => compare::regions(first, second, tolerance),
            _ => [&second, &first].map(|only| only.iter().flat_map(compare::pieces).collect()),
        };
        // A change that goes one way is the change in volume, which the provider may know exactly.
        let (volumes, error) = match (first.as_ref().zip(second.as_ref()), regions.each_ref().map(Vec::is_empty)) {
            (Some((first, second)), [false, false]) => compare::volumes(first, second),
            (_, [adds_none, removes_none]) => {
                let only = |is_none, change: f64| if is_none { 0.0 } else { change.max(0.0) };
                ([only(adds_none, new - old), only(removes_none, old - new)], stored_error)
            }
        };
        let lists = [("added", regions[0].len()), ("removed", regions[1].len())];
        let mut result = page_of_lists(
            lists,
            &self.paging,
            0,
            |list, at| json!({"at": unit.report_point(regions[list][at].at), "bounds": corners(regions[list][at].bounds, unit)}),
        )?;
        let length = tolerance + first.iter().chain(&second).map(Specimen::error).sum::<f64>();
        result["same"] = json!(regions.iter().all(Vec::is_empty));
        [result["added_volume"], result["removed_volume"]] = volumes.map(|volume| json!(unit.report(volume, 3)));
        result["volume_delta"] = json!(unit.report(new - old, 3));
        result["accuracy"] = json!({"length": unit.report_bound(length, 1), "volume": unit.report_bound(error, 3)});
        Ok(result)
    }
}
