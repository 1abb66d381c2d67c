//! The built-in kernel: faceted solids on manifold-rust, guarded so that rounding gives no wrong shape.
//!
//! `docs/builtin.md` describes its behaviour.

mod ball;
mod batch;
mod boolean;
mod crossing;
mod curved;
mod faces;
mod import;
mod job;
mod kernel;
mod known_surfaces;
mod measure;
mod modelling;
mod nudge;
mod planes;
mod provider;
mod refine;
mod reshape;
mod soundness;
mod stock;
mod surface;
mod topology;
mod tree;
mod triangle;

pub use provider::Builtin;

/// The kernel without its entities, for hosts that hold triangles and nothing more.
pub mod shapes {
    pub use crate::{
        job::token_for,
        known_surfaces::with_surfaces,
        modelling::{Target, create},
        stock::Gauge,
    };
}
