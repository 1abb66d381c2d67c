//! What an action can see and ask for while it plans and checks. It cannot change the host.

mod recipe;

use std::{ops::Deref, sync::Arc};

use semloop_contracts::{
    Blob, Descriptor, EntityId, ErrorKind, ExactFile, Kind, Measures, Mesh, Result, ScriptRunner, Shape, ShapeSource,
    Stop,
};

use super::{Checks, Transaction, step::Labelled};
use crate::{
    files::Root,
    model::{Entity, Model},
    request::{Scale, Target, check_name},
    store::Document,
    wording,
};

pub(crate) struct Scope<'t, 'a>(pub(super) &'t mut Transaction<'a>);

impl Deref for Scope<'_, '_> {
    type Target = Scale;

    fn deref(&self) -> &Scale {
        &self.0.scale
    }
}

impl Scope<'_, '_> {
    /// The model as the steps so far have left it.
    pub fn model(&self) -> &Model {
        &self.0.model
    }

    pub fn document(&self) -> &Document {
        &self.0.shared.document
    }

    /// The view as the steps so far have left it.
    pub fn camera(&self) -> crate::model::Camera {
        self.0.camera.or(self.0.base.standing.camera).unwrap_or_default()
    }

    pub fn root(&self) -> &Root {
        &self.0.shared.settings.root
    }

    pub fn is_owners_rule(&self, name: &str) -> bool {
        self.0.shared.settings.owner_rules.contains(name)
    }

    pub fn descriptor(&self) -> &Descriptor {
        &self.0.host.descriptor
    }

    pub fn checks(&mut self) -> &mut Checks {
        &mut self.0.checks
    }

    /// Tells the caller something, in the receipt.
    pub fn note(&mut self, note: String) {
        self.0.notes.push(note);
    }

    /// As [`Self::note`], but also if the transaction fails.
    pub fn lasting_note(&mut self, note: String) {
        self.0.lasting_notes.push(note);
    }

    pub fn entity(&self, target: &Target) -> Result<Arc<Entity>> {
        self.bind(target, Model::find)
    }

    /// The group or definition that the step creates in; none at the top of the model.
    pub fn context(&self) -> Option<EntityId> {
        self.0.context
    }

    /// The context, if the step itself named it. A part from the library is built in a group without saying so.
    pub fn within(&self) -> Option<EntityId> {
        self.0.context.filter(|context| self.0.part.as_ref().is_none_or(|part| part.group != *context))
    }

    /// The group or definition that holds an entity's members.
    pub fn holder(&self, target: &Target) -> Result<EntityId> {
        let entity = self.entity(target).or_else(|error| self.definition(target).map_err(|_| error))?;
        self.model().holder(&entity).ok_or_else(|| {
            ErrorKind::UnsupportedObjectType.because(format!("{entity} is a {}, and holds nothing", entity.kind()))
        })
    }

    pub fn definition(&self, target: &Target) -> Result<Arc<Entity>> {
        self.bind(target, Model::definition)
    }

    /// Finds an entity, and notes that the step depends on it.
    fn bind(
        &self,
        target: &Target,
        find: for<'m> fn(&'m Model, &Target) -> Result<&'m Arc<Entity>>,
    ) -> Result<Arc<Entity>> {
        let full = match target {
            Target::Result(reference) => self.result(reference)?.into(),
            Target::Name(name) => Target::Name(self.full_name(name.clone())),
            Target::Id(_) => target.clone(),
        };
        let entity = find(self.model(), &full)?.clone();
        self.0.trace.bindings.borrow_mut().insert(target.to_string(), entity.id);
        Ok(entity)
    }

    /// An entity that has a placement of its own, and so can be moved and copied.
    pub fn movable(&self, target: &Target) -> Result<Arc<Entity>> {
        let entity = self.entity(target)?;
        if entity.is_loose() || entity.kind() == Kind::Definition {
            return Err(ErrorKind::UnsupportedObjectType
                .because(format!("{entity} has no placement of its own"))
                .with_hint(
                    "Put faces and edges in a group with `group_entities`. For a definition, give an instance.",
                ));
        }
        Ok(entity)
    }

    /// The figures of any entity, with all that it holds.
    pub fn measures(&mut self, entity: &Arc<Entity>) -> Result<Option<Measures>> {
        let model = self.model().clone();
        model.measures(entity, &mut |member| self.shape(member))
    }

    /// An entity that can be cut or joined.
    pub fn solid(&self, target: &Target) -> Result<Arc<Entity>> {
        let entity = self.entity(target)?;
        match (entity.kind(), entity.shape().and_then(|shape| shape.defect.as_ref())) {
            (Kind::Solid, _) => Ok(entity),
            (_, Some(defect)) => {
                Err(ErrorKind::NonManifoldOperand.because(format!("{entity} is a mesh, not a solid ({defect})")))
            }
            (kind, None) => Err(ErrorKind::UnsupportedObjectType.because(format!("{entity} is a {kind}, not a solid")).with_hint("Give a solid in it: `object_list` with `parent` lists the members. `to_solid` makes one from a group of faces.")),
        }
    }

    fn result(&self, reference: &str) -> Result<EntityId> {
        let (label, index) =
            reference.split_once(['.', '#']).map_or((reference, None), |(label, at)| (label, Some(at)));
        let Some(Labelled { result: ids, ids: made }) = self.0.labels.get(label) else {
            let known = wording::list(self.0.labels.keys().map(|label| format!("${label}")), 10);
            return Err(ErrorKind::ObjectNotFound
                .because(format!("no earlier step has \"as\": {:?}", wording::excerpt(label, 80)))
                .with_hint(format!("A label lasts for one transaction. Known so far: [{known}].")));
        };
        if let Some(address) = reference[label.len()..].strip_prefix('#') {
            let missing =
                || ErrorKind::ObjectNotFound.because(format!("there is no {}", Target::Result(reference.into())));
            return made.at(address).ok_or_else(missing);
        }
        let choices = format!("it has {} results, \"${label}.1\" to \"${label}.{0}\"", ids.len());
        match (index, &ids[..]) {
            (None, [only]) => Ok(*only),
            (_, []) => Err(ErrorKind::ObjectNotFound.because(format!("the step \"${label}\" gave no entity"))),
            (None, _) => {
                Err(ErrorKind::AmbiguousReference.because(format!("\"${label}\" is not one entity: {choices}")))
            }
            (Some(index), _) => (index.parse::<usize>().ok())
                .and_then(|index| ids.get(index.checked_sub(1)?).copied())
                .ok_or_else(|| ErrorKind::ObjectNotFound.because(format!("there is no \"${reference}\": {choices}"))),
        }
    }

    /// A name as the model has it. Those of a part from the library start with the part's own.
    pub fn full_name(&self, name: String) -> String {
        self.0.part.as_ref().map(|part| format!("{}{name}", part.prefix)).unwrap_or(name)
    }

    /// The full form of a name that is valid, and that no entity has.
    pub fn free_name(&self, name: String) -> Result<String> {
        let name = check_name(&name).map(|()| self.full_name(name))?;
        check_name(&name)?;
        // A step that runs again may reuse its names. A new one must be free in the present too.
        let present =
            self.0.past.as_ref().filter(|_| !self.0.trace.own_names.contains(&name)).map(|past| &past.present);
        let holder = [self.model()].into_iter().chain(present).find_map(|model| model.named(&name).next());
        match holder {
            Some(id) => Err(ErrorKind::AlreadyExists.because(format!("the name {name:?} is taken, by entity {id}"))),
            None => Ok(name),
        }
    }

    /// Has the host read a file in one of its `formats`.
    pub fn read_exact(&mut self, format: &str, bytes: Blob) -> Result<ExactFile> {
        self.0.host.call(|provider| provider.read_file(format, bytes, &self.0.stop))
    }

    /// Has the host write a file in one of its `formats`.
    pub fn write_exact(&mut self, format: &str, file: ExactFile) -> Result<Blob> {
        self.0.host.call(|provider| provider.write_file(format, file, &self.0.stop))
    }

    pub fn script_runner(&self) -> Option<Arc<dyn ScriptRunner>> {
        self.0.shared.settings.scripts.clone()
    }

    pub fn stop(&self) -> &Stop {
        &self.0.stop
    }

    /// The geometry of an entity as it is now, or as it was committed.
    pub fn shape(&mut self, entity: &Entity) -> Result<Arc<Shape>> {
        let key_of = |entity: &Entity| entity.shape().map(|shape| shape.key);
        let key = key_of(entity).ok_or_else(|| {
            ErrorKind::UnsupportedObjectType.because(format!("{entity} is a {}, and has no shape", entity.kind()))
        })?;
        let shape = match &self.0.last_shape {
            Some((last, shape)) if *last == key => shape.clone(),
            _ if self.0.held().get(entity.id).and_then(|now| key_of(now)) == Some(key) => {
                self.0.host.call(|provider| provider.shape(entity.id))?
            }
            _ => self.document().shape(key)?,
        };
        self.0.last_shape = Some((key, shape.clone()));
        Ok(shape)
    }

    /// An entity's triangles in its parent's frame, and how far they can be from its ideal surface.
    pub fn placed_mesh(&mut self, entity: &Entity) -> Result<(Mesh, f64)> {
        let shape = self.shape(entity)?;
        Ok((semloop_geometry::mesh::placed(shape.mesh(), &entity.placement), entity.surface_error(&shape)))
    }
}
