use super::*;

/// An L of area 3, 2 high.
pub const PRISM: &str = "\
# exporté de C:\\models\\
mtllib missing.mtl
o équerre #1
v 2 1 0 0.5 0.5 0.5
v 1 1 0 1
v 1 2 0
v 0 2 0
v 0 0 0
v 2 0 0 # a corner
v 2 1 2
v 1 1 2
v 1 2 2
v 0 2 2
v 0 0 2
v\t2 0 2
vt 0 0
vn 0 0 1
g ends
usemtl steel
f 6/1 5/1 4/1 3/1 2/1 1/1
f -6//1 -5//1 -4//1 \\
  -3//1 -2//1 -1//1
g walls
s off
f 1 2 8 7
f 2 3 9 8
f 3 4 10 9
f 4 5 11 10
f 5 6 12 11
f 6/1/1 1/1/1 7/1/1 12/1/1
";

#[test]
fn polygons_groups_and_every_index_form_make_one_part() {
    let parts = read_mm(Format::Obj, PRISM);
    assert_eq!(names(&parts), [Some("équerre #1")]);
    let found = figures(&parts[0].mesh, &DAffine3::IDENTITY).unwrap();
    assert_eq!((found.volume, found.area), (Some(6.0), 22.0));
    as_saved(PRISM).iter().for_each(|bytes| assert_eq!(read_mm(Format::Obj, bytes), parts));
    assert_eq!(read_mm(Format::Obj, latin1(PRISM))[0].mesh, parts[0].mesh);
    assert_eq!(read_mm(Format::Obj, PRISM.trim_end()), parts);
}

#[test]
fn an_open_mesh_may_list_its_faces_first_and_lack_the_last_line_break() {
    assert_eq!(read_mm(Format::Obj, "f 1 2 3\nv 0 0 0\nv 1 0 0\nv 0 1 0")[0].mesh.triangles, [[0, 1, 2]]);
}

#[test]
fn only_objects_that_close_each_other_are_merged() {
    let piece = |name: &str, x: f64, triangles: std::ops::Range<usize>| {
        let mut mesh = cube([x, 0.0, 0.0], 1.0);
        mesh.triangles = mesh.triangles[triangles].to_vec();
        Part::unplaced(Some(name.to_owned()), mesh, 0.0)
    };
    let pieces = [
        piece("a", 0.0, 0..4),
        piece("b", 1.0, 0..6),
        piece("a rest", 0.0, 4..12),
        piece("b rest", 1.0, 6..12),
        piece("floor", 5.0, 0..2),
        piece("wall", 5.0, 4..6),
        piece("a", 9.0, 0..12),
    ];
    let parts = read_mm(Format::Obj, write(Format::Obj, &pieces, Unit::Mm).unwrap());
    assert_eq!(names(&parts), ["a", "b", "floor", "wall", "a"].map(Some));
    [0, 1, 4].iter().for_each(|&index| assert_volume(&parts[index].mesh, 1.0));
}

#[test]
fn cuts_that_show_are_refused() {
    for (last, cause) in [
        ("v 1 2", "three coordinates"),
        ("v 0 2 0\n", "no triangles"),
        ("2/1 1/1", "cut off"),
        ("-4//1 \\\n", "cut off"),
        ("f 3 4", "needs at least 3"),
        ("7/1/1 12/", "line 30: the file is cut off"),
    ] {
        assert_refused(Format::Obj, &PRISM[..PRISM.find(last).unwrap() + last.len()], InvalidArgument, cause);
    }
    assert_refused(Format::Obj, format!("{PRISM}o next\nv 1 2 3.1"), InvalidArgument, "line 32: the file is cut off");
}

#[test]
fn damage_is_refused_with_its_line() {
    for (line, kind, cause) in [
        ("v 1,5 0 0", InvalidArgument, "line 31: \"1,5\" has a decimal comma"),
        ("v 0 NaN 0", InvalidArgument, "line 31: \"NaN\" is not a finite"),
        ("v 0 0 1e8", ComplexityBudgetExceeded, "line 31: a coordinate of 1e8 mm"),
        ("f 1 2 13", InvalidArgument, "line 31: a face uses vertex 13, but there are 12"),
        ("f 0 1 2", InvalidArgument, "line 31: \"0\" is not the index"),
        ("f 1 2 -13", InvalidArgument, "line 31: \"-13\" is not the index"),
        ("f 1 2 4294967297", InvalidArgument, "is not the index"),
        ("surf 0 1 0 1 1 2 3 4", InvalidArgument, "line 31: free-form"),
    ] {
        assert_refused(Format::Obj, format!("{PRISM}{line}\n"), kind, cause);
    }
    assert_refused(Format::Obj, "o\nf 1 2 3\n".repeat(1_000_001), ComplexityBudgetExceeded, "1000000 parts");
}
