//! The statements, branches and variables that serve nothing but noise.

use super::purity::is_pure;
use super::{FunctionCode, Places};
use gbt_model::noise::{NoiseReach, NoiseRule};
use gbt_syntax::{assigns, bare_name, block_range, expr_range, is_punct, range_of, split_guard, stmt_range};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::BTreeMap;
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Pat, Stmt};

/// Adds to `found` until nothing follows from it any more.
pub fn apply(code: FunctionCode<'_>, found: &mut Places<'_>) {
    let mut known = 0;
    while found.all.len() > known {
        known = found.all.len();
        let mut spread = Spread { code, found, variables: BTreeMap::new() };
        spread.visit_block(code.body);
        for (name, variable) in spread.variables.into_iter().filter(|(_, variable)| variable.is_local) {
            let mut reads = Vec::new();
            mentions(code.body.to_token_stream(), &name, &mut reads);
            reads.retain(|read| !variable.writes.iter().any(|write| write.contains(&read.start)));
            let rules: Option<Vec<_>> = reads.iter().map(|read| found.within(read)).collect();
            if let Some(&[rule, ..]) = rules.as_deref() {
                variable.writes.into_iter().for_each(|write| found.add(write, rule));
            }
        }
    }
}

/// All that go by one name in a function.
#[derive(Default)]
struct Variable {
    /// Whether a `let` declares it.
    is_local: bool,
    /// The statements that do nothing but give it a value.
    writes: Vec<Range<usize>>,
}

struct Spread<'a, 'r> {
    code: FunctionCode<'a>,
    found: &'a mut Places<'r>,
    variables: BTreeMap<String, Variable>,
}

impl Spread<'_, '_> {
    /// The rule of `parts`, if there are any and all are noise.
    fn rule_of(&self, parts: impl IntoIterator<Item = Range<usize>>) -> Option<NoiseRule> {
        let rules: Option<Vec<_>> = parts.into_iter().map(|part| self.found.within(&part)).collect();
        rules?.first().copied()
    }

    /// Adds the choice `whole` if all that it chooses between is noise. If its `heads` may act, they must still run.
    fn choice(&mut self, whole: &Expr, heads: &[&Expr], bodies: Vec<Range<usize>>) {
        let Some(rule) = self.rule_of(bodies) else { return };
        match heads.iter().all(|head| is_pure(head)) {
            true => self.found.add(expr_range(whole), rule),
            false => self.found.add_for(NoiseReach::OwnGaps, expr_range(heads[0]), rule),
        }
    }

    fn write(&mut self, name: &syn::Ident, statement: &Stmt, declares: bool) {
        let variable = self.variables.entry(name.to_string()).or_default();
        variable.is_local |= declares;
        variable.writes.push(stmt_range(statement));
    }
}

impl Visit<'_> for Spread<'_, '_> {
    fn visit_block(&mut self, block: &Block) {
        visit::visit_block(self, block);
        self.rule_of(block.stmts.iter().map(stmt_range))
            .inspect(|rule| self.found.add(block_range(block), *rule));
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        visit::visit_stmt(self, statement);
        let inner = match statement {
            Stmt::Macro(call) => range_of(&call.mac),
            Stmt::Expr(expr, _) => {
                let written = match expr {
                    Expr::Assign(assignment) => Some((&assignment.left, &assignment.right)),
                    Expr::Binary(binary) if assigns(binary.op) => Some((&binary.left, &binary.right)),
                    _ => None,
                };
                if let Some(name) =
                    written.filter(|(_, value)| is_pure(value)).and_then(|(place, _)| bare_name(place))
                {
                    self.write(name, statement, false);
                }
                expr_range(expr)
            }
            Stmt::Local(syn::Local { pat, init: Some(init), .. }) if is_pure(&init.expr) => {
                if let Pat::Ident(name) = if let Pat::Type(typed) = pat { &typed.pat } else { pat } {
                    self.write(&name.ident, statement, true);
                }
                return;
            }
            _ => return,
        };
        self.found.within(&inner).inspect(|rule| self.found.add(stmt_range(statement), *rule));
    }

    fn visit_expr(&mut self, expr: &Expr) {
        visit::visit_expr(self, expr);
        match expr {
            Expr::If(choice) => {
                let other = choice.else_branch.iter().filter(|(_, other)| !is_empty(other));
                let then =
                    Some(block_range(&choice.then_branch)).filter(|_| !choice.then_branch.stmts.is_empty());
                self.choice(
                    expr,
                    &[&choice.cond],
                    other.map(|(_, other)| expr_range(other)).chain(then).collect(),
                );
            }
            Expr::ForLoop(repeat) => self.choice(expr, &[&repeat.expr], vec![block_range(&repeat.body)]),
            Expr::Match(choice) => {
                let arms = choice.arms.iter().filter(|arm| !is_empty(&arm.body));
                for arm in arms.clone() {
                    if let Some(rule) = self.found.within(&expr_range(&arm.body)) {
                        self.found.add_for(NoiseReach::OwnGaps, range_of(split_guard(&arm.pat).0), rule);
                    }
                }
                let guards = choice.arms.iter().filter_map(|arm| split_guard(&arm.pat).1);
                let heads = Vec::from_iter([&*choice.expr].into_iter().chain(guards));
                self.choice(expr, &heads, arms.map(|arm| expr_range(&arm.body)).collect());
            }
            _ => {}
        }
    }

    fn visit_macro(&mut self, mac: &syn::Macro) {
        self.code.file.pieces(mac).iter().for_each(|piece| piece.visit(self));
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

fn is_empty(expr: &Expr) -> bool {
    match expr {
        Expr::Block(braced) => braced.block.stmts.is_empty(),
        Expr::Tuple(tuple) => tuple.elems.is_empty(),
        _ => false,
    }
}

/// Adds each place in `tokens` that may name the variable `name`, format strings included.
fn mentions(tokens: TokenStream, name: &str, places: &mut Vec<Range<usize>>) {
    let mut dots = 0;
    for token in tokens {
        let names_it = match &token {
            TokenTree::Group(group) => {
                mentions(group.stream(), name, places);
                false
            }
            TokenTree::Ident(word) => word == name && dots != 1,
            TokenTree::Literal(text) => {
                let text = text.to_string();
                [format!("{{{name}"), format!("{name}$")].iter().any(|capture| text.contains(capture))
            }
            TokenTree::Punct(_) => false,
        };
        places.extend(names_it.then(|| token.span().byte_range()));
        dots = if is_punct(&token, '.') { dots + 1 } else { 0 };
    }
}
