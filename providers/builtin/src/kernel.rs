//! The way into and out of manifold-rust.
//!
//! Its mesh ids come from a process-wide counter and order its exports, so results are read from its own arrays.

use glam::DVec3;
use manifold_rust::{
    linalg::Vec3,
    manifold::Manifold,
    types::{BooleanEngine, Error as Status, MeshGL64, OpType},
};
use semloop_contracts::{BooleanOp, ErrorKind, FacedMesh, Mesh, Result};

use crate::job::Job;

/// A closed mesh in the kernel's form.
pub struct Operand {
    manifold: Manifold,
    /// The triangles as the kernel holds them: it drops degenerate ones and sorts the rest.
    pub faced: FacedMesh,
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
        let (mesh, mut face_of) = read(&manifold);
        face_of.iter_mut().for_each(|face| *face -= first_face as u32);
        Ok(Self { manifold, faced: FacedMesh { mesh, faces: source.faces.clone(), face_of } })
    }

    /// The boolean with `tool`, whose points are first moved by `moves`: triangles, and the face number of each.
    pub fn boolean(
        self,
        operation: BooleanOp,
        tool: Self,
        moves: &[(usize, DVec3)],
        job: &Job,
    ) -> Result<(Mesh, Vec<u32>)> {
        let mut tool = tool.manifold;
        if !moves.is_empty() {
            tool = tool.warp_batch(|points| {
                for &(point, by) in moves {
                    points[point] = points[point] + Vec3::new(by.x, by.y, by.z);
                }
            });
        }
        let operation = match operation {
            BooleanOp::Union => OpType::Add,
            BooleanOp::Difference => OpType::Subtract,
            BooleanOp::Intersect => OpType::Intersect,
        };
        let result =
            self.manifold.boolean_with_engine_and_token(&tool, operation, BooleanEngine::Exact, Some(job.token));
        job.go_on()?;
        match result.status() {
            Status::NoError => Ok(read(&result)),
            status => Err(ErrorKind::GeometryExecutionFailed.because(format!("the kernel failed: {status:?}"))),
        }
    }
}

fn read(manifold: &Manifold) -> (Mesh, Vec<u32>) {
    let inner = manifold.as_impl();
    let points = inner.vert_pos.iter().map(|point| DVec3::new(point.x, point.y, point.z)).collect();
    let triangles = inner.halfedge.as_chunks::<3>().0.iter().map(|edges| edges.map(|edge| edge.start_vert as u32));
    let face_of = inner.mesh_relation.tri_ref.iter().map(|origin| origin.face_id as u32).collect();
    (Mesh { points, triangles: triangles.collect() }, face_of)
}
