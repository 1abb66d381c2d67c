//! Documents as assets and as imports, and seals.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

fn sha256(site: &Site, file: &str) -> String {
    format!("{:x}", Sha256::digest(site.read(file)))
}

fn register(site: &Site, file: &str) {
    let sha256 = sha256(site, &format!("assets/{file}")).to_uppercase();
    site.write(
        "assets/assets.json",
        json!({"stool": {"file": file, "sha256": sha256, "native_version": "2"}}).to_string(),
    );
}

fn place(x: f64) -> Value {
    step("place_asset", json!({"key": "stool", "origin": [x, 0, 0]}))
}

fn square(z: f64) -> Value {
    step("create_face", json!({"points": [[0, 0, z], [30, 0, z], [30, 30, z], [0, 30, z]]}))
}

#[test]
fn a_document_is_an_asset_and_nothing_is_written_beside_it() {
    let site = Site::new();
    let mut server = site.start("workshop.semloop", &[]).initialized();
    server.commit(&[
        cube("foot", 0.0),
        step("create_component", json!({"targets": ["foot"], "name": "stool"})),
        step("place_instance", json!({"definition": "stool", "origin": [20, 0, 0]})),
        square(40.0),
    ]);
    server.call("model_save", json!({"file": "assets/stool.semloop"}));
    register(&site, "stool.semloop");
    let changed_at = || site.path("assets").metadata().unwrap().modified().unwrap();
    let (before, hash) = (changed_at(), sha256(&site, "assets/stool.semloop"));

    let mut server = site.serve();
    let first = server.commit(&[place(100.0)])["entity_states"][0].take();
    close(&first["area"], 2.0 * 600.0 + 900.0, 0.0);
    close_point(&first["bounds"]["max"], [130.0, 30.0, 40.0]);
    assert_eq!(items(&server.commit(&[place(200.0)])["affected"]["created"]).len(), 1);
    server.commit(&[step("import_file", json!({"file": "assets/stool.semloop"}))]);
    // Two assets, two instances, a face and its four edges.
    assert_eq!(server.info()["active_entity_count"], 9);
    let again = server.commit(&[step("import_file", json!({"file": "assets/stool.semloop"}))]);
    assert_eq!(again["entity_states"][0]["kind"], "group");
    assert_eq!(server.info()["active_entity_count"], 10);
    assert_eq!((changed_at(), sha256(&site, "assets/stool.semloop")), (before, hash));
    site.assert_sound(DOC);
}

#[test]
fn a_document_that_is_open_elsewhere_is_imported_as_of_its_newest_commit() {
    let site = Site::new();
    let mut author = site.start("part.semloop", &[]).initialized();
    author.commit(&[cube("a", 0.0)]);
    author.commit(&[shift("a", [5.0, 0.0, 0.0])]);
    let mut server = site.serve();
    server.commit(&[step("import_file", json!({"file": "part.semloop", "name": "part"}))]);
    close_point(&server.state("part")["bounds"]["min"], [5.0, 0.0, 0.0]);
    author.commit(&[cube("b", 20.0)]);
    site.assert_sound("part.semloop");
}

#[cfg(unix)]
#[test]
fn links_do_not_lead_out_of_the_assets_folder_or_the_root() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[cube("a", 0.0)]);
    server.call("model_export", json!({"file": "private.stl"}));
    std::fs::create_dir(site.path("assets")).unwrap();
    std::os::unix::fs::symlink("../private.stl", site.path("assets/link.stl")).unwrap();
    register(&site, "link.stl");
    server.refused("asset_path_escape", &[place(0.0)]);

    std::os::unix::fs::symlink("..", site.path("accepted")).unwrap();
    server.fails("model_path_escape", "model_save", json!({"seal": true}));
    assert_eq!(std::fs::read_dir(&site.outside).unwrap().count(), 1);
    server.refused("model_path_escape", &[step("import_file", json!({"file": "../theirs.semloop"}))]);
}

#[test]
fn a_seal_is_a_whole_document_named_by_its_hash() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[cube("a", 0.0)]);
    let seal = server.result("model_save", json!({"seal": true, "file": "release.semloop"}));
    let (copy, hash) = (text(&seal["accepted_file"]), text(&seal["sha256"]));
    assert_eq!([sha256(&site, copy), sha256(&site, "release.semloop")], [hash; 2]);
    assert_eq!(server.result("model_save", json!({"seal": true}))["sha256"], hash);
    assert_eq!(std::fs::read_dir(site.path("accepted")).unwrap().count(), 2);
    site.assert_sound(copy);
    server.kill();

    let mut server = site.serve();
    let verify = json!({"name": "verify_artifact", "params": {"file": DOC, "sha256": hash}});
    assert_eq!(server.result("query", verify.clone())["model_fingerprint"], server.fingerprint());
    let manifest = text(&seal["manifest_file"]);
    let honest = String::from_utf8(site.read(manifest)).unwrap();
    server.commit(&[cube("b", 20.0)]);
    server.fails("artifact_stale", "query", verify.clone());
    site.write(manifest, honest.replace(text(&seal["model_fingerprint"]), text(&server.fingerprint())));
    server.fails("artifact_seal_conflict", "query", verify.clone());
    site.write(copy, &site.read(copy)[..4096]);
    server.fails("artifact_seal_corrupt", "query", verify.clone());
    std::fs::remove_file(site.path(copy)).unwrap();
    server.fails("artifact_seal_not_found", "query", verify);
}
