//! An input for a place, a branch or an MC/DC vector.

use std::collections::BTreeSet;

use gbt_model::{Decision, Fork, ForkKind, Position, Span, Vector};
use gbt_program::Items;
use gbt_program::syntax::span_of;
use syn::visit::{self, Visit};
use syn::{Expr, Stmt};

use super::execution::Execution;
use super::{NOT_IN_A_FUNCTION, Verdict};
use crate::machine::{self, Aim, Atom, Watch};
use crate::solver::Answer;
use crate::term::{Term, Terms};
use crate::{Codebase, Error, Options};

/// Something in a file that execution is to come to.
#[derive(Clone, Copy, Debug)]
pub enum Goal<'a> {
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
pub fn reach(codebase: &Codebase, file: &str, goal: Goal, options: &Options) -> Result<Verdict, Error> {
    let copies = codebase.copies(file, |program| Some(locate(program, file, goal)?.0));
    let verdicts = copies.filter_map(|(program, function)| {
        let (position, aim) = locate(program, file, goal)?;
        Some(reach_in(program, &Watch::new(function, position, aim), goal, options))
    });
    Verdict::of_all(verdicts, NOT_IN_A_FUNCTION)
}

fn reach_in(program: &Items, watch: &Watch, goal: Goal, options: &Options) -> Result<Verdict, Error> {
    let (mut limits, mut open) = (BTreeSet::new(), None);
    let callers = Execution::from_callers(program, options, watch)?;
    for mut execution in callers.map_or_else(|| Execution::alone(program, options, watch), Ok)? {
        let visits = execution.record.visits.iter().map(|visit| meets(&execution.terms, visit, goal));
        let visits: Vec<_> = visits.collect();
        // In a loop, the condition of one round is readable where that of all rounds is not.
        if matches!(goal, Goal::MethodCall(..)) && visits.len() > 1 {
            for &visit in &visits {
                if let Answer::Sat(model) = execution.check_briefly(&[visit])? {
                    return Ok(Verdict::Found(Box::new(execution.witness(visit, model)?)));
                }
            }
        }
        let reached = execution.terms.any(visits);
        match execution.check(&[reached])? {
            Answer::Sat(model) => return Ok(Verdict::Found(Box::new(execution.witness(reached, model)?))),
            Answer::Unsat => open = open.or(execution.gap()),
            Answer::Undecided => open = Some(timed_out(options)),
        }
        limits.extend(execution.limits()?);
    }
    Ok(open.map_or_else(|| Verdict::Impossible(limits.into_iter().collect()), Verdict::Unknown))
}

pub(super) fn timed_out(options: &Options) -> String {
    format!("the solver gave no answer within {} s", options.timeout.as_secs_f64())
}

fn meets(terms: &Terms, visit: &machine::Visit, goal: Goal) -> Term {
    let Goal::Vectors(_, vectors) = goal else { return visit.guard };
    terms.and(visit.guard, terms.any(vectors.iter().map(|&vector| Atom::have(&visit.atoms, vector, terms))))
}

fn locate(program: &Items, file: &str, goal: Goal) -> Option<(Position, Aim)> {
    Some(match goal {
        Goal::Branch(fork, index) if fork.kind == ForkKind::Match => {
            (fork.branches.get(index)?.span.start, Aim::Branch(0))
        }
        Goal::Branch(fork, index) => (fork.span.start, Aim::Branch(index)),
        Goal::Vectors(decision, _) => (
            decision.span.start,
            Aim::Conditions(decision.conditions.iter().map(|condition| condition.span).collect()),
        ),
        Goal::Position(_) | Goal::MethodCall(..) => {
            let mut finder = Finder { goal, found: None };
            let in_file = program.function_ids().filter(|&id| program.file_of(id).path == file);
            in_file
                .filter(|&id| finder.may_be_in(program[id].span))
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|id| finder.visit_block(&program[id].body));
            let span = finder.found?;
            (span.start, Aim::Arrival(span))
        }
    })
}

/// Finds the span of the node that the interpreter is to watch.
struct Finder<'a> {
    goal: Goal<'a>,
    found: Option<Span>,
}

impl Finder<'_> {
    fn may_be_in(&self, span: Span) -> bool {
        match self.goal {
            Goal::MethodCall(line, _) => span.touches_line(line),
            Goal::Position(position) => span.contains(position),
            _ => false,
        }
    }

    fn offer(&mut self, span: Span) {
        if matches!(self.goal, Goal::Position(_)) && self.may_be_in(span) {
            self.found = Some(span);
        }
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_stmt(&mut self, statement: &Stmt) {
        if !matches!(statement, Stmt::Item(_)) {
            self.offer(span_of(statement));
        }
        visit::visit_stmt(self, statement);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match (expr, self.goal) {
            (Expr::MethodCall(call), Goal::MethodCall(line, names))
                if names.iter().any(|name| call.method == name)
                    && span_of(&call.method).start.line == line =>
            {
                self.found.get_or_insert_with(|| span_of(expr));
            }
            (Expr::Call(_) | Expr::MethodCall(_), _) => self.offer(span_of(expr)),
            (Expr::Closure(closure), _) => self.offer(span_of(&closure.body)),
            (Expr::Match(it), _) => it.arms.iter().for_each(|arm| self.offer(span_of(&arm.body))),
            _ => {}
        }
        visit::visit_expr(self, expr);
    }
}
