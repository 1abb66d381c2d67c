//! What an entity measures, with all that it holds.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3};
use semloop_contracts::{
    Accuracy, Bounds, EntityId, EntityState, Faceting, Measures, Result, Shape, Unit, limits::MAX_NESTING,
};

use super::{Drawing, Entity, Model};

/// Gives the geometry of an entity that has a shape.
pub type Shapes<'a> = &'a mut dyn FnMut(&Entity) -> Result<Arc<Shape>>;

impl Model {
    /// An entity's volume in its parent's frame. Unlike its bounds, this needs no geometry.
    pub fn volume(&self, entity: &Entity) -> Option<f64> {
        let held = |holder| Some(self.contents(holder).volume? * entity.placement.matrix3.determinant().abs());
        self.holder(entity).map_or_else(|| entity.measures()?.volume, held)
    }

    /// The figures of any entity in its parent's frame. An empty container has none.
    pub fn measures(&self, entity: &Arc<Entity>, shapes: Shapes) -> Result<Option<Measures>> {
        self.measures_under(entity, &DAffine3::IDENTITY, shapes)
    }

    fn measures_under(&self, entity: &Arc<Entity>, frame: &DAffine3, shapes: Shapes) -> Result<Option<Measures>> {
        let Some(holder) = self.holder(entity) else {
            return Drawing::of([entity])
                .map_or_else(|| shape_under(entity, frame, shapes), |it| Ok(drawn(&it, frame)));
        };
        self.measures_of_contents(holder, *frame * entity.placement, shapes)
    }

    /// The figures of all that a group or a definition holds, under a placement.
    pub fn measures_of_contents(
        &self,
        holder: EntityId,
        placement: DAffine3,
        shapes: Shapes,
    ) -> Result<Option<Measures>> {
        let contents = self.contents(holder);
        let (linear, key) =
            (DAffine3::from_mat3(placement.matrix3), placement.matrix3.to_cols_array().map(f64::to_bits));
        let known = contents.measured.lock().get(&key).cloned();
        let turned = match known {
            Some(turned) => turned,
            None if contents.depth > MAX_NESTING => None,
            None => {
                let mut all: Vec<Measures> = contents.drawing.iter().filter_map(|it| drawn(it, &linear)).collect();
                for member in self.children(holder).filter(|member| !member.is_loose()) {
                    all.extend(self.measures_under(member, &linear, shapes)?);
                }
                let volume = contents.volume.map(|volume| volume * linear.matrix3.determinant().abs());
                let sum = all.into_iter().reduce(Measures::together).map(|sum| Measures { volume, ..sum });
                let mut measured = contents.measured.lock();
                if measured.len() >= 64 {
                    measured.clear();
                }
                measured.entry(key).or_insert(sum).clone()
            }
        };
        let shift = DAffine3::from_translation(placement.translation);
        Ok(turned.map(|turned| Measures { bounds: turned.bounds.placed(&shift), ..turned }))
    }

    /// An entity as clients see it.
    pub fn state(&self, entity: &Arc<Entity>, unit: Unit, shapes: Shapes) -> Result<EntityState> {
        Ok(EntityState::new(entity.facts(), self.measures(entity, shapes)?.as_ref(), self.fingerprint_of(entity), unit))
    }
}

pub(super) fn drawn(drawing: &Drawing, frame: &DAffine3) -> Option<Measures> {
    let points = drawing.lines.as_flattened().iter().chain(&drawing.shape.mesh().points);
    Some(Measures {
        bounds: Bounds::of(points.map(|point| frame.transform_point3(*point)))?,
        volume: drawing.volume.map(|volume| volume * frame.matrix3.determinant().abs()),
        area: semloop_geometry::mesh::figures(drawing.shape.mesh(), frame).map_or(0.0, |figures| figures.area),
        solids: drawing.solids,
        accuracy: Accuracy::default(),
        faceting: Vec::new(),
    })
}

/// The figures of an entity that has a shape, after its parent is placed by `frame`.
///
/// The host's own figures serve where `frame` keeps angles and axes. Otherwise its triangles are measured.
pub(super) fn shape_under(entity: &Entity, frame: &DAffine3, shapes: Shapes) -> Result<Option<Measures>> {
    let Some(own) = entity.measures() else { return Ok(None) };
    let (linear, gram) = (frame.matrix3, frame.matrix3.transpose() * frame.matrix3);
    let (growth, stretch) = (linear.determinant().abs(), (gram.abs() * DVec3::ONE).max_element().sqrt());
    let keeps_angles = gram.abs_diff_eq(DMat3::IDENTITY * stretch * stretch, 1e-9 * stretch * stretch);
    let keeps_axes = linear.to_cols_array().iter().filter(|term| term.abs() > 1e-12 * stretch).count() == 3;
    let Accuracy { length, area, volume } = own.accuracy;
    let scaled =
        |group: &Faceting| Faceting { deviation: group.deviation * stretch, area: group.area * growth / stretch };
    let mut measures = Measures {
        volume: own.volume.map(|volume| volume * growth),
        area: own.area * stretch * stretch,
        bounds: own.bounds.placed(frame),
        solids: own.solids,
        accuracy: Accuracy { length: length * stretch, area: area * stretch * stretch, volume: volume * growth },
        faceting: own.faceting.iter().map(scaled).collect(),
    };
    if !(keeps_angles && keeps_axes) {
        let (shape, placement) = (shapes(entity)?, *frame * entity.placement);
        let is_curved = shape.surface.faces.iter().any(|face| face.deviation != 0.0);
        if !keeps_axes {
            let points = shape.mesh().points.iter().map(|point| placement.transform_point3(*point));
            measures.bounds = Bounds::of(points).unwrap_or(measures.bounds);
            let error = if is_curved { entity.surface_error(&shape) * stretch } else { 0.0 };
            measures.accuracy.length = measures.accuracy.length.max(error);
        }
        if let Some(figures) =
            (!keeps_angles).then(|| semloop_geometry::mesh::figures(shape.mesh(), &placement)).flatten()
        {
            measures.area = figures.area;
            measures.accuracy.area += if is_curved && shape.native.is_some() { 0.005 * figures.area } else { 0.0 };
        }
    }
    Ok(Some(measures))
}
