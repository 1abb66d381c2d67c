//! Queries about loose faces and edges.

use std::sync::Arc;

use schemars::JsonSchema;
use semloop_contracts::{Body, Bounds, EntityId, ErrorKind, Result, Unit};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Paging, View, queries::Question};
use crate::{
    model::{Entity, Tally, integrity},
    request::Target,
};

/// All that is joined to a face or an edge, or the members of a group or instance.
#[derive(Deserialize, JsonSchema)]
pub(super) struct QueryTopology {
    target: Target,
    #[serde(flatten)]
    paging: Paging,
}

impl Question for QueryTopology {
    fn example() -> Value {
        json!({"target": "lid"})
    }
}

impl Call for QueryTopology {
    const NAME: &'static str = "query_topology";

    fn run(self, view: &mut View) -> Result<Value> {
        let state = view.refresh()?;
        let (model, entity) = (&state.model, state.model.find(&self.target)?);
        let mut members: Vec<Arc<Entity>> = match model.holder(entity) {
            Some(holder) => model.children(holder).cloned().collect(),
            None if entity.is_loose() => model.connected(std::slice::from_ref(entity)).into_values().collect(),
            None => {
                return Err(ErrorKind::UnsupportedObjectType
                    .because(format!("{entity} is a {}, and has no loose faces or edges", entity.kind()))
                    .with_hint("`to_faces` turns a solid into a group of them."));
            }
        };
        members.sort_by_key(|member| matches!(member.body, Body::Edge(_)));
        let tally = Tally::of(&members);
        let (connected, next) = self.paging.by_offset(&members, |member| describe(member, view.unit))?;
        Ok(json!({
            "persistent_id": entity.id,
            "kind": entity.kind(),
            "closure_fingerprint": entity.is_loose().then(|| model.closure_fingerprint(entity)),
            "vertex_count": tally.vertices,
            "edge_count": tally.edges,
            "face_count": tally.faces,
            "loop_count": tally.loops,
            "manifold": tally.is_closed,
            "connected_count": members.len(),
            "connected": connected,
            "next_cursor": next,
        }))
    }
}

/// Enough to tell a face or an edge from the others.
fn describe(entity: &Entity, unit: Unit) -> Value {
    let mut row = json!({"persistent_id": entity.id, "kind": entity.kind()});
    match &entity.body {
        Body::Edge(ends) => [row["start"], row["end"]] = ends.map(|end| json!(unit.report_point(end))),
        Body::Face(face) => {
            row["area"] = json!(unit.report(face.area(), 2));
            row["normal"] = json!(Unit::Mm.report_point(face.normal()));
            row["center"] = json!(Bounds::of(entity.loose_points()).map(|it| unit.report_point(it.center())));
        }
        _ => {}
    }
    row
}

/// Broken edges and placements, tagged loose geometry, and unused definitions and materials, in every context.
#[derive(Deserialize, JsonSchema)]
pub(super) struct IntegrityReport {}

impl Question for IntegrityReport {}

impl Call for IntegrityReport {
    const NAME: &'static str = "integrity_report";

    fn run(self, view: &mut View) -> Result<Value> {
        let report = integrity::report(&view.refresh()?.model);
        let ids = |ids: &[EntityId]| json!({"count": ids.len(), "ids": ids[..ids.len().min(50)]});
        let names = &report.unused_materials;
        Ok(json!({
            "scanned_entities": report.scanned_entities,
            "entity_counts": report.entity_counts,
            "issue_count": report.issue_count(),
            "degenerate_edges": ids(&report.degenerate_edges),
            "non_manifold_edges": ids(&report.non_manifold_edges),
            "tagged_loose": ids(&report.tagged_loose),
            "invalid_transforms": ids(&report.invalid_transforms),
            "unused_definitions": ids(&report.unused_definitions),
            "unused_materials": {"count": names.len(), "names": names[..names.len().min(20)]},
        }))
    }
}
