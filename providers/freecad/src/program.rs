//! Finding FreeCAD.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use semloop_contracts::{ErrorKind, Result};

/// Names `freecadcmd`, or the folder that FreeCAD is installed in.
pub const VARIABLE: &str = "SEMLOOP_FREECAD";

/// What its program without a window is called: by itself, in older builds, and as a snap.
const NAMES: [&str; 3] = ["freecadcmd", "FreeCADCmd", "freecad.cmd"];

fn program_in(folder: &Path) -> Option<PathBuf> {
    let folders = ["", "bin", "usr/bin", "Contents/Resources/bin"].map(|inner| folder.join(inner));
    (folders.iter())
        .flat_map(|folder| NAMES.map(|name| folder.join(format!("{name}{}", env::consts::EXE_SUFFIX))))
        .find(|program| program.is_file())
}

/// Where its installers put it, with the newest version first.
fn usual_folders() -> Vec<PathBuf> {
    let parents = [
        Some(PathBuf::from("/Applications")),
        env::var_os("ProgramFiles").map(PathBuf::from),
        env::var_os("LOCALAPPDATA").map(|data| Path::new(&data).join("Programs")),
    ];
    let mut folders: Vec<PathBuf> = (parents.into_iter().flatten())
        .flat_map(|parent| fs::read_dir(parent).into_iter().flatten().flatten())
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("FreeCAD"))
        .map(|entry| entry.path())
        .collect();
    folders.sort_by(|one, two| two.cmp(one));
    folders
}

fn named() -> Option<PathBuf> {
    env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from)
}

pub(crate) fn find() -> Result<PathBuf> {
    let missing = |why: String| {
        ErrorKind::ProviderUnavailable
            .because(why)
            .with_hint(format!("Install FreeCAD 1.0 or later, or name its `freecadcmd` with {VARIABLE}."))
    };
    match named() {
        Some(folder) if folder.is_dir() => {
            program_in(&folder).ok_or_else(|| missing(format!("{} holds no FreeCAD", folder.display())))
        }
        Some(program) if program.is_file() => Ok(program),
        Some(program) => Err(missing(format!("{VARIABLE} names {}, which does not exist", program.display()))),
        None => env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .filter(|folder| folder.is_absolute())
            .chain(usual_folders())
            .find_map(|folder| program_in(&folder))
            .ok_or_else(|| missing("FreeCAD was not found".to_owned())),
    }
}

/// Whether the user has the host or has named one, whether or not it works.
pub fn is_set_up() -> bool {
    named().is_some() || find().is_ok()
}

/// Where FreeCAD keeps this user's add-ons. It differs between versions and packages, so FreeCAD is asked.
pub(crate) fn addon_folder() -> Result<PathBuf> {
    let hint = "Give FreeCAD's `Mod` folder with --into. It is in the folder that `App.getUserAppDataDir()` names.";
    let program = find().map_err(|error| error.with_hint(hint))?;
    let answer = Command::new(&program).args(["--get-config", "UserAppData"]).stdin(Stdio::null()).output().ok();
    answer
        .and_then(|answer| String::from_utf8(answer.stdout).ok())
        .and_then(|text| text.lines().map(|line| PathBuf::from(line.trim())).rfind(|path| path.is_absolute()))
        .map(|data| data.join("Mod"))
        .ok_or_else(|| {
            ErrorKind::ProviderUnavailable
                .because(format!("{} does not say where its add-ons are", program.display()))
                .with_hint(hint)
        })
}
