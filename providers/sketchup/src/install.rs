//! The extension, in SketchUp's Plugins folders or as an RBZ.

use std::{
    fs,
    io::{self, Cursor, Write},
    path::{Path, PathBuf},
};

use semloop_contracts::{ErrorKind, Result};
use semloop_remote::{addon, live};
use zip::{CompressionMethod, DateTime, ZipWriter, write::SimpleFileOptions};

const FIRST_RELEASE: u32 = 2022;

const FILES: &[(&str, &str)] = &semloop_remote::bundle!("../extension/":
    "semloop.rb",
    "semloop/base.rb",
    "semloop/boolean.rb",
    "semloop/carried.rb",
    "semloop/descriptor.json",
    "semloop/desk.rb",
    "semloop/document.rb",
    "semloop/draft.rb",
    "semloop/edit.rb",
    "semloop/faces.rb",
    "semloop/files.rb",
    "semloop/host.rb",
    "semloop/identities.rb",
    "semloop/ledger.rb",
    "semloop/listener.rb",
    "semloop/main.rb",
    "semloop/operation.rb",
    "semloop/patches.rb",
    "semloop/probes.rb",
    "semloop/properties.rb",
    "semloop/reader.rb",
    "semloop/session.rb",
    "semloop/shape.rb",
    "semloop/solids.rb",
    "semloop/space.rb",
    "semloop/tables.rb",
    "semloop/views.rb",
    "semloop/writer.rb",
);

/// Installs into a Plugins folder, or else that of every SketchUp that this user has run. Says what it did.
///
/// `home` is semloop's data directory.
pub fn install(home: &Path, into: Option<PathBuf>) -> Result<String> {
    let settings = serde_json::json!({"address_file": live::address_file(home, "sketchup").to_string_lossy()});
    let settings = settings.to_string();
    let files = [FILES, &[("semloop/settings.json", &settings)]].concat();
    let mut report = String::new();
    for folder in folders(into)? {
        addon::install(&folder, &files)?;
        report += &format!("Installed the extension in {}.\n", folder.display());
    }
    Ok(report
        + "It has never been run in SketchUp. Restart SketchUp, then check it with \
           `semloop doctor --live --provider sketchup`.")
}

/// Removes what [`install`] put there, and says what it did.
pub fn uninstall(into: Option<PathBuf>) -> Result<String> {
    let removals = folders(into)?.into_iter().map(|folder| Ok(addon::uninstall(&folder)?.to_string()));
    Ok(removals.collect::<Result<Vec<_>>>()?.join("\n"))
}

/// Writes the archive that Extension Manager installs. The same extension always gives the same bytes.
pub fn write_rbz(path: &Path) -> Result<String> {
    let write = || -> io::Result<()> {
        let bytes = rbz()?;
        if fs::read(path).is_ok_and(|found| found == bytes) {
            Ok(())
        } else {
            fs::File::create_new(path)?.write_all(&bytes)
        }
    };
    write().map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => ErrorKind::ModelAlreadyExists
            .because(format!("{} is another file, and was left as it is", path.display()))
            .with_hint("Remove it, or choose another name."),
        _ => ErrorKind::ModelSaveFailed.because(format!("{}: {error}", path.display())),
    })?;
    Ok(format!("Wrote {}. Install it in SketchUp's Extension Manager.", path.display()))
}

fn rbz() -> io::Result<Vec<u8>> {
    // Stored, since a compressor's output changes with its version.
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Stored)
        .last_modified_time(DateTime::default())
        .unix_permissions(0o644);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in FILES {
        zip.start_file(name, options)?;
        zip.write_all(text.as_bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}

fn folders(into: Option<PathBuf>) -> Result<Vec<PathBuf>> {
    let found = into.map_or_else(|| dirs::data_dir().map_or(Vec::new(), |data| plugin_folders(&data)), |it| vec![it]);
    if found.is_empty() {
        return Err(ErrorKind::ProviderUnavailable
            .because(format!("this user has not run SketchUp {FIRST_RELEASE} or later"))
            .with_hint("Start it once. Or give its Plugins folder with --into, or write an archive with --rbz."));
    }
    Ok(found)
}

/// Each release has a folder `SketchUp YEAR` in the user's application data: on Windows, under one named `SketchUp`.
fn plugin_folders(data: &Path) -> Vec<PathBuf> {
    let year = |release: &PathBuf| release.file_name()?.to_str()?.strip_prefix("SketchUp ")?.parse::<u32>().ok();
    let entries = [data.to_owned(), data.join("SketchUp")].into_iter().flat_map(fs::read_dir).flatten().flatten();
    let releases = entries.map(|entry| entry.path()).filter(|release| year(release) >= Some(FIRST_RELEASE));
    let mut folders: Vec<_> = releases.map(|release| release.join("SketchUp").join("Plugins")).collect();
    folders.sort();
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_release_that_is_new_enough_is_found_in_either_layout() {
        let data = tempfile::tempdir().unwrap();
        for folder in ["SketchUp/SketchUp 2021", "SketchUp/SketchUp 2024", "SketchUp 2022", "SketchUp Viewer"] {
            fs::create_dir_all(data.path().join(folder)).unwrap();
        }
        let wanted = ["SketchUp/SketchUp 2024/SketchUp/Plugins", "SketchUp 2022/SketchUp/Plugins"];
        assert_eq!(plugin_folders(data.path()), wanted.map(|folder| data.path().join(folder)));
    }
}
