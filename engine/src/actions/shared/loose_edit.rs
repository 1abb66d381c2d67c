//! What the actions on loose faces and edges share: an edit is worked out on a copy, then lowered.

use std::{collections::BTreeMap, sync::Arc};

use glam::{DAffine3, DVec3};
use semloop_contracts::{
    Body, Bounds, EntityFacts, EntityId, Error, ErrorKind, Fingerprint, HostOp, LooseFace, Properties, Result,
};
use semloop_geometry::loose::{self, FLAT, Network, Obstacle};
use serde_json::{Value, json};

use super::nesting;
use crate::{
    actions::Plan,
    model::{Drawing, Entity},
    request::Target,
    transaction::{RELATIVE, Scope},
};

/// An edit of the faces and edges in one context. No id may be taken from the scope until it is lowered.
pub struct Draft {
    pub network: Network,
    context: Option<EntityId>,
    /// The new group that is the context, if it is one.
    group: Option<HostOp>,
    /// The look of new faces that grew from no other.
    pub look: Properties,
}

impl Draft {
    /// An edit that stays within `bounds`. Only what comes near them is copied.
    pub fn near(context: Option<EntityId>, bounds: Option<Bounds>, scope: &Scope) -> Self {
        let network = Network::new(scope.next_id());
        let mut draft = Self { network, context, group: None, look: Properties::default() };
        let is_near = |entity: &&Arc<Entity>| {
            let own = match &entity.body {
                Body::Face(face) => Bounds::of(face.loops[0].iter().copied()),
                Body::Edge(ends) => Bounds::of(*ends),
                _ => None,
            };
            own.zip(bounds).is_some_and(|(own, bounds)| own.intersection(bounds.grown(2.0 * FLAT)).is_some())
        };
        scope.model().loose(context).filter(is_near).for_each(|entity| draft.load(entity, scope));
        draft
    }

    /// An edit in a new, empty group.
    pub fn group(parent: Option<EntityId>, name: Option<String>, scope: &mut Scope) -> Result<Self> {
        let properties = nesting::named(name.map(|name| scope.free_name(name)).transpose()?);
        Self::placed_group(parent, DAffine3::IDENTITY, properties, scope)
    }

    pub fn placed_group(
        parent: Option<EntityId>,
        placement: DAffine3,
        properties: Properties,
        scope: &mut Scope,
    ) -> Result<Self> {
        let id = scope.new_id()?;
        let group = Some(nesting::put(id, parent, placement, properties, Body::Group));
        Ok(Self { network: Network::new(scope.next_id()), context: Some(id), group, look: Properties::default() })
    }

    /// Copies an edge, or a face with its edges.
    pub fn load(&mut self, entity: &Entity, scope: &Scope) {
        match &entity.body {
            Body::Edge(ends) => self.network.load_edge(entity.id, *ends),
            Body::Face(face) => {
                self.network.load_face(entity.id, face.clone());
                let edges = face.edges.iter().filter_map(|edge| scope.model().get(*edge));
                edges.filter(|edge| matches!(edge.body, Body::Edge(_))).for_each(|edge| self.load(edge, scope));
            }
            _ => {}
        }
    }

    /// `effect` checks the new group's members, or else `result` with its edges. A new group replaces `result`.
    pub fn lower(
        self,
        result: Vec<EntityId>,
        scope: &mut Scope,
        effect: impl FnOnce(&[Arc<Entity>], &mut Scope) + 'static,
    ) -> Result<Plan> {
        scope.new_ids(self.network.created())?;
        let (network, model) = (&self.network, scope.model());
        let properties = |id: EntityId| match (model.get(id), network.source(id).and_then(|source| model.get(source))) {
            (Some(own), _) => own.properties.clone(),
            (None, Some(source)) => look_of(source),
            (None, None) if network.face(id).is_some() => self.look.clone(),
            (None, None) => Properties::default(),
        };
        let put = |id, body| nesting::put(id, self.context, DAffine3::IDENTITY, properties(id), body);
        let changed = || network.changed().iter().copied();
        let edges = changed().filter_map(|id| Some(put(id, Body::Edge(network.edge(id)?))));
        let faces = changed().filter_map(|id| Some(put(id, Body::Face(network.face(id)?.clone()))));
        let is_gone = |id: &EntityId| network.edge(*id).is_none() && network.face(*id).is_none();
        let gone = changed().filter(is_gone).filter(|id| model.get(*id).is_some()).map(|id| HostOp::Delete { id });
        let operations = self.group.iter().cloned().chain(edges).chain(faces).chain(gone).collect();
        let (group, changed) = (self.group.as_ref().map(HostOp::subject), Vec::from_iter(changed()));
        let drawn = result.clone();
        let check = move |scope: &mut Scope| {
            let model = scope.model().clone();
            let follow = changed.iter().filter_map(|id| model.get(*id)).all(|it| model.edges_follow_loops(it));
            scope.checks().holds("edges_follow_loops", follow);
            let subjects = match group {
                Some(group) => model.children(group).cloned().collect(),
                None => with_edges(&drawn, scope).into_values().collect::<Vec<_>>(),
            };
            effect(&subjects, scope);
            Ok(())
        };
        let result = group.map_or(result, |group| vec![group]);
        Ok(Plan { operations, result, check: Some(Box::new(check)), ..Plan::default() })
    }
}

/// These entities, and the edges of the faces among them.
pub fn with_edges(ids: &[EntityId], scope: &Scope) -> BTreeMap<EntityId, Arc<Entity>> {
    let edges = ids.iter().filter_map(|id| scope.model().get(*id)).flat_map(|entity| match &entity.body {
        Body::Face(face) => face.edges.as_slice(),
        _ => &[],
    });
    ids.iter().chain(edges).filter_map(|id| Some((*id, scope.model().get(*id)?.clone()))).collect()
}

/// What a face hands on to those that grow from it.
pub fn look_of(face: &EntityFacts) -> Properties {
    Properties { name: None, locked: false, attributes: BTreeMap::new(), ..face.properties.clone() }
}

pub fn face(target: &Target, scope: &Scope) -> Result<(Arc<Entity>, LooseFace)> {
    let entity = scope.entity(target)?;
    match &entity.body {
        Body::Face(face) => Ok((entity.clone(), face.clone())),
        _ => Err(wrong_kind(&entity, "a face")),
    }
}

pub fn wrong_kind(entity: &Entity, wanted: &str) -> Error {
    ErrorKind::UnsupportedObjectType
        .because(format!("{entity} is of the kind `{}`, not {wanted}", entity.kind()))
        .with_hint("The query `query_topology` lists a group's faces and edges. `to_faces` makes them from a solid.")
}

/// Refuses a face that is not flat, or that crosses itself.
pub fn check_outline(points: &[DVec3], scope: &Scope) -> Result<LooseFace> {
    let face = loose::outline(vec![points.to_vec()]);
    let off = loose::off_flat(&face);
    if off > FLAT {
        let (off, limit) = (scope.show(off), scope.show(FLAT));
        return Err(ErrorKind::InvalidGeometry
            .because(format!("the points are up to {off} off their mean plane; the limit is {limit}"))
            .with_hint("Give more digits, or split the face into triangles."));
    }
    loose::check_face(&face).map(|()| face)
}

/// Refuses an edit of faces and edges that have changed since the caller looked.
pub fn check_closure(entity: &Arc<Entity>, given: Option<Fingerprint>, scope: &mut Scope) -> Result<()> {
    // A guard is about the moment of its request.
    scope.keep_parameter("closure_fingerprint", serde_json::Value::Null);
    if given.is_some_and(|given| given != scope.model().closure_fingerprint(entity)) {
        let message = format!("the faces and edges joined to {entity} are not those of the `closure_fingerprint`");
        return Err(ErrorKind::StaleTopologyState.because(message));
    }
    Ok(())
}

pub fn refusal(obstacle: Obstacle, scope: &Scope) -> Error {
    let name = |id| scope.model().get(id).map_or("itself".to_owned(), ToString::to_string);
    match obstacle {
        Obstacle::Crossed(id) => ErrorKind::UnsupportedGeometryAction
            .because(format!("this would cross or split {}, and loose faces and edges are never split", name(id)))
            .with_hint("Keep clear of it, or put the new geometry in a group of its own, where it may cross anything."),
        Obstacle::Collapsed(id) => ErrorKind::UnsupportedGeometryAction
            .because(format!("this would collapse {}, or make it cross itself", name(id)))
            .with_hint("Push less far. To cut deeper, put the faces in a group, and use `to_solid` and a boolean."),
    }
}

/// What these faces enclose, or zero.
pub fn volume<'a>(entities: impl IntoIterator<Item = &'a Arc<Entity>>) -> f64 {
    Drawing::of(entities).and_then(|drawing| drawing.volume).unwrap_or(0.0)
}

/// Checks a length, area or volume. `slack` is what snapping, and faces that are not quite flat, can add.
pub fn check_size(field: &str, [expected, actual]: [f64; 2], slack: f64, power: i32, scope: &mut Scope) {
    scope.checks().near(field, expected, actual, RELATIVE * expected.abs() + slack, power);
}

/// The step that examples start from. Its result is `$floor`.
pub fn example_face() -> Value {
    let points = json!([[0, 0, 0], [40, 0, 0], [40, 20, 0], [0, 20, 0]]);
    json!({"action": "create_face", "params": {"points": points}, "as": "floor"})
}
