//! Cuts triangles by a plane into outlines.

use glam::{DAffine3, DVec2, DVec3};
use hashbrown::HashMap;
use semloop_contracts::{Mesh, Plane};

/// What a plane cuts from a mesh, in the plane's frame: x along `x_axis`, y along `normal × x_axis`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Section {
    /// Material is on their left, so outlines run anticlockwise and holes clockwise. The first point is not repeated.
    pub loops: Vec<Vec<DVec2>>,
    /// Lines that do not close, from a mesh that is open.
    pub strands: Vec<Vec<DVec2>>,
}

impl Section {
    /// The area of the material.
    pub fn area(&self) -> f64 {
        self.loops.iter().map(|outline| signed_area(outline)).sum::<f64>() + 0.0
    }

    /// The length of all loops and strands.
    pub fn length(&self) -> f64 {
        let along = |line: &Vec<DVec2>| line.windows(2).map(|pair| pair[0].distance(pair[1])).sum::<f64>();
        let closing = self.loops.iter().map(|outline| outline[0].distance(outline[outline.len() - 1]));
        self.loops.iter().chain(&self.strands).map(along).chain(closing).sum::<f64>() + 0.0
    }

    /// Adds the section of another mesh by the same plane.
    pub fn append(&mut self, other: Self) {
        self.loops.extend(other.loops);
        self.strands.extend(other.strands);
    }
}

/// Positive for a loop that runs anticlockwise.
pub fn signed_area(outline: &[DVec2]) -> f64 {
    let [first, rest @ ..] = outline else { return 0.0 };
    rest.windows(2).map(|pair| (pair[0] - *first).perp_dot(pair[1] - *first)).sum::<f64>() / 2.0
}

/// The section of a mesh that stands at `placement`. The plane's normal and x axis have length 1 and are square.
///
/// Where a face lies in the plane, it is the section just behind the plane, on the side that the normal leaves.
/// Straight runs have no points in between.
pub fn cut(mesh: &Mesh, placement: &DAffine3, plane: &Plane) -> Section {
    let axes = glam::DMat3::from_cols(plane.x_axis, plane.y_axis(), plane.normal).transpose();
    let to_plane = DAffine3::from_mat3(axes) * DAffine3::from_translation(-plane.origin) * *placement;
    let mut points: Vec<DVec3> = mesh.points.iter().map(|point| to_plane.transform_point3(*point)).collect();
    let reach = points.iter().fold(plane.origin.abs().max_element(), |reach, it| reach.max(it.abs().max_element()));
    let rounding = 1e-9 + 1e-12 * reach;
    points.iter_mut().filter(|point| point.z.abs() <= rounding).for_each(|point| point.z = 0.0);
    let is_mirrored = placement.matrix3.determinant() < 0.0;
    let segments = (mesh.triangles.iter())
        .filter_map(|triangle| segment(triangle.map(|point| points[point as usize])))
        .map(|[from, to]| if is_mirrored { [to, from] } else { [from, to] });
    let mut section = Section::default();
    for line in chains(&segments.collect::<Vec<_>>()) {
        if line.first() == line.last() {
            section.loops.extend(straightened_loop(line, rounding));
        } else {
            section.strands.push(straightened(&line, rounding));
        }
    }
    section
}

/// Where a triangle passes z = 0, with its material on the left.
pub(crate) fn segment(corners: [DVec3; 3]) -> Option<[DVec2; 2]> {
    // Always reckoned from the upper end, so that both triangles at an edge get the same point, bit for bit.
    let crossing = |up: DVec3, down: DVec3| (up + (down - up) * (up.z / (up.z - down.z))).truncate() + 0.0;
    let (mut start, mut end) = (None, None);
    for (from, to) in [(0, 1), (1, 2), (2, 0)].map(|(from, to)| (corners[from], corners[to])) {
        match (from.z < 0.0, to.z < 0.0) {
            (false, true) => start = Some(crossing(from, to)),
            (true, false) => end = Some(crossing(to, from)),
            _ => {}
        }
    }
    Some([start?, end?]).filter(|[start, end]| start != end)
}

/// Joins segments end to start. A closed line ends with its first point.
fn chains(segments: &[[DVec2; 2]]) -> Vec<Vec<DVec2>> {
    let key = |point: DVec2| point.to_array().map(f64::to_bits);
    let mut leaving: HashMap<[u64; 2], Vec<DVec2>> = HashMap::with_capacity(segments.len());
    let mut surplus: HashMap<[u64; 2], i32> = HashMap::with_capacity(segments.len());
    for &[from, to] in segments {
        leaving.entry(key(from)).or_default().push(to);
        *surplus.entry(key(from)).or_default() += 1;
        *surplus.entry(key(to)).or_default() -= 1;
    }
    let starts = || segments.iter().map(|[from, _]| *from);
    let mut lines = Vec::new();
    // Loose ends come first, so that an open line is not entered in the middle.
    for start in starts().filter(|start| surplus[&key(*start)] > 0).chain(starts()) {
        let mut line = vec![start];
        while let Some(next) = leaving.get_mut(&key(line[line.len() - 1])).and_then(Vec::pop) {
            line.push(next);
            if next == start {
                break;
            }
        }
        lines.extend((line.len() > 1).then_some(line));
    }
    lines
}

/// Nothing if the loop encloses nothing, as where the plane only touches an edge.
fn straightened_loop(mut line: Vec<DVec2>, rounding: f64) -> Option<Vec<DVec2>> {
    line.pop();
    // The point farthest from any other is a true corner.
    let away = |index: &usize| line[*index].distance_squared(line[0]);
    let corner = (0..line.len()).max_by(|one, two| away(one).total_cmp(&away(two)))?;
    line.rotate_left(corner);
    line.push(line[0]);
    let mut outline = straightened(&line, rounding);
    outline.pop();
    (signed_area(&outline).abs() > rounding * outline[0].distance(line[line.len() / 2])).then_some(outline)
}

fn straightened(line: &[DVec2], rounding: f64) -> Vec<DVec2> {
    let mut kept = vec![line[0]];
    for pair in line[1..].windows(2) {
        let (last, point, next) = (kept[kept.len() - 1], pair[0], pair[1]);
        let is_on_the_way = (point - last).perp_dot(next - last).abs() <= rounding * last.distance(next)
            && (point - last).dot(next - point) >= 0.0;
        kept.extend((!is_on_the_way).then_some(point));
    }
    kept.push(line[line.len() - 1]);
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mesh::samples::{cube, cuboid, inverted, joined, loose};

    fn at_height(z: f64) -> Plane {
        Plane { origin: DVec3::Z * z, ..Plane::XY }
    }

    #[test]
    fn a_hollow_box_gives_an_outline_and_a_hole_even_mirrored_or_unwelded() {
        let hollow = joined([cuboid([0.0; 3], [10.0, 8.0, 6.0]), inverted(cube([2.0; 3], 2.0))]);
        let mirror = DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0));
        for (mesh, placement) in [(&hollow, DAffine3::IDENTITY), (&hollow, mirror), (&loose(&hollow), mirror)] {
            let section = cut(mesh, &placement, &at_height(2.7));
            let found: Vec<_> = section.loops.iter().map(|outline| (outline.len(), signed_area(outline))).collect();
            assert_eq!(found, [(4, 80.0), (4, -4.0)]);
            assert_eq!((section.area(), section.length(), section.strands.len()), (76.0, 44.0, 0));
        }
    }

    #[test]
    fn a_face_in_the_plane_counts_when_its_material_is_behind_it() {
        let area = |plane| cut(&cube([0.0; 3], 3.0), &DAffine3::IDENTITY, &plane).area();
        assert_eq!((area(at_height(3.0)), area(at_height(0.0))), (9.0, 0.0));
        assert_eq!(area(Plane { normal: DVec3::NEG_Z, ..Plane::XY }), 9.0);
    }

    #[test]
    fn a_cube_cut_across_its_diagonal_is_a_hexagon_and_a_touched_edge_is_nothing() {
        let across = |origin: DVec3, normal: DVec3| {
            let plane = Plane { origin, normal, x_axis: normal.any_orthonormal_vector() };
            cut(&cube([0.0; 3], 2.0), &DAffine3::IDENTITY, &plane)
        };
        let hexagon = across(DVec3::ONE, DVec3::ONE.normalize());
        assert_eq!(hexagon.loops[0].len(), 6);
        assert!((hexagon.area() - 3.0 * 3.0_f64.sqrt()).abs() < 1e-12);
        assert_eq!(across(DVec3::splat(2.0), DVec3::new(1.0, 1.0, 0.0).normalize()), Section::default());
    }

    #[test]
    fn an_open_mesh_gives_one_strand() {
        let mut open = cube([0.0; 3], 1.0);
        open.triangles.drain(4..6);
        let section = cut(&open, &DAffine3::IDENTITY, &at_height(0.4));
        assert_eq!((section.loops.len(), section.strands.len(), section.strands[0].len()), (0, 1, 4));
        assert_eq!(section.length(), 3.0);
    }
}
