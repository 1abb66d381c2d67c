//! The files inside a 3MF.

use std::{
    collections::HashMap,
    io::{Cursor, Read},
};

use percent_encoding::percent_decode_str;
use semloop_contracts::{
    Result,
    limits::{FREELY_UNPACKED_BYTES, MAX_UNPACKING_RATIO},
};
use zip::ZipArchive;

use super::{
    MODEL_RELATIONSHIP, RELATIONSHIPS_PATH,
    xml::{self, Element},
};
use crate::files::{
    refusal::{check_bytes, cut_off, damaged, quoted, too_much},
    text,
};

/// Where Bambu Studio and OrcaSlicer keep the names of objects.
const SLICER_SETTINGS_PATH: &str = "Metadata/model_settings.config";

/// A file in the package, by its index there.
pub type Entry = usize;

pub struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    entries: HashMap<String, Entry>,
    packed_bytes: u64,
    unpacked_bytes: u64,
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let archive = ZipArchive::new(Cursor::new(bytes))
            .map_err(|error| cut_off(format!("the file is cut off or is not a 3MF package: {error}")))?;
        let entries = (0..archive.len()).filter_map(|entry| Some((comparable(archive.name_for_index(entry)?), entry)));
        Ok(Self { entries: entries.collect(), archive, packed_bytes: bytes.len() as u64, unpacked_bytes: 0 })
    }

    pub fn find(&self, path: &str) -> Result<Entry> {
        let entry = self.entries.get(&comparable(path)).copied();
        entry.ok_or_else(|| damaged(format!("the package has no file {}", quoted(path))))
    }

    pub fn path(&self, entry: Entry) -> String {
        quoted(self.archive.name_for_index(entry).unwrap_or_default())
    }

    pub fn root_model(&mut self) -> Result<Entry> {
        let mut model = None;
        self.walk(self.find(RELATIONSHIPS_PATH)?, |element| {
            if let [Some(kind), Some(target)] = element.attributes(["Type", "Target"])?
                && kind == MODEL_RELATIONSHIP
            {
                model.get_or_insert(target.into_owned());
            }
            Ok(())
        })?;
        self.find(&model.ok_or_else(|| damaged("the package's relationships name no 3D model"))?)
    }

    /// The names that a slicer gave to the objects of the root model, by id.
    pub fn slicer_names(&mut self) -> HashMap<u32, String> {
        let (mut names, mut object) = (HashMap::new(), None);
        let Ok(settings) = self.find(SLICER_SETTINGS_PATH) else { return names };
        // The settings are no part of the model, so damage there costs only names.
        _ = self.walk(settings, |element| {
            match (element.depth, element.name(), element.attributes(["id", "key", "value"])?) {
                (1, name, [id, ..]) => object = id.filter(|_| name == b"object").and_then(|id| id.parse().ok()),
                (2, b"metadata", [_, Some(key), Some(value)]) if key == "name" => {
                    names.extend(object.zip(text::name(&value)));
                }
                _ => {}
            }
            Ok(())
        });
        names
    }

    pub fn walk(&mut self, entry: Entry, visit: impl FnMut(&Element) -> Result<()>) -> Result<()> {
        self.unpack(entry).and_then(|bytes| xml::walk(&bytes, visit)).map_err(|error| error.about(self.path(entry)))
    }

    fn unpack(&mut self, entry: Entry) -> Result<Vec<u8>> {
        let unreadable = |error: &dyn std::fmt::Display| damaged(format!("it cannot be unpacked: {error}"));
        let file = self.archive.by_index(entry).map_err(|error| unreadable(&error))?;
        let size = file.size();
        self.unpacked_bytes = self.unpacked_bytes.saturating_add(size);
        check_bytes(self.unpacked_bytes).map_err(|error| error.about("unpacked"))?;
        // Meshes pack to a tenth or so. Only filler packs to a thousandth, and a small file of it would fill the memory.
        if self.unpacked_bytes > FREELY_UNPACKED_BYTES.max(MAX_UNPACKING_RATIO * self.packed_bytes) {
            let message = format!(
                "it unpacks to {} bytes or more; the limit is {MAX_UNPACKING_RATIO} times the file's size",
                self.unpacked_bytes
            );
            return Err(too_much(message).with_hint("Export it again, or pack it without compression."));
        }
        let mut bytes = Vec::new();
        // The extra byte makes the reader reach the end, where it compares the checksum.
        file.take(size + 1).read_to_end(&mut bytes).map_err(|error| unreadable(&error))?;
        if bytes.len() as u64 != size {
            return Err(unreadable(&"its size is not the one recorded"));
        }
        Ok(bytes)
    }
}

/// Paths in a package ignore case, and writers differ in how they escape and root them.
fn comparable(path: &str) -> String {
    let path = percent_decode_str(path).decode_utf8_lossy().replace('\\', "/");
    path.trim_start_matches("./").trim_start_matches('/').to_lowercase()
}
