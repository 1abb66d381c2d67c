//! Where tools may read and write, and what they leave behind.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use crate::support::*;

/// Each tool that takes a file must refuse `stem` with the extension that suits it.
fn assert_escape(server: &mut Server, stem: &str) {
    let (mesh, document) = (format!("{stem}.stl"), format!("{stem}.semloop"));
    server.refused("model_path_escape", &[step("import_file", json!({"file": mesh}))]);
    server.fails("model_path_escape", "model_export", json!({"file": mesh, "overwrite": true}));
    server.fails("model_path_escape", "model_save", json!({"file": document, "overwrite": true}));
    server.fails("model_path_escape", "model_open", json!({"file": document, "create": true}));
}

#[test]
fn paths_that_leave_the_root_are_refused() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[cube("a", 0.0)]);
    let (absolute, sibling) = (site.outside.join("x"), site.outside.join("root2/x"));
    for stem in ["../x", "new/../../x", absolute.to_str().unwrap(), sibling.to_str().unwrap()] {
        assert_escape(&mut server, stem);
    }
    assert_eq!(std::fs::read_dir(&site.outside).unwrap().count(), 1);
    assert!(site.files().is_empty(), "{:?}", site.files());

    server.call("model_export", json!({"file": site.path("absolute.stl")}));
    server.call("model_export", json!({"file": "new/../detour.stl"}));
    assert_eq!(site.files(), ["absolute.stl", "detour.stl"]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_only_inside_the_root() {
    let site = Site::new();
    let link = |target: &str, name: &str| std::os::unix::fs::symlink(target, site.path(name)).unwrap();
    let mut server = site.serve();
    server.commit(&[cube("a", 0.0)]);
    link("..", "up");
    for extension in ["stl", "semloop"] {
        site.write(&format!("../theirs.{extension}"), "theirs");
        link(&format!("../theirs.{extension}"), &format!("out.{extension}"));
        link(&format!("../absent.{extension}"), &format!("dangling.{extension}"));
    }
    for stem in ["up/theirs", "up/new", "up/folder/new", "out", "dangling"] {
        assert_escape(&mut server, stem);
    }
    assert_eq!(std::fs::read_dir(&site.outside).unwrap().count(), 3);
    assert_eq!([site.read("../theirs.stl"), site.read("../theirs.semloop")], [b"theirs"; 2]);
    assert_eq!(server.result("model_list", json!({}))["total"], 1);

    server.call("model_save", json!({"file": "old/v1.semloop"}));
    link(site.path("old/v1.semloop").to_str().unwrap(), "latest.semloop");
    server.commit(&[cube("b", 20.0)]);
    server.call("model_save", json!({"file": "latest.semloop", "overwrite": true}));
    link(DOC, "disguised.stl");
    server.fails("invalid_argument", "model_export", json!({"file": "disguised.stl", "overwrite": true}));
    assert_eq!(server.result("model_open", json!({"file": "old/v1.semloop"}))["active_entity_count"], 2);
}

#[test]
fn a_file_is_replaced_only_when_asked() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[cube("a", 0.0)]);
    for file in ["a.3mf", "a.obj", "a.png", "a.semloop", "a.stl"] {
        let tool = if file == "a.semloop" { "model_save" } else { "model_export" };
        site.write(file, "mine");
        server.fails("model_already_exists", tool, json!({"file": file}));
        assert_eq!(site.read(file), b"mine");
        let size = server.result(tool, json!({"file": file, "overwrite": true}))["size_bytes"].take();
        assert!(size == site.read(file).len() && size != 4);
    }
    assert_eq!(site.files(), ["a.3mf", "a.obj", "a.png", "a.semloop", "a.stl"]);
}

#[test]
fn a_failed_export_leaves_no_file_and_keeps_the_old_one() {
    let site = Site::new();
    let mut server = site.serve();
    site.write("old.stl", "mine");
    mentions(server.fails("model_export_failed", "model_export", json!({"file": "new.stl"})), &["nothing"]);
    // So far out, the 32-bit numbers of an STL are half a millimetre apart.
    server.commit(&[block("speck", [0.7; 3], [5e6; 3])]);
    for file in ["old.stl", "new.stl"] {
        mentions(
            server.fails("model_export_failed", "model_export", json!({"file": file, "overwrite": true})),
            &["3mf"],
        );
    }
    server.fails("model_export_failed", "model_export", json!({"file": "new.dwg"}));
    server.fails("object_not_found", "model_export", json!({"file": "new.obj", "targets": ["nobody"]}));
    assert_eq!((site.files(), site.read("old.stl")), (vec!["old.stl".to_owned()], b"mine".to_vec()));
    close(&server.result("model_export", json!({"file": "new.3mf"}))["volume"], 0.343, 0.0);
}

#[test]
fn a_truncated_file_never_comes_in_as_a_solid() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[cube("a", 0.0)]);
    for format in ["stl", "3mf", "obj"] {
        let (whole, cut) = (format!("whole.{format}"), format!("cut.{format}"));
        server.call("model_export", json!({"file": whole}));
        let bytes = site.read(&whole);
        for length in [0, 1, 83, bytes.len() / 2, bytes.len() - 30] {
            site.write(&cut, &bytes[..length]);
            let receipt = server.attempt("execute_geometry", step("import_file", json!({"file": cut})));
            // An OBJ that is cut between lines is a sound file of an open mesh.
            if format == "obj" && receipt["committed"] == true {
                assert_eq!(receipt["entity_states"][0]["kind"], "mesh");
            } else {
                mentions(text(&receipt["error"]["message"]), &[&cut]);
                assert_ne!(receipt["error"]["kind"], "internal_error");
            }
        }
    }
}

#[test]
fn a_view_is_a_png_of_the_size_asked_for() {
    let site = Site::new();
    let mut server = site.serve();
    let picture = |server: &mut Server| {
        let reply = server.request("tools/call", json!({"name": "render_view", "arguments": {"size": 400}}));
        assert_eq!(reply["content"][1]["mimeType"], "image/png");
        let png = BASE64_STANDARD.decode(text(&reply["content"][1]["data"])).unwrap();
        assert_eq!(png[..16], *b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
        assert_eq!(png[16..24], *[400_u32.to_be_bytes(), 300_u32.to_be_bytes()].as_flattened());
        png
    };
    let empty = picture(&mut server);
    server.commit(&[cube("a", 0.0)]);
    assert!(picture(&mut server) != empty);
    server.fails("invalid_argument", "render_view", json!({"size": 1025}));
}
