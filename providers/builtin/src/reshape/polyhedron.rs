//! A solid as flat polygons: one for each flat face, and one for each facet of a curved face.

use std::collections::BTreeMap;

use glam::DVec3;
use semloop_contracts::{Bounds, Face, FacedMesh, Surface};

use crate::{topology::Neighbours, triangle::Triangle};

/// The triangles of one facet lie within this share of `eps` of its plane.
const FACET_FLATNESS: f64 = 0.01;

#[derive(Clone)]
pub struct Polygon {
    pub face: usize,
    /// The side that it must go on facing.
    pub normal: DVec3,
    /// The outline, anticlockwise, and then the holes.
    pub loops: Vec<Vec<usize>>,
    /// Those that it came with, for as long as it is unchanged.
    pub triangles: Option<Vec<[u32; 3]>>,
}

impl Polygon {
    pub fn new(face: usize, normal: DVec3, outline: Vec<usize>) -> Self {
        Self { face, normal, loops: vec![outline], triangles: None }
    }

    pub fn sides(&self) -> impl Iterator<Item = (usize, usize)> {
        self.loops.iter().flat_map(|corners| sides(corners))
    }
}

pub fn sides(corners: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    (0..corners.len()).map(|at| (corners[at], corners[(at + 1) % corners.len()]))
}

/// For each directed side, the polygon to its left and the corner that comes before it there.
pub type Sides = BTreeMap<(usize, usize), (usize, usize)>;

#[derive(Clone, Default)]
pub struct Polyhedron {
    pub points: Vec<DVec3>,
    pub faces: Vec<Face>,
    pub polygons: Vec<Polygon>,
}

impl Polyhedron {
    pub fn of(source: &FacedMesh, eps: f64) -> Self {
        let mesh = &source.mesh;
        let neighbours = Neighbours::of(mesh);
        let triangles: Vec<Triangle> = (0..mesh.triangles.len()).map(|index| Triangle::of(mesh, index)).collect();
        let mut seeds: Vec<usize> = (0..triangles.len()).collect();
        seeds.sort_by(|one, two| triangles[*two].width.total_cmp(&triangles[*one].width));
        let mut body = Self { points: mesh.points.clone(), faces: source.faces.clone(), polygons: Vec::new() };
        let mut seed_of = vec![None; triangles.len()];
        for seed in seeds {
            if seed_of[seed].is_some() {
                continue;
            }
            let (face, facet) = (source.face_of[seed] as usize, &triangles[seed]);
            let plane =
                if let Surface::Plane { normal, .. } = source.faces[face].surface { Some(normal) } else { None };
            let is_level = |corner: &DVec3| facet.height(*corner).abs() <= FACET_FLATNESS * eps;
            let (mut open, mut members, mut border) = (vec![seed], Vec::new(), Vec::new());
            seed_of[seed] = Some(seed);
            while let Some(index) = open.pop() {
                let corners = mesh.triangles[index];
                members.push(corners);
                for (edge, other) in neighbours.around(index) {
                    if seed_of[other].is_none()
                        && source.face_of[other] as usize == face
                        && (plane.is_some() || triangles[other].corners.iter().all(is_level))
                    {
                        seed_of[other] = Some(seed);
                        open.push(other);
                    } else if seed_of[other] != Some(seed) {
                        border.push((corners[edge] as usize, corners[(edge + 1) % 3] as usize));
                    }
                }
            }
            let (normal, mut loops) = (plane.unwrap_or(facet.normal), loops(border));
            loops.sort_by(|one, two| body.area(two, normal).total_cmp(&body.area(one, normal)));
            body.polygons.push(Polygon { face, normal, loops, triangles: Some(members) });
        }
        body.drop_idle_corners(eps);
        body
    }

    /// Booleans leave points along straight edges, and those would pin the edges down.
    fn drop_idle_corners(&mut self, eps: f64) {
        let mut ends = vec![Vec::new(); self.points.len()];
        self.polygons.iter().flat_map(Polygon::sides).for_each(|(from, to)| ends[from].push(self.points[to]));
        let is_idle = |corner: usize| match ends[corner][..] {
            [one, two] => (self.points[corner] - one).cross(two - one).length() < eps * one.distance(two),
            _ => false,
        };
        for polygon in &mut self.polygons {
            if polygon.loops.iter().flatten().any(|&corner| is_idle(corner)) {
                polygon.loops.iter_mut().for_each(|corners| corners.retain(|&corner| !is_idle(corner)));
                polygon.triangles = None;
            }
        }
        self.polygons.retain(|polygon| polygon.loops.first().is_some_and(|outline| outline.len() > 2));
    }

    pub fn sides(&self) -> Sides {
        let mut sides = Sides::new();
        for (index, polygon) in self.polygons.iter().enumerate() {
            for corners in &polygon.loops {
                let at = |step: usize| corners[step % corners.len()];
                sides.extend((0..corners.len()).map(|step| ((at(step + 1), at(step + 2)), (index, at(step)))));
            }
        }
        sides
    }

    /// Each side between two faces, once in each direction, with the faces to its left and right.
    pub fn borders(&self) -> Vec<((usize, usize), [usize; 2])> {
        let sides = self.sides();
        let face = |side: (usize, usize)| sides.get(&side).map(|(polygon, _)| self.polygons[*polygon].face);
        let both = sides.keys().filter_map(|&(from, to)| Some(((from, to), [face((from, to))?, face((to, from))?])));
        both.filter(|(_, [left, right])| left != right).collect()
    }

    /// Positive if the loop runs anticlockwise about `normal`.
    pub fn area(&self, corners: &[usize], normal: DVec3) -> f64 {
        let spoke = |corner: usize| self.points[corner] - self.points[corners[0]];
        sides(corners).map(|(from, to)| spoke(from).cross(spoke(to)).dot(normal)).sum::<f64>() / 2.0
    }

    /// The middle of a face's bounds.
    pub fn middle(&self, face: usize) -> DVec3 {
        let sides = self.polygons.iter().filter(|polygon| polygon.face == face).flat_map(Polygon::sides);
        Bounds::of(sides.map(|(from, _)| self.points[from])).map_or(DVec3::ZERO, |bounds| bounds.center())
    }

    pub fn add_point(&mut self, point: DVec3) -> usize {
        self.points.push(point);
        self.points.len() - 1
    }

    /// `sense` is 1 for a boss and -1 for a bore. The size of the deviation is measured when the facets are final.
    pub fn add_face(&mut self, surface: Surface, sense: f64) -> usize {
        let id = self.faces.iter().map(|face| face.id + 1).max().unwrap_or(0);
        let deviation = if matches!(surface, Surface::Plane { .. }) { 0.0 } else { sense * f64::MIN_POSITIVE };
        self.faces.push(Face { id, surface, deviation });
        self.faces.len() - 1
    }
}

/// Drops each corner that repeats the one before it.
pub fn without_repeats(mut corners: Vec<usize>) -> Vec<usize> {
    corners.dedup();
    if corners.len() > 1 && corners.first() == corners.last() {
        corners.pop();
    }
    corners
}

fn loops(border: Vec<(usize, usize)>) -> Vec<Vec<usize>> {
    let mut left: std::collections::BTreeSet<_> = border.into_iter().collect();
    let mut loops = Vec::new();
    while let Some((first, mut at)) = left.pop_first() {
        let mut corners = vec![first];
        while at != first
            && let Some(&side) = left.range((at, 0)..(at + 1, 0)).next()
        {
            left.remove(&side);
            corners.push(at);
            at = side.1;
        }
        loops.push(corners);
    }
    loops
}
