//! The rules about pairs of parts, measured on their real surfaces.

use std::slice;

use rstar::RTree;
use semloop_contracts::{EntityFacts, Error, Result};
use semloop_geometry::{
    bounds::{Cell, cell, envelope},
    proximity::Closest,
};

use super::{
    Side,
    case::{Breach, Case, Stir, named_part, places_of},
};
use crate::{
    model::{Entity, Model, Occurrence, Places, Route},
    request::{Scale, Target},
    surfaces::{Part, Sides, Surfaces},
    transaction::{RELATIVE, Scope},
};

/// A spatial index of the last model that it was shown.
#[derive(Default)]
struct Neighbours {
    model: Model,
    places: Places,
    tree: RTree<Cell<Route>>,
}

fn cell_of((route, at): (&Route, &Occurrence)) -> Option<Cell<Route>> {
    Some(cell(at.rough_bounds()?, route.clone()))
}

impl Neighbours {
    fn follow(&mut self, model: &Model) -> Result<()> {
        let Stir { old, new, .. } = Stir::of(&self.model.changes_to(model), &self.model, model)?;
        let starts_afresh = old.len() + new.len() > 100 + self.places.len() / 2;
        for route in old.keys() {
            let known = self.places.remove(route).filter(|_| !starts_afresh);
            known.and_then(|at| cell_of((route, &at))).map(|cell| self.tree.remove(&cell));
        }
        if !starts_afresh {
            new.iter().filter_map(cell_of).for_each(|cell| self.tree.insert(cell));
        }
        self.places.extend(new);
        if starts_afresh {
            self.tree = RTree::bulk_load(self.places.iter().filter_map(cell_of).collect());
        }
        self.model = model.clone();
        Ok(())
    }

    /// The shapes and drawings whose bounds come within `reach` of this one's, itself among them.
    fn of(&self, at: &Occurrence, reach: f64) -> impl Iterator<Item = (&Route, Occurrence)> {
        let around = at.rough_bounds().map(|bounds| envelope(bounds.grown(reach)));
        let cells = around.into_iter().flat_map(|around| self.tree.locate_in_envelope_intersecting(around));
        cells.filter_map(|cell| {
            // An entity can keep its fingerprint while its shape is stored under another key.
            let known = self.places.get(&cell.data)?;
            Some((&cell.data, Occurrence { entity: self.model.get(known.entity.id)?.clone(), ..known.clone() }))
        })
    }
}

/// Whether each place is under its targets, and the two are not just parts of one thing that the rule names.
fn are_opposed(model: &Model, [one, two]: [&Route; 2], targets: [&[Target]; 2]) -> bool {
    let wholes = named_part(model, one, targets[0]).zip(named_part(model, two, targets[1]));
    wholes.is_some_and(|(first, second)| !(one.starts_with(second) && two.starts_with(first)))
}

#[derive(Default)]
pub(super) struct Spacing {
    neighbours: Neighbours,
    surfaces: Surfaces,
}

impl Spacing {
    pub fn no_interference(&mut self, among: &[Target], case: &Case, scope: &mut Scope) -> Result<Option<String>> {
        let (subjects, Self { neighbours, surfaces }) = (&case.subjects(among)?, self);
        neighbours.follow(case.after)?;
        let pairs = subjects.iter().flat_map(|(route, one)| {
            let near =
                neighbours.of(one, 0.0).filter(move |(other, _)| *other > route || !subjects.contains_key(*other));
            near.filter(move |(other, _)| among.is_empty() || are_opposed(case.after, [route, other], [among; 2]))
                .map(|(_, two)| [one.clone(), two])
        });
        case.first_worse(pairs, scope, |pair, model, scope| overlap(surfaces, pair, model, scope))
    }

    pub fn clearance(
        &mut self,
        sides: &[Side; 2],
        min: f64,
        max: Option<f64>,
        case: &Case,
        scope: &mut Scope,
    ) -> Result<Option<String>> {
        let Self { neighbours, surfaces } = self;
        neighbours.follow(case.after)?;
        let targets = sides.each_ref().map(|side| slice::from_ref(&side.target));
        // A new rule meets every pair from its first side.
        let changed = if case.is_new { 0..1 } else { 0..2 };
        fn ordered<T>(side: usize, own: T, other: T) -> [T; 2] {
            if side == 0 { [own, other] } else { [other, own] }
        }
        for side in changed.clone() {
            let subjects = case.subjects(targets[side])?;
            let pairs = subjects
                .iter()
                .flat_map(|own| neighbours.of(own.1, min).map(move |it| ordered(side, (own.0, own.1.clone()), it)));
            let pairs = pairs.filter(|pair| are_opposed(case.after, [pair[0].0, pair[1].0], targets));
            let found = case.first_worse(pairs.map(|pair| pair.map(|(_, at)| at)), scope, |pair, model, scope| {
                too_close(surfaces, pair, sides, min, model, scope)
            })?;
            if found.is_some() {
                return Ok(found);
            }
        }
        for side in sides.iter().filter(|side| side.faces.is_some() || max.is_some()) {
            let wholes = case.wholes(&side.target)?.into_iter().map(|whole| [whole]);
            let found = case.first_worse(wholes, scope, |[whole], model, scope| {
                let message = picked_in(surfaces, whole, None, side, model, scope)?.err();
                Ok(message.map(|message| Breach { excess: 1.0, message }))
            })?;
            if found.is_some() {
                return Ok(found);
            }
        }
        let (Some(max), mut pairs) = (max, Vec::new()) else { return Ok(None) };
        for side in changed {
            for own in case.wholes(&sides[side].target)? {
                let route = own.route();
                let others = places_of(case.after, &sides[1 - side].target, &route)?.into_iter();
                pairs.extend(others.filter(|it| it.route() != route).map(|other| ordered(side, own.clone(), other)));
            }
        }
        case.first_worse(pairs, scope, |pair, model, scope| too_far(surfaces, pair, sides, max, model, scope))
    }
}

fn overlap(
    surfaces: &mut Surfaces,
    pair: &[Occurrence; 2],
    model: &Model,
    scope: &mut Scope,
) -> Result<Option<Breach>> {
    let [one, two] = pair.each_ref().map(|at| surfaces.part(at, &mut |entity| scope.shape(entity)));
    Ok(one?.zip(two?).and_then(|(one, two)| one.penetration(&two)).map(|overlap| {
        let (depth, at) = (scope.show(overlap.depth), scope.show_point(overlap.at));
        let [one, two] = pair.each_ref().map(|at| model.name_of(at));
        Breach { excess: overlap.depth, message: format!("{one} and {two} overlap by {depth} at {at}") }
    }))
}

/// The faces of one shape or drawing that a side picks. The inner error says why there are none.
fn picked(surfaces: &mut Surfaces, at: &Occurrence, side: &Side, scope: &mut Scope) -> Result<Option<Result<Part>>> {
    let Some(whole) = surfaces.part(at, &mut |entity| scope.shape(entity))? else { return Ok(None) };
    let Some(selector) = &side.faces else { return Ok(Some(Ok(whole))) };
    let in_world = Entity::new(EntityFacts { placement: at.placement, ..at.entity.facts().clone() });
    Ok(selector.pick(&in_world, whole.shape(), Scale::MM, **scope).map(|faces| whole.only(&faces)).transpose())
}

/// All that a side picks in a place, outside the place `except`; or why there is nothing.
fn picked_in(
    surfaces: &mut Surfaces,
    whole: &Occurrence,
    except: Option<&Occurrence>,
    side: &Side,
    model: &Model,
    scope: &mut Scope,
) -> Result<std::result::Result<Vec<Part>, String>> {
    let inner = except.map(Occurrence::route).filter(|route| route.starts_with(&whole.route()));
    let (mut parts, mut refusal) = (Vec::new(), None::<Error>);
    for (route, at) in model.spread([whole.clone()])? {
        if inner.as_ref().is_none_or(|inner| !route.starts_with(inner)) {
            match picked(surfaces, &at, side, scope)? {
                Some(Ok(part)) => parts.push(part),
                Some(Err(error)) => refusal = refusal.or(Some(error)),
                None => {}
            }
        }
    }
    Ok(match refusal {
        _ if !parts.is_empty() => Ok(parts),
        Some(error) => Err(format!("{}. {}", error.message, error.hint)),
        None => Err(format!("{} has no surface to measure", model.name_of(whole))),
    })
}

fn too_close(
    surfaces: &mut Surfaces,
    pair: &[Occurrence; 2],
    sides: &[Side; 2],
    min: f64,
    model: &Model,
    scope: &mut Scope,
) -> Result<Option<Breach>> {
    // Surfaces can be apart while the solids overlap, as with a pin that is too thick for its hole.
    if let Some(overlap) = overlap(surfaces, pair, model, scope)? {
        return Ok(Some(Breach { excess: min + overlap.excess, ..overlap }));
    }
    let [one, two] = [0, 1].map(|at| picked(surfaces, &pair[at], &sides[at], scope));
    let (Some(Ok(one)), Some(Ok(two))) = (one?, two?) else { return Ok(None) };
    let found = one.closest(&two, min).map(|closest| (closest, one.error + two.error));
    Ok(found.and_then(|found| out_of_range(pair, found, min - found.0.distance, ("least", min), model, scope)))
}

fn too_far(
    surfaces: &mut Surfaces,
    pair: &[Occurrence; 2],
    sides: &[Side; 2],
    max: f64,
    model: &Model,
    scope: &mut Scope,
) -> Result<Option<Breach>> {
    let [one, two] = [0, 1].map(|at| picked_in(surfaces, &pair[at], Some(&pair[1 - at]), &sides[at], model, scope));
    let found = match (one?, two?) {
        (Ok(one), Ok(two)) => Sides::new(&one, &two).closest(),
        (Err(message), _) | (_, Err(message)) => return Ok(Some(Breach { excess: f64::MAX / 2.0, message })),
    };
    Ok(found.and_then(|found| out_of_range(pair, found, found.0.distance - max, ("most", max), model, scope)))
}

fn out_of_range(
    pair: &[Occurrence; 2],
    (closest, error): (Closest, f64),
    excess: f64,
    (bound, limit): (&str, f64),
    model: &Model,
    scope: &Scope,
) -> Option<Breach> {
    (excess > error + RELATIVE * closest.distance).then(|| {
        let [one, two] = pair.each_ref().map(|at| model.name_of(at));
        let [from, to] = closest.points.map(|point| scope.show_point(point));
        let (distance, limit) = (scope.show(closest.distance), scope.show(limit));
        let message =
            format!("{one} and {two} are {distance} apart, from {from} to {to}; the {bound} allowed is {limit}");
        Breach { excess, message }
    })
}
