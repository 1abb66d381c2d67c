//! The outline of a mesh as seen from one side: all that it would shade from a light behind the eye.

use clipper2_rust::{FillRule, Path64, Point64, simplify_paths, union_subjects_64};
use glam::{DAffine3, DVec2, I64Vec2};
use hashbrown::HashMap;
use semloop_contracts::{Mesh, Plane};

use crate::section::signed_area;

/// Points are rounded to this many steps across the mesh, so that the union is worked out in whole numbers.
const STEPS: f64 = 1e9;

/// In steps: what is thinner than this comes from the rounding.
const HAIR: f64 = 4.0;

/// Loops in the plane's frame, of a mesh that stands at `placement`. Outlines run anticlockwise and holes clockwise.
pub fn outline(mesh: &Mesh, placement: &DAffine3, plane: &Plane, is_closed: bool) -> Vec<Vec<DVec2>> {
    let points: Vec<_> = mesh.points.iter().map(|point| flattened(placement.transform_point3(*point), plane)).collect();
    let (low, high) = points.iter().fold((DVec2::MAX, DVec2::MIN), |(low, high), it| (low.min(*it), high.max(*it)));
    // A power of ten, so that round figures stay round.
    let scale = 10_f64.powf((STEPS / (high - low).max_element()).log10().floor().min(9.0));
    let origin = (low * scale).round();
    let points: Vec<_> = points.iter().map(|point| ((point * scale).round() - origin).as_i64vec2()).collect();
    let mut sides = Sides::default();
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|point| points[point as usize]);
        let area = (b - a).perp_dot(c - a);
        // The side of a closed mesh that faces away covers nothing more.
        if area > 0 || area < 0 && !is_closed {
            sides.add(if area > 0 { [a, b, c] } else { [a, c, b] });
        }
    }
    let joined = simplify_paths(&union_subjects_64(&sides.into_loops(), FillRule::NonZero), HAIR / 2.0, true);
    let in_steps = |path: &Path64| path.iter().map(|it| I64Vec2::new(it.x, it.y).as_dvec2()).collect::<Vec<_>>();
    let length = |line: &[DVec2]| line.windows(2).map(|pair| pair[0].distance(pair[1])).sum::<f64>();
    (joined.iter().map(in_steps))
        .filter(|line| signed_area(line).abs() > HAIR * length(line))
        .map(|line| line.iter().map(|point| (point + origin) / scale).collect())
        .collect()
}

/// Where a point falls on a plane, in the plane's frame.
pub fn flattened(point: glam::DVec3, plane: &Plane) -> DVec2 {
    DVec2::new(plane.x_axis.dot(point - plane.origin), plane.y_axis().dot(point - plane.origin))
}

/// The sides of anticlockwise triangles, by where they start. Those that two triangles share cancel.
#[derive(Default)]
struct Sides(HashMap<I64Vec2, Vec<I64Vec2>>);

impl Sides {
    fn add(&mut self, [a, b, c]: [I64Vec2; 3]) {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            let back = self.0.entry(to).or_default();
            match back.iter().rposition(|end| *end == from) {
                Some(at) => drop(back.swap_remove(at)),
                None => self.0.entry(from).or_default().push(to),
            }
        }
    }

    fn into_loops(mut self) -> Vec<Path64> {
        let mut starts: Vec<_> = self.0.iter().filter(|(_, ends)| !ends.is_empty()).map(|(start, _)| *start).collect();
        starts.sort_unstable_by_key(|start| start.to_array());
        let mut loops = Vec::new();
        for mut at in starts {
            // As many sides arrive at a point as leave it, so a walk can end only where it began.
            let mut path = Path64::new();
            while let Some(next) = self.0.get_mut(&at).and_then(Vec::pop) {
                path.push(Point64::new(at.x, at.y));
                at = next;
            }
            loops.extend((!path.is_empty()).then_some(path));
        }
        loops
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;
    use semloop_contracts::Solid;

    use super::*;
    use crate::{
        facet,
        mesh::samples::{cube, joined},
    };

    fn areas(mesh: &Mesh, placement: DAffine3, normal: DVec3, is_closed: bool) -> Vec<f64> {
        let plane = Plane { origin: DVec3::ZERO, normal, x_axis: normal.any_orthonormal_vector() };
        let mut areas: Vec<_> = outline(mesh, &placement, &plane, is_closed).iter().map(|it| signed_area(it)).collect();
        areas.sort_by(f64::total_cmp);
        areas
    }

    #[test]
    fn a_cube_shades_the_sum_of_its_three_faces_from_any_side_even_mirrored_or_far_away() {
        let far = DAffine3::from_translation(DVec3::splat(1e6));
        for turn in 0..60 {
            let normal =
                DVec3::new(f64::from(turn % 5), f64::from(turn % 4) - 1.0, f64::from(turn % 3) + 0.5).normalize();
            for placement in [DAffine3::IDENTITY, DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0)), far] {
                let found = areas(&cube([0.0; 3], 2.0), placement, normal, turn % 2 == 0);
                assert!(found.len() == 1 && (found[0] - 4.0 * normal.abs().element_sum()).abs() < 1e-6, "{found:?}");
            }
        }
    }

    #[test]
    fn shapes_that_overlap_in_the_view_have_one_outline() {
        let stairs = joined([cube([0.0; 3], 2.0), cube([1.0, 1.0, 5.0], 2.0)]);
        assert_eq!(areas(&stairs, DAffine3::IDENTITY, DVec3::Z, true), [7.0]);
    }

    #[test]
    fn a_ring_has_a_hole_from_above_and_none_from_the_side() {
        let ring = Solid::Torus { center: DVec3::ZERO, axis: DVec3::Z, radius: 10.0, tube_radius: 2.0 };
        let (mesh, pi) = (facet::solid(&ring, &DAffine3::IDENTITY).unwrap().mesh, std::f64::consts::PI);
        for (normal, wanted) in [(DVec3::Z, &[-64.0 * pi, 144.0 * pi][..]), (DVec3::X, &[80.0 + 4.0 * pi])] {
            let found = areas(&mesh, DAffine3::IDENTITY, normal, true);
            assert_eq!(found.len(), wanted.len(), "{found:?}");
            assert!(found.iter().zip(wanted).all(|(found, wanted)| (found / wanted - 1.0).abs() < 0.005), "{found:?}");
        }
    }
}
