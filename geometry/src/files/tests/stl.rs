use super::*;

pub fn text(mesh: &Mesh) -> String {
    let facet = |triangle| {
        let corners = mesh.corners(triangle).map(|DVec3 { x, y, z }| format!("  vertex {x:e} {y} {z:.6}\n")).concat();
        format!("facet normal nan 0 0\n outer loop\n{corners} endloop\nendfacet\n")
    };
    format!("solid pièce 1\n{}endsolid\n", (0..mesh.triangles.len()).map(facet).collect::<String>())
}

fn binary() -> Vec<u8> {
    write(Format::Stl, &[Part::unplaced(None, cube([0.0; 3], 2.0), 0.0)], Unit::Mm).unwrap()
}

#[test]
fn binary_may_begin_with_solid_and_end_in_padding() {
    let mut bytes = binary();
    bytes[..11].copy_from_slice(b"solid part\n");
    for padding in [0, 2, 100] {
        let parts = read_mm(Format::Stl, [bytes.clone(), vec![0; padding]].concat());
        assert_volume(&parts[0].mesh, 8.0);
        assert_eq!(parts[0].noise, float32_noise(2.0));
    }
    assert_volume(&read(Format::Stl, &bytes, Unit::Cm).unwrap()[0].mesh, 8000.0);
}

#[test]
fn text_reads_the_same_however_it_was_saved() {
    let text = text(&cube([0.5; 3], 2.0));
    let clean = read_mm(Format::Stl, &text);
    assert_eq!(names(&clean), [Some("pièce 1")]);
    assert_volume(&clean[0].mesh, 8.0);
    as_saved(&text).iter().for_each(|bytes| assert_eq!(read_mm(Format::Stl, bytes), clean));
    for bytes in [latin1(&text), text.to_uppercase().into(), format!("{text}\0\0").into()] {
        assert_eq!(read_mm(Format::Stl, bytes)[0].mesh, clean[0].mesh);
    }
}

#[test]
fn several_solids_are_one_part() {
    let parts = read_mm(Format::Stl, text(&cube([0.0; 3], 2.0)) + &text(&cube([5.0; 3], 1.0)));
    assert_eq!(names(&parts), [None]);
    assert_volume(&parts[0].mesh, 9.0);
}

#[test]
fn every_cut_is_refused() {
    for bytes in [binary(), text(&cube([0.0; 3], 2.0)).trim_end().into()] {
        (0..bytes.len()).for_each(|end| assert_refused(Format::Stl, &bytes[..end], InvalidArgument, ""));
        assert_refused(Format::Stl, &bytes[..300], InvalidArgument, "cut off");
    }
}

#[test]
fn damaged_binary_is_refused_with_its_cause() {
    let changed = |at: usize, number: [u8; 4]| [&binary()[..at], &number, &binary()[at + 4..]].concat();
    assert_refused(Format::Stl, changed(80, 4_000_000_000_u32.to_le_bytes()), InvalidArgument, "but it holds 12");
    assert_refused(Format::Stl, changed(80, 5_u32.to_le_bytes()), InvalidArgument, "counts 5 triangles");
    assert_refused(Format::Stl, changed(146, f32::NAN.to_le_bytes()), InvalidArgument, "triangle 2: a coordinate");
    assert_refused(Format::Stl, changed(146, 1e9_f32.to_le_bytes()), ComplexityBudgetExceeded, "triangle 2");
    assert_refused(Format::Stl, [0; 84], InvalidArgument, "no triangles");
    let count = semloop_contracts::limits::MAX_TRIANGLES + 1;
    let mut huge = vec![0; 84 + 50 * count];
    huge[80..84].copy_from_slice(&(count as u32).to_le_bytes());
    assert_refused(Format::Stl, huge, ComplexityBudgetExceeded, "10000000 triangles");
}

#[test]
fn damaged_text_is_refused_with_its_line() {
    let changed = |from, to| text(&cube([0.5; 3], 2.0)).replacen(from, to, 1);
    for (from, to, cause) in [
        ("0.500000", "0,5", "line 4: \"0,5\" has a decimal comma"),
        ("0.500000", "inf", "line 4: \"inf\" is not a finite"),
        ("0.500000", "", "line 4: a vertex needs three"),
        ("endloop", "vertex 1 1 1", "line 8: a facet has 4 vertices"),
        ("solid", "<html>", "line 1: found \"<html>\""),
    ] {
        assert_refused(Format::Stl, changed(from, to), InvalidArgument, cause);
    }
}
