//! What calls do: those of channels, locks and threads, those of the program's functions, and all others.

use super::program::{Holder, Setting, ThreadBody};
use super::values::{Held, Holdings, ValuePart};
use super::walk::{VIEW, ValueWalker};
use crate::messages::names::KnownItem;
use gbt_model::messages::{Op, Place};
use gbt_syntax::body::{OpenedMacro, SelectionArm};
use gbt_syntax::expr_range;
use syn::{Expr, ExprCall, ExprClosure, ExprMethodCall};

impl ValueWalker<'_, '_> {
    fn place_of(&self, name: &syn::Ident) -> Place {
        self.place(name.span().byte_range().start)
    }

    /// Notes a site, and returns what it may receive.
    fn site(&mut self, at: Place, op: Op, channels: &[Option<Place>]) -> Holdings {
        self.flow().add(at.clone(), op);
        let (known, bodies) = self.program.found.sites.entry((at, op)).or_default();
        known.extend(channels.iter().flatten().cloned());
        bodies.insert(self.setting.body);
        channels.iter().flatten().map(|at| self.program.load(&Holder::Payload(at.clone()))).collect()
    }

    fn send(&mut self, at: Place, op: Op, channels: &[Option<Place>], message: &Holdings) {
        self.site(at, op, channels);
        for channel in channels.iter().flatten() {
            self.program.store(Holder::Payload(channel.clone()), message.clone());
        }
    }

    pub fn for_loop(&mut self, repeat: &syn::ExprForLoop) {
        let source = self.expr(&repeat.expr);
        self.looped(|walker| {
            let channels = source.channels(false, false);
            let mut item = source.without_own_ends().part(ValuePart::Element);
            if !channels.is_empty() {
                item.absorb(walker.site(walker.place(expr_range(&repeat.expr).start), Op::Recv, &channels));
            }
            walker.bind(&repeat.pat, item);
            walker.block(&repeat.body);
        });
    }

    /// A closure that may run any number of times, on the current thread, with `argument`.
    pub fn closure(&mut self, closure: &ExprClosure, argument: &Holdings) -> Holdings {
        self.looped(|walker| walker.closure_body(closure, argument))
    }

    fn closure_body(&mut self, closure: &ExprClosure, argument: &Holdings) -> Holdings {
        closure.inputs.iter().for_each(|input| self.bind(input, argument.clone()));
        self.expr(&closure.body)
    }

    fn spawn(&mut self, at: Place, work: Option<&Expr>) -> Holdings {
        let bodies = &mut self.program.found.bodies;
        let spawn = Some((at.clone(), self.setting.clone()));
        bodies.push(ThreadBody { function: self.index, spawn, ..ThreadBody::default() });
        let inside = Setting { body: bodies.len() - 1, loops: Vec::new() };
        self.flow().add(at, Op::Spawn);
        let outside = std::mem::replace(&mut self.setting, inside);
        self.flow().root = work.and_then(|work| self.first_frame(work));
        let result = match work {
            Some(Expr::Closure(closure)) => self.closure_body(closure, &Holdings::default()),
            Some(Expr::Path(function)) => self.invoke(&self.callees(&function.path), &[]),
            other => other.map(|work| self.expr(work)).unwrap_or_default(),
        };
        self.setting = outside;
        result
    }

    /// The output of `future`, which is awaited at `offset`. For the receiver of a oneshot channel that is a site.
    pub fn awaited(&mut self, future: &Expr, offset: usize) -> Holdings {
        let value = self.expr(future);
        let mut channels = value.channels(false, false);
        channels.retain(|channel| {
            channel.as_ref().is_some_and(|at| self.program.of_tokio.get(at) == Some(&true))
        });
        // What a call gives is more likely an `async fn` that returns a receiver.
        if channels.is_empty() || matches!(future, Expr::Call(_) | Expr::MethodCall(_)) {
            return value;
        }
        self.site(self.place(offset), Op::Recv, &channels)
    }

    fn callees(&self, path: &syn::Path) -> Vec<usize> {
        let mut names = path.segments.iter().rev().map(|segment| self.type_name(&segment.ident));
        let (name, owner) = (names.next().unwrap_or_default(), names.next().filter(|name| is_type(name)));
        let all = self.program.named(&name, |other| other == owner.as_deref());
        // Of several functions with one name, that of the caller's module is meant.
        let module = |function: usize| &self.program.functions[function].0.module;
        let near: Vec<_> =
            all.iter().copied().filter(|function| module(*function) == module(self.index)).collect();
        if near.is_empty() || path.segments.len() > 1 { all } else { near }
    }

    fn invoke(&mut self, functions: &[usize], arguments: &[Holdings]) -> Holdings {
        for function in functions {
            self.program.found.bodies[*function].callers.push(self.setting.clone());
            for (position, argument) in arguments.iter().enumerate() {
                self.program.store(Holder::Parameter(*function, position), argument.clone());
            }
        }
        functions.iter().map(|function| self.program.load(&Holder::Result(*function))).collect()
    }

    pub fn call(&mut self, call: &ExprCall) -> Holdings {
        let Expr::Path(syn::ExprPath { path, .. }) = &*call.func else {
            return [&*call.func].into_iter().chain(&call.args).map(|operand| self.expr(operand)).collect();
        };
        let at = self.place(expr_range(&call.func).start);
        let own = match (self.scope.resolve(path), call.args.first()) {
            (Some(KnownItem::Spawn | KnownItem::Task { .. }), work) => return self.spawn(at, work),
            (Some(KnownItem::Scope), Some(closure @ Expr::Closure(work))) => {
                let frame = self.first_frame(closure);
                self.flow().once.extend(frame);
                return self.closure_body(work, &Holdings::of(Held::Spawner));
            }
            (Some(KnownItem::Delay(_)), Some(limit)) if call.args.len() == 2 => {
                self.expr(limit);
                return self.awaited(&call.args[1], expr_range(&call.args[1]).start);
            }
            (Some(KnownItem::Channel { bounded, is_tokio, is_oneshot }), _) => {
                self.program.of_tokio.extend(is_tokio.then(|| (at.clone(), is_oneshot)));
                self.program.found.channels.insert(at.clone(), (bounded, self.setting.clone()));
                Holdings::tuple([true, false].map(|sends| Holdings::end(Some(at.clone()), sends)))
            }
            (Some(KnownItem::Timer), _) => Holdings::of(Held::Timer),
            (Some(KnownItem::Mutex), _) => Holdings::of(Held::Mutex),
            (Some(KnownItem::Spawner), _) => Holdings::of(Held::Spawner),
            // A variable that holds a closure stands for the closure's result.
            _ => self.expr(&call.func),
        };
        let arguments: Vec<_> = call.args.iter().map(|argument| self.expr(argument)).collect();
        let (name, callees) =
            (path.segments.last().map(|last| self.type_name(&last.ident)), self.callees(path));
        match name {
            _ if own == Holdings::default() && !callees.is_empty() => self.invoke(&callees, &arguments),
            Some(name) if is_type(&name) && !matches!(&*name, "Some" | "Ok") => {
                for (index, argument) in arguments.into_iter().enumerate() {
                    self.program.store(Holder::Field(index.to_string(), name.clone()), argument);
                }
                Holdings::of(Held::Type(name))
            }
            // `Arc::new`, `Some`, `mem::take` and the like give back what they are given.
            _ => own.and(arguments.into_iter().collect()),
        }
    }

    pub fn method_call(&mut self, call: &ExprMethodCall) -> Holdings {
        let receiver = self.expr(&call.receiver);
        let (name, at) = (call.method.to_string(), self.place_of(&call.method));
        if receiver.has(&Held::Spawner) && name.starts_with("spawn") {
            return self.spawn(at, call.args.last());
        }
        let item = receiver.clone().part(ValuePart::Element);
        let argument = |argument: &Expr| match argument {
            Expr::Closure(closure) => self.closure(closure, &item),
            other => self.expr(other),
        };
        let arguments: Vec<_> = call.args.iter().map(argument).collect();
        if let Some(value) = self.operation(&name, at, &receiver, &arguments) {
            return value;
        }
        let callees = self.program.named(&name, |owner| receiver.types().any(|ty| Some(ty) == owner));
        if !callees.is_empty() {
            return self.invoke(&callees, &[&[receiver], &arguments[..]].concat());
        }
        let given: Holdings = arguments.into_iter().collect();
        match name.as_str() {
            "push" | "push_back" | "push_front" | "insert" | "or_insert" => {
                self.assign(&call.receiver, given.inside(ValuePart::Element));
                receiver
            }
            "set" | "replace" | "extend" | "get_or_init" | "get_or_insert" | "get_or_insert_with" => {
                self.assign(&call.receiver, given.clone());
                receiver.and(given)
            }
            "map" | "filter_map" => given.inside(ValuePart::Element),
            "and_then" | "flat_map" => given,
            "zip" | "chain" | "unwrap_or" | "unwrap_or_else" | "or" => receiver.and(given),
            "unzip" => receiver.unzipped(),
            "next" | "pop" | "pop_front" | "pop_back" | "remove" | "swap_remove" | "get" | "get_mut"
            | "first" | "last" | "find" => item,
            _ => receiver,
        }
    }

    /// The result of the method `name`, if it is an operation of a channel or a mutex.
    fn operation(
        &mut self,
        name: &str,
        at: Place,
        receiver: &Holdings,
        arguments: &[Holdings],
    ) -> Option<Holdings> {
        let (op, iterates) = match (name, arguments.len()) {
            ("subscribe", 0) if !receiver.channels(true, true).is_empty() => {
                return Some(
                    receiver
                        .channels(true, true)
                        .into_iter()
                        .map(|channel| Holdings::end(channel, false))
                        .collect(),
                );
            }
            // Neither a permit nor the value of a `watch` is an end.
            ("reserve" | "try_reserve" | "reserve_owned" | "try_reserve_owned" | "borrow_and_update", 0) => {
                return Some(Holdings::default());
            }
            ("borrow", 0)
                if receiver
                    .channels(false, false)
                    .iter()
                    .flatten()
                    .any(|at| self.program.of_tokio.contains_key(at)) =>
            {
                return Some(Holdings::default());
            }
            ("send" | "blocking_send" | "send_replace" | "send_modify" | "send_if_modified", 1) => {
                (Op::Send, false)
            }
            ("try_send", 1) => (Op::TrySend, false),
            ("send_timeout" | "send_deadline", 2) => (Op::SendTimeout, false),
            ("recv" | "blocking_recv" | "changed", 0) | ("poll_recv" | "wait_for", 1) | ("recv_many", 2) => {
                (Op::Recv, false)
            }
            ("try_recv", 0) => (Op::TryRecv, false),
            ("recv_timeout" | "recv_deadline", 1) => (Op::RecvTimeout, false),
            ("iter" | "into_iter", 0) => (Op::Recv, true),
            ("try_iter", 0) => (Op::TryRecv, true),
            ("lock", 0) => (Op::Lock, false),
            ("try_lock", 0) => (Op::TryLock, false),
            _ => return None,
        };
        if op.locks() {
            return receiver.has(&Held::Mutex).then(|| self.site(at, op, &[]).and(receiver.clone()));
        }
        let channels =
            Some(receiver.channels(op.sends(), !iterates)).filter(|channels| !channels.is_empty())?;
        if op.sends() {
            self.send(at, op, &channels, &arguments[0]);
            return Some(Holdings::default());
        }
        let message = self.site(at, op, &channels);
        Some(if iterates { message.inside(ValuePart::Element) } else { message })
    }

    pub fn macro_call(&mut self, call: &syn::Macro) -> Holdings {
        let Some(name) = call.path.segments.last().map(|last| &last.ident) else {
            return Holdings::default();
        };
        match VIEW.open(self.scope.file, call) {
            Some(OpenedMacro::Selection(arms)) if arms.iter().all(|arm| arm.kind.is_none()) => {
                self.select_futures(&arms)
            }
            Some(OpenedMacro::Selection(arms)) => self.select(self.place_of(name), &arms),
            Some(OpenedMacro::Arguments(arguments)) => {
                let values: Holdings = arguments.exprs.iter().map(|argument| self.expr(argument)).collect();
                if name == "vec" { values.inside(ValuePart::Element) } else { Holdings::default() }
            }
            None => Holdings::default(),
        }
    }

    /// Tokio's `select!`, whose futures have sites of their own.
    fn select_futures(&mut self, arms: &[SelectionArm]) -> Holdings {
        self.branches(arms, |walker, arm| {
            for (future, pattern) in arm.arguments.iter().zip(&arm.result) {
                let output = walker.awaited(future, expr_range(future).start);
                walker.bind(pattern, output);
            }
            walker.expr(&arm.body)
        })
    }

    /// Every arm of crossbeam's `select!` has the macro's line as its site, as it has when it runs.
    fn select(&mut self, at: Place, arms: &[SelectionArm]) -> Holdings {
        let default = arms.iter().find(|arm| arm.is("default"));
        let arguments: Vec<Vec<_>> = arms
            .iter()
            .map(|arm| arm.arguments.iter().map(|argument| self.expr(argument)).collect())
            .collect();
        let has_timer = arguments.iter().flatten().any(|end| end.has(&Held::Timer));
        let (send, receive) = match default.map(|arm| arm.arguments.len()) {
            None if !has_timer => (Op::Send, Op::Recv),
            Some(0) => (Op::TrySend, Op::TryRecv),
            _ => (Op::SendTimeout, Op::RecvTimeout),
        };
        self.branches(arms.iter().zip(arguments), |walker, (arm, arguments)| {
            let channels =
                arguments.first().map(|end| end.channels(arm.is("send"), true)).unwrap_or_default();
            match (&arguments[..], &arm.result) {
                _ if channels.is_empty() => {}
                ([_, message], _) => walker.send(at.clone(), send, &channels, message),
                (_, Some(result)) => {
                    let message = walker.site(at.clone(), receive, &channels);
                    walker.bind(result, message);
                }
                _ => {}
            }
            walker.expr(&arm.body)
        })
    }
}

fn is_type(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}
