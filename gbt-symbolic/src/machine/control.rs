//! Blocks, `let`, `if`, `match`, `?` and jumps.

use gbt_program::syntax::identifiers;
use gbt_syntax::{stmt_attributes, unparenthesized};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, Pat, Stmt};

use super::operators::{ends_in_literal, is_literal};
use super::places::Located;
use super::{Arrivals, Dead, JumpTarget, Live, Machine, PathState};
use crate::term::Term;
use crate::ty::Ty;
use crate::value::{Binding, Projection, SymValue};

/// The paths on which a condition holds, and those on which it does not.
pub(super) type Split = [Option<PathState>; 2];

impl Machine<'_> {
    pub(super) fn declare(&mut self, name: String, value: SymValue, is_mutable: bool) {
        if let SymValue::Unknown(unknown) = value {
            self.record.unknown_names.entry(unknown.id).or_insert_with(|| name.clone());
        }
        let binding = if is_mutable { Binding::Cell(self.allocate(value)) } else { Binding::Value(value) };
        self.frame_mut().variables.push((name, binding));
    }

    /// Runs `body`, and then ends the variables that it declared.
    pub(super) fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.frame().variables.len();
        let result = body(self);
        for (_, binding) in self.frame_mut().variables.split_off(outer) {
            if let Binding::Cell(cell) = binding {
                self.state.cells.remove(&cell);
            }
        }
        result
    }

    pub(super) fn block(&mut self, block: &syn::Block, expected: Option<&Ty>) -> Live {
        self.scoped(|machine| {
            let mut value = SymValue::unit();
            for (index, statement) in block.stmts.iter().enumerate() {
                let expected = expected.filter(|_| index + 1 == block.stmts.len());
                match machine.compiles(stmt_attributes(statement)) {
                    _ if let Stmt::Item(item) = statement => machine.local_item(item),
                    Some(true) => value = machine.statement(statement, expected)?,
                    Some(false) => {}
                    None => value = machine.uncertain_statement(statement)?,
                }
            }
            Ok(value)
        })
    }

    fn statement(&mut self, statement: &Stmt, expected: Option<&Ty>) -> Live {
        self.note_arrival(statement);
        let mark = self.next_id;
        match statement {
            Stmt::Local(local) => return self.local(local).map(|()| SymValue::unit()),
            Stmt::Expr(expr, None) => return self.eval_as(expr, expected),
            Stmt::Macro(call) if call.semi_token.is_none() => return self.macro_call(&call.mac),
            Stmt::Expr(expr, Some(_)) => drop(self.eval(expr)?),
            Stmt::Macro(call) => drop(self.macro_call(&call.mac)?),
            Stmt::Item(_) => {}
        }
        self.state.release(mark);
        Ok(SymValue::unit())
    }

    /// A statement under a `cfg` that a build script or a flag decides.
    fn uncertain_statement(&mut self, statement: &Stmt) -> Live {
        self.at(statement.span());
        let value = self.pass_over(statement, "a `cfg` whose value is not known".into(), true)?;
        if let (Stmt::Local(local), SymValue::Unknown(unknown)) = (statement, &value) {
            for name in
                identifiers(&local.pat).into_iter().filter(|name| !name.starts_with(char::is_uppercase))
            {
                let value = self.unknown(unknown.cause);
                self.declare(name, value, true);
            }
        }
        Ok(value)
    }

    fn local(&mut self, local: &syn::Local) -> Live<()> {
        let Some(init) = &local.init else {
            self.declare_unassigned(&local.pat);
            return Ok(());
        };
        let subject = match &local.pat {
            Pat::Type(typed) => {
                let ty = self.written_type(&typed.ty);
                self.eval_as(&init.expr, Some(&ty))?.into()
            }
            Pat::Ident(name) if name.by_ref.is_none() => self.eval(&init.expr)?.into(),
            _ => self.place(&init.expr, true)?,
        };
        let Some((_, otherwise)) = &init.diverge else { return self.bind(&local.pat, subject) };
        let (matches, bindings) = self.test(&local.pat, subject)?;
        let [yes, no] = self.fork(matches);
        self.note_fork(&local.pat, [&yes, &no]);
        self.run(no, |machine| machine.eval(otherwise));
        self.state = yes.ok_or(Dead)?;
        self.declare_all(bindings);
        Ok(())
    }

    fn declare_unassigned(&mut self, pattern: &Pat) {
        match pattern {
            Pat::Type(typed) => match (self.written_type(&typed.ty), &*typed.pat) {
                // A value of the declared type, which is never read, gives its type to what is assigned.
                (Ty::Int(ty), Pat::Ident(name)) => {
                    self.declare(name.ident.to_string(), self.int(0, ty), true)
                }
                _ => self.declare_unassigned(&typed.pat),
            },
            _ => identifiers(pattern).into_iter().for_each(|name| self.declare(name, SymValue::Absent, true)),
        }
    }

    pub(super) fn fork(&mut self, condition: Term) -> Split {
        [self.where_holds(condition), self.where_holds(self.terms.not(condition))]
    }

    /// Evaluates a condition, declaring the variables of its `let`s.
    pub(super) fn split(&mut self, condition: &Expr) -> Split {
        match unparenthesized(condition) {
            Expr::Binary(both) if matches!(both.op, BinOp::And(_)) && has_let(condition) => {
                let [first, failed] = self.split(&both.left);
                let [yes, no] = self.split_on(first, &both.right);
                [yes, self.joined([failed, no])]
            }
            Expr::Let(test) => {
                let tested = self.place(&test.expr, true).and_then(|subject| self.test(&test.pat, subject));
                let Ok((matches, bindings)) = tested else { return [None, None] };
                self.note_condition(condition, matches);
                self.declare_all(bindings);
                self.fork(matches)
            }
            _ => self.condition(condition).map_or([None, None], |holds| self.fork(holds)),
        }
    }

    fn split_on(&mut self, paths: Option<PathState>, condition: &Expr) -> Split {
        let Some(state) = paths else { return [None, None] };
        self.state = state;
        self.split(condition)
    }

    pub(super) fn if_else(&mut self, expr: &syn::ExprIf, expected: Option<&Ty>) -> Live {
        let (then, no) = self.scoped(|machine| {
            let [yes, no] = machine.split(&expr.cond);
            machine.note_fork(&*expr.cond, [&yes, &no]);
            (machine.run(yes, |machine| machine.block(&expr.then_branch, expected)), no)
        });
        let otherwise = self.run(no, |machine| match &expr.else_branch {
            Some((_, otherwise)) => machine.eval_as(otherwise, expected),
            None => Ok(SymValue::unit()),
        });
        let is_plain = ends_in_literal(&expr.then_branch)
            && expr.else_branch.iter().all(|(_, otherwise)| is_literal(otherwise));
        self.join_arms(then.into_iter().chain(otherwise).collect(), 2, is_plain)
    }

    /// Joins the arms that ran. One that did not may be what gives its type to a literal in another.
    fn join_arms(&mut self, arrivals: Arrivals, arms: usize, all_are_literals: bool) -> Live {
        let may_hide_type = arrivals.len() < arms && !all_are_literals && !self.in_library();
        let value = self.join(arrivals)?;
        if may_hide_type && matches!(value, SymValue::Int(_)) {
            self.escape_literals(&value);
        }
        Ok(value)
    }

    pub(super) fn match_arms(&mut self, expr: &syn::ExprMatch, expected: Option<&Ty>) -> Live {
        let subject = self.place(&expr.expr, true)?;
        let arms: Vec<&syn::Arm> =
            expr.arms.iter().filter(|arm| self.compiles(&arm.attrs) != Some(false)).collect();
        let (mut arrivals, mut remaining) = (Vec::new(), Some(std::mem::take(&mut self.state)));
        for (index, arm) in arms.iter().enumerate() {
            for (pattern, guard) in alternatives(&arm.pat) {
                let Some(state) = remaining.take() else { break };
                self.state = state;
                self.scoped(|machine| {
                    let is_last = index + 1 == arms.len() && guard.is_none();
                    let [yes, no] = machine.try_arm(arm, pattern, subject.clone(), is_last);
                    let [yes, refused] = match guard {
                        Some(guard) => machine.split_on(yes, guard),
                        None => [yes, None],
                    };
                    remaining = machine.joined([refused, no]);
                    machine.note_fork(&arm.pat, [&yes, &None]);
                    arrivals.extend(machine.run(yes, |machine| machine.eval_as(&arm.body, expected)));
                });
            }
        }
        self.join_arms(arrivals, arms.len(), arms.iter().all(|arm| is_literal(&arm.body)))
    }

    fn try_arm(&mut self, arm: &syn::Arm, pattern: &Pat, subject: Located, is_last: bool) -> Split {
        let Ok((mut matches, bindings)) = self.test(pattern, subject) else { return [None, None] };
        if self.compiles(&arm.attrs).is_none() {
            let cause = self.cause("a `cfg` whose value is not known".into());
            matches = self.terms.and(matches, self.either_way(cause));
        }
        self.declare_all(bindings);
        // The compiler has checked that the arms leave nothing out.
        self.fork(if is_last && matches != Term::FALSE { Term::TRUE } else { matches })
    }

    /// `matches!`
    pub(super) fn matches(&mut self, subject: &Expr, pattern: &Pat, guard: Option<&Expr>) -> Live {
        let subject = self.place(subject, false)?;
        self.scoped(|machine| {
            let (matches, bindings) = machine.test(pattern, subject)?;
            let Some(guard) = guard else { return Ok(SymValue::Bool(matches)) };
            machine.declare_all(bindings);
            machine.branch(matches, |machine| machine.eval(guard), |_| Ok(SymValue::Bool(Term::FALSE)))
        })
    }

    pub(super) fn question_mark(&mut self, value: SymValue, token: &impl Spanned) -> Live {
        let (goes_on, good) = match &value {
            SymValue::Adt(adt) if adt.id == self.std_adt("Result") => (self.has_variant(adt, 0), 0),
            SymValue::Adt(adt) if adt.id == self.std_adt("Option") => (self.has_variant(adt, 1), 1),
            _ => {
                let cause = self.cause_among([&value], || "`?` on this type".into());
                self.hand_over(&value, cause);
                let (goes_on, result) = (self.either_way(cause), self.unknown(cause));
                return self.leave_unless(goes_on, token, |_| Ok(result)).map(|()| self.unknown(cause));
            }
        };
        self.leave_unless(goes_on, token, |machine| {
            if good == 1 {
                return Ok(machine.std_value("Option", "None", Vec::new()));
            }
            let mut error = machine.part(&value, Projection::Field { variant: 1, index: 0 });
            match machine.frame().return_type.clone() {
                Some(Ty::Adt(_, arguments)) if matches!(arguments.get(1), None | Some(Ty::Param(_))) => {}
                Some(Ty::Adt(_, arguments)) => error = machine.convert(error, &arguments[1])?,
                Some(_) => error = machine.unknown_call("From::from", vec![error])?,
                None => {}
            }
            Ok(machine.std_value("Result", "Err", vec![error]))
        })?;
        Ok(self.part(&value, Projection::Field { variant: good, index: 0 }))
    }

    pub(super) fn leave_unless(
        &mut self,
        goes_on: Term,
        token: &impl Spanned,
        result: impl FnOnce(&mut Self) -> Live,
    ) -> Live<()> {
        let [yes, no] = self.fork(goes_on);
        self.note_fork(token, [&yes, &no]);
        let returning = self.run(no, result);
        self.frame_mut().returns.extend(returning);
        self.state = yes.ok_or(Dead)?;
        Ok(())
    }

    pub(super) fn return_expr(&mut self, value: Option<&Expr>) -> Live {
        let expected = self.frame().return_type.clone();
        let value =
            value.map_or_else(|| Ok(SymValue::unit()), |value| self.eval_as(value, expected.as_ref()))?;
        let state = std::mem::take(&mut self.state);
        self.frame_mut().returns.push((state, value));
        Err(Dead)
    }

    pub(super) fn jump(
        &mut self,
        label: Option<&syn::Lifetime>,
        value: Option<&Expr>,
        continues: bool,
    ) -> Live {
        let value = value.map_or_else(|| Ok(SymValue::unit()), |value| self.eval(value))?;
        let (state, label) = (std::mem::take(&mut self.state), label.map(|label| label.ident.to_string()));
        let mut targets = self.frame_mut().targets.iter_mut().rev();
        if let Some(target) =
            targets.find(|target| if label.is_some() { target.label == label } else { target.is_loop })
        {
            (if continues { &mut target.continues } else { &mut target.breaks }).push((state, value));
        }
        Err(Dead)
    }

    pub(super) fn labelled_block(&mut self, expr: &syn::ExprBlock, expected: Option<&Ty>) -> Live {
        if expr.label.is_none() {
            return self.block(&expr.block, expected);
        }
        self.breakable(expr.label.as_ref(), false, |machine| machine.block(&expr.block, expected))
    }

    /// Runs `body`, and joins the paths that break out of it with those that come to its end.
    pub(super) fn breakable(
        &mut self,
        label: Option<&syn::Label>,
        is_loop: bool,
        body: impl FnOnce(&mut Self) -> Live,
    ) -> Live {
        let (mark, label) = (self.next_id, label.map(|label| label.name.ident.to_string()));
        self.frame_mut().targets.push(JumpTarget { label, is_loop, ..JumpTarget::default() });
        let end = self.run_here(body);
        let mut arrivals = self.frame_mut().targets.pop().expect("it was pushed above").breaks;
        arrivals.iter_mut().for_each(|(state, _)| state.release(mark));
        arrivals.extend(end);
        self.join(arrivals)
    }
}

fn has_let(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => has_let(&both.left) || has_let(&both.right),
        _ => matches!(condition, Expr::Let(_)),
    }
}

/// An arm's pattern and guard. A guard is tried again for each alternative that binds its variables anew.
fn alternatives(pattern: &Pat) -> Vec<(&Pat, Option<&Expr>)> {
    let Pat::Guard(guarded) = pattern else { return vec![(pattern, None)] };
    match &*guarded.pat {
        Pat::Or(or) if !identifiers(or).is_disjoint(&identifiers(&guarded.guard)) => {
            or.cases.iter().map(|case| (case, Some(&*guarded.guard))).collect()
        }
        pattern => vec![(pattern, Some(&*guarded.guard))],
    }
}
