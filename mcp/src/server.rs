//! The tools as rmcp serves them.

use std::{sync::Arc, time::Duration};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        self, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
        PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, ToolAnnotations,
    },
    service::RequestContext,
};
use semloop_contracts::{Error, ErrorKind, Result};
use semloop_engine::{Caller, wording};
use serde_json::Value;
use tokio::sync::watch;

use crate::{Listing, Outcome, ToolSet};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub(crate) struct Server {
    tools: Arc<dyn ToolSet>,
    listings: Arc<[Listing]>,
    /// Held by a call that writes until it has its place in the engine's queue, so they run in the order sent.
    door: Arc<tokio::sync::Mutex<()>>,
}

impl Server {
    pub fn new(tools: Arc<dyn ToolSet>) -> Self {
        Self { listings: tools.list().into(), tools, door: Arc::default() }
    }

    fn find(&self, name: &str) -> Result<&Listing, ErrorData> {
        self.listings.iter().find(|tool| tool.name == name).ok_or_else(|| {
            let advice = self.tools.advice_for_unknown(name);
            ErrorData::invalid_params(format!("there is no tool `{}`{advice}", wording::excerpt(name, 80)), None)
        })
    }
}

pub(crate) fn stopped(error: impl std::fmt::Display) -> Error {
    ErrorKind::InternalError.because(format!("the server stopped: {error}"))
}

fn describe(listing: &Listing) -> model::Tool {
    let mut tool = model::Tool::new(listing.name, listing.description.clone(), listing.input_schema.clone());
    tool.annotations = listing.annotated.then(|| ToolAnnotations::new().read_only(listing.read_only).open_world(false));
    tool
}

fn result(outcome: Outcome) -> CallToolResult {
    match outcome {
        Outcome::Receipt(reply) => {
            let wrap = if reply.is_error() { CallToolResult::structured_error } else { CallToolResult::structured };
            let mut result = wrap(reply.receipt);
            result
                .content
                .extend(reply.picture.map(|png| ContentBlock::image(BASE64_STANDARD.encode(png), "image/png")));
            result
        }
        Outcome::Structured(object) => CallToolResult::structured(object),
        Outcome::ErrorText(text) => CallToolResult::error(vec![ContentBlock::text(text)]),
    }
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
            .with_server_info(Implementation::new(self.tools.server_name(), env!("CARGO_PKG_VERSION")))
            .with_instructions(self.tools.instructions())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.listings.iter().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self.find(&request.name)?;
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
        let (tools, name) = (self.tools.clone(), tool.name);
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let mut wanted = Some(CancelOnDrop(caller.cancel.clone()));
        let mut work = tokio::task::spawn_blocking(move || {
            let outcome = tools.call(name, arguments, &caller);
            pass_on();
            outcome
        });
        let (token, mut told) = (context.meta.get_progress_token(), None);
        loop {
            tokio::select! {
                outcome = &mut work => {
                    let outcome = outcome.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
                    if let Outcome::Receipt(reply) = &outcome {
                        let (ms, error) = (&reply.receipt["duration_ms"], &reply.receipt["error"]["kind"]);
                        tracing::debug!("{name} took {ms} ms, error {error}");
                    }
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
