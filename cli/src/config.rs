use std::path::PathBuf;

use clap::{Args, ValueEnum};
use semloop_contracts::{ErrorKind, Result};
use serde_json::json;

use crate::{Succeeded, hosts::default_root, say};

#[derive(Clone, Copy, ValueEnum)]
enum Client {
    Generic,
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    Vscode,
    Gemini,
    Codex,
}

#[derive(Args)]
pub struct PrintConfig {
    /// Each client gets a document of its own, so that two never wait for each other
    #[arg(long, value_name = "NAME", default_value = "generic")]
    client: Client,
    /// The folder for the document and for files [default: a folder in your data directory]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
}

impl PrintConfig {
    pub fn execute(self) -> Result<Succeeded> {
        let failed = |error| ErrorKind::InvalidArgument.because(format!("a path cannot be worked out: {error}"));
        let program = std::env::current_exe().map_err(failed)?;
        let root = std::path::absolute(self.root.map_or_else(default_root, Ok)?).map_err(failed)?;
        let name = self.client.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
        let document = root.join(format!("{name}.semloop"));
        let command = json!(program.to_string_lossy());
        let args = json!(["serve", "--root", root.to_string_lossy(), "--doc", document.to_string_lossy()]);
        let usual = format!("{:#}", json!({"mcpServers": {"semloop": {"command": command, "args": args}}}));
        let (place, text) = match self.client {
            Client::Generic => ("your client's MCP settings", usual),
            Client::ClaudeDesktop => ("claude_desktop_config.json (Settings, Developer, Edit Config)", usual),
            Client::ClaudeCode => (".mcp.json in your project", usual),
            Client::Cursor => ("~/.cursor/mcp.json", usual),
            Client::Gemini => ("~/.gemini/settings.json", usual),
            Client::Vscode => {
                let server = json!({"type": "stdio", "command": command, "args": args});
                (".vscode/mcp.json", format!("{:#}", json!({"servers": {"semloop": server}})))
            }
            // JSON's strings and lists are also TOML's.
            Client::Codex => {
                ("~/.codex/config.toml", format!("[mcp_servers.semloop]\ncommand = {command}\nargs = {args}"))
            }
        };
        eprintln!("Add this to {place}, and restart the client:");
        say(text);
        Ok(true)
    }
}
