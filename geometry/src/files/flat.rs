//! Flat drawings at true size, as SVG and DXF. The readers take only what the writers make.

mod dxf;
mod svg;

use glam::DVec2;
use semloop_contracts::{Result, Unit};

use crate::section::Section;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Svg,
    Dxf,
}

/// The lines of one part, in millimetres with Y up.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Figure {
    pub name: String,
    pub lines: Section,
}

#[derive(Clone, Copy)]
pub struct Style {
    /// Of the numbers in a DXF. An SVG is always in millimetres.
    pub unit: Unit,
    /// Whether the loops of an SVG are filled.
    pub filled: bool,
    /// Whether each name is also written on its part.
    pub labelled: bool,
}

/// The lowest and the highest corner of the figures, if they have any lines.
pub fn extent<'a>(figures: impl IntoIterator<Item = &'a Figure>) -> Option<[DVec2; 2]> {
    let points = figures.into_iter().flat_map(|it| it.lines.loops.iter().chain(&it.lines.strands).flatten());
    points.map(|point| [*point; 2]).reduce(|[low, high], [point, _]| [low.min(point), high.max(point)])
}

pub fn write(format: Format, figures: &[Figure], style: Style) -> Vec<u8> {
    let extent = extent(figures).unwrap_or_default();
    match format {
        Format::Svg => svg::write(figures, extent, style),
        Format::Dxf => dxf::write(figures, extent, style),
    }
    .into_bytes()
}

/// The figures of a file, at the size that the file states.
pub fn read_back(format: Format, bytes: &[u8]) -> Result<Vec<Figure>> {
    let text = std::str::from_utf8(bytes).map_err(malformed)?;
    match format {
        Format::Svg => svg::read(text),
        Format::Dxf => dxf::read(text),
    }
}

/// A name with the characters that no file can hold spelled out. Any other comes back from a file as it was.
pub fn writable(name: &str) -> String {
    super::text::spelled_out(name, super::text::breaks_xml)
}

/// Where a figure's name goes, and how high its letters are.
fn label_place(figure: &Figure, [low, high]: [DVec2; 2]) -> (DVec2, f64) {
    let height = (high - low).max_element() / 50.0;
    (extent([figure]).map_or(low, |[low, high]| low.midpoint(high)), height)
}

/// To nine places, without an exponent, which not every reader takes.
fn decimal(number: f64) -> f64 {
    (number * 1e9).round() / 1e9 + 0.0
}

fn malformed(error: impl std::fmt::Display) -> semloop_contracts::Error {
    super::refusal::damaged(format!("the drawing is malformed: {error}"))
}

#[cfg(test)]
mod tests {
    use glam::dvec2;
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(100) })]

        #[test]
        fn any_name_stays_one_name_and_lines_keep_their_size(
            name in r#"(\PC|[<>&"'\\%^\n\r ]|\\U\+0041|\n0\nEOF\n|\]\]>){1,128}"#,
            unit in prop::sample::select(&[Unit::Mm, Unit::Cm, Unit::M, Unit::In, Unit::Ft][..]),
            labelled: bool,
        ) {
            let loops = vec![vec![dvec2(-3.0, 1.0), dvec2(25.4, 1.0), dvec2(0.0, 9.0)]];
            let lines = Section { loops, strands: vec![vec![dvec2(0.0, -7.0), dvec2(5.0, -19.0)]] };
            let figure = Figure { name: writable(&name), lines };
            for format in [Format::Svg, Format::Dxf] {
                let bytes = write(format, &[figure.clone(), figure.clone()], Style { unit, filled: true, labelled });
                let found = read_back(format, &bytes).unwrap();
                prop_assert_eq!(found.iter().map(|it| &it.name).collect::<Vec<_>>(), [&figure.name; 2]);
                prop_assert!((found[1].lines.area() - 28.4 * 4.0).abs() < 1e-4);
                prop_assert!(found[1].lines.strands[0][1].abs_diff_eq(dvec2(5.0, -19.0), 1e-6));
            }
        }
    }
}
