//! The walk that tells a file's functions from its other items.

use super::{FileReads, ItemOutline, add_calls, hash, hash_with_documentation};
use crate::syntax::{identifiers, item_attributes, segments};
use gbt_model::ContentHash;
use gbt_syntax::{Presence, Role, SourceFile, any_meta, block_range, macro_name, marks_test};
use quote::{ToTokens, quote};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use syn::visit::{self, Visit};
use syn::{Attribute, Block, ImplItem, Item, TraitItem};

/// The attributes, and the tools whose attributes, make no code of what they stand on, or only wrap a body.
const INERT: &str = "allow async_trait automatically_derived cfg clippy cold coverage default deny deprecated diagnostic \
                     doc expect forbid gbt ignore inline instrument macro_export macro_use must_use mutants \
                     non_exhaustive path repr rustfmt serde should_panic target_feature test tracing track_caller warn";

/// The words in a list of derives that read no documentation.
const BLIND_DERIVES: &str = "Clone Copy Debug Default Deserialize Eq Hash Ord PartialEq PartialOrd Serialize State \
                             derive gbt serde";

/// The module, `impl` or trait around something.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub hash: ContentHash,
    /// For a function: that hash, with its own visibility.
    pub visibility: ContentHash,
    pub implements_trait: bool,
    role: Role,
    /// Whether a macro is given all that is in it.
    has_macro: bool,
}

/// Adds the items of `file` that are not functions. Returns the header of each function, by where it ends.
pub(super) fn add(
    file: &SourceFile,
    test_macros: &BTreeSet<String>,
    items: &mut BTreeMap<ContentHash, ItemOutline>,
) -> HashMap<usize, Header> {
    let mut walk =
        Walk { file, test_macros, items, functions: HashMap::new(), macros: ContentHash::default() };
    let (hash, role) = (ContentHash::of(&file.context.module), file.context.role);
    let header = Header { hash, visibility: hash, implements_trait: false, role, has_macro: false };
    // The attributes of a file are the compiler's own.
    let header = Header { has_macro: false, ..walk.under(header, &file.ast.attrs) };
    for attribute in significant(&file.ast.attrs) {
        walk.note(header, "an attribute of the file", false, attribute);
    }
    file.ast.items.iter().for_each(|item| walk.item(header, item));
    walk.functions
}

struct Walk<'a> {
    file: &'a SourceFile,
    test_macros: &'a BTreeSet<String>,
    items: &'a mut BTreeMap<ContentHash, ItemOutline>,
    functions: HashMap<usize, Header>,
    /// A hash of the macros that have come into scope so far. To move past one changes what a name means.
    macros: ContentHash,
}

impl Walk<'_> {
    fn item(&mut self, header: Header, item: &Item) {
        let description = match item {
            Item::Fn(syn::ItemFn { attrs, vis, sig, block, .. }) => {
                return self.function(header, attrs, Some(vis), sig, block);
            }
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
            _ => "an item".into(),
        };
        let (header, is_macro) = (self.under(header, item_attributes(item)), matches!(item, Item::Macro(_)));
        let makes_only_tests = matches!(item, Item::Macro(call) if call.ident.is_none()
            && macro_name(&call.mac).is_some_and(|name| self.test_macros.contains(&name)));
        let noted = self.note(
            Header { has_macro: header.has_macro || is_macro, ..header },
            &description,
            is_macro,
            item,
        );
        noted.makes_only_tests = makes_only_tests;
        if let Item::Use(import) = item {
            add_renames(&import.tree, &mut noted.renames);
        }
        if matches!(item, Item::Macro(_) | Item::Const(_) | Item::Static(_)) {
            add_calls(item.to_token_stream(), &mut noted.calls);
        }
        if matches!(item, Item::Macro(syn::ItemMacro { ident: Some(_), .. })) && header.role == Role::Product
        {
            self.macros = hash(self.macros, item.to_token_stream());
        }
    }

    fn module(&mut self, outer: Header, module: &syn::ItemMod) {
        let name = &module.ident;
        let header = Header { hash: hash(outer.hash, quote!(#name)), ..self.under(outer, &module.attrs) };
        for attribute in significant(&module.attrs) {
            self.note(header, &format!("an attribute of the module `{name}`"), false, attribute);
        }
        if !matches!(module.vis, syn::Visibility::Inherited) {
            self.note(header, &format!("the visibility of the module `{name}`"), false, &module.vis);
        }
        module.content.iter().flat_map(|(_, items)| items).for_each(|item| self.item(header, item));
        if module.attrs.iter().any(|attribute| attribute.path().is_ident("macro_use")) {
            self.macros = hash(self.macros, quote!(#name));
        }
    }

    fn implementation(&mut self, outer: Header, item: &syn::ItemImpl) {
        let attrs = significant(&item.attrs).cloned().collect();
        let head = syn::ItemImpl { attrs, items: Vec::new(), ..item.clone() }.into_token_stream();
        let (outer, implements_trait) = (self.under(outer, &item.attrs), item.trait_.is_some());
        let header = Header { hash: hash(outer.hash, head.clone()), implements_trait, ..outer };
        let of = self.file.source.one_line(gbt_syntax::range_of(&item.self_ty));
        // An inherent impl means nothing but its members.
        if implements_trait || outer.has_macro {
            self.note(outer, &format!("a trait impl for `{of}`"), false, &head);
        }
        for member in &item.items {
            match member {
                ImplItem::Fn(syn::ImplItemFn { attrs, vis, sig, block, .. }) => {
                    self.function(header, attrs, Some(vis), sig, block);
                }
                _ => {
                    let description = format!("a constant, type or macro in an impl for `{of}`");
                    let header = Header {
                        has_macro: header.has_macro || matches!(member, ImplItem::Macro(_)),
                        ..header
                    };
                    add_calls(
                        member.to_token_stream(),
                        &mut self.note(header, &description, false, member).calls,
                    );
                }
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
                TraitItem::Fn(syn::TraitItemFn { attrs, sig, default: Some(body), .. }) => {
                    self.function(header, attrs, None, sig, body);
                }
                _ => _ = self.note(header, &description, false, member),
            }
        }
    }

    /// Notes a function, and as items those of its parts that can act where it is not entered.
    fn function(
        &mut self,
        outer: Header,
        attrs: &[Attribute],
        visibility: Option<&syn::Visibility>,
        signature: &syn::Signature,
        body: &Block,
    ) {
        let (header, name) = (self.under(outer, attrs), &signature.ident);
        if header.has_macro && !marks_test(attrs) {
            let description = format!("what a macro is given of `{name}`");
            self.note(header, &description, false, &quote!(#(#attrs)* #visibility #signature));
        }
        let mut nested = NestedImpls(Vec::new());
        nested.visit_block(body);
        let role = if marks_test(attrs) { Role::Test } else { header.role };
        for item in nested.0 {
            self.note(
                Header { role, ..header },
                &format!("an impl or an exported macro in `{name}`"),
                false,
                &item,
            );
        }
        let visibility = hash(header.hash, visibility.to_token_stream());
        let hash = ContentHash(visibility.0 ^ self.macros.0);
        self.functions.insert(block_range(body).end, Header { hash, visibility, ..header });
    }

    fn under(&self, header: Header, attrs: &[Attribute]) -> Header {
        let header = Header { has_macro: header.has_macro || has_macro(attrs), ..header };
        match self.file.context.cfg.presence(attrs) {
            Presence::TestOnly => Header { role: Role::Test, ..header },
            _ => header,
        }
    }

    fn note(
        &mut self,
        header: Header,
        description: &str,
        is_macro: bool,
        node: &dyn ToTokens,
    ) -> &mut ItemOutline {
        let (tokens, context) = (node.to_token_stream(), ContentHash(header.hash.0 ^ self.macros.0));
        let (file, description, mut reads) =
            (self.file.context.file.clone(), description.to_owned(), FileReads::default());
        reads.add(&file, tokens.clone());
        let mut key =
            if header.has_macro { hash_with_documentation(context, &tokens) } else { hash(context, tokens) };
        // Two items can be the same, as two calls of a macro are.
        while self.items.contains_key(&key) {
            key = hash(key, Default::default());
        }
        let item = ItemOutline {
            file,
            description,
            role: header.role,
            is_macro,
            makes_only_tests: false,
            calls: BTreeSet::new(),
            renames: Vec::new(),
            reads,
        };
        self.items.entry(key).or_insert(item)
    }
}

fn add_renames(tree: &syn::UseTree, renames: &mut Vec<[String; 2]>) {
    match tree {
        syn::UseTree::Path(path) => add_renames(&path.tree, renames),
        syn::UseTree::Group(group) => group.items.iter().for_each(|tree| add_renames(tree, renames)),
        syn::UseTree::Rename(renamed) => {
            renames.push([&renamed.ident, &renamed.rename].map(ToString::to_string))
        }
        syn::UseTree::Name(_) | syn::UseTree::Glob(_) => {}
    }
}

/// The items in a body that the code outside it can use: exported macros, and impls for types that it does not declare.
struct NestedImpls(Vec<Item>);

impl Visit<'_> for NestedImpls {
    fn visit_block(&mut self, block: &Block) {
        let items = || {
            block
                .stmts
                .iter()
                .filter_map(|stmt| if let syn::Stmt::Item(item) = stmt { Some(item) } else { None })
        };
        let declared = items().filter_map(|item| match item {
            Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Trait(syn::ItemTrait { ident, .. }) => Some(ident.to_string()),
            _ => None,
        });
        let declared = BTreeSet::from_iter(declared);
        let reaches_out = |item: &&Item| match item {
            Item::Impl(block) => {
                identifiers(&syn::ItemImpl { items: Vec::new(), ..block.clone() }).is_disjoint(&declared)
            }
            Item::Macro(definition) => {
                definition.attrs.iter().any(|attribute| attribute.path().is_ident("macro_export"))
            }
            _ => false,
        };
        self.0.extend(items().filter(reaches_out).cloned());
        visit::visit_block(self, block);
    }
}

/// Whether one of `attrs` may make code of what it stands on, documentation included, or have it run uncalled.
pub(super) fn has_macro(attrs: &[Attribute]) -> bool {
    let is_in = |list: &str, word: &String| list.split(' ').any(|known| known == word);
    any_meta(attrs, &|meta| match segments(meta.path()).first() {
        Some(name) if name == "derive" => !identifiers(meta).iter().all(|word| is_in(BLIND_DERIVES, word)),
        name => !name.is_some_and(|name| is_in(INERT, name)),
    })
}

/// The attributes that can change what a program does.
fn significant(attrs: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    let is_prose = |attr: &Attribute| attr.path().is_ident("doc") && attr.meta.require_name_value().is_ok();
    let is_lint =
        |attr: &Attribute| ["allow", "expect", "warn"].iter().any(|name| attr.path().is_ident(name));
    attrs.iter().filter(move |attr| !is_prose(attr) && !is_lint(attr))
}
