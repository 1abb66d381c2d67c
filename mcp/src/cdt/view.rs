//! One model as the contract sees it: from inside an edit context, in one unit.

use std::{cell::RefCell, collections::HashMap, sync::Arc};

use semloop_contracts::{Body, Bounds, Context, EntityId, Fingerprint, Measures, Shape, Unit};
use semloop_engine::{
    model::{Camera, Entity, Model},
    store::State,
};
use serde_json::{Value, json};

use super::failure::{Result, ensure, failure};

pub const CONTAINERS: &[&str] = &["Group", "ComponentInstance"];
pub const ANY_TYPE: &[&str] = &["Group", "ComponentInstance", "Face", "Edge"];

pub type ShapeLookup<'a> = &'a dyn Fn(&Entity) -> semloop_contracts::Result<Arc<Shape>>;

pub struct View<'a> {
    pub model: &'a Model,
    pub model_guid: &'a str,
    /// None until it is first set.
    pub camera: Option<Camera>,
    pub unit: Unit,
    /// The groups and instances that are open, outermost first.
    pub path: Vec<EntityId>,
    pub shapes: ShapeLookup<'a>,
    /// The geometry fingerprints worked out so far, by holder.
    pub(super) known_geometry: RefCell<HashMap<EntityId, Fingerprint>>,
}

/// SketchUp has no solids, so one shows as a group without members.
pub fn type_name(entity: &Entity) -> &'static str {
    match entity.body {
        Body::Group | Body::Shape(_) => "Group",
        Body::Foreign => "Entity",
        Body::Instance(_) => "ComponentInstance",
        Body::Definition => "ComponentDefinition",
        Body::Face(_) => "Face",
        Body::Edge(_) => "Edge",
        Body::Sketch(_) => "Sketch",
    }
}

pub fn require_type(entity: &Entity, types: &[&str]) -> Result<()> {
    ensure(types.contains(&type_name(entity)), "unsupported_object_type", || {
        format!("{entity} has the type {}; this needs {}", type_name(entity), types.join(" or "))
    })
}

pub fn unit_of(arguments: &Value, model: &Model) -> Unit {
    match &arguments["unit"] {
        Value::Null => Unit::In,
        name => serde_json::from_value(name.clone()).unwrap_or(model.tables().unit),
    }
}

impl<'a> View<'a> {
    pub fn new(state: &'a State, unit: Unit, shapes: ShapeLookup<'a>) -> Self {
        let (model, model_guid, camera) = (&state.model, &state.standing.document, state.standing.camera);
        Self { model, model_guid, camera, unit, path: Vec::new(), shapes, known_geometry: RefCell::default() }
    }

    /// The group or definition whose members can be edited; none at the top.
    pub fn holder(&self) -> Option<EntityId> {
        self.model.holder(self.model.get(*self.path.last()?)?)
    }

    pub fn is_active(&self, entity: &Entity) -> bool {
        entity.parent == self.holder() && entity.body != Body::Definition
    }

    pub fn active_count(&self) -> usize {
        self.holder().map_or_else(|| self.model.active_count(), |holder| self.model.children(holder).count())
    }

    pub fn summary(&self) -> Value {
        json!({"active_entity_count": self.active_count(), "model_fingerprint": self.model.fingerprint()})
    }

    /// An entity at any depth.
    pub fn find(&self, pid: impl Into<i64>) -> Result<&'a Arc<Entity>> {
        let pid = pid.into();
        let entity = u32::try_from(pid).ok().and_then(|id| self.model.get(EntityId(id)));
        (entity.filter(|entity| entity.body != Body::Definition))
            .ok_or_else(|| failure("object_not_found", format!("there is no entity {pid}")))
    }

    /// An entity of the open context.
    pub fn active(&self, pid: i64, types: &[&str]) -> Result<&'a Arc<Entity>> {
        let entity = self.find(pid)?;
        ensure(self.is_active(entity), "inactive_edit_context", || {
            format!("{entity} is not a direct member of the active context")
        })?;
        require_type(entity, types).map(|()| entity)
    }

    pub fn editable(&self, pid: i64, types: &[&str]) -> Result<&'a Arc<Entity>> {
        let entity = self.active(pid, types)?;
        ensure(!entity.properties.locked, "locked_object", || format!("{entity} is locked")).map(|()| entity)
    }

    pub fn members(&self, entity: &Entity) -> Vec<&'a Arc<Entity>> {
        self.model.holder(entity).map(|holder| self.model.children(holder).collect()).unwrap_or_default()
    }

    pub fn member_ids(&self, entity: &Entity) -> Vec<EntityId> {
        self.members(entity).iter().map(|member| member.id).collect()
    }

    pub fn measures(&self, entity: &Arc<Entity>) -> Result<Option<Measures>> {
        Ok(self.model.measures(entity, &mut |member| (self.shapes)(member))?)
    }

    /// An empty container is a point at its origin.
    pub fn bounds(&self, entity: &Arc<Entity>) -> Result<Bounds> {
        let origin = entity.placement.translation;
        Ok(self.measures(entity)?.map_or(Bounds { min: origin, max: origin }, |measures| measures.bounds))
    }

    /// It ends in the id, so that finding a definition by its GUID takes no search.
    pub fn guid(&self, holder: EntityId) -> String {
        let hash = Fingerprint::of("cdt guid", &(self.model_guid, holder)).to_string();
        format!("{}-{}-{}-{}-{}{:08x}", &hash[..8], &hash[8..12], &hash[12..16], &hash[16..20], &hash[20..24], holder.0)
    }

    pub fn definition_guid(&self, entity: &Entity) -> Option<String> {
        (!entity.is_loose()).then(|| self.guid(self.model.holder(entity).unwrap_or(entity.id)))
    }

    /// A definition, or a group, which is its own.
    pub fn definition(&self, guid: &str) -> Result<&'a Arc<Entity>> {
        let id = guid.get(28..).and_then(|digits| u32::from_str_radix(digits, 16).ok()).map(EntityId);
        let entity = id.and_then(|id| self.model.get(id));
        (entity.filter(|it| !matches!(it.body, Body::Instance(_)) && self.definition_guid(it).as_deref() == Some(guid)))
            .ok_or_else(|| failure("definition_not_found", format!("no definition has the GUID {guid:.64}")))
    }

    pub fn context(&self, engines: &Context) -> Value {
        let session = Fingerprint::of("cdt session", &engines.id);
        let step = |it: &Arc<Entity>| json!({"persistent_id": it.id, "type": type_name(it), "definition_guid": self.definition_guid(it)});
        let path: Vec<_> = self.path.iter().filter_map(|id| self.model.get(*id)).map(step).collect();
        let id = Fingerprint::of("cdt context", &(session, &path));
        json!({
            "id": id,
            "revision": Fingerprint::of("cdt revision", &(id, &engines.revision)),
            "identity_status": "verified",
            "model_session_id": session,
            "model_guid": self.model_guid,
            "active_path": path,
        })
    }
}
