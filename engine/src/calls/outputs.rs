//! Pictures and files. All but exact files are made from the document alone, and never wait for a step.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec3;
use schemars::JsonSchema;
use semloop_contracts::{Descriptor, ErrorKind, ReceiptKind, Result};
use semloop_geometry::render;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Paging, View};
use crate::{
    Root,
    files::{ExactExport, FileKind, export_meshes, extension, seal},
    model::{Model, Occurrence},
    request::{Direction, Scale, Target, UnitChoice},
    store::EXTENSION,
};

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Viewpoint {
    Named(NamedView),
    Toward(Direction),
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum NamedView {
    Iso,
    Front,
    Back,
    Left,
    Right,
    Top,
    Bottom,
}

fn camera(viewpoint: Option<Viewpoint>, scale: Scale) -> Result<render::Camera> {
    let toward_eye = match viewpoint.unwrap_or(Viewpoint::Named(NamedView::Iso)) {
        Viewpoint::Toward(direction) => scale.direction("view", direction)?,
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
    Ok(render::Camera { toward_eye, up })
}

/// The shapes of the targets, each once; without targets, all that is not hidden.
fn chosen(model: &Model, targets: Option<&[Target]>) -> Result<Vec<Occurrence>> {
    let find = |target| model.find(target).map(|entity| (entity.id, entity));
    let mut all = match targets {
        None => model.scene(),
        Some(targets) => model.occurrences(targets.iter().map(find).collect::<Result<BTreeMap<_, _>>>()?.into_values()),
    };
    let mut seen = BTreeSet::new();
    all.retain(|at| !at.hidden && seen.insert((at.path.clone(), at.entity.id)));
    Ok(all)
}

fn draw(occurrences: &[Occurrence], viewpoint: Option<Viewpoint>, width: u32, view: &View) -> Result<(Vec<u8>, Value)> {
    let (mut shapes, mut items) = (BTreeMap::new(), Vec::new());
    for at @ Occurrence { placement, .. } in occurrences {
        let Some(key) = at.key() else { continue };
        if !shapes.contains_key(&key) {
            shapes.insert(key, (at.shape(&mut |entity| view.engine.document().shape_of(entity))?, shapes.len()));
        }
        let (shape, tint) = shapes[&key].clone();
        items.push(render::Item { shape, placement: *placement, tint });
    }
    let (camera, height) = (camera(viewpoint, Scale { unit: view.unit })?, width * 3 / 4);
    let png = render::png(&items, &render::Options { camera, width, height, unit: view.unit });
    Ok((png, json!({"width": width, "height": height, "entities": items.len()})))
}

/// A shaded picture of the model, with edges, axes and its overall size. Z is up.
#[derive(Deserialize, JsonSchema)]
pub struct RenderView {
    /// Ids or names. Default: all that is not hidden.
    #[schemars(length(min = 1))]
    targets: Option<Vec<Target>>,
    /// A name, or the direction from the model to the eye. Default iso; front looks along +Y.
    view: Option<Viewpoint>,
    /// The width in pixels. Default 800.
    #[schemars(range(min = 64, max = 1024))]
    size: Option<u32>,
    unit: Option<UnitChoice>,
}

impl Call for RenderView {
    const NAME: &'static str = "render_view";

    fn run(self, view: &mut View) -> Result<Value> {
        let occurrences = chosen(&view.refresh()?.model, self.targets.as_deref())?;
        view.choose_unit(self.unit);
        let (png, result) = draw(&occurrences, self.view, self.size.unwrap_or(800), view)?;
        view.picture = Some(png);
        Ok(result)
    }
}

/// Writes .3mf, .stl, .obj, .png or, on an exact provider, .step, .iges or .brep. The file is read back and measured before it takes its name.
#[derive(Deserialize, JsonSchema)]
pub struct ModelExport {
    /// Relative to the root folder. The extension chooses the format.
    file: String,
    /// Ids or names. Default: all that is not hidden.
    #[schemars(length(min = 1))]
    targets: Option<Vec<Target>>,
    overwrite: Option<bool>,
    /// The unit of the reply, and of the numbers in an STL or OBJ file.
    unit: Option<UnitChoice>,
    /// For a PNG, as in `render_view`.
    view: Option<Viewpoint>,
    /// A PNG's width in pixels. Default 1024.
    #[schemars(range(min = 64, max = 4096))]
    size: Option<u32>,
}

impl ModelExport {
    pub fn to(file: String, overwrite: bool) -> Self {
        Self { file, targets: None, overwrite: Some(overwrite), unit: None, view: None, size: None }
    }

    /// Refuses what can be known to fail before there is a model. Gives the kind of file, or none for a picture.
    pub fn check(&self, root: &Root, descriptor: &Descriptor) -> Result<Option<FileKind>> {
        root.check_destination(&self.file, self.overwrite == Some(true))?;
        let is_model = extension(&self.file) != "png";
        is_model.then(|| FileKind::of(&self.file, descriptor, ErrorKind::ModelExportFailed)).transpose()
    }
}

impl Call for ModelExport {
    const NAME: &'static str = "model_export";
    const KIND: ReceiptKind = ReceiptKind::ExternalSideEffect;

    fn run(self, view: &mut View) -> Result<Value> {
        let (root, unit) = (&view.engine.settings().root, view.choose_unit(self.unit));
        let kind = self.check(root, &view.engine.descriptor())?;
        let occurrences = chosen(&view.refresh()?.model, self.targets.as_deref())?;
        if occurrences.is_empty() {
            return Err(ErrorKind::ModelExportFailed
                .because("there is nothing to export")
                .with_hint("The model is empty, or all of it is hidden. `targets` can name hidden entities."));
        }
        let staged = root.stage(&self.file, self.overwrite == Some(true))?;
        let mut result = match kind {
            Some(FileKind::Mesh(format)) => export_meshes(&occurrences, view.engine.document(), format, unit, staged)?,
            Some(FileKind::Exact(format)) => {
                let export = ExactExport::new(&occurrences, view.engine.document(), format)?;
                view.with_host(Self::NAME, move |provider, stop| export.run(provider, stop, staged, unit))?
            }
            None => {
                let (png, mut result) = draw(&occurrences, self.view, self.size.unwrap_or(1024), view)?;
                if staged.write(&png)? != png {
                    return Err(ErrorKind::ModelExportFailed.because("the picture did not read back as it was written"));
                }
                staged.publish()?;
                result["size_bytes"] = json!(png.len());
                result
            }
        };
        result["file"] = json!(self.file);
        result["format"] = json!(extension(&self.file));
        result["path"] = json!(root.real_path(&self.file)?.to_string_lossy());
        Ok(result)
    }
}

// An engine has one document, so the server that owns the engines answers this one.
/// Moves the server to another document. The one that was open is already saved.
#[derive(Deserialize, JsonSchema)]
pub struct ModelOpen {
    /// A name that ends in .semloop, relative to the root folder.
    pub file: String,
    /// Starts an empty document if there is no such file.
    pub create: Option<bool>,
}

/// Saves a copy of the document, with its history. The open document needs no saving: every commit is on disk.
#[derive(Deserialize, JsonSchema)]
pub struct ModelSave {
    /// A name that ends in .semloop, relative to the root folder. The server stays on the open document.
    file: Option<String>,
    overwrite: Option<bool>,
    /// Also keeps it as accepted/SHA256.semloop, for the query `verify_artifact`.
    seal: Option<bool>,
}

impl Call for ModelSave {
    const NAME: &'static str = "model_save";
    const KIND: ReceiptKind = ReceiptKind::ExternalSideEffect;

    fn run(self, view: &mut View) -> Result<Value> {
        let (settings, document) = (view.engine.settings(), view.engine.document());
        view.refresh()?;
        let path =
            self.file.as_ref().map_or(Ok(document.path().to_owned()), |file| settings.root.document_path(file))?;
        let mut saved = view.state.standing.clone();
        let (seals, mut copy) = (self.seal == Some(true), None);
        match self.file.as_ref().filter(|_| path != document.path()) {
            None => document.fold_log(),
            Some(file) => {
                let staged = settings.root.stage(file, self.overwrite == Some(true))?;
                if path.exists() && !settings.owner_rules.is_empty() {
                    return Err(ErrorKind::RuleViolated
                        .because("under the owner's rules, no document may be replaced")
                        .with_hint("Save under a new name."));
                }
                let _lock = crate::store::claim_destination(&path)?;
                saved = document.copy_to(&path.with_file_name(&staged.temporary))?;
                copy = seals.then(|| staged.read()).transpose()?;
                staged.publish()?;
            }
        }
        if seals {
            let bytes = copy.map_or_else(|| seal::copy_of(&settings.root, document), Ok)?;
            let mut result = seal::seal(&settings.root, &bytes, document)?;
            (result["path"], result["sealed"]) = (json!(path.to_string_lossy()), json!(true));
            result["file"] = json!(self.file.as_deref().unwrap_or(&path.to_string_lossy()));
            return Ok(result);
        }
        Ok(json!({
            "path": path.to_string_lossy(),
            "size_bytes": path.metadata().map(|file| file.len()).ok(),
            "revision": saved.revision_name(),
            "model_fingerprint": saved.model_fingerprint,
        }))
    }
}

/// Lists the documents in the root folder, and the files there that can be imported.
#[derive(Deserialize, JsonSchema)]
pub struct ModelList {
    #[serde(flatten)]
    paging: Paging,
}

impl Call for ModelList {
    const NAME: &'static str = "model_list";

    fn run(self, view: &mut View) -> Result<Value> {
        view.refresh()?;
        let (root, open) = (&view.engine.settings().root, view.engine.document().path());
        let found = root.list(|extension| extension == EXTENSION || FileKind::from_extension(extension).is_some());
        let (page, next) = self.paging.by_offset(&found, |(file, size)| {
            let mut row = json!({"file": file, "size_bytes": size});
            if extension(file) == EXTENSION {
                row["open"] = json!(root.path().join(file) == open);
            }
            row
        })?;
        let (models, files): (Vec<_>, Vec<_>) = page.into_iter().partition(|row| row.get("open").is_some());
        let root = root.path().to_string_lossy();
        Ok(json!({"root": root, "models": models, "files": files, "total": found.len(), "next_cursor": next}))
    }
}
