//! The recipe: the steps that made today's entities. It is state, so `restore` rewinds it.

mod course;
mod draft;
mod export;
mod ids;
pub(crate) mod library;

use std::{collections::BTreeSet, fmt, sync::Arc};

use semloop_contracts::{Body, EntityId, Error, Result, ShapeKey, Unit};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::export::as_plan;
pub(crate) use self::{
    course::{Course, Key},
    draft::{Draft, Revision},
    ids::{Batch, Ids},
};
use crate::{
    actions,
    model::{Change, Entity, Model},
    request::Step,
};

/// What stands for an action in the step of an edit that was made in the host.
const OUTSIDE_EDIT: &str = "outside_edit";

/// An action's part in the recipe.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// It is run again when what it uses changes.
    Builds,
    /// It reads a file or runs code, so its result is kept. It is run again only if its own parameters change.
    Frozen,
    /// It sets all of the row of this table that its `name` gives.
    SetsRow(&'static str),
    /// It sets some fields of that row.
    AmendsRow(&'static str),
    RemovesRow(&'static str),
    /// It changes parameters or steps, and a rebuild follows.
    Revises,
    Unrecorded,
}

/// What a step is found by.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Link {
    /// An entity at the top of the model that holds nothing and is joined to nothing.
    Entity(EntityId),
    /// Any other. These bear on each other in too many ways to index; [`Course`] tells them apart.
    Structure,
    Parameter(String),
    Row(String, String),
    /// Geometry that no step can make again.
    Shape(ShapeKey),
}

impl Link {
    pub fn to(entity: &Entity) -> Self {
        let holds = matches!(entity.body, Body::Group | Body::Definition | Body::Instance(_));
        if holds || entity.parent.is_some() || entity.is_loose() { Self::Structure } else { Self::Entity(entity.id) }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Entity(id) => write!(f, "entity {id}"),
            Self::Structure => f.write_str("structure"),
            Self::Parameter(name) => write!(f, "parameter {name}"),
            Self::Row(table, name) => write!(f, "{table} {name}"),
            Self::Shape(key) => write!(f, "shape {}", key.0),
        }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RecipeStep {
    /// Steps run in this order. A number never goes to another step.
    pub number: u32,
    pub action: String,
    /// With their expressions, and with ids in place of names and labels.
    pub params: Value,
    /// The expectations that run again.
    #[serde(skip_serializing_if = "is_default")]
    pub expect: Value,
    #[serde(skip_serializing_if = "is_default")]
    pub within: Option<EntityId>,
    pub unit: Unit,
    #[serde(skip_serializing_if = "is_default")]
    pub suppressed: bool,
    /// A rebuild passed it over, since nothing is left of what it made. It must run if that comes back.
    #[serde(skip_serializing_if = "is_default")]
    pub stale: bool,
    pub links: BTreeSet<Link>,
    pub reads: BTreeSet<EntityId>,
    /// The entity whose geometry it replaces without using it.
    #[serde(skip_serializing_if = "is_default")]
    pub replaces: Option<EntityId>,
    #[serde(skip_serializing_if = "is_default")]
    pub ids: Ids,
    pub result: Vec<EntityId>,
    /// Each entity that it worked on, as it left it.
    pub outputs: Vec<(EntityId, Option<Arc<Entity>>)>,
}

impl RecipeStep {
    pub fn outside_edit(changes: &[Change]) -> Self {
        let sides = changes.iter().flat_map(|change| [&change.before, &change.after]).flatten();
        let outputs = changes.iter().map(|change| (change.id, change.after.clone())).collect();
        let links = sides.map(|entity| Link::to(entity)).collect();
        Self { action: OUTSIDE_EDIT.to_owned(), links, outputs, ..Self::default() }.with_shapes_linked()
    }

    /// Keeps a frozen step's geometry from being dropped.
    pub fn with_shapes_linked(mut self) -> Self {
        if self.role() == Role::Frozen {
            let keys: Vec<_> = self.entities().filter_map(|entity| Some(entity.shape()?.key)).collect();
            self.links.extend(keys.into_iter().map(Link::Shape));
        }
        self
    }

    pub fn is_outside_edit(&self) -> bool {
        self.action == OUTSIDE_EDIT
    }

    pub fn role(&self) -> Role {
        actions::all().iter().find(|action| action.name == self.action).map_or(Role::Frozen, |action| action.role)
    }

    pub fn sets_row(&self) -> bool {
        matches!(self.role(), Role::SetsRow(_) | Role::AmendsRow(_))
    }

    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        self.links.iter().filter_map(|link| if let Link::Parameter(name) = link { Some(name.as_str()) } else { None })
    }

    /// The entities that it leaves.
    pub fn entities(&self) -> impl Iterator<Item = &Arc<Entity>> {
        self.outputs.iter().filter_map(|(_, entity)| entity.as_ref())
    }

    pub fn touched(&self) -> impl Iterator<Item = EntityId> {
        self.outputs.iter().map(|(id, _)| *id).chain(self.reads.iter().copied())
    }

    /// Does to a model what the step did when it last ran.
    pub fn apply_to(&self, model: &mut Model) {
        self.outputs.iter().for_each(|(id, entity)| model.set(*id, entity.clone()));
    }

    pub fn to_step(&self) -> Result<Step> {
        let step = Step::new(&self.action, &mut self.params.clone(), &self.expect)?;
        Ok(Step { within: self.within.map(Into::into), unit: Some(self.unit.into()), ..step })
    }

    /// Names this step in an error.
    pub fn blame(&self, error: Error) -> Error {
        Error { recipe_step: Some(self.number), ..error.about(self) }
    }
}

impl fmt::Display for RecipeStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "recipe step {} ({})", self.number, self.action)
    }
}
