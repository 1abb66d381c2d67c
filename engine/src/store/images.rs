//! The files of textures, each stored once under the hash of its bytes.
//!
//! Their table is made with the first of them, so a document without textures has none.

use std::collections::BTreeMap;

use rusqlite::{Connection, OptionalExtension, params};
use semloop_contracts::{Fingerprint, Result};

use super::{
    Document,
    format::{TABLES_ROW, unreadable},
};
use crate::model::Texture;

/// The keys of the images that any kept state uses.
fn used_sql() -> String {
    format!(
        "SELECT DISTINCT material.value ->> '$.texture.image' AS used
         FROM (SELECT record FROM state WHERE id = {TABLES_ROW} UNION ALL SELECT record FROM undo WHERE id = {TABLES_ROW}),
              json_each(record, '$.materials') AS material
         WHERE used IS NOT NULL"
    )
}

fn has_table(connection: &Connection) -> rusqlite::Result<bool> {
    connection.query_row("SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'images')", [], |row| row.get(0))
}

pub(super) fn keep(connection: &Connection, images: &BTreeMap<Fingerprint, Vec<u8>>) -> rusqlite::Result<()> {
    for (key, bytes) in images {
        connection.execute("CREATE TABLE IF NOT EXISTS images (key TEXT PRIMARY KEY, bytes BLOB NOT NULL)", [])?;
        connection.execute("INSERT OR IGNORE INTO images VALUES (?, ?)", params![key.to_string(), bytes])?;
    }
    Ok(())
}

pub(super) fn drop_unused(connection: &Connection) -> rusqlite::Result<()> {
    if has_table(connection)? {
        connection.execute(&format!("DELETE FROM images WHERE key NOT IN ({})", used_sql()), [])?;
    }
    Ok(())
}

/// Each image that a kept state uses, and whether it is whole.
pub(super) fn audit(connection: &Connection) -> Result<Vec<(String, bool)>> {
    let mut select = connection.prepare(&used_sql()).map_err(unreadable)?;
    let keys = select.query_map([], |row| row.get::<_, String>(0)).map_err(unreadable)?;
    keys.map(|key| key.map_err(unreadable).map(|key| (key.clone(), read(connection, &key).is_ok()))).collect()
}

fn read(connection: &Connection, key: &str) -> Result<Vec<u8>> {
    let select = || connection.query_row("SELECT bytes FROM images WHERE key = ?", [key], |row| row.get(0)).optional();
    let bytes: Option<Vec<u8>> = select().map_err(unreadable)?;
    let whole = bytes.filter(|bytes| Texture::key_of(bytes).to_string() == key);
    whole.ok_or_else(|| unreadable(format!("the image {key:.12} is missing or damaged")))
}

impl Document {
    /// The bytes of the file that a committed texture came from.
    pub fn image(&self, texture: &Texture) -> Result<Vec<u8>> {
        read(&self.connection.lock(), &texture.image.to_string())
    }
}
