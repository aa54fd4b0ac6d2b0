//! The walk over a file's items.

use super::{CodeKind, FileContext, Function, MethodOwner, OwnType, Role, TypeSite, hash_tokens};
use crate::attributes::{any_meta, arguments, asks_skip, marks_test};
use crate::comments::ExcludingComments;
use crate::stack::{MAX_DEPTH, too_deep};
use crate::{Presence, Source, block_range, expr_attributes, has_attribute, range_of};
use gbt_model::{ContentHash, FunctionKey, Hasher, SkipReason};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::path::PathBuf;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Signature, Visibility};

/// What one walk finds.
#[derive(Default)]
pub(super) struct FileContents {
    pub functions: Vec<Function>,
    pub types: Vec<OwnType>,
    pub hand_written_states: BTreeSet<String>,
    pub own_macros: BTreeSet<String>,
    pub gbt_imports: BTreeSet<String>,
    pub test_modules: Vec<String>,
    pub children: Vec<ChildFile>,
}

/// Another file that this one brings in.
pub struct ChildFile {
    /// How it is named.
    pub kind: ChildKind,
    /// The folders that the inline modules around it stand for.
    pub folder: PathBuf,
    /// Its context, but for the file's name.
    pub context: FileContext,
}

/// How one file brings in another.
pub enum ChildKind {
    /// `mod name;`
    Named(String),
    /// `#[path = "…"] mod name;`
    AtPath(String),
    /// `include!("…");`
    Included(String),
}

/// What the items around the current one pass down.
#[derive(Clone)]
pub(super) struct ItemContext {
    pub module: String,
    /// The module, then any types and functions.
    pub path: String,
    pub folder: PathBuf,
    pub owner: Option<MethodOwner>,
    pub in_trait: bool,
    pub role: Role,
    pub annotated: bool,
    pub coverage_only: bool,
    pub in_macro: bool,
    pub in_template: bool,
    pub is_exported: bool,
    /// The name of the innermost macro whose call is around it.
    pub host: String,
    pub type_site: TypeSite,
    pub skip: Option<SkipReason>,
}

/// The parts of a function, wherever it was found.
pub(super) struct FunctionParts<'a> {
    pub attrs: &'a [Attribute],
    pub range: Range<usize>,
    pub name_range: Range<usize>,
    pub signature: Option<&'a Signature>,
    /// The tokens between the attributes and the body.
    pub head: TokenStream,
    pub body: &'a Block,
}

pub(super) struct ItemFinder<'a> {
    pub source: &'a Source,
    pub context: &'a FileContext,
    exclusions: &'a ExcludingComments,
    pub scope: ItemContext,
    pub found: FileContents,
    keys: HashSet<FunctionKey>,
}

pub(super) fn find(
    ast: &syn::File,
    source: &Source,
    context: &FileContext,
    exclusions: &ExcludingComments,
) -> FileContents {
    let scope = ItemContext {
        module: context.module.clone(),
        path: context.module.clone(),
        folder: PathBuf::new(),
        owner: None,
        in_trait: false,
        role: context.role,
        annotated: false,
        coverage_only: false,
        in_macro: context.in_macro,
        in_template: false,
        is_exported: false,
        host: String::new(),
        type_site: TypeSite::Item,
        skip: context.skip.clone(),
    };
    let (found, keys) = (FileContents::default(), HashSet::new());
    let mut finder = ItemFinder { source, context, exclusions, scope, found, keys };
    finder.under(&ast.attrs, |finder| {
        finder.note_test_module();
        ast.items.iter().for_each(|item| finder.visit_item(item));
    });
    finder.found
}

impl ItemFinder<'_> {
    /// Runs `walk` in a scope of its own, with what `attrs` say; not at all if they remove the code.
    pub(super) fn under(&mut self, attrs: &[Attribute], walk: impl FnOnce(&mut Self)) {
        let presence = self.context.cfg.presence(attrs);
        if presence == Presence::Removed {
            return;
        }
        let outer = self.scope.clone();
        if presence == Presence::TestOnly || marks_test(attrs) {
            self.scope.role = Role::Test;
        }
        if asks_skip(attrs) || self.imported("skip") && has_attribute(attrs, &["skip"]) {
            self.scope.skip.get_or_insert(SkipReason::Attribute);
        }
        let is_instrument = |meta: &syn::Meta| {
            let path = || meta.path().segments.iter().map(|segment| &segment.ident);
            path().eq(["gbt", "instrument"]) || self.imported("instrument") && path().eq(["instrument"])
        };
        if any_meta(attrs, &is_instrument) {
            let coverage_only = any_meta(attrs, &|meta| is_instrument(meta) && !arguments(meta).is_empty());
            (self.scope.annotated, self.scope.coverage_only) = (true, coverage_only);
        }
        walk(self);
        self.scope = outer;
    }

    fn imported(&self, name: &str) -> bool {
        self.found.gbt_imports.contains(name) || self.found.gbt_imports.contains("*")
    }

    /// Leaves out the current item if a comment says so. Its head ends at `name`, and it ends at `end`.
    pub(super) fn apply_comments(&mut self, attrs: &[Attribute], start: usize, name: usize, end: usize) {
        let first = attrs.first().map_or(start, |attr| attr.pound_token.span.byte_range().start.min(start));
        if self.exclusions.cover_item(self.source.span(first..name), self.source.span(first..end)) {
            self.scope.skip.get_or_insert(SkipReason::Comment);
        }
    }

    pub(super) fn enter_name(&mut self, name: &str) {
        self.scope.path = format!("{}::{name}", self.scope.path);
    }

    pub(super) fn enter_module(&mut self, name: &str) {
        self.scope.module = format!("{}::{name}", self.scope.module);
        self.scope.path = self.scope.module.clone();
        self.note_test_module();
    }

    fn note_test_module(&mut self) {
        if self.scope.role == Role::Test {
            self.found.test_modules.push(self.scope.module.clone());
        }
    }

    /// Enters a module. If it is not `inline`, its file becomes a child.
    pub(super) fn declare_module(&mut self, name: &str, attrs: &[Attribute], inline: bool) {
        self.enter_module(name);
        let bare = name.trim_start_matches("r#").to_owned();
        match (self.context.cfg.path_attribute(attrs), inline) {
            (path, true) => self.scope.folder.push(path.unwrap_or(bare)),
            (Some(path), false) => self.add_child(ChildKind::AtPath(path)),
            (None, false) => self.add_child(ChildKind::Named(bare)),
        }
    }

    pub(super) fn add_child(&mut self, kind: ChildKind) {
        let ItemContext { module, folder, role, in_macro, skip, .. } = self.scope.clone();
        let context =
            FileContext { file: String::new(), module, cfg: self.context.cfg.clone(), role, in_macro, skip };
        self.found.children.push(ChildFile { kind, folder, context });
    }

    pub(super) fn enter_impl(&mut self, item: &syn::ItemImpl) {
        let self_type = match &*item.self_ty {
            syn::Type::Path(syn::TypePath { qself: None, path, .. })
                if let Some(last) = path.segments.last() =>
            {
                self.source.one_line(last.ident.span().byte_range())
            }
            other => self.source.one_line(range_of(other)),
        };
        let trait_path = item.trait_.as_ref().map(|(path, _)| path.clone());
        match trait_path.as_ref().and_then(|path| path.segments.last()) {
            Some(last) => {
                self.enter_name(&format!("<{self_type} as {}>", self.source.one_line(range_of(last))))
            }
            None => self.enter_name(&self_type),
        }
        self.scope.in_trait = trait_path.is_some();
        let self_type = Some((*item.self_ty).clone());
        self.scope.owner = Some(MethodOwner { self_type, trait_path, generics: item.generics.clone() });
    }

    fn parsed_function(
        &mut self,
        attrs: &[Attribute],
        vis: &Visibility,
        signature: &Signature,
        body: &Block,
    ) {
        let mut head = vis.to_token_stream();
        signature.to_tokens(&mut head);
        let range = range_of(&head).start..block_range(body).end;
        let name_range = signature.ident.span().byte_range();
        let parts = FunctionParts { attrs, range, name_range, signature: Some(signature), head, body };
        self.under(attrs, |finder| finder.function(parts));
    }

    fn parsed_initialiser(
        &mut self,
        attrs: &[Attribute],
        keyword: proc_macro2::Span,
        name: &syn::Ident,
        value: &syn::Expr,
    ) {
        let (start, name) = (keyword.byte_range().start, name.span().byte_range());
        self.under(attrs, |finder| finder.initialiser(attrs, start, name, value, CodeKind::Initialiser));
    }

    /// Records a function, and looks for items in its body. The caller has applied its attributes.
    pub(super) fn function(&mut self, parts: FunctionParts<'_>) {
        self.apply_comments(parts.attrs, parts.range.start, parts.name_range.end, parts.range.end);
        self.enter_name(self.source.slice(parts.name_range.clone()));
        let body = parts.body;
        let function = self.describe(parts);
        let is_too_deep = function.skip.is_some() && too_deep(|gauge| gauge.visit_block(body));
        self.found.functions.push(function);
        if !is_too_deep {
            self.visit_block(body);
        }
    }

    /// The function with these `parts`, whose name has been entered.
    pub(super) fn describe(&mut self, parts: FunctionParts<'_>) -> Function {
        let qualifiers: Vec<TokenTree> =
            parts.head.clone().into_iter().take_while(|token| token.to_string() != "fn").collect();
        let position = |word| qualifiers.iter().position(|token| super::template::is_word(token, word));
        let restricted = |at: usize| matches!(qualifiers.get(at + 1), Some(TokenTree::Group(_)));
        let skip = (self.scope.skip.clone())
            .or(has_attribute(parts.attrs, &["naked"]).then_some(SkipReason::Naked))
            .or(too_deep(|gauge| gauge.visit_block(parts.body)).then_some(SkipReason::TooDeep(MAX_DEPTH)));
        let tokens = token_hash(&parts);
        Function {
            key: self.new_key(tokens),
            kind: if position("const").is_some() { CodeKind::ConstFunction } else { CodeKind::Function },
            pieces: Vec::new(),
            name: self.scope.path.clone(),
            module: self.scope.module.clone(),
            range: parts.range,
            name_range: parts.name_range,
            attrs: parts.attrs.to_vec(),
            signature: parts.signature.cloned(),
            body: parts.body.clone(),
            owner: self.scope.owner.take(),
            public: std::mem::take(&mut self.scope.in_trait)
                || position("pub").is_some_and(|at| !restricted(at)),
            is_async: position("async").is_some(),
            role: self.scope.role,
            annotated: self.scope.annotated,
            coverage_only: self.scope.coverage_only,
            in_macro: self.scope.in_macro,
            in_template: self.scope.in_template,
            is_exported: self.scope.is_exported,
            skip,
            tokens,
        }
    }

    /// The key of the current function. It leaves out the crate, so that a file that two crates share counts once.
    fn new_key(&mut self, tokens: ContentHash) -> FunctionKey {
        let mut hasher = Hasher::new();
        hasher.text(&self.context.file).text(&self.scope.path[self.context.module.len()..]).word(tokens.0);
        while !self.keys.insert(FunctionKey(hasher.finish())) {
            hasher.word(0);
        }
        FunctionKey(hasher.finish())
    }

    fn note_imports(&mut self, tree: &syn::UseTree) {
        match tree {
            syn::UseTree::Name(name) => _ = self.found.gbt_imports.insert(name.ident.to_string()),
            syn::UseTree::Glob(_) => _ = self.found.gbt_imports.insert("*".to_owned()),
            syn::UseTree::Group(group) => group.items.iter().for_each(|tree| self.note_imports(tree)),
            syn::UseTree::Path(_) | syn::UseTree::Rename(_) => {}
        }
    }
}

fn token_hash(parts: &FunctionParts<'_>) -> ContentHash {
    let mut hasher = Hasher::new();
    for attr in parts.attrs.iter().filter(|attr| !attr.path().is_ident("doc")) {
        hash_tokens(attr.meta.to_token_stream(), &mut hasher);
    }
    hash_tokens(parts.head.clone(), &mut hasher);
    hash_tokens(parts.body.to_token_stream(), &mut hasher);
    ContentHash(hasher.finish())
}

impl<'ast> Visit<'ast> for ItemFinder<'_> {
    fn visit_item_fn(&mut self, item: &'ast syn::ItemFn) {
        self.parsed_function(&item.attrs, &item.vis, &item.sig, &item.block);
    }

    fn visit_impl_item_fn(&mut self, item: &'ast syn::ImplItemFn) {
        self.parsed_function(&item.attrs, &item.vis, &item.sig, &item.block);
    }

    fn visit_trait_item_fn(&mut self, item: &'ast syn::TraitItemFn) {
        if let Some(body) = &item.default {
            self.parsed_function(&item.attrs, &Visibility::Inherited, &item.sig, body);
        }
    }

    fn visit_item_impl(&mut self, item: &'ast syn::ItemImpl) {
        self.under(&item.attrs, |finder| {
            let (keyword, body) =
                (item.impl_token.span.byte_range(), item.brace_token.span.join().byte_range());
            finder.apply_comments(&item.attrs, keyword.start, keyword.end, body.end);
            finder.note_hand_written_state(item);
            finder.enter_impl(item);
            item.items.iter().for_each(|member| finder.visit_impl_item(member));
        });
    }

    fn visit_item_struct(&mut self, item: &'ast syn::ItemStruct) {
        self.parsed_type(&item.attrs, (&item.vis, item.struct_token.span, &item.ident), item.fields.iter());
    }

    fn visit_item_enum(&mut self, item: &'ast syn::ItemEnum) {
        let fields = item.variants.iter().flat_map(|variant| &variant.fields);
        self.parsed_type(&item.attrs, (&item.vis, item.enum_token.span, &item.ident), fields);
    }

    fn visit_item_trait(&mut self, item: &'ast syn::ItemTrait) {
        self.under(&item.attrs, |finder| {
            let (name, body) = (item.ident.span().byte_range(), item.brace_token.span.join().byte_range());
            finder.apply_comments(&item.attrs, name.start, name.end, body.end);
            finder.enter_name(finder.source.slice(name));
            let trait_path = Some(item.ident.clone().into());
            finder.scope.owner =
                Some(MethodOwner { self_type: None, trait_path, generics: item.generics.clone() });
            finder.scope.in_trait = true;
            item.items.iter().for_each(|member| finder.visit_trait_item(member));
        });
    }

    fn visit_item_mod(&mut self, item: &'ast syn::ItemMod) {
        self.under(&item.attrs, |finder| {
            let name = item.ident.span().byte_range();
            let end =
                item.content.as_ref().map_or(name.end, |(braces, _)| braces.span.join().byte_range().end);
            finder.apply_comments(&item.attrs, name.start, name.end, end);
            finder.declare_module(finder.source.slice(name), &item.attrs, item.content.is_some());
            item.content.iter().flat_map(|(_, items)| items).for_each(|inner| finder.visit_item(inner));
        });
    }

    fn visit_item_use(&mut self, item: &'ast syn::ItemUse) {
        if let syn::UseTree::Path(path) = &item.tree
            && path.ident == "gbt"
        {
            self.note_imports(&path.tree);
        }
    }

    fn visit_item_const(&mut self, item: &'ast syn::ItemConst) {
        self.parsed_initialiser(&item.attrs, item.const_token.span, &item.ident, &item.expr);
    }

    fn visit_item_static(&mut self, item: &'ast syn::ItemStatic) {
        self.parsed_initialiser(&item.attrs, item.static_token.span, &item.ident, &item.expr);
    }

    fn visit_impl_item_const(&mut self, item: &'ast syn::ImplItemConst) {
        self.parsed_initialiser(&item.attrs, item.const_token.span, &item.ident, &item.expr);
    }

    fn visit_trait_item_const(&mut self, item: &'ast syn::TraitItemConst) {
        if let Some((_, value)) = &item.default {
            self.parsed_initialiser(&item.attrs, item.const_token.span, &item.ident, value);
        }
    }

    fn visit_item_macro(&mut self, item: &'ast syn::ItemMacro) {
        self.under(&item.attrs, |finder| match &item.ident {
            Some(name) => {
                let range = range_of(&item.mac.path).start..item.mac.delimiter.span().join().byte_range().end;
                finder.macro_definition(&item.attrs, range, name, item.mac.tokens.clone());
            }
            None => finder.item_macro(&item.attrs, &item.mac),
        });
    }

    fn visit_impl_item_macro(&mut self, item: &'ast syn::ImplItemMacro) {
        self.under(&item.attrs, |finder| finder.item_macro(&item.attrs, &item.mac));
    }

    fn visit_trait_item_macro(&mut self, item: &'ast syn::TraitItemMacro) {
        self.under(&item.attrs, |finder| finder.item_macro(&item.attrs, &item.mac));
    }

    fn visit_stmt_macro(&mut self, call: &'ast syn::StmtMacro) {
        self.under(&call.attrs, |finder| finder.inner_macro(&call.mac));
    }

    fn visit_expr_macro(&mut self, call: &'ast syn::ExprMacro) {
        self.under(&[], |finder| finder.inner_macro(&call.mac));
    }

    fn visit_local(&mut self, local: &'ast syn::Local) {
        if self.context.cfg.is_live(&local.attrs) {
            visit::visit_local(self, local);
        }
    }

    fn visit_arm(&mut self, arm: &'ast syn::Arm) {
        if self.context.cfg.is_live(&arm.attrs) {
            self.visit_expr(&arm.body);
        }
    }

    fn visit_expr(&mut self, expr: &'ast syn::Expr) {
        match expr_attributes(expr) {
            [] => visit::visit_expr(self, expr),
            attrs => self.under(attrs, |finder| visit::visit_expr(finder, expr)),
        }
    }

    fn visit_attribute(&mut self, _: &'ast Attribute) {}
}
