//! Files. All but exact ones are made from the document alone, and never wait for a step.

use schemars::JsonSchema;
use semloop_contracts::{Descriptor, ErrorKind, ReceiptKind, Result};
use semloop_geometry::{
    files::{collada::Packing, image},
    render,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Call, Paging, View,
    pictures::{self, Viewpoint},
};
use crate::{
    Root,
    files::{ExactExport, FileKind, MeshFormat, Staged, export_meshes, extension, seal},
    model::Occurrence,
    request::{Target, UnitChoice},
    store::EXTENSION,
};

type Painter = fn(&[render::Item], &render::Options) -> Vec<u8>;

enum Output {
    Meshes(MeshFormat),
    Exact(&'static str),
    Picture(Painter),
}

/// Writes .3mf, .stl, .obj, .dae, .kmz, .png, .jpg or, on an exact provider, .step, .iges or .brep. The file is read back and measured before it takes its name.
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
    /// For a picture, as in `render_view`.
    view: Option<Viewpoint>,
    scene: Option<String>,
    /// A picture's width in pixels. Default 1024.
    #[schemars(range(min = 64, max = 8192))]
    size: Option<u32>,
    /// Default: three quarters of `size`.
    #[schemars(range(min = 48, max = 8192))]
    height: Option<u32>,
}

impl ModelExport {
    pub fn to(file: String, overwrite: bool) -> Self {
        let overwrite = Some(overwrite);
        Self { file, targets: None, overwrite, unit: None, view: None, scene: None, size: None, height: None }
    }

    /// Refuses what can be known to fail before there is a model.
    pub fn check(&self, root: &Root, descriptor: &Descriptor) -> Result<()> {
        self.output(root, descriptor).map(drop)
    }

    fn output(&self, root: &Root, descriptor: &Descriptor) -> Result<Output> {
        root.check_destination(&self.file, self.overwrite == Some(true))?;
        Ok(match extension(&self.file).as_str() {
            "png" => Output::Picture(render::png),
            "jpg" | "jpeg" => Output::Picture(render::jpeg),
            "dae" => Output::Meshes(MeshFormat::Collada(Packing::Dae)),
            "kmz" => Output::Meshes(MeshFormat::Collada(Packing::Kmz)),
            _ => match FileKind::of(&self.file, descriptor, ErrorKind::ModelExportFailed)? {
                FileKind::Mesh(format) => Output::Meshes(MeshFormat::Plain(format)),
                FileKind::Exact(format) => Output::Exact(format),
            },
        })
    }

    fn picture(&self, occurrences: &[Occurrence], paint: Painter, staged: Staged, view: &View) -> Result<Value> {
        let width = self.size.unwrap_or(1024);
        let size = [width, self.height.unwrap_or(width * 3 / 4)];
        let options = pictures::options(self.view, self.scene.as_deref(), size, view)?;
        let items = pictures::items(occurrences, view)?;
        let bytes = paint(&items, &options);
        if staged.write(&bytes)? != bytes || !image::summarize(&bytes).is_ok_and(|found| found.pixels == size) {
            return Err(ErrorKind::ModelExportFailed.because("the picture did not read back as it was written"));
        }
        staged.publish()?;
        Ok(json!({"width": width, "height": size[1], "entities": items.len(), "size_bytes": bytes.len()}))
    }
}

impl Call for ModelExport {
    const NAME: &'static str = "model_export";
    const KIND: ReceiptKind = ReceiptKind::ExternalSideEffect;

    fn run(self, view: &mut View) -> Result<Value> {
        let (root, unit) = (&view.engine.settings().root, view.choose_unit(self.unit));
        let output = self.output(root, &view.engine.descriptor())?;
        let occurrences = view.refresh()?.model.shown(self.targets.as_deref())?;
        if occurrences.is_empty() {
            return Err(ErrorKind::ModelExportFailed
                .because("there is nothing to export")
                .with_hint("The model is empty, or all of it is hidden. `targets` can name hidden entities."));
        }
        let staged = root.stage(&self.file, self.overwrite == Some(true))?;
        let document = view.engine.document();
        let mut result = match output {
            Output::Meshes(format) => export_meshes(&occurrences, &view.state.model, document, format, unit, staged)?,
            Output::Exact(format) => {
                let export = ExactExport::new(&occurrences, document, format)?;
                view.with_host(Self::NAME, move |provider, stop| export.run(provider, stop, staged, unit))?
            }
            Output::Picture(paint) => self.picture(&occurrences, paint, staged, view)?,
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
