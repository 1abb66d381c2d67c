//! Cameras, documents, exports and registries.

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{client::*, support::*};

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn register(site: &Site, file: &str, registry: &str, entries: serde_json::Value) {
    std::fs::create_dir_all(site.path("assets")).unwrap();
    site.write(&format!("assets/{file}"), site.read(file));
    site.write(&format!("assets/{registry}"), entries.to_string());
}

/// Registers a picture of the model, 96 by 64, as `brick`.
pub fn register_texture(cdt: &mut Cdt, site: &Site) {
    cdt.call("model_export", json!({"file": "brick.png", "format": "png", "width": 96, "height": 64}));
    register(site, "brick.png", "textures.json", json!({"brick": {"file": "brick.png"}}));
}

pub fn cameras_and_scenes_are_kept(cdt: &mut Cdt, _: &Site) {
    let (old, guard) = (cdt.ask("camera_get"), cdt.guard());
    let view = json!({"eye": [3, 0, 4], "target": [0, 0, 0], "up": [0, 0, 1], "fov": 50, "unit": "ft"});
    let view = with(view, "if_match", old["entity_fingerprint"].clone());
    has_rows(
        &cdt.call("camera_set", view.clone()),
        "camera_eye_exact camera_target_exact camera_up_orthogonal camera_fov_exact",
        true,
    );
    cdt.envelope("stale_entity_state", "camera_set", view);
    let now = cdt.call("camera_get", json!({"unit": "ft"}));
    assert_eq!((&now["eye"], &now["camera_eye"]), (&json!([36.0, 0.0, 48.0]), &json!([3.0, 0.0, 4.0])));
    close_point(&now["up"], [-0.8, 0.0, 0.6]);
    let wrong = json!({"active_entity_delta": 0, "camera_fov": 20});
    let params = json!({"eye": [9, 9, 9], "target": [0, 0, 0], "up": [0, 0, 1], "fov": 30});
    cdt.rollback(None, "execute_geometry", request("camera_set", params, wrong));
    assert_eq!(cdt.call("camera_set", json!({"eye": [0, 9, 0], "target": [0, 0, 0]}))["state"]["fov"], 50.0);

    cdt.call("scene_create", json!({"name": "Plan", "if_context": guard}));
    assert_eq!(cdt.call("scene_create", json!({"name": "Front"}))["state"]["scene_count"], 2);
    cdt.envelope("already_exists", "scene_create", json!({"name": "Plan"}));
    assert_eq!(cdt.ask("scene_list")["scene_names"], json!(["Front", "Plan"]));
}

pub fn documents_are_saved_and_sealed(cdt: &mut Cdt, site: &Site) {
    cdt.block("One", [1.0; 3], [0.0; 3]);
    assert_eq!(cdt.ask("model_save")["result"]["file"], DOC);
    for tool in ["model_save_as", "model_open", "artifact_seal"] {
        mentions(cdt.envelope("model_path_escape", tool, json!({"file": "shed.SKP"})), &[".skp", ".semloop"]);
        cdt.envelope("model_path_escape", tool, json!({"file": "../shed.semloop"}));
    }
    let shed = json!({"file": "shed.semloop"});
    let saved = cdt.call("model_save_as", shed.clone());
    assert_eq!(guard_of(&saved["context"]), cdt.guard());
    assert_eq!(cdt.ask("document_info")["title"], "shed");
    cdt.envelope("model_already_exists", "model_save_as", shed.clone());
    assert_eq!(cdt.ask("model_list")["model_count"], 2);

    cdt.envelope("artifact_source_mismatch", "artifact_seal", json!({"file": DOC}));
    let seal = cdt.call("artifact_seal", shed.clone())["result"].take();
    assert_eq!(seal["sha256"], sha256(&site.read(&format!("accepted/{}", text(&seal["accepted_file"])))));
    let proof = with(shed.clone(), "sha256", seal["sha256"].clone());
    assert_eq!(cdt.call("artifact_verify", proof.clone())["verified"], true);
    cdt.envelope("artifact_seal_not_found", "artifact_verify", with(shed, "sha256", "0".repeat(64)));
    cdt.block("Two", [1.0; 3], [0.0; 3]);
    cdt.envelope("artifact_stale", "artifact_verify", proof);

    cdt.envelope("context_mismatch", "model_open", json!({"file": DOC, "if_model_guid": "other"}));
    cdt.call("model_open", json!({"file": DOC, "if_model_guid": saved["result"]["model_guid"]}));
    assert_eq!(cdt.ask("document_info")["active_entity_count"], 1);
}

pub fn models_are_exported(cdt: &mut Cdt, site: &Site) {
    cdt.block("Cube", [10.0; 3], [0.0; 3]);
    cdt.call("camera_set", json!({"eye": [40, -30, 30], "target": [5, 5, 5]}));
    for (format, start) in [("dae", &b"<?xml"[..]), ("kmz", b"PK"), ("png", b"\x89PNG"), ("jpg", b"\xff\xd8")] {
        let file = format!("cube.{format}");
        let export = json!({"file": file, "format": format, "width": 320, "height": 200});
        assert_eq!(cdt.call("model_export", export.clone())["result"]["size_bytes"], site.read(&file).len());
        assert!(site.read(&file).starts_with(start));
        cdt.envelope("model_already_exists", "model_export", export.clone());
        cdt.call("model_export", with(export, "overwrite", true));
    }
    assert_eq!(site.read("cube.png")[16..24], [0, 0, 1, 64, 0, 0, 0, 200]);
    cdt.envelope("model_export_failed", "model_export", json!({"file": "cube.skp", "format": "skp"}));
    cdt.envelope("model_path_escape", "model_export", json!({"file": "cube.dae", "format": "png"}));
}

pub fn registries_are_used(cdt: &mut Cdt, site: &Site) {
    cdt.block("Seat", [2.0, 3.0, 4.0], [0.0; 3]);
    register_texture(cdt, site);
    assert_eq!(cdt.ask("texture_list")["textures"][0]["size_bytes"], site.read("brick.png").len());
    cdt.call("material_create", json!({"name": "Brick"}));
    let apply = |key| json!({"material": "Brick", "texture_key": key, "width": 2, "height": 1, "unit": "ft"});
    has_rows(&cdt.call("material_apply_texture", apply("brick")), "texture_dims_exact texture_material_same", true);
    cdt.envelope("texture_not_found", "material_apply_texture", apply("stone"));
    let info = cdt.call("material_info", json!({"material": "Brick"}));
    assert_eq!(
        json!([info["texture_filename"], info["texture_width"], info["texture_image_width"]]),
        json!(["brick.png", 24.0, 96])
    );

    let mut maker = site.start("maker.semloop", &[]).initialized();
    maker.commit(&[block("seat", [50.8, 76.2, 101.6], [0.0; 3])]);
    maker.call("model_save", json!({"file": "chair.semloop"}));
    let entry =
        |sha256: String| json!({"file": "chair.semloop", "sha256": sha256, "native_version": "1", "name": "Chair"});
    let hash = sha256(&site.read("chair.semloop"));
    register(
        site,
        "chair.semloop",
        "assets.json",
        json!({"chair": entry(hash.clone()), "fake": entry("0".repeat(64))}),
    );
    let listed = cdt.ask("asset_list");
    assert_eq!(json!([listed["assets"][0]["available"], listed["assets"][1]["available"]]), json!([true, false]));
    let place = |key| json!({"asset_key": key, "matrix": translation([10.0, 0.0, 0.0])});
    let placed = cdt.call("place_asset", place("chair"));
    spans(&placed, [10.0, 0.0, 0.0], [12.0, 3.0, 4.0]);
    assert_eq!(placed["state"]["definition"]["asset_identity"]["sha256"], hash);
    cdt.envelope("asset_not_found", "place_asset", place("table"));
    cdt.envelope("asset_identity_unverified", "place_asset", place("fake"));
}
