//! Cells, and reading and writing through pointers.

use std::rc::Rc;

use gbt_program::AdtId;

use super::Machine;
use crate::term::Term;
use crate::ty::IntTy;
use crate::value::{
    AdtValue, MemoryCell, MemoryPlace, Pointer, Projection, Seq, SymValue, TAG_BITS, pointer_to,
};

impl Machine<'_> {
    pub(super) fn allocate(&mut self, value: SymValue) -> MemoryCell {
        let cell = MemoryCell::Stack(self.fresh_id());
        self.state.cells.insert(cell, value);
        cell
    }

    /// A `&mut` to a new temporary.
    pub fn borrow_temporary(&mut self, value: SymValue) -> SymValue {
        SymValue::Mut(pointer_to(self.allocate(value)))
    }

    pub(super) fn read_cell(&mut self, cell: MemoryCell) -> SymValue {
        match (self.volatile.get(&cell), self.state.cells.get(&cell)) {
            (Some(&cause), _) => self.unknown(cause),
            (None, Some(value)) => value.clone(),
            (None, None) => self.not_understood("a reference that outlives its variable".into()),
        }
    }

    pub(super) fn read(&mut self, pointer: &Pointer) -> SymValue {
        let mut result = SymValue::Absent;
        for (guard, place) in pointer.iter().rev() {
            if self.decided(*guard) != Some(false) {
                let root = self.read_cell(place.cell);
                let value = place.steps.iter().fold(root, |value, &step| self.part(&value, step));
                result = self.merge(*guard, &value, &result);
            }
        }
        result
    }

    /// What is behind any number of `&mut`s, which is also what a shared reference to it is.
    pub fn pointee(&mut self, mut value: SymValue) -> SymValue {
        while let SymValue::Mut(pointer) = &value {
            value = self.read(&pointer.clone());
        }
        value
    }

    /// A value with each `&mut` in it replaced by what it points to now.
    pub fn snapshot(&mut self, value: &SymValue) -> SymValue {
        let value = self.pointee(value.clone());
        let mut all =
            |values: &[SymValue]| values.iter().map(|value| self.snapshot(value)).collect::<Vec<_>>();
        match &value {
            SymValue::Tuple(fields) => SymValue::Tuple(all(fields).into()),
            SymValue::Seq(seq) => Seq { items: all(&seq.items), ..Seq::clone(seq) }.into(),
            SymValue::Adt(adt) => {
                let variants =
                    adt.variants.iter().map(|fields| fields.as_deref().map(|fields| all(fields).into()));
                AdtValue { id: adt.id, tag: adt.tag, variants: variants.collect() }.into()
            }
            _ => value,
        }
    }

    /// The part of a value that one step leads to.
    pub(super) fn part(&mut self, value: &SymValue, step: Projection) -> SymValue {
        match (value, step) {
            (SymValue::Unknown(unknown), _) => self.unknown(unknown.cause),
            (SymValue::Tuple(fields), Projection::Field { index, .. }) => {
                fields.get(index).cloned().unwrap_or(SymValue::Absent)
            }
            (SymValue::Adt(adt), Projection::Field { variant, index }) => {
                let fields = adt.variants.get(variant).and_then(Option::as_ref);
                fields.and_then(|fields| fields.get(index)).cloned().unwrap_or(SymValue::Absent)
            }
            (SymValue::Seq(seq), Projection::Index(index)) => self.item(seq, index),
            (SymValue::Seq(seq), Projection::Window { start, len }) => {
                let (lowest, longest) = (self.terms.range(start).0, self.terms.range(len).1);
                if len == seq.len && self.terms.as_const(start) == Some(0) {
                    return value.clone();
                }
                let count = (seq.items.len() as u128).saturating_sub(lowest).min(longest) as usize;
                let item = |offset| self.item(seq, self.terms.add(start, self.size(offset)));
                let (items, element) = ((0..count).map(item).collect(), seq.element.clone());
                Seq { len: self.at_most(len, count), items, is_text: seq.is_text, element }.into()
            }
            _ => SymValue::Absent,
        }
    }

    /// A length that is known not to pass `max`, as a term whose range shows it.
    pub(super) fn at_most(&self, len: Term, max: usize) -> Term {
        self.terms.clamp(len, max as u128)
    }

    pub(super) fn item(&mut self, seq: &Seq, index: Term) -> SymValue {
        let index = self.refine(index);
        let mut result = SymValue::Absent;
        for position in self.positions(seq, index).rev() {
            result = self.merge(self.terms.is(index, position as u128), &seq.items[position], &result);
        }
        result
    }

    fn positions(&self, seq: &Seq, index: Term) -> std::ops::Range<usize> {
        let ((low, high), count) = (self.terms.range(index), seq.items.len() as u128);
        low.min(count) as usize..high.saturating_add(1).min(count) as usize
    }

    pub(super) fn write(&mut self, pointer: &Pointer, value: &SymValue) {
        for (guard, place) in pointer.iter() {
            let guard = self.decided(*guard).map_or(*guard, Term::from);
            let guard = if pointer.len() == 1 { Term::TRUE } else { guard };
            if let Some(&cause) = self.volatile.get(&place.cell) {
                self.lose_track(value, cause);
            } else if let Some(old) = self.state.cells.get(&place.cell).cloned() {
                let new = self.updated(&old, &place.steps, guard, value);
                self.state.cells.insert(place.cell, new);
            }
        }
    }

    /// `old`, with `new` at the end of `steps` if `guard` holds.
    fn updated(&mut self, old: &SymValue, steps: &[Projection], guard: Term, new: &SymValue) -> SymValue {
        let Some((&step, rest)) = steps.split_first() else {
            self.same_type(old, new);
            return self.merge(guard, new, old);
        };
        let mut with_field = |fields: &[SymValue], index: usize| {
            let mut fields = fields.to_vec();
            fields[index] = self.updated(&fields[index], rest, guard, new);
            Rc::<[SymValue]>::from(fields)
        };
        match (old, step) {
            (SymValue::Tuple(fields), Projection::Field { index, .. }) if index < fields.len() => {
                SymValue::Tuple(with_field(fields, index))
            }
            (SymValue::Adt(adt), Projection::Field { variant, index }) => {
                let mut adt = AdtValue::clone(adt);
                if let Some(Some(fields)) = adt.variants.get_mut(variant)
                    && index < fields.len()
                {
                    *fields = with_field(fields, index);
                }
                adt.into()
            }
            (SymValue::Seq(seq), Projection::Index(index)) => {
                let mut seq = Seq::clone(seq);
                for position in self.positions(&seq, index) {
                    let here = self.terms.and(guard, self.terms.is(index, position as u128));
                    seq.items[position] = self.updated(&seq.items[position], rest, here, new);
                }
                seq.into()
            }
            (SymValue::Seq(seq), Projection::Window { start, len }) => {
                let mut seq = Seq::clone(seq);
                for position in 0..seq.items.len() {
                    let offset = self.terms.sub(self.size(position), start);
                    let here = self.terms.and(guard, self.terms.ult(offset, len));
                    let item = self.part(new, Projection::Index(offset));
                    seq.items[position] = self.merge(here, &item, &seq.items[position]);
                }
                seq.into()
            }
            (SymValue::Unknown(unknown), _) => {
                self.lose_track(new, unknown.cause);
                old.clone()
            }
            _ => old.clone(),
        }
    }

    /// A pointer one step further in.
    pub(super) fn extended(&self, pointer: &Pointer, step: Projection) -> Pointer {
        let extend = |place: &MemoryPlace| {
            let mut steps = place.steps.clone();
            let step = match (steps.pop_if(|last| matches!(last, Projection::Window { .. })), step) {
                (Some(Projection::Window { start, .. }), Projection::Index(index)) => {
                    Projection::Index(self.terms.add(start, index))
                }
                (Some(Projection::Window { start: outer, .. }), Projection::Window { start, len }) => {
                    Projection::Window { start: self.terms.add(outer, start), len }
                }
                _ => step,
            };
            steps.push(step);
            MemoryPlace { cell: place.cell, steps }
        };
        pointer.iter().map(|(guard, place)| (*guard, extend(place))).collect()
    }

    /// A `usize` constant.
    pub fn size(&self, value: usize) -> Term {
        self.terms.constant(value as u128, IntTy::USIZE.bits)
    }

    pub(super) fn int(&self, value: u128, ty: IntTy) -> SymValue {
        SymValue::int(self.terms.constant(value, ty.bits), ty)
    }

    pub(super) fn list(&self, items: Vec<SymValue>) -> SymValue {
        Seq { len: self.size(items.len()), items, is_text: false, element: None }.into()
    }

    pub(super) fn bytes(&self, bytes: &[u8], is_text: bool) -> SymValue {
        let items = bytes.iter().map(|&byte| self.int(byte.into(), IntTy::U8)).collect();
        Seq { len: self.size(bytes.len()), items, is_text, element: None }.into()
    }

    pub(super) fn variant(&self, id: AdtId, index: usize, fields: Vec<SymValue>) -> SymValue {
        let mut variants = vec![None; self.program[id].variants.len()];
        variants[index] = Some(fields.into());
        AdtValue { id, tag: self.terms.constant(index as u128, TAG_BITS), variants }.into()
    }

    /// A type of the model of the standard library, which is linked first.
    pub(super) fn std_adt(&self, name: &str) -> AdtId {
        self.program.adt_named(name).expect("the library model defines it")
    }

    pub(super) fn is_std_adt(&self, id: AdtId) -> bool {
        self.program.is_std(self.program[id].scope.module)
    }

    /// A value of a type of the library model, such as `("Option", "Some")`.
    pub(super) fn std_value(&self, ty: &str, variant: &str, fields: Vec<SymValue>) -> SymValue {
        let id = self.std_adt(ty);
        self.variant(id, self.program[id].variant(variant).expect("the library model defines it"), fields)
    }

    /// Whether an enum holds one of its variants.
    pub(super) fn has_variant(&self, adt: &AdtValue, index: usize) -> Term {
        match adt.variants[index] {
            Some(_) => self.terms.is(self.refine(adt.tag), index as u128),
            None => Term::FALSE,
        }
    }
}
