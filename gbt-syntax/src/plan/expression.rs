//! Expressions that do not choose between blocks: operators, calls, `?` and macros.

use super::{Action, Counting, CoveragePlanner, FlowCount};
use crate::parts::panics;
use crate::{
    MatchForm, expr_attributes, expr_range, first_offset, is_capitalised, last_name, mentions,
    unparenthesized,
};
use gbt_model::{BlockKind, Call, Count, Exemption, ForkKind, Slot};
use std::ops::Range;
use syn::{BinOp, Expr, Macro, Stmt, UnOp};

/// What the code around an expression makes of it.
#[derive(Clone, Copy)]
pub(super) struct ExprContext {
    /// It is a whole statement or tail.
    pub is_statement: bool,
    /// Its value is thrown away, which rustc may warn of.
    pub is_discarded: bool,
    /// A `let` keeps the temporaries that it borrows alive, which it would not through a probe.
    pub is_extending: bool,
}

impl ExprContext {
    pub const PLAIN: Self = Self { is_statement: false, is_discarded: false, is_extending: false };
    pub const DISCARDED: Self = Self { is_statement: true, is_discarded: true, ..Self::PLAIN };
    pub const INITIALIZER: Self = Self { is_extending: true, ..Self::PLAIN };

    pub fn statement(self) -> Self {
        Self { is_statement: true, ..self }
    }

    /// The context of a part that a `let` looks through.
    pub fn part(self) -> Self {
        Self { is_extending: self.is_extending, ..Self::PLAIN }
    }
}

impl CoveragePlanner<'_> {
    /// Walks `expr`, and returns how often it gave a value, if the counters tell.
    pub(super) fn expr(&mut self, expr: &Expr, context: ExprContext) -> Option<Count> {
        match expr_attributes(expr) {
            [] => self.expr_without_attributes(expr, context),
            attrs => self.attributed(attrs, expr, context),
        }
    }

    fn attributed(&mut self, attrs: &[syn::Attribute], expr: &Expr, context: ExprContext) -> Option<Count> {
        let before = self.flow.clone();
        let conditional = self.apply_attributes(attrs, expr_range(expr));
        let completed = self.expr_without_attributes(expr, context);
        if conditional {
            self.flow = before;
        }
        completed.filter(|_| !conditional)
    }

    pub(super) fn expr_without_attributes(&mut self, expr: &Expr, context: ExprContext) -> Option<Count> {
        self.depth += 1;
        let completed = self.walk(expr, context);
        self.depth -= 1;
        completed
    }

    fn walk(&mut self, expr: &Expr, context: ExprContext) -> Option<Count> {
        let breaks = self.scope.possible_breaks;
        match expr {
            Expr::Path(path) if path.path.get_ident().is_some_and(crate::is_metavariable) => {
                self.scope.possible_breaks += 1
            }
            Expr::Lit(_) | Expr::Path(_) => return self.known_flow(),
            Expr::Paren(paren) => {
                return self.expr(&paren.expr, ExprContext { is_statement: false, ..context });
            }
            Expr::If(_)
            | Expr::Match(_)
            | Expr::While(_)
            | Expr::ForLoop(_)
            | Expr::Loop(_)
            | Expr::Block(_)
            | Expr::Unsafe(_) => {
                let completed = self.control(expr, context);
                self.flow = completed.clone().map_or_else(|| self.after(expr, context), FlowCount::Known);
                return completed;
            }
            Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => return self.jump(expr),
            Expr::Try(tried) => return Some(self.question_mark(tried)),
            Expr::Macro(call) => return self.macro_value(expr, &call.mac, context),
            Expr::Binary(binary) => self.binary(expr, binary, context),
            Expr::Call(call) => self.call(expr, call, context),
            Expr::MethodCall(call) => {
                self.operands([&*call.receiver].into_iter().chain(&call.args));
                self.called(expr, call.method.span().byte_range(), breaks);
            }
            Expr::Closure(closure) if closure.constness.is_none() => {
                self.body(&closure.body, |planner, offset| {
                    if starts_with_block(&closure.body) {
                        planner.probe(expr_range(&closure.body), Action::Parentheses);
                    }
                    planner.in_own_frame(offset, closure.asyncness.is_some(), |planner, entered| {
                        planner.body_items(BlockKind::Closure, &closure.body, entered, ExprContext::PLAIN);
                    });
                })
            }
            Expr::Async(future) => {
                self.in_own_frame(first_offset(&future.block), true, |planner, entered| {
                    planner.block(BlockKind::Async, &future.block, entered);
                })
            }
            Expr::Await(awaited) => {
                if let Expr::MethodCall(call) = &*awaited.base
                    && call.method == "catch_unwind"
                    && call.args.is_empty()
                {
                    self.catches(expr, call.method.span().byte_range());
                }
                self.operands([&*awaited.base]);
                if self.scope.counting == Counting::Future {
                    self.probe(expr_range(&awaited.base), Action::Await);
                }
                self.flow = self.after(expr, ExprContext::PLAIN);
            }
            Expr::Reference(reference) => self.hinted(expr, &reference.expr, context.part()),
            Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => {
                self.hinted(expr, &unary.expr, ExprContext::PLAIN)
            }
            Expr::Struct(record) => {
                for field in &record.fields {
                    self.attributed(&field.attrs, &field.expr, context.part());
                }
                self.operands(record.rest.as_deref());
            }
            Expr::Array(array) => {
                let may_widen = may_widen(&array.elems);
                array.elems.iter().for_each(|element| self.element(element, may_widen, context));
                if may_widen && matches!(self.flow, FlowCount::Unknown) {
                    self.flow = self.after(expr, context);
                }
            }
            Expr::Tuple(tuple) => self.parts(&tuple.elems, context),
            Expr::Cast(cast) => self.hinted(expr, &cast.expr, context.part()),
            Expr::RawAddr(borrow) => self.parts([&*borrow.expr], context),
            Expr::Unary(unary) => self.operands([&*unary.expr]),
            Expr::Field(access) => self.operands([&*access.base]),
            Expr::Repeat(array) => self.operands([&*array.expr]),
            Expr::Let(test) => {
                self.condition_alternatives(expr, test, self.condition_start == Some(expr_range(expr).start));
                self.operands([&*test.expr]);
            }
            Expr::Yield(yielded) => {
                self.operands(yielded.expr.as_deref());
                self.flow = FlowCount::Unknown;
            }
            Expr::Const(_) => self.constant(expr),
            Expr::Index(index) => self.operands([&*index.expr, &index.index]),
            Expr::Assign(assignment) => self.assignment(assignment),
            Expr::Range(range) => self.operands(range.start.iter().chain(&range.end).map(|bound| &**bound)),
            // A `$e:expr` stays whole, as it must in the macro's own text.
            Expr::Group(group) => {
                self.scope.possible_breaks += 1;
                if binds_loosely(&group.expr) {
                    self.probe(expr_range(expr), Action::Parentheses);
                }
            }
            _ => {}
        }
        None
    }

    fn operands<'e>(&mut self, operands: impl IntoIterator<Item = &'e Expr>) {
        self.parts(operands, ExprContext::PLAIN);
    }

    fn parts<'e>(&mut self, parts: impl IntoIterator<Item = &'e Expr>, context: ExprContext) {
        for part in parts {
            self.expr(part, context.part());
        }
    }

    /// Walks an element of an array or a `vec!`. If their type [may widen](may_widen), no probe goes around one.
    fn element(&mut self, element: &Expr, may_widen: bool, context: ExprContext) {
        let first = self.plan.probes.len();
        self.expr(element, context.part());
        if may_widen {
            self.take_back_calling(first);
        }
        if may_widen
            && matches!(&self.flow, FlowCount::After(range, _) if range.start >= expr_range(element).start)
        {
            self.flow = FlowCount::Unknown;
        }
    }

    /// The flow after `expr`, which may not have given a value each time it started.
    pub(super) fn after(&self, expr: &Expr, context: ExprContext) -> FlowCount {
        if context.is_extending { FlowCount::Unknown } else { FlowCount::After(expr_range(expr), self.depth) }
    }

    /// Walks the operand of `&`, `-`, `!` or `as`. The type expected of it is only a hint, which a probe around it would
    /// turn into a demand, so any probe goes around the whole.
    fn hinted(&mut self, whole: &Expr, operand: &Expr, context: ExprContext) {
        let (first, breaks) = (self.plan.probes.len(), self.scope.possible_breaks);
        self.expr(operand, context);
        let keeps_temporaries = context.is_extending
            && [whole, operand].iter().any(|expr| matches!(unparenthesized(expr), Expr::Reference(_)));
        if self.take_back_calling(first) && !keeps_temporaries {
            self.calling(whole, breaks);
        }
        if matches!(&self.flow, FlowCount::After(range, _) if range.start >= expr_range(operand).start) {
            self.flow = self.after(whole, context);
        }
    }

    fn assignment(&mut self, assignment: &syn::ExprAssign) {
        self.operands([&*assignment.right]);
        // In a destructuring assignment, what looks like a call is a pattern.
        if !matches!(*assignment.left, Expr::Call(_) | Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_)) {
            self.operands([&*assignment.left]);
        }
    }

    fn binary(&mut self, expr: &Expr, binary: &syn::ExprBinary, context: ExprContext) {
        use BinOp::*;
        match binary.op {
            And(_) | Or(_) => self.value_decision(expr, context),
            Add(_) | Sub(_) | Mul(_) | Div(_) | Rem(_) | BitXor(_) | BitAnd(_) | BitOr(_) | Shl(_)
            | Shr(_) | Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_) => {
                if !context.is_discarded
                    && let Some(point) = self.point(expr)
                {
                    self.probe(expr_range(expr), Action::Value(point));
                }
                self.operands([&*binary.left, &binary.right]);
            }
            _ => self.operands([&*binary.right, &binary.left]),
        }
    }

    fn call(&mut self, expr: &Expr, call: &syn::ExprCall, context: ExprContext) {
        // A tuple struct or a variant is no call.
        if last_name(&call.func).is_some_and(is_capitalised) {
            return self.parts(&call.args, context);
        }
        let is_own = |function: &crate::Function| function.name.ends_with("::catch_unwind");
        if last_name(&call.func).is_some_and(|name| name == "catch_unwind")
            && call.args.len() == 1
            && (mentions(&call.func, &["panic"]) || !self.file.functions.iter().any(is_own))
        {
            self.catches(expr, expr_range(&call.func));
        }
        let breaks = self.scope.possible_breaks;
        self.operands([&*call.func].into_iter().chain(&call.args));
        self.called(expr, expr_range(&call.func), breaks);
    }

    /// Adds the branches of a `catch_unwind`, which gives `result`.
    fn catches(&mut self, result: &Expr, name: Range<usize>) {
        let slot = self.slots(2);
        self.probe(expr_range(result), Action::Try { slot, observes: false });
        self.add_fork(ForkKind::Unwind, name, None, [(slot.into(), None), (Slot(slot.0 + 1).into(), None)]);
    }

    /// Puts a `const fn` on the stack while it evaluates `expr`, unless control may leave that by a jump. There were so
    /// many possible `breaks` before it.
    fn calling(&mut self, expr: &Expr, breaks: u32) {
        if self.scope.counting.is_constant()
            && self.function.is_function()
            && self.scope.possible_breaks == breaks
            && !mentions(expr, &["return", "continue"])
        {
            self.probe(expr_range(expr), Action::Calling);
        }
    }

    /// Takes back each [`Action::Calling`] from the probe `first` on, and says whether there was one.
    fn take_back_calling(&mut self, first: usize) -> bool {
        let calls = self.plan.probes[first..].iter_mut().filter(|probe| probe.action == Action::Calling);
        calls.map(|probe| probe.action = Action::Declare(super::Scratch::default())).count() > 0
    }

    fn called(&mut self, call: &Expr, callee: Range<usize>, breaks: u32) {
        self.calling(call, breaks);
        let (span, reached) = (self.span(callee), self.reach(expr_range(call)));
        self.plan.map.calls.push(Call { span, reached });
        self.flow = self.after(call, ExprContext::PLAIN);
    }

    fn jump(&mut self, expr: &Expr) -> Option<Count> {
        match expr {
            Expr::Return(leave) => {
                if self.scope.sees_returns {
                    let end = leave.return_token.span.byte_range().end;
                    match &leave.expr {
                        Some(value) => self.probe(expr_range(value), Action::Return),
                        None => self.probe(expr_range(expr).start..end, Action::ReturnNothing),
                    };
                }
                self.operands(leave.expr.as_deref());
            }
            Expr::Break(leave) => {
                self.scope.possible_breaks += 1;
                self.operands(leave.expr.as_deref());
            }
            // `continue 'outer` leaves this loop, but never for the code after it.
            _ => {}
        }
        self.flow = FlowCount::Known(Count::default());
        self.known_flow()
    }

    fn question_mark(&mut self, expr: &syn::ExprTry) -> Count {
        let slot = self.slots(2);
        self.probe(expr_range(&expr.expr), Action::Try { slot, observes: self.scope.sees_returns });
        self.operands([&*expr.expr]);
        let writes = |mac| crate::macro_name(mac).is_some_and(|name| name == "write" || name == "writeln");
        let formats = self.function.name.ends_with(">::fmt")
            && matches!(unparenthesized(&expr.expr), Expr::Macro(call) if writes(&call.mac));
        let returns = (Slot(slot.0 + 1).into(), formats.then_some(Exemption::FormatError));
        let mark = expr.question_token.span.byte_range();
        self.add_fork(ForkKind::Try, mark, None, [(slot.into(), None), returns]);
        self.flow = FlowCount::Known(slot.into());
        slot.into()
    }

    fn macro_value(&mut self, expr: &Expr, mac: &Macro, context: ExprContext) -> Option<Count> {
        let before = self.flow.clone();
        let completed = self.macro_call(mac);
        let gives_value = |name: String| ["vec", "format", "matches", "write", "writeln"].contains(&&*name);
        // Any other macro may be a place, or may hold temporaries that a probe would shorten.
        self.flow = if self.file.standard_macro(mac).is_some_and(gives_value) {
            self.after(expr, context)
        } else {
            before
        };
        completed
    }

    pub(super) fn macro_call(&mut self, mac: &Macro) -> Option<Count> {
        self.scope.hidden_await |= may_suspend(mac);
        let Some(arguments) = self.file.macro_arguments(mac) else {
            self.scope.possible_breaks += 1;
            self.parts_of(mac);
            return None;
        };
        if let Some(pattern) = &arguments.pattern {
            self.rewritten_alternatives(pattern, || MatchForm::of_matches(mac, &arguments));
        }
        let may_widen =
            self.file.standard_macro(mac).is_some_and(|name| name == "vec") && may_widen(&arguments.exprs);
        for (index, argument) in arguments.exprs.iter().enumerate() {
            if index == arguments.unconditional {
                self.flow = FlowCount::Unknown;
            }
            self.element(argument, may_widen, ExprContext::PLAIN);
        }
        if let Some(guard) = &arguments.guard {
            self.guard(guard);
        }
        panics(mac).then(Count::default).filter(|_| self.file.standard_macro(mac).is_some())
    }
}

/// Whether the first of `elements` may be coerced to the type of a later one, as in `[b"id", name.as_bytes()]`.
/// rustc then only hints the first's type to the others, and a probe around one would demand it.
fn may_widen<'e>(elements: impl IntoIterator<Item = &'e Expr>) -> bool {
    let mut elements = elements.into_iter();
    let first = elements.next().map(unparenthesized);
    let is_bytes = matches!(first, Some(Expr::Lit(literal)) if matches!(literal.lit, syn::Lit::ByteStr(_)));
    let may_coerce = is_bytes || matches!(first, Some(Expr::Reference(_) | Expr::Path(_) | Expr::Field(_)));
    // A closure needs the hint for its parameters, and the other kind of probe would hide it.
    may_coerce
        && !elements
            .any(|element| matches!(element, Expr::Call(call) if matches!(call.args.first(), Some(Expr::Closure(_)))))
}

/// Whether an operator beside `expr` could take part of it.
fn binds_loosely(expr: &Expr) -> bool {
    use Expr::*;
    match expr {
        Group(inner) => binds_loosely(&inner.expr),
        // The value of a number keeps its sign.
        Lit(syn::ExprLit { lit: syn::Lit::Int(number), .. }) => number.base10_digits().starts_with('-'),
        Lit(syn::ExprLit { lit: syn::Lit::Float(number), .. }) => number.base10_digits().starts_with('-'),
        _ => matches!(
            expr,
            Binary(_)
                | Unary(_)
                | Cast(_)
                | Range(_)
                | Closure(_)
                | Reference(_)
                | RawAddr(_)
                | Assign(_)
                | Struct(_)
        ),
    }
}

/// Whether `expr` goes on after a block at its start, as `unsafe { *p } == 0` does. As a statement it would end there.
fn starts_with_block(expr: &Expr) -> bool {
    use Expr::*;
    let first = match expr {
        Binary(binary) => &binary.left,
        Assign(assignment) => &assignment.left,
        Cast(cast) => &cast.expr,
        Index(index) => &index.expr,
        Call(call) => &call.func,
        Range(syn::ExprRange { start: Some(start), .. }) => start,
        _ => return false,
    };
    match &**first {
        Block(_) | Unsafe(_) | Const(_) | If(_) | Match(_) | Loop(_) | While(_) | ForLoop(_) => true,
        Macro(call) => matches!(call.mac.delimiter, syn::MacroDelimiter::Brace(_)),
        first => starts_with_block(first),
    }
}

/// Whether `mac` may hold an `.await` that has no probe, going by its name and its tokens.
fn may_suspend(mac: &Macro) -> bool {
    let name = mac.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
    ["select", "join", "await", "pending", "yield"].iter().any(|word| name.contains(word))
        || mentions(&mac.tokens, &["await"])
}

/// Whether `expr` never gives a value, going by its syntax alone.
pub(super) fn diverges(expr: &Expr) -> bool {
    let block = |block: &syn::Block| match block.stmts.last() {
        Some(Stmt::Expr(last, _)) => diverges(last),
        Some(Stmt::Macro(last)) => panics(&last.mac),
        _ => false,
    };
    match unparenthesized(expr) {
        Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => true,
        Expr::Macro(call) => panics(&call.mac),
        Expr::Block(inner) => inner.label.is_none() && block(&inner.block),
        Expr::Unsafe(inner) => block(&inner.block),
        _ => false,
    }
}
