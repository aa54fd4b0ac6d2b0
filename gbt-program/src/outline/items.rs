//! The walk that tells a file's functions from its other items.

use super::{ItemOutline, add_calls, hash};
use crate::syntax::item_attributes;
use gbt_model::ContentHash;
use gbt_syntax::{Presence, Role, SourceFile, block_range, macro_name};
use quote::{ToTokens, quote};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use syn::{Attribute, Block, ImplItem, Item, TraitItem};

/// The module, `impl` or trait around something.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub hash: ContentHash,
    pub implements_trait: bool,
    role: Role,
}

/// Adds the items of `file` that are not functions. Returns the header of each function, by where it ends.
pub(super) fn add(
    file: &SourceFile,
    items: &mut BTreeMap<ContentHash, ItemOutline>,
) -> HashMap<usize, Header> {
    let mut walk = Walk { file, items, functions: HashMap::new() };
    let (hash, role) = (ContentHash::of(&file.context.module), file.context.role);
    let header = Header { hash, implements_trait: false, role };
    let header = walk.under(header, &file.ast.attrs);
    for attribute in significant(&file.ast.attrs) {
        walk.note(header, "an attribute of the file", false, attribute);
    }
    file.ast.items.iter().for_each(|item| walk.item(header, item));
    walk.functions
}

struct Walk<'a> {
    file: &'a SourceFile,
    items: &'a mut BTreeMap<ContentHash, ItemOutline>,
    functions: HashMap<usize, Header>,
}

impl Walk<'_> {
    fn item(&mut self, header: Header, item: &Item) {
        let description = match item {
            Item::Fn(function) => return self.function(header, &function.block),
            Item::Mod(module) => return self.module(header, module),
            Item::Impl(block) => return self.implementation(header, block),
            Item::Trait(definition) => return self.definition_of_trait(header, definition),
            Item::Const(constant) => format!("the constant `{}`", constant.ident),
            Item::Static(variable) => format!("the static `{}`", variable.ident),
            Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Union(syn::ItemUnion { ident, .. })
            | Item::Type(syn::ItemType { ident, .. }) => format!("the type `{ident}`"),
            Item::Macro(syn::ItemMacro { ident: Some(name), .. }) => format!("the macro `{name}`"),
            Item::Macro(call) => {
                format!("a call of the macro `{}`", macro_name(&call.mac).unwrap_or_default())
            }
            Item::Use(_) | Item::ExternCrate(_) => "an import".into(),
            _ => return self.note(header, "an item", false, item),
        };
        let header = self.under(header, item_attributes(item));
        self.note(header, &description, matches!(item, Item::Macro(_)), item);
    }

    fn module(&mut self, outer: Header, module: &syn::ItemMod) {
        let name = &module.ident;
        let header = Header { hash: hash(outer.hash, quote!(#name)), ..self.under(outer, &module.attrs) };
        for attribute in significant(&module.attrs) {
            self.note(header, &format!("an attribute of the module `{name}`"), false, attribute);
        }
        module.content.iter().flat_map(|(_, items)| items).for_each(|item| self.item(header, item));
    }

    fn implementation(&mut self, outer: Header, item: &syn::ItemImpl) {
        let attrs = significant(&item.attrs).cloned().collect();
        let head = syn::ItemImpl { attrs, items: Vec::new(), ..item.clone() }.into_token_stream();
        let (outer, implements_trait) = (self.under(outer, &item.attrs), item.trait_.is_some());
        let header = Header { hash: hash(outer.hash, head.clone()), implements_trait, ..outer };
        let of = self.file.source.one_line(gbt_syntax::range_of(&item.self_ty));
        // An inherent impl means nothing but its members.
        if implements_trait {
            self.note(outer, &format!("a trait impl for `{of}`"), false, &head);
        }
        for member in &item.items {
            match member {
                ImplItem::Fn(function) => self.function(header, &function.block),
                _ => self.note(
                    header,
                    &format!("a constant, type or macro in an impl for `{of}`"),
                    false,
                    member,
                ),
            }
        }
    }

    fn definition_of_trait(&mut self, outer: Header, item: &syn::ItemTrait) {
        let head = syn::ItemTrait { items: Vec::new(), ..item.clone() }.into_token_stream();
        let outer = self.under(outer, &item.attrs);
        let header = Header { hash: hash(outer.hash, head.clone()), ..outer };
        let description = format!("the trait `{}`", item.ident);
        self.note(outer, &description, false, &head);
        for member in &item.items {
            match member {
                TraitItem::Fn(syn::TraitItemFn { default: Some(body), .. }) => self.function(header, body),
                _ => self.note(header, &description, false, member),
            }
        }
    }

    fn function(&mut self, header: Header, body: &Block) {
        self.functions.insert(block_range(body).end, header);
    }

    fn under(&self, header: Header, attrs: &[Attribute]) -> Header {
        match self.file.context.cfg.presence(attrs) {
            Presence::TestOnly => Header { role: Role::Test, ..header },
            _ => header,
        }
    }

    fn note(&mut self, header: Header, description: &str, is_macro: bool, node: &dyn ToTokens) {
        let (tokens, mut calls) = (node.to_token_stream(), BTreeSet::new());
        add_calls(tokens.clone(), &mut calls);
        let (file, description) = (self.file.context.file.clone(), description.to_owned());
        let item = ItemOutline { file, description, role: header.role, is_macro, calls };
        self.items.insert(hash(header.hash, tokens), item);
    }
}

/// The attributes that can change what a program does.
fn significant(attrs: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attrs
        .iter()
        .filter(|attr| !["doc", "allow", "expect", "warn"].iter().any(|name| attr.path().is_ident(name)))
}
