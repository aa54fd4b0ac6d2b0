//! Patterns.

use gbt_program::{Def, Namespace};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Pat, Token};

use super::places::Located;
use super::{Live, Machine};
use crate::term::Term;
use crate::value::{Projection, SymValue};

pub(super) struct Bound {
    name: String,
    value: SymValue,
    is_mutable: bool,
}

/// A value being matched.
#[derive(Clone)]
struct Subject {
    located: Located,
    /// Whether the pattern has passed through a `&mut`, so that plain names borrow.
    borrows: bool,
}

impl Machine<'_> {
    /// Declares the variables of a pattern that cannot fail.
    pub(super) fn bind(&mut self, pattern: &Pat, subject: Located) -> Live<()> {
        let (_, bindings) = self.test(pattern, subject)?;
        self.declare_all(bindings);
        Ok(())
    }

    pub(super) fn declare_all(&mut self, bindings: Vec<Bound>) {
        bindings.into_iter().for_each(|bound| self.declare(bound.name, bound.value, bound.is_mutable));
    }

    /// The condition on which a pattern matches, and its variables in that case.
    pub(super) fn test(&mut self, pattern: &Pat, located: Located) -> Live<(Term, Vec<Bound>)> {
        let mut bindings = Vec::new();
        let matches = self.pattern(pattern, Subject { located, borrows: false }, &mut bindings)?;
        Ok((matches, bindings))
    }

    /// Whether a value is `Some`, and what it holds then.
    pub(super) fn option_parts(&mut self, option: &SymValue) -> (Term, SymValue) {
        match option {
            SymValue::Adt(adt) if adt.id == self.std_adt("Option") => {
                (self.has_variant(adt, 1), self.part(option, Projection::Field { variant: 1, index: 0 }))
            }
            _ => {
                let cause = self.cause_among([option], || "a value that is not an `Option`".into());
                (self.either_way(cause), self.unknown(cause))
            }
        }
    }

    fn pattern(&mut self, pattern: &Pat, subject: Subject, bound: &mut Vec<Bound>) -> Live<Term> {
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => Ok(Term::TRUE),
            Pat::Paren(inner) => self.pattern(&inner.pat, subject, bound),
            Pat::Ident(name) => self.name_pattern(name, subject, bound),
            Pat::Type(typed) => {
                let ty = self.written_type(&typed.ty);
                let value = self.coerce(subject.located.value, &ty);
                self.pattern(&typed.pat, Subject { located: value.into(), borrows: false }, bound)
            }
            Pat::Reference(reference) => {
                let located = match subject.located.value {
                    SymValue::Mut(pointer) => self.target_of(pointer),
                    SymValue::Unknown(unknown) => self.unknown(unknown.cause).into(),
                    shared => shared.into(),
                };
                self.pattern(&reference.pat, Subject { located, borrows: false }, bound)
            }
            Pat::Or(or) => self.alternatives(or, &subject, bound),
            _ => {
                let borrows = subject.borrows || matches!(subject.located.value, SymValue::Mut(_));
                let located = self.peel(subject.located);
                self.structure(pattern, &Subject { located, borrows }, bound)
            }
        }
    }

    fn name_pattern(
        &mut self,
        pattern: &syn::PatIdent,
        subject: Subject,
        bound: &mut Vec<Bound>,
    ) -> Live<Term> {
        let name = pattern.ident.to_string();
        let mut matches = Term::TRUE;
        if name.starts_with(char::is_uppercase) {
            let value = self.pointee(subject.located.value.clone());
            match self.program.resolve_name(self.frame().scope.module, &name, Namespace::Value) {
                Def::Variant(id, index) => {
                    return self.equals_constant(&value, self.variant(id, index, Vec::new()));
                }
                Def::Const(id) => {
                    let constant = self.constant(id, Vec::new())?;
                    return self.equals_constant(&value, constant);
                }
                Def::Adt(_) => return Ok(Term::TRUE),
                // It may be a variable, or a constant of another crate.
                _ => {
                    self.at(pattern.ident.span());
                    let cause = self.cause(format!("`{name}`"));
                    matches = self.either_way(cause);
                }
            }
        }
        let (is_ref, is_mut) = (pattern.by_ref.is_some(), pattern.mutability.is_some());
        let value = match (is_ref, is_mut) {
            (true, true) if subject.located.pointer.is_none() => {
                self.borrow_temporary(subject.located.value.clone())
            }
            (true, true) => subject.located.borrowed(),
            (true, false) => self.pointee(subject.located.value.clone()),
            (false, false) if subject.borrows => subject.located.borrowed(),
            (false, _) => subject.located.value.clone(),
        };
        bound.push(Bound { name, value, is_mutable: is_mut && !is_ref });
        pattern.subpat.as_ref().map_or(Ok(matches), |(_, inner)| self.pattern(inner, subject, bound))
    }

    fn alternatives(&mut self, or: &syn::PatOr, subject: &Subject, bound: &mut Vec<Bound>) -> Live<Term> {
        let (mut any, mut merged) = (Term::FALSE, Vec::<Bound>::new());
        for case in or.cases.iter().rev() {
            let mut own = Vec::new();
            let matches = self.pattern(case, subject.clone(), &mut own)?;
            any = self.terms.or(matches, any);
            for binding in own {
                match merged.iter_mut().find(|earlier| earlier.name == binding.name) {
                    Some(earlier) => earlier.value = self.merge(matches, &binding.value, &earlier.value),
                    None => merged.push(binding),
                }
            }
        }
        bound.extend(merged);
        Ok(any)
    }

    fn equals_constant(&mut self, value: &SymValue, constant: SymValue) -> Live<Term> {
        match (value, &constant) {
            (SymValue::Absent, _) => Ok(Term::FALSE),
            // A unit variant matches without any `PartialEq`.
            (SymValue::Adt(adt), SymValue::Adt(unit))
                if let Some(index) = self
                    .terms
                    .as_const(unit.tag)
                    .filter(|_| adt.id == unit.id && constant.parts().is_empty()) =>
            {
                Ok(self.has_variant(adt, index as usize))
            }
            _ => self.equal(value, &constant),
        }
    }

    /// A pattern that looks into its subject, which is not a `&mut`.
    fn structure(&mut self, pattern: &Pat, subject: &Subject, bound: &mut Vec<Bound>) -> Live<Term> {
        let value = &subject.located.value;
        match (pattern, value) {
            (_, SymValue::Absent) => Ok(Term::FALSE),
            (Pat::Lit(lit), _) => {
                let constant = self.lit(&lit.lit);
                self.equals_constant(value, constant)
            }
            (Pat::Path(path), _) => {
                let constant = self.path_value(path.qself.as_ref(), &path.path)?;
                self.equals_constant(value, constant)
            }
            (Pat::Range(range), _) => self.range_pattern(range, value),
            (Pat::Tuple(tuple), SymValue::Tuple(fields)) => {
                self.fields(spread(&tuple.elems, fields.len()), 0, subject, bound)
            }
            (
                Pat::TupleStruct(syn::PatTupleStruct { path, .. }) | Pat::Struct(syn::PatStruct { path, .. }),
                SymValue::Adt(adt),
            ) if let Some((id, index)) = self.variant_path(path).filter(|found| found.0 == adt.id) => {
                let variant = &self.program[id].variants[index];
                let fields = match pattern {
                    Pat::Struct(record) => record
                        .fields
                        .iter()
                        .filter_map(|field| Some((variant.field(&field.member)?, &*field.pat)))
                        .collect(),
                    Pat::TupleStruct(constructor) => spread(&constructor.elems, variant.fields.len()),
                    _ => Vec::new(),
                };
                let is_variant = self.has_variant(adt, index);
                Ok(self.terms.and(is_variant, self.fields(fields, index, subject, bound)?))
            }
            (Pat::Slice(slice), SymValue::Seq(seq)) => {
                self.slice_pattern(slice, self.refine(seq.len), subject, bound)
            }
            _ => self.unknown_pattern(pattern, subject, bound),
        }
    }

    fn range_pattern(&mut self, range: &syn::PatRange, value: &SymValue) -> Live<Term> {
        let mut matches = Term::TRUE;
        if let Some(start) = &range.start {
            let start = self.eval(start)?;
            matches = self.terms.not(self.order(value, &start)?.less);
        }
        if let Some(end) = &range.end {
            let end = self.eval(end)?;
            let order = self.order(value, &end)?;
            let closed = matches!(range.limits, syn::RangeLimits::Closed(_));
            matches =
                self.terms.and(matches, if closed { self.terms.not(order.greater) } else { order.less });
        }
        Ok(matches)
    }

    fn fields(
        &mut self,
        fields: Vec<(usize, &Pat)>,
        variant: usize,
        subject: &Subject,
        bound: &mut Vec<Bound>,
    ) -> Live<Term> {
        let steps =
            fields.into_iter().map(|(index, pattern)| (Projection::Field { variant, index }, pattern));
        self.parts(steps.collect(), subject, bound)
    }

    fn parts(
        &mut self,
        parts: Vec<(Projection, &Pat)>,
        subject: &Subject,
        bound: &mut Vec<Bound>,
    ) -> Live<Term> {
        let mut matches = Term::TRUE;
        for (step, pattern) in parts {
            let part = Subject { located: self.inner(&subject.located, step), borrows: subject.borrows };
            matches = self.terms.and(matches, self.pattern(pattern, part, bound)?);
        }
        Ok(matches)
    }

    fn slice_pattern(
        &mut self,
        slice: &syn::PatSlice,
        len: Term,
        subject: &Subject,
        bound: &mut Vec<Bound>,
    ) -> Live<Term> {
        let (terms, count, rest) = (self.terms, slice.elems.len(), slice.elems.iter().position(is_rest));
        let steps = slice.elems.iter().enumerate().map(|(index, pattern)| {
            let step = match rest {
                Some(rest) if index == rest => {
                    Projection::Window { start: self.size(rest), len: terms.sub(len, self.size(count - 1)) }
                }
                Some(rest) if index > rest => Projection::Index(terms.sub(len, self.size(count - index))),
                _ => Projection::Index(self.size(index)),
            };
            (step, pattern)
        });
        let fits = if rest.is_some() {
            terms.ule(self.size(count - 1), len)
        } else {
            terms.eq(len, self.size(count))
        };
        Ok(terms.and(fits, self.parts(steps.collect(), subject, bound)?))
    }

    fn unknown_pattern(&mut self, pattern: &Pat, subject: &Subject, bound: &mut Vec<Bound>) -> Live<Term> {
        self.at(pattern.span());
        let cause = self.cause_among([&subject.located.value], || "this kind of pattern".into());
        if subject.borrows || binds_by_reference(pattern) {
            self.hand_over(&subject.located.borrowed(), cause);
        }
        let inner: Vec<&Pat> = match pattern {
            Pat::Tuple(syn::PatTuple { elems, .. })
            | Pat::TupleStruct(syn::PatTupleStruct { elems, .. })
            | Pat::Slice(syn::PatSlice { elems, .. }) => elems.iter().collect(),
            Pat::Struct(record) => record.fields.iter().map(|field| &*field.pat).collect(),
            _ => Vec::new(),
        };
        let mut matches = if matches!(pattern, Pat::Tuple(_)) { Term::TRUE } else { self.either_way(cause) };
        for pattern in inner {
            let part = Subject { located: self.unknown(cause).into(), borrows: false };
            matches = self.terms.and(matches, self.pattern(pattern, part, bound)?);
        }
        Ok(matches)
    }
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(name) => name.subpat.as_ref().is_some_and(|(_, inner)| is_rest(inner)),
        _ => matches!(pattern, Pat::Rest(_)),
    }
}

/// The field that each pattern of a tuple stands for, given that `..` takes up the slack.
fn spread(patterns: &Punctuated<Pat, Token![,]>, fields: usize) -> Vec<(usize, &Pat)> {
    let rest = patterns.iter().position(is_rest).unwrap_or(usize::MAX);
    let field =
        |index: usize| if index > rest { (fields + index).saturating_sub(patterns.len()) } else { index };
    let others = patterns.iter().enumerate().filter(|(index, _)| *index != rest);
    others.map(|(index, pattern)| (field(index), pattern)).collect()
}

pub(super) fn binds_by_reference(pattern: &Pat) -> bool {
    gbt_syntax::mentions(pattern, &["ref"])
}
