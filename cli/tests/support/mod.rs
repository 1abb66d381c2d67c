//! The real binary in a scratch folder, and a client for it.
#![allow(dead_code, reason = "each test binary uses a part")]

mod client;
pub mod fuzz;
pub mod mutate;
mod trials;

use std::{
    f64::consts::PI,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};
use tempfile::TempDir;

#[allow(unused_imports, reason = "each test binary uses a part")]
pub use self::{
    client::{PATIENCE, Server},
    trials::{available, needing, trial},
};

pub const BINARY: &str = env!("CARGO_BIN_EXE_semloop");
pub const DOC: &str = "doc.semloop";
/// The share of a curved volume that faceting may lose.
pub const FACETING: f64 = 0.005;

/// An empty root folder, inside a scratch folder that stands for everything outside the root.
pub struct Site {
    pub root: PathBuf,
    pub outside: PathBuf,
    /// The temporary folder of its programs, since those that are killed leave files there.
    pub temporary: TempDir,
    _scratch: TempDir,
}

/// A command that has ended.
#[derive(Debug)]
pub struct Finished {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Asserts the exit status, and gives both streams.
    #[track_caller]
    pub fn exits(&self, status: i32) -> String {
        assert_eq!(self.status, Some(status), "{self:#?}");
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

impl Site {
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let outside = scratch.path().canonicalize().unwrap();
        std::fs::create_dir(outside.join("root")).unwrap();
        Self { root: outside.join("root"), outside, temporary: tempfile::tempdir().unwrap(), _scratch: scratch }
    }

    /// A program that starts in the root, and knows neither the user nor their data directory.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env("SEMLOOP_HOME", self.outside.join("home"));
        command.envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, self.temporary.path())));
        command.env_remove("USER").env_remove("USERNAME").env_remove(semloop_build123d::PYTHON_VARIABLE);
        for (name, _) in std::env::vars_os() {
            if name == "SEMLOOP_TOKEN" || name.to_string_lossy().starts_with("CDT_SKETCHUP_") {
                command.env_remove(name);
            }
        }
        command
    }

    pub fn cli(&self, arguments: &[&str]) -> Finished {
        finish(self.command(BINARY).args(arguments))
    }

    /// A server that has had no handshake yet.
    pub fn start(&self, doc: &str, flags: &[&str]) -> Server {
        Server::spawn(self.command(BINARY).args(["serve", "--root", ".", "--doc", doc]).args(flags))
    }

    pub fn serve(&self) -> Server {
        self.start(DOC, &[]).initialized()
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.root.join(file)
    }

    pub fn write(&self, file: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(file), bytes).unwrap();
    }

    pub fn read(&self, file: &str) -> Vec<u8> {
        std::fs::read(self.path(file)).unwrap()
    }

    /// The names in the root, sorted, without the document's own files.
    pub fn files(&self) -> Vec<String> {
        let names = std::fs::read_dir(&self.root).unwrap().map(|entry| entry.unwrap().file_name());
        let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
        names.retain(|name| !name.starts_with(DOC));
        names.sort();
        names
    }

    #[track_caller]
    pub fn assert_sound(&self, doc: &str) {
        mentions(self.cli(&["verify", doc]).exits(0), &["Sound"]);
    }
}

pub fn finish(command: &mut Command) -> Finished {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Finished { status: output.status.code(), stdout, stderr }
}

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Where other people's files are. The folder may be absent.
pub fn outside_data() -> PathBuf {
    let data = std::env::var_os("SEMLOOP_TEST_DATA").map_or_else(|| checkout().join("../shared/data"), PathBuf::from);
    std::path::absolute(data).unwrap()
}

pub fn step(action: &str, params: Value) -> Value {
    json!({"action": action, "params": params})
}

pub fn block(name: &str, dimensions: [f64; 3], origin: [f64; 3]) -> Value {
    step("create_box", json!({"name": name, "dimensions": dimensions, "origin": origin}))
}

/// A cube of 10 whose lowest corner is at `x` on the X axis.
pub fn cube(name: &str, x: f64) -> Value {
    block(name, [10.0; 3], [x, 0.0, 0.0])
}

pub fn shift(target: impl Into<Value>, vector: [f64; 3]) -> Value {
    step("move_entity", json!({"target": target.into(), "vector": vector}))
}

/// Minutes of work: each step cuts a curved solid.
pub fn endless() -> Value {
    let bite = |at: u32| {
        let center = [f64::from(at % 100) * 10.0 + 5.0, f64::from(at / 100) * 10.0 + 5.0, 10.0];
        step("create_sphere", json!({"target": "slab", "operation": "difference", "radius": 3, "center": center}))
    };
    let slab = block("slab", [1000.0, 1000.0, 10.0], [0.0; 3]);
    let steps: Vec<_> = [slab].into_iter().chain((0..3000).map(bite)).collect();
    json!({"steps": steps, "operation_id": "long", "timeout_s": 600})
}

#[track_caller]
pub fn close(actual: &Value, wanted: f64, allowance: f64) {
    let near = |actual: f64| (actual - wanted).abs() <= allowance + 1e-6 * wanted.abs().max(1.0);
    assert!(actual.as_f64().is_some_and(near), "got {actual}, wanted {wanted} ± {allowance}");
}

#[track_caller]
pub fn close_point(actual: &Value, wanted: [f64; 3]) {
    for (axis, wanted) in wanted.into_iter().enumerate() {
        close(&actual[axis], wanted, 0.0);
    }
}

#[track_caller]
pub fn mentions(text: impl AsRef<str>, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.as_ref().contains(phrase), "{phrase:?} is not in: {}", text.as_ref());
    }
}

#[track_caller]
pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}"))
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not text: {value}"))
}

/// The closed form for the housing of `examples/housing.json`. At a height of 20 it is the reference part's 24053.0468.
pub fn housing_volume(height: f64) -> f64 {
    let rounded = |length: f64, width: f64, radius: f64| length * width - (4.0 - PI) * radius * radius;
    let holes = 4.0 * PI * 1.5 * (1.7 * 1.7 + 3.0 * 3.0);
    rounded(80.0, 50.0, 5.0) * height - rounded(74.0, 44.0, 2.0) * (height - 3.0) - holes
}
