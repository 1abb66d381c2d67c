//! Sketches as entities hold them.

use std::sync::Arc;

use semloop_contracts::{Body, ErrorKind, Result};
use semloop_geometry::sketch::Sketch;

use super::{Drawing, Entity, Model, Occurrence};
use crate::request::Target;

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

impl Model {
    /// The sketches among the targets of a picture, as lines.
    pub(crate) fn sketches_among(&self, targets: &[Target]) -> Result<Vec<Occurrence>> {
        let mut found = Vec::new();
        for target in targets {
            let entity = self.find(target)?;
            if matches!(entity.body, Body::Sketch(_)) {
                let strokes = read(entity)?.strokes()?.into_iter().map(|ends| ends.map(|end| end.extend(0.0)));
                let drawing = Drawing::new(Default::default(), strokes.collect()).map(Arc::new);
                found.extend(
                    self.places(entity, &[])?.into_iter().map(|at| Occurrence { drawing: drawing.clone(), ..at }),
                );
            }
        }
        Ok(found)
    }
}
