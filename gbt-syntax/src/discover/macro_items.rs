//! Finding functions, types and modules among the tokens of `macro_rules!` bodies and item macros.
//!
//! The tokens as a whole need not parse. They are cut after each `;` and each pair of braces, and what stands
//! before the cut, the head, says what kind of item it may be.

use super::finder::{ChildKind, FunctionParts, ItemFinder};
use super::loose::initialiser_name;
use super::template::{fill, is_punct, is_word, repeater, trees};
use super::{MethodOwner, Role, TypeSite, is_stand_in_call, lenient_statements};
use crate::pieces::holds_no_code;
use crate::{called_name, has_attribute, is_well_known, mentions};
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use std::ops::Range;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Block};

impl ItemFinder<'_> {
    pub(super) fn macro_definition(
        &mut self,
        attrs: &[Attribute],
        range: Range<usize>,
        name: &Ident,
        rules: TokenStream,
    ) {
        self.found.own_macros.insert(name.to_string());
        (self.scope.in_macro, self.scope.in_template) = (true, true);
        self.scope.is_exported |= has_attribute(attrs, &["macro_export"]);
        self.scope.type_site = TypeSite::Template(name.to_string());
        self.enter_name(&format!("{name}!"));
        let rules: Vec<_> = rules.into_iter().collect();
        let templates = Vec::from_iter(rules.windows(2).filter_map(|pair| match pair {
            [arrow, TokenTree::Group(body)] if is_punct(arrow, '>') => Some(body),
            _ => None,
        }));
        self.apply_comments(attrs, range.start, name.span().byte_range().end, range.end);
        self.loose_templates(attrs, range, name.span().byte_range(), &templates);
        templates.into_iter().for_each(|body| self.scan(&trees(body)));
    }

    pub(super) fn item_macro(&mut self, attrs: &[Attribute], mac: &syn::Macro) {
        if let Some(path) = crate::macros::included_path(mac) {
            return self.add_child(ChildKind::Included(path));
        }
        if !is_stand_in_call(mac) {
            self.loose_call(attrs, mac);
        }
        self.scan_call(mac);
    }

    /// Looks for items in a call that stands in code. Where the options are not known, nothing is compiled twice, and
    /// nobody could tell whether a macro quotes them.
    pub(super) fn inner_macro(&mut self, mac: &syn::Macro) {
        let may_open = self.context.cfg.is_set("test").is_some() || is_well_known(mac);
        if may_open && self.scope.role == Role::Product && mentions(&mac.tokens, &["fn", "static", "const"]) {
            self.scan_call(mac);
        }
    }

    fn scan_call(&mut self, mac: &syn::Macro) {
        self.scope.in_macro = true;
        if !is_stand_in_call(mac) {
            self.scope.host = called_name(mac);
            self.scope.type_site = TypeSite::Argument(called_name(mac));
        }
        if !holds_no_code(&called_name(mac)) {
            self.scan(&Vec::from_iter(mac.tokens.clone()));
        }
    }

    fn scan(&mut self, tokens: &[TokenTree]) {
        let is_braces = |token: &TokenTree| matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
        let (mut branch_taken, mut rest) = (false, tokens);
        while !rest.is_empty() {
            let cut = |ends: &dyn Fn(&TokenTree) -> bool| {
                rest.iter().position(ends).map_or(rest.len(), |at| at + 1)
            };
            let mut length = cut(&|token| is_braces(token) || is_punct(token, ';'));
            let (mut attrs, mut item) = split_attributes(&rest[..length]);
            // The value of a static can go on after braces.
            if initialiser_name(&item).is_some() {
                length = cut(&|token| is_punct(token, ';'));
                (attrs, item) = split_attributes(&rest[..length]);
            }
            rest = &rest[length..];
            // The branches of `cfg_if!`: `if #[cfg(…)] {…} else {…}`.
            let is_else = item.first().is_some_and(|first| is_word(first, "else"));
            if is_else && branch_taken {
                continue;
            }
            branch_taken = item.iter().take(2).any(|token| is_word(token, "if"))
                && self.context.cfg.surely_holds(&attrs);
            self.under(&attrs, |finder| finder.scan_item(&attrs, &item));
        }
    }

    fn scan_item(&mut self, attrs: &[Attribute], item: &[TokenTree]) {
        let (head, body) = match item {
            [head @ .., TokenTree::Group(body)] if body.delimiter() == Delimiter::Brace => (head, Some(body)),
            _ => (item, None),
        };
        if self.scan_initialiser(attrs, item) || self.scan_function(attrs, head, body) {
            return;
        }
        self.scan_type(attrs, head);
        self.scan_groups(head);
        let named = |keyword| (0..head.len()).find_map(|at| name_after(head, at, keyword));
        if let Some(name) = named("mod") {
            self.declare_module(self.source.slice(name), attrs, body.is_some());
        } else if let Some(name) = named("trait") {
            self.enter_name(self.source.slice(name));
            (self.scope.owner, self.scope.in_trait) = (Some(MethodOwner::default()), true);
        } else if let Some(at) = head.iter().position(|token| is_word(token, "impl")) {
            self.scan_impl_head(&head[at..]);
        }
        match (head, body) {
            ([.., rules, _, TokenTree::Ident(name)], Some(body)) if is_word(rules, "macro_rules") => {
                let range = rules.span().byte_range().start..body.span().byte_range().end;
                self.macro_definition(attrs, range, name, body.stream());
            }
            (_, Some(body)) => self.scan_group(head, body),
            _ => {}
        }
    }

    /// Looks inside the repetitions and macro calls of a head.
    fn scan_groups(&mut self, head: &[TokenTree]) {
        for (at, token) in head.iter().enumerate() {
            if let TokenTree::Group(group) = token {
                self.under(&[], |finder| finder.scan_group(&head[..at], group));
            }
        }
    }

    /// Looks inside a `group`, which may belong to a macro whose name the tokens `before` it end in.
    fn scan_group(&mut self, before: &[TokenTree], group: &Group) {
        if let [.., TokenTree::Ident(name), bang] = before
            && is_punct(bang, '!')
        {
            if holds_no_code(&name.to_string()) {
                return;
            }
            self.scope.host = name.to_string();
        }
        self.scan(&trees(group));
    }

    fn scan_impl_head(&mut self, head: &[TokenTree]) {
        let mut tokens = fill(head);
        tokens.extend([TokenTree::from(Group::new(Delimiter::Brace, TokenStream::new()))]);
        match syn::parse2(tokens) {
            Ok(item) => self.enter_impl(&item),
            Err(_) => {
                self.scope.owner = Some(MethodOwner::default());
                self.scope.in_trait = head.iter().any(|token| is_word(token, "for"));
            }
        }
    }

    /// Records the function that `head` starts, and says whether there was one.
    fn scan_function(&mut self, attrs: &[Attribute], head: &[TokenTree], body: Option<&Group>) -> bool {
        // A function that another follows within one head has a metavariable for a body, and the calls hold its code.
        let Some((keyword, name_range)) =
            (0..head.len()).rev().find_map(|at| Some((at, name_after(head, at, "fn")?)))
        else {
            return false;
        };
        let start = qualifiers_start(head, keyword);
        self.scan_groups(&head[..start]);
        if let Some((inner, body)) =
            body.and_then(|body| function_body.parse2(fill(&[body.clone().into()])).ok())
        {
            let is_visibility =
                |token: &&TokenTree| is_word(token, "pub") || matches!(token, TokenTree::Group(_));
            let signature =
                syn::parse2(fill(&head[start + head[start..].iter().take_while(is_visibility).count()..]));
            self.function(FunctionParts {
                attrs: &[attrs, &inner].concat(),
                range: head[start].span().byte_range().start..crate::block_range(&body).end,
                name_range,
                signature: signature.ok().as_ref(),
                head: head[start..].iter().cloned().collect(),
                body: &body,
            });
        }
        true
    }
}

fn function_body(input: ParseStream<'_>) -> syn::Result<(Vec<Attribute>, Block)> {
    let content;
    let brace_token = syn::braced!(content in input);
    let attrs = content.call(Attribute::parse_inner)?;
    Ok((attrs, Block { brace_token, stmts: content.call(lenient_statements)? }))
}

/// The outer attributes among the tokens of `item` that can be parsed, and the tokens that are not attributes.
fn split_attributes(item: &[TokenTree]) -> (Vec<Attribute>, Vec<TokenTree>) {
    let (mut attrs, mut others) = (Vec::new(), Vec::new());
    let mut rest = item;
    while let [first, after @ ..] = rest {
        rest = after;
        match after {
            [TokenTree::Group(group), ..]
                if is_punct(first, '#') && group.delimiter() == Delimiter::Bracket =>
            {
                attrs.extend(
                    Attribute::parse_outer
                        .parse2(fill(&[first.clone(), after[0].clone()]))
                        .unwrap_or_default(),
                );
                rest = &after[1..];
            }
            // The operator of a repetition must not be taken for the start of the next item.
            [TokenTree::Group(_), tail @ ..]
                if is_punct(first, '$')
                    && let Some(length) = repeater(tail) =>
            {
                others.extend([first].into_iter().chain(&after[..=length]).cloned());
                rest = &tail[length..];
            }
            _ => others.push(first.clone()),
        }
    }
    (attrs, others)
}

/// The bytes of the name or `$name` that follows, if `keyword` stands at `at`.
fn name_after(head: &[TokenTree], at: usize, keyword: &str) -> Option<Range<usize>> {
    if !is_word(&head[at], keyword) || at > 0 && is_punct(&head[at - 1], '$') {
        return None;
    }
    match &head[at + 1..] {
        [TokenTree::Ident(name), ..] => Some(name.span().byte_range()),
        [dollar, TokenTree::Ident(name), ..] if is_punct(dollar, '$') => {
            Some(dollar.span().byte_range().start..name.span().byte_range().end)
        }
        // A name that `paste!` puts together.
        [TokenTree::Group(name), ..] if name.delimiter() == Delimiter::Bracket => {
            Some(name.span().byte_range())
        }
        _ => None,
    }
}

/// Where the visibility and qualifiers before the `fn` at `keyword` start.
fn qualifiers_start(head: &[TokenTree], keyword: usize) -> usize {
    let is_qualifier = |at: &usize| match &head[*at] {
        TokenTree::Ident(word) => {
            ["pub", "const", "async", "unsafe", "extern"].iter().any(|known| word == known)
        }
        TokenTree::Literal(_) => true,
        TokenTree::Group(_) => *at > 0 && is_word(&head[at - 1], "pub"),
        TokenTree::Punct(_) => false,
    };
    (0..keyword).rev().take_while(is_qualifier).last().unwrap_or(keyword)
}
