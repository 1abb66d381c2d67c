//! The tools and their manual, as rmcp serves them.

use std::sync::Arc;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        self, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ErrorCode, GetPromptRequestParams,
        GetPromptResponse, Implementation, ListPromptsResult, ListResourcesResult, ListToolsResult,
        PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
        ServerCapabilities, ServerConfig, ToolAnnotations,
    },
    service::RequestContext,
};
use semloop_contracts::{Error, ErrorKind, Result};
use semloop_engine::{Caller, wording};
use serde_json::Value;
use tokio::sync::watch;

use crate::{
    Listing, Manual, Outcome, ToolSet, manual,
    pulse::{self, Pulse},
};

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

    fn manual(&self) -> Result<&dyn Manual, ErrorData> {
        self.tools
            .manual()
            .ok_or_else(|| ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "this server has only tools", None))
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
        let capabilities = match self.tools.manual() {
            Some(_) => ServerCapabilities::builder().enable_prompts().enable_resources().enable_tools().build(),
            None => ServerCapabilities::builder().enable_tools().build(),
        };
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new(self.tools.server_name(), env!("CARGO_PKG_VERSION")))
            .with_instructions(self.tools.instructions())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        self.manual().map(manual::resources).map(ListResourcesResult::with_all_items)
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        Ok(ReadResourceResult::new(vec![manual::read(self.manual()?, &request.uri)?]).into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        self.manual().map(|_| ListPromptsResult::with_all_items(manual::prompts()))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        manual::prompt(self.manual()?, &request.name, &request.arguments.unwrap_or_default()).map(Into::into)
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
        let (report, progress) = watch::channel((0, 0));
        let turn = if tool.read_only { None } else { Some(self.door.clone().lock_owned().await) };
        let turn = std::sync::Mutex::new(turn);
        let pass_on = Arc::new(move || drop(turn.lock().map(|mut turn| turn.take())));
        let caller = Caller {
            queued: Some(pass_on.clone()),
            progress: Some(Arc::new(move |done, total| _ = report.send((done, total)))),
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
        let (token, mut pulse) = (context.meta.get_progress_token(), Pulse::default());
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
                () = tokio::time::sleep(pulse::INTERVAL), if token.is_some() => {
                    let latest = *progress.borrow();
                    if let Some(news) = token.as_ref().and_then(|token| pulse.look(token, latest)) {
                        // A client that has gone is noticed by the transport.
                        let _ = context.peer.notify_progress(news).await;
                    }
                }
            }
        }
    }
}
