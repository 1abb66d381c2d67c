//! Triangles for faces with any number of corners.

use glam::{DVec2, DVec3};
use hashbrown::HashMap;
use semloop_contracts::{ErrorKind, Mesh, Result};

use crate::{proximity::triangle::area_normal, triangulate};

/// Untidied triangles, wound like their faces. Errors count faces and points from 0.
pub fn from_polygons(points: Vec<DVec3>, faces: &[Vec<u32>]) -> Result<Mesh> {
    let refuse = |message: String| {
        let hint = "A face lists three or more indices into the points, counting from 0.";
        Err(ErrorKind::InvalidArgument.because(message).with_hint(hint))
    };
    let mut triangles = Vec::with_capacity(faces.len());
    for (index, face) in faces.iter().enumerate() {
        if face.len() < 3 {
            return refuse(format!("face {index} has {} points, and needs at least 3", face.len()));
        }
        if let Some(point) = face.iter().find(|point| **point as usize >= points.len()) {
            return refuse(format!("face {index} uses point {point}, but there are only {} points", points.len()));
        }
        add_polygon(&points, face, &mut triangles);
    }
    Ok(Mesh { points, triangles })
}

/// Adds the triangles of a face that has three or more valid indices.
pub(crate) fn add_polygon(points: &[DVec3], face: &[u32], triangles: &mut Vec<[u32; 3]>) {
    let fan = || face[1..].windows(2).map(|pair| [face[0], pair[0], pair[1]]);
    if face.len() == 3 {
        return triangles.extend(fan());
    }
    let facing = |triangle: [u32; 3]| area_normal(triangle.map(|point| points[point as usize]));
    let normal = fan().map(facing).sum::<DVec3>();
    let faces_front = |triangle| facing(triangle).dot(normal) > 1e-9 * normal.length_squared() / face.len() as f64;
    if fan().all(faces_front) {
        return triangles.extend(fan());
    }
    match *face {
        [a, b, c, d] if faces_front([b, c, d]) && faces_front([b, d, a]) => triangles.extend([[b, c, d], [b, d, a]]),
        // A face with no area, or one that crosses itself, has no right answer. A fan keeps the mesh closed.
        _ => triangles.extend(concave(points, face, normal).unwrap_or_else(|| fan().collect())),
    }
}

fn concave(points: &[DVec3], face: &[u32], normal: DVec3) -> Option<Vec<[u32; 3]>> {
    // Dropping a coordinate rounds nothing, so points in a line stay in it.
    let up = normal.try_normalize()?.abs().max_position();
    let (x, y) = if normal[up] > 0.0 { ((up + 1) % 3, (up + 2) % 3) } else { ((up + 2) % 3, (up + 1) % 3) };
    let flat = |point: &u32| DVec2::new(points[*point as usize][x], points[*point as usize][y]);
    let area = |ring: &[u32]| -> f64 {
        let origin = flat(&ring[0]);
        ring.windows(2).map(|pair| (flat(&pair[0]) - origin).perp_dot(flat(&pair[1]) - origin)).sum()
    };
    let mut rings = rings(face);
    rings.sort_by(|one, two| area(two).total_cmp(&area(one)));
    let loops: Vec<Vec<DVec2>> = rings.iter().map(|ring| ring.iter().map(flat).collect()).collect();
    let indices = rings.concat();
    let triangles = triangulate::region(&loops).ok()?;
    let complete = triangles.len() + 4 == indices.len() + 2 * rings.len();
    complete.then(|| triangles.iter().map(|triangle| triangle.map(|point| indices[point as usize])).collect())
}

/// Splits a face where it returns to a point, as exporters do to reach a hole by a slit.
fn rings(face: &[u32]) -> Vec<Vec<u32>> {
    let (mut rings, mut path) = (Vec::new(), Vec::new());
    let mut positions = HashMap::new();
    for &point in face {
        if let Some(&start) = positions.get(&point).filter(|start| path.get(**start) == Some(&point)) {
            rings.push(path.split_off(start));
        }
        positions.insert(point, path.len());
        path.push(point);
    }
    rings.push(path);
    rings.retain(|ring| ring.len() >= 3);
    rings
}
