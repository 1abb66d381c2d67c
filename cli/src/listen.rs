//! Whether to serve over HTTP, where, and to whom. Options win over the environment.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs},
    num::NonZeroU16,
    path::PathBuf,
};

use clap::Args;
use semloop_contracts::{Error, ErrorKind, Result};
use semloop_mcp::{Gate, Token};

use crate::{serve::Tools, token};

const DEFAULT_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 8765);
const TOKEN: &str = "SEMLOOP_TOKEN";
const CDT_HOST: &str = "CDT_SKETCHUP_MCP_HOST";
const CDT_PORT: &str = "CDT_SKETCHUP_MCP_PORT";
const CDT_TRANSPORT: &str = "CDT_SKETCHUP_MCP_TRANSPORT";
const CDT_TOKEN: &str = "CDT_SKETCHUP_MCP_TOKEN";
const CDT_HOSTS: &str = "CDT_SKETCHUP_ALLOWED_HOSTS";
const CDT_ORIGINS: &str = "CDT_SKETCHUP_ALLOWED_ORIGINS";

#[derive(Args)]
#[command(next_help_heading = "HTTP")]
pub struct Listen {
    /// Use Streamable HTTP at /mcp, on HOST:PORT or PORT [default: 127.0.0.1:8765]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    http: Option<Option<SocketAddr>>,
    /// A file with the bearer token [default: SEMLOOP_TOKEN, else a token kept in your data directory]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Let in every program on this machine. For loopback alone
    #[arg(long, conflicts_with = "token_file")]
    no_token: bool,
    /// A name by which clients reach the server, with or without a port. Needed beyond loopback
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = host_name)]
    allow_host: Vec<String>,
    /// An origin whose requests are let in, such as https://cad.example
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',', value_parser = origin)]
    allow_origin: Vec<String>,
}

/// Settings that are safe to listen with.
pub struct Http {
    address: SocketAddr,
    pub token: Option<Token>,
    hosts: Vec<String>,
    origins: Vec<String>,
}

impl Listen {
    /// Nothing means stdio.
    pub fn resolve(&self, tools: Tools) -> Result<Option<Http>> {
        let cdt = |name: &str| variable(name).filter(|_| tools == Tools::Cdt);
        if self.http.is_none() && !asks_for_http(cdt)? {
            let has_lists = !self.allow_host.is_empty() || !self.allow_origin.is_empty();
            if self.no_token || self.token_file.is_some() || has_lists {
                return Err(invalid("the options for tokens, hosts and origins need --http"));
            }
            return Ok(None);
        }
        let address = self.http.flatten().map_or_else(|| cdt_address(cdt), Ok)?;
        let (mut hosts, mut origins) = (self.allow_host.clone(), self.allow_origin.clone());
        let given = || match (&self.token_file, cdt(CDT_TOKEN), variable(TOKEN)) {
            (Some(file), ..) => token::read(file).map(Some),
            (_, Some(text), _) => token::checked(&text, CDT_TOKEN).map(Some),
            (.., text) => text.map(|text| token::checked(&text, TOKEN)).transpose(),
        };
        if address.ip().is_loopback() {
            let token = (!self.no_token).then(|| given()?.map_or_else(token::stored, Ok)).transpose()?;
            return Ok(Some(Http { address, token, hosts, origins }));
        }
        let exposed = |what: &str| invalid(format!("{address} is beyond loopback, so {what}"));
        if self.no_token {
            return Err(exposed("--no-token is refused"));
        }
        let token = given()?.ok_or_else(|| {
            exposed(&format!("it needs a token of at least {} characters", Token::MIN_CHARACTERS))
                .with_hint(format!("Set {TOKEN}, or give --token-file."))
        })?;
        hosts.extend(list(CDT_HOSTS, cdt(CDT_HOSTS), host_name)?);
        origins.extend(list(CDT_ORIGINS, cdt(CDT_ORIGINS), origin)?);
        if hosts.is_empty() {
            return Err(exposed("it needs the names by which clients reach it").with_hint("Give --allow-host."));
        }
        Ok(Some(Http { address, token: Some(token), hosts, origins }))
    }
}

impl Http {
    pub fn bind(self) -> Result<(TcpListener, Gate)> {
        let Self { address, token, mut hosts, mut origins } = self;
        let failed = |error| {
            invalid(format!("cannot listen on {address}: {error}"))
                .with_hint("Give --http another address. With port 0 a free port is chosen.")
        };
        let listener = TcpListener::bind(address).map_err(failed)?;
        let bound = listener.local_addr().map_err(failed)?;
        if bound.ip().is_loopback() {
            let name = if bound.is_ipv6() { format!("[{}]", bound.ip()) } else { bound.ip().to_string() };
            origins.extend([&name, "localhost"].map(|name| format!("http://{name}:{}", bound.port())));
            // On any port, since a tunnel may lead here from another.
            hosts.extend([&name, "localhost", "127.0.0.1", "[::1]"].map(str::to_owned));
        } else {
            tracing::warn!("there is no TLS, so the token and the model cross the network in the clear");
        }
        if token.is_none() {
            tracing::warn!("there is no token, so every program and user on this machine can edit the model");
        }
        Ok((listener, Gate { token, hosts, origins }))
    }

    /// Where a client finds the server.
    pub fn url(&self) -> Result<String> {
        let port = self.address.port();
        if port == 0 {
            return Err(invalid("a client cannot connect to port 0").with_hint("Give the port that the server logged."));
        }
        let name = self.hosts.first().filter(|_| !self.address.ip().is_loopback());
        Ok(match name.map(|name| name.trim_end_matches(":*")) {
            None => format!("http://{}/mcp", self.address),
            Some(name) if name.contains(':') && !name.ends_with(']') => format!("http://{name}/mcp"),
            Some(name) => format!("http://{name}:{port}/mcp"),
        })
    }
}

fn asks_for_http(cdt: impl Fn(&str) -> Option<String>) -> Result<bool> {
    match cdt(CDT_TRANSPORT).as_deref() {
        Some("stdio") => Ok(false),
        Some("streamable-http") => Ok(true),
        Some(other) => Err(invalid(format!("{CDT_TRANSPORT} must be `streamable-http` or `stdio`, not {other:?}"))),
        None => Ok([CDT_HOST, CDT_PORT, CDT_TOKEN, CDT_HOSTS, CDT_ORIGINS].into_iter().any(|name| cdt(name).is_some())),
    }
}

fn cdt_address(cdt: impl Fn(&str) -> Option<String>) -> Result<SocketAddr> {
    let port = cdt(CDT_PORT).map(|port| port.parse::<NonZeroU16>()).transpose();
    let port = port.map_err(|_| invalid(format!("{CDT_PORT} must be a number from 1 to 65535")))?;
    let ip = cdt(CDT_HOST).map(|host| ip_of(&host)).transpose().map_err(|why| invalid(format!("{CDT_HOST}: {why}")))?;
    Ok(SocketAddr::new(ip.unwrap_or(DEFAULT_ADDRESS.ip()), port.map_or(DEFAULT_ADDRESS.port(), NonZeroU16::get)))
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let (host, port) = text.rsplit_once(':').unwrap_or(("localhost", text));
    let port = port.parse().map_err(|_| "give HOST:PORT or PORT, with a port up to 65535")?;
    Ok(SocketAddr::new(ip_of(host)?, port))
}

fn ip_of(host: &str) -> Result<IpAddr, String> {
    if host.eq_ignore_ascii_case("localhost") {
        return Ok(DEFAULT_ADDRESS.ip());
    }
    let found = (host.trim_matches(['[', ']']), 0).to_socket_addrs().ok().and_then(|mut found| found.next());
    found.map(|found| found.ip()).ok_or_else(|| format!("{host:?} is neither an address nor a known name"))
}

fn host_name(text: &str) -> Result<String, String> {
    let name = text.strip_suffix(":*").unwrap_or(text);
    let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || ".-_:[]".contains(c));
    is_plain.then(|| text.to_owned()).ok_or_else(|| format!("{text:?} is not NAME, NAME:PORT or NAME:*"))
}

fn origin(text: &str) -> Result<String, String> {
    let text = text.trim_end_matches('/');
    let is_plain = text.split_once("://").is_some_and(|(_, host)| host_name(host).is_ok());
    is_plain.then(|| text.to_owned()).ok_or_else(|| format!("{text:?} is not an origin such as https://cad.example"))
}

fn list(name: &str, value: Option<String>, item: fn(&str) -> Result<String, String>) -> Result<Vec<String>> {
    let items = value.iter().flat_map(|value| value.split(',')).map(str::trim).filter(|text| !text.is_empty());
    items.map(|text| item(text).map_err(|why| invalid(format!("{name}: {why}")))).collect()
}

/// An empty variable counts as not set.
fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

fn invalid(message: impl Into<String>) -> Error {
    ErrorKind::InvalidArgument.because(message)
}
