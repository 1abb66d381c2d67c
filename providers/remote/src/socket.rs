//! A bridge that listens on loopback, inside a program that is already running.

use std::{
    net::{Ipv4Addr, Shutdown, TcpStream},
    path::Path,
    time::Duration,
};

use semloop_contracts::{Result, Stop};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::{
    link::{Link, unavailable},
    wire::{Call, Challenge},
};

#[derive(Deserialize)]
struct Address {
    port: u16,
    token: String,
}

fn proof(role: &str, nonce: &str, token: &str) -> String {
    format!("{:x}", Sha256::digest(format!("{role}:{nonce}:{token}")))
}

/// Connects, and gives the engine's proof for `hello`.
///
/// The token is never sent, and the bridge proves itself first: any program could be listening on a stale port.
pub(crate) fn connect(file: &Path, patience: Duration) -> Result<(Link, String)> {
    let absent = |error: std::io::Error| {
        unavailable(format!("no bridge answers at {}: {error}", file.display()))
            .with_hint("Start the host with its semloop bridge, then retry.")
    };
    let Address { port, token } =
        std::fs::read(file).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)).map_err(absent)?;
    let stream = TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), patience).map_err(absent)?;
    stream.set_nodelay(true).map_err(absent)?;
    let (reader, writer) = (stream.try_clone().map_err(absent)?, stream.try_clone().map_err(absent)?);
    let mut link = Link::over(reader, writer, move || {
        let _ = stream.shutdown(Shutdown::Both);
        String::new()
    });
    let nonce = uuid::Uuid::new_v4().simple().to_string();
    match link.call::<Challenge>(Call::Challenge { nonce: nonce.clone() }, patience, &Stop::default())? {
        Some(answer) if answer.proof == proof("bridge", &nonce, &token) => {
            Ok((link, proof("engine", &answer.nonce, &token)))
        }
        _ => Err(unavailable(format!("the program on port {port} does not know the token in {}", file.display()))),
    }
}
