//! Creases, borders and silhouettes, where nothing hides them.

use glam::DVec3;

use super::{
    canvas::{Canvas, Colour, Pen, Stencil},
    edges::Kind,
    lens::Lens,
    scene::Figure,
};

/// The width of a line in a picture whose shorter side is 1000 pixels.
const WIDTH: f64 = 1.8;

/// The lines of a figure smaller than this many pixels fade, or a crowd of small parts would be all ink.
const FULL_INK_SIZE: f64 = 60.0;

/// A face is edge-on within this cosine, whichever way rounding tips it.
const EDGE_ON: f64 = 1e-6;

/// In pixels: how far outside a silhouette to look for the open space that shows it.
const SILHOUETTE_STEP: f64 = 0.5;

/// In pixels.
pub(super) fn width(canvas: &Canvas) -> f64 {
    (WIDTH * f64::from(canvas.size().min_element()) / 1000.0).max(1.0)
}

/// A line of the view's frame, in pieces of about a pixel. There are at most `longest` and one.
pub(super) fn pieces(ends: [DVec3; 2], lens: Option<Lens>, longest: f64) -> impl Iterator<Item = [DVec3; 2]> {
    let project = |lens: Lens| Some(lens.clip_line(ends)?.map(|end| lens.project(end)));
    lens.map_or(Some(ends), project).into_iter().flat_map(move |[from, to]| {
        let count = (to - from).truncate().length().min(longest) as u32 + 1;
        let step = (to - from) / f64::from(count);
        (0..count).map(move |piece| from + step * f64::from(piece)).map(move |start| [start, start + step])
    })
}

/// `shows` says whether a point, in pixels, is in sight.
pub(super) fn draw<'a>(
    figures: impl IntoIterator<Item = &'a Figure>,
    canvas: &mut Canvas,
    ink: Colour,
    shows: impl Fn(DVec3) -> bool,
) {
    let (width, longest) = (width(canvas), canvas.size().as_dvec2().length());
    let mut stencil = Stencil::new(canvas.size());
    for figure in figures {
        let pen = Pen { width, opacity: (figure.size / (FULL_INK_SIZE * width)).clamp(0.15, 1.0) };
        let toward_eye = figure.turn_normal.row(2).normalize_or_zero();
        let eye = figure.lens.map(|_| figure.to_view.inverse().translation);
        for line in &figure.model.lines {
            let start = figure.model.points[line.points[0] as usize];
            let toward_eye = eye.map_or(toward_eye, |eye| (eye - start).normalize_or_zero());
            let facing = line.normals.map(|normal| normal.as_dvec3().dot(toward_eye));
            let aside = match line.kind {
                Kind::Smooth if (facing[0] > EDGE_ON) == (facing[1] > EDGE_ON) => continue,
                Kind::Crease if figure.model.closed && facing[0].max(facing[1]) < -EDGE_ON => continue,
                // The facets at a silhouette hide each other's edges by a hair, which would break the line.
                Kind::Smooth => {
                    let outward = figure.turn_normal * (line.normals[0] + line.normals[1]).as_dvec3();
                    Some((outward * DVec3::new(1.0, -1.0, 0.0)).normalize_or_zero() * SILHOUETTE_STEP)
                }
                Kind::Crease | Kind::Open => None,
            };
            for [from, to] in pieces(line.points.map(|point| figure.point(point)), figure.lens, longest) {
                let middle = from.midpoint(to);
                if shows(middle) || aside.is_some_and(|aside| shows(middle + aside)) {
                    stencil.stroke(from.truncate(), to.truncate(), pen);
                }
            }
        }
    }
    canvas.paint(&stencil, ink);
}
