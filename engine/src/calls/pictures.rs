//! Pictures, which are made from the document alone.

use std::{collections::HashMap, sync::Arc};

use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Result};
use semloop_geometry::render::{self, Item, Loose, Options, Perspective};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, View};
use crate::{
    model::{Camera, Drawing, Model, Occurrence},
    request::{Direction, Scale, Target, UnitChoice},
};

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Viewpoint {
    Named(NamedView),
    Toward(Direction),
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum NamedView {
    Iso,
    Front,
    Back,
    Left,
    Right,
    Top,
    Bottom,
    Camera,
}

/// How a picture of this size looks at the model.
pub(super) fn options(
    viewpoint: Option<Viewpoint>,
    scene: Option<&str>,
    [width, height]: [u32; 2],
    view: &View,
) -> Result<Options> {
    let unit = view.unit;
    let through = |Camera { eye, target, up, fov }| {
        let camera = render::Camera { toward_eye: eye - target, up };
        Options { camera, perspective: Some(Perspective { eye, fov }), width, height, unit }
    };
    if let Some(scene) = scene {
        return match viewpoint {
            None => view.state.model.tables().scene(scene).map(through),
            Some(_) => Err(ErrorKind::InvalidArgument.because("give `view` or `scene`, not both")),
        };
    }
    let toward_eye = match viewpoint.unwrap_or(Viewpoint::Named(NamedView::Iso)) {
        Viewpoint::Named(NamedView::Camera) => return Ok(through(view.state.standing.camera.unwrap_or_default())),
        Viewpoint::Toward(direction) => Scale { unit }.direction("view", direction)?,
        // Off the true diagonal, so that a cube's near and far corners do not coincide.
        Viewpoint::Named(NamedView::Iso) => DVec3::new(0.8, -1.0, 0.75).normalize(),
        Viewpoint::Named(NamedView::Front) => DVec3::NEG_Y,
        Viewpoint::Named(NamedView::Back) => DVec3::Y,
        Viewpoint::Named(NamedView::Left) => DVec3::NEG_X,
        Viewpoint::Named(NamedView::Right) => DVec3::X,
        Viewpoint::Named(NamedView::Top) => DVec3::Z,
        Viewpoint::Named(NamedView::Bottom) => DVec3::NEG_Z,
    };
    let up = if toward_eye.z.abs() > 1.0 - 1e-9 { DVec3::Y * toward_eye.z } else { DVec3::Z };
    Ok(Options { camera: render::Camera { toward_eye, up }, perspective: None, width, height, unit })
}

/// What has no colour from a material gets a tint, which the copies of one shape share.
pub(super) fn items(occurrences: &[Occurrence], view: &View) -> Result<Vec<Item>> {
    let (model, document) = (&view.state.model, view.engine.document());
    let (mut shapes, mut drawings, mut items) = (HashMap::new(), HashMap::new(), Vec::new());
    for at in occurrences {
        let Some(key) = at.key() else { continue };
        if !shapes.contains_key(&key) {
            shapes.insert(key, (at.shape(&mut |entity| document.shape_of(entity))?, shapes.len()));
        }
        let (shape, tint) = shapes[&key].clone();
        let colour = at.material.as_ref().and_then(|material| model.tables().color_of(material));
        let own =
            at.drawing.as_ref().map(|it| (it, drawings.entry(Arc::as_ptr(it)).or_insert_with(|| loose(it, model))));
        // Equal drawings may list their faces in another order, so each keeps its own shape.
        let (shape, loose) = own.map_or((shape, None), |(drawing, loose)| (drawing.shape.clone(), Some(loose.clone())));
        items.push(Item { shape, placement: at.placement, tint, colour, loose });
    }
    Ok(items)
}

fn loose(drawing: &Drawing, model: &Model) -> Arc<Loose> {
    let colours = |sides: [Option<&str>; 2]| sides.map(|material| model.tables().color_of(material?));
    let sides = model.face_materials(drawing).into_iter().map(colours).collect();
    Arc::new(Loose { edges: drawing.lines.clone(), sides })
}

/// A shaded picture of the model, with edges, axes and its overall size. Z is up.
#[derive(Deserialize, JsonSchema)]
pub struct RenderView {
    /// Ids or names. Default: all that is not hidden.
    #[schemars(length(min = 1))]
    targets: Option<Vec<Target>>,
    /// A name, or the direction from the model to the eye. Default iso; front looks along +Y. camera is the perspective from `set_camera`.
    view: Option<Viewpoint>,
    /// A saved view, in place of `view`.
    scene: Option<String>,
    /// The width in pixels. Default 800.
    #[schemars(range(min = 64, max = 1024))]
    size: Option<u32>,
    unit: Option<UnitChoice>,
}

impl Call for RenderView {
    const NAME: &'static str = "render_view";

    fn run(self, view: &mut View) -> Result<Value> {
        let occurrences = view.refresh()?.model.shown(self.targets.as_deref())?;
        view.choose_unit(self.unit);
        let width = self.size.unwrap_or(800);
        let options = options(self.view, self.scene.as_deref(), [width, width * 3 / 4], view)?;
        let items = items(&occurrences, view)?;
        view.picture = Some(render::png(&items, &options));
        Ok(json!({"width": width, "height": options.height, "entities": items.len()}))
    }
}
