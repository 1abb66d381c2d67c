//! The states of entities, materials and the camera, in the contract's shapes.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use glam::{DAffine3, DVec3};
use semloop_contracts::{Body, BoundsState, EntityId, Fingerprint, Shape, Unit};
use semloop_engine::model::{Camera, Entity};
use semloop_geometry::loose;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    failure::{Result, failure},
    params::columns,
    view::{View, type_name},
};

pub const DEFAULT_TAG: &str = "Layer0";

#[derive(Clone, Copy, Serialize)]
pub struct Counts {
    pub vertex_count: usize,
    pub edge_count: usize,
    pub face_count: usize,
}

/// Adds the keys of `more` that `object` lacks.
pub fn merged(mut object: Value, more: &Value) -> Value {
    if let (Some(own), Some(more)) = (object.as_object_mut(), more.as_object()) {
        more.iter().for_each(|(key, value)| _ = own.entry(key).or_insert_with(|| value.clone()));
    }
    object
}

pub fn fingerprinted(mut state: Value) -> Value {
    state["semantic_fingerprint"] = json!(Fingerprint::of("cdt state", &state));
    state
}

/// Rounds what has no unit as lengths are rounded.
pub fn plain(vector: DVec3) -> [f64; 3] {
    Unit::Mm.report_point(vector)
}

pub fn tombstone(entity: &Entity) -> Value {
    json!({"persistent_id": entity.id, "type": type_name(entity), "valid": false, "active_context": false, "deleted": true})
}

pub fn asset_identity(definition: &Entity) -> Value {
    let noted = |key: &str| definition.properties.attributes.get(key);
    json!(
        noted("asset_key")
            .map(|key| json!({"asset_key": key, "sha256": noted("sha256"), "native_version": noted("native_version")}))
    )
}

/// A solid's edges are where two of its faces meet, or where one ends.
fn shape_counts(shape: &Shape) -> Counts {
    let mut sides: HashMap<[u32; 2], Vec<u32>> = HashMap::new();
    for (&[a, b, c], face) in shape.mesh().triangles.iter().zip(&shape.surface.face_of) {
        for [from, to] in [[a, b], [b, c], [c, a]] {
            sides.entry([from.min(to), from.max(to)]).or_default().push(*face);
        }
    }
    sides.retain(|_, faces| !matches!(faces[..], [one, other] if one == other));
    let vertex_count = sides.keys().flatten().collect::<HashSet<_>>().len();
    Counts { vertex_count, edge_count: sides.len(), face_count: shape.surface.faces.len() }
}

impl View<'_> {
    /// Looks through containers that hold one container and nothing else.
    fn core(&self, entity: &Arc<Entity>) -> Arc<Entity> {
        match self.members(entity)[..] {
            [only] if !only.is_loose() => self.core(only),
            _ => entity.clone(),
        }
    }

    pub fn counts(&self, entity: &Arc<Entity>) -> Result<Counts> {
        let core = self.core(entity);
        Ok(match &core.body {
            Body::Shape(_) => shape_counts(&*(self.shapes)(&core)?),
            Body::Edge(_) => Counts { vertex_count: 2, edge_count: 1, face_count: self.model.faces_on(&core).len() },
            Body::Face(face) => {
                Counts { vertex_count: core.loose_points().len(), edge_count: face.edges.len(), face_count: 1 }
            }
            _ => {
                let members = self.members(&core);
                let corners: HashSet<_> = members.iter().flat_map(|it| it.loose_points()).map(loose::key).collect();
                let count = |name| members.iter().filter(|member| type_name(member) == name).count();
                Counts { vertex_count: corners.len(), edge_count: count("Edge"), face_count: count("Face") }
            }
        })
    }

    /// As in SketchUp, only a solid has a volume: nothing but faces and edges, with two faces on each edge.
    pub fn volume(&self, entity: &Arc<Entity>) -> Option<f64> {
        let mut uses: HashMap<EntityId, usize> = HashMap::new();
        for member in self.members(&self.core(entity)) {
            match &member.body {
                Body::Face(face) => face.edges.iter().for_each(|edge| *uses.entry(*edge).or_default() += 1),
                Body::Edge(_) => _ = uses.entry(member.id).or_default(),
                _ => return None,
            }
        }
        self.model.volume(entity).filter(|_| uses.values().all(|faces| *faces == 2))
    }

    pub fn manifold(&self, entity: &Arc<Entity>) -> Option<bool> {
        (!entity.is_loose()).then(|| self.volume(entity).is_some())
    }

    /// Covers the geometry in the entity's own frame at every depth, and no ids or properties.
    pub fn geometry_fingerprint(&self, entity: &Entity) -> Fingerprint {
        let Some(holder) = self.model.holder(entity) else {
            let mut points: Vec<_> = entity.loose_points().into_iter().map(loose::key).collect();
            points.sort_unstable();
            let mut bytes = Vec::from_iter(entity.shape().into_iter().flat_map(|shape| shape.layout.0));
            if let Body::Face(face) = &entity.body {
                points.push(loose::key((face.normal() * 1e9).round()));
            }
            bytes.extend(points.as_flattened().iter().flat_map(|bits| bits.to_le_bytes()));
            return Fingerprint::of_bytes("cdt geometry", &bytes);
        };
        if let Some(known) = self.known_geometry.borrow().get(&holder) {
            return *known;
        }
        let placed = |member: &Arc<Entity>| match self.geometry_fingerprint(member) {
            own if member.is_loose() => own.0,
            own => Fingerprint::of("cdt member", &(own, member.placement)).0,
        };
        let mut members: Vec<_> = self.model.children(holder).map(placed).collect();
        members.sort_unstable();
        let whole = Fingerprint::of_bytes("cdt members", members.as_flattened());
        self.known_geometry.borrow_mut().insert(holder, whole);
        whole
    }

    pub fn identity_fingerprint(&self, entity: &Entity) -> Fingerprint {
        Fingerprint::of("cdt identity", &(entity.id, type_name(entity), self.definition_guid(entity)))
    }

    pub fn matrix(&self, placement: DAffine3) -> [f64; 16] {
        columns(placement, self.unit).map(|item| Unit::Mm.report(item, 1))
    }

    /// An instance's definition. A group is its own.
    pub fn definition_of<'e>(&'e self, entity: &'e Arc<Entity>) -> &'e Arc<Entity> {
        self.model.holder(entity).and_then(|holder| self.model.get(holder)).unwrap_or(entity)
    }

    pub fn definition_name(&self, entity: &Arc<Entity>) -> Option<String> {
        match self.definition_of(entity) {
            definition if definition.body == Body::Definition => definition.properties.name.clone(),
            other => (!other.is_loose()).then(|| format!("Group#{}", other.id)),
        }
    }

    pub fn entity_state(&self, entity: &Arc<Entity>) -> Result<Value> {
        let (counts, geometry) = (self.counts(entity)?, self.geometry_fingerprint(entity));
        let (guid, name) = (self.definition_guid(entity), self.definition_name(entity));
        let face = if let Body::Face(face) = &entity.body { Some(face) } else { None };
        let surface =
            json!(face.map(|it| json!({"area": self.unit.report(it.area(), 2), "normal": plain(it.normal())})));
        let edges = face.map(|face| std::collections::BTreeSet::from_iter(&face.edges));
        let (children, volume) = (self.member_ids(entity), self.volume(entity));
        let hierarchy = json!({
            "parent_type": if entity.parent.is_some() { "Sketchup::ComponentDefinition" } else { "Sketchup::Model" },
            "parent_definition_guid": entity.parent.map_or_else(|| self.model_guid.to_owned(), |it| self.guid(it)),
            "child_count": children.len(),
            "child_persistent_ids": children,
            "child_persistent_ids_truncated": false,
            "edge_persistent_ids": edges,
            "definition_name": name,
            "definition_guid": guid,
        });
        let definition = matches!(entity.body, Body::Instance(_)).then(|| {
            let asset = asset_identity(self.definition_of(entity));
            json!({"guid": guid, "name": name, "geometry_fingerprint": geometry, "asset_identity": asset})
        });
        let state = json!({
            "persistent_id": entity.id,
            "type": type_name(entity),
            "valid": true,
            "deleted": false,
            "active_context": self.is_active(entity),
            "bounds": BoundsState::new(self.bounds(entity)?, self.unit),
            "geometry": counts,
            "surface": surface,
            "area": surface["area"],
            "normal": surface["normal"],
            "tag": entity.properties.tag.as_deref().unwrap_or(DEFAULT_TAG),
            "material": entity.properties.material,
            "back_material": entity.properties.back_material,
            "manifold": (!entity.is_loose()).then_some(volume.is_some()),
            "volume": volume.map(|volume| self.unit.report(volume, 3)),
            "transformation": (!entity.is_loose()).then(|| self.matrix(entity.placement)),
            "hierarchy": hierarchy,
            "definition": definition,
            "identity_fingerprint": self.identity_fingerprint(entity),
            "geometry_fingerprint": geometry,
            "semantic_fingerprint": self.model.fingerprint_of(entity),
        });
        Ok(merged(state, &json!(counts)))
    }

    /// Always in inches.
    pub fn brief(&self, entity: &Arc<Entity>) -> Value {
        let (name, inch) = (entity.properties.name.as_deref().unwrap_or_default(), Unit::In);
        let own = match &entity.body {
            Body::Edge([start, end]) => {
                let length = inch.report(start.distance(*end), 1);
                json!({"start": inch.report_point(*start), "end": inch.report_point(*end), "length": length})
            }
            Body::Face(face) => json!({"area": inch.report(face.area(), 2), "normal": plain(face.normal())}),
            Body::Instance(_) => json!({"name": name, "definition_name": self.definition_name(entity)}),
            _ => json!({"name": name, "entity_count": self.members(entity).len()}),
        };
        let common = json!({
            "persistent_id": entity.id,
            "type": type_name(entity),
            "valid": true,
            "hidden": entity.properties.hidden,
            "tag": entity.properties.tag.as_deref().unwrap_or(DEFAULT_TAG),
        });
        merged(common, &own)
    }

    pub fn material_state(&self, name: &str) -> Result<Value> {
        let material = (self.model.tables().materials.get(name))
            .ok_or_else(|| failure("material_not_found", format!("there is no material {name:?}")))?;
        let texture = material.texture.as_ref();
        Ok(json!({
            "material": name,
            "color": material.color.or(texture.map(|it| it.mean_color)).unwrap_or_default(),
            "texture_filename": texture.and_then(|it| it.file.rsplit('/').next()),
            "texture_width": texture.map(|it| self.unit.report(it.width, 1)),
            "texture_height": texture.map(|it| self.unit.report(it.height, 1)),
            "texture_image_width": texture.map(|it| it.pixels[0]),
            "texture_image_height": texture.map(|it| it.pixels[1]),
            "semantic_fingerprint": Fingerprint::of("cdt material", &(name, material)),
        }))
    }

    pub fn camera(&self) -> Camera {
        self.camera.unwrap_or_default()
    }

    pub fn camera_fingerprint(&self) -> Fingerprint {
        Fingerprint::of("cdt camera", &self.camera())
    }

    /// The keys without a prefix stay in inches. As in SketchUp, `up` is square to the line of sight.
    pub fn camera_state(&self) -> Value {
        let Camera { eye, target, up, fov } = self.camera();
        let mut state = json!({"semantic_fingerprint": self.camera_fingerprint()});
        for (prefix, unit) in [("", Unit::In), ("camera_", self.unit)] {
            state[format!("{prefix}eye")] = json!(unit.report_point(eye));
            state[format!("{prefix}target")] = json!(unit.report_point(target));
            state[format!("{prefix}up")] = json!(plain(up.reject_from(target - eye).normalize_or_zero()));
            state[format!("{prefix}fov")] = json!(fov);
            state[format!("{prefix}perspective")] = json!(true);
        }
        state
    }
}
