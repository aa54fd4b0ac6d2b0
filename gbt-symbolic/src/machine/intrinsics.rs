//! What the library model cannot say in Rust. It calls these as `intrinsic::name(…)`.

use gbt_program::Def;

use super::operators::Arithmetic;
use super::{Dead, Live, Machine};
use crate::Limit;
use crate::term::{Op, Term};
use crate::ty::{IntTy, Ty};
use crate::value::{Pointer, Projection, Seq, SymInt, SymValue};

impl Machine<'_> {
    pub(super) fn intrinsic(&mut self, name: &str, arguments: Vec<SymValue>) -> Live {
        let terms = self.terms;
        let first = self.peel(arguments.first().cloned().unwrap_or(SymValue::Absent).into());
        let second = arguments.get(1).cloned().unwrap_or(SymValue::Absent);
        Ok(match (name, &first.value, &first.pointer) {
            ("reborrow", ..) => first.borrowed(),
            ("capacity", ..) => {
                let capacity = self.int_of_type(first.value, IntTy::USIZE);
                self.note_aside("capacity".into(), Term::TRUE, capacity);
                SymValue::unit()
            }
            ("clone", value, _) => {
                self.note_copy(value);
                SymValue::unit()
            }
            ("show", value, _) => {
                self.note_shown("a panic of std", Term::TRUE, value);
                SymValue::unit()
            }
            ("default", ..) => self.default_value(&self.target_type())?,
            ("default_like", value, _) => {
                let ty = self.type_of(value);
                self.default_value(&if let Ty::Array(element, _) = ty { Ty::Vec(element) } else { ty })?
            }
            ("convert", value, _) => self.convert(value.clone(), &self.target_type())?,
            ("number", ..) => match self.target_type() {
                ty @ (Ty::Int(_) | Ty::Float) => self.cast_value(first.value, &ty)?,
                Ty::Param(_) => first.value,
                _ => self.not_understood("a sum or product that is not a number".into()),
            },
            // What an `Option` holds on other paths shows the type of its content.
            ("payload", value, _) => self.option_parts(value).1,
            ("derived_eq", value, _) if !self.has_own_equality(value) => {
                SymValue::Bool(self.equal(value, &second)?)
            }
            ("is_range", SymValue::Adt(_) | SymValue::Int(_), _) => {
                SymValue::Bool(matches!(first.value, SymValue::Adt(_)).into())
            }
            ("compare", value, _) if self.frames.len() < super::calls::MAX_FRAMES => {
                self.partial_ordering(value, &second)?
            }
            ("ascii_only", SymValue::Bool(is_ascii), _) => {
                self.cut(terms.not(*is_ascii), Limit::Ascii).map(|()| SymValue::unit())?
            }
            ("is_text", SymValue::Seq(seq), _) => SymValue::Bool(seq.is_text.into()),
            ("is_text", SymValue::Char(_) | SymValue::Callable(_), _)
            | ("is_char", SymValue::Seq(_) | SymValue::Callable(_), _) => SymValue::Bool(Term::FALSE),
            ("is_char", SymValue::Char(_), _) => SymValue::Bool(Term::TRUE),
            ("is_sequence", SymValue::Seq(_), _) => SymValue::Bool(Term::TRUE),
            ("is_sequence", SymValue::Int(_) | SymValue::Char(_) | SymValue::Callable(_), _) => {
                SymValue::Bool(Term::FALSE)
            }
            ("target_is_integer", ..) => SymValue::Bool(matches!(self.target_type(), Ty::Int(_)).into()),
            ("target_is", SymValue::Seq(_), _) => SymValue::Bool(self.target_is(&first.value).into()),
            ("len", SymValue::Seq(seq), _) => SymValue::usize(self.refine(seq.len)),
            ("as_bytes" | "as_text", SymValue::Seq(seq), _) => {
                Seq { is_text: name == "as_text", ..Seq::clone(seq) }.into()
            }
            ("get", SymValue::Seq(_), _) => {
                let index = self.int_of_type(second, IntTy::USIZE);
                let item = self.inner(&first, Projection::Index(index));
                if matches!(item.value, SymValue::Absent) { return Err(Dead) } else { item.borrowed() }
            }
            ("push", SymValue::Seq(seq), Some(pointer)) => self.push(pointer, seq, second),
            ("set_len", SymValue::Seq(seq), Some(pointer)) => {
                let len = self.int_of_type(second, IntTy::USIZE);
                let mut seq = Seq { len: self.at_most(len, seq.items.len()), ..Seq::clone(seq) };
                seq.items.truncate(terms.range(seq.len).1 as usize);
                self.write(pointer, &seq.into());
                SymValue::unit()
            }
            ("successor" | "predecessor", SymValue::Char(term), _) => {
                SymValue::Char(terms.add(*term, terms.constant(direction(name), 32)))
            }
            (_, SymValue::Int(int), _) if let Some(result) = self.integer_intrinsic(name, *int, &second) => {
                result
            }
            _ => {
                let function = self.frame().function.map_or(name, |id| &self.program[id].name);
                return self.unknown_call(&format!(".{function}"), [vec![first.value], arguments].concat());
            }
        })
    }

    /// The type that the running library function is to produce.
    fn target_type(&self) -> Ty {
        let named = |name: &str| {
            self.frame().types.iter().find(|(bound, _)| &**bound == name).map(|(_, ty)| ty.clone())
        };
        let has_target = self.frame().scope.generics.iter().any(|name| name == "Target");
        named(if has_target { "Target" } else { "Self" }).unwrap_or_else(Ty::infer)
    }

    fn has_own_equality(&self, value: &SymValue) -> bool {
        matches!(value, SymValue::Adt(adt) if !self.program[adt.id].derives("PartialEq"))
    }

    fn target_is(&mut self, example: &SymValue) -> bool {
        self.target_type().same_head(&self.type_of(example))
    }

    fn integer_intrinsic(&mut self, name: &str, int: SymInt, second: &SymValue) -> Option<SymValue> {
        let (terms, int) = (self.terms, self.typed(int));
        let (term, ty) = (self.refine(int.term), int.ty);
        let bit =
            |index: u32| terms.resize(terms.binary(Op::LShr, term, terms.constant(index.into(), ty.bits)), 1);
        let count = |value: u32| terms.constant(value.into(), 32);
        let one = || terms.constant(1, ty.bits);
        Some(match name {
            "successor" => SymValue::Int(SymInt { term: terms.add(term, one()), ..int }),
            "predecessor" => SymValue::Int(SymInt { term: self.difference(ty, term, one()), ..int }),
            "char" => SymValue::Char(terms.resize(term, 32)),
            "unsigned" => SymValue::int(term, ty.unsigned()),
            "count_ones" => {
                let add_bit = |sum, index| terms.add(sum, terms.resize(bit(index), 32));
                SymValue::int((0..ty.bits).fold(count(0), add_bit), IntTy::U32)
            }
            "leading_zeros" => {
                let from_bit = |zeros, index| terms.ite(bit(index), count(ty.bits - 1 - index), zeros);
                SymValue::int((0..ty.bits).fold(count(ty.bits), from_bit), IntTy::U32)
            }
            "try_convert" => self.try_convert(int)?,
            "overflowing_add" => self.with_overflow(Arithmetic::Add, ty, term, second),
            "overflowing_sub" => self.with_overflow(Arithmetic::Sub, ty, term, second),
            "overflowing_mul" => self.with_overflow(Arithmetic::Mul, ty, term, second),
            _ => return None,
        })
    }

    fn with_overflow(&mut self, op: Arithmetic, ty: IntTy, first: Term, second: &SymValue) -> SymValue {
        let second = self.int_of_type(second.clone(), ty);
        let (result, overflows) = self.overflowing(op, ty, first, second);
        SymValue::Tuple([SymValue::int(result, ty), SymValue::Bool(overflows)].into())
    }

    /// The integer in the target type, and whether it kept its value.
    fn try_convert(&mut self, int: SymInt) -> Option<SymValue> {
        let Ty::Int(ty) = self.target_type() else { return None };
        let terms = self.terms;
        let is_negative = |term, ty: IntTy| if ty.signed { terms.is_negative(term) } else { Term::FALSE };
        let converted = int.ty.cast(terms, int.term, ty.bits);
        let fits = terms.and(
            terms.eq(ty.cast(terms, converted, int.ty.bits), int.term),
            terms.eq(is_negative(converted, ty), is_negative(int.term, int.ty)),
        );
        Some(SymValue::Tuple([SymValue::int(converted, ty), SymValue::Bool(fits)].into()))
    }

    fn push(&mut self, pointer: &Pointer, seq: &Seq, item: SymValue) -> SymValue {
        let item = match &seq.element {
            Some(ty) => self.coerce(item, ty),
            None => item,
        };
        let len = self.at_most(self.refine(seq.len), seq.items.len());
        let (shortest, longest) = self.terms.range(len);
        let mut seq = Seq { len: self.terms.add(len, self.size(1)), ..seq.clone() };
        if let Some(first) = seq.items.first() {
            self.same_type(first, &item);
        }
        seq.items.truncate(longest as usize);
        for index in shortest as usize..seq.items.len() {
            seq.items[index] = self.merge(self.terms.is(len, index as u128), &item, &seq.items[index]);
        }
        seq.items.push(item);
        self.write(pointer, &seq.into());
        SymValue::unit()
    }

    fn partial_ordering(&mut self, a: &SymValue, b: &SymValue) -> Live {
        let order = self.order(a, b)?;
        let is_total = matches!(a, SymValue::Int(_) | SymValue::Char(_) | SymValue::Bool(_));
        let [less, equal, greater] =
            ["Less", "Equal", "Greater"].map(|name| self.std_value("Ordering", name, Vec::new()));
        let rest = self.merge(order.greater, &greater, &equal);
        let ordering = self.merge(order.less, &less, &rest);
        let is_some =
            if is_total { Term::TRUE } else { self.terms.any([order.less, order.equal, order.greater]) };
        let (some, none) =
            (self.std_value("Option", "Some", vec![ordering]), self.std_value("Option", "None", Vec::new()));
        Ok(self.merge(is_some, &some, &none))
    }

    /// A user's impl of a function that has no receiver.
    fn call_impl(&mut self, ty: &Ty, name: &str, arguments: Vec<SymValue>) -> Live {
        match self.find_member(ty, name, Some(&arguments)) {
            Some((Def::Function(id), types)) if !self.program.is_std(self.program[id].module) => {
                self.call(id, arguments, types, None)
            }
            _ => self.unknown_call(name, arguments),
        }
    }

    /// `From::from`
    pub(super) fn convert(&mut self, value: SymValue, ty: &Ty) -> Live {
        match (&value, ty) {
            (SymValue::Int(_) | SymValue::Bool(_) | SymValue::Char(_), Ty::Int(_))
            | (SymValue::Int(_), Ty::Char | Ty::Float) => self.cast_value(value, ty),
            (SymValue::Seq(seq), Ty::Vec(_)) if seq.is_text => {
                Ok(Seq { is_text: false, ..Seq::clone(seq) }.into())
            }
            _ if !matches!(ty.peeled(), Ty::Param(_) | Ty::Opaque(_))
                && ty.same_head(&self.type_of(&value))
                && self.is_plain(ty) =>
            {
                Ok(self.coerce(value, ty))
            }
            _ => self.call_impl(ty, "from", vec![value]),
        }
    }

    /// Whether two types with this head must be the same type, so that a conversion between them does nothing.
    fn is_plain(&self, ty: &Ty) -> bool {
        !matches!(ty, Ty::Adt(_, arguments) if !arguments.is_empty())
    }

    fn default_value(&mut self, ty: &Ty) -> Live {
        Ok(match ty {
            &Ty::Int(ty) => self.int(0, ty),
            Ty::Bool => SymValue::Bool(Term::FALSE),
            Ty::Char => SymValue::Char(self.terms.constant(0, 32)),
            Ty::Str | Ty::String => self.bytes(&[], true),
            Ty::Vec(_) | Ty::Slice(_) => self.coerce(self.list(Vec::new()), ty),
            Ty::Boxed(_, inner) | Ty::Ref(inner) => self.default_value(inner)?,
            Ty::Tuple(types) => {
                SymValue::Tuple(types.iter().map(|ty| self.default_value(ty)).collect::<Live<_>>()?)
            }
            Ty::Array(element, length) if let Ty::Const(length @ 0..=32) = **length => {
                let item = self.default_value(element)?;
                self.list(vec![item; length as usize])
            }
            Ty::Adt(id, arguments) if self.program[*id].derives("Default") => {
                let index =
                    self.program[*id].variants.iter().position(|variant| variant.is_default).unwrap_or(0);
                let types = self.field_types(*id, index, arguments);
                let fields = types.iter().map(|ty| self.default_value(ty)).collect::<Live<_>>()?;
                self.construct(*id, index, fields)
            }
            _ => self.call_impl(ty, "default", Vec::new())?,
        })
    }
}

fn direction(name: &str) -> u128 {
    if name == "successor" { 1 } else { u128::MAX }
}
