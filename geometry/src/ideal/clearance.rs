//! Refuses sweeps and lofts that would meet themselves.

use std::{
    cell::OnceCell,
    f64::consts::{FRAC_PI_2, FRAC_PI_8, PI, TAU},
};

use glam::{DAffine3, DVec2, DVec3};
use semloop_contracts::{Bounds, Mesh, Result, limits::MIN_SIZE_MM};

use super::{Loft, Run, Screw, Sweep, section};
use crate::{
    bounds::extent,
    facet,
    path::spot,
    profile::{
        curve::{self, Curve, TOUCH},
        length, refusal,
    },
    proximity::{self, Body, Index},
};

/// About how many points stand for a profile's outline on a helix.
const OUTLINE_POINTS: usize = 1440;

pub fn of_sweep(sweep: &Sweep) -> Result<()> {
    facet::sweep::require_room(sweep)?;
    match sweep.runs[0].screw {
        Some(screw) if screw.lead != 0.0 => between_turns(&sweep.runs[0], screw, &sweep.loops[0]),
        _ => between_runs(sweep),
    }
}

/// Unwound into a plane through the axis, the profile must be lower than the pitch at every radius.
fn between_turns(run: &Run, screw: Screw, outline: &[Curve]) -> Result<()> {
    let normal = run.start.normal();
    // A profile that lies flat enough across the axis is left behind for good.
    if (screw.lead * normal.dot(screw.axis)).abs() > run.radius(outline) * normal.cross(screw.axis).length() {
        return Ok(());
    }
    let out = screw.spoke(run.start.point(section::centroid(&[outline.to_vec()]))).normalize_or_zero();
    let unwound = |at: DVec2| {
        let (point, spoke) = (run.start.point(at), screw.spoke(run.start.point(at)));
        let angle = out.cross(spoke).dot(screw.axis).atan2(out.dot(spoke));
        (DVec2::new(spoke.length(), (point - screw.center).dot(screw.axis) - screw.lead * angle), angle)
    };
    let parts = (OUTLINE_POINTS / outline.len()).max(8);
    let places = outline.iter().flat_map(|curve| (0..parts).map(move |part| curve.point(part as f64 / parts as f64)));
    let (points, angles): (Vec<DVec2>, Vec<f64>) = places.map(unwound).unzip();
    let [first, last] = extent(angles.into_iter());
    let spread = last - first;
    if spread >= PI || out == DVec3::ZERO {
        let hint = "Keep the profile to one side of the axis, or give it a `plane` square to the axis.";
        return Err(refusal("the profile reaches round the helix's axis, where its turns may meet", hint));
    }
    let sides: Vec<(DVec2, DVec2)> = points.iter().copied().zip(points.iter().copied().cycle().skip(1)).collect();
    let height_at = |radius: f64| {
        let crossing =
            sides.iter().filter(|(from, to)| from.x.min(to.x) - TOUCH <= radius && radius <= from.x.max(to.x) + TOUCH);
        let [low, high] = extent(crossing.map(|(from, to)| {
            let share = if (to.x - from.x).abs() > TOUCH { (radius - from.x) / (to.x - from.x) } else { 0.0 };
            from.y + (to.y - from.y) * share.clamp(0.0, 1.0)
        }));
        high - low
    };
    let (height, pitch) = (points.iter().map(|point| height_at(point.x)).fold(0.0, f64::max), screw.lead.abs() * TAU);
    if screw.angle + spread < TAU - 1e-3 || pitch - height >= MIN_SIZE_MM / 2.0 {
        return Ok(());
    }
    Err(refusal(
        format!(
            "a pitch of {} is too small for the profile, which takes {} along the axis",
            length(pitch),
            length(height)
        ),
        format!(
            "The turns must not touch. Give a `pitch` of {} or more, or a narrower profile.",
            length(height * 1.01 + MIN_SIZE_MM)
        ),
    ))
}

/// A part of a sweep, too short to meet itself or its neighbours.
struct Piece {
    run: usize,
    solid: Sweep,
    bounds: Bounds,
    /// How far along the sweep it starts and ends.
    along: [f64; 2],
    facets: OnceCell<Result<(Mesh, Index, f64)>>,
}

impl Piece {
    /// Its facets, and how far they can be from its surface.
    fn body(&self) -> Result<(Body<'_>, f64)> {
        let facets = self.facets.get_or_init(|| {
            let faced = facet::sweep::facets(&self.solid)?;
            let (index, deviations) = (Index::new(&faced.mesh), faced.faces.iter().map(|face| face.deviation.abs()));
            Ok((faced.mesh, index, deviations.fold(0.0, f64::max)))
        });
        let (mesh, index, deviation) = facets.as_ref().map_err(Clone::clone)?;
        Ok((Body { mesh, index, placement: DAffine3::IDENTITY, closed: true }, *deviation))
    }
}

fn between_runs(sweep: &Sweep) -> Result<()> {
    let outline = &sweep.loops[..1];
    let (center, mut gone, mut pieces) = (section::centroid(outline), 0.0, Vec::new());
    for (run, whole) in sweep.runs.iter().enumerate() {
        for part in whole.parts(if sweep.is_square { FRAC_PI_2 } else { FRAC_PI_8 }) {
            let solid = Sweep { loops: outline.to_vec(), runs: vec![part], closed: false, ..*sweep };
            let (bounds, along) =
                (super::bounds(|side| Ok(solid.reach(side)))?, [gone, gone + part.travel(center).length()]);
            gone = along[1];
            pieces.push(Piece { run, solid, bounds: bounds.grown(TOUCH), along, facets: OnceCell::new() });
        }
    }
    let width = |side: DVec2| curve::reach(&outline[0], side) + curve::reach(&outline[0], -side);
    let size = width(DVec2::X).hypot(width(DVec2::Y));
    for (index, one) in pieces.iter().enumerate() {
        let end = pieces.len() - usize::from(sweep.closed && index == 0);
        for two in pieces[..end].iter().skip(index + 2) {
            if one.bounds.intersection(two.bounds).is_none() || (sweep.is_square && one.run == two.run) {
                continue;
            }
            let round_the_back = if sweep.closed { gone - two.along[1] + one.along[0] } else { f64::INFINITY };
            let ((here, own_error), (there, other_error)) = (one.body()?, two.body()?);
            // Facets can hide a graze. But pieces with little path between them are close without grazing.
            let is_far = (two.along[0] - one.along[1]).min(round_the_back) > size;
            let gap = TOUCH + if is_far { own_error + other_error } else { 0.0 };
            if let Some(contact) = proximity::closest(here, there, gap) {
                return Err(refusal(
                    format!(
                        "the path comes back on itself, so the sweep meets itself near {}",
                        spot(contact.points[0])
                    ),
                    "Keep the runs further apart than the profile is wide, or sweep them one by one and unite them.",
                ));
            }
        }
    }
    Ok(())
}

pub fn of_loft(loft: &Loft) -> Result<()> {
    let mesh = facet::loft::facets(loft)?.mesh;
    if !loft.is_ruled() {
        require_advance(loft)?;
    }
    match proximity::self_contact(&mesh, TOUCH) {
        None => Ok(()),
        Some(point) => Err(refusal(
            format!("the loft pinches: its walls meet near {}", spot(point)),
            "Turn the profiles less against each other, make them more alike, or add a profile between them. \
             Holes are joined in the order given.",
        )),
    }
}

/// A spline overshoots where short steps follow long ones, and can run backwards.
fn require_advance(loft: &Loft) -> Result<()> {
    let shares = |count: u32| (0..=count).map(move |step| f64::from(step) / f64::from(count));
    for (edge, fraction) in (0..loft.edge_count()).flat_map(|edge| shares(32).map(move |fraction| (edge, fraction))) {
        for (rail, pair) in loft.rails(edge, fraction).iter().zip(loft.regions.windows(2)) {
            let ahead = |at: f64| pair[0].section.normal().lerp(pair[1].section.normal(), at);
            if let Some(at) = shares(16).find(|at| rail.velocity(*at).dot(ahead(*at)) <= 0.0) {
                return Err(refusal(
                    format!("the smooth loft folds back on itself near {}", spot(rail.point(at))),
                    "Space the profiles more evenly, or give `ruled`: true.",
                ));
            }
        }
    }
    Ok(())
}
