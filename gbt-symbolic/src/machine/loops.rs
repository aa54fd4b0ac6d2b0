//! Loops. They are unrolled up to a bound; one that depends on unknown values is summarised instead.

use gbt_program::syntax::identifiers;
use quote::ToTokens;
use syn::visit::Visit;

use super::control::Split;
use super::written::WrittenNames;
use super::{Dead, JumpTarget, Live, Machine};
use crate::Limit;
use crate::term::Term;
use crate::value::{CauseId, SymValue};

/// A loop that the input does not steer is summarised after this many rounds.
const MAX_ROUNDS: usize = 4096;

/// The rounds that may leave early in a loop whose own condition does not depend on the input. It covers a
/// walk over the bits of any integer.
const MAX_EARLY_EXITS: usize = 130;

struct LoopParts<'a> {
    body: &'a syn::Block,
    /// The whole loop, to find what it mentions and what it writes.
    tokens: &'a dyn ToTokens,
    walk: &'a dyn Fn(&mut WrittenNames),
    /// A `&mut` to the iterator of a `for`.
    iterator: Option<SymValue>,
    has_head: bool,
}

#[derive(Default)]
struct Rounds {
    all: usize,
    /// Those at whose head some paths left and others went on.
    undecided: usize,
    /// Those whose body some paths left.
    leaky: usize,
}

impl Machine<'_> {
    pub(super) fn endless_loop(&mut self, expr: &syn::ExprLoop) -> Live {
        self.at(expr.loop_token.span);
        let walk = &|finder: &mut WrittenNames| finder.visit_expr_loop(expr);
        let shape = LoopParts { body: &expr.body, tokens: expr, walk, iterator: None, has_head: false };
        self.breakable(expr.label.as_ref(), true, |machine| {
            machine.unroll(&shape, |machine| machine.fork(Term::TRUE))
        })
    }

    pub(super) fn while_loop(&mut self, expr: &syn::ExprWhile) -> Live {
        self.at(expr.while_token.span);
        let walk = &|finder: &mut WrittenNames| finder.visit_expr_while(expr);
        let shape = LoopParts { body: &expr.body, tokens: expr, walk, iterator: None, has_head: true };
        self.breakable(expr.label.as_ref(), true, |machine| {
            machine.unroll(&shape, |machine| {
                let [yes, no] = machine.split(&expr.cond);
                machine.note_fork(&*expr.cond, [&yes, &no]);
                [yes, no]
            })
        })
    }

    pub(super) fn for_loop(&mut self, expr: &syn::ExprForLoop) -> Live {
        let source = self.eval(&expr.expr)?;
        self.at(expr.for_token.span);
        let iterator = self.call_method(source.into(), "into_iter", Vec::new())?;
        let iterator = self.borrow_temporary(iterator);
        let (body, walk) = (&expr.body, &|finder: &mut WrittenNames| finder.visit_block(&expr.body));
        let shape = LoopParts { body, tokens: body, walk, iterator: Some(iterator.clone()), has_head: true };
        self.breakable(expr.label.as_ref(), true, |machine| {
            machine.unroll(&shape, |machine| {
                let [yes, no] = machine.next_item(&iterator, &expr.pat).unwrap_or_default();
                machine.note_fork(&*expr.expr, [&yes, &no]);
                [yes, no]
            })
        })
    }

    fn next_item(&mut self, iterator: &SymValue, pattern: &syn::Pat) -> Live<Split> {
        let next = self.call_method(iterator.clone().into(), "next", Vec::new())?;
        let (is_some, item) = self.option_parts(&next);
        let [yes, no] = self.fork(is_some);
        let bound = self.run(yes, |machine| machine.bind(pattern, item.into()).map(|()| SymValue::unit()));
        Ok([bound.map(|(state, _)| state), no])
    }

    /// Runs rounds until no path goes on. All that leave the loop do so as breaks.
    fn unroll(&mut self, shape: &LoopParts, mut head: impl FnMut(&mut Self) -> Split) -> Live {
        let (place, guesses, limit) =
            (self.here.clone(), self.record.guesses.len(), self.options.iterations());
        let (mut rounds, mut checked) = (Rounds::default(), Term::TRUE);
        loop {
            self.here = place.clone();
            let at_limit = rounds.undecided >= limit || rounds.leaky >= MAX_EARLY_EXITS;
            let guessed = self.record.guesses.get(guesses).filter(|_| at_limit).map(|&(_, cause, _)| cause);
            let summary = self.reason_to_summarise(shape, &rounds, at_limit, guessed);
            if let Some(cause) = summary {
                self.forget_effects(shape, cause)?;
            }
            let mark = self.next_id;
            self.scoped(|machine| {
                let [enters, leaves] = head(machine);
                let is_undecided = leaves.is_some();
                machine.innermost().breaks.extend(leaves.map(|state| (state, SymValue::unit())));
                machine.state = enters.ok_or(Dead)?;
                rounds.all += 1;
                rounds.undecided += usize::from(is_undecided);
                let is_due = rounds.undecided > machine.options.bound
                    || (rounds.all > 8 && rounds.all.is_power_of_two());
                if (is_due || at_limit) && checked != machine.guard() {
                    checked = machine.guard();
                    machine.prune()?;
                }
                if at_limit && summary.is_none() {
                    machine.here = place.clone();
                    let (file, line) = machine.location();
                    machine.cut(Term::TRUE, Limit::Iterations { file, line, rounds: rounds.all - 1 })?;
                }
                machine.round(shape, &mut rounds)
            })?;
            // The forgotten state stands for every later round too.
            if summary.is_some() {
                return Err(Dead);
            }
            self.state.release(mark);
            self.step()?;
        }
    }

    fn round(&mut self, shape: &LoopParts, rounds: &mut Rounds) -> Live {
        let exits = |machine: &Self| {
            let frame = machine.frame();
            let jumps = frame.targets.iter().map(|target| target.breaks.len() + target.continues.len());
            frame.returns.len() + jumps.sum::<usize>()
        };
        let before = exits(self);
        let end = self.run_here(|machine| machine.block(shape.body, None));
        let mut arrivals = std::mem::take(&mut self.innermost().continues);
        if exits(self) > before {
            *(if shape.has_head { &mut rounds.leaky } else { &mut rounds.undecided }) += 1;
        }
        arrivals.extend(end);
        self.join(arrivals.into_iter().map(|(state, _)| (state, SymValue::Absent)).collect())
    }

    fn reason_to_summarise(
        &mut self,
        shape: &LoopParts,
        rounds: &Rounds,
        is_at_limit: bool,
        guessed: Option<CauseId>,
    ) -> Option<CauseId> {
        match shape.iterator.clone().map(|iterator| self.pointee(iterator)) {
            Some(SymValue::Unknown(unknown)) => Some(unknown.cause),
            _ if rounds.all >= MAX_ROUNDS => {
                Some(self.cause(format!("a loop of more than {MAX_ROUNDS} rounds")))
            }
            _ if is_at_limit && self.options.unbounded => {
                Some(self.cause("a loop that the input steers".into()))
            }
            _ => guessed,
        }
    }

    fn forget_effects(&mut self, shape: &LoopParts, cause: CauseId) -> Live<()> {
        self.record.skipped.get_or_insert(cause);
        let written = self.written_names(shape.walk);
        self.forget_variables(&identifiers(&shape.tokens), &written, cause);
        let Some(iterator) = &shape.iterator else { return Ok(()) };
        match (iterator, &self.pointee(iterator.clone())) {
            // A range only moves its start, and only upwards.
            (SymValue::Mut(pointer), SymValue::Adt(range))
                if [self.std_adt("Range"), self.std_adt("RangeInclusive")].contains(&range.id)
                    && let Some([SymValue::Int(start), SymValue::Int(end), rest @ ..]) =
                        range.variants[0].as_deref()
                    && let Some((start, end)) = self.unify(*start, *end) =>
            {
                let unknown = self.fresh(cause);
                let later = SymValue::Int(self.unknown_int(unknown, start));
                let is_earlier = self.order(&later, &SymValue::Int(start))?.less;
                let is_exhausted = rest.iter().map(|_| SymValue::Bool(self.either_way(cause)));
                let fields = [later, SymValue::Int(end)].into_iter().chain(is_exhausted).collect();
                let moved = self.variant(range.id, 0, fields);
                self.write(pointer, &moved);
                self.require(self.terms.not(is_earlier))
            }
            _ => {
                self.hand_over(iterator, cause);
                Ok(())
            }
        }
    }

    fn innermost(&mut self) -> &mut JumpTarget {
        self.frame_mut().targets.last_mut().expect("a loop is running")
    }
}
