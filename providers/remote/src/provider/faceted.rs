//! Operations and readings of a bridge that `wants_facets`.

use glam::DAffine3;
use semloop_contracts::{EntityFacts, EntityId, ErrorKind, HostOp, PlacedShape, Provider, Result, Stop};

use super::Remote;
use crate::{
    facets::{self, FacetOp, Operand, Tools, WantsFacets},
    wire::{Batch, Call, Operation},
};

impl Remote {
    /// A boolean needs its operands as they are by then, so it ends a batch.
    pub(super) fn apply_faceted(&mut self, wants: WantsFacets, operations: &[HostOp], stop: &Stop) -> Result<()> {
        let is_boolean = |operation: &HostOp| matches!(operation, HostOp::Combine { .. } | HostOp::CombineWith { .. });
        for run in operations.chunk_by(|one, next| !is_boolean(one) && !is_boolean(next)) {
            let batch = match &run[0] {
                HostOp::Combine { target, operation, tools } => {
                    let (facts, operand) = self.operand(*target)?;
                    let result = facets::combined(wants, &operand, *operation, &Tools::Solids(tools), stop);
                    alone(result.map_err(|error| error.about(&facts))?)
                }
                HostOp::CombineWith { target, operation, tool } => {
                    let (tool, (facts, operand)) = (self.operand(*tool)?.1, self.operand(*target)?);
                    let result = facets::combined(wants, &operand, *operation, &Tools::Sibling(tool), stop);
                    alone(result.map_err(|error| error.about(&facts))?)
                }
                _ => {
                    let mut batch = self.shapes.batch(run)?;
                    for (sent, operation) in batch.operations.iter_mut().zip(run) {
                        if let Some(faceted) = facets::created(operation, stop)? {
                            *sent = Operation::Faceted(faceted);
                        }
                    }
                    batch
                }
            };
            self.tell(Call::Apply(batch), self.patience.long)?;
        }
        Ok(())
    }

    fn operand(&mut self, id: EntityId) -> Result<(EntityFacts, Operand)> {
        let facts = self.read(&[id])?.pop();
        let facts = facts.ok_or_else(|| ErrorKind::ObjectNotFound.because(format!("there is no entity {id}")))?;
        if let Some(defect) = facts.shape().and_then(|shape| shape.defect.as_ref()) {
            return Err(ErrorKind::NonManifoldOperand.because(format!("{facts} is no solid ({defect})")));
        }
        let operand = Operand { id, shape: self.shape(id)?, placement: facts.placement };
        Ok((facts, operand))
    }

    /// Measures the entity's triangles, which are fetched unless its token is known.
    pub(super) fn gauged(&mut self, id: EntityId, token: &str, placement: &DAffine3) -> Result<PlacedShape> {
        if !self.shapes.gauges.knows(token) {
            let facets = self.ask(Call::Shape { id }, self.patience.long)?;
            let learnt = self.shapes.gauges.learn(token, facets);
            self.watch(learnt)?;
        }
        let rounding = self.shapes.wants_facets.map_or(0.0, |wants| wants.rounding);
        let (placed, shape) = self.shapes.gauges.place(token, placement, rounding)?;
        self.shapes.keep(placed.key, shape);
        self.keys.insert(id, placed.key);
        Ok(placed)
    }
}

fn alone(operation: Option<FacetOp>) -> Batch {
    Batch { operations: operation.into_iter().map(Operation::Faceted).collect(), shapes: Default::default() }
}
