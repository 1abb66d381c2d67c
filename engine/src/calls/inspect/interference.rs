//! The `interference` query.

use std::collections::BTreeMap;

use rstar::RTree;
use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Result};
use semloop_geometry::{
    bounds::{cell, envelope},
    proximity::{Closest, Penetration},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{owned_by, placed};
use crate::{
    calls::{Call, Paging, View, queries::Question},
    model::Occurrence,
    request::{Length, Scale, Target},
    surfaces::Surfaces,
};

/// Pairs of parts whose boxes meet, and so whose surfaces must be compared.
const MAX_PAIRS: usize = 200_000;

/// Every pair of parts that overlap, deepest first. Touching is not overlap, and hidden parts count.
#[derive(Deserialize, JsonSchema)]
pub struct Interference {
    /// Solids, groups and instances; all that they hold is compared with each other. Default: the whole model.
    #[schemars(length(min = 1))]
    among: Option<Vec<Target>>,
    /// Also lists the pairs that touch or are nearer than this.
    clearance: Option<Length>,
    #[serde(flatten)]
    paging: Paging,
}

impl Question for Interference {}

enum Contact {
    Overlap(Penetration),
    Near(Closest),
}

impl Call for Interference {
    const NAME: &'static str = "interference";

    fn run(self, view: &mut View) -> Result<Value> {
        let (state, unit) = (view.refresh()?, view.unit);
        let (model, document) = (&state.model, view.engine.document());
        let clearance = self.clearance.map(|it| Scale { unit }.size("clearance", it)).transpose()?;
        let places = match &self.among {
            None => model.all_places()?,
            Some(among) => {
                let entities = among.iter().map(|target| placed(model, target)).collect::<Result<Vec<_>>>()?;
                let each = model.occurrences(entities)?.into_iter();
                each.map(|at| (at.whole_route(), at)).collect::<BTreeMap<_, _>>()
            }
        };
        let parts: Vec<Occurrence> = places.into_values().filter(|at| at.key().is_some()).collect();
        let mut surfaces = Surfaces::default();
        let mut surfaces_of = |pair: [usize; 2]| -> Result<_> {
            let [one, two] = pair.map(|at| surfaces.part(&parts[at], &mut |member| document.shape_of(member)));
            Ok(one?.zip(two?))
        };
        let mut found = Vec::new();
        for pair in neighbours(&parts, clearance.unwrap_or(0.0))? {
            let Some((one, two)) = surfaces_of(pair)? else { continue };
            let error = one.error + two.error;
            let near = || Some(Contact::Near(one.closest(&two, (clearance? - error).max(error))?));
            found.extend(one.penetration(&two).map(Contact::Overlap).or_else(near).map(|it| (pair, it, error)));
        }
        // Rounded, so that equal pairs keep the order of their ids.
        found.sort_by_key(|(_, contact, _)| match contact {
            Contact::Overlap(overlap) => -1 - (overlap.depth * 1e4).round() as i64,
            Contact::Near(closest) => (closest.distance * 1e4).round() as i64,
        });
        let mut failure = Ok(());
        let (pairs, next) = self.paging.by_offset(&found, |(pair, contact, error)| {
            let mut item = match contact {
                Contact::Overlap(Penetration { depth, at }) => {
                    let both = surfaces_of(*pair).map_err(|error| failure = Err(error)).ok().flatten();
                    let volume = both.and_then(|(one, two)| one.shared_volume(&two)).map(|it| unit.report(it, 3));
                    let (depth, at) = (unit.report(*depth, 1), unit.report_point(*at));
                    json!({"relationship": "penetrating", "depth": depth, "volume": volume, "at": at})
                }
                Contact::Near(Closest { distance, points: [from, to] }) => {
                    let (relationship, gap) =
                        if distance <= error { ("touching", 0.0) } else { ("disjoint", *distance) };
                    let at = unit.report_point(from.midpoint(*to));
                    json!({"relationship": relationship, "clearance": unit.report(gap, 1), "at": at})
                }
            };
            let [first, second] =
                pair.map(|at| owned_by(&parts[at], json!({"name": parts[at].entity.properties.name})));
            (item["first"], item["second"], item["accuracy"]) = (first, second, json!(unit.report_bound(*error, 1)));
            item
        })?;
        failure.map(|()| json!({"pairs": pairs, "total": found.len(), "next_cursor": next, "parts": parts.len()}))
    }
}

/// The pairs whose boxes come within `reach`, in order.
pub(super) fn neighbours(parts: &[Occurrence], reach: f64) -> Result<Vec<[usize; 2]>> {
    let boxes: Vec<_> = parts.iter().enumerate().filter_map(|(at, part)| Some((at, part.rough_bounds()?))).collect();
    let tree = RTree::bulk_load(boxes.iter().map(|(at, bounds)| cell(*bounds, *at)).collect());
    let pairs = boxes.iter().flat_map(|(at, bounds)| {
        let near = tree.locate_in_envelope_intersecting(envelope(bounds.grown(reach)));
        near.filter(move |other| other.data > *at).map(move |other| [*at, other.data])
    });
    let mut pairs: Vec<_> = pairs.take(MAX_PAIRS + 1).collect();
    if pairs.len() > MAX_PAIRS {
        return Err(ErrorKind::ComplexityBudgetExceeded
            .because(format!("more than {MAX_PAIRS} pairs of parts have boxes that meet"))
            .with_hint("Give `among`, and check a group at a time."));
    }
    pairs.sort_unstable();
    Ok(pairs)
}
