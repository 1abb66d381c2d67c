//! The check after every boolean, for the faults that the kernel does not report.

use glam::DVec3;
use semloop_contracts::{Error, ErrorKind, FacedMesh, Mesh, Result};

use crate::{
    job::Job,
    topology::{self, Shell},
    triangle::{self, Facing, PARALLEL, Triangle},
};

/// The result less its specks and hairs, and the shells that remain.
pub fn without_dust(result: FacedMesh, eps: f64) -> (FacedMesh, Vec<Shell>) {
    let shells = topology::shells(&result.mesh);
    let is_dust = |shell: &Shell| shell.is_dust(eps);
    if !shells.iter().any(is_dust) {
        return (result, shells);
    }
    let kept: Vec<u32> = shells.into_iter().filter(|shell| !is_dust(shell)).flat_map(|shell| shell.triangles).collect();
    let mesh = topology::split(&result, [&kept]).remove(0).mesh;
    let face_of = kept.iter().map(|&index| result.face_of[index as usize]).collect();
    let shells = topology::shells(&mesh);
    (FacedMesh { mesh, faces: result.faces, face_of }, shells)
}

/// Finds a piece, a wall or a gap that is thinner than `eps`. Only those with a new triangle are this boolean's doing.
pub fn fault(mesh: &Mesh, shells: &[Shell], is_new: impl Fn(usize) -> bool, job: &Job) -> Result<Option<Error>> {
    let eps = job.eps;
    let is_changed = |shell: &Shell| shell.triangles.iter().any(|&index| is_new(index as usize));
    if let Some(thin) = shells.iter().find(|shell| shell.thickness() < eps && is_changed(shell)) {
        let what = if thin.volume < 0.0 { "a void" } else { "a loose piece" };
        return Ok(Some(unsound(&format!("{what} of almost no thickness"), thin.bounds.center(), job)));
    }
    let new = || (0..mesh.triangles.len()).filter(|&index| is_new(index));
    let Some(region) = new().map(|index| triangle::bounds(mesh.corners(index))).reduce(|one, two| one.union(two))
    else {
        return Ok(None);
    };
    let near = Facing::new(mesh, region.grown(eps), eps, |_| true);
    for triangle in new().map(|index| Triangle::of(mesh, index)).filter(|triangle| triangle.width > eps) {
        job.go_on()?;
        let mut found = None;
        near.visit(triangle.bounds().grown(eps), -triangle.normal, PARALLEL, |_, other| {
            found = found.take().or_else(|| triangle.cover(other, -eps).filter(|cover| cover.is_within(eps)));
        });
        if let Some(cover) = found {
            let what = if cover.lowest + cover.highest < 0.0 { "a skin" } else { "a crack" };
            return Ok(Some(unsound(&format!("{what} of almost no thickness"), cover.center, job)));
        }
    }
    Ok(None)
}

pub fn unsound(what: &str, at: DVec3, job: &Job) -> Error {
    ErrorKind::InvalidGeometry.because(format!("the result would have {what} at {}", job.place(at))).with_hint(
        "Two faces nearly coincide there. Let the tool reach clearly past the face, or stop at least 0.001 mm short of it.",
    )
}
