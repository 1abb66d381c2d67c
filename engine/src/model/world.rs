//! The world as a tree of places: each appearance of a group, an instance or a shape, and which of them a change stirs.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use semloop_contracts::{
    Body, Bounds, EntityId, ErrorKind, Result,
    limits::{MAX_NESTING, MAX_OCCURRENCES},
};

use super::{Change, Drawing, Entity, Model, Occurrence, occurrence::enter};

/// The ids from the top of the model to a place. The loose faces and edges at the top have none.
pub(crate) type Route = Vec<EntityId>;

/// A container's place carries its own loose faces and edges, as its `drawing`.
pub(crate) type Places = BTreeMap<Route, Occurrence>;

impl Occurrence {
    pub(crate) fn route(&self) -> Route {
        if self.entity.is_loose() && self.drawing.is_some() {
            return Route::new();
        }
        [&self.path[..], &[self.entity.id]].concat()
    }

    /// A box round its own geometry that needs no stored shape. It is loose in a container that is turned.
    pub(crate) fn rough_bounds(&self) -> Option<Bounds> {
        match &self.drawing {
            Some(drawing) => Some(drawing.shape.mesh().bounds()?.placed(&self.placement)),
            None if self.path.is_empty() => Some(self.entity.measures()?.bounds),
            None => Some(self.entity.measures()?.bounds.placed(&(self.placement * self.entity.placement.inverse()))),
        }
    }
}

impl Model {
    /// Where an entity appears; for a definition, where its instances do.
    ///
    /// In a definition that the route `beside` passes through, only that same instance counts.
    pub(crate) fn places(&self, entity: &Arc<Entity>, beside: &[EntityId]) -> Result<Vec<Occurrence>> {
        self.places_within(entity, beside, 2 * MAX_NESTING + 2)
    }

    /// `room` ends a cycle, which only a host could have made.
    fn places_within(&self, entity: &Arc<Entity>, beside: &[EntityId], room: usize) -> Result<Vec<Occurrence>> {
        if entity.body != Body::Definition {
            let Some(parent) = entity.parent.and_then(|id| self.get(id)).filter(|_| room > 0) else {
                return Ok(vec![enter(None, entity)]);
            };
            let outer = self.places_within(parent, beside, room - 1)?;
            return Ok(outer.iter().map(|outer| enter(Some(outer), entity)).collect());
        }
        let shows_it = |id: &EntityId| self.get(*id).is_some_and(|it| it.body == Body::Instance(entity.id));
        if let Some(at) = beside.iter().position(shows_it) {
            return Ok(Vec::from_iter(self.place_at(&beside[..=at])));
        }
        let mut found = Vec::new();
        for instance in self.instances(entity.id).filter(|_| room > 0) {
            found.extend(self.places_within(instance, beside, room - 1)?);
            self.can_visit(found.len() as u64)?;
        }
        Ok(found)
    }

    /// The place that a route leads to, if it still does.
    pub(crate) fn place_at(&self, route: &[EntityId]) -> Option<Occurrence> {
        route.iter().try_fold(None, |outer: Option<Occurrence>, id| {
            let context = outer.as_ref().and_then(|outer| self.holder(&outer.entity));
            Some(Some(enter(outer.as_ref(), self.get(*id).filter(|entity| entity.parent == context)?)))
        })?
    }

    /// These places, and all in them.
    pub(crate) fn spread(&self, starts: impl IntoIterator<Item = Occurrence>) -> Result<Places> {
        let mut found = Places::new();
        self.spread_into(starts, &mut found).map(|()| found)
    }

    fn spread_into(&self, starts: impl IntoIterator<Item = Occurrence>, found: &mut Places) -> Result<()> {
        let mut pending = Vec::from_iter(starts);
        while let Some(at) = pending.pop() {
            let route = at.route();
            if found.contains_key(&route) || at.path.len() > MAX_NESTING {
                continue;
            }
            let members = self.holder(&at.entity).into_iter().flat_map(|holder| self.children(holder));
            pending.extend(members.filter(|member| !member.is_loose()).map(|member| enter(Some(&at), member)));
            found.insert(route, self.with_drawing(at));
            self.can_visit(found.len() as u64)?;
        }
        Ok(())
    }

    fn with_drawing(&self, at: Occurrence) -> Occurrence {
        let held = self.holder(&at.entity).and_then(|holder| self.contents(holder).drawing.clone());
        Occurrence { drawing: held.or(at.drawing), ..at }
    }

    fn top_drawing(&self) -> Option<Occurrence> {
        let drawing = Some(Arc::new(Drawing::of(self.loose(None))?));
        Some(Occurrence { drawing, ..enter(None, self.loose(None).next()?) })
    }

    pub(crate) fn all_places(&self) -> Result<Places> {
        self.can_list(self.members(None))?;
        let tops = self.members(None).filter(|entity| !entity.is_loose()).map(|entity| enter(None, entity));
        self.spread(tops.chain(self.top_drawing()))
    }

    /// The places that differ between this model and the other side of the changes, or that only this one has.
    pub(crate) fn stirred_by(&self, changes: &[Change]) -> Result<Places> {
        let mut found = Places::new();
        for entity in changes.iter().filter_map(|change| self.get(change.id)) {
            if !entity.is_loose() && entity.body != Body::Definition {
                self.spread_into(self.places(entity, &[])?, &mut found)?;
            }
        }
        let sides = changes.iter().flat_map(|change| change.before.iter().chain(&change.after));
        for context in sides.filter(|entity| entity.is_loose()).map(|entity| entity.parent).collect::<BTreeSet<_>>() {
            let holders = match context {
                None => Vec::from_iter(self.top_drawing()),
                Some(id) => self.get(id).map_or(Ok(Vec::new()), |holder| self.places(holder, &[]))?,
            };
            found.extend(holders.into_iter().map(|at| (at.route(), self.with_drawing(at))));
        }
        Ok(found)
    }

    /// The place of each face and edge in a place's drawing.
    pub(crate) fn loose_at<'a>(&'a self, at: &'a Occurrence) -> impl Iterator<Item = Occurrence> {
        let context = self.holder(&at.entity);
        let members = at.drawing.iter().flat_map(move |_| self.loose(context));
        members.map(move |member| enter(context.map(|_| at), member))
    }

    /// Whether an entity appears anywhere. What only unused definitions hold does not.
    pub(crate) fn is_shown(&self, entity: &Entity) -> bool {
        self.leads_to_top(entity, &mut BTreeSet::new())
    }

    fn leads_to_top(&self, entity: &Entity, tried: &mut BTreeSet<EntityId>) -> bool {
        tried.insert(entity.id)
            && match entity.parent.and_then(|id| self.get(id)) {
                Some(parent) => self.leads_to_top(parent, tried),
                None if entity.body == Body::Definition => {
                    self.instances(entity.id).any(|instance| self.leads_to_top(instance, tried))
                }
                None => true,
            }
    }

    /// How messages name a place, such as `"pin" (id 1) in "hinge" (id 4)`.
    pub(crate) fn name_of(&self, at: &Occurrence) -> String {
        if at.route().is_empty() {
            return "the loose geometry at the top of the model".to_owned();
        }
        let outer = at.path.iter().rev().filter_map(|id| self.get(*id));
        outer.fold(at.entity.to_string(), |name, outer| format!("{name} in {outer}"))
    }

    /// Refuses entities that show too many parts to list. A few nested instances can stand for billions.
    pub(crate) fn can_list<'a>(&self, entities: impl IntoIterator<Item = &'a Arc<Entity>>) -> Result<()> {
        let mut known = HashMap::new();
        let each = entities.into_iter().map(|entity| {
            let parts = self.holder(entity).map_or(1, |holder| self.contents(holder).leaves.max(1));
            parts.saturating_mul(self.appearances(entity.parent, &mut known))
        });
        self.can_visit(each.fold(0, u64::saturating_add))
    }

    /// The number of ways up from a context, to the top or to an unused definition.
    fn appearances(&self, context: Option<EntityId>, known: &mut HashMap<EntityId, u64>) -> u64 {
        let Some(holder) = context.and_then(|id| self.get(id)) else { return 1 };
        if let Some(count) = known.get(&holder.id) {
            return *count;
        }
        // This ends a cycle, which only a host could have made.
        known.insert(holder.id, 1);
        let users = self.instances(holder.id).chain((holder.body != Body::Definition).then_some(holder));
        let count = users.map(|user| self.appearances(user.parent, known)).fold(0, u64::saturating_add).max(1);
        known.insert(holder.id, count);
        count
    }

    fn can_visit(&self, places: u64) -> Result<()> {
        if places.saturating_sub(self.len() as u64) > MAX_OCCURRENCES {
            return Err(ErrorKind::ComplexityBudgetExceeded
                .because(format!(
                    "this would look at {places} parts or more in instances; the limit is {MAX_OCCURRENCES}"
                ))
                .with_hint("Name fewer entities as its targets, or delete some instances."));
        }
        Ok(())
    }
}
