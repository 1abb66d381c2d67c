//! Moves a loop's edges sideways, keeping its corners sharp.

use std::f64::consts::TAU;

use glam::DVec2;
use semloop_contracts::{Error, Result};

use super::Prism;
use crate::profile::{
    check,
    curve::{self, Arc, Curve, PARALLEL, TOUCH},
    length, place, refusal, rounded,
};

/// Checks that every wall reaches the top, and meets only its neighbours on the way.
pub fn check(prism: &Prism) -> Result<()> {
    let flaw_at = |height: f64| {
        let walls_meet = |error: Error| flaw(format!("walls meet ({})", error.message));
        prism.section(height).and_then(|loops| check::bounds_region(&loops).map_err(walls_meet)).err()
    };
    let heights = [0.25, 0.5, 0.75, 1.0].map(|fraction| fraction * prism.height);
    let Some((mut flawed, mut error)) = heights.into_iter().find_map(|height| Some((height, flaw_at(height)?))) else {
        return Ok(());
    };
    let mut sound = 0.0;
    while flawed - sound > 1e-3 * flawed && flawed > TOUCH {
        let middle = flawed.midpoint(sound);
        match flaw_at(middle) {
            Some(earlier) => (flawed, error) = (middle, earlier),
            None => sound = middle,
        }
    }
    let degrees = |slope: f64| rounded(slope.atan().to_degrees());
    let error =
        error.about(format!("a taper of {} degrees fails about {} along", degrees(prism.slope), length(flawed)));
    if sound == 0.0 {
        return Err(error);
    }
    // Backing off keeps the advice true after it is rounded.
    let usable = 0.999 * sound;
    Err(error.with_hint(format!(
        "Use a distance of at most {}, or a taper no steeper than {} degrees. For a round point, use `create_cone`.",
        length(usable),
        degrees(prism.slope * usable / prism.height),
    )))
}

fn flaw(message: String) -> Error {
    refusal(message, "Extrude without a taper, or blunt that part of the profile.")
}

/// The loop with every edge moved `depth` into the material.
pub fn inset(curves: &[Curve], depth: f64) -> Result<Vec<Curve>> {
    let shrunk = |curve: &&Curve| curve.arc.is_some_and(|arc| arc.radius - depth * arc.sweep.signum() <= TOUCH);
    if let Some(curve) = curves.iter().find(shrunk) {
        return Err(flaw(format!("the arc from {} collapses to a point", place(curve.from))));
    }
    let ends: Vec<DVec2> = joints(curves).map(|(before, after)| corner(before, after, depth)).collect::<Result<_>>()?;
    let moved = |(index, curve): (usize, &Curve)| {
        let (from, to) = (ends[(index + ends.len() - 1) % ends.len()], ends[index]);
        let arc = curve.arc.map(|Arc { center, radius, sweep }| {
            let gained = curve::turn(curve.to - center, to - center) - curve::turn(curve.from - center, from - center);
            Arc { center, radius: radius - depth * sweep.signum(), sweep: sweep + gained }
        });
        let remaining = match arc {
            None => (to - from).dot((curve.to - curve.from).normalize_or_zero()),
            Some(arc) if arc.sweep.abs() > TAU + PARALLEL => 0.0,
            Some(arc) => arc.radius * arc.sweep * curve.curvature().signum(),
        };
        if remaining > TOUCH {
            Ok(Curve { from, to, arc })
        } else {
            Err(flaw(format!("the edge from {} to {} collapses", place(curve.from), place(curve.to))))
        }
    };
    curves.iter().enumerate().map(moved).collect()
}

fn joints(curves: &[Curve]) -> impl Iterator<Item = (&Curve, &Curve)> {
    curves.iter().zip(curves.iter().cycle().skip(1))
}

/// The pairs of curves whose corner does not move in a straight line.
pub fn curved_corners(curves: &[Curve]) -> impl Iterator<Item = (&Curve, &Curve)> {
    joints(curves).filter(|(before, after)| {
        let is_sharp = before.inward(after.from).perp_dot(after.inward(after.from)).abs() > PARALLEL;
        is_sharp && (before.arc.is_some() || after.arc.is_some())
    })
}

/// Where two neighbours meet once each has moved `depth` into the material.
pub fn corner(before: &Curve, after: &Curve, depth: f64) -> Result<DVec2> {
    let joint = after.from;
    let (one, two) = (before.inward(joint), after.inward(joint));
    let (sine, closeness) = (one.perp_dot(two), (one + two).length_squared() / 2.0);
    if closeness <= PARALLEL {
        return Err(flaw(format!("the corner at {} is a cusp, whose walls cannot lean", place(joint))));
    }
    let mitre = (one + two) * depth / closeness;
    if sine.abs() <= PARALLEL {
        return Ok(joint + mitre);
    }
    // A shift q stays on each moved curve when inward · q = depth + curvature × w, where w = (q² - depth²) / 2.
    // So q = mitre + w × drift, and w is the root of a quadratic that starts at zero.
    let drift = (one * after.curvature() - two * before.curvature()).perp() / sine;
    let (linear, constant) = (1.0 - mitre.dot(drift), (depth * sine / closeness).powi(2));
    let discriminant = linear * linear - drift.length_squared() * constant;
    if discriminant < 0.0 || linear <= 0.0 {
        return Err(flaw(format!("the corner at {} collapses, as its walls no longer meet", place(joint))));
    }
    Ok(joint + mitre + drift * constant / (linear + discriminant.sqrt()))
}
