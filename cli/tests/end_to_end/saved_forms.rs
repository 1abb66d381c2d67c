//! Meshes and rules as editors and other systems save them.

use serde_json::{Value, json};

use crate::{meshes, support::*};

fn forms(clean: &str) -> Vec<Vec<u8>> {
    let (windows, marked) = (clean.replace('\n', "\r\n"), format!("\u{feff}{clean}"));
    vec![
        format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
        windows.into(),
        clean.replace('\n', "\r").into(),
        clean.replace('\n', " \t\n\n").into(),
        clean.trim_end().into(),
    ]
}

const CORNER: &str = "v 0 0 0\nv 6 0 0\nv 0 6 0\nv 0 0 6\nf -4 -2 -3\nf -4 -3 -1\nf -3 -2 -1\nf -2 -4 -1\n";

fn import(site: &Site, server: &mut Server, file: &str, bytes: impl AsRef<[u8]>) -> Value {
    site.write(file, bytes);
    server
        .attempt("execute_transaction", json!({"steps": [step("import_file", json!({"file": file}))], "dry_run": true}))
}

#[test]
fn a_mesh_reads_the_same_however_it_was_saved() {
    let (site, name) = (Site::new(), "pièce 汉");
    let mut server = site.serve();
    let model = meshes::model("", "<item objectid='1'/>").replace("corner", name);
    let files = (forms(&meshes::text_stl(name)).into_iter().map(|bytes| ("Ébauche (2).STL", bytes)))
        .chain(forms(&format!("o {name}\n{CORNER}")).into_iter().map(|bytes| ("Ébauche (2).Obj", bytes)))
        .chain(forms(&model).into_iter().map(|bytes| ("Ébauche (2).3MF", meshes::package(&bytes))));
    for (file, bytes) in files {
        let receipt = import(&site, &mut server, file, bytes);
        assert_eq!(receipt["entity_states"][0]["name"], name, "{file}: {receipt}");
        close(&receipt["entity_states"][0]["volume"], 36.0, 0.0);
    }
}

#[test]
fn an_obj_never_loses_a_vertex_or_a_letter_in_silence() {
    let site = Site::new();
    let mut server = site.serve();
    let joined = format!("\u{feff}{CORNER}\u{feff}{}", CORNER.replace("v 0", "v -10").replace("v 6", "v -4"));
    close(&import(&site, &mut server, "joined.obj", joined)["entity_states"][0]["volume"], 72.0, 0.0);
    for garbled in ["v\u{a0}6", "\u{a0}v 6", "\u{200b}v 6", "v6"] {
        let receipt = import(&site, &mut server, "pasted.obj", format!("v 9 9 9\n{}", CORNER.replace("v 6", garbled)));
        mentions(text(&receipt["error"]["message"]), &["line 3", "plain space"]);
    }
    let receipt = import(&site, &mut server, "western.obj", [b"o pi\xe8ce\n", CORNER.as_bytes()].concat());
    close(&receipt["entity_states"][0]["volume"], 36.0, 0.0);
    mentions(receipt["notes"].to_string(), &["not UTF-8"]);
}

#[test]
fn a_rule_holds_however_it_was_saved() {
    let site = Site::new();
    site.write("plan.json", json!({"steps": [cube("équerre", 0.0), cube("b", 11.0)]}).to_string());
    let rule = json!({"name": "écart", "kind": "clearance", "between": ["équerre", "b"], "min": 3});
    for bytes in forms(&format!("{:#}\n", json!({"rules": [rule]}))) {
        site.write("Règles.JSON", bytes);
        mentions(site.cli(&["run", "plan.json", "--rules", "Règles.JSON"]).exits(1), &["rule_violated", "écart"]);
    }
}
