//! Lines, numbers and names in text formats.

use std::borrow::Cow;

use glam::DVec3;
use semloop_contracts::Result;

use super::{
    float32_noise,
    refusal::{check_coordinate, damaged, quoted},
};

/// How far a point moves at most when each coordinate is rounded to a step of 1: half a cube's diagonal.
const ROUNDING_PER_STEP: f64 = 0.866_025_403_784_438_7;
const SIX_DECIMALS: f64 = 1e-6;

/// UTF-8, or UTF-16 after a byte-order mark. Other bytes become U+FFFD, which only a name or a comment can hold.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Without the zeros or the DOS end-of-file mark that some programs add.
pub fn unpadded(text: &str) -> &str {
    text.trim_end_matches(['\0', '\x1a'])
}

/// Lines that end in LF, CRLF or CR, numbered from 1.
pub fn lines(mut rest: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).map_while(move |number| {
        let end = rest.bytes().position(|byte| byte == b'\n' || byte == b'\r');
        let (line, after) = rest.split_at(end.or((!rest.is_empty()).then_some(rest.len()))?);
        rest = after.strip_prefix("\r\n").or(after.get(1..)).unwrap_or_default();
        Some((number, line))
    })
}

pub fn name(text: &str) -> Option<String> {
    Some(text.trim()).filter(|name| !name.is_empty()).map(str::to_owned)
}

/// Spells out the characters that a format cannot hold, such as `\n` for a line break.
pub fn spelled_out(name: &str, forbidden: impl Fn(char) -> bool) -> String {
    let mut text = String::new();
    for character in name.chars() {
        if forbidden(character) { text.extend(character.escape_default()) } else { text.push(character) }
    }
    text
}

/// ` name="…"` for an XML element, or nothing.
pub fn name_attribute(name: Option<&str>) -> String {
    let Some(name) = name else { return String::new() };
    format!(r#" name="{}""#, quick_xml::escape::escape(spelled_out(name, breaks_xml)))
}

/// Tabs and line breaks would need character references, which 3MF's reference reader, lib3mf, refuses.
pub fn breaks_xml(character: char) -> bool {
    character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}')
}

pub fn number(word: &str) -> Result<f64> {
    match word.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        Ok(_) => Err(damaged(format!("{} is not a finite number", quoted(word)))),
        Err(_) if word.replacen(',', ".", 1).parse::<f64>().is_ok() => {
            Err(damaged(format!("{} has a decimal comma", quoted(word)))
                .with_hint("Export it again with a point as the decimal separator, or replace the commas."))
        }
        Err(_) => Err(damaged(format!("{} is not a number", quoted(word)))),
    }
}

/// Reads points into millimetres, and learns from their digits how they were rounded.
pub struct Coordinates {
    /// Millimetres in the file's unit.
    scale: f64,
    reach: f64,
    most_decimals: i32,
    most_digits: i32,
    /// Whether every number is a float32 as far as its digits go. Many programs print more digits than they hold.
    all_float32: bool,
}

impl Coordinates {
    pub fn new(scale: f64) -> Self {
        Self { scale, reach: 0.0, most_decimals: 0, most_digits: 0, all_float32: true }
    }

    /// Takes the next three words.
    pub fn point<'a>(&mut self, words: &mut impl Iterator<Item = &'a str>) -> Result<DVec3> {
        let mut next = || self.coordinate(words.next().ok_or_else(|| damaged("a vertex needs three coordinates"))?);
        Ok(DVec3::new(next()?, next()?, next()?))
    }

    fn coordinate(&mut self, word: &str) -> Result<f64> {
        let value = number(word)?;
        check_coordinate(value * self.scale)?;
        if value != 0.0 {
            let (decimals, digits) = precision(word);
            self.reach = self.reach.max(value.abs());
            self.most_decimals = self.most_decimals.max(decimals);
            self.most_digits = self.most_digits.max(digits);
            self.all_float32 =
                self.all_float32 && (value - f64::from(value as f32)).abs() <= 0.51 * 0.1_f64.powi(decimals);
        }
        Ok(value * self.scale)
    }

    /// In millimetres. Short numbers are taken as exact up to six decimals or float32, whichever is coarser.
    pub fn noise(&self) -> f64 {
        let fixed_step = 0.1_f64.powi(self.most_decimals);
        let floating_step = 10_f64.powf(self.reach.log10().floor() + 1.0 - f64::from(self.most_digits));
        let written = ROUNDING_PER_STEP * fixed_step.max(floating_step);
        let float32 = float32_noise(self.reach);
        let noise = if self.all_float32 { written.max(float32) } else { written };
        self.scale * noise.min(float32.max(ROUNDING_PER_STEP * SIX_DECIMALS))
    }
}

/// The decimal places and the significant digits of a number as it is written.
fn precision(word: &str) -> (i32, i32) {
    let (mut decimals, mut digits, mut after_point) = (0_i32, 0, false);
    for (at, byte) in word.bytes().enumerate() {
        match byte {
            b'.' => after_point = true,
            b'0'..=b'9' => {
                decimals += i32::from(after_point);
                digits += i32::from(digits > 0 || byte != b'0');
            }
            b'e' | b'E' => return (decimals.saturating_sub(word[at + 1..].parse().unwrap_or(0)), digits),
            _ => {}
        }
    }
    (decimals, digits)
}
