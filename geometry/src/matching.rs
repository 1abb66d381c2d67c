//! Decides which points of a loft's profiles are joined.

use std::f64::consts::TAU;

use glam::{DMat2, DQuat, DVec2, DVec3};
use semloop_contracts::{Loop, Plane, Profile, Result, Solid};

use crate::{
    ideal::section::{self, Region},
    profile::{
        curve::{self, Arc, Curve},
        refusal,
    },
};

/// The loft through these profiles with the least twist. Holes are joined in the order given.
pub fn loft(profiles: &[Profile], ruled: bool) -> Result<Solid> {
    section::require_count(profiles.len())?;
    let mut regions = profiles.iter().map(Region::of).collect::<Result<Vec<_>>>()?;
    let centers: Vec<DVec3> = regions.iter().map(Region::center).collect();
    for (index, region) in regions.iter_mut().enumerate() {
        let from = index.min(centers.len() - 2);
        *region = region.facing(centers[from + 1] - centers[from]);
    }
    let loops = regions[0].loops.len();
    if let Some(other) = regions.iter().position(|region| region.loops.len() != loops) {
        return Err(refusal(
            format!(
                "profile 1 has {} holes, and profile {} has {}",
                loops - 1,
                other + 1,
                regions[other].loops.len() - 1
            ),
            "Give every profile the same number of holes, or loft the outlines and cut the holes afterwards.",
        ));
    }
    for ring in 0..loops {
        match_loops(&mut regions, ring)?;
    }
    let gone = |so_far: &mut f64, pair: &[DVec3]| {
        *so_far += pair[0].distance(pair[1]);
        Some(*so_far)
    };
    let knots = std::iter::once(0.0).chain(centers.windows(2).scan(0.0, gone)).collect();
    Ok(Solid::Loft {
        sections: regions.iter().map(profile).collect(),
        knots: (!ruled && regions.len() > 2).then_some(knots),
    })
}

fn profile(Region { section, loops }: &Region) -> Profile {
    let to_loop = |curves: &Vec<Curve>| Loop(curves.iter().map(Curve::edge).collect());
    let plane = Plane { origin: section.origin, normal: section.normal(), x_axis: section.x };
    Profile { plane, outline: to_loop(&loops[0]), holes: loops[1..].iter().map(to_loop).collect() }
}

/// Matches loop number `ring` of each region to its neighbour's, outwards from the first that has corners.
fn match_loops(regions: &mut [Region], ring: usize) -> Result<()> {
    let cornered = regions.iter().position(|region| circle(&region.loops[ring]).is_none());
    let lead = cornered.unwrap_or(0);
    if cornered.is_none() {
        regions[0].loops[ring] = curve::merged(&regions[0].loops[ring]);
    }
    let onwards = (lead + 1..regions.len()).map(|index| (index - 1, index));
    for (known, next) in onwards.chain((0..lead).rev().map(|index| (index + 1, index))) {
        let guide = carried(&regions[known], ring, &regions[next]);
        let curves = &mut regions[next].loops[ring];
        if let Some(arc) = circle(curves) {
            *curves = divided(arc, &guide);
        } else if curves.len() == guide.len() {
            let shift = least_twist(curves, &guide);
            curves.rotate_left(shift);
        } else {
            let name = if ring == 0 { "the outline".to_owned() } else { format!("hole {ring}") };
            return Err(refusal(
                format!(
                    "{name} has {} edges in profile {}, and {} in profile {}",
                    guide.len(),
                    lead + 1,
                    curves.len(),
                    next + 1
                ),
                "Give the profiles the same number of edges; a point along a side splits it in two. A circle fits any.",
            ));
        }
    }
    Ok(())
}

fn circle(curves: &[Curve]) -> Option<Arc> {
    if let [whole] = curve::merged(curves)[..] { whole.arc } else { None }
}

/// A loop about its centroid, tilted into the plane of `onto` and given in its coordinates.
fn carried(region: &Region, ring: usize, onto: &Region) -> Vec<Curve> {
    let tilt = DQuat::from_rotation_arc(region.section.normal(), onto.section.normal());
    let x = onto.section.flat(tilt * region.section.x).normalize();
    let loops = &region.loops[ring..=ring];
    curve::mapped(loops, section::centroid(loops), DMat2::from_cols(x, x.perp())).swap_remove(0)
}

/// The edge to start with, so that corners and middles of edges lie nearest to the guide's. The first wins a tie.
fn least_twist(curves: &[Curve], guide: &[Curve]) -> usize {
    let center = section::centroid(&[curves.to_vec()]);
    let marks = |curves: &[Curve], center: DVec2| -> Vec<DVec2> {
        curves.iter().flat_map(|curve| [curve.from - center, curve.point(0.5) - center]).collect()
    };
    let (own, wanted) = (marks(curves, center), marks(guide, DVec2::ZERO));
    let fit = |shift: usize| own.iter().cycle().skip(2 * shift).zip(&wanted).map(|(a, b)| a.dot(*b)).sum::<f64>();
    let fits: Vec<f64> = (0..curves.len()).map(fit).collect();
    let best = fits.iter().copied().fold(f64::MIN, f64::max);
    fits.iter().position(|fit| *fit >= best - 1e-9 * best.abs()).unwrap_or(0)
}

/// A circle cut in the proportions of the guide's edges, and turned so that the cuts lie nearest to its corners.
fn divided(circle: Arc, guide: &[Curve]) -> Vec<Curve> {
    let rate = TAU.copysign(circle.sweep) / guide.iter().map(Curve::length).sum::<f64>();
    let mut angles = vec![0.0];
    for curve in guide {
        angles.push(angles[angles.len() - 1] + rate * curve.length());
    }
    let pull: DVec2 =
        guide.iter().zip(&angles).map(|(curve, angle)| DVec2::from_angle(-angle).rotate(curve.from)).sum();
    let spoke = pull.normalize_or(DVec2::X) * circle.radius;
    let cut = |index: usize| circle.center + DVec2::from_angle(angles[index % guide.len()]).rotate(spoke);
    let arc = |index: usize| Arc { sweep: angles[index + 1] - angles[index], ..circle };
    (0..guide.len()).map(|index| Curve { from: cut(index), to: cut(index + 1), arc: Some(arc(index)) }).collect()
}
