//! Sketches as entities hold them.

use semloop_contracts::{Body, ErrorKind, Result};
use semloop_geometry::sketch::Sketch;

use super::Entity;

pub fn body(sketch: &Sketch) -> Body {
    Body::Sketch(serde_json::to_string(sketch).expect("a sketch holds only text, numbers and lists").into())
}

pub fn read(entity: &Entity) -> Result<Sketch> {
    let Body::Sketch(text) = &entity.body else {
        return Err(ErrorKind::UnsupportedObjectType
            .because(format!("{entity} is a {}, not a sketch", entity.kind()))
            .with_hint("`create_sketch` makes one."));
    };
    serde_json::from_str(text).ok().filter(Sketch::is_whole).ok_or_else(|| {
        ErrorKind::InvalidGeometry
            .because(format!("the sketch {entity} is damaged"))
            .with_hint("Restore an earlier revision, or delete the sketch and draw it again.")
    })
}
