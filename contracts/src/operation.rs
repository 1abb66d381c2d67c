use std::{fmt, sync::Arc};

use glam::DAffine3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{EntityFacts, EntityId, ExactShape, Feature, Properties, Solid};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BooleanOp {
    Union,
    Difference,
    Intersect,
}

impl fmt::Display for BooleanOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a host is asked to do. The engine lowers every action to these, and gives out the ids.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum HostOp {
    /// A new top-level entity. `solid` is in the entity's own frame.
    Create {
        id: EntityId,
        solid: Solid,
        #[schemars(with = "[f64; 12]")]
        placement: DAffine3,
        properties: Properties,
    },
    /// A new top-level entity, from a part that [`crate::Provider::read_file`] gave.
    Import {
        id: EntityId,
        shape: Arc<ExactShape>,
        #[schemars(with = "[f64; 12]")]
        placement: DAffine3,
        properties: Properties,
    },
    /// Combines `target` with the union of `tools`, which are in its parent's frame. Its placement stays.
    Combine {
        target: EntityId,
        operation: BooleanOp,
        tools: Vec<Solid>,
    },
    /// Combines `target` with a sibling, which is left as it is.
    CombineWith {
        target: EntityId,
        operation: BooleanOp,
        tool: EntityId,
    },
    /// Changes a solid's edges or faces. Its placement stays.
    Reshape {
        target: EntityId,
        feature: Feature,
    },
    /// Sets the placement outright.
    Place {
        id: EntityId,
        #[schemars(with = "[f64; 12]")]
        placement: DAffine3,
    },
    /// A new sibling of `source` with the same body and properties.
    Copy {
        source: EntityId,
        id: EntityId,
        #[schemars(with = "[f64; 12]")]
        placement: DAffine3,
    },
    SetProperties {
        id: EntityId,
        properties: Properties,
    },
    Delete {
        id: EntityId,
    },
    /// Creates or replaces an entity that has no shape: a group, a definition, an instance, a face, an edge or a sketch.
    Put {
        facts: Box<EntityFacts>,
    },
    /// Moves an entity into a group or definition, or to the top.
    Reparent {
        id: EntityId,
        parent: Option<EntityId>,
        #[schemars(with = "[f64; 12]")]
        placement: DAffine3,
    },
    /// Creates or replaces an entity so that it has these facts again. Its shape is in the document.
    Restore {
        facts: Box<EntityFacts>,
    },
}

macro_rules! op_kinds {
    ($($(#[$doc:meta])* $kind:ident,)*) => {
        /// What a provider declares that it can do: an operation, or a kind of solid.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum OpKind {
            $($(#[$doc])* $kind,)*
        }

        impl OpKind {
            pub const ALL: [Self; [$(OpKind::$kind),*].len()] = [$(Self::$kind),*];
        }
    };
}

op_kinds! {
    Box,
    Cylinder,
    Cone,
    Sphere,
    Torus,
    Extrusion,
    Revolution,
    Mesh,
    Combine,
    Place,
    Copy,
    SetProperties,
    Delete,
    Restore,
    /// Groups, definitions, instances and sketches.
    Nest,
    /// Loose faces and edges.
    Loose,
    Sweep,
    Loft,
    Fillet,
    Chamfer,
    Shell,
    Draft,
    OffsetFaces,
    DeleteFaces,
}

impl OpKind {
    fn of(solid: &Solid) -> Self {
        match solid {
            Solid::Box { .. } => Self::Box,
            Solid::Cylinder { .. } => Self::Cylinder,
            Solid::Cone { .. } => Self::Cone,
            Solid::Sphere { .. } => Self::Sphere,
            Solid::Torus { .. } => Self::Torus,
            Solid::Extrusion { .. } => Self::Extrusion,
            Solid::Revolution { .. } => Self::Revolution,
            Solid::Sweep { .. } => Self::Sweep,
            Solid::Loft { .. } => Self::Loft,
            Solid::Mesh { .. } => Self::Mesh,
        }
    }
}

impl fmt::Display for OpKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl HostOp {
    /// What gives an entity these facts again or, without any, removes it.
    pub fn restoring(id: EntityId, facts: Option<EntityFacts>) -> Self {
        facts.map_or(Self::Delete { id }, |facts| Self::Restore { facts: Box::new(facts) })
    }

    /// What a provider must have declared to be given this operation.
    pub fn needs(&self) -> Vec<OpKind> {
        match self {
            Self::Create { solid, .. } => vec![OpKind::of(solid)],
            Self::Combine { tools, .. } => tools.iter().map(OpKind::of).chain([OpKind::Combine]).collect(),
            Self::CombineWith { .. } => vec![OpKind::Combine],
            // The provider declared the format that it read the part from.
            Self::Import { .. } => Vec::new(),
            Self::Reshape { feature, .. } => vec![match feature {
                Feature::Fillet { .. } => OpKind::Fillet,
                Feature::Chamfer { .. } => OpKind::Chamfer,
                Feature::Shell { .. } => OpKind::Shell,
                Feature::Draft { .. } => OpKind::Draft,
                Feature::OffsetFaces { .. } => OpKind::OffsetFaces,
                Feature::DeleteFaces { .. } => OpKind::DeleteFaces,
            }],
            Self::Place { .. } => vec![OpKind::Place],
            Self::Copy { .. } => vec![OpKind::Copy],
            Self::SetProperties { .. } => vec![OpKind::SetProperties],
            Self::Delete { .. } => vec![OpKind::Delete],
            Self::Put { facts } if facts.is_loose() => vec![OpKind::Loose],
            Self::Put { .. } | Self::Reparent { .. } => vec![OpKind::Nest],
            Self::Restore { .. } => vec![OpKind::Restore],
        }
    }

    /// The one entity that this operation may create, change or delete.
    pub fn subject(&self) -> EntityId {
        match self {
            Self::Create { id, .. }
            | Self::Import { id, .. }
            | Self::Place { id, .. }
            | Self::Copy { id, .. }
            | Self::SetProperties { id, .. }
            | Self::Reparent { id, .. }
            | Self::Delete { id }
            | Self::Reshape { target: id, .. }
            | Self::Combine { target: id, .. }
            | Self::CombineWith { target: id, .. } => *id,
            Self::Put { facts } | Self::Restore { facts } => facts.id,
        }
    }
}
