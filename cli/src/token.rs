//! Where the bearer token comes from.

use std::{
    io::{self, Write},
    path::Path,
};

use semloop_contracts::{Error, ErrorKind, Result};
use semloop_mcp::Token;

use crate::hosts::data_directory;

/// The error names `source`, and never the text.
pub fn checked(text: &str, source: impl std::fmt::Display) -> Result<Token> {
    Token::new(text.trim()).ok_or_else(|| {
        ErrorKind::InvalidArgument.because(format!(
            "the token in {source} must be at least {} characters of ASCII, without spaces",
            Token::MIN_CHARACTERS
        ))
    })
}

pub fn read(file: &Path) -> Result<Token> {
    checked(&std::fs::read_to_string(file).map_err(|error| unusable(file, error))?, file.display())
}

/// The user's own token, which is made when it is first needed.
pub fn stored() -> Result<Token> {
    let folder = data_directory()?;
    let file = folder.join("http-token");
    if !file.exists() {
        create(&folder, &file).map_err(|error| unusable(&file, error))?;
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        if file.metadata().is_ok_and(|facts| facts.permissions().mode() & 0o077 != 0) {
            return Err(ErrorKind::InvalidArgument
                .because(format!("other users have access to the token in {}", file.display()))
                .with_hint("Delete the file to get a new token, and give that to your clients."));
        }
    }
    read(&file)
}

/// A token that lasts as long as this process.
pub fn fresh() -> Result<Token> {
    checked(&secret().map_err(|error| ErrorKind::InternalError.because(format!("no token: {error}")))?, "memory")
}

fn secret() -> io::Result<String> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(secret.map(|byte| format!("{byte:02x}")).concat())
}

fn create(folder: &Path, file: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    // A temporary file is private from its first moment, and gets its name only once it is whole.
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(draft, "{}", secret()?)?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(file) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        // If another process was first, its token holds.
        _ => Ok(()),
    }
}

fn unusable(file: &Path, error: io::Error) -> Error {
    ErrorKind::InvalidArgument.because(format!("the token file {}: {error}", file.display()))
}
