//! Moves the faces of a tool that are flush with the target to its safe side, by the least that does it.
//!
//! Left where rounding put them, such faces give skins and cracks that no volume shows.

use std::collections::BTreeMap;

use glam::{DMat3, DVec3};
use semloop_contracts::{BooleanOp, FacedMesh, Mesh, Result, Surface};

use crate::{
    job::Job,
    topology,
    triangle::{Facing, PARALLEL, Triangle},
};

/// How much a face that need not move resists, against one that must.
const FREE_WEIGHT: f64 = 1e-3;
/// Keeps a point from sliding far along faces that are nearly parallel.
const DAMPING: f64 = 1e-6;
const PROJECTION_ROUNDS: usize = 100;

/// One way to nudge.
#[derive(Clone, Copy)]
pub struct Manner {
    /// How far past the target's face to go, as a share of the largest coordinate.
    clearance: f64,
    /// Whether to shave the target's flush faces too, rather than keep clear of them where the boolean allows.
    is_firm: bool,
}

impl Manner {
    /// Just above rounding, and too little for the kernel to keep as an edge.
    pub const GENTLE: Self = Self { clearance: 1e-13, is_firm: false };
    pub const FALLBACKS: [Self; 2] =
        [Self { clearance: 2e-12, is_firm: true }, Self { clearance: 3e-11, is_firm: true }];
}

/// Where a face must get to, as heights along its normal.
#[derive(Clone, Copy, Default)]
struct Demand {
    above: Option<f64>,
    below: Option<f64>,
}

/// A move along a face's normal, which may be exceeded in the direction of `sense`.
#[derive(Clone, Copy)]
struct Shift {
    height: f64,
    sense: f64,
}

impl Demand {
    /// A face that is asked to go both ways goes the one that leaves no skin: that of more tool, or of less kept.
    fn shift(self, operation: BooleanOp, clearance: f64) -> Option<Shift> {
        let outwards = self.above.map(|height| Shift { height: height + clearance, sense: 1.0 });
        let inwards = self.below.map(|height| Shift { height: height - clearance, sense: -1.0 });
        if operation == BooleanOp::Intersect { inwards.or(outwards) } else { outwards.or(inwards) }
    }
}

/// The points of `tool` that must move, and by how much.
pub fn moves(
    target: &Mesh,
    operation: BooleanOp,
    tool: &FacedMesh,
    manner: Manner,
    job: &Job,
) -> Result<Vec<(usize, DVec3)>> {
    let demands = demands(target, operation, tool, manner, job)?;
    if demands.is_empty() {
        return Ok(Vec::new());
    }
    let clearance = manner.clearance * topology::bounds(target).union(topology::bounds(&tool.mesh)).reach();
    let shift_of = |triangle| demands.get(&sheet(tool, triangle)).and_then(|demand| demand.shift(operation, clearance));
    let mut moving = vec![false; tool.mesh.points.len()];
    for (_, corners) in tool.mesh.triangles.iter().enumerate().filter(|(index, _)| shift_of(*index).is_some()) {
        corners.iter().for_each(|&point| moving[point as usize] = true);
    }
    let mut incident: Vec<(u32, usize)> = (tool.mesh.triangles.iter().enumerate())
        .flat_map(|(index, corners)| corners.map(|point| (point, index)))
        .filter(|(point, _)| moving[*point as usize])
        .collect();
    incident.sort_unstable();
    let moves = incident.chunk_by(|one, two| one.0 == two.0).map(|fan| {
        let faces = fan.iter().filter_map(|&(_, index)| Some((direction(tool, index, job.eps)?, shift_of(index))));
        (fan[0].0 as usize, solve(&faces.collect::<Vec<_>>(), clearance))
    });
    Ok(moves.collect())
}

/// What moves as one: a face, or a single triangle where the face is only a bag of them.
fn sheet(tool: &FacedMesh, triangle: usize) -> usize {
    let index = tool.face_of[triangle] as usize;
    let face = &tool.faces[index];
    if face.surface == Surface::Other && face.deviation == 0.0 { tool.faces.len() + triangle } else { index }
}

fn direction(tool: &FacedMesh, index: usize, eps: f64) -> Option<DVec3> {
    match tool.faces[tool.face_of[index] as usize].surface {
        Surface::Plane { normal, .. } => Some(normal),
        _ => Some(Triangle::of(&tool.mesh, index)).filter(|triangle| triangle.width > eps).map(|wide| wide.normal),
    }
}

fn demands(
    target: &Mesh,
    operation: BooleanOp,
    tool: &FacedMesh,
    manner: Manner,
    job: &Job,
) -> Result<BTreeMap<usize, Demand>> {
    let eps = job.eps;
    let near = Facing::new(target, topology::bounds(&tool.mesh).grown(2.0 * eps), eps, |_| true);
    let mut demands = BTreeMap::<usize, Demand>::new();
    for index in 0..tool.mesh.triangles.len() {
        job.go_on()?;
        let triangle = Triangle::of(&tool.mesh, index);
        if triangle.width <= eps {
            continue;
        }
        for same_way in [true, false] {
            let normal = if same_way { triangle.normal } else { -triangle.normal };
            near.visit(triangle.bounds().grown(2.0 * eps), normal, PARALLEL, |_, other| {
                // Faces that only adjoin count too: the edges between them are as fragile.
                let Some(cover) = triangle.cover(other, eps).filter(|cover| cover.is_within(eps)) else { return };
                let outwards = match operation {
                    BooleanOp::Difference => same_way || manner.is_firm,
                    BooleanOp::Intersect => same_way && !manner.is_firm,
                    BooleanOp::Union if same_way => manner.is_firm,
                    // Solids that meet only along an edge are to stay apart.
                    BooleanOp::Union => overlap(&triangle, other, eps),
                };
                let demand = demands.entry(sheet(tool, index)).or_default();
                if outwards {
                    demand.above = Some(demand.above.map_or(cover.highest, |height| height.max(cover.highest)));
                } else {
                    demand.below = Some(demand.below.map_or(cover.lowest, |height| height.min(cover.lowest)));
                }
            });
        }
    }
    Ok(demands)
}

fn overlap(one: &Triangle, two: &Triangle, eps: f64) -> bool {
    one.cover(two, -eps).is_some() || two.cover(one, -eps).is_some()
}

/// The move of a point that gives each of its faces its shift, and disturbs the others least.
fn solve(faces: &[(DVec3, Option<Shift>)], clearance: f64) -> DVec3 {
    let (mut matrix, mut wanted) = (DMat3::from_diagonal(DVec3::splat(DAMPING)), DVec3::ZERO);
    for &(normal, shift) in faces {
        let weighted = normal * if shift.is_some() { 1.0 } else { FREE_WEIGHT };
        matrix += DMat3::from_cols(weighted * normal.x, weighted * normal.y, weighted * normal.z);
        wanted += weighted * shift.map_or(0.0, |shift| shift.height);
    }
    let mut step = matrix.inverse() * wanted;
    for _ in 0..PROJECTION_ROUNDS {
        let mut worst: f64 = 0.0;
        for (normal, shift) in faces.iter().filter_map(|(normal, shift)| Some((*normal, (*shift)?))) {
            let short = (shift.sense * (shift.height - normal.dot(step))).max(0.0);
            step += normal * (shift.sense * short);
            worst = worst.max(short);
        }
        if worst < clearance / 100.0 {
            break;
        }
    }
    step
}
