//! Pictures of shapes, drawn without a GPU or a display.

mod camera;
mod canvas;
mod coarse;
mod edges;
mod font;
mod light;
mod lines;
mod model;
mod overlay;
mod quantise;
mod raster;
mod scene;

use std::sync::Arc;

use glam::{DAffine3, DMat3, UVec2};
use semloop_contracts::{Shape, Unit};

pub use self::camera::Camera;
use self::{camera::Viewport, canvas::Canvas, raster::Raster, scene::Scene};

/// The longest side of a picture, in pixels.
pub const MAX_SIDE: u32 = 4096;

/// One appearance of a shape. Items that share an `Arc` share the work of preparing it.
#[derive(Clone, Debug)]
pub struct Item {
    pub shape: Arc<Shape>,
    pub placement: DAffine3,
    /// Picks from a palette, which repeats.
    pub tint: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    pub camera: Camera,
    /// Held between 1 and [`MAX_SIDE`], as is `height`.
    pub width: u32,
    pub height: u32,
    /// Of the caption.
    pub unit: Unit,
}

/// A shaded view with edges, an axis triad and the overall size. The items are centred in it.
pub fn png(items: &[Item], options: &Options) -> Vec<u8> {
    let size = UVec2::new(options.width, options.height).clamp(UVec2::ONE, UVec2::splat(MAX_SIDE));
    let rotation = options.camera.rotation();
    let scene = Scene::new(items);
    let mut canvas = Canvas::new(size, light::BACKGROUND);
    if let Some(viewport) = Viewport::fitted(rotation, size.as_dvec2(), |frame| scene.bounds(frame)) {
        draw(&scene, &viewport, &mut canvas);
    }
    overlay::triad(&mut canvas, rotation);
    if let Some(bounds) = scene.bounds(DMat3::IDENTITY) {
        overlay::caption(&mut canvas, &overlay::size_text(bounds.size(), options.unit));
    }
    canvas.to_png()
}

fn draw(scene: &Scene, viewport: &Viewport, canvas: &mut Canvas) {
    let figures = scene.figures(viewport);
    let mut raster = Raster::new(canvas.size(), viewport.depth, light::depth_fade(viewport.rotation.row(2)));
    for figure in &figures {
        raster.fill(figure);
    }
    raster.paint(canvas);
    lines::draw(&figures, &raster, canvas);
}
