//! The items of a picture: how far they reach, and each made ready to draw.

use std::{collections::HashMap, rc::Rc, sync::Arc};

use glam::{DAffine3, DMat3, DVec3};
use semloop_contracts::{Bounds, Shape};

use super::{Colour, Item, Loose, camera::Viewport, coarse, lens::Lens, light, model::Model};

/// A shape whose copies have more triangles than this together is simplified to what its size in the picture shows.
const MOST_COPIED_TRIANGLES: usize = 4_000_000;

/// The size in pixels of the largest detail that simplifying may lose.
const LOST_DETAIL: f64 = 1.5;

pub(super) struct Scene<'a> {
    shapes: Vec<Copies<'a>>,
}

struct Copies<'a> {
    shape: &'a Shape,
    loose: Option<&'a Arc<Loose>>,
    bounds: Bounds,
    items: Vec<&'a Item>,
}

/// An item as one viewport sees it.
pub(super) struct Figure {
    pub model: Rc<Model>,
    /// As [`Viewport::to_view`], from the model's frame.
    pub to_view: DAffine3,
    pub lens: Option<Lens>,
    /// Takes the model's normals to the eye's frame, but does not keep their length.
    pub turn_normal: DMat3,
    /// The diagonal of its box, in pixels.
    pub size: f64,
    colour: Colour,
    loose: Option<Arc<Loose>>,
}

impl Figure {
    pub fn point(&self, index: u32) -> DVec3 {
        self.to_view.transform_point3(self.model.points[index as usize])
    }

    pub fn colour(&self, face: u32, is_back: bool) -> Colour {
        let own = self.loose.as_ref().and_then(|loose| loose.sides.get(face as usize)?[usize::from(is_back)]);
        own.unwrap_or(self.colour)
    }
}

fn points<'a>(shape: &'a Shape, loose: Option<&'a Arc<Loose>>) -> impl Iterator<Item = DVec3> {
    shape.mesh().points.iter().chain(loose.into_iter().flat_map(|loose| loose.edges.as_flattened())).copied()
}

impl<'a> Scene<'a> {
    /// Items that are empty, flattened or not finite are left out.
    pub fn new(items: &'a [Item]) -> Self {
        let mut index_of = HashMap::new();
        let mut shapes: Vec<Copies> = Vec::new();
        for item in
            items.iter().filter(|item| item.placement.is_finite() && item.placement.matrix3.determinant().is_normal())
        {
            let (shape, loose) = (&*item.shape, item.loose.as_ref());
            let index = *index_of.entry((Arc::as_ptr(&item.shape), loose.map(Arc::as_ptr))).or_insert_with(|| {
                let mesh = shape.mesh();
                let drawable = (!mesh.triangles.is_empty() || loose.is_some())
                    && points(shape, loose).all(|point| point.is_finite())
                    && mesh.triangles.as_flattened().iter().all(|point| (*point as usize) < mesh.points.len());
                let bounds = Bounds::of(points(shape, loose)).filter(|_| drawable)?;
                shapes.push(Copies { shape, loose, bounds, items: Vec::new() });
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
        for Copies { shape, loose, bounds, items } in &self.shapes {
            // Most copies lie inside what is known already, or are turned as an earlier one was.
            let mut turned = HashMap::new();
            for item in items {
                let placement = DAffine3::from_mat3(rotation) * item.placement;
                if all.is_some_and(|all| all.union(bounds.placed(&placement)) == all) {
                    continue;
                }
                let key = placement.matrix3.to_cols_array().map(f64::to_bits);
                let measure = || Bounds::of(points(shape, *loose).map(|point| placement.matrix3 * point));
                let tight = (*turned.entry(key).or_insert_with(measure))?;
                let placed = tight.placed(&DAffine3::from_translation(placement.translation));
                all = Some(all.map_or(placed, |all| all.union(placed)));
            }
        }
        all
    }

    pub fn figures(&self, viewport: &Viewport) -> Vec<Figure> {
        let mut figures = Vec::new();
        for Copies { shape, loose, bounds, items } in &self.shapes {
            let full = Rc::new(loose.map_or_else(|| Model::new(shape), |loose| Model::of_loose(shape, loose)));
            let crowded = (items.len() - 1) * full.triangles.len() > MOST_COPIED_TRIANGLES;
            let mut simplified = HashMap::new();
            for item in items {
                let to_view = viewport.to_view * item.placement;
                let seen = bounds.placed(&to_view);
                let Some(zoom) = viewport.lens.map_or(Some(1.0), |lens| lens.magnification(seen)) else { continue };
                let model = if crowded {
                    let stretch = zoom * (0..3).map(|axis| to_view.matrix3.col(axis).length()).fold(0.0, f64::max);
                    // A speck keeps a few cells, or it would merge into one point and vanish.
                    let level = (LOST_DETAIL / stretch).min(bounds.size().max_element() / 2.0).log2().floor() as i32;
                    simplified.entry(level).or_insert_with(|| Rc::new(coarse::simplified(&full, 2.0_f64.powi(level))))
                } else {
                    &full
                };
                figures.push(Figure {
                    model: Rc::clone(model),
                    to_view,
                    lens: viewport.lens,
                    turn_normal: viewport.rotation * item.placement.matrix3.inverse().transpose(),
                    size: zoom * seen.size().length(),
                    colour: item.colour.unwrap_or(light::TINTS[item.tint % light::TINTS.len()]),
                    loose: loose.cloned(),
                });
            }
        }
        figures
    }
}
