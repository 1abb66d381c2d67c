//! Marked edges, and the marked faces that something hides.

use std::collections::HashMap;

use super::{
    Cut, Highlight,
    camera::Viewport,
    canvas::{Canvas, Pen, Stencil},
    light, lines,
    raster::Raster,
    scan::Patch,
    scene::Figure,
};

/// How strongly a mark shows through what is in front of it.
const HIDDEN: f64 = 0.34;

impl Highlight {
    pub(super) fn covers(&self, face: Option<u32>) -> bool {
        self.whole || face.is_some_and(|face| self.faces.contains(&face))
    }
}

pub(super) fn draw(
    highlights: &HashMap<usize, Highlight>,
    figures: &[Figure],
    viewport: &Viewport,
    cut: Option<Cut>,
    raster: &Raster,
    canvas: &mut Canvas,
) {
    if highlights.is_empty() {
        return;
    }
    hidden_faces(highlights, figures, raster, canvas);
    let (width, longest) = (2.6 * lines::width(canvas), canvas.size().as_dvec2().length());
    let mut stencil = Stencil::new(canvas.size());
    let edges = highlights.values().flat_map(|marks| &marks.edges);
    for ends in edges.filter_map(|ends| cut.map_or(Some(*ends), |cut| cut.line(*ends))) {
        let ends = ends.map(|end| viewport.to_view.transform_point3(end));
        for [from, to] in lines::pieces(ends, viewport.lens, longest) {
            let opacity = if raster.shows(from.midpoint(to)) { 1.0 } else { HIDDEN };
            stencil.stroke(from.truncate(), to.truncate(), Pen { width, opacity });
        }
    }
    canvas.paint(&stencil, light::ACCENT_INK);
}

fn hidden_faces(highlights: &HashMap<usize, Highlight>, figures: &[Figure], raster: &Raster, canvas: &mut Canvas) {
    let (grid, ramp) = (raster.grid, light::Ramp::new());
    let mut is_marked = vec![false; grid.count()];
    for (figure, marks) in figures.iter().filter_map(|figure| Some((figure, highlights.get(&figure.item)?))) {
        grid.scan(figure, true, |patch: &Patch, row, columns: std::ops::Range<u32>| {
            if marks.covers(patch.face) {
                columns.for_each(|column| is_marked[grid.index(column, row)] = true);
            }
        });
    }
    canvas.blend(&grid, |sample, under| match raster.paint_at(sample) {
        (colour, level) if is_marked[sample] && colour != light::ACCENT => {
            under.lerp(ramp.shade(light::ACCENT, level), HIDDEN as f32)
        }
        _ => under,
    });
}
