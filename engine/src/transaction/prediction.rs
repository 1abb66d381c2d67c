//! What host operations must leave behind, worked out before the host sees them.
//!
//! Every action lowers to these operations, and each has an arm here, so no action can go unchecked.

use std::{collections::BTreeMap, sync::Arc};

use glam::DAffine3;
use semloop_contracts::{
    BooleanOp, Bounds, EntityFacts, EntityId, ErrorKind, ExactShape, HostOp, Measures, Mesh, Properties, Result, Solid,
    limits::{MAX_EXTENT_MM, MIN_SIZE_MM},
};
use semloop_geometry::ideal;

use crate::{
    model::{Entity, Model},
    request::Scale,
};

/// The material that a boolean adds, removes or keeps.
#[derive(Clone, Copy)]
pub(super) struct Tool {
    /// The least and the most that the union of the tools can hold.
    pub volume: [f64; 2],
    pub bounds: Bounds,
}

#[derive(Clone)]
pub(super) enum Geometry {
    /// The same shape as this entity's.
    Kept(Arc<Entity>),
    /// A solid with these closed-form figures in its own frame.
    Made {
        volume: f64,
        bounds: Bounds,
    },
    Imported(Arc<ExactShape>),
    /// A feature on this entity. What it must measure is for the action to say.
    Reshaped(Arc<Entity>),
    Meshed {
        mesh: Arc<Mesh>,
        noise: f64,
    },
    Combined {
        before: Arc<Entity>,
        operation: BooleanOp,
        tool: Tool,
    },
}

#[derive(Clone)]
pub(super) struct Predicted {
    pub parent: Option<EntityId>,
    pub placement: DAffine3,
    pub properties: Properties,
    pub geometry: Geometry,
}

/// The reach of a step: each entity that may change, and what it must become. `None` is deleted.
pub(super) type Prediction = BTreeMap<EntityId, Option<Box<Predicted>>>;

impl Predicted {
    fn unchanged(entity: Arc<Entity>) -> Self {
        let EntityFacts { parent, placement, properties, .. } = entity.facts();
        Self {
            parent: *parent,
            placement: *placement,
            properties: properties.clone(),
            geometry: Geometry::Kept(entity.clone()),
        }
    }

    /// Refuses a result that would lie past the limits of size.
    fn check_limits(&self, scale: Scale) -> Result<()> {
        let (bounds, change) = match &self.geometry {
            Geometry::Kept(entity) if entity.is_loose() => (Bounds::of(entity.loose_points()), DAffine3::IDENTITY),
            Geometry::Kept(entity) if entity.placement == self.placement => return Ok(()),
            Geometry::Kept(entity) => {
                (entity.measures().map(|measures| measures.bounds), self.placement * entity.placement.inverse())
            }
            Geometry::Made { bounds, .. } => (Some(*bounds), self.placement),
            Geometry::Imported(shape) => (Some(shape.measures.bounds), self.placement),
            Geometry::Meshed { mesh, .. } => (mesh.bounds(), self.placement),
            Geometry::Combined { tool, operation: BooleanOp::Union, .. } => (Some(tool.bounds), DAffine3::IDENTITY),
            Geometry::Combined { .. } | Geometry::Reshaped(_) => return Ok(()),
        };
        let Some(bounds) = bounds else { return Ok(()) };
        let reach = bounds.placed(&change).reach();
        if !reach.is_finite() || reach > MAX_EXTENT_MM * (1.0 + 1e-9) {
            let (reach, limit) = (scale.show(reach), scale.show(MAX_EXTENT_MM));
            let message = format!("the result would reach {reach} from the origin; the limit is {limit}");
            return Err(ErrorKind::InvalidArgument.because(message));
        }
        for (axis, size) in bounds.size().to_array().into_iter().enumerate() {
            let factor = change.matrix3.col(axis).length();
            if factor < 1.0 - 1e-9 && size >= MIN_SIZE_MM && size * factor < MIN_SIZE_MM * (1.0 - 1e-9) {
                let (size, limit) = (scale.show(size * factor), scale.show(MIN_SIZE_MM));
                let message = format!("the result would be {size} across; the smallest size is {limit}");
                return Err(ErrorKind::InvalidArgument.because(message));
            }
        }
        Ok(())
    }
}

pub(super) fn predict(operations: &[HostOp], model: &Model, scale: Scale) -> Result<Prediction> {
    let mut prediction = Prediction::new();
    for operation in operations {
        let lost = |id: EntityId| ErrorKind::InternalError.because(format!("a step uses entity {id}, which is gone"));
        let known = |id: EntityId| model.get(id).cloned().ok_or_else(|| lost(id));
        let current = |id: EntityId| match prediction.get(&id) {
            Some(predicted) => predicted.as_deref().cloned().ok_or_else(|| lost(id)),
            None => known(id).map(Predicted::unchanged),
        };
        let combined = |target: EntityId, operation: BooleanOp, tool: Tool| {
            let geometry = Geometry::Combined { before: known(target)?, operation, tool };
            Ok::<_, semloop_contracts::Error>(Predicted { geometry, ..current(target)? })
        };
        let next = match operation {
            HostOp::Create { solid, placement, properties, .. } => Some(Predicted {
                parent: None,
                placement: *placement,
                properties: properties.clone(),
                geometry: made(solid)?,
            }),
            HostOp::Import { shape, placement, properties, .. } => Some(Predicted {
                parent: None,
                placement: *placement,
                properties: properties.clone(),
                geometry: Geometry::Imported(shape.clone()),
            }),
            HostOp::Combine { target, operation, tools } => {
                Some(combined(*target, *operation, Tool::of_solids(tools)?)?)
            }
            HostOp::CombineWith { target, operation, tool } => {
                let tool = known(*tool)?.measures().map(Tool::of_measures).ok_or_else(|| lost(*tool))?;
                Some(combined(*target, *operation, tool)?)
            }
            HostOp::Reshape { target, .. } => {
                Some(Predicted { geometry: Geometry::Reshaped(known(*target)?), ..current(*target)? })
            }
            HostOp::Place { id: source, placement } | HostOp::Copy { source, placement, .. } => {
                Some(Predicted { placement: *placement, ..current(*source)? })
            }
            HostOp::SetProperties { id, properties } => {
                Some(Predicted { properties: properties.clone(), ..current(*id)? })
            }
            HostOp::Delete { .. } => None,
            HostOp::Reparent { id, parent, placement } => {
                Some(Predicted { parent: *parent, placement: *placement, ..current(*id)? })
            }
            HostOp::Put { facts } | HostOp::Restore { facts } => {
                Some(Predicted::unchanged(Entity::new(EntityFacts::clone(facts))))
            }
        };
        prediction.insert(operation.subject(), next.map(Box::new));
    }
    prediction.values().flatten().try_for_each(|predicted| predicted.check_limits(scale))?;
    Ok(prediction)
}

fn made(solid: &Solid) -> Result<Geometry> {
    Ok(match solid {
        Solid::Mesh { mesh, noise } => Geometry::Meshed { mesh: mesh.clone(), noise: *noise },
        _ => ideal::figures(solid).map(|ideal| Geometry::Made { volume: ideal.volume, bounds: ideal.bounds })?,
    })
}

impl Tool {
    fn of_measures(measures: &Measures) -> Self {
        let (volume, error) = (measures.volume.unwrap_or(0.0), measures.accuracy.volume);
        Self { volume: [volume - error, volume + error], bounds: measures.bounds }
    }

    fn of_solid(solid: &Solid) -> Result<Self> {
        let Solid::Mesh { mesh, .. } = solid else {
            return ideal::figures(solid).map(|ideal| Self { volume: [ideal.volume; 2], bounds: ideal.bounds });
        };
        let figures = semloop_geometry::mesh::figures(mesh, &DAffine3::IDENTITY);
        match figures.and_then(|figures| Some((figures.volume?, figures))) {
            // Shells that overlap hold less than their sum.
            Some((volume, figures)) => {
                Ok(Self { volume: [if figures.shells == 1 { volume } else { 0.0 }, volume], bounds: figures.bounds })
            }
            None => Err(ErrorKind::NonManifoldOperand.because("the mesh is not closed, so it cannot cut or be joined")),
        }
    }

    fn of_solids(solids: &[Solid]) -> Result<Self> {
        let tools = solids.iter().map(Self::of_solid).collect::<Result<Vec<_>>>()?;
        let union = tools.into_iter().reduce(|all, next| Self {
            volume: [all.volume[0].max(next.volume[0]), all.volume[1] + next.volume[1]],
            bounds: all.bounds.union(next.bounds),
        });
        union.ok_or_else(|| ErrorKind::InternalError.because("a boolean has no tools"))
    }
}
