//! The actions. Each has one file, with its parameters, units, lowering, own checks and example.

mod blending;
mod boolean_operation;
mod chamfer;
mod copy_entity;
mod create_arc;
mod create_box;
mod create_circle;
mod create_component;
mod create_cone;
mod create_cylinder;
mod create_edge;
mod create_face;
mod create_faces;
mod create_mesh;
mod create_polygon;
mod create_polyline;
mod create_rectangle;
mod create_scene;
mod create_sketch;
mod create_sphere;
mod create_torus;
mod datum;
mod delete_entity;
mod delete_faces;
mod delete_topology;
mod draft;
mod edit_sketch;
mod edit_step;
mod erase_degenerate;
mod extrude;
mod extrude_face;
mod figure;
mod fillet;
mod group_entities;
mod hole;
pub(crate) mod import_document;
mod import_file;
mod linear_array;
mod loft;
mod loose_edit;
mod make_unique;
mod maker;
mod mirror_entity;
mod mirror_join;
mod move_entity;
mod nesting;
mod offset_faces;
mod pattern;
mod place_asset;
mod place_instance;
mod place_part;
mod placing;
mod profile;
mod push_pull;
mod radial_array;
mod remove_material;
mod remove_parameter;
mod remove_rule;
mod remove_scene;
mod remove_tag;
mod replace_part;
mod replay;
mod reshaping;
mod restore;
mod reverse_face;
mod revolve;
mod rib;
mod rotate_entity;
mod run_script;
mod scale_entity;
mod screw;
mod set_camera;
mod set_material;
mod set_parameter;
mod set_properties;
mod set_rule;
mod set_tag;
mod shell;
mod sketching;
mod split;
mod sweep;
mod sweep_face;
mod to_faces;
mod to_solid;
mod transform_entity;
mod ungroup;

use std::sync::LazyLock;

use schemars::JsonSchema;
use semloop_contracts::{Descriptor, EntityId, Error, ErrorKind, HostOp, OpKind, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    capabilities::Effect,
    model::{Camera, Tables},
    recipe::Role,
    request::{self, schema},
    store::Snapshot,
    transaction::{Part, Scope},
    wording,
};

macro_rules! actions {
    ($($file:ident::$action:ident,)*) => {
        /// Every action, in the order that `help` lists them.
        pub fn all() -> &'static [Definition] {
            static ALL: LazyLock<Vec<Definition>> =
                LazyLock::new(|| vec![$(Definition::of::<$file::$action>(stringify!($file)),)*]);
            &ALL
        }
    };
}

actions! {
    create_box::CreateBox,
    create_cylinder::CreateCylinder,
    create_cone::CreateCone,
    create_sphere::CreateSphere,
    create_torus::CreateTorus,
    create_mesh::CreateMesh,
    create_sketch::CreateSketch,
    edit_sketch::EditSketch,
    extrude::Extrude,
    revolve::Revolve,
    sweep::Sweep,
    loft::Loft,
    hole::Hole,
    boolean_operation::BooleanOperation,
    fillet::Fillet,
    chamfer::Chamfer,
    shell::Shell,
    draft::Draft,
    offset_faces::OffsetFaces,
    delete_faces::DeleteFaces,
    rib::Rib,
    split::Split,
    mirror_join::MirrorJoin,
    move_entity::MoveEntity,
    rotate_entity::RotateEntity,
    scale_entity::ScaleEntity,
    mirror_entity::MirrorEntity,
    transform_entity::TransformEntity,
    copy_entity::CopyEntity,
    linear_array::LinearArray,
    radial_array::RadialArray,
    group_entities::GroupEntities,
    ungroup::Ungroup,
    create_component::CreateComponent,
    place_instance::PlaceInstance,
    make_unique::MakeUnique,
    create_edge::CreateEdge,
    create_face::CreateFace,
    create_polyline::CreatePolyline,
    create_rectangle::CreateRectangle,
    create_polygon::CreatePolygon,
    create_circle::CreateCircle,
    create_arc::CreateArc,
    create_faces::CreateFaces,
    extrude_face::ExtrudeFace,
    sweep_face::SweepFace,
    push_pull::PushPull,
    delete_topology::DeleteTopology,
    reverse_face::ReverseFace,
    erase_degenerate::EraseDegenerate,
    to_solid::ToSolid,
    to_faces::ToFaces,
    set_properties::SetProperties,
    delete_entity::DeleteEntity,
    import_file::ImportFile,
    place_asset::PlaceAsset,
    run_script::RunScript,
    set_tag::SetTag,
    remove_tag::RemoveTag,
    set_material::SetMaterial,
    remove_material::RemoveMaterial,
    set_camera::SetCamera,
    create_scene::CreateScene,
    remove_scene::RemoveScene,
    set_parameter::SetParameter,
    remove_parameter::RemoveParameter,
    edit_step::EditStep,
    replace_part::ReplacePart,
    place_part::PlacePart,
    replay::Replay,
    set_rule::SetRule,
    remove_rule::RemoveRule,
    restore::Restore,
}

/// An action's parameters. Their doc comments are its help text, and its file's name is its name.
pub(crate) trait Action: DeserializeOwned + JsonSchema + Send + 'static {
    const EFFECT: Effect;
    /// What a provider must declare to offer this action.
    const NEEDS: &'static [OpKind];
    /// Whether it runs the caller's code, which the owner must allow.
    const RUNS_CODE: bool = false;
    const ROLE: Role = Role::Builds;

    /// Steps that work in an empty document, and end with this action.
    fn example() -> Value;

    fn plan(self, scope: &mut Scope) -> Result<Plan>;
}

/// An action's own check of its effect, on top of those that every host operation gets.
pub(crate) type OwnCheck = Box<dyn FnOnce(&mut Scope) -> Result<()>>;

pub(crate) type Sequel = Box<dyn FnOnce(&mut Scope) -> Result<Plan>>;

/// Work that consists of other steps.
pub(crate) enum Inner {
    Part(Box<Part>),
    Replay(Box<Snapshot>),
}

/// An action, lowered. Its reach is the subjects of its operations: nothing else may change.
#[derive(Default)]
pub(crate) struct Plan {
    pub operations: Vec<HostOp>,
    /// What `expect` and `as` are about.
    pub result: Vec<EntityId>,
    pub tables: Option<Tables>,
    pub camera: Option<Camera>,
    /// The files of the textures that are new in `tables`.
    pub images: Vec<Vec<u8>>,
    pub check: Option<OwnCheck>,
    /// Done after `operations`, and before `then`.
    pub inner: Option<Inner>,
    /// More of the same step, planned once this much has been applied and checked. The last part's `result` counts.
    pub then: Option<Sequel>,
    /// Whether it returns to an earlier state, of which locks and counts of solids are a part.
    pub rewinds: bool,
    /// Whether all that it does is to give the host's own parameters the values in `tables`.
    pub recomputes: bool,
}

impl Plan {
    pub fn followed_by(self, sequel: impl FnOnce(&mut Scope) -> Result<Plan> + 'static) -> Self {
        debug_assert!(self.then.is_none());
        Self { then: Some(Box::new(sequel)), ..self }
    }
}

impl From<HostOp> for Plan {
    fn from(operation: HostOp) -> Self {
        Self { result: vec![operation.subject()], operations: vec![operation], ..Self::default() }
    }
}

/// An [`Action`] with its type erased.
pub(crate) trait Lower: Send {
    fn lower(self: Box<Self>, scope: &mut Scope) -> Result<Plan>;
}

impl<A: Action> Lower for A {
    fn lower(self: Box<Self>, scope: &mut Scope) -> Result<Plan> {
        self.plan(scope)
    }
}

type Decoder = fn(&Value) -> Result<Box<dyn Lower>>;

/// A row of the action table.
pub struct Definition {
    pub name: &'static str,
    pub effect: Effect,
    pub needs: &'static [OpKind],
    pub runs_code: bool,
    pub example: fn() -> Value,
    pub(crate) role: Role,
    /// As it is published, and with the marks that decoding needs.
    schemas: [LazyLock<Value>; 2],
    decoder: Decoder,
}

impl Definition {
    fn of<A: Action>(name: &'static str) -> Self {
        Self {
            name,
            effect: A::EFFECT,
            needs: A::NEEDS,
            runs_code: A::RUNS_CODE,
            example: A::example,
            role: A::ROLE,
            schemas: [LazyLock::new(schema::schema_of::<A>), LazyLock::new(schema::marked_schema_of::<A>)],
            decoder: |params| Ok(Box::new(request::decode_plain::<A>(params, "params")?)),
        }
    }

    pub fn schema(&self) -> &Value {
        &self.schemas[0]
    }

    pub(crate) fn marked_schema(&self) -> &Value {
        &self.schemas[1]
    }

    /// Takes parameters in their plain form, without expressions.
    pub(crate) fn decode(&self, params: &Value) -> Result<Box<dyn Lower>> {
        (self.decoder)(params).map_err(|error| error.about(self.name))
    }

    /// The first thing that this action needs and the provider lacks.
    pub fn missing_on(&self, descriptor: &Descriptor) -> Option<OpKind> {
        self.needs.iter().copied().find(|kind| !descriptor.operations.contains(kind))
    }

    pub fn is_offered(&self, descriptor: &Descriptor, allows_scripts: bool) -> bool {
        self.missing_on(descriptor).is_none() && (allows_scripts || !self.runs_code)
    }

    pub(crate) fn require(&self, descriptor: &Descriptor, allows_scripts: bool) -> Result<()> {
        if self.runs_code && !allows_scripts {
            return Err(run_script::scripts_are_off());
        }
        self.missing_on(descriptor).map_or(Ok(()), |kind| Err(unsupported(descriptor, kind).about(self.name)))
    }
}

pub(crate) fn unsupported(descriptor: &Descriptor, kind: OpKind) -> Error {
    ErrorKind::UnsupportedGeometryAction
        .because(format!("the provider `{}` has no `{kind}` operation", descriptor.name))
        .with_hint("The `builtin` provider has it. `help` lists what this one can do.")
}

pub fn find(name: &str) -> Result<&'static Definition> {
    let names = || all().iter().map(|action| action.name);
    all().iter().find(|action| action.name == name).ok_or_else(|| {
        let guess = wording::did_you_mean(name, names());
        ErrorKind::UnsupportedGeometryAction
            .because(format!("there is no action `{}`{guess}", wording::excerpt(name, 80)))
            .with_hint(format!("The actions are: {}.", wording::list(names(), usize::from(u8::MAX))))
    })
}
