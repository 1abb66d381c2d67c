//! Winding triangles alike, and turning shells the right way out.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3, Vec3Swizzles};
use rstar::{AABB, RTree, primitives::GeomWithData};
use semloop_contracts::{Bounds, Mesh};

use super::{edges::Edges, flat_volume, flip, signed_volume};
use crate::proximity::triangle::area_normal;

/// Rays run along (x, y, 1) with these slopes, which no face or row of parts is likely to follow.
const RAY_SLOPE: DVec2 = DVec2::new(0.137_548_213, 0.291_736_457);

pub(super) fn orient(mesh: &mut Mesh, mut edges: Edges) {
    let rewound = wind_alike(mesh, &edges);
    if rewound.contains(&true) {
        edges = Edges::of(mesh);
    }
    let mut shells = Shell::all(mesh, &edges, &rewound);
    // Touching solids can be told apart only when they face outward, so an inside-out mesh turns as a whole first.
    let trusted = shells.iter().all(|shell| shell.closed && !shell.rewound);
    let inside_out = shells.iter().map(|shell| shell.volume).sum::<f64>() < 0.0;
    if trusted && inside_out && !edges.are_all_pairs() {
        mesh.triangles.iter_mut().for_each(flip);
        shells = Shell::all(mesh, &Edges::of(mesh), &rewound);
    }
    if shells.iter().all(|shell| shell.volume >= 0.0 && !shell.rewound) {
        return;
    }
    for (shell, nesting) in shells.iter().zip(nestings(mesh, &shells)) {
        let outermost = &shells[nesting.outermost];
        // A shell that was wound both ways says nothing of which was meant; its depth does.
        let backwards = if shell.rewound {
            shell.volume != 0.0 && (shell.volume < 0.0) != (nesting.depth % 2 == 1)
        } else {
            outermost.volume < 0.0 && !outermost.rewound
        };
        if backwards {
            shell.triangles.iter().for_each(|&triangle| flip(&mut mesh.triangles[triangle as usize]));
        }
    }
}

/// Winds each patch the way most of its area is wound, and says which triangles that flipped.
fn wind_alike(mesh: &mut Mesh, edges: &Edges) -> Vec<bool> {
    let count = mesh.triangles.len();
    let mut flipped = vec![false; count];
    if edges.open().all(|sides| sides.len() != 2) {
        return flipped;
    }
    // Spare slots name the triangle itself. The flag says that the two disagree.
    let mut neighbours: Vec<[(u32, bool); 3]> = (0..count as u32).map(|triangle| [(triangle, false); 3]).collect();
    for sides in edges.all() {
        let &[one, two] = sides else { continue };
        for (from, to) in [(one, two), (two, one)] {
            let slots = &mut neighbours[from.triangle() as usize];
            slots.rotate_right(1);
            slots[0] = (to.triangle(), one.rises() == two.rises());
        }
    }
    let (mut seen, mut patch) = (vec![false; count], Vec::new());
    for seed in 0..count {
        if std::mem::replace(&mut seen[seed], true) {
            continue;
        }
        patch.clear();
        patch.push(seed);
        let (mut next, mut vote) = (0, 0.0);
        while let Some(&triangle) = patch.get(next) {
            next += 1;
            vote += area_normal(mesh.corners(triangle)).length() * if flipped[triangle] { -1.0 } else { 1.0 };
            for (neighbour, disagrees) in neighbours[triangle] {
                if !std::mem::replace(&mut seen[neighbour as usize], true) {
                    flipped[neighbour as usize] = flipped[triangle] != disagrees;
                    patch.push(neighbour as usize);
                }
            }
        }
        for &triangle in &patch {
            flipped[triangle] ^= vote < 0.0;
            if flipped[triangle] {
                flip(&mut mesh.triangles[triangle]);
            }
        }
    }
    flipped
}

struct Shell {
    triangles: Vec<u32>,
    closed: bool,
    rewound: bool,
    /// Signed, and zero if the shell is open or flat.
    volume: f64,
    area: f64,
}

impl Shell {
    fn all(mesh: &Mesh, edges: &Edges, rewound: &[bool]) -> Vec<Self> {
        let on_rim = edges.rim_triangles(mesh);
        let describe = |triangles: Vec<u32>| {
            let any = |flags: &[bool]| triangles.iter().any(|&triangle| flags[triangle as usize]);
            let (closed, rewound) = (!any(&on_rim), any(rewound));
            let area = corners(mesh, &triangles).map(|corners| area_normal(corners).length()).sum::<f64>() / 2.0;
            let volume = signed_volume(mesh, &triangles);
            let encloses = closed && volume.abs() > flat_volume(area);
            Self { triangles, closed, rewound, volume: if encloses { volume } else { 0.0 }, area }
        };
        edges.shells(mesh).into_iter().map(describe).collect()
    }

    /// A point just under the surface, so that it is not on a shell that touches this one.
    fn inner_point(&self, mesh: &Mesh) -> Option<DVec3> {
        let size = |corners: &[DVec3; 3]| area_normal(*corners).length_squared();
        let [a, b, c] = corners(mesh, &self.triangles).max_by(|one, two| size(one).total_cmp(&size(two)))?;
        let depth = 1e-2 * self.volume / self.area;
        let point = a + 0.31 * (b - a) + 0.37 * (c - a) - depth * area_normal([a, b, c]).normalize();
        (self.volume != 0.0 && point.is_finite()).then_some(point)
    }
}

fn corners(mesh: &Mesh, triangles: &[u32]) -> impl Iterator<Item = [DVec3; 3]> {
    triangles.iter().map(|&triangle| mesh.corners(triangle as usize))
}

struct Nesting {
    /// How many shells surround this one.
    depth: usize,
    /// The largest of them, or the shell itself.
    outermost: usize,
}

/// Casts a ray from inside every shell at once, in one pass over the triangles.
fn nestings(mesh: &Mesh, shells: &[Shell]) -> Vec<Nesting> {
    let mut nestings: Vec<_> = (0..shells.len()).map(|outermost| Nesting { depth: 0, outermost }).collect();
    if shells.len() == 1 {
        return nestings;
    }
    let bounds: Vec<_> = shells.iter().map(|shell| Bounds::of(corners(mesh, &shell.triangles).flatten())).collect();
    let size = |shell: usize| if shells[shell].closed { shells[shell].volume.abs() } else { f64::INFINITY };
    let may_surround = |outer: usize, inner: usize| {
        size(outer) > size(inner) && bounds[outer].zip(bounds[inner]).is_some_and(|(out, inn)| out.union(inn) == out)
    };
    let rays = shells.iter().enumerate().filter_map(|(index, shell)| {
        let start = sheared(shell.inner_point(mesh)?);
        Some(GeomWithData::new(start.xy().to_array(), (index, start)))
    });
    let rays = RTree::bulk_load(rays.collect());
    for (outer, shell) in shells.iter().enumerate() {
        let mut windings = BTreeMap::<usize, i32>::new();
        for corners in corners(mesh, &shell.triangles) {
            let [a, b, c] = corners.map(sheared);
            let shadow = AABB::from_corners(a.min(b).min(c).xy().to_array(), a.max(b).max(c).xy().to_array());
            for &GeomWithData { data: (inner, start), .. } in rays.locate_in_envelope(shadow) {
                if may_surround(outer, inner) {
                    *windings.entry(inner).or_default() += crossing([a - start, b - start, c - start]);
                }
            }
        }
        for (inner, _) in windings.into_iter().filter(|(_, winding)| *winding != 0) {
            let nesting = &mut nestings[inner];
            nesting.depth += 1;
            if size(outer) > size(nesting.outermost) {
                nesting.outermost = outer;
            }
        }
    }
    nestings
}

/// Into a frame in which rays run along z.
fn sheared(point: DVec3) -> DVec3 {
    (point.xy() - RAY_SLOPE * point.z).extend(point.z)
}

/// 1 if the positive z axis leaves through the triangle, -1 if it enters, 0 if it misses.
fn crossing([a, b, c]: [DVec3; 3]) -> i32 {
    let sides = [(b, c), (c, a), (a, b)].map(|(from, to)| (from.xy(), to.xy()));
    let weights = sides.map(|(from, to)| from.perp_dot(to));
    // A ray through an edge counts for just one of the two triangles there.
    let on_left = |side: usize| match weights[side] {
        0.0 => sides[side].0.to_array() < sides[side].1.to_array(),
        weight => weight > 0.0,
    };
    let height = weights[0] * a.z + weights[1] * b.z + weights[2] * c.z;
    match [0, 1, 2].map(on_left) {
        [true, true, true] if height > 0.0 => 1,
        [false, false, false] if height < 0.0 => -1,
        _ => 0,
    }
}
