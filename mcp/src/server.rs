//! The tools as rmcp serves them.

use std::{sync::Arc, time::Duration};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        self, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
        PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, ToolAnnotations,
    },
    service::RequestContext,
};
use semloop_contracts::{ErrorKind, Result};
use semloop_engine::{Caller, calls::WORKFLOW, wording};
use serde_json::Value;
use tokio::sync::watch;

use crate::{Outcome, Session, Tool, stdio::Stdio, tools};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

struct Server {
    session: Arc<Session>,
    /// Held by a call that writes until it has its place in the engine's queue, so they run in the order sent.
    door: Arc<tokio::sync::Mutex<()>>,
}

/// Serves MCP on standard input and output until the client closes them.
pub fn serve_stdio(session: Session) -> Result<()> {
    let failed =
        |error: &dyn std::fmt::Display| ErrorKind::InternalError.because(format!("the server stopped: {error}"));
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(|error| failed(&error))?;
    runtime.block_on(async {
        match (Server { session: Arc::new(session), door: Arc::default() }).serve(Stdio::start()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(|error| failed(&error)),
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(failed(&error)),
        }
    })
}

fn describe(tool: &Tool) -> model::Tool {
    let mut schema = tool.schema().as_object().cloned().unwrap_or_default();
    let description = schema.shift_remove("description").unwrap_or_default();
    model::Tool::new(tool.name, description.as_str().unwrap_or_default().to_owned(), schema)
        .with_annotations(ToolAnnotations::new().read_only(tool.read_only).open_world(false))
}

fn result(outcome: Outcome) -> CallToolResult {
    let wrap = if outcome.is_error() { CallToolResult::structured_error } else { CallToolResult::structured };
    let mut result = wrap(outcome.receipt);
    result.content.extend(outcome.picture.map(|png| ContentBlock::image(BASE64_STANDARD.encode(png), "image/png")));
    result
}

/// Cancels a call when it is dropped, which is also what happens when the server shuts down.
struct CancelOnDrop(semloop_contracts::Stop);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.request();
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("semloop", env!("CARGO_PKG_VERSION")))
            .with_instructions(WORKFLOW.join("\n"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools().iter().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = tools().iter().find(|tool| tool.name == request.name).ok_or_else(|| unknown_tool(&request.name))?;
        let client = context.client_info().map(|client| format!("{} {}", client.name, client.version));
        let (report, progress) = watch::channel(None);
        let turn = if tool.read_only { None } else { Some(self.door.clone().lock_owned().await) };
        let turn = std::sync::Mutex::new(turn);
        let pass_on = Arc::new(move || drop(turn.lock().map(|mut turn| turn.take())));
        let caller = Caller {
            queued: Some(pass_on.clone()),
            progress: Some(Arc::new(move |done, total| _ = report.send(Some((done, total))))),
            ..Caller::named(client.unwrap_or_else(|| "an MCP client".to_owned()))
        };
        let (session, arguments) = (self.session.clone(), Value::Object(request.arguments.unwrap_or_default()));
        let mut wanted = Some(CancelOnDrop(caller.cancel.clone()));
        let mut work = tokio::task::spawn_blocking(move || {
            let outcome = tool.run(&session, arguments, &caller);
            pass_on();
            outcome
        });
        let (token, mut told) = (context.meta.get_progress_token(), None);
        loop {
            tokio::select! {
                outcome = &mut work => {
                    let outcome = outcome.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
                    let (ms, error) = (&outcome.receipt["duration_ms"], &outcome.receipt["error"]["kind"]);
                    tracing::debug!("{} took {ms} ms, error {error}", tool.name);
                    return Ok(result(outcome).into());
                }
                () = context.ct.cancelled(), if wanted.is_some() => wanted = None,
                () = tokio::time::sleep(PROGRESS_INTERVAL), if token.is_some() => {
                    let latest = Some(progress.borrow().unwrap_or((0, 0))).filter(|latest| Some(*latest) != told);
                    if let (Some(token), Some((done, total))) = (token.clone(), latest) {
                        told = latest;
                        let mut news = ProgressNotificationParam::new(token, done as f64);
                        news.total = (total > 0).then_some(total as f64);
                        // A client that has gone is noticed by the transport.
                        let _ = context.peer.notify_progress(news).await;
                    }
                }
            }
        }
    }
}

fn unknown_tool(name: &str) -> ErrorData {
    let advice = match semloop_engine::actions::find(name) {
        Ok(_) => "; it is an action, for the tool `execute_geometry`".to_owned(),
        Err(_) => wording::did_you_mean(name, tools().iter().map(|tool| tool.name)),
    };
    ErrorData::invalid_params(format!("there is no tool `{}`{advice}", wording::excerpt(name, 80)), None)
}
