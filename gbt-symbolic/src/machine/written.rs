//! Which variables a piece of code may write, judged without running it.

use std::collections::BTreeSet;

use gbt_program::syntax::identifiers;
use syn::Expr;
use syn::visit::{self, Visit};

use super::Machine;
use super::patterns::binds_by_reference;

pub(super) struct WrittenNames<'a> {
    names: BTreeSet<String>,
    /// Whether a method of some name may take `&mut self`.
    may_mutate: &'a dyn Fn(&str) -> bool,
}

impl Machine<'_> {
    /// The variables that the code which `walk` visits may assign to or borrow mutably.
    pub(super) fn written_names(&self, walk: impl FnOnce(&mut WrittenNames)) -> BTreeSet<String> {
        let mut finder = WrittenNames { names: BTreeSet::new(), may_mutate: &|name| self.may_mutate(name) };
        walk(&mut finder);
        finder.names
    }
}

impl WrittenNames<'_> {
    fn root(&mut self, place: &Expr) {
        match gbt_syntax::unparenthesized(place) {
            Expr::Field(inner) => self.root(&inner.base),
            Expr::Index(inner) => self.root(&inner.expr),
            Expr::Unary(inner) => self.root(&inner.expr),
            Expr::Path(_) | Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) => {
                self.names.extend(identifiers(place))
            }
            _ => {}
        }
    }
}

impl Visit<'_> for WrittenNames<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Assign(assignment) => self.names.extend(identifiers(&assignment.left)),
            Expr::Binary(binary) if super::operators::is_assignment(&binary.op) => self.root(&binary.left),
            Expr::Reference(reference) if reference.mutability.is_some() => self.root(&reference.expr),
            Expr::RawAddr(raw_addr) => self.root(&raw_addr.expr),
            Expr::MethodCall(call) if (self.may_mutate)(&call.method.to_string()) => {
                self.root(&call.receiver)
            }
            Expr::Let(test) if binds_by_reference(&test.pat) => self.root(&test.expr),
            Expr::Match(choice) if choice.arms.iter().any(|arm| binds_by_reference(&arm.pat)) => {
                self.root(&choice.expr)
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        if let Some(init) = local.init.as_ref().filter(|_| binds_by_reference(&local.pat)) {
            self.root(&init.expr);
        }
        visit::visit_local(self, local);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.names.extend(identifiers(&call.tokens));
    }
}
