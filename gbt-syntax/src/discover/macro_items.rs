//! Finding functions, types and modules among the tokens of `macro_rules!` bodies and item macros.
//!
//! The tokens as a whole need not parse. They are cut after each `;` and each pair of braces, and what stands
//! before the cut, the head, says what kind of item it may be.

use super::finder::{ChildKind, FunctionParts, ItemFinder};
use super::template::{fill, is_punct, is_word, repeater, trees};
use super::{MethodOwner, Role, TypeSite};
use gbt_model::{SkipReason, Skipped};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use std::ops::Range;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Block};

/// Macros that turn their input into text or tokens, and never compile it.
const QUOTING: [&str; 6] =
    ["stringify", "quote", "quote_spanned", "parse_quote", "parse_quote_spanned", "concat"];

impl ItemFinder<'_> {
    pub(super) fn macro_definition(&mut self, name: &str, rules: TokenStream) {
        self.found.own_macros.insert(name.to_owned());
        self.scope.in_macro = true;
        self.scope.type_site = TypeSite::Template(name.to_owned());
        self.enter_name(&format!("{name}!"));
        let rules: Vec<_> = rules.into_iter().collect();
        for pair in rules.windows(2) {
            if let [arrow, TokenTree::Group(body)] = pair
                && is_punct(arrow, '>')
            {
                self.scan(&trees(body));
            }
        }
    }

    pub(super) fn macro_call(&mut self, mac: &syn::Macro) {
        match crate::macros::included_path(mac) {
            Some(path) => self.add_child(ChildKind::Included(path)),
            None => {
                self.scope.in_macro = true;
                let name = mac.path.segments.last().map(|segment| segment.ident.to_string());
                self.scope.type_site = TypeSite::Argument(name.unwrap_or_default());
                self.scan(&mac.tokens.clone().into_iter().collect::<Vec<_>>());
            }
        }
    }

    fn scan(&mut self, tokens: &[TokenTree]) {
        let is_braces = |token: &TokenTree| matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
        let mut branch_taken = false;
        for item in tokens.split_inclusive(|token| is_braces(token) || is_punct(token, ';')) {
            let (attrs, item) = split_attributes(item);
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
        if self.scan_function(attrs, head, body) {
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
                self.macro_definition(&name.to_string(), body.stream());
            }
            (_, Some(body)) if !ends_in_quoting_macro(head) => self.scan(&trees(body)),
            _ => {}
        }
    }

    /// Looks inside the repetitions and macro calls of a head.
    fn scan_groups(&mut self, head: &[TokenTree]) {
        for (at, token) in head.iter().enumerate() {
            if let TokenTree::Group(group) = token
                && !ends_in_quoting_macro(&head[..at])
            {
                self.scan(&trees(group));
            }
        }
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
        let mut names: Vec<_> =
            (0..head.len()).filter_map(|at| Some((at, name_after(head, at, "fn")?))).collect();
        let Some((keyword, name_range)) = names.pop() else { return false };
        // A function that another follows within one head has a metavariable for a body.
        names.into_iter().for_each(|(_, name)| self.note_unparsed(name));
        let start = qualifiers_start(head, keyword);
        self.scan_groups(&head[..start]);
        let parsed = body.and_then(|body| function_body.parse2(fill(&[body.clone().into()])).ok());
        match parsed {
            Some((inner, body)) => {
                let is_visibility =
                    |token: &&TokenTree| is_word(token, "pub") || matches!(token, TokenTree::Group(_));
                let signature = syn::parse2(fill(
                    &head[start + head[start..].iter().take_while(is_visibility).count()..],
                ));
                self.function(FunctionParts {
                    attrs: &[attrs, &inner].concat(),
                    range: head[start].span().byte_range().start..crate::block_range(&body).end,
                    name_range,
                    signature: signature.ok().as_ref(),
                    head: head[start..].iter().cloned().collect(),
                    body: &body,
                });
            }
            None if head.last().is_some_and(|last| is_punct(last, ';')) && body.is_none() => {}
            None => self.note_unparsed(name_range),
        }
        true
    }

    fn note_unparsed(&mut self, name: Range<usize>) {
        if self.scope.role == Role::Product {
            self.found.unparsed.push(Skipped {
                file: self.context.file.clone(),
                name: format!("{}::{}", self.scope.path, self.source.slice(name.clone())),
                span: self.source.span(name),
                reason: self.scope.skip.clone().unwrap_or(SkipReason::InMacro),
            });
        }
    }
}

fn function_body(input: ParseStream<'_>) -> syn::Result<(Vec<Attribute>, Block)> {
    let content;
    let brace_token = syn::braced!(content in input);
    let attrs = content.call(Attribute::parse_inner)?;
    Ok((attrs, Block { brace_token, stmts: content.call(Block::parse_within)? }))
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

fn ends_in_quoting_macro(head: &[TokenTree]) -> bool {
    matches!(head, [.., name, bang] if is_punct(bang, '!') && QUOTING.iter().any(|quoting| is_word(name, quoting)))
}
