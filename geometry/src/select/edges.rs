//! The edges of a shape: the runs of triangle sides along which two of its faces meet.

use std::collections::{BTreeMap, HashMap};

use glam::{DAffine3, DVec3};
use semloop_contracts::{FacedMesh, PickedEdge, Surface};

use super::surface::{outward_normal, placed_surface, revolves_about, same_surface};
use crate::{mesh::Sets, path, proximity::triangle::area_normal, transform};

/// Faces that meet at less than this are tangent. Facets of an unknown surface hide up to a few degrees.
const TANGENT: [f64; 2] = [0.5_f64.to_radians(), 6.0_f64.to_radians()];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Curve {
    Line,
    Circle { center: DVec3, axis: DVec3, radius: f64 },
    Other,
}

/// One piece of an edge, with the outward normals of the faces to its left and right.
#[derive(Clone, Copy, Debug)]
pub struct Section {
    pub ends: [DVec3; 2],
    pub normals: [DVec3; 2],
}

impl Section {
    /// How far the surface turns here: positive on a convex edge.
    pub fn turn(&self) -> f64 {
        let [left, right] = self.normals;
        left.angle_between(right).copysign(left.cross(right).dot(self.ends[1] - self.ends[0]))
    }
}

#[derive(Clone, Debug)]
pub struct Chain {
    pub picked: PickedEdge,
    pub curve: Curve,
    pub length: f64,
    /// Absent where the faces are tangent.
    pub convex: Option<bool>,
    pub sections: Vec<Section>,
    /// How far its points can be from the ideal edge.
    pub error: f64,
}

/// Each triangle side, with the triangle to its left.
fn sides(shape: &FacedMesh) -> HashMap<[u32; 2], usize> {
    let of_triangle = |(index, [a, b, c]): (usize, &[u32; 3])| [[*a, *b], [*b, *c], [*c, *a]].map(|side| (side, index));
    shape.mesh.triangles.iter().enumerate().flat_map(of_triangle).collect()
}

/// The shape with neighbouring faces on one surface made one, since hosts split faces at seams of their own.
///
/// The face with the lowest index takes all the triangles. The list gives that index for each face.
pub fn without_seams(shape: &FacedMesh) -> (FacedMesh, Vec<u32>) {
    let (sides, mut sets) = (sides(shape), Sets::new(shape.faces.len()));
    for (&[from, to], &left) in &sides {
        let Some(right) = sides.get(&[to, from]).filter(|right| shape.face_of[**right] > shape.face_of[left]) else {
            continue;
        };
        let [one, two] = [left, *right].map(|triangle| shape.face_of[triangle]);
        if same_surface(shape.faces[one as usize].surface, shape.faces[two as usize].surface, 1e-6) {
            sets.join(one, two);
        }
    }
    let leaders: Vec<u32> = (0..shape.faces.len() as u32).map(|face| sets.root(face)).collect();
    let face_of = shape.face_of.iter().map(|face| leaders[*face as usize]).collect();
    (FacedMesh { face_of, ..shape.clone() }, leaders)
}

/// The edges between the faces as they are given; see [`without_seams`].
pub fn edges(shape: &FacedMesh) -> Vec<Chain> {
    let sides = sides(shape);
    let (mut borders, mut degrees) = (BTreeMap::new(), HashMap::<u32, u32>::new());
    for (&[from, to], &left) in &sides {
        if let Some(&right) = sides.get(&[to, from]).filter(|right| shape.face_of[**right] > shape.face_of[left]) {
            borders.insert(([shape.face_of[left], shape.face_of[right]], from, to), [left, right]);
            [from, to].into_iter().for_each(|point| *degrees.entry(point).or_default() += 1);
        }
    }
    // Open edges start at corners. What is left after them is closed.
    let (corners, rest): (Vec<_>, Vec<_>) = borders.keys().copied().partition(|(_, from, _)| degrees[from] != 2);
    let mut chains = Vec::new();
    for first in corners.into_iter().chain(rest) {
        let (mut next, mut run) = (Some(first), Vec::new());
        while let Some(((faces, from, to), triangles)) = next.and_then(|key| borders.remove_entry(&key)) {
            run.push(([from, to], triangles));
            let onward = borders.range((faces, to, 0)..=(faces, to, u32::MAX)).next();
            next = onward.map(|(key, _)| *key).filter(|_| degrees[&to] == 2);
        }
        chains.extend((!run.is_empty()).then(|| Chain::new(shape, first.0, &run)));
    }
    chains.retain(|chain| chain.length > 1e-6);
    chains
}

impl Chain {
    fn new(shape: &FacedMesh, faces: [u32; 2], run: &[([u32; 2], [usize; 2])]) -> Self {
        let [left, right] = faces.map(|face| shape.faces[face as usize]);
        let section = |(ends, triangles): &([u32; 2], [usize; 2])| {
            let ends = ends.map(|point| shape.mesh.points[point as usize]);
            let normal = |surface, triangle| {
                outward_normal(surface, ends[0].midpoint(ends[1]), area_normal(shape.mesh.corners(triangle)))
            };
            Section { ends, normals: [normal(left.surface, triangles[0]), normal(right.surface, triangles[1])] }
        };
        let sections: Vec<Section> = run.iter().map(section).collect();
        let points: Vec<DVec3> =
            [sections[0].ends[0]].into_iter().chain(sections.iter().map(|it| it.ends[1])).collect();
        let weight = |it: &Section| it.ends[0].distance(it.ends[1]);
        let turn =
            sections.iter().map(|it| it.turn() * weight(it)).sum::<f64>() / sections.iter().map(weight).sum::<f64>();
        let is_unknown = left.surface == Surface::Other || right.surface == Surface::Other;
        let (curve, error) =
            (curve([left.surface, right.surface], &points), left.deviation.abs() + right.deviation.abs());
        Self {
            length: length(curve, &points),
            convex: (turn.abs() > TANGENT[usize::from(is_unknown)]).then_some(turn > 0.0),
            picked: PickedEdge { points, faces },
            curve,
            sections,
            error,
        }
    }

    pub fn is_closed(&self) -> bool {
        self.picked.points.first() == self.picked.points.last()
    }

    /// The section halfway along, and the point there.
    pub fn middle(&self) -> (Section, DVec3) {
        let mut left = self.sections.iter().map(|it| it.ends[0].distance(it.ends[1])).sum::<f64>() / 2.0;
        for section @ Section { ends: [from, to], .. } in &self.sections {
            if left <= from.distance(*to) {
                return (*section, from.move_towards(*to, left));
            }
            left -= from.distance(*to);
        }
        (self.sections[0], self.sections[0].ends[0])
    }

    /// Its curve, points, length and error where the shape stands. The sections stay as they are.
    #[must_use]
    pub fn placed(&self, placement: &DAffine3) -> Self {
        let points: Vec<DVec3> = self.picked.points.iter().map(|point| placement.transform_point3(*point)).collect();
        let curve = match self.curve {
            Curve::Circle { center, axis, radius } => {
                let across = placed_surface(Surface::Plane { origin: center, normal: axis }, placement);
                match placed_surface(Surface::Cylinder { origin: center, axis, radius }, placement) {
                    Surface::Cylinder { origin, axis, radius } if revolves_about(across, origin, axis) => {
                        Curve::Circle { center: origin, axis, radius }
                    }
                    _ => Curve::Other,
                }
            }
            curve => curve,
        };
        let stretch = transform::stretch(placement);
        Self {
            length: length(curve, &points),
            picked: PickedEdge { points, ..self.picked },
            curve,
            error: self.error * stretch,
            ..self.clone()
        }
    }
}

/// Decided from the surfaces where it can be, since a few facets cannot tell a short arc from a line.
fn curve(surfaces: [Surface; 2], points: &[DVec3]) -> Curve {
    let (start, end) = (points[0], points[points.len() - 1]);
    let along = (end - start).normalize_or_zero();
    let is_on_line = |point: &DVec3| (*point - start).cross(along).length() < 1e-5;
    let is_ruled = |surface: &Surface| match *surface {
        Surface::Plane { .. } | Surface::Other => true,
        Surface::Cylinder { axis, .. } => axis.cross(along).length() < 1e-6,
        Surface::Cone { apex, .. } => (apex - start).cross(along).length() < 1e-4,
        Surface::Sphere { .. } | Surface::Torus { .. } => false,
    };
    if along != DVec3::ZERO && points.iter().all(is_on_line) && surfaces.iter().all(is_ruled) {
        return Curve::Line;
    }
    let axis = |[one, other]: [Surface; 2]| match (one, other) {
        (
            Surface::Cylinder { origin, axis, .. }
            | Surface::Cone { apex: origin, axis, .. }
            | Surface::Torus { center: origin, axis, .. },
            _,
        ) => Some((origin, axis)),
        (Surface::Sphere { center, .. }, Surface::Plane { normal, .. }) => Some((center, normal)),
        (Surface::Sphere { center, .. }, Surface::Sphere { center: to, .. }) => {
            Some((center, (to - center).try_normalize()?))
        }
        _ => None,
    };
    let mut axes = [surfaces, [surfaces[1], surfaces[0]]].into_iter().filter_map(axis);
    let Some((origin, axis)) =
        axes.find(|(origin, axis)| surfaces.iter().all(|it| revolves_about(*it, *origin, *axis)))
    else {
        return circle_through(points);
    };
    let height = points.iter().map(|point| axis.dot(*point - origin)).sum::<f64>() / points.len() as f64;
    let center = origin + axis * height;
    let known =
        surfaces.iter().find_map(|it| if let Surface::Cylinder { radius, .. } = it { Some(*radius) } else { None });
    let radius =
        known.unwrap_or_else(|| points.iter().map(|point| (*point - center).cross(axis).length()).fold(0.0, f64::max));
    Curve::Circle { center, axis, radius }
}

/// For circles that are not about either face's axis, such as the joint between a pipe and its bend.
fn circle_through(points: &[DVec3]) -> Curve {
    let [a, b, c] = [0, 1, 2].map(|third| points[third * (points.len() - 1) / 3]);
    let center = path::circumcenter([a, b, c]);
    let (axis, radius) = (area_normal([a, b, c]).normalize(), center.distance(a));
    let fits = |point: &DVec3| (point.distance(center) - radius).abs() < 1e-5 && axis.dot(*point - center).abs() < 1e-5;
    if points.len() > 4 && points.iter().all(fits) { Curve::Circle { center, axis, radius } } else { Curve::Other }
}

fn length(curve: Curve, points: &[DVec3]) -> f64 {
    let piece = |pair: &[DVec3]| match curve {
        Curve::Circle { center, axis, radius } => {
            let [from, to] = [pair[0], pair[1]].map(|point| (point - center).reject_from_normalized(axis));
            radius * from.cross(to).length().atan2(from.dot(to))
        }
        _ => pair[0].distance(pair[1]),
    };
    points.windows(2).map(piece).sum()
}
