//! Finding Blender's executable, or a Python that has it as the module `bpy`.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use semloop_contracts::{ErrorKind, Result};
use semloop_remote::Endpoint;

/// Names the executable, or a Python.
const VARIABLE: &str = "SEMLOOP_BLENDER";

pub(crate) enum Host {
    Executable(PathBuf),
    Python(PathBuf),
}

impl Host {
    /// Runs a script with none of the user's add-ons, modules or trust in files.
    pub fn running(self, script: &Path) -> Endpoint {
        let (program, flags) = match self {
            Self::Executable(program) => {
                (program, &["--background", "--factory-startup", "--disable-autoexec", "-noaudio", "--python"][..])
            }
            Self::Python(program) => (program, &["-I"][..]),
        };
        Endpoint::Command(program.into(), flags.iter().map(Into::into).chain([script.into()]).collect())
    }
}

fn named() -> Option<Host> {
    let path = PathBuf::from(env::var_os(VARIABLE).filter(|path| !path.is_empty())?);
    let is_python = path.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().starts_with("python"));
    Some(if is_python { Host::Python(path) } else { Host::Executable(path) })
}

fn on_path(program: &str) -> Vec<PathBuf> {
    let (path, name) = (env::var_os("PATH").unwrap_or_default(), format!("{program}{}", env::consts::EXE_SUFFIX));
    let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(&name)).filter(|file| file.is_file()).collect()
}

/// Where the installers for macOS and Windows put it, newest first.
fn installed() -> impl Iterator<Item = PathBuf> {
    let maker = env::var_os("ProgramFiles").map(|folder| Path::new(&folder).join("Blender Foundation"));
    let versions = maker.into_iter().flat_map(fs::read_dir).flatten().flatten();
    let mut found: Vec<_> = versions.map(|version| version.path().join("blender.exe")).collect();
    found.sort_by(|one, two| two.cmp(one));
    found.into_iter().chain(["/Applications/Blender.app/Contents/MacOS/Blender".into()]).filter(|file| file.is_file())
}

pub(crate) fn executable() -> Option<PathBuf> {
    match named() {
        Some(Host::Executable(program)) => Some(program),
        _ => on_path("blender").into_iter().chain(installed()).next(),
    }
}

fn python() -> Option<PathBuf> {
    let has_bpy = |python: &PathBuf| {
        let test = "import importlib.util, sys; sys.exit(importlib.util.find_spec('bpy') is None)";
        Command::new(python).args(["-I", "-c", test]).stdin(Stdio::null()).output().is_ok_and(|it| it.status.success())
    };
    ["python3", "python"].into_iter().flat_map(|name| on_path(name).into_iter().next()).find(has_bpy)
}

pub(crate) fn host() -> Result<Host> {
    named().or_else(|| executable().map(Host::Executable)).or_else(|| python().map(Host::Python)).ok_or_else(|| {
        ErrorKind::ProviderUnavailable.because("Blender was not found").with_hint(format!(
            "Install Blender 3.4 or later, or `bpy` with pip. {VARIABLE} names its executable, or the Python with `bpy`."
        ))
    })
}

/// Whether the user has named a Blender, whether or not it works. One that is merely found may be for other things.
pub fn is_set_up() -> bool {
    named().is_some()
}
