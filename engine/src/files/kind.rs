//! Which formats there are, and who reads them.

use semloop_contracts::{Descriptor, ErrorKind, Result};
use semloop_geometry::files::Format;

use super::extension;

const EXACT: [(&str, &str); 6] =
    [("step", "step"), ("stp", "step"), ("iges", "iges"), ("igs", "iges"), ("brep", "brep"), ("brp", "brep")];

#[derive(Clone, Copy, Debug)]
pub enum FileKind {
    /// Triangles, which the engine reads and writes for every provider.
    Mesh(Format),
    /// One of a provider's `formats`.
    Exact(&'static str),
}

impl FileKind {
    pub(crate) fn from_extension(extension: &str) -> Option<Self> {
        let exact = || EXACT.iter().find(|(known, _)| *known == extension).map(|(_, format)| Self::Exact(format));
        Format::from_extension(extension).map(Self::Mesh).or_else(exact)
    }

    /// The kind of a file that this provider can handle. `unknown` is the error for a format that none can.
    pub(crate) fn of(file: &str, descriptor: &Descriptor, unknown: ErrorKind) -> Result<Self> {
        match Self::from_extension(&extension(file)) {
            Some(Self::Exact(format)) if !descriptor.formats.contains(format) => Err(ErrorKind::UnsupportedGeometryAction
                .because(format!("the provider `{}` cannot handle {} files", descriptor.name, format.to_uppercase()))
                .with_hint("The `build123d` provider can: start a document with `--provider build123d`. Here, use .3mf, .stl or .obj.")),
            Some(kind) => Ok(kind),
            None if descriptor.program.document_format == Some(extension(file)) => Err(unknown
                .because(format!("{file:?} is one of the host's own documents"))
                .with_hint("`model_open` moves the server to it.")),
            None if extension(file) == "skp" => Err(unknown
                .because(format!("{file:?} is in SketchUp's own format, which only SketchUp can read and write"))
                .with_hint("Exchange models with SketchUp as .stl or .obj, or export .dae for it.")),
            None => {
                let exact: String = descriptor.formats.iter().map(|format| format!(", .{format}")).collect();
                let program = &descriptor.program;
                let hosts = program.exports.iter().chain(&program.document_format);
                let hosts: String = hosts.map(|format| format!(".{format}, ")).collect();
                Err(unknown.because(format!("{file:?} is not in a known format")).with_hint(format!(
                    "The formats are .3mf, .stl, .obj{exact}, and {hosts}.dae, .kmz, .svg, .dxf, .png and .jpg for export. `import_file`, `model_open` and `model_save` take .semloop."
                )))
            }
        }
    }

    pub(crate) fn carries_unit(self) -> bool {
        match self {
            Self::Mesh(format) => format.carries_unit(),
            Self::Exact(format) => format != "brep",
        }
    }
}
