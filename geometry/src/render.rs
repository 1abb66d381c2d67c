//! Pictures of shapes, drawn without a GPU or a display.

mod camera;
mod canvas;
mod change;
mod coarse;
mod cut;
mod edges;
mod font;
mod highlight;
mod labels;
mod lens;
mod light;
mod lines;
mod model;
mod overlay;
mod quantise;
mod raster;
mod scan;
mod scene;
mod shading;
mod stage;

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use glam::{DAffine3, DVec3, UVec2};
use semloop_contracts::{Mesh, Shape, Unit};

pub use self::{
    camera::{Camera, Perspective},
    canvas::Colour,
    cut::Cut,
    font::can_write,
    shading::{Shading, Vertex},
};
use self::{canvas::Canvas, stage::Stage};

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

/// The palette's colour for [`Item::tint`].
pub fn tint(number: usize) -> Colour {
    light::TINTS[number % light::TINTS.len()]
}

/// What a shape of loose faces and edges has besides its triangles.
#[derive(Debug, Default)]
pub struct Loose {
    /// They take the place of the lines that the triangles would give, unless there are none.
    pub edges: Vec<[DVec3; 2]>,
    /// The front and back of each of the shape's faces, where they do not have the item's colour.
    pub sides: Vec<[Option<Colour>; 2]>,
    /// The triangles turned outward, if they enclose something.
    pub enclosed: Option<Arc<Mesh>>,
}

/// What a picture shows. Items are known by their position in `items`.
#[derive(Default)]
pub struct Subject {
    pub items: Vec<Item>,
    /// The side that is toward the eye is taken away.
    pub cut: Option<Cut>,
    pub labels: Vec<Label>,
    /// With any of these, or with a change, all else is grey.
    pub highlights: HashMap<usize, Highlight>,
    pub change: Option<Change>,
    pub title: String,
}

impl From<&[Item]> for Subject {
    fn from(items: &[Item]) -> Self {
        Self { items: items.to_vec(), ..Self::default() }
    }
}

pub struct Label {
    pub text: String,
    pub items: Vec<usize>,
}

/// The marked parts of one item.
#[derive(Default)]
pub struct Highlight {
    pub whole: bool,
    /// Indices into the shape's faces.
    pub faces: BTreeSet<u32>,
    /// In the world's frame.
    pub edges: Vec<[DVec3; 2]>,
}

/// How an earlier state differs. A shape that was edited or moved is in both `gone` and `come`.
#[derive(Default)]
pub struct Change {
    pub gone: Vec<Item>,
    pub come: BTreeSet<usize>,
    /// The items that changed, but not in shape or place.
    pub touched: BTreeSet<usize>,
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

impl Options {
    fn size(&self) -> UVec2 {
        UVec2::new(self.width, self.height).clamp(UVec2::ONE, UVec2::splat(MAX_SIDE))
    }
}

pub struct Picture {
    canvas: Canvas,
    /// The positions of the labels that were drawn. The others were out of sight, or had no room.
    pub labelled: BTreeSet<usize>,
}

impl Picture {
    /// A shaded view with edges, an axis triad and the overall size.
    pub fn of(subject: &Subject, options: &Options) -> Self {
        Stage::new(subject, options.unit).single(options)
    }

    /// The top, front and right views at one scale in third-angle order, and the camera's view in the free corner.
    pub fn sheet(subject: &Subject, options: &Options) -> Self {
        Stage::new(subject, options.unit).sheet(options)
    }

    pub fn to_png(&self) -> Vec<u8> {
        self.canvas.to_png()
    }

    pub fn to_jpeg(&self) -> Vec<u8> {
        self.canvas.to_jpeg()
    }
}
