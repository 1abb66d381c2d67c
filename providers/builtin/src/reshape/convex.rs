//! What lies deep enough behind all faces of a convex solid, whichever of them vanish on the way.

use glam::DVec3;
use semloop_contracts::{Bounds, FacedMesh, Result, Surface};

use super::{
    ALIGNED, check, ideal,
    polyhedron::{self, Polygon, Polyhedron},
};
use crate::job::Job;

/// The work grows with the square of this.
const MOST_POLYGONS: usize = 5000;

pub enum Core {
    Empty,
    Exact(FacedMesh),
    /// The solid is curved or not convex, and something may be left.
    Unknown,
}

pub fn core(body: &Polyhedron, depth: impl Fn(usize) -> f64, job: &Job) -> Result<Core> {
    let Some(bounds) = Bounds::of(body.points.iter().copied()).filter(|_| body.polygons.len() <= MOST_POLYGONS) else {
        return Ok(Core::Unknown);
    };
    let mut planes = Vec::new();
    for Polygon { face, normal, loops, .. } in &body.polygons {
        job.go_on()?;
        let origin = body.points[loops[0][0]];
        // A plane that is there twice would clip itself away.
        if planes.iter().all(|(_, known): &(DVec3, DVec3)| known.distance(*normal) > ALIGNED)
            && body.points.iter().all(|point| normal.dot(*point - origin) <= job.eps)
        {
            planes.push((origin - *normal * depth(*face), *normal));
        }
    }
    let is_exact = planes.len() == body.polygons.len() && body.faces.iter().all(ideal::is_flat);
    let mut core = Polyhedron::default();
    for (index, &(origin, normal)) in planes.iter().enumerate() {
        job.go_on()?;
        let middle = bounds.center() + normal * normal.dot(origin - bounds.center());
        let x = normal.any_orthonormal_vector() * bounds.size().length();
        let square = [x, normal.cross(x), -x, x.cross(normal)].map(|spoke| middle + spoke).to_vec();
        let others = planes.iter().enumerate().filter(|(other, _)| *other != index);
        let Some(outline) = others.into_iter().try_fold(square, |outline, (_, plane)| behind(&outline, *plane)) else {
            continue;
        };
        let welded = |point: DVec3| {
            let known = core.points.iter().position(|known| known.distance(point) <= job.eps);
            known.unwrap_or_else(|| core.add_point(point))
        };
        let outline = polyhedron::without_repeats(outline.into_iter().map(welded).collect());
        if outline.len() > 2 {
            let face = core.add_face(Surface::Plane { origin, normal }, 1.0);
            core.polygons.push(Polygon::new(face, normal, outline));
        }
        if !is_exact && core.polygons.len() >= 4 {
            return Ok(Core::Unknown);
        }
    }
    Ok(match core.polygons.len() {
        // Too few planes may have bounded it.
        _ if planes.is_empty() => Core::Unknown,
        0 => Core::Empty,
        _ if !is_exact => Core::Unknown,
        1..4 => Core::Empty,
        _ => Core::Exact(check::solid(&core, "wall", job)?),
    })
}

/// The part of a convex outline behind a plane.
fn behind(outline: &[DVec3], (origin, normal): (DVec3, DVec3)) -> Option<Vec<DVec3>> {
    let mut kept = Vec::new();
    for (&from, &to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
        let (start, end) = (normal.dot(from - origin), normal.dot(to - origin));
        if start <= 0.0 {
            kept.push(from);
        }
        if (start <= 0.0) != (end <= 0.0) {
            kept.push(from.lerp(to, start / (start - end)));
        }
    }
    (kept.len() > 2).then_some(kept)
}
