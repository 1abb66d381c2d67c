//! The pages of `help` as MCP resources, and a prompt that starts with the first of them.

use rmcp::{
    ErrorData,
    model::{GetPromptResult, JsonObject, Prompt, PromptArgument, PromptMessage, Resource, ResourceContents, Role},
};
use semloop_contracts::{Error, ErrorKind};
use semloop_engine::wording;
use serde_json::{Value, json};

use crate::Manual;

const OVERVIEW: &str = "semloop://help";
const JSON: &str = "application/json";
const PROMPT: &str = "design";
const PART: &str = "part";

pub(crate) fn resources(manual: &dyn Manual) -> Vec<Resource> {
    let overview = Resource::new(OVERVIEW, "help").with_description("The workflow, and every action and query.");
    let topics = manual.topics().into_iter().map(|topic| Resource::new(format!("{OVERVIEW}/{topic}"), topic));
    std::iter::once(overview).chain(topics).map(|resource| resource.with_mime_type(JSON)).collect()
}

pub(crate) fn read(manual: &dyn Manual, uri: &str) -> Result<ResourceContents, ErrorData> {
    let missing = |why: String| ErrorData::resource_not_found(why, Some(json!({"uri": wording::excerpt(uri, 200)})));
    let topic = match uri.strip_prefix(OVERVIEW).map(|rest| (rest, rest.strip_prefix('/'))) {
        Some(("", _)) => None,
        Some((_, Some(topic))) => Some(topic),
        _ => return Err(missing(format!("there is no such resource; start with {OVERVIEW}"))),
    };
    let page = manual.page(topic).map_err(|error| match error.kind {
        ErrorKind::InvalidArgument => missing(error.message),
        _ => failed(error),
    })?;
    Ok(ResourceContents::text(page.to_string(), uri).with_mime_type(JSON))
}

pub(crate) fn prompts() -> Vec<Prompt> {
    let part = PromptArgument::new(PART).with_description("What to make or change, with any sizes that you know.");
    vec![Prompt::new(PROMPT, Some("Design a part with semloop's tools."), Some(vec![part.with_required(false)]))]
}

pub(crate) fn prompt(manual: &dyn Manual, name: &str, arguments: &JsonObject) -> Result<GetPromptResult, ErrorData> {
    let wrong = |why: String| Err(ErrorData::invalid_params(why, None));
    if name != PROMPT {
        return wrong(format!("there is no prompt `{}`; the only one is `{PROMPT}`", wording::excerpt(name, 80)));
    }
    if let Some(key) = arguments.keys().find(|key| *key != PART) {
        return wrong(format!("there is no argument `{}`; the only one is `{PART}`", wording::excerpt(key, 80)));
    }
    let task = match arguments.get(PART).unwrap_or(&Value::Null) {
        Value::String(part) if !part.trim().is_empty() => format!("Here is what I want:\n\n{part}"),
        Value::String(_) | Value::Null => "Ask me what to make, and for any sizes that matter.".to_owned(),
        _ => return wrong(format!("`{PART}` must be text")),
    };
    let overview = manual.page(None).map_err(failed)?;
    let text = format!(
        "Design a part for me with semloop's tools. This is what its tool `help` says:\n\n{overview}\n\n\
         When the part is built, look at it, and tell me its measured sizes and anything that you assumed. {task}"
    );
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]))
}

fn failed(error: Error) -> ErrorData {
    ErrorData::internal_error(error.message, None)
}
