//! The MCP tools: a thin edge over the engine.

mod server;
mod session;
mod stdio;
mod tools;

pub use server::serve_stdio;
pub use session::{Opener, Session};
pub use tools::{Outcome, Tool, tools};
