//! Runs build123d code for `run_script`, each script in a new process. `python/script_main.py` is the other side.

mod process;
mod usage;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use semloop_contracts::{
    Confinement, Error, ErrorKind, Result, Script, ScriptOutcome, ScriptRunner, ShownShape, Stop,
    limits::{MAX_SCRIPT_FILE_BYTES, MAX_SCRIPT_MEMORY_BYTES, MAX_SCRIPT_SHAPES},
};
use semloop_remote::Scratch;
use serde::Deserialize;
use serde_json::json;

use self::process::{Process, Silence};

/// After its time limit a script has this long to say where it was, before it is killed.
const GRACE: Duration = Duration::from_secs(2);
/// Past the longest request, so that only the request's own timeout cuts a slow start short.
const START_LIMIT: Duration = Duration::from_secs(600);

pub struct Scripts {
    folder: PathBuf,
    confinement: Confinement,
}

/// The first line from the process, written before any of the caller's code runs.
#[derive(Deserialize)]
struct Start {
    /// Why it is not confined, if it is not.
    unconfined: Option<String>,
}

/// The second line, which the caller's code could have written.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum End {
    Shown(Vec<ShownShape>),
    Failed { cause: Cause, line: Option<u32>, message: String },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Cause {
    Exception,
    Undeclared,
    Unsound,
    Denied,
    Memory,
    Time,
}

impl Scripts {
    /// `home` is semloop's data directory. Python is not looked for until a script runs.
    pub fn new(home: &Path, confinement: Confinement) -> Self {
        Self { folder: crate::folder(home), confinement }
    }

    fn command(&self, work: &Path) -> Result<Command> {
        let (python, bridge) = crate::python_and_bridge(&self.folder)?;
        let mut command = Command::new(on_path(python.into()));
        command.args(["-I", "-u", "-X", "utf8"]).arg(bridge.join("script_main.py")).env_clear();
        command.envs(["HOME", "USERPROFILE", "TMPDIR", "TEMP"].map(|name| (name, work)));
        // Threads reserve address space, and one that started before the confinement would be outside it.
        command.envs(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MALLOC_ARENA_MAX"].map(|name| (name, "1")));
        // Keeps the list of fonts that an import builds. The script itself cannot reach it.
        command.env("XDG_CACHE_HOME", std::path::absolute(self.folder.join("cache")).map_err(unavailable)?);
        // Python on Windows does not start without it.
        command.envs(env::var_os("SYSTEMROOT").filter(|_| cfg!(windows)).map(|root| ("SYSTEMROOT", root)));
        Ok(command)
    }

    fn attempt(&self, script: &Script, stop: &Stop, notes: &mut Vec<String>) -> Result<Vec<ShownShape>> {
        let scratch = Scratch::new().map_err(unavailable)?;
        // The process proves its confinement on the witness, which lies just outside its folder.
        let (work, witness) = (scratch.path().join("work"), scratch.path().join("witness"));
        fs::create_dir(&work).and_then(|()| fs::write(&witness, "outside")).map_err(unavailable)?;
        let job = json!({
            "script": script,
            "folder": work.to_string_lossy(),
            "witness": witness.to_string_lossy(),
            "server": std::process::id(),
            "confinement": self.confinement,
            "seconds": script.time_limit.as_secs_f64(),
            "memory_bytes": MAX_SCRIPT_MEMORY_BYTES,
            "file_bytes": MAX_SCRIPT_FILE_BYTES,
            "most_shapes": MAX_SCRIPT_SHAPES,
        });
        let mut process = Process::start(self.command(&work)?, job.to_string(), &work).map_err(unavailable)?;
        let start = process.receive::<Start>(START_LIMIT, stop);
        let end = match start {
            Ok(Start { unconfined: Some(why) }) if self.confinement == Confinement::Required => {
                return Err(refusal(&why));
            }
            Ok(Start { unconfined }) => {
                notes.extend(unconfined.map(|why| format!("The script ran unconfined, because {why}.")));
                process.receive::<End>(script.time_limit + GRACE, stop)
            }
            Err(Silence::Stopped) => Err(Silence::Stopped),
            Err(_) => {
                let (status, printed) = process.end();
                return Err(unavailable(format!("{status}: {}", printed.lines().last().unwrap_or_default())));
            }
        };
        let (status, printed) = process.end();
        notes.extend((!printed.is_empty()).then(|| format!("The script printed: {printed}")));
        match end {
            Ok(End::Shown(shown)) => Ok(shown),
            Ok(End::Failed { cause, line, message }) => {
                let error = cause.error(&process::plain(message.chars().take(600)), script);
                Err(error.about(line.map_or_else(|| "the script".to_owned(), |line| format!("line {line}"))))
            }
            Err(Silence::Late) => Err(Cause::Time.error("", script).about("the script")),
            Err(Silence::Stopped) => Err(ErrorKind::Cancelled.because("the script was stopped")),
            Err(Silence::Exceeded(what)) => {
                Err(ErrorKind::ComplexityBudgetExceeded.because(format!("the script {what}")))
            }
            Err(Silence::Ended) => Err(ErrorKind::GeometryExecutionFailed
                .because(format!("the script's process ended without a result ({status})"))
                .with_hint("OpenCASCADE may have crashed on this shape or run out of memory. Try simpler steps.")),
        }
    }
}

impl ScriptRunner for Scripts {
    fn confinement(&self) -> Confinement {
        self.confinement
    }

    fn run(&self, script: &Script, stop: &Stop) -> ScriptOutcome {
        let mut notes = Vec::new();
        ScriptOutcome { shown: self.attempt(script, stop, &mut notes), notes }
    }
}

impl Cause {
    fn error(self, message: &str, script: &Script) -> Error {
        let (kind, hint) = match self {
            Self::Exception => (ErrorKind::GeometryExecutionFailed, "Mend the code and send it again."),
            Self::Undeclared => (ErrorKind::ObjectNotFound, "List what the script reads in `entities`."),
            Self::Unsound => (ErrorKind::InvalidGeometry, "Show closed solids that do not pass through themselves."),
            Self::Denied => (
                ErrorKind::GeometryExecutionFailed,
                "A script has no network, no other processes, and no files outside its own folder. Bring a file in \
                 with `import_file`, and list it in `entities`.",
            ),
            Self::Memory => {
                let message = format!("it needs more than its {} GiB of memory", MAX_SCRIPT_MEMORY_BYTES >> 30);
                return ErrorKind::ComplexityBudgetExceeded.because(message);
            }
            Self::Time => {
                let message = format!("it was still running after {} s", script.time_limit.as_secs_f64());
                return ErrorKind::Timeout.because(message).with_hint("Mend the loop, or raise `time_limit_s`.");
            }
        };
        kind.because(message).with_hint(hint)
    }
}

fn refusal(why: &str) -> Error {
    ErrorKind::UnsupportedGeometryAction.because(format!("run_script cannot confine a script here: {why}")).with_hint(
        "It needs Linux 5.13 or later with Landlock. With --allow-scripts=unconfined the owner lets scripts run \
         anyway, with all of the owner's files and network.",
    )
}

fn unavailable(why: impl std::fmt::Display) -> Error {
    ErrorKind::ProviderUnavailable
        .because(format!("the script's process did not start: {why}"))
        .with_hint("`semloop doctor` says whether build123d works, and `semloop host install build123d` installs it.")
}

/// The process has no PATH, so a bare name is looked up here.
fn on_path(program: PathBuf) -> PathBuf {
    let folders = env::var_os("PATH").filter(|_| program.components().count() == 1).unwrap_or_default();
    env::split_paths(&folders).map(|folder| folder.join(&program)).find(|path| path.is_file()).unwrap_or(program)
}
