//! Textures and the camera in the stored document.

use image::{Rgb, RgbImage};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::*;

/// 32 by 16 pixels, with a colour for each half.
fn write_halves(site: &Site, file: &str, halves: [[u8; 3]; 2]) {
    RgbImage::from_fn(32, 16, |x, _| Rgb(halves[x as usize / 16])).save(site.path(file)).unwrap();
}

fn texture(material: &str, file: &str) -> Value {
    step("set_material", json!({"name": material, "texture": {"file": file, "width": 600, "height": 300}}))
}

fn stored_images(site: &Site, doc: &str) -> Vec<Vec<u8>> {
    let connection = Connection::open(site.path(doc)).unwrap();
    let mut select = connection.prepare("SELECT bytes FROM images ORDER BY rowid").unwrap();
    select.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[test]
fn each_format_is_stored_once_and_outlives_its_file() {
    for (file, allowance) in [("brick.png", 0.0), ("brick.bmp", 0.0), ("brick.JPG", 3.0)] {
        let site = Site::new();
        write_halves(&site, file, [[200, 0, 40], [100, 60, 40]]);
        let (bytes, mut server) = (site.read(file), site.serve());
        server.commit(&[texture("brick", file), texture("twin", file), cube("wall", 0.0)]);
        server.commit(&[step("set_properties", json!({"target": "wall", "material": "brick"}))]);
        std::fs::remove_file(site.path(file)).unwrap();
        server.kill();

        let mut server = site.start("other.semloop", &[]).initialized();
        server.commit(&[step("import_file", json!({"file": DOC}))]);
        let brick = server.query("materials", json!({"name": "brick"}))["materials"][0].take();
        assert_eq!([&brick["texture_image_width"], &brick["texture_image_height"]], [32, 16]);
        for (channel, mean) in [150.0, 30.0, 40.0].into_iter().enumerate() {
            close(&brick["texture_mean_color"][channel], mean, allowance);
        }
        for doc in [DOC, "other.semloop"] {
            mentions(site.cli(&["verify", doc]).exits(0), &["1 images"]);
            assert_eq!(stored_images(&site, doc), std::slice::from_ref(&bytes));
        }
    }
}

#[test]
fn bad_images_and_paths_are_refused() {
    let site = Site::new();
    let mut server = site.serve();
    write_halves(&site, "../outside.png", [[0; 3]; 2]);
    server.refused("model_path_escape", &[texture("a", "../outside.png")]);
    server.refused("model_not_found", &[texture("a", "absent.png")]);
    server.refused("invalid_argument", &[texture("a", DOC)]);
    site.write("cut.png", &site.read("../outside.png")[..60]);
    server.refused("invalid_argument", &[texture("a", "cut.png")]);
    write_halves(&site, "huge.bmp", [[0; 3]; 2]);
    let mut huge = site.read("huge.bmp");
    huge[18..26].copy_from_slice([20_000_u32.to_le_bytes(); 2].as_flattened());
    site.write("huge.bmp", huge);
    mentions(server.refused("complexity_budget_exceeded", &[texture("a", "huge.bmp")]), &["20000 × 20000"]);
}

#[test]
fn shrink_keeps_the_camera_and_the_images_that_kept_states_use() {
    let (site, files) = (Site::new(), ["named.png", "dropped.png", "current.png"]);
    let mut server = site.serve();
    for (shade, file) in (1..).zip(files) {
        write_halves(&site, file, [[shade; 3]; 2]);
        server.commit(&[texture("brick", file)]);
        server.commit(&[step("set_camera", json!({"eye": [shade, 0, 0], "target": [0, 0, 0]}))]);
        if shade == 1 {
            server.call("checkpoint", json!({"name": "first"}));
        }
    }
    assert!(text(&server.context()["revision"]).starts_with("3-"));
    assert!(server.stop().success());
    mentions(site.cli(&["verify", DOC]).exits(0), &["4 revisions", "3 images"]);
    site.cli(&["shrink", DOC, "--keep", "0"]).exits(0);
    site.assert_sound(DOC);
    assert_eq!(stored_images(&site, DOC), [site.read(files[0]), site.read(files[2])]);

    let mut server = site.serve();
    server.call("restore", json!({"to": "first"}));
    assert_eq!(server.query("materials", json!({}))["materials"][0]["texture_filename"], files[0]);
    close_point(&server.query("camera", json!({}))["eye"], [3.0, 0.0, 0.0]);
    assert!(server.stop().success());
    for damage in ["UPDATE images SET bytes = x'00' WHERE rowid = (SELECT max(rowid) FROM images)", "DROP TABLE images"]
    {
        Connection::open(site.path(DOC)).unwrap().execute(damage, []).unwrap();
        mentions(site.cli(&["verify", DOC]).exits(1), &["of a texture is missing or damaged"]);
    }
}
