//! The add-in, in Fusion's AddIns folder.

use std::path::{Path, PathBuf};

use semloop_contracts::{ErrorKind, Result};
use semloop_remote::{PYTHON_MODULE, addon, live};

const FILES: &[(&str, &str)] = &semloop_remote::bundle!("../python/":
    "semloop.manifest",
    "semloop.py",
    "semloop_fusion/__init__.py",
    "semloop_fusion/addin.py",
    "semloop_fusion/api.py",
    "semloop_fusion/assemblies.py",
    "semloop_fusion/bench.py",
    "semloop_fusion/bodies.py",
    "semloop_fusion/booleans.py",
    "semloop_fusion/descriptor.json",
    "semloop_fusion/documents.py",
    "semloop_fusion/entities.py",
    "semloop_fusion/files.py",
    "semloop_fusion/host.py",
    "semloop_fusion/identities.py",
    "semloop_fusion/makers.py",
    "semloop_fusion/marks.py",
    "semloop_fusion/moves.py",
    "semloop_fusion/operations.py",
    "semloop_fusion/probes.py",
    "semloop_fusion/readings.py",
    "semloop_fusion/reshaping.py",
    "semloop_fusion/shapes.py",
    "semloop_fusion/space.py",
    "semloop_fusion/tables.py",
    "semloop_fusion/tessellation.py",
    "semloop_fusion/transaction.py",
);

/// Installs into an AddIns folder, or else this user's. Says what it did.
///
/// `home` is semloop's data directory.
pub fn install(home: &Path, into: Option<PathBuf>) -> Result<String> {
    let address = serde_json::to_string(&live::address_file(home, "fusion"))
        .map_err(|error| ErrorKind::InvalidArgument.because(format!("{}: {error}", home.display())))?;
    // Fusion wants the folder, the script and the manifest to have one name.
    let files = [FILES, &[PYTHON_MODULE, ("address.json", &address)]].concat();
    let files: Vec<_> = files.into_iter().map(|(name, text)| (format!("semloop/{name}"), text)).collect();
    let mut report = String::new();
    for folder in folders(into)? {
        addon::install(&folder, &files)?;
        report += &format!("Installed the add-in in {}.\n", folder.display());
    }
    Ok(report
        + "It has never been run in Fusion. Restart Fusion, then check it with \
           `semloop doctor --live --provider fusion`.")
}

/// Removes what [`install`] put there, and says what it did.
pub fn uninstall(into: Option<PathBuf>) -> Result<String> {
    let removals = folders(into)?.into_iter().map(|folder| Ok(addon::uninstall(&folder)?.to_string()));
    Ok(removals.collect::<Result<Vec<_>>>()?.join("\n"))
}

fn folders(into: Option<PathBuf>) -> Result<Vec<PathBuf>> {
    let found = into.map_or_else(|| dirs::data_dir().map_or(Vec::new(), |data| addin_folders(&data)), |it| vec![it]);
    if found.is_empty() {
        return Err(ErrorKind::ProviderUnavailable
            .because("this user has not run Fusion")
            .with_hint("Start it once, or give its AddIns folder with --into."));
    }
    Ok(found)
}

/// The reference gives the first name, and installations are found under the second.
fn addin_folders(data: &Path) -> Vec<PathBuf> {
    let programs = ["Autodesk Fusion", "Autodesk Fusion 360"].map(|name| data.join("Autodesk").join(name));
    programs.iter().filter(|it| it.is_dir()).map(|it| it.join("API").join("AddIns")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_that_fusion_has_made_is_used() {
        let data = tempfile::tempdir().unwrap();
        assert!(addin_folders(data.path()).is_empty());
        let program = data.path().join("Autodesk/Autodesk Fusion 360");
        std::fs::create_dir_all(&program).unwrap();
        assert_eq!(addin_folders(data.path()), [program.join("API/AddIns")]);
    }
}
