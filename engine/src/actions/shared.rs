//! What several actions use. None of these is an action.

pub mod blending;
pub mod datum;
pub mod definition;
pub mod figure;
pub mod import_document;
pub mod loose_edit;
pub mod maker;
pub mod nesting;
pub mod pattern;
pub mod placing;
pub mod plan;
pub mod profile;
pub mod reshaping;
pub mod sketching;
