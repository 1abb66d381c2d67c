//! Where the shells of a closed mesh pass through themselves, and which lie inside which.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3Swizzles};
use semloop_contracts::{Bounds, Mesh, Result};

use crate::{
    job::Job,
    topology::Shell,
    tree::Tree,
    triangle::{self, Triangle},
};

/// Pairs of triangles to look at, for each triangle and besides. Fans of long triangles could take the square.
const PAIRS_PER_TRIANGLE: usize = 30;
const SPARE_PAIRS: usize = 50_000_000;

pub struct Shells<'a> {
    mesh: &'a Mesh,
    shell_of: Vec<usize>,
    tree: Tree<3>,
}

impl<'a> Shells<'a> {
    pub fn new(mesh: &'a Mesh, shells: &[Shell]) -> Self {
        let mut shell_of = vec![0; mesh.triangles.len()];
        for (number, shell) in shells.iter().enumerate() {
            shell.triangles.iter().for_each(|&index| shell_of[index as usize] = number);
        }
        let tree = Tree::new((0..shell_of.len()).map(|index| (triangle::bounds(mesh.corners(index)).into(), index)));
        Self { mesh, shell_of, tree }
    }

    /// A point where a shell passes through itself by more than the noise.
    pub fn self_crossing(&self, job: &Job) -> Result<Option<DVec3>> {
        let normals: Vec<DVec3> = (0..self.shell_of.len())
            .map(|index| Triangle::of(self.mesh, index))
            .map(|triangle| if triangle.width > job.eps { triangle.normal } else { DVec3::ZERO })
            .collect();
        let (mut budget, mut found) = (SPARE_PAIRS + PAIRS_PER_TRIANGLE * normals.len(), None);
        self.tree.pairs(|one, two| {
            if self.shell_of[one] == self.shell_of[two] {
                let pair = [one, two].map(|index| (self.mesh.corners(index), normals[index]));
                // Noise can push the rim of a triangle through its neighbour, but not what lies further in.
                let inner = |(corners, normal)| Some((inset(corners, 2.0 * job.eps)?, normal));
                found = crossing(pair[0], pair[1], job.eps)
                    .and_then(|_| crossing(inner(pair[0])?, inner(pair[1])?, job.eps));
            }
            budget -= 1;
            found.is_none() && budget > 0 && !job.token.is_cancelled()
        });
        job.go_on()?;
        Ok(found)
    }

    /// The other shells that enclose a point of this one.
    pub fn around(&self, shell: &Shell, eps: f64) -> Vec<usize> {
        let triangles = shell.triangles.iter().map(|&index| Triangle::of(self.mesh, index as usize));
        let Some(widest) = triangles.max_by(|one, two| one.width.total_cmp(&two.width)) else { return Vec::new() };
        // Odd weights keep the ray off the edges of a regular mesh, and the step keeps it off a face that touches.
        let [a, b, c] = widest.corners;
        let start = a + (b - a) * 0.318_471 + (c - a) * 0.367_219 - widest.normal * (2.0 * eps * shell.volume.signum());
        let mut windings = BTreeMap::<usize, i32>::new();
        self.tree.meeting(&Bounds { min: start, max: start.with_z(f64::INFINITY) }.into(), |index| {
            *windings.entry(self.shell_of[index]).or_default() += passage(self.mesh.corners(index), start);
        });
        let own = self.shell_of[shell.triangles[0] as usize];
        windings.into_iter().filter(|(other, winding)| *other != own && *winding != 0).map(|(other, _)| other).collect()
    }
}

/// 1 if the ray up from `start` leaves through the triangle, -1 if it enters, and otherwise 0.
fn passage(corners: [DVec3; 3], start: DVec3) -> i32 {
    let [a, b, c] = corners.map(|corner| corner - start);
    let weights = DVec3::new(b.xy().perp_dot(c.xy()), c.xy().perp_dot(a.xy()), a.xy().perp_dot(b.xy()));
    let height = weights.dot(DVec3::new(a.z, b.z, c.z));
    i32::from(weights.min_element() > 0.0 && height > 0.0) - i32::from(weights.max_element() < 0.0 && height < 0.0)
}

/// The triangle with every edge moved inwards by `margin`, if anything is left.
fn inset(corners @ [a, b, c]: [DVec3; 3], margin: f64) -> Option<[DVec3; 3]> {
    let sides = DVec3::new(b.distance(c), c.distance(a), a.distance(b));
    let center = a + ((b - a) * sides.y + (c - a) * sides.z) / sides.element_sum();
    let radius = (b - a).cross(c - a).length() / sides.element_sum();
    (radius > margin).then(|| corners.map(|corner| corner.lerp(center, margin / radius)))
}

/// Where two triangles pass through each other. Each comes with its normal.
fn crossing(one: ([DVec3; 3], DVec3), two: ([DVec3; 3], DVec3), eps: f64) -> Option<DVec3> {
    let first = section(one.0, two.0[0], two.1, eps)?;
    let second = section(two.0, one.0[0], one.1, eps)?;
    let line = one.1.cross(two.1).try_normalize()?;
    let span = |[from, to]: [DVec3; 2]| {
        let (from, to) = (line.dot(from - first[0]), line.dot(to - first[0]));
        (from.min(to), from.max(to))
    };
    let (start, end) = (span(first).0.max(span(second).0), span(first).1.min(span(second).1));
    // Between planes at a small angle, noise moves the line of crossing a long way.
    ((end - start) * one.1.cross(two.1).length() > eps).then(|| first[0] + line * start.midpoint(end))
}

/// The segment in which a triangle meets a plane, if it reaches more than `eps` to either side.
fn section(corners: [DVec3; 3], origin: DVec3, normal: DVec3, eps: f64) -> Option<[DVec3; 2]> {
    let heights =
        DVec3::new(normal.dot(corners[0] - origin), normal.dot(corners[1] - origin), normal.dot(corners[2] - origin));
    if heights.max_element() <= eps || heights.min_element() >= -eps {
        return None;
    }
    let mut ends = [(0, 1), (1, 2), (2, 0)]
        .into_iter()
        .filter(|&(from, to)| (heights[from] > 0.0) != (heights[to] > 0.0))
        .map(|(from, to)| corners[from].lerp(corners[to], heights[from] / (heights[from] - heights[to])));
    Some([ends.next()?, ends.next()?])
}
