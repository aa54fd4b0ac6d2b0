//! The structs and enums that a file defines, so that each can be given a fingerprint.

use crate::{SourceFile, range_of};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Attribute, Fields, Generics, Ident, Item};

/// A struct or an enum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnType {
    /// Its name.
    pub name: String,
    /// The offset just after its definition.
    pub end: usize,
    /// The generics of an `impl` for it.
    pub impl_generics: String,
    /// The type as an `impl` names it, with its `where` clause.
    pub self_type: String,
    /// Its variants. A struct has one.
    pub variants: Vec<OwnVariant>,
    /// Whether it is packed, so that no field may be borrowed.
    pub packed: bool,
}

/// A struct, or a variant of an enum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnVariant {
    /// Its name, if it is a variant.
    pub name: Option<String>,
    /// Its fields.
    pub fields: Vec<OwnField>,
}

/// A field: its name or its index.
pub type OwnField = String;

/// The types that `file` defines outside macros and test code.
pub fn own_types(file: &SourceFile) -> Vec<OwnType> {
    let mut finder = Finder { file, types: Vec::new() };
    finder.visit_file(&file.ast);
    finder.types
}

struct Finder<'a> {
    file: &'a SourceFile,
    types: Vec<OwnType>,
}

impl Finder<'_> {
    fn is_live(&self, attrs: &[Attribute]) -> bool {
        self.file.context.cfg.is_live(attrs)
    }

    fn variant(&self, name: Option<&Ident>, fields: &Fields) -> OwnVariant {
        let fields = fields.iter().filter(|field| self.is_live(&field.attrs)).enumerate();
        let fields =
            fields.map(|(index, field)| field.ident.as_ref().map_or(index.to_string(), Ident::to_string));
        OwnVariant { name: name.map(Ident::to_string), fields: fields.collect() }
    }

    fn add(
        &mut self,
        item: &Item,
        attrs: &[Attribute],
        name: &Ident,
        generics: &Generics,
        variants: Vec<OwnVariant>,
    ) {
        let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
        let text = |tokens: &dyn ToTokens| tokens.to_token_stream().to_string();
        self.types.push(OwnType {
            name: name.to_string(),
            end: range_of(item).end,
            impl_generics: text(&impl_generics),
            self_type: format!("{name}{} {}", text(&type_generics), text(&where_clause)),
            variants,
            packed: attrs.iter().any(|it| !it.path().is_ident("doc") && text(it).contains("packed")),
        });
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Struct(it) if self.is_live(&it.attrs) => {
                self.add(item, &it.attrs, &it.ident, &it.generics, vec![self.variant(None, &it.fields)]);
            }
            Item::Enum(it) if self.is_live(&it.attrs) => {
                let variants = it.variants.iter().filter(|variant| self.is_live(&variant.attrs));
                let variants = variants.map(|variant| self.variant(Some(&variant.ident), &variant.fields));
                self.add(item, &it.attrs, &it.ident, &it.generics, variants.collect());
            }
            Item::Mod(syn::ItemMod { attrs, .. }) | Item::Fn(syn::ItemFn { attrs, .. })
                if self.is_live(attrs) =>
            {
                visit::visit_item(self, item);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removed_fields_variants_and_test_types_are_left_out() {
        let file = super::super::parse(
            "struct A<T: Copy = u8>(#[cfg(windows)] u8, T);
             mod m { enum B { X { y: u8 }, #[cfg(windows)] Z } }
             #[cfg(test)] mod tests { struct C; }",
        );
        let types = own_types(&file);
        let variant = |name: Option<&str>, field: &str| OwnVariant {
            name: name.map(Into::into),
            fields: vec![field.into()],
        };
        assert_eq!(types.len(), 2);
        assert_eq!(
            (types[0].impl_generics.as_str(), &types[0].variants),
            ("< T : Copy >", &vec![variant(None, "0")])
        );
        assert_eq!(types[1].variants, [variant(Some("X"), "y")]);
    }
}
