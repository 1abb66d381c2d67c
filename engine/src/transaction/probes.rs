//! A second opinion on a boolean: at sample points, the result must have material exactly where logic says.
//!
//! Volumes and bounds only bracket a result. A cut that is too shallow, or in the wrong place, is within them.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use semloop_contracts::{BooleanOp, EntityId, ErrorKind, FacedMesh, HostOp, Result, Shape, Solid};
use semloop_geometry::{facet, probe};

use super::Scope;
use crate::model::Entity;

const POINTS: usize = 48;
/// Of a step's many holes, this many are probed.
const MOST_TOOLS: usize = 4;

/// A surface, and how near to it a point is too near to judge.
struct Operand {
    shape: Arc<Shape>,
    placement: DAffine3,
    error: f64,
}

impl Operand {
    fn of(entity: &Entity, scope: &mut Scope) -> Result<Self> {
        let shape = scope.shape(entity)?;
        Ok(Self { error: entity.surface_error(&shape), placement: entity.placement, shape })
    }

    /// Nothing for a solid that has no facets of its own; the host will say what is wrong with it.
    fn of_solid(solid: &Solid) -> Option<Self> {
        let surface = match solid {
            Solid::Mesh { mesh, .. } => FacedMesh { mesh: (**mesh).clone(), ..FacedMesh::default() },
            _ => facet::solid(solid, &DAffine3::IDENTITY).ok()?,
        };
        let error = surface.faces.iter().map(|face| face.deviation.abs()).fold(0.0, f64::max);
        Some(Self {
            shape: Arc::new(Shape { surface, noise: 0.0, native: None }),
            placement: DAffine3::IDENTITY,
            error,
        })
    }

    fn inside(&self, points: &[DVec3]) -> Vec<bool> {
        probe::inside(self.shape.mesh(), &self.placement, points)
    }

    fn distance(&self, point: DVec3) -> f64 {
        probe::distance(self.shape.mesh(), &self.placement, point)
    }
}

pub(super) struct Probes {
    target: EntityId,
    /// The target as it was, then the tools.
    operands: Vec<Operand>,
    /// Each point, and whether the result must have material there.
    samples: Vec<(DVec3, bool)>,
}

impl Probes {
    /// Works out the answers before the host is asked. Gives nothing unless the operation is a boolean.
    pub fn before(operation: &HostOp, scope: &mut Scope) -> Result<Option<Self>> {
        let (target, kind, tools, is_lone) = match operation {
            HostOp::Combine { target, operation, tools } => {
                let some = tools.iter().step_by(tools.len().div_ceil(MOST_TOOLS).max(1)).filter_map(Operand::of_solid);
                (*target, *operation, some.collect(), tools.len() == 1)
            }
            HostOp::CombineWith { target, operation, tool } => {
                (*target, *operation, vec![Operand::of(&*scope.entity(&(*tool).into())?, scope)?], true)
            }
            _ => return Ok(None),
        };
        let entity = scope.entity(&target.into())?;
        let (old, old_bounds) = (Operand::of(&entity, scope)?, entity.measures().map(|measures| measures.bounds));
        let mut samples = Vec::new();
        for tool in &tools {
            let reach = tool.shape.mesh().bounds().map(|bounds| bounds.placed(&tool.placement));
            let region = if kind == BooleanOp::Union {
                reach
            } else {
                reach.zip(old_bounds).and_then(|(a, b)| a.intersection(b))
            };
            let points: Vec<DVec3> =
                region.into_iter().flat_map(|region| probe::spread(region, POINTS / tools.len())).collect();
            for ((point, in_old), in_tool) in points.iter().zip(old.inside(&points)).zip(tool.inside(&points)) {
                let is_kept = match kind {
                    BooleanOp::Union => in_old || in_tool,
                    BooleanOp::Difference => in_old && !in_tool,
                    BooleanOp::Intersect => in_old && in_tool,
                };
                // Outside this tool, a point may still be in another.
                samples.extend((is_lone || in_tool).then_some((*point, is_kept)));
            }
        }
        Ok(Some(Self { target, operands: [old].into_iter().chain(tools).collect(), samples }))
    }

    pub fn check(self, scope: &mut Scope) -> Result<()> {
        let entity = scope.entity(&self.target.into())?;
        let result = Operand::of(&entity, scope)?;
        let points: Vec<DVec3> = self.samples.iter().map(|(point, _)| *point).collect();
        let surfaces = || self.operands.iter().chain([&result]);
        let margin = 2.0 * surfaces().map(|operand| operand.error).sum::<f64>() + scope.descriptor().tolerance;
        let wrong = self.samples.iter().zip(result.inside(&points)).filter(|((_, wanted), found)| wanted != found);
        let clear =
            wrong.map(|(sample, _)| *sample).find(|(point, _)| surfaces().all(|it| it.distance(*point) > margin));
        if !scope.checks().holds("material_in_place", clear.is_none())
            && let Some((point, wanted)) = clear
        {
            let (what, at) = (if wanted { "lacks" } else { "has" }, scope.show_point(point));
            let message = format!("the host's result for {entity} wrongly {what} material at {at}");
            scope.checks().explain(
                ErrorKind::ValidationFailed.because(message).with_hint(
                    "The host did not do what was asked, so the result was not kept. Try it in simpler steps.",
                ),
            );
        }
        Ok(())
    }
}
