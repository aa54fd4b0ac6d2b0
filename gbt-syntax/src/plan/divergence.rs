//! Conditions that may never return, as in `ok || die()`.
//!
//! rustc takes no offence at such an operand, but it calls a probe around one unreachable. Only types tell which
//! they are, so every operand that could be one is hidden from that lint.

use super::expression::diverges;
use super::{Action, CoveragePlanner};
use crate::expr_range;
use crate::wiring::DecisionUnit;
use syn::Expr;
use syn::visit::{self, Visit};

impl CoveragePlanner<'_> {
    /// Hides those of `units` that may diverge. They make up `decision`, and have all their other probes.
    pub(super) fn hide_divergence(&mut self, decision: &Expr, units: &[DecisionUnit<'_>]) {
        // If the first one diverges, rustc warns of the second anyway.
        let suspects: Vec<_> = units.iter().skip(1).filter(|unit| self.may_diverge(unit.expr)).collect();
        if suspects.is_empty() || self.may_initialise(decision) {
            return;
        }
        for unit in suspects {
            self.probe(expr_range(unit.expr), Action::HideDivergence);
        }
    }

    /// Whether `operand` can have the type `!` without its syntax saying so.
    fn may_diverge(&self, operand: &Expr) -> bool {
        use Expr::*;
        match operand {
            _ if diverges(operand) => false,
            Macro(call) => {
                self.file.standard_macro(&call.mac).is_none_or(|name| name != "matches" && name != "cfg")
            }
            Group(group) => self.may_diverge(crate::unparenthesized(&group.expr)),
            Call(_) | MethodCall(_) | Await(_) | Try(_) => true,
            Block(_) | Unsafe(_) | If(_) | Match(_) | Loop(_) => true,
            _ => false,
        }
    }

    /// Whether `decision` may give a variable its value. Hiding adds a way past an operand, on which rustc would
    /// find the variable without one.
    fn may_initialise(&self, decision: &Expr) -> bool {
        let mut inside = Assignments::default();
        inside.visit_expr(decision);
        inside.written
            || inside.in_macro && {
                let mut function = Assignments::default();
                function.visit_block(&self.function.body);
                function.deferred
            }
    }
}

/// What some code holds of assignments to whole variables.
#[derive(Default)]
struct Assignments {
    written: bool,
    /// A macro, which may hold one.
    in_macro: bool,
    /// A `let` without a value, which waits for one.
    deferred: bool,
}

impl Visit<'_> for Assignments {
    fn visit_expr_assign(&mut self, assignment: &syn::ExprAssign) {
        self.written |= !matches!(*assignment.left, Expr::Unary(_) | Expr::Index(_));
        visit::visit_expr_assign(self, assignment);
    }

    fn visit_macro(&mut self, _: &syn::Macro) {
        self.in_macro = true;
    }

    fn visit_local(&mut self, local: &syn::Local) {
        self.deferred |= local.init.is_none();
        visit::visit_local(self, local);
    }
}
