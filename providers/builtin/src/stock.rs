//! The shapes that entities use: held once each, fetched when first needed, and measured once for each linear map.

use std::{collections::HashMap, sync::Arc};

use glam::DAffine3;
use semloop_contracts::{ErrorKind, Measures, PlacedShape, Result, Shape, ShapeKey, ShapeSource};

use crate::measure;

/// Linear maps remembered for one shape. A radial array brings a new one with every copy.
const REMEMBERED_MAPS: usize = 256;

#[derive(Default)]
pub struct Stock {
    source: Option<Arc<dyn ShapeSource>>,
    items: HashMap<ShapeKey, Item>,
}

#[derive(Default)]
struct Item {
    users: usize,
    shape: Option<Arc<Shape>>,
    gauge: Option<Gauge>,
}

/// Measures one shape. Each answer depends on the shape and the placement alone, whatever was asked before.
pub struct Gauge {
    shape: Arc<Shape>,
    own: Measures,
    by_map: HashMap<[u64; 9], Measures>,
}

impl Gauge {
    pub fn new(shape: Arc<Shape>, is_solid: bool) -> Self {
        Self { own: measure::own(&shape.surface, is_solid), shape, by_map: HashMap::new() }
    }

    pub fn measures(&mut self, placement: &DAffine3) -> Measures {
        if self.by_map.len() > REMEMBERED_MAPS {
            self.by_map.clear();
        }
        let linear = &placement.matrix3;
        let unmoved = (self.by_map.entry(linear.to_cols_array().map(f64::to_bits)))
            .or_insert_with(|| measure::under(&self.shape.surface, &self.own, linear));
        measure::moved(unmoved.clone(), placement.translation)
    }
}

impl Stock {
    pub fn new(source: Arc<dyn ShapeSource>) -> Self {
        Self { source: Some(source), items: HashMap::new() }
    }

    /// Takes in a new shape. The caller goes on to [`Self::hold`] it.
    pub fn add(&mut self, shape: Shape, defect: Option<String>, placement: &DAffine3) -> Result<PlacedShape> {
        let (key, layout) = (ShapeKey::of(&shape.to_bytes()), shape.mesh().layout());
        let mut gauge = Gauge::new(Arc::new(shape), defect.is_none());
        let measures = possible(gauge.measures(placement))?;
        let item = self.items.entry(key).or_default();
        if item.shape.is_none() {
            (item.shape, item.gauge) = (Some(gauge.shape.clone()), Some(gauge));
        }
        Ok(PlacedShape { key, layout, measures, defect })
    }

    pub fn hold(&mut self, key: ShapeKey) {
        self.items.entry(key).or_default().users += 1;
    }

    pub fn release(&mut self, key: ShapeKey) {
        if let Some(item) = self.items.get_mut(&key) {
            item.users -= 1;
            if item.users == 0 {
                self.items.remove(&key);
            }
        }
    }

    /// The geometry of a shape that is held.
    pub fn shape(&mut self, key: ShapeKey) -> Result<Arc<Shape>> {
        let item = self.items.entry(key).or_default();
        match (&item.shape, &self.source) {
            (Some(shape), _) => Ok(shape.clone()),
            (None, Some(source)) => Ok(item.shape.insert(source.shape(key)?).clone()),
            (None, None) => {
                Err(ErrorKind::InternalError.because(format!("no document was loaded to fetch {key} from")))
            }
        }
    }

    pub fn measures(&mut self, placed: &PlacedShape, placement: &DAffine3) -> Result<Measures> {
        let shape = self.shape(placed.key)?;
        let item = self.items.entry(placed.key).or_default();
        let gauge = item.gauge.get_or_insert_with(|| Gauge::new(shape, placed.defect.is_none()));
        possible(gauge.measures(placement))
    }
}

fn possible(measures: Measures) -> Result<Measures> {
    if measures.is_possible() {
        return Ok(measures);
    }
    Err(ErrorKind::InvalidGeometry.because("the shape is too large or too small to be measured"))
}
