//! The 68 tools: what tools.txt says of each, and what runs it.

use std::sync::LazyLock;

use serde_json::Value;

use super::{
    Request,
    actions::assigning::PAINTABLE,
    convenience::{self, Convenience},
    failure::Result,
    files, legacy,
    operation::Style,
    params::Params,
    queries, reconcile,
    signature::Signature,
    system,
    view::{CONTAINERS, View},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Provider,
    Read,
    Query,
    Strict,
    Alias,
    SideEffect,
    Legacy,
}

pub type Answer = fn(&Request) -> Result<Value>;
pub type Question = fn(&Request, Params, &View) -> Result<Value>;

#[derive(Clone, Copy)]
pub enum Run {
    Plain(Answer),
    Query(Question),
    /// With the key of its result that says it was done, and the name of that check.
    SideEffect([&'static str; 2], Answer),
    Mutation(Style),
}

pub struct Tool {
    pub name: &'static str,
    pub class: Class,
    pub signature: Signature,
    pub description: &'static str,
    /// The fields of its third line in tools.txt.
    pub traits: [&'static str; 7],
    pub run: Run,
}

const fn sends(action: &'static str) -> Run {
    Run::Mutation(Style::Convenience(Convenience { action, reads: None, params: convenience::as_given }))
}

const fn reads_then_sends(action: &'static str, types: &'static [&'static str]) -> Run {
    Run::Mutation(Style::Convenience(Convenience { action, reads: Some(types), params: convenience::as_given }))
}

const fn relative(params: convenience::Rewrite) -> Run {
    Run::Mutation(Style::Convenience(Convenience { action: "transform_entity", reads: Some(CONTAINERS), params }))
}

const fn old(plan: super::actions::Planner) -> Run {
    Run::Mutation(Style::Legacy(plan))
}

/// A tool that is not here sends the action of its own name.
const RUNS: &[(&str, Run)] = &[
    ("help", Run::Plain(system::help)),
    ("system_status", Run::Plain(system::status)),
    ("system_capabilities", Run::Plain(system::capabilities)),
    ("document_info", Run::Plain(queries::document_info)),
    ("object_list", Run::Plain(queries::object_list)),
    ("object_get", Run::Plain(queries::object_get)),
    ("execute_geometry", Run::Mutation(Style::Direct)),
    ("reconcile_operation", Run::Plain(reconcile::reconcile)),
    ("get_entity_state", Run::Query(queries::entity_state)),
    ("move_entity", relative(convenience::moved)),
    ("rotate_entity", relative(convenience::rotated)),
    ("scale_entity", relative(convenience::scaled)),
    ("mirror_entity", relative(convenience::mirrored)),
    ("object_move", relative(convenience::moved)),
    ("object_rotate", relative(convenience::rotated)),
    ("object_scale", relative(convenience::scaled)),
    ("copy_entity", reads_then_sends("copy_entity", CONTAINERS)),
    ("linear_array", reads_then_sends("linear_array", CONTAINERS)),
    ("radial_array", reads_then_sends("radial_array", CONTAINERS)),
    ("tag_assign", reads_then_sends("tag_assign", CONTAINERS)),
    ("material_assign", reads_then_sends("material_assign", PAINTABLE)),
    ("repair_reverse_face", reads_then_sends("repair_reverse_face", &["Face"])),
    ("repair_erase_degenerate", reads_then_sends("repair_erase_degenerate", &["Edge"])),
    ("create_group", sends("group_entities")),
    ("camera_set", Run::Mutation(Style::Convenience(convenience::CAMERA))),
    ("measure_distance", Run::Query(queries::distance)),
    ("query_overlap", Run::Query(queries::overlap)),
    ("query_topology", Run::Query(queries::topology)),
    ("definition_info", Run::Query(queries::definition)),
    ("integrity_report", Run::Query(queries::integrity)),
    ("material_info", Run::Query(|_, params, view| view.material_state(&params.name("material")?))),
    ("camera_get", Run::Query(|_, _, view| Ok(view.camera_state()))),
    ("scene_list", Run::Query(queries::scenes)),
    ("asset_list", Run::Query(files::assets)),
    ("texture_list", Run::Query(files::textures)),
    ("model_list", Run::Query(files::models)),
    ("artifact_verify", Run::Query(files::verify)),
    ("model_save", Run::SideEffect(["saved", "file_saved"], files::save)),
    ("model_save_as", Run::SideEffect(["saved", "file_saved"], files::save_as)),
    ("model_open", Run::SideEffect(["opened", "file_opened"], files::open)),
    ("model_export", Run::SideEffect(["exported", "file_exported"], files::export)),
    ("artifact_seal", Run::SideEffect(["sealed", "artifact_sealed"], files::seal)),
    ("selection_by_ids", Run::Plain(legacy::select)),
    ("selection_clear", Run::Plain(legacy::clear_selection)),
    ("create_edge", old(legacy::create_edge)),
    ("create_face", old(legacy::create_face)),
    ("object_delete", old(legacy::delete)),
    ("push_pull_face", old(legacy::push_pull)),
    ("component_create_box", old(legacy::create_box)),
    ("tag_create", old(legacy::create_tag)),
    ("material_create", old(legacy::create_material)),
];

const CLASSES: [(&str, Class); 7] = [
    ("P", Class::Provider),
    ("I", Class::Read),
    ("Q", Class::Query),
    ("S", Class::Strict),
    ("A", Class::Alias),
    ("X", Class::SideEffect),
    ("L", Class::Legacy),
];

fn fields<const N: usize>(line: &'static str) -> [&'static str; N] {
    let mut fields = line.split('|').map(str::trim);
    std::array::from_fn(|_| fields.next().unwrap_or_default())
}

pub fn tools() -> &'static [Tool] {
    static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
        let lines = include_str!("tools.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        let tool = |&[head, description, traits]: &[&'static str; 3]| {
            let [name, class, arguments] = fields(head);
            let (_, class) = *CLASSES.iter().find(|(mark, _)| *mark == class).expect("tools.txt has known classes");
            let run = RUNS.iter().find(|(tool, _)| *tool == name).map_or(sends(name), |(_, run)| *run);
            Tool { name, class, signature: Signature::parse(arguments), description, traits: fields(traits), run }
        };
        Vec::from_iter(lines).as_chunks().0.iter().map(tool).collect()
    });
    &TOOLS
}
