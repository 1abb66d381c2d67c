//! Finds the flat faces of a bare mesh.

use glam::DVec3;
use semloop_contracts::{Face, FacedMesh, Mesh, Surface};

use crate::{faces, topology::Neighbours, triangle::Triangle};

/// A mesh with more planes than this is a scan or a free form, and its small facets are not worth a face each.
const MOST_PLANES: usize = 20_000;
const UNSEEN: u32 = u32::MAX;

/// The plane that best fits the triangles so far.
struct Fit {
    area: f64,
    center: DVec3,
    area_vector: DVec3,
    normal: DVec3,
}

impl Fit {
    fn new(seed: &Triangle) -> Self {
        Self { area: seed.area, center: seed.center(), area_vector: seed.normal * seed.area, normal: seed.normal }
    }

    fn holds(&self, triangle: &Triangle, tolerance: f64) -> bool {
        triangle.corners.iter().all(|corner| self.normal.dot(*corner - self.center).abs() <= tolerance)
            && (triangle.width <= tolerance || triangle.normal.dot(self.normal) > 0.0)
    }

    fn add(&mut self, triangle: &Triangle) {
        if triangle.area > 0.0 {
            self.area += triangle.area;
            self.center += (triangle.center() - self.center) * (triangle.area / self.area);
            self.area_vector += triangle.normal * triangle.area;
            self.normal = self.area_vector.normalize_or(self.normal);
        }
    }
}

/// Gives each patch of triangles that lie within `tolerance` of one plane a face.
pub fn faced(mesh: Mesh, tolerance: f64) -> FacedMesh {
    let neighbours = Neighbours::of(&mesh);
    let (fits, mut fit_of) = grow(&mesh, &neighbours, tolerance);
    let total: f64 = fits.iter().map(|fit| fit.area).sum();
    let least_area = if fits.len() > MOST_PLANES { total / MOST_PLANES as f64 } else { 0.0 };
    fit_of.iter_mut().filter(|fit| fits[**fit as usize].area <= least_area).for_each(|fit| *fit = UNSEEN);

    let (patch_of, firsts) = faces::connected(&neighbours, &fit_of);
    let faces = firsts.iter().zip(0..).map(|(&first, id)| {
        let plane =
            fits.get(fit_of[first] as usize).map(|fit| Surface::Plane { origin: fit.center, normal: fit.normal });
        Face { id, surface: plane.unwrap_or(Surface::Other), deviation: 0.0 }
    });
    FacedMesh { faces: faces.collect(), face_of: patch_of.into_iter().map(|patch| patch as u32).collect(), mesh }
}

/// Grows planes from the widest triangles, whose normals noise disturbs least.
fn grow(mesh: &Mesh, neighbours: &Neighbours, tolerance: f64) -> (Vec<Fit>, Vec<u32>) {
    let count = mesh.triangles.len();
    // Widths within a factor of two rank alike, so that a large mesh is still walked mostly in order.
    let rank = |index: usize| u32::MAX - ((Triangle::of(mesh, index).width as f32).to_bits() >> 23);
    let mut seeds: Vec<u64> = (0..count).map(|index| u64::from(rank(index)) << 32 | index as u64).collect();
    seeds.sort_unstable();
    let (mut fits, mut fit_of, mut members) = (Vec::new(), vec![UNSEEN; count], Vec::new());
    for seed in seeds.into_iter().map(|key| key as u32 as usize) {
        if fit_of[seed] != UNSEEN {
            continue;
        }
        let mut fit = Fit::new(&Triangle::of(mesh, seed));
        fit_of[seed] = fits.len() as u32;
        members.clear();
        members.push(seed);
        let mut next = 0;
        while let Some(&member) = members.get(next).filter(|_| fit.area > 0.0) {
            for (_, other) in neighbours.around(member) {
                if fit_of[other] == UNSEEN
                    && let triangle = Triangle::of(mesh, other)
                    && fit.holds(&triangle, tolerance)
                {
                    fit.add(&triangle);
                    fit_of[other] = fit_of[seed];
                    members.push(other);
                }
            }
            next += 1;
        }
        fits.push(fit);
    }
    (fits, fit_of)
}
