//! Lines to and from a bridge. Threads do the reading and writing, so that no bridge can block the engine.

use std::{
    collections::VecDeque,
    ffi::OsString,
    io::{BufRead, BufReader, Read, Write},
    path::PathBuf,
    process::{Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
        mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use semloop_contracts::{Error, ErrorKind, Result, Stop};
use serde::de::DeserializeOwned;

use crate::{
    Scratch,
    wire::{Call, Request, Response},
};

const SMALL_REPLY_BYTES: usize = 1 << 20;
const LARGE_REPLY_BYTES: usize = 1 << 30;
const POLL: Duration = Duration::from_millis(10);

/// Where a bridge is.
#[derive(Clone, Debug)]
pub enum Endpoint {
    /// A program to start, and its arguments. No shell is involved.
    Command(OsString, Vec<OsString>),
    /// The file in which a listening bridge gives its port and token.
    Socket(PathBuf),
}

enum Heard {
    Line(Vec<u8>),
    TooLong(usize),
    End,
}

pub(crate) struct Link {
    outgoing: Sender<Vec<u8>>,
    incoming: Receiver<Heard>,
    /// The most bytes that the next line may have.
    line_limit: Arc<AtomicUsize>,
    last_id: u64,
    /// Ends the connection, and says how the other side ended if it had already.
    close: Box<dyn FnMut() -> String + Send>,
}

pub(crate) fn unavailable(message: impl Into<String>) -> Error {
    ErrorKind::ProviderUnavailable
        .because(message)
        .with_hint("Nothing that was committed is lost. Retry; if it fails again, run `semloop doctor`.")
}

fn excerpt(bytes: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(&bytes[..bytes.len().min(120)]).trim_end())
}

impl Link {
    pub fn over(
        reader: impl Read + Send + 'static,
        mut writer: impl Write + Send + 'static,
        close: impl FnMut() -> String + Send + 'static,
    ) -> Self {
        let line_limit = Arc::new(AtomicUsize::new(SMALL_REPLY_BYTES));
        let ((outgoing, to_write), (heard, incoming)) = (mpsc::channel::<Vec<u8>>(), mpsc::sync_channel(1));
        std::thread::spawn(move || to_write.iter().try_for_each(|line| writer.write_all(&line)));
        let limit = line_limit.clone();
        std::thread::spawn(move || read_lines(reader, &limit, &heard));
        Self { outgoing, incoming, line_limit, last_id: 0, close: Box::new(close) }
    }

    pub fn spawn(program: &OsString, arguments: &[OsString]) -> Result<Self> {
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // A bridge has no use for the server's secrets, and a host may log its environment.
        command.env_remove("SEMLOOP_TOKEN").env_remove("CDT_SKETCHUP_MCP_TOKEN");
        // A bridge is ended by a kill, so its host never clears its own temporary files away.
        let scratch =
            Scratch::new().map_err(|error| unavailable(format!("the bridge has no temporary folder: {error}")))?;
        command.envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, scratch.path())));
        let mut scratch = Some(scratch);
        let last_words = Arc::new(Mutex::new(VecDeque::new()));
        let (words, (started, start)) = (last_words.clone(), mpsc::channel());
        // On Linux a bridge dies with the thread that started it, so that must be one that outlives it.
        std::thread::spawn(move || {
            let mut child = command.spawn();
            let log = child.as_mut().ok().and_then(|child| child.stderr.take());
            if let (Ok(()), Some(log)) = (started.send(child), log) {
                keep_last_words(log, &words);
            }
        });
        let child = start.recv().map_err(std::io::Error::other).flatten();
        let mut child =
            child.map_err(|error| unavailable(format!("{} cannot be started: {error}", program.display())))?;
        let (Some(reader), Some(writer)) = (child.stdout.take(), child.stdin.take()) else {
            return Err(unavailable("the bridge has no pipes"));
        };
        Ok(Self::over(reader, writer, move || {
            let ended = child.try_wait().ok().flatten();
            let _ = child.kill().and_then(|()| child.wait());
            drop(scratch.take());
            let said = last_words.lock().drain(..).collect::<Vec<_>>().join(" | ");
            let said = if said.is_empty() { said } else { format!("; its last words: {said}") };
            ended.map_or_else(String::new, |status| format!(" ({status})")) + &said
        }))
    }

    /// Sends a call and waits for its result. After `provider_unavailable` the link is of no more use.
    pub fn call<T: DeserializeOwned>(&mut self, call: Call, patience: Duration, stop: &Stop) -> Result<Option<T>> {
        let is_large = matches!(
            call,
            Call::Changes { .. }
                | Call::Read { .. }
                | Call::Scan { .. }
                | Call::Shape { .. }
                | Call::ReadFile { .. }
                | Call::WriteFile { .. }
                | Call::SaveDocument {}
                | Call::Export(_)
                | Call::Tables {}
        );
        self.line_limit.store(if is_large { LARGE_REPLY_BYTES } else { SMALL_REPLY_BYTES }, Ordering::Relaxed);
        self.last_id += 1;
        let mut line =
            serde_json::to_vec(&Request { id: self.last_id, call }).map_err(|error| unavailable(error.to_string()))?;
        line.push(b'\n');
        // If the bridge has gone, the reader says so.
        let _ = self.outgoing.send(line);

        let (deadline, mut banner_bytes) = (Instant::now() + patience, 0);
        let reply = loop {
            match self.next_line(deadline, patience, stop)? {
                // Hosts print banners before a bridge can take over their output.
                line if self.last_id == 1 && !line.starts_with(b"{") && banner_bytes < SMALL_REPLY_BYTES => {
                    banner_bytes += line.len();
                }
                line => break line,
            }
        };
        let response: Response<T> = serde_json::from_slice(&reply).map_err(|error| {
            unavailable(format!("the bridge sent {}, which is no valid reply: {error}", excerpt(&reply)))
        })?;
        if response.id != self.last_id {
            return Err(unavailable(format!("the bridge answered request {}, not {}", response.id, self.last_id)));
        }
        let Some(refusal) = response.error else { return Ok(response.result) };
        let error = allowed(refusal.kind).because(refusal.message);
        Err(match refusal.hint {
            Some(hint) => error.with_hint(hint),
            None => error,
        })
    }

    fn next_line(&mut self, deadline: Instant, patience: Duration, stop: &Stop) -> Result<Vec<u8>> {
        let trouble = loop {
            match self.incoming.recv_timeout(POLL) {
                Ok(Heard::Line(line)) => return Ok(line),
                Ok(Heard::TooLong(limit)) => break format!("the bridge sent a reply of over {limit} bytes"),
                Ok(Heard::End) | Err(RecvTimeoutError::Disconnected) => {
                    // Its exit status and last words take a moment to follow.
                    std::thread::sleep(5 * POLL);
                    break "the bridge ended".to_owned();
                }
                Err(RecvTimeoutError::Timeout) if stop.is_requested() => break "the bridge was stopped".to_owned(),
                Err(RecvTimeoutError::Timeout) if Instant::now() >= deadline => {
                    break format!("the bridge did not answer in {} s", patience.as_secs_f64());
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        };
        Err(unavailable(trouble + &(self.close)()))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        (self.close)();
    }
}

/// A bridge may say why a shape failed. The kinds that make promises about the document are the engine's alone.
fn allowed(kind: ErrorKind) -> ErrorKind {
    use ErrorKind::*;
    match kind {
        InvalidArgument
        | InvalidGeometry
        | NonInvertibleTransform
        | NonManifoldOperand
        | ObjectNotFound
        | UnsupportedObjectType
        | UnsupportedGeometryAction
        | ComplexityBudgetExceeded
        | ModelOpenFailed
        | ModelSaveFailed
        | ModelExportFailed
        | HostBusy
        | ProviderUnavailable => kind,
        _ => GeometryExecutionFailed,
    }
}

fn read_lines(reader: impl Read, limit: &AtomicUsize, heard: &SyncSender<Heard>) {
    let (mut reader, mut line) = (BufReader::with_capacity(1 << 16, reader), Vec::new());
    let last = loop {
        let read = reader.by_ref().take(1 << 16).read_until(b'\n', &mut line);
        let limit = limit.load(Ordering::Relaxed);
        if !read.is_ok_and(|count| count > 0) {
            break Heard::End;
        } else if line.len() > limit {
            break Heard::TooLong(limit);
        } else if line.ends_with(b"\n") && heard.send(Heard::Line(std::mem::take(&mut line))).is_err() {
            return;
        }
    };
    let _ = heard.send(last);
}

/// Drains a bridge's log, which would otherwise fill its pipe and stall it.
fn keep_last_words(log: impl Read, words: &Mutex<VecDeque<String>>) {
    let (mut log, mut line) = (BufReader::new(log), Vec::new());
    while log.by_ref().take(300).read_until(b'\n', &mut line).is_ok_and(|count| count > 0) {
        let text = String::from_utf8_lossy(&std::mem::take(&mut line)).trim().to_owned();
        tracing::debug!("bridge: {text}");
        let mut words = words.lock();
        words.extend((!text.is_empty()).then_some(text));
        if words.len() > 2 {
            words.pop_front();
        }
    }
}
