//! The pass that makes a crate's items, methods and fields public, so that a harness can use what its unit tests can.

use crate::draft::{Complaint, FileDraft};
use crate::pass::{Pass, Preemption};
use proc_macro2::TokenTree;
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::spanned::Spanned;
use syn::{Ident, ImplItem, Item, Visibility};

#[derive(Default)]
pub(crate) struct Opener {
    /// The names that stay as they are, because a glob would bring them where they mean something else.
    closed: BTreeSet<String>,
    has_given_up: bool,
    /// Whether the crate is known to compile with these edits alone.
    is_harmless: bool,
}

struct OpenedSite;

impl Opener {
    fn items(&self, items: &[Item], draft: &mut FileDraft<'_>) {
        for item in items {
            let (visibility, name) = match item {
                Item::Fn(syn::ItemFn { vis, sig, .. }) => (vis, &sig.ident),
                Item::Const(syn::ItemConst { vis, ident, .. })
                | Item::Static(syn::ItemStatic { vis, ident, .. })
                | Item::Enum(syn::ItemEnum { vis, ident, .. })
                | Item::Trait(syn::ItemTrait { vis, ident, .. })
                | Item::Union(syn::ItemUnion { vis, ident, .. })
                | Item::Type(syn::ItemType { vis, ident, .. }) => (vis, ident),
                Item::Struct(syn::ItemStruct { vis, ident, fields, .. }) => {
                    fields.iter().for_each(|field| self.open(field, &field.vis, ident, draft));
                    (vis, ident)
                }
                Item::Mod(syn::ItemMod { vis, ident, content, .. }) => {
                    content.iter().for_each(|(_, inner)| self.items(inner, draft));
                    (vis, ident)
                }
                Item::Impl(block) if block.trait_.is_none() => {
                    for member in &block.items {
                        match member {
                            ImplItem::Fn(method) => self.open(member, &method.vis, &method.sig.ident, draft),
                            ImplItem::Const(value) => self.open(member, &value.vis, &value.ident, draft),
                            _ => {}
                        }
                    }
                    continue;
                }
                _ => continue,
            };
            self.open(item, visibility, name, draft);
        }
    }

    fn open(&self, whole: &dyn ToTokens, visibility: &Visibility, name: &Ident, draft: &mut FileDraft<'_>) {
        match visibility {
            _ if self.closed.contains(&name.to_string()) => {}
            Visibility::Public(_) => {}
            Visibility::Inherited => {
                let mut tokens = whole.to_token_stream().into_iter();
                let is_attribute = |token: &TokenTree| gbt_syntax::is_punct(token, '#');
                while let Some(token) = tokens.next() {
                    if !is_attribute(&token) {
                        let start = token.span().byte_range().start;
                        return draft.add(OpenedSite, |edits| edits.insert(start, "pub "));
                    }
                    tokens.next();
                }
            }
            _ => draft.add(OpenedSite, |edits| edits.replace(visibility.span().byte_range(), "pub ")),
        }
    }
}

impl Pass for Opener {
    fn edit(&self, draft: &mut FileDraft<'_>) {
        if !self.has_given_up {
            self.items(&draft.file.ast.items, draft);
        }
    }

    /// Its errors lie in the user's text, where the other passes would take them for their own.
    fn preempt(
        &mut self,
        errors: &[Complaint<'_>],
        compiles_alone: &mut dyn FnMut(&dyn Pass) -> bool,
    ) -> Option<Preemption> {
        self.is_harmless = self.is_harmless || self.has_given_up || compiles_alone(self);
        if self.is_harmless {
            return None;
        }
        let quoted = errors.iter().flat_map(|error| error.message.split('`').skip(1).step_by(2));
        let words =
            quoted.flat_map(|code| code.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
        let before = self.closed.len();
        self.closed.extend(words.map(String::from));
        // An alias may hide one of the prelude's, and the errors then name neither.
        self.closed.extend(["Result".to_owned()]);
        self.has_given_up = self.closed.len() == before;
        Some(Preemption::Retreated)
    }
}
