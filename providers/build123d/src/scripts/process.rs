//! A script's process: its pipes, the watch on it, and its end.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{Arc, mpsc},
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use semloop_contracts::{Stop, limits::MAX_SCRIPT_FILE_BYTES};
use serde::de::DeserializeOwned;

use super::usage;

const WATCH_INTERVAL: Duration = Duration::from_millis(25);
/// How much is kept of the start of what a script prints, and again of its end.
const PRINTED_BYTES: usize = 1000;

/// Why no message came.
pub enum Silence {
    Late,
    Stopped,
    Ended,
    Exceeded(String),
}

pub struct Process {
    child: Child,
    folder: PathBuf,
    lines: mpsc::Receiver<Vec<u8>>,
    printed: Arc<Mutex<Printed>>,
    /// Closes when all that was printed has been read.
    printing: mpsc::Receiver<()>,
}

impl Process {
    /// The job goes to standard input. Messages come on standard output, and what is printed on standard error.
    pub fn start(mut command: Command, job: String, folder: &Path) -> io::Result<Self> {
        let ((job_end, mut input), (output, output_end), (mut errors, errors_end)) =
            (io::pipe()?, io::pipe()?, io::pipe()?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let child = command.stdin(Stdio::from(job_end)).stdout(output_end).stderr(errors_end).spawn()?;
        // A process that ends before it has read its job says so by its silence.
        thread::spawn(move || input.write_all(job.as_bytes()));
        let (deliver, lines) = mpsc::channel();
        thread::spawn(move || {
            let lines = BufReader::new(output.take(MAX_SCRIPT_FILE_BYTES + (1 << 16))).split(b'\n');
            lines.map_while(Result::ok).take(2).try_for_each(|line| deliver.send(line))
        });
        let (printed, (open, printing)) = (Arc::new(Mutex::new(Printed::default())), mpsc::channel());
        let kept = printed.clone();
        thread::spawn(move || {
            let (_open, mut buffer) = (open, [0; 1 << 14]);
            while let Ok(count @ 1..) = errors.read(&mut buffer) {
                kept.lock().add(&buffer[..count]);
            }
        });
        Ok(Self { child, folder: folder.to_owned(), lines, printed, printing })
    }

    pub fn receive<T: DeserializeOwned>(&mut self, patience: Duration, stop: &Stop) -> Result<T, Silence> {
        let started = Instant::now();
        loop {
            match self.lines.recv_timeout(WATCH_INTERVAL) {
                Ok(line) if line.len() as u64 > MAX_SCRIPT_FILE_BYTES => {
                    return Err(Silence::Exceeded(format!("showed more than {} MiB", MAX_SCRIPT_FILE_BYTES >> 20)));
                }
                Ok(line) => return serde_json::from_slice(&line).map_err(|_| Silence::Ended),
                Err(mpsc::RecvTimeoutError::Disconnected) => return Err(Silence::Ended),
                Err(_) if stop.is_requested() => return Err(Silence::Stopped),
                Err(_) if started.elapsed() > patience => return Err(Silence::Late),
                Err(_) => usage::check(self.child.id(), &self.folder).map_err(Silence::Exceeded)?,
            }
        }
    }

    /// Ends the process, and gives how it ended and what it printed.
    pub fn end(mut self) -> (String, String) {
        self.kill();
        // Only an unconfined script can have left a process that holds the pipe open.
        let _ = self.printing.recv_timeout(Duration::from_secs(1));
        let status = self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        (status, self.printed.lock().text())
    }

    /// It must come before the wait, after which the id may be another's.
    fn kill(&mut self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
            let (pid, peek) =
                (Pid::from_child(&self.child), WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT);
            if waitid(WaitId::Pid(pid), peek).is_ok() {
                let _ = kill_process_group(pid, Signal::KILL);
            }
        }
        let _ = self.child.kill();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        let _ = self.child.wait();
    }
}

/// The start and the end of a stream of any length.
#[derive(Default)]
struct Printed {
    kept: Vec<u8>,
    left_out: usize,
}

impl Printed {
    fn add(&mut self, bytes: &[u8]) {
        self.kept.extend(bytes);
        if let Some(excess) = self.kept.len().checked_sub(2 * PRINTED_BYTES) {
            self.left_out += self.kept.drain(PRINTED_BYTES..PRINTED_BYTES + excess).len();
        }
    }

    fn text(&self) -> String {
        let text = |bytes| plain(String::from_utf8_lossy(bytes).trim_end().chars());
        match self.left_out {
            0 => text(&self.kept),
            count => {
                let (start, end) = self.kept.split_at(PRINTED_BYTES);
                format!("{}\n… {count} bytes left out …\n{}", text(start), text(end))
            }
        }
    }
}

/// A script's text without the characters that steer a terminal.
pub fn plain(text: impl Iterator<Item = char>) -> String {
    text.filter(|letter| !letter.is_control() || matches!(letter, '\n' | '\t')).collect()
}
