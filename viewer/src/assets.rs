//! The page's files, which are part of the binary.

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files![
    "api.js",
    "camera.js",
    "details.js",
    "dom.js",
    "icon.svg",
    "index.html",
    "list.js",
    "main.js",
    "painter.js",
    "plan.js",
    "scene.js",
    "shaders.js",
    "stage.js",
    "style.css",
    "timeline.js",
    "tree.js",
];

/// A file's media type and text.
pub fn find(path: &str) -> Option<(&'static str, &'static str)> {
    let wanted = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    let (name, text) = FILES.iter().find(|(name, _)| *name == wanted)?;
    let kind = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some((kind, text))
}
