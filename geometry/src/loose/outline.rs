//! Single flat faces.

use glam::{DVec2, DVec3};
use semloop_contracts::{ErrorKind, LooseFace, Result};

use super::{FLAT, SNAP};
use crate::{proximity::triangle::nearest_on_segment, triangulate};

/// Just under the smallest size, so that the two sides of the thinnest plate are not in one plane.
const IN_PLANE: f64 = 0.9 * FLAT;

/// A face that has no edges yet.
pub fn outline(loops: Vec<Vec<DVec3>>) -> LooseFace {
    LooseFace { loops, edges: Vec::new() }
}

/// The sides of a closed loop, the first from its first point.
pub fn sides(points: &[DVec3]) -> impl Iterator<Item = [DVec3; 2]> {
    (0..points.len()).map(|index| [points[index], points[(index + 1) % points.len()]])
}

/// The same loop the other way round, from the same first point.
pub fn reversed(points: &[DVec3]) -> Vec<DVec3> {
    points.iter().take(1).chain(points.iter().skip(1).rev()).copied().collect()
}

/// The directions of width and height in the plane with this unit normal. On a wall, height is up.
pub fn plane_axes(normal: DVec3) -> [DVec3; 2] {
    let up = if normal.z.abs() < 0.9 { DVec3::Z } else { DVec3::Y };
    let across = up.cross(normal).normalize();
    [across, normal.cross(across).normalize()]
}

/// How far the farthest corner is from the face's mean plane.
pub fn off_flat(face: &LooseFace) -> f64 {
    let plane = Region::of(face);
    face.loops.iter().flatten().map(|point| plane.height(*point).abs()).fold(0.0, f64::max)
}

/// Refuses loops that enclose no area, or that cross or touch.
pub fn check_face(face: &LooseFace) -> Result<()> {
    let all_sides = || face.loops.iter().flat_map(|points| sides(points));
    let longest = all_sides().map(|[from, to]| from.distance(to)).fold(0.0, f64::max);
    let is_thick = face.area() > 0.5 * SNAP * longest;
    if is_thick && face.loops.iter().all(|points| points.len() >= 3) && !triangulate::face(face).is_empty() {
        return Ok(());
    }
    Err(ErrorKind::InvalidGeometry
        .because("the outline crosses or touches itself, or encloses no area")
        .with_hint("Give the corners in order round the face, each one once."))
}

/// A face with its plane worked out.
pub(super) struct Region<'a> {
    pub loops: &'a [Vec<DVec3>],
    pub normal: DVec3,
    origin: DVec3,
}

impl<'a> Region<'a> {
    pub fn of(face: &'a LooseFace) -> Self {
        let (first, corners) = (face.loops[0][0], &face.loops[0]);
        let origin = first + corners.iter().map(|point| *point - first).sum::<DVec3>() / corners.len() as f64;
        Self { loops: &face.loops, normal: face.normal(), origin }
    }

    pub fn corners(&self) -> impl Iterator<Item = DVec3> {
        self.loops.iter().flatten().copied()
    }

    pub fn height(&self, point: DVec3) -> f64 {
        self.normal.dot(point - self.origin)
    }

    pub fn is_level_with(&self, point: DVec3) -> bool {
        self.height(point).abs() <= IN_PLANE
    }

    /// Whether a point is over the face, and clear of its sides.
    pub fn covers(&self, point: DVec3) -> bool {
        let foot = |at: DVec3| at - self.normal * self.height(at);
        let point = foot(point);
        let is_clear = |side: [DVec3; 2]| nearest_on_segment(side.map(foot), point).distance(point) > SNAP;
        self.loops.iter().filter(|points| surrounds(points, point, self.normal)).count() % 2 == 1
            && self.loops.iter().flat_map(|points| sides(points)).all(is_clear)
    }

    /// Whether a point is in the face, and clear of its sides.
    pub fn holds(&self, point: DVec3) -> bool {
        self.is_level_with(point) && self.covers(point)
    }
}

/// Whether a loop goes round a point in its plane.
pub(super) fn surrounds(points: &[DVec3], point: DVec3, normal: DVec3) -> bool {
    let dropped = normal.abs().max_position();
    let flat = |at: DVec3| DVec2::new((at - point)[(dropped + 1) % 3], (at - point)[(dropped + 2) % 3]);
    let passes_right = |[a, b]: &[DVec2; 2]| (a.y > 0.0) != (b.y > 0.0) && (a.perp_dot(*b) > 0.0) == (b.y > a.y);
    sides(points).map(|side| side.map(flat)).filter(passes_right).count() % 2 == 1
}

/// The loop, wound anticlockwise about `normal`.
pub(super) fn wound(points: &[DVec3], normal: DVec3) -> Vec<DVec3> {
    if outline(vec![points.to_vec()]).normal().dot(normal) < 0.0 { reversed(points) } else { points.to_vec() }
}

/// How far a point is from the line through two others.
pub(super) fn off_line([from, to]: [DVec3; 2], point: DVec3) -> f64 {
    (point - from).reject_from(to - from).length()
}
