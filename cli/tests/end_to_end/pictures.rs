//! What exported pictures and COLLADA files show.

use std::io::{Cursor, read_to_string};

use image::RgbImage;
use serde_json::{Value, json};

use crate::support::*;

const SIDE: u32 = 400;

fn set(target: &str, key: &str, value: impl Into<Value>) -> Value {
    step("set_properties", json!({"target": target, key: value.into()}))
}

fn with_paints(site: &Site) -> Server {
    let mut server = site.serve();
    let paints = [("red", [255, 0, 0]), ("green", [0, 255, 0]), ("blue", [0, 0, 255])];
    server.commit(&paints.map(|(name, color)| step("set_material", json!({"name": name, "color": color}))));
    server
}

/// The view from `eye` along +Y, in which a point at distance d and offset x lies 200·x/d pixels from the middle.
fn photograph(site: &Site, server: &mut Server, file: &str, eye: [f64; 3]) -> RgbImage {
    server.commit(&[step("set_camera", json!({"eye": eye, "target": [eye[0], eye[1] + 1.0, eye[2]], "fov": 90}))]);
    server
        .call("model_export", json!({"file": file, "view": "camera", "size": SIDE, "height": SIDE, "overwrite": true}));
    image::open(site.path(file)).unwrap().into_rgb8()
}

fn hue(picture: &RgbImage, x: u32, y: u32) -> &'static str {
    match picture.get_pixel(x, y).0.map(|channel| channel > 50) {
        [true, false, false] => "red",
        [false, true, false] => "green",
        [false, false, true] => "blue",
        _ if picture.get_pixel(x, y).0.iter().all(|channel| *channel > 244) => "nothing",
        _ => "other",
    }
}

#[test]
fn size_falls_with_distance_and_colours_are_inherited() {
    let site = Site::new();
    let mut server = with_paints(&site);
    server.commit(&[
        block("near", [10.0; 3], [-5.0, 20.0, -5.0]),
        block("far", [80.0, 1.0, 80.0], [-40.0, 80.0, -40.0]),
        block("behind", [900.0, 1.0, 900.0], [-450.0, -10.0, -450.0]),
        step("group_entities", json!({"targets": ["near", "far", "behind"], "name": "all"})),
        set("all", "material", "blue"),
        set("near", "material", "red"),
    ]);
    for file in ["view.png", "view.jpg"] {
        let picture = photograph(&site, &mut server, file, [0.0; 3]);
        let row = [0, 46, 54, 96, 104].map(|offset| hue(&picture, 200 + offset, 200));
        assert_eq!(row, ["red", "red", "blue", "blue", "nothing"], "{file}");
    }
}

#[test]
fn a_floor_that_runs_behind_the_eye_reaches_the_horizon() {
    let site = Site::new();
    let mut server = with_paints(&site);
    server.commit(&[block("floor", [2e4, 2e4, 1.0], [-1e4, -1e4, -1.0]), set("floor", "material", "green")]);
    let picture = photograph(&site, &mut server, "view.png", [0.0, 0.0, 1000.0]);
    // Its far edge is 200 · 1000 / 10000 pixels below the middle.
    assert!((0..217).all(|y| hue(&picture, 150, y) == "nothing"));
    assert!((223..360).all(|y| hue(&picture, 150, y) == "green"));
}

/// A square of side 10 at y = 20 whose front faces the origin, as the step `label`.
fn panel(label: &str, x: f64) -> Value {
    let points = [[x, 20.0, -5.0], [x + 10.0, 20.0, -5.0], [x + 10.0, 20.0, 5.0], [x, 20.0, 5.0]];
    json!({"action": "create_face", "params": {"points": points}, "within": "wall", "as": label})
}

fn wall(site: &Site) -> Server {
    let mut server = with_paints(site);
    server.commit(&[
        step("create_polyline", json!({"points": [[-10, 20, 10], [10, 20, 10]], "name": "wall"})),
        panel("own", -18.0),
        panel("plain", -5.0),
        panel("gone", 8.0),
        set("wall", "material", "blue"),
        set("$own", "material", "red"),
        set("$own", "back_material", "green"),
        set("$gone", "hidden", true),
    ]);
    server
}

#[test]
fn loose_faces_have_two_sides_and_loose_edges_are_lines() {
    let site = Site::new();
    let mut server = wall(&site);
    let front = photograph(&site, &mut server, "view.png", [0.0; 3]);
    assert_eq!([70, 200, 330].map(|x| hue(&front, x, 200)), ["red", "blue", "nothing"]);
    assert_eq!([96, 100, 104].map(|y| hue(&front, 200, y)), ["nothing", "other", "nothing"]);
    let turn = json!({"target": "wall", "axis_origin": [0, 20, 0], "axis": [0, 0, 1], "degrees": 180});
    server.commit(&[step("rotate_entity", turn)]);
    let back = photograph(&site, &mut server, "view.png", [0.0; 3]);
    assert_eq!([70, 200, 330].map(|x| hue(&back, x, 200)), ["nothing", "blue", "green"]);
}

#[test]
fn collada_shares_geometry_and_keeps_names_as_text() {
    let site = Site::new();
    let mut server = wall(&site);
    let name = r#"a"/><x y='&amp;"#;
    server
        .commit(&[cube(name, 100.0), step("linear_array", json!({"target": name, "count": 2, "vector": [20, 0, 0]}))]);
    let result = server.result("model_export", json!({"file": "wall.dae"}));
    close(&result["area"], 2.0 * 100.0 + 3.0 * 600.0, 0.0);
    let dae = String::from_utf8(site.read("wall.dae")).unwrap();
    let count = |text: &str| dae.matches(text).count();
    assert_eq!([count("<geometry "), count("<instance_geometry "), count("<x ")], [2, 4, 0]);
    assert_eq!(count(r#"<node name="a&quot;/&gt;&lt;x y=&apos;&amp;amp;">"#), 3);
    mentions(&dae, &[r#"meter="0.001""#, "Z_UP", r#"name="red""#, "1.000000 0.000000 0.000000 1", r#"name="blue""#]);

    server.call("model_export", json!({"file": "wall.kmz"}));
    let mut kmz = zip::ZipArchive::new(Cursor::new(site.read("wall.kmz"))).unwrap();
    let kml = read_to_string(kmz.by_name("doc.kml").unwrap()).unwrap();
    let model = kml.split("<href>").nth(1).and_then(|rest| rest.split('<').next()).unwrap();
    assert_eq!(read_to_string(kmz.by_name(model).unwrap()).unwrap(), dae);
}
