//! Reading one JSON-RPC message, the same way on every transport.

use std::io::{self, Read};

use rmcp::{RoleServer, model::JsonRpcMessage, service::RxJsonRpcMessage};
use semloop_contracts::limits::MAX_REQUEST_BYTES;
use semloop_engine::plan::{check_value_count, quote_non_finite};
use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, Visitor},
};
use serde_json::{Value, json};

pub(crate) type Incoming = RxJsonRpcMessage<RoleServer>;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
pub(crate) const INVALID_PARAMS: i32 = -32602;

pub(crate) struct Parsed {
    pub message: Incoming,
    /// The message as it came, but mended.
    pub json: Value,
}

pub(crate) struct Refusal {
    pub id: Option<Value>,
    pub code: i32,
    pub why: String,
}

impl Refusal {
    pub fn too_long(id: Option<Value>) -> Self {
        Self { id, code: INVALID_REQUEST, why: format!("the request is over the limit of {MAX_REQUEST_BYTES} bytes") }
    }

    /// Where the id cannot be found, JSON-RPC has the answer carry a null.
    pub fn answer(self) -> Value {
        tracing::warn!("{}", self.why);
        json!({"jsonrpc": "2.0", "id": self.id, "error": {"code": self.code, "message": self.why}})
    }
}

/// Gives nothing for a message that needs neither work nor an answer.
pub(crate) fn parse(bytes: &[u8]) -> Result<Option<Parsed>, Refusal> {
    let mended = |_| match std::str::from_utf8(bytes) {
        Ok(text) => {
            serde_json::from_str(&quote_non_finite(text.trim_start_matches('\u{feff}'))).map_err(io::Error::from)
        }
        Err(error) => Err(io::Error::other(error)),
    };
    let refused = |code, why: &str| Err(Refusal { id: request_id(bytes), code, why: why.to_owned() });
    if let Err(error) = check_value_count(bytes) {
        return refused(INVALID_REQUEST, &error.message);
    }
    let mut json: Value = match serde_json::from_slice(bytes).or_else(mended) {
        Ok(json) => json,
        Err(error) => return refused(PARSE_ERROR, &format!("the message is not valid JSON: {error}")),
    };
    if json.is_array() {
        return refused(INVALID_REQUEST, "MCP has no batches: send each request by itself");
    }
    let has_id = json.get("id").is_some();
    let is_notification = !has_id && json["method"].is_string();
    if has_id
        && json["method"] == "tools/call"
        && let Err(why) = plain_tool_call(&mut json["params"])
    {
        return refused(INVALID_PARAMS, why);
    }
    match Incoming::deserialize(&json) {
        Ok(JsonRpcMessage::Notification(_)) if has_id => {
            refused(INVALID_REQUEST, "`id` must be text or a whole number")
        }
        // This server asks nothing, so it has no use for answers.
        Ok(JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)) => Ok(None),
        Ok(message) => Ok(Some(Parsed { message, json })),
        Err(_) if is_notification => Ok(None),
        Err(_) => refused(
            INVALID_REQUEST,
            r#"not a JSON-RPC request: it needs "jsonrpc": "2.0", an `id`, a `method`, and any `params` as an object"#,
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

/// The `id` of a JSON object, if it comes before whatever is wrong with it.
pub(crate) fn request_id(json: impl Read) -> Option<Value> {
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
