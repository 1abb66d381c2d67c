//! What a report of a fault needs. It is gathered by name, so no token and no model can get into it.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use clap::{Args, ValueEnum};
use semloop_contracts::{ErrorKind, Result};
use semloop_engine::capabilities::Capabilities;
use semloop_remote::live::{self, Findings};
use serde_json::{Value, json};

use crate::{
    Succeeded,
    hosts::{Name, data_directory},
    say,
};

const MOST_LOG_LINES: usize = 500;

#[derive(Args)]
pub struct SupportBundle {
    /// The file to write, which must not exist
    #[arg(long, value_name = "FILE", default_value = "semloop-support.json")]
    out: PathBuf,
    /// Also gather what lies beside the address file of someone else's bridge
    #[arg(long, value_name = "FILE")]
    provider_socket: Option<PathBuf>,
}

impl SupportBundle {
    pub fn execute(self) -> Result<Succeeded> {
        let home = data_directory()?;
        let providers = Name::value_variants().iter().map(|name| provider(*name, &home));
        let bundle = json!({
            "semloop": env!("CARGO_PKG_VERSION"),
            "protocol": semloop_remote::wire::PROTOCOL_VERSION,
            "system": [std::env::consts::OS, std::env::consts::ARCH],
            "providers": providers.collect::<Result<Vec<_>>>()?,
            "other_bridge": self.provider_socket.as_deref().map(live_host),
        });
        File::create_new(&self.out).and_then(|mut file| writeln!(file, "{bundle:#}")).map_err(|error| {
            ErrorKind::ModelExportFailed
                .because(format!("{}: {error}", self.out.display()))
                .with_hint("Give a new file with --out.")
        })?;
        say(format!("Wrote {}: versions, probe results and logs. It is plain text.", self.out.display()));
        Ok(true)
    }
}

fn provider(name: Name, home: &Path) -> Result<Value> {
    let descriptor = name.provider()?.descriptor();
    Ok(json!({
        "capability_fingerprint": Capabilities::of(&descriptor).fingerprint(),
        "is_set_up": name.is_set_up(home),
        "live": name.live()?.map(|_| live_host(&live::address_file(home, &descriptor.name))),
        "descriptor": descriptor,
    }))
}

fn live_host(address_file: &Path) -> Value {
    let log = fs::read(live::log_file(address_file)).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    let lines: Vec<_> = log.lines().collect();
    let recent = &lines[lines.len().saturating_sub(MOST_LOG_LINES)..];
    let mut findings = Findings::read(address_file);
    for probe in findings.iter_mut().flat_map(|findings| &mut findings.probes) {
        probe.detail = probe.detail.as_deref().map(redacted);
    }
    json!({"has_address": address_file.exists(), "doctor": findings, "log": Vec::from_iter(recent.iter().map(|it| redacted(it)))})
}

/// Without the user's home folder, and without any run of hexadecimal digits that could be a token.
fn redacted(line: &str) -> String {
    let home = dirs::home_dir().filter(|home| home.parent().is_some());
    let home = home.as_deref().map(Path::to_string_lossy);
    // On Windows, Ruby writes it with forward slashes, and Python's errors double the backslashes.
    let spellings = home.iter().flat_map(|home| [r"\", "/", r"\\"].map(|slash| home.replace('\\', slash)));
    let line = spellings.fold(line.to_owned(), |line, home| line.replace(&home, "~"));
    let runs = line.as_bytes().chunk_by(|one, next| one.is_ascii_hexdigit() == next.is_ascii_hexdigit());
    let is_secret = |run: &[u8]| run.len() >= 32 && run[0].is_ascii_hexdigit();
    runs.map(|run| if is_secret(run) { "[hidden]".into() } else { String::from_utf8_lossy(run) }).collect()
}
