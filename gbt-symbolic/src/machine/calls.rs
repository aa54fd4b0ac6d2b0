//! Calls of functions and closures.

use std::rc::Rc;

use gbt_program::syntax::{identifiers, last_name, segments};
use gbt_program::{Def, FnId};
use syn::punctuated::Punctuated;
use syn::{Expr, FnArg, ReturnType, Token};

use super::{Activation, Live, Machine, address};
use crate::Limit;
use crate::term::Term;
use crate::ty::{Bindings, Ty};
use crate::value::{Binding, Closure, MemoryCell, SymCallable, SymValue};

/// A call that would nest deeper than this is unknown.
pub(super) const MAX_FRAMES: usize = 200;

impl Machine<'_> {
    pub(super) fn call_expr(&mut self, call: &syn::ExprCall, expected: Option<&Ty>) -> Live {
        let path = match &*call.func {
            Expr::Path(path) => Some(&path.path),
            _ => None,
        };
        if let Some(path) = path.filter(|path| self.in_library() && path.segments[0].ident == "intrinsic") {
            let arguments = self.eval_all(&call.args)?;
            return self.intrinsic(&last_name(path), arguments);
        }
        let callee = self.eval(&call.func)?;
        let function = match &callee {
            SymValue::Callable(callable) => match &**callable {
                SymCallable::Function(id, _) => Some(*id),
                SymCallable::Associated(_, name) => self.program.only_member(name),
                _ => None,
            },
            _ => None,
        };
        let arguments = self.eval_arguments(&call.args, function)?;
        self.at(call.paren_token.span.open());
        match (&callee, path) {
            (SymValue::Unknown(_), Some(path))
                if path.get_ident().is_none_or(|name| self.variable(&name.to_string()).is_none()) =>
            {
                self.unknown_call(&segments(path).join("::"), arguments)
            }
            _ => self.call_value(callee, arguments, expected),
        }
    }

    /// Evaluates the last arguments of a call, expecting the types that `function` declares.
    pub(super) fn eval_arguments(
        &mut self,
        arguments: &Punctuated<Expr, Token![,]>,
        function: Option<FnId>,
    ) -> Live<Vec<SymValue>> {
        let function = function.map(|id| &self.program[id]);
        let evaluate = |(index, argument): (usize, &Expr)| {
            let declared = function.and_then(|function| {
                let inputs = &function.signature.inputs;
                let FnArg::Typed(typed) = inputs.get((inputs.len() + index).checked_sub(arguments.len())?)?
                else {
                    return None;
                };
                Some(self.resolve_type(&typed.ty, &function.scope).substitute(&Vec::new()))
            });
            self.eval_as(argument, declared.as_ref())
        };
        arguments.iter().enumerate().map(evaluate).collect()
    }

    pub(super) fn call_value(
        &mut self,
        callee: SymValue,
        mut arguments: Vec<SymValue>,
        expected: Option<&Ty>,
    ) -> Live {
        let callee = self.pointee(callee);
        let SymValue::Callable(callable) = &callee else {
            arguments.insert(0, callee);
            return self.unknown_call("a function value", arguments);
        };
        match &**callable {
            SymCallable::Closure(closure) => self.call_closure(closure, arguments),
            SymCallable::Function(id, types) => self.call(*id, arguments, types.clone(), expected),
            SymCallable::Constructor(id, index) => Ok(self.construct(*id, *index, arguments)),
            SymCallable::Associated(ty, name) => self.call_associated(ty, name, arguments, expected),
        }
    }

    pub(super) fn call_associated(
        &mut self,
        ty: &Ty,
        name: &str,
        mut arguments: Vec<SymValue>,
        expected: Option<&Ty>,
    ) -> Live {
        let ty = match ty {
            Ty::Boxed(..) if matches!(name, "new" | "clone") && arguments.len() == 1 => {
                return Ok(arguments.remove(0));
            }
            Ty::Boxed(..) => return self.unknown_call(name, arguments),
            Ty::Param(_) if matches!(name, "default" | "from") => expected.unwrap_or(ty),
            Ty::Param(_) if !arguments.is_empty() => {
                let receiver = arguments.remove(0);
                return self.call_method(receiver.into(), name, arguments);
            }
            _ => ty,
        };
        match self.find_member(ty, name, Some(&arguments)) {
            Some((Def::Function(id), types)) => self.call(id, arguments, types, expected),
            _ => self.unknown_call(name, arguments),
        }
    }

    /// Calls a function. `types` are the generic arguments that are written out; others come from the values.
    pub fn call(
        &mut self,
        id: FnId,
        arguments: Vec<SymValue>,
        types: Bindings,
        expected: Option<&Ty>,
    ) -> Live {
        let function = &self.program[id];
        let signature = &function.signature;
        let is_future = signature.asyncness.is_some() && !self.frames.is_empty();
        if is_future || self.frames.len() > MAX_FRAMES || arguments.len() != signature.inputs.len() {
            return self.unknown_call(&function.name, arguments);
        }
        if !self.limit_recursion(id)? {
            return self.unknown_call(&function.name, arguments);
        }
        let result = match &signature.output {
            ReturnType::Type(_, ty) => Some(self.resolve_type(ty, &function.scope)),
            ReturnType::Default => None,
        };
        let inferred = self.infer_types(id, &arguments, &types, result.as_ref().zip(expected));
        let frame = Activation {
            function: Some(id),
            entered: Some(self.guard()),
            return_type: result.as_ref().map(|ty| ty.substitute(&types)),
            ..Activation::new(function.scope.clone(), inferred)
        };
        let mutant = self.mutant.clone().filter(|mutant| mutant.0 == id);
        let body = mutant.as_ref().map_or(&function.body, |mutant| &*mutant.1);
        self.in_frame(frame, |machine| {
            for (input, argument) in signature.inputs.iter().zip(arguments) {
                match input {
                    FnArg::Receiver(receiver) => {
                        machine.declare("self".into(), argument, receiver.mutability.is_some())
                    }
                    FnArg::Typed(typed) => {
                        let ty = machine.resolve_type(&typed.ty, &function.scope).substitute(&types);
                        let argument = machine.coerce(argument, &ty);
                        machine.bind(&typed.pat, argument.into())?;
                    }
                }
            }
            let expected = machine.frame().return_type.clone();
            machine.block(body, expected.as_ref())
        })
    }

    fn infer_types(
        &mut self,
        id: FnId,
        arguments: &[SymValue],
        written: &Bindings,
        result: Option<(&Ty, &Ty)>,
    ) -> Bindings {
        let (function, mut types) = (&self.program[id], written.clone());
        if function.scope.generics.is_empty() {
            return types;
        }
        for (input, argument) in function.signature.inputs.iter().zip(arguments) {
            if let FnArg::Typed(typed) = input {
                self.resolve_type(&typed.ty, &function.scope).bind(&self.type_of(argument), &mut types);
            }
        }
        if let Some((declared, expected)) = result {
            declared.bind(expected, &mut types);
        }
        types
    }

    /// Bounds the recursion that depends on the input. Other recursion ends by itself. Says whether to follow the call.
    fn limit_recursion(&mut self, id: FnId) -> Live<bool> {
        let function = &self.program[id];
        let earlier =
            self.frames.iter().filter(|frame| frame.function == Some(id)).filter_map(|frame| frame.entered);
        let mut conditions: Vec<Term> = earlier.chain([self.guard()]).collect();
        conditions.dedup();
        let is_std = self.program.is_std(function.module);
        if is_std || self.options.unbounded || conditions.len() <= self.options.bound {
            return Ok(is_std || !self.options.unbounded || conditions.len() == 1);
        }
        self.prune()?;
        let depth = self.options.depth();
        let limit = Limit::Recursion { function: function.name.clone(), depth };
        self.cut(Term::from(conditions.len() > depth), limit).map(|()| true)
    }

    /// Runs `body` in a new frame, and joins the paths that return from it.
    pub(super) fn in_frame(&mut self, frame: Activation, body: impl FnOnce(&mut Self) -> Live) -> Live {
        let (mark, here) = (self.next_id, self.here.clone());
        self.frames.push(frame);
        let end = self.run_here(body);
        let Activation { mut returns, return_type, .. } = self.frames.pop().expect("it was pushed above");
        returns.extend(end);
        for (state, value) in &mut returns {
            state.release(mark);
            if let Some(ty) = &return_type {
                self.state = std::mem::take(state);
                *value = self.coerce(value.clone(), ty);
                *state = std::mem::take(&mut self.state);
            }
        }
        self.here = here;
        self.join(returns)
    }

    pub(super) fn closure(&mut self, written: &syn::ExprClosure) -> SymValue {
        let syntax =
            self.memo.closures.entry(address(written)).or_insert_with(|| Rc::new(written.clone())).clone();
        let mut captured = Vec::new();
        for name in identifiers(&written.body) {
            let binding = match self.variable(&name) {
                Some(Binding::Cell(cell)) if written.capture.is_some() => {
                    let (copy, value) = (MemoryCell::Captured(self.fresh_id()), self.read_cell(cell));
                    self.state.cells.insert(copy, value);
                    Binding::Cell(copy)
                }
                Some(binding) => binding,
                None => continue,
            };
            captured.push((name, binding));
        }
        let Activation { scope, types, function, .. } = self.frame();
        let closure =
            Closure { syntax, captured, scope: scope.clone(), types: types.clone(), function: *function };
        self.record.made_closure |= self.is_watched_within(&closure);
        SymCallable::Closure(closure).into()
    }

    fn call_closure(&mut self, closure: &Closure, arguments: Vec<SymValue>) -> Live {
        self.record.ran_closure |= self.is_watched_within(closure);
        let frame = Activation {
            function: closure.function,
            variables: closure.captured.clone(),
            ..Activation::new(closure.scope.clone(), closure.types.clone())
        };
        self.in_frame(frame, |machine| {
            if let ReturnType::Type(_, ty) = &closure.syntax.output {
                machine.frame_mut().return_type = Some(machine.written_type(ty));
            }
            for (pattern, argument) in closure.syntax.inputs.iter().zip(arguments) {
                machine.bind(pattern, argument.into())?;
            }
            machine.eval(&closure.syntax.body)
        })
    }

    /// A call of code that is not at hand. A method's name starts with a dot.
    pub(super) fn unknown_call(&mut self, name: &str, arguments: Vec<SymValue>) -> Live {
        let (is_method, last) = (name.starts_with('.'), name.rsplit([':', '.']).next().unwrap_or(name));
        let described = || if name.contains(' ') { name.to_owned() } else { format!("`{name}`") };
        let cause = self.cause_among(arguments.first().filter(|_| is_method), described);
        self.record.skipped.get_or_insert(cause);
        if self.watch.as_ref().is_some_and(|watch| watch.on_the_way.contains(last)) {
            self.record.lost.get_or_insert(cause);
        }
        let keeps_pointer = ["ptr", "NonNull", "transmute", "raw"].iter().any(|part| name.contains(part));
        for argument in &arguments {
            self.hand_over(argument, cause);
            if keeps_pointer {
                self.lose_track(argument, cause);
            }
        }
        let on_float = is_method && arguments.first().is_some_and(SymValue::is_float);
        if !on_float && !super::methods::never_panics(last) {
            self.may_panic(cause)?;
        }
        Ok(self.unknown(cause))
    }
}
