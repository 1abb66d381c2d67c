//! Deleting faces: holes, pockets and bosses that stand in flat faces, and blends.

use glam::DVec3;
use semloop_contracts::{FacedMesh, Result, Surface};

use super::{
    ALIGNED, ideal,
    polyhedron::{self, Polygon, Polyhedron},
    shift::{self, Move},
    unsupported,
};
use crate::{job::Job, topology::Sets};

pub fn without(mut body: Polyhedron, is_deleted: Vec<bool>, job: &Job) -> Result<FacedMesh> {
    let (sides, faces): (_, Vec<usize>) = (body.sides(), body.polygons.iter().map(|polygon| polygon.face).collect());
    let beyond = |(from, to)| sides.get(&(to, from)).map(|(polygon, _)| faces[*polygon]);
    for polygon in &mut body.polygons {
        if !is_deleted[polygon.face] && ideal::is_flat(&body.faces[polygon.face]) {
            let is_mouth = |hole: &mut Vec<usize>| {
                polyhedron::sides(hole).all(|side| beyond(side).is_some_and(|face| is_deleted[face]))
            };
            if polygon.loops.extract_if(1.., is_mouth).count() > 0 {
                polygon.triangles = None;
            }
        }
    }
    // Deleted faces that are now cut off from the rest need no healing.
    let mut groups = Sets::new(is_deleted.len());
    let borders = body.borders();
    for (_, [left, right]) in borders.iter().filter(|(_, faces)| faces.iter().all(|face| is_deleted[*face])) {
        groups.join(*left, *right);
    }
    let mut is_held = vec![false; is_deleted.len()];
    for (_, [left, _]) in borders.iter().filter(|(_, [_, right])| !is_deleted[*right]) {
        is_held[groups.find(*left)] = true;
    }
    body.polygons.retain(|polygon| !is_deleted[polygon.face] || is_held[groups.find(polygon.face)]);
    let moves: Vec<Move> =
        is_deleted.iter().map(|&is_deleted| if is_deleted { Move::Vanish } else { Move::Stay }).collect();
    shift::shifted(&body, &moves, "deletion", job)
}

/// For each corner, the one that it falls together with when the `vanishing` faces shrink to lines and points.
pub fn joined_corners(body: &Polyhedron, vanishing: &[bool], job: &Job) -> Result<Vec<usize>> {
    let mut sets = Sets::new(body.points.len());
    let mut borders = vec![Vec::new(); vanishing.len()];
    body.borders().into_iter().for_each(|(side, [left, right])| borders[left].push((side, right)));
    let run = |(from, to): (usize, usize)| (body.points[to] - body.points[from]).normalize();
    for (face, border) in borders.iter().enumerate().filter(|(face, border)| vanishing[*face] && !border.is_empty()) {
        let refusal = || unsupported("close the gap that the face leaves", body.middle(face), job);
        let all = || body.polygons.iter().filter(|polygon| polygon.face == face).flat_map(Polygon::sides);
        let ends = |along: DVec3| {
            border.iter().map(|(side, _)| *side).filter(|side| run(*side).cross(along).length() > ALIGNED).collect()
        };
        let shrinking: Vec<(usize, usize)> = match body.faces[face].surface {
            Surface::Sphere { .. } => all().collect(),
            Surface::Plane { .. } if border.len() == 3 => all().collect(),
            Surface::Plane { .. } => ends(chamfer_direction(body, border).ok_or_else(refusal)?),
            // A whole cylinder has no two sides that could meet.
            Surface::Cylinder { axis, .. } => {
                Some(ends(axis)).filter(|ends: &Vec<_>| ends.len() < border.len()).ok_or_else(refusal)?
            }
            Surface::Cone { apex: origin, axis, .. } | Surface::Torus { center: origin, axis, .. } => {
                let spoke = |corner: usize| (body.points[corner] - origin).reject_from_normalized(axis).normalize();
                all().filter(|&(from, to)| spoke(from).distance(spoke(to)) < ALIGNED).collect()
            }
            Surface::Other => return Err(refusal()),
        };
        shrinking.into_iter().for_each(|(from, to)| sets.join(from, to));
    }
    Ok((0..body.points.len()).map(|corner| sets.find(corner)).collect())
}

/// That of the only two parallel sides of a flat face whose neighbours would meet.
fn chamfer_direction(body: &Polyhedron, border: &[((usize, usize), usize)]) -> Option<DVec3> {
    let flat = |&((from, to), face): &((usize, usize), usize)| match body.faces[face].surface {
        Surface::Plane { normal, .. } => Some(((body.points[to] - body.points[from]).normalize(), normal)),
        _ => None,
    };
    let sides: Vec<(DVec3, DVec3)> = border.iter().filter_map(flat).collect();
    let pairs = sides.iter().enumerate().flat_map(|(at, one)| sides[..at].iter().map(move |two| (one, two)));
    let mut found =
        pairs.filter(|(one, two)| (one.0 + two.0).length() < ALIGNED && one.1.cross(two.1).length() > ALIGNED);
    found.next().filter(|_| found.next().is_none()).map(|(one, _)| one.0)
}
