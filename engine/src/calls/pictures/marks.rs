//! Which parts of a picture are highlighted, and what their labels say.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{Body, EntityId, ErrorKind, Result};
use semloop_geometry::render::{self, Highlight, Label};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::{
    model::Entity,
    request::{Scale, Target, decode, schema::schema_of},
    scenery::Scenery,
    selector::{EdgeSelector, FaceSelector, Topology},
    store::Document,
    wording,
};

const LONGEST_LABEL: usize = 28;

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Mark {
    // The selectors' schemas are long, and would be in the list of tools twice.
    Picked { target: Target, faces: Option<Map<String, Value>>, edges: Option<Map<String, Value>> },
    // Last, since any value decodes as a target.
    Whole(Target),
}

fn selector<T: DeserializeOwned + JsonSchema>(given: Option<&Map<String, Value>>, key: &str) -> Result<Option<T>> {
    given.map(|keys| decode(&mut Value::Object(keys.clone()), &schema_of::<T>(), key)).transpose()
}

impl Mark {
    fn target(&self) -> &Target {
        let (Self::Whole(target) | Self::Picked { target, .. }) = self;
        target
    }

    /// With its edges in the shape's own frame.
    fn pick(&self, entity: &Arc<Entity>, document: &Document, scale: Scale) -> Result<Highlight> {
        let (faces, edges) = match self {
            Self::Picked { faces, edges, .. } if faces.is_some() || edges.is_some() => (faces.as_ref(), edges.as_ref()),
            _ => return Ok(Highlight { whole: true, ..Highlight::default() }),
        };
        let (faces, edges) = (selector::<FaceSelector>(faces, "faces")?, selector::<EdgeSelector>(edges, "edges")?);
        if entity.shape().is_none() {
            return Err(ErrorKind::UnsupportedObjectType
                .because(format!("{entity} is not a solid or a mesh"))
                .with_hint("Highlight it whole, or give one of its members."));
        }
        let topology = Topology::new(entity.clone(), &*document.shape_of(entity)?);
        let faces = faces.map(|faces| faces.choose(&topology, scale, scale)).transpose()?.unwrap_or_default();
        let edges = edges.map(|edges| edges.pick(&topology, scale)).transpose()?.unwrap_or_default();
        let edges = edges.iter().flat_map(|at| &topology.edges()[*at].sections).map(|section| section.ends);
        Ok(Highlight { whole: false, faces: topology.host_faces(&faces).into_iter().collect(), edges: edges.collect() })
    }
}

pub(super) fn highlights(
    marks: &[Mark],
    scenery: &Scenery,
    document: &Document,
    scale: Scale,
) -> Result<HashMap<usize, Highlight>> {
    let mut all = HashMap::<usize, Highlight>::new();
    if marks.is_empty() {
        return Ok(all);
    }

    let positions: HashMap<_, _> =
        scenery.parts.iter().enumerate().flat_map(|(at, it)| [(it.route(), at), (it.whole_route(), at)]).collect();
    for mark in marks {
        let entity = scenery.model.find(mark.target())?;
        let (picked, mut is_shown) = (mark.pick(entity, document, scale)?, false);
        for place in Scenery::of(&scenery.model, Some(&[entity.id.into()]))?.parts {
            // A loose face or edge is a piece of its container's drawing.
            let container = || positions.get(&place.path).filter(|_| entity.is_loose());
            let Some(&position) = positions.get(&place.whole_route()).or_else(container) else { continue };
            let marked = all.entry(position).or_default();
            let placed = |ends: &[DVec3; 2]| ends.map(|end| place.placement.transform_point3(end));
            match (&entity.body, &scenery.parts[position].drawing) {
                (Body::Face(_), Some(drawing)) => {
                    let faces = (0..).zip(&drawing.shape.surface.faces);
                    marked.faces.extend(faces.filter(|(_, face)| face.id == entity.id.0).map(|(index, _)| index));
                }
                (Body::Edge(ends), _) => marked.edges.push(placed(ends)),
                (_, Some(drawing)) if drawing.shape.mesh().triangles.is_empty() => {
                    marked.edges.extend(drawing.lines.iter().map(placed));
                }
                _ => {
                    marked.whole |= picked.whole;
                    marked.faces.extend(&picked.faces);
                    marked.edges.extend(picked.edges.iter().map(placed));
                }
            }
            is_shown = true;
        }
        if !is_shown {
            return Err(ErrorKind::InvalidArgument
                .because(format!("{entity} cannot be highlighted, since it is not in the picture"))
                .with_hint("It is hidden, empty, or not among the `targets`."));
        }
    }
    Ok(all)
}

/// A label for each named entity that has parts in sight, and for each part that has no name at all.
pub(super) fn labels(scenery: &Scenery) -> Vec<(EntityId, Label)> {
    let mut labels = BTreeMap::new();
    for (position, at) in scenery.parts.iter().enumerate() {
        let (route, name) = scenery.namesake(at);
        let id = route.last().copied().unwrap_or(at.entity.id);
        let text = || {
            let written = name.map(|name| wording::excerpt(name, LONGEST_LABEL)).filter(|it| render::can_write(it));
            written.unwrap_or_else(|| format!("#{id}"))
        };
        labels.entry(route).or_insert_with(|| (id, Label { text: text(), items: Vec::new() })).1.items.push(position);
    }
    labels.into_values().collect()
}
