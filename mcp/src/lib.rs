//! The MCP tools: a thin edge over the engine.

mod cdt;
mod http;
mod manual;
mod message;
mod pulse;
mod server;
mod session;
mod stdio;
mod tool_set;
mod tools;

pub use cdt::CdtTools;
pub use http::{Barred, Gate, Site, Token, serve_http, serve_site};
pub use session::{Opener, Session};
pub use stdio::serve_stdio;
pub use tool_set::{Listing, Manual, Outcome, Reply, ToolSet};
pub use tools::{DefaultTools, Tool, tools};
