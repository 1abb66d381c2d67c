//! The figures of a shape under a linear map, and how far they can be from the ideal ones.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat3, DVec3};
use semloop_contracts::{Accuracy, Bounds, FacedMesh, Faceting, Measures};

use crate::{
    surface,
    topology::{self, Neighbours},
    triangle::Triangle,
};

/// Even at a knife edge a border moves by no more than about a facet, which is this many times its deviation.
const STEEPEST_FOLD: f64 = 100.0;
/// Of the largest coordinate: narrower triangles have no direction to speak of.
const HAIRLINE: f64 = 1e-9;

/// The figures in the shape's own frame.
pub fn own(faced: &FacedMesh, is_solid: bool) -> Measures {
    let shells = topology::shells(&faced.mesh);
    let bounds = topology::bounds(&faced.mesh);
    let faceting = faceting(faced);
    let accuracy = if faceting.is_empty() {
        Accuracy::default()
    } else {
        Accuracy {
            length: greatest_deviation(&faceting).max(bounds_error(faced, &DMat3::IDENTITY)),
            area: area_error(faced, HAIRLINE * bounds.reach()),
            volume: faceting.iter().map(|group| group.area * group.deviation.abs()).sum(),
        }
    };
    Measures {
        volume: is_solid.then(|| shells.iter().map(|shell| shell.volume).sum()),
        area: shells.iter().map(|shell| shell.area).sum(),
        bounds,
        solids: shells.iter().filter(|shell| is_solid && shell.volume > 0.0).count() as u32,
        accuracy,
        faceting,
    }
}

/// The figures under `linear`, given those in the own frame. Turning a shape changes only its bounds.
pub fn under(faced: &FacedMesh, plain: &Measures, linear: &DMat3) -> Measures {
    let Some(scale) = surface::uniform_scale(linear) else {
        let stretched = own(&surface::placed(faced, &DAffine3::from_mat3(*linear)), false);
        let volume = plain.volume.map(|volume| volume * linear.determinant().abs());
        return Measures { volume, solids: plain.solids, ..stretched };
    };
    let (square, cube) = (scale * scale, scale * scale * scale);
    let Accuracy { area, volume, .. } = plain.accuracy;
    let length = match greatest_deviation(&plain.faceting) {
        0.0 => 0.0,
        deviation => deviation.max(bounds_error(faced, linear)),
    };
    let scaled = |group: &Faceting| Faceting { deviation: group.deviation * scale, area: group.area * square };
    Measures {
        volume: plain.volume.map(|volume| volume * cube),
        area: plain.area * square,
        bounds: Bounds::of(faced.mesh.points.iter().map(|point| *linear * *point)).unwrap_or(plain.bounds),
        solids: plain.solids,
        accuracy: Accuracy { length: length * scale, area: area * square, volume: volume * cube },
        faceting: plain.faceting.iter().map(scaled).collect(),
    }
}

pub fn moved(mut measures: Measures, by: DVec3) -> Measures {
    // Adding zero turns -0.0 into 0.0.
    measures.bounds = Bounds { min: measures.bounds.min + by + 0.0, max: measures.bounds.max + by + 0.0 };
    measures
}

fn greatest_deviation(faceting: &[Faceting]) -> f64 {
    faceting.iter().map(|group| group.deviation.abs()).fold(0.0, f64::max)
}

/// How far the ideal shape's bounds along the rows of `linear` can be from the facets', in the shape's own lengths.
///
/// Where the farthest point is a sharp edge or corner, it slides much farther than the faces that meet there move.
fn bounds_error(faced: &FacedMesh, linear: &DMat3) -> f64 {
    let (points, axes) = (&faced.mesh.points, [0, 1, 2].map(|row| linear.row(row).normalize()));
    let farthest = |way: DVec3| (0..points.len()).max_by(|a, b| points[*a].dot(way).total_cmp(&points[*b].dot(way)));
    let error = |way: DVec3| {
        let corner = farthest(way)? as u32;
        let mut faces: BTreeMap<u32, DVec3> = BTreeMap::new();
        for (index, _) in faced.mesh.triangles.iter().enumerate().filter(|(_, triangle)| triangle.contains(&corner)) {
            let triangle = Triangle::of(&faced.mesh, index);
            *faces.entry(faced.face_of[index]).or_default() += triangle.normal * triangle.area;
        }
        // Write the direction as a sum of the faces' normals: each face then moves the corner by its share.
        // The damping keeps faces that are tangent, and so nearly parallel, from getting huge opposite shares.
        let normals = || faces.iter().map(|(face, sum)| (*face as usize, sum.normalize_or_zero()));
        let outer = |normal: DVec3| DMat3::from_cols(normal * normal.x, normal * normal.y, normal * normal.z);
        let gram = normals().fold(DMat3::IDENTITY * 1e-3, |sum, (_, normal)| sum + outer(normal));
        let pull = gram.inverse() * way;
        Some(normals().map(|(face, normal)| (normal.dot(pull) * faced.faces[face].deviation).abs()).sum())
    };
    axes.into_iter().flat_map(|axis| [axis, -axis]).filter_map(error).fold(0.0, f64::max)
}

fn faceting(faced: &FacedMesh) -> Vec<Faceting> {
    let mut groups: Vec<_> = faced.faces.iter().map(|face| Faceting { deviation: face.deviation, area: 0.0 }).collect();
    for (index, &face) in faced.face_of.iter().enumerate() {
        if groups[face as usize].deviation != 0.0 {
            groups[face as usize].area += Triangle::of(&faced.mesh, index).area;
        }
    }
    groups.retain(|group| group.area > 0.0);
    groups.sort_by(|one, two| one.deviation.total_cmp(&two.deviation));
    groups.dedup_by(|next, kept| {
        let is_equal = (next.deviation - kept.deviation).abs() <= 1e-9 * kept.deviation.abs();
        if is_equal {
            kept.area += next.area;
        }
        is_equal
    });
    groups
}

/// Moving a facet by `d` changes the area by `d · tan(φ/2)` for each unit of an edge where the surface folds by `φ`.
/// Edges inside a face give its own error, and its borders what it and its neighbours gain or lose.
fn area_error(faced: &FacedMesh, hairline: f64) -> f64 {
    let neighbours = Neighbours::of(&faced.mesh);
    let normals: Vec<Option<DVec3>> = (0..faced.face_of.len())
        .map(|index| Triangle::of(&faced.mesh, index))
        .map(|triangle| (triangle.width > hairline).then_some(triangle.normal))
        .collect();
    let mut error = 0.0;
    for (index, &face) in faced.face_of.iter().enumerate() {
        let deviation = faced.faces[face as usize].deviation.abs();
        let Some(normal) = normals[index].filter(|_| deviation > 0.0) else { continue };
        let corners = faced.mesh.corners(index);
        for (edge, other) in neighbours.around(index) {
            let fold = normals[other].map_or(1.0, |next| (normal - next).length() / (normal + next).length());
            error += corners[edge].distance(corners[(edge + 1) % 3]) * deviation * fold.min(STEEPEST_FOLD);
        }
    }
    error
}
