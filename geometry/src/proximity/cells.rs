//! Divides a triangle into convex cells that no cut passes through.

use glam::DVec3;

use super::triangle::{self, Plane, Segment, Triangle};

/// A point inside each cell. The cuts lie in the triangle.
pub(super) fn centers(triangle: Triangle, plane: Plane, cuts: Vec<Segment>, rounding: f64) -> Vec<DVec3> {
    divide(triangle, plane, cuts, rounding).iter().map(|cell| center(cell)).collect()
}

pub(super) fn center(cell: &[DVec3]) -> DVec3 {
    cell.iter().sum::<DVec3>() / cell.len() as f64
}

/// The corners of each cell.
pub(super) fn divide(triangle: Triangle, plane: Plane, cuts: Vec<Segment>, rounding: f64) -> Vec<Vec<DVec3>> {
    let mut cells = Vec::new();
    let mut pending = vec![(triangle.to_vec(), cuts)];
    while let Some((cell, mut cuts)) = pending.pop() {
        if cuts.is_empty() {
            cells.push(cell);
            continue;
        }
        // Cuts come in the order of the tree, so the middle one tends to halve the rest.
        let Some(wall) = plane.wall(cuts.remove(cuts.len() / 2)) else {
            pending.push((cell, cuts));
            continue;
        };
        for side in [wall, wall.flipped()] {
            if let Some(part) = part_above(&cell, side, rounding) {
                pending.push((part, cuts.iter().filter_map(|cut| side.clip(*cut, rounding)).collect()));
            }
        }
    }
    cells
}

fn part_above(cell: &[DVec3], wall: Plane, rounding: f64) -> Option<Vec<DVec3>> {
    let mut part = Vec::with_capacity(cell.len() + 1);
    let mut has_area = false;
    for (&from, &to) in cell.iter().zip(cell.iter().cycle().skip(1)) {
        let levels = [from, to].map(|end| wall.level(end, rounding));
        has_area |= levels[0] > 0.0;
        part.extend((levels[0] >= 0.0).then_some(from));
        part.extend(triangle::crossing([from, to], levels));
    }
    has_area.then_some(part)
}
