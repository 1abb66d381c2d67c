use std::io::{Cursor, Write};

use zip::{ZipWriter, write::SimpleFileOptions};

use super::*;

const SCHEMAS: &str = "http://schemas.microsoft.com/3dmanufacturing";
const ITEM: &str = r#"<item objectid="1"/>"#;

pub fn package(model: &[u8], others: &[(&str, &str)]) -> Vec<u8> {
    let relationships = format!(
        r#"<Relationships><Relationship Target="/a.png" Type="thumbnail"/>
        <Relationship Target="/3d/My%20Part.model" Type="{SCHEMAS}/2013/01/3dmodel"/></Relationships>"#
    );
    let files = [("_rels/.rels", relationships.as_bytes()), ("3D/my part.model", model)];
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files.into_iter().chain(others.iter().map(|(path, text)| (*path, text.as_bytes()))) {
        zip.start_file(path, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn packed(model: &str) -> Vec<u8> {
    package(model.as_bytes(), &[])
}

fn model(attributes: &str, objects: &str, items: &str) -> String {
    format!(
        r#"<model xmlns="{SCHEMAS}/core/2015/02" xmlns:p="{SCHEMAS}/production/2015/06" {attributes}>
<resources>{objects}</resources><build>{items}</build></model>"#
    )
}

fn unit_cube(attributes: &str) -> String {
    let Mesh { points, triangles } = cube([0.0; 3], 1.0);
    let vertex = |DVec3 { x, y, z }| format!("<vertex z='{z}' x='{x}' y='{y}'/>\n");
    let triangle = |[a, b, c]: [u32; 3]| format!("<triangle v1='{a}' v2='{b}' v3='{c}'/>\n");
    let points: String = points.into_iter().map(vertex).collect();
    let triangles: String = triangles.into_iter().map(triangle).collect();
    format!(
        "<object {attributes}><mesh><vertices>{points}</vertices><triangles>{triangles}</triangles></mesh></object>"
    )
}

fn group(id: usize, components: &str) -> String {
    format!("<object id='{id}'><components>{components}</components></object>")
}

/// In centimetres: a cube, then a pair of cubes of which one is mirrored, twice.
pub fn assembly() -> String {
    let objects = [
        unit_cube("id='1' name='dé &amp; co'"),
        group(2, "<component objectid='1' transform='-1 0 0 0 1 0 0 0 1 0 0 0'/>"),
        group(3, "<component objectid='1'/><component objectid='2' transform='0 2 0 -2 0 0 0 0 2 5 0 0'/>"),
    ];
    let items = "<item objectid='1'/><item objectid='3'/><item objectid='3' transform='1 0 0 0 1 0 0 0 1 0 0 7'/>";
    model("unit='centimeter'", &objects.concat(), items)
}

#[test]
fn all_six_units_become_millimetres() {
    let units = ["micron", "millimeter", "centimeter", "inch", "foot", "meter"];
    for (unit, size) in units.into_iter().zip([0.001, 1.0, 10.0, 25.4, 304.8, 1000.0]) {
        let bytes = packed(&model(&format!("unit='{unit}'"), &unit_cube("id='1'"), ITEM));
        assert_eq!(*read(Format::ThreeMf, &bytes, Unit::Ft).unwrap()[0].mesh, cube([0.0; 3], size));
    }
}

#[test]
fn components_are_placed_and_copies_share_their_mesh() {
    let parts = read_mm(Format::ThreeMf, packed(&assembly()));
    assert_eq!(names(&parts), [Some("dé & co"), None, None]);
    assert!(Arc::ptr_eq(&parts[1].mesh, &parts[2].mesh));
    let found = figures(&parts[2].mesh, &parts[2].placement).unwrap();
    assert_eq!(found.volume, Some(9000.0));
    assert_eq!(found.bounds, Bounds { min: DVec3::new(0.0, -20.0, 70.0), max: DVec3::new(50.0, 10.0, 90.0) });
}

#[test]
fn encodings_prefixes_and_optional_extensions_change_nothing() {
    let clean = read_mm(Format::ThreeMf, packed(&assembly()));
    let prefixed = assembly().replace('<', "<c:").replace("<c:/", "</c:").replace("xmlns=", "xmlns:c=");
    let extended = assembly().replace("<mesh>", "<mesh><x:set xmlns:x='urn:x'><x:triangle/><vertex/></x:set>");
    let declared = format!("<?xml version='1.0' encoding='UTF-16'?>\n{}", assembly());
    for model in as_saved(&declared).into_iter().chain([prefixed.into(), extended.into()]) {
        assert_eq!(read_mm(Format::ThreeMf, package(&model, &[])), clean);
    }
    assert_eq!(whole(&read_mm(Format::ThreeMf, package(&latin1(&assembly()), &[]))), whole(&clean));
}

#[test]
fn slicer_projects_keep_objects_in_other_files() {
    let component = |id| format!("<component p:path='/3D/Objects/a.model' objectid='{id}' p:UUID='0'/>");
    let items = format!("{ITEM}<item objectid='1' p:path='/3D/Objects/a.model'/>");
    let root = model("requiredextensions='p'", &group(1, &(component(1) + &component(2))), &items);
    let objects = model("", &(unit_cube("id='1'") + &unit_cube("id='2' type='other'")), "");
    let settings = "<config><object id='1'><metadata key='name' value='clip'/>
        <part id='1'><metadata key='name' value='body'/></part></object></config>";
    let others = [("3D/Objects/a.model", objects.as_str()), ("Metadata/model_settings.config", settings)];
    let parts = read_mm(Format::ThreeMf, package(root.as_bytes(), &others));
    assert_eq!(names(&parts), [Some("clip"), None]);
    assert!(Arc::ptr_eq(&parts[0].mesh, &parts[1].mesh));
    assert_volume(&parts[0].mesh, 1.0);
    assert_refused(Format::ThreeMf, packed(&root), InvalidArgument, "no file \"/3D/Objects/a.model\"");
}

#[test]
fn written_copies_share_a_mesh_unless_mirrored_or_sheared() {
    let copies = copies();
    let parts = read_mm(Format::ThreeMf, write(Format::ThreeMf, &copies, Unit::Mm).unwrap());
    assert_eq!(names(&parts), names(&copies));
    assert_eq!((&parts[1].mesh, parts[1].placement), (&copies[1].mesh, copies[1].placement));
    assert!(Arc::ptr_eq(&parts[0].mesh, &parts[1].mesh) && Arc::ptr_eq(&parts[2].mesh, &parts[3].mesh));
    assert!(parts.iter().all(|part| (part.placement.matrix3.determinant() - 1.0).abs() < 1e-12));
    assert_eq!(parts[4].placement, DAffine3::from_translation(DVec3::X * 40.0));
}

#[test]
fn runaway_components_are_refused() {
    let tower = |levels: usize, width: usize| {
        let level = |id: usize| group(id, &format!("<component objectid='{}'/>", id + 1).repeat(width));
        let objects = (1..levels).map(level).collect::<String>() + &unit_cube(&format!("id='{levels}'"));
        packed(&model("", &objects, ITEM))
    };
    assert_refused(Format::ThreeMf, tower(60, 10), ComplexityBudgetExceeded, "components expanded");
    assert_refused(Format::ThreeMf, tower(5000, 1), ComplexityBudgetExceeded, "nested more than");
    let cycle = group(1, "<component objectid='2'/>") + &group(2, "<component objectid='1'/>");
    assert_refused(Format::ThreeMf, packed(&model("", &cycle, ITEM)), InvalidArgument, "cycle");
}

#[test]
fn damaged_models_are_refused_with_their_cause() {
    for (from, to, kind, cause) in [
        ("x='1'", "x='1,5'", InvalidArgument, "line 3: \"1,5\" has a decimal comma"),
        ("x='1'", "x='INF'", InvalidArgument, "line 3: \"INF\" is not a finite"),
        ("x='1'", "x='2e6'", ComplexityBudgetExceeded, "line 3: a coordinate of 2e7 mm"),
        ("x='1'", "", InvalidArgument, "line 3: a vertex needs three"),
        ("v1='0'", "v1='8'", InvalidArgument, "line 10: a triangle uses vertex 8"),
        ("0 0 7", "0 0 7e6", ComplexityBudgetExceeded, "build item 3: a coordinate"),
        ("1 0 0 7", "0 0 0 7", InvalidArgument, "build item 3: a transform flattens"),
        ("0 0 7", "7", InvalidArgument, "12 numbers"),
        ("<item objectid='1'", "<item objectid='9'", InvalidArgument, "no object 9"),
        ("<object id='2'", "<object id='1'", InvalidArgument, "two objects have the id 1"),
        ("centimeter", "furlong", InvalidArgument, "\"furlong\" is not a 3MF unit"),
        ("unit=", "xmlns:b='urn:beamlattice' requiredextensions='p b' unit=", InvalidArgument, "urn:beamlattice"),
        ("</model>", "", InvalidArgument, "cut off"),
        ("</build>", "</built>", InvalidArgument, "malformed"),
    ] {
        assert_refused(Format::ThreeMf, packed(&assembly().replacen(from, to, 1)), kind, cause);
    }
    assert_refused(Format::ThreeMf, packed(&model("", &unit_cube("id='1'"), "")), InvalidArgument, "no triangles");
}

#[test]
fn a_package_is_not_trusted_about_its_size() {
    let bytes = packed(&assembly());
    assert_refused(Format::ThreeMf, &bytes[..bytes.len() - 30], InvalidArgument, "cut off");
    let size_field = bytes.windows(4).rposition(|signature| signature == b"PK\x01\x02").unwrap() + 24;
    let claiming = |size: u32| [&bytes[..size_field], &size.to_le_bytes(), &bytes[size_field + 4..]].concat();
    assert_refused(Format::ThreeMf, claiming(3 << 30), ComplexityBudgetExceeded, "unpacked");
    assert_refused(Format::ThreeMf, claiming(10), InvalidArgument, "not the one recorded");
}
