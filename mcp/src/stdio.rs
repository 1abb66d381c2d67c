//! JSON-RPC lines on the standard streams.
//!
//! rmcp's own transport drops a line that does not parse, so a client that sends `NaN` waits for ever. This one
//! answers every request, and says what was wrong with it.

use std::{
    collections::HashSet,
    io::{self, BufRead, Read, Write},
    sync::Arc,
};

use rmcp::{
    RoleServer, ServiceExt,
    model::{ClientNotification, ClientRequest, JsonRpcMessage, RequestId},
    service::{ServerInitializeError, TxJsonRpcMessage},
    transport::Transport,
};
use semloop_contracts::{Result, limits::MAX_REQUEST_BYTES};
use serde::Serialize;
use tokio::sync::mpsc;

use crate::{
    ToolSet,
    message::{Incoming, Refusal, parse, request_id},
    server::{Server, stopped},
};

/// Serves MCP on standard input and output until the client closes them.
pub fn serve_stdio(tools: Arc<dyn ToolSet>) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(stopped)?;
    runtime.block_on(async {
        match Server::new(tools).serve(Stdio::start()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(stopped),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(stopped(error)),
        }
    })
}

struct Stdio {
    incoming: mpsc::Receiver<Incoming>,
    /// The tool calls that a client still waits for.
    unanswered: HashSet<RequestId>,
}

impl Stdio {
    fn start() -> Self {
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
            write_line(&Refusal::too_long(id).answer())?;
        } else if !line.trim_ascii().is_empty() {
            let Some(parsed) = parse(&line).or_else(|refusal| write_line(&refusal.answer()).map(|()| None))? else {
                continue;
            };
            if deliver.blocking_send(parsed.message).is_err() {
                return Ok(());
            }
        }
    }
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
