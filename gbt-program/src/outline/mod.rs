//! A crate reduced to hashes of its functions and other items, so that two versions can be compared.
//!
//! Layout, comments and the order of items are left out, and so is documentation that no macro can read.

mod items;
mod reads;
mod test_macros;
mod typing;

pub use reads::{FileReads, differ_in_layout_only};
pub use typing::Declarations;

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
    /// The hashes of its place and its text.
    pub layout: BTreeSet<ContentHash>,
    /// The hashes of its visibility and of the types in its signature.
    pub types: BTreeSet<ContentHash>,
    /// Whether an attribute may make other functions of it.
    pub has_macro: bool,
    pub is_const: bool,
    /// The names in it. One that it calls without arguments is also there with `()`.
    pub calls: BTreeSet<String>,
    pub reads: FileReads,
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
    /// Whether it calls one that makes nothing but tests, whose paths each hold one of its names.
    pub makes_only_tests: bool,
    /// The names in it, if it holds code.
    pub calls: BTreeSet<String>,
    /// What it imports under another name, and that name.
    renames: Vec<[String; 2]>,
    pub reads: FileReads,
}

impl CrateOutline {
    /// `name`, and all others that the imports of `outlines` may give to what has it.
    pub fn aliases<'a>(outlines: impl Iterator<Item = &'a Self>, name: &'a str) -> Vec<&'a str> {
        let items = outlines.flat_map(|outline| outline.items.values());
        let (renames, mut names) = (Vec::from_iter(items.flat_map(|item| &item.renames)), vec![name]);
        while let Some([_, new]) =
            renames.iter().find(|[old, new]| names.contains(&&**old) && !names.contains(&&**new))
        {
            names.push(new);
        }
        names
    }

    /// The outline of `source`.
    pub fn of(source: &Program) -> Self {
        let mut outline = Self {
            unparsed: source.unparsed.iter().map(|skipped| skipped.file.clone()).collect(),
            ..Self::default()
        };
        let test_macros = test_macros::names(source);
        for file in &source.files {
            outline.files.insert(file.context.file.clone());
            let bodies = items::add(file, &test_macros, &mut outline.items);
            for function in file.functions.iter().filter(|function| function.is_function()) {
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
            layout: BTreeSet::new(),
            types: BTreeSet::new(),
            has_macro: false,
            is_const: false,
            calls: BTreeSet::new(),
            reads: FileReads::default(),
        });
        // A test's stand-in for a function is not measured, so the pair must be treated as the stand-in is.
        if purpose == FunctionPurpose::Helper {
            entry.purpose = purpose;
        }
        let (body, attrs) = (function.body.to_token_stream(), &function.attrs);
        let tokens = ContentHash(Hasher::new().word(header.hash.0).word(function.tokens.0).finish());
        // Documentation inside a body is that of a type, or is given to a macro.
        entry.tokens.insert(hash_with_documentation(tokens, &body));
        let (place, text) =
            (file.source.span(function.range.clone()), file.source.slice(function.range.clone()));
        entry.layout.insert(ContentHash::of(format!("{place:?}{text}")));
        entry.types.insert(hash(header.visibility, function.signature.iter().flat_map(types_of).collect()));
        entry.is_const |= function.signature.iter().any(|signature| signature.constness.is_some());
        entry.has_macro |= items::has_macro(attrs);
        entry.reads.add(&file.context.file, quote::quote!(#(#attrs)* #body));
        add_calls(body, &mut entry.calls);
    }
}

fn types_of(signature: &syn::Signature) -> TokenStream {
    let inputs = signature.inputs.iter().map(|input| match input {
        syn::FnArg::Receiver(receiver) => receiver.to_token_stream(),
        syn::FnArg::Typed(typed) => typed.ty.to_token_stream(),
    });
    let syn::Signature { constness, generics, output, .. } = signature;
    let bounds = &generics.where_clause;
    quote::quote!(#constness #generics (#(#inputs),*) #output #bounds)
}

fn hash(context: ContentHash, tokens: TokenStream) -> ContentHash {
    let mut hasher = Hasher::new();
    hash_tokens(tokens, hasher.word(context.0));
    ContentHash(hasher.finish())
}

fn hash_with_documentation(context: ContentHash, tokens: &TokenStream) -> ContentHash {
    ContentHash(Hasher::new().word(context.0).text(&tokens.to_string().replace("\r\n", "\n")).finish())
}

/// Adds each name, and once more with `()` if it is called so and is no method.
fn add_calls(tokens: TokenStream, calls: &mut BTreeSet<String>) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for (at, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => add_calls(group.stream(), calls),
            TokenTree::Ident(name) => {
                let is_bare = matches!(tokens.get(at + 1), Some(TokenTree::Group(group))
                    if group.delimiter() == Delimiter::Parenthesis && group.stream().is_empty());
                let is_method = at > 0 && is_punct(&tokens[at - 1], '.');
                calls.extend((is_bare && !is_method).then(|| format!("{name}()")));
                calls.insert(name.to_string());
            }
            _ => {}
        }
    }
}
