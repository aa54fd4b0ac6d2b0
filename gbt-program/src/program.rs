//! One compilation of one crate, found by following `mod`, `#[path]` and `include!` from its root.

use crate::macros::{Treatment, WorkspaceMacros};
use crate::syntax::is_within;
use crate::{Compilation, FnId, Items, macro_scope};
use gbt_model::{SkipReason, Skipped, Span};
use gbt_syntax::{
    Cfg, ChildFile, ChildKind, FileContext, FileNames, Function, Role, SourceFile, has_attribute,
    normalize_path, with_stack,
};
use std::cell::OnceCell;
use std::collections::HashSet;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// One compilation of one crate. It holds `syn` trees, so it stays on the thread that loaded it.
///
/// Loading only parses, since the compiler wrapper does it for every crate. Names are indexed on first use.
#[derive(Default)]
pub struct Program {
    /// Which crate it is, and how that is compiled.
    pub compilation: Compilation,
    /// The files that were parsed, the root first. Join `context.file` to the workspace root for a path.
    pub files: Vec<SourceFile>,
    /// The files, other than test code, that exist and cannot be parsed.
    pub unparsed: Vec<Skipped>,
    /// The text of every file that cannot be parsed.
    pub(crate) unparsed_texts: Vec<String>,
    /// The text of the files in which the members that it depends on define macros.
    pub linked_macros: Vec<String>,
    macros: OnceCell<WorkspaceMacros>,
    items: OnceCell<Items>,
}

/// A file to read, and the folder in which its own modules are looked for.
struct UnreadFile {
    path: PathBuf,
    modules: PathBuf,
    context: FileContext,
}

impl Program {
    /// Reads the crate whose root is `root`, which may be relative to `workspace`, as a library.
    pub fn load(
        root: &Path,
        workspace: &Path,
        crate_name: &str,
        cfg: &Cfg,
        read: impl FnMut(&Path) -> io::Result<String>,
    ) -> Self {
        Self::of(Compilation::library(crate_name, root, cfg.clone()), workspace, read)
    }

    /// Whether the `code` in `call`, which stands in `function`, may be rewritten.
    pub fn treatment(
        &self,
        file: &SourceFile,
        function: &Function,
        call: &syn::Macro,
        code: &Range<usize>,
    ) -> Treatment {
        let texts = self
            .files
            .iter()
            .map(|file| file.source.text())
            .chain(self.linked_macros.iter().map(String::as_str));
        self.macros.get_or_init(|| WorkspaceMacros::of(texts)).treatment(file, function, call, code)
    }

    /// A library named `demo` whose only file, `src/lib.rs`, has this text.
    pub fn from_text(text: &str, cfg: &Cfg) -> Self {
        let root = Path::new("src/lib.rs");
        let read =
            |path: &Path| path.ends_with(root).then(|| text.to_owned()).ok_or(io::ErrorKind::NotFound.into());
        Self::load(root, Path::new("/demo"), "demo", cfg, read)
    }

    /// Reads the crate of `compilation`. `read` gets absolute paths.
    ///
    /// A module whose file is missing is passed over, since rustc reports that better.
    pub fn of(
        compilation: Compilation,
        workspace: &Path,
        mut read: impl FnMut(&Path) -> io::Result<String>,
    ) -> Self {
        let Compilation { name, root_file, cfg, .. } = &compilation;
        let (names, mut seen) = (FileNames::new(workspace, root_file), HashSet::new());
        let mut pending =
            vec![beside_its_modules(workspace.join(root_file), FileContext::new("", name, cfg.clone()))];
        let mut loaded = Self { compilation, ..Self::default() };
        while let Some(UnreadFile { path, modules, mut context }) = pending.pop() {
            context.file = names.of(&path);
            if !seen.insert(context.file.clone()) {
                continue;
            }
            let parsed = match read(&normalize_path(&workspace.join(&context.file))) {
                Ok(text) => {
                    SourceFile::parse(&text, &context).inspect_err(|_| loaded.unparsed_texts.push(text))
                }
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
                    let span = Span::WHOLE_FILE;
                    loaded.unparsed.push(Skipped { file: context.file, span, name: context.module, reason });
                }
            }
        }
        macro_scope::settle(&mut loaded.files);
        loaded
    }

    /// Its items, to which those of every other crate are external.
    pub fn items(&self) -> &Items {
        self.items.get_or_init(|| Items::of_crate(&self.compilation, &self.files))
    }

    /// One of the functions of [`Program::items`], as its file has it.
    pub fn function(&self, id: FnId) -> Option<(&Function, &SourceFile)> {
        self.function_among(self.items(), id)
    }

    /// One of the functions of `items`, if it is in this program.
    pub fn function_among(&self, items: &Items, id: FnId) -> Option<(&Function, &SourceFile)> {
        let (path, name) = (&items.file_of(id).path, items[id].signature.ident.span().byte_range());
        let end = items[id].body.brace_token.span.join().byte_range().end;
        self.files.iter().find(|file| file.context.file == *path)?;
        // One that a macro defines has the body that stands in the rule, in whichever file that is.
        self.files.iter().find_map(|file| {
            let is_it = |function: &&Function| match function.in_macro {
                true => function.range.end == end && items[id].is_expanded,
                false => file.context.file == *path && function.name_range == name && !items[id].is_expanded,
            };
            Some((file.functions.iter().find(is_it)?, file))
        })
    }

    /// Whether `module`, a path as `module_path!()` gives it, is test code.
    pub fn is_test_module(&self, module: &str) -> bool {
        let mut test_modules = self.files.iter().flat_map(|file| &file.test_modules);
        test_modules.any(|outer| is_within(module, outer))
    }
}

/// The items of `programs`, whose paths lead into the libraries among them. One named `std` is a model of that.
///
/// The modules that a macro declares are left out: they may never be compiled, so no proof can rest on them.
pub fn link<'a>(programs: impl IntoIterator<Item = &'a Program>) -> Items {
    Items::of_linked(programs.into_iter().map(|program| (&program.compilation, &program.files[..])), None)
}

/// As [`link`], with the modules that macros declare, and the items that the crates' own `macro_rules!` define.
pub fn link_all(programs: &[Program]) -> Items {
    let macros = WorkspaceMacros::of(
        programs.iter().flat_map(|program| &program.files).map(|file| file.source.text()),
    );
    Items::of_linked(programs.iter().map(|program| (&program.compilation, &program.files[..])), Some(&macros))
}

/// A root, a `mod.rs`, or a file named by a path: its modules are in its own folder.
fn beside_its_modules(path: PathBuf, context: FileContext) -> UnreadFile {
    let path = normalize_path(&path);
    UnreadFile { modules: path.parent().map(Path::to_owned).unwrap_or_default(), path, context }
}

/// The files that `child` may be, given the file that names it and that file's folder of modules.
fn candidates(child: ChildFile, parent: &Path, modules: &Path) -> Vec<UnreadFile> {
    let beside = parent.parent().unwrap_or(Path::new(""));
    let inner = modules.join(&child.folder);
    match child.kind {
        ChildKind::Named(name) => {
            let path = normalize_path(&inner.join(format!("{name}.rs")));
            let flat = UnreadFile { path, modules: inner.join(&name), context: child.context.clone() };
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
    crate::mentions::words(&text).any(|word| word == "no_std")
        && with_stack(|| SourceFile::parse(text, &context()).is_ok_and(|file| lacks_std(&file.ast)))
}
