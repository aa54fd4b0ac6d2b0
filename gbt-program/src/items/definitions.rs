//! What is kept of each kind of item.

use super::{AdtId, AliasId, ConstId, FileId, FnId, ImplId, ModuleId};
use gbt_model::Span;
use std::rc::Rc;

/// What a path names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Def {
    Module(ModuleId),
    Adt(AdtId),
    /// The variant of an enum that has this index.
    Variant(AdtId, usize),
    Function(FnId),
    Const(ConstId),
    Alias(AliasId),
    /// The trait of this module that has this name.
    Trait(ModuleId, String),
    /// One of the crate's own of which only the name is kept: a union, a `static mut`, a foreign item, or one of
    /// several that no `cfg` tells apart.
    Opaque(String),
    /// A primitive type, a name from the prelude, or a path into a crate whose source is not at hand.
    External(Vec<String>),
}

/// An item that stands in a module.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Declared {
    Named(Def),
    Impl(ImplId),
}

/// A type and a value can have one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Namespace {
    /// Modules, types and traits.
    Type,
    /// Functions, constants and constructors.
    Value,
}

impl Namespace {
    pub(crate) const ALL: [Self; 2] = [Self::Type, Self::Value];
}

/// How far something can be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    /// Within its module.
    Private,
    /// Within its crate, at most.
    Restricted,
    /// From other crates.
    Public,
}

/// Who can use something, and who is meant to.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Exposure {
    pub visibility: Visibility,
    /// Whether it has `#[doc(hidden)]`.
    pub is_hidden: bool,
    /// Whether it is test code, which other crates never link.
    pub is_test: bool,
}

impl Exposure {
    /// Whether other crates can use it, given a path to it.
    pub fn is_exported(self) -> bool {
        self.visibility == Visibility::Public && !self.is_test
    }

    /// Whether other crates are also meant to.
    pub fn is_interface(self) -> bool {
        self.is_exported() && !self.is_hidden
    }
}

/// Where the names in an item are looked up.
pub struct ItemScope {
    /// The module, or the body of the function if that holds items.
    pub module: ModuleId,
    /// The item's file, which after an `include!` is not the module's.
    pub file: FileId,
    /// The names of the type and const parameters.
    pub generics: Vec<String>,
    /// The impl or trait around the item.
    pub owner: Option<Container>,
}

/// What a method or an associated constant belongs to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Container {
    Impl(ImplId),
    /// The trait that has this name.
    Trait(String),
}

/// A function with a body.
#[expect(missing_docs, reason = "the names say it")]
pub struct FnDef {
    pub name: String,
    pub signature: syn::Signature,
    pub body: syn::Block,
    pub scope: Rc<ItemScope>,
    /// The module that it is declared in.
    pub module: ModuleId,
    /// From its signature to the end of its body.
    pub span: Span,
    /// Who can call it. The methods of traits are public.
    pub exposure: Exposure,
    /// Whether a macro defines it. Its spans may then be those of another file.
    pub is_expanded: bool,
}

/// A struct, which has one variant, or an enum.
#[expect(missing_docs, reason = "the names say it")]
pub struct AdtDef {
    pub name: String,
    pub generics: syn::Generics,
    pub scope: Rc<ItemScope>,
    pub is_enum: bool,
    pub variants: Vec<VariantDef>,
    pub(super) derives: Vec<String>,
}

/// A variant of an enum, or the whole of a struct.
#[expect(missing_docs, reason = "the names say it")]
pub struct VariantDef {
    pub name: String,
    pub fields: Vec<FieldDef>,
    pub form: FieldForm,
    pub is_default: bool,
    /// Whether it has `#[doc(hidden)]`.
    pub is_hidden: bool,
    pub non_exhaustive: bool,
    /// What follows its `=`.
    pub discriminant: Option<syn::Expr>,
}

/// How the fields of a variant are written.
#[derive(Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum FieldForm {
    Unit,
    Tuple,
    Named,
}

/// A field.
#[expect(missing_docs, reason = "the names say it")]
pub struct FieldDef {
    /// Its name, or its number.
    pub name: String,
    pub ty: syn::Type,
    /// Who can use it, if it is a struct's.
    pub exposure: Exposure,
}

/// A constant, or an immutable static.
#[expect(missing_docs, reason = "the names say it")]
pub struct ConstDef {
    pub name: String,
    pub ty: syn::Type,
    pub value: syn::Expr,
    pub scope: Rc<ItemScope>,
    /// Whether it is a static, which cannot be moved from.
    pub is_static: bool,
    /// Who can use it, as it is written.
    pub exposure: Exposure,
}

/// A type alias.
#[expect(missing_docs, reason = "the names say it")]
pub struct AliasDef {
    pub name: String,
    pub generics: syn::Generics,
    /// What it stands for.
    pub ty: syn::Type,
    pub scope: Rc<ItemScope>,
}

/// An impl.
#[expect(missing_docs, reason = "the names say it")]
pub struct ImplDef {
    /// The type that it is for.
    pub ty: syn::Type,
    pub generics: syn::Generics,
    pub scope: Rc<ItemScope>,
    /// Its trait.
    pub implements: Option<syn::Path>,
    /// Its functions and constants, in order.
    pub members: Vec<Def>,
    /// Its associated types, with their names.
    pub types: Vec<(String, syn::Type)>,
    pub is_test: bool,
}

impl ImplDef {
    /// Whether its trait has this name.
    pub fn is_of(&self, name: &str) -> bool {
        self.implements.as_ref().and_then(|path| path.segments.last()).is_some_and(|last| last.ident == name)
    }
}

impl AdtDef {
    /// The index of the variant that has this name.
    pub fn variant(&self, name: &str) -> Option<usize> {
        self.variants.iter().position(|variant| variant.name == name)
    }

    /// Whether it derives the trait that has this name.
    pub fn derives(&self, name: &str) -> bool {
        self.derives.iter().any(|derived| derived == name)
    }
}

impl VariantDef {
    /// The index of a field.
    pub fn field(&self, member: &syn::Member) -> Option<usize> {
        match member {
            syn::Member::Named(name) => self.fields.iter().position(|field| *name == field.name),
            syn::Member::Unnamed(number) => Some(number.index as usize)
                .filter(|&index| self.form == FieldForm::Tuple && index < self.fields.len()),
        }
    }
}
