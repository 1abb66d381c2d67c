//! Turns bare triangles into a solid, or says why they are none.

use glam::DAffine3;
use manifold_rust::cancel::CancelToken;
use semloop_contracts::{BooleanOp, ErrorKind, Face, FacedMesh, Mesh, Result, Surface};
use semloop_geometry::mesh;

use crate::{
    batch,
    crossing::Shells,
    job::{self, Job},
    planes, surface,
    topology::{self, Shell},
};

/// Of the largest coordinate: how far from flat a face can be by double rounding and earlier nudges.
const FLATNESS: f64 = 1e-11;

pub fn openness(mesh: &Mesh) -> Option<String> {
    match mesh::open_edges(mesh) {
        0 => None,
        1 => Some("not closed: 1 open edge".to_owned()),
        count => Some(format!("not closed: {count} open edges")),
    }
}

/// The mesh with its faces, and its defect if it has one.
pub fn faced(
    given: &Mesh,
    noise: f64,
    placement: &DAffine3,
    token: &CancelToken,
) -> Result<(FacedMesh, Option<String>)> {
    validate(given, noise)?;
    let reach = topology::bounds(given).reach();
    let job = Job::new(token, placement, reach, noise);
    let flatness = (2.0 * noise).max(FLATNESS * reach);
    if let Some(defect) = openness(given) {
        return Ok((
            planes::faced(apart(given, [(0..given.triangles.len() as u32).collect()]), flatness),
            Some(defect),
        ));
    }
    job.go_on()?;
    let (dust, bodies): (Vec<Shell>, Vec<Shell>) =
        mesh::shells(given).into_iter().map(|shell| Shell::new(given, shell)).partition(|shell| shell.is_dust(job.eps));
    let kept = if bodies.is_empty() { dust } else { bodies };
    let mut mesh = apart(given, kept.into_iter().map(|shell| shell.triangles));
    let mut shells = topology::shells(&mesh);
    let nesting = Shells::new(&mesh, &shells);
    let defect = match nesting.self_crossing(&job)? {
        Some(point) => Some(format!("passes through itself at {}", job.place(point))),
        None => (shells.iter().find(|shell| shell.thickness() <= FLATNESS * reach))
            .map(|flat| format!("encloses no volume at {}", job.place(flat.bounds.center()))),
    };
    if defect.is_some() {
        return Ok((planes::faced(mesh, flatness), defect));
    }

    let owners = owners(&shells, &nesting, job.eps);
    for (shell, _) in shells.iter_mut().zip(&owners).filter(|(shell, owner)| shell.volume < 0.0 && owner.is_none()) {
        shell.triangles.iter().for_each(|&index| mesh.triangles[index as usize].swap(1, 2));
        shell.volume = -shell.volume;
    }
    job.go_on()?;
    let whole = planes::faced(mesh, flatness);
    if shells.len() == 1 {
        return Ok((whole, None));
    }
    match united(&whole, &shells, &owners, &job) {
        Ok(united) if adds_up(&united.mesh, &shells) => Ok((whole, None)),
        Ok(united) => Ok((united, None)),
        Err(error) if matches!(error.kind, ErrorKind::InvalidGeometry | ErrorKind::NonManifoldOperand) => {
            Ok((whole, Some(format!("its shells cannot be united: {}", error.message))))
        }
        Err(error) => Err(error),
    }
}

fn validate(mesh: &Mesh, noise: f64) -> Result<()> {
    job::within_budget(mesh.triangles.len())?;
    let problem = if mesh.triangles.is_empty() {
        "has no triangles"
    } else if mesh.triangles.as_flattened().iter().any(|&point| point as usize >= mesh.points.len()) {
        "names a point that it does not have"
    } else if !(noise.is_finite() && noise >= 0.0 && mesh.points.iter().all(|point| point.is_finite())) {
        "holds a number that is not finite"
    } else {
        return Ok(());
    };
    Err(ErrorKind::InvalidGeometry.because(format!("the mesh {problem}")))
}

/// The mesh without unused points, and with no point shared between groups.
fn apart(mesh: &Mesh, groups: impl IntoIterator<Item = Vec<u32>>) -> Mesh {
    let faces = vec![Face { id: 0, surface: Surface::Other, deviation: 0.0 }];
    let whole = FacedMesh { mesh: mesh.clone(), faces, face_of: vec![0; mesh.triangles.len()] };
    topology::compose(topology::split(&whole, groups)).mesh
}

/// For each void, the smallest solid round it. A shell that faces inwards and has none is merely inside out.
fn owners(shells: &[Shell], nesting: &Shells, eps: f64) -> Vec<Option<usize>> {
    let owner = |void: &Shell| {
        let solids = nesting.around(void, eps).into_iter().filter(|&other| shells[other].volume > -void.volume);
        solids.min_by(|&one, &two| shells[one].volume.total_cmp(&shells[two].volume))
    };
    shells.iter().map(|shell| if shell.volume < 0.0 { owner(shell) } else { None }).collect()
}

/// The union of the solids, each less its own voids.
fn united(whole: &FacedMesh, shells: &[Shell], owners: &[Option<usize>], job: &Job) -> Result<FacedMesh> {
    let mut solids = Vec::new();
    let mut voids: Vec<Vec<FacedMesh>> = vec![Vec::new(); shells.len()];
    for (number, mut part) in
        topology::split(whole, shells.iter().map(|shell| &shell.triangles)).into_iter().enumerate()
    {
        if let Some(owner) = owners[number] {
            part.mesh.triangles.iter_mut().for_each(|corners| corners.swap(1, 2));
            part.faces.iter_mut().for_each(|face| *face = surface::flipped(*face));
            voids[owner].push(part);
        } else {
            solids.push((number, part));
        }
    }
    let hollowed = solids.into_iter().map(|(number, solid)| match std::mem::take(&mut voids[number]) {
        none if none.is_empty() => Ok(solid),
        own => Ok(batch::combine(&solid, BooleanOp::Difference, own, job)?.unwrap_or(solid)),
    });
    batch::unite(hollowed.collect::<Result<_>>()?, job)
}

/// Whether uniting changed nothing, so that the given points can stay.
fn adds_up(united: &Mesh, before: &[Shell]) -> bool {
    let after = topology::shells(united);
    let same = |figure: fn(&Shell) -> f64| {
        let [old, new] = [before, &after].map(|shells| shells.iter().map(figure).sum::<f64>());
        (old - new).abs() <= 1e-10 * old
    };
    before.len() == after.len() && same(|shell| shell.area) && same(|shell| shell.volume)
}
