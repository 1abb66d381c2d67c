//! JSON-RPC lines on the standard streams.
//!
//! rmcp's own transport drops a line that does not parse, so a client that sends `NaN` waits for ever. This one
//! answers every request, and says what was wrong with it.

use std::{
    collections::HashSet,
    io::{self, BufRead, Read, Write},
};

use rmcp::{
    RoleServer,
    model::{ClientNotification, ClientRequest, JsonRpcMessage, RequestId},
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

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const INVALID_PARAMS: i32 = -32602;

pub(crate) struct Stdio {
    incoming: mpsc::Receiver<Incoming>,
    /// The tool calls that a client still waits for.
    unanswered: HashSet<RequestId>,
}

impl Stdio {
    pub fn start() -> Self {
        let (deliver, incoming) = mpsc::channel(16);
        std::thread::spawn(move || {
            if let Err(error) = read_requests(&mut io::stdin().lock(), &deliver) {
                tracing::warn!("the connection failed: {error}");
            }
        });
        Self { incoming, unanswered: HashSet::new() }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: TxJsonRpcMessage<RoleServer>) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let answered = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        self.unanswered.retain(|id| Some(id) != answered);
        std::future::ready(write_line(&message))
    }

    async fn receive(&mut self) -> Option<Incoming> {
        let message = self.incoming.recv().await;
        match &message {
            Some(JsonRpcMessage::Request(call)) if matches!(call.request, ClientRequest::CallToolRequest(_)) => {
                self.unanswered.insert(call.id.clone());
            }
            Some(JsonRpcMessage::Notification(news)) => {
                if let ClientNotification::CancelledNotification(cancel) = &news.notification {
                    self.unanswered.retain(|id| Some(id) != cancel.params.request_id.as_ref());
                }
            }
            // Once told that the input has ended, rmcp gives calls only seconds. It asks again after each answer.
            None if !self.unanswered.is_empty() => std::future::pending().await,
            _ => {}
        }
        message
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
            refuse(id, INVALID_REQUEST, &format!("the request is over the limit of {MAX_REQUEST_BYTES} bytes"))?;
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
    let refused = |code, why: String| refuse(request_id(line), code, &why).map(|()| None);
    let mut json: Value = match serde_json::from_slice(line).or_else(mended) {
        Ok(json) => json,
        Err(error) => return refused(PARSE_ERROR, format!("the line is not valid JSON: {error}")),
    };
    if json.is_array() {
        return refused(INVALID_REQUEST, "MCP has no batches: send each request on a line of its own".to_owned());
    }
    let has_id = json.get("id").is_some();
    let is_notification = !has_id && json["method"].is_string();
    if has_id
        && json["method"] == "tools/call"
        && let Err(why) = plain_tool_call(&mut json["params"])
    {
        return refused(INVALID_PARAMS, why.to_owned());
    }
    match serde_json::from_value(json) {
        Ok(JsonRpcMessage::Notification(_)) if has_id => {
            refused(INVALID_REQUEST, "`id` must be text or a whole number".to_owned())
        }
        // This server asks nothing, so it has no use for answers.
        Ok(JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)) => Ok(None),
        Ok(message) => Ok(Some(message)),
        Err(_) if is_notification => Ok(None),
        Err(_) => refused(
            INVALID_REQUEST,
            r#"not a JSON-RPC request: it needs "jsonrpc": "2.0", an `id`, a `method`, and any `params` as an object"#
                .to_owned(),
        ),
    }
}

/// Decodes `arguments` that came as JSON text. rmcp would call a malformed `tools/call` an unknown method.
fn plain_tool_call(params: &mut Value) -> Result<(), &'static str> {
    if !params["name"].is_string() {
        return Err("`tools/call` needs the tool's `name` in its `params`");
    }
    let text = params["arguments"].as_str();
    if let Some(Ok(decoded)) = text.map(|text| serde_json::from_str(&quote_non_finite(text))) {
        params["arguments"] = decoded;
    }
    match params["arguments"] {
        Value::Object(_) | Value::Null => Ok(()),
        _ => Err("`arguments` must be a JSON object"),
    }
}

/// Where the id cannot be found, JSON-RPC has the answer carry a null.
fn refuse(id: Option<Value>, code: i32, message: &str) -> io::Result<()> {
    tracing::warn!("{message}");
    write_line(&json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}))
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
