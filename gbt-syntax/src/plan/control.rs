//! Expressions that hold blocks: `if`, `match`, loops, and plain blocks.

use super::expression::ExprContext;
use super::{Action, CoveragePlanner, FlowCount};
use crate::{block_range, expr_range, first_offset, range_of, split_guard};
use gbt_model::{BlockKind, Branch, Count, DecisionId, Exemption, Fork, ForkKind, Loop, Slot};
use std::ops::Range;
use syn::{Block, Expr};

/// A block that has been walked.
pub(super) struct Walked {
    entered: Count,
    completed: Option<Count>,
    exemption: Option<Exemption>,
}

impl Walked {
    /// How often the branch into it was taken, and why that may not count.
    pub(super) fn branch(&self) -> (Count, Option<Exemption>) {
        (self.entered.clone(), self.exemption)
    }
}

impl CoveragePlanner<'_> {
    /// Walks `expr`, and returns how often it ended normally, if the counters tell.
    pub(super) fn control(&mut self, expr: &Expr, context: ExprContext) -> Option<Count> {
        match expr {
            Expr::If(choice) => self.if_else(expr, choice, context),
            Expr::Match(choice) => self.match_arms(choice, context),
            Expr::While(repeat) => self.while_loop(expr, repeat),
            Expr::ForLoop(repeat) => self.for_loop(expr, repeat),
            Expr::Loop(repeat) => {
                let entries = self.reach(expr_range(expr));
                self.probe(expr_range(expr), Action::Loop(None));
                let turns = self.slots(3);
                self.loop_body(expr, &repeat.body, turns, entries);
                None
            }
            Expr::Block(braced) => {
                let completed = self.statements(&braced.block, self.known_flow(), context.part());
                completed.filter(|_| braced.label.is_none())
            }
            Expr::Unsafe(braced) => self.statements(&braced.block, self.known_flow(), context.part()),
            _ => None,
        }
    }

    /// Walks a body that gets a counter of its own.
    pub(super) fn counted_body(&mut self, kind: BlockKind, body: &Expr, context: ExprContext) -> Walked {
        self.body_entered(kind, body, None, context)
    }

    fn body_entered(
        &mut self,
        kind: BlockKind,
        body: &Expr,
        known: Option<Count>,
        context: ExprContext,
    ) -> Walked {
        let entered =
            known.unwrap_or_else(|| self.body(body, |planner, offset| planner.hit(offset, Vec::new())));
        self.walked(entered, |planner, entered| planner.body_items(kind, body, entered, context.part()))
    }

    fn walked(&mut self, entered: Count, walk: impl FnOnce(&mut Self, Count) -> Option<Count>) -> Walked {
        let block = self.plan.map.blocks.len();
        let completed = walk(self, entered.clone());
        Walked { entered, completed, exemption: self.plan.map.blocks[block].exemption }
    }

    pub(super) fn add_fork(
        &mut self,
        kind: ForkKind,
        range: Range<usize>,
        decision: Option<DecisionId>,
        ways: [(Count, Option<Exemption>); 2],
    ) {
        let span = self.span(range);
        let branches = ways.into_iter().map(|(taken, exemption)| Branch { span, taken, exemption }).collect();
        self.plan.map.forks.push(Fork { kind, span, decision, branches });
    }

    fn if_else(&mut self, expr: &Expr, choice: &syn::ExprIf, context: ExprContext) -> Option<Count> {
        let entered = self.reach(expr_range(expr));
        let decided = self.branching_decision(&choice.cond, entered);
        let [when_false, when_true] =
            decided.outcomes.clone().map_or([None, None], |counts| counts.map(Some));
        let when_true = when_true.unwrap_or_else(|| self.hit(first_offset(&choice.then_branch), Vec::new()));
        let then = self.walked(when_true, |planner, count| {
            planner.block_in(BlockKind::Then, &choice.then_branch, count, context.part())
        });
        let otherwise = match &choice.else_branch {
            Some((_, body)) => self.body_entered(BlockKind::Else, body, when_false, context),
            None => self.added_else(expr, choice, when_false),
        };
        self.settle(&decided, &then.entered, &otherwise.entered);
        let kind = if context.is_statement || choice.else_branch.is_none() {
            ForkKind::If
        } else {
            ForkKind::Conditional
        };
        self.add_fork(kind, expr_range(&choice.cond), Some(decided.id), [then.branch(), otherwise.branch()]);
        Some(then.completed? + otherwise.completed?)
    }

    fn added_else(&mut self, expr: &Expr, choice: &syn::ExprIf, known: Option<Count>) -> Walked {
        let entered = known.unwrap_or_else(|| {
            let slot = self.slot();
            self.probe(expr_range(expr), Action::AddElse(slot));
            slot.into()
        });
        let block = self.add_block(BlockKind::AddedElse, choice.if_token.span.byte_range(), entered.clone());
        self.plan.map.blocks[block].completed = Some(entered.clone());
        Walked { completed: Some(entered.clone()), entered, exemption: None }
    }

    fn match_arms(&mut self, choice: &syn::ExprMatch, context: ExprContext) -> Option<Count> {
        self.expr(&choice.expr, ExprContext::PLAIN);
        let (mut branches, mut completed) = (Vec::new(), Some(Count::default()));
        for arm in &choice.arms {
            let (pattern, guard) = split_guard(&arm.pat);
            let matched = self.arm_alternatives(arm, pattern);
            let pattern = range_of(pattern);
            self.apply_attributes(&arm.attrs, pattern.start..expr_range(&arm.body).end);
            if let Some(guard) = guard {
                self.guard(guard);
            }
            let entered = self.body(&arm.body, |planner, offset| {
                matched.map(|action| planner.probe(offset..offset, action));
                planner.hit(offset, Vec::new())
            });
            let body = self.body_entered(BlockKind::Arm, &arm.body, Some(entered), context);
            let span = self.span(pattern);
            branches.push(Branch { span, taken: body.entered, exemption: body.exemption });
            completed = completed.zip(body.completed).map(|(sum, more)| sum + more);
        }
        if branches.len() > 1 {
            let span = self.span(expr_range(&choice.expr));
            self.plan.map.forks.push(Fork { kind: ForkKind::Match, span, decision: None, branches });
        }
        completed
    }

    fn while_loop(&mut self, expr: &Expr, repeat: &syn::ExprWhile) -> Option<Count> {
        let entries = self.reach(expr_range(expr));
        let (tested, ended, turns) = (self.slot(), self.slot(), self.slots(3));
        self.probe(expr_range(expr), Action::Loop(None));
        self.probe(expr_range(expr), Action::WhileTail(ended));
        self.probe(repeat.while_token.span.byte_range(), Action::WhileHead(tested, Vec::new()));
        let breaks = self.scope.possible_breaks;
        let decided = self.branching_decision(&repeat.cond, tested.into());
        let body = self.loop_body(expr, &repeat.body, turns, entries);
        self.settle(&decided, &body.entered, &ended.into());
        let ways = [body.branch(), (ended.into(), None)];
        self.add_fork(ForkKind::While, expr_range(&repeat.cond), Some(decided.id), ways);
        (self.scope.possible_breaks == breaks).then(|| ended.into())
    }

    fn for_loop(&mut self, expr: &Expr, repeat: &syn::ExprForLoop) -> Option<Count> {
        let entries = self.reach(expr_range(expr));
        let (ended, turns) = (self.slot(), self.slots(3));
        let around = self.probe(expr_range(expr), Action::Loop(Some(ended)));
        self.expr(&repeat.expr, ExprContext::PLAIN);
        let breaks = self.scope.possible_breaks;
        let body = self.loop_body(expr, &repeat.body, turns, entries);
        let may_break = self.scope.possible_breaks != breaks;
        if may_break {
            self.plan.probes[around].action = Action::Loop(None);
            self.probe(expr_range(&repeat.expr), Action::Each(ended));
        }
        self.add_fork(ForkKind::For, expr_range(&repeat.expr), None, [body.branch(), (ended.into(), None)]);
        (!may_break).then(|| ended.into())
    }

    /// Walks the body of the loop `expr`. Each entry to a loop is first one of "zero"; its first and second turn
    /// each move it on, so no way out of the loop needs a probe.
    fn loop_body(&mut self, expr: &Expr, body: &Block, turns: Slot, entries: Count) -> Walked {
        let [first, second, later] = [0, 1, 2].map(|turn| Count::from(Slot(turns.0 + turn)));
        let zero = (!matches!(expr, Expr::Loop(_))).then(|| entries - first.clone());
        let span = self.span(expr_range(expr).start..block_range(body).start);
        self.plan.map.loops.push(Loop {
            span,
            zero,
            once: first.clone() - second.clone(),
            many: second.clone(),
        });
        let start = first_offset(body);
        self.probe(start..start, Action::Turn(turns));
        let walked = self.walked(first + second + later, |planner, entered| {
            planner.block(BlockKind::LoopBody, body, entered)
        });
        self.flow = FlowCount::Unknown;
        walked
    }
}
