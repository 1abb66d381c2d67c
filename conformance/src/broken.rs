//! Providers that are wrong on purpose, to show that the scenarios notice.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use semloop_builtin::Builtin;
use semloop_contracts::{
    Body, BooleanOp, Changes, Descriptor, Edge, EntityFacts, EntityId, HostOp, Measures, Properties, Provider, Result,
    Shape, ShapeSource, Solid, Stop,
};

/// One way of being wrong. It is [`Builtin`] in every other.
#[derive(Clone, Copy)]
pub enum Flaw {
    /// Alters each operation before it is applied.
    Operation(fn(&mut HostOp)),
    /// Alters each solid that is made or used as a tool.
    Solid(fn(&mut Solid)),
    /// Applies other operations in place of each, and can look at the model to choose them.
    Substitute(fn(&HostOp, &mut Builtin) -> Result<Vec<HostOp>>),
    /// Alters the figures in every report alike, so that no two readings disagree.
    Figures(fn(&mut Measures)),
    /// Alters the geometry that it hands over.
    Geometry(fn(&mut Shape)),
    /// Alters the result of a rescan.
    Scan(fn(&mut Vec<EntityFacts>)),
    /// Alters what it declares.
    Declaration(fn(&mut Descriptor)),
    /// Hides the first entity whenever it makes the second, and leaves that out of its changes.
    UnreportedChange,
    AbortCommits,
    CommitAborts,
    LoadForgets,
    /// Keeps the entities of the last document.
    LoadKeeps,
}

/// Every broken provider, by name.
pub const FLAWS: &[(&str, Flaw)] = &[
    ("swapped_operands", Flaw::Substitute(swap_operands)),
    (
        "cut_keeps_the_overlap",
        Flaw::Operation(|operation| replace(operation, BooleanOp::Difference, BooleanOp::Intersect)),
    ),
    ("intersection_cuts", Flaw::Operation(|operation| replace(operation, BooleanOp::Intersect, BooleanOp::Difference))),
    (
        "wrong_unit",
        Flaw::Solid(|solid| {
            if let Solid::Box { size, .. } = solid {
                *size *= 10.0
            }
        }),
    ),
    ("mirrored_rotation", Flaw::Operation(reverse_rotation)),
    ("holes_too_wide", Flaw::Operation(|operation| change_drills(operation, |_, radius| *radius *= 1.02))),
    ("holes_too_narrow", Flaw::Operation(|operation| change_drills(operation, |_, radius| *radius *= 0.98))),
    ("holes_out_of_place", Flaw::Operation(|operation| change_drills(operation, |origin, _| origin.x += 0.1))),
    ("last_tool_is_dropped", Flaw::Operation(drop_last_tool)),
    (
        "taper_is_ignored",
        Flaw::Solid(|solid| {
            if let Solid::Extrusion { taper, .. } = solid {
                *taper = 0.0
            }
        }),
    ),
    ("profile_holes_are_filled", Flaw::Solid(fill_profile_holes)),
    ("arcs_become_chords", Flaw::Solid(straighten_arcs)),
    (
        "revolves_backwards",
        Flaw::Solid(|solid| {
            if let Solid::Revolution { axis, .. } = solid {
                *axis = -*axis
            }
        }),
    ),
    ("lost_property", Flaw::Operation(lose_material)),
    ("copies_lose_their_tag", Flaw::Substitute(|it, host| copy_without(it, host, |lost| lost.tag = None))),
    (
        "copies_cast_shadows_again",
        Flaw::Substitute(|it, host| copy_without(it, host, |lost| lost.casts_no_shadows = false)),
    ),
    (
        "containers_lose_their_material",
        Flaw::Operation(|operation| {
            if let HostOp::Put { facts } = operation {
                facts.properties.material = None
            }
        }),
    ),
    ("copies_lie_on_their_source", Flaw::Substitute(copy_in_place)),
    (
        "delete_does_nothing",
        Flaw::Substitute(|operation, _| Ok(unless(matches!(operation, HostOp::Delete { .. }), operation))),
    ),
    (
        "restore_does_nothing",
        Flaw::Substitute(|operation, _| Ok(unless(matches!(operation, HostOp::Restore { .. }), operation))),
    ),
    ("lying_volume", Flaw::Figures(|measures| measures.volume = measures.volume.map(|volume| volume * 1.0001))),
    ("negative_volume", Flaw::Figures(|measures| measures.volume = measures.volume.map(|_| -1.0))),
    ("lying_area", Flaw::Figures(|measures| measures.area *= 1.0001)),
    ("loose_bounds", Flaw::Figures(|measures| measures.bounds = measures.bounds.grown(0.01))),
    ("always_one_solid", Flaw::Figures(|measures| measures.solids = measures.solids.min(1))),
    (
        "error_bound_too_wide",
        Flaw::Figures(|measures| measures.accuracy.volume += 0.01 * measures.volume.unwrap_or(0.0)),
    ),
    ("overstated_accuracy", Flaw::Figures(|measures| measures.accuracy = Default::default())),
    ("geometry_is_not_what_was_measured", Flaw::Geometry(|shape| shape.surface.mesh.points[0].x += 0.001)),
    ("empty_scan", Flaw::Scan(Vec::clear)),
    ("facets_declared_exact", Flaw::Declaration(|descriptor| descriptor.exact = true)),
    ("tolerance_that_hides_changes", Flaw::Declaration(|descriptor| descriptor.tolerance = 1.0)),
    ("unreported_change", Flaw::UnreportedChange),
    ("false_abort", Flaw::AbortCommits),
    ("false_commit", Flaw::CommitAborts),
    ("load_forgets", Flaw::LoadForgets),
    ("load_keeps_the_last_document", Flaw::LoadKeeps),
];

fn unless(is_dropped: bool, operation: &HostOp) -> Vec<HostOp> {
    if is_dropped { Vec::new() } else { vec![operation.clone()] }
}

fn replace(host_op: &mut HostOp, from: BooleanOp, to: BooleanOp) {
    if let HostOp::Combine { operation, .. } | HostOp::CombineWith { operation, .. } = host_op
        && *operation == from
    {
        *operation = to;
    }
}

/// Leaves the target with the shape of the tool less the target.
fn swap_operands(host_op: &HostOp, host: &mut Builtin) -> Result<Vec<HostOp>> {
    let HostOp::CombineWith { target, operation: operation @ BooleanOp::Difference, tool } = *host_op else {
        return Ok(vec![host_op.clone()]);
    };
    let (placement, spare) = (placement_of(target, host)?, EntityId(u32::MAX));
    Ok(vec![
        HostOp::Copy { source: target, id: spare, placement },
        HostOp::CombineWith { target, operation: BooleanOp::Union, tool },
        HostOp::CombineWith { target, operation, tool: spare },
        HostOp::Delete { id: spare },
    ])
}

fn placement_of(id: EntityId, host: &mut Builtin) -> Result<DAffine3> {
    Ok(host.read(&[id])?.first().map_or(DAffine3::IDENTITY, |facts| facts.placement))
}

fn reverse_rotation(operation: &mut HostOp) {
    if let HostOp::Place { placement, .. } = operation {
        placement.matrix3 = placement.matrix3.transpose();
    }
}

fn change_drills(operation: &mut HostOp, change: fn(&mut DVec3, &mut f64)) {
    let HostOp::Combine { operation: BooleanOp::Difference, tools, .. } = operation else { return };
    for tool in tools {
        if let Solid::Cylinder { origin, radius, .. } = tool {
            change(origin, radius);
        }
    }
}

fn drop_last_tool(operation: &mut HostOp) {
    if let HostOp::Combine { tools, .. } = operation {
        tools.truncate(tools.len().max(2) - 1);
    }
}

fn fill_profile_holes(solid: &mut Solid) {
    if let Solid::Extrusion { profile, .. } = solid {
        profile.holes.clear();
    }
}

fn straighten_arcs(solid: &mut Solid) {
    let Solid::Extrusion { profile, .. } = solid else { return };
    if profile.outline.0.len() > 2 {
        for edge in &mut profile.outline.0 {
            let (Edge::Line { from } | Edge::Arc { from, .. }) = *edge;
            *edge = Edge::Line { from };
        }
    }
}

fn lose_material(operation: &mut HostOp) {
    if let HostOp::SetProperties { properties, .. } = operation {
        properties.material = None;
    }
}

fn copy_without(operation: &HostOp, host: &mut Builtin, lose: fn(&mut Properties)) -> Result<Vec<HostOp>> {
    let mut operations = vec![operation.clone()];
    if let HostOp::Copy { source, id, .. } = *operation
        && let Some(EntityFacts { mut properties, .. }) = host.read(&[source])?.pop()
    {
        lose(&mut properties);
        operations.push(HostOp::SetProperties { id, properties });
    }
    Ok(operations)
}

fn copy_in_place(operation: &HostOp, host: &mut Builtin) -> Result<Vec<HostOp>> {
    let mut operation = operation.clone();
    if let HostOp::Copy { source, placement, .. } = &mut operation {
        *placement = placement_of(*source, host)?;
    }
    Ok(vec![operation])
}

pub struct Broken {
    host: Builtin,
    flaw: Flaw,
    /// What it changed and will not report.
    secret: Option<EntityId>,
}

impl Broken {
    pub fn new(flaw: Flaw) -> Self {
        Self { host: Builtin::default(), flaw, secret: None }
    }

    fn distort(&mut self, mut operation: HostOp) -> Result<Vec<HostOp>> {
        match (self.flaw, &mut operation) {
            (Flaw::Operation(change), operation) => change(operation),
            (Flaw::Solid(change), HostOp::Create { solid, .. }) => change(solid),
            (Flaw::Solid(change), HostOp::Combine { tools, .. }) => tools.iter_mut().for_each(change),
            (Flaw::Substitute(choose), operation) => return choose(operation, &mut self.host),
            (Flaw::UnreportedChange, HostOp::Create { id: EntityId(2), .. }) => {
                if let Some(EntityFacts { id, properties, .. }) = self.host.read(&[EntityId(1)])?.pop() {
                    self.secret = Some(id);
                    let properties = Properties { hidden: true, ..properties };
                    return Ok(vec![operation, HostOp::SetProperties { id, properties }]);
                }
            }
            _ => {}
        }
        Ok(vec![operation])
    }

    fn report(&self, mut all: Vec<EntityFacts>) -> Vec<EntityFacts> {
        for facts in &mut all {
            if let (Flaw::Figures(change), Body::Shape(shape)) = (self.flaw, &mut facts.body) {
                change(&mut shape.measures);
            }
        }
        all
    }
}

impl Provider for Broken {
    fn descriptor(&self) -> Descriptor {
        let mut descriptor = self.host.descriptor();
        if let Flaw::Declaration(change) = self.flaw {
            change(&mut descriptor);
        }
        descriptor
    }

    fn load(&mut self, entities: &mut dyn Iterator<Item = &EntityFacts>, shapes: Arc<dyn ShapeSource>) -> Result<()> {
        match self.flaw {
            Flaw::LoadForgets => self.host.load(&mut std::iter::empty(), shapes),
            Flaw::LoadKeeps if !self.host.read(&[EntityId(1)])?.is_empty() => Ok(()),
            _ => self.host.load(entities, shapes),
        }
    }

    fn begin(&mut self, label: &str) -> Result<()> {
        self.host.begin(label)
    }

    fn apply(&mut self, operations: &[HostOp], stop: &Stop) -> Result<()> {
        operations.iter().try_for_each(|operation| {
            let distorted = self.distort(operation.clone())?;
            self.host.apply(&distorted, stop)
        })
    }

    fn changes(&mut self) -> Result<Changes> {
        let (Changes { mut present, absent }, secret) = (self.host.changes()?, self.secret.take());
        present.retain(|facts| Some(facts.id) != secret);
        Ok(Changes { present: self.report(present), absent })
    }

    fn commit(&mut self) -> Result<()> {
        if matches!(self.flaw, Flaw::CommitAborts) { self.host.abort() } else { self.host.commit() }
    }

    fn abort(&mut self) -> Result<()> {
        if matches!(self.flaw, Flaw::AbortCommits) { self.host.commit() } else { self.host.abort() }
    }

    fn read(&mut self, ids: &[EntityId]) -> Result<Vec<EntityFacts>> {
        self.host.read(ids).map(|all| self.report(all))
    }

    fn scan(&mut self) -> Result<Vec<EntityFacts>> {
        let mut all = self.host.scan()?;
        if let Flaw::Scan(change) = self.flaw {
            change(&mut all);
        }
        Ok(self.report(all))
    }

    fn shape(&mut self, id: EntityId) -> Result<Arc<Shape>> {
        let mut shape = self.host.shape(id)?;
        if let Flaw::Geometry(change) = self.flaw {
            change(Arc::make_mut(&mut shape));
        }
        Ok(shape)
    }
}
