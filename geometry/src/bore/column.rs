//! The triangles round one hole's axis.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3};

use super::triangle::{Side, Triangle};

pub(super) struct Column {
    /// Each triangle with the indices of its points in the mesh.
    triangles: Vec<(Triangle, [u32; 3])>,
    /// As [`Triangle::crossing`] on the axis.
    crossings: Vec<(f64, i32)>,
    /// The greatest distance of any point of the mesh.
    pub farthest: f64,
    /// Distances closer together than this are the same.
    pub rounding: f64,
}

/// The part of a triangle inside a cylinder, from its least distance to its greatest.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub side: Side,
    pub near: f64,
    pub far: f64,
    points: [u32; 3],
}

impl Column {
    /// `points` and `entry` are in a frame where the drill points along +Z.
    pub fn new(
        points: &[DVec3],
        triangles: impl Iterator<Item = [u32; 3]>,
        entry: DVec3,
        farthest: f64,
        rounding: f64,
    ) -> Self {
        let triangles: Vec<_> =
            triangles.map(|indices| (Triangle(indices.map(|point| points[point as usize] - entry)), indices)).collect();
        let crossings = triangles.iter().filter_map(|(triangle, _)| triangle.crossing(DVec2::ZERO)).collect();
        Self { triangles, crossings, farthest, rounding }
    }

    pub fn is_material_at(&self, distance: f64) -> bool {
        self.crossings.iter().filter(|(at, _)| *at < distance).map(|(_, step)| step).sum::<i32>() > 0
    }

    pub fn has_surface_within(&self, distance: f64) -> bool {
        self.triangles.iter().any(|(triangle, _)| triangle.distance_from_origin() <= distance)
    }

    pub fn pieces(&self, radius: f64) -> impl Iterator<Item = Piece> {
        self.triangles.iter().filter_map(move |(triangle, points)| {
            let (near, far) = triangle.extent_within(radius)?;
            Some(Piece { side: triangle.side(), near, far, points: *points })
        })
    }
}

/// The pieces on one side that are seeds, or are joined to a seed through shared points.
pub(super) fn patch(pieces: &[Piece], side: Side, is_seed: impl Fn(&Piece) -> bool) -> Vec<Piece> {
    let (mut patch, rest): (Vec<Piece>, Vec<Piece>) =
        pieces.iter().filter(|piece| piece.side == side).partition(|piece| is_seed(piece));
    let mut at_point = BTreeMap::<u32, Vec<usize>>::new();
    for (index, piece) in rest.iter().enumerate() {
        for point in piece.points {
            at_point.entry(point).or_default().push(index);
        }
    }
    let mut rest: Vec<Option<Piece>> = rest.into_iter().map(Some).collect();
    let mut visited = 0;
    while let Some(&Piece { points, .. }) = patch.get(visited) {
        let neighbours = points.iter().filter_map(|point| at_point.remove(point)).flatten();
        patch.extend(neighbours.filter_map(|index| rest[index].take()));
        visited += 1;
    }
    patch
}
