//! The engine's record of what a document holds. Copies are cheap, so a transaction edits its own.

mod change;
mod tree;

use std::{collections::BTreeMap, ops::Deref, sync::Arc};

use glam::{DAffine3, DVec3};
use rpds::RedBlackTreeSetSync;
use semloop_contracts::{
    Body, EntityFacts, EntityId, EntityState, ErrorKind, Fingerprint, ModelState, Result, Shape, Unit,
};
use serde::{Deserialize, Serialize};

pub(crate) use self::change::{Change, summarize};
use self::tree::Tree;
use crate::{request::Target, rules::Rule};

/// An entity's facts, with the fingerprint that they were given when first read.
#[derive(Debug, Serialize, Deserialize)]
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

    pub fn state(&self, unit: Unit) -> EntityState {
        EntityState::new(&self.facts, self.fingerprint, unit)
    }

    /// How far the triangles of this entity's shape can be from its ideal surface, where it stands.
    pub fn surface_error(&self, shape: &Shape) -> f64 {
        self.error_of_faces(shape, 0..shape.surface.faces.len())
    }

    /// As [`Self::surface_error`], for some faces only. It is never zero, since coordinates are rounded.
    pub fn error_of_faces(&self, shape: &Shape, faces: impl IntoIterator<Item = usize>) -> f64 {
        let deviation = faces.into_iter().map(|face| shape.surface.faces[face].deviation.abs()).fold(0.0, f64::max);
        let linear = self.placement.matrix3;
        let most_stretch = ((linear.transpose() * linear).abs() * DVec3::ONE).max_element().sqrt();
        (deviation + 2.0 * shape.noise) * most_stretch + 1e-6
    }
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

/// The state that belongs to no entity. An empty table is left out, so adding a kind changes no fingerprint.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tables {
    /// What the unit `model` means.
    pub unit: Unit,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub rules: BTreeMap<String, Rule>,
}

impl Tables {
    /// How the rules differ in `later`, a phrase for each.
    pub fn rule_changes(&self, later: &Self) -> Vec<String> {
        let removed = self.rules.keys().filter(|name| !later.rules.contains_key(*name)).map(|name| (name, "removed"));
        let set = later.rules.iter().filter_map(|(name, rule)| match self.rules.get(name) {
            None => Some((name, "added")),
            Some(old) => (old != rule).then_some((name, "changed")),
        });
        set.chain(removed).map(|(name, verb)| format!("the rule {name:?} was {verb}")).collect()
    }
}

/// One appearance of a shape in the world.
pub struct Occurrence {
    pub entity: Arc<Entity>,
    pub placement: DAffine3,
}

#[derive(Clone)]
pub struct Model {
    entities: Tree,
    len: usize,
    names: RedBlackTreeSetSync<(String, EntityId)>,
    children: RedBlackTreeSetSync<(EntityId, EntityId)>,
    definitions: usize,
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
            definitions: 0,
            tables: Arc::default(),
            tables_fingerprint: Fingerprint::of("tables", &Tables::default()),
        }
    }
}

impl Model {
    /// How deeply groups and instances may nest. It also ends a cycle that a host reports.
    const MAX_NESTING: usize = 64;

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

    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of_bytes("model", [self.entities.hash().0, self.tables_fingerprint.0].as_flattened())
    }

    /// The entities at the top of the tree; definitions are not in the scene.
    pub fn active_count(&self) -> usize {
        self.len - self.children.size() - self.definitions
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
        let name = |entity: &Option<Arc<Entity>>| Some((entity.as_ref()?.properties.name.clone()?, id));
        reindex(&mut self.names, name(&old), name(&new));
        let link = |entity: &Option<Arc<Entity>>| Some((entity.as_ref()?.parent?, id));
        reindex(&mut self.children, link(&old), link(&new));
        let is_definition = |entity: &Option<Arc<Entity>>| {
            entity.as_ref().is_some_and(|entity| entity.body == Body::Definition && entity.parent.is_none())
        };
        self.definitions = self.definitions + usize::from(is_definition(&new)) - usize::from(is_definition(&old));
        self.len = self.len + usize::from(new.is_some()) - usize::from(old.is_some());
        self.entities.set(id, new);
    }

    /// What turns this model's entities into `later`'s, in order of id.
    pub(crate) fn changes_to(&self, later: &Self) -> Vec<Change> {
        let change = |id| Change { id, before: self.get(id).cloned(), after: later.get(id).cloned() };
        self.entities.differences(&later.entities).into_iter().map(change).collect()
    }

    /// How `later` differs, a line for each entity and rule.
    pub fn describe_changes(&self, later: &Self) -> Vec<String> {
        let entities = self.changes_to(later).into_iter().map(|change| change.describe(later.tables.unit));
        entities.chain(self.tables.rule_changes(&later.tables)).collect()
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = EntityId> {
        let range = (name.to_owned(), EntityId(0))..=(name.to_owned(), EntityId(u32::MAX));
        self.names.range(range).map(|(_, id)| *id)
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

    /// Where the shapes of these entities appear, through groups and instances. Hidden members are left out.
    pub fn occurrences<'a>(&self, roots: impl IntoIterator<Item = &'a Arc<Entity>>) -> Vec<Occurrence> {
        let mut found = Vec::new();
        for root in roots {
            let ancestors = std::iter::successors(Some(root), |entity| self.get(entity.parent?)).skip(1);
            let frame = ancestors.take(Self::MAX_NESTING).fold(DAffine3::IDENTITY, |frame, up| up.placement * frame);
            self.collect(root, frame, 0, &mut found);
        }
        found
    }

    /// Everything in the scene that is not hidden.
    pub fn visible(&self) -> Vec<Occurrence> {
        let shown = |entity: &&Arc<Entity>| {
            entity.parent.is_none() && entity.body != Body::Definition && !entity.properties.hidden
        };
        self.occurrences(self.iter().filter(shown))
    }

    fn collect(&self, entity: &Arc<Entity>, frame: DAffine3, depth: usize, found: &mut Vec<Occurrence>) {
        let placement = frame * entity.placement;
        let members_of = match entity.body {
            Body::Shape(_) => return found.push(Occurrence { entity: entity.clone(), placement }),
            Body::Group | Body::Definition => entity.id,
            Body::Instance(definition) => definition,
        };
        for member in self.children(members_of).filter(|member| depth < Self::MAX_NESTING && !member.properties.hidden)
        {
            self.collect(member, placement, depth + 1, found);
        }
    }
}

fn reindex<K: Ord>(index: &mut RedBlackTreeSetSync<K>, old: Option<K>, new: Option<K>) {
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
