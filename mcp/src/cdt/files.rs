//! Documents, exports, seals and registries. All are in the root folder.

use std::path::Path;

use semloop_engine::{
    Engine,
    calls::{ModelExport, ModelList, ModelOpen, ModelSave},
    store::EXTENSION,
};
use serde_json::{Value, json};

use super::{
    Request,
    failure::{Result, ensure, failure, invalid},
    params::Params,
    signature::is_hex,
    state::merged,
    view::View,
};

fn has_extension(file: &str, extension: &str) -> bool {
    Path::new(file).extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

fn bare_name<'a>(request: &'a Request, extension: &str) -> Result<&'a str> {
    let file = request.arguments["file"].as_str().unwrap_or_default().trim();
    let hosts = request.engine.descriptor().program.document_format;
    let is_hosts = extension == EXTENSION && hosts.is_some_and(|format| has_extension(file, &format));
    if has_extension(file, "skp") && !is_hosts {
        return Err(failure(
            "model_path_escape",
            format!("{file:?} is a .skp file, which only SketchUp reads and writes"),
        )
        .with_hint("Use a name that ends in .semloop. To take a model to SketchUp, export it as dae."));
    }
    if file.contains(['/', '\\']) || !(is_hosts || has_extension(file, extension)) {
        return Err(failure("model_path_escape", format!("`file` must be a bare name that ends in .{extension}"))
            .with_hint("Files are kept in the server's root folder, so leave out any folder."));
    }
    Ok(file)
}

/// A document that exists, and whether it is the open one.
fn existing<'a>(request: &'a Request) -> Result<(&'a str, bool)> {
    let file = bare_name(request, EXTENSION)?;
    let path = request.engine.settings().root.real_path(file)?;
    if !path.is_file() {
        let kind = if path.exists() { "model_not_found" } else { "model_path_escape" };
        return Err(failure(kind, format!("there is no document {file:?}")).with_hint("`model_list` lists them."));
    }
    Ok((file, is_open(&request.engine, &path)))
}

fn is_open(engine: &Engine, path: &Path) -> bool {
    path == engine.document().path() || Some(path) == engine.user_file()
}

fn pick(result: &Value, keys: &[&str]) -> Value {
    keys.iter().map(|key| (*key, result[key].clone())).collect()
}

fn saved(file: Option<&str>, result: &Value) -> Value {
    json!({"file": file, "saved": result["size_bytes"].as_u64() > Some(0), "size_bytes": result["size_bytes"]})
}

pub fn save(request: &Request) -> Result<Value> {
    let result = request.ask::<ModelSave>(json!({}))?;
    let name = result["path"].as_str().and_then(|path| Path::new(path).file_name()?.to_str());
    let program = request.engine.descriptor();
    if program.live && program.program.document_format.is_some() && name.is_some_and(|it| has_extension(it, EXTENSION))
    {
        return Err(failure("model_save_failed", "the model has no file in the root folder")
            .with_hint("Give it one with `model_save_as`."));
    }
    Ok(saved(name, &result))
}

fn switch(request: &Request, file: &str) -> Result<bool> {
    let wanted = ModelOpen { file: file.to_owned(), create: None, reload: None };
    let engine = request.tools.session.switch(wanted, request.caller)?;
    Ok(is_open(&engine, &engine.settings().root.real_path(file)?))
}

pub fn save_as(request: &Request) -> Result<Value> {
    let (file, overwrite) = (bare_name(request, EXTENSION)?, request.arguments["overwrite"] == true);
    request.engine.settings().root.check_destination(file, overwrite)?;
    let result = request.ask::<ModelSave>(json!({"file": file, "overwrite": overwrite}))?;
    switch(request, file).map(|_| saved(Some(file), &result))
}

pub fn open(request: &Request) -> Result<Value> {
    let (file, _) = existing(request)?;
    let open_guid = request.engine.document().last_seen().standing.document.clone();
    ensure(
        request.arguments["if_model_guid"].as_str().is_none_or(|seen| seen == open_guid),
        "context_mismatch",
        || "`if_model_guid` is not the GUID of the open model".to_owned(),
    )?;
    Ok(json!({"file": file, "opened": switch(request, file)?}))
}

pub fn export(request: &Request) -> Result<Value> {
    let arguments = &request.arguments;
    let format = arguments["format"].as_str().unwrap_or_default().trim().to_lowercase();
    if !["dae", "kmz", "png", "jpg"].contains(&format.as_str()) {
        return Err(failure("model_export_failed", format!("the format `{format:.16}` cannot be exported"))
            .with_hint("The formats are dae, kmz, png and jpg. `model_save_as` writes .semloop."));
    }
    let file = bare_name(request, &format)?;
    let mut export = json!({"file": file, "overwrite": arguments["overwrite"]});
    if ["png", "jpg"].contains(&format.as_str()) {
        for (key, engines, default) in [("width", "size", 1024), ("height", "height", 768)] {
            let pixels = Some(arguments[key].as_i64().unwrap_or(default)).filter(|side| (64..=8192).contains(side));
            export[engines] = json!(pixels.ok_or_else(|| invalid(format!("`{key}` must be 64 to 8192")))?);
        }
        // Until the camera is set, the picture frames the whole model.
        export["view"] = request.read(|_, view, _| Ok(json!(view.camera.map(|_| "camera"))))?;
    }
    let size = request.ask_as(export, ModelExport::preferring_host)?["size_bytes"].take();
    Ok(json!({"file": file, "exported": size.as_u64() > Some(0), "format": format, "size_bytes": size}))
}

pub fn seal(request: &Request) -> Result<Value> {
    let (file, is_open) = existing(request)?;
    if !is_open {
        return Err(failure("artifact_source_mismatch", format!("{file:?} is not the open document"))
            .with_hint("Open it first with `model_open`."));
    }
    let result = request.ask::<ModelSave>(json!({"file": file, "seal": true}))?;
    Ok(in_accepted_folder(pick(&result, &["file", "sealed", "sha256", "size_bytes", "accepted_file", "manifest_file"])))
}

/// The contract gives a seal's files without their folder.
fn in_accepted_folder(mut result: Value) -> Value {
    for key in ["accepted_file", "manifest_file"] {
        if let Some(name) = result[key].as_str().and_then(|path| path.rsplit('/').next()).map(Value::from) {
            result[key] = name;
        }
    }
    result
}

pub fn verify(request: &Request, params: Params, view: &View) -> Result<Value> {
    let sha256 = params.read("sha256", "64 hexadecimal digits", |value| value.as_str().filter(|it| is_hex(it, 64)))?;
    let result = request.query("verify_artifact", json!({"file": existing(request)?.0, "sha256": sha256}), view)?;
    let keys = ["file", "sha256", "size_bytes", "accepted_file", "verified", "source_matches_seal"];
    Ok(merged(json!({"query": request.name}), &in_accepted_folder(pick(&result, &keys))))
}

/// The rows under `key` on all the pages of an answer.
fn all_pages(key: &str, page: impl Fn(Value) -> Result<Value>) -> Result<Vec<Value>> {
    let (mut rows, mut cursor) = (Vec::new(), Value::Null);
    loop {
        let mut answer = page(json!({"cursor": cursor}))?;
        rows.extend(answer[key].as_array().into_iter().flatten().cloned());
        cursor = answer["next_cursor"].take();
        if cursor.is_null() {
            return Ok(rows);
        }
    }
}

pub fn assets(request: &Request, _: Params, view: &View) -> Result<Value> {
    let rows = all_pages("assets", |paging| request.query("assets", paging, view))?;
    Ok(json!({"query": request.name, "asset_root": "assets", "asset_count": rows.len(), "assets": rows}))
}

pub fn textures(request: &Request, _: Params, view: &View) -> Result<Value> {
    let rows = all_pages("textures", |paging| request.query("textures", paging, view))?;
    Ok(json!({"query": request.name, "asset_root": "assets", "texture_count": rows.len(), "textures": rows}))
}

pub fn models(request: &Request, _: Params, _: &View) -> Result<Value> {
    let all = all_pages("models", |paging| request.ask::<ModelList>(paging))?;
    let bare = all.iter().filter(|row| row["file"].as_str().is_some_and(|file| !file.contains(['/', '\\'])));
    let rows: Vec<_> = bare.map(|row| pick(row, &["file", "size_bytes"])).collect();
    Ok(json!({"query": request.name, "models_root": "models", "model_count": rows.len(), "models": rows}))
}
