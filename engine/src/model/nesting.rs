//! Groups, definitions and instances: what they hold, where it appears, and what it measures.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use glam::{DAffine3, DMat3, DVec3};
use parking_lot::Mutex;
use rpds::RedBlackTreeMapSync;
use semloop_contracts::{
    Accuracy, Body, Bounds, EntityId, EntityState, Faceting, Fingerprint, Measures, Result, Shape, ShapeKey, Unit,
    limits::MAX_NESTING,
};

use super::{Drawing, Entity, Model};

/// Gives the geometry of an entity that has a shape.
pub type Shapes<'a> = &'a mut dyn FnMut(&Entity) -> Result<Arc<Shape>>;

/// What a group or a definition holds, at every depth.
pub struct Contents {
    pub fingerprint: Fingerprint,
    /// Its own loose faces and edges.
    pub drawing: Option<Arc<Drawing>>,
    /// The sum over its members, unless one of them is open.
    pub volume: Option<f64>,
    /// False if it holds only edges, or nothing. It then takes no part in the volume of what holds it.
    has_surface: bool,
    pub solids: u32,
    /// How many shapes, drawings and empty containers appear in it.
    pub leaves: u64,
    pub depth: usize,
    /// Its figures under each linear map that was asked for lately.
    measured: Mutex<HashMap<[u64; 9], Option<Measures>>>,
}

/// The contents worked out so far. If a container's are here, so are those of all the containers in it.
#[derive(Default)]
pub(super) struct Cache(Mutex<RedBlackTreeMapSync<EntityId, Arc<Contents>>>);

impl Clone for Cache {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.0.lock().clone()))
    }
}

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
    /// The group or definition whose children are this entity's members.
    pub fn holder(&self, entity: &Entity) -> Option<EntityId> {
        match entity.body {
            Body::Group | Body::Definition => Some(entity.id),
            Body::Instance(definition) => Some(definition),
            _ => None,
        }
    }

    pub fn instances(&self, definition: EntityId) -> impl Iterator<Item = &Arc<Entity>> {
        let range = (definition, EntityId(0))..=(definition, EntityId(u32::MAX));
        self.instances.range(range).filter_map(|(_, id)| self.get(*id))
    }

    /// The entities in a group or definition or, with `None`, at the top of the model, which takes a pass over it.
    pub fn members(&self, context: Option<EntityId>) -> Box<dyn Iterator<Item = &Arc<Entity>> + '_> {
        match context {
            Some(holder) => Box::new(self.children(holder)),
            None => Box::new(self.iter().filter(|entity| entity.parent.is_none() && entity.body != Body::Definition)),
        }
    }

    /// The loose faces and edges of a context.
    pub fn loose(&self, context: Option<EntityId>) -> impl Iterator<Item = &Arc<Entity>> {
        self.loose.range((context, EntityId(0))..=(context, EntityId(u32::MAX))).filter_map(|(_, id)| self.get(*id))
    }

    /// A group's or definition's members at every depth, parents first. It does not enter instances.
    pub fn descendants(&self, holder: EntityId) -> Vec<Arc<Entity>> {
        let (mut found, mut next): (Vec<_>, _) = (self.children(holder).cloned().collect(), 0);
        while let Some(id) = found.get(next).map(|entity| entity.id).filter(|_| next <= self.len()) {
            found.extend(self.children(id).cloned());
            next += 1;
        }
        found
    }

    /// The containers in which a context appears, itself included: groups, definitions and their instances.
    pub fn containers(&self, contexts: impl IntoIterator<Item = EntityId>) -> BTreeSet<EntityId> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(contexts));
        while let Some(id) = pending.pop() {
            if found.insert(id) {
                pending.extend(self.get(id).and_then(|entity| entity.parent));
                pending.extend(self.instances(id).map(|instance| instance.id));
            }
        }
        found
    }

    /// Forgets the contents of a context whose members changed, and of all that it appears in.
    pub(super) fn forget(&self, context: EntityId) {
        let (mut cache, mut pending) = (self.contents.0.lock(), vec![context]);
        while let Some(id) = pending.pop() {
            if cache.remove_mut(&id) {
                let users = self.get(id).into_iter().chain(self.instances(id));
                pending.extend(users.filter_map(|entity| entity.parent));
            }
        }
    }

    pub fn contents(&self, holder: EntityId) -> Arc<Contents> {
        self.contents_within(holder, MAX_NESTING + 1)
    }

    /// `room` ends a cycle, which only a host could have made.
    fn contents_within(&self, holder: EntityId, room: usize) -> Arc<Contents> {
        if let Some(known) = self.contents.0.lock().get(&holder) {
            return known.clone();
        }
        let drawing = Drawing::of(self.loose(Some(holder))).map(Arc::new);
        let faces = drawing.as_ref().filter(|drawing| !drawing.shape.surface.faces.is_empty());
        let mut volumes: Vec<Option<f64>> = faces.map(|drawing| drawing.volume).into_iter().collect();
        let (mut solids, mut leaves) = (faces.map_or(0, |drawing| drawing.solids), u64::from(drawing.is_some()));
        let (mut hashed, mut depth) = (Vec::new(), 1);
        for member in self.children(holder) {
            hashed.extend(member.id.0.to_le_bytes());
            hashed.extend(member.fingerprint().0);
            if let Some(measures) = member.measures() {
                volumes.push(measures.volume);
                (solids, leaves) = (solids.saturating_add(measures.solids), leaves.saturating_add(1));
            } else if let Some(inner) = self.holder(member).filter(|_| room > 0) {
                let inner = self.contents_within(inner, room - 1);
                hashed.extend(inner.fingerprint.0);
                let growth = member.placement.matrix3.determinant().abs();
                volumes.extend(inner.has_surface.then(|| inner.volume.map(|volume| volume * growth)));
                (solids, leaves) = (solids.saturating_add(inner.solids), leaves.saturating_add(inner.leaves.max(1)));
                depth = depth.max(inner.depth + 1);
            }
        }
        let has_surface = !volumes.is_empty();
        let volume = volumes.into_iter().sum::<Option<f64>>().filter(|volume| *volume > 0.0);
        let fingerprint = Fingerprint::of_bytes("contents", &hashed);
        let contents = Arc::new(Contents {
            fingerprint,
            drawing,
            volume,
            has_surface,
            solids,
            leaves,
            depth,
            measured: Mutex::default(),
        });
        self.contents.0.lock().insert_mut(holder, contents.clone());
        contents
    }

    /// The value for `if_match`. A container's covers all that it holds.
    pub fn fingerprint_of(&self, entity: &Entity) -> Fingerprint {
        let whole = |holder| [entity.fingerprint().0, self.contents(holder).fingerprint.0];
        self.holder(entity)
            .map_or(entity.fingerprint(), |it| Fingerprint::of_bytes("container", whole(it).as_flattened()))
    }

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

    /// Everywhere that these entities and what they hold appear. A member of a definition appears in each instance.
    pub fn occurrences<'a>(&self, entities: impl IntoIterator<Item = &'a Arc<Entity>>) -> Vec<Occurrence> {
        let mut found = Vec::new();
        for entity in entities {
            for mut start in self.frames(entity, 0) {
                // What is asked for by name is shown, even if it is hidden.
                start.hidden = false;
                self.collect(start, &mut found);
            }
        }
        found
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
    pub fn scene(&self) -> Vec<Occurrence> {
        let mut found = Vec::new();
        for entity in self.members(None).filter(|entity| !entity.is_loose()) {
            self.collect(enter(None, entity), &mut found);
        }
        for hidden in [false, true] {
            let loose = || self.loose(None).filter(|entity| entity.properties.hidden == hidden);
            let drawing = Drawing::of(loose()).map(Arc::new);
            found.extend(loose().next().map(|first| Occurrence { drawing, material: None, ..enter(None, first) }));
        }
        found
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
        path: outer.map(|outer| [&outer.path[..], &[outer.entity.id]].concat()).unwrap_or_default(),
        material: entity.properties.material.clone().or_else(|| outer?.material.clone()),
        hidden: entity.properties.hidden || outer.is_some_and(|outer| outer.hidden),
    }
}

fn drawn(drawing: &Drawing, frame: &DAffine3) -> Option<Measures> {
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
fn shape_under(entity: &Entity, frame: &DAffine3, shapes: Shapes) -> Result<Option<Measures>> {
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
