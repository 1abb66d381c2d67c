//! Shells: the solid less a copy of itself whose closed faces have moved in.

use semloop_contracts::{BooleanOp, Error, ErrorKind, FacedMesh, Result, Surface};

use super::{
    ALIGNED, convex, ideal,
    polyhedron::Polyhedron,
    shift::{self, Move},
    unsupported,
};
use crate::{boolean, job::Job, topology};

pub fn hollowed(
    source: &FacedMesh,
    body: &Polyhedron,
    thickness: f64,
    is_open: &[bool],
    job: &Job,
) -> Result<FacedMesh> {
    let middle = topology::bounds(&source.mesh).center();
    if topology::shells(&source.mesh).len() > 1 {
        return Err(unsupported("shell the shape of several solids, or with a void,", middle, job));
    }
    let no_hollow = || {
        ErrorKind::InvalidGeometry
            .because(format!("the wall leaves no hollow in the solid at {}", job.place(middle)))
            .with_hint("Use a thinner wall.")
    };
    let how = |(face, &is_open)| match ideal::offset(face, -thickness, job.eps) {
        _ if is_open => Move::Stay,
        Some(_) => Move::Offset(-thickness),
        None => Move::Vanish,
    };
    let moves: Vec<Move> = body.faces.iter().zip(is_open).map(how).collect();
    let hollow = require_plain_borders(body, &moves, job).and_then(|()| shift::shifted(body, &moves, "wall", job));
    let mut hollow = match hollow {
        Ok(hollow) => hollow,
        Err(error) => match convex::core(body, |face| if is_open[face] { 0.0 } else { thickness }, job)? {
            convex::Core::Empty => return Err(no_hollow()),
            convex::Core::Exact(hollow) => hollow,
            convex::Core::Unknown => return Err(beyond_reach(error)),
        },
    };
    let first_id = source.faces.iter().map(|face| face.id + 1).max().unwrap_or(0);
    hollow.faces.iter_mut().zip(first_id..).for_each(|(face, id)| face.id = id);
    boolean::combine(source, BooleanOp::Difference, &hollow, job)?.ok_or_else(no_hollow)
}

/// Walls that run into each other can still make a shell, but not one with the faces of the outside.
fn beyond_reach(error: Error) -> Error {
    if error.kind != ErrorKind::InvalidGeometry {
        return error;
    }
    ErrorKind::UnsupportedGeometryAction
        .because(format!("the built-in kernel cannot merge the walls of a shell, and {}", error.message))
        .with_hint("Use a thinner wall, or an exact provider, such as `build123d`.")
}

/// An open face must be flat with convex edges, and a face that vanishes must be a fillet.
fn require_plain_borders(body: &Polyhedron, moves: &[Move], job: &Job) -> Result<()> {
    for ((from, to), [own, other]) in body.borders() {
        let (at, run) = (body.points[from], (body.points[to] - body.points[from]).normalize());
        let (left, right) = (ideal::normal(&body.faces[own], at), ideal::normal(&body.faces[other], at));
        let is_end =
            matches!(body.faces[own].surface, Surface::Cylinder { axis, .. } if axis.cross(run).length() > ALIGNED);
        let task = match moves[own] {
            Move::Stay if left.cross(right).dot(run) < ALIGNED => "open a face with the smooth or concave edge",
            Move::Vanish if moves[other] != Move::Vanish && !is_end && left.distance(right) > ALIGNED => {
                "make a wall thicker than the radius of the face"
            }
            _ => continue,
        };
        return Err(unsupported(task, at.midpoint(body.points[to]), job));
    }
    match (0..moves.len()).find(|&face| moves[face] == Move::Stay && !ideal::is_flat(&body.faces[face])) {
        Some(face) => Err(unsupported("open the curved face", body.middle(face), job)),
        None => Ok(()),
    }
}
