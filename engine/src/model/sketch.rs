//! Sketches as entities hold them.

use std::{collections::BTreeMap, sync::Arc};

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
        let named = targets.iter().map(|target| self.find(target).map(|entity| (entity.id, entity)));
        let sketches = named.collect::<Result<BTreeMap<_, _>>>()?.into_values().filter(is_sketch);
        Ok(sketches.map(|sketch| self.lines_of(sketch)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Every sketch in the scene, hidden or not. One that cannot be drawn must not keep the rest from being seen.
    pub(crate) fn sketches(&self) -> impl Iterator<Item = Occurrence> {
        self.iter().filter(is_sketch).flat_map(|sketch| self.lines_of(sketch).unwrap_or_default())
    }

    fn lines_of(&self, sketch: &Arc<Entity>) -> Result<Vec<Occurrence>> {
        let strokes = read(sketch)?.strokes()?.into_iter().map(|ends| ends.map(|end| end.extend(0.0)));
        let Some(drawing) = Drawing::new(Default::default(), strokes.collect()).map(Arc::new) else {
            return Ok(Vec::new());
        };
        Ok(self
            .places(sketch, &[])?
            .into_iter()
            .map(|at| Occurrence { drawing: Some(drawing.clone()), ..at })
            .collect())
    }
}

fn is_sketch(entity: &&Arc<Entity>) -> bool {
    matches!(entity.body, Body::Sketch(_))
}
