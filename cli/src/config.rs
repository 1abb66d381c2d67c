use std::path::PathBuf;

use clap::{Args, ValueEnum};
use semloop_contracts::{ErrorKind, Result};
use serde_json::{Value, json};

use crate::{
    Succeeded,
    hosts::{Name, Reached, default_root},
    listen::{Http, Listen},
    say,
    scripts::ScriptChoice,
    serve::Tools,
};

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
    /// On stdio each client gets a document of its own, so that two never wait for each other
    #[arg(long, value_name = "NAME", default_value = "generic")]
    client: Client,
    /// The folder for the document and for files [default: a folder in your data directory]
    #[arg(long, value_name = "DIR", conflicts_with = "http")]
    root: Option<PathBuf>,
    /// Which tools the server has
    #[arg(long, value_name = "SET", default_value = "default")]
    tools: Tools,
    /// The CAD host [default: builtin]
    #[arg(long, conflicts_with = "http")]
    provider: Option<Name>,
    /// Work in the running program
    #[arg(long, requires = "provider")]
    live: bool,
    #[command(flatten)]
    scripts: ScriptChoice,
    #[command(flatten)]
    listen: Listen,
}

impl PrintConfig {
    pub fn execute(self) -> Result<Succeeded> {
        let server = match self.listen.resolve(self.tools)? {
            Some(http) => {
                let server = self.client.over_http(&http)?;
                eprintln!(
                    "Start `semloop serve` with the same options for HTTP, tools and scripts, and leave it running."
                );
                server
            }
            None => self.on_stdio()?,
        };
        eprintln!("Add this to {}, and restart the client:", self.client.place());
        say(match self.client {
            Client::Codex => format!("[mcp_servers.semloop]\n{}", toml_pairs(&server).join("\n")),
            Client::Vscode => format!("{:#}", json!({"servers": {"semloop": server}})),
            _ => format!("{:#}", json!({"mcpServers": {"semloop": server}})),
        });
        Ok(true)
    }

    fn on_stdio(&self) -> Result<Value> {
        let failed = |error| ErrorKind::InvalidArgument.because(format!("a path cannot be worked out: {error}"));
        let program = std::env::current_exe().map_err(failed)?;
        let root = std::path::absolute(self.root.clone().map_or_else(default_root, Ok)?).map_err(failed)?;
        let name = self.client.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
        let provider = self.provider.map(|provider| provider.to_string());
        let suffix = provider.as_ref().map(|provider| format!("-{provider}")).unwrap_or_default();
        let document = root.join(format!("{name}{suffix}.semloop"));
        let [command, root, document] = [&program, &root, &document].map(|path| path.to_string_lossy());
        let mut args = vec!["serve", "--root", &root];
        match self.provider.map(|provider| provider.reach(self.live)).transpose()? {
            // The journal follows the document that is open in the program.
            Some(Reached::Live(_)) => args.push("--live"),
            _ => args.extend(["--doc", &document]),
        }
        args.extend(provider.iter().flat_map(|provider| ["--provider", provider]));
        args.extend(self.scripts.flag());
        if self.tools == Tools::Cdt {
            args.extend(["--tools", "cdt"]);
        }
        Ok(match self.client {
            Client::Vscode => json!({"type": "stdio", "command": command, "args": args}),
            _ => json!({"command": command, "args": args}),
        })
    }
}

impl Client {
    fn place(self) -> &'static str {
        match self {
            Self::Generic => "your client's MCP settings",
            Self::ClaudeDesktop => "claude_desktop_config.json (Settings, Developer, Edit Config)",
            Self::ClaudeCode => ".mcp.json in your project",
            Self::Cursor => "~/.cursor/mcp.json",
            Self::Vscode => ".vscode/mcp.json",
            Self::Gemini => "~/.gemini/settings.json",
            Self::Codex => "~/.codex/config.toml",
        }
    }

    fn over_http(self, http: &Http) -> Result<Value> {
        let url = http.url()?;
        let bearer = http.token.as_ref().map(|token| format!("Bearer {}", token.reveal()));
        let (mut server, headers) = match self {
            Self::Generic | Self::ClaudeCode | Self::Vscode => (json!({"type": "http", "url": url}), "headers"),
            Self::Cursor => (json!({"url": url}), "headers"),
            Self::Gemini => (json!({"httpUrl": url}), "headers"),
            Self::Codex => (json!({"url": url}), "http_headers"),
            Self::ClaudeDesktop => return Ok(through_relay(&url, bearer)),
        };
        if let Some(bearer) = bearer {
            server[headers] = json!({"Authorization": bearer});
        }
        Ok(server)
    }
}

/// For a client whose settings can only start programs. The token stays off the command line, which others can see.
fn through_relay(url: &str, bearer: Option<String>) -> Value {
    let mut args = vec!["-y", "mcp-remote", url, "--allow-http"];
    let Some(bearer) = bearer else { return json!({"command": "npx", "args": args}) };
    args.extend(["--header", "Authorization:${AUTHORIZATION}"]);
    json!({"command": "npx", "args": args, "env": {"AUTHORIZATION": bearer}})
}

/// JSON's strings and lists are also TOML's.
fn toml_pairs(table: &Value) -> Vec<String> {
    let pair = |(key, value): (&String, &Value)| match value {
        Value::Object(_) => format!("{key} = {{ {} }}", toml_pairs(value).join(", ")),
        _ => format!("{key} = {value}"),
    };
    table.as_object().into_iter().flatten().map(pair).collect()
}
