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
            Expr::Lit(literal) => Ok(self.lit(&literal.lit)),
            Expr::Paren(parenthesized) => self.eval_as(&parenthesized.expr, expected),
            Expr::Group(group) => self.eval_as(&group.expr, expected),
            Expr::Unary(unary) if !matches!(unary.op, syn::UnOp::Deref(_)) => self.unary(unary),
            Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Unary(_) => {
                match self.place(expr, false)?.value {
                    // Only a path that cannot happen reads where there is no value.
                    SymValue::Absent => Err(Dead),
                    value => Ok(value),
                }
            }
            Expr::Reference(reference) => self.borrow(&reference.expr, reference.mutability.is_some()),
            Expr::RawAddr(raw_addr) => {
                self.at(raw_addr.raw.span);
                let target = self.borrow(&raw_addr.expr, true)?;
                Ok(self.raw_pointer(&target))
            }
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assignment) => {
                let value = self.eval(&assignment.right)?;
                self.assign(&assignment.left, value).map(|()| SymValue::unit())
            }
            Expr::Cast(cast) => self.cast(cast, expected),
            Expr::Tuple(tuple) => Ok(SymValue::Tuple(self.eval_all(&tuple.elems)?.into())),
            Expr::Array(array) => self.array(&array.elems),
            Expr::Repeat(repeat) => self.repeat(&repeat.expr, &repeat.len),
            Expr::Struct(record) => self.struct_literal(record),
            Expr::Range(range) => self.range(range),
            Expr::Closure(closure) if closure.asyncness.is_none() => Ok(self.closure(closure)),
            Expr::Call(call) => self.call_expr(call, expected),
            Expr::MethodCall(call) => self.method_call(call, expected),
            Expr::Macro(call) => self.macro_call(&call.mac),
            Expr::Block(block) => self.labelled_block(block, expected),
            Expr::Unsafe(block) => {
                self.frame_mut().unsafe_blocks += 1;
                let result = self.block(&block.block, expected);
                self.frame_mut().unsafe_blocks -= 1;
                result
            }
            Expr::Const(constant) => self.block(&constant.block, expected),
            Expr::If(choice) => self.if_else(choice, expected),
            Expr::Match(choice) => self.match_arms(choice, expected),
            Expr::Loop(repeat) => self.endless_loop(repeat),
            Expr::While(repeat) => self.while_loop(repeat),
            Expr::ForLoop(repeat) => self.for_loop(repeat),
            Expr::Break(leave) => self.jump(leave.label.as_ref(), leave.expr.as_deref(), false),
            Expr::Continue(leave) => self.jump(leave.label.as_ref(), None, true),
            Expr::Return(leave) => self.return_expr(leave.expr.as_deref()),
            Expr::Try(attempt) => {
                let value = self.eval(&attempt.expr)?;
                self.question_mark(value, &attempt.question_token)
            }
            Expr::Await(wait) => {
                let future = self.eval(&wait.base)?;
                self.at(wait.await_token.span);
                self.unknown_call(".await", vec![future])
            }
            _ => {
                self.at(expr.span());
                let is_async = matches!(expr, Expr::Async(_) | Expr::Closure(_));
                self.pass_over(
                    expr,
                    if is_async { "async code" } else { "unstable syntax" }.into(),
                    !is_async,
                )
            }
        }
    }

    pub(super) fn lit(&mut self, lit: &Lit) -> SymValue {
        match lit {
            Lit::Bool(truth) => SymValue::Bool(truth.value.into()),
            Lit::Char(letter) => SymValue::Char(self.terms.constant(u32::from(letter.value()).into(), 32)),
            Lit::Byte(byte) => self.int(byte.value().into(), IntTy::U8),
            Lit::ByteStr(bytes) => self.bytes(&bytes.value(), false),
            Lit::Str(text) if text.value().is_ascii() => self.bytes(text.value().as_bytes(), true),
            Lit::Int(number) if !number.suffix().starts_with('f') => {
                // The sign of a literal in a pattern is part of it.
                let digits = number.base10_digits();
                let magnitude: u128 = digits.trim_start_matches('-').parse().unwrap_or_default();
                let value = if digits.starts_with('-') { magnitude.wrapping_neg() } else { magnitude };
                match IntTy::named(number.suffix()) {
                    Some(ty) => self.int(value, ty),
                    None if self.in_library() => self.literal(value, LiteralSite::GENERIC),
                    None => self.literal(value, LiteralSite(address(number))),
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
        if shortest > MAX_ITEMS || self.options.unbounded && longest > shortest + MAX_COMPUTED_LENGTH {
            return self.unknown_call("vec![…; n]", vec![item]);
        }
        if longest > shortest + MAX_COMPUTED_LENGTH {
            longest = shortest + self.options.iterations() as u128;
            let too_long = self.terms.ult(self.size(longest as usize), len);
            self.cut(too_long, Limit::ComputedLength(longest as usize))?;
        }
        let items = vec![item; longest as usize];
        Ok(Seq { len: self.at_most(len, items.len()), items, is_text: false, element: None }.into())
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
