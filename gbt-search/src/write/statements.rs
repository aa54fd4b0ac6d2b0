//! The statements of one test.

use super::literal;
use super::names::{self, Imports};
use super::spot::{SpotForm, ValueSpot, form_of, parenthesized};
use crate::api::template::{self, Hole};
use crate::api::{Api, CallableKind, ObjectId, ObjectKind, Type};
use crate::candidate::{Instance, PlannedCall, Value};
use crate::claims::{Assertion, Sightings};
use gbt_model::generation::{Access, CheckRoot, Stated};
use std::collections::BTreeSet;

/// An object whose expression is longer than this gets a variable.
const MAX_INLINE: usize = 48;

pub(super) struct Statements<'a> {
    pub api: &'a Api,
    pub imports: &'a mut Imports,
    pub sightings: Sightings<'a>,
    /// `None` for an input that is only shown.
    claims: Option<&'a [Assertion]>,
    pub lines: Vec<String>,
    /// Whether they must run inside the executor.
    pub needs_runtime: bool,
    variables: BTreeSet<String>,
    /// The variable whose step is being written.
    owner: String,
    /// The calls, in the order in which the harness counts them.
    calls: Vec<&'a PlannedCall>,
    /// The variables that a value has borrowed, each with what is asserted of it once that value is gone.
    loans: Vec<(String, &'a Assertion)>,
}

/// Where a value is written.
#[derive(Clone, Copy)]
struct ValueContext<'a> {
    /// What to call a variable for it.
    name: &'a str,
    /// Whether nothing else tells its type.
    typed: bool,
    /// Whether what it refers to must outlive the statement.
    kept: bool,
}

impl<'a> Statements<'a> {
    /// The statements that make the calls of a candidate, and assert `claims`.
    pub fn write(
        sightings: Sightings<'a>,
        imports: &'a mut Imports,
        claims: Option<&'a [Assertion]>,
    ) -> Self {
        let Sightings { api, candidate, .. } = sightings;
        let calls = candidate.all_calls();
        // A variable of the same name would hide a function.
        let variables = calls.iter().map(|call| api[call.callable].label()).collect();
        let needs_runtime = calls.iter().any(|call| api[call.callable].needs_runtime);
        let mut body = Self {
            api,
            imports,
            sightings,
            claims,
            lines: Vec::new(),
            needs_runtime,
            variables,
            owner: String::new(),
            calls,
            loans: Vec::new(),
        };
        candidate.calls.iter().for_each(|call| body.statement(call, None, false));
        body.end_loans();
        body
    }

    /// Puts all that borrows in a block, and asserts on the buffers after it.
    fn end_loans(&mut self) {
        let loans = std::mem::take(&mut self.loans);
        if loans.is_empty() {
            return;
        }
        let declares =
            |line: &String| loans.iter().any(|(name, _)| line.starts_with(&format!("let mut {name} = ")));
        let (before, block): (Vec<_>, Vec<_>) = self.lines.drain(..).partition(declares);
        self.lines = [before, vec!["{".into()], block, vec!["}".into()]].concat();
        for (name, claim) in loans {
            let check = &self.sightings.checks[claim.head];
            let ty = self.sightings.root_type(check);
            let is_text = matches!(&check.seen, Stated::Literal(text, _) if text.starts_with('"'));
            let text =
                if is_text && ty.is_list() { format!("String::from_utf8_lossy(&{name})") } else { name };
            self.assertions(&ValueSpot { text, ty, form: SpotForm::Place }, 0, &[claim]);
        }
    }

    /// The claims about one value of `call`.
    fn claims_on(&self, call: &PlannedCall, root: CheckRoot) -> Vec<&'a Assertion> {
        let number = self.calls.iter().position(|known| std::ptr::eq(*known, call));
        let is_on = |claim: &&Assertion| {
            let check = &self.sightings.checks[claim.head];
            Some(check.call as usize) == number && check.root == root
        };
        self.claims.unwrap_or_default().iter().filter(is_on).collect()
    }

    /// A call whose result is asserted or dropped.
    fn statement(&mut self, call: &PlannedCall, receiver: Option<&str>, kept: bool) {
        let (callable, checks, claims) =
            (&self.api[call.callable], self.sightings.checks, self.claims_on(call, CheckRoot::Result));
        let paths = Vec::from_iter(claims.iter().map(|claim| &checks[claim.head].path));
        let is_bound = paths.len() > 1
            || paths.iter().copied().flatten().any(|access| self.variant_of(*access).is_some());
        let lends = callable.changes_receiver()
            && callable.parameters[0].ty.object().is_some_and(|id| self.api[id].borrows);
        let (text, arguments) =
            self.call(call, receiver, kept || lends || is_bound && self.may_borrow(&callable.result));
        let ty =
            claims.first().map_or(&callable.result, |claim| self.sightings.root_type(&checks[claim.head]));
        let mut spot = ValueSpot { text, ty, form: form_of(&template::for_test(&callable.template)) };
        let is_step = !std::ptr::eq(call, self.sightings.candidate.last());
        match claims[..] {
            [] => {
                let is_quiet = matches!(ty, Type::Reference { .. } | Type::Option(_)) || ty.is_plain();
                let is_bare = ty.is_unit()
                    || self.claims.is_none() && !is_step
                    || is_quiet
                        && !callable.must_use
                        && !spot.text.ends_with(">()")
                        && spot.form == SpotForm::Temporary;
                self.lines.push(format!("{}{};", if is_bare { "" } else { "let _ = " }, spot.text));
            }
            [claim]
                if is_step
                    && checks[claim.head].seen == Stated::Present
                    && *paths[0] == [Access::Ok]
                    && self.api.inside(ty, Access::Ok).is_plain() =>
            {
                let unwrapped = self.inside(&spot, Access::Ok).text;
                self.lines.push(unwrapped + ";");
            }
            _ => {
                // The variable holds what all the claims would unwrap.
                let ends = claims.iter().zip(&paths).map(|(claim, path)| {
                    path.len() - usize::from(checks[claim.head].seen == Stated::Present)
                });
                let is_shared = |at: &usize| {
                    matches!(paths[0][*at], Access::Ok | Access::Err | Access::Some)
                        && paths.iter().all(|path| path[*at] == paths[0][*at])
                };
                let mut taken = 0;
                for at in (0..ends.min().filter(|_| is_bound).unwrap_or(0)).take_while(is_shared) {
                    if !matches!(spot.ty, Type::Reference { .. }) && taken == at {
                        (spot, taken) = (self.inside(&spot, paths[0][at]), at + 1);
                    }
                }
                if is_bound {
                    let hint = self.hint(
                        spot.ty,
                        if paths[0][..taken].contains(&Access::Err) { "error" } else { "result" },
                    );
                    let form = if matches!(spot.ty, Type::Reference { .. }) {
                        SpotForm::Temporary
                    } else {
                        SpotForm::Place
                    };
                    spot = ValueSpot { text: self.bind(hint, false, &spot.text), form, ..spot };
                }
                self.assertions(&spot, taken, &claims);
            }
        }
        for (index, argument) in arguments.iter().enumerate() {
            let claims = self.claims_on(call, CheckRoot::After(index as u32));
            if let Some(first) = claims.first() {
                let text = argument
                    .trim_start_matches("&mut ")
                    .trim_start_matches('&')
                    .trim_end_matches("[..]")
                    .to_owned();
                self.assertions(
                    &ValueSpot {
                        text,
                        ty: self.sightings.root_type(&checks[first.head]),
                        form: SpotForm::Place,
                    },
                    0,
                    &claims,
                );
            }
        }
    }

    /// Whether a value of `ty` may hold a reference to the arguments that it was made from.
    fn may_borrow(&self, ty: &Type) -> bool {
        match ty {
            Type::Object(id) if !matches!(self.api[*id].kind, ObjectKind::Result(..)) => {
                self.api[*id].borrows
            }
            Type::Reference { .. } | Type::Unknown | Type::Built { .. } => true,
            _ => self.api.accesses(ty).into_iter().any(|access| self.may_borrow(self.api.inside(ty, access))),
        }
    }

    /// What to call a variable of type `ty`.
    pub(super) fn hint(&self, ty: &Type, otherwise: &'a str) -> &'a str {
        match ty.object() {
            Some(id) => &self.api[id].name,
            None if ty.peeled().is_list() => "items",
            None => otherwise,
        }
    }

    /// The expression of a call, and those of its arguments.
    fn call(&mut self, call: &PlannedCall, receiver: Option<&str>, kept: bool) -> (String, Vec<String>) {
        let callable = &self.api[call.callable];
        receiver.into_iter().for_each(|name| name.clone_into(&mut self.owner));
        let template = template::for_test(&callable.template).replace(template::OWNER, &self.owner);
        let (mut values, mut arguments) = (call.arguments.iter(), Vec::new());
        for (index, parameter) in callable.parameters.iter().enumerate() {
            let as_receiver = template.contains(&format!("@{index}"));
            let is_asserted = !self.claims_on(call, CheckRoot::After(index as u32)).is_empty();
            let context =
                ValueContext { name: &parameter.name, typed: parameter.generic, kept: kept || is_asserted };
            arguments.push(match receiver.filter(|_| index == 0) {
                Some(name) if as_receiver => name.to_owned(),
                Some(name) => format!("{}{name}", template::borrow(parameter.ty.is_mutable())),
                None => {
                    let value = values.next().expect("a call has its arguments");
                    if as_receiver {
                        self.receiver(&parameter.ty, value, context)
                    } else {
                        self.value(&parameter.ty, value, context)
                    }
                }
            });
        }
        let is_shorthand = |(index, _): &(usize, &String)| {
            callable.kind == CallableKind::Literal && callable.parameters[*index].name == arguments[*index]
        };
        let shorthands = arguments.iter().enumerate().filter(is_shorthand);
        let template = shorthands.fold(template, |template, (index, name)| {
            template.replace(&format!(" {name}: ${index}"), &format!(" ${index}"))
        });
        (template::fill(&self.imports.shorten(&template), |index, _| arguments[index].clone()), arguments)
    }

    /// A value that a method is called on, which borrows it as needed.
    fn receiver(&mut self, ty: &Type, value: &Value, context: ValueContext<'_>) -> String {
        let mutable = ty.is_mutable();
        match (ty.peeled(), value) {
            (Type::Object(id), Value::Object(instance)) => {
                // A builder's calls form a chain.
                let is_chained = *ty == Type::Object(*id) && self.api[instance.maker.callable].is_call();
                let room = if is_chained {
                    usize::MAX
                } else if context.kept {
                    0
                } else {
                    MAX_INLINE / 2
                };
                self.object(*id, instance, room, mutable)
            }
            (Type::Str, _) => self.value(ty, value, context).trim_start_matches('&').to_owned(),
            (inner, _) => {
                let owned = self.value(inner, value, ValueContext { typed: true, ..context });
                let is_loose = owned.starts_with('-') || parenthesized("", inner) == "()";
                match () {
                    () if mutable || context.kept => self.bind(context.name, mutable, &owned),
                    () if is_loose => format!("({owned})"),
                    () => owned,
                }
            }
        }
    }

    fn value(&mut self, ty: &Type, value: &Value, context: ValueContext<'_>) -> String {
        match (ty, value) {
            (Type::Reference { to, forever: true, .. }, Value::Object(_)) => {
                format!("Box::leak(Box::new({}))", self.value(to, value, context))
            }
            (Type::Reference { to, mutable, forever }, _) => self.reference(
                to,
                *mutable,
                value,
                ValueContext { kept: context.kept || *forever, ..context },
            ),
            (Type::Object(id), Value::Object(instance)) => self.object(*id, instance, MAX_INLINE, false),
            (_, Value::Text(text)) if text.is_empty() => "String::new()".into(),
            (_, Value::Text(text)) => {
                literal::repetition(text).unwrap_or_else(|| format!("{text:?}.to_string()"))
            }
            (Type::Slice(item) | Type::Vec(item), Value::Items(items))
                if items.is_empty() && context.typed =>
            {
                format!("Vec::<{}>::new()", self.imports.shorten(&self.api.rust(item)))
            }
            (Type::Slice(item) | Type::Vec(item), _) => {
                format!("vec!{}", self.brackets(item, value, context))
            }
            (Type::Array(item, _), _) => self.brackets(item, value, context),
            (Type::Option(item), Value::Items(items)) => match items.first() {
                Some(value) => format!("Some({})", self.value(item, value, context)),
                None if context.typed => format!("None::<{}>", self.imports.shorten(&self.api.rust(item))),
                None => "None".into(),
            },
            (Type::Tuple(parts), Value::Items(items)) => template::tuple(
                parts.iter().zip(items).map(|(ty, value)| self.value(ty, value, context)).collect(),
            ),
            (Type::Built { rust, template, parts }, Value::Items(items)) => {
                // Only a generic type leaves the types of its parts open.
                let context = ValueContext { typed: context.typed && rust.contains('<'), ..context };
                let template = self.imports.shorten(template);
                match (template.strip_suffix("from(@0)"), &items[..]) {
                    (Some(path), [Value::Items(none)]) if none.is_empty() => match context.typed {
                        true => format!("{}::new()", self.imports.shorten(rust).replacen('<', "::<", 1)),
                        false => format!("{path}new()"),
                    },
                    _ => template::fill(&template, |index, hole| match (&parts[index], hole) {
                        (Type::Vec(item), Hole::Receiver) => self.brackets(item, &items[index], context),
                        (part, _) => self.value(part, &items[index], context),
                    }),
                }
            }
            _ => literal::scalar(ty, value, context.typed),
        }
    }

    fn reference(&mut self, to: &Type, mutable: bool, value: &Value, context: ValueContext<'_>) -> String {
        let sign = template::borrow(mutable);
        let whole = if context.typed && to.is_unsized() { "[..]" } else { "" };
        match (to, value) {
            (Type::Object(id), Value::Object(instance)) => {
                format!(
                    "{sign}{}",
                    self.object(*id, instance, if context.kept { 0 } else { MAX_INLINE }, mutable)
                )
            }
            (Type::Str, Value::Text(text))
                if !mutable && (context.kept || literal::repetition(text).is_none()) =>
            {
                format!("{text:?}")
            }
            (Type::Slice(item), Value::Items(items))
                if !mutable && let Some(bytes) = literal::byte_string(item, items) =>
            {
                if context.typed {
                    format!("&{bytes}[..]")
                } else {
                    bytes
                }
            }
            (Type::Slice(item), Value::Items(items))
                if !(mutable || context.kept && !item.is_scalar() || context.typed && items.is_empty()) =>
            {
                format!("&{}{whole}", self.brackets(item, value, context))
            }
            _ if mutable || context.kept => {
                let empty = matches!(value, Value::Items(items) if items.is_empty());
                let owned = self.value(to, value, ValueContext { typed: context.typed || empty, ..context });
                format!("{sign}{}{whole}", self.bind(context.name, mutable, &owned))
            }
            (Type::Built { .. }, _) => {
                format!("&{}", parenthesized(&self.value(to, value, context), to))
            }
            _ => format!("&{}{whole}", self.value(to, value, context)),
        }
    }

    fn brackets(&mut self, item: &Type, value: &Value, context: ValueContext<'_>) -> String {
        match value {
            Value::Repeat(value, count) => format!("[{}; {count}]", self.value(item, value, context)),
            Value::Items(items) => {
                // One typed scalar settles the type of all.
                let typed = |index| ValueContext {
                    typed: context.typed && (index == 0 || !item.is_scalar()),
                    ..context
                };
                let items =
                    items.iter().enumerate().map(|(index, value)| self.value(item, value, typed(index)));
                format!("[{}]", items.collect::<Vec<_>>().join(", "))
            }
            _ => unreachable!("a list has items"),
        }
    }

    /// The expression of an object, if there is `room` for it, or else the name of a variable that holds it.
    fn object(&mut self, id: ObjectId, instance: &Instance, room: usize, mutable: bool) -> String {
        let (object, maker) = (&self.api[id], &self.api[instance.maker.callable]);
        let (text, arguments) = self.call(&instance.maker, None, object.borrows);
        for (index, argument) in (0..).zip(&arguments) {
            let claims = self.claims_on(&instance.maker, CheckRoot::After(index));
            self.loans.extend(
                claims.into_iter().map(|claim| (argument.trim_start_matches("&mut ").to_owned(), claim)),
            );
        }
        let mut made =
            ValueSpot { text, ty: &maker.result, form: form_of(&template::for_test(&maker.template)) };
        for &access in maker.way_to(id) {
            made = match access {
                Access::Item(_) => ValueSpot {
                    text: made.operand() + ".into_iter().next().unwrap()",
                    ty: self.api.inside(made.ty, access),
                    form: SpotForm::Temporary,
                },
                _ => ValueSpot { form: SpotForm::Temporary, ..self.inside(&made, access) },
            };
        }
        // A closure, a `Box<dyn _>` or an `Ok` takes its type from where it stands.
        let is_plain =
            maker.function.is_none() && (maker.parameters.is_empty() || object.kind != ObjectKind::Own);
        let fits = made.text.len() <= room && made.form != SpotForm::Operation
            || room >= MAX_INLINE
                && (is_plain || maker.kind == CallableKind::Literal && made.text.len() <= 2 * MAX_INLINE);
        if instance.steps.is_empty() && !mutable && fits {
            return made.text;
        }
        let changes = |step: &PlannedCall| self.api[step.callable].changes_receiver();
        let name = self.bind(&object.name, mutable || instance.steps.iter().any(changes), &made.text);
        instance.steps.iter().for_each(|step| self.statement(step, Some(&name), object.borrows));
        name
    }

    /// A name for a new variable.
    pub(super) fn variable(&mut self, hint: &str) -> String {
        names::unique(&names::of_variable(hint), &mut self.variables)
    }

    fn bind(&mut self, hint: &str, mutable: bool, expression: &str) -> String {
        let name = self.variable(hint);
        self.lines.push(format!("let {}{name} = {expression};", if mutable { "mut " } else { "" }));
        name
    }
}
