//! Following `mod`, `#[path]` and `include!` from a crate's root to all of its files.

use gbt_model::{Position, SkipReason, Skipped, Span};
use gbt_syntax::{
    Cfg, Child, ChildKind, FileContext, FileNames, Role, SourceFile, has_attribute, normalize_path,
    with_stack,
};
use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

/// One compilation of one crate. It holds `syn` trees, so it stays on the thread that loaded it.
#[derive(Default)]
pub struct Program {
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

impl Program {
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
        let (names, mut seen) = (FileNames::new(workspace, root), HashSet::new());
        let mut pending =
            vec![beside_its_modules(workspace.join(root), FileContext::new("", crate_name, cfg.clone()))];
        while let Some(Pending { path, modules, mut context }) = pending.pop() {
            context.file = names.of(&path);
            if !seen.insert(context.file.clone()) {
                continue;
            }
            let parsed = match read(&normalize_path(&workspace.join(&context.file))) {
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

    /// As [`Program::load`], from the disk.
    pub fn read(root: &Path, workspace: &Path, crate_name: &str, cfg: &Cfg) -> Self {
        Self::load(root, workspace, crate_name, cfg, |path| std::fs::read_to_string(path))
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

/// Whether the crate whose root file holds `text` is compiled without std, under some `cfg`.
pub fn may_lack_std(text: String) -> bool {
    let lacks_std = |file: &syn::File| {
        let links_std = |item: &syn::Item| matches!(item, syn::Item::ExternCrate(linked) if linked.ident == "std" && !has_attribute(&linked.attrs, &["cfg"]));
        has_attribute(&file.attrs, &["no_std"]) && !file.items.iter().any(links_std)
    };
    // Few roots hold the word, and the rest need not be parsed.
    let context = || FileContext::new("", "", Cfg::unknown());
    text.contains("no_std")
        && with_stack(|| SourceFile::parse(text, &context()).is_ok_and(|file| lacks_std(&file.ast)))
}
