//! What goes into a function and what comes out, as far as its signature tells.

use gbt_syntax::{
    Function, SourceFile, TypeParts, bound_names, formatter, has_attribute, is_metavariable, parameter_type,
    range_of,
};
use syn::{FnArg, Pat, ReturnType, Type};

/// The inputs and outputs of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Boundary {
    pub parameters: Vec<BoundaryParameter>,
    /// Its parameter of type `&mut Formatter`, whose output can be seen only through a stand-in.
    pub formatter: Option<String>,
    pub returns: CapturedResult,
}

/// A variable that a parameter binds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BoundaryParameter {
    pub name: String,
    pub passing: Passing,
}

/// How an argument is passed, and so what the caller can see of it afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// By value, or by a reference to plain data: the caller sees no change.
    Value,
    /// By a shared reference to something that may hold a cell.
    Shared,
    /// By `&mut`.
    Unique,
    /// In a way that lets the caller see changes which no probe may read: a `&mut` inside another type, a raw
    /// pointer, or the `self` of `drop`.
    Hidden,
}

/// How a function's result can be captured.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CapturedResult {
    /// By running the body in a closure.
    Value {
        /// The type's text, unless it cannot be written on a closure.
        annotation: Option<String>,
        /// Whether the result keeps a `&mut` argument borrowed.
        borrows: bool,
    },
    /// Not at all: the function never returns, would lose its caller's location, is `main`, whose output is
    /// whatever it prints, or has a signature that cannot be parsed.
    Uncaptured,
}

impl Boundary {
    pub fn of(file: &SourceFile, function: &Function) -> Self {
        let Some(signature) = &function.signature else {
            return Self { parameters: Vec::new(), formatter: None, returns: CapturedResult::Uncaptured };
        };
        let is_drop = signature.ident == "drop"
            && function.owner.as_ref().is_some_and(|owner| owner.trait_path.is_some());
        let mut parameters = Vec::new();
        for input in &signature.inputs {
            let (attrs, names, passing) = match input {
                FnArg::Receiver(receiver) if is_drop => {
                    (&receiver.attrs, vec!["self".to_owned()], Passing::Hidden)
                }
                FnArg::Receiver(receiver) => {
                    (&receiver.attrs, vec!["self".to_owned()], type_passing(&parameter_type(input)))
                }
                FnArg::Typed(typed) => {
                    (&typed.attrs, bindings(&typed.pat), typed_passing(&typed.pat, &typed.ty))
                }
            };
            if file.context.cfg.is_live(attrs) {
                parameters.extend(names.into_iter().map(|name| BoundaryParameter { name, passing }));
            }
        }
        let is_main = signature.ident == "main" && function.owner.is_none();
        let returns = match &signature.output {
            _ if is_main || has_attribute(&function.attrs, &["track_caller"]) => CapturedResult::Uncaptured,
            ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => CapturedResult::Uncaptured,
            ReturnType::Type(_, ty) => {
                let parts = TypeParts::of(ty);
                let annotation = (!parts.impl_trait).then(|| file.source.one_line(range_of(ty)));
                let unique = parameters.iter().any(|parameter| parameter.passing == Passing::Unique);
                // On one line, a comment in the type would swallow what follows.
                let annotation = annotation.filter(|text| !text.contains("//"));
                CapturedResult::Value { annotation, borrows: unique && parts.elided_lifetime }
            }
            ReturnType::Default => {
                CapturedResult::Value { annotation: Some("()".to_owned()), borrows: false }
            }
        };
        Self {
            parameters,
            formatter: signature.inputs.iter().find_map(formatter).map(ToString::to_string),
            returns,
        }
    }
}

fn typed_passing(pat: &Pat, ty: &Type) -> Passing {
    match (type_passing(ty), pat) {
        (passing, Pat::Ident(_)) => passing,
        (Passing::Unique | Passing::Hidden, _) => Passing::Hidden,
        _ => Passing::Value,
    }
}

fn type_passing(ty: &Type) -> Passing {
    match ty {
        Type::Reference(reference) if reference.mutability.is_some() => Passing::Unique,
        Type::Reference(reference) if is_plain(&reference.elem) => Passing::Value,
        Type::Reference(_) => Passing::Shared,
        _ if TypeParts::of(ty).writable => Passing::Hidden,
        _ => Passing::Value,
    }
}

/// Whether `ty` is text or numbers, which are often large and never hold a cell.
fn is_plain(ty: &Type) -> bool {
    const PLAIN: [&str; 12] =
        ["str", "String", "char", "u8", "u16", "u32", "u64", "usize", "i32", "i64", "f32", "f64"];
    match ty {
        Type::Slice(slice) => is_plain(&slice.elem),
        Type::Array(array) => is_plain(&array.elem),
        Type::Path(path) => PLAIN.iter().any(|name| path.path.is_ident(name)),
        _ => false,
    }
}

/// The variables that `pat` binds.
fn bindings(pat: &Pat) -> Vec<String> {
    bound_names(pat).into_iter().filter(|name| !is_metavariable(name)).map(ToString::to_string).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn boundary(text: &str) -> Boundary {
        let file = super::super::parse(text);
        Boundary::of(&file, &file.functions[0])
    }

    #[test]
    fn each_argument_is_classed_by_what_the_caller_sees_of_it() {
        let text = "fn f(a: u8, b: &[u8], c: &Cache, d: &mut u8, e: Option<&mut u8>, (f, _): (u8, u8)) {}";
        let passings: Vec<_> = boundary(text).parameters.iter().map(|parameter| parameter.passing).collect();
        use Passing::*;
        assert_eq!(passings, [Value, Value, Shared, Unique, Hidden, Value]);
    }

    #[test]
    fn a_value_that_is_being_dropped_is_never_read() {
        assert_eq!(
            boundary("impl Drop for S { fn drop(&mut self) {} }").parameters[0].passing,
            Passing::Hidden
        );
    }

    #[test]
    fn results_that_borrow_or_have_no_name_are_told_apart() {
        let value = |annotation: Option<&str>, borrows| CapturedResult::Value {
            annotation: annotation.map(Into::into),
            borrows,
        };
        assert_eq!(boundary("fn f(v: &mut [u8]) -> &u8 { &v[0] }").returns, value(Some("&u8"), true));
        assert_eq!(boundary("fn f(v: &[u8]) -> impl Copy { 1 }").returns, value(None, false));
        assert_eq!(boundary("fn f() -> ! { loop {} }").returns, CapturedResult::Uncaptured);
    }
}
