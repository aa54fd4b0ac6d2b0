//! Assertions, from what the harness saw.

use super::names::Imports;
use crate::api::{Api, ObjectId, Type, Wrapping};
use gbt_model::generation::{Check, Part, Stated};

/// What an assertion is about.
pub(super) struct Asserted<'a> {
    pub expression: &'a str,
    /// The template that it was made from.
    pub template: &'a str,
    pub makes: &'a [(ObjectId, Wrapping)],
}

/// The assertion of `check`, unless there is nothing to say.
pub(super) fn write(
    api: &Api,
    imports: &mut Imports,
    subject: &Asserted<'_>,
    check: &Check,
) -> Option<String> {
    let whole = operand(subject.expression, subject.template);
    let (wrapping, variant) = match check.part {
        Part::Whole => (Wrapping::Bare, None),
        // Taking a variable apart would move it.
        _ if check.argument.is_some() => return None,
        Part::Ok => (Wrapping::Ok, Some("ok")),
        Part::Err => (Wrapping::Err, Some("err")),
        Part::Some => (Wrapping::Some, Some("some")),
        Part::None => return Some(format!("assert!({whole}.is_none());")),
    };
    let receiver = format!("{whole}{}", unwrapper(wrapping, check.unwraps));
    let value = if variant.is_none() { subject.expression } else { &receiver };
    let equal = |left: &str, right: &str| Some(format!("assert_eq!({left}, {right});"));
    match &check.seen {
        Stated::Literal(text) => match text.as_str() {
            "()" => variant.map(|variant| format!("assert!({whole}.is_{variant}());")),
            "true" => Some(format!("assert!({value});")),
            "false" => Some(format!("assert!(!{receiver});")),
            "[]" => Some(format!("assert!({receiver}.is_empty());")),
            _ => equal(value, &shorten_literal(text, imports)),
        },
        Stated::Length(length) => equal(&format!("{receiver}.len()"), &length.to_string()),
        Stated::Display(text) => equal(&format!("{receiver}.to_string()"), &format!("{text:?}")),
        Stated::Debug(text) if text == "NaN" => Some(format!("assert!({receiver}.is_nan());")),
        Stated::Debug(text) => {
            let made = subject.makes.iter().find(|(_, how)| *how == wrapping);
            match made.and_then(|(id, _)| as_variant(api, *id, text)) {
                Some(path) => equal(value, &format!("{}::{text}", imports.shorten(path))),
                None => equal(&format!("format!(\"{{:?}}\", {value})"), &format!("{text:?}")),
            }
        }
        Stated::Opaque => variant.map(|variant| format!("assert!({whole}.is_{variant}());")),
    }
}

/// The path of the enum, if `text` is one of its variants and is Rust as it stands.
fn as_variant<'a>(api: &'a Api, id: ObjectId, text: &str) -> Option<&'a str> {
    let (name, fields) = text.split_at(text.find(['(', ' ']).unwrap_or(text.len()));
    let numbers = fields.chars().all(|char| char.is_ascii_digit() || "(), -".contains(char));
    (numbers && api[id].variants.iter().any(|variant| variant == name)).then_some(&api[id].path)
}

/// A literal that starts with a type of std, with that type imported.
fn shorten_literal(text: &str, imports: &mut Imports) -> String {
    let known = ["std::time::Duration", "std::cmp::Ordering"];
    match known.into_iter().find_map(|path| Some((path, text.strip_prefix(path)?))) {
        Some((path, rest)) => imports.shorten(&crate::api::template::mark(path)) + rest,
        None => text.to_owned(),
    }
}

/// What takes a value out of its wrapping. `unwraps` says that both sides of a `Result` are `Debug`.
pub(super) fn unwrapper(wrapping: Wrapping, unwraps: bool) -> &'static str {
    match (wrapping, unwraps) {
        (Wrapping::Bare, _) => "",
        (Wrapping::Some, _) | (Wrapping::Ok, true) => ".unwrap()",
        (Wrapping::Err, true) => ".unwrap_err()",
        (Wrapping::Ok, false) => ".ok().unwrap()",
        (Wrapping::Err, false) => ".err().unwrap()",
    }
}

/// Whether an operator is outermost in `template`.
pub(super) fn is_operation(template: &str) -> bool {
    template.starts_with(['&', '-', '!']) || template.starts_with("$0 ") || template.starts_with("@0 ")
}

/// `expression`, so that a method can be called on it.
pub(super) fn operand(expression: &str, template: &str) -> String {
    if is_operation(template) { format!("({expression})") } else { expression.to_owned() }
}

/// The expression of a built value, so that it can be borrowed.
pub(super) fn parenthesized(expression: &str, ty: &Type) -> String {
    let loose =
        matches!(ty, Type::Built { template, .. } if template.contains(" + ") || template.contains(".."));
    if loose { format!("({expression})") } else { expression.to_owned() }
}
