//! The items of a workspace, parsed and indexed so that names can be resolved without a compiler.

mod cfg;
mod entries;
mod hash;
mod load;
mod resolve;
pub(crate) mod syntax;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gbt_model::{Position, Span};

pub(crate) use entries::Entries;
pub use hash::code_hash;
pub(crate) use resolve::Namespace;

/// One crate of the workspace.
#[derive(Clone, Debug)]
pub struct Crate {
    /// Its name as written in paths, with underscores.
    pub name: String,
    /// Its root file, relative to the workspace root.
    pub root_file: PathBuf,
    /// Its features that are on.
    pub features: Vec<String>,
    /// Whether `debug_assert!` runs in it.
    pub debug_assertions: bool,
    /// What it is for.
    pub kind: CrateKind,
}

/// What a [`Crate`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CrateKind {
    /// Other crates can name it.
    Library,
    /// A program.
    Binary,
    /// An integration test.
    Test,
}

macro_rules! tables {
    ($($id:ident: $field:ident of $item:ty;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) struct $id(usize);

        impl std::ops::Index<$id> for Program {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0]
            }
        }
    )*};
}

tables! {
    CrateId: crates of Crate;
    FileId: files of File;
    ModuleId: modules of Module;
    FnId: functions of Function;
    AdtId: adts of Adt;
    ConstId: consts of Const;
    AliasId: aliases of Alias;
    ImplId: impls of Impl;
}

/// The source of a workspace. It holds `syn` trees, so it stays on the thread that loaded it.
#[derive(Default)]
pub struct Program {
    crates: Vec<Crate>,
    files: Vec<File>,
    modules: Vec<Module>,
    functions: Vec<Function>,
    adts: Vec<Adt>,
    consts: Vec<Const>,
    aliases: Vec<Alias>,
    impls: Vec<Impl>,
    /// The root modules of libraries, by name.
    libraries: HashMap<String, ModuleId>,
    /// The functions and constants of impls and traits, by name.
    members: HashMap<String, Vec<(Owner, Def)>>,
    trait_impls: HashMap<String, Vec<ImplId>>,
    macro_names: HashSet<String>,
    /// The identifiers in items that macros make or define, which cannot be followed.
    mentioned_in_macros: HashSet<String>,
}

pub(crate) struct File {
    pub path: String,
    pub text: String,
}

pub(crate) struct Module {
    pub name: String,
    pub parent: Option<ModuleId>,
    pub krate: CrateId,
    pub file: FileId,
    pub kind: ModuleKind,
    pub is_test: bool,
    names: HashMap<(Namespace, String), (Def, Visibility)>,
    imports: Vec<Import>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ModuleKind {
    File,
    /// Written in braces, the last of which stands here.
    Inline(Position),
    /// The items inside a function's body.
    Body,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Visibility {
    Private,
    Restricted,
    Public,
}

struct Import {
    /// `None` for a glob.
    name: Option<String>,
    path: Vec<String>,
    visibility: Visibility,
}

/// What a path names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Def {
    Module(ModuleId),
    Adt(AdtId),
    Variant(AdtId, usize),
    Function(FnId),
    Const(ConstId),
    Alias(AliasId),
    Trait(ModuleId, String),
    /// A primitive type, or something whose source is not at hand.
    External(String),
}

/// Where the names in an item are looked up.
pub(crate) struct Scope {
    pub module: ModuleId,
    pub generics: Vec<String>,
    pub owner: Option<Owner>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    Impl(ImplId),
    Trait(String),
}

pub(crate) struct Function {
    pub name: String,
    pub signature: syn::Signature,
    pub body: syn::Block,
    pub scope: Rc<Scope>,
    /// The module that it is declared in.
    pub module: ModuleId,
    pub span: Span,
    pub visibility: Visibility,
    pub is_test: bool,
}

/// A struct, which has one variant, or an enum.
pub(crate) struct Adt {
    pub name: String,
    pub scope: Rc<Scope>,
    pub is_enum: bool,
    pub non_exhaustive: bool,
    pub variants: Vec<Variant>,
    pub derives: Vec<String>,
}

pub(crate) struct Variant {
    pub name: String,
    pub fields: Vec<Field>,
    pub form: Form,
    pub is_default: bool,
    pub discriminant: Option<syn::Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Unit,
    Tuple,
    Named,
}

pub(crate) struct Field {
    /// Its name, or its number.
    pub name: String,
    pub ty: syn::Type,
    pub visibility: Visibility,
}

pub(crate) struct Const {
    pub ty: syn::Type,
    pub value: syn::Expr,
    pub scope: Rc<Scope>,
}

pub(crate) struct Alias {
    pub ty: syn::Type,
    pub scope: Rc<Scope>,
}

pub(crate) struct Impl {
    pub ty: syn::Type,
    pub generics: syn::Generics,
    pub scope: Rc<Scope>,
    pub implements: Option<syn::Path>,
}

impl Impl {
    pub fn is_of(&self, name: &str) -> bool {
        self.implements.as_ref().and_then(|path| path.segments.last()).is_some_and(|last| last.ident == name)
    }
}

impl Adt {
    pub fn variant(&self, name: &str) -> Option<usize> {
        self.variants.iter().position(|variant| variant.name == name)
    }

    pub fn derives(&self, name: &str) -> bool {
        self.derives.iter().any(|derived| derived == name)
    }
}

impl Variant {
    pub fn field(&self, member: &syn::Member) -> Option<usize> {
        match member {
            syn::Member::Named(name) => self.fields.iter().position(|field| *name == field.name),
            syn::Member::Unnamed(number) => Some(number.index as usize)
                .filter(|&index| self.form == Form::Tuple && index < self.fields.len()),
        }
    }
}

impl Program {
    /// Reads the crates. A file that cannot be read or parsed is left out, and what it defines is unknown.
    pub fn load(workspace_root: &Path, crates: &[Crate]) -> Program {
        let name = |root: &Path, path: &Path| {
            gbt_syntax::FileNames::new(workspace_root, root).of(&workspace_root.join(path))
        };
        load::load(crates, &|path| std::fs::read_to_string(workspace_root.join(path)).ok(), &name)
    }

    /// A library named `demo` whose only file, `src/lib.rs`, has this text.
    pub fn from_source(text: &str) -> Program {
        let root_file = PathBuf::from("src/lib.rs");
        let demo = Crate {
            name: "demo".into(),
            root_file,
            features: Vec::new(),
            debug_assertions: true,
            kind: CrateKind::Library,
        };
        load::load(&[demo], &|path| (path == Path::new("src/lib.rs")).then(|| text.to_owned()), &|_, path| {
            path.display().to_string()
        })
    }

    /// The innermost function around a position.
    pub(crate) fn function_at(&self, file: &str, position: Position) -> Option<FnId> {
        let around = self.function_ids().filter(|&id| self[id].span.contains(position));
        // A file that several crates share is analysed as part of the first.
        let in_file = around.filter(|&id| self.file_of(self[id].module).path == file);
        in_file.min_by_key(|&id| std::cmp::Reverse(self[id].span.start))
    }

    pub(crate) fn function_ids(&self) -> impl Iterator<Item = FnId> + use<> {
        (0..self.functions.len()).map(FnId)
    }

    /// The impls of the traits that have this name.
    pub(crate) fn impls_of(&self, name: &str) -> &[ImplId] {
        self.trait_impls.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn file_of(&self, module: ModuleId) -> &File {
        &self[self[module].file]
    }

    pub(crate) fn members(&self, name: &str) -> &[(Owner, Def)] {
        self.members.get(name).map_or(&[], Vec::as_slice)
    }

    /// The function of an impl or a trait that has this name, if no other has.
    pub(crate) fn only_member(&self, name: &str) -> Option<FnId> {
        match self.members(name) {
            [(_, Def::Function(id))] => Some(*id),
            _ => None,
        }
    }

    pub(crate) fn defines_macro(&self, name: &str) -> bool {
        self.macro_names.contains(name)
    }

    /// Whether a module is part of the model of the standard library, which is loaded first.
    pub(crate) fn is_std(&self, module: ModuleId) -> bool {
        self[module].krate == CrateId(0)
    }

    /// A type of the model of the standard library. Those come first in the table.
    pub(crate) fn std_adt(&self, name: &str) -> AdtId {
        AdtId(self.adts.iter().position(|adt| adt.name == name).expect("the library model defines it"))
    }

    /// A module and those around it, innermost first.
    pub(crate) fn ancestors(&self, module: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(module), |&module| self[module].parent)
    }
}
