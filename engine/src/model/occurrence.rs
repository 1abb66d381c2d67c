//! Where entities appear in the world, through groups and instances.

use std::sync::Arc;

use glam::DAffine3;
use semloop_contracts::{Body, EntityId, Measures, Result, Shape, ShapeKey, limits::MAX_NESTING};

use super::{
    Drawing, Entity, Model, Shapes,
    figures::{drawn, shape_under},
};

/// One appearance in the world of a shape, or of a context's loose faces and edges.
#[derive(Clone)]
pub struct Occurrence {
    /// For a drawing: the group or instance that holds it or, at the top, the first of its entities.
    pub entity: Arc<Entity>,
    pub drawing: Option<Arc<Drawing>>,
    /// From the shape's own frame to the world.
    pub placement: DAffine3,
    /// The groups and instances that lead to it, outermost first.
    pub path: Vec<EntityId>,
    /// Its own, or else that of the nearest container that has one.
    pub material: Option<String>,
    pub hidden: bool,
}

impl Occurrence {
    /// The containers that lead to it, and then its own entity.
    pub(crate) fn whole_route(&self) -> Vec<EntityId> {
        [&self.path[..], &[self.entity.id]].concat()
    }

    pub fn key(&self) -> Option<ShapeKey> {
        self.drawing.as_ref().map(|drawing| drawing.key).or_else(|| Some(self.entity.shape()?.key))
    }

    pub fn shape(&self, shapes: Shapes) -> Result<Arc<Shape>> {
        self.drawing.as_ref().map_or_else(|| shapes(&self.entity), |drawing| Ok(drawing.shape.clone()))
    }

    /// Its figures in the world.
    pub fn measures(&self, shapes: Shapes) -> Result<Option<Measures>> {
        match &self.drawing {
            Some(drawing) => Ok(drawn(drawing, &self.placement)),
            None => shape_under(&self.entity, &(self.placement * self.entity.placement.inverse()), shapes),
        }
    }
}

impl Model {
    /// Everywhere that these entities and what they hold appear. A member of a definition appears in each instance.
    pub fn occurrences<'a>(&self, entities: impl IntoIterator<Item = &'a Arc<Entity>>) -> Result<Vec<Occurrence>> {
        let (entities, mut found) = (Vec::from_iter(entities), Vec::new());
        self.can_list(entities.iter().copied())?;
        for entity in entities {
            for mut start in self.frames(entity, 0) {
                // What is asked for by name is shown, even if it is hidden.
                start.hidden = false;
                self.collect(start, &mut found);
            }
        }
        Ok(found)
    }

    /// All that an entity shows, once, in its parent's frame.
    pub(crate) fn shown_by(&self, entity: &Arc<Entity>) -> Vec<Occurrence> {
        let holders = std::iter::successors(Some(entity), |inner| self.get(inner.parent?)).take(MAX_NESTING + 1);
        let material = holders.filter_map(|holder| holder.properties.material.clone()).next();
        let mut found = Vec::new();
        self.collect(Occurrence { material, ..enter(None, entity) }, &mut found);
        found
    }

    /// Everything in the scene, hidden or not.
    pub fn scene(&self) -> Result<Vec<Occurrence>> {
        self.can_list(self.members(None))?;
        let mut found = Vec::new();
        for entity in self.members(None).filter(|entity| !entity.is_loose()) {
            self.collect(enter(None, entity), &mut found);
        }
        for hidden in [false, true] {
            let loose = || self.loose(None).filter(|entity| entity.properties.hidden == hidden);
            let drawing = Drawing::of(loose()).map(Arc::new);
            found.extend(loose().next().map(|first| Occurrence { drawing, material: None, ..enter(None, first) }));
        }
        Ok(found)
    }

    /// Each way from the top of the model to an entity. A definition that is asked for stands at the origin.
    fn frames(&self, entity: &Arc<Entity>, depth: usize) -> Vec<Occurrence> {
        let Some(parent) = entity.parent.and_then(|id| self.get(id)).filter(|_| depth <= MAX_NESTING) else {
            return vec![enter(None, entity)];
        };
        let users: Vec<_> =
            if parent.body == Body::Definition { self.instances(parent.id).collect() } else { vec![parent] };
        users
            .into_iter()
            .flat_map(|user| self.frames(user, depth + 1))
            .map(|outer| enter(Some(&outer), entity))
            .collect()
    }

    fn collect(&self, at: Occurrence, found: &mut Vec<Occurrence>) {
        if matches!(at.entity.body, Body::Sketch(_) | Body::Foreign) {
            return;
        }
        let Some(holder) = self.holder(&at.entity) else {
            return found.push(Occurrence { drawing: Drawing::of([&at.entity]).map(Arc::new), ..at });
        };
        for member in self.children(holder).filter(|member| !member.is_loose() && at.path.len() < MAX_NESTING) {
            self.collect(enter(Some(&at), member), found);
        }
        found.extend(self.contents(holder).drawing.clone().map(|drawing| Occurrence { drawing: Some(drawing), ..at }));
    }
}

pub(super) fn enter(outer: Option<&Occurrence>, entity: &Arc<Entity>) -> Occurrence {
    Occurrence {
        entity: entity.clone(),
        drawing: None,
        placement: outer.map_or(entity.placement, |outer| outer.placement * entity.placement),
        path: outer.map(Occurrence::whole_route).unwrap_or_default(),
        material: entity.properties.material.clone().or_else(|| outer?.material.clone()),
        hidden: entity.properties.hidden || outer.is_some_and(|outer| outer.hidden),
    }
}
