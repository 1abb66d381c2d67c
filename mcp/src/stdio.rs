//! JSON-RPC lines on the standard streams.
//!
//! rmcp's own transport drops a line that does not parse, so a client that sends `NaN` waits for ever. This one
//! answers every request, and says what was wrong with it.

use std::io::{self, BufRead, Read, Write};

use rmcp::{
    RoleServer,
    service::{RxJsonRpcMessage, TxJsonRpcMessage},
    transport::Transport,
};
use semloop_contracts::limits::MAX_REQUEST_BYTES;
use semloop_engine::plan::quote_non_finite;
use serde::{
    Deserializer, Serialize,
    de::{IgnoredAny, MapAccess, Visitor},
};
use serde_json::{Value, json};
use tokio::sync::mpsc;

type Incoming = RxJsonRpcMessage<RoleServer>;

pub(crate) struct Stdio(mpsc::Receiver<Incoming>);

impl Stdio {
    pub fn start() -> Self {
        let (deliver, incoming) = mpsc::channel(16);
        std::thread::spawn(move || {
            if let Err(error) = read_requests(&mut io::stdin().lock(), &deliver) {
                tracing::warn!("the connection failed: {error}");
            }
        });
        Self(incoming)
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: TxJsonRpcMessage<RoleServer>) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(write_line(&message))
    }

    async fn receive(&mut self) -> Option<Incoming> {
        self.0.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_line(message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    io::stdout().lock().write_all(&line)
}

fn read_requests(input: &mut impl BufRead, deliver: &mpsc::Sender<Incoming>) -> io::Result<()> {
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(MAX_REQUEST_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        if line.len() > MAX_REQUEST_BYTES && !line.ends_with(b"\n") {
            // Some clients put the id last, so the rest is searched for it on its way to being dropped.
            let mut rest = RestOfLine { input, ended: false };
            let id = request_id(io::BufReader::new(line.as_slice().chain(&mut rest)));
            io::copy(&mut rest, &mut io::sink())?;
            refuse(id, -32600, &format!("the request is over the limit of {MAX_REQUEST_BYTES} bytes"))?;
        } else if !line.trim_ascii().is_empty()
            && let Some(message) = parse(&line)?
            && deliver.blocking_send(message).is_err()
        {
            return Ok(());
        }
    }
}

/// Gives the message, or answers that the line is none.
fn parse(line: &[u8]) -> io::Result<Option<Incoming>> {
    let mended = |_| match std::str::from_utf8(line) {
        Ok(text) => {
            serde_json::from_str(&quote_non_finite(text.trim_start_matches('\u{feff}'))).map_err(io::Error::from)
        }
        Err(error) => Err(io::Error::other(error)),
    };
    match serde_json::from_slice(line).or_else(mended) {
        Ok(message) => Ok(Some(message)),
        Err(error) => {
            let is_json = serde_json::from_slice::<IgnoredAny>(line).is_ok();
            refuse(
                request_id(line),
                if is_json { -32600 } else { -32700 },
                &format!("not a JSON-RPC request: {error}"),
            )?;
            Ok(None)
        }
    }
}

/// A line without an id gets no answer, since nobody could be waiting for one.
fn refuse(id: Option<Value>, code: i32, message: &str) -> io::Result<()> {
    tracing::warn!("{message}");
    id.map_or(Ok(()), |id| {
        write_line(&json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}))
    })
}

/// The `id` of a JSON object, if it comes before whatever is wrong with it.
fn request_id(json: impl Read) -> Option<Value> {
    struct FindId<'a>(&'a mut Option<Value>);

    impl<'de> Visitor<'de> for FindId<'_> {
        type Value = ();

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
            while let Some(key) = fields.next_key::<String>()? {
                if key == "id" {
                    *self.0 = Some(fields.next_value()?);
                    break;
                }
                fields.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let mut id = None;
    let _ = serde_json::Deserializer::from_reader(json).deserialize_map(FindId(&mut id));
    id.filter(|id| id.is_number() || id.is_string())
}

/// Reads up to and including the next newline, and then ends.
struct RestOfLine<'a, R> {
    input: &'a mut R,
    ended: bool,
}

impl<R: BufRead> Read for RestOfLine<'_, R> {
    fn read(&mut self, mut buffer: &mut [u8]) -> io::Result<usize> {
        if self.ended {
            return Ok(0);
        }
        let mut chunk = Vec::new();
        self.input.by_ref().take(buffer.len() as u64).read_until(b'\n', &mut chunk)?;
        self.ended = chunk.ends_with(b"\n");
        buffer.write(&chunk)
    }
}
