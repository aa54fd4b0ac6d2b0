//! Code inside macros and initialisers.
//!
//! Nobody knows where a macro puts its code: in a closure, on another thread, or nowhere. So the probes of such a *part* ask
//! no frame, and no count outside it rests on them. Each part can then be closed alone, and the counters keep their places.

use super::expression::ExprContext;
use super::{Action, Counting, CoveragePlan, CoveragePlanner, FlowCount, PlannedFrame, Scratch};
use crate::discover::{deferred_code, is_stand_in_call};
use crate::pieces::is_computed;
use crate::{CodeKind, Piece, called_name, does_nothing, first_offset, stmt_range};
use gbt_model::{
    BlockKind, CfgRegion, Count, Exemption, FunctionKey, Hasher, Position, SkipReason, Skipped, Span,
    Statement, StatementId,
};
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{Expr, Macro, Stmt};

/// A [`Piece`] that has items.
pub struct PlannedPart {
    /// Its bytes.
    pub range: Range<usize>,
    /// The call whose tokens it is among, unless it goes to the compiler as it is written.
    pub call: Option<Macro>,
    /// The part that it lies in, which has a lower index.
    pub outer: Option<usize>,
    /// Whether it has probes outside its inner parts.
    pub has_probes: bool,
    /// The index of its region in the site map.
    region: usize,
    is_closed: bool,
}

impl super::CoverageProbe {
    /// Whether it has code, and lies in `part` but in none of its inner parts.
    fn is_own_of(&self, part: usize) -> bool {
        self.part == Some(part)
            && !matches!(
                self.action,
                Action::Declare(_) | Action::OpenBrace | Action::CloseBrace | Action::Parentheses
            )
    }
}

impl CoveragePlan {
    /// Whether the probes of `part` are to be added.
    pub fn is_open(&self, part: Option<usize>) -> bool {
        std::iter::successors(part, |part| self.parts[*part].outer).all(|part| !self.parts[part].is_closed)
    }

    /// Whether `part` has probes that the compiler may run, outside its inner parts.
    pub fn is_constant(&self, part: usize) -> bool {
        self.probes.iter().any(|probe| probe.is_own_of(part) && probe.counting.is_constant())
    }

    /// The key by which the compiler's output tells what became of `part`.
    pub fn key_of(&self, part: usize) -> FunctionKey {
        FunctionKey(Hasher::new().word(self.map.key.0).word(part as u64).finish())
    }

    /// Where `part` is.
    pub fn span_of(&self, part: usize) -> Span {
        self.map.cfg_regions[self.parts[part].region].span
    }

    /// Notes that this build does not compile `part`.
    pub fn remove(&mut self, part: usize) {
        self.map.cfg_regions[self.parts[part].region].live = false;
    }

    /// Takes the probes out of `part`, and gives what there is to list of it. `why` ends a sentence on its macro.
    pub fn close(&mut self, part: usize, why: &str) -> Option<Skipped> {
        let was_open = self.is_open(Some(part));
        let PlannedPart { call, region, is_closed, .. } = &mut self.parts[part];
        let (map, name) = (&mut self.map, call.as_ref().map(called_name));
        let CfgRegion { span: whole, live } = map.cfg_regions[*region];
        let is_left_out = !live || map.excluded.iter().any(|span| span.contains(whole.start));
        let mut counted = map.clone();
        counted.prune();
        *is_closed = true;
        map.excluded.push(whole);
        let statements = counted.statements.iter().map(|statement| statement.span);
        let (inside, outside): (Vec<_>, Vec<_>) = statements.partition(|span| whole.contains(span.start));
        let choices = counted
            .decisions
            .iter()
            .map(|decision| decision.span)
            .chain(counted.forks.iter().map(|fork| fork.span));
        // An assertion is a check, and it is enough that its own line is counted.
        let listed = match name.as_ref().is_some_and(|name| name.contains("assert")) {
            true => Vec::from_iter(
                inside
                    .into_iter()
                    .filter(|span| outside.iter().all(|other| other.start.line != span.start.line)),
            ),
            false => inside.into_iter().chain(choices.filter(|span| whole.contains(span.start))).collect(),
        };
        let (start, end): (Position, Position) =
            (listed.iter().map(|span| span.start).min()?, listed.iter().map(|span| span.end).max()?);
        let reason = SkipReason::Part(
            name.map_or_else(|| why.to_owned(), |name| format!("in a call of `{name}!`, which {why}")),
        );
        (was_open && !is_left_out).then(|| Skipped {
            file: map.file.clone(),
            span: Span { start, end },
            name: map.name.clone(),
            reason,
        })
    }
}

impl CoveragePlanner<'_> {
    /// Walks code that is no function.
    pub(super) fn loose_code(&mut self) {
        let function = self.function;
        self.plan.map.entered = Count::default();
        self.scope.counting =
            if function.may_be_constant() { Counting::ConstantLoose } else { Counting::Loose };
        if let (CodeKind::Initialiser, false, [Stmt::Expr(value, _)]) =
            (function.kind, function.in_macro, &function.body.stmts[..])
        {
            self.compiled_statements(value);
        }
        function.pieces.iter().for_each(|piece| self.part(None, piece));
        self.plan.map.statements.sort_by_key(|statement| statement.span.start);
    }

    /// Walks a `const` block. Only its closures can hold probes.
    pub(super) fn constant(&mut self, block: &Expr) {
        let outer = std::mem::replace(&mut self.scope.counting, Counting::ConstantLoose);
        deferred_code(block).iter().for_each(|piece| self.part(None, piece));
        self.scope.counting = outer;
    }

    /// Adds the statements of an initialiser that the compiler runs. They have no counters.
    fn compiled_statements(&mut self, value: &Expr) {
        struct Compiled(Vec<Range<usize>>);
        impl Visit<'_> for Compiled {
            fn visit_stmt(&mut self, stmt: &Stmt) {
                if !does_nothing(stmt) {
                    self.0.push(stmt_range(stmt));
                    visit::visit_stmt(self, stmt);
                }
            }

            fn visit_expr_closure(&mut self, _: &syn::ExprClosure) {}
            fn visit_expr_async(&mut self, _: &syn::ExprAsync) {}
        }
        let mut compiled = Compiled(Vec::new());
        compiled.visit_expr(value);
        for range in compiled.0 {
            let (id, span) = (StatementId::at(self.plan.map.statements.len()), self.span(range));
            let (entered, exemption) = (Count::default(), Some(Exemption::CompileTime));
            self.plan.map.statements.push(Statement { id, span, entered, completed: None, exemption });
        }
    }

    /// Walks the code in a call of a macro whose arguments are not known to be expressions.
    pub(super) fn parts_of(&mut self, call: &Macro) {
        self.file
            .pieces(call)
            .iter()
            .for_each(|piece| self.part(Some(call).filter(|call| !is_stand_in_call(call)), piece));
    }

    fn part(&mut self, call: Option<&Macro>, piece: &Piece) {
        let (index, range, region) = (self.plan.parts.len(), piece.range(), self.plan.map.cfg_regions.len());
        let (outer, probes) = (self.part.replace(index), self.plan.probes.len());
        self.plan.map.cfg_regions.push(CfgRegion { span: self.span(range.clone()), live: true });
        self.plan.cfgs.push(Vec::new());
        self.plan.parts.push(PlannedPart {
            range,
            call: call.cloned(),
            outer,
            has_probes: false,
            region,
            is_closed: false,
        });
        let counting =
            if self.scope.counting.is_constant() { Counting::ConstantLoose } else { Counting::Loose };
        let around = (
            std::mem::replace(&mut self.scope, PlannedFrame { counting, ..PlannedFrame::default() }),
            std::mem::replace(&mut self.flow, FlowCount::Unknown),
        );
        let slots = self.plan.map.slots;
        let declaration = self.piece(piece);
        self.plan.probes[declaration].action = Action::Declare(self.scope.scratch);
        (self.scope, self.flow, self.part) = (around.0, around.1, outer);
        self.plan.parts[index].has_probes =
            self.plan.probes[probes..].iter().any(|probe| probe.is_own_of(index));
        if self.plan.map.slots == slots {
            self.plan.probes.truncate(probes);
            self.plan.parts.truncate(index);
            self.plan.map.cfg_regions.truncate(region);
            self.plan.cfgs.truncate(region);
        }
    }

    /// Returns the index of the probe that is to declare its scratch variables.
    fn piece(&mut self, piece: &Piece) -> usize {
        let declare = |planner: &mut Self, range| planner.probe(range, Action::Declare(Scratch::default()));
        let start =
            |planner: &mut Self, offset| (declare(planner, offset..offset), planner.hit(offset, Vec::new()));
        // The macro may put it in a `let`.
        let context = ExprContext::INITIALIZER;
        match piece {
            Piece::Statements(block) => {
                let (declaration, entered) = start(self, first_offset(block));
                let item = self.plan.map.blocks.len();
                self.block_in(BlockKind::InMacro, block, entered, context);
                self.plan.map.blocks[item].span = self.span(piece.range());
                declaration
            }
            Piece::Arm(body) => {
                let (declaration, entered) = self.body(body, start);
                self.body_items(BlockKind::Arm, body, entered, context);
                declaration
            }
            Piece::Value(value) => {
                let declaration = declare(self, piece.range());
                let is_rule = self.function.kind == CodeKind::Template
                    && self.part.is_some_and(|part| self.plan.parts[part].outer.is_none());
                if is_rule && is_computed(value) {
                    let entered = self.reach(piece.range());
                    self.statement(piece.range(), entered, |planner| planner.expr(value, context));
                } else {
                    self.expr(value, context);
                }
                declaration
            }
        }
    }
}
