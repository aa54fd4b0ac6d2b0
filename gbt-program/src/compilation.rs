//! What says which program a crate's source is.

use gbt_syntax::Cfg;
use std::path::PathBuf;

/// One run of rustc on a crate. It is plain data, so unlike a [`Program`](crate::Program) it can cross threads.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Compilation {
    /// The crate's name as written in paths, with underscores.
    pub name: String,
    /// Its root file, which may be relative to the workspace root.
    pub root_file: PathBuf,
    /// The options that rustc had.
    pub cfg: Cfg,
    /// What the crate is for.
    pub kind: CratePurpose,
}

/// What a crate is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CratePurpose {
    /// Other crates can name it.
    #[default]
    Library,
    /// It is an executable, or a procedural macro.
    Binary,
    /// All of it is test code.
    Test,
}

impl Compilation {
    /// The compilation of a library.
    pub fn library(name: &str, root_file: impl Into<PathBuf>, cfg: Cfg) -> Self {
        Self { name: name.to_owned(), root_file: root_file.into(), cfg, kind: CratePurpose::Library }
    }
}
