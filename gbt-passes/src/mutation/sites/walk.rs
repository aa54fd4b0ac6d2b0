//! Walks a function's body, keeping out of what runs at compile time or is not compiled.

use super::constant::Use;
use super::facts::{self, is_promotable};
use super::finder::{Change, Finder, entry};
use super::{Shape, binary, skips};
use gbt_model::mutation::Operator;
use gbt_syntax::{expr_attributes, expr_range, unparenthesized};
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Lit, Pat, Stmt, UnOp};

/// What the code around an expression asks of it.
#[derive(Clone, Copy, Default)]
pub(super) struct Context<'e> {
    /// The lowest precedence that needs no parentheses here.
    pub precedence: u8,
    /// What its value is used for, if the compiler checks a constant there.
    pub checked: Option<Use<'e>>,
    /// Whether a cast around a block gives it its type, which a switch would not pass on.
    pub cast: bool,
}

impl Finder<'_> {
    pub(super) fn is_live(&self, attrs: &[Attribute]) -> bool {
        attrs.is_empty() || self.file.context.cfg.is_live(attrs) && !skips::asks_skip(attrs)
    }

    pub(super) fn expr(&mut self, expr: &Expr, context: Context<'_>) {
        if !self.is_live(expr_attributes(expr)) {
            return;
        }
        if self.locals.is_constant(expr) {
            if !context.cast {
                self.constant(expr, context);
            }
            return;
        }
        match expr {
            Expr::Binary(it) => self.binary(expr, it, context),
            Expr::Unary(it) => {
                if let Some(change) = self.unary_deletion(it) {
                    self.add(expr_range(expr), Shape::Unary, [change]);
                }
                self.expr(&it.expr, Context { cast: context.cast, ..Context::default() });
            }
            Expr::Paren(it) => self.expr(&it.expr, Context { precedence: 0, ..context }),
            Expr::Cast(it) => self.expr(&it.expr, Context { cast: true, ..Context::default() }),
            Expr::Block(syn::ExprBlock { block, .. }) | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                self.block(block, context.cast);
            }
            Expr::Const(_) => {}
            Expr::Repeat(it) => self.visit_expr(&it.expr),
            Expr::Reference(it) if is_promotable(&it.expr) => {}
            Expr::Index(it) => {
                self.borrowed(&it.expr);
                self.expr(&it.index, Context { checked: Some(Use::Index(&it.expr)), ..Context::default() });
            }
            Expr::MethodCall(it) => {
                self.borrowed(&it.receiver);
                let is_message = it.method == "expect" || it.method == "expect_err";
                it.args
                    .iter()
                    .filter(|arg| !(is_message && is_string(arg)))
                    .for_each(|arg| self.visit_expr(arg));
            }
            Expr::Struct(it) => {
                self.field_deletions(expr, it);
                visit::visit_expr(self, expr);
            }
            _ => self.control_flow(expr),
        }
    }

    fn control_flow(&mut self, expr: &Expr) {
        match expr {
            Expr::If(it) => self.condition(&it.cond, Operator::ForcedCondition, &[true, false]),
            Expr::While(it) => {
                // A loop that is forced to go on says nothing about the tests.
                self.condition(&it.cond, Operator::ForcedCondition, &[false]);
                self.current.loops.push(entry(&it.body, &it.attrs));
            }
            Expr::Loop(it) => self.current.loops.push(entry(&it.body, &it.attrs)),
            Expr::ForLoop(it) => self.current.loops.push(entry(&it.body, &it.attrs)),
            Expr::Match(it) => self.arm_deletions(it),
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    /// An expression that may be borrowed without a `&`. A constant is then promoted to `'static`, and a switch is not.
    fn borrowed(&mut self, expr: &Expr) {
        let by_value = self.locals.is_constant(expr) || matches!(unparenthesized(expr), Expr::Range(_));
        if by_value || !is_promotable(expr) {
            self.visit_expr(expr);
        }
    }

    fn block(&mut self, block: &Block, cast: bool) {
        for stmt in &block.stmts {
            match stmt {
                Stmt::Expr(tail, None) => self.expr(tail, Context { cast, ..Context::default() }),
                Stmt::Expr(expr, Some(_)) if self.is_live(expr_attributes(expr)) => {
                    self.statement_deletion(stmt);
                    self.visit_expr(expr);
                }
                Stmt::Macro(it) if self.is_live(&it.attrs) => {
                    self.statement_deletion(stmt);
                    self.visit_macro(&it.mac);
                }
                Stmt::Local(it) if self.is_live(&it.attrs) && !self.locals.is_checked_constant(it) => {
                    it.init.iter().for_each(|init| self.visit_local_init(init));
                }
                _ => {}
            }
        }
    }

    fn condition(&mut self, condition: &Expr, operator: Operator, values: &[bool]) {
        if facts::binds_or_assigns(condition) || matches!(unparenthesized(condition), Expr::Lit(_)) {
            return;
        }
        let range = expr_range(condition);
        let changes = values.iter().map(|&value| {
            let replacement = match (self.locals.may_infer_type(condition), value) {
                (false, _) => value.to_string(),
                (true, true) => format!("true || {}", self.text(range.clone())),
                (true, false) => format!("false && {}", self.operand(condition, binary::AND)),
            };
            let description = format!("replace {} with {value}", self.brief(range.clone()));
            let change =
                Change { operator, range: range.clone(), replacement, description, code: value.to_string() };
            (if value { 1 } else { 2 }, change)
        });
        let changes: Vec<_> = changes.collect();
        self.add_arms(range, Shape::Condition { pure: facts::is_pure(condition) }, changes);
    }

    fn guard(&mut self, guard: &Expr) {
        self.condition(guard, Operator::MatchGuard, &[true, false]);
        self.visit_expr(guard);
    }

    pub(super) fn unary_deletion(&self, unary: &syn::ExprUnary) -> Option<Change> {
        let (sign, span) = match unary.op {
            UnOp::Not(token) => ('!', token.span),
            UnOp::Neg(token) => ('-', token.span),
            _ => return None,
        };
        let operand = expr_range(&unary.expr);
        Some(Change {
            operator: Operator::Unary,
            range: span.byte_range().start..operand.end,
            replacement: self.text(operand).to_owned(),
            description: format!("delete {sign}"),
            code: String::new(),
        })
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        self.expr(expr, Context::default());
    }

    fn visit_block(&mut self, block: &Block) {
        self.block(block, false);
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        if self.is_live(&arm.attrs) {
            if let Pat::Guard(guarded) = &arm.pat {
                self.guard(&guarded.guard);
            }
            self.visit_expr(&arm.body);
        }
    }

    fn visit_field_value(&mut self, field: &syn::FieldValue) {
        if field.colon_token.is_some() && self.is_live(&field.attrs) {
            self.visit_expr(&field.expr);
        }
    }

    /// Assertions and the messages of panics are checks, and not behaviour to be checked.
    fn visit_macro(&mut self, mac: &syn::Macro) {
        let computes =
            |name: &String| facts::is_output_macro(name) || ["vec", "format", "matches"].contains(&&**name);
        let name = self.file.standard_macro(mac).filter(computes);
        let Some(arguments) = name.and_then(|_| self.file.macro_arguments(mac)) else { return };
        // The format string may be made by a macro too.
        let values = arguments.exprs.iter().filter(|it| !is_string(it) && !matches!(it, Expr::Macro(_)));
        values.for_each(|it| self.visit_expr(it));
        arguments.guard.iter().for_each(|it| self.guard(it));
    }

    fn visit_attribute(&mut self, _: &Attribute) {}
    fn visit_pat(&mut self, _: &Pat) {}
    fn visit_path(&mut self, _: &syn::Path) {}
    fn visit_type(&mut self, _: &syn::Type) {}
}

fn is_string(expr: &Expr) -> bool {
    matches!(expr, Expr::Lit(syn::ExprLit { lit: Lit::Str(_), .. }))
}
