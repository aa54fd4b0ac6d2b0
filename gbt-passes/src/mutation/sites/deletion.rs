//! The operators that delete a statement, a match arm or a field.

use super::finder::{MutantFinder, UnnamedMutant, single_line};
use super::{SiteShape, facts};
use gbt_model::mutation::Operator;
use gbt_syntax::{assigns, expr_attributes, expr_range, is_variable_name, range_of, stmt_range};
use syn::{Expr, ExprMatch, ExprStruct, Pat, Stmt};

impl MutantFinder<'_> {
    pub(super) fn statement_deletion(&mut self, stmt: &Stmt) {
        let may_infer_type = match stmt {
            Stmt::Expr(expr, Some(_)) if expr_attributes(expr).is_empty() && self.is_deletable(expr) => {
                self.locals.may_infer_type(expr)
            }
            Stmt::Macro(call)
                if call.attrs.is_empty() && call.semi_token.is_some() && self.prints(&call.mac) =>
            {
                false
            }
            _ => return,
        };
        let range = stmt_range(stmt);
        let change = UnnamedMutant {
            operator: Operator::StatementDeletion,
            range: range.clone(),
            replacement: match may_infer_type {
                true => format!("if false {{ {} }}", self.text(range.clone())),
                false => String::new(),
            },
            description: format!("delete {}", self.brief(range.start..range.end - 1)),
            code: String::new(),
        };
        self.add(range, SiteShape::Statement, [change]);
    }

    fn is_deletable(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Assign(assignment) => !self.locals.is_initialised_by(&assignment.left),
            Expr::Binary(binary) => assigns(binary.op),
            // The first only ends a borrow early, and the others never return.
            Expr::Call(call) => {
                !facts::is_named(&call.func, &["drop", "exit", "abort", "unreachable_unchecked"])
            }
            Expr::MethodCall(_) | Expr::Await(_) | Expr::Try(_) => true,
            Expr::Macro(call) => self.prints(&call.mac),
            Expr::Unsafe(braced) => {
                matches!(&braced.block.stmts[..], [Stmt::Expr(only, None)] if self.is_deletable(only))
            }
            _ => false,
        }
    }

    fn prints(&self, mac: &syn::Macro) -> bool {
        self.file.standard_macro(mac).is_some_and(|name| facts::is_output_macro(&name))
    }

    /// An arm with a guard is deleted by forcing the guard, so it is passed over here.
    pub(super) fn arm_deletions(&mut self, matched: &ExprMatch) {
        let arms: Vec<_> = matched.arms.iter().filter(|arm| self.is_live(&arm.attrs)).collect();
        let Some(catch_all) = arms.iter().position(|arm| catches_all(&arm.pat)) else { return };
        for arm in arms[..catch_all].iter().filter(|arm| !matches!(arm.pat, Pat::Guard(_))) {
            let pattern = range_of(&arm.pat);
            let start = arm.attrs.first().map_or(pattern.start, |attr| range_of(attr).start);
            let end = arm.comma.map_or(expr_range(&arm.body).end, |comma| comma.span.byte_range().end);
            let change = UnnamedMutant {
                operator: Operator::ArmDeletion,
                range: start..end,
                replacement: String::new(),
                description: format!("delete the arm {}", self.brief(pattern.clone())),
                code: String::new(),
            };
            self.add(start..end, SiteShape::Arm { guard: pattern.end }, [change]);
        }
    }

    pub(super) fn field_deletions(&mut self, expr: &Expr, literal: &ExprStruct) {
        let (Some(dots), Some(_)) = (literal.dot2_token, &literal.rest) else { return };
        let range = expr_range(expr);
        let starts = literal
            .fields
            .iter()
            .map(|field| range_of(field).start)
            .chain([dots.spans[0].byte_range().start]);
        let starts: Vec<usize> = starts.collect();
        let fields =
            literal.fields.iter().zip(starts.windows(2)).filter(|(field, _)| self.is_live(&field.attrs));
        let changes = fields.filter_map(|(field, bounds)| {
            let replacement = [self.text(range.start..bounds[0]), self.text(bounds[1]..range.end)].concat();
            Some(UnnamedMutant {
                operator: Operator::FieldDeletion,
                range: range.clone(),
                code: single_line(&replacement)?,
                replacement,
                description: format!("delete the field {}", self.text(range_of(&field.member))),
            })
        });
        let changes: Vec<_> = changes.collect();
        self.add(range, SiteShape::Alternatives { distinct: false, checked_in: None }, changes);
    }
}

fn catches_all(pattern: &Pat) -> bool {
    match pattern {
        Pat::Wild(_) => true,
        Pat::Ident(name) => name.subpat.is_none() && is_variable_name(&name.ident),
        _ => false,
    }
}
