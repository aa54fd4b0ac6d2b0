//! What stands in for code that is not understood: unknown values, in all that it could have changed.
//!
//! Forgetting a place once, when a `&mut` to it is handed over, also covers every later write through that
//! borrow, because the program cannot read the place while the borrow lives. Raw pointers have no such rule,
//! so a cell that one points to is unknown from then on.

use std::collections::BTreeSet;

use gbt_program::AdtId;
use gbt_program::syntax::{identifiers, position, span_of};
use quote::ToTokens;
use syn::visit::Visit;

use super::{Live, Machine};
use crate::Unmodelled;
use crate::term::Term;
use crate::ty::{IntTy, Ty};
use crate::value::{
    AdtValue, Binding, CauseId, Pointer, SymCallable, SymInt, SymValue, TAG_BITS, Unknown, pointer_to,
};

impl Machine<'_> {
    /// Notes a construct at the current place in the user's code.
    pub(super) fn cause(&mut self, construct: String) -> CauseId {
        let (file, line) = self.location();
        self.cause_at(Unmodelled { construct, file, line })
    }

    pub fn cause_at(&mut self, note: Unmodelled) -> CauseId {
        let causes = &mut self.record.causes;
        CauseId(causes.iter().position(|known| *known == note).unwrap_or_else(|| {
            causes.push(note);
            causes.len() - 1
        }))
    }

    pub(super) fn location(&self) -> (String, u32) {
        let Some((scope, span)) = &self.here else { return Default::default() };
        (self.program[scope.file].path.clone(), position(span.start()).line)
    }

    /// The cause of the first unknown operand, which is the root of the trouble, or else a new one.
    pub(super) fn cause_among<'v>(
        &mut self,
        operands: impl IntoIterator<Item = &'v SymValue>,
        construct: impl FnOnce() -> String,
    ) -> CauseId {
        let inherited = operands.into_iter().find_map(|operand| match operand {
            SymValue::Unknown(unknown) => Some(unknown.cause),
            _ => None,
        });
        inherited.unwrap_or_else(|| self.cause(construct()))
    }

    pub fn unknown(&mut self, cause: CauseId) -> SymValue {
        SymValue::Unknown(self.fresh(cause))
    }

    pub fn fresh(&mut self, cause: CauseId) -> Unknown {
        Unknown { id: self.fresh_id(), cause, is_float: false }
    }

    pub(super) fn float(&mut self, cause: CauseId) -> SymValue {
        SymValue::Unknown(Unknown { is_float: true, ..self.fresh(cause) })
    }

    pub(super) fn not_understood(&mut self, construct: String) -> SymValue {
        let cause = self.cause(construct);
        self.unknown(cause)
    }

    /// The length of an unknown sequence of the input.
    pub(super) fn length_of(&self, value: &SymValue) -> Option<Term> {
        let SymValue::Unknown(unknown) = value else { return None };
        self.lengths.get(&unknown.id).copied()
    }

    /// The variable that stands for an unknown scalar.
    pub(super) fn guess(&mut self, unknown: Unknown, width: u32) -> Term {
        if let Some(&operand) = self.complements.get(&unknown.id).filter(|_| width == 1) {
            return self.terms.not(self.guess(operand, 1));
        }
        *self.guessed.entry((unknown.id, width)).or_insert_with(|| {
            let var = self.terms.var(width);
            self.record.guesses.push((var, unknown.cause, unknown.id));
            var
        })
    }

    /// An unknown integer in a type. Its exact value is kept as an `i128`, so that all its uses agree.
    fn guess_int(&mut self, unknown: Unknown, ty: IntTy) -> Term {
        let terms = self.terms;
        if let Some(&exact) = self.guessed.get(&(unknown.id, 128)) {
            return terms.resize(exact, ty.bits);
        }
        let term = self.guess(unknown, ty.bits);
        self.guessed.insert((unknown.id, 128), ty.cast(terms, term, 128));
        term
    }

    /// The result of arithmetic on an unknown value, whose exact value `compute` gives if both are integers.
    pub(super) fn derived(
        &mut self,
        operand: Unknown,
        compute: impl FnOnce(&Self, Term) -> Term,
    ) -> SymValue {
        let (exact, result) = (self.guess_int(operand, IntTy::I128), self.fresh(operand.cause));
        self.guessed.insert((result.id, 128), compute(self, exact));
        SymValue::Unknown(result)
    }

    /// `!unknown`, which stays tied to its operand if both turn out to be `bool`s.
    pub(super) fn complement(&mut self, unknown: Unknown) -> SymValue {
        let result = self.fresh(unknown.cause);
        self.complements.insert(result.id, unknown);
        SymValue::Unknown(result)
    }

    /// A condition that may go either way.
    pub(super) fn either_way(&mut self, cause: CauseId) -> Term {
        let unknown = self.fresh(cause);
        self.guess(unknown, 1)
    }

    pub(super) fn may_panic(&mut self, cause: CauseId) -> Live<()> {
        let goes_on = if self.catching { self.either_way(cause) } else { Term::TRUE };
        self.require(goes_on)
    }

    pub(super) fn truth(&mut self, value: SymValue) -> Term {
        match self.pointee(value) {
            SymValue::Bool(term) => self.decided(term).map_or(term, Term::from),
            SymValue::Unknown(unknown) => self.guess(unknown, 1),
            _ => {
                let cause = self.cause("a condition that is not a `bool`".into());
                self.either_way(cause)
            }
        }
    }

    /// An unknown value that is declared to have a type.
    pub fn of_type(&mut self, unknown: Unknown, ty: &Ty) -> SymValue {
        match ty {
            &Ty::Int(ty) => SymValue::int(self.guess_int(unknown, ty), ty),
            Ty::Bool => SymValue::Bool(self.guess(unknown, 1)),
            Ty::Char => SymValue::Char(self.guess(unknown, 32)),
            Ty::Float => SymValue::Unknown(Unknown { is_float: true, ..unknown }),
            Ty::Tuple(types) => {
                SymValue::Tuple(types.iter().map(|ty| self.scalar_of_type(unknown.cause, ty)).collect())
            }
            Ty::Adt(id, arguments) => self.unknown_adt(*id, arguments, unknown.cause),
            _ => SymValue::Unknown(unknown),
        }
    }

    /// Like `of_type`, but it stops at a struct or an enum, which may be recursive.
    fn scalar_of_type(&mut self, cause: CauseId, ty: &Ty) -> SymValue {
        let unknown = self.fresh(cause);
        if matches!(ty, Ty::Adt(..)) { SymValue::Unknown(unknown) } else { self.of_type(unknown, ty) }
    }

    pub(super) fn unknown_adt(&mut self, id: AdtId, arguments: &[Ty], cause: CauseId) -> SymValue {
        let count = self.program[id].variants.len();
        let variants = (0..count).map(|variant| {
            let types = self.field_types(id, variant, arguments);
            Some(types.iter().map(|ty| self.scalar_of_type(cause, ty)).collect())
        });
        let (variants, unknown) = (variants.collect(), self.fresh(cause));
        let tag = self.guess(unknown, TAG_BITS);
        AdtValue { id, tag: self.terms.clamp(tag, count.saturating_sub(1) as u128), variants }.into()
    }

    /// An unknown value in the form of a known one of its type, where that type fixes a form.
    pub(super) fn shaped_like(&mut self, unknown: Unknown, known: &SymValue) -> Option<SymValue> {
        let ty = match known {
            SymValue::Int(int) => match self.typed(*int) {
                SymInt { literal: None, ty, .. } => Ty::Int(ty),
                _ => return None,
            },
            SymValue::Bool(_) | SymValue::Char(_) | SymValue::Adt(_) => self.type_of(known),
            SymValue::Tuple(fields) => Ty::Tuple(fields.iter().map(|_| Ty::infer()).collect()),
            _ => return None,
        };
        Some(self.of_type(unknown, &ty))
    }

    /// Gives a value to unknown code, which may write wherever the value leads.
    pub(super) fn hand_over(&mut self, value: &SymValue, cause: CauseId) {
        self.escape_literals(value);
        let callables = self.callables_in(value);
        self.visit_reachable(value, &mut |machine, pointer| machine.forget(pointer, cause));
        callables.iter().for_each(|callable| self.offer(callable, cause));
    }

    /// Makes unknown for good whatever can be written through a value, because the value is no longer tracked.
    pub(super) fn lose_track(&mut self, value: &SymValue, cause: CauseId) {
        self.escape_literals(value);
        if !self.callables_in(value).is_empty() {
            self.record.lost.get_or_insert(cause);
        }
        self.visit_reachable(value, &mut |machine, pointer| {
            machine.volatile.extend(pointer.iter().map(|(_, place)| (place.cell, cause)));
        });
    }

    pub(super) fn raw_pointer(&mut self, target: &SymValue) -> SymValue {
        let cause = self.cause_among([target], || "a raw pointer".into());
        self.record.skipped.get_or_insert(cause);
        self.lose_track(target, cause);
        self.unknown(cause)
    }

    /// Calls `action` on every pointer that can be written through, innermost first.
    fn visit_reachable(&mut self, value: &SymValue, action: &mut dyn FnMut(&mut Self, &Pointer)) {
        match value {
            SymValue::Mut(pointer) => {
                let pointee = self.read(pointer);
                self.visit_reachable(&pointee, action);
                action(self, pointer);
            }
            SymValue::Callable(callable) => {
                let SymCallable::Closure(closure) = &**callable else { return };
                let written = self.written_names(|finder| finder.visit_expr(&closure.syntax.body));
                for (name, binding) in &closure.captured {
                    let reachable = self.reachable_from(binding, written.contains(name));
                    self.visit_reachable(&reachable, action);
                }
            }
            _ => value.parts().into_iter().for_each(|part| self.visit_reachable(part, action)),
        }
    }

    pub(super) fn reachable_from(&mut self, binding: &Binding, is_written: bool) -> SymValue {
        match *binding {
            Binding::Value(ref value) => value.clone(),
            Binding::Cell(cell) if is_written => SymValue::Mut(pointer_to(cell)),
            Binding::Cell(cell) => self.read_cell(cell),
        }
    }

    fn forget(&mut self, pointer: &Pointer, cause: CauseId) {
        let old = self.read(pointer);
        self.escape_literals(&old);
        let unknown = Unknown { is_float: old.is_float(), ..self.fresh(cause) };
        let new = self.shaped_like(unknown, &old).unwrap_or(SymValue::Unknown(unknown));
        self.write(pointer, &new);
    }

    /// Forgets what the variables in `mentioned` lead to, and those in `written` themselves.
    pub(super) fn forget_variables(
        &mut self,
        mentioned: &BTreeSet<String>,
        written: &BTreeSet<String>,
        cause: CauseId,
    ) {
        for name in mentioned {
            if let Some(binding) = self.variable(name) {
                let reachable = self.reachable_from(&binding, written.contains(name));
                self.hand_over(&reachable, cause);
            }
        }
    }

    /// Passes over code that cannot be run. It may change what it mentions, panic, or jump. If it `expands`, it may
    /// leave a loop without saying so.
    pub(super) fn pass_over(&mut self, node: &impl ToTokens, construct: String, expands: bool) -> Live {
        let (cause, names) = (self.cause(construct), identifiers(node));
        self.record.skipped.get_or_insert(cause);
        if let Some(watch) = &self.watch
            && (watch.lies_in(self.frame().function, span_of(node)) || !watch.on_the_way.is_disjoint(&names))
        {
            self.record.lost.get_or_insert(cause);
        }
        self.forget_variables(&names, &names, cause);
        self.may_panic(cause)?;
        self.may_jump(cause, expands || names.contains("break") || names.contains("continue"))?;
        Ok(self.unknown(cause))
    }

    fn may_jump(&mut self, cause: CauseId, within_function: bool) -> Live<()> {
        let leave = |machine: &mut Self| {
            let (leaves, value) = (machine.either_way(cause), machine.unknown(cause));
            let paths = machine.where_holds(leaves).map(|state| (state, value));
            machine.require(machine.terms.not(leaves)).map(|()| paths)
        };
        let returning = leave(self)?;
        self.frame_mut().returns.extend(returning);
        for index in (0..self.frame().targets.len()).filter(|_| within_function) {
            let (breaking, continuing) = (leave(self)?, leave(self)?);
            let target = &mut self.frame_mut().targets[index];
            target.breaks.extend(breaking);
            target.continues.extend(continuing);
        }
        Ok(())
    }

    /// An unknown integer in the type of `like`. Against an untyped literal it may be any integer.
    pub(super) fn unknown_int(&mut self, unknown: Unknown, like: SymInt) -> SymInt {
        let like = self.typed(like);
        self.escape_literals(&SymValue::Int(like));
        SymInt { term: self.guess_int(unknown, like.ty), ..like }
    }

    /// An operand that must be an integer of a known type.
    pub(super) fn int_of_type(&mut self, value: SymValue, ty: IntTy) -> Term {
        let value = self.pointee(value);
        match self.coerce(value, &Ty::Int(ty)) {
            SymValue::Int(int) => self.refine(int.term),
            other => {
                let cause = self.cause_among([&other], || "a value that is not an integer".into());
                let unknown = self.fresh(cause);
                self.guess(unknown, ty.bits)
            }
        }
    }
}
