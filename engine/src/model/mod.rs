//! The engine's record of what a document holds. Copies are cheap, so a transaction edits its own.

mod change;
mod drawing;
mod figures;
pub mod integrity;
mod nesting;
mod occurrence;
mod parameters;
mod shown;
pub mod sketch;
mod tables;
mod topology;
mod tree;
mod world;

use std::{ops::Deref, sync::Arc};

use glam::{DAffine3, DVec3};
use rpds::RedBlackTreeSetSync;
use semloop_contracts::{
    Body, EntityFacts, EntityId, EntityState, ErrorKind, Fingerprint, ModelState, Result, Shape, Unit,
};
use serde::{Deserialize, Serialize};

use self::tree::Tree;
pub(crate) use self::{
    change::{Change, summarize},
    world::{Places, Route},
};
pub use self::{
    drawing::Drawing,
    figures::Shapes,
    nesting::Contents,
    occurrence::Occurrence,
    parameters::{Parameter, Parameters},
    tables::{Camera, Material, Tables, Texture},
    topology::Tally,
};
use crate::request::Target;

/// An entity's facts, with the fingerprint that they were given when first read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entity {
    facts: EntityFacts,
    fingerprint: Fingerprint,
}

impl Entity {
    pub fn new(facts: EntityFacts) -> Arc<Self> {
        Arc::new(Self { fingerprint: facts.fingerprint(), facts })
    }

    pub fn facts(&self) -> &EntityFacts {
        &self.facts
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// As far as its own facts tell. [`Model::state`] also covers what it holds.
    pub fn state(&self, unit: Unit) -> EntityState {
        EntityState::new(&self.facts, self.measures(), self.fingerprint, unit)
    }

    /// How far the triangles of this entity's shape can be from its ideal surface, where it stands.
    pub fn surface_error(&self, shape: &Shape) -> f64 {
        error_of_faces(shape, 0..shape.surface.faces.len(), &self.placement)
    }
}

/// How far the triangles of some faces can be from the ideal surface. It is never zero, since coordinates are rounded.
pub(crate) fn error_of_faces(shape: &Shape, faces: impl IntoIterator<Item = usize>, placement: &DAffine3) -> f64 {
    let deviation = faces.into_iter().map(|face| shape.surface.faces[face].deviation.abs()).fold(0.0, f64::max);
    let linear = placement.matrix3;
    let most_stretch = ((linear.transpose() * linear).abs() * DVec3::ONE).max_element().sqrt();
    (deviation + 2.0 * shape.noise) * most_stretch + 1e-6
}

impl Deref for Entity {
    type Target = EntityFacts;

    fn deref(&self) -> &EntityFacts {
        &self.facts
    }
}

impl std::fmt::Display for Entity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.facts.fmt(f)
    }
}

#[derive(Clone)]
pub struct Model {
    entities: Tree,
    len: usize,
    names: RedBlackTreeSetSync<(String, EntityId)>,
    children: RedBlackTreeSetSync<(EntityId, EntityId)>,
    /// Each definition with each of its instances.
    instances: RedBlackTreeSetSync<(EntityId, EntityId)>,
    loose: RedBlackTreeSetSync<(Option<EntityId>, EntityId)>,
    /// Definitions have names of their own, apart from those of other entities.
    definitions: RedBlackTreeSetSync<(Option<String>, EntityId)>,
    contents: nesting::Cache,
    tables: Arc<Tables>,
    tables_fingerprint: Fingerprint,
}

impl Default for Model {
    fn default() -> Self {
        Self {
            entities: Tree::default(),
            len: 0,
            names: RedBlackTreeSetSync::new_sync(),
            children: RedBlackTreeSetSync::new_sync(),
            instances: RedBlackTreeSetSync::new_sync(),
            loose: RedBlackTreeSetSync::new_sync(),
            definitions: RedBlackTreeSetSync::new_sync(),
            contents: nesting::Cache::default(),
            tables: Arc::default(),
            tables_fingerprint: Fingerprint::of("tables", &Tables::default()),
        }
    }
}

impl Model {
    pub fn get(&self, id: EntityId) -> Option<&Arc<Entity>> {
        self.entities.get(id)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Entity>> {
        self.iter_from(EntityId(0))
    }

    pub fn iter_from(&self, first: EntityId) -> impl Iterator<Item = &Arc<Entity>> {
        self.entities.iter_from(first)
    }

    pub fn same_entities(&self, other: &Self) -> bool {
        self.changes_to(other).is_empty()
    }

    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of_bytes("model", [self.entities.hash().0, self.tables_fingerprint.0].as_flattened())
    }

    /// The entities at the top of the tree; definitions are not in the scene.
    pub fn active_count(&self) -> usize {
        (self.len - self.children.size()).saturating_sub(self.definitions.size())
    }

    pub fn summary(&self) -> ModelState {
        ModelState { active_entity_count: self.active_count(), model_fingerprint: self.fingerprint() }
    }

    pub(crate) fn set_tables(&mut self, tables: Tables) {
        self.tables_fingerprint = Fingerprint::of("tables", &tables);
        self.tables = Arc::new(tables);
    }

    pub(crate) fn same_tables(&self, other: &Self) -> bool {
        self.tables_fingerprint == other.tables_fingerprint
    }

    /// Creates, replaces or, with `None`, removes an entity.
    pub(crate) fn set(&mut self, id: EntityId, new: Option<Arc<Entity>>) {
        let old = self.get(id).cloned();
        let sides = [old.as_deref(), new.as_deref()];
        sides.into_iter().flatten().filter_map(|entity| entity.parent).for_each(|parent| self.forget(parent));
        let is_definition = |entity: &Entity| entity.body == Body::Definition;
        reindex(&mut self.names, sides, |it| Some((it.properties.name.clone().filter(|_| !is_definition(it))?, id)));
        reindex(&mut self.definitions, sides, |it| is_definition(it).then(|| (it.properties.name.clone(), id)));
        reindex(&mut self.children, sides, |it| Some((it.parent?, id)));
        reindex(&mut self.instances, sides, |it| if let Body::Instance(of) = it.body { Some((of, id)) } else { None });
        reindex(&mut self.loose, sides, |it| it.is_loose().then_some((it.parent, id)));
        self.len = self.len + usize::from(new.is_some()) - usize::from(old.is_some());
        self.entities.set(id, new);
    }

    /// What turns this model's entities into `later`'s, in order of id.
    pub(crate) fn changes_to(&self, later: &Self) -> Vec<Change> {
        let change = |id| Change { id, before: self.get(id).cloned(), after: later.get(id).cloned() };
        self.entities.differences(&later.entities).into_iter().map(change).collect()
    }

    /// How `later` differs, a line for each entity, parameter, rule, tag, material and scene.
    pub fn describe_changes(&self, later: &Self) -> Vec<String> {
        let entities = self.changes_to(later).into_iter().map(|change| change.describe(later.tables.unit));
        entities.chain(self.tables.changes_to(&later.tables)).collect()
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = EntityId> {
        let range = (name.to_owned(), EntityId(0))..=(name.to_owned(), EntityId(u32::MAX));
        self.names.range(range).map(|(_, id)| *id)
    }

    pub fn definitions(&self) -> impl Iterator<Item = &Arc<Entity>> {
        self.definitions.iter().filter_map(|(_, id)| self.get(*id))
    }

    pub fn definition_named(&self, name: &str) -> Option<&Arc<Entity>> {
        let range = (Some(name.to_owned()), EntityId(0))..=(Some(name.to_owned()), EntityId(u32::MAX));
        self.get(self.definitions.range(range).next()?.1)
    }

    /// A definition, given by its name, by its id, or by any instance of it.
    pub fn definition(&self, target: &Target) -> Result<&Arc<Entity>> {
        let by_name = if let Target::Name(name) = target { self.definition_named(name) } else { None };
        let entity = by_name.map_or_else(|| self.find(target), Ok)?;
        match entity.body {
            Body::Definition => Ok(entity),
            Body::Instance(definition) => self.find(&definition.into()),
            _ => Err(ErrorKind::UnsupportedObjectType
                .because(format!("{entity} is a {}, not a definition or an instance", entity.kind()))
                .with_hint("`create_component` makes one.")),
        }
    }

    pub fn children(&self, parent: EntityId) -> impl Iterator<Item = &Arc<Entity>> {
        self.children.range((parent, EntityId(0))..=(parent, EntityId(u32::MAX))).filter_map(|(_, id)| self.get(*id))
    }

    /// The one entity that an id or a name stands for.
    pub fn find(&self, target: &Target) -> Result<&Arc<Entity>> {
        let missing = || ErrorKind::ObjectNotFound.because(format!("there is no entity {target}"));
        match target {
            Target::Id(id) => u32::try_from(*id).ok().and_then(|id| self.get(EntityId(id))).ok_or_else(missing),
            Target::Result(_) => Err(missing().with_hint(
                "\"$x\" works only after a step with \"as\": \"x\" in the same transaction. Give an id or a name.",
            )),
            Target::Name(name) => match self.named(name).take(11).collect::<Vec<_>>()[..] {
                [] => Err(match self.nearest_name(name) {
                    Some(near) => missing().with_hint(format!("Did you mean {near:?}? `object_list` gives all names.")),
                    None => missing(),
                }),
                [id] => self.get(id).ok_or_else(missing),
                ref ids => Err(ErrorKind::AmbiguousReference
                    .because(format!("several entities are named {target}: ids {}", crate::wording::list(ids, 10)))),
            },
        }
    }

    fn nearest_name(&self, name: &str) -> Option<&str> {
        crate::wording::nearest(name, self.names.iter().take(2000).map(|(name, _)| name.as_str()))
    }
}

fn reindex<K: Ord>(
    index: &mut RedBlackTreeSetSync<K>,
    sides: [Option<&Entity>; 2],
    key: impl Fn(&Entity) -> Option<K>,
) {
    let [old, new] = sides.map(|side| side.and_then(&key));
    if old != new {
        if let Some(old) = old {
            index.remove_mut(&old);
        }
        if let Some(new) = new {
            index.insert_mut(new);
        }
    }
}

#[cfg(test)]
mod tests;
