//! The rules about pairs of entities, measured on their real surfaces.

use std::{collections::HashMap, sync::Arc};

use rstar::{
    AABB, RTree,
    primitives::{GeomWithData, Rectangle},
};
use semloop_contracts::{EntityId, Mesh, Result, Shape, ShapeKey};
use semloop_geometry::{
    proximity::{self, Body, Index},
    select,
};

use super::{Side, inspector::Breach};
use crate::{
    model::{Entity, Model},
    request::Scale,
    transaction::{RELATIVE, Scope},
};

type Cell = GeomWithData<Rectangle<[f64; 3]>, EntityId>;

fn cell(entity: &Entity) -> Option<Cell> {
    let bounds = entity.measures()?.bounds;
    Some(Cell::new(Rectangle::from_corners(bounds.min.into(), bounds.max.into()), entity.id))
}

/// A spatial index of the last model that it was shown.
#[derive(Default)]
pub(super) struct Neighbours {
    model: Model,
    tree: RTree<Cell>,
}

impl Neighbours {
    pub fn follow(&mut self, model: &Model) {
        let changes = self.model.changes_to(model);
        if changes.len() > 100 + model.len() / 4 {
            self.tree = RTree::bulk_load(model.iter().filter_map(|entity| cell(entity)).collect());
        } else {
            for change in changes {
                change.before.as_deref().and_then(cell).map(|old| self.tree.remove(&old));
                change.after.as_deref().and_then(cell).into_iter().for_each(|new| self.tree.insert(new));
            }
        }
        self.model = model.clone();
    }

    /// The other entities whose bounds meet this one's.
    pub fn of(&self, entity: &Entity) -> impl Iterator<Item = &Arc<Entity>> {
        let reach = entity.measures().map(|it| AABB::from_corners(it.bounds.min.into(), it.bounds.max.into()));
        let cells = reach.into_iter().flat_map(|reach| self.tree.locate_in_envelope_intersecting(reach));
        cells.filter(|cell| cell.data != entity.id).filter_map(|cell| self.model.get(cell.data))
    }
}

/// A shape that is ready for distance queries.
struct Indexed {
    shape: Arc<Shape>,
    index: Index,
}

#[derive(Default)]
pub(super) struct Surfaces {
    cache: HashMap<ShapeKey, Arc<Indexed>>,
    triangles: usize,
}

fn body<'a>(entity: &Entity, mesh: &'a Mesh, index: &'a Index, closed: bool) -> Body<'a> {
    Body { mesh, index, placement: entity.placement, closed: closed && entity.kind() == semloop_contracts::Kind::Solid }
}

impl Surfaces {
    const CACHED_TRIANGLES: usize = 4_000_000;

    fn get(&mut self, entity: &Entity, scope: &mut Scope) -> Result<Arc<Indexed>> {
        let key = entity.shape().map(|shape| shape.key);
        if let Some(known) = key.and_then(|key| self.cache.get(&key)) {
            return Ok(known.clone());
        }
        let shape = scope.shape(entity)?;
        if self.triangles > Self::CACHED_TRIANGLES {
            *self = Self::default();
        }
        self.triangles += shape.mesh().triangles.len() + 100;
        let indexed = Arc::new(Indexed { index: Index::new(shape.mesh()), shape });
        self.cache.extend(key.map(|key| (key, indexed.clone())));
        Ok(indexed)
    }

    /// Overlap beyond what the facets of the two explain.
    pub fn interference(&mut self, [one, two]: &[Arc<Entity>; 2], scope: &mut Scope) -> Result<Option<Breach>> {
        let (a, b) = (self.get(one, scope)?, self.get(two, scope)?);
        let tolerance = one.surface_error(&a.shape) + two.surface_error(&b.shape);
        let bodies = [body(one, a.shape.mesh(), &a.index, true), body(two, b.shape.mesh(), &b.index, true)];
        Ok(proximity::penetration(bodies[0], bodies[1], tolerance).map(|overlap| {
            let (depth, at) = (scope.show(overlap.depth), scope.show_point(overlap.at));
            Breach { excess: overlap.depth, message: format!("{one} and {two} overlap by {depth} at {at}") }
        }))
    }

    pub fn clearance(
        &mut self,
        pair: &[Arc<Entity>; 2],
        sides: &[Side; 2],
        [min, max]: [f64; 2],
        scope: &mut Scope,
    ) -> Result<Option<Breach>> {
        // Surfaces can be apart while the solids overlap, as with a pin that is too thick for its hole.
        if let Some(overlap) = self.interference(pair, scope)? {
            return Ok(Some(Breach { excess: min + overlap.excess, ..overlap }));
        }
        let mut parts = Vec::new();
        for (entity, side) in pair.iter().zip(sides) {
            let whole = self.get(entity, scope)?;
            let picked = side.faces.as_ref().map(|faces| faces.pick(entity, &whole.shape, Scale::MM, **scope));
            let (error, own) = match picked {
                None => (entity.surface_error(&whole.shape), None),
                Some(Err(error)) => {
                    return Ok(Some(Breach {
                        excess: f64::MAX / 2.0,
                        message: format!("{}. {}", error.message, error.hint),
                    }));
                }
                Some(Ok(faces)) => {
                    let mesh = select::submesh(&whole.shape.surface, &faces);
                    (entity.error_of_faces(&whole.shape, faces), Some((Index::new(&mesh), mesh)))
                }
            };
            parts.push((whole, own, error));
        }
        let bodies = [0, 1].map(|at| match &parts[at] {
            (_, Some((index, mesh)), _) => body(&pair[at], mesh, index, false),
            (whole, None, _) => body(&pair[at], whole.shape.mesh(), &whole.index, true),
        });
        let limit = if max.is_finite() { f64::INFINITY } else { min };
        let Some(closest) = proximity::closest(bodies[0], bodies[1], limit) else { return Ok(None) };
        let (excess, bound) = if closest.distance < min {
            (min - closest.distance, format!("the least allowed is {}", scope.show(min)))
        } else {
            (closest.distance - max, format!("the most allowed is {}", scope.show(max)))
        };
        let ([one, two], [from, to]) = (pair, closest.points.map(|point| scope.show_point(point)));
        Ok((excess > parts[0].2 + parts[1].2 + RELATIVE * closest.distance).then(|| Breach {
            excess,
            message: format!(
                "{one} and {two} are {} apart, from {from} to {to}; {bound}",
                scope.show(closest.distance)
            ),
        }))
    }
}
