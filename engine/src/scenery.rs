//! What a picture or the viewer shows of a model, and how that differs from an earlier one.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use semloop_contracts::{Bounds, EntityId, Fingerprint, Result};
use semloop_geometry::render::{Item, Loose};

use crate::{
    model::{Drawing, Model, Occurrence},
    request::Target,
    store::Document,
};

/// The parts of one model that are in sight.
pub struct Scenery {
    pub model: Model,
    pub parts: Vec<Occurrence>,
}

/// A part that was edited or moved is in both `gone` and `come`. One that was only hidden or shown is in neither.
pub struct Contrast {
    pub gone: Scenery,
    /// Positions in the later scenery's parts, as are `touched`: those that changed, but not in shape or place.
    pub come: BTreeSet<usize>,
    pub touched: BTreeSet<usize>,
}

impl Scenery {
    pub fn of(model: &Model, targets: Option<&[Target]>) -> Result<Self> {
        let mut scenery = Self::without_sketches(model, targets)?;
        match targets {
            Some(targets) => scenery.parts.extend(model.sketches_among(targets)?),
            None => scenery.parts.extend(model.sketches().filter(|at| !at.hidden)),
        }
        Ok(scenery)
    }

    pub(crate) fn without_sketches(model: &Model, targets: Option<&[Target]>) -> Result<Self> {
        Ok(Self { parts: model.shown(targets)?, model: model.clone() })
    }

    /// A target need be in only one of the models.
    pub fn between(earlier: &Model, later: &Model, targets: Option<&[Target]>) -> Result<(Self, Contrast)> {
        let ids = |target| match [later, earlier].map(|model| model.find(target).map(|entity| entity.id)) {
            [Err(error), Err(_)] => Err(error),
            found => Ok(found.into_iter().flatten()),
        };
        let ids = targets.map(|targets| targets.iter().map(ids).collect::<Result<Vec<_>>>()).transpose()?;
        let ids: Option<Vec<EntityId>> = ids.map(|ids| ids.into_iter().flatten().collect());
        let side = |model: &Model| -> Result<(Self, HashSet<Material>)> {
            let known =
                |ids: &Vec<EntityId>| Vec::from_iter(ids.iter().filter_map(|id| Some(model.get(*id)?.id.into())));
            let scenery = Self::of(model, ids.as_ref().map(known).as_deref())?;
            let hidden_too = model.scene()?.into_iter().chain(model.sketches()).filter_map(|at| material(&at));
            let all = scenery.parts.iter().filter_map(material).chain(hidden_too).collect();
            Ok((scenery, all))
        };
        let ((mut gone, had), (now, has)) = (side(earlier)?, side(later)?);
        gone.parts.retain(|at| material(at).is_some_and(|it| !has.contains(&it)));
        let changed: HashSet<_> = earlier.changes_to(later).iter().map(|change| change.id).collect();
        let (mut come, mut touched) = (BTreeSet::new(), BTreeSet::new());
        for (position, at) in now.parts.iter().enumerate() {
            if material(at).is_some_and(|it| !had.contains(&it)) {
                come.insert(position);
            } else if at.path.iter().chain([&at.entity.id]).any(|id| changed.contains(id)) {
                touched.insert(position);
            }
        }
        Ok((now, Contrast { gone, come, touched }))
    }

    /// One for each part. What has no colour from a material gets a tint, which the copies of one shape share.
    pub(crate) fn items(&self, document: &Document) -> Result<Vec<Item>> {
        let (mut shapes, mut drawings, mut items) = (HashMap::new(), HashMap::new(), Vec::new());
        for at in &self.parts {
            let key = at.key();
            if !shapes.contains_key(&key) {
                shapes.insert(key, (at.shape(&mut |entity| document.shape_of(entity))?, shapes.len()));
            }
            let (shape, tint) = shapes[&key].clone();
            let mut loose = |it| drawings.entry(Arc::as_ptr(it)).or_insert_with(|| Arc::new(self.loose(it))).clone();
            // Equal drawings may list their faces in another order, so each keeps its own shape.
            let (shape, loose) = at.drawing.as_ref().map_or((shape, None), |it| (it.shape.clone(), Some(loose(it))));
            items.push(Item { shape, placement: at.placement, tint, colour: self.colour(at), loose });
        }
        Ok(items)
    }

    /// That of a part's material.
    pub fn colour(&self, at: &Occurrence) -> Option<[u8; 3]> {
        self.model.tables().color_of(at.material.as_ref()?)
    }

    pub fn loose(&self, drawing: &Drawing) -> Loose {
        let colours = |sides: [Option<&str>; 2]| sides.map(|material| self.model.tables().color_of(material?));
        let sides = self.model.face_materials(drawing).into_iter().map(colours).collect();
        Loose { edges: drawing.lines.clone(), sides, enclosed: drawing.closed.clone() }
    }

    /// The entity that a part is called after: itself if it has a name, else the nearest container that has.
    pub(crate) fn namesake(&self, at: &Occurrence) -> (Vec<EntityId>, Option<&str>) {
        let mut route = [&at.path[..], &[at.entity.id]].concat();
        let name = |id: &EntityId| self.model.get(*id)?.properties.name.as_deref();
        route.truncate(route.iter().rposition(|id| name(id).is_some()).map_or(usize::MAX, |last| last + 1));
        let name = route.last().and_then(name);
        (route, name)
    }
}

/// A box round a part that needs no stored shape. It is loose in a container that is turned.
pub fn rough_bounds(at: &Occurrence) -> Option<Bounds> {
    let Some(drawing) = &at.drawing else { return at.rough_bounds() };
    let points = drawing.shape.mesh().points.iter().chain(drawing.lines.as_flattened());
    Some(Bounds::of(points.copied())?.placed(&at.placement))
}

/// A shape in a place, whichever entity it belongs to. The place is rounded, since grouping changes its last digits.
type Material = (Fingerprint, [i64; 12]);

fn material(at: &Occurrence) -> Option<Material> {
    let shape = at.drawing.as_ref().map(|drawing| drawing.key.0).or_else(|| Some(at.entity.shape()?.layout))?;
    Some((shape, at.placement.to_cols_array().map(|number| (number * 1e9).round() as i64)))
}
