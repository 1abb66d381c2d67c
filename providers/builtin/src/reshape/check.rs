//! Turns edited polygons back into triangles, unless they no longer bound a solid.

use std::collections::HashSet;

use glam::{DVec2, DVec3};
use semloop_contracts::{FacedMesh, Mesh, Result, Surface};
use semloop_geometry::triangulate;

use super::{
    ideal, misfit,
    polyhedron::{Polygon, Polyhedron},
    unsupported,
};
use crate::{
    crossing::Shells,
    faces,
    job::{self, Job},
    topology::{self, Neighbours, Shell},
    triangle::{Facing, PARALLEL, Triangle},
};

pub const USED_UP: &str = "it would use up a face or an edge";
const IN_THE_WAY: &str = "it would run into another face";

/// Whether a side still runs the way that it did, and has a length.
pub fn is_kept(before: DVec3, after: DVec3, eps: f64) -> bool {
    let (direction, length) = before.normalize_and_length();
    before == after || direction.dot(after) > eps.min(length / 2.0)
}

pub fn solid(body: &Polyhedron, feature: &str, job: &Job) -> Result<FacedMesh> {
    let mesh = Mesh { points: body.points.clone(), triangles: Vec::new() };
    let mut whole = FacedMesh { mesh, faces: body.faces.clone(), face_of: Vec::new() };
    let mut is_new = Vec::new();
    for polygon in &body.polygons {
        job.go_on()?;
        let triangles = match &polygon.triangles {
            Some(triangles) => triangles.clone(),
            None => filled(body, polygon, job.eps).map_err(|(fault, at)| misfit(feature, fault, at, job))?,
        };
        whole.mesh.triangles.extend(triangles);
        whole.face_of.resize(whole.mesh.triangles.len(), polygon.face as u32);
        is_new.resize(whole.mesh.triangles.len(), polygon.triangles.is_none());
    }
    job::within_budget(is_new.len())?;
    if is_new.is_empty() {
        return Err(misfit(feature, "nothing would be left", topology::bounds(&whole.mesh).center(), job));
    }
    let all: Vec<u32> = (0..is_new.len() as u32).collect();
    let mut result = topology::split(&whole, [&all]).remove(0);
    let neighbours = Neighbours::of(&result.mesh);
    if let Some(open) = (0..all.len()).find(|&index| neighbours.around(index).count() < 3) {
        return Err(unsupported("close the gap between the faces", Triangle::of(&result.mesh, open).center(), job));
    }
    if let Some(at) = collision(&result.mesh, all, &is_new, job)? {
        return Err(misfit(feature, IN_THE_WAY, at, job));
    }
    measure_deviations(&mut result, &is_new);
    Ok(faces::regrouped(result, job.eps))
}

/// The triangles of a polygon, or what is wrong with it and where.
fn filled(body: &Polyhedron, polygon: &Polygon, eps: f64) -> Result<Vec<[u32; 3]>, (&'static str, DVec3)> {
    let corners = polygon.loops.concat();
    let middle = corners.iter().map(|&corner| body.points[corner]).sum::<DVec3>() / corners.len() as f64;
    // A ring's middle lies in the air.
    let nearest =
        corners.iter().map(|&at| body.points[at]).min_by(|a, b| a.distance(middle).total_cmp(&b.distance(middle)));
    let place = nearest.filter(|_| polygon.loops.len() > 1).unwrap_or(middle);
    for (index, corners) in polygon.loops.iter().enumerate() {
        if corners.len() < 3 || (body.area(corners, polygon.normal) > 0.0) != (index == 0) {
            return Err((USED_UP, place));
        }
    }
    if let [a, b, c] = corners[..] {
        return Ok(vec![[a as u32, b as u32, c as u32]]);
    }
    let x = polygon.normal.any_orthonormal_vector();
    let y = polygon.normal.cross(x);
    let flat = |corner: &usize| DVec2::new(x.dot(body.points[*corner] - middle), y.dot(body.points[*corner] - middle));
    let loops: Vec<Vec<DVec2>> = polygon.loops.iter().map(|corners| corners.iter().map(flat).collect()).collect();
    let triangles = triangulate::region(&loops).map_err(|_| ("it would run into another edge of the face", place))?;
    let triangles: Vec<[usize; 3]> = triangles.into_iter().map(|three| three.map(|at| corners[at as usize])).collect();
    let sides: HashSet<_> = polygon.sides().collect();
    for (from, to, tip) in triangles.iter().flat_map(|&[a, b, c]| [(a, b, c), (b, c, a), (c, a, b)]) {
        let [start, end, at] = [from, to, tip].map(|corner| body.points[corner]);
        let share = ((at - start).dot(end - start) / start.distance_squared(end)).clamp(0.0, 1.0);
        let is_next = sides.contains(&(to, tip)) || sides.contains(&(tip, from));
        if sides.contains(&(from, to)) && !is_next && start.lerp(end, share).distance(at) < eps {
            return Err(("it would touch another edge", at));
        }
    }
    Ok(triangles.into_iter().map(|three| three.map(|corner| corner as u32)).collect())
}

/// Where faces cross or lie on each other, or a shell has come to lie on the wrong side of another.
fn collision(mesh: &Mesh, all: Vec<u32>, is_new: &[bool], job: &Job) -> Result<Option<DVec3>> {
    let (eps, whole) = (job.eps, Shell::new(mesh, all));
    let near = Facing::new(mesh, whole.bounds, eps, |_| true);
    if let Some(at) = Shells::new(mesh, &[whole]).self_crossing(job)? {
        return Ok(Some(at));
    }
    for index in (0..is_new.len()).filter(|&index| is_new[index]) {
        job.go_on()?;
        let (triangle, mut found) = (Triangle::of(mesh, index), None);
        for normal in [triangle.normal, -triangle.normal].into_iter().filter(|_| triangle.width > eps) {
            near.visit(triangle.bounds().grown(eps), normal, PARALLEL, |other_index, other| {
                if other_index != index && found.is_none() {
                    found = triangle.cover(other, -eps).filter(|cover| cover.is_within(eps));
                }
            });
        }
        if let Some(cover) = found {
            return Ok(Some(cover.center));
        }
    }
    let shells = topology::shells(mesh);
    let nesting = (shells.len() > 1).then(|| Shells::new(mesh, &shells));
    let is_misplaced = |shell: &&Shell| {
        let around = nesting.as_ref().map(|nesting| nesting.around(shell, eps)).unwrap_or_default();
        let depth: f64 = around.into_iter().map(|other| shells[other].volume.signum()).sum();
        depth != if shell.volume > 0.0 { 0.0 } else { 1.0 }
    };
    Ok(shells.iter().find(is_misplaced).map(|shell| shell.bounds.center()))
}

fn measure_deviations(result: &mut FacedMesh, is_new: &[bool]) {
    let mut found = vec![(false, 0.0_f64); result.faces.len()];
    for (index, &face) in result.face_of.iter().enumerate() {
        let (surface, (is_changed, deviation)) = (result.faces[face as usize].surface, &mut found[face as usize]);
        if !matches!(surface, Surface::Plane { .. } | Surface::Other) {
            *is_changed |= is_new[index];
            *deviation = deviation.max(ideal::deviation(surface, result.mesh.corners(index)));
        }
    }
    for (face, (_, deviation)) in result.faces.iter_mut().zip(found).filter(|(_, (is_changed, _))| *is_changed) {
        face.deviation = deviation.copysign(face.deviation);
    }
}
