//! DXF release 12, which every CAM program reads: polylines, on a layer for each part.
//!
//! A layer's name can hold little, so a part's whole name is in the extended data of its first polyline.

use std::fmt::Display;

use glam::DVec2;
use semloop_contracts::{Result, Unit};

use super::{Figure, Style, decimal, label_place, malformed};
use crate::files::text::number;

const APPLICATION: &str = "SEMLOOP";
const LABEL_LAYER: &str = "LABELS";
const LONGEST_LAYER_NAME: usize = 31;
/// The values of `$INSUNITS`.
const UNITS: [(Unit, &str); 5] = [(Unit::In, "1"), (Unit::Ft, "2"), (Unit::Mm, "4"), (Unit::Cm, "5"), (Unit::M, "6")];
/// A string holds 255 bytes, and one character can take 14.
const CHARACTERS_IN_A_STRING: usize = 18;

struct Writer {
    text: String,
    unit: Unit,
}

impl Writer {
    fn put(&mut self, code: u16, value: impl Display) -> &mut Self {
        self.text += &format!("{code:>3}\r\n{value}\r\n");
        self
    }

    fn length(&mut self, code: u16, millimetres: f64) -> &mut Self {
        self.put(code, decimal(millimetres / self.unit.mm()))
    }

    fn point(&mut self, code: u16, point: DVec2) -> &mut Self {
        self.length(code, point.x).length(code + 10, point.y).put(code + 20, 0)
    }

    fn tables(&mut self, layers: &[String]) {
        self.put(0, "SECTION").put(2, "TABLES").put(0, "TABLE").put(2, "LTYPE").put(70, 1);
        self.put(0, "LTYPE").put(2, "CONTINUOUS").put(70, 0).put(3, "Solid line").put(72, 65).put(73, 0).put(40, 0);
        self.put(0, "ENDTAB").put(0, "TABLE").put(2, "LAYER").put(70, (layers.len() + 1).min(i16::MAX as usize));
        for layer in layers.iter().map(String::as_str).chain([LABEL_LAYER]) {
            self.put(0, "LAYER").put(2, layer).put(70, 0).put(62, 7).put(6, "CONTINUOUS");
        }
        self.put(0, "ENDTAB").put(0, "TABLE").put(2, "APPID").put(70, 1);
        self.put(0, "APPID").put(2, APPLICATION).put(70, 0).put(0, "ENDTAB").put(0, "ENDSEC");
    }

    fn figure(&mut self, Figure { name, lines }: &Figure, layer: &str) {
        let all = lines.loops.iter().map(|line| (line, 1)).chain(lines.strands.iter().map(|line| (line, 0)));
        for (position, (line, closed)) in all.enumerate() {
            self.put(0, "POLYLINE").put(8, layer).put(66, 1).point(10, DVec2::ZERO).put(70, closed);
            if position == 0 {
                self.put(1001, APPLICATION);
                for piece in name.chars().collect::<Vec<_>>().chunks(CHARACTERS_IN_A_STRING) {
                    self.put(1000, escaped(piece));
                }
            }
            for point in line {
                self.put(0, "VERTEX").put(8, layer).point(10, *point);
            }
            self.put(0, "SEQEND").put(8, layer);
        }
    }
}

pub fn write(figures: &[Figure], extent: [DVec2; 2], Style { unit, labelled, .. }: Style) -> String {
    let layers: Vec<_> = figures.iter().zip(1..).map(|(figure, number)| layer_name(number, &figure.name)).collect();
    let units = UNITS.iter().find(|(known, _)| *known == unit).map_or("0", |(_, code)| code);
    let mut out = Writer { text: String::new(), unit };
    out.put(0, "SECTION").put(2, "HEADER").put(9, "$ACADVER").put(1, "AC1009").put(9, "$INSUNITS").put(70, units);
    out.put(9, "$EXTMIN").point(10, extent[0]).put(9, "$EXTMAX").point(10, extent[1]).put(0, "ENDSEC");
    out.tables(&layers);
    out.put(0, "SECTION").put(2, "ENTITIES");
    figures.iter().zip(&layers).for_each(|(figure, layer)| out.figure(figure, layer));
    for figure in figures.iter().filter(|_| labelled) {
        let ((at, height), mut letters) = (label_place(figure, extent), figure.name.chars().collect::<Vec<_>>());
        while escaped(&letters).len() > 255 {
            letters.pop();
        }
        out.put(0, "TEXT").put(8, LABEL_LAYER).point(10, at).length(40, height).put(1, escaped(&letters));
        out.put(72, 1).point(11, at).put(73, 2);
    }
    out.put(0, "ENDSEC").put(0, "EOF");
    out.text
}

fn layer_name(number: usize, name: &str) -> String {
    let plain = name.chars().map(|it| if it.is_ascii_alphanumeric() { it.to_ascii_uppercase() } else { '_' });
    format!("{number}-").chars().chain(plain).take(LONGEST_LAYER_NAME).collect()
}

/// ASCII alone, without the characters that start a control sequence.
fn escaped(characters: &[char]) -> String {
    let mut text = String::new();
    for character in characters {
        if (' '..='~').contains(character) && !"\\%^".contains(*character) {
            text.push(*character);
        } else {
            text.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\U+{unit:04X}")));
        }
    }
    text
}

fn unescaped(text: &str) -> Result<String> {
    let mut pieces = text.split("\\U+");
    let mut units: Vec<u16> = pieces.next().unwrap_or_default().encode_utf16().collect();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(4).ok_or_else(|| malformed("an escape is cut off"))?;
        units.push(u16::from_str_radix(digits, 16).map_err(malformed)?);
        units.extend(rest.encode_utf16());
    }
    String::from_utf16(&units).map_err(malformed)
}

pub fn read(text: &str) -> Result<Vec<Figure>> {
    let lines: Vec<_> = text.lines().collect();
    let (mut figures, mut record, mut millimetres) = (Vec::<Figure>::new(), "", f64::NAN);
    let (mut line, mut is_closed) = (Vec::new(), false);
    for &[code, value] in lines.as_chunks().0 {
        match (record, code.trim(), figures.last_mut()) {
            (_, "0", _) if value == "EOF" => return Ok(figures),
            (_, "0" | "9", _) => record = value,
            ("$INSUNITS", "70", _) => {
                millimetres = UNITS.iter().find(|(_, code)| *code == value).ok_or_else(|| malformed("no unit"))?.0.mm();
            }
            ("POLYLINE", "70", _) => is_closed = value == "1",
            ("POLYLINE", "1001", _) => figures.push(Figure::default()),
            ("POLYLINE", "1000", Some(figure)) => figure.name += &unescaped(value)?,
            ("VERTEX", "10", _) => line.push(DVec2::X * number(value)? * millimetres),
            ("VERTEX", "20", _) => line.last_mut().ok_or_else(|| malformed("no X"))?.y = number(value)? * millimetres,
            ("SEQEND", "8", Some(Figure { lines, .. })) => {
                if is_closed { &mut lines.loops } else { &mut lines.strands }.push(std::mem::take(&mut line));
            }
            _ => {}
        }
    }
    Err(malformed("it is cut off"))
}
