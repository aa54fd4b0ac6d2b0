//! Walks a function's body, keeping out of what runs at compile time or is not compiled.

use super::facts::{self, is_promotable};
use super::finder::{CheckedUse, MutantFinder, OperandContext, UnnamedMutant, entry};
use super::macros::is_string;
use super::{SiteShape, binary, skips};
use gbt_model::mutation::Operator;
use gbt_syntax::{expr_attributes, expr_range, split_guard, stmt_attributes, unparenthesized};
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Stmt, UnOp};

impl MutantFinder<'_> {
    pub(super) fn is_live(&self, attrs: &[Attribute]) -> bool {
        attrs.is_empty() || self.file.context.cfg.is_live(attrs) && !skips::asks_skip(attrs)
    }

    pub(super) fn expr(&mut self, expr: &Expr, context: OperandContext<'_>) {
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
            Expr::Binary(binary) => self.binary(expr, binary, context),
            Expr::Unary(unary) => {
                if let Some(change) = self.unary_deletion(unary) {
                    self.add(expr_range(expr), SiteShape::Unary, [change]);
                }
                self.expr(&unary.expr, OperandContext { cast: context.cast, ..OperandContext::default() });
            }
            Expr::Paren(paren) => self.expr(&paren.expr, OperandContext { precedence: 0, ..context }),
            Expr::Cast(conversion) => {
                self.expr(&conversion.expr, OperandContext { cast: true, ..OperandContext::default() })
            }
            Expr::Block(syn::ExprBlock { block, .. }) | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                self.block(block, context.cast);
            }
            Expr::Reference(reference) if is_promotable(&reference.expr) => {}
            Expr::Index(index) => {
                self.borrowed(&index.expr);
                let checked = Some(CheckedUse::Index(&index.expr));
                self.expr(&index.index, OperandContext { checked, ..OperandContext::default() });
            }
            Expr::MethodCall(call) => {
                self.borrowed(&call.receiver);
                let is_message = call.method == "expect" || call.method == "expect_err";
                let values = call.args.iter().filter(|argument| !(is_message && is_string(argument)));
                values.for_each(|value| self.visit_expr(value));
            }
            Expr::Struct(record) => {
                self.field_deletions(expr, record);
                visit::visit_expr(self, expr);
            }
            Expr::Closure(_) | Expr::Async(_) => {
                let outer = std::mem::replace(&mut self.in_closure, true);
                visit::visit_expr(self, expr);
                self.in_closure = outer;
            }
            _ => self.control_flow(expr),
        }
    }

    fn control_flow(&mut self, expr: &Expr) {
        match expr {
            Expr::If(choice) => self.condition(&choice.cond, Operator::ForcedCondition, &[true, false]),
            Expr::While(repeat) => {
                // A loop that is forced to go on says nothing about the tests.
                self.condition(&repeat.cond, Operator::ForcedCondition, &[false]);
                self.current.loops.push((entry(&repeat.body, &repeat.attrs), self.in_closure));
            }
            Expr::Loop(repeat) => {
                self.current.loops.push((entry(&repeat.body, &repeat.attrs), self.in_closure))
            }
            Expr::ForLoop(repeat) => {
                self.current.loops.push((entry(&repeat.body, &repeat.attrs), self.in_closure))
            }
            Expr::Match(choice) => {
                self.arm_alternatives(choice);
                self.arm_deletions(choice);
            }
            Expr::Let(test) => self.let_alternatives(&test.pat, &test.expr, false),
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
                _ if !self.is_live(stmt_attributes(stmt)) => {}
                Stmt::Expr(tail, None) => {
                    self.expr(tail, OperandContext { cast, ..OperandContext::default() })
                }
                Stmt::Expr(expr, Some(_)) => {
                    self.statement_deletion(stmt);
                    self.visit_expr(expr);
                }
                Stmt::Macro(call) => {
                    self.statement_deletion(stmt);
                    self.visit_macro(&call.mac);
                }
                Stmt::Local(local) if !self.locals.is_checked_constant(local) => {
                    let refutable = local.init.iter().filter(|init| init.diverge.is_some());
                    refutable.for_each(|init| self.let_alternatives(&local.pat, &init.expr, true));
                    local.init.iter().for_each(|init| self.visit_local_init(init));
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
            let change = UnnamedMutant {
                operator,
                range: range.clone(),
                replacement,
                description,
                code: value.to_string(),
            };
            (if value { 1 } else { 2 }, change)
        });
        let changes: Vec<_> = changes.collect();
        self.add_arms(range, SiteShape::Condition { pure: facts::is_pure(condition) }, changes);
    }

    pub(super) fn guard(&mut self, guard: &Expr) {
        self.condition(guard, Operator::MatchGuard, &[true, false]);
        self.visit_expr(guard);
    }

    pub(super) fn unary_deletion(&self, unary: &syn::ExprUnary) -> Option<UnnamedMutant> {
        let (sign, span) = match unary.op {
            UnOp::Not(token) => ('!', token.span),
            UnOp::Neg(token) => ('-', token.span),
            _ => return None,
        };
        let operand = expr_range(&unary.expr);
        Some(UnnamedMutant {
            operator: Operator::Unary,
            range: span.byte_range().start..operand.end,
            replacement: self.text(operand).to_owned(),
            description: format!("delete {sign}"),
            code: String::new(),
        })
    }
}

impl Visit<'_> for MutantFinder<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        self.expr(expr, OperandContext::default());
    }

    fn visit_block(&mut self, block: &Block) {
        self.block(block, false);
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        if self.is_live(&arm.attrs) {
            if let Some(guard) = split_guard(&arm.pat).1 {
                self.guard(guard);
            }
            self.visit_expr(&arm.body);
        }
    }

    fn visit_field_value(&mut self, field: &syn::FieldValue) {
        if field.colon_token.is_some() && self.is_live(&field.attrs) {
            self.visit_expr(&field.expr);
        }
    }

    fn visit_macro(&mut self, mac: &syn::Macro) {
        self.macro_call(mac);
    }

    gbt_syntax::only_run_time_code!();
}
