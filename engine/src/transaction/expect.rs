//! The caller's own checks on a step.

use std::sync::Arc;

use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{Accuracy, Bounds, EntityId, ErrorKind, Measures, Result};
use serde::Deserialize;

use super::{
    Scope,
    checks::{Checks, Power},
    expect_form::{self, Holes},
};
use crate::{
    model::{Entity, Model},
    request::{Length, Point, Scale},
    rules::check_density,
    specimens,
};

/// One part in a million.
pub(crate) const RELATIVE: f64 = 1e-6;

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Scalar {
    Exactly(f64),
    Range { min: Option<f64>, max: Option<f64> },
}

/// What the step's result must measure, or the transaction is rolled back. Give textbook figures: faceting is allowed for.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Expect {
    #[schemars(extend("x-holds" = "volume"))]
    volume: Option<Scalar>,
    /// After less before: negative for a cut.
    #[schemars(extend("x-holds" = "volume"))]
    volume_delta: Option<Scalar>,
    #[schemars(extend("x-holds" = "area"))]
    area: Option<Scalar>,
    bounds_min: Option<Point>,
    bounds_max: Option<Point>,
    bounds_size: Option<Point>,
    /// Separate pieces. Needed when a step splits its target.
    #[schemars(extend("x-holds" = "number"))]
    solids: Option<Scalar>,
    manifold: Option<bool>,
    #[schemars(extend("x-holds" = "number"))]
    active_entity_delta: Option<Scalar>,
    /// How many round holes, in all or of each kind.
    holes: Option<Holes>,
    /// No wall is thinner.
    min_wall: Option<Length>,
    /// In kg, by `density` (kg/m³) or else the material's.
    #[schemars(extend("x-holds" = "number"))]
    mass: Option<Scalar>,
    #[schemars(extend("x-holds" = "number"))]
    density: Option<f64>,
    /// A length that widens the bounds keys and the sizes of holes.
    tolerance: Option<Length>,
}

/// The figures of several entities taken together.
#[derive(Default)]
struct Sum {
    volume: f64,
    area: f64,
    solids: u32,
    bounds: Option<Bounds>,
    accuracy: Accuracy,
}

impl Sum {
    fn of<'a>(measures: impl Iterator<Item = &'a Measures>) -> Self {
        measures.fold(Self::default(), |sum, next| Self {
            volume: sum.volume + next.volume.unwrap_or(0.0),
            area: sum.area + next.area,
            solids: sum.solids + next.solids,
            bounds: Some(sum.bounds.map_or(next.bounds, |bounds| bounds.union(next.bounds))),
            accuracy: sum.accuracy + next.accuracy,
        })
    }
}

impl Expect {
    pub(super) fn states_solids(&self) -> bool {
        self.solids.is_some()
    }

    /// Checks the entities in `result`, which the step has just taken from `before`.
    pub(super) fn check(&self, result: &[EntityId], before: &Model, scope: &mut Scope) -> Result<()> {
        let (after, scale) = (scope.model().clone(), **scope);
        let entities: Vec<&Arc<Entity>> = result.iter().filter_map(|id| after.get(*id)).collect();
        let measured = entities.iter().map(|entity| scope.measures(entity)).collect::<Result<Vec<_>>>()?;
        let (sum, checks) = (Sum::of(measured.iter().flatten()), scope.checks());
        if let [only] = entities[..] {
            checks.subject = only.to_string();
        }
        let mut scalar = |field, wanted: Option<Scalar>, actual, accuracy, power| {
            wanted.map_or(Ok(()), |wanted| wanted.check(field, actual, accuracy, (scale, power), checks))
        };
        scalar("volume", self.volume, sum.volume, sum.accuracy.volume, 3)?;
        let (mut delta, mut accuracy, mut measured_in_turn) = (0.0, 0.0, measured.iter());
        for id in result.iter().filter(|_| self.volume_delta.is_some()) {
            let [old, new] =
                [before, &after].map(|model| model.get(*id).and_then(|it| model.volume(it)).unwrap_or(0.0));
            delta += new - old;
            accuracy += 1e-11 * old.max(new);
            let now = after.get(*id).and_then(|_| measured_in_turn.next()?.as_ref());
            accuracy += match (before.get(*id).and_then(|entity| entity.measures()), now) {
                (Some(old), Some(new)) => new.volume_change_accuracy(old),
                (old, new) => old.or(new).map_or(0.0, |only| only.accuracy.volume),
            };
        }
        scalar("volume_delta", self.volume_delta, delta, accuracy, 3)?;
        scalar("area", self.area, sum.area, sum.accuracy.area, 2)?;
        scalar("solids", self.solids, sum.solids.into(), 0.0, 0)?;
        let added = after.active_count() as f64 - before.active_count() as f64;
        scalar("active_entity_delta", self.active_entity_delta, added, 0.0, 0)?;
        if let Some(manifold) = self.manifold {
            let is_closed = |measures: &Option<Measures>| measures.as_ref().is_some_and(|it| it.volume.is_some());
            checks.equal("manifold", manifold, !measured.is_empty() && measured.iter().all(is_closed));
        }
        let widening = scale.length("expect.tolerance", self.tolerance.unwrap_or_default())?;
        if widening < 0.0 {
            return Err(ErrorKind::InvalidArgument.because("`expect.tolerance` cannot be negative"));
        }
        self.check_bounds(&sum, widening, scale, checks)?;
        self.check_form(&entities, widening, &after, scope)
    }

    fn check_form(&self, entities: &[&Arc<Entity>], widening: f64, model: &Model, scope: &mut Scope) -> Result<()> {
        if self.density.is_some() && self.mass.is_none() {
            return Err(ErrorKind::InvalidArgument.because("`expect.density` goes with `expect.mass`"));
        }
        if self.holes.is_none() && self.min_wall.is_none() && self.mass.is_none() {
            return Ok(());
        }
        model.can_list(entities.iter().copied())?;
        let places = entities.iter().flat_map(|entity| model.shown_by(entity));
        let (scale, members) = (**scope, specimens::members(places, &mut |entity| scope.shape(entity))?);
        if members.is_empty() {
            let message = "this step leaves no surface for `holes`, `min_wall` or `mass` to measure";
            return Err(ErrorKind::InvalidArgument.because(message));
        }
        if let Some(wanted) = self.mass {
            let (mass, error) = expect_form::mass(&members, self.density.map(check_density).transpose()?, model)?;
            wanted.check("mass", mass, error + RELATIVE * mass, (scale, 0), scope.checks())?;
        }
        self.holes.iter().try_for_each(|holes| holes.check(&members, widening, scope))?;
        let min_wall = self.min_wall.map(|min| scale.size("expect.min_wall", min)).transpose()?;
        min_wall.map_or(Ok(()), |min| expect_form::check_walls(&members, min, model, scope))
    }

    fn check_bounds(&self, sum: &Sum, widening: f64, scale: Scale, checks: &mut Checks) -> Result<()> {
        type Figure = fn(Bounds) -> DVec3;
        let keys: [(_, _, Figure, f64); 3] = [
            ("bounds_min", self.bounds_min, |bounds| bounds.min, 1.0),
            ("bounds_max", self.bounds_max, |bounds| bounds.max, 1.0),
            ("bounds_size", self.bounds_size, Bounds::size, 2.0),
        ];
        for (field, wanted, figure, sides) in keys {
            let Some(wanted) = wanted else { continue };
            let wanted = scale.point(field, wanted)?;
            let Some(bounds) = sum.bounds else {
                return Err(ErrorKind::InvalidArgument.because(format!("this step leaves nothing that has `{field}`")));
            };
            let tolerance = wanted.abs().max(bounds.size()) * RELATIVE + sides * sum.accuracy.length + widening + 1e-9;
            checks.near_point(field, wanted, figure(bounds), tolerance);
        }
        Ok(())
    }
}

impl Scalar {
    fn check(
        self,
        field: &str,
        actual: f64,
        accuracy: f64,
        (scale, power): (Scale, Power),
        checks: &mut Checks,
    ) -> Result<()> {
        // Kept finite, so that an absurd figure fails instead of widening its own tolerance without end.
        let millimetres = |figure: f64| (figure * scale.unit.mm().powi(power)).clamp(-1e300, 1e300);
        let tolerance = |figure: f64| accuracy + if power == 0 { 0.0 } else { RELATIVE * figure.abs() };
        match self {
            Self::Exactly(wanted) => {
                checks.near(field, millimetres(wanted), actual, tolerance(millimetres(wanted)), power);
            }
            Self::Range { min, max } => {
                let range = [min.map_or(f64::NEG_INFINITY, millimetres), max.map_or(f64::INFINITY, millimetres)];
                if range[0] > range[1] || (min.is_none() && max.is_none()) {
                    let message = format!("`expect.{field}` needs a `min`, a `max`, or both in that order");
                    return Err(ErrorKind::InvalidArgument.because(message));
                }
                checks.within(field, range, actual, tolerance(actual), power);
            }
        }
        Ok(())
    }
}
