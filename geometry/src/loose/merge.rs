//! Turns triangles back into faces.

use std::collections::BTreeMap;

use glam::DVec3;
use hashbrown::{HashMap, HashSet};
use semloop_contracts::Mesh;

use super::{
    Key, key,
    outline::{off_line, outline, sides},
};
use crate::{proximity::triangle::area_normal, triangulate};

type Loops = Vec<Vec<DVec3>>;

/// The loops of each flat patch of a closed mesh, with no vertex in the middle of an edge.
///
/// `tolerance` is how far rounding may have moved a point. A patch that touches itself comes out in several faces.
pub fn flat_faces(mesh: &Mesh, tolerance: f64) -> Vec<Loops> {
    let across: HashMap<[u32; 2], usize> =
        (0..mesh.triangles.len()).flat_map(|index| sides_of(mesh, index).map(|side| (side, index))).collect();
    let mut faces = Vec::new();
    for patch in patches(mesh, &across, tolerance) {
        match boundary(mesh, &patch) {
            Some(loops) => faces.push(loops),
            None => faces.extend(discs(mesh, &across, &patch)),
        }
    }
    drop_straight_corners(&mut faces, tolerance);
    faces.retain(|loops| !loops.is_empty());
    faces
}

fn sides_of(mesh: &Mesh, triangle: usize) -> [[u32; 2]; 3] {
    let [a, b, c] = mesh.triangles[triangle];
    [[a, b], [b, c], [c, a]]
}

/// Each patch grows from the largest triangle left, whose plane is the best known.
fn patches(mesh: &Mesh, across: &HashMap<[u32; 2], usize>, tolerance: f64) -> Vec<Vec<usize>> {
    let normals: Vec<DVec3> = (0..mesh.triangles.len()).map(|index| area_normal(mesh.corners(index))).collect();
    let mut seeds: Vec<usize> = (0..normals.len()).collect();
    seeds.sort_by(|one, two| normals[*two].length_squared().total_cmp(&normals[*one].length_squared()));
    let (mut taken, mut found) = (vec![false; normals.len()], Vec::new());
    for seed in seeds {
        if std::mem::replace(&mut taken[seed], true) {
            continue;
        }
        let (origin, normal) = (mesh.corners(seed)[0], normals[seed].normalize_or_zero());
        let is_level = |triangle| mesh.corners(triangle).iter().all(|at| normal.dot(*at - origin).abs() <= tolerance);
        let (mut patch, mut next) = (vec![seed], 0);
        while let Some(&triangle) = patch.get(next) {
            next += 1;
            for &other in sides_of(mesh, triangle).iter().filter_map(|[from, to]| across.get(&[*to, *from])) {
                if !taken[other] && is_level(other) {
                    taken[other] = true;
                    patch.push(other);
                }
            }
        }
        found.push(patch);
    }
    found
}

/// The outline and then the holes, unless they touch.
fn boundary(mesh: &Mesh, patch: &[usize]) -> Option<Loops> {
    let all: HashSet<[u32; 2]> = patch.iter().flat_map(|triangle| sides_of(mesh, *triangle)).collect();
    let mut next = BTreeMap::new();
    for &[from, to] in all.iter().filter(|[from, to]| !all.contains(&[*to, *from])) {
        if next.insert(from, to).is_some() {
            return None;
        }
    }
    let mut loops = Vec::new();
    while let Some((first, mut at)) = next.pop_first() {
        let mut points = vec![mesh.points[first as usize]];
        while at != first {
            points.push(mesh.points[at as usize]);
            at = next.remove(&at)?;
        }
        loops.push(outline(vec![points]));
    }
    loops.sort_by(|one, two| two.area().total_cmp(&one.area()));
    let face = outline(loops.into_iter().flat_map(|single| single.loops).collect());
    (!face.loops.is_empty() && !triangulate::face(&face).is_empty()).then_some(face.loops)
}

/// Splits a patch into faces without holes. A triangle joins one only if it brings a new point.
fn discs(mesh: &Mesh, across: &HashMap<[u32; 2], usize>, patch: &[usize]) -> Vec<Loops> {
    let (mut left, mut found): (HashSet<usize>, _) = (patch.iter().copied().collect(), Vec::new());
    for &seed in patch {
        if !left.remove(&seed) {
            continue;
        }
        let place = |point: u32| mesh.points[point as usize];
        let mut used: HashSet<Key> = mesh.corners(seed).map(key).into_iter().collect();
        let (mut pending, mut points) = (Vec::from_iter(sides_of(mesh, seed).into_iter().rev()), Vec::new());
        while let Some([from, to]) = pending.pop() {
            let other = across.get(&[to, from]).filter(|other| left.contains(*other));
            let apex = other.and_then(|other| mesh.triangles[*other].into_iter().find(|at| ![from, to].contains(at)));
            match other.zip(apex).filter(|(_, apex)| used.insert(key(place(*apex)))) {
                Some((other, apex)) => {
                    left.remove(other);
                    pending.extend([[apex, to], [from, apex]]);
                }
                None => points.push(place(from)),
            }
        }
        found.push(vec![points]);
    }
    found
}

fn drop_straight_corners(faces: &mut [Loops], tolerance: f64) {
    let mut neighbours: HashMap<Key, Vec<DVec3>> = HashMap::new();
    for [from, to] in faces.iter().flatten().flat_map(|points| sides(points)) {
        for (from, to) in [(from, to), (to, from)] {
            let known = neighbours.entry(key(from)).or_default();
            if known.len() < 3 && !known.contains(&to) {
                known.push(to);
            }
        }
    }
    let is_straight = |at: &DVec3| matches!(neighbours[&key(*at)][..], [a, b] if off_line([a, b], *at) <= tolerance);
    faces.iter_mut().flatten().for_each(|points| points.retain(|point| !is_straight(point)));
    // A sliver between two faces can lose its third corner, and then they meet directly.
    faces.iter_mut().for_each(|loops| loops.retain(|points| points.len() >= 3));
}
