//! Following `mod`, `#[path]` and `include!` from a crate's root to all of its files.

use crate::discover::{Child, ChildKind};
use crate::{Cfg, FileContext, Role, SourceFile};
use gbt_model::{Position, SkipReason, Skipped, Span};
use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Component, Path, PathBuf};

/// The files of one crate.
#[derive(Default)]
pub struct CrateSource {
    /// The files that were parsed, the root first. Join `context.file` to the workspace root for a path.
    pub files: Vec<SourceFile>,
    /// The files, other than test code, that exist and cannot be parsed.
    pub unparsed: Vec<Skipped>,
}

/// A file to read, and the folder in which its own modules are looked for.
struct Pending {
    path: PathBuf,
    modules: PathBuf,
    context: FileContext,
}

impl CrateSource {
    /// Reads the crate whose root is `root`, which may be relative to `workspace`. `read` gets absolute paths.
    ///
    /// A module whose file is missing is passed over, since rustc reports that better.
    pub fn load(
        root: &Path,
        workspace: &Path,
        crate_name: &str,
        cfg: &Cfg,
        mut read: impl FnMut(&Path) -> io::Result<String>,
    ) -> Self {
        let mut loaded = Self::default();
        let mut seen = HashSet::new();
        let mut pending =
            vec![beside_its_modules(workspace.join(root), FileContext::new("", crate_name, cfg.clone()))];
        while let Some(Pending { path, modules, mut context }) = pending.pop() {
            if !seen.insert(path.clone()) {
                continue;
            }
            context.file = relative_name(&path, workspace);
            let parsed = match read(&path) {
                Ok(text) => SourceFile::parse(text, &context),
                Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                    Err(SkipReason::Unparsable(error.to_string()))
                }
                Err(_) => continue,
            };
            match parsed {
                Ok(mut file) => {
                    // Test code goes last, so that a file which both kinds of code bring in is measured.
                    for child in std::mem::take(&mut file.children).into_iter().rev() {
                        let at = if child.context.role == Role::Test { 0 } else { pending.len() };
                        pending.splice(at..at, candidates(child, &path, &modules));
                    }
                    loaded.files.push(file);
                }
                Err(_) if context.role == Role::Test => {}
                Err(reason) => {
                    let start = Position { line: 1, column: 1 };
                    let span = Span { start, end: start };
                    loaded.unparsed.push(Skipped { file: context.file, span, name: context.module, reason });
                }
            }
        }
        let macros: BTreeSet<String> =
            loaded.files.iter().flat_map(|file| file.own_macros.iter().cloned()).collect();
        loaded.files.iter_mut().for_each(|file| file.own_macros.clone_from(&macros));
        loaded
    }

    /// Whether `module`, a path as `module_path!()` gives it, is test code.
    pub fn is_test_module(&self, module: &str) -> bool {
        let within = |outer: &String| {
            module.strip_prefix(outer).is_some_and(|it| it.is_empty() || it.starts_with("::"))
        };
        self.files.iter().flat_map(|file| &file.test_modules).any(within)
    }
}

/// A root, a `mod.rs`, or a file named by a path: its modules are in its own folder.
fn beside_its_modules(path: PathBuf, context: FileContext) -> Pending {
    let path = normalize_path(&path);
    Pending { modules: path.parent().map(Path::to_owned).unwrap_or_default(), path, context }
}

/// The files that `child` may be, given the file that names it and that file's folder of modules.
fn candidates(child: Child, parent: &Path, modules: &Path) -> Vec<Pending> {
    let beside = parent.parent().unwrap_or(Path::new(""));
    let inner = modules.join(&child.folder);
    match child.kind {
        ChildKind::Named(name) => {
            let path = normalize_path(&inner.join(format!("{name}.rs")));
            let flat = Pending { path, modules: inner.join(&name), context: child.context.clone() };
            vec![beside_its_modules(inner.join(name).join("mod.rs"), child.context), flat]
        }
        ChildKind::AtPath(path) if !child.folder.as_os_str().is_empty() => {
            vec![beside_its_modules(inner.join(path), child.context)]
        }
        ChildKind::AtPath(path) | ChildKind::Included(path) => {
            vec![beside_its_modules(beside.join(path), child.context)]
        }
    }
}

/// `path` without `.`, and with each `..` taken out together with the folder before it.
pub fn normalize_path(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}

/// `path` relative to `workspace`, with `..` if it lies outside.
fn relative_name(path: &Path, workspace: &Path) -> String {
    let shared = path.components().zip(workspace.components()).take_while(|(a, b)| a == b).count();
    let up = workspace.components().skip(shared).map(|_| "..".into());
    up.chain(path.components().skip(shared).map(|it| it.as_os_str().to_string_lossy()))
        .collect::<Vec<_>>()
        .join("/")
}
