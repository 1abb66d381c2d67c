//! Gathers small findings into places.

use rstar::RTree;
use semloop_contracts::Bounds;

use crate::bounds::{Cell, cell, envelope};

/// Boxes that stay apart: one that comes within `margin` of others becomes one with them.
pub(super) struct Regions<T> {
    margin: f64,
    merge: fn(T, T) -> T,
    tree: RTree<Cell<usize>>,
    items: Vec<Option<(Bounds, T)>>,
    /// Neighbouring triangles mostly come in turn, so the region that grew last is kept out of the tree.
    growing: Option<(Bounds, T)>,
}

impl<T> Regions<T> {
    pub fn new(margin: f64, merge: fn(T, T) -> T) -> Self {
        Self { margin, merge, tree: RTree::new(), items: Vec::new(), growing: None }
    }

    pub fn add(&mut self, bounds: Bounds, item: T) {
        self.growing = Some(match self.growing.take() {
            Some((last, old)) if last.grown(self.margin).intersection(bounds).is_some() => {
                (last.union(bounds), (self.merge)(old, item))
            }
            last => {
                last.into_iter().for_each(|last| self.settle(last));
                (bounds, item)
            }
        });
    }

    fn settle(&mut self, (mut bounds, mut item): (Bounds, T)) {
        let mut slot = self.items.len();
        while let Some(near) = self.first_near(bounds) {
            self.tree.remove(&near);
            slot = near.data;
            if let Some((other, old)) = self.items[slot].take() {
                (bounds, item) = (bounds.union(other), (self.merge)(old, item));
            }
        }
        self.tree.insert(cell(bounds, slot));
        self.items.resize_with(self.items.len().max(slot + 1), || None);
        self.items[slot] = Some((bounds, item));
    }

    fn first_near(&self, bounds: Bounds) -> Option<Cell<usize>> {
        self.tree.locate_in_envelope_intersecting(envelope(bounds.grown(self.margin))).next().copied()
    }

    /// In order of place, so that every provider lists them alike.
    pub fn finish(mut self) -> Vec<(Bounds, T)> {
        self.growing.take().into_iter().for_each(|last| self.settle(last));
        let mut all: Vec<_> = self.items.into_iter().flatten().collect();
        all.sort_by_key(|(bounds, _)| by_place(bounds.center()));
        all
    }
}

/// A key that orders points by x, y and z, and that faceting seldom changes.
pub(super) fn by_place(point: glam::DVec3) -> [i64; 3] {
    // The shift keeps round coordinates off the borders between keys.
    (point * 10.0 + 0.371).floor().as_i64vec3().to_array()
}
