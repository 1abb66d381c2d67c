use std::{collections::BTreeMap, fmt, sync::Arc};

use glam::{DAffine3, DVec3};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Fingerprint, Measures, Native, ShapeKey};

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
    Face,
    Edge,
    Foreign,
    Sketch,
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
    /// A loose face's other side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub back_material: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub casts_no_shadows: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub receives_no_shadows: bool,
    /// What the engine notes about an entity, such as the asset that a definition came from.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub attributes: BTreeMap<String, String>,
}

/// A flat face that belongs to no solid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LooseFace {
    /// The outline, anticlockwise as seen from the front, then any holes, clockwise.
    #[schemars(with = "Vec<Vec<[f64; 3]>>")]
    pub loops: Vec<Vec<DVec3>>,
    /// The edges along its loops, in the same order.
    pub edges: Vec<EntityId>,
}

impl LooseFace {
    fn area_vector(&self) -> DVec3 {
        let fan = |points: &Vec<DVec3>| -> DVec3 {
            points.windows(2).map(|pair| (pair[0] - points[0]).cross(pair[1] - points[0])).sum()
        };
        self.loops.iter().map(fan).sum::<DVec3>() / 2.0
    }

    pub fn normal(&self) -> DVec3 {
        self.area_vector().normalize_or_zero()
    }

    pub fn area(&self) -> f64 {
        self.area_vector().length()
    }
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
pub enum Body {
    /// A solid or an open mesh. Copies share one shape.
    Shape(PlacedShape),
    /// A frame for the entities whose parent it is.
    Group,
    /// A parent whose children appear only where it is instanced.
    Definition,
    /// One appearance of a definition.
    Instance(EntityId),
    /// Loose geometry lies in its parent's frame, and has the identity as its placement.
    Face(LooseFace),
    Edge(#[schemars(with = "[[f64; 3]; 2]")] [DVec3; 2]),
    /// An object of the host's own that has no usable shape.
    Foreign,
    /// Curves and constraints in the XY plane of its placement, as text that a host keeps and never reads.
    Sketch(Arc<str>),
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub native: Option<Box<Native>>,
}

impl EntityFacts {
    pub fn kind(&self) -> Kind {
        match &self.body {
            Body::Shape(shape) if shape.defect.is_none() => Kind::Solid,
            Body::Shape(_) => Kind::Mesh,
            Body::Group => Kind::Group,
            Body::Definition => Kind::Definition,
            Body::Instance(_) => Kind::Instance,
            Body::Face(_) => Kind::Face,
            Body::Edge(_) => Kind::Edge,
            Body::Foreign => Kind::Foreign,
            Body::Sketch(_) => Kind::Sketch,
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

    pub fn is_loose(&self) -> bool {
        matches!(self.body, Body::Face(_) | Body::Edge(_))
    }

    /// The corners of a loose face, or the ends of an edge.
    pub fn loose_points(&self) -> Vec<DVec3> {
        match &self.body {
            Body::Face(face) => face.loops.concat(),
            Body::Edge(ends) => ends.to_vec(),
            _ => Vec::new(),
        }
    }

    /// Whether a real entity can have these facts.
    pub fn is_possible(&self) -> bool {
        self.placement.is_finite()
            && self.parent != Some(self.id)
            && (self.body != Body::Foreign || self.native.is_some())
            && self.loose_points().iter().all(|point| point.is_finite())
            && !matches!(&self.body, Body::Face(face) if face.loops.is_empty() || face.loops.iter().any(|it| it.len() < 3))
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
            && self.native == other.native
            && (self.id, self.parent, &self.properties) == (other.id, other.parent, &other.properties)
            && self.placement.translation.abs_diff_eq(other.placement.translation, tolerance)
            && self.placement.matrix3.abs_diff_eq(other.placement.matrix3, tolerance / span)
    }

    /// The value for `if_match`. It leaves out the id, how the shape is stored, and how exactly it was measured.
    pub fn fingerprint(&self) -> Fingerprint {
        let shape = self.shape().map(|PlacedShape { layout, measures, .. }| {
            (layout, measures.volume, measures.area, measures.solids, measures.bounds.min, measures.bounds.max)
        });
        let other = shape.is_none().then_some(&self.body);
        let own =
            Fingerprint::of("entity", &(self.kind(), self.parent, self.placement, &self.properties, shape, other));
        self.native.as_ref().map_or(own, |native| Fingerprint::of("native entity", &(own, native)))
    }
}

impl fmt::Display for EntityFacts {
    /// How messages name an entity.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.properties.name {
            Some(name) => write!(f, "{name:?} (id {})", self.id),
            None => write!(f, "{} {}", self.kind(), self.id),
        }
    }
}
