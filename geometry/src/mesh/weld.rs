//! Joining points that are meant to be one.

use std::hash::BuildHasher;

use glam::DVec3;
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use semloop_contracts::Mesh;

use super::{append, edges::Edges, sets::Sets};

const NONE: u32 = u32::MAX;
/// A crack is far narrower than the edges beside it. This keeps real detail in a mesh far from the origin.
const CRACK_PER_EDGE: f64 = 0.05;
/// How many points of one grid cell are compared, so that a crowded cell cannot take quadratic time.
const MAX_NEIGHBOURS: usize = 64;

/// Welds equal points and then any cracks, and gives the edges of the result.
pub(super) fn weld(mesh: &mut Mesh) -> Edges {
    weld_equal(mesh);
    drop_collapsed(mesh);
    let edges = Edges::of(mesh);
    let Some(targets) = crack_targets(mesh, &edges) else { return edges };
    renumber(mesh, &targets);
    drop_collapsed(mesh);
    Edges::of(mesh)
}

/// Groups meshes that continue each other across their edges, in order. Each mesh is in one group.
pub(crate) fn adjoining(meshes: &[&Mesh]) -> Vec<Vec<u32>> {
    let (mut all, mut owners) = (Mesh::default(), Vec::new());
    for (owner, mesh) in meshes.iter().enumerate() {
        append(&mut all, mesh);
        owners.resize(all.triangles.len(), owner as u32);
    }
    weld_equal(&mut all);
    if let Some(targets) = crack_targets(&all, &Edges::of(&all)) {
        renumber(&mut all, &targets);
    }
    let mut groups = Sets::new(meshes.len());
    Edges::of(&all).for_each_pair(&all, |one, two| {
        groups.join(owners[one.triangle() as usize], owners[two.triangle() as usize]);
    });
    groups.members()
}

/// False for loose triangles, which spares working out their edges.
pub(super) fn shares_every_point(mesh: &Mesh) -> bool {
    let mut uses = vec![0_u8; mesh.points.len()];
    for &point in mesh.triangles.as_flattened() {
        uses[point as usize] = uses[point as usize].saturating_add(1);
    }
    !uses.contains(&1)
}

pub(super) fn drop_collapsed(mesh: &mut Mesh) {
    mesh.triangles.retain(|[a, b, c]| a != b && b != c && c != a);
}

pub(super) fn drop_unused(mesh: &mut Mesh) {
    let mut targets = vec![NONE; mesh.points.len()];
    for &point in mesh.triangles.as_flattened() {
        targets[point as usize] = 0;
    }
    let mut kept = 0;
    for (point, target) in targets.iter_mut().enumerate().filter(|(_, target)| **target != NONE) {
        mesh.points[kept] = mesh.points[point];
        *target = kept as u32;
        kept += 1;
    }
    mesh.points.truncate(kept);
    mesh.points.shrink_to_fit();
    renumber(mesh, &targets);
}

fn renumber(mesh: &mut Mesh, targets: &[u32]) {
    for point in mesh.triangles.as_flattened_mut() {
        *point = targets[*point as usize];
    }
}

fn weld_equal(mesh: &mut Mesh) {
    let hasher = DefaultHashBuilder::default();
    // Adding zero turns -0.0 into 0.0.
    let hash = |point: DVec3| hasher.hash_one((point + 0.0).to_array().map(f64::to_bits));
    let mut table = HashTable::with_capacity(mesh.points.len().min(mesh.triangles.len() / 2));
    let mut distinct: Vec<DVec3> = Vec::new();
    let targets: Vec<u32> = (mesh.points.iter())
        .map(|&point| {
            let at = |index: &u32| distinct[*index as usize];
            let entry = table.entry(hash(point), |index| at(index) == point, |index| hash(at(index)));
            let target = *entry.or_insert(distinct.len() as u32).get();
            if target as usize == distinct.len() {
                distinct.push(point);
            }
            target
        })
        .collect();
    mesh.points = distinct;
    renumber(mesh, &targets);
}

/// For each point, the one it becomes when boundary points that differ by float32 rounding are joined.
fn crack_targets(mesh: &Mesh, edges: &Edges) -> Option<Vec<u32>> {
    let mut open = edges.open().peekable();
    open.peek()?;
    let rounding = 2.0 * f64::from(f32::EPSILON) * mesh.bounds()?.reach();
    let mut tolerances = vec![0.0_f64; mesh.points.len()];
    for sides in open {
        let [low, high, _] = sides[0].points(mesh);
        let tolerance = rounding.min(CRACK_PER_EDGE * mesh.points[low].distance(mesh.points[high]));
        for end in [low, high] {
            tolerances[end] = tolerances[end].max(tolerance);
        }
    }
    let cell_size = 8.0 * tolerances.iter().copied().fold(0.0, f64::max);
    let cell = |point: DVec3| (point / cell_size).round().as_i64vec3();
    let mut last_in_cell: HashMap<[i64; 3], u32> = HashMap::new();
    let mut earlier_in_cell = vec![NONE; mesh.points.len()];
    let mut targets: Vec<u32> = (0..mesh.points.len() as u32).collect();
    let mut joined = false;
    for (index, &tolerance) in tolerances.iter().enumerate().filter(|(_, tolerance)| **tolerance > 0.0) {
        let point = mesh.points[index];
        let (low, high) = (cell(point - tolerance), cell(point + tolerance));
        let cells =
            (low.x..=high.x).flat_map(|x| (low.y..=high.y).flat_map(move |y| (low.z..=high.z).map(move |z| [x, y, z])));
        let earlier = |other: &u32| Some(earlier_in_cell[*other as usize]).filter(|other| *other != NONE);
        let twin = cells
            .flat_map(|cell| std::iter::successors(last_in_cell.get(&cell).copied(), earlier).take(MAX_NEIGHBOURS))
            .find(|&other| point.abs_diff_eq(mesh.points[other as usize], tolerance.min(tolerances[other as usize])));
        match twin {
            Some(twin) => (targets[index], joined) = (twin, true),
            None => earlier_in_cell[index] = last_in_cell.insert(cell(point).to_array(), index as u32).unwrap_or(NONE),
        }
    }
    joined.then_some(targets)
}
