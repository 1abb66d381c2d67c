//! Distance and overlap on real surfaces, where they stand in the world. The queries and the rules share it.

use std::{collections::HashMap, sync::Arc};

use glam::{DAffine3, DVec3};
use rstar::RTree;
use semloop_contracts::{Bounds, Kind, Mesh, Result, Shape, ShapeKey};
use semloop_geometry::{
    bounds::{Cell, cell, envelope},
    proximity::{self, Body, Closest, Index, Penetration},
};

use crate::model::{Occurrence, Shapes, error_of_faces};

pub(crate) fn gap(one: Bounds, two: Bounds) -> f64 {
    (one.min - two.max).max(two.min - one.max).max(DVec3::ZERO).length()
}

/// Triangles that are ready for questions, in their own frame.
struct Indexed {
    shape: Arc<Shape>,
    /// In place of the shape's own triangles.
    other: Option<Arc<Mesh>>,
    index: Index,
    bounds: Bounds,
    closed: bool,
}

impl Indexed {
    fn new(shape: Arc<Shape>, other: Option<Arc<Mesh>>, closed: bool) -> Option<Arc<Self>> {
        let mesh = other.as_deref().unwrap_or(shape.mesh());
        let (index, bounds) = (Index::new(mesh), mesh.bounds()?);
        Some(Arc::new(Self { shape, other, index, bounds, closed }))
    }

    fn mesh(&self) -> &Mesh {
        self.other.as_deref().unwrap_or(self.shape.mesh())
    }
}

/// One surface in the world.
#[derive(Clone)]
pub(crate) struct Part {
    indexed: Arc<Indexed>,
    placement: DAffine3,
    /// How far its triangles can be from the ideal surface.
    pub error: f64,
}

impl Part {
    pub fn triangle_count(&self) -> usize {
        self.indexed.mesh().triangles.len()
    }

    pub fn shape(&self) -> &Shape {
        &self.indexed.shape
    }

    /// Some of its faces, as an open surface.
    pub fn only(&self, faces: &[usize]) -> Option<Self> {
        let mesh = Arc::new(semloop_geometry::select::submesh(&self.shape().surface, faces));
        let error = error_of_faces(self.shape(), faces.iter().copied(), &self.placement);
        Some(Self { indexed: Indexed::new(self.indexed.shape.clone(), Some(mesh), false)?, error, ..*self })
    }

    /// Loose if it is turned.
    fn bounds(&self) -> Bounds {
        self.indexed.bounds.placed(&self.placement)
    }

    fn body(&self) -> Body<'_> {
        let Self { indexed, placement, .. } = self;
        Body { mesh: indexed.mesh(), index: &indexed.index, placement: *placement, closed: indexed.closed }
    }

    /// Overlap beyond what the facets of the two explain.
    pub fn penetration(&self, other: &Self) -> Option<Penetration> {
        proximity::penetration(self.body(), other.body(), self.error + other.error)
    }

    pub fn shared_volume(&self, other: &Self) -> Option<f64> {
        proximity::shared_volume(self.body(), other.body())
    }

    pub fn closest(&self, other: &Self, limit: f64) -> Option<Closest> {
        proximity::closest(self.body(), other.body(), limit)
    }
}

/// Indexes each shape once, however often it appears.
#[derive(Default)]
pub(crate) struct Surfaces {
    cache: HashMap<ShapeKey, Arc<Indexed>>,
    triangles: usize,
}

impl Surfaces {
    const CACHED_TRIANGLES: usize = 4_000_000;

    /// Nothing for what has no triangles, such as edges alone.
    pub fn part(&mut self, at: &Occurrence, shapes: Shapes) -> Result<Option<Part>> {
        let Some(key) = at.key() else { return Ok(None) };
        if !self.cache.contains_key(&key) {
            let outward = at.drawing.as_ref().and_then(|drawing| drawing.closed.clone());
            let closed = outward.is_some() || at.entity.kind() == Kind::Solid;
            let Some(indexed) = Indexed::new(at.shape(shapes)?, outward, closed) else { return Ok(None) };
            if self.triangles > Self::CACHED_TRIANGLES {
                *self = Self::default();
            }
            self.triangles += indexed.mesh().triangles.len() + 100;
            self.cache.insert(key, indexed);
        }
        let indexed = self.cache[&key].clone();
        let error = error_of_faces(&indexed.shape, 0..indexed.shape.surface.faces.len(), &at.placement);
        Ok(Some(Part { indexed, placement: at.placement, error }))
    }
}

/// Two sets of parts, of which only those near each other are compared.
pub(crate) struct Sides<'a> {
    first: &'a [Part],
    second: RTree<Cell<&'a Part>>,
}

impl<'a> Sides<'a> {
    pub fn new(first: &'a [Part], second: &'a [Part]) -> Self {
        Self { first, second: RTree::bulk_load(second.iter().map(|part| cell(part.bounds(), part)).collect()) }
    }

    fn near(&self, one: &Part, reach: f64) -> impl Iterator<Item = &'a Part> {
        self.second.locate_in_envelope_intersecting(envelope(one.bounds().grown(reach))).map(|cell| cell.data)
    }

    /// The pairs that overlap.
    pub fn overlaps(&self) -> impl Iterator<Item = ([&'a Part; 2], Penetration)> {
        let pairs = self.first.iter().flat_map(|one| self.near(one, 0.0).map(move |two| [one, two]));
        pairs.filter_map(|[one, two]| Some(([one, two], one.penetration(two)?)))
    }

    /// The least distance between the two sets' surfaces, and how far off it can be.
    pub fn closest(&self) -> Option<(Closest, f64)> {
        let nearest = |one: &'a Part| {
            let two = self.second.nearest_neighbor(one.bounds().center().into())?.data;
            Some((gap(one.bounds(), two.bounds()), one, two))
        };
        let mut guesses: Vec<_> = self.first.iter().filter_map(nearest).collect();
        guesses.sort_by(|one, two| one.0.total_cmp(&two.0));
        let measure = |one: &Part, two: &Part, limit| Some((one.closest(two, limit)?, one.error + two.error));
        let mut best = guesses.iter().find_map(|(_, one, two)| measure(one, two, f64::INFINITY))?;
        for (_, one, _) in guesses {
            for two in self.near(one, best.0.distance) {
                if gap(one.bounds(), two.bounds()) < best.0.distance {
                    best = measure(one, two, best.0.distance).unwrap_or(best);
                }
            }
        }
        Some(best)
    }
}
