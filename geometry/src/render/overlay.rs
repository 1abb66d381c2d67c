//! The axis triad and the caption. Their sizes are shares of the picture's shorter side.

use glam::{DMat3, DVec2, DVec3, dvec2};
use semloop_contracts::Unit;

use super::{
    canvas::{Canvas, Colour, Pen, Stencil},
    font, light,
};

/// The border that the items leave free. The caption stands in the lower one.
pub(super) const MARGIN: f64 = 0.075;

/// The side of the square that holds the triad.
pub(super) const TRIAD_CORNER: f64 = 0.19;

const TEXT_HEIGHT: f64 = 0.022;
const ARM: f64 = 0.056;
const AXES: [(&str, Colour); 3] = [("X", [200, 52, 48]), ("Y", [36, 138, 66]), ("Z", [40, 92, 204])];

/// Of capitals, in pixels.
pub(super) fn text_height(canvas: &Canvas) -> f64 {
    let side = f64::from(canvas.size().min_element());
    // Small pictures get larger text, as far as the margin allows.
    (TEXT_HEIGHT * side).max(9.0).min(0.6 * MARGIN * side)
}

pub(super) fn triad(canvas: &mut Canvas, rotation: DMat3) {
    let size = canvas.size().as_dvec2();
    let side = size.min_element();
    let origin = dvec2(0.0, size.y) + dvec2(0.5, -0.5) * TRIAD_CORNER * side;
    let pen = Pen { width: (0.003 * side).max(1.0), opacity: 1.0 };
    let arms = [0, 1, 2].map(|axis| rotation.col(axis).truncate() * dvec2(1.0, -1.0));
    let height = 0.85 * text_height(canvas);
    let mut far_to_near = [0, 1, 2];
    far_to_near.sort_by(|one, two| rotation.col(*one).z.total_cmp(&rotation.col(*two).z));
    for axis in far_to_near {
        let (name, colour) = AXES[axis];
        let mut stencil = Stencil::new(canvas.size());
        let tip = origin + arms[axis] * ARM * side;
        stencil.stroke(origin, tip, pen);
        let outward = if arms[axis].length() > 0.2 {
            let outward = arms[axis].normalize();
            for barb in [-0.4, 0.4].map(DVec2::from_angle) {
                stencil.stroke(tip, tip - barb.rotate(outward) * 0.2 * ARM * side, pen);
            }
            outward
        } else {
            // An axis along the view is a dot, named on the side that the other two leave free.
            stencil.stroke(tip, tip, Pen { width: 3.0 * pen.width, ..pen });
            -(arms[(axis + 1) % 3] + arms[(axis + 2) % 3]).normalize_or_zero() * 1.2
        };
        font::write(&mut stencil, name, tip + outward * height, height);
        canvas.paint(&stencil, colour);
    }
}

/// Writes a line of text in the lower right corner.
pub(super) fn caption(canvas: &mut Canvas, text: &str) {
    let size = canvas.size().as_dvec2();
    let side = size.min_element();
    let inset = MARGIN * side / 2.0;
    let height = text_height(canvas).min((size.x - TRIAD_CORNER * side - inset) / font::width(text));
    let mut stencil = Stencil::new(canvas.size());
    font::write(&mut stencil, text, size - inset - dvec2(font::width(text) * height / 2.0, 0.0), height);
    canvas.paint(&stencil, light::INK);
}

/// Writes a title in the upper left corner, and what colours mean in the upper right.
pub(super) fn heading(canvas: &mut Canvas, title: &str, keys: &[(&str, Colour)]) {
    /// In text heights: from a key's dot to its word, and from its word to the next dot.
    const KEY_ROOM: f64 = 2.8;
    if title.is_empty() && keys.is_empty() {
        return;
    }
    let size = canvas.size().as_dvec2();
    let inset = MARGIN * size.min_element() / 2.0;
    let needed = font::width(title) + keys.iter().map(|(word, _)| font::width(word) + KEY_ROOM).sum::<f64>();
    let height = text_height(canvas).min((size.x - 2.0 * inset) / needed);
    let mut letters = Stencil::new(canvas.size());
    font::write(&mut letters, title, dvec2(inset + font::width(title) * height / 2.0, inset), height);
    let mut right = size.x - inset;
    for (word, colour) in keys.iter().rev() {
        let (width, mut dot) = (font::width(word) * height, Stencil::new(canvas.size()));
        font::write(&mut letters, word, dvec2(right - width / 2.0, inset), height);
        let center = dvec2(right - width - height, inset + 0.1 * height);
        dot.stroke(center, center, Pen { width: height, opacity: 1.0 });
        canvas.paint(&dot, *colour);
        right -= width + KEY_ROOM * height;
    }
    canvas.paint(&letters, light::INK);
}

/// A size in millimetres as "100 × 62.5 × 8 mm", to four digits or the nearest whole unit.
pub(super) fn size_text(size: DVec3, unit: Unit) -> String {
    let figure = |millimetres: f64| {
        // Anything less is rounding in the thickness of a flat mesh.
        let value = if millimetres > 1e-7 * size.max_element() { millimetres / unit.mm() } else { 0.0 };
        let decimals = (3.0 - value.log10().floor()).clamp(0.0, 9.0) as usize;
        let text = format!("{value:.decimals$}");
        if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
    };
    format!("{} {unit}", size.to_array().map(figure).join(" × "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_short_and_in_the_unit() {
        assert_eq!(size_text(DVec3::new(100.0, 99.999_9, 60.0), Unit::Mm), "100 × 100 × 60 mm");
        assert_eq!(size_text(DVec3::new(25.4, 3.175, 1e-13), Unit::In), "1 × 0.125 × 0 in");
        assert_eq!(size_text(DVec3::new(120_000.4, 12.345_6, 0.05), Unit::Mm), "120000 × 12.35 × 0.05 mm");
    }
}
