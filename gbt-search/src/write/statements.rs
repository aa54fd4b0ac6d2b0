//! The statements of one test.

use super::assertion::Asserted;
use super::names::{self, Imports};
use super::{assertion, literal};
use crate::api::template::{self, Hole};
use crate::api::{Api, ObjectId, Type, Wrapping};
use crate::candidate::{Candidate, Instance, PlannedCall, Value};
use gbt_model::generation::{Check, Part, Stated};
use std::collections::BTreeSet;

/// An object whose expression is longer than this gets a variable.
const MAX_INLINE: usize = 48;

pub(super) struct Statements<'a> {
    api: &'a Api,
    imports: &'a mut Imports,
    checks: &'a [Check],
    lines: Vec<String>,
    variables: BTreeSet<String>,
    /// The number of the next call, as the harness counts them.
    next_call: u32,
    asserted: bool,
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
    /// The statements that make the calls of `candidate`, and assert `checks` if there are any to be had.
    pub fn write(
        api: &'a Api,
        imports: &'a mut Imports,
        candidate: &Candidate,
        checks: Option<&'a [Check]>,
    ) -> Vec<String> {
        // A variable of the same name would hide a function.
        let variables = candidate.all_calls().iter().map(|call| api[call.callable].label.clone()).collect();
        let (lines, seen) = (Vec::new(), checks.unwrap_or_default());
        let mut body = Self { api, imports, checks: seen, lines, variables, next_call: 0, asserted: false };
        candidate.calls.iter().for_each(|call| body.statement(call, None, false));
        if checks.is_some() && !body.asserted {
            body.lines.push(
                "// The result cannot be compared, so this shows only that the call does not panic.".into(),
            );
        }
        body.lines
    }

    /// A call whose result is asserted or dropped.
    fn statement(&mut self, call: &PlannedCall, receiver: Option<&str>, kept: bool) {
        let (expression, arguments, number) = self.call(call, receiver, kept);
        let callable = &self.api[call.callable];
        let checks = self.checks.iter().filter(|check| check.call == number);
        let result = checks.clone().find(|check| check.argument.is_none());
        let subject =
            Asserted { expression: &expression, template: &callable.template, makes: &callable.makes };
        let stated = result.and_then(|check| assertion::write(self.api, self.imports, &subject, check));
        self.asserted |= stated.is_some();
        let unit = result
            .is_none_or(|check| check.seen == Stated::Literal("()".into()) && check.part == Part::Whole);
        self.lines
            .push(stated.unwrap_or_else(|| format!("{}{expression};", if unit { "" } else { "let _ = " })));
        for check in checks {
            let Some(argument) = check.argument.and_then(|index| arguments.get(index as usize)) else {
                continue;
            };
            // `Debug` shows private state, which a test should pin only for want of anything else.
            if !(self.asserted && matches!(check.seen, Stated::Debug(_))) {
                let expression = argument.trim_start_matches("&mut ").trim_end_matches("[..]");
                let subject = Asserted { expression, template: "", makes: &[] };
                let stated = assertion::write(self.api, self.imports, &subject, check);
                self.asserted |= stated.is_some();
                self.lines.extend(stated);
            }
        }
    }

    /// The expression of a call, those of its arguments, and its number.
    fn call(&mut self, call: &PlannedCall, receiver: Option<&str>, kept: bool) -> (String, Vec<String>, u32) {
        let callable = &self.api[call.callable];
        let mut values = call.arguments.iter();
        let mut arguments = Vec::new();
        for (index, parameter) in callable.parameters.iter().enumerate() {
            let as_receiver = callable.template.contains(&format!("@{index}"));
            let context = ValueContext { name: &parameter.name, typed: parameter.generic, kept };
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
        self.next_call += 1;
        let expression =
            template::fill(&self.imports.shorten(&callable.template), |index, _| arguments[index].clone());
        (expression, arguments, self.next_call - 1)
    }

    /// A value that a method is called on, which borrows it as needed.
    fn receiver(&mut self, ty: &Type, value: &Value, context: ValueContext<'_>) -> String {
        let mutable = ty.is_mutable();
        match (ty.peeled(), value) {
            (Type::Object(id), Value::Object(instance)) => self.object(*id, instance, true, mutable),
            (Type::Str, _) => self.value(ty, value, context).trim_start_matches('&').to_owned(),
            (inner, _) => {
                let owned = self.value(inner, value, ValueContext { typed: true, ..context });
                if mutable { self.bind(context.name, true, &owned) } else { owned }
            }
        }
    }

    fn value(&mut self, ty: &Type, value: &Value, context: ValueContext<'_>) -> String {
        match (ty, value) {
            (Type::Reference { to, mutable, forever }, _) => self.reference(
                to,
                *mutable,
                value,
                ValueContext { kept: context.kept || *forever, ..context },
            ),
            (Type::Object(id), Value::Object(instance)) => self.object(*id, instance, false, false),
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
                // Only a generic type or a closure leaves the types of its parts open.
                let typed = context.typed && rust.contains(['<', '(']);
                template::fill(&self.imports.shorten(template), |index, hole| {
                    let context = ValueContext { typed: typed || hole == Hole::Receiver, ..context };
                    self.value(&parts[index], &items[index], context)
                })
            }
            _ => literal::scalar(ty, value, context.typed),
        }
    }

    fn reference(&mut self, to: &Type, mutable: bool, value: &Value, context: ValueContext<'_>) -> String {
        let sign = template::borrow(mutable);
        let whole = if context.typed && to.is_unsized() { "[..]" } else { "" };
        match (to, value) {
            (Type::Object(id), Value::Object(instance)) => {
                format!("{sign}{}", self.object(*id, instance, mutable || context.kept, mutable))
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
                format!("&{}", assertion::parenthesized(&self.value(to, value, context), to))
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

    /// The expression of an object, or the name of a variable that holds it.
    fn object(&mut self, id: ObjectId, instance: &Instance, named: bool, mutable: bool) -> String {
        let object = &self.api[id];
        let maker = &self.api[instance.maker.callable];
        let (made, _, number) = self.call(&instance.maker, None, object.borrows);
        let unwraps = self.checks.iter().all(|check| check.call != number || check.unwraps);
        let made = match maker.makes.iter().find(|(made, _)| *made == id).map(|(_, wrapping)| *wrapping) {
            Some(Wrapping::Bare) | None => made,
            Some(wrapping) => {
                assertion::operand(&made, &maker.template) + assertion::unwrapper(wrapping, unwraps)
            }
        };
        let plain = maker.function.is_none() && maker.parameters.is_empty();
        let inline = !named && made.len() <= MAX_INLINE && !assertion::is_operation(&maker.template);
        if instance.steps.is_empty() && !mutable && (plain && !named || inline) {
            return made;
        }
        let changes = |step: &PlannedCall| self.api[step.callable].changes_receiver();
        let name = self.bind(&object.name, mutable || instance.steps.iter().any(changes), &made);
        instance.steps.iter().for_each(|step| self.statement(step, Some(&name), object.borrows));
        name
    }

    fn bind(&mut self, hint: &str, mutable: bool, expression: &str) -> String {
        let name = names::unique(&names::of_variable(hint), &mut self.variables);
        self.lines.push(format!("let {}{name} = {expression};", if mutable { "mut " } else { "" }));
        name
    }
}
