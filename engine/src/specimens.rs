//! What an entity shows, made ready to be measured. The queries, `expect` and the rules share it.

use std::{collections::HashMap, sync::Arc};

use schemars::JsonSchema;
use semloop_contracts::{ErrorKind, Kind, Result, Shape};
use semloop_geometry::inspect::{self, MAX_INSPECTED_TRIANGLES, Specimen, holes::Hole};
use serde::Deserialize;

use crate::{
    model::{Model, Occurrence, Shapes},
    request::{Length, Scale},
    transaction::RELATIVE,
};

/// One appearance of a shape that has triangles.
#[derive(Clone)]
pub(crate) struct Member {
    pub at: Occurrence,
    pub shape: Arc<Shape>,
}

impl Member {
    pub fn is_closed(&self) -> bool {
        self.at.drawing.as_ref().map_or(self.at.entity.kind() == Kind::Solid, |drawing| drawing.closed.is_some())
    }

    /// Loose faces may point either way, so those that close are taken as they were turned outward.
    pub fn with_outward<T>(&self, work: impl FnOnce(&semloop_contracts::FacedMesh) -> T) -> T {
        match self.at.drawing.as_ref().and_then(|drawing| drawing.closed.as_deref()) {
            Some(outward) => work(&inspect::untyped(outward.clone())),
            None => work(&self.shape.surface),
        }
    }

    pub fn specimen(&self) -> Option<Specimen> {
        self.with_outward(|faces| Specimen::new(faces, self.shape.noise, &self.at.placement, self.is_closed()))
    }

    /// Refuses what encloses nothing, and so has no `what`.
    pub fn require_closed(&self, model: &Model, what: &str) -> Result<()> {
        if self.is_closed() {
            return Ok(());
        }
        Err(ErrorKind::UnsupportedObjectType
            .because(format!("{} is not a closed solid, and has no {what}", model.name_of(&self.at)))
            .with_hint("`get_entity_state` says what is wrong with a mesh."))
    }
}

/// The places that have triangles, each shape being read once.
pub(crate) fn members(places: impl IntoIterator<Item = Occurrence>, shapes: Shapes) -> Result<Vec<Member>> {
    let (mut known, mut found) = (HashMap::<_, Arc<Shape>>::new(), Vec::new());
    for at in places {
        let Some(key) = at.key() else { continue };
        let shape = match known.get(&key).filter(|_| at.drawing.is_none()) {
            Some(shape) => shape.clone(),
            None => at.shape(shapes)?,
        };
        known.insert(key, shape.clone());
        found.extend((!shape.mesh().triangles.is_empty()).then_some(Member { at, shape }));
    }
    Ok(found)
}

/// Refuses more triangles than one question may look at.
pub(crate) fn within_limit<'a>(members: impl IntoIterator<Item = &'a Member>) -> Result<()> {
    let count: usize = members.into_iter().map(|member| member.shape.mesh().triangles.len()).sum();
    if count <= MAX_INSPECTED_TRIANGLES {
        return Ok(());
    }
    Err(ErrorKind::ComplexityBudgetExceeded
        .because(format!("there are {count} triangles to inspect, and the limit is {MAX_INSPECTED_TRIANGLES}"))
        .with_hint("Ask about one member at a time, or use a coarser mesh."))
}

/// Each place with its triangles, placed one at a time.
pub(crate) fn specimens(members: &[Member]) -> Result<impl Iterator<Item = (&Member, Specimen)>> {
    within_limit(members)?;
    Ok(members.iter().filter_map(|member| Some((member, member.specimen()?))))
}

pub(crate) fn holes(members: &[Member]) -> Result<Vec<(&Member, Hole)>> {
    let each = specimens(members)?.map(|(member, specimen)| (member, inspect::holes::holes(&specimen)));
    Ok(each.flat_map(|(member, holes)| holes.into_iter().map(move |hole| (member, hole))).collect())
}

/// How many holes there are of one kind.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
pub struct HoleCount {
    pub count: u32,
    diameter: Option<Length>,
    depth: Option<Length>,
    through: Option<bool>,
}

impl HoleCount {
    pub(crate) fn all(count: u32) -> Self {
        Self { count, diameter: None, depth: None, through: None }
    }

    /// How many of the holes are of this kind, with sizes up to `widening` off; and the kind in words.
    pub(crate) fn among(&self, holes: &[(&Member, Hole)], widening: f64, scale: Scale) -> Result<(usize, String)> {
        let size = |key, length: Option<Length>| length.map(|length| scale.size(key, length)).transpose();
        let (diameter, depth) = (size("diameter", self.diameter)?, size("depth", self.depth)?);
        let is_such = |hole: &Hole| {
            diameter.is_none_or(|wanted| is_about(hole.diameter, wanted, hole.error + widening))
                && depth.is_none_or(|wanted| is_about(hole.depth, wanted, hole.depth_error + widening))
                && self.through.is_none_or(|wanted| wanted == hole.through)
        };
        let words = [
            self.through.map(|through| if through { "through " } else { "blind " }.to_owned()),
            Some("holes".to_owned()),
            diameter.map(|diameter| format!(" of diameter {}", scale.show(diameter))),
            depth.map(|depth| format!(" with depth {}", scale.show(depth))),
        ];
        Ok((holes.iter().filter(|(_, hole)| is_such(hole)).count(), words.into_iter().flatten().collect()))
    }
}

pub(crate) fn is_about(actual: f64, wanted: f64, error: f64) -> bool {
    (actual - wanted).abs() <= error + RELATIVE * wanted
}

/// Each diameter and how many holes have it, narrowest first.
pub(crate) fn sizes(holes: &[(&Member, Hole)]) -> Vec<(f64, usize)> {
    let mut all: Vec<&Hole> = holes.iter().map(|(_, hole)| hole).collect();
    all.sort_by(|one, two| one.diameter.total_cmp(&two.diameter));
    let alike = all.chunk_by(|one, two| is_about(one.diameter, two.diameter, one.error + two.error));
    alike.map(|same| (same[same.len() / 2].diameter, same.len())).collect()
}

/// Such as `2 of diameter 6 mm, 1 of diameter 8 mm`.
pub(crate) fn describe_sizes(holes: &[(&Member, Hole)], scale: Scale) -> String {
    let each =
        sizes(holes).into_iter().map(|(diameter, count)| format!("{count} of diameter {}", scale.show(diameter)));
    if holes.is_empty() { "none".to_owned() } else { crate::wording::list(each, 8) }
}
