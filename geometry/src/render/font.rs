//! A stroke font with printable ASCII and the accented letters of western Europe.

use std::{collections::HashMap, sync::LazyLock};

use glam::{DVec2, dvec2};

use super::canvas::{Pen, Stencil};

/// Glyphs are drawn on a grid with Y up from the baseline, on which capitals are this high.
const CAP_HEIGHT: f64 = 10.0;
const X_HEIGHT: f64 = 7.0;
const LETTER_GAP: f64 = 2.4;
const SPACE: f64 = 2.0;

/// Each accent, the letters that have it, and the same letters without it.
const ACCENTED: [(char, &str, &str); 7] = [
    ('ˋ', "àèìòùÀÈÌÒÙ", "aeıouAEIOU"),
    ('´', "áéíóúýÁÉÍÓÚÝ", "aeıouyAEIOUY"),
    ('ˆ', "âêîôûÂÊÎÔÛ", "aeıouAEIOU"),
    ('¨', "äëïöüÿÄËÏÖÜ", "aeıouyAEIOU"),
    ('˜', "ãñõÃÑÕ", "anoANO"),
    ('˚', "åÅ", "aA"),
    ('ˇ', "čěňřšžČĚŇŘŠŽ", "cenrszCENRSZ"),
];

#[derive(Clone)]
struct Glyph {
    width: f64,
    strokes: Vec<Vec<DVec2>>,
}

static GLYPHS: LazyLock<HashMap<char, Glyph>> = LazyLock::new(|| {
    let mut glyphs: HashMap<_, _> = include_str!("font.txt").lines().skip(2).filter_map(parse).collect();
    glyphs.insert(' ', Glyph { width: SPACE, strokes: Vec::new() });
    for (accent, accented, plain) in ACCENTED {
        for (letter, base) in accented.chars().zip(plain.chars()) {
            let mut glyph = glyphs[&base].clone();
            let shift = dvec2(glyph.width / 2.0, if base.is_uppercase() { CAP_HEIGHT } else { X_HEIGHT });
            glyph.strokes.extend(glyphs[&accent].strokes.iter().map(|it| it.iter().map(|at| at + shift).collect()));
            glyphs.insert(letter, glyph);
        }
    }
    glyphs
});

fn parse(line: &str) -> Option<(char, Glyph)> {
    const ARC_STEPS: u32 = 24;
    let (character, rest) = line.split_once(' ')?;
    let (width, strokes) = rest.split_once(' ')?;
    let stroke = |text: &str| {
        let numbers = text.split([' ', ',', '(', ')']).filter(|word| !word.is_empty()).map(|word| word.parse().ok());
        let numbers = numbers.collect::<Option<Vec<f64>>>()?;
        Some(match numbers.as_chunks().0 {
            &[center, radii, [first, last]] if text.contains('(') => (0..=ARC_STEPS)
                .map(|step| first + (last - first) * f64::from(step) / f64::from(ARC_STEPS))
                .map(|degrees| DVec2::from(center) + DVec2::from(radii) * DVec2::from_angle(degrees.to_radians()))
                .collect(),
            points => points.iter().copied().map(DVec2::from).collect(),
        })
    };
    let strokes = strokes.split(';').map(stroke).collect::<Option<_>>()?;
    Some((character.chars().next()?, Glyph { width: width.parse().ok()?, strokes }))
}

/// Whether pictures have all the characters of a text.
pub fn can_write(text: &str) -> bool {
    text.chars().all(|character| GLYPHS.contains_key(&character))
}

fn glyphs(text: &str) -> impl Iterator<Item = &'static Glyph> {
    text.chars().map(|character| GLYPHS.get(&character).unwrap_or_else(|| &GLYPHS[&'?']))
}

/// The width of a text whose capitals are 1 high.
pub(super) fn width(text: &str) -> f64 {
    (glyphs(text).map(|glyph| glyph.width + LETTER_GAP).sum::<f64>() - LETTER_GAP).max(0.0) / CAP_HEIGHT
}

/// Writes a text round `center`, with capitals `height` pixels high.
pub(super) fn write(stencil: &mut Stencil, text: &str, center: DVec2, height: f64) {
    let pen = Pen { width: (0.125 * height).max(1.0), opacity: 1.0 };
    let scale = dvec2(height, -height) / CAP_HEIGHT;
    let mut origin = center + dvec2(-width(text), 1.0) * height / 2.0;
    for glyph in glyphs(text) {
        for ends in glyph.strokes.iter().flat_map(|points| points.windows(2)) {
            stencil.stroke(origin + ends[0] * scale, origin + ends[1] * scale, pen);
        }
        origin.x += (glyph.width + LETTER_GAP) * scale.x;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_has_printable_ascii_and_no_two_of_those_are_alike() {
        let ascii: String = (' '..='~').collect();
        assert!(can_write(&ascii) && can_write("Gehäuse Ø5 × 30° façade") && !can_write("蓋"));
        let shapes: std::collections::HashSet<_> = glyphs(&ascii).map(|it| format!("{:?}", it.strokes)).collect();
        assert_eq!(shapes.len(), ascii.len());
    }
}
