//! A crate reduced to hashes of its functions and other items, so that two versions can be compared.
//!
//! Layout, comments, documentation and the order of items are left out.

mod items;

use crate::Program;
use gbt_model::{ContentHash, Hasher};
use gbt_syntax::{Function, Role, SourceFile, hash_tokens, is_punct, marks_test};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};

/// What is in a crate.
#[derive(Clone, Debug, Default)]
pub struct CrateOutline {
    /// The files that were parsed.
    pub files: BTreeSet<String>,
    /// The files that could not be.
    pub unparsed: BTreeSet<String>,
    /// The functions, by their paths. One that is nested in a function, a constant or a macro is part of that.
    pub functions: BTreeMap<String, FunctionOutline>,
    /// Everything else, by its hash.
    pub items: BTreeMap<ContentHash, ItemOutline>,
}

/// The functions of one path: there are several if `cfg` chooses between them.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say it")]
pub struct FunctionOutline {
    pub file: String,
    pub purpose: FunctionPurpose,
    /// Whether it belongs to a trait impl, where it can take the place of a default.
    pub implements_trait: bool,
    /// The hashes of all of it.
    pub tokens: BTreeSet<ContentHash>,
    /// The hashes of the types in its signature.
    pub types: BTreeSet<ContentHash>,
    /// The names that it seems to call.
    pub calls: BTreeSet<String>,
}

/// What a function is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionPurpose {
    /// It is ordinary code.
    Product,
    /// It is a test.
    Test,
    /// It is test code, but no test.
    Helper,
}

/// An item other than a function.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say it")]
pub struct ItemOutline {
    pub file: String,
    /// What it is: ``the constant `LIMIT` ``.
    pub description: String,
    pub role: Role,
    /// Whether it defines or calls a macro, which can declare tests.
    pub is_macro: bool,
    /// The names that it seems to call.
    pub calls: BTreeSet<String>,
}

impl CrateOutline {
    /// The outline of `source`.
    pub fn of(source: &Program) -> Self {
        let mut outline = Self {
            unparsed: source.unparsed.iter().map(|skipped| skipped.file.clone()).collect(),
            ..Self::default()
        };
        for file in &source.files {
            outline.files.insert(file.context.file.clone());
            let bodies = items::add(file, &mut outline.items);
            for function in &file.functions {
                if let Some(header) = bodies.get(&function.range.end) {
                    outline.add_function(file, function, *header);
                }
            }
        }
        outline
    }

    fn add_function(&mut self, file: &SourceFile, function: &Function, header: items::Header) {
        let purpose = match function.role {
            Role::Product => FunctionPurpose::Product,
            Role::Test if marks_test(&function.attrs) => FunctionPurpose::Test,
            Role::Test => FunctionPurpose::Helper,
        };
        let entry = self.functions.entry(function.name.clone()).or_insert_with(|| FunctionOutline {
            file: file.context.file.clone(),
            purpose,
            implements_trait: header.implements_trait,
            tokens: BTreeSet::new(),
            types: BTreeSet::new(),
            calls: BTreeSet::new(),
        });
        // A test's stand-in for a function is not measured, so the pair must be treated as the stand-in is.
        if purpose == FunctionPurpose::Helper {
            entry.purpose = purpose;
        }
        entry.tokens.insert(ContentHash(Hasher::new().word(header.hash.0).word(function.tokens.0).finish()));
        entry.types.insert(hash(header.hash, function.signature.iter().flat_map(types_of).collect()));
        add_calls(function.body.to_token_stream(), &mut entry.calls);
    }
}

fn types_of(signature: &syn::Signature) -> TokenStream {
    let inputs = signature.inputs.iter().map(|input| match input {
        syn::FnArg::Receiver(receiver) => receiver.to_token_stream(),
        syn::FnArg::Typed(typed) => typed.ty.to_token_stream(),
    });
    let syn::Signature { generics, output, .. } = signature;
    let bounds = &generics.where_clause;
    quote::quote!(#generics (#(#inputs),*) #output #bounds)
}

fn hash(context: ContentHash, tokens: TokenStream) -> ContentHash {
    let mut hasher = Hasher::new();
    hash_tokens(tokens, hasher.word(context.0));
    ContentHash(hasher.finish())
}

/// Adds each name that has arguments or a turbofish after it, or a path before it.
fn add_calls(tokens: TokenStream, calls: &mut BTreeSet<String>) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let is = |at: usize, wanted: char| tokens.get(at).is_some_and(|token| is_punct(token, wanted));
    for (at, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => add_calls(group.stream(), calls),
            TokenTree::Ident(name) => {
                let arguments = matches!(tokens.get(at + 1), Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Parenthesis);
                let turbofish = is(at + 1, ':') && is(at + 3, '<');
                if arguments || turbofish || at >= 2 && is(at - 1, ':') && is(at - 2, ':') {
                    calls.insert(name.to_string());
                }
            }
            _ => {}
        }
    }
}
