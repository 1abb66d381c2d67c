//! Stand-ins for shapes that appear many times and only a few pixels across.

use std::collections::{HashMap, HashSet};

use glam::{DVec3, I64Vec3};

use super::{
    edges::Kind,
    model::{Line, Model, Triangle},
};

/// The model with all points in each cube of side `cell` merged into one.
pub(super) fn simplified(model: &Model, cell: f64) -> Model {
    let mut cells = HashMap::<I64Vec3, u32>::new();
    let mut sums: Vec<(DVec3, f64)> = Vec::new();
    let mut merge = |point: &DVec3| {
        let index = *cells.entry((point / cell).floor().as_i64vec3()).or_insert_with(|| {
            sums.push((DVec3::ZERO, 0.0));
            sums.len() as u32 - 1
        });
        let (sum, count) = &mut sums[index as usize];
        (*sum, *count) = (*sum + point, *count + 1.0);
        index
    };
    let merged: Vec<u32> = model.points.iter().map(&mut merge).collect();
    let triangles = (model.triangles.iter())
        .map(|triangle| Triangle { points: triangle.points.map(|point| merged[point as usize]), ..*triangle })
        .filter(|Triangle { points: [a, b, c], .. }| a != b && b != c && c != a);
    let mut seen = HashSet::new();
    let lines = (model.lines.iter())
        .map(|line| Line { points: line.points.map(|point| merged[point as usize]), ..*line })
        .filter(|Line { points: [from, to], kind, .. }| {
            from != to && seen.insert((*from.min(to), *from.max(to), *kind == Kind::Smooth))
        });
    Model {
        points: sums.iter().map(|(sum, count)| sum / count).collect(),
        triangles: triangles.collect(),
        lines: lines.collect(),
        closed: model.closed,
        cap: None,
    }
}
