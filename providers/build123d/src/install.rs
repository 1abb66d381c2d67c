//! The worker's own Python environment, with pinned packages.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use semloop_contracts::{Error, ErrorKind, Result};

const REQUIREMENTS: &str = include_str!("../python/requirements.txt");

/// Told what is being done now, in a line.
pub type Progress<'a> = &'a mut dyn FnMut(&str);

fn python_in(environment: &Path) -> PathBuf {
    environment.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" })
}

/// Written last, so that an install that was cut short does not count.
fn receipt(folder: &Path) -> PathBuf {
    folder.join("environment").join("installed.txt")
}

pub(crate) fn installed_python(folder: &Path) -> Result<PathBuf> {
    let python = python_in(&folder.join("environment"));
    let trouble = match fs::read_to_string(receipt(folder)) {
        Ok(installed) if installed == REQUIREMENTS && python.exists() => return Ok(python),
        Ok(installed) if installed == REQUIREMENTS => "has lost its Python",
        Ok(_) => "was installed for another version of semloop",
        Err(_) => "is not installed",
    };
    Err(ErrorKind::ProviderUnavailable
        .because(format!("the build123d host {trouble}"))
        .with_hint("Run `semloop host install build123d`, then retry; a running server needs no restart."))
}

/// Makes the environment, unless it is there and current. Gives its Python.
pub fn install(home: &Path, progress: Progress) -> Result<PathBuf> {
    let folder = crate::folder(home);
    let failed = |error: io::Error| {
        ErrorKind::ProviderUnavailable
            .because(format!("installing build123d in {} failed: {error}", folder.display()))
            .with_hint("It needs Python's venv module, about 1 GB of disk, and access to PyPI. Then run it again.")
    };
    let _turn = take_turn(&folder).map_err(failed)?;
    if let Ok(python) = installed_python(&folder) {
        return Ok(python);
    }
    let (base, environment) = (find_python()?, folder.join("environment"));
    progress("Making a Python environment");
    run(Command::new(&base[0]).args(&base[1..]).args(["-m", "venv", "--clear"]).arg(&environment), progress)
        .map_err(failed)?;
    let pins = environment.join("requirements.txt");
    fs::write(&pins, REQUIREMENTS).map_err(failed)?;
    let mut pip = Command::new(python_in(&environment));
    pip.args([
        "-m",
        "pip",
        "install",
        "--no-compile",
        "--prefer-binary",
        "--no-input",
        "--disable-pip-version-check",
        "-r",
    ]);
    run(pip.arg(pins), progress).and_then(|()| fs::write(receipt(&folder), REQUIREMENTS)).map_err(failed)?;
    installed_python(&folder)
}

/// Removes the environment and the bridge. Gives whether there was anything to remove.
pub fn uninstall(home: &Path) -> Result<bool> {
    let folder = crate::folder(home);
    match fs::remove_dir_all(&folder) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(ErrorKind::ProviderUnavailable.because(format!("{}: {error}", folder.display()))),
    }
}

/// Waits for any other install into this folder.
fn take_turn(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let file = File::create(folder.join("install.lock"))?;
    file.lock().map(|()| file)
}

/// A command for a Python that the pinned packages support.
fn find_python() -> Result<Vec<OsString>, Error> {
    let usual = ["python3", "python", "python3.13", "python3.12", "python3.11", "python3.14", "py -3"];
    let candidates = match std::env::var_os("SEMLOOP_PYTHON").filter(|path| !path.is_empty()) {
        Some(chosen) => vec![vec![chosen]],
        None => usual.map(|command| command.split(' ').map(OsString::from).collect()).to_vec(),
    };
    let suits = |command: &Vec<OsString>| {
        let test = "import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))";
        Command::new(&command[0])
            .args(&command[1..])
            .args(["-c", test])
            .output()
            .is_ok_and(|done| done.status.success())
    };
    candidates.into_iter().find(suits).ok_or_else(|| {
        ErrorKind::ProviderUnavailable
            .because("build123d needs Python 3.11 to 3.14, and none was found")
            .with_hint("Install one, or name one with SEMLOOP_PYTHON.")
    })
}

/// Runs a command to its end, passing on each line that it prints.
fn run(command: &mut Command, progress: Progress) -> io::Result<()> {
    let (output, input) = io::pipe()?;
    let mut child = command.stdin(Stdio::null()).stdout(input.try_clone()?).stderr(input).spawn()?;
    // The command still holds the pipe's other end, which would keep it open for ever.
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut lines = Vec::new();
    for line in BufReader::new(output).split(b'\n') {
        lines.push(String::from_utf8_lossy(&line?).trim().to_owned());
        lines.last().into_iter().for_each(|line| progress(line));
    }
    if child.wait()?.success() {
        Ok(())
    } else {
        Err(io::Error::other(lines[lines.len().saturating_sub(4)..].join(" ")))
    }
}
