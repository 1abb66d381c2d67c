//! Fills a flat region with triangles.

use glam::DVec2;
use semloop_contracts::{Error, ErrorKind, Result};
use spade::{ConstrainedDelaunayTriangulation, HasPosition, Point2, Triangulation, mitigate_underflow};

struct Corner {
    position: Point2<f64>,
    index: u32,
}

impl HasPosition for Corner {
    type Scalar = f64;

    fn position(&self) -> Point2<f64> {
        self.position
    }
}

type Triangles = ConstrainedDelaunayTriangulation<Corner>;

/// Anticlockwise triangles that fill the first loop less the others, indexing the loops' points in order.
///
/// Loops may wind either way. Every point is used, collinear ones too, so the result welds to its neighbours.
pub fn region(loops: &[Vec<DVec2>]) -> Result<Vec<[u32; 3]>> {
    if loops.is_empty() || loops.iter().any(|points| points.len() < 3) {
        return Err(refusal("a loop needs at least three points"));
    }
    let triangulation = constrained(loops)?;
    let inside = inside_faces(&triangulation);
    let triangles: Vec<[u32; 3]> = (triangulation.inner_faces())
        .filter(|face| inside[face.fix().index()])
        .map(|face| face.vertices().map(|vertex| vertex.data().index))
        .collect();
    // Euler's formula gives this count only for a region in one piece.
    let in_one_piece = triangles.len() + 4 == triangulation.num_vertices() + 2 * loops.len();
    let outline_is_outermost =
        triangulation.convex_hull().all(|edge| (edge.from().data().index as usize) < loops[0].len());
    if in_one_piece && outline_is_outermost {
        Ok(triangles)
    } else {
        Err(refusal("a hole lies outside the outline or inside another hole"))
    }
}

fn constrained(loops: &[Vec<DVec2>]) -> Result<Triangles> {
    let corners: Vec<Corner> = (loops.iter().flatten().zip(0..))
        .map(|(point, index)| Corner { position: mitigate_underflow(Point2::new(point.x, point.y)), index })
        .collect();
    let count = corners.len();
    let mut triangulation =
        Triangles::bulk_load(corners).map_err(|_| refusal("a loop has a point that is not a usable number"))?;
    if triangulation.num_vertices() != count {
        return Err(refusal("the loops repeat a point"));
    }
    if triangulation.all_vertices_on_line() {
        return Err(refusal("the points lie on one line"));
    }
    let mut handles: Vec<_> = triangulation.fixed_vertices().collect();
    handles.sort_unstable_by_key(|handle| triangulation.vertex(*handle).data().index);
    let mut first = 0;
    for points in loops {
        for (index, point) in points.iter().enumerate() {
            let (from, to) = (handles[first + index], handles[first + (index + 1) % points.len()]);
            // A crossing adds no edge, and a point in the way splits it in several.
            if triangulation.try_add_constraint(from, to).len() != 1 {
                return Err(refusal(format!("the loops cross or touch on the edge from ({}, {})", point.x, point.y)));
            }
        }
        first += points.len();
    }
    Ok(triangulation)
}

/// For each face, whether an odd number of loops surrounds it.
fn inside_faces(triangulation: &Triangles) -> Vec<bool> {
    let mut inside = vec![None; triangulation.num_all_faces()];
    inside[triangulation.outer_face().fix().index()] = Some(false);
    let mut exits: Vec<_> = triangulation.convex_hull().map(|edge| (edge, false)).collect();
    while let Some((exit, was_inside)) = exits.pop() {
        let entry = exit.rev();
        let state = &mut inside[entry.face().fix().index()];
        if state.is_none() {
            let is_inside = was_inside != entry.is_constraint_edge();
            *state = Some(is_inside);
            exits.extend([(entry.next(), is_inside), (entry.prev(), is_inside)]);
        }
    }
    inside.into_iter().map(|state| state == Some(true)).collect()
}

fn refusal(message: impl Into<String>) -> Error {
    ErrorKind::InvalidGeometry
        .because(message)
        .with_hint("Give loops that neither cross nor touch, with every hole inside the outline.")
}

/// The triangles of a loose face, wound as its outline is. A face that crosses itself has none.
pub fn face(face: &semloop_contracts::LooseFace) -> Vec<[glam::DVec3; 3]> {
    let (normal, points) = (face.normal(), face.loops.concat());
    if let [a, b, c] = points[..] {
        return vec![[a, b, c]];
    }
    // Dropping a coordinate keeps points that are in line exactly so, where a rotation would not.
    let dropped = normal.abs().max_position();
    let flat = |at: &glam::DVec3| DVec2::new(at[(dropped + 1) % 3], at[(dropped + 2) % 3] * normal[dropped].signum());
    let loops: Vec<Vec<DVec2>> = face.loops.iter().map(|points| points.iter().map(flat).collect()).collect();
    region(&loops).unwrap_or_default().into_iter().map(|corners| corners.map(|at| points[at as usize])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn points(pairs: &[[f64; 2]]) -> Vec<DVec2> {
        pairs.iter().copied().map(DVec2::from).collect()
    }

    fn square(min: f64, max: f64) -> Vec<DVec2> {
        points(&[[min, min], [max, min], [max, max], [min, max]])
    }

    #[test]
    fn fills_round_holes_and_uses_collinear_points() {
        let clockwise_ell = points(&[[1e-300, 0.], [0., 5.], [0., 9.], [4., 9.], [4., 4.], [9., 4.], [9., 0.]]);
        let loops = [clockwise_ell, square(1., 3.)];
        let (all, triangles) = (loops.concat(), region(&loops).unwrap());
        let corners = triangles.iter().map(|triangle| triangle.map(|index| all[index as usize]));
        let areas: Vec<f64> = corners.map(|[a, b, c]| (b - a).perp_dot(c - a) / 2.0).collect();
        assert!(areas.iter().all(|area| *area > 0.0));
        assert_eq!(areas.iter().sum::<f64>(), 81.0 - 25.0 - 4.0);
        assert!((0..all.len() as u32).all(|index| triangles.as_flattened().contains(&index)));
    }

    #[test]
    fn refuses_loops_that_bound_no_region() {
        let cases = [
            vec![],
            vec![points(&[[0., 0.], [1., 1.], [2., 2.]])],
            vec![points(&[[0., 0.], [1., 1.], [1., 0.], [0., 1.]])],
            vec![points(&[[0., 0.], [1., f64::NAN], [1., 0.]])],
            vec![square(0., 9.), square(0., 2.)],
            vec![square(0., 9.), points(&[[4., 0.], [5., 2.], [3., 2.]])],
            vec![square(0., 9.), square(8., 10.)],
            vec![square(0., 9.), square(10., 12.)],
            vec![square(0., 9.), square(1., 8.), square(2., 3.)],
            vec![square(1., 2.), square(0., 9.)],
        ];
        for loops in cases {
            assert_eq!(region(&loops).unwrap_err().kind, ErrorKind::InvalidGeometry, "{loops:?}");
        }
    }
}
