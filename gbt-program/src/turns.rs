//! The tests that take turns within their process: by a `static` lock that guards no data, or by `#[serial]`.

use crate::calls::static_declarations;
use crate::syntax::last_name;
use crate::{CallGraph, CallNode, NodeCode, Program, mentions};
use gbt_syntax::{Role, any_meta, is_punct, is_word};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::visit::{self, Visit};

/// Whether `text` may hold a lock or an attribute. Most workspaces hold neither, and need not be parsed.
pub(crate) fn may_take_turns(text: &str) -> bool {
    let has = |wanted: &[&str]| mentions::words(text).any(|word| wanted.contains(&word));
    has(&["serial"]) || has(&["Mutex", "RwLock"]) && mentions::lex(text).is_some_and(declares_lock)
}

/// The names of the functions and modules of `programs` that may take turns.
pub(crate) fn takers(programs: &[Program]) -> BTreeSet<String> {
    let graph = CallGraph::new(programs, Role::Test);
    let starts_turn = |node: &CallNode<'_>| match node.code {
        NodeCode::Function(function) if is_serial(&function.attrs) => true,
        NodeCode::Static(variable) => declares_lock(variable.to_token_stream()),
        _ => node.tokens.iter().cloned().any(declares_lock),
    };
    let nodes = graph.nodes();
    let takers = graph.leading_to((0..nodes.len()).filter(|index| starts_turn(&nodes[*index])));
    let mut names = SerialModules(takers.into_iter().map(|index| nodes[index].name.clone()).collect());
    programs.iter().flat_map(|program| &program.files).for_each(|file| names.visit_file(&file.ast));
    // Which functions of a file that does not parse lead to a lock cannot be told.
    let unparsed = programs.iter().flat_map(|program| &program.unparsed_texts);
    names.0.extend(unparsed.flat_map(|text| mentions::words(text)).map(str::to_owned));
    names.0
}

fn declares_lock(tokens: TokenStream) -> bool {
    let is_bare_lock = |three: &[TokenTree]| {
        let is_unit = matches!(&three[2], TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis && group.stream().is_empty());
        (is_word(&three[0], "Mutex") || is_word(&three[0], "RwLock")) && is_punct(&three[1], '<') && is_unit
    };
    let has_inside = |token| matches!(token, TokenTree::Group(group) if declares_lock(group.stream()));
    static_declarations(tokens.clone()).iter().any(|(_, written)| written.windows(3).any(is_bare_lock))
        || tokens.into_iter().any(has_inside)
}

fn is_serial(attributes: &[syn::Attribute]) -> bool {
    any_meta(attributes, &|meta| last_name(meta.path()) == "serial")
}

struct SerialModules(BTreeSet<String>);

impl Visit<'_> for SerialModules {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if is_serial(&module.attrs) {
            self.0.insert(module.ident.to_string());
        }
        visit::visit_item_mod(self, module);
    }
}
