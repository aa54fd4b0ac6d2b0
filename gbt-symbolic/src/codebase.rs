//! The crates of a build, in each of the ways that they were compiled.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use gbt_model::Position;
use gbt_program::{Compilation, FnId, Items, Program, link};
use gbt_syntax::Cfg;

/// The model of the standard library: Rust that only the interpreter reads.
const LIBRARY: &str = concat!(
    include_str!("../library/core.rs"),
    include_str!("../library/numbers.rs"),
    include_str!("../library/option.rs"),
    include_str!("../library/iterators.rs"),
    include_str!("../library/slices.rs"),
    include_str!("../library/text.rs"),
);

/// The source of a build. It holds `syn` trees, so it stays on the thread that loaded it.
///
/// A library is compiled with `cfg(test)` for its own tests and without for all others. A proof must hold in both.
pub struct Codebase {
    /// The model of the standard library, and each crate as the others link it.
    linked: Vec<Program>,
    items: OnceCell<Items>,
    /// The compilations that differ from those.
    variants: Vec<CrateVariant>,
}

struct CrateVariant {
    /// The index in [`Codebase::linked`] of the same crate.
    replaces: usize,
    program: Program,
    items: OnceCell<Items>,
}

impl Codebase {
    /// Reads the crates. A file that cannot be read or parsed is left out, and what it defines is unknown.
    pub fn load(workspace_root: &Path, compilations: &[Compilation]) -> Self {
        Self::load_with(workspace_root, compilations, |path| std::fs::read_to_string(path))
    }

    /// A library named `demo`, with options that are not known, whose only file, `src/lib.rs`, has this text.
    pub fn from_source(text: &str) -> Self {
        Self::of(vec![vec![Program::from_text(text, &Cfg::unknown())]])
    }

    /// As [`Codebase::load`], with the text that `read` gives for each absolute path.
    pub fn load_with(
        workspace_root: &Path,
        compilations: &[Compilation],
        read: impl Fn(&Path) -> io::Result<String>,
    ) -> Self {
        // The interpreter takes columns from tokens, which would count a byte-order mark.
        let read = |path: &Path| read(path).map(|text| text.trim_start_matches('\u{feff}').to_owned());
        let mut seen = BTreeSet::new();
        let firsts = compilations.iter().filter(|compilation| seen.insert(&compilation.root_file));
        let distinct = |first: &Compilation| {
            let mut all =
                Vec::from_iter(compilations.iter().filter(|other| other.root_file == first.root_file));
            // The one with tests stands for any that differs from it only by having none.
            all.sort_by_key(|compilation| !has_tests(compilation));
            let mut programs: Vec<Program> = Vec::new();
            for compilation in all {
                if !programs.iter().any(|known| known.is_same_under(&compilation.cfg)) {
                    programs.push(Program::of(compilation.clone(), workspace_root, read));
                }
            }
            programs
        };
        Self::of(firsts.map(distinct).collect())
    }

    /// `crates` has the distinct compilations of each crate.
    fn of(crates: Vec<Vec<Program>>) -> Self {
        let model = Compilation::library("std", "std", Cfg::unknown());
        let mut linked = vec![Program::of(model, Path::new("/"), |_| Ok(LIBRARY.to_owned()))];
        let mut variants = Vec::new();
        for mut programs in crates {
            let replaces = linked.len();
            let plain = programs.iter().position(|program| !has_tests(&program.compilation));
            linked.push(programs.remove(plain.unwrap_or(0)));
            variants.extend(programs.into_iter().map(|program| CrateVariant {
                replaces,
                program,
                items: OnceCell::new(),
            }));
        }
        Self { linked, items: OnceCell::new(), variants }
    }

    /// The items of all crates, as they link each other.
    pub(crate) fn items(&self) -> &Items {
        self.items.get_or_init(|| link(&self.linked))
    }

    /// Each compiled copy of the function around the position in `file` that `locate` gives, with the items that
    /// it is compiled among. Those with tests come first, since that is where an input is tried.
    pub(crate) fn copies(
        &self,
        file: &str,
        locate: impl Fn(&Items) -> Option<Position>,
    ) -> impl Iterator<Item = (&Items, FnId)> {
        let has_file =
            move |variant: &&CrateVariant| variant.program.files.iter().any(|own| own.context.file == file);
        let variants = self.variants.iter().filter(has_file).map(|variant| {
            let programs = self.linked.iter().enumerate();
            let programs = programs
                .map(|(index, program)| if index == variant.replaces { &variant.program } else { program });
            (variant.items.get_or_init(|| link(programs)), Some(&variant.program.compilation))
        });
        variants.chain(std::iter::once_with(|| (self.items(), None))).flat_map(move |(items, only)| {
            let functions =
                locate(items).into_iter().flat_map(move |position| items.functions_at(file, position));
            let is_wanted =
                move |id: &FnId| only.is_none_or(|only| items.compilation_of(items[*id].module) == only);
            functions.filter(is_wanted).map(move |function| (items, function))
        })
    }
}

fn has_tests(compilation: &Compilation) -> bool {
    compilation.cfg.is_set("test") == Some(true)
}
