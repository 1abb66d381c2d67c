//! The add-on. Blender runs what is in a user's `scripts/startup`, so no preference has to be changed.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use semloop_contracts::{ErrorKind, Result};
use semloop_remote::{PYTHON_MODULE, addon, live};

use crate::{PACKAGE, locate};

const OLDEST: (u32, u32) = (3, 4);

/// The first two numbers of `4.5` or `4.5.3 LTS`.
fn version(text: &str) -> Option<(u32, u32)> {
    let mut numbers = text.split(['.', ' ']).map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

/// Each version keeps a user's scripts apart, and one that has never been started has no folder yet.
fn folders(unstarted: Option<(u32, u32)>) -> Vec<PathBuf> {
    let name = match std::env::consts::OS {
        "windows" => "Blender Foundation/Blender",
        "macos" => "Blender",
        _ => "blender",
    };
    let Some(settings) = dirs::config_dir().map(|folder| folder.join(name)) else { return Vec::new() };
    let started = fs::read_dir(&settings).into_iter().flatten().flatten();
    let versions: BTreeSet<_> = started.filter_map(|it| version(it.file_name().to_str()?)).chain(unstarted).collect();
    versions.range(OLDEST..).map(|(major, minor)| settings.join(format!("{major}.{minor}")).join("scripts")).collect()
}

fn version_of(executable: PathBuf) -> Option<(u32, u32)> {
    let said = Command::new(executable).arg("--version").stdin(Stdio::null()).output().ok()?.stdout;
    String::from_utf8_lossy(&said).lines().find_map(|line| version(line.strip_prefix("Blender ")?))
}

/// Installs into a `scripts` folder, or else into that of each of this user's Blenders. Gives the folders.
pub fn install(home: &Path, into: Option<PathBuf>) -> Result<Vec<PathBuf>> {
    let folders = into.map_or_else(|| folders(locate::executable().and_then(version_of)), |folder| vec![folder]);
    if folders.is_empty() {
        return Err(ErrorKind::ProviderUnavailable
            .because("no Blender 3.4 or later was found")
            .with_hint("Name its executable with SEMLOOP_BLENDER, or its `scripts` folder with --into."));
    }
    let address = serde_json::to_string(&live::address_file(home, "blender"))
        .map_err(|error| ErrorKind::InvalidArgument.because(format!("{}: {error}", home.display())))?;
    let modules = [PACKAGE, &[PYTHON_MODULE, ("semloop_blender/address.json", &address)]].concat();
    let mut files: Vec<_> = modules.into_iter().map(|(name, text)| (format!("modules/{name}"), text)).collect();
    files.push(("startup/semloop_startup.py".to_owned(), include_str!("../python/semloop_startup.py")));
    folders.iter().try_for_each(|folder| addon::install(folder, &files))?;
    Ok(folders)
}

/// Says what was removed from each folder that had the add-on.
pub fn uninstall(into: Option<PathBuf>) -> Result<Vec<addon::Removal>> {
    let folders = into.map_or_else(|| folders(None), |folder| vec![folder]);
    folders.iter().filter(|folder| addon::is_installed(folder)).map(|folder| addon::uninstall(folder)).collect()
}
