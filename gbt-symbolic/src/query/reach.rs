//! An input for a place, a branch or an MC/DC vector.

use std::collections::BTreeSet;

use gbt_model::{Decision, Fork, ForkKind, Position, Span, Vector};
use gbt_program::Items;
use gbt_program::syntax::span_of;
use syn::visit::{self, Visit};
use syn::{Expr, Stmt};

use super::execution::SymbolicRun;
use super::{NOT_IN_A_FUNCTION, SolverVerdict};
use crate::machine::{self, Atom, WatchAim, Watchpoint};
use crate::solver::SatAnswer;
use crate::term::{Term, Terms};
use crate::{Codebase, SolverError, SolverOptions};

/// Something in a file that execution is to come to.
#[derive(Clone, Copy, Debug)]
pub enum ReachGoal<'a> {
    /// The innermost call, statement, arm or closure around a position.
    Position(Position),
    /// The first call on a line of a method that has one of these names.
    MethodCall(u32, &'a [&'a str]),
    /// The branch of a fork that has this index.
    Branch(&'a Fork, usize),
    /// An evaluation of a decision that gives one of these vectors.
    Vectors(&'a Decision, &'a [Vector]),
}

/// Looks for an input that comes to a goal in `file`, which is relative to the workspace root.
pub fn reach(
    codebase: &Codebase,
    file: &str,
    goal: ReachGoal,
    options: &SolverOptions,
) -> Result<SolverVerdict, SolverError> {
    let copies = codebase.copies(file, |program| Some(locate(program, file, goal)?.0));
    let verdicts = copies.filter_map(|(program, function)| {
        let (position, aim) = locate(program, file, goal)?;
        let watch = Watchpoint::new(function, position, aim);
        Some(SolverVerdict::widened(options, |options| reach_in(program, &watch, goal, options)))
    });
    SolverVerdict::of_all(verdicts, NOT_IN_A_FUNCTION)
}

fn reach_in(
    program: &Items,
    watch: &Watchpoint,
    goal: ReachGoal,
    options: &SolverOptions,
) -> Result<SolverVerdict, SolverError> {
    let (mut limits, mut open) = (BTreeSet::new(), None);
    let callers = SymbolicRun::from_callers(program, options, watch)?;
    for mut execution in callers.map_or_else(|| SymbolicRun::alone(program, options, watch), Ok)? {
        let visits = execution.record.visits.iter().map(|visit| meets(&execution.terms, visit, goal));
        let visits: Vec<_> = visits.collect();
        // In a loop, the condition of one round is readable where that of all rounds is not.
        if matches!(goal, ReachGoal::MethodCall(..)) && visits.len() > 1 {
            for &visit in &visits {
                if let SatAnswer::Sat(model) = execution.check_briefly(&[visit])? {
                    return Ok(SolverVerdict::Found(Box::new(execution.witness(visit, model)?)));
                }
            }
        }
        let reached = execution.terms.any(visits);
        match execution.check(&[reached])? {
            SatAnswer::Sat(model) => {
                return Ok(SolverVerdict::Found(Box::new(execution.witness(reached, model)?)));
            }
            SatAnswer::Unsat => open = open.or(execution.gap()),
            SatAnswer::Undecided => open = Some(timed_out(options)),
        }
        limits.extend(execution.limits()?);
    }
    Ok(open.map_or_else(|| SolverVerdict::Impossible(limits.into_iter().collect()), SolverVerdict::Unknown))
}

pub(super) fn timed_out(options: &SolverOptions) -> String {
    format!("the solver gave no answer within {} s", options.timeout.as_secs_f64())
}

fn meets(terms: &Terms, visit: &machine::WatchVisit, goal: ReachGoal) -> Term {
    let ReachGoal::Vectors(_, vectors) = goal else { return visit.guard };
    terms.and(visit.guard, terms.any(vectors.iter().map(|&vector| Atom::have(&visit.atoms, vector, terms))))
}

fn locate(program: &Items, file: &str, goal: ReachGoal) -> Option<(Position, WatchAim)> {
    Some(match goal {
        ReachGoal::Branch(fork, index) if fork.kind == ForkKind::Match => {
            (fork.branches.get(index)?.span.start, WatchAim::Branch(0))
        }
        ReachGoal::Branch(fork, index) => (fork.span.start, WatchAim::Branch(index)),
        ReachGoal::Vectors(decision, _) => (
            decision.span.start,
            WatchAim::Conditions(decision.conditions.iter().map(|condition| condition.span).collect()),
        ),
        ReachGoal::Position(_) | ReachGoal::MethodCall(..) => {
            let mut finder = GoalFinder { goal, found: None };
            for id in program.function_ids() {
                if program.file_of(id).path == file && finder.may_be_in(program[id].span) {
                    finder.visit_block(&program[id].body);
                }
            }
            let span = finder.found?;
            (span.start, WatchAim::Arrival(span))
        }
    })
}

/// Finds the span of the node that the interpreter is to watch.
struct GoalFinder<'a> {
    goal: ReachGoal<'a>,
    found: Option<Span>,
}

impl GoalFinder<'_> {
    fn may_be_in(&self, span: Span) -> bool {
        match self.goal {
            ReachGoal::MethodCall(line, _) => span.touches_line(line),
            ReachGoal::Position(position) => span.contains(position),
            _ => false,
        }
    }

    fn offer(&mut self, span: Span) {
        if matches!(self.goal, ReachGoal::Position(_)) && self.may_be_in(span) {
            self.found = Some(span);
        }
    }
}

impl Visit<'_> for GoalFinder<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_stmt(&mut self, statement: &Stmt) {
        if !matches!(statement, Stmt::Item(_)) {
            self.offer(span_of(statement));
        }
        visit::visit_stmt(self, statement);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match (expr, self.goal) {
            (Expr::MethodCall(call), ReachGoal::MethodCall(line, names))
                if names.iter().any(|name| call.method == name)
                    && span_of(&call.method).start.line == line =>
            {
                self.found.get_or_insert_with(|| span_of(expr));
            }
            (Expr::Call(_) | Expr::MethodCall(_), _) => self.offer(span_of(expr)),
            (Expr::Closure(closure), _) => self.offer(span_of(&closure.body)),
            (Expr::Match(choice), _) => choice.arms.iter().for_each(|arm| self.offer(span_of(&arm.body))),
            _ => {}
        }
        visit::visit_expr(self, expr);
    }
}
