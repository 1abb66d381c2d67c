//! The items of a picture: how far they reach, and each made ready to draw.

use std::{collections::HashMap, rc::Rc, sync::Arc};

use glam::{DAffine3, DMat3, DVec3};
use semloop_contracts::{Bounds, Shape};

use super::{Item, camera::Viewport, coarse, light, model::Model};

/// A shape whose copies have more triangles than this together is simplified to what its size in the picture shows.
const MOST_COPIED_TRIANGLES: usize = 4_000_000;

/// The size in pixels of the largest detail that simplifying may lose.
const LOST_DETAIL: f64 = 1.5;

pub(super) struct Scene<'a> {
    shapes: Vec<Copies<'a>>,
}

struct Copies<'a> {
    shape: &'a Shape,
    bounds: Bounds,
    items: Vec<&'a Item>,
}

/// An item as one viewport sees it.
pub(super) struct Figure {
    pub model: Rc<Model>,
    pub to_pixels: DAffine3,
    /// Takes the model's normals to the eye's frame, but does not keep their length.
    pub turn_normal: DMat3,
    /// An index into [`light::TINTS`].
    pub tint: u8,
    /// The diagonal of its box, in pixels.
    pub size: f64,
}

impl Figure {
    pub fn point(&self, index: u32) -> DVec3 {
        self.to_pixels.transform_point3(self.model.points[index as usize])
    }
}

impl<'a> Scene<'a> {
    /// Items that are empty, flattened or not finite are left out.
    pub fn new(items: &'a [Item]) -> Self {
        let mut index_of = HashMap::new();
        let mut shapes: Vec<Copies> = Vec::new();
        for item in
            items.iter().filter(|item| item.placement.is_finite() && item.placement.matrix3.determinant().is_normal())
        {
            let index = *index_of.entry(Arc::as_ptr(&item.shape)).or_insert_with(|| {
                let mesh = item.shape.mesh();
                let drawable = !mesh.triangles.is_empty()
                    && mesh.points.iter().all(|point| point.is_finite())
                    && mesh.triangles.as_flattened().iter().all(|point| (*point as usize) < mesh.points.len());
                shapes.push(Copies {
                    shape: &item.shape,
                    bounds: mesh.bounds().filter(|_| drawable)?,
                    items: Vec::new(),
                });
                Some(shapes.len() - 1)
            });
            if let Some(index) = index {
                shapes[index].items.push(item);
            }
        }
        Self { shapes }
    }

    /// The tightest box round everything, in a turned frame.
    pub fn bounds(&self, rotation: DMat3) -> Option<Bounds> {
        let mut all: Option<Bounds> = None;
        for Copies { shape, bounds, items } in &self.shapes {
            // Most copies lie inside what is known already, or are turned as an earlier one was.
            let mut turned = HashMap::new();
            for item in items {
                let placement = DAffine3::from_mat3(rotation) * item.placement;
                if all.is_some_and(|all| all.union(bounds.placed(&placement)) == all) {
                    continue;
                }
                let key = placement.matrix3.to_cols_array().map(f64::to_bits);
                let measure = || Bounds::of(shape.mesh().points.iter().map(|point| placement.matrix3 * *point));
                let tight = (*turned.entry(key).or_insert_with(measure))?;
                let placed = tight.placed(&DAffine3::from_translation(placement.translation));
                all = Some(all.map_or(placed, |all| all.union(placed)));
            }
        }
        all
    }

    pub fn figures(&self, viewport: &Viewport) -> Vec<Figure> {
        let mut figures = Vec::new();
        for Copies { shape, bounds, items } in &self.shapes {
            let full = Rc::new(Model::new(shape));
            let crowded = (items.len() - 1) * full.triangles.len() > MOST_COPIED_TRIANGLES;
            let mut simplified = HashMap::new();
            for item in items {
                let to_pixels = viewport.to_pixels * item.placement;
                let size = bounds.placed(&to_pixels).size().length();
                let model = if crowded {
                    let stretch = (0..3).map(|axis| to_pixels.matrix3.col(axis).length()).fold(0.0, f64::max);
                    // A speck keeps a few cells, or it would merge into one point and vanish.
                    let level = (LOST_DETAIL / stretch).min(bounds.size().max_element() / 2.0).log2().floor() as i32;
                    simplified.entry(level).or_insert_with(|| Rc::new(coarse::simplified(&full, 2.0_f64.powi(level))))
                } else {
                    &full
                };
                figures.push(Figure {
                    model: Rc::clone(model),
                    to_pixels,
                    turn_normal: viewport.rotation * item.placement.matrix3.inverse().transpose(),
                    tint: (item.tint % light::TINTS.len()) as u8,
                    size,
                });
            }
        }
        figures
    }
}
