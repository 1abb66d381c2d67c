//! Reading the model.

use std::{collections::BTreeMap, sync::Arc};

use glam::DMat4;
use schemars::JsonSchema;
use semloop_contracts::{Body, EntityId, EntityState, Kind, Native, Result, ShapeSource, Unit};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Paging, View};
use crate::{
    model::Entity,
    receipts,
    request::{Target, UnitChoice},
};

/// The open document: its file, provider, unit, entity count and fingerprint.
#[derive(Deserialize, JsonSchema)]
pub struct DocumentInfo {}

impl Call for DocumentInfo {
    const NAME: &'static str = "document_info";

    fn run(self, view: &mut View) -> Result<Value> {
        let (state, shared) = (view.refresh()?, &view.engine.shared);
        let mut info = json!({
            "file": shared.document.path().to_string_lossy(),
            "provider": view.engine.descriptor().name,
            "unit": state.model.tables().unit,
            "model_fingerprint": state.model.fingerprint(),
            "active_entity_count": state.model.active_count(),
            "rule_count": state.model.tables().rules.len() + shared.settings.owner_rules.len(),
            "quarantine": shared.quarantine(&state),
        });
        if let Some(file) = view.engine.user_file() {
            (info["journal"], info["file"]) = (info["file"].take(), json!(file.to_string_lossy()));
        }
        match &state.standing.ties.document {
            Some(document) => info["host_document"] = json!({"name": document.name, "path": document.path}),
            None if view.engine.user_file().is_some() => info["unsaved"] = json!(state.standing.is_unsaved()),
            None => {}
        }
        Ok(info)
    }
}

/// Lists entities in order of id, a page at a time.
#[derive(Deserialize, JsonSchema)]
pub struct ObjectList {
    /// Only names that contain this, in any case.
    name: Option<String>,
    kind: Option<Kind>,
    tag: Option<String>,
    material: Option<String>,
    hidden: Option<bool>,
    /// Only the members of this group or instance; 0 for the top of the model. Default: every depth.
    parent: Option<Target>,
    unit: Option<UnitChoice>,
    #[serde(flatten)]
    paging: Paging,
}

impl Call for ObjectList {
    const NAME: &'static str = "object_list";

    fn run(self, view: &mut View) -> Result<Value> {
        let (state, unit) = (view.refresh()?, view.choose_unit(self.unit));
        let fragment = self.name.as_ref().map(|name| name.to_lowercase());
        let holder = |target: &Target| match target {
            Target::Id(0) => Ok(None),
            _ => state.model.find(target).map(|entity| Some(state.model.holder(entity).unwrap_or(entity.id))),
        };
        let context = self.parent.as_ref().map(holder).transpose()?;
        let passes = |entity: &&Arc<Entity>| {
            let has = &entity.properties;
            fragment
                .as_ref()
                .is_none_or(|part| has.name.as_ref().is_some_and(|name| name.to_lowercase().contains(part)))
                && self.kind.is_none_or(|kind| kind == entity.kind())
                && (self.tag.is_none() || self.tag == has.tag)
                && (self.material.is_none() || self.material == has.material)
                && context.is_none_or(|context| entity.parent == context && entity.kind() != Kind::Definition)
                && self.hidden.is_none_or(|hidden| hidden == has.hidden)
        };
        let total = match self {
            Self { name: None, kind: None, tag: None, material: None, hidden: None, parent: None, .. } => {
                state.model.len()
            }
            _ => state.model.iter().filter(passes).count(),
        };
        // The cursor is an id, so edits between pages neither repeat nor skip an entity.
        let rest = state.model.iter_from(EntityId(self.paging.position()?.unwrap_or(0))).filter(passes);
        let (document, mut failure) = (view.engine.document(), Ok(()));
        let states = rest.map(|entity| state.model.state(entity, unit, &mut |member| document.shape_of(member)));
        let rows = states.map_while(|state| state.map(brief).map_err(|error| failure = Err(error)).ok());
        let (objects, more) = receipts::page(rows, self.paging.limit());
        failure?;
        let last = objects.last().and_then(|object| object["persistent_id"].as_u64()).filter(|_| more);
        Ok(json!({"objects": objects, "total": total, "next_cursor": last.map(|id| (id + 1).to_string())}))
    }
}

fn brief(state: EntityState) -> Value {
    let mut row =
        json!({"persistent_id": state.persistent_id, "name": state.name, "kind": state.kind, "volume": state.volume});
    row["bounds"] = json!(state.bounds.map(|bounds| json!({"min": bounds.min, "max": bounds.max})));
    let optional = [
        ("parent", json!(state.parent)),
        ("definition", json!(state.definition)),
        ("tag", json!(state.tag)),
        ("material", json!(state.material)),
        ("hidden", json!(state.hidden.then_some(true))),
        ("locked", json!(state.locked.then_some(true))),
        ("native", json!(state.native.map(|native| Native { state: None, ..*native }))),
    ];
    for (key, value) in optional.into_iter().filter(|(_, value)| !value.is_null()) {
        row[key] = value;
    }
    row
}

/// One entity in full: volume, area, bounds, faces, placement and the fingerprint for `if_match`.
#[derive(Deserialize, JsonSchema)]
pub struct GetEntityState {
    /// An id or a name.
    target: Target,
    unit: Option<UnitChoice>,
}

impl Call for GetEntityState {
    const NAME: &'static str = "get_entity_state";

    fn run(self, view: &mut View) -> Result<Value> {
        let (state, unit) = (view.refresh()?, view.choose_unit(self.unit));
        let entity = state.model.find(&self.target)?;
        view.entity_fingerprint = Some(state.model.fingerprint_of(entity));
        let mut result = json!(state.model.state(entity, unit, &mut |member| view.engine.document().shape_of(member))?);
        result["casts_shadows"] = json!(!entity.properties.casts_no_shadows);
        result["receives_shadows"] = json!(!entity.properties.receives_no_shadows);
        if let Some(holder) = state.model.holder(entity) {
            result["member_count"] = json!(state.model.children(holder).count());
        }
        if entity.is_loose() {
            result["points"] =
                entity.loose_points().iter().take(100).map(|point| json!(unit.report_point(*point))).collect();
        }
        if let Body::Face(face) = &entity.body {
            result["normal"] = json!(Unit::Mm.report_point(face.normal()));
            result["back_material"] = json!(entity.properties.back_material);
            result["edges"] = json!(face.edges[..face.edges.len().min(100)]);
        }
        let mut placement = entity.placement;
        placement.translation /= unit.mm();
        result["matrix"] = json!(DMat4::from(placement).to_cols_array().map(|number| number + 0.0));
        if let Some(facts) = entity.shape() {
            let shape = view.engine.document().shape(facts.key)?;
            let mut faces = BTreeMap::<_, usize>::new();
            for face in semloop_geometry::select::summaries(&shape.surface, &entity.placement) {
                *faces.entry(face.surface.type_name()).or_default() += 1;
            }
            result["faces"] = json!(faces);
            result["triangles"] = json!(shape.mesh().triangles.len());
        }
        Ok(result)
    }
}
