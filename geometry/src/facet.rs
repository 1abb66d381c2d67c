//! Turns described solids into closed meshes whose triangles know their faces.
//!
//! A circle's segments depend only on its radius and its axis, so equal circles get equal facets however they were
//! described. A shape leaves that rule only when its facets would cross, or miss its volume by more than 0.5 %.

mod builder;
mod grid;
mod lathe;
pub(crate) mod loft;
mod prism;
pub(crate) mod sweep;
#[cfg(test)]
mod tests;
mod wall;

use glam::{DAffine3, DMat3};
use semloop_contracts::{ErrorKind, FacedMesh, Result, Solid, limits::MAX_TRIANGLES};

pub use self::grid::segments;
use crate::{ideal::Form, profile::refusal};

/// The largest share of a solid's volume that faceting may add or lose.
const MAX_VOLUME_ERROR: f64 = 0.0049;

/// The closed, outward mesh of `solid` in the coordinates `frame * solid`.
///
/// `frame` may move, turn, mirror and scale evenly. A [`Solid::Mesh`] has facets already, and is refused.
pub fn solid(solid: &Solid, frame: &DAffine3) -> Result<FacedMesh> {
    let scale = frame.matrix3.x_axis.length();
    let turn = frame.matrix3 * scale.recip();
    if !frame.is_finite() || !(turn.transpose() * turn).abs_diff_eq(DMat3::IDENTITY, 1e-5) {
        return Err(ErrorKind::InvalidArgument.because("a solid cannot be faceted in a stretched or flattened frame"));
    }
    match Form::of(solid)? {
        Form::Prism(form) => prism::facets(&form, frame, scale),
        Form::Lathe(form) => lathe::facets(&form, frame, scale),
        Form::Sweep(form) => sweep::facets(&form.placed(frame, scale)),
        Form::Loft(form) => loft::facets(&form.placed(frame, scale)),
    }
}

/// The first result of `attempt`, which is asked for ever more pieces to each arc until it has one.
fn refined<T>(mut attempt: impl FnMut(usize) -> Result<Option<T>>) -> Result<T> {
    for pieces in [1, 16, 32, 64, 256, 1024, 4096] {
        if let Some(result) = attempt(pieces)? {
            return Ok(result);
        }
    }
    Err(refusal(
        "the profile is too thin to facet: its edges cross, or all but touch",
        "Leave more room between the edges of the profile.",
    ))
}

fn is_near(faceted: f64, ideal: f64, share: f64) -> bool {
    (faceted - ideal).abs() <= share * ideal
}

fn require_budget(triangles: usize) -> Result<()> {
    if triangles <= MAX_TRIANGLES {
        return Ok(());
    }
    Err(ErrorKind::ComplexityBudgetExceeded
        .because(format!("the solid needs about {triangles} triangles or more, and the limit is {MAX_TRIANGLES}"))
        .with_hint("Use a profile with fewer edges, or make the part as several solids."))
}
