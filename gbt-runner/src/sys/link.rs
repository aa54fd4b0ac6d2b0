//! Links between files.

use crate::{IoContext, Result};
use camino::Utf8Path;
use gbt_store::files::remove;
use std::path::Path;
use std::{fs, io};

/// Makes `link` lead to `original`, whatever was there before.
pub fn relink(original: &Path, link: &Utf8Path) -> Result<()> {
    if fs::read_link(link).is_ok_and(|target| target == original) {
        return Ok(());
    }
    remove(link)?;
    match super::link(original, link.as_std_path()) {
        // Several compilers can make the same link at once.
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        linked => linked.context("create", link),
    }
}
