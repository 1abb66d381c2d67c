//! Sections and outlines as SVG and DXF, which are published only after they have been read back and measured.

use glam::{DVec2, DVec3};
use semloop_contracts::{Body, Bounds, ErrorKind, Plane, Result, Shape, limits::MAX_TRIANGLES};
use semloop_geometry::{
    files::flat::{self, Figure, Format, Style},
    mesh,
    section::{self, Section},
    shadow,
};
use serde_json::{Value, json};

use super::Look;
use crate::{
    calls::View,
    files::Staged,
    model::{Occurrence, error_of_faces},
    request::Scale,
    scenery::{Scenery, rough_bounds},
};

/// In millimetres: how far a point may move on its way through a file.
const ROUNDING: f64 = 1e-5;

impl Look {
    pub(in crate::calls) fn drawing(
        &self,
        scenery: &Scenery,
        format: Format,
        staged: Staged,
        view: &View,
    ) -> Result<Value> {
        let (unit, scale) = (view.unit, Scale { unit: view.unit });
        let slice = self.section.map(|slice| slice.resolve(scenery.parts.iter(), scale)).transpose()?;
        let plane = self.plane(slice.as_ref().map(|slice| (slice.cut.origin, slice.cut.normal)), view)?;
        let (figures, accuracy) = figures(scenery, &plane, slice.is_some(), view)?;
        let Some([low, high]) = flat::extent(&figures) else {
            return Err(ErrorKind::ModelExportFailed
                .because("the drawing would have no lines")
                .with_hint("The plane passes between the parts, or only touches them. Give another `section.at`."));
        };
        let style = Style { unit, filled: slice.is_some(), labelled: self.labels == Some(true) };
        let bytes = staged.write(&flat::write(format, &figures, style))?;
        let found = flat::read_back(format, &bytes).ok().filter(|found| agree(found, &figures)).ok_or_else(|| {
            ErrorKind::ModelExportFailed
                .because("the file was not kept, because it did not read back as it was written")
        })?;
        staged.publish()?;
        // Nothing records how far the strokes of a sketch are from its curves.
        let has_sketch = scenery.parts.iter().any(|at| matches!(at.entity.body, Body::Sketch(_)));
        let sum = |figure: fn(&Section) -> f64| found.iter().map(|it| figure(&it.lines)).sum::<f64>();
        let lengths = |point: DVec2| point.to_array().map(|length| unit.report(length, 1));
        let [x_axis, y_axis] = [plane.x_axis, plane.y_axis()].map(|axis| Scale::MM.unit.report_point(axis));
        Ok(json!({
            "size_bytes": bytes.len(),
            "file_unit": if format == Format::Dxf { unit } else { Scale::MM.unit },
            "drawing": if slice.is_some() { "section" } else { "outline" },
            "section": slice.map(|slice| slice.report(scale)),
            "x_axis": x_axis,
            "y_axis": y_axis,
            "parts": found.len(),
            "loops": found.iter().map(|it| it.lines.loops.len()).sum::<usize>(),
            "open_lines": found.iter().map(|it| it.lines.strands.len()).sum::<usize>(),
            "area": unit.report(sum(Section::area), 2),
            "length": unit.report(sum(Section::length), 1),
            "bounds": {"min": lengths(low), "max": lengths(high), "size": lengths(high - low)},
            "accuracy": (!has_sketch).then(|| json!({"length": unit.report_bound(accuracy, 1)})),
        }))
    }

    /// The paper, with its normal toward the eye. The model's origin falls on its own.
    fn plane(&self, cut: Option<(DVec3, DVec3)>, view: &View) -> Result<Plane> {
        let (origin, normal) = cut.unwrap_or((DVec3::ZERO, DVec3::Z));
        let options = self.options(Some(normal), [1, 1], view)?;
        let rotation = options.camera.rotation();
        let is_askew = cut.is_some() && rotation.row(2).cross(normal).length() > 1e-9;
        if is_askew || options.perspective.is_some() || self.is_sheet() {
            return Err(ErrorKind::InvalidArgument
                .because("a drawing at true size takes one `view` without perspective, and a section one that faces it")
                .with_hint("Leave out `view`, or give a side such as \"front\"."));
        }
        Ok(Plane { origin, normal: rotation.row(2), x_axis: rotation.row(0) })
    }
}

/// The parts that have lines, and how far those can be from the ideal shape's.
fn figures(scenery: &Scenery, plane: &Plane, is_section: bool, view: &View) -> Result<(Vec<Figure>, f64)> {
    let is_met = |box_: Bounds| {
        plane.normal.dot(box_.center() - plane.origin).abs() <= plane.normal.abs().dot(box_.size()) / 2.0 + ROUNDING
    };
    let (mut parts, mut triangles) = (Vec::new(), 0);
    for at in scenery.parts.iter().filter(|at| !is_section || rough_bounds(at).is_some_and(is_met)) {
        let shape = at.shape(&mut |entity| view.engine.document().shape_of(entity))?;
        triangles += shape.mesh().triangles.len();
        if triangles > MAX_TRIANGLES {
            return Err(ErrorKind::ComplexityBudgetExceeded
                .because(format!("the drawing would be made from more than {MAX_TRIANGLES} triangles"))
                .with_hint("Give `targets`."));
        }
        parts.push((at, shape));
    }
    let (mut figures, mut accuracy) = (Vec::new(), 0.0_f64);
    for (at, shape) in parts {
        let lines = if is_section { cut(at, &shape, plane) } else { outline(at, &shape, plane) };
        if lines != Section::default() {
            let name = scenery.namesake(at).1.map_or_else(|| format!("#{}", at.entity.id), flat::writable);
            accuracy = accuracy.max(error_of_faces(&shape, 0..shape.surface.faces.len(), &at.placement));
            figures.push(Figure { name, lines });
        }
    }
    Ok((figures, accuracy))
}

fn cut(at: &Occurrence, shape: &Shape, plane: &Plane) -> Section {
    let enclosed = at.drawing.as_ref().and_then(|drawing| drawing.closed.as_deref());
    let mut lines = section::cut(enclosed.unwrap_or(shape.mesh()), &at.placement, plane);
    // Faces that enclose nothing may point either way, and their loops hold no material.
    if enclosed.is_none() && mesh::open_edges(shape.mesh()) > 0 {
        let closed = std::mem::take(&mut lines.loops).into_iter().map(|line| [&line[..], &line[..1]].concat());
        lines.strands.extend(closed);
    }
    lines
}

/// What has no faces is drawn as its edges.
fn outline(at: &Occurrence, shape: &Shape, plane: &Plane) -> Section {
    let Some(drawing) = at.drawing.as_ref().filter(|_| shape.mesh().triangles.is_empty()) else {
        let is_closed = at.entity.measures().is_some_and(|measures| measures.volume.is_some());
        return Section { loops: shadow::outline(shape.mesh(), &at.placement, plane, is_closed), strands: Vec::new() };
    };
    let mut strands: Vec<Vec<DVec2>> = Vec::new();
    for ends in &drawing.lines {
        let [from, to] = ends.map(|end| shadow::flattened(at.placement.transform_point3(end), plane));
        match strands.last_mut() {
            _ if from.abs_diff_eq(to, ROUNDING) => {}
            Some(strand) if strand.last() == Some(&from) => strand.push(to),
            _ => strands.push(vec![from, to]),
        }
    }
    Section { loops: Vec::new(), strands }
}

fn agree(found: &[Figure], wanted: &[Figure]) -> bool {
    fn all<T>(one: &[T], two: &[T], agree: impl Fn(&T, &T) -> bool) -> bool {
        one.len() == two.len() && one.iter().zip(two).all(|(one, two)| agree(one, two))
    }
    let same_line = |one: &Vec<DVec2>, two: &Vec<DVec2>| all(one, two, |one, two| one.abs_diff_eq(*two, ROUNDING));
    all(found, wanted, |one, two| {
        one.name == two.name
            && all(&one.lines.loops, &two.lines.loops, same_line)
            && all(&one.lines.strands, &two.lines.strands, same_line)
    })
}
