//! Mesh files, textures, stored shapes, plans and rules.

use semloop_contracts::{ErrorKind, Shape, ShapeKey, Unit, limits::MAX_EXTENT_MM};
use semloop_geometry::files::{self, Format, Part};
use serde_json::json;

use super::read_everything;
use crate::{
    meshes::{self, OBJ},
    support::{fuzz::Subject, mutate::pick, *},
};

fn assert_usable(Part { mesh, placement, noise, .. }: &Part) {
    assert!(noise.is_finite() && *noise >= 0.0, "a noise of {noise}");
    for corner in (0..mesh.triangles.len()).flat_map(|triangle| mesh.corners(triangle)) {
        assert!(placement.transform_point3(corner).abs().max_element() <= MAX_EXTENT_MM);
    }
}

/// Each mutant is read here, and some of those that pass are imported, cut and measured by the server.
#[test]
fn meshes() {
    let (text_stl, model) = (meshes::text_stl("cube"), meshes::assembly());
    let binary_stl = files::write(Format::Stl, &files::read(Format::Obj, OBJ.as_bytes(), Unit::Mm).unwrap(), Unit::Mm);
    let (binary_stl, package) = (binary_stl.unwrap(), meshes::package(model.as_bytes()));
    let seeds = [("stl", text_stl.as_bytes()), ("stl", &binary_stl), ("obj", OBJ.as_bytes()), ("3mf", &package)];
    fuzz::rounds(1, |random| {
        let site = Site::new();
        let mut subject = Subject::start(&site, DOC, &[]);
        for _ in 0..1000 {
            let (extension, bytes) = match seeds.get(random.usize(..=seeds.len())) {
                Some((extension, seed)) => (*extension, mutate::bytes(random, seed)),
                None => ("3mf", meshes::package(&mutate::bytes(random, model.as_bytes()))),
            };
            subject.note(String::from_utf8_lossy(&bytes).into_owned());
            match files::read(Format::from_extension(extension).unwrap(), &bytes, Unit::Mm) {
                Ok(parts) => parts.iter().for_each(assert_usable),
                Err(error) => {
                    assert!(matches!(error.kind, ErrorKind::InvalidArgument | ErrorKind::ComplexityBudgetExceeded));
                    continue;
                }
            }
            if random.u8(..8) == 0 {
                let file = format!("mutant.{extension}");
                site.write(&file, bytes);
                let receipt = subject.attempt("execute_geometry", &step("import_file", json!({"file": file})));
                let target = &receipt["affected"]["created"][0];
                let cut = json!({"target": target, "operation": "difference", "dimensions": [3, 3, 30]});
                subject.attempt("execute_geometry", &step("create_box", cut));
                if random.u8(..4) == 0 {
                    read_everything(&mut subject, random);
                }
                subject.attempt("restore", &json!({"to": 0}));
            }
        }
        site.assert_sound(DOC);
        1000
    });
}

#[test]
fn textures() {
    let picture = image::RgbImage::from_fn(9, 7, |x, y| image::Rgb([20 * x as u8, 30 * y as u8, 7]));
    let seeds = [image::ImageFormat::Png, image::ImageFormat::Jpeg, image::ImageFormat::Bmp].map(|format| {
        let mut bytes = std::io::Cursor::new(Vec::new());
        picture.write_to(&mut bytes, format).unwrap();
        bytes.into_inner()
    });
    fuzz::rounds(1, |random| {
        let site = Site::new();
        let mut subject = Subject::start(&site, DOC, &[]);
        let texture = json!({"name": "a", "texture": {"file": "a.png", "width": 10, "height": 10}});
        let trial = json!({"steps": [step("set_material", texture)], "dry_run": true});
        for seed in &seeds {
            site.write("a.png", seed);
            subject.server.call("execute_transaction", trial.clone());
            for _ in 0..20 {
                site.write("a.png", mutate::bytes(random, seed));
                subject.attempt("execute_transaction", &trial);
            }
        }
        60
    });
}

/// The hash stops damage. These come with the right one, as in a document that another program wrote.
#[test]
fn stored_shapes() {
    let site = Site::new();
    site.serve().commit(&[cube("a", 0.0)]);
    let document = rusqlite::Connection::open(site.path(DOC)).unwrap();
    let seed: Vec<u8> = document.query_row("SELECT bytes FROM shapes", [], |row| row.get(0)).unwrap();
    assert!(Shape::from_bytes(ShapeKey::of(&seed), &seed).is_ok());
    fuzz::rounds(1, |random| {
        for bytes in (0..3000).map(|_| mutate::bytes(random, &seed)) {
            let Ok(Shape { surface, .. }) = Shape::from_bytes(ShapeKey::of(&bytes), &bytes) else { continue };
            for triangle in 0..surface.mesh.triangles.len() {
                assert!(surface.mesh.corners(triangle).iter().all(|corner| corner.is_finite()));
                assert!((surface.face_of[triangle] as usize) < surface.faces.len());
            }
        }
        3000
    });
}

#[test]
fn plans_and_rules() {
    let plan = json!({"unit": "mm", "steps": [cube("a", 0.0), cube("b", 15.0)]});
    let rules = json!({"unit": "mm", "rules": [
        {"name": "1", "kind": "clearance", "between": ["a", "b"], "min": 3, "max": 9},
        {"name": "2", "kind": "no_interference", "among": ["a", "b"]},
        {"name": "3", "kind": "envelope", "target": "b", "min": [14, 0, 0], "max": [30, 10, 10]},
        {"name": "4", "kind": "mass", "max": 1, "density": 7850},
        {"name": "5", "kind": "holes", "target": "a", "count": 0, "diameter": 3},
        {"name": "6", "kind": "wall_thickness", "min": 2},
    ]});
    fuzz::rounds(1, |random| {
        let site = Site::new();
        for attempt in 0..=24 {
            site.write("plan.json", plan.to_string());
            site.write("rules.json", rules.to_string());
            let (file, seed) = *pick(random, &[("plan.json", &plan), ("rules.json", &rules), ("rules.json", &rules)]);
            match random.u8(..3) {
                _ if attempt == 0 => {}
                0 => site.write(file, mutate::bytes(random, format!("{seed:#}").as_bytes())),
                _ => site.write(file, mutate::json(random, seed).to_string()),
            }
            let run = finish(&mut site.capped(&["run", "plan.json", "--rules", "rules.json"]));
            let is_orderly = run.status == Some(0) || (attempt > 0 && run.status == Some(1));
            assert!(
                is_orderly && !run.stderr.contains("panicked"),
                "{run:?} {:.900}",
                String::from_utf8_lossy(&site.read(file))
            );
        }
        24
    });
}
