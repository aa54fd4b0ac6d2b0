//! Where a function's branch distances can be measured, and where its steps are counted.

use gbt_model::generation::ProbeId;
use gbt_syntax::{
    Function, SourceFile, block_range, expr_range, pattern_names, range_of, split_guard, unparenthesized,
};
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Lit, Pat};

/// The distance probes of one function.
#[derive(Clone, Debug, Default)]
pub struct DistanceSites {
    /// Its comparisons and its tests on strings.
    pub tests: Vec<TestSite>,
    /// The values that it matches against literal patterns.
    pub scrutinees: Vec<Scrutinee>,
    /// The bodies of its loops, with their braces.
    pub loops: Vec<Range<usize>>,
}

/// An expression that relates two operands.
#[derive(Clone, Debug)]
pub struct TestSite {
    /// Its probe.
    pub probe: ProbeId,
    /// The whole expression.
    pub range: Range<usize>,
    /// The condition that it decides: itself, or the `let` that takes it apart.
    pub steers: Range<usize>,
    /// The left operand, or the receiver.
    pub left: Range<usize>,
    /// The right operand, or the argument.
    pub right: Range<usize>,
    /// When it holds.
    pub relation: TestedRelation,
    /// The method's name, unless it is an operator.
    pub method: Option<String>,
}

/// What a [`TestSite`] asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the comparison operators and the tests on strings")]
pub enum TestedRelation {
    Equal,
    Unequal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Prefix,
    Suffix,
    Contains,
}

/// A value that is matched against literals: the scrutinee, or one field of a tuple that is.
#[derive(Clone, Debug)]
pub struct Scrutinee {
    /// The expression.
    pub range: Range<usize>,
    /// Whether it is a place, which a probe must borrow and not move.
    pub place: bool,
    /// What it is matched against.
    pub patterns: Vec<LiteralPattern>,
}

/// One arm's demand on a [`Scrutinee`].
#[derive(Clone, Debug)]
pub struct LiteralPattern {
    /// Its probe.
    pub probe: ProbeId,
    /// The arm's pattern without its guard, or the condition.
    pub steers: Range<usize>,
    /// What would match.
    pub alternatives: Vec<Alternative>,
}

/// Some values that a pattern matches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Alternative {
    /// The integers or characters from the first to the second.
    Between(i128, i128),
    /// This string or byte string.
    Bytes(Vec<u8>),
}

impl DistanceSites {
    /// Finds the sites in `function`, which is one of `file`.
    pub fn of(file: &SourceFile, function: &Function) -> Self {
        let mut finder = DistanceFinder { file, function, sites: Self::default() };
        finder.visit_block(&function.body);
        finder.sites
    }
}

impl TestedRelation {
    /// The operator, if this is a comparison.
    pub fn operator(self) -> Option<&'static str> {
        Some(match self {
            Self::Equal => "==",
            Self::Unequal => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::Prefix | Self::Suffix | Self::Contains => return None,
        })
    }

    fn of_operator(operator: BinOp) -> Option<Self> {
        Some(match operator {
            BinOp::Eq(_) => Self::Equal,
            BinOp::Ne(_) => Self::Unequal,
            BinOp::Lt(_) => Self::Less,
            BinOp::Le(_) => Self::LessOrEqual,
            BinOp::Gt(_) => Self::Greater,
            BinOp::Ge(_) => Self::GreaterOrEqual,
            _ => return None,
        })
    }

    fn of_method(name: &str, argument: &Expr) -> Option<Self> {
        Some(match name {
            // A closure would lose the type that the method gives it.
            _ if matches!(unparenthesized(argument), Expr::Closure(_)) => return None,
            "eq_ignore_ascii_case" => Self::Equal,
            "starts_with" | "strip_prefix" => Self::Prefix,
            "ends_with" | "strip_suffix" => Self::Suffix,
            "contains" | "split_once" | "rsplit_once" => Self::Contains,
            "find" | "rfind" if matches!(argument, Expr::Lit(_)) => Self::Contains,
            _ => return None,
        })
    }
}

struct DistanceFinder<'a> {
    file: &'a SourceFile,
    function: &'a Function,
    sites: DistanceSites,
}

impl DistanceFinder<'_> {
    fn probe(&self, range: Range<usize>) -> ProbeId {
        ProbeId::new(self.function.key, self.file.source.span(range))
    }

    fn test(&mut self, expr: &Expr, operands: [&Expr; 2], relation: TestedRelation, method: Option<String>) {
        let (range, [left, right]) = (expr_range(expr), operands.map(expr_range));
        let (probe, steers) = (self.probe(range.clone()), range.clone());
        self.sites.tests.push(TestSite { probe, range, steers, left, right, relation, method });
    }

    /// `arms` has each pattern with the range that it steers.
    fn scrutinee(&mut self, expr: &Expr, arms: &[(&Pat, Range<usize>)]) {
        if let Expr::Tuple(tuple) = unparenthesized(expr) {
            for (index, field) in tuple.elems.iter().enumerate() {
                let arms = arms.iter().filter_map(|(pattern, steers)| match pattern {
                    Pat::Tuple(fields) if fields.elems.len() == tuple.elems.len() => {
                        Some((&fields.elems[index], steers.clone()))
                    }
                    _ => None,
                });
                self.literals(field, false, &arms.collect::<Vec<_>>());
            }
        } else if arms.iter().all(|(pattern, _)| !binds_mutably(pattern)) {
            self.literals(expr, is_place(expr), arms);
        }
    }

    fn literals(&mut self, expr: &Expr, place: bool, arms: &[(&Pat, Range<usize>)]) {
        let literal = |(pattern, steers): &(&Pat, Range<usize>)| {
            let alternatives = alternatives(pattern);
            let found = !alternatives.is_empty();
            found.then(|| LiteralPattern {
                probe: self.probe(range_of(pattern)),
                steers: steers.clone(),
                alternatives,
            })
        };
        let patterns: Vec<_> = arms.iter().filter_map(literal).collect();
        if !patterns.is_empty() {
            self.sites.scrutinees.push(Scrutinee { range: expr_range(expr), place, patterns });
        }
    }

    /// Says that the test in `expr`, if it is one, decides `steers`.
    fn steer(&mut self, expr: &Expr, pattern: &Pat, steers: Range<usize>) {
        let range = expr_range(expr);
        if matches!(pattern, Pat::TupleStruct(variant) if variant.path.is_ident("Some"))
            && let Some(test) = self.sites.tests.iter_mut().rfind(|test| test.range == range)
        {
            test.steers = steers;
        }
    }
}

impl Visit<'_> for DistanceFinder<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        visit::visit_expr(self, expr);
        match expr {
            Expr::Binary(binary) if let Some(relation) = TestedRelation::of_operator(binary.op) => {
                self.test(expr, [&binary.left, &binary.right], relation, None);
            }
            Expr::MethodCall(call) if call.args.len() == 1 && call.turbofish.is_none() => {
                let name = call.method.to_string();
                if let Some(relation) = TestedRelation::of_method(&name, &call.args[0]) {
                    self.test(expr, [&call.receiver, &call.args[0]], relation, Some(name));
                }
            }
            Expr::Match(choice) => {
                let patterns = choice.arms.iter().map(|arm| split_guard(&arm.pat).0);
                let arms: Vec<_> = patterns.map(|pattern| (pattern, range_of(pattern))).collect();
                arms.iter().for_each(|(pattern, steers)| self.steer(&choice.expr, pattern, steers.clone()));
                self.scrutinee(&choice.expr, &arms);
            }
            Expr::Let(test) => {
                self.steer(&test.expr, &test.pat, expr_range(expr));
                self.scrutinee(&test.expr, &[(&test.pat, expr_range(expr))]);
            }
            Expr::Loop(syn::ExprLoop { body, .. })
            | Expr::While(syn::ExprWhile { body, .. })
            | Expr::ForLoop(syn::ExprForLoop { body, .. }) => self.sites.loops.push(block_range(body)),
            _ => {}
        }
    }

    fn visit_local(&mut self, local: &syn::Local) {
        visit::visit_local(self, local);
        if let Some(init) = local.init.as_ref().filter(|init| init.diverge.is_some()) {
            self.steer(&init.expr, &local.pat, range_of(&local.pat));
            self.scrutinee(&init.expr, &[(&local.pat, range_of(&local.pat))]);
        }
    }

    fn visit_macro(&mut self, mac: &syn::Macro) {
        if let Some(arguments) = self.file.macro_arguments(mac) {
            arguments.exprs.iter().chain(&arguments.guard).for_each(|expr| self.visit_expr(expr));
            if let Some(pattern) = &arguments.pattern {
                self.scrutinee(&arguments.exprs[0], &[(pattern, range_of(mac))]);
            }
        } else if mac.path.segments.last().is_some_and(|last| last.ident == "assume")
            && let Ok(assumption) = mac.parse_body::<Expr>()
        {
            self.visit_expr(&assumption);
        } else if mac
            .path
            .segments
            .last()
            .is_some_and(|last| last.ident == "property" || last.ident == "assert_property")
            && let Ok(arguments) =
                mac.parse_body_with(syn::punctuated::Punctuated::<Expr, syn::Token![,]>::parse_terminated)
        {
            arguments.iter().for_each(|argument| self.visit_expr(argument));
        }
    }

    gbt_syntax::only_run_time_code!();
}

fn is_place(expr: &Expr) -> bool {
    match unparenthesized(expr) {
        Expr::Unary(unary) => matches!(unary.op, syn::UnOp::Deref(_)),
        other => matches!(other, Expr::Path(_) | Expr::Field(_) | Expr::Index(_)),
    }
}

fn binds_mutably(pattern: &Pat) -> bool {
    pattern_names(pattern).iter().any(|name| name.by_ref.is_some() && name.mutability.is_some())
}

/// The literals that `pattern` matches, looking through references, bindings and `Some`.
fn alternatives(pattern: &Pat) -> Vec<Alternative> {
    let bound = |expr: &Option<Box<Expr>>, open| expr.as_deref().map_or(Some(open), number);
    match pattern {
        Pat::Or(any) => any.cases.iter().flat_map(alternatives).collect(),
        Pat::Paren(syn::PatParen { pat, .. })
        | Pat::Reference(syn::PatReference { pat, .. })
        | Pat::Ident(syn::PatIdent { subpat: Some((_, pat)), .. }) => alternatives(pat),
        Pat::TupleStruct(variant) if variant.path.is_ident("Some") && variant.elems.len() == 1 => {
            alternatives(&variant.elems[0])
        }
        Pat::Lit(literal) => match &literal.lit {
            Lit::Str(text) => vec![Alternative::Bytes(text.value().into_bytes())],
            Lit::ByteStr(bytes) => vec![Alternative::Bytes(bytes.value())],
            other => {
                literal_number(other).map(|value| Alternative::Between(value, value)).into_iter().collect()
            }
        },
        Pat::Range(range) => {
            let short =
                i128::from(range.end.is_some() && matches!(range.limits, syn::RangeLimits::HalfOpen(_)));
            let ends = bound(&range.start, -i128::MAX).zip(bound(&range.end, i128::MAX));
            ends.map(|(low, high)| Alternative::Between(low, high - short)).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

fn number(expr: &Expr) -> Option<i128> {
    match expr {
        Expr::Lit(literal) => literal_number(&literal.lit),
        Expr::Unary(negation) => number(&negation.expr).map(|value| -value),
        _ => None,
    }
}

fn literal_number(literal: &Lit) -> Option<i128> {
    match literal {
        Lit::Int(int) => int.base10_parse().ok(),
        Lit::Char(letter) => Some(u32::from(letter.value()).into()),
        Lit::Byte(byte) => Some(byte.value().into()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gbt_syntax::{Cfg, FileContext};

    fn sites(text: &str) -> DistanceSites {
        let file = SourceFile::parse(text, &FileContext::new("src/lib.rs", "demo", Cfg::unknown())).unwrap();
        DistanceSites::of(&file, &file.functions[0])
    }

    #[test]
    fn a_prefix_test_steers_the_let_around_it() {
        let text = "fn f(s: &str) { if let Some(r) = s.strip_prefix(\"ab\") {} }";
        let [test] = &sites(text).tests[..] else { panic!("one test") };
        assert_eq!(
            (test.relation, &text[test.steers.clone()]),
            (TestedRelation::Prefix, "let Some(r) = s.strip_prefix(\"ab\")")
        );
    }

    #[test]
    fn patterns_become_ranges() {
        let found =
            sites("fn f(c: Option<u8>) { match c { Some(b'a'..b'd') | Some(-1) if g() => {} _ => {} } }");
        let [scrutinee] = &found.scrutinees[..] else { panic!("one scrutinee") };
        assert!(scrutinee.place);
        assert_eq!(
            scrutinee.patterns[0].alternatives,
            [Alternative::Between(97, 99), Alternative::Between(-1, -1)]
        );
    }

    #[test]
    fn compile_time_code_has_no_probes() {
        let found = sites(
            "fn f() { const A: bool = 1 < 2; [0; (1 < 2) as usize]; const { 1 < 2 }; g::<{ 1 < 2 }>(); }",
        );
        assert!(found.tests.is_empty());
    }
}
