//! What a query looks for, and the record of each time that execution comes to it.

use std::collections::BTreeSet;

use gbt_model::{Formula, Position, Span, Vector};
use gbt_program::syntax::{identifiers, position, span_of};
use gbt_program::{FnId, ModuleId};
use gbt_syntax::Leaves;
use syn::Expr;
use syn::spanned::Spanned;

use super::{Live, Machine, PathState, address};
use crate::term::{Op, Term, Terms};
use crate::ty::Ty;
use crate::value::{CauseId, Closure, SymCallable, SymValue};

#[derive(Clone)]
pub(crate) struct Watchpoint {
    pub function: FnId,
    pub position: Position,
    pub aim: WatchAim,
    /// The functions through which execution gets there, if it starts in a caller.
    pub on_the_way: BTreeSet<String>,
}

#[derive(Clone)]
pub(crate) enum WatchAim {
    /// The property that has this name and stands on these lines.
    Property(String, Span),
    /// The start of the statement or expression with this span.
    Arrival(Span),
    /// A way out of the fork whose chooser starts at the watched position.
    Branch(usize),
    /// The conditions of a decision.
    Conditions(Vec<Span>),
}

/// One arrival at what is watched.
pub(crate) struct WatchVisit {
    pub guard: Term,
    pub atoms: Vec<Atom>,
}

/// An atom of a property, or a condition of a decision.
#[derive(Clone, Copy)]
pub(crate) struct Atom {
    pub has_value: Term,
    /// False where it has no value.
    pub is_true: Term,
}

const NO_VALUE: Atom = Atom { has_value: Term::FALSE, is_true: Term::FALSE };

impl Atom {
    /// That some atoms have the values of a vector, and lack those that it lacks.
    pub fn have(atoms: &[Atom], vector: Vector, terms: &Terms) -> Term {
        terms.all(atoms.iter().enumerate().map(|(index, atom)| match vector.get(index) {
            Some(true) => terms.and(atom.has_value, atom.is_true),
            Some(false) => terms.and(atom.has_value, terms.not(atom.is_true)),
            None => terms.not(atom.has_value),
        }))
    }
}

impl Watchpoint {
    pub fn new(function: FnId, position: Position, aim: WatchAim) -> Watchpoint {
        Watchpoint { function, position, aim, on_the_way: BTreeSet::new() }
    }

    pub fn lies_in(&self, function: Option<FnId>, span: Span) -> bool {
        function == Some(self.function) && span.contains(self.position)
    }
}

impl Machine<'_> {
    fn aim(&self) -> Option<&WatchAim> {
        self.watch
            .as_ref()
            .filter(|watch| self.frame().function == Some(watch.function))
            .map(|watch| &watch.aim)
    }

    pub(super) fn is_watching(&self) -> bool {
        matches!(self.aim(), Some(WatchAim::Arrival(_) | WatchAim::Conditions(_)))
    }

    fn span(&mut self, expr: &Expr) -> Span {
        *self.memo.spans.entry(address(expr)).or_insert_with(|| span_of(expr))
    }

    pub(super) fn eval_watched(&mut self, expr: &Expr, expected: Option<&Ty>) -> Live {
        let span = self.span(expr);
        match self.aim() {
            Some(WatchAim::Arrival(aim)) if *aim == span => self.arrive(self.guard()),
            Some(WatchAim::Conditions(spans)) if spans.contains(&span) => {
                let value = self.dispatch(expr, expected)?;
                let holds = self.truth(value);
                self.note_condition(expr, holds);
                return Ok(SymValue::Bool(holds));
            }
            _ => {}
        }
        self.dispatch(expr, expected)
    }

    fn arrive(&mut self, guard: Term) {
        self.record.visits.push(WatchVisit { guard, atoms: Vec::new() });
    }

    pub(super) fn note_arrival(&mut self, statement: &syn::Stmt) {
        if matches!(self.aim(), Some(WatchAim::Arrival(aim)) if *aim == span_of(statement)) {
            self.arrive(self.guard());
        }
    }

    pub(super) fn note_fork(&mut self, chooser: &impl Spanned, ways: [&Option<PathState>; 2]) {
        if let Some(&WatchAim::Branch(way)) = self.aim()
            && self.watch.as_ref().is_some_and(|watch| watch.position == span_of(chooser).start)
            && let Some(Some(state)) = ways.get(way)
        {
            self.arrive(state.guard());
        }
    }

    pub(super) fn note_condition(&mut self, condition: &Expr, holds: Term) {
        let Some(WatchAim::Conditions(spans)) = self.aim().cloned() else { return };
        let span = self.span(condition);
        let Some(index) = spans.iter().position(|watched| *watched == span) else { return };
        if index == 0 {
            self.frame_mut().open_visit = Some(self.record.visits.len());
            self.record.visits.push(WatchVisit { guard: self.guard(), atoms: vec![NO_VALUE; spans.len()] });
        }
        if let Some(visit) = self.frame().open_visit {
            let has_value = self.guard();
            self.record.visits[visit].atoms[index] =
                Atom { has_value, is_true: self.terms.and(has_value, holds) };
        }
    }

    pub(super) fn is_watched_property(&self, call: &syn::Macro, label: &Expr) -> bool {
        let Some(WatchAim::Property(name, span)) = self.aim() else { return false };
        matches!(label, Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(label), .. }) if label.value() == *name)
            && span.touches_line(position(call.bang_token.span.start()).line)
    }

    /// Evaluates the `condition` of `call`, which may be the assertion that is watched.
    pub(super) fn asserted(&mut self, call: &syn::Macro, condition: &Expr) -> Live<Term> {
        match self.watched_assertion(call) {
            Some(module) => self.observe(condition, Some(module)),
            None => self.condition(condition),
        }
    }

    /// The module of `call`, if its condition is the property that is watched.
    pub(super) fn watched_assertion(&self, call: &syn::Macro) -> Option<ModuleId> {
        let Some(WatchAim::Property(_, span)) = self.aim() else { return None };
        Some(self.program[self.frame().function?].module).filter(|_| span.start == span_of(call).start)
    }

    /// Evaluates every atom of a property, records their state, and returns whether the property holds.
    /// In an assertion, which stands in some `module`, a short circuit passes over those that may have an effect.
    pub(super) fn observe(&mut self, property: &Expr, module: Option<ModuleId>) -> Live<Term> {
        let (Leaves { formula, leaves }, mut atoms) = (Leaves::of(property), Vec::new());
        let waits = |expr| module.is_some_and(|module| !self.program.is_inert(module, expr));
        let leaves = Vec::from_iter(leaves.iter().map(|leaf| (leaf.expr, waits(leaf.expr))));
        let holds = self.formula(&formula, &leaves, Term::TRUE, &mut atoms)?;
        self.record.visits.push(WatchVisit { guard: self.guard(), atoms });
        Ok(holds)
    }

    /// The value of part of a property. `needed` says when a short circuit does not pass it over.
    fn formula(
        &mut self,
        formula: &Formula,
        leaves: &[(&Expr, bool)],
        needed: Term,
        atoms: &mut Vec<Atom>,
    ) -> Live<Term> {
        let terms = self.terms;
        let (left, right, op) = match formula {
            Formula::Leaf(index) => {
                let atom = self.atom(leaves[*index as usize], needed)?;
                self.require(terms.or(terms.not(needed), atom.has_value))?;
                atoms.push(atom);
                return Ok(atom.is_true);
            }
            Formula::Not(inner) => return Ok(terms.not(self.formula(inner, leaves, needed, atoms)?)),
            Formula::And(left, right) | Formula::EagerAnd(left, right) => (left, right, Op::And),
            Formula::Or(left, right) | Formula::EagerOr(left, right) => (left, right, Op::Or),
            Formula::Xor(left, right) => (left, right, Op::Xor),
        };
        let first = self.formula(left, leaves, needed, atoms)?;
        let needed = match formula {
            Formula::And(..) => terms.and(needed, first),
            Formula::Or(..) => terms.and(needed, terms.not(first)),
            _ => needed,
        };
        Ok(terms.binary(op, first, self.formula(right, leaves, needed, atoms)?))
    }

    fn atom(&mut self, (expr, waits_its_turn): (&Expr, bool), needed: Term) -> Live<Atom> {
        let (terms, names) = (self.terms, identifiers(expr));
        if needed == Term::TRUE
            || waits_its_turn
            || self.in_unsafe_code()
            || ["unsafe", "?", "await"].iter().any(|word| names.contains(*word))
        {
            let value = self.branch(
                needed,
                |machine| machine.condition(expr).map(SymValue::Bool),
                |_| Ok(SymValue::Bool(Term::FALSE)),
            )?;
            return Ok(Atom { has_value: needed, is_true: self.truth(value) });
        }
        let (before, dropped) = (self.state.clone(), self.record.dropped.len());
        let was_catching = std::mem::replace(&mut self.catching, true);
        let end = self.run(Some(before.clone()), |machine| machine.condition(expr).map(SymValue::Bool));
        self.catching = was_catching;
        self.state = before;
        let mut atom = NO_VALUE;
        if let Some((after, value)) = end {
            let has_value =
                terms.all(after.path.iter().skip(self.state.path.len()).map(|&(condition, _)| condition));
            self.merge_cells(has_value, after);
            atom = Atom { has_value, is_true: terms.and(has_value, self.truth(value)) };
        }
        // What a bound cut off did not panic.
        self.require(terms.not(terms.any(self.record.dropped[dropped..].iter().copied())))?;
        Ok(atom)
    }

    fn in_unsafe_code(&self) -> bool {
        let is_unsafe = |id: FnId| matches!(self.program[id].signature.safety, syn::Safety::Unsafe(_));
        self.frame().unsafe_blocks > 0 || self.frame().function.is_some_and(is_unsafe)
    }

    fn may_reach(&self, watch: &Watchpoint, callable: &SymCallable) -> bool {
        match callable {
            SymCallable::Closure(closure) => {
                watch.lies_in(closure.function, span_of(&*closure.syntax))
                    || !watch.on_the_way.is_disjoint(&identifiers(&closure.syntax.body))
            }
            SymCallable::Function(id, _) => watch.on_the_way.contains(&self.program[*id].name),
            SymCallable::Associated(_, name) => watch.on_the_way.contains(name),
            SymCallable::Constructor(..) => false,
        }
    }

    /// The functions that may lead to the watch, wherever `value` holds them: behind pointers and in other closures too.
    pub(super) fn callables_in(&mut self, value: &SymValue) -> Vec<SymValue> {
        let (Some(watch), mut found) = (self.watch.clone(), Vec::new()) else { return Vec::new() };
        let mut pending = vec![value.clone()];
        while let Some(value) = pending.pop() {
            match &value {
                SymValue::Mut(pointer) => pending.push(self.read(pointer)),
                SymValue::Callable(callable) => {
                    if let SymCallable::Closure(closure) = &**callable {
                        pending.extend(
                            closure.captured.iter().map(|(_, binding)| self.reachable_from(binding, false)),
                        );
                    }
                    found.extend(self.may_reach(&watch, callable).then(|| value.clone()));
                }
                _ => {
                    let is_scalar = |part: &&SymValue| {
                        matches!(part, SymValue::Int(_) | SymValue::Bool(_) | SymValue::Char(_))
                    };
                    pending.extend(value.parts().into_iter().filter(|part| !is_scalar(part)).cloned());
                }
            }
        }
        found
    }

    /// Unknown code may call one of those with any arguments, and then whatever that returns.
    pub(super) fn offer(&mut self, callable: &SymValue, cause: CauseId) {
        let count = match callable {
            SymValue::Callable(callable) if let SymCallable::Closure(closure) = &**callable => {
                closure.syntax.inputs.len()
            }
            _ => {
                self.record.lost.get_or_insert(cause);
                return;
            }
        };
        let arguments = (0..count).map(|_| self.unknown(cause)).collect();
        self.aside(|machine| {
            if let Ok(result) = machine.call_value(callable.clone(), arguments, None) {
                machine.hand_over(&result, cause);
            }
        });
    }

    /// Whether what is watched stands in `closure`.
    pub(super) fn is_watched_within(&self, closure: &Closure) -> bool {
        self.watch.as_ref().is_some_and(|watch| {
            closure.function == Some(watch.function)
                && span_of(&*closure.syntax.body).contains(watch.position)
        })
    }
}
