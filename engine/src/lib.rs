//! The Semantic State Loop: guards, a native step, extraction, checks, then commit or verified rollback.
//!
//! An [`Engine`] joins one document to one [`Provider`](semloop_contracts::Provider). [`Engine::execute`] is the
//! only path that changes a model, and [`Engine::call`] does everything else.
//!
//! # Example
//!
//! ```
#![doc = include_str!("../examples/plate.rs")]
//! ```

pub mod actions;
pub mod calls;
pub mod capabilities;
mod engine;
pub mod expression;
mod files;
mod host;
pub mod model;
pub mod plan;
mod receipts;
pub mod recipe;
pub mod request;
pub mod rules;
pub mod scenery;
mod selector;
mod specimens;
pub mod store;
mod surfaces;
mod ticket;
mod transaction;
pub mod translation;
pub mod wording;
mod writer;

pub use engine::{Caller, Engine, Settings};
pub use files::{Root, is_user_file, journal_of, program_of};
pub use receipts::{Command, abridge};
