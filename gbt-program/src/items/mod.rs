//! The items of crates, indexed so that names can be resolved without a compiler.
//!
//! Only what `cfg` keeps is here. What a macro defines is not, unless they are [all linked](crate::link_all).

mod collect;
mod definitions;
mod exports;
mod resolve;

pub use definitions::*;
pub use exports::{InnerPath, PublicPath};

use crate::Compilation;
use gbt_model::Position;
use gbt_syntax::{Source, mentions};
use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use syn::UseTree;

macro_rules! tables {
    ($($id:ident: $field:ident of $item:ty;)*) => {$(
        #[doc = concat!("Indexes [`Items`] for a [`", stringify!($item), "`].")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(usize);

        impl std::ops::Index<$id> for Items {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0]
            }
        }
    )*};
}

tables! {
    CrateId: crates of CrateDef;
    FileId: files of FileDef;
    ModuleId: modules of ModuleDef;
    FnId: functions of FnDef;
    AdtId: adts of AdtDef;
    ConstId: consts of ConstDef;
    AliasId: aliases of AliasDef;
    ImplId: impls of ImplDef;
}

/// The items of one [`Program`](crate::Program), or of several that are [linked](crate::link).
#[derive(Default)]
pub struct Items {
    crates: Vec<CrateDef>,
    files: Vec<FileDef>,
    modules: Vec<ModuleDef>,
    functions: Vec<FnDef>,
    adts: Vec<AdtDef>,
    consts: Vec<ConstDef>,
    aliases: Vec<AliasDef>,
    impls: Vec<ImplDef>,
    /// The root modules of the libraries that paths can lead into, by name.
    libraries: HashMap<String, ModuleId>,
    /// The functions and constants of impls and traits, by name.
    members: HashMap<String, Vec<(Container, Def)>>,
    trait_impls: HashMap<String, Vec<ImplId>>,
    declared: Vec<(FileId, Declared)>,
    macro_names: HashSet<String>,
    /// The identifiers in items that macros make or define, which cannot be followed.
    mentioned_in_macros: HashSet<String>,
}

/// A crate.
pub struct CrateDef {
    /// How it is compiled.
    pub compilation: Compilation,
    root: ModuleId,
    /// Its modules, by their paths as `module_path!()` gives them.
    modules: HashMap<String, ModuleId>,
    exports: OnceCell<HashMap<Def, Vec<PublicPath>>>,
}

/// A file of a crate.
pub struct FileDef {
    /// Its path relative to the workspace root.
    pub path: String,
    /// Its text.
    pub source: Source,
    /// The bytes of each module that it holds, outer before inner.
    regions: Vec<(Range<usize>, ModuleId)>,
}

/// A module, or the body of a function that holds items.
#[expect(missing_docs, reason = "the names say it")]
pub struct ModuleDef {
    /// Its name. That of a root is its crate's.
    pub name: String,
    pub parent: Option<ModuleId>,
    pub krate: CrateId,
    pub file: FileId,
    pub kind: ModuleKind,
    pub is_test: bool,
    /// What it defines, in each [`Namespace`].
    names: [BTreeMap<String, (Def, Exposure)>; 2],
    imports: Vec<NamedImport>,
    globs: Vec<GlobImport>,
    /// The modules that a macro declares in it. They may never be compiled, so any other meaning comes first.
    doubtful: BTreeMap<String, ModuleId>,
}

/// How a module is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ModuleKind {
    /// As a file.
    File,
    /// In braces, the last of which stands here.
    Inline(Position),
    /// As the items inside a function's body.
    Body,
}

struct NamedImport {
    name: String,
    path: Vec<String>,
    exposure: Exposure,
    /// Whether it is an `extern crate`, whose name every module knows if the root has it.
    is_crate: bool,
}

struct GlobImport {
    path: Vec<String>,
    exposure: Exposure,
    /// Worked out once, since looking for it through the other globs each time takes factorial time.
    target: Option<Def>,
}

impl ModuleDef {
    fn new(name: &str, parent: Option<ModuleId>, krate: CrateId, file: FileId, is_test: bool) -> Self {
        let (names, imports, globs, doubtful) = Default::default();
        let (name, kind) = (name.to_owned(), ModuleKind::File);
        Self { name, parent, krate, file, kind, is_test, names, imports, globs, doubtful }
    }

    /// Adds the imports of `tree`, which stands after `path`.
    fn import(&mut self, tree: &UseTree, mut path: Vec<String>, exposure: Exposure) {
        let (last, rename) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(&step.tree, path, exposure);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(tree, path.clone(), exposure));
            }
            UseTree::Glob(_) => return self.globs.push(GlobImport { path, exposure, target: None }),
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
        };
        if last != "self" {
            path.push(last.to_string());
        }
        if let Some(name) = rename.or_else(|| path.last().cloned()) {
            self.imports.push(NamedImport { name, path, exposure, is_crate: false });
        }
    }
}

impl Items {
    /// Every function, in the order in which rustc reads them, but inner before outer.
    pub fn function_ids(&self) -> impl Iterator<Item = FnId> + use<> {
        (0..self.functions.len()).map(FnId)
    }

    /// The innermost function around `position` in `file`, for each crate that has the file.
    pub fn functions_at(&self, file: &str, position: Position) -> Vec<FnId> {
        let is_around = |id: &FnId| {
            !self[*id].is_expanded && self[*id].span.contains(position) && self.file_of(*id).path == file
        };
        let mut around: Vec<FnId> = self.function_ids().filter(is_around).collect();
        around.dedup_by_key(|id| self[*id].scope.file);
        around
    }

    /// The file that holds a function.
    pub fn file_of(&self, function: FnId) -> &FileDef {
        &self[self[function].scope.file]
    }

    /// How the crate of `module` is compiled.
    pub fn compilation_of(&self, module: ModuleId) -> &Compilation {
        &self[self[module].krate].compilation
    }

    /// The items outside functions, file by file.
    pub fn declared(&self) -> impl Iterator<Item = &Declared> {
        self.declared.iter().map(|(_, declared)| declared)
    }

    /// The impls outside functions, file by file.
    pub fn impls(&self) -> impl Iterator<Item = &ImplDef> {
        self.declared().filter_map(|declared| match declared {
            Declared::Impl(id) => Some(&self[*id]),
            Declared::Named(_) => None,
        })
    }

    /// The root of each crate, in the order in which they were linked.
    pub fn roots(&self) -> impl Iterator<Item = ModuleId> {
        self.crates.iter().map(|krate| krate.root)
    }

    /// Every module, and every body that holds items.
    pub fn module_ids(&self) -> impl Iterator<Item = ModuleId> + use<> {
        (0..self.modules.len()).map(ModuleId)
    }

    /// The root of the linked library that has this name.
    pub fn library(&self, name: &str) -> Option<ModuleId> {
        self.libraries.get(name).copied()
    }

    /// The first struct or enum that has this name.
    pub fn adt_named(&self, name: &str) -> Option<AdtId> {
        self.adts.iter().position(|adt| adt.name == name).map(AdtId)
    }

    /// The impls of the traits that have this name.
    pub fn impls_of(&self, name: &str) -> &[ImplId] {
        self.trait_impls.get(name).map_or(&[], Vec::as_slice)
    }

    /// The functions and constants of impls and traits that have this name.
    pub fn members(&self, name: &str) -> &[(Container, Def)] {
        self.members.get(name).map_or(&[], Vec::as_slice)
    }

    /// The function of an impl or a trait that has this name, if no other has.
    pub fn only_member(&self, name: &str) -> Option<FnId> {
        match self.members(name) {
            [(_, Def::Function(id))] => Some(*id),
            _ => None,
        }
    }

    /// Whether any of the crates defines a macro of this name.
    pub fn defines_macro(&self, name: &str) -> bool {
        self.macro_names.contains(name)
    }

    /// Whether a function of this name may be called in a way that no function's body shows.
    pub fn is_named_outside_functions(&self, name: &str) -> bool {
        let renames =
            |import: &NamedImport| import.name != name && import.path.last().is_some_and(|last| last == name);
        self.mentioned_in_macros.contains(name)
            || self.consts.iter().any(|constant| mentions(&constant.value, &[name]))
            || self.modules.iter().flat_map(|module| &module.imports).any(renames)
    }

    /// The name under which `def` is defined. That of a variant is its enum's.
    pub fn name_of<'a>(&'a self, def: &'a Def) -> Option<&'a str> {
        match def {
            Def::Adt(id) | Def::Variant(id, _) => Some(&self[*id].name),
            Def::Function(id) => Some(&self[*id].name),
            Def::Const(id) => Some(&self[*id].name),
            Def::Alias(id) => Some(&self[*id].name),
            Def::Trait(_, name) | Def::Opaque(name) => Some(name),
            Def::Module(_) | Def::External(_) => None,
        }
    }

    /// A module and those around it, innermost first.
    pub fn ancestors(&self, module: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(module), |&module| self[module].parent)
    }

    /// The path of a module, starting with its crate's name. `None` inside a function's body.
    pub fn module_path(&self, module: ModuleId) -> Option<Vec<String>> {
        let name = |id: ModuleId| (self[id].kind != ModuleKind::Body).then(|| self[id].name.clone());
        let mut path: Vec<String> = self.ancestors(module).map(name).collect::<Option<_>>()?;
        path.reverse();
        Some(path)
    }

    /// The innermost module or body around the byte `offset` of `file`.
    pub fn module_at(&self, file: &str, offset: usize) -> Option<ModuleId> {
        let file = self.files.iter().find(|known| known.path == file)?;
        file.regions.iter().rfind(|(bytes, _)| bytes.contains(&offset)).map(|(_, module)| *module)
    }

    /// The module of the first crate that has this path, or else the nearest around it.
    pub(crate) fn module_named(&self, path: &str) -> Option<ModuleId> {
        let known = self.crates.first()?.modules.get(path).copied();
        known.or_else(|| self.module_named(path.rsplit_once("::")?.0))
    }
}
