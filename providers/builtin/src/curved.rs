//! Curved faces that lie on one surface but whose facets cross. A boolean of them leaves slivers as thick as the
//! faceting, which is far more than the nudge may close.

use std::{borrow::Cow, collections::HashMap};

use glam::{DAffine3, DVec3};
use semloop_contracts::{ErrorKind, Face, FacedMesh, Result, Surface};

use crate::{
    job::Job,
    surface, topology,
    triangle::{Facing, Triangle},
};

/// Facets over one spot of a surface differ in direction by less than this.
const FACET_SPREAD: f64 = 0.15;

/// Faces that merely touch cross only where they point one way, or the opposite way. These turns lie between.
const BROAD_TURN: std::ops::Range<f64> = 0.5..1.5;

/// Two facets that cross.
struct Clash {
    surface: Surface,
    at: DVec3,
    tool_normal: DVec3,
    /// That of the target's facet, turned over if it faces the tool's.
    target_normal: DVec3,
}

/// The tool with facets that line up with the target's. One that is round may be turned about its axis for that.
pub fn lined_up<'a>(target: &FacedMesh, tool: &'a FacedMesh, job: &Job) -> Result<Cow<'a, FacedMesh>> {
    let Some(clash) = first_clash(target, tool, job)? else { return Ok(Cow::Borrowed(tool)) };
    if let Some(turned) = turned_to_fit(tool, &clash, job.eps)
        && first_clash(target, &turned, job)?.is_none()
    {
        return Ok(Cow::Owned(turned));
    }
    let kind = if clash.surface == Surface::Other { "curved surface" } else { clash.surface.type_name() };
    let place = job.place(clash.at);
    let message =
        format!("two faces lie on one {kind} at {place}, but their facets do not line up and would leave slivers");
    Err(ErrorKind::InvalidGeometry.because(message).with_hint(
        "Make the tool in place (a maker with `target`) instead of turning or scaling it, let the radii differ by 0.5 % \
         or more, or use an exact provider.",
    ))
}

fn face(faced: &FacedMesh, triangle: usize) -> &Face {
    &faced.faces[faced.face_of[triangle] as usize]
}

fn first_clash(target: &FacedMesh, tool: &FacedMesh, job: &Job) -> Result<Option<Clash>> {
    let deepest = |faced: &FacedMesh| faced.faces.iter().map(|face| face.deviation.abs()).fold(0.0, f64::max);
    let (target_depth, tool_depth, eps) = (deepest(target), deepest(tool), job.eps);
    if target_depth == 0.0 || tool_depth == 0.0 {
        return Ok(None);
    }
    let region = topology::bounds(&tool.mesh).grown(target_depth + tool_depth + eps);
    let near = Facing::new(&target.mesh, region, eps, |index| face(target, index).deviation != 0.0);
    let mut first_normals = HashMap::new();
    for index in (0..tool.face_of.len()).filter(|&index| face(tool, index).deviation != 0.0) {
        job.go_on()?;
        let (triangle, own) = (Triangle::of(&tool.mesh, index), face(tool, index));
        if triangle.width <= eps {
            continue;
        }
        let region = triangle.bounds().grown(target_depth + own.deviation.abs() + eps);
        let mut clash = None;
        for sense in [1.0, -1.0] {
            near.visit(region, triangle.normal * sense, FACET_SPREAD, |other_index, other| {
                let Some(at) = crossing((own, &triangle), (face(target, other_index), other), eps) else { return };
                let is_known = own.surface != Surface::Other && face(target, other_index).surface != Surface::Other;
                let pair = (tool.face_of[index], target.face_of[other_index]);
                let mut turn = || first_normals.entry(pair).or_insert(triangle.normal).distance(triangle.normal);
                if clash.is_none() && (is_known || BROAD_TURN.contains(&turn())) {
                    let (tool_normal, target_normal) = (triangle.normal, other.normal * sense);
                    clash = Some(Clash { surface: own.surface, at, tool_normal, target_normal });
                }
            });
        }
        if clash.is_some() {
            return Ok(clash);
        }
    }
    Ok(None)
}

/// Where two facets lie otherwise to each other than their ideal surfaces do; if one is not known, where they cross.
fn crossing((face, facet): (&Face, &Triangle), (other_face, other): (&Face, &Triangle), eps: f64) -> Option<DVec3> {
    let (at, span) = (facet.center(), facet.bounds().size().length().min(other.bounds().size().length()));
    let depth = face.deviation.abs() + other_face.deviation.abs();
    let cover = || facet.cover(other, eps).filter(|cover| cover.is_within(2.0 * depth + eps));
    if face.surface == Surface::Other || other_face.surface == Surface::Other {
        return cover().filter(|cover| cover.lowest < -eps && cover.highest > eps).map(|cover| cover.center);
    }
    let gap = if surface::coincide(&face.surface, &other_face.surface, at, span, eps) {
        0.0
    } else {
        surface::radial_gap(&face.surface, &other_face.surface, at, span, eps).filter(|gap| gap.abs() < depth)?
    };
    let cover = cover()?;
    // A boss faces away from its axis, and a bore towards it.
    let ideal_height = gap * face.deviation.signum();
    let too_low = ideal_height >= 0.0 && cover.lowest < -eps;
    let too_high = ideal_height <= 0.0 && cover.highest > eps;
    (too_low || too_high).then_some(cover.center)
}

fn axis_of(surface: Surface) -> Option<(DVec3, DVec3)> {
    match surface {
        Surface::Cylinder { origin, axis, .. }
        | Surface::Cone { apex: origin, axis, .. }
        | Surface::Torus { center: origin, axis, .. } => Some((origin, axis)),
        _ => None,
    }
}

/// Turns a tool that is round about the axis of the clash, which leaves its ideal shape as it is.
fn turned_to_fit(tool: &FacedMesh, clash: &Clash, eps: f64) -> Option<FacedMesh> {
    let (origin, axis) = axis_of(clash.surface)?;
    let span = topology::bounds(&tool.mesh).size().length();
    let is_along = |direction: DVec3| direction.cross(axis).length() * span <= eps;
    let is_on_axis = |point: DVec3| (point - origin).cross(axis).length() <= eps;
    let is_round = |face: &Face| match face.surface {
        Surface::Plane { normal, .. } => is_along(normal),
        Surface::Sphere { center, .. } => is_on_axis(center),
        other => axis_of(other).is_some_and(|(point, direction)| is_on_axis(point) && is_along(direction)),
    };
    if !tool.faces.iter().all(is_round) {
        return None;
    }
    let [from, to] = [clash.tool_normal, clash.target_normal].map(|normal| normal.reject_from_normalized(axis));
    let turn = DAffine3::from_axis_angle(axis, from.cross(to).dot(axis).atan2(from.dot(to)));
    Some(surface::placed(tool, &(DAffine3::from_translation(origin) * turn * DAffine3::from_translation(-origin))))
}
