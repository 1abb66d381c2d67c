//! A walk over the elements of an XML document that reports failures by line.

use std::borrow::Cow;

use quick_xml::{
    NsReader,
    events::{BytesStart, Event},
    name::{QName, ResolveResult},
};
use semloop_contracts::{Error, Result};

use crate::files::{
    refusal::{cut_off, damaged, on_line},
    text,
};

/// Far deeper than any 3MF goes. The parser keeps state for every open element.
const MAX_DEPTH: usize = 64;

pub struct Element<'a> {
    start: &'a BytesStart<'a>,
    reader: &'a NsReader<&'a [u8]>,
    /// The root is at depth 0.
    pub depth: usize,
}

impl Element<'_> {
    /// Without its prefix.
    pub fn name(&self) -> &[u8] {
        self.start.local_name().into_inner()
    }

    /// The attributes with these names, in one pass. Only a name written `:name` matches a prefixed attribute.
    pub fn attributes<const N: usize>(&self, names: [&str; N]) -> Result<[Option<Cow<'_, str>>; N]> {
        let mut values = [const { None }; N];
        for attribute in self.start.attributes().with_checks(false) {
            let attribute = attribute.map_err(malformed)?;
            let key = attribute.key.into_inner();
            let key = &key[key.iter().position(|byte| *byte == b':').unwrap_or(0)..];
            if let Some(slot) = names.iter().position(|name| name.as_bytes() == key) {
                values[slot] = Some(attribute.decode_and_unescape_value(self.reader.decoder()).map_err(malformed)?);
            }
        }
        Ok(values)
    }

    pub fn namespace_of(&self, prefix: &str) -> Option<String> {
        match self.reader.resolve_element(QName(format!("{prefix}:any").as_bytes())).0 {
            ResolveResult::Bound(namespace) => Some(String::from_utf8_lossy(namespace.0).into_owned()),
            _ => None,
        }
    }
}

/// Visits the elements in the root's namespace. Those of extensions are skipped with all that they hold.
pub fn walk(bytes: &[u8], mut visit: impl FnMut(&Element) -> Result<()>) -> Result<()> {
    let text = text::decode(bytes);
    let mut reader = NsReader::from_str(&text);
    visit_all(&mut reader, &mut visit).map_err(|error| {
        let read = &text[..text.floor_char_boundary(reader.buffer_position() as usize)];
        on_line(text::lines(read).count().max(1))(error)
    })
}

fn visit_all(reader: &mut NsReader<&[u8]>, visit: &mut impl FnMut(&Element) -> Result<()>) -> Result<()> {
    let mut root_namespace: Option<Vec<u8>> = None;
    let (mut depth, mut foreign_from) = (0, None);
    loop {
        let (start, has_content) = match reader.read_event().map_err(malformed)? {
            Event::Start(start) => (start, true),
            Event::Empty(start) => (start, false),
            Event::End(_) => {
                depth = usize::saturating_sub(depth, 1);
                foreign_from = foreign_from.filter(|from| *from < depth);
                continue;
            }
            Event::Eof if depth == 0 && root_namespace.is_some() => return Ok(()),
            Event::Eof => return Err(cut_off("the XML is cut off")),
            _ => continue,
        };
        let namespace = match reader.resolve_element(start.name()).0 {
            ResolveResult::Bound(namespace) => namespace.0,
            _ => &[],
        };
        if foreign_from.is_none() {
            if root_namespace.get_or_insert_with(|| namespace.to_vec()) == namespace {
                visit(&Element { start: &start, reader, depth })?;
            } else if has_content {
                foreign_from = Some(depth);
            }
        }
        depth += usize::from(has_content);
        if depth > MAX_DEPTH {
            return Err(damaged(format!("the XML is nested more than {MAX_DEPTH} deep")));
        }
    }
}

fn malformed(error: impl std::fmt::Display) -> Error {
    damaged(format!("the XML is malformed: {:.200}", error.to_string()))
}
