//! What is joined to what. Only point numbers count, never positions, so pieces that touch stay apart.

use glam::DVec3;
use semloop_contracts::{Bounds, FacedMesh, Mesh};

use crate::triangle;

/// Disjoint sets, each named by its lowest member.
pub struct Sets(Vec<u32>);

impl Sets {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    pub fn find(&mut self, member: usize) -> usize {
        let mut at = member;
        while self.0[at] as usize != at {
            self.0[at] = self.0[self.0[at] as usize];
            at = self.0[at] as usize;
        }
        at
    }

    pub fn join(&mut self, one: usize, two: usize) {
        let (one, two) = (self.find(one), self.find(two));
        self.0[one.max(two)] = one.min(two) as u32;
    }
}

/// For each triangle, the one across each edge. Edge `k` runs from corner `k` to the next.
pub struct Neighbours(Vec<[u32; 3]>);

impl Neighbours {
    const NONE: u32 = u32::MAX;

    pub fn of(mesh: &Mesh) -> Self {
        let mut starts = vec![0; mesh.points.len() + 1];
        mesh.triangles.as_flattened().iter().for_each(|&point| starts[point as usize + 1] += 1);
        (1..starts.len()).for_each(|point| starts[point] += starts[point - 1]);
        let mut free = starts.clone();
        let mut leaving = vec![(0, 0); 3 * mesh.triangles.len()];
        for (index, &[a, b, c]) in mesh.triangles.iter().enumerate() {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                leaving[free[from as usize]] = (to, index as u32);
                free[from as usize] += 1;
            }
        }
        starts.windows(2).for_each(|range| leaving[range[0]..range[1]].sort_unstable());
        let across = |from: u32, to: u32| {
            let edges = &leaving[starts[to as usize]..starts[to as usize + 1]];
            edges.binary_search_by_key(&from, |edge| edge.0).map_or(Self::NONE, |at| edges[at].1)
        };
        Self(mesh.triangles.iter().map(|&[a, b, c]| [across(a, b), across(b, c), across(c, a)]).collect())
    }

    /// The edges of a triangle that have a neighbour, each with that neighbour.
    pub fn around(&self, triangle: usize) -> impl Iterator<Item = (usize, usize)> {
        let known = self.0[triangle].into_iter().enumerate().filter(|(_, other)| *other != Self::NONE);
        known.map(|(edge, other)| (edge, other as usize))
    }
}

/// A compensated sum, whose rounding does not grow with the number of terms.
#[derive(Default)]
struct Sum {
    rounded: f64,
    lost: f64,
}

impl Sum {
    fn add(&mut self, term: f64) {
        let rounded = self.rounded + term;
        let taken = rounded - self.rounded;
        self.lost += (self.rounded - (rounded - taken)) + (term - taken);
        self.rounded = rounded;
    }

    fn total(&self) -> f64 {
        self.rounded + self.lost
    }
}

/// A connected surface.
pub struct Shell {
    pub triangles: Vec<u32>,
    /// Negative for a void.
    pub volume: f64,
    pub area: f64,
    pub bounds: Bounds,
}

impl Shell {
    /// `triangles` is not empty.
    pub fn new(mesh: &Mesh, triangles: Vec<u32>) -> Self {
        let first = mesh.corners(triangles[0] as usize);
        let (mut volume, mut area, mut bounds) = (Sum::default(), Sum::default(), triangle::bounds(first));
        for &index in &triangles {
            let corners @ [a, b, c] = mesh.corners(index as usize);
            let cross = (b - a).cross(c - a);
            volume.add(cross.dot(a - first[0]));
            area.add(cross.length());
            bounds = bounds.union(triangle::bounds(corners));
        }
        Self { triangles, volume: volume.total() / 6.0, area: area.total() / 2.0, bounds }
    }

    /// Whether this is a speck or a hair, as rounding leaves where a corner or an edge just reaches a surface.
    pub fn is_dust(&self, eps: f64) -> bool {
        self.thickness() < eps && self.area <= 4.0 * eps * self.bounds.size().length()
    }

    pub fn thickness(&self) -> f64 {
        if self.area > 0.0 { 2.0 * self.volume.abs() / self.area } else { 0.0 }
    }
}

pub fn shells(mesh: &Mesh) -> Vec<Shell> {
    let mut sets = Sets::new(mesh.points.len());
    for &[a, b, c] in &mesh.triangles {
        sets.join(a as usize, b as usize);
        sets.join(a as usize, c as usize);
    }
    let mut shell_of = vec![usize::MAX; mesh.points.len()];
    let mut shells: Vec<Vec<u32>> = Vec::new();
    for (index, triangle) in mesh.triangles.iter().enumerate() {
        let shell = &mut shell_of[sets.find(triangle[0] as usize)];
        if *shell == usize::MAX {
            *shell = shells.len();
            shells.push(Vec::new());
        }
        shells[*shell].push(index as u32);
    }
    shells.into_iter().map(|triangles| Shell::new(mesh, triangles)).collect()
}

/// Copies some of a mesh's items into a list of their own, at a cost that follows the copy and not the mesh.
struct Renumbering {
    new_of: Vec<u32>,
    taken: Vec<u32>,
}

impl Renumbering {
    fn new(count: usize) -> Self {
        Self { new_of: vec![u32::MAX; count], taken: Vec::new() }
    }

    fn take(&mut self, old: u32) -> u32 {
        let new = &mut self.new_of[old as usize];
        if *new == u32::MAX {
            *new = self.taken.len() as u32;
            self.taken.push(old);
        }
        *new
    }

    fn finish<T: Copy>(&mut self, items: &[T]) -> Vec<T> {
        self.taken.iter().for_each(|&old| self.new_of[old as usize] = u32::MAX);
        self.taken.drain(..).map(|old| items[old as usize]).collect()
    }
}

/// Each group of triangles as a mesh with points and faces of its own.
pub fn split(whole: &FacedMesh, groups: impl IntoIterator<Item = impl AsRef<[u32]>>) -> Vec<FacedMesh> {
    let (mut points, mut faces) = (Renumbering::new(whole.mesh.points.len()), Renumbering::new(whole.faces.len()));
    let part = |group: &[u32], points: &mut Renumbering, faces: &mut Renumbering| {
        let corners = group.iter().map(|&index| whole.mesh.triangles[index as usize]);
        let triangles = corners.map(|corners| corners.map(|point| points.take(point))).collect();
        let face_of = group.iter().map(|&index| faces.take(whole.face_of[index as usize])).collect();
        let points: Vec<DVec3> = points.finish(&whole.mesh.points);
        FacedMesh { mesh: Mesh { points, triangles }, faces: faces.finish(&whole.faces), face_of }
    };
    groups.into_iter().map(|group| part(group.as_ref(), &mut points, &mut faces)).collect()
}

/// The parts side by side in one mesh.
pub fn compose(parts: impl IntoIterator<Item = FacedMesh>) -> FacedMesh {
    let append = |mut whole: FacedMesh, part: FacedMesh| {
        let (points, faces) = (whole.mesh.points.len() as u32, whole.faces.len() as u32);
        whole.mesh.triangles.extend(part.mesh.triangles.iter().map(|corners| corners.map(|point| point + points)));
        whole.face_of.extend(part.face_of.iter().map(|face| face + faces));
        whole.mesh.points.extend(part.mesh.points);
        whole.faces.extend(part.faces);
        whole
    };
    parts.into_iter().reduce(append).unwrap_or_default()
}

/// The bounds of a mesh; those of the origin if it is empty.
pub fn bounds(mesh: &Mesh) -> Bounds {
    mesh.bounds().unwrap_or(Bounds { min: DVec3::ZERO, max: DVec3::ZERO })
}
