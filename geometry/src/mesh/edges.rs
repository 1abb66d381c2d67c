//! Which triangles meet at each edge, and which of them belong together.

use std::f64::consts::TAU;

use glam::DVec3;
use semloop_contracts::Mesh;

use super::sets::Sets;

/// Faces this close in angle, in radians, lie on each other: rounding in a file tilts them a little.
const SAME_ANGLE: f64 = 1e-3;

/// One side of one triangle.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Side {
    /// The higher of its two point indices.
    high: u32,
    /// The corner that it starts from, counted over the whole mesh, above a bit for [`Side::rises`].
    packed: u32,
}

impl Side {
    pub fn triangle(self) -> u32 {
        self.packed / 6
    }

    /// The corner that it starts from, counted over the whole mesh.
    pub fn start(self) -> usize {
        self.packed as usize / 2
    }

    /// Whether it runs from the lower point index to the higher.
    pub fn rises(self) -> bool {
        self.packed & 1 == 1
    }

    /// The corners at its low end, at its high end and opposite, counted over the whole mesh.
    fn corners(self) -> [u32; 3] {
        let [from, to, opposite] = [0, 1, 2].map(|step| self.triangle() * 3 + (self.packed / 2 + step) % 3);
        if self.rises() { [from, to, opposite] } else { [to, from, opposite] }
    }

    /// The points at its low end, at its high end and opposite.
    pub fn points(self, mesh: &Mesh) -> [usize; 3] {
        self.corners().map(|corner| mesh.triangles.as_flattened()[corner as usize] as usize)
    }
}

/// Every side, sorted so that those of one edge are together. Changing a triangle makes it stale.
pub(super) struct Edges {
    sides: Vec<Side>,
    /// Where the sides of each lower point start.
    starts: Vec<u32>,
}

impl Edges {
    pub fn of(mesh: &Mesh) -> Self {
        let ends = || {
            let all = mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
            all.enumerate().filter(|(_, (from, to))| from != to)
        };
        let mut starts = vec![0_u32; mesh.points.len() + 1];
        ends().for_each(|(_, (from, to))| starts[from.min(to) as usize] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut sides = vec![Side::default(); total as usize];
        ends().for_each(|(corner, (from, to))| {
            let start = &mut starts[from.min(to) as usize];
            *start -= 1;
            sides[*start as usize] = Side { high: from.max(to), packed: corner as u32 * 2 + u32::from(from < to) };
        });
        for range in starts.windows(2) {
            sides[range[0] as usize..range[1] as usize].sort_unstable();
        }
        Self { sides, starts }
    }

    /// The sides at each edge.
    pub fn all(&self) -> impl Iterator<Item = &[Side]> {
        let by_low_point = self.starts.windows(2).map(|range| &self.sides[range[0] as usize..range[1] as usize]);
        by_low_point.flat_map(|sides| sides.chunk_by(|one, two| one.high == two.high))
    }

    pub fn open(&self) -> impl Iterator<Item = &[Side]> {
        self.all().filter(|sides| 2 * sides.iter().filter(|side| side.rises()).count() != sides.len())
    }

    pub fn are_all_pairs(&self) -> bool {
        self.all().all(|sides| sides.len() == 2)
    }

    pub fn shells(&self, mesh: &Mesh) -> Vec<Vec<u32>> {
        let mut pieces = Sets::new(mesh.triangles.len());
        self.for_each_pair(mesh, |one, two| pieces.join(one.triangle(), two.triangle()));
        pieces.members()
    }

    /// For each triangle, whether its shell is open at one of its sides.
    pub fn rim_triangles(&self, mesh: &Mesh) -> Vec<bool> {
        let mut on_rim = vec![false; mesh.triangles.len()];
        let (mut fan, mut waiting) = (Vec::new(), Vec::new());
        for sides in self.open() {
            sort_round_edge(mesh, sides, &mut fan);
            match_brackets(&mut fan, &mut waiting, &mut |_, _| {});
            let unpaired = fan.iter().map(|(_, side)| side).chain(&waiting);
            unpaired.for_each(|side| on_rim[side.triangle() as usize] = true);
        }
        on_rim
    }

    pub fn for_each_pair(&self, mesh: &Mesh, mut pair: impl FnMut(Side, Side)) {
        let (mut fan, mut waiting) = (Vec::new(), Vec::new());
        for sides in self.all() {
            match *sides {
                [_] => {}
                [one, two] => pair(one, two),
                _ => {
                    sort_round_edge(mesh, sides, &mut fan);
                    match_brackets(&mut fan, &mut waiting, &mut pair);
                }
            }
        }
    }
}

/// Going round an edge, material starts at a falling side and ends at a rising one.
fn sort_round_edge(mesh: &Mesh, sides: &[Side], fan: &mut Vec<(f64, Side)>) {
    let [low, high, _] = sides[0].points(mesh).map(|point| mesh.points[point]);
    let axis = (high - low).normalize_or(DVec3::Z);
    let (x, y) = axis.any_orthonormal_pair();
    fan.clear();
    fan.extend(sides.iter().map(|&side| {
        let spoke = mesh.points[side.points(mesh)[2]] - low;
        // Where two faces lie on each other, one solid ends before the next starts.
        let lead = if side.rises() { SAME_ANGLE } else { 0.0 };
        ((spoke.dot(y).atan2(spoke.dot(x)) - lead).rem_euclid(TAU), side)
    }));
    // Copies of one solid nest the same way at every edge.
    let nesting = |side: Side| if side.rises() { !side.packed } else { side.packed };
    fan.sort_unstable_by(|one, two| one.0.total_cmp(&two.0).then(nesting(one.1).cmp(&nesting(two.1))));
}

/// Pairs each falling side with the rising one that closes it, like brackets written round a circle.
///
/// Sides with no partner are left in `fan` and `waiting`.
fn match_brackets(fan: &mut Vec<(f64, Side)>, waiting: &mut Vec<Side>, pair: &mut impl FnMut(Side, Side)) {
    waiting.clear();
    fan.retain(|&(_, side)| {
        if !side.rises() {
            waiting.push(side);
            return false;
        }
        waiting.pop().map(|start| pair(start, side)).is_none()
    });
    let wrapped = fan.len().min(waiting.len());
    for (start, (_, end)) in waiting.drain(waiting.len() - wrapped..).rev().zip(fan.drain(..wrapped)) {
        pair(start, end);
    }
}

/// The mesh with its own points for each solid that touches another, or `None` if no edge is shared so.
pub fn separated(mesh: &Mesh) -> Option<Mesh> {
    let edges = Edges::of(mesh);
    if edges.all().all(|sides| sides.len() <= 2) {
        return None;
    }
    let mut fans = Sets::new(mesh.triangles.len() * 3);
    edges.for_each_pair(mesh, |one, two| {
        let (one, two) = (one.corners(), two.corners());
        fans.join(one[0], two[0]);
        fans.join(one[1], two[1]);
    });
    let indices = fans.numbered();
    let mut points = Vec::new();
    for (&new, &old) in indices.iter().zip(mesh.triangles.as_flattened()) {
        if new as usize == points.len() {
            points.push(mesh.points[old as usize]);
        }
    }
    Some(Mesh { points, triangles: indices.as_chunks().0.to_vec() })
}
