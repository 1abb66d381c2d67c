//! Makes each face one connected patch, and each connected patch of one surface one face.

use semloop_contracts::{Bounds, Face, FacedMesh, Mesh};

use crate::{
    surface,
    topology::{Neighbours, Sets},
    triangle::Triangle,
};

/// Connected triangles of one face.
struct Patch {
    face: Face,
    bounds: Bounds,
}

/// Where faces merge, the lowest id wins. The faces come out in the order of their ids.
pub fn regrouped(source: FacedMesh, eps: f64) -> FacedMesh {
    let FacedMesh { mesh, faces, mut face_of } = source;
    let neighbours = Neighbours::of(&mesh);
    absorb_slivers(&mesh, &neighbours, &mut face_of, eps);
    let (patch_of, firsts) = connected(&neighbours, &face_of);
    let mut patches: Vec<Patch> = (firsts.iter())
        .map(|&first| Patch { face: faces[face_of[first] as usize], bounds: Triangle::of(&mesh, first).bounds() })
        .collect();
    for (index, &patch) in patch_of.iter().enumerate() {
        patches[patch].bounds = patches[patch].bounds.union(crate::triangle::bounds(mesh.corners(index)));
    }

    let mut merged = Sets::new(patches.len());
    for (index, &patch) in patch_of.iter().enumerate() {
        for (edge, other) in neighbours.around(index).filter(|(_, other)| patch_of[*other] > patch) {
            let (one, two) = (&patches[patch], &patches[patch_of[other]]);
            let span = one.bounds.size().length().min(two.bounds.size().length());
            if one.face.deviation * two.face.deviation >= 0.0
                && surface::coincide(&one.face.surface, &two.face.surface, mesh.corners(index)[edge], span, 2.0 * eps)
            {
                merged.join(patch, patch_of[other]);
            }
        }
    }

    let mut by_id: Vec<usize> = (0..patches.len()).collect();
    by_id.sort_by_key(|&patch| patches[patch].face.id);
    let mut faces: Vec<Face> = Vec::new();
    let mut face_of_set = vec![None; patches.len()];
    for patch in by_id {
        let face = patches[patch].face;
        let index = *face_of_set[merged.find(patch)].get_or_insert_with(|| {
            faces.push(face);
            faces.len() - 1
        });
        if face.deviation.abs() > faces[index].deviation.abs() * (1.0 + 1e-9) {
            faces[index].deviation = face.deviation;
        }
    }
    let face_of =
        patch_of.iter().filter_map(|&patch| face_of_set[merged.find(patch)]).map(|face| face as u32).collect();
    FacedMesh { mesh, faces, face_of }
}

/// The patch of each triangle, and the first triangle of each patch.
pub fn connected(neighbours: &Neighbours, face_of: &[u32]) -> (Vec<usize>, Vec<usize>) {
    let mut sets = Sets::new(face_of.len());
    for (index, face) in face_of.iter().enumerate() {
        for (_, other) in neighbours.around(index).filter(|(_, other)| face_of[*other] == *face) {
            sets.join(index, other);
        }
    }
    let (mut patch_of, mut firsts) = (Vec::with_capacity(face_of.len()), Vec::new());
    for index in 0..face_of.len() {
        let first = sets.find(index);
        if first == index {
            firsts.push(index);
        }
        patch_of.push(if first == index { firsts.len() - 1 } else { patch_of[first] });
    }
    (patch_of, firsts)
}

/// Gives patches that are nowhere wider than `eps` to their neighbours. They are the steps between flush faces.
fn absorb_slivers(mesh: &Mesh, neighbours: &Neighbours, face_of: &mut [u32], eps: f64) {
    let (patch_of, firsts) = connected(neighbours, face_of);
    let mut is_wide = vec![false; firsts.len()];
    for (index, &patch) in patch_of.iter().enumerate() {
        is_wide[patch] = is_wide[patch] || Triangle::of(mesh, index).width > eps;
    }
    let mut settled: Vec<bool> = patch_of.iter().map(|&patch| is_wide[patch]).collect();
    let mut front: Vec<usize> = (0..face_of.len()).filter(|&index| !settled[index]).collect();
    while !front.is_empty() {
        // Across its longest edge, a sliver lies in the neighbour's surface all the way.
        let adopted: Vec<(usize, u32)> = (front.iter())
            .filter_map(|&index| {
                let corners = mesh.corners(index);
                let length = |edge: usize| corners[edge].distance_squared(corners[(edge + 1) % 3]);
                let around = neighbours.around(index).filter(|(_, other)| settled[*other]);
                around
                    .max_by(|one, two| length(one.0).total_cmp(&length(two.0)))
                    .map(|(_, other)| (index, face_of[other]))
            })
            .collect();
        for &(index, face) in &adopted {
            (face_of[index], settled[index]) = (face, true);
        }
        front = adopted.iter().flat_map(|(index, _)| neighbours.around(*index)).map(|(_, other)| other).collect();
        front.retain(|&index| !settled[index]);
        front.sort_unstable();
        front.dedup();
    }
}
