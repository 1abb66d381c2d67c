//! One revision as the page draws it: the entities, the parts in sight, and the meshes that those share.

use std::{collections::HashMap, sync::Arc};

use semloop_contracts::{Body, ErrorKind, Fingerprint, Result};
use semloop_engine::{
    model::{Model, Occurrence},
    scenery::{Contrast, Scenery, rough_bounds},
    store::Document,
};
use semloop_geometry::render::{self, Colour, Shading, Vertex};
use serde_json::{Value, json};

use crate::packet::Packet;

/// An answer takes no further mesh once it has this many, so that the page can draw while the rest load.
const TRIANGLES_IN_AN_ANSWER: usize = 500_000;

/// What became of a part. The page knows these numbers.
#[derive(Clone, Copy)]
enum Fate {
    Same = 0,
    Touched = 1,
    Come = 2,
    Gone = 3,
}

pub struct Scene {
    now: Scenery,
    contrast: Option<Contrast>,
    /// Each mesh's key, and the position of a part that has it.
    meshes: Vec<(Fingerprint, usize)>,
    /// For each part, a position in `meshes`.
    mesh_of: Vec<u32>,
}

impl Scene {
    pub fn new(model: &Model, earlier: Option<&Model>) -> Result<Self> {
        let (now, contrast) = match earlier {
            Some(earlier) => Scenery::between(earlier, model, None).map(|(now, contrast)| (now, Some(contrast)))?,
            None => (Scenery::of(model, None)?, None),
        };
        let mut scene = Self { now, contrast, meshes: Vec::new(), mesh_of: Vec::new() };
        let (mut meshes, mut mesh_of, mut numbers, mut drawings) =
            (Vec::new(), Vec::new(), HashMap::new(), HashMap::new());
        for (position, (scenery, at)) in scene.parts().enumerate() {
            let key = match (&at.drawing, at.key()) {
                // The ids and colours of a drawing's faces are in its mesh.
                (Some(drawing), _) => *drawings.entry(Arc::as_ptr(drawing)).or_insert_with(|| {
                    Fingerprint::of("mesh", &(drawing.key, &drawing.shape.surface, scenery.loose(drawing).sides))
                }),
                (None, key) => key.ok_or_else(|| ErrorKind::InternalError.because("a part has no shape"))?.0,
            };
            mesh_of.push(*numbers.entry(key).or_insert_with(|| {
                meshes.push((key, position));
                meshes.len() as u32 - 1
            }));
        }
        (scene.meshes, scene.mesh_of) = (meshes, mesh_of);
        Ok(scene)
    }

    pub fn model(&self) -> &Model {
        &self.now.model
    }

    fn count(&self) -> usize {
        self.now.parts.len() + self.contrast.as_ref().map_or(0, |contrast| contrast.gone.parts.len())
    }

    /// Those that are gone come last.
    fn part(&self, position: usize) -> (&Scenery, &Occurrence) {
        match (&self.contrast, position.checked_sub(self.now.parts.len())) {
            (Some(Contrast { gone, .. }), Some(position)) => (gone, &gone.parts[position]),
            _ => (&self.now, &self.now.parts[position]),
        }
    }

    fn parts(&self) -> impl Iterator<Item = (&Scenery, &Occurrence)> {
        (0..self.count()).map(|position| self.part(position))
    }

    fn fate(&self, position: usize) -> Fate {
        match &self.contrast {
            Some(_) if position >= self.now.parts.len() => Fate::Gone,
            Some(contrast) if contrast.come.contains(&position) => Fate::Come,
            Some(contrast) if contrast.touched.contains(&position) => Fate::Touched,
            _ => Fate::Same,
        }
    }

    pub fn pack(&self) -> Vec<u8> {
        let parts = || self.parts().map(|(_, at)| at);
        let look = |(position, (scenery, at)): (usize, (&Scenery, &Occurrence))| {
            let [red, green, blue] = scenery.colour(at).unwrap_or(render::tint(self.mesh_of[position] as usize));
            [red, green, blue, self.fate(position) as u8]
        };
        let corners = |at| rough_bounds(at).map_or([[0.0; 3]; 2], |bounds| [bounds.min, bounds.max].map(Into::into));
        let route = |at: &Occurrence| {
            let own = Some(&at.entity.id).filter(|_| !at.entity.is_loose());
            at.path.iter().chain(own).map(|id| id.0).chain([0]).collect::<Vec<_>>()
        };
        let mut packet = Packet::default();
        let header = json!({
            "entities": self.entities(),
            "keys": self.meshes.iter().map(|(key, _)| format!("{key:.24}")).collect::<Value>(),
            "meshOf": packet.add(self.mesh_of.iter().map(|mesh| mesh.to_le_bytes())),
            "placements": packet.add(parts().flat_map(|at| at.placement.to_cols_array()).map(f64::to_le_bytes)),
            "bounds": packet.add(parts().flat_map(corners).flatten().map(f64::to_le_bytes)),
            "looks": packet.add(self.parts().enumerate().map(look)),
            // The ids that lead to each part, ended by a zero. The loose geometry at the top has none.
            "routes": packet.add(parts().flat_map(route).map(u32::to_le_bytes)),
        });
        packet.finish(&header)
    }

    /// For each: its id, parent, kind, name, whether it is hidden, and the definition that it shows.
    fn entities(&self) -> Value {
        let shown = |body: &Body| if let Body::Instance(definition) = body { Some(*definition) } else { None };
        (self.model().iter())
            .map(|it| json!([it.id, it.parent, it.kind(), it.properties.name, it.properties.hidden, shown(&it.body)]))
            .collect()
    }

    /// The first of the wanted meshes, and as many more as fit.
    pub fn pack_meshes(&self, wanted: &[usize], document: &Document) -> Result<Vec<u8>> {
        let (mut packet, mut header, mut triangles) = (Packet::default(), Vec::new(), 0);
        for number in wanted {
            let missing = || ErrorKind::ObjectNotFound.because(format!("the scene has no mesh {number}"));
            let (scenery, at) = self.part(self.meshes.get(*number).ok_or_else(missing)?.1);
            let shape = at.shape(&mut |entity| document.shape_of(entity))?;
            let shading = Shading::new(&shape, at.drawing.as_ref().map(|drawing| scenery.loose(drawing)).as_ref());
            header.push(json!({
                "center": shading.center,
                "closed": shading.closed,
                "vertices": packet.add(shading.vertices.iter().flat_map(words)),
                "indices": packet.add(
                    (shading.triangles.as_flattened().iter().chain(shading.lines.as_flattened())).map(|it| it.to_le_bytes())
                ),
                "triangles": shading.triangles.len(),
                "lines": shading.lines.len(),
            }));
            triangles += shading.triangles.len();
            if triangles >= TRIANGLES_IN_AN_ANSWER {
                break;
            }
        }
        Ok(packet.finish(&header.into()))
    }
}

/// A vertex as the page's shaders read it. A side's fourth byte says whether it has a colour of its own.
fn words(Vertex { position, normal, deviation, sides, face_id }: &Vertex) -> [[u8; 4]; 8] {
    let [x, y, z, deviation] = [position.x, position.y, position.z, *deviation].map(f32::to_le_bytes);
    let [front, back] =
        sides.map(|side: Option<Colour>| side.map_or([0; 4], |[red, green, blue]| [red, green, blue, 255]));
    [x, y, z, deviation, [normal.x, normal.y, normal.z, 0].map(i8::cast_unsigned), front, back, face_id.to_le_bytes()]
}
