//! Seeded rounds of bad input, against a server whose memory and processor time are capped.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    process::Command,
};

use fastrand::Rng;
use serde_json::{Value, json};

use super::{BINARY, Server, Site};

/// Plays rounds `0..quick`, or those of `SEMLOOP_FUZZ=FROM..TO`. Each gives how many inputs it tried.
pub fn rounds(quick: u64, round: impl Fn(&mut Rng) -> usize) {
    let asked = std::env::var("SEMLOOP_FUZZ").unwrap_or(format!("0..{quick}"));
    let range = asked.split_once("..").and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
    let (mut inputs, mut failed) = (0, Vec::new());
    for seed in range.expect("SEMLOOP_FUZZ is FROM..TO") {
        match catch_unwind(AssertUnwindSafe(|| round(&mut Rng::with_seed(seed)))) {
            Ok(count) => inputs += count,
            Err(_) => {
                eprintln!("To repeat that: SEMLOOP_FUZZ={seed}..{}", seed + 1);
                failed.push(seed);
            }
        }
    }
    eprintln!("{inputs} inputs in rounds {asked}");
    assert!(failed.is_empty() && inputs > 0, "these rounds failed: {failed:?}");
}

impl Site {
    /// The binary, with 2 GiB of address space and a minute of processor time where the system can cap them.
    pub fn capped(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(if cfg!(target_os = "linux") { "sh" } else { BINARY });
        if cfg!(target_os = "linux") {
            let script = r#"ulimit -v 2097152 && ulimit -t 60 && ulimit -c 0 && exec "$@""#;
            // Each arena reserves address space, and there are more of them on a larger machine.
            command.args(["-c", script, "sh", BINARY]).env("MALLOC_ARENA_MAX", "2");
        }
        command.args(arguments);
        command
    }
}

/// A capped server that must answer everything without a panic. A failure prints what it was last sent.
pub struct Subject {
    pub server: Server,
    pub calls: usize,
    log: PathBuf,
    recent: [String; 2],
}

impl Subject {
    pub fn start(site: &Site, doc: &str, flags: &[&str]) -> Self {
        let (log, mut command) = (site.outside.join("log"), site.capped(&["serve", "--root", ".", "--doc", doc]));
        let server = Server::spawn_logging(command.args(flags), std::fs::File::create(&log).unwrap());
        let server = if flags.contains(&"cdt") { server.with_foreign_replies() } else { server };
        Self { server: server.initialized(), calls: 0, log, recent: Default::default() }
    }

    pub fn note(&mut self, input: String) {
        self.recent = [std::mem::take(&mut self.recent[1]), input];
    }

    /// The structured result, of a success or a refusal.
    #[track_caller]
    pub fn attempt(&mut self, tool: &str, arguments: &Value) -> Value {
        self.calls += 1;
        self.note(format!("{tool} {arguments}"));
        let id = self.server.send("tools/call", json!({"name": tool, "arguments": arguments}));
        let mut answer = self.server.answer(id);
        assert_ne!(answer["error"]["code"], -32603, "{answer}");
        let receipt = answer["result"]["structuredContent"].take();
        assert_ne!(receipt["error"]["kind"], "internal_error", "{}", receipt["error"]);
        assert!(!self.logged().contains("panicked"), "the server panicked");
        receipt
    }

    fn logged(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.log).unwrap_or_default()).into_owned()
    }
}

impl Drop for Subject {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let ([earlier, last], log) = (&self.recent, self.logged());
            let end = &log[log.floor_char_boundary(log.len().saturating_sub(600))..];
            eprintln!("Earlier: {earlier:.1500}\nLast: {last:.1500}\nLog: {end}");
        }
    }
}
