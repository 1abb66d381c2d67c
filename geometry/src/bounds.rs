//! How far things reach, and their boxes in a spatial index.

use rstar::{
    AABB,
    primitives::{GeomWithData, Rectangle},
};
use semloop_contracts::Bounds;

/// The least and the greatest.
pub(crate) fn extent(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| [low.min(value), high.max(value)])
}

/// A box in a spatial index.
pub type Cell<T> = GeomWithData<Rectangle<[f64; 3]>, T>;

pub fn cell<T>(bounds: Bounds, data: T) -> Cell<T> {
    Cell::new(Rectangle::from_corners(bounds.min.into(), bounds.max.into()), data)
}

pub fn envelope(bounds: Bounds) -> AABB<[f64; 3]> {
    AABB::from_corners(bounds.min.into(), bounds.max.into())
}
