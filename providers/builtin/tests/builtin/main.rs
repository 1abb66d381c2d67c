//! The provider as the engine uses it. Expected figures are closed forms.

mod curved;
mod faces;
mod features;
mod flush;
mod lattice;
mod meshes;
mod parts;
mod state;
mod support;
