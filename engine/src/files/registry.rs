//! The owner's lists of assets and textures, and the files that they name.

use std::collections::BTreeMap;

use semloop_contracts::{Descriptor, ErrorKind, Result, Unit, limits::MAX_NAME_CHARS};
use serde_json::Value;

use super::{FileKind, Root, extension, sha256};
use crate::{
    request::check_label,
    store::{Document, EXTENSION},
    wording,
};

pub(crate) const ASSET_FOLDER: &str = "assets";

/// The attributes by which a definition names the asset that it came from.
pub(crate) const ASSET_ATTRIBUTES: [&str; 3] = ["asset_key", "sha256", "native_version"];

const LARGEST_LIST: u64 = 16 << 20;

pub(crate) struct Registry<'a> {
    root: &'a Root,
    list: String,
    rows: BTreeMap<String, Value>,
    not_found: ErrorKind,
    escape: ErrorKind,
}

/// A row whose file is in the assets folder.
pub(crate) struct Entry {
    pub name: String,
    pub file: String,
    /// From the root.
    pub path: String,
    pub size_bytes: u64,
}

/// An asset, with the very bytes that were found to have its hash.
pub(crate) struct Asset {
    pub entry: Entry,
    pub bytes: Vec<u8>,
    pub sha256: String,
    pub native_version: String,
    /// For a format that states none.
    pub unit: Option<Unit>,
}

impl Asset {
    pub fn identity(&self, key: &str) -> [(String, String); 3] {
        let values = [key, &self.sha256, &self.native_version];
        std::array::from_fn(|at| (ASSET_ATTRIBUTES[at].to_owned(), values[at].to_owned()))
    }
}

impl<'a> Registry<'a> {
    pub fn assets(root: &'a Root) -> Result<Self> {
        Self::read(root, "assets.json", ErrorKind::AssetNotFound, ErrorKind::AssetPathEscape)
    }

    pub fn textures(root: &'a Root) -> Result<Self> {
        Self::read(root, "textures.json", ErrorKind::TextureNotFound, ErrorKind::TexturePathEscape)
    }

    /// A list that is missing is empty.
    fn read(root: &'a Root, list: &str, not_found: ErrorKind, escape: ErrorKind) -> Result<Self> {
        let list = format!("{ASSET_FOLDER}/{list}");
        let rows = match root.read_at_most(&list, LARGEST_LIST) {
            Ok(bytes) => serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| {
                not_found
                    .because(format!("{list} cannot be read: {error}"))
                    .with_hint("It is a JSON object, with an object that has `file` for each key.")
            })?,
            Err(error) if error.kind == ErrorKind::ModelNotFound => BTreeMap::new(),
            Err(error) if error.kind == ErrorKind::ModelPathEscape => return Err(escape.because(error.message)),
            Err(error) => return Err(error),
        };
        Ok(Self { root, list, rows, not_found, escape })
    }

    /// In order.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &String> {
        self.rows.keys()
    }

    /// A field of a row, if it is a label.
    pub fn text(&self, key: &str, field: &str) -> Option<&str> {
        self.rows.get(key)?[field].as_str().map(str::trim).filter(|text| check_label(field, text).is_ok())
    }

    fn entry(&self, key: &str) -> Result<Entry> {
        if !self.rows.contains_key(key) || check_label("key", key).is_err() {
            let key = wording::excerpt(key, MAX_NAME_CHARS);
            return Err(self.not_found.because(format!("{} has no key {key:?}", self.list)));
        }
        let is_bare = |file: &&str| !file.contains(['/', '\\', ':']) && !file.starts_with('.');
        let Some(file) = self.text(key, "file").filter(is_bare) else {
            return Err(self.escape.because(format!("the `file` of {key:?} in {} is not a bare name", self.list)));
        };
        let (path, folder) = (format!("{ASSET_FOLDER}/{file}"), self.root.real_path(ASSET_FOLDER)?);
        let real = self.root.real_path(&path).ok().filter(|real| real.starts_with(&folder));
        let real = real.ok_or_else(|| self.escape.because(format!("{path} leads out of the assets folder")))?;
        let found = real.metadata().ok().filter(std::fs::Metadata::is_file);
        let size_bytes = found.ok_or_else(|| self.not_found.because(format!("there is no file {path}")))?.len();
        Ok(Entry { name: self.text(key, "name").unwrap_or(key).to_owned(), file: file.to_owned(), path, size_bytes })
    }

    pub fn texture(&self, key: &str) -> Result<Entry> {
        let entry = self.entry(key)?;
        semloop_geometry::files::image::check_extension(&extension(&entry.file))
            .map_err(|error| self.escape.because(error.message).with_hint(error.hint).about(&entry.path))?;
        Ok(entry)
    }

    /// Reads an asset that this provider can place.
    pub fn asset(&self, key: &str, open: &Document, descriptor: &Descriptor) -> Result<Asset> {
        let entry = self.entry(key)?;
        if extension(&entry.file) != EXTENSION {
            FileKind::of(&entry.file, descriptor, ErrorKind::UnsupportedGeometryAction)?;
        }
        let unverified = |why: String| ErrorKind::AssetIdentityUnverified.because(format!("the asset {key:?} {why}"));
        let field = |name: &str| self.text(key, name).ok_or_else(|| unverified(format!("has no `{name}` as text")));
        let (wanted, native_version) = (field("sha256")?.to_lowercase(), field("native_version")?.to_owned());
        let unit = serde_json::from_value(self.rows[key]["unit"].clone())
            .map_err(|error| ErrorKind::InvalidArgument.because(format!("the `unit` of the asset {key:?}: {error}")))?;
        let bytes = self.root.read_unless_open(&entry.path, open)?;
        let sha256 = sha256(&bytes);
        if sha256 != wanted {
            return Err(unverified(format!("is registered with another SHA-256 than that of {}", entry.path)));
        }
        Ok(Asset { entry, bytes, sha256, native_version, unit })
    }
}
