//! Holes in files that others made. The figures are those of each STEP file's own cylindrical faces.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::{support::*, trials};

/// A diameter, how many holes have it, whether they go through, and the diameter of their counterbores.
type Kind = (f64, usize, bool, Option<f64>);

const FEATURETYPE: &[Kind] = &[(6.7564, 8, true, Some(11.1125)), (9.8917, 1, true, None)];
const STEP_FILES: [(&str, &[Kind]); 6] = [
    ("meshes/featuretype.STEP", FEATURETYPE),
    ("plates/gt.step", &[(10.0, 4, true, None)]),
    ("plates/broken_2_missing_hole.step", &[(10.0, 3, true, None)]),
    ("plates/l_bracket.step", &[]),
    ("nist/nist_ctc_01_asme1_ap203.stp", &[(20.0, 2, false, None), (25.0, 4, true, None), (35.0, 4, true, None)]),
    (
        "nist/nist_ctc_05_asme1_ap242.stp",
        &[(7.9375, 4, false, None), (10.7163, 6, false, None), (19.05, 10, true, Some(38.1)), (254.0, 1, false, None)],
    ),
];

pub fn in_step_files() -> Vec<Trial> {
    trials![step_files_and_their_triangles_have_the_same_holes_and_bosses]
}

pub fn in_mesh_files() -> Vec<Trial> {
    trials![mesh_files_have_the_holes_of_their_step_file]
}

fn import(site: &Site, server: &mut Server, file: &str, unit: Option<&str>) -> Value {
    let name = file.rsplit('/').next().unwrap();
    site.write(name, std::fs::read(outside_data().join(file)).unwrap());
    let mut receipt = server.commit(&[step("import_file", json!({"file": name, "file_unit": unit}))]);
    receipt["entity_states"][0]["persistent_id"].take()
}

fn checked_holes(server: &mut Server, target: &Value, kinds: &[Kind]) -> Vec<Value> {
    let (mut holes, mut cursor) = (Vec::new(), json!(0));
    while !cursor.is_null() {
        let mut page = server.query("find_holes", json!({"target": target, "cursor": cursor}));
        holes.extend_from_slice(items(&page["holes"]));
        cursor = page["next_cursor"].take();
    }
    let is = |found: &Value, wanted: Option<f64>| match (found.as_f64(), wanted) {
        (Some(found), Some(wanted)) => (found - wanted).abs() < 0.002,
        (found, wanted) => found == wanted,
    };
    for &(diameter, count, through, counterbore) in kinds {
        let is_such = |hole: &&Value| {
            is(&hole["diameter"], Some(diameter))
                && hole["through"] == through
                && is(&hole["counterbore"]["diameter"], counterbore)
        };
        assert_eq!(holes.iter().filter(is_such).count(), count, "of diameter {diameter} in {holes:?}");
    }
    assert_eq!(holes.len(), kinds.iter().map(|kind| kind.1).sum::<usize>(), "{holes:?}");
    holes
}

fn step_files_and_their_triangles_have_the_same_holes_and_bosses() {
    let site = Site::new();
    let (mut exact, mut faceted) = (site.serve_exact(), site.start("mesh.semloop", &[]).initialized());
    for (file, kinds) in STEP_FILES {
        let part = import(&site, &mut exact, file, None);
        exact.call("model_export", json!({"file": "part.stl", "targets": [part], "overwrite": true}));
        let receipt = faceted.commit(&[step("import_file", json!({"file": "part.stl", "name": file}))]);
        let mesh = &receipt["entity_states"][0]["persistent_id"];
        for (one, two) in checked_holes(&mut exact, &part, kinds).iter().zip(checked_holes(&mut faceted, mesh, kinds)) {
            for figure in ["/depth", "/location/0", "/location/2", "/tip_degrees", "/countersink/diameter"] {
                let [one, two] = [one, &two].map(|hole| hole.pointer(figure).cloned().unwrap_or(json!(0)));
                close(&two, one.as_f64().unwrap(), 0.01);
            }
        }
        let bosses = [(&mut exact, &part), (&mut faceted, mesh)]
            .map(|(server, target)| server.query("find_bosses", json!({"target": target}))["total"].take());
        assert_eq!(bosses[0], bosses[1], "{file}");
    }
}

fn mesh_files_have_the_holes_of_their_step_file() {
    let files = [
        ("meshes/featuretype.STL", Some("in"), FEATURETYPE),
        ("meshes/featuretype.3MF", None, FEATURETYPE),
        ("meshes/teapot.stl", None, &[]),
        ("meshes/20mm-xyz-cube.stl", None, &[]),
    ];
    for (file, unit, kinds) in files {
        let site = Site::new();
        let mut server = site.serve();
        let part = import(&site, &mut server, file, unit);
        checked_holes(&mut server, &part, kinds);
    }
}
