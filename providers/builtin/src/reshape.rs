//! Features: changes to a solid's own edges and faces.
//!
//! They edit its polygons directly, so a blend ends exactly where its faces do. What comes out is checked as a whole.

mod blend;
mod check;
mod convex;
mod corner;
mod ideal;
mod polyhedron;
mod removal;
mod section;
mod shell;
mod shift;

use glam::DVec3;
use semloop_contracts::{Error, ErrorKind, FacedMesh, Feature, Plane, Result, Shape, Surface};

use self::{polyhedron::Polyhedron, section::Style, shift::Move};
use crate::{job::Job, modelling::Target, topology};

/// Unit vectors that differ by less point the same way.
const ALIGNED: f64 = 1e-6;

pub fn apply(target: &Target, feature: &Feature) -> Result<Shape> {
    let Shape { surface: source, noise, .. } = target.shape;
    let job = &Job::new(target.token, &target.placement, topology::bounds(&source.mesh).reach(), *noise);
    let body = Polyhedron::of(source, job.eps);
    let surface = match feature {
        Feature::Fillet { edges, radius, end_radius } => {
            if end_radius.is_some_and(|end| end != *radius) {
                let at = edges.iter().flat_map(|edge| &edge.points).next().copied().unwrap_or_default();
                return Err(unsupported("vary the radius of the fillet", at, job));
            }
            blend::blended(&body, edges, Style::Fillet(positive(*radius)?), job)?
        }
        Feature::Chamfer { edges, distance } => {
            blend::blended(&body, edges, Style::Chamfer(positive(*distance)?), job)?
        }
        Feature::Shell { thickness, open_faces } => {
            shell::hollowed(source, &body, positive(*thickness)?, &chosen(source, open_faces)?, job)?
        }
        Feature::Draft { faces, neutral, angle } => {
            let moves = moves(source, faces, |face| tilt(&body, face, neutral, *angle, job))?;
            shift::shifted(&body, &moves, "draft", job)?
        }
        Feature::OffsetFaces { faces, distance } => {
            shift::shifted(&body, &moves(source, faces, |_| Ok(Move::Offset(*distance)))?, "offset", job)?
        }
        Feature::DeleteFaces { faces } => removal::without(body, chosen(source, faces)?, job)?,
    };
    Ok(Shape { surface, noise: *noise, native: None })
}

fn positive(size: f64) -> Result<f64> {
    if size.is_finite() && size > 0.0 {
        return Ok(size);
    }
    Err(ErrorKind::InvalidArgument.because(format!("the size {size} is not positive")))
}

/// For each face, whether it is among `faces`.
fn chosen(source: &FacedMesh, faces: &[u32]) -> Result<Vec<bool>> {
    let mut is_chosen = vec![false; source.faces.len()];
    for &face in faces {
        let missing = || ErrorKind::InvalidArgument.because(format!("the shape has no face {face}"));
        *is_chosen.get_mut(face as usize).ok_or_else(missing)? = true;
    }
    Ok(is_chosen)
}

fn moves(source: &FacedMesh, faces: &[u32], of: impl Fn(usize) -> Result<Move>) -> Result<Vec<Move>> {
    let all = chosen(source, faces)?.into_iter().enumerate();
    all.map(|(face, is_chosen)| if is_chosen { of(face) } else { Ok(Move::Stay) }).collect()
}

/// A cylinder along the neutral plane's normal becomes a cone.
fn tilt(body: &Polyhedron, face: usize, neutral: &Plane, angle: f64, job: &Job) -> Result<Move> {
    let pull = neutral.normal;
    match body.faces[face].surface {
        Surface::Plane { origin, normal } => {
            let (outward, length) = normal.reject_from_normalized(pull).normalize_and_length();
            if normal.cross(pull).length() < ALIGNED {
                let message = format!("the face at {} is parallel to the neutral plane", job.place(body.middle(face)));
                return Err(ErrorKind::InvalidGeometry.because(message));
            }
            let origin = neutral.origin + outward * (normal.dot(origin - neutral.origin) / length);
            Ok(Move::Onto(Surface::Plane { origin, normal: outward * angle.cos() + pull * angle.sin() }))
        }
        Surface::Cylinder { origin, axis, radius } if axis.cross(pull).length() < ALIGNED && angle.abs() > ALIGNED => {
            let narrowing = angle.tan() * body.faces[face].deviation.signum();
            let apex = origin + pull * (pull.dot(neutral.origin - origin) + radius / narrowing);
            Ok(Move::Onto(Surface::Cone { apex, axis: pull * -narrowing.signum(), half_angle: angle.abs() }))
        }
        _ => Err(unsupported("draft the curved face", body.middle(face), job)),
    }
}

/// `task` is a verb and its object.
fn unsupported(task: &str, at: DVec3, job: &Job) -> Error {
    ErrorKind::UnsupportedGeometryAction
        .because(format!("the built-in kernel cannot {task} at {}", job.place(at)))
        .with_hint("Use an exact provider, such as `build123d`.")
}

fn misfit(feature: &str, fault: &str, at: DVec3, job: &Job) -> Error {
    ErrorKind::InvalidGeometry.because(format!("the {feature} does not fit: {fault} at {}", job.place(at))).with_hint(
        "Use a smaller size: some of each face must be left, so on both edges of a wall stay under half its \
             thickness. If another feature is in the way, do this before making it.",
    )
}
