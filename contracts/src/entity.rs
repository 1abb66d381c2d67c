use std::fmt;

use glam::DAffine3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Fingerprint, Measures, ShapeKey};

/// The engine's name for an entity. Once committed, it never goes to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct EntityId(pub u32);

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Solid,
    Mesh,
    Group,
    Definition,
    Instance,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Properties {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub material: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub locked: bool,
}

/// An entity's geometry: which shape, and its figures under the entity's placement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlacedShape {
    /// Where the geometry is stored. It depends on triangle order, so it is in no entity's fingerprint.
    pub key: ShapeKey,
    /// [`crate::Mesh::layout`] of the shape.
    pub layout: Fingerprint,
    pub measures: Measures,
    /// Why this is a mesh and not a solid. Present exactly when there is no volume.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub defect: Option<String>,
}

/// What an entity is made of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "nearly every entity is a shape")]
pub enum Body {
    /// A solid or an open mesh. Copies share one shape.
    Shape(PlacedShape),
    /// A frame for the entities whose parent it is.
    Group,
    /// A parent whose children appear only where it is instanced.
    Definition,
    /// One appearance of a definition.
    Instance(EntityId),
}

/// All that a host reports about one entity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EntityFacts {
    pub id: EntityId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<EntityId>,
    /// From the entity's own frame to its parent's.
    #[schemars(with = "[f64; 12]")]
    pub placement: DAffine3,
    pub properties: Properties,
    pub body: Body,
}

impl EntityFacts {
    pub fn kind(&self) -> Kind {
        match &self.body {
            Body::Shape(shape) if shape.defect.is_none() => Kind::Solid,
            Body::Shape(_) => Kind::Mesh,
            Body::Group => Kind::Group,
            Body::Definition => Kind::Definition,
            Body::Instance(_) => Kind::Instance,
        }
    }

    pub fn shape(&self) -> Option<&PlacedShape> {
        match &self.body {
            Body::Shape(shape) => Some(shape),
            _ => None,
        }
    }

    pub fn measures(&self) -> Option<&Measures> {
        self.shape().map(|shape| &shape.measures)
    }

    /// Whether a real entity can have these facts.
    pub fn is_possible(&self) -> bool {
        self.placement.is_finite()
            && self.parent != Some(self.id)
            && self.shape().is_none_or(|shape| {
                shape.measures.is_possible() && shape.defect.is_some() == shape.measures.volume.is_none()
            })
    }

    /// Whether a second reading shows the same entity, allowing the host to drift by `tolerance` millimetres.
    pub fn agrees_with(&self, other: &Self, tolerance: f64) -> bool {
        let bodies_agree = match (&self.body, &other.body) {
            (Body::Shape(one), Body::Shape(two)) => {
                one.layout == two.layout && one.measures.agrees_with(&two.measures, tolerance)
            }
            (one, two) => one == two,
        };
        let span = self.measures().map_or(1.0, |measures| measures.bounds.size().length().max(1.0));
        bodies_agree
            && (self.id, self.parent, &self.properties) == (other.id, other.parent, &other.properties)
            && self.placement.translation.abs_diff_eq(other.placement.translation, tolerance)
            && self.placement.matrix3.abs_diff_eq(other.placement.matrix3, tolerance / span)
    }

    /// The value for `if_match`. It leaves out the id, how the shape is stored, and how exactly it was measured.
    pub fn fingerprint(&self) -> Fingerprint {
        let shape = self.shape().map(|PlacedShape { layout, measures, .. }| {
            (layout, measures.volume, measures.area, measures.solids, measures.bounds.min, measures.bounds.max)
        });
        let definition = if let Body::Instance(definition) = self.body { Some(definition) } else { None };
        Fingerprint::of("entity", &(self.kind(), self.parent, self.placement, &self.properties, shape, definition))
    }
}

impl fmt::Display for EntityFacts {
    /// How messages name an entity.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.properties.name {
            Some(name) => write!(f, "{name:?} (id {})", self.id),
            None => write!(f, "entity {}", self.id),
        }
    }
}
