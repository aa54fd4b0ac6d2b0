//! Or-patterns, and how to learn which alternative has matched.
//!
//! No code can stand in a pattern. So before the real one stand arms that are never taken, each with one alternative,
//! and with a guard that takes a note. A `let` and a `matches!` first become a `match`.

use crate::{
    MacroArguments, expr_range, is_metavariable, is_variable_name, pattern_names, range_of, unparenthesized,
};
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{Expr, Macro, Pat, PatOr};

/// A pattern to be written, in parts.
pub type PatternText = Vec<PatternWord>;

/// A part of a [`PatternText`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PatternWord {
    /// A copy of these bytes.
    Copied(Range<usize>),
    /// This text.
    Fixed(&'static str),
}

/// Some alternatives with `|` between them.
pub struct OrPattern<'a> {
    /// Its syntax.
    pub written: &'a PatOr,
    /// Whether it stands inside an alternative of another.
    pub is_nested: bool,
    /// For each alternative, the whole pattern with that one alone, and without bindings.
    pub narrowed: Vec<PatternText>,
}

/// Where a pattern stands, and so how arms can be put before it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants say what their fields are")]
pub enum MatchForm {
    /// In an arm that starts at `start`. `attrs` are those of its attributes that the other arms need too.
    Arm { start: usize, attrs: Vec<Range<usize>> },
    /// In `matches!`, of which these bytes are before the value, between that and the pattern, and after the pattern or
    /// its guard.
    Matches { head: Range<usize>, comma: Range<usize>, tail: Range<usize> },
    /// In a `let`, whose `value` a `match` takes over. That has the pattern as `moved`, and hands on the variables with these
    /// `names`, each of which may be mutable.
    Let {
        pattern: Range<usize>,
        value: Range<usize>,
        moved: PatternText,
        names: Vec<(Range<usize>, bool)>,
        is_refutable: bool,
    },
}

/// The or-patterns in `pattern`, outer before inner.
pub fn or_patterns(pattern: &Pat) -> Vec<OrPattern<'_>> {
    struct OrSearch<'a> {
        whole: &'a Pat,
        /// The alternatives around the walk.
        around: Vec<&'a Pat>,
        found: Vec<OrPattern<'a>>,
    }
    impl<'a> Visit<'a> for OrSearch<'a> {
        fn visit_pat_or(&mut self, written: &'a PatOr) {
            let narrow = |case: &'a Pat| {
                PatternPrinter::print(self.whole, &[&self.around[..], &[case]].concat(), false)
            };
            if written.cases.len() > 1 {
                let narrowed = written.cases.iter().map(narrow).collect();
                self.found.push(OrPattern { written, is_nested: !self.around.is_empty(), narrowed });
            }
            for case in &written.cases {
                self.around.extend((written.cases.len() > 1).then_some(case));
                self.visit_pat(case);
                self.around.truncate(self.around.len() - usize::from(written.cases.len() > 1));
            }
        }

        fn visit_expr(&mut self, _: &'a Expr) {}
    }
    let mut search = OrSearch { whole: pattern, around: Vec::new(), found: Vec::new() };
    search.visit_pat(pattern);
    search.found
}

impl MatchForm {
    /// That of `mac`, a call of `matches!` with these `arguments`.
    pub fn of_matches(mac: &Macro, arguments: &MacroArguments) -> Option<Self> {
        let (value, pattern) = (expr_range(arguments.exprs.first()?), range_of(arguments.pattern.as_ref()?));
        let end = arguments.guard.as_ref().map_or(pattern.end, |guard| expr_range(guard).end);
        let (start, close) = (range_of(&mac.path).start, mac.delimiter.span().join().byte_range().end);
        Some(Self::Matches { head: start..value.start, comma: value.end..pattern.start, tail: end..close })
    }

    /// That of `let pattern = value`, unless a `match` could not hand on what it binds. Only a `let` that `is_statement`
    /// keeps temporaries alive for its variables.
    pub fn of_let(pattern: &Pat, value: &Expr, is_statement: bool, is_refutable: bool) -> Option<Self> {
        let mut names: Vec<&syn::PatIdent> = Vec::new();
        for name in pattern_names(pattern).into_iter().filter(|name| is_binding(name)) {
            names.extend(names.iter().all(|known| known.ident != name.ident).then_some(name));
        }
        let keeps_nothing = match unparenthesized(value) {
            Expr::Reference(borrow) => is_plain_place(&borrow.expr),
            value => {
                is_plain_place(value)
                    || matches!(value, Expr::Call(_) | Expr::MethodCall(_) | Expr::Try(_) | Expr::Await(_))
                        && names.iter().all(|name| name.by_ref.is_none())
            }
        };
        let is_mutable = |name: &syn::PatIdent| name.mutability.is_some() && name.by_ref.is_none();
        (!hides_names(pattern) && !matches!(pattern, Pat::Type(_)) && (!is_statement || keeps_nothing)).then(
            || Self::Let {
                pattern: range_of(pattern),
                value: expr_range(value),
                moved: PatternPrinter::print(pattern, &[], true),
                names: names.iter().map(|name| (name.ident.span().byte_range(), is_mutable(name))).collect(),
                is_refutable,
            },
        )
    }
}

/// Whether `expr` is a variable, or is reached from one by fields and `*`.
pub fn is_plain_place(expr: &Expr) -> bool {
    match unparenthesized(expr) {
        Expr::Field(field) => is_plain_place(&field.base),
        Expr::Unary(unary) => matches!(unary.op, syn::UnOp::Deref(_)) && is_plain_place(&unary.expr),
        other => crate::bare_name(other).is_some_and(is_variable_name),
    }
}

/// Whether `pattern` binds a variable, or may.
pub fn may_bind(pattern: &Pat) -> bool {
    hides_names(pattern) || pattern_names(pattern).into_iter().any(is_binding)
}

fn is_binding(name: &syn::PatIdent) -> bool {
    is_variable_name(&name.ident)
        || name.by_ref.is_some()
        || name.mutability.is_some()
        || name.subpat.is_some()
}

fn hides_names(pattern: &Pat) -> bool {
    struct HiddenNames(bool);
    impl Visit<'_> for HiddenNames {
        fn visit_pat(&mut self, pattern: &Pat) {
            self.0 |= matches!(pattern, Pat::Macro(_) | Pat::Verbatim(_))
                || matches!(pattern, Pat::Ident(name) if is_metavariable(&name.ident));
            visit::visit_pat(self, pattern);
        }
    }
    let mut hidden = HiddenNames(false);
    hidden.visit_pat(pattern);
    hidden.0
}

struct PatternPrinter<'a> {
    /// The alternatives that stand alone.
    chosen: &'a [&'a Pat],
    binds: bool,
    text: PatternText,
}

impl<'a> PatternPrinter<'a> {
    fn print(pattern: &Pat, chosen: &'a [&'a Pat], binds: bool) -> PatternText {
        let mut printer = Self { chosen, binds, text: Vec::new() };
        printer.pattern(pattern);
        printer.text
    }

    fn fixed(&mut self, text: &'static str) {
        self.text.push(PatternWord::Fixed(text));
    }

    fn copy(&mut self, range: Range<usize>) {
        self.text.push(PatternWord::Copied(range));
    }

    fn list<'p>(
        &mut self,
        open: &'static str,
        parts: impl IntoIterator<Item = &'p Pat>,
        close: &'static str,
    ) {
        self.fixed(open);
        for part in parts {
            self.pattern(part);
            self.fixed(",");
        }
        self.fixed(close);
    }

    fn path(&mut self, qself: Option<&syn::QSelf>, path: &syn::Path) {
        let range = range_of(path);
        self.copy(qself.map_or(range.start, |qself| qself.lt_token.span.byte_range().start)..range.end);
    }

    fn pattern(&mut self, pattern: &Pat) {
        match pattern {
            Pat::Ident(name) if is_binding(name) => self.binding(name),
            Pat::Or(all) => {
                let chosen = self
                    .chosen
                    .iter()
                    .copied()
                    .find(|chosen| all.cases.iter().any(|case| std::ptr::eq(case, *chosen)));
                let cases = chosen.map_or_else(|| Vec::from_iter(&all.cases), |case| vec![case]);
                for (index, case) in cases.into_iter().enumerate() {
                    self.fixed(if index == 0 { "(" } else { "|" });
                    self.pattern(case);
                }
                self.fixed(")");
            }
            Pat::Paren(inner) => {
                self.fixed("(");
                self.pattern(&inner.pat);
                self.fixed(")");
            }
            Pat::Reference(reference) => {
                self.fixed(if reference.mutability.is_some() { "&mut (" } else { "&(" });
                self.pattern(&reference.pat);
                self.fixed(")");
            }
            Pat::Slice(slice) => self.list("[", &slice.elems, "]"),
            Pat::Tuple(tuple) => self.list("(", &tuple.elems, ")"),
            Pat::TupleStruct(tuple) => {
                self.path(tuple.qself.as_ref(), &tuple.path);
                self.list("(", &tuple.elems, ")");
            }
            Pat::Struct(record) => {
                self.path(record.qself.as_ref(), &record.path);
                self.fixed("{");
                for field in &record.fields {
                    field.attrs.iter().for_each(|attr| self.copy(range_of(attr)));
                    self.copy(range_of(&field.member));
                    self.list(":", [&*field.pat], "");
                }
                self.fixed(if record.rest.is_some() { ".. }" } else { "}" });
            }
            Pat::Type(typed) => self.pattern(&typed.pat),
            other => self.copy(range_of(other)),
        }
    }

    /// A variable that is only handed on need not be mutable.
    fn binding(&mut self, name: &syn::PatIdent) {
        if self.binds {
            self.fixed(match (name.by_ref, name.mutability) {
                (None, _) => "",
                (Some(_), None) => "ref ",
                (Some(_), Some(_)) => "ref mut ",
            });
            self.copy(name.ident.span().byte_range());
        }
        let Some((_, inner)) = &name.subpat else { return self.fixed(if self.binds { "" } else { "_" }) };
        let is_rest = matches!(**inner, Pat::Rest(_));
        self.fixed(if self.binds { "@" } else { "" });
        self.fixed(if is_rest { "" } else { "(" });
        self.pattern(inner);
        self.fixed(if is_rest { "" } else { ")" });
    }
}
