//! Paths that mean something else on Windows than they seem to.

use std::path::{Component, Path, Prefix};

use semloop_contracts::{ErrorKind, Result};

/// Refuses a name that would reach a device or a hidden stream, or make a file that other programs cannot open.
pub(super) fn check_names(file: &str) -> Result<()> {
    let mut names = Path::new(file).components().filter_map(|part| match part {
        Component::Normal(name) => name.to_str(),
        _ => None,
    });
    names.find_map(objection).map_or(Ok(()), |why| {
        let error = ErrorKind::InvalidArgument.because(format!("{file:?} is no file name on Windows, where {why}"));
        Err(error.with_hint("Choose another name."))
    })
}

fn objection(name: &str) -> Option<&'static str> {
    let stem = name.split('.').next().unwrap_or(name).trim_end_matches(' ').to_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    let is_port = port.is_some_and(|number| number.chars().count() == 1 && "123456789¹²³".contains(number));
    if name.contains(|letter: char| letter < ' ' || r#"<>:"|?*/"#.contains(letter)) {
        Some(r#"a name holds no control character and none of < > : " | ? *"#)
    } else if name.ends_with(['.', ' ']) {
        Some("a name does not end in a dot or a space")
    } else if is_port || ["CON", "CONIN$", "CONOUT$", "PRN", "AUX", "NUL"].contains(&stem.as_str()) {
        Some("CON, PRN, AUX, NUL, COM1 to COM9 and LPT1 to LPT9 are devices, with any extension")
    } else {
        None
    }
}

/// Whether `file` names a share or a device other than the root's. Merely looking there would sign the user in to it.
pub(super) fn is_on_another_machine(file: &Path, root: &Path) -> bool {
    prefix(file).is_some_and(|own| is_foreign(own, prefix(root)))
}

fn prefix(path: &Path) -> Option<Prefix<'_>> {
    let Component::Prefix(prefix) = path.components().next()? else { return None };
    Some(prefix.kind())
}

fn is_foreign(file: Prefix, root: Option<Prefix>) -> bool {
    use Prefix::{Disk, UNC, VerbatimDisk, VerbatimUNC};
    match (file, root) {
        (Disk(_) | VerbatimDisk(_), _) => false,
        (UNC(server, _) | VerbatimUNC(server, _), Some(VerbatimUNC(home, _))) => !server.eq_ignore_ascii_case(home),
        _ => Some(file) != root,
    }
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;

    use super::*;

    #[test]
    fn devices_streams_and_unreachable_names_are_refused() {
        for file in [
            "nul.stl",
            "Con",
            "aux .tar.gz",
            "parts/LPT1/a.stl",
            "com².3mf",
            "doc.semloop:a.stl",
            "a.stl.",
            "a /b",
            "why?.stl",
            "a\tb",
        ] {
            assert_eq!(check_names(file).unwrap_err().kind, ErrorKind::InvalidArgument, "{file}");
        }
        for file in
            ["../null.stl", "./console.3mf", "com.stl", "com10.stl", "com12.stl", "my.con", ".hidden", "pièce 1.stl"]
        {
            assert!(check_names(file).is_ok(), "{file}");
        }
    }

    #[test]
    fn only_disks_and_the_roots_own_server_are_looked_at() {
        let [nas, capitals, other, share] = ["nas", "NAS", "other", "share"].map(OsStr::new);
        let (on_disk, on_nas) = (Some(Prefix::VerbatimDisk(b'C')), Some(Prefix::VerbatimUNC(nas, share)));
        assert!(!is_foreign(Prefix::Disk(b'Z'), on_nas) && !is_foreign(Prefix::UNC(capitals, share), on_nas));
        assert!(is_foreign(Prefix::UNC(other, share), on_nas) && is_foreign(Prefix::UNC(nas, share), on_disk));
        assert!(is_foreign(Prefix::DeviceNS(OsStr::new("pipe")), on_disk));
    }
}
