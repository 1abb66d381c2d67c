use std::{
    net::{Ipv4Addr, TcpListener},
    path::PathBuf,
};

use clap::Args;
use semloop_contracts::{ErrorKind, Result};
use semloop_engine::store::Document;
use semloop_mcp::Gate;

use crate::{Succeeded, say, token};

#[derive(Args)]
pub struct View {
    doc: PathBuf,
    /// The port on 127.0.0.1 [default: a free one]
    #[arg(long)]
    port: Option<u16>,
}

impl View {
    pub fn execute(self) -> Result<Succeeded> {
        let document = Document::open(&self.doc)?;
        let failed = |error| {
            ErrorKind::InvalidArgument
                .because(format!("cannot listen on port {}: {error}", self.port.unwrap_or(0)))
                .with_hint("Give another --port, or none.")
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port.unwrap_or(0))).map_err(failed)?;
        let address = listener.local_addr().map_err(failed)?;
        // Not the stored token, which can write and must not end up in a browser's history.
        let token = token::fresh()?;
        // A browser keeps what follows the # to itself.
        say(format!("http://{address}/#token={}", token.reveal()));
        // On any port, since a tunnel may lead here from another.
        let names = ["127.0.0.1", "localhost"];
        let (hosts, origins) = (names.map(str::to_owned).into(), names.map(|name| format!("http://{name}:*")).into());
        semloop_viewer::serve(document, listener, Gate { token: Some(token), hosts, origins }).map(|()| true)
    }
}
