//! Entities and transactions.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, hash_map::Entry},
    sync::Arc,
};

use glam::DAffine3;
use manifold_rust::cancel::CancelToken;
use semloop_contracts::{
    Body, Changes, Descriptor, EntityFacts, EntityId, ErrorKind, HostOp, OpKind, PlacedShape, Provider, Result, Shape,
    ShapeSource, Stop,
};

use crate::{
    import, job,
    modelling::{self, Target},
    reshape,
    stock::{Gauge, Stock},
};

/// The provider that needs no host program.
#[derive(Default)]
pub struct Builtin {
    entities: BTreeMap<EntityId, Boxed>,
    stock: Stock,
    /// What each entity was before the open transaction first touched it. These hold their shapes too.
    undo: Option<BTreeMap<EntityId, Option<Boxed>>>,
    dirty: BTreeSet<EntityId>,
}

/// Facts are large, and ids in order leave a map's nodes half empty.
type Boxed = Box<EntityFacts>;

impl Builtin {
    fn entity(&self, id: EntityId) -> Result<&EntityFacts> {
        self.entities
            .get(&id)
            .map(Box::as_ref)
            .ok_or_else(|| ErrorKind::ObjectNotFound.because(format!("there is no entity {id}")))
    }

    fn vacant(&self, id: EntityId) -> Result<()> {
        self.entities.get(&id).map_or(Ok(()), |facts| Err(ErrorKind::AlreadyExists.because(format!("{facts} exists"))))
    }

    /// The one way in which an entity changes.
    fn set(&mut self, id: EntityId, facts: Option<Boxed>) {
        if let Some(shape) = facts.as_deref().and_then(EntityFacts::shape) {
            self.stock.hold(shape.key);
        }
        let old = match facts {
            Some(facts) => self.entities.insert(id, facts),
            None => self.entities.remove(&id),
        };
        self.dirty.insert(id);
        match &mut self.undo {
            Some(undo) if !undo.contains_key(&id) => drop(undo.insert(id, old)),
            _ => self.forget(old.as_deref()),
        }
    }

    fn forget(&mut self, facts: Option<&EntityFacts>) {
        if let Some(shape) = facts.and_then(EntityFacts::shape) {
            self.stock.release(shape.key);
        }
    }

    fn close(&mut self) -> Result<BTreeMap<EntityId, Option<Boxed>>> {
        self.undo.take().ok_or_else(|| ErrorKind::InternalError.because("no transaction is open"))
    }

    /// The facts of the operation's subject afterwards.
    fn outcome(&mut self, operation: &HostOp, token: &CancelToken) -> Result<Option<EntityFacts>> {
        Ok(Some(match operation {
            HostOp::Create { id, solid, placement, properties } => {
                self.vacant(*id)?;
                invertible(placement)?;
                let (shape, defect) = modelling::create(solid, placement, token)?;
                let body = Body::Shape(self.stock.add(shape, defect, placement)?);
                EntityFacts {
                    id: *id,
                    parent: None,
                    placement: *placement,
                    properties: properties.clone(),
                    body,
                    native: None,
                }
            }
            HostOp::Import { .. } => {
                return Err(ErrorKind::UnsupportedGeometryAction.because("this kernel holds no exact geometry"));
            }
            HostOp::Combine { target, operation, tools } => {
                self.reshaped(*target, token, |target| target.combine(*operation, tools))?
            }
            HostOp::CombineWith { target, operation, tool } => {
                let (tool, shape) = self.solid(*tool)?;
                if tool.parent != self.entity(*target)?.parent {
                    return Err(
                        ErrorKind::InvalidArgument.because(format!("{tool} has another parent than the target"))
                    );
                }
                self.reshaped(*target, token, |target| target.combine_with(*operation, &shape, &tool.placement))?
            }
            HostOp::Reshape { target, feature } => {
                self.reshaped(*target, token, |target| reshape::apply(&target, feature).map(Some))?
            }
            HostOp::Place { id, placement } => self.placed(*id, placement)?,
            HostOp::Copy { source, id, placement } => {
                self.vacant(*id)?;
                EntityFacts { id: *id, ..self.placed(*source, placement)? }
            }
            HostOp::SetProperties { id, properties } => {
                EntityFacts { properties: properties.clone(), ..self.entity(*id)?.clone() }
            }
            HostOp::Delete { id } => return self.entity(*id).map(|_| None),
            HostOp::Reparent { id, parent, placement } => {
                EntityFacts { parent: *parent, ..self.placed(*id, placement)? }
            }
            HostOp::Put { facts } | HostOp::Restore { facts } => (**facts).clone(),
        }))
    }

    fn placed(&mut self, id: EntityId, placement: &DAffine3) -> Result<EntityFacts> {
        invertible(placement)?;
        let mut facts = self.entity(id)?.clone();
        if let Body::Shape(shape) = &mut facts.body
            && facts.placement != *placement
        {
            shape.measures = self.stock.measures(shape, placement)?;
        }
        Ok(EntityFacts { placement: *placement, ..facts })
    }

    fn solid(&mut self, id: EntityId) -> Result<(EntityFacts, Arc<Shape>)> {
        let facts = self.entity(id)?.clone();
        let placed = shape_of(&facts)?;
        if let Some(defect) = &placed.defect {
            return Err(ErrorKind::NonManifoldOperand.because(format!("{facts} is no solid ({defect})")));
        }
        let shape = self.stock.shape(placed.key)?;
        Ok((facts, shape))
    }

    fn reshaped(
        &mut self,
        id: EntityId,
        token: &CancelToken,
        reshape: impl FnOnce(Target) -> Result<Option<Shape>>,
    ) -> Result<EntityFacts> {
        let (mut facts, shape) = self.solid(id)?;
        let target = Target { shape: &shape, placement: facts.placement, token };
        if let Some(shape) = reshape(target).map_err(|error| error.about(&facts))? {
            facts.body = Body::Shape(self.stock.add(shape, None, &facts.placement)?);
        }
        Ok(facts)
    }
}

fn shape_of(facts: &EntityFacts) -> Result<&PlacedShape> {
    let refusal =
        || ErrorKind::UnsupportedObjectType.because(format!("{facts} has no shape: its kind is {}", facts.kind()));
    facts.shape().ok_or_else(refusal)
}

fn invertible(placement: &DAffine3) -> Result<()> {
    if placement.is_finite() && placement.matrix3.determinant().is_normal() {
        return Ok(());
    }
    Err(ErrorKind::NonInvertibleTransform.because("the placement cannot be inverted"))
}

impl Provider for Builtin {
    fn descriptor(&self) -> Descriptor {
        Descriptor {
            name: "builtin".to_owned(),
            host_version: env!("CARGO_PKG_VERSION").to_owned(),
            operations: OpKind::ALL.into(),
            formats: BTreeSet::new(),
            exact: false,
            reports_changes: true,
            live: false,
            tolerance: 0.0,
            program: Default::default(),
        }
    }

    fn load(&mut self, entities: &mut dyn Iterator<Item = &EntityFacts>, shapes: Arc<dyn ShapeSource>) -> Result<()> {
        let entities = entities.map(|facts| (facts.id, Box::new(facts.clone()))).collect();
        *self = Self { entities, stock: Stock::new(shapes), ..Self::default() };
        self.entities.values().filter_map(|facts| facts.shape()).for_each(|shape| self.stock.hold(shape.key));
        Ok(())
    }

    fn begin(&mut self, _label: &str) -> Result<()> {
        if self.undo.is_some() {
            return Err(ErrorKind::InternalError.because("a transaction is open already"));
        }
        self.undo = Some(BTreeMap::new());
        Ok(())
    }

    fn apply(&mut self, operations: &[HostOp], stop: &Stop) -> Result<()> {
        if self.undo.is_none() {
            return Err(ErrorKind::InternalError.because("no transaction is open"));
        }
        let token = job::token_for(stop);
        for operation in operations {
            job::go_on(&token)?;
            let facts = self.outcome(operation, &token)?;
            self.set(operation.subject(), facts.map(Box::new));
        }
        Ok(())
    }

    fn changes(&mut self) -> Result<Changes> {
        let mut changes = Changes::default();
        for id in std::mem::take(&mut self.dirty) {
            match self.entities.get(&id) {
                Some(facts) => changes.present.push(EntityFacts::clone(facts)),
                None => changes.absent.push(id),
            }
        }
        Ok(changes)
    }

    fn commit(&mut self) -> Result<()> {
        self.close()?.values().for_each(|old| self.forget(old.as_deref()));
        Ok(())
    }

    fn abort(&mut self) -> Result<()> {
        for (id, old) in self.close()? {
            self.set(id, old.clone());
            self.forget(old.as_deref());
        }
        Ok(())
    }

    fn read(&mut self, ids: &[EntityId]) -> Result<Vec<EntityFacts>> {
        Ok(ids.iter().filter_map(|id| self.entities.get(id)).map(Box::as_ref).cloned().collect())
    }

    fn scan(&mut self) -> Result<Vec<EntityFacts>> {
        let mut fresh = HashMap::new();
        let mut all: Vec<EntityFacts> = self.entities.values().map(Box::as_ref).cloned().collect();
        for facts in &mut all {
            let Body::Shape(placed) = &mut facts.body else { continue };
            let (layout, defect, gauge) = match fresh.entry((placed.key, placed.defect.clone())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(slot) => {
                    let shape = self.stock.shape(placed.key)?;
                    // The other defects name a place in the frame of the import, which is not kept.
                    let defect = import::openness(shape.mesh()).or_else(|| placed.defect.clone());
                    let is_solid = defect.is_none();
                    slot.insert((shape.mesh().layout(), defect, Gauge::new(shape, is_solid)))
                }
            };
            let measures = gauge.measures(&facts.placement);
            *placed = PlacedShape { key: placed.key, layout: *layout, measures, defect: defect.clone() };
        }
        Ok(all)
    }

    fn shape(&mut self, id: EntityId) -> Result<Arc<Shape>> {
        let key = shape_of(self.entity(id)?)?.key;
        self.stock.shape(key)
    }
}
