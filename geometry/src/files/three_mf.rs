//! 3MF: a zip package of XML models.

mod assemble;
mod model;
mod package;
mod write;
mod xml;

pub use assemble::read;
pub use write::write;

const CORE_NAMESPACE: &str = "http://schemas.microsoft.com/3dmanufacturing/core/2015/02";
const MODEL_RELATIONSHIP: &str = "http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel";
const RELATIONSHIPS_PATH: &str = "_rels/.rels";
