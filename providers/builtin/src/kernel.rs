//! The way into and out of manifold-rust.
//!
//! Its mesh ids come from a process-wide counter and order its exports, so results are read from its own arrays.

use glam::DVec3;
use manifold_rust::{
    edge_op,
    impl_mesh::ManifoldImpl,
    linalg::Vec3,
    manifold::Manifold,
    types::{BooleanEngine, Error as Status, MeshGL64, OpType},
};
use semloop_contracts::{BooleanOp, ErrorKind, FacedMesh, Mesh, Result};

use crate::{job::Job, triangle::Triangle};

/// Of the largest coordinate: the kernel collapses shorter edges by itself.
pub const PRECISION: f64 = 1e-12;

/// A closed mesh in the kernel's form.
pub struct Operand {
    manifold: Manifold,
    /// The triangles as the kernel holds them: it drops degenerate ones and sorts the rest.
    pub faced: FacedMesh,
    first_face: usize,
}

/// What a boolean gives.
pub struct Outcome {
    pub mesh: Mesh,
    pub face_of: Vec<u32>,
    /// The middle of a triangle that does not lie on the facet that it is said to come from.
    pub stray: Option<DVec3>,
}

impl Operand {
    /// Faces are numbered from `first_face` on in the results of booleans.
    pub fn new(source: &FacedMesh, first_face: usize) -> Result<Self> {
        let manifold = Manifold::from_mesh_gl64(&MeshGL64 {
            num_prop: 3,
            vert_properties: source.mesh.points.iter().flat_map(DVec3::to_array).collect(),
            tri_verts: source.mesh.triangles.as_flattened().iter().map(|&point| point.into()).collect(),
            face_id: source.face_of.iter().map(|&face| u64::from(face) + first_face as u64).collect(),
            ..MeshGL64::default()
        });
        if manifold.status() != Status::NoError || manifold.is_empty() {
            return Err(ErrorKind::NonManifoldOperand.because("its triangles do not enclose a solid"));
        }
        let (mesh, mut face_of) = read(manifold.as_impl());
        face_of.iter_mut().for_each(|face| *face -= first_face as u32);
        Ok(Self { manifold, faced: FacedMesh { mesh, faces: source.faces.clone(), face_of }, first_face })
    }

    /// The boolean with `tool`, whose points are first moved by `moves`. Edges shorter than `weld` are collapsed.
    pub fn boolean(
        &self,
        operation: BooleanOp,
        tool: &Self,
        moves: &[(usize, DVec3)],
        weld: f64,
        job: &Job,
    ) -> Result<Outcome> {
        let moved = (!moves.is_empty()).then(|| {
            tool.manifold.warp_batch(|points| {
                for &(point, by) in moves {
                    points[point] += Vec3::new(by.x, by.y, by.z);
                }
            })
        });
        let (left, right) = (&self.manifold, moved.as_ref().unwrap_or(&tool.manifold));
        let operation = match operation {
            BooleanOp::Union => OpType::Add,
            BooleanOp::Difference => OpType::Subtract,
            BooleanOp::Intersect => OpType::Intersect,
        };
        let result = left.boolean_with_engine_and_token(right, operation, BooleanEngine::Exact, Some(job.token));
        job.go_on()?;
        if result.status() != Status::NoError {
            return Err(ErrorKind::GeometryExecutionFailed.because(format!("the kernel failed: {:?}", result.status())));
        }
        let result = welded(result.into_impl(), weld);
        let (mesh, face_of) = read(&result);
        if !left.bounding_box().does_overlap_box(&right.bounding_box()) {
            // The kernel only copies these, and numbers their facets anew.
            return Ok(Outcome { mesh, face_of, stray: None });
        }
        let facets = [left, right].map(|operand| facets(operand.as_impl()));
        let stray = result.mesh_relation.tri_ref.iter().enumerate().find_map(|(index, origin)| {
            let facets = &facets[usize::from(origin.face_id as usize >= tool.first_face)];
            let triangle = Triangle::of(&mesh, index);
            let is_stray = triangle.width > 2.0 * job.eps
                && !facets.get(origin.coplanar_id as usize).is_some_and(|facet| {
                    let is_reversed = operation == OpType::Subtract && origin.face_id as usize >= tool.first_face;
                    facet.carries(&triangle, is_reversed, 2.0 * job.eps)
                });
            is_stray.then(|| triangle.center())
        });
        Ok(Outcome { mesh, face_of, stray })
    }
}

/// Removes the steps and necks that the nudge leaves. They would mislead later booleans, and join what only touches.
fn welded(mut result: ManifoldImpl, length: f64) -> ManifoldImpl {
    if length > result.epsilon && !result.is_empty() {
        (result.epsilon, result.tolerance) = (length, length);
        edge_op::remove_degenerates(&mut result, 0);
        edge_op::cleanup_topology(&mut result);
        result.remove_unreferenced_verts();
        result.sort_geometry();
    }
    result
}

/// The plane of some coplanar triangles, taken from the widest.
#[derive(Clone, Copy, Default)]
struct Facet {
    origin: DVec3,
    normal: DVec3,
    width: f64,
}

impl Facet {
    fn carries(&self, triangle: &Triangle, is_reversed: bool, tolerance: f64) -> bool {
        self.normal.dot(triangle.normal) * if is_reversed { -1.0 } else { 1.0 } > 0.0
            && triangle.corners.iter().all(|corner| self.normal.dot(*corner - self.origin).abs() <= tolerance)
    }
}

/// The facets by the kernel's `coplanar_id`, which the triangles of a result inherit.
fn facets(operand: &ManifoldImpl) -> Vec<Facet> {
    let (mesh, _) = read(operand);
    let ids = operand.mesh_relation.tri_ref.iter().map(|origin| origin.coplanar_id.max(0) as usize);
    let mut facets = vec![Facet::default(); ids.clone().max().map_or(0, |last| last + 1)];
    for (index, id) in ids.enumerate() {
        let Triangle { corners, normal, width, .. } = Triangle::of(&mesh, index);
        if width > facets[id].width {
            facets[id] = Facet { origin: corners[0], normal, width };
        }
    }
    facets
}

fn read(inner: &ManifoldImpl) -> (Mesh, Vec<u32>) {
    let points = inner.vert_pos.iter().map(|point| DVec3::new(point.x, point.y, point.z)).collect();
    let triangles = inner.halfedge.as_chunks::<3>().0.iter().map(|edges| edges.map(|edge| edge.start_vert as u32));
    let face_of = inner.mesh_relation.tri_ref.iter().map(|origin| origin.face_id as u32).collect();
    (Mesh { points, triangles: triangles.collect() }, face_of)
}
