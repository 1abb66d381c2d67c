//! Exports. All but exact ones are made from the document alone, and never wait for a step.

use schemars::{JsonSchema, Schema};
use semloop_contracts::{Body, Descriptor, Error, ErrorKind, Export, ReceiptKind, Result};
use semloop_geometry::{
    files::{collada::Packing, flat, image},
    render::Picture,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Look, View};
use crate::{
    Root,
    files::{ExactExport, FileKind, MeshFormat, Staged, export_meshes, extension},
    plan, recipe,
    request::{Request, Target, UnitChoice},
    scenery::Scenery,
    store::Document,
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
        let is_by_host = matches!(output, Output::HostDocument | Output::ByHost);
        if is_by_host {
            // The host's own work takes its turn anyway.
            view.refresh()?;
        } else {
            view.refresh_in_turn(Self::NAME)?;
            view.caller.queued.iter().for_each(|let_others_in| let_others_in());
        }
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
