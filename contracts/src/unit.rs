use std::fmt;

use glam::DVec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A unit of length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    #[default]
    Mm,
    Cm,
    M,
    In,
    Ft,
}

impl Unit {
    /// Millimetres in one of this unit.
    pub fn mm(self) -> f64 {
        match self {
            Self::Mm => 1.0,
            Self::Cm => 10.0,
            Self::M => 1000.0,
            Self::In => 25.4,
            Self::Ft => 304.8,
        }
    }

    /// A length (`power` 1), area (2) or volume (3) in this unit, for a reply.
    ///
    /// Twelve digits are kept, so that a 10 mm box does not read as 9.999999999999998.
    pub fn report(self, millimetres: f64, power: i32) -> f64 {
        let value = millimetres / self.mm().powi(power);
        if millimetres.abs() < 1e-10_f64.powi(power) { 0.0 } else { format!("{value:.11e}").parse().unwrap_or(value) }
    }

    pub fn report_point(self, millimetres: DVec3) -> [f64; 3] {
        millimetres.to_array().map(|length| self.report(length, 1))
    }

    /// An error bound in this unit: three digits, and never less than it was.
    pub fn report_bound(self, millimetres: f64, power: i32) -> f64 {
        let padded = millimetres / self.mm().powi(power) * 1.005;
        format!("{padded:.2e}").parse().unwrap_or(padded)
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_converted_by_their_power_and_lose_rounding_noise() {
        assert_eq!(Unit::In.report(16_387.064, 3), 1.0);
        assert_eq!(Unit::Cm.report(250.0, 2), 2.5);
        assert_eq!(Unit::Mm.report(0.1 + 0.2, 1), 0.3);
        assert_eq!(Unit::Mm.report(-6e-16, 1), 0.0);
        assert_eq!(Unit::M.report(1e-9, 3), 1e-18);
    }
}
