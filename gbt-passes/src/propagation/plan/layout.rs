//! Walks a function, numbers its sites, and lists the probes that go with them.

#[cfg(test)]
mod tests;

use super::liveness::{LiveVariable, live_variables};
use super::points::{self, Operands, PointWatch};
use super::{Boundary, Passing};
use gbt_model::propagation::{FunctionPlan, Gate, MutatedPoint, Site, StepSite, Way};
use gbt_syntax::body::{Body, BodyView};
use gbt_syntax::{
    Function, SourceFile, block_range, does_nothing, expr_range, is_comparison, range_of, split_guard,
    start_with_attributes, stmt_attributes, stmt_range,
};
use std::collections::BTreeMap;
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Pat, Stmt};

/// The probes of one function.
#[derive(Clone, Debug)]
pub struct Layout {
    /// Where their sites lie.
    pub plan: FunctionPlan,
    pub boundary: Boundary,
    /// The probes. Of two around the same text, the outer comes first.
    pub probes: Vec<(Site, TracePlace, TraceProbe)>,
}

/// Where a probe goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TracePlace {
    /// At this offset, where a statement may stand.
    At(usize),
    /// At this offset, after the last statement of a block, which may lack its semicolon.
    Last(usize),
    /// Before this expression, in a new block with it.
    Before(Range<usize>),
    /// In a new `else` of this `if`.
    Else(Range<usize>),
    /// Around this expression or statement.
    Around(Range<usize>),
}

/// What a probe records.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TraceProbe {
    /// That a statement starts or a block ends, with the variables that are live.
    Step(Vec<LiveVariable>),
    /// That a branch is taken, which is part of the path.
    Branch,
    /// Only that the site is reached.
    Mark,
    /// That a mutated place runs. The sites of its `statement` start with the statement's own.
    Point { watch: PointWatch, operands: Operands, statement: Range<Site> },
}

impl Layout {
    /// Lays out `function`, whose mutants replace the byte ranges in `mutated`.
    pub fn of(file: &SourceFile, function: &Function, mutated: &[Range<usize>]) -> Self {
        let boundary = Boundary::of(file, function);
        let site = Site::of_function(&file.context.file, function.range.start);
        let mut walk = LayoutWalk {
            file,
            live: live_variables(&Body::of(file, function, BodyView::PRODUCT), &boundary),
            hides_self: boundary
                .parameters
                .iter()
                .any(|parameter| parameter.name == "self" && parameter.passing == Passing::Hidden),
            mutated: mutated.to_vec(),
            last: site,
            step: site,
            open: Vec::new(),
            closures: 0,
            probes: Vec::new(),
            plan: FunctionPlan {
                site,
                name: function.name.clone(),
                file: file.context.file.clone(),
                span: file.source.span(function.name_range.clone()),
                ..FunctionPlan::default()
            },
        };
        walk.visit_block(&function.body);
        let body = block_range(&function.body);
        for range in walk.take_mutated(|mutated| body.contains(&mutated.start)) {
            walk.point(range, None, TracePlace::Around(body.clone()), PointWatch::Body);
        }
        walk.close(0, site);
        Self { plan: walk.plan, boundary, probes: walk.probes }
    }
}

struct LayoutWalk<'a> {
    file: &'a SourceFile,
    live: BTreeMap<usize, Vec<LiveVariable>>,
    hides_self: bool,
    /// The mutated ranges that have no point yet.
    mutated: Vec<Range<usize>>,
    last: Site,
    /// The step of the innermost statement.
    step: Site,
    /// The probes of the points whose statement has not ended yet.
    open: Vec<usize>,
    /// How many closures lie around this place. Their statements have no state of their own, because to read a
    /// variable there would change what they capture.
    closures: usize,
    probes: Vec<(Site, TracePlace, TraceProbe)>,
    plan: FunctionPlan,
}

impl LayoutWalk<'_> {
    fn probe(&mut self, place: TracePlace, probe: TraceProbe) -> Site {
        self.last = self.last.plus(1);
        self.probes.push((self.last, place, probe));
        self.last
    }

    fn quote(&self, range: Range<usize>) -> String {
        gbt_model::words::code(self.file.source.one_line(range))
    }

    fn take_mutated(&mut self, wanted: impl Fn(&Range<usize>) -> bool) -> Vec<Range<usize>> {
        self.mutated.extract_if(.., |range| wanted(range)).collect()
    }

    fn step(&mut self, range: Range<usize>, place: TracePlace) -> Site {
        let offset =
            if let TracePlace::At(before_attributes) = place { before_attributes } else { range.start };
        let mut live = self.live.remove(&offset).unwrap_or_default();
        for variable in live.iter_mut().filter(|variable| self.hides_self && variable.name == "self") {
            variable.readable = false;
        }
        let site =
            self.probe(place, if self.closures == 0 { TraceProbe::Step(live) } else { TraceProbe::Mark });
        self.plan.steps.push(StepSite { site, span: self.file.source.span(range) });
        site
    }

    /// Visits a statement or a bare arm, whose probes go at `place`.
    fn statement(&mut self, range: Range<usize>, place: TracePlace, visit: impl FnOnce(&mut Self)) {
        let site = self.step(range.clone(), place.clone());
        let (outer, first_open) = (std::mem::replace(&mut self.step, site), self.open.len());
        visit(self);
        for rest in self.take_mutated(|mutated| {
            range.start < mutated.end && mutated.end <= range.end && mutated.start >= range.start
        }) {
            self.point(rest, None, place.clone(), PointWatch::Statement);
        }
        self.step = outer;
        if self.closures == 0 {
            self.close(first_open, site);
        }
    }

    /// Ends the statement of the points from `first_open` on.
    fn close(&mut self, first_open: usize, start: Site) {
        for index in self.open.drain(first_open..) {
            if let (_, _, TraceProbe::Point { statement, .. }) = &mut self.probes[index] {
                *statement = start..self.last.plus(1);
            }
        }
    }

    fn point(&mut self, range: Range<usize>, expr: Option<&Expr>, place: TracePlace, watch: PointWatch) {
        let (binary, operands) = expr.and_then(|expr| points::binary(&self.file.source, expr)).unzip();
        let operands = operands.filter(|_| watch != PointWatch::Statement).unwrap_or_default();
        self.open.push(self.probes.len());
        let site = self.probe(place, TraceProbe::Point { watch, operands, statement: self.step..self.step });
        let acts_elsewhere = expr.is_some_and(points::acts_elsewhere);
        let span = self.file.source.span(range);
        self.plan.points.push(MutatedPoint { site, span, binary, compared: None, acts_elsewhere });
    }

    /// Watches `expr` if it is mutated and has a value to see. Otherwise its statement will.
    fn watch(&mut self, expr: &Expr, is_condition: bool) {
        let range = expr_range(expr);
        if self.mutated.contains(&range) {
            let watch = points::watch(&self.file.source, expr, is_condition);
            if watch != PointWatch::Statement {
                self.take_mutated(|mutated| *mutated == range);
                self.point(range.clone(), Some(expr), TracePlace::Around(range), watch);
            }
        }
    }

    /// Watches the statement `range`, which is `expr` and a semicolon, if it is mutated as a whole.
    fn watch_whole(&mut self, range: Range<usize>, expr: &Expr, before: TracePlace) {
        if !self.take_mutated(|mutated| *mutated == range).is_empty() {
            match points::watch(&self.file.source, expr, false) {
                watch @ PointWatch::Assignment { .. } => {
                    self.point(range.clone(), Some(expr), TracePlace::Around(range), watch)
                }
                _ => self.point(range, Some(expr), before, PointWatch::Statement),
            }
        }
    }

    fn condition(&mut self, condition: &Expr) {
        self.watch(condition, true);
        self.visit_expr(condition);
    }

    /// The clauses that say that `condition` holds, and that it fails.
    fn outcomes(&self, condition: &Expr) -> [String; 2] {
        match condition {
            Expr::Let(test) => self.matching(&test.expr, range_of(&test.pat)),
            _ => ["true", "false"].map(|value| format!("{} is {value}", self.quote(expr_range(condition)))),
        }
    }

    fn matching(&self, value: &Expr, pattern: Range<usize>) -> [String; 2] {
        let (value, pattern) = (self.quote(expr_range(value)), self.quote(pattern));
        ["matches", "does not match"].map(|verb| format!("{value} {verb} {pattern}"))
    }

    fn gate(&mut self, range: Range<usize>) -> usize {
        self.plan.gates.push(Gate { span: self.file.source.span(range), step: self.step, ways: Vec::new() });
        self.plan.gates.len() - 1
    }

    fn way(
        &mut self,
        gate: usize,
        outcome: String,
        body: Option<Range<usize>>,
        place: TracePlace,
        probe: TraceProbe,
    ) {
        let site = self.probe(place, probe);
        let body = body.map(|range| self.file.source.span(range));
        self.plan.gates[gate].ways.push(Way { site, outcome, body });
    }

    fn block_way(&mut self, gate: usize, outcome: String, block: &Block, is_loop: bool) {
        let range = block_range(block);
        self.way(gate, outcome, Some(range.clone()), TracePlace::At(range.start + 1), TraceProbe::Branch);
        self.block(block, is_loop);
    }

    fn block(&mut self, block: &Block, is_loop: bool) {
        let points = self.plan.points.len();
        let runs = |stmt: &&Stmt| !does_nothing(stmt) && self.file.context.cfg.is_live(stmt_attributes(stmt));
        let statements: Vec<_> = block.stmts.iter().filter(runs).collect();
        for stmt in &statements {
            let (range, place) = (stmt_range(stmt), TracePlace::At(start_with_attributes(stmt)));
            self.statement(range.clone(), place.clone(), |walk| {
                if let Stmt::Expr(expr, Some(_)) = stmt {
                    walk.watch_whole(range, expr, place);
                }
                walk.visit_stmt(stmt);
            });
        }
        let has_tail =
            !is_loop && !matches!(statements.last(), Some(Stmt::Local(_) | Stmt::Expr(_, Some(_))));
        if !has_tail && self.closures == 0 && self.plan.points.len() > points {
            let end = block_range(block).end;
            self.step(end - 1..end, TracePlace::Last(end - 1));
        }
    }

    fn branch(&mut self, whole: Range<usize>, choice: &syn::ExprIf) {
        let gate = self.gate(expr_range(&choice.cond));
        let [holds, fails] = self.outcomes(&choice.cond);
        self.condition(&choice.cond);
        self.block_way(gate, holds, &choice.then_branch, false);
        match choice.else_branch.as_ref().map(|(_, otherwise)| &**otherwise) {
            None => self.way(gate, fails, None, TracePlace::Else(whole), TraceProbe::Branch),
            Some(Expr::Block(otherwise)) => self.block_way(gate, fails, &otherwise.block, false),
            Some(chain) => {
                let range = expr_range(chain);
                self.way(gate, fails, Some(range.clone()), TracePlace::Before(range), TraceProbe::Branch);
                self.visit_expr(chain);
            }
        }
    }

    fn arms(&mut self, choice: &syn::ExprMatch) {
        self.visit_expr(&choice.expr);
        let gate = self.gate(expr_range(&choice.expr));
        for arm in choice.arms.iter().filter(|arm| self.file.context.cfg.is_live(&arm.attrs)) {
            let (pattern, body) = (range_of(&arm.pat), expr_range(&arm.body));
            let outcome = match arm.pat {
                Pat::Wild(_) => format!("{} matches no arm but `_`", self.quote(expr_range(&choice.expr))),
                _ => self.matching(&choice.expr, pattern.clone())[0].clone(),
            };
            if let Some(guard) = split_guard(&arm.pat).1 {
                self.condition(guard);
            }
            let whole = range_of(arm).start..body.end;
            self.way(gate, outcome, Some(whole), TracePlace::Before(body.clone()), TraceProbe::Branch);
            match &*arm.body {
                Expr::Block(_) => self.visit_expr(&arm.body),
                bare => self.statement(body.clone(), TracePlace::Before(body), |walk| walk.visit_expr(bare)),
            }
        }
    }

    /// Visits the body of a closure or an async block.
    fn deferred(
        &mut self,
        whole: Range<usize>,
        body: Range<usize>,
        outcome: &str,
        visit: impl FnOnce(&mut Self),
    ) {
        if self.mutated.iter().any(|mutated| body.contains(&mutated.start)) {
            let gate = self.gate(whole.start..body.start + 1);
            let place = TracePlace::Before(body.clone());
            self.way(gate, outcome.to_owned(), Some(body), place, TraceProbe::Mark);
        }
        self.closures += 1;
        visit(self);
        self.closures -= 1;
    }

    fn short_circuit(&mut self, binary: &syn::ExprBinary) {
        self.visit_expr(&binary.left);
        let right = expr_range(&binary.right);
        if !points::holds_let(&binary.right)
            && self.mutated.iter().any(|mutated| right.contains(&mutated.start))
        {
            let gate = self.gate(expr_range(&binary.left));
            let outcome = self.outcomes(&binary.left)[usize::from(matches!(binary.op, BinOp::Or(_)))].clone();
            self.way(gate, outcome, Some(right.clone()), TracePlace::Before(right), TraceProbe::Mark);
        }
        self.visit_expr(&binary.right);
    }

    fn comparison(&mut self, whole: &Expr, operation: &syn::ExprBinary) {
        for operand in [&operation.left, &operation.right] {
            let next = self.plan.points.len();
            self.visit_expr(operand);
            if let (Expr::Lit(_), Some(point)) = (&**operand, self.plan.points.get_mut(next)) {
                point.compared = points::binary(&self.file.source, whole).map(|(binary, _)| binary);
            }
        }
    }

    fn mention(&mut self, name: &syn::Ident) {
        self.plan.callees.push((name.to_string(), self.file.source.span(name.span().byte_range())));
    }
}

impl Visit<'_> for LayoutWalk<'_> {
    fn visit_block(&mut self, block: &Block) {
        self.block(block, false);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else { return };
        self.visit_expr(&init.expr);
        if let Some((_, otherwise)) = &init.diverge
            && let Expr::Block(otherwise) = &**otherwise
        {
            let gate = self.gate(expr_range(&init.expr));
            let [holds, fails] = self.matching(&init.expr, range_of(&local.pat));
            self.block_way(gate, fails, &otherwise.block, false);
            self.way(gate, holds, None, TracePlace::At(range_of(&local.semi_token).end), TraceProbe::Branch);
        }
    }

    fn visit_expr(&mut self, expr: &Expr) {
        self.watch(expr, false);
        match expr {
            Expr::If(choice) => self.branch(expr_range(expr), choice),
            Expr::Match(choice) => self.arms(choice),
            Expr::Loop(repeat) => self.block(&repeat.body, true),
            Expr::While(repeat) => {
                let gate = self.gate(expr_range(&repeat.cond));
                let [holds, _] = self.outcomes(&repeat.cond);
                self.condition(&repeat.cond);
                self.block_way(gate, holds, &repeat.body, true);
            }
            Expr::ForLoop(repeat) => {
                self.visit_expr(&repeat.expr);
                let gate = self.gate(expr_range(&repeat.expr));
                let outcome = format!("{} is not empty", self.quote(expr_range(&repeat.expr)));
                self.block_way(gate, outcome, &repeat.body, true);
            }
            Expr::Try(tried) => {
                self.visit_expr(&tried.expr);
                let gate = self.gate(expr_range(expr));
                let outcome = format!("{} goes on", self.quote(expr_range(expr)));
                self.way(gate, outcome, None, TracePlace::Around(expr_range(expr)), TraceProbe::Branch);
            }
            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                self.short_circuit(binary)
            }
            Expr::Binary(binary) if is_comparison(binary.op) => self.comparison(expr, binary),
            Expr::Closure(closure) => {
                let body = expr_range(&closure.body);
                self.deferred(expr_range(expr), body, "this closure is called", |walk| {
                    walk.visit_expr(&closure.body)
                });
            }
            Expr::Async(future) => {
                let body = block_range(&future.block);
                self.deferred(expr_range(expr), body, "this block is awaited", |walk| {
                    walk.visit_block(&future.block)
                });
            }
            Expr::Path(path) => {
                path.path.segments.last().into_iter().for_each(|last| self.mention(&last.ident))
            }
            Expr::MethodCall(call) => {
                self.mention(&call.method);
                visit::visit_expr_method_call(self, call);
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, mac: &syn::Macro) {
        let range = range_of(mac);
        // A probe would change the message of an assertion, so a macro is entered only where a switch is.
        let is_mutated =
            self.mutated.iter().any(|mutated| range.start < mutated.start && mutated.end < range.end);
        if let Some(arguments) = self.file.macro_arguments(mac).filter(|_| is_mutated) {
            arguments.exprs.iter().chain(&arguments.guard).for_each(|argument| self.visit_expr(argument));
        }
    }

    gbt_syntax::only_run_time_code!();
}
