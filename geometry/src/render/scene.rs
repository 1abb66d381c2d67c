//! The items of a picture: how far they reach, and each made ready to draw.

use std::{cell::OnceCell, collections::HashMap, rc::Rc, sync::Arc};

use glam::{DAffine3, DMat3, DVec3};
use semloop_contracts::{Bounds, Shape};

use super::{Colour, Cut, Item, Loose, camera::Viewport, coarse, lens::Lens, model::Model};

/// A shape whose copies have more triangles than this together is simplified to what its size in the picture shows.
const MOST_COPIED_TRIANGLES: usize = 4_000_000;

/// The size in pixels of the largest detail that simplifying may lose.
const LOST_DETAIL: f64 = 1.5;

pub(super) struct Scene<'a> {
    shapes: Vec<Copies<'a>>,
}

struct Copies<'a> {
    shape: &'a Arc<Shape>,
    loose: Option<&'a Arc<Loose>>,
    bounds: Bounds,
    /// Each with its position among all the items.
    items: Vec<(usize, &'a Item)>,
    model: OnceCell<Rc<Model>>,
}

/// An item as one viewport sees it.
pub(super) struct Figure {
    /// Its position among all the items.
    pub item: usize,
    pub model: Rc<Model>,
    /// As [`Viewport::to_view`], from the model's frame.
    pub to_view: DAffine3,
    pub lens: Option<Lens>,
    /// Takes the model's normals to the eye's frame, but does not keep their length.
    pub turn_normal: DMat3,
    /// The diagonal of its box, in pixels.
    pub size: f64,
    /// The most pixels that a millimetre of the model's frame takes.
    stretch: f64,
    shape: Arc<Shape>,
    colour: Colour,
    loose: Option<Arc<Loose>>,
}

impl Figure {
    pub fn point(&self, index: u32) -> DVec3 {
        self.to_view.transform_point3(self.model.points[index as usize])
    }

    pub fn colour(&self, face: Option<u32>, is_back: bool) -> Colour {
        let own = self.loose.as_ref().and_then(|loose| loose.sides.get(face? as usize)?[usize::from(is_back)]);
        own.unwrap_or(self.colour)
    }

    /// In pixels: how far the triangles of a face can be from its ideal surface.
    pub fn deviation(&self, face: Option<u32>) -> f64 {
        let face = face.and_then(|face| self.shape.surface.faces.get(face as usize));
        self.stretch * (self.shape.noise + face.map_or(0.0, |face| face.deviation.abs()))
    }
}

fn points<'a>(shape: &'a Shape, loose: Option<&'a Arc<Loose>>) -> impl Iterator<Item = DVec3> {
    shape.mesh().points.iter().chain(loose.into_iter().flat_map(|loose| loose.edges.as_flattened())).copied()
}

impl<'a> Scene<'a> {
    /// Items that are empty, flattened or not finite are left out.
    pub fn new(items: impl IntoIterator<Item = &'a Item>) -> Self {
        let mut index_of = HashMap::new();
        let mut shapes: Vec<Copies> = Vec::new();
        let has_room = |item: &Item| item.placement.is_finite() && item.placement.matrix3.determinant().is_normal();
        for (position, item) in items.into_iter().enumerate().filter(|(_, item)| has_room(item)) {
            let (shape, loose) = (&item.shape, item.loose.as_ref());
            let index = *index_of.entry((Arc::as_ptr(&item.shape), loose.map(Arc::as_ptr))).or_insert_with(|| {
                let mesh = shape.mesh();
                let drawable = (!mesh.triangles.is_empty() || loose.is_some())
                    && points(shape, loose).all(|point| point.is_finite())
                    && mesh.triangles.as_flattened().iter().all(|point| (*point as usize) < mesh.points.len());
                let bounds = Bounds::of(points(shape, loose)).filter(|_| drawable)?;
                shapes.push(Copies { shape, loose, bounds, items: Vec::new(), model: OnceCell::new() });
                Some(shapes.len() - 1)
            });
            if let Some(index) = index {
                shapes[index].items.push((position, item));
            }
        }
        Self { shapes }
    }

    /// The tightest box round everything, in a turned frame.
    pub fn bounds(&self, rotation: DMat3) -> Option<Bounds> {
        let mut all: Option<Bounds> = None;
        for Copies { shape, loose, bounds, items, .. } in &self.shapes {
            // Most copies lie inside what is known already, or are turned as an earlier one was.
            let mut turned = HashMap::new();
            for (_, item) in items {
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

    pub fn figures(&self, viewport: &Viewport, cut: Option<Cut>) -> Vec<Figure> {
        let mut figures = Vec::new();
        for copies @ Copies { shape, loose, bounds, items, model } in &self.shapes {
            let full = model.get_or_init(|| Rc::new(Model::of(shape, loose.map(Arc::as_ref))));
            let crowded = (items.len() - 1) * full.triangles.len() > MOST_COPIED_TRIANGLES;
            let (mut simplified, mut opened) = (HashMap::new(), HashMap::new());
            for &(position, item) in items {
                let to_view = viewport.to_view * item.placement;
                let seen = bounds.placed(&to_view);
                let Some(zoom) = viewport.lens.map_or(Some(1.0), |lens| lens.magnification(seen)) else { continue };
                let stretch = zoom * crate::transform::stretch(&to_view);
                let mut model = if crowded {
                    // A speck keeps a few cells, or it would merge into one point and vanish.
                    let level = (LOST_DETAIL / stretch).min(bounds.size().max_element() / 2.0).log2().floor() as i32;
                    simplified.entry(level).or_insert_with(|| Rc::new(coarse::simplified(full, 2.0_f64.powi(level))))
                } else {
                    full
                };
                if let Some(cut) = cut.map(|cut| cut.within(&item.placement)) {
                    let [lowest, highest] = cut.span(*bounds);
                    if lowest > 0.0 {
                        continue;
                    } else if highest >= 0.0 {
                        let key = (Rc::as_ptr(model), cut.normal.extend(lowest).to_array().map(f64::to_bits));
                        model = opened.entry(key).or_insert_with(|| Rc::new(copies.opened(model, cut)));
                    }
                }
                figures.push(Figure {
                    item: position,
                    model: Rc::clone(model),
                    to_view,
                    lens: viewport.lens,
                    turn_normal: viewport.rotation * item.placement.matrix3.inverse().transpose(),
                    size: zoom * seen.size().length(),
                    stretch,
                    shape: Arc::clone(shape),
                    colour: item.colour.unwrap_or(super::tint(item.tint)),
                    loose: loose.cloned(),
                });
            }
        }
        figures
    }
}

impl Copies<'_> {
    fn opened(&self, model: &Model, cut: Cut) -> Model {
        match self.loose.and_then(|loose| loose.enclosed.as_deref()) {
            Some(enclosed) => cut.model(model, enclosed, true),
            None => cut.model(model, self.shape.mesh(), model.closed),
        }
    }
}
