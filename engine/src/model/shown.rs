//! What pictures and exports show of a model.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use semloop_contracts::{EntityId, Result};

use super::{Drawing, Model, Occurrence};
use crate::request::Target;

impl Model {
    /// The shapes of the targets, each once; without targets, all that is not hidden.
    pub(crate) fn shown(&self, targets: Option<&[Target]>) -> Result<Vec<Occurrence>> {
        let find = |target| self.find(target).map(|entity| (entity.id, entity));
        let mut all = match targets {
            None => self.scene()?,
            Some(targets) => {
                self.occurrences(targets.iter().map(find).collect::<Result<BTreeMap<_, _>>>()?.into_values())?
            }
        };
        let (mut seen, mut drawings) = (BTreeSet::new(), HashMap::new());
        all.retain(|at| !at.hidden && seen.insert((at.path.clone(), at.entity.id)));
        all.retain_mut(|at| {
            let Some(holder) = self.holder(&at.entity) else { return true };
            at.drawing = drawings.entry(holder).or_insert_with(|| self.shown_drawing(holder)).clone();
            at.drawing.is_some()
        });
        Ok(all)
    }

    fn shown_drawing(&self, holder: EntityId) -> Option<Arc<Drawing>> {
        if self.loose(Some(holder)).any(|entity| entity.properties.hidden) {
            return Drawing::of(self.loose(Some(holder)).filter(|entity| !entity.properties.hidden)).map(Arc::new);
        }
        self.contents(holder).drawing.clone()
    }

    /// The materials that each face of a drawing has itself, on its front and its back.
    pub(crate) fn face_materials(&self, drawing: &Drawing) -> Vec<[Option<&str>; 2]> {
        let sides = |id| {
            let properties = &self.get(EntityId(id))?.properties;
            Some([properties.material.as_deref(), properties.back_material.as_deref()])
        };
        drawing.shape.surface.faces.iter().map(|face| sides(face.id).unwrap_or_default()).collect()
    }
}
