use glam::{DAffine3, DVec3};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Bounds {
    #[schemars(with = "[f64; 3]")]
    pub min: DVec3,
    #[schemars(with = "[f64; 3]")]
    pub max: DVec3,
}

impl Bounds {
    /// The tightest box round the points, if there are any.
    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Option<Self> {
        points.into_iter().map(|point| Self { min: point, max: point }).reduce(Self::union)
    }

    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The part that both boxes share; touching counts.
    pub fn intersection(self, other: Self) -> Option<Self> {
        let shared = Self { min: self.min.max(other.min), max: self.max.min(other.max) };
        shared.min.cmple(shared.max).all().then_some(shared)
    }

    #[must_use]
    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// A box round this one after it is placed. It is loose if the placement rotates.
    #[must_use]
    pub fn placed(self, placement: &DAffine3) -> Self {
        let center = placement.transform_point3(self.center());
        let half = placement.matrix3.abs() * self.size() / 2.0;
        Self { min: center - half, max: center + half }
    }

    pub fn size(self) -> DVec3 {
        self.max - self.min
    }

    pub fn center(self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    /// The largest absolute coordinate, which sets the size of rounding errors.
    pub fn reach(self) -> f64 {
        self.min.abs().max(self.max.abs()).max_element()
    }
}

/// How far the figures can be from those of the ideal shape. Each bound is absolute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Accuracy {
    pub length: f64,
    pub area: f64,
    pub volume: f64,
}

impl std::ops::Add for Accuracy {
    type Output = Self;

    /// The accuracy of two shapes taken together.
    fn add(self, other: Self) -> Self {
        Self { length: self.length.max(other.length), area: self.area + other.area, volume: self.volume + other.volume }
    }
}

/// The area of all curved faces whose facets lie equally far from the ideal surface.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Faceting {
    /// The greatest distance: positive on a boss, where facets lose material, and negative in a bore.
    pub deviation: f64,
    pub area: f64,
}

/// The figures of a shape where it stands, in its parent's frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Measures {
    /// Absent for a mesh that encloses nothing.
    pub volume: Option<f64>,
    pub area: f64,
    pub bounds: Bounds,
    /// Separate pieces. An inner void is not one, and an open mesh has none.
    pub solids: u32,
    pub accuracy: Accuracy,
    /// The faceting behind `accuracy.volume`; empty on an exact kernel.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faceting: Vec<Faceting>,
}

impl Measures {
    /// The figures of two shapes as one. An overlap counts twice.
    #[must_use]
    pub fn together(self, other: Self) -> Self {
        Self {
            volume: self.volume.zip(other.volume).map(|(one, two)| one + two),
            area: self.area + other.area,
            bounds: self.bounds.union(other.bounds),
            solids: self.solids.saturating_add(other.solids),
            accuracy: self.accuracy + other.accuracy,
            faceting: Vec::new(),
        }
    }

    /// The error bound of a change in volume, which comes only from the curved faces that changed.
    pub fn volume_change_accuracy(&self, before: &Self) -> f64 {
        let mut changes = self.faceting.clone();
        for old in &before.faceting {
            match changes.iter_mut().find(|new| (new.deviation - old.deviation).abs() <= 1e-9 * old.deviation.abs()) {
                Some(new) => new.area -= old.area,
                None => changes.push(*old),
            }
        }
        faceting_volume(&changes) + self.other_volume_error().max(before.other_volume_error())
    }

    fn other_volume_error(&self) -> f64 {
        (self.accuracy.volume - faceting_volume(&self.faceting)).max(0.0)
    }

    /// Whether a real shape can have these figures. They are hashed, and JSON cannot hold NaN.
    pub fn is_possible(&self) -> bool {
        let Accuracy { length, area, volume } = self.accuracy;
        let sizes = [self.area, length, area, volume];
        sizes.iter().all(|size| size.is_finite() && *size >= 0.0)
            && self.volume.is_none_or(|volume| volume.is_finite() && volume > 0.0 && self.solids > 0)
            && self.bounds.size().is_finite()
            && self.bounds.size().min_element() >= 0.0
            && self.faceting.iter().all(|group| (group.area * group.deviation).is_finite())
    }

    /// Whether two readings differ by no more than moving the surface by `tolerance` explains.
    pub fn agrees_with(&self, other: &Self, tolerance: f64) -> bool {
        let girth = self.area / self.bounds.size().length().max(tolerance);
        let volumes_agree = match (self.volume, other.volume) {
            (Some(one), Some(two)) => (one - two).abs() <= tolerance * self.area,
            (one, two) => one == two,
        };
        volumes_agree
            && self.solids == other.solids
            && (self.area - other.area).abs() <= 10.0 * tolerance * girth
            && self.bounds.min.abs_diff_eq(other.bounds.min, tolerance)
            && self.bounds.max.abs_diff_eq(other.bounds.max, tolerance)
    }
}

fn faceting_volume(groups: &[Faceting]) -> f64 {
    groups.iter().map(|group| (group.area * group.deviation).abs()).sum()
}
