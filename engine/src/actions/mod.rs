//! The actions. Each has one file, with its parameters, units, lowering, own checks and example.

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
mod delete_entity;
mod delete_faces;
mod delete_topology;
mod draft;
mod edit_sketch;
mod edit_step;
mod erase_degenerate;
mod extrude;
mod extrude_face;
mod fillet;
mod group_entities;
mod hole;
mod import_file;
mod linear_array;
mod loft;
mod make_unique;
mod mirror_entity;
mod mirror_join;
mod move_entity;
mod offset_faces;
mod place_asset;
mod place_instance;
mod place_part;
mod push_pull;
mod radial_array;
mod remove_material;
mod remove_parameter;
mod remove_rule;
mod remove_scene;
mod remove_tag;
mod replace_part;
mod replay;
mod restore;
mod reverse_face;
mod revolve;
mod rib;
mod rotate_entity;
mod run_script;
mod scale_entity;
mod set_camera;
mod set_material;
mod set_parameter;
mod set_properties;
mod set_rule;
mod set_tag;
mod shared;
mod shell;
mod split;
mod sweep;
mod sweep_face;
mod to_faces;
mod to_solid;
mod transform_entity;
mod ungroup;

use std::sync::LazyLock;

use semloop_contracts::{ErrorKind, Result};

pub use self::shared::definition::Definition;
use self::shared::{
    blending, datum, figure, loose_edit, maker, nesting, pattern, placing, profile, reshaping, sketching,
};
pub(crate) use self::shared::{
    definition::{Action, Lower, unsupported},
    import_document,
    pattern::Pattern,
    plan::{Inner, Plan},
};
use crate::{capabilities::Effect, wording};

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

pub fn find(name: &str) -> Result<&'static Definition> {
    let names = || all().iter().map(|action| action.name);
    all().iter().find(|action| action.name == name).ok_or_else(|| {
        let guess = wording::did_you_mean(name, names());
        ErrorKind::UnsupportedGeometryAction
            .because(format!("there is no action `{}`{guess}", wording::excerpt(name, 80)))
            .with_hint(format!("The actions are: {}.", wording::list(names(), usize::from(u8::MAX))))
    })
}
