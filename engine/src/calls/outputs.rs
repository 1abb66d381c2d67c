//! Files. All but exact ones are made from the document alone, and never wait for a step.

use schemars::{JsonSchema, Schema};
use semloop_contracts::{Body, Descriptor, Error, ErrorKind, Export, HostDocument, ReceiptKind, Result};
use semloop_geometry::{
    files::{collada::Packing, flat, image},
    render::Picture,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Look, Paging, View};
use crate::{
    Root,
    files::{ExactExport, FileKind, MeshFormat, Staged, export_meshes, extension, program_of, seal},
    plan, recipe,
    request::{Request, Target, UnitChoice},
    scenery::Scenery,
    store::{Document, EXTENSION},
};

type Encoder = fn(&Picture) -> Vec<u8>;

enum Output {
    Meshes(MeshFormat),
    Exact(&'static str),
    Picture(Encoder),
    Drawing(flat::Format),
    Plan,
    HostDocument,
    ByHost,
}

/// Writes .3mf, .stl, .obj, .dae, .kmz, .png, .jpg, a plan (.json) or, on an exact provider, .step, .iges or .brep; a program adds its own formats. .svg and .dxf are at true size: the `section`, or else the outline from `view` (default top). Pictures take the options of `render_view`. The file is read back and measured before it takes its name.
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = without_repeats)]
pub struct ModelExport {
    /// Relative to the root folder. The extension chooses the format.
    file: String,
    /// Ids or names. Default: all that is not hidden.
    #[schemars(length(min = 1))]
    targets: Option<Vec<Target>>,
    overwrite: Option<bool>,
    /// The unit of the reply, and of the numbers in an STL, OBJ or DXF file.
    unit: Option<UnitChoice>,
    #[serde(flatten)]
    look: Look,
    /// A picture's width in pixels. Default 1024.
    #[schemars(range(min = 64, max = 8192))]
    size: Option<u32>,
    /// Default: three quarters of `size`.
    #[schemars(range(min = 48, max = 8192))]
    height: Option<u32>,
    /// Whether the host writes even those of its `exports` that the engine could.
    #[serde(skip)]
    prefers_host: bool,
}

/// The list of tools has a limit, and `render_view` describes these keys already.
fn without_repeats(schema: &mut Schema) {
    let shared = schemars::schema_for!(Look);
    let is_shared = |key: &str| shared.as_value()["properties"].get(key).is_some();
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    for property in properties.filter(|(key, _)| is_shared(key)).filter_map(|(_, it)| it.as_object_mut()) {
        property.shift_remove("description");
    }
}

impl ModelExport {
    pub fn to(file: String, overwrite: bool) -> Self {
        let overwrite = Some(overwrite);
        let (targets, unit, look, size, height, prefers_host) = Default::default();
        Self { file, targets, overwrite, unit, look, size, height, prefers_host }
    }

    #[must_use]
    pub fn preferring_host(self) -> Self {
        Self { prefers_host: true, ..self }
    }

    fn pixels(&self) -> [u32; 2] {
        let width = self.size.unwrap_or(1024);
        [width, self.height.unwrap_or(width * 3 / 4)]
    }

    /// Whether the file is a picture or a drawing, and so takes a [`Look`].
    pub fn is_flat(&self) -> bool {
        ["png", "jpg", "jpeg", "svg", "dxf"].contains(&extension(&self.file).as_str())
    }

    #[must_use]
    pub fn looking(self, look: Look) -> Self {
        Self { look, ..self }
    }

    /// Refuses what can be known to fail before there is a model.
    pub fn check(&self, root: &Root, descriptor: &Descriptor) -> Result<()> {
        self.output(root, descriptor).map(drop)
    }

    fn output(&self, root: &Root, descriptor: &Descriptor) -> Result<Output> {
        root.check_destination(&self.file, self.overwrite == Some(true))?;
        let (format, program) = (extension(&self.file), &descriptor.program);
        let output = match format.as_str() {
            _ if program.document_format.as_ref() == Some(&format) && self.targets.is_some() => {
                return Err(ErrorKind::InvalidArgument
                    .because(format!("a .{format} file holds the whole document, so it takes no `targets`")));
            }
            _ if program.document_format.as_ref() == Some(&format) => Output::HostDocument,
            _ if program.exports.contains(&format) && self.prefers_host => Output::ByHost,
            "png" => Output::Picture(Picture::to_png),
            "jpg" | "jpeg" => Output::Picture(Picture::to_jpeg),
            "svg" => Output::Drawing(flat::Format::Svg),
            "dxf" => Output::Drawing(flat::Format::Dxf),
            "json" => Output::Plan,
            "dae" => Output::Meshes(MeshFormat::Collada(Packing::Dae)),
            "kmz" => Output::Meshes(MeshFormat::Collada(Packing::Kmz)),
            _ if program.exports.contains(&format) && FileKind::from_extension(&format).is_none() => Output::ByHost,
            _ => match FileKind::of(&self.file, descriptor, ErrorKind::ModelExportFailed)? {
                FileKind::Mesh(format) => Output::Meshes(MeshFormat::Plain(format)),
                FileKind::Exact(format) => Output::Exact(format),
            },
        };
        match output {
            Output::Picture(_) => {}
            // The CDT tools ask for the camera's view, which is the one that the host draws.
            Output::ByHost if self.prefers_host => self.look.allow_only(&["view"], "the host's picture")?,
            Output::Drawing(_) => self.look.allow_only(&["view", "section", "labels"], "a drawing")?,
            _ => self.look.allow_only(&[], "this kind of file")?,
        }
        Ok(output)
    }

    fn plan(&self, document: &Document, staged: Staged) -> Result<Value> {
        if self.targets.is_some() {
            return Err(ErrorKind::InvalidArgument.because("a plan is of the whole document, and takes no `targets`"));
        }
        let plan = recipe::as_plan(document)?;
        let read = plan::parse_json(&staged.write(plan::to_text(&plan).as_bytes())?, &self.file)?;
        let steps = Request::transaction(read)?.steps.len();
        staged.publish().map(|()| json!({"steps": steps}))
    }

    fn picture(&self, encode: Encoder, staged: Staged, view: &View) -> Result<Value> {
        let size = self.pixels();
        let (picture, mut result) = self.look.picture(self.targets.as_deref(), size, view)?;
        if result["entities"] == 0 && result["diff"]["shapes_before"].as_u64().unwrap_or(0) == 0 {
            return Err(nothing_to_export());
        }
        let bytes = encode(&picture);
        if staged.write(&bytes)? != bytes || !image::summarize(&bytes).is_ok_and(|found| found.pixels == size) {
            return Err(ErrorKind::ModelExportFailed.because("the picture did not read back as it was written"));
        }
        staged.publish()?;
        result["size_bytes"] = json!(bytes.len());
        Ok(result)
    }

    fn scenery(&self, view: &View) -> Result<Scenery> {
        // A sketch that nobody asked for would be cut along with the part.
        let gather = if self.is_flat() && self.targets.is_some() { Scenery::of } else { Scenery::without_sketches };
        let scenery = gather(&view.state.model, self.targets.as_deref())?;
        if scenery.parts.is_empty() { Err(nothing_to_export()) } else { Ok(scenery) }
    }
}

fn nothing_to_export() -> Error {
    ErrorKind::ModelExportFailed
        .because("there is nothing to export")
        .with_hint("The model is empty, or all of it is hidden. `targets` can name hidden entities.")
}

impl Call for ModelExport {
    const NAME: &'static str = "model_export";
    const KIND: ReceiptKind = ReceiptKind::ExternalSideEffect;

    fn run(self, view: &mut View) -> Result<Value> {
        let (root, unit) = (&view.engine.settings().root, view.choose_unit(self.unit));
        let output = self.output(root, &view.engine.descriptor())?;
        view.refresh()?;
        let is_by_host = matches!(output, Output::HostDocument | Output::ByHost);
        let shapeless = view.state.model.iter().filter(|it| it.body == Body::Foreign && !it.properties.hidden);
        let shapeless: Vec<String> = shapeless.map(ToString::to_string).collect();
        if !(is_by_host || shapeless.is_empty() || self.targets.is_some()) {
            let left_out = format!("Left out, having no usable shape: {}.", crate::wording::list(&shapeless, 4));
            view.warning = Some(view.warning.take().map_or(left_out.clone(), |other| format!("{other} {left_out}")));
        }
        let staged = root.stage(&self.file, self.overwrite == Some(true))?;
        let document = view.engine.document();
        let mut result = match output {
            Output::Meshes(format) => {
                export_meshes(&self.scenery(view)?.parts, &view.state.model, document, format, unit, staged)?
            }
            Output::Exact(format) => {
                let export = ExactExport::new(&self.scenery(view)?.parts, document, format)?;
                view.with_host(Self::NAME, move |provider, stop| export.run(provider, stop, staged, unit))?
            }
            Output::HostDocument => {
                view.save_host_document(Some(&self.file), self.overwrite == Some(true))?.unwrap_or_default()
            }
            Output::ByHost => {
                let format = extension(&self.file);
                let [width, height] = self.pixels().map(|side| matches!(&*format, "png" | "jpg").then_some(side));
                view.export_by_host(Export { format, ids: Vec::new(), width, height }, self.targets.clone(), staged)?
            }
            Output::Plan => self.plan(document, staged)?,
            Output::Picture(encode) => self.picture(encode, staged, view)?,
            Output::Drawing(format) => self.look.drawing(&self.scenery(view)?, format, staged, view)?,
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
    /// A .semloop document, or a .FCStd, .blend or .skp file, relative to the root folder.
    pub file: String,
    /// Starts an empty document if there is no such file.
    pub create: Option<bool>,
    /// Takes a host's file as it is on disk, in place of commits that were not saved to it.
    pub reload: Option<bool>,
}

/// Saves a copy of the document, with its history. Every commit is on disk already, but reaches a .FCStd, .blend or .skp file only by this.
#[derive(Default, Deserialize, JsonSchema)]
pub struct ModelSave {
    /// A .semloop name or one in the host's own format, relative to the root folder. The server stays on the open document.
    file: Option<String>,
    overwrite: Option<bool>,
    /// Also keeps it as accepted/SHA256.semloop, for the query `verify_artifact`.
    seal: Option<bool>,
}

impl ModelSave {
    pub fn to(file: String, overwrite: bool) -> Self {
        Self { file: Some(file), overwrite: Some(overwrite), seal: None }
    }
}

impl Call for ModelSave {
    const NAME: &'static str = "model_save";
    const KIND: ReceiptKind = ReceiptKind::ExternalSideEffect;

    fn run(self, view: &mut View) -> Result<Value> {
        let (settings, document) = (view.engine.settings(), view.engine.document());
        let format = view.engine.descriptor().program.document_format;
        let is_hosts = self.file.as_ref().is_some_and(|file| format == Some(extension(file)));
        let has_file = view.engine.user_file().is_some() || (format.is_some() && view.engine.descriptor().live);
        if is_hosts && self.seal == Some(true) {
            return Err(ErrorKind::InvalidArgument.because("only a .semloop document can be sealed"));
        }
        if (is_hosts || has_file && self.file.is_none() && self.seal != Some(true))
            && let Some(saved) = view.save_host_document(self.file.as_deref(), self.overwrite == Some(true))?
        {
            return Ok(saved);
        }
        view.refresh()?;
        if let Some(HostDocument { name, .. }) =
            view.state.standing.ties.document.as_ref().filter(|_| self.file.is_none())
        {
            view.warning = Some(format!("Only the journal is saved: {name:?} has no file in the root folder."));
        }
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
        // The folder can be listed whatever state the host is in.
        view.state = view.engine.document().state()?;
        let (root, own_format) = (&view.engine.settings().root, view.engine.descriptor().program.document_format);
        let open = view.engine.user_file().unwrap_or(view.engine.document().path());
        let is_hosts = |file: &str| program_of(file.as_ref()).is_some() || own_format == Some(extension(file));
        let is_model = |file: &str| extension(file) == EXTENSION || is_hosts(file);
        let mut found = root.list(|file| is_model(file) || FileKind::from_extension(&extension(file)).is_some());
        // A journal is reached through the file that it lies beside.
        found.retain(|(file, _)| {
            let stem = file.strip_suffix(".semloop").map(|stem| stem.strip_suffix(".live").unwrap_or(stem));
            !stem.is_some_and(|stem| is_hosts(stem) && root.path().join(stem).exists())
        });
        let (page, next) = self.paging.by_offset(&found, |(file, size)| {
            let mut row = json!({"file": file, "size_bytes": size});
            if is_model(file) {
                row["open"] = json!(root.path().join(file) == open);
            }
            row
        })?;
        let (models, files): (Vec<_>, Vec<_>) = page.into_iter().partition(|row| row.get("open").is_some());
        let root = root.path().to_string_lossy();
        Ok(json!({"root": root, "models": models, "files": files, "total": found.len(), "next_cursor": next}))
    }
}
