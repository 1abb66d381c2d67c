//! Other people's clients, at the versions pinned in `clients/`.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

pub fn source(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/http/clients").join(file)
}

fn python_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("python-client")
}

pub fn python() -> PathBuf {
    python_folder().join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" })
}

pub fn node_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("node-clients")
}

pub fn python_client() -> Result<(), String> {
    let pins = source("requirements.txt");
    unless_current(&python_folder(), &pins, || {
        let base = if cfg!(windows) { "python" } else { "python3" };
        run(Command::new(base).args(["-m", "venv", "--clear"]).arg(python_folder()))?;
        run(Command::new(python()).args(["-m", "pip", "install", "--quiet", "--requirement"]).arg(&pins))
    })
}

pub fn node_packages() -> Result<(), String> {
    node_of_at_least(18)?;
    let folder = node_folder();
    fs::create_dir_all(&folder).unwrap();
    // Node looks for packages beside the script.
    for file in ["package.json", "package-lock.json", "client.js", "browser.js"] {
        fs::copy(source(file), folder.join(file)).unwrap();
    }
    unless_current(&folder, &source("package-lock.json"), || {
        let npm = if cfg!(windows) { "npm.cmd" } else { "npm" };
        run(Command::new(npm).args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]).current_dir(&folder))
    })
}

pub fn node_of_at_least(major: u32) -> Result<(), String> {
    let check = format!("process.exit(parseInt(process.versions.node) >= {major} ? 0 : 1)");
    run(Command::new("node").args(["-e", &check])).map_err(|_| format!("no node of {major} or later is on the path"))
}

/// The browser that `SEMLOOP_CHROMIUM` names, or else one on the path.
pub fn chromium() -> Result<PathBuf, String> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let mut places = std::env::split_paths(&path).flat_map(|folder| names.map(|name| folder.join(name)));
    let found = std::env::var_os("SEMLOOP_CHROMIUM").map(PathBuf::from).or_else(|| places.find(|it| it.is_file()));
    found.ok_or_else(|| "no chromium is on the path, and SEMLOOP_CHROMIUM is not set".to_owned())
}

fn unless_current(folder: &Path, pins: &Path, install: impl FnOnce() -> Result<(), String>) -> Result<(), String> {
    let (stamp, wanted) = (folder.join("installed"), fs::read(pins).unwrap());
    if fs::read(&stamp).is_ok_and(|installed| installed == wanted) {
        return Ok(());
    }
    eprintln!("Installing {}", pins.display());
    install().map(|()| fs::write(stamp, wanted).unwrap())
}

fn run(command: &mut Command) -> Result<(), String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    output.status.success().then_some(()).ok_or_else(|| String::from_utf8_lossy(&output.stderr).into_owned())
}
