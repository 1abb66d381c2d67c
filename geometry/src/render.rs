//! Pictures of shapes, drawn without a GPU or a display.

mod camera;
mod canvas;
mod coarse;
mod edges;
mod font;
mod lens;
mod light;
mod lines;
mod model;
mod overlay;
mod quantise;
mod raster;
mod scene;

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, UVec2};
use semloop_contracts::{Shape, Unit};

use self::{camera::Viewport, canvas::Canvas, raster::Raster, scene::Scene};
pub use self::{
    camera::{Camera, Perspective},
    canvas::Colour,
};

/// The longest side of a picture, in pixels.
pub const MAX_SIDE: u32 = 8192;

/// One appearance of a shape. Items that share an `Arc` share the work of preparing it.
#[derive(Clone, Debug)]
pub struct Item {
    pub shape: Arc<Shape>,
    pub placement: DAffine3,
    /// Picks from a palette, which repeats.
    pub tint: usize,
    /// In place of the tint.
    pub colour: Option<Colour>,
    pub loose: Option<Arc<Loose>>,
}

/// What a shape of loose faces and edges has besides its triangles.
#[derive(Debug, Default)]
pub struct Loose {
    /// They take the place of the lines that the triangles would give, unless there are none.
    pub edges: Vec<[DVec3; 2]>,
    /// The front and back of each of the shape's faces, where they do not have the item's colour.
    pub sides: Vec<[Option<Colour>; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    pub camera: Camera,
    /// Without it the view is orthographic, and the items are fitted into it.
    pub perspective: Option<Perspective>,
    /// Held between 1 and [`MAX_SIDE`], as is `height`.
    pub width: u32,
    pub height: u32,
    /// Of the caption.
    pub unit: Unit,
}

/// A shaded view with edges, an axis triad and the overall size.
pub fn png(items: &[Item], options: &Options) -> Vec<u8> {
    picture(items, options).to_png()
}

/// As [`png`].
pub fn jpeg(items: &[Item], options: &Options) -> Vec<u8> {
    picture(items, options).to_jpeg()
}

fn picture(items: &[Item], options: &Options) -> Canvas {
    let size = UVec2::new(options.width, options.height).clamp(UVec2::ONE, UVec2::splat(MAX_SIDE));
    let rotation = options.camera.rotation();
    let scene = Scene::new(items);
    let mut canvas = Canvas::new(size, light::BACKGROUND);
    let viewport = match options.perspective {
        Some(perspective) => Some(Viewport::through(perspective, rotation, size.as_dvec2())),
        None => Viewport::fitted(rotation, size.as_dvec2(), |frame| scene.bounds(frame)),
    };
    if let Some(viewport) = viewport {
        draw(&scene, &viewport, &mut canvas);
    }
    overlay::triad(&mut canvas, rotation);
    if let Some(bounds) = scene.bounds(DMat3::IDENTITY) {
        overlay::caption(&mut canvas, &overlay::size_text(bounds.size(), options.unit));
    }
    canvas
}

fn draw(scene: &Scene, viewport: &Viewport, canvas: &mut Canvas) {
    let figures = scene.figures(viewport);
    let mut raster = Raster::new(canvas.size(), viewport);
    for figure in &figures {
        raster.fill(figure);
    }
    raster.paint(canvas);
    lines::draw(&figures, &raster, canvas);
}
