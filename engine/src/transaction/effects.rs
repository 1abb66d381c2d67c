//! Compares what the host did with what was predicted.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3};
use semloop_contracts::{BooleanOp, Bounds, EntityId, ErrorKind, Measures, Mesh, Result, Shape};
use semloop_geometry::mesh;

use super::{
    Scope,
    checks::Checks,
    expect::RELATIVE,
    prediction::{Geometry, Predicted, Prediction, Tool},
};
use crate::model::{Change, Entity, summarize};

/// Checks that nothing outside the prediction changed, and that all in it came true.
pub(super) fn check(prediction: &Prediction, changes: &[Change], scope: &mut Scope) -> Result<()> {
    let strays: Vec<Change> = changes.iter().filter(|change| !prediction.contains_key(&change.id)).cloned().collect();
    if !scope.checks().equal("others_changed", 0, strays.len()) {
        let message = format!("the host changed what the step must not touch: {}", summarize(&strays, scope.unit));
        scope.checks().explain(ErrorKind::ValidationFailed.because(message));
    }
    for (id, predicted) in prediction {
        check_entity(*id, predicted.as_deref(), scope)?;
        scope.checks().quiet |= predicted.is_some() || prediction.len() > 2;
        if scope.checks().is_full() {
            break;
        }
    }
    scope.checks().quiet = false;
    scope.checks().verdict()
}

fn check_entity(id: EntityId, predicted: Option<&Predicted>, scope: &mut Scope) -> Result<()> {
    let found = scope.model().get(id).cloned();
    scope.checks().subject = found.as_ref().map_or_else(|| format!("entity {id}"), ToString::to_string);
    let (Some(predicted), Some(entity)) = (predicted, &found) else {
        scope.checks().equal("exists", predicted.is_some(), found.is_some());
        return Ok(());
    };
    let drift = scope.descriptor().tolerance + 1e-12 * predicted.placement.translation.abs().max_element();
    scope.checks().quietly(|checks| {
        checks.equal("parent", predicted.parent, entity.parent);
        checks.equal("properties", &predicted.properties, &entity.properties);
        checks.holds("placement", predicted.placement.abs_diff_eq(entity.placement, drift));
    });
    if let Geometry::Kept(source) = &predicted.geometry
        && source.shape().is_none()
    {
        scope.checks().holds("same_body", source.body == entity.body);
        return Ok(());
    }
    let Some(measures) = entity.measures() else {
        scope.checks().holds("has_shape", false);
        return Ok(());
    };
    match &predicted.geometry {
        Geometry::Kept(source) => return check_kept(source, entity, scope),
        Geometry::Made { volume, bounds } => {
            let wanted = volume * entity.placement.matrix3.determinant().abs();
            check_volume(wanted, measures, 0.0, scope.checks());
            check_bounds(bounds.placed(&entity.placement), measures, drift, scope.checks());
        }
        Geometry::Imported(shape) => {
            let scale = entity.placement.matrix3.determinant().abs();
            check_volume(shape.measures.volume.unwrap_or(0.0) * scale, measures, 0.0, scope.checks());
            scope.checks().equal("solids", shape.measures.solids, measures.solids);
        }
        Geometry::Reshaped(before) => {
            let same = before.shape().map(|shape| shape.layout) == entity.shape().map(|shape| shape.layout);
            if !scope.checks().holds("has_effect", !same) {
                scope.checks().explain(ErrorKind::NoEffect.because(format!("the feature leaves {entity} as it was")));
            }
            scope.checks().holds("manifold", measures.volume.is_some());
        }
        Geometry::Meshed { mesh, noise } => check_meshed(mesh, *noise + drift, entity, measures, scope),
        Geometry::Combined { before, operation, tool } => {
            let (noise, tolerance) = (scope.shape(entity)?.noise, scope.descriptor().tolerance);
            if let Some(old) = before.measures() {
                let same = before.shape().map(|shape| shape.layout) == entity.shape().map(|shape| shape.layout);
                let boolean = Boolean { operation: *operation, tool: *tool, before: old, after: measures };
                if boolean.check_effect(same, tolerance, scope) {
                    boolean.check_relation(drift + 4.0 * noise, scope.checks());
                }
            }
        }
    }
    let (shape, exact) = (scope.shape(entity)?, scope.descriptor().exact);
    scope.checks().quietly(|checks| check_triangles(&shape, entity, measures, exact, checks));
    Ok(())
}

fn check_volume(wanted: f64, measures: &Measures, margin: f64, checks: &mut Checks) {
    let tolerance = RELATIVE * wanted + measures.accuracy.volume + margin;
    checks.near("volume", wanted, measures.volume.unwrap_or(0.0), tolerance, 3);
}

fn check_bounds(wanted: Bounds, measures: &Measures, margin: f64, checks: &mut Checks) {
    let tolerance = wanted.size() * RELATIVE + measures.accuracy.length + margin + 1e-12 * wanted.reach();
    checks.near_point("bounds_min", wanted.min, measures.bounds.min, tolerance);
    checks.near_point("bounds_max", wanted.max, measures.bounds.max, tolerance);
}

/// A move, a copy or a change of properties.
fn check_kept(source: &Arc<Entity>, entity: &Entity, scope: &mut Scope) -> Result<()> {
    let (Some(old), Some(new)) = (source.shape(), entity.shape()) else { return Ok(()) };
    let drift = scope.descriptor().tolerance;
    scope.checks().holds("same_shape", old.layout == new.layout && source.kind() == entity.kind());
    scope.checks().quietly(|checks| checks.equal("solids", old.measures.solids, new.measures.solids));
    let change = entity.placement * source.placement.inverse();
    if let Some(volume) = old.measures.volume {
        let margin = drift * new.measures.area;
        let wanted = volume * change.matrix3.determinant().abs();
        scope.checks().near("volume", wanted, new.measures.volume.unwrap_or(0.0), RELATIVE * wanted + margin, 3);
    }
    if (change.matrix3 * change.matrix3.transpose()).abs_diff_eq(DMat3::IDENTITY, 1e-9) {
        let (area, error) =
            (old.measures.area, if scope.descriptor().exact { old.measures.accuracy.area } else { 0.0 });
        scope.checks().quietly(|checks| checks.near("area", area, new.measures.area, RELATIVE * area + error, 2));
    }
    if source.placement.matrix3 == entity.placement.matrix3 {
        let shift = DAffine3::from_translation(entity.placement.translation - source.placement.translation);
        check_bounds(old.measures.bounds.placed(&shift), &new.measures, drift, scope.checks());
    } else {
        let shape = scope.shape(entity)?;
        if let Some(bounds) =
            Bounds::of(shape.mesh().points.iter().map(|point| entity.placement.transform_point3(*point)))
        {
            check_bounds(bounds, &new.measures, drift + entity.surface_error(&shape), scope.checks());
        }
    }
    Ok(())
}

fn check_meshed(source: &Mesh, noise: f64, entity: &Entity, measures: &Measures, scope: &mut Scope) {
    let Some(given) = mesh::figures(source, &entity.placement) else { return };
    let margin = 4.0 * noise * entity.placement.matrix3.determinant().abs().cbrt();
    check_bounds(given.bounds, measures, margin, scope.checks());
    match (given.volume, measures.volume) {
        (Some(volume), Some(_)) if given.shells == 1 => {
            check_volume(volume, measures, margin * given.area, scope.checks())
        }
        // Shells that overlap are united, and hold less than their sum.
        (Some(most), Some(volume)) => {
            scope.checks().within("volume", [0.0, most], volume, RELATIVE * most + margin * given.area, 3);
        }
        (_, volume) => {
            scope.checks().quietly(|checks| checks.equal("manifold", false, volume.is_some()));
            scope.checks().near("area", given.area, measures.area, RELATIVE * given.area, 2);
        }
    }
    if let Some(defect) = entity.shape().and_then(|shape| shape.defect.as_ref()) {
        scope.note(format!(
            "{entity} is a mesh, not a solid ({defect}). It has no volume, and cannot be cut or joined."
        ));
    }
}

/// Measures the triangles that will be stored, so that the host's word is not all there is.
fn check_triangles(shape: &Shape, entity: &Entity, measures: &Measures, exact: bool, checks: &mut Checks) {
    let Some(found) = mesh::figures(shape.mesh(), &entity.placement) else {
        checks.holds("has_triangles", false);
        return;
    };
    let beyond = if exact { entity.surface_error(shape) } else { 0.0 };
    check_bounds(found.bounds, measures, beyond, checks);
    let area_margin = if exact { 0.02 } else { RELATIVE };
    checks.near("area_of_triangles", measures.area, found.area, area_margin * measures.area, 2);
    if let Some(volume) = measures.volume {
        let tolerance = RELATIVE * volume + beyond * measures.area;
        checks.near("volume_of_triangles", volume, found.volume.unwrap_or(0.0), tolerance, 3);
    }
}

struct Boolean<'a> {
    operation: BooleanOp,
    tool: Tool,
    before: &'a Measures,
    after: &'a Measures,
}

impl Boolean<'_> {
    fn volumes(&self) -> [f64; 2] {
        [self.before, self.after].map(|measures| measures.volume.unwrap_or(0.0))
    }

    fn check_effect(&self, same_layout: bool, drift: f64, scope: &mut Scope) -> bool {
        let [before, after] = self.volumes();
        let size = self.tool.bounds.size();
        let contact = self.before.area.min(2.0 * size.dot(DVec3::new(size.y, size.z, size.x)));
        let changed = !same_layout && (after - before).abs() > (1e-12 * before).max(drift * contact);
        if !scope.checks().holds("has_effect", changed) {
            let what = match self.operation {
                BooleanOp::Difference => "the cut removes nothing",
                BooleanOp::Union => "the union adds nothing, since the tool is inside it",
                BooleanOp::Intersect => "the intersection changes nothing, since the tool encloses it",
            };
            let span = |bounds: Bounds| format!("{} to {}", scope.show_point(bounds.min), scope.show_point(bounds.max));
            let message =
                format!("{what}; it spans {} and the tool {}", span(self.before.bounds), span(self.tool.bounds));
            let error = ErrorKind::NoEffect.because(message).about(&scope.checks().subject);
            scope.checks().explain(error);
        }
        changed
    }

    /// What any right boolean obeys, whatever the shapes.
    fn check_relation(&self, drift: f64, checks: &mut Checks) {
        let ([before, after], [least, most]) = (self.volumes(), self.tool.volume);
        let margin = self.before.accuracy.length + self.after.accuracy.length + drift;
        let shared_box = self.before.bounds.grown(margin).intersection(self.tool.bounds.grown(margin));
        let shared = shared_box.map_or(0.0, |bounds| bounds.size().element_product()).min(before).min(most);
        let range = match self.operation {
            BooleanOp::Difference => [before - shared, before],
            BooleanOp::Union => [before.max(before + least - shared), before + most],
            BooleanOp::Intersect => [0.0, shared],
        };
        let tolerance = RELATIVE * before.max(after)
            + self.before.accuracy.volume
            + self.after.accuracy.volume
            + drift * self.before.area;
        checks.within("volume", range, after, tolerance, 3);
        let limit = match self.operation {
            BooleanOp::Union => {
                return check_bounds(self.before.bounds.union(self.tool.bounds), self.after, 2.0 * margin, checks);
            }
            BooleanOp::Difference => self.before.bounds,
            BooleanOp::Intersect => shared_box.unwrap_or(self.before.bounds),
        };
        let limit = limit.grown(margin + RELATIVE * limit.size().max_element());
        checks.holds("stays_in_bounds", limit.union(self.after.bounds) == limit);
    }
}
