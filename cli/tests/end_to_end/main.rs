//! The real binary, as its users meet it.

mod assets;
mod command_line;
mod damage;
mod documents;
mod files;
mod fuzz;
mod history;
mod limits;
mod manual;
mod marked_pictures;
mod meshes;
mod owner_rules;
mod parameters;
mod pictures;
mod protocol;
mod reply_sizes;
mod round_trips;
mod rules;
mod saved_forms;
mod stored_document;
#[path = "../support/mod.rs"]
mod support;
mod textures;
