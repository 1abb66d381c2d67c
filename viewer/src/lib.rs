//! A read-only page that follows a document, beside the process that writes it.

mod api;
mod assets;
mod packet;
mod scene;

use std::{net::TcpListener, sync::Arc};

use http_body_util::Full;
use hyper::{
    Method, Request, StatusCode,
    body::{Bytes, Incoming},
    header::{ALLOW, CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, HeaderValue},
};
use semloop_contracts::{ErrorKind, Result};
use semloop_engine::store::Document;
use semloop_mcp::{Barred, Gate, Site, serve_site};
use serde_json::json;

use self::api::{Api, Content};

type Response = hyper::Response<Full<Bytes>>;

/// The page may load its own files and call its own server. No text can become markup in it.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

struct Viewer {
    gate: Gate,
    api: Arc<Api>,
}

/// Serves the page until Ctrl-C or SIGTERM.
pub fn serve(document: Document, listener: TcpListener, gate: Gate) -> Result<()> {
    serve_site(Viewer { gate, api: Arc::new(Api::new(document)) }, listener)
}

impl Site for Viewer {
    type Body = Full<Bytes>;
    const PATH: &'static str = "/";

    async fn answer(&self, request: Request<Incoming>) -> Response {
        let path = request.uri().path();
        let call = match (self.gate.admit(request.headers()), path.strip_prefix("/api/")) {
            (Err(Barred::Host), _) => return refuse(StatusCode::FORBIDDEN, "this Host is not allowed"),
            (Err(Barred::Origin), _) => return refuse(StatusCode::FORBIDDEN, "this Origin is not allowed"),
            _ if request.method() != Method::GET => {
                let mut response = refuse(StatusCode::METHOD_NOT_ALLOWED, "the viewer only reads");
                response.headers_mut().insert(ALLOW, HeaderValue::from_static("GET"));
                return response;
            }
            // A browser sends no token for the page's own files, and they hold nothing of the document.
            (_, None) => {
                let found = assets::find(path).map(|(kind, text)| respond(StatusCode::OK, kind, text.into()));
                return found.unwrap_or_else(|| refuse(StatusCode::NOT_FOUND, "there is no such file"));
            }
            (Err(Barred::Token), _) => return refuse(StatusCode::UNAUTHORIZED, "the token is missing or wrong"),
            (Ok(()), Some(call)) => call.to_owned(),
        };
        let (api, query) = (self.api.clone(), request.uri().query().unwrap_or_default().to_owned());
        match tokio::task::spawn_blocking(move || api.call(&call, &query)).await {
            Ok(Ok(Content::Json(value))) => respond(StatusCode::OK, "application/json", value.to_string().into()),
            Ok(Ok(Content::Packet(bytes))) => respond(StatusCode::OK, "application/octet-stream", bytes.into()),
            Ok(Err(error)) => match error.kind {
                ErrorKind::InvalidArgument => refuse(StatusCode::BAD_REQUEST, &error.message),
                ErrorKind::ObjectNotFound => refuse(StatusCode::NOT_FOUND, &error.message),
                _ => refuse(StatusCode::INTERNAL_SERVER_ERROR, &error.message),
            },
            Err(panic) => refuse(StatusCode::INTERNAL_SERVER_ERROR, &panic.to_string()),
        }
    }
}

fn refuse(status: StatusCode, message: &str) -> Response {
    respond(status, "application/json", json!({"message": message}).to_string().into())
}

fn respond(status: StatusCode, kind: &'static str, body: Bytes) -> Response {
    (hyper::Response::builder().status(status))
        .header(CONTENT_TYPE, kind)
        .header(CONTENT_SECURITY_POLICY, POLICY)
        .header(CACHE_CONTROL, "no-store")
        .header("x-content-type-options", "nosniff")
        .header("referrer-policy", "no-referrer")
        .header("cross-origin-resource-policy", "same-origin")
        .header("cross-origin-opener-policy", "same-origin")
        .body(Full::new(body))
        .expect("the headers are constants")
}
