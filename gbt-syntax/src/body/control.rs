//! Lowering the constructs that branch, loop or jump.

use super::lower::{BreakTarget, Lowering, body_start, start_of};
use super::{BasicBlockId, Chooser, Construct, DecisionForm, MatchedArm, NodeKind, Steered, Steering};
use crate::leaves::is_eager_compound;
use crate::wiring::{NextUnit, wire};
use crate::{Anchor, Leaves, expr_range, range_of, split_guard, unparenthesized};
use syn::visit::{self, Visit};
use syn::{Block, Expr, Label, Lifetime, Pat, UnOp};

impl Lowering<'_> {
    /// A new block for what follows `expr`.
    pub(super) fn after(&mut self, expr: &Expr) -> BasicBlockId {
        self.block((expr_range(expr), Anchor::After))
    }

    /// Notes that a construct starts here, whose ways meet again in `join`.
    pub(super) fn open(&mut self, join: BasicBlockId, branches: Vec<BasicBlockId>) {
        self.body.blocks[join.0].closes = Some(Construct { start: self.current, branches });
    }

    /// Lowers a decision that goes to one of two blocks, and enters the first, with what its `let`s bind.
    pub(super) fn decision(&mut self, expr: &Expr, holds: BasicBlockId, fails: BasicBlockId) {
        let leaves = Leaves::short_circuiting(expr);
        // As in the site map, a decision with a `let` is not taken apart at `&`, `|` and `^`.
        let splits = !leaves.leaves.iter().any(|leaf| matches!(leaf.expr, Expr::Let(_)));
        let units = wire(expr, &leaves);
        let mut blocks = vec![self.current];
        for unit in &units[1..] {
            let anchor = if matches!(unit.expr, Expr::Let(_)) { Anchor::BeforeLet } else { Anchor::Before };
            blocks.push(self.block((expr_range(unit.expr), anchor)));
        }
        for (index, (unit, leaf)) in units.iter().zip(&leaves.leaves).enumerate() {
            let [if_false, if_true] = unit.next.map(|next| match next {
                NextUnit::At(index) => blocks[index],
                NextUnit::End(true) => holds,
                NextUnit::End(false) => fails,
            });
            let (operand, negated) = (self.next_node(), leaf.negation.is_some());
            let chooser =
                if matches!(leaf.expr, Expr::Let(_)) { Chooser::Let } else { Chooser::Test { negated } };
            self.conditions(leaf.expr, negated, splits);
            self.fork(expr_range(unit.expr), operand, chooser, &[if_true, if_false]);
            // Only `&&` can follow a `let`, so the next block is where it has matched.
            self.enter(blocks.get(index + 1).copied().unwrap_or(holds));
            if let Expr::Let(test) = leaf.expr {
                self.bind(&test.pat);
            }
        }
    }

    /// Lowers the conditions of a part of a decision that evaluates all of them.
    fn conditions(&mut self, expr: &Expr, negated: bool, splits: bool) {
        let expr = unparenthesized(expr);
        match expr {
            Expr::Unary(not) if matches!(not.op, UnOp::Not(_)) => {
                return self.conditions(&not.expr, !negated, splits);
            }
            Expr::Binary(compound) if splits && is_eager_compound(compound) => {
                self.conditions(&compound.left, negated, splits);
                return self.conditions(&compound.right, negated, splits);
            }
            Expr::Let(test) => self.visit_expr(&test.expr),
            _ => self.visit_expr(expr),
        }
        self.node(expr_range(expr), NodeKind::Condition { negated });
    }

    /// As [`Lowering::decision`], for one that steers `construct`.
    fn steer(&mut self, construct: Steered, expr: &Expr, holds: BasicBlockId, otherwise: BasicBlockId) {
        self.decision(expr, holds, otherwise);
        let form = match expr {
            Expr::Let(test) => {
                DecisionForm::Matches { value: expr_range(&test.expr), pattern: range_of(&test.pat) }
            }
            Expr::Unary(not) if matches!(not.op, UnOp::Not(_)) => {
                DecisionForm::IsFalse(expr_range(unparenthesized(&not.expr)))
            }
            _ => DecisionForm::IsTrue(expr_range(expr)),
        };
        self.node(expr_range(expr), NodeKind::Decided(Steering { construct, form, otherwise }));
    }

    pub(super) fn value_decision(&mut self, expr: &Expr) {
        let join = self.after(expr);
        self.open(join, Vec::new());
        self.decision(expr, join, join);
    }

    pub(super) fn if_else(&mut self, expr: &Expr, choice: &syn::ExprIf) {
        let (then, join) = (self.block(start_of(&choice.then_branch)), self.after(expr));
        let otherwise = choice.else_branch.as_ref().map(|(_, body)| (self.block(body_start(body)), body));
        self.open(join, [then].into_iter().chain(otherwise.map(|(block, _)| block)).collect());
        self.scoped(|this| {
            this.steer(Steered::If, &choice.cond, then, otherwise.map_or(join, |(block, _)| block));
            this.visit_block(&choice.then_branch);
        });
        if let Some((block, body)) = otherwise {
            self.edge(self.current, join);
            self.enter(block);
            self.visit_expr(body);
        }
        self.go_to(join);
    }

    pub(super) fn match_arms(&mut self, expr: &Expr, choice: &syn::ExprMatch) {
        let arms: Vec<_> = choice.arms.iter().filter(|arm| self.keeps(&arm.attrs)).collect();
        let bodies: Vec<_> = arms.iter().map(|arm| self.block(body_start(&arm.body))).collect();
        let (join, operand, scrutinee) = (self.after(expr), self.next_node(), expr_range(&choice.expr));
        self.visit_expr(&choice.expr);
        self.open(join, bodies.clone());
        if arms.len() > 1 {
            self.fork(scrutinee.clone(), operand, Chooser::Match(bodies.clone()), &[]);
        }
        let chooser = self.current;
        // Any later arm can follow a guard that fails.
        let mut sources = vec![chooser];
        for (arm, body) in arms.into_iter().zip(bodies) {
            let (pattern, guard) = split_guard(&arm.pat);
            let first = guard.map_or(body, |guard| self.block((expr_range(guard), Anchor::BeforeLet)));
            let failed = guard.map(|_| self.after(expr));
            sources.iter().for_each(|source| self.edge(*source, first));
            self.enter(first);
            let (scrutinee, is_wildcard) = (scrutinee.clone(), matches!(pattern, Pat::Wild(_)));
            let matched = MatchedArm { chooser, scrutinee, is_wildcard, guard: guard.map(expr_range) };
            self.node(range_of(pattern), NodeKind::Arm(matched));
            self.scoped(|this| {
                this.bind(pattern);
                if let Some((guard, failed)) = guard.zip(failed) {
                    this.steer(Steered::Guard, guard, body, failed);
                }
                this.pass(expr_range(&arm.body).start, false);
                this.visit_expr(&arm.body);
            });
            self.edge(self.current, join);
            if let Some(failed) = failed {
                self.enter(failed);
                sources.push(failed);
            }
        }
        self.enter(join);
    }

    pub(super) fn endless_loop(&mut self, expr: &Expr, repeat: &syn::ExprLoop) {
        self.repeat(expr, repeat.label.as_ref(), &repeat.body, |this, body, _| this.go_to(body));
    }

    pub(super) fn while_loop(&mut self, expr: &Expr, repeat: &syn::ExprWhile) {
        self.repeat(expr, repeat.label.as_ref(), &repeat.body, |this, body, exit| {
            this.steer(Steered::While, &repeat.cond, body, exit);
        });
    }

    pub(super) fn for_loop(&mut self, expr: &Expr, repeat: &syn::ExprForLoop) {
        self.visit_expr(&repeat.expr);
        self.repeat(expr, repeat.label.as_ref(), &repeat.body, |this, body, exit| {
            this.fork(expr_range(&repeat.expr), this.next_node(), Chooser::Item, &[body, exit]);
            this.enter(body);
            this.bind(&repeat.pat);
        });
    }

    /// Lowers a loop. `start_turn` gets the body's block and the exit, and enters the body.
    fn repeat(
        &mut self,
        expr: &Expr,
        label: Option<&Label>,
        body: &Block,
        start_turn: impl FnOnce(&mut Self, BasicBlockId, BasicBlockId),
    ) {
        // Only the head of a `while` holds any of the user's code.
        let keyword =
            if let Expr::While(repeat) = expr { repeat.while_token.span.byte_range() } else { 0..0 };
        let (head, first, exit) =
            (self.block((keyword, Anchor::WhileHead)), self.block(start_of(body)), self.after(expr));
        self.open(exit, Vec::new());
        self.go_to(head);
        self.targets.push(BreakTarget {
            label: label.map(|label| label.name.ident.clone()),
            head: Some(head),
            exit,
        });
        self.scoped(|this| {
            start_turn(this, first, exit);
            this.visit_block(body);
        });
        self.targets.pop();
        self.edge(self.current, head);
        self.enter(exit);
    }

    pub(super) fn labelled(&mut self, expr: &Expr, label: &Label, block: &Block) {
        let exit = self.after(expr);
        self.open(exit, Vec::new());
        self.targets.push(BreakTarget { label: Some(label.name.ident.clone()), head: None, exit });
        self.visit_block(block);
        self.targets.pop();
        self.go_to(exit);
    }

    pub(super) fn question_mark(&mut self, expr: &Expr, tried: &syn::ExprTry) {
        let (operand, chooser) = (self.next_node(), Chooser::Try(expr_range(&tried.expr)));
        self.visit_expr(&tried.expr);
        let (next, exit) = (self.after(expr), self.body[self.frame].exit);
        self.fork(tried.question_token.span.byte_range(), operand, chooser, &[next, exit]);
        self.enter(next);
    }

    /// Lowers a `return`, a `break` or a `continue`. What follows is in a block that nothing leads to.
    pub(super) fn jump(&mut self, expr: &Expr) {
        visit::visit_expr(self, expr);
        let to = match expr {
            Expr::Break(leave) => self.target(leave.label.as_ref()).map(|target| target.exit),
            Expr::Continue(again) => self.target(again.label.as_ref()).and_then(|target| target.head),
            _ => Some(self.body[self.frame].exit),
        };
        self.body.blocks[self.current.0].successors.extend(to);
        let unreached = self.after(expr);
        self.enter(unreached);
    }

    fn target(&self, label: Option<&Lifetime>) -> Option<&BreakTarget> {
        self.targets.iter().rev().find(|target| match label {
            Some(label) => target.label.as_ref() == Some(&label.ident),
            None => target.head.is_some(),
        })
    }
}
