//! Where a crate keeps its tests, and so where a new one goes.

use crate::Api;
use crate::api::{Callable, Scope};
use gbt_model::Position;
use gbt_model::mutation::Mutant;
use gbt_program::syntax::identifiers;
use gbt_program::{Def, FnId, Items, ModuleId, ModuleKind, Namespace, Program};
use std::collections::BTreeMap;
use std::path::Path;
use syn::visit::Visit;

/// The module that gets a test.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TestHome {
    /// The file, relative to the workspace root.
    pub file: String,
    /// The module's closing brace, unless it is the whole file.
    pub end: Option<Position>,
    /// How many modules of that file the test, or its new module, is in.
    pub depth: usize,
    /// What is made for the test.
    pub kind: HomeKind,
    pub(crate) module: ModuleId,
}

/// What a [`TestHome`] is to its test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HomeKind {
    /// The module holds it, among other tests.
    Existing,
    /// The module gets a new one for it.
    NewModule,
    /// It is the root of a library whose unit tests do not run, so the test goes into a new integration test.
    NewFile,
}

/// The tests of a crate, and of the integration tests that are linked with it.
pub struct TestHomes<'a> {
    pub(crate) api: &'a Api,
    pub(crate) items: &'a Items,
    pub(crate) programs: &'a [Program],
    /// The `#[test]` functions of each module that has any.
    modules: BTreeMap<ModuleId, Vec<FnId>>,
    has_unit_tests: bool,
}

impl<'a> TestHomes<'a> {
    /// Only the crates whose root files `run` as tests can get any.
    pub fn new(api: &'a Api, items: &'a Items, programs: &'a [Program], run: &dyn Fn(&Path) -> bool) -> Self {
        let mut modules = BTreeMap::<_, Vec<_>>::new();
        for id in items.function_ids().filter(|id| items[*id].exposure.is_test) {
            let (module, mut written) =
                (items[id].module, programs.iter().filter_map(|program| program.function_among(items, id)));
            let root = items.ancestors(module).last().unwrap_or(module);
            if written
                .any(|(function, file)| gbt_syntax::marks_test(&function.attrs) && !file.context.in_macro)
                && (Some(root) == api.inside.root || items[root].is_test)
                && items.module_path(module).is_some()
                && run(&items.compilation_of(module).root_file)
            {
                modules.entry(module).or_default().push(id);
            }
        }
        Self { api, items, programs, modules, has_unit_tests: run(&programs[0].compilation.root_file) }
    }

    /// Whether a test can stand inside the crate.
    pub fn has_unit_tests(&self) -> bool {
        self.has_unit_tests
    }

    /// The function of the test that the crate with this `root_file` prints as `name`.
    pub fn test_named(&self, root_file: &Path, name: &str) -> Option<FnId> {
        let items = self.items;
        self.modules
            .iter()
            .filter(|(module, _)| items.compilation_of(**module).root_file == root_file)
            .find_map(|(module, tests)| {
                let path = items.module_path(*module)?;
                let is_it = |id: &&FnId| {
                    [&path[1..], std::slice::from_ref(&items[**id].name)].concat().join("::") == name
                };
                tests.iter().find(is_it).copied()
            })
    }

    /// The home of a test that needs `scope`, calls `subject`, and is there for `mutant`.
    pub(crate) fn home(&self, scope: Scope, subject: &Callable, mutant: &Mutant) -> Option<TestHome> {
        let (items, inside) = (self.items, &self.api.inside);
        let function =
            items.functions_at(&mutant.file, mutant.span.start).first().map(|id| items[*id].module);
        let own = function.or_else(|| items.module_at(&mutant.file, 0)).or(inside.root)?;
        let own = items.ancestors(own).find(|module| items.module_path(*module).is_some())?;
        // It stands beside the mutant, unless what it calls is not seen from there.
        let beside = if inside.sees(own, scope) { own } else { scope? };
        let fitting = Vec::from_iter(self.modules.iter().filter(|(module, _)| inside.sees(**module, scope)));
        let names = |module: ModuleId| {
            let words = Vec::from_iter(self.modules[&module].iter().map(|id| identifiers(&items[*id].body)));
            let count = |word: &String| words.iter().filter(|words| words.contains(word)).count();
            (
                subject.owner.as_ref().map_or(0, count),
                count(&subject.name),
                items[module].name == items[own].name,
            )
        };
        let best = |fits: &dyn Fn(ModuleId) -> bool| {
            let fitting = fitting.iter().filter(|(module, _)| fits(**module));
            fitting.max_by_key(|(module, tests)| (names(**module), tests.len())).map(|(module, _)| **module)
        };
        let product = |module| items.ancestors(module).find(|outer| !items[*outer].is_test);
        let is_anywhere = scope.is_none_or(|scope| items[scope].is_test);
        // Where the tests of other files stand in those files, so do this one's, unless others are on the same subject.
        let is_shared = |module| product(module).is_none_or(|outer| Some(outer) == inside.root);
        let has_own = self.modules.keys().any(|module| !is_shared(*module));
        let known = best(&|module| items[beside].is_test || product(module) == Some(beside)).or_else(|| {
            best(&|module| is_anywhere && is_shared(module) && (!has_own || names(module) != (0, 0, false)))
        });
        let (module, kind) = match known {
            Some(module) => (module, HomeKind::Existing),
            None if self.has_unit_tests || items[beside].is_test => (beside, HomeKind::NewModule),
            None => (inside.root.filter(|_| scope.is_none())?, HomeKind::NewFile),
        };
        let file = items[module].file;
        let is_inline =
            |module: &ModuleId| items[*module].file == file && items[*module].kind != ModuleKind::File;
        Some(TestHome {
            file: items[file].path.clone(),
            end: if let ModuleKind::Inline(end) = items[module].kind { Some(end) } else { None },
            depth: items.ancestors(module).take_while(is_inline).count(),
            kind,
            module,
        })
    }

    /// How a test in `home` writes each path that the harness has. One that needs no import is a bare name.
    pub(crate) fn spelling(&self, home: &TestHome) -> BTreeMap<String, String> {
        let items = self.items;
        let (root, outer) = (
            items.ancestors(home.module).last(),
            if home.kind == HomeKind::NewModule { Some(home.module) } else { items[home.module].parent },
        );
        let outer = outer.and_then(|outer| items.module_path(outer));
        let spelled = self.api.inside.items.iter().filter_map(|(path, item)| {
            let (name, way) =
                (crate::api::template::last_name(path), &item.path.own[..item.path.own.len() - 1]);
            let is_known = [Namespace::Type, Namespace::Value]
                .map(|space| items.resolve_name(home.module, name, space))
                .contains(&item.def);
            let spelled = match () {
                () if home.kind == HomeKind::NewFile => path.clone(),
                () if is_known => name.to_owned(),
                () if Some(item.root) != root => return None,
                () if outer.as_ref().is_some_and(|outer| outer[1..] == *way) => {
                    format!("super::{}", item.path.own[way.len()])
                }
                () => format!("crate::{}", item.path.usual.join("::")),
            };
            Some((path.clone(), spelled))
        });
        spelled.collect()
    }

    /// Whether `name` already means something in `home`.
    pub(crate) fn knows(&self, home: &TestHome, name: &str, space: Namespace) -> bool {
        self.items.resolve_name(home.module, name, space) != Def::External(vec![name.to_owned()])
    }

    /// Whether the module of `home` has an `extern crate std` of its own.
    pub(crate) fn declares_std(&self, home: &TestHome) -> bool {
        let (mut files, mut found) =
            (self.programs.iter().flat_map(|program| &program.files), ExternStd(Vec::new()));
        files
            .find(|file| file.context.file == home.file)
            .into_iter()
            .for_each(|file| found.visit_file(&file.ast));
        home.kind == HomeKind::Existing
            && found.0.iter().any(|at| self.items.module_at(&home.file, *at) == Some(home.module))
    }

    /// Whether `home` is in a crate that has no prelude of std.
    pub(crate) fn lacks_std(&self, home: &TestHome) -> bool {
        let compilation = self.items.compilation_of(home.module);
        let program =
            self.programs.iter().find(|program| program.compilation.root_file == compilation.root_file);
        let root = program.and_then(|program| program.files.first());
        root.is_some_and(|root| {
            home.kind != HomeKind::NewFile && !compilation.cfg.applied(&root.ast.attrs, "no_std").is_empty()
        })
    }
}

/// The offsets of the `extern crate std` outside functions.
struct ExternStd(Vec<usize>);

impl Visit<'_> for ExternStd {
    fn visit_block(&mut self, _: &syn::Block) {}

    fn visit_item_extern_crate(&mut self, item: &syn::ItemExternCrate) {
        self.0.extend(
            (item.ident == "std" && item.rename.is_none()).then(|| item.ident.span().byte_range().start),
        );
    }
}
