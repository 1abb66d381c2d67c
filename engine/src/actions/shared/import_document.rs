//! Bringing in another document's scene, for `import_file` and `place_asset`.

use std::{
    collections::{BTreeSet, HashMap, HashSet, VecDeque},
    sync::Arc,
};

use glam::DAffine3;
use semloop_contracts::{
    Body, EntityFacts, EntityId, ErrorKind, HostOp, OpKind, Properties, Result, ShapeSource, Solid,
    limits::MAX_NAME_CHARS,
};

use super::nesting;
use crate::{
    actions::Plan,
    files::ASSET_ATTRIBUTES,
    model::{Entity, Model},
    store::Document,
    transaction::Scope,
};

pub struct DocumentImport<'a> {
    file: &'a str,
    source: &'a Document,
    /// Names that the step gives out, each with whether it is a definition's.
    taken: HashSet<(bool, String)>,
    /// Entities that share a name in the source share their new one.
    renamed: HashMap<(bool, String), String>,
}

impl<'a> DocumentImport<'a> {
    pub fn new(file: &'a str, source: &'a Document) -> Self {
        Self { file, source, taken: HashSet::new(), renamed: HashMap::new() }
    }

    /// Keeps free the names of an entity and of a definition.
    pub fn reserving(mut self, entity: Option<&str>, definition: Option<&str>) -> Self {
        self.taken.extend(entity.map(|name| (false, name.to_owned())));
        self.taken.extend(definition.map(|name| (true, name.to_owned())));
        self
    }

    /// Copies the scene into `parent`. With `name` it becomes one entity of that name.
    pub fn plan(mut self, parent: Option<EntityId>, name: Option<String>, scope: &mut Scope) -> Result<Plan> {
        let state = self.source.last_seen();
        let entities = shown(&state.model).map_err(|error| error.about(self.file))?;
        let tops: Vec<_> = state.model.members(None).collect();
        let has_loose = tops.iter().any(|top| top.is_loose());
        // Among other loose geometry it would join or cross what is there, and nothing would be split or shared.
        let would_mingle = has_loose && scope.model().loose(parent).next().is_some();
        let (mut plan, mut top_parent, mut top_name) = (Plan::default(), parent, name);
        if would_mingle || (top_name.is_some() && (has_loose || tops.len() > 1)) {
            let (group, properties) = (scope.new_id()?, nesting::named(top_name.take()));
            plan = nesting::put(group, parent, DAffine3::IDENTITY, properties, Body::Group).into();
            top_parent = Some(group);
        }
        let ids: HashMap<_, _> = entities.iter().map(|entity| entity.id).zip(scope.new_ids(entities.len())?).collect();
        if plan.result.is_empty() {
            plan.result = tops.iter().filter_map(|top| ids.get(&top.id).copied()).collect();
        }
        let (provider, is_native) = (self.source.provider()?, is_native(self.source, scope)?);
        for entity in &entities {
            let mut facts = renumbered(entity, &ids).ok_or_else(|| damaged(entity).about(self.file))?;
            facts.properties = self.properties(entity, scope.model());
            if entity.parent.is_none() && entity.body != Body::Definition {
                facts.parent = top_parent;
                facts.properties.name = top_name.take().or(facts.properties.name);
            }
            plan.operations
                .extend(copying(facts, self.source, is_native, scope).map_err(|error| error.about(self.file))?);
        }
        if !is_native && entities.iter().any(|entity| entity.shape().is_some()) {
            scope.note(format!("{} was made on `{provider}`, so its solids came as triangles.", self.file));
        }
        self.bring_tables(&entities, &mut plan, scope)?;
        Ok(plan)
    }

    /// An entity's properties, with a name that is free here. Nothing vouches for an asset that it once was.
    fn properties(&mut self, entity: &Entity, model: &Model) -> Properties {
        let mut properties = entity.properties.clone();
        properties.attributes.retain(|key, _| !ASSET_ATTRIBUTES.contains(&key.as_str()));
        let is_definition = entity.body == Body::Definition;
        let is_held = |name: &str| match is_definition {
            true => model.definition_named(name).is_some(),
            false => model.named(name).next().is_some(),
        };
        properties.name = properties.name.map(|old| {
            let new = self.renamed.entry((is_definition, old.clone())).or_insert_with(|| {
                let stem: String = old.chars().take(MAX_NAME_CHARS - 12).collect();
                let joint = if is_definition { '#' } else { ' ' };
                let mut candidates = [old].into_iter().chain((2..).map(|number| format!("{stem}{joint}{number}")));
                let free = candidates.find(|name| !is_held(name) && self.taken.insert((is_definition, name.clone())));
                free.unwrap_or_default()
            });
            new.clone()
        });
        properties
    }

    /// Adds the tags and materials that the entities use. A material that this document has stays as it is.
    fn bring_tables(&self, entities: &[Arc<Entity>], plan: &mut Plan, scope: &mut Scope) -> Result<()> {
        let (state, mut tables) = (self.source.last_seen(), scope.model().tables().clone());
        let (theirs, each) = (state.model.tables(), || entities.iter().map(|entity| &entity.properties));
        tables.tags.extend(each().filter_map(|it| theirs.tags.get(it.tag.as_ref()?)).cloned());
        let used: BTreeSet<_> = each().flat_map(|it| [&it.material, &it.back_material]).flatten().collect();
        for (name, material) in used.into_iter().filter_map(|name| theirs.materials.get_key_value(name)) {
            match tables.materials.get(name) {
                Some(ours) if ours == material => {}
                Some(_) => {
                    scope.note(format!("{} has another material {name:?}. This document's was kept.", self.file))
                }
                None => {
                    let image = material.texture.as_ref().map(|texture| self.source.image(texture)).transpose();
                    plan.images.extend(image.map_err(|error| error.about(self.file))?);
                    tables.materials.insert(name.clone(), material.clone());
                }
            }
        }
        plan.tables = Some(tables);
        Ok(())
    }
}

/// Whether this provider can take a document's shapes as they are stored.
pub fn is_native(source: &Document, scope: &Scope) -> Result<bool> {
    Ok(source.provider()? == scope.descriptor().name && scope.descriptor().operations.contains(&OpKind::Restore))
}

/// The operations that make an entity whose shape is in another document.
pub fn copying(facts: EntityFacts, source: &Document, is_native: bool, scope: &Scope) -> Result<Vec<HostOp>> {
    if facts.body == Body::Foreign {
        let message = format!("{facts} is an object of its host's own, with no shape that could be copied");
        return Err(ErrorKind::UnsupportedObjectType.because(message).with_hint("Export the rest, and import that."));
    }
    // Only its shape comes along.
    let facts = EntityFacts { native: None, ..facts };
    let Some(key) = facts.shape().map(|shape| shape.key) else {
        return Ok(vec![HostOp::Put { facts: Box::new(facts) }]);
    };
    let shape = source.shape(key)?;
    if is_native {
        scope.document().borrow_shape(key, shape);
        return Ok(vec![HostOp::Restore { facts: Box::new(facts) }]);
    }
    let EntityFacts { id, parent, placement, properties, .. } = facts;
    let solid = Solid::Mesh { mesh: Arc::new(shape.mesh().clone()), noise: shape.noise };
    let follow_up = (parent != scope.context()).then_some(HostOp::Reparent { id, parent, placement });
    Ok([HostOp::Create { id, solid, placement, properties }].into_iter().chain(follow_up).collect())
}

/// The scene and the definitions that it uses: containers first, each after its parent, and edges before faces.
fn shown(model: &Model) -> Result<Vec<Arc<Entity>>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut pending: VecDeque<_> = model.members(None).collect();
    while let Some(entity) = pending.pop_front() {
        if !entity.is_possible() || entity.facts().fingerprint() != entity.fingerprint() {
            return Err(damaged(entity));
        }
        if seen.insert(entity.id) {
            found.push(entity.clone());
            pending.extend(model.children(entity.id));
            pending.extend(model.holder(entity).and_then(|holder| model.get(holder)));
        }
    }
    if found.is_empty() {
        return Err(ErrorKind::InvalidArgument.because("its scene is empty").with_hint("Check the file's name."));
    }
    found.sort_by_key(|entity| match entity.body {
        Body::Definition => 0,
        Body::Group => 1,
        Body::Face(_) => 3,
        _ => 2,
    });
    Ok(found)
}

/// Nothing if it links to an entity that has no new id.
fn renumbered(entity: &Entity, ids: &HashMap<EntityId, EntityId>) -> Option<EntityFacts> {
    let mut facts = entity.facts().clone();
    let links: &mut [EntityId] = match &mut facts.body {
        Body::Instance(definition) => std::slice::from_mut(definition),
        Body::Face(face) => &mut face.edges,
        _ => &mut [],
    };
    for id in links.iter_mut().chain(&mut facts.parent).chain([&mut facts.id]) {
        *id = *ids.get(id)?;
    }
    Some(facts)
}

fn damaged(entity: &Entity) -> semloop_contracts::Error {
    ErrorKind::ModelOpenFailed
        .because(format!("the record of entity {} is damaged", entity.id))
        .with_hint("`semloop verify` says what is damaged.")
}
