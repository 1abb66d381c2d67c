//! What fillets and chamfers share: which edges, whether the blend fits, and what it must do to the solid.

use glam::{DAffine3, DVec3};
use semloop_contracts::{ErrorKind, Feature, PickedEdge, Result, Surface};
use semloop_geometry::{
    probe,
    select::{Chain, Curve, Section},
};

use super::reshaping::{Workpiece, check_inside_old_bounds};
use crate::{
    actions::Plan,
    selector::EdgeSelector,
    transaction::{RELATIVE, Scope},
};

/// The cross-section of a blend of size 1, on an edge where the surface turns by a given angle.
#[derive(Clone, Copy)]
pub struct Style {
    pub name: &'static str,
    /// How far it reaches along each face.
    pub setback: fn(f64) -> f64,
    pub area: fn(f64) -> f64,
    /// How far its middle is from the edge.
    pub depth: fn(f64) -> f64,
}

pub struct Blend {
    pub style: Style,
    /// At each edge's start and end, in the shape's lengths.
    pub sizes: [f64; 2],
    pub edges: Vec<Chain>,
}

impl Blend {
    /// The selected sharp edges, and those that carry on from them without a corner.
    pub fn new(
        style: Style,
        sizes: [f64; 2],
        selector: &EdgeSelector,
        piece: &Workpiece,
        scope: &mut Scope,
    ) -> Result<Self> {
        let all = piece.topology.edges();
        let mut chosen = selector.pick(&piece.topology, **scope)?;
        chosen.retain(|at| all[*at].convex.is_some());
        if chosen.is_empty() {
            return Err(ErrorKind::NoEffect
                .because(format!("the selected edges of {} are smooth already", piece.entity()))
                .with_hint("Add `convex` to the selector, which only sharp edges match."));
        }
        let (asked, mut next) = (chosen.len(), 0);
        while let Some(&edge) = chosen.get(next) {
            let sequels = (0..all.len())
                .filter(|other| all[*other].convex == all[edge].convex && carries_on(&all[edge], &all[*other]));
            let sequels: Vec<usize> = sequels.filter(|other| !chosen.contains(other)).collect();
            if sizes[0] != sizes[1]
                && (all[edge].is_closed() || (0..all.len()).any(|it| it != edge && carries_on(&all[edge], &all[it])))
            {
                let edge = piece.topology.describe_edge(&all[edge], **scope);
                return Err(ErrorKind::InvalidGeometry
                    .because(format!("{edge} has no end of its own for a radius to vary towards")));
            }
            chosen.extend(sequels);
            next += 1;
        }
        if chosen.len() > asked {
            scope.note(format!(
                "{} more edges carry on from the selected ones without a corner, and got the {} too.",
                chosen.len() - asked,
                style.name
            ));
        }
        let blend = Self {
            style,
            sizes: sizes.map(|size| size / piece.scale),
            edges: chosen.iter().map(|at| all[*at].clone()).collect(),
        };
        blend.edges.iter().try_for_each(|edge| blend.check_fit(edge, &chosen, piece, scope))?;
        Ok(blend)
    }

    /// Each edge from its lower end in the parent's frame, by x, then y, then z.
    pub fn picked(&self, piece: &Workpiece) -> Vec<PickedEdge> {
        let place =
            |point: &DVec3| (piece.entity().placement.transform_point3(*point) * 1e4).round().as_i64vec3().to_array();
        let from_lower_end = |edge: &Chain| {
            let mut picked = edge.picked.clone();
            if picked.points.first().map(place) > picked.points.last().map(place) {
                picked.points.reverse();
                picked.faces.reverse();
            }
            picked
        };
        self.edges.iter().map(from_lower_end).collect()
    }

    fn setback(&self, section: &Section) -> f64 {
        (self.style.setback)(section.turn().abs()) * self.sizes[0].max(self.sizes[1])
    }

    /// Refuses a blend that is wider than a face beside its edge. Hosts build some of those, wrongly.
    fn check_fit(&self, edge: &Chain, chosen: &[usize], piece: &Workpiece, scope: &Scope) -> Result<()> {
        let around = edge
            .sections
            .iter()
            .step_by(edge.sections.len().div_ceil(24))
            .map(|it| (*it, it.ends[0].midpoint(it.ends[1])));
        let samples: Vec<_> = if edge.is_closed() { around.collect() } else { vec![edge.middle()] };
        for ((section, point), side) in samples.iter().flat_map(|sample| [(sample, 0), (sample, 1)]) {
            let face = edge.picked.faces[side];
            let across =
                section.normals[side].cross(section.ends[1] - section.ends[0]).normalize_or_zero() * [1.0, -1.0][side];
            let borders =
                piece.topology.edges().iter().enumerate().filter(|(_, other)| other.picked.faces.contains(&face));
            let hits = borders.flat_map(|(at, other)| other.sections.iter().map(move |far| (at, far)));
            let hits =
                hits.filter_map(|(at, far)| Some((reach(*point, across, far.ends, 2.0 * piece.error())?, at, far)));
            let Some((room, at, far)) =
                hits.min_by(|one, two| one.0.total_cmp(&two.0)).filter(|_| is_straight_across(edge, side, piece))
            else {
                continue;
            };
            let needed = self.setback(section) + if chosen.contains(&at) { self.setback(far) } else { 0.0 };
            if needed > room + 2.0 * piece.error() {
                let most = self.sizes[0].max(self.sizes[1]) * piece.scale * room / needed;
                let [edge, far] =
                    [edge, &piece.topology.edges()[at]].map(|it| piece.topology.describe_edge(it, **scope));
                let [needed, room] = [needed, room].map(|length| scope.show(length * piece.scale));
                return Err(ErrorKind::InvalidGeometry
                    .because(format!(
                        "the {} cannot fit {edge}: it needs {needed} of a face that is {room} wide, up to {far}",
                        self.style.name
                    ))
                    .with_hint(format!("Keep it under {} there, or leave that edge out.", scope.show(most))));
            }
        }
        Ok(())
    }

    pub fn plan(self, feature: Feature, piece: Workpiece) -> Plan {
        piece.plan(feature, move |before, after, scope| {
            check_inside_old_bounds(before, after, scope);
            self.check_volume(before, after, scope);
            self.check_depths(before, after, scope);
        })
    }

    /// The cross-section along the edges, with room for what corners and curves change.
    fn check_volume(&self, before: &Workpiece, after: &Workpiece, scope: &mut Scope) {
        let [start, end] = self.sizes;
        let (mean_square, mut change, mut doubt) = ((start * start + start * end + end * end) / 3.0, 0.0, 0.0);
        for edge in &self.edges {
            let area = |it: &Section| (self.style.area)(it.turn().abs()) * mean_square;
            let swept: f64 =
                edge.sections.iter().map(|it| area(it) * it.ends[0].distance(it.ends[1]) * -it.turn().signum()).sum();
            let (middle, _) = edge.middle();
            let is_even = start == end && (0..2).all(|side| is_straight_across(edge, side, before));
            let share_in_doubt = match edge.curve {
                Curve::Line if is_even => 0.0,
                // The section's centroid, which travels the true length, is within the setback of the edge.
                Curve::Circle { radius, .. } if is_even => (0.02 + self.setback(&middle) / radius).min(0.6),
                _ => 0.6,
            };
            let ends =
                if edge.is_closed() { 0.0 } else { 4.0 * area(&middle) * self.setback(&middle).max(start).max(end) };
            change += swept;
            doubt += ends + share_in_doubt * swept.abs();
        }
        let cube = before.scale.powi(3);
        let tolerance =
            doubt * cube + after.measures.volume_change_accuracy(&before.measures) + RELATIVE * before.volume();
        scope.checks().near("volume_delta", change * cube, after.volume() - before.volume(), tolerance, 3);
    }

    /// Away from corners, the new surface lies at a known distance from the old edge, which fixes the blend's size.
    fn check_depths(&self, before: &Workpiece, after: &Workpiece, scope: &mut Scope) {
        let ends = |edge: &Chain| [edge.picked.points[0], edge.picked.points[edge.picked.points.len() - 1]];
        let is_plain = |edge: &&Chain| {
            let meeting = self.edges.iter().filter(|other| ends(other).iter().any(|end| ends(edge).contains(end)));
            // A mitre with another blend reaches further along the edge than a plain end does.
            let setbacks = if meeting.count() > 1 { 5.0 } else { 2.0 };
            edge.length > setbacks * self.setback(&edge.middle().0)
                && (0..2).all(|side| is_straight_across(edge, side, before))
        };
        for (at, edge) in self.edges.iter().filter(is_plain).take(24).enumerate() {
            let (section, point) = edge.middle();
            let wanted = (self.style.depth)(section.turn().abs()) * self.sizes[0].midpoint(self.sizes[1]);
            // Not measured from the old edge, to which the far side of a thin wall can be nearer.
            let way = (section.normals[0] + section.normals[1]).normalize_or_zero() * -section.turn().signum();
            let miss = probe::distance(after.shape.mesh(), &DAffine3::IDENTITY, point + way * wanted);
            let tolerance = 2.0 * (before.error() + after.error())
                + wanted * if self.sizes[0] == self.sizes[1] { 1e-3 } else { 0.1 };
            scope.checks().quiet = at > 0;
            scope.checks().near("distance_from_ideal_blend", 0.0, miss * before.scale, tolerance * before.scale, 1);
        }
        scope.checks().quiet = false;
    }
}

/// Whether the face on one side is straight, going away from the edge.
fn is_straight_across(edge: &Chain, side: usize, piece: &Workpiece) -> bool {
    match (piece.topology.surface.faces[edge.picked.faces[side] as usize].surface, edge.curve) {
        (Surface::Plane { .. }, _) => true,
        (Surface::Cylinder { axis, .. } | Surface::Cone { axis, .. }, Curve::Circle { axis: about, .. }) => {
            axis.cross(about).length() < 1e-6
        }
        _ => false,
    }
}

/// Whether two edges meet at an end, in one direction.
fn carries_on(one: &Chain, two: &Chain) -> bool {
    let ends = |edge: &Chain| {
        let (first, last) = (edge.sections[0], edge.sections[edge.sections.len() - 1]);
        [(first.ends[0], first.ends[0] - first.ends[1]), (last.ends[1], last.ends[1] - last.ends[0])].map(
            |(point, chord)| match edge.curve {
                Curve::Circle { center, axis, .. } => (point, chord.project_onto(axis.cross(point - center))),
                _ => (point, chord),
            },
        )
    };
    let slack = if one.curve == Curve::Other || two.curve == Curve::Other { 6.0_f64 } else { 0.5 }.to_radians();
    ends(one)
        .iter()
        .any(|(at, way)| ends(two).iter().any(|(other, onward)| at == other && way.angle_between(-*onward) < slack))
}

/// How far a ray goes before it meets a segment, if it passes within `tolerance` of it.
fn reach(from: DVec3, direction: DVec3, [start, end]: [DVec3; 2], tolerance: f64) -> Option<f64> {
    let (along, offset) = (end - start, start - from);
    let normal = direction.cross(along);
    let [distance, fraction] =
        [along, direction].map(|other| offset.cross(other).dot(normal) / normal.length_squared());
    let miss = (start + along * fraction).distance(from + direction * distance);
    ((-1e-9..=1.0 + 1e-9).contains(&fraction) && distance > tolerance && miss <= tolerance).then_some(distance)
}
