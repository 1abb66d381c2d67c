use std::{path::PathBuf, sync::Arc};

use clap::{Args, ValueEnum};
use semloop_contracts::Result;
use semloop_engine::{Root, Settings, rules::OwnerRules};
use semloop_mcp::{CdtTools, DefaultTools, Session, ToolSet};

use crate::{
    Succeeded,
    hosts::{HostChoice, default_root},
    listen::Listen,
    scripts::ScriptChoice,
};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Tools {
    /// semloop's own
    Default,
    /// CDT-SketchUp's, for programs that were written against it
    Cdt,
}

#[derive(Args)]
pub struct Serve {
    /// A .semloop document or a .FCStd, .blend or .skp file, created if it is missing [default: one in the root]
    #[arg(long, value_name = "FILE")]
    doc: Option<PathBuf>,
    /// The only folder in which tools read and write files [default: a folder in your data directory]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Rules that every transaction must keep, and that no tool can remove
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// Which tools to serve
    #[arg(long, value_name = "SET", default_value = "default")]
    tools: Tools,
    #[command(flatten)]
    host: HostChoice,
    #[command(flatten)]
    scripts: ScriptChoice,
    #[command(flatten)]
    listen: Listen,
}

impl Serve {
    pub fn execute(self) -> Result<Succeeded> {
        let http = self.listen.resolve(self.tools)?;
        let owner_rules = self.rules.as_deref().map(OwnerRules::read).transpose()?.unwrap_or_default();
        // Before the document, so that a port in use leaves no new file behind.
        let bound = http.map(|http| http.bind()).transpose()?;
        let root = Root::confined(&self.root.map_or_else(default_root, Ok)?)?;
        let followed = if self.doc.is_none() { self.host.live_name()? } else { None };
        let default = followed.map_or("default.semloop".to_owned(), |name| format!("{name}-live.semloop"));
        let document = self.doc.unwrap_or_else(|| root.path().join(default));
        let host = followed.into_iter().fold(self.host, HostChoice::naming);
        tracing::info!("serving {}, with files under {}", document.display(), root.path().display());
        let settings = Settings { owner_rules, scripts: self.scripts.runner()?, ..Settings::new(root) };
        let session = Session::new(&document, Box::new(move |path| host.open(path, settings.clone())))?;
        let session = if followed.is_some() { session.following_host() } else { session };
        for name in session.engine().dormant_owner_rules() {
            tracing::warn!(
                "the rule {name:?} names an entity that is not in the document; it applies once there is one"
            );
        }
        let tools: Arc<dyn ToolSet> = match self.tools {
            Tools::Default if bound.is_some() => Arc::new(DefaultTools::new(session.for_many_clients())),
            Tools::Default => Arc::new(DefaultTools::new(session)),
            Tools::Cdt => Arc::new(CdtTools::new(session)),
        };
        match bound {
            Some((listener, gate)) => semloop_mcp::serve_http(tools, listener, gate)?,
            None => semloop_mcp::serve_stdio(tools)?,
        }
        Ok(true)
    }
}
