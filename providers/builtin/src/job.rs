//! What every stage of one operation shares.

use glam::{DAffine3, DVec3};
use manifold_rust::cancel::CancelToken;
use semloop_contracts::{ErrorKind, Result, Stop, limits};

/// Gaps below this share of the largest coordinate are rounding, in single precision too.
const RELATIVE_EPS: f64 = 2e-7;
/// Well below the smallest feature, so that none is mistaken for rounding.
const LARGEST_EPS_MM: f64 = limits::MIN_SIZE_MM / 4.0;

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub token: &'a CancelToken,
    /// Faces nearer to each other than this are meant to coincide.
    pub eps: f64,
    placement: DAffine3,
}

impl<'a> Job<'a> {
    /// Work in the own frame of a shape whose coordinates go up to `reach`, on points that are off by up to `noise`.
    pub fn new(token: &'a CancelToken, placement: &DAffine3, reach: f64, noise: f64) -> Self {
        let linear = placement.matrix3;
        let stretch = linear.x_axis.length().max(linear.y_axis.length()).max(linear.z_axis.length());
        let modelled = (RELATIVE_EPS * reach).min(LARGEST_EPS_MM / stretch);
        let double_rounding = 1e-12 * reach + 1e-14 * placement.translation.abs().max_element() / stretch;
        Self { token, eps: modelled.max(double_rounding).max(2.0 * noise), placement: *placement }
    }

    pub fn go_on(&self) -> Result<()> {
        go_on(self.token)
    }

    /// A point of the own frame, as the user knows it.
    pub fn place(&self, point: DVec3) -> String {
        let DVec3 { x, y, z } = (self.placement.transform_point3(point) * 1e3).round() / 1e3 + 0.0;
        format!("({x}, {y}, {z}) mm")
    }
}

/// A token that is cancelled when `stop` is requested.
pub fn token_for(stop: &Stop) -> CancelToken {
    let token = CancelToken::new();
    let hook = token.clone();
    stop.on_request(move || hook.cancel());
    token
}

pub fn go_on(token: &CancelToken) -> Result<()> {
    if token.is_cancelled() { Err(ErrorKind::Cancelled.because("the operation was stopped")) } else { Ok(()) }
}

pub fn within_budget(triangles: usize) -> Result<()> {
    if triangles <= limits::MAX_TRIANGLES {
        return Ok(());
    }
    Err(ErrorKind::ComplexityBudgetExceeded
        .because(format!("this takes {triangles} triangles or more; the limit is {}", limits::MAX_TRIANGLES)))
}
