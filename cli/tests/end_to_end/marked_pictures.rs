//! Sections, highlights and diffs, read from their pixels; and drawings, read from their text.

use image::RgbImage;
use serde_json::{Value, json};

use crate::support::*;

fn picture(site: &Site, server: &mut Server, mut options: Value) -> RgbImage {
    (options["file"], options["size"], options["overwrite"]) = (json!("view.png"), json!(400), json!(true));
    server.call("model_export", options);
    image::open(site.path("view.png")).unwrap().into_rgb8()
}

/// What lies at each whole millimetre and a half along the middle row, of a view that is `span` wide. Capitals are
/// strong colours, small letters faint ones, `-` is any other surface and `.` is nothing.
fn row(picture: &RgbImage, span: u32) -> String {
    let pixel = |x: u32| picture.get_pixel(x, 150).0.map(i32::from);
    let drawn = || (0..400).filter(|x| pixel(*x) != pixel(0));
    let (left, right) = (drawn().next().unwrap(), drawn().next_back().unwrap());
    let letter = |[red, green, blue]: [i32; 3]| match (red - green, green - red, blue - red) {
        (70.., ..) => 'R',
        (25.., ..) => 'r',
        (_, 90.., _) if green > blue => 'G',
        (_, 35.., _) if green > blue => 'g',
        (.., 130..) => 'B',
        (.., 55..) => 'b',
        _ if [red, green, blue] == pixel(0) => '.',
        _ => '-',
    };
    (0..span).map(|at| letter(pixel(left + (right - left) * (2 * at + 1) / (2 * span)))).collect()
}

fn edit(operation: &str, dimensions: [f64; 3], origin: [f64; 3]) -> Value {
    step("create_box", json!({"target": "a", "operation": operation, "dimensions": dimensions, "origin": origin}))
}

#[test]
fn a_diff_colours_only_where_material_came_and_went_even_inside() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[block("a", [12.0, 6.0, 6.0], [0.0; 3])]);
    server.commit(&[
        edit("difference", [2.0, 8.0, 8.0], [0.0, -1.0, -1.0]),
        edit("difference", [2.0; 3], [4.0, 2.0, 2.0]),
        edit("difference", [1.0, 2.0, 2.0], [8.0, 0.0, 2.0]),
        edit("union", [3.0, 6.0, 6.0], [12.0, 0.0, 0.0]),
    ]);
    let mut seen = |options| row(&picture(&site, &mut server, options), 15);
    assert_eq!(seen(json!({"view": "front", "diff": {"from": 1}})), "RR--rr--R---GGG");
    assert_eq!(seen(json!({"view": "front", "diff": {"from": 2, "to": 1}})), "GG--gg--G---RRR");
    assert_eq!(seen(json!({"view": "front", "diff": {"from": 2}})), "-".repeat(15));
    let cut = seen(json!({"section": {"axis": "y"}, "diff": {"from": 1}})).to_uppercase();
    assert_eq!(cut, "RR--RR------GGG");
}

#[test]
fn a_move_along_a_round_bar_colours_its_ends_alone() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[step("create_cylinder", json!({"name": "a", "radius": 2, "height": 10, "axis": [1, 0, 0]}))]);
    // The turn moves every facet, but no material.
    let turn = json!({"target": "a", "axis_origin": [0, 0, 0], "axis": [1, 0, 0], "degrees": 2});
    server.commit(&[shift("a", [2.0, 0.0, 0.0]), step("rotate_entity", turn)]);
    assert_eq!(row(&picture(&site, &mut server, json!({"view": "top", "diff": {"from": 1}})), 12), "RR--------GG");
}

#[test]
fn a_cut_faces_the_eye_and_is_filled_where_there_is_material() {
    let site = Site::new();
    let mut server = site.serve();
    // A slot that is open to the back alone, and a mirror, which turns the triangles over.
    server.commit(&[block("a", [10.0, 6.0, 4.0], [0.0; 3]), edit("difference", [3.0, 4.0, 2.0], [1.0, 2.0, 1.0])]);
    let mirror = step("mirror_entity", json!({"target": "a", "plane_point": [0, 0, 2], "plane_normal": [0, 0, 1]}));
    for _ in 0..2 {
        let mut seen = |options| picture(&site, &mut server, options);
        assert_eq!(row(&seen(json!({"view": "front"})), 10), "----------");
        assert_eq!(row(&seen(json!({"section": {"axis": "y"}})), 10), "-...------");
        let from_behind = seen(json!({"section": {"axis": "y"}, "view": "back"}));
        assert_eq!(row(&from_behind, 10), "----------");
        let is_hatched = |xs: std::ops::Range<u32>| {
            let lights = || xs.clone().map(|x| from_behind.get_pixel(x, 150).0[1]);
            lights().max().unwrap() - lights().min().unwrap() > 20
        };
        assert_eq!([is_hatched(60..200), is_hatched(250..310)], [true, false]);
        server.commit(std::slice::from_ref(&mirror));
    }
    // In perspective the left wall of the slot shows, as far as 5 - 4 · 13 / 16.
    server.commit(&[step("set_camera", json!({"eye": [5, -10, 2], "target": [5, 0, 2], "fov": 40}))]);
    assert_eq!(
        row(&picture(&site, &mut server, json!({"section": {"axis": "y"}, "view": "camera"})), 10),
        "--..------"
    );
}

#[test]
fn highlights_show_entities_faces_and_edges_and_faintly_what_is_hidden() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[block("a", [3.0; 3], [0.0; 3]), block("b", [3.0; 3], [4.0, 0.0, 0.0])]);
    server.commit(&[step("group_entities", json!({"targets": ["b"], "name": "pair"})), shift("pair", [1.0, 0.0, 0.0])]);
    let mut seen = |marks: Value| picture(&site, &mut server, json!({"view": "front", "highlight": marks}));
    assert_eq!(row(&seen(json!(["pair"])), 8), "---..BBB");
    let face = |target: &str, y: i32| json!({"target": target, "faces": {"normal": [0, y, 0]}});
    assert_eq!(row(&seen(json!([face("a", -1), face("b", 1)])), 8), "BBB..bbb");
    let edges = seen(json!([{"target": "b", "edges": {"at_max": "x"}}]));
    let blue: Vec<_> = (0..400).filter(|x| matches!(edges.get_pixel(*x, 150).0, [0..60, _, 200..=255])).collect();
    assert!(!blue.is_empty() && blue.iter().all(|x| *x > 370), "{blue:?}");
}

#[test]
fn the_square_views_of_a_sheet_share_one_scale() {
    let site = Site::new();
    let mut server = site.serve();
    server.commit(&[block("a", [40.0, 20.0, 10.0], [0.0; 3])]);
    let sheet = picture(&site, &mut server, json!({"view": "sheet"}));
    let width = |xs: std::ops::Range<u32>, y| xs.filter(|x| sheet.get_pixel(*x, y) != sheet.get_pixel(0, 0)).count();
    let [top, front, right] = [width(0..199, 75), width(0..199, 225), width(202..400, 225)];
    assert!(top > 150 && top == front && front.abs_diff(2 * right) <= 3, "{top} {front} {right}");
}

#[test]
fn run_exports_drawings_at_true_size_with_names_as_text() {
    let site = Site::new();
    let name = r"</title><script>&amp; %%c\P^J";
    site.write("plan.json", json!({"steps": [block(name, [50.0, 20.0, 5.0], [10.0, 0.0, 0.0])]}).to_string());
    let files = ["--export", "a.svg", "--export", "a.dxf", "--export", "a.stl"];
    mentions(
        site.cli(&[&["run", "plan.json", "--section", "y=4"], &files[..]].concat()).exits(0),
        &["section, 50 × 5 mm"],
    );
    let [svg, dxf] = ["a.svg", "a.dxf"].map(|file| String::from_utf8(site.read(file)).unwrap());
    mentions(
        &svg,
        &[r#"width="52mm" height="7mm" viewBox="9 -6 52 7""#, "60,-5", "&lt;/title&gt;&lt;script&gt;&amp;amp;"],
    );
    mentions(&dxf, &["$INSUNITS\r\n 70\r\n4\r\n", " 10\r\n60\r\n 20\r\n5\r\n", r"\U+0025\U+0025c\U+005CP\U+005EJ"]);
    assert!(!svg.contains("<script") && !dxf.contains(['%', '^']));
    for wrong in [["--section", "w", "--export", "b.svg"], ["--view", "top", "--export", "b.stl"]] {
        site.cli(&[&["run", "plan.json", "--doc", DOC], &wrong[..]].concat()).exits(1);
        assert!(!site.path(DOC).exists());
    }
}
