//! Hole sizes for ISO metric screws, in millimetres.

use std::{fmt, ops::RangeInclusive};

use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Result};
use serde::Deserialize;

use crate::wording;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fit {
    Fine,
    Medium,
    Coarse,
}

struct Size {
    nominal: f64,
    /// ISO 261, the coarse one first.
    pitches: &'static [f64],
    /// ISO 2306, for the coarse pitch.
    tap_drill: f64,
    /// ISO 273, in the order of [`Fit`].
    clearances: [f64; 3],
    /// A diameter and a depth that sink an ISO 4762 head.
    counterbore: [f64; 2],
    /// The theoretical diameter of an ISO 10642 head.
    countersink: Option<f64>,
}

const fn size(
    nominal: f64,
    pitches: &'static [f64],
    tap_drill: f64,
    clearances: [f64; 3],
    counterbore: [f64; 2],
    countersink: Option<f64>,
) -> Size {
    Size { nominal, pitches, tap_drill, clearances, counterbore, countersink }
}

const SIZES: &[Size] = &[
    size(1.6, &[0.35, 0.2], 1.25, [1.7, 1.8, 2.0], [3.5, 1.7], None),
    size(2.0, &[0.4, 0.25], 1.6, [2.2, 2.4, 2.6], [4.3, 2.1], Some(4.7)),
    size(2.5, &[0.45, 0.35], 2.05, [2.7, 2.9, 3.1], [5.0, 3.0], Some(5.88)),
    size(3.0, &[0.5, 0.35], 2.5, [3.2, 3.4, 3.6], [6.0, 3.4], Some(6.72)),
    size(4.0, &[0.7, 0.5], 3.3, [4.3, 4.5, 4.8], [8.0, 4.4], Some(8.96)),
    size(5.0, &[0.8, 0.5], 4.2, [5.3, 5.5, 5.8], [10.0, 5.4], Some(11.2)),
    size(6.0, &[1.0, 0.75], 5.0, [6.4, 6.6, 7.0], [11.0, 6.4], Some(13.44)),
    size(8.0, &[1.25, 1.0, 0.75], 6.8, [8.4, 9.0, 10.0], [15.0, 8.6], Some(17.92)),
    size(10.0, &[1.5, 1.25, 1.0, 0.75], 8.5, [10.5, 11.0, 12.0], [18.0, 10.6], Some(22.4)),
    size(12.0, &[1.75, 1.5, 1.25, 1.0], 10.2, [13.0, 13.5, 14.5], [20.0, 12.6], Some(26.88)),
    size(14.0, &[2.0, 1.5, 1.25, 1.0], 12.0, [15.0, 15.5, 16.5], [24.0, 14.6], Some(30.8)),
    size(16.0, &[2.0, 1.5, 1.0], 14.0, [17.0, 17.5, 18.5], [26.0, 16.6], Some(33.6)),
    size(18.0, &[2.5, 2.0, 1.5, 1.0], 15.5, [19.0, 20.0, 21.0], [30.0, 18.6], None),
    size(20.0, &[2.5, 2.0, 1.5, 1.0], 17.5, [21.0, 22.0, 24.0], [33.0, 20.6], Some(40.32)),
    size(22.0, &[2.5, 2.0, 1.5, 1.0], 19.5, [23.0, 24.0, 26.0], [36.0, 22.8], None),
    size(24.0, &[3.0, 2.0, 1.5, 1.0], 21.0, [25.0, 26.0, 28.0], [40.0, 24.8], None),
    size(30.0, &[3.5, 3.0, 2.0, 1.5, 1.0], 26.5, [31.0, 33.0, 35.0], [50.0, 31.0], None),
    size(36.0, &[4.0, 3.0, 2.0, 1.5], 32.0, [37.0, 39.0, 42.0], [58.0, 37.0], None),
];

#[derive(Clone, Copy)]
pub struct Screw {
    size: &'static Size,
    pitch: f64,
}

impl Screw {
    /// Reads "M5" or "M8x1". `key` names the value in messages.
    pub fn named(key: &str, name: &str) -> Result<Self> {
        let unknown = |hint: String| {
            let message = format!("`{key}` is {:?}, which is not a known metric thread", wording::excerpt(name, 40));
            ErrorKind::InvalidArgument.because(message).with_hint(hint)
        };
        let mut numbers = name.strip_prefix(['M', 'm']).unwrap_or_default().splitn(2, ['x', 'X', '×']);
        let mut next = || numbers.next().map(|number| number.trim().parse::<f64>().unwrap_or(0.0));
        let (nominal, pitch) = (next(), next());
        let size = SIZES.iter().find(|size| Some(size.nominal) == nominal).ok_or_else(|| {
            let sizes = wording::list(SIZES.iter().map(|size| format!("M{}", size.nominal)), SIZES.len());
            unknown(format!("The sizes are {sizes}. For another, give `diameter` alone."))
        })?;
        let pitch = pitch.unwrap_or(size.pitches[0]);
        if !size.pitches.contains(&pitch) {
            let pitches = wording::list(size.pitches.iter().map(f64::to_string), size.pitches.len());
            return Err(unknown(format!("What follows the x is the pitch, and M{} has {pitches}.", size.nominal)));
        }
        Ok(Self { size, pitch })
    }

    pub fn tap_drill(self) -> f64 {
        if self.pitch == self.size.pitches[0] { self.size.tap_drill } else { self.size.nominal - self.pitch }
    }

    /// From the root of the screw's thread to the drill for a forming tap.
    pub fn tappable(self) -> RangeInclusive<f64> {
        self.size.nominal - 1.25 * self.pitch..=self.size.nominal - 0.4 * self.pitch
    }

    pub fn clearance(self, fit: Fit) -> f64 {
        self.size.clearances[fit as usize]
    }

    /// The diameter and the depth.
    pub fn counterbore(self) -> [f64; 2] {
        self.size.counterbore
    }

    /// The diameter, at 90 degrees.
    pub fn countersink(self) -> Result<f64> {
        self.size.countersink.ok_or_else(|| {
            ErrorKind::InvalidArgument
                .because(format!("ISO 10642 has no countersunk screw of size M{}", self.size.nominal))
                .with_hint("Give `countersink` a `diameter`.")
        })
    }
}

impl fmt::Display for Screw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "M{}x{}", self.size.nominal, self.pitch)
    }
}
