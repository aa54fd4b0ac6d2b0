//! Questions about a whole [`Program`]. Each errs towards yes where a macro, or a file that does not parse, could
//! hide the answer.

use crate::mentions::{self, Mention, ends_in_macro};
use crate::syntax::{is_standard_crate, last_name};
use crate::{Def, Namespace, Program, effects};
use gbt_syntax::{Cfg, Function, Presence, Role, SourceFile, is_punct, is_word, marks_test};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::visit::{self, Visit};

impl Program {
    /// Whether it may implement the trait of another crate that is called `name`, under any `cfg`.
    pub fn may_implement(&self, name: &str) -> bool {
        let has_name = |text: &str| mentions::words(text).any(|word| word == name);
        if self.unparsed_texts.iter().any(|text| has_name(text)) {
            return true;
        }
        // However an import renames the trait, some file spells it out.
        self.files.iter().any(|file| has_name(file.source.text()))
            && self.files.iter().any(|file| {
                let mut search = ImplSearch { program: self, file, name, found: false };
                search.visit_file(&file.ast);
                search.found
            })
    }

    /// Whether it, or an example in its documentation, may use something that processes share.
    pub fn may_share(&self) -> bool {
        let has_sign = |file: &&SourceFile| mentions::words(file.source.text()).any(effects::may_be_shared);
        self.unparsed_texts.iter().any(|text| effects::text_may_share(text))
            || self.files.iter().filter(has_sign).any(|file| {
                let (tokens, mut found) = (file.ast.to_token_stream(), false);
                mentions::strings(tokens.clone(), &mut |text, is_documentation| {
                    found |= is_documentation && effects::text_may_share(&text);
                });
                // Whatever an import renames, the import itself spells out. So only paths with a sign are resolved.
                mentions::scan(tokens, &mut |mention, site| match mention {
                    Mention::Path(path) if !found && effects::is_shared(&path) => {
                        found = site.in_macro || !self.is_own(file, site.near.byte_range().start, &path);
                    }
                    Mention::Method(name) => found |= effects::is_shared(&[name]),
                    _ => {}
                });
                found
            })
    }

    /// Whether `path`, at `offset` in `file`, surely names one of the crate's own items.
    fn is_own(&self, file: &SourceFile, offset: usize, path: &[String]) -> bool {
        if is_standard_crate(&path[0]) {
            return false;
        }
        let Some(module) = self.items().module_at(&file.context.file, offset) else { return false };
        let meanings = Namespace::ALL.map(|space| self.items().resolve_mention(module, path, space));
        meanings.iter().flatten().any(|def| !matches!(def, Def::External(_) | Def::Alias(_) | Def::Opaque(_)))
    }

    /// Whether its code, other than tests and their modules, would be the same under `other`.
    pub fn is_same_under(&self, other: &Cfg) -> bool {
        let own = &self.compilation.cfg;
        if own == other {
            return true;
        }
        let (test_modules, qualifiers) = Default::default();
        let mut search = CfgSearch { cfgs: [own, other], differs: false, test_modules, qualifiers };
        for file in self.files.iter().filter(|file| file.context.role == Role::Product) {
            file.ast.attrs.iter().for_each(|attr| search.scan(attr.to_token_stream()));
            search.items(&file.ast.items);
        }
        // A module of tests hides another crate of its name, and a module that a glob brings.
        !search.differs
            && search.test_modules.is_disjoint(&search.qualifiers)
            && own.is_set("debug_assertions") == other.is_set("debug_assertions")
            && !self.tests_add_methods()
    }

    /// Whether test code gives a method to a type of other code. That comes before a trait's of the same name.
    fn tests_add_methods(&self) -> bool {
        let is_inherent =
            |function: &Function| function.owner.as_ref().is_some_and(|owner| owner.trait_path.is_none());
        let mut functions = self.files.iter().flat_map(|file| &file.functions);
        // Most crates have no such method, and are spared the index.
        if !functions.any(|function| function.role == Role::Test && is_inherent(function)) {
            return false;
        }
        let items = self.items();
        items.impls().filter(|block| block.is_test && block.implements.is_none()).any(|block| {
            let syn::Type::Path(ty) = &block.ty else { return false };
            let of = items.resolve(block.scope.module, &ty.path, Namespace::Type);
            !matches!(of, Some(Def::Adt(adt)) if items[items[adt].scope.module].is_test)
        })
    }
}

struct ImplSearch<'a> {
    program: &'a Program,
    file: &'a SourceFile,
    name: &'a str,
    found: bool,
}

impl Visit<'_> for ImplSearch<'_> {
    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        if let Some((path, _)) = &block.trait_ {
            let (items, offset) = (self.program.items(), block.impl_token.span.byte_range().start);
            let module = items.module_at(&self.file.context.file, offset);
            self.found |= match module.and_then(|module| items.resolve(module, path, Namespace::Type)) {
                Some(Def::Trait(..)) => false,
                Some(Def::External(full)) => full.last().is_some_and(|last| last == self.name),
                _ => last_name(path) == self.name,
            };
        }
        visit::visit_item_impl(self, block);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.found |= gbt_syntax::mentions(&call.tokens, &[self.name]);
    }
}

/// Looks for a predicate on which two sets of options disagree.
struct CfgSearch<'a> {
    cfgs: [&'a Cfg; 2],
    differs: bool,
    test_modules: BTreeSet<String>,
    /// The names before a `::` outside those modules.
    qualifiers: BTreeSet<String>,
}

impl CfgSearch<'_> {
    fn items(&mut self, items: &[syn::Item]) {
        for item in items {
            match item {
                _ if self.differs => return,
                syn::Item::Fn(function) if marks_test(&function.attrs) => {}
                // A module that takes the place of another is noticed by the predicate of that other.
                syn::Item::Mod(module) if self.cfgs[0].presence(&module.attrs) == Presence::TestOnly => {
                    self.differs |= self.cfgs[1].is_live(&module.attrs);
                    self.test_modules.insert(module.ident.to_string());
                }
                syn::Item::Mod(module) => {
                    module.attrs.iter().for_each(|attr| self.scan(attr.to_token_stream()));
                    module.content.iter().for_each(|(_, inner)| self.items(inner));
                }
                _ => self.scan(item.to_token_stream()),
            }
        }
    }

    fn scan(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        for (at, token) in tokens.iter().enumerate() {
            if let [TokenTree::Ident(name), first, second, ..] = &tokens[at..]
                && is_punct(first, ':')
                && is_punct(second, ':')
            {
                self.qualifiers.insert(name.to_string());
            }
            let TokenTree::Group(group) = token else { continue };
            let name =
                tokens[..at].iter().rfind(|token| !is_punct(token, '!') || !ends_in_macro(&tokens[..at]));
            if name.is_some_and(|name| is_word(name, "cfg") || is_word(name, "cfg_attr")) {
                let predicate = group.stream().into_iter().take_while(|token| !is_punct(token, ','));
                self.differs |= match syn::parse2(predicate.collect()) {
                    Ok(predicate) => self.cfgs[0].value_of(&predicate) != self.cfgs[1].value_of(&predicate),
                    Err(_) => true,
                };
            }
            self.scan(group.stream());
        }
    }
}
