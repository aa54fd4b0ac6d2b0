//! Blocks and statements.

use super::expression::ExprContext;
use super::{Action, Counting, CoveragePlanner, FlowCount, PlannedFrame};
use crate::attributes::expects;
use crate::parts::plain_block;
use crate::{
    assigns, block_range, does_nothing, expr_attributes, expr_range, first_offset, range_of,
    shared_attributes, start_with_attributes, stmt_attributes, stmt_range,
};
use gbt_model::{BlockKind, Count, Exemption, ForkKind, Statement, StatementId};
use std::ops::Range;
use syn::{Block, Expr, Local, Stmt};

impl CoveragePlanner<'_> {
    /// Walks a block that is an item, and returns how often it ended normally.
    pub(super) fn block(&mut self, kind: BlockKind, block: &Block, entered: Count) -> Option<Count> {
        self.block_in(kind, block, entered, ExprContext::PLAIN)
    }

    pub(super) fn block_in(
        &mut self,
        kind: BlockKind,
        block: &Block,
        entered: Count,
        context: ExprContext,
    ) -> Option<Count> {
        let (item, first) =
            (self.add_block(kind, block_range(block), entered.clone()), self.plan.map.statements.len());
        let completed = self.statements(block, Some(entered), context);
        let only = match &block.stmts[..] {
            [Stmt::Macro(call)] => Some(&call.mac),
            [Stmt::Expr(Expr::Macro(call), _)] => Some(&call.mac),
            _ => None,
        };
        self.finish_block(item, first, only, completed)
    }

    /// Walks the body of an arm, a closure or an `else`, which may be a bare expression. `enter` adds the probe that
    /// counts its entries, at the offset that it is given, and walks the body with the count.
    pub(super) fn body<T>(&mut self, body: &Expr, enter: impl FnOnce(&mut Self, usize) -> T) -> T {
        if let Some(block) = plain_block(body) {
            return enter(self, first_offset(block));
        }
        let range = expr_range(body);
        let start = expr_attributes(body).first().map_or(range.start, |attr| range_of(attr).start);
        self.probe(start..start, Action::OpenBrace);
        self.probe(start..range.end, Action::CloseBrace);
        enter(self, start)
    }

    /// Walks what [`CoveragePlanner::body`] prepared.
    pub(super) fn body_items(
        &mut self,
        kind: BlockKind,
        body: &Expr,
        entered: Count,
        context: ExprContext,
    ) -> Option<Count> {
        if let Some(block) = plain_block(body) {
            return self.block_in(kind, block, entered, context);
        }
        let (item, first) =
            (self.add_block(kind, expr_range(body), entered.clone()), self.plan.map.statements.len());
        let completed =
            self.statement(expr_range(body), entered, |planner| planner.expr(body, context.statement()));
        let only = if let Expr::Macro(call) = body { Some(&call.mac) } else { None };
        self.finish_block(item, first, only, completed)
    }

    fn finish_block(
        &mut self,
        item: usize,
        first: usize,
        only: Option<&syn::Macro>,
        completed: Option<Count>,
    ) -> Option<Count> {
        if only.and_then(crate::macro_name).is_some_and(|name| name == "unreachable") {
            self.plan.map.blocks[item].exemption = Some(Exemption::Unreachable);
            self.plan.map.statements[first].exemption = Some(Exemption::Unreachable);
        }
        self.plan.map.blocks[item].completed.clone_from(&completed);
        completed
    }

    /// Walks a closure's or an async block's body, in a frame of its own. `walk` gets the count of its entries.
    pub(super) fn in_own_frame(
        &mut self,
        offset: usize,
        is_async: bool,
        walk: impl FnOnce(&mut Self, Count),
    ) {
        let outer = (
            std::mem::replace(
                &mut self.scope,
                PlannedFrame { counting: Counting::of_frame(is_async), ..PlannedFrame::default() },
            ),
            self.flow.clone(),
        );
        let slot = self.slot();
        self.framed(offset, slot, |planner| walk(planner, slot.into()));
        (self.scope, self.flow) = outer;
    }

    /// Walks the statements of any block. `reached` is how often the block started, if that is known.
    pub(super) fn statements(
        &mut self,
        block: &Block,
        mut reached: Option<Count>,
        context: ExprContext,
    ) -> Option<Count> {
        let stmts: Vec<_> = block.stmts.iter().filter(|stmt| !does_nothing(stmt)).collect();
        let mut unfinished = None;
        for (index, stmt) in stmts.iter().enumerate() {
            let (range, attrs) = (stmt_range(stmt), stmt_attributes(stmt));
            let conditional = self.apply_attributes(attrs, range.clone());
            let start = start_with_attributes(stmt);
            // A probe before it would draw the warning that it expects for itself.
            if expects(attrs, "unreachable_code") {
                reached.get_or_insert_default();
            }
            let entered = reached.take().unwrap_or_else(|| self.hit(start, shared_attributes(attrs)));
            if let Some(previous) = unfinished.take().filter(|_| !conditional) {
                self.complete(previous, &entered);
            }
            let (id, is_last) = (self.plan.map.statements.len(), index + 1 == stmts.len());
            let context =
                if is_last && matches!(stmt, Stmt::Expr(_, None)) { context } else { ExprContext::PLAIN };
            let outer = std::mem::take(&mut self.scope.hidden_await);
            let mut completed = self.statement(range.clone(), entered, |planner| planner.stmt(stmt, context));
            if std::mem::replace(&mut self.scope.hidden_await, outer)
                && self.scope.counting == Counting::Future
                && !conditional
            {
                self.probe(start..start, Action::Leave);
            }
            if completed.is_none() && is_last && surely_completes(stmt) {
                let count = self.hit(range.end, shared_attributes(attrs));
                self.complete(id, &count);
                completed = Some(count);
            }
            if !conditional {
                unfinished = completed.is_none().then_some(id);
                reached = completed;
            }
        }
        reached
    }

    fn complete(&mut self, statement: usize, count: &Count) {
        self.plan.map.statements[statement].completed = Some(count.clone());
    }

    pub(super) fn statement(
        &mut self,
        range: Range<usize>,
        entered: Count,
        walk: impl FnOnce(&mut Self) -> Option<Count>,
    ) -> Option<Count> {
        let (id, span) = (StatementId::at(self.plan.map.statements.len()), self.span(range));
        self.flow = FlowCount::Known(entered.clone());
        self.plan.map.statements.push(Statement { id, span, entered, completed: None, exemption: None });
        let completed = walk(self);
        self.plan.map.statements[id.index()].completed.clone_from(&completed);
        completed
    }

    fn stmt(&mut self, stmt: &Stmt, context: ExprContext) -> Option<Count> {
        match stmt {
            Stmt::Local(local) => self.local(stmt, local),
            Stmt::Expr(expr, None) => self.expr_without_attributes(expr, context.statement()),
            Stmt::Expr(expr, Some(_)) => self.expr_without_attributes(expr, ExprContext::DISCARDED),
            Stmt::Macro(call) => self.macro_call(&call.mac),
            Stmt::Item(_) => None,
        }
    }

    fn local(&mut self, stmt: &Stmt, local: &Local) -> Option<Count> {
        let Some(init) = &local.init else { return self.known_flow() };
        self.local_alternatives(stmt, local, init);
        let evaluated = self.expr(&init.expr, ExprContext::INITIALIZER);
        let Some((_, otherwise)) = &init.diverge else { return evaluated };
        let failed = self.counted_body(BlockKind::LetElse, otherwise, ExprContext::PLAIN).branch();
        let matched = self.hit(local.semi_token.span.byte_range().end, shared_attributes(&local.attrs));
        self.add_fork(ForkKind::LetElse, range_of(&local.pat), None, [(matched.clone(), None), failed]);
        Some(matched)
    }
}

/// Whether rustc takes the code after `stmt` to be reachable, so that a probe there draws no warning.
fn surely_completes(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Expr(Expr::Assign(assignment), Some(_)) => !super::expression::diverges(&assignment.right),
        Stmt::Expr(Expr::Binary(binary), Some(_)) => assigns(binary.op),
        _ => false,
    }
}
