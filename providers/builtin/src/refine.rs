//! Splits large triangles that many tools are about to pierce. The kernel's time goes with the square of the holes in
//! one triangle.

use std::{borrow::Cow, collections::HashMap};

use semloop_contracts::{FacedMesh, Mesh};

use crate::{topology, tree::Tree, triangle::Triangle};

const MOST_HOLES: f64 = 40.0;
const MOST_ROUNDS: usize = 12;
/// Off the middle, where the holes of a regular pattern are.
const SPLIT_AT: f64 = 0.487_1;

pub fn for_holes<'a>(target: &'a FacedMesh, tool: &Mesh) -> Cow<'a, FacedMesh> {
    let mut target = Cow::Borrowed(target);
    let shells = topology::shells(tool);
    if (shells.len() as f64) < 4.0 * MOST_HOLES {
        return target;
    }
    let tools = Tree::new(shells.iter().map(|shell| (shell.bounds.into(), 0)));
    let least_width = shells.iter().map(|shell| shell.bounds.size().min_element()).fold(f64::INFINITY, f64::min);
    for _ in 0..MOST_ROUNDS {
        let is_crowded = |index: &usize| {
            let (triangle, mut count) = (Triangle::of(&target.mesh, *index), 0.0);
            if triangle.width > 4.0 * least_width {
                tools.meeting(&triangle.bounds().into(), |_| count += 1.0);
            }
            // A slender triangle fills little of its bounds.
            count * triangle.width > MOST_HOLES * triangle.bounds().size().length()
        };
        let crowded: Vec<usize> = (0..target.face_of.len()).filter(is_crowded).collect();
        if crowded.is_empty() {
            break;
        }
        split_longest_edges(target.to_mut(), &crowded);
    }
    target
}

fn split_longest_edges(faced: &mut FacedMesh, triangles: &[usize]) {
    let Mesh { points, triangles: all } = &mut faced.mesh;
    let mut middles = HashMap::new();
    for &index in triangles {
        let [a, b, c] = all[index];
        let length = |(from, to): (u32, u32)| points[from as usize].distance_squared(points[to as usize]);
        let (from, to) =
            [(b, c), (c, a)].into_iter().fold((a, b), |one, two| if length(two) > length(one) { two } else { one });
        middles.entry((from.min(to), from.max(to))).or_insert_with(|| {
            points.push(points[from as usize].lerp(points[to as usize], SPLIT_AT));
            points.len() as u32 - 1
        });
    }
    let mut index = 0;
    while let Some(&[a, b, c]) = all.get(index) {
        let split = |[from, to, apex]: [u32; 3]| Some([from, *middles.get(&(from.min(to), from.max(to)))?, to, apex]);
        if let Some([from, middle, to, apex]) = [[a, b, c], [b, c, a], [c, a, b]].into_iter().find_map(split) {
            all[index] = [from, middle, apex];
            all.push([middle, to, apex]);
            faced.face_of.push(faced.face_of[index]);
        } else {
            index += 1;
        }
    }
}
