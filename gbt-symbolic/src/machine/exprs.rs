//! Expressions: the dispatch, and those that only build a value.

use std::rc::Rc;

use syn::spanned::Spanned;
use syn::{Expr, Lit};

use super::{Dead, Live, Machine, address};
use crate::Limit;
use crate::term::Term;
use crate::ty::{IntTy, Ty};
use crate::value::{LiteralSite, Projection, Seq, SymValue};

/// A sequence that is longer than this is unknown.
const MAX_ITEMS: u128 = 1 << 16;

/// A computed length that cannot pass this is followed in full, whatever the bound.
const MAX_COMPUTED_LENGTH: u128 = 64;

impl Machine<'_> {
    pub(super) fn eval(&mut self, expr: &Expr) -> Live {
        self.eval_as(expr, None)
    }

    /// Evaluates an expression. `expected` only serves calls such as `collect`, which their result's type steers.
    pub(super) fn eval_as(&mut self, expr: &Expr, expected: Option<&Ty>) -> Live {
        self.step()?;
        if self.is_watching() { self.eval_watched(expr, expected) } else { self.dispatch(expr, expected) }
    }

    pub(super) fn eval_all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Live<Vec<SymValue>> {
        exprs.into_iter().map(|expr| self.eval(expr)).collect()
    }

    pub(super) fn dispatch(&mut self, expr: &Expr, expected: Option<&Ty>) -> Live {
        match expr {
            Expr::Lit(it) => Ok(self.lit(&it.lit)),
            Expr::Paren(it) => self.eval_as(&it.expr, expected),
            Expr::Group(it) => self.eval_as(&it.expr, expected),
            Expr::Unary(it) if !matches!(it.op, syn::UnOp::Deref(_)) => self.unary(it),
            Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Unary(_) => {
                match self.place(expr, false)?.value {
                    // Only a path that cannot happen reads where there is no value.
                    SymValue::Absent => Err(Dead),
                    value => Ok(value),
                }
            }
            Expr::Reference(it) => self.borrow(&it.expr, it.mutability.is_some()),
            Expr::RawAddr(it) => {
                self.at(it.raw.span);
                let target = self.borrow(&it.expr, true)?;
                Ok(self.raw_pointer(&target))
            }
            Expr::Binary(it) => self.binary(it),
            Expr::Assign(it) => {
                let value = self.eval(&it.right)?;
                self.assign(&it.left, value).map(|()| SymValue::unit())
            }
            Expr::Cast(it) => self.cast(it, expected),
            Expr::Tuple(it) => Ok(SymValue::Tuple(self.eval_all(&it.elems)?.into())),
            Expr::Array(it) => self.array(&it.elems),
            Expr::Repeat(it) => self.repeat(&it.expr, &it.len),
            Expr::Struct(it) => self.struct_literal(it),
            Expr::Range(it) => self.range(it),
            Expr::Closure(it) if it.asyncness.is_none() => Ok(self.closure(it)),
            Expr::Call(it) => self.call_expr(it, expected),
            Expr::MethodCall(it) => self.method_call(it, expected),
            Expr::Macro(it) => self.macro_call(&it.mac),
            Expr::Block(it) => self.labelled_block(it, expected),
            Expr::Unsafe(it) => {
                self.frame_mut().unsafe_blocks += 1;
                let result = self.block(&it.block, expected);
                self.frame_mut().unsafe_blocks -= 1;
                result
            }
            Expr::Const(it) => self.block(&it.block, expected),
            Expr::If(it) => self.if_else(it, expected),
            Expr::Match(it) => self.match_arms(it, expected),
            Expr::Loop(it) => self.endless_loop(it),
            Expr::While(it) => self.while_loop(it),
            Expr::ForLoop(it) => self.for_loop(it),
            Expr::Break(it) => self.jump(it.label.as_ref(), it.expr.as_deref(), false),
            Expr::Continue(it) => self.jump(it.label.as_ref(), None, true),
            Expr::Return(it) => self.return_expr(it.expr.as_deref()),
            Expr::Try(it) => {
                let value = self.eval(&it.expr)?;
                self.question_mark(value, &it.question_token)
            }
            Expr::Await(it) => {
                let future = self.eval(&it.base)?;
                self.at(it.await_token.span);
                self.unknown_call(".await", vec![future])
            }
            _ => {
                self.at(expr.span());
                let is_async = matches!(expr, Expr::Async(_) | Expr::Closure(_));
                self.pass_over(expr, if is_async { "async code" } else { "unstable syntax" }.into())
            }
        }
    }

    pub(super) fn lit(&mut self, lit: &Lit) -> SymValue {
        match lit {
            Lit::Bool(it) => SymValue::Bool(it.value.into()),
            Lit::Char(it) => SymValue::Char(self.terms.constant(u32::from(it.value()).into(), 32)),
            Lit::Byte(it) => SymValue::int(self.terms.constant(it.value().into(), 8), IntTy::U8),
            Lit::ByteStr(it) => self.bytes(&it.value(), false),
            Lit::Str(it) if it.value().is_ascii() => self.bytes(it.value().as_bytes(), true),
            Lit::Int(it) if !it.suffix().starts_with('f') => {
                // The sign of a literal in a pattern is part of it.
                let digits = it.base10_digits();
                let magnitude: u128 = digits.trim_start_matches('-').parse().unwrap_or_default();
                let value = if digits.starts_with('-') { magnitude.wrapping_neg() } else { magnitude };
                match IntTy::named(it.suffix()) {
                    Some(ty) => SymValue::int(self.terms.constant(value, ty.bits), ty),
                    None if self.in_library() => self.literal(value, LiteralSite::GENERIC),
                    None => self.literal(value, LiteralSite(address(it))),
                }
            }
            Lit::Int(_) | Lit::Float(_) => {
                self.at(lit.span());
                let cause = self.cause("a floating-point number".into());
                self.float(cause)
            }
            _ => {
                self.at(lit.span());
                self.not_understood("a string that is not ASCII".into())
            }
        }
    }

    pub(super) fn array<'e>(&mut self, elements: impl IntoIterator<Item = &'e Expr>) -> Live {
        let items = self.eval_all(elements)?;
        items.windows(2).for_each(|pair| self.same_type(&pair[0], &pair[1]));
        Ok(self.list(items))
    }

    pub(super) fn repeat(&mut self, item: &Expr, len: &Expr) -> Live {
        let (item, len) = (self.eval(item)?, self.eval(len)?);
        let len = self.int_of_type(len, IntTy::USIZE);
        let (shortest, mut longest) = self.terms.range(len);
        if shortest > MAX_ITEMS {
            return self.unknown_call("vec![…; n]", vec![item]);
        }
        if longest > shortest + MAX_COMPUTED_LENGTH {
            longest = shortest + self.options.iterations() as u128;
            let too_long = self.terms.ult(self.size(longest as usize), len);
            self.cut(too_long, Limit::ComputedLength(longest as usize))?;
        }
        let items = vec![item; longest as usize];
        Ok(SymValue::Seq(Rc::new(Seq {
            len: self.at_most(len, items.len()),
            items,
            is_text: false,
            element: None,
        })))
    }

    fn struct_literal(&mut self, literal: &syn::ExprStruct) -> Live {
        self.at(literal.brace_token.span.open());
        let Some((id, index)) = self.variant_path(&literal.path) else {
            let values = literal.fields.iter().map(|field| &field.expr).chain(literal.rest.as_deref());
            let values = self.eval_all(values)?;
            return self.unknown_call(&gbt_program::syntax::last_name(&literal.path), values);
        };
        let (variant, types) = (&self.program[id].variants[index], self.field_types(id, index, &[]));
        let mut fields = vec![None; types.len()];
        for field in &literal.fields {
            if let Some(position) =
                variant.field(&field.member).filter(|_| self.compiles(&field.attrs) != Some(false))
            {
                fields[position] = Some(self.eval_as(&field.expr, Some(&types[position]))?);
            }
        }
        let rest = match &literal.rest {
            Some(rest) => self.eval_as(rest, Some(&Ty::Adt(id, Rc::new([]))))?,
            None => SymValue::Absent,
        };
        let fields = fields.into_iter().enumerate().map(|(position, field)| {
            field.unwrap_or_else(|| self.part(&rest, Projection::Field { variant: index, index: position }))
        });
        let fields = fields.collect();
        Ok(self.construct(id, index, fields))
    }

    fn range(&mut self, range: &syn::ExprRange) -> Live {
        let mut fields = self.eval_all(range.start.iter().chain(&range.end).map(|bound| &**bound))?;
        if let [start, end] = fields.as_slice() {
            self.same_type(start, end);
        }
        let closed = matches!(range.limits, syn::RangeLimits::Closed(_));
        let name = match (range.start.is_some(), range.end.is_some(), closed) {
            (true, true, false) => "Range",
            (true, true, true) => "RangeInclusive",
            (true, false, _) => "RangeFrom",
            (false, true, false) => "RangeTo",
            (false, true, true) => "RangeToInclusive",
            (false, false, _) => "RangeFull",
        };
        fields.extend((name == "RangeInclusive").then_some(SymValue::Bool(Term::FALSE)));
        Ok(self.std_value(name, name, fields))
    }

    pub(super) fn compiles(&self, attributes: &[syn::Attribute]) -> Option<bool> {
        self.cfg().compiles(attributes)
    }

    pub(super) fn cfg(&self) -> &gbt_syntax::Cfg {
        &self.program.compilation_of(self.frame().scope.module).cfg
    }
}
