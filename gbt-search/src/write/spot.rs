//! Expressions for values, and what may be written around each.

use crate::api::Type;

/// An expression for some value.
#[derive(Clone)]
pub(super) struct ValueSpot<'a> {
    pub text: String,
    pub ty: &'a Type,
    pub form: SpotForm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SpotForm {
    /// It gives a new value, which can be taken apart.
    Temporary,
    /// The same, with an operator outermost.
    Operation,
    /// A variable, a field or an item.
    Place,
    /// It gives a reference to the value.
    Borrowed,
}

impl ValueSpot<'_> {
    /// Its text, so that a method can be called on it.
    pub fn operand(&self) -> String {
        if self.form == SpotForm::Operation { format!("({})", self.text) } else { self.text.clone() }
    }

    pub fn value(&self) -> String {
        if self.form == SpotForm::Borrowed { format!("*{}", self.text) } else { self.text.clone() }
    }

    pub fn reference(&self) -> String {
        if self.form == SpotForm::Borrowed
            || matches!(self.ty, Type::Reference { .. }) && self.form != SpotForm::Place
        {
            self.text.clone()
        } else {
            format!("&{}", self.operand())
        }
    }
}

/// The form of what a test's `template` gives.
pub(super) fn form_of(template: &str) -> SpotForm {
    let is_operation =
        template.starts_with(['&', '-', '!']) || template.starts_with("$0 ") || template.starts_with("@0 ");
    if is_operation { SpotForm::Operation } else { SpotForm::Temporary }
}

/// The expression of a built value, so that it can be borrowed.
pub(super) fn parenthesized(expression: &str, ty: &Type) -> String {
    let loose =
        matches!(ty, Type::Built { template, .. } if template.contains(" + ") || template.contains(".."));
    if loose { format!("({expression})") } else { expression.to_owned() }
}
