//! What is untidy or broken in a model, in every context.

use std::collections::{BTreeMap, HashMap, HashSet};

use semloop_contracts::{Body, EntityId};

use super::{Entity, Model};

/// A millionth of an inch. Only a host can make an edge this short.
pub const DEGENERATE_MM: f64 = 2.54e-5;

/// The tags that mean "no tag".
const DEFAULT_TAGS: [&str; 2] = ["Layer0", "Untagged"];

/// Each list is in order of id or name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub scanned_entities: usize,
    /// By the name of the kind.
    pub entity_counts: BTreeMap<String, usize>,
    /// Edges with no length and no faces.
    pub degenerate_edges: Vec<EntityId>,
    /// Edges with more than two faces.
    pub non_manifold_edges: Vec<EntityId>,
    /// Faces and edges that have a tag, which belongs on their group.
    pub tagged_loose: Vec<EntityId>,
    /// Entities whose placement flattens them.
    pub invalid_transforms: Vec<EntityId>,
    pub unused_definitions: Vec<EntityId>,
    pub unused_materials: Vec<String>,
}

impl Report {
    pub fn issue_count(&self) -> usize {
        let Self { degenerate_edges, non_manifold_edges, tagged_loose, invalid_transforms, unused_definitions, .. } =
            self;
        let lists = [degenerate_edges, non_manifold_edges, tagged_loose, invalid_transforms, unused_definitions];
        lists.into_iter().map(Vec::len).sum::<usize>() + self.unused_materials.len()
    }
}

pub fn report(model: &Model) -> Report {
    let mut faces_on: HashMap<EntityId, usize> = HashMap::new();
    let mut entity_counts = BTreeMap::new();
    for entity in model.iter() {
        *entity_counts.entry(entity.kind().to_string()).or_default() += 1;
        if let Body::Face(face) = &entity.body {
            face.edges.iter().for_each(|edge| *faces_on.entry(*edge).or_default() += 1);
        }
    }
    let those = |is: &dyn Fn(&Entity) -> bool| model.iter().filter(|it| is(it)).map(|it| it.id).collect();
    let has_tag = |it: &Entity| it.properties.tag.as_deref().is_some_and(|tag| !DEFAULT_TAGS.contains(&tag));
    let worn: HashSet<_> =
        model.iter().flat_map(|it| it.properties.material.iter().chain(&it.properties.back_material)).collect();
    Report {
        scanned_entities: model.len(),
        entity_counts,
        degenerate_edges: those(&|it| has_no_length(it) && !faces_on.contains_key(&it.id)),
        non_manifold_edges: those(&|it| faces_on.get(&it.id).is_some_and(|faces| *faces > 2)),
        tagged_loose: those(&|it| it.is_loose() && has_tag(it)),
        invalid_transforms: those(&is_flattened),
        unused_definitions: those(&|it| it.body == Body::Definition && model.instances(it.id).next().is_none()),
        unused_materials: model.tables().materials.keys().filter(|name| !worn.contains(name)).cloned().collect(),
    }
}

pub(crate) fn has_no_length(entity: &Entity) -> bool {
    matches!(entity.body, Body::Edge([from, to]) if from.distance(to) <= DEGENERATE_MM)
}

fn is_flattened(entity: &Entity) -> bool {
    let linear = entity.placement.matrix3;
    linear.determinant().abs() <= 1e-12 * linear.x_axis.length() * linear.y_axis.length() * linear.z_axis.length()
}
