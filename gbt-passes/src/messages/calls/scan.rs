//! Finds, among the tokens of a file, the calls that may be worth watching, and the edits that watch each.

use super::adapters::Signature;
use crate::messages::names::{FileScope, KnownItem};
use crate::messages::tokens::{is, is_separator, last_two};
use gbt_model::messages::CALL_PREFIX;
use gbt_syntax::body::awaited_arms;
use gbt_syntax::expr_range;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use std::collections::BTreeSet;
use std::ops::Range;
use syn::parse::Parser;
use syn::{Expr, Token, punctuated::Punctuated};

/// The macros that make text or tokens of what they are given.
const QUOTING: &[&str] = &["stringify", "quote", "quote_spanned", "parse_quote", "parse_quote_spanned"];

/// One thing that is watched, or left alone, as a whole.
pub(super) struct Candidate {
    pub range: Range<usize>,
    /// The method that it may call.
    pub method: Option<Signature>,
    pub changes: Vec<Change>,
}

pub(super) enum Change {
    Replace(Range<usize>, String),
    Insert(usize, String),
    /// An argument of this function of the runtime's.
    Pass(Range<usize>, &'static str),
    /// Text after the token here, inside all that other passes put around it.
    Append(Range<usize>, String),
}

/// What a file holds.
#[derive(Default)]
pub(super) struct FileScan {
    pub candidates: Vec<Candidate>,
    /// The bytes inside the braces of each module.
    pub modules: Vec<Range<usize>>,
    /// Whether a candidate stands in a macro's definition, so that any module may come to hold it.
    pub has_templates: bool,
}

struct Scanner<'a> {
    scope: FileScope<'a>,
    methods: &'a BTreeSet<Signature>,
    found: FileScan,
}

/// The calls in the file of `scope` that may be of one of `methods`, or of tokio's functions and macros.
pub(super) fn scan(scope: FileScope<'_>, methods: &BTreeSet<Signature>) -> FileScan {
    let mut scanner = Scanner { scope, methods, found: FileScan::default() };
    scanner.scan(scope.file.source.tokens().unwrap_or_default());
    scanner.found
}

fn range_of(token: &TokenTree) -> Range<usize> {
    token.span().byte_range()
}

fn inside(group: &Group) -> Range<usize> {
    group.span_open().byte_range().end..group.span_close().byte_range().start
}

/// The bytes of each argument in `group`, unless a macro's fragments keep it from being read.
fn arguments(group: &Group) -> Option<Vec<Range<usize>>> {
    let parsed = Punctuated::<Expr, Token![,]>::parse_terminated.parse2(group.stream()).ok()?;
    Some(parsed.iter().map(expr_range).collect())
}

/// Whether `future` is a reference to a value that would not live long enough as the argument of a call.
fn borrows_temporary(future: &Expr) -> bool {
    matches!(future, Expr::Reference(borrow) if !matches!(*borrow.expr, Expr::Path(_) | Expr::Field(_) | Expr::Unary(_) | Expr::Index(_)))
}

/// `tokens` without a turbofish at their end.
fn before_turbofish(tokens: &[TokenTree]) -> &[TokenTree] {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().rev() {
        let is_arrow = index > 0 && is(&tokens[index - 1], &["-"]);
        depth += i32::from(is(token, &[">"]) && !is_arrow) - i32::from(is(token, &["<"]));
        if depth <= 0 {
            let has_one = is(token, &["<"]) && is_separator(last_two(&tokens[..index]));
            return if has_one && depth == 0 { &tokens[..index - 2] } else { tokens };
        }
    }
    tokens
}

/// The path that `tokens` end in, and the tokens before it.
fn last_path(tokens: &[TokenTree]) -> Option<(syn::Path, &[TokenTree])> {
    let mut start = tokens.len().checked_sub(1)?;
    while is_separator(last_two(&tokens[..start])) {
        start -= 2;
        match start.checked_sub(1).filter(|name| matches!(tokens[*name], TokenTree::Ident(_))) {
            Some(name) => start = name,
            None => break,
        }
    }
    Some((syn::parse2(tokens[start..].iter().cloned().collect()).ok()?, &tokens[..start]))
}

impl Scanner<'_> {
    fn scan(&mut self, tokens: TokenStream) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            let before = &tokens[..index];
            match (token, before) {
                (TokenTree::Group(group), _) => self.group(group, before, &tokens[index + 1..]),
                (_, [.., base, dot]) if is(token, &["await"]) && is(dot, &["."]) => {
                    let last = if let TokenTree::Group(group) = base {
                        group.span_close().byte_range()
                    } else {
                        range_of(base)
                    };
                    self.method(
                        ("await".into(), 0),
                        last.clone(),
                        Change::Append(last, format!(".{CALL_PREFIX}await()")),
                    );
                }
                _ => {}
            }
        }
    }

    fn group(&mut self, group: &Group, before: &[TokenTree], after: &[TokenTree]) {
        let count = self.found.candidates.len();
        match before {
            [.., sign] | [.., sign, TokenTree::Punct(_)] if is(sign, &["#"]) => return,
            [.., name, bang] if is(bang, &["!"]) && is(name, QUOTING) => return,
            [earlier @ .., keyword, _, _] if is(keyword, &["macro_rules"]) => {
                // Its expansions in other crates would lack the adapters.
                let is_attribute = |token: &&TokenTree| {
                    is(token, &["#"])
                        || matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket)
                };
                if !earlier
                    .iter()
                    .rev()
                    .take_while(is_attribute)
                    .any(|token| token.to_string().contains("macro_export"))
                {
                    self.scan(group.stream());
                    self.found.has_templates |= self.found.candidates.len() > count;
                }
                return;
            }
            [.., keyword, _] if is(keyword, &["mod"]) && group.delimiter() == Delimiter::Brace => {
                self.found.modules.push(inside(group))
            }
            [path @ .., bang] if is(bang, &["!"]) => self.macro_call(path, group),
            _ if group.delimiter() == Delimiter::Parenthesis => {
                self.call(before_turbofish(before), group, after)
            }
            _ => {}
        }
        self.scan(group.stream());
    }

    fn method(&mut self, method: Signature, range: Range<usize>, change: Change) {
        if self.methods.contains(&method) {
            self.found.candidates.push(Candidate { range, method: Some(method), changes: vec![change] });
        }
    }

    fn add(&mut self, range: Range<usize>, changes: impl IntoIterator<Item = Change>) {
        self.found.candidates.push(Candidate { range, method: None, changes: changes.into_iter().collect() });
    }

    fn call(&mut self, callee: &[TokenTree], group: &Group, after: &[TokenTree]) {
        if let [earlier @ .., dot, name @ TokenTree::Ident(_)] = callee
            && is(dot, &["."])
            && !earlier.last().is_some_and(|last| is(last, &["."]))
        {
            let word = name.to_string();
            if self.methods.range((word.clone(), 0)..=(word.clone(), usize::MAX)).next().is_some() {
                let commas = || {
                    group
                        .stream()
                        .into_iter()
                        .collect::<Vec<_>>()
                        .split(|token| is(token, &[","]))
                        .filter(|part| !part.is_empty())
                        .count()
                };
                let count = arguments(group).map_or_else(commas, |arguments| arguments.len());
                self.method(
                    (word, count),
                    range_of(name),
                    Change::Replace(range_of(name), format!("{CALL_PREFIX}{name}")),
                );
            }
            return;
        }
        let Some((path, earlier)) = last_path(callee) else { return };
        if earlier.last().is_some_and(|last| is(last, &["fn", "$"])) {
            return;
        }
        let call = range_of(&callee[earlier.len()]).start..group.span().byte_range().end;
        let argument =
            |index: usize, function| Some(Change::Pass(arguments(group)?.get(index)?.clone(), function));
        match self.scope.resolve(&path) {
            Some(KnownItem::Task { is_blocking }) => {
                let work = Change::Pass(inside(group), if is_blocking { "job" } else { "task" });
                self.add(call.clone(), [Change::Pass(call, "spawned"), work]);
            }
            Some(KnownItem::Channel { is_tokio: true, .. }) => {
                self.add(call.clone(), [Change::Pass(call, "opened")])
            }
            Some(KnownItem::Delay(function)) => {
                let is_awaited = after.get(1).is_some_and(|next| is(next, &["await"]));
                let limited = is_awaited.then(|| argument(1, "awaited")).flatten();
                self.add(call, argument(0, function).into_iter().chain(limited));
            }
            _ => {}
        }
    }

    fn macro_call(&mut self, path: &[TokenTree], group: &Group) {
        let futures = match last_path(path).and_then(|(path, _)| self.scope.resolve(&path)) {
            Some(KnownItem::Select) => {
                // `select!` passes itself the first branch so, and its expansion has the number of branches.
                if !group.stream().into_iter().next().is_some_and(|first| is(&first, &["biased"])) {
                    let start = "@{ start = { ::__gbt::sync::direct::branch(BRANCHES) }; () } ";
                    self.add(
                        group.span_open().byte_range(),
                        [Change::Insert(inside(group).start, start.into())],
                    );
                }
                let arms = awaited_arms.parse2(group.stream()).unwrap_or_default();
                let futures = arms.iter().filter_map(|arm| arm.arguments.first());
                futures.filter(|future| !borrows_temporary(future)).map(expr_range).collect()
            }
            Some(KnownItem::Join) => arguments(group).unwrap_or_default(),
            _ => Vec::new(),
        };
        futures.into_iter().for_each(|future| self.add(future.clone(), [Change::Pass(future, "awaited")]));
    }
}
