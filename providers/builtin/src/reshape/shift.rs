//! Moves faces, and puts each corner where its faces now meet. Which faces meet there stays as it is.

use glam::DVec3;
use semloop_contracts::{Face, FacedMesh, Result, Surface};

use super::{
    ALIGNED, check, ideal, misfit,
    polyhedron::{self, Polygon, Polyhedron},
    removal, unsupported,
};
use crate::job::Job;

#[derive(Clone, Copy, PartialEq)]
pub enum Move {
    Stay,
    Offset(f64),
    /// From a plane onto another, or from a cylinder onto a cone about its axis.
    Onto(Surface),
    /// The face shrinks to a line or a point, and its neighbours meet there.
    Vanish,
}

/// A point and a unit normal.
type Plane = (DVec3, DVec3);

pub fn shifted(before: &Polyhedron, moves: &[Move], feature: &str, job: &Job) -> Result<FacedMesh> {
    let mut after = before.clone();
    for (index, (face, how)) in after.faces.iter_mut().zip(moves).enumerate() {
        face.surface = match *how {
            Move::Stay | Move::Vanish => face.surface,
            Move::Onto(surface) => surface,
            Move::Offset(_) if face.surface == Surface::Other => {
                return Err(unsupported("move the face of type other", before.middle(index), job));
            }
            Move::Offset(distance) => ideal::offset(face, distance, job.eps)
                .ok_or_else(|| misfit(feature, "a curved face would have no radius left", before.middle(index), job))?,
        };
    }
    let joined =
        removal::joined_corners(before, &moves.iter().map(|how| *how == Move::Vanish).collect::<Vec<_>>(), job)?;
    after.polygons.retain(|polygon| moves[polygon.face] != Move::Vanish);
    let mut demands = vec![(false, Vec::new()); joined.len()];
    for polygon in &after.polygons {
        for (corner, _) in polygon.sides() {
            let (how, (is_moved, planes)) = (moves[polygon.face], &mut demands[joined[corner]]);
            *is_moved |= how != Move::Stay || joined[corner] != corner;
            planes.extend(guides(
                &before.faces[polygon.face],
                &after.faces[polygon.face],
                how,
                before.points[corner],
                job.eps,
            ));
        }
    }
    for (corner, (_, planes)) in demands.iter().enumerate().filter(|(_, (is_moved, _))| *is_moved) {
        let at = before.points[corner];
        after.points[corner] = meeting(at, planes, job.eps)
            .ok_or_else(|| unsupported(&format!("keep the faces joined as they are in the {feature}"), at, job))?;
    }
    for polygon in after.polygons.iter_mut().filter(|polygon| polygon.sides().any(|(from, _)| demands[joined[from]].0))
    {
        for (from, to) in polygon.sides().filter(|(from, to)| joined[*from] != joined[*to]) {
            let (start, end) = (before.points[from], before.points[to]);
            if !check::is_kept(end - start, after.points[joined[to]] - after.points[joined[from]], job.eps) {
                return Err(misfit(feature, check::USED_UP, start.midpoint(end), job));
            }
        }
        let rejoined =
            |corners: &Vec<usize>| polyhedron::without_repeats(corners.iter().map(|at| joined[*at]).collect());
        let normal =
            if let Move::Onto(Surface::Plane { normal, .. }) = moves[polygon.face] { normal } else { polygon.normal };
        *polygon = Polygon {
            face: polygon.face,
            normal,
            loops: polygon.loops.iter().map(rejoined).collect(),
            triangles: None,
        };
    }
    check::solid(&after, feature, job)
}

/// The planes that a corner of a face must end up in. On a curved face it keeps its angle, or the facets would twist.
fn guides(before: &Face, after: &Face, how: Move, at: DVec3, eps: f64) -> Vec<Plane> {
    let distance = if let Move::Offset(distance) = how { distance } else { 0.0 };
    let normal = ideal::normal(before, at);
    let pinned = |point: DVec3| DVec3::AXES.map(|axis| (point, axis)).to_vec();
    let ruling = |point: DVec3, axis: DVec3| vec![(point, normal), (at, normal.cross(axis).normalize())];
    match (before.surface, after.surface) {
        (_, Surface::Plane { origin, normal }) => vec![(origin, normal)],
        (Surface::Cylinder { origin, axis, radius }, Surface::Cylinder { radius: new, .. }) => {
            ruling(at + (at - origin).reject_from_normalized(axis) * (new / radius - 1.0), axis)
        }
        (Surface::Cylinder { .. }, Surface::Cone { apex, axis, .. }) => {
            vec![(apex, ideal::normal(after, at)), (at, normal.cross(axis).normalize())]
        }
        (Surface::Cone { apex, .. }, Surface::Cone { apex: new, .. }) if apex.distance(at) <= eps => pinned(new),
        (_, Surface::Cone { axis, .. }) => ruling(at + normal * distance, axis),
        _ => pinned(at + normal * distance),
    }
}

/// The point nearest to `at` that lies in all planes.
fn meeting(mut at: DVec3, planes: &[Plane], eps: f64) -> Option<DVec3> {
    let mut fixed: Vec<DVec3> = Vec::new();
    while fixed.len() < 3 {
        let free = |normal: DVec3| fixed.iter().fold(normal, |rest, axis| rest.reject_from_normalized(*axis));
        let candidates = planes.iter().map(|&(origin, normal)| (origin, normal, free(normal)));
        let (origin, normal, way) = candidates.max_by(|one, two| one.2.length().total_cmp(&two.2.length()))?;
        if way.length() < ALIGNED {
            break;
        }
        at += way * (normal.dot(origin - at) / normal.dot(way));
        fixed.push(way.normalize());
    }
    planes.iter().all(|(origin, normal)| normal.dot(at - *origin).abs() <= eps).then_some(at)
}
