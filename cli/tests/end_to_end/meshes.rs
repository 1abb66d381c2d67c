//! Small mesh files, written out by hand.

use std::io::{Cursor, Write};

use zip::{ZipWriter, write::SimpleFileOptions};

const SCHEMAS: &str = "http://schemas.microsoft.com/3dmanufacturing";

/// A cube of 10, and a right prism of 500 whose ends are triangles.
pub const OBJ: &str = "# two parts
o cube
v 0 0 0\nv 10 0 0\nv 10 10 0\nv 0 10 0\nv 0 0 10\nv 10 0 10\nv 10 10 10\nv 0 10 10
vn 0 0 1
f 4 3 2 1\nf 5//1 6//1 7//1 8//1\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8
o prism
v 20 0 0\nv 30.0 0 0\nv 2e1 10 0\nv 20 0 10\nv 30 0 10\nv 20 10 10
f -4 -5 -6\nf -3 -2 -1\nf 9 10 13 12\nf 10 11 14 13\nf 11 9 \\\n12 14
";

/// A corner of a cube of 6, whose volume is 36.
const CORNERS: [[u8; 3]; 4] = [[0, 0, 0], [6, 0, 0], [0, 6, 0], [0, 0, 6]];
const TRIANGLES: [[usize; 3]; 4] = [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]];

pub fn text_stl(name: &str) -> String {
    let vertex = |[x, y, z]: [u8; 3]| format!("vertex {x} {y}.0 {z}e0\n");
    let corners = |triangle: [usize; 3]| triangle.map(|corner| vertex(CORNERS[corner])).concat();
    let facets = TRIANGLES.map(|it| format!("facet normal 0 0 0\nouter loop\n{}endloop\nendfacet\n", corners(it)));
    format!("solid {name}\n{}endsolid {name}\n", facets.concat())
}

/// A 3MF model whose object 1 is the corner.
pub fn model(objects: &str, items: &str) -> String {
    let points = CORNERS.map(|[x, y, z]| format!("<vertex x='{x}' y='{y}' z='{z}'/>\n")).concat();
    let triangles = TRIANGLES.map(|[a, b, c]| format!("<triangle v1='{a}' v2='{b}' v3='{c}'/>\n")).concat();
    format!(
        "<model xmlns='{SCHEMAS}/core/2015/02' unit='millimeter'><resources>
<object id='1' name='corner'><mesh><vertices>{points}</vertices><triangles>{triangles}</triangles></mesh></object>
{objects}</resources><build>{items}</build></model>"
    )
}

pub fn assembly() -> String {
    let pair = "<component objectid='1'/><component objectid='1' transform='-1 0 0 0 1 0 0 0 1 20 0 0'/>";
    let items = "<item objectid='1' transform='2 0 0 0 2 0 0 0 2 0 0 30'/><item objectid='2'/>";
    model(&format!("<object id='2'><components>{pair}</components></object>"), items)
}

pub fn package(model: &[u8]) -> Vec<u8> {
    let link =
        format!("<Relationships><Relationship Target='/3D/a.model' Type='{SCHEMAS}/2013/01/3dmodel'/></Relationships>");
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in [("_rels/.rels", link.as_bytes()), ("3D/a.model", model)] {
        zip.start_file(path, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}
