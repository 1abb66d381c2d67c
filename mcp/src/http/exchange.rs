//! One request and its response. rmcp keeps the sessions, and this stands on both sides of it.

use std::{convert::Infallible, sync::Arc, time::Duration};

use http_body_util::{BodyExt, Full, LengthLimitError, Limited, combinators::BoxBody};
use hyper::{
    Method, Request, StatusCode,
    body::{Body, Bytes, Incoming},
    header::{ACCEPT, CONTENT_TYPE, HeaderValue, WWW_AUTHENTICATE},
};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
};
use semloop_contracts::limits::MAX_REQUEST_BYTES;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Barred, Gate, Site};
use crate::{
    message::{INVALID_PARAMS, Refusal, parse},
    server::Server,
};

type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

const PATH: &str = "/mcp";
const JSON: &str = "application/json";
const EVENT_STREAM: &str = "text/event-stream";
const REQUEST_CANCELLED: i32 = -32800;
/// rmcp's five minutes would end the session of someone who has gone to lunch.
const SESSION_IDLE_LIMIT: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) struct Endpoint {
    gate: Gate,
    mcp: StreamableHttpService<Server, LocalSessionManager>,
}

impl Endpoint {
    pub fn new(server: Server, gate: Gate) -> Self {
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(SESSION_IDLE_LIMIT);
        // Hosts, origins and sizes are checked here, before rmcp sees a request.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_max_request_body_bytes(usize::MAX)
            .with_json_response(true);
        Self { gate, mcp: StreamableHttpService::new(move || Ok(server.clone()), Arc::new(sessions), config) }
    }
}

impl Site for Endpoint {
    type Body = BoxBody<Bytes, Infallible>;
    const PATH: &'static str = PATH;

    async fn answer(&self, request: Request<Incoming>) -> Response {
        if let Err(barred) = self.gate.admit(request.headers()) {
            turn_away(barred)
        } else if request.uri().path().trim_end_matches('/') != PATH {
            reply(StatusCode::NOT_FOUND, &json!({"error": format!("MCP is served at {PATH}")}))
        } else if request.method() == Method::POST {
            self.post(request).await
        } else {
            self.mcp.handle(request).await
        }
    }
}

impl Endpoint {
    async fn post(&self, request: Request<Incoming>) -> Response {
        let (mut head, body) = request.into_parts();
        let too_long = || reply(StatusCode::PAYLOAD_TOO_LARGE, &Refusal::too_long(None).answer());
        if body.size_hint().lower() > MAX_REQUEST_BYTES as u64 {
            return too_long();
        }
        let bytes = match Limited::new(body, MAX_REQUEST_BYTES).collect().await {
            Ok(body) => body.to_bytes(),
            Err(error) if error.is::<LengthLimitError>() => return too_long(),
            Err(_) => return reply(StatusCode::BAD_REQUEST, &json!({"error": "the body was cut short"})),
        };
        let (id, asks_for_progress, mended) = match tokio::task::block_in_place(move || mend(&bytes)) {
            Ok(Some(message)) => message,
            Ok(None) => return respond(StatusCode::ACCEPTED, Bytes::new()),
            // Clients take any other status for a fault of the connection, and never show the message.
            Err(refusal) if refusal.code == INVALID_PARAMS => return reply(StatusCode::OK, &refusal.answer()),
            Err(refusal) => return reply(StatusCode::BAD_REQUEST, &refusal.answer()),
        };
        let streams = asks_for_progress && head.headers.get_all(ACCEPT).iter().any(names_event_stream);
        // rmcp insists on both, but a client that takes only JSON can be served.
        head.headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        let response = self.mcp.handle(Request::from_parts(head, Full::new(Bytes::from(mended)))).await;
        if !streams && response.headers().get(CONTENT_TYPE).is_some_and(names_event_stream) {
            return as_plain_json(response, id).await;
        }
        response
    }
}

/// A message's id, whether it asks for progress, and its text as rmcp can read it.
fn mend(bytes: &[u8]) -> Result<Option<(Option<Value>, bool, String)>, Refusal> {
    Ok(parse(bytes)?
        .map(|parsed| parsed.json)
        .map(|json| (json.get("id").cloned(), !json["params"]["_meta"]["progressToken"].is_null(), json.to_string())))
}

fn names_event_stream(header: &HeaderValue) -> bool {
    header.to_str().is_ok_and(|types| types.to_ascii_lowercase().contains(EVENT_STREAM))
}

/// Within a session rmcp always streams, whatever `json_response` says. The stream ends with the answer.
async fn as_plain_json(response: Response, id: Option<Value>) -> Response {
    #[derive(Deserialize)]
    struct Event {
        method: Option<String>,
    }

    let (mut head, body) = response.into_parts();
    let Ok(events) = body.collect().await.map(|events| events.to_bytes());
    let answer = (events.split(|byte| *byte == b'\n').rev())
        .filter_map(|line| line.strip_prefix(b"data:").map(<[u8]>::trim_ascii))
        .find(|data| serde_json::from_slice(data).is_ok_and(|event: Event| event.method.is_none()));
    let answer = answer.map(|answer| events.slice_ref(answer)).unwrap_or_else(|| {
        let why = "the request was cancelled, or its session ended".to_owned();
        Refusal { id, code: REQUEST_CANCELLED, why }.answer().to_string().into()
    });
    head.headers.insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
    Response::from_parts(head, Full::new(answer).boxed())
}

fn turn_away(barred: Barred) -> Response {
    let forbidden = |why: &str| reply(StatusCode::FORBIDDEN, &json!({"error": "forbidden", "message": why}));
    match barred {
        Barred::Host => forbidden("this Host is not allowed; see --allow-host"),
        Barred::Origin => forbidden("this Origin is not allowed; see --allow-origin"),
        Barred::Token => {
            let mut response = reply(StatusCode::UNAUTHORIZED, &json!({"error": "unauthorized"}));
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
            response
        }
    }
}

fn reply(status: StatusCode, body: &Value) -> Response {
    let mut response = respond(status, body.to_string().into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
    response
}

fn respond(status: StatusCode, body: Bytes) -> Response {
    let mut response = Response::new(Full::new(body).boxed());
    *response.status_mut() = status;
    response
}
