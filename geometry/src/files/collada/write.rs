//! One geometry for each mesh, and one node for each part.

use std::{
    collections::{BTreeMap, HashMap},
    io::{self, Write},
    sync::Arc,
};

use glam::{DMat4, DVec3};

use super::{Material, PaintedPart};
use crate::files::text::name_attribute;

/// The format demands the dates. They are fixed, so that equal models give equal files.
const HEAD: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset>
<contributor><authoring_tool>semloop</authoring_tool></contributor>
<created>1980-01-01T00:00:00Z</created><modified>1980-01-01T00:00:00Z</modified>
<unit name="millimeter" meter="0.001"/><up_axis>Z_UP</up_axis>
</asset>"#;

const PLAIN: [u8; 3] = [204; 3];

pub fn model(parts: &[PaintedPart], materials: &[Material]) -> io::Result<Vec<u8>> {
    let mut out = Vec::new();
    writeln!(out, "{HEAD}")?;
    write_materials(&mut out, materials)?;
    writeln!(out, "<library_geometries>")?;
    let (mut known, mut nodes) = (HashMap::new(), Vec::new());
    for painted in parts {
        let key = (Arc::as_ptr(&painted.part.mesh), painted.of_triangles.as_ref().map(Arc::as_ptr));
        if !known.contains_key(&key) {
            known.insert(key, (known.len(), write_geometry(&mut out, known.len(), painted)?));
        }
        let (geometry, slots) = &known[&key];
        write_node(&mut nodes, painted, *geometry, slots)?;
    }
    writeln!(out, "</library_geometries>\n<library_visual_scenes><visual_scene id=\"scene\">")?;
    out.append(&mut nodes);
    writeln!(out, "</visual_scene></library_visual_scenes>")?;
    writeln!(out, "<scene><instance_visual_scene url=\"#scene\"/></scene>\n</COLLADA>")?;
    Ok(out)
}

/// Ids are made of numbers only, never of names. 0 is for what has no material.
fn number(material: Option<usize>) -> usize {
    material.map_or(0, |index| index + 1)
}

fn write_materials(out: &mut impl Write, materials: &[Material]) -> io::Result<()> {
    let all = || [(None, None)].into_iter().chain(materials.iter().map(|it| (Some(it.name.as_str()), it.color)));
    writeln!(out, "<library_effects>")?;
    for (id, (_, color)) in all().enumerate() {
        let [red, green, blue] = color.unwrap_or(PLAIN).map(|channel| f64::from(channel) / 255.0);
        write!(out, r#"<effect id="effect{id}"><profile_COMMON><technique sid="common"><lambert>"#)?;
        write!(out, "<diffuse><color>{red:.6} {green:.6} {blue:.6} 1</color></diffuse>")?;
        writeln!(out, "</lambert></technique></profile_COMMON></effect>")?;
    }
    writeln!(out, "</library_effects>\n<library_materials>")?;
    for (id, (name, _)) in all().enumerate() {
        let name = name_attribute(name);
        writeln!(out, r##"<material id="material{id}"{name}><instance_effect url="#effect{id}"/></material>"##)?;
    }
    writeln!(out, "</library_materials>")
}

/// Gives the materials that its triangles have; `None` is the slot for each node's own.
fn write_geometry(out: &mut impl Write, id: usize, painted: &PaintedPart) -> io::Result<Vec<Option<usize>>> {
    let (mesh, count) = (&painted.part.mesh, painted.part.mesh.points.len());
    writeln!(out, r#"<geometry id="mesh{id}"><mesh><source id="points{id}">"#)?;
    writeln!(out, r#"<float_array id="numbers{id}" count="{}">"#, 3 * count)?;
    mesh.points.iter().try_for_each(|DVec3 { x, y, z }| writeln!(out, "{x} {y} {z}"))?;
    writeln!(
        out,
        r##"</float_array>
<technique_common><accessor source="#numbers{id}" count="{count}" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
</accessor></technique_common></source>
<vertices id="vertices{id}"><input semantic="POSITION" source="#points{id}"/></vertices>"##
    )?;
    let mut slots = BTreeMap::<_, Vec<_>>::new();
    for (index, triangle) in mesh.triangles.iter().enumerate() {
        slots.entry(painted.of_triangles.as_ref().and_then(|own| *own.get(index)?)).or_default().push(triangle);
    }
    for (slot, triangles) in &slots {
        write!(out, r#"<triangles count="{}" material="slot{}">"#, triangles.len(), number(*slot))?;
        writeln!(out, r##"<input semantic="VERTEX" source="#vertices{id}" offset="0"/><p>"##)?;
        triangles.iter().try_for_each(|[a, b, c]| writeln!(out, "{a} {b} {c}"))?;
        writeln!(out, "</p></triangles>")?;
    }
    writeln!(out, "</mesh></geometry>")?;
    Ok(slots.into_keys().collect())
}

fn write_node(out: &mut impl Write, painted: &PaintedPart, geometry: usize, slots: &[Option<usize>]) -> io::Result<()> {
    let rows = DMat4::from(painted.part.placement).transpose().to_cols_array().map(|term| (term + 0.0).to_string());
    writeln!(out, "<node{}><matrix>{}</matrix>", name_attribute(painted.part.name.as_deref()), rows.join(" "))?;
    write!(out, r##"<instance_geometry url="#mesh{geometry}"><bind_material><technique_common>"##)?;
    for slot in slots {
        let (symbol, target) = (number(*slot), number(slot.or(painted.material)));
        write!(out, r##"<instance_material symbol="slot{symbol}" target="#material{target}"/>"##)?;
    }
    writeln!(out, "</technique_common></bind_material></instance_geometry></node>")
}
