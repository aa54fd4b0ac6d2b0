//! The values that can replace a function's body, guessed from how its return type is written.

use gbt_syntax::{TypeParts, is_metavariable};
use quote::ToTokens;
use syn::{GenericArgument, PathArguments, ReturnType, Signature, Type, TypePath};

const DEFAULT: &str = "Default::default()";
const MOST: usize = 4;

pub(super) fn for_function(signature: &Signature, has_std: bool) -> Vec<String> {
    let ReturnType::Type(_, returned) = &signature.output else { return vec!["()".to_owned()] };
    // One function cannot return two types behind `impl Trait`.
    if TypeParts::of(returned).impl_trait {
        return Vec::new();
    }
    // `new` and `default` usually call each other, so that mutant would only overflow the stack.
    let constructs = signature.ident == "new" || signature.ident == "default";
    values(returned, has_std)
        .into_iter()
        .filter(|value| !(constructs && value == DEFAULT))
        .take(MOST)
        .collect()
}

fn values(of: &Type, has_std: bool) -> Vec<String> {
    match of {
        Type::Never(_) | Type::FnPtr(_) | Type::TraitObject(_) => Vec::new(),
        Type::Paren(paren) => values(&paren.elem, has_std),
        Type::Path(path) => named(path, has_std),
        Type::Tuple(tuple) => {
            let parts: Vec<_> = tuple.elems.iter().map(|element| values(element, has_std)).collect();
            let count = parts.iter().map(Vec::len).max().unwrap_or(1);
            let tuple = |at: usize| {
                let elements = parts.iter().map(|part| part.get(at).or(part.last()).map(String::as_str));
                let comma = if parts.len() == 1 { "," } else { "" };
                Some(format!("({}{comma})", elements.collect::<Option<Vec<_>>>()?.join(", ")))
            };
            (0..count).filter_map(tuple).collect()
        }
        Type::Array(array) if matches!(array.len, syn::Expr::Lit(_)) => {
            around("[", values(&array.elem, has_std), &format!("; {}]", array.len.to_token_stream()))
        }
        Type::Reference(reference) => match &*reference.elem {
            Type::Path(text) if text.path.is_ident("str") && reference.mutability.is_none() => {
                owned(&["\"\"", "\"xyzzy\""])
            }
            Type::Slice(_) => owned(&[if reference.mutability.is_some() { "&mut []" } else { "&[]" }]),
            referent if has_std => around("Box::leak(Box::new(", values(referent, has_std), "))"),
            _ => Vec::new(),
        },
        _ => owned(&[DEFAULT]),
    }
}

fn named(of: &TypePath, has_std: bool) -> Vec<String> {
    let segments = &of.path.segments;
    let plain = of.qself.is_none()
        && !segments.iter().any(|segment| is_metavariable(&segment.ident) || segment.ident == "crate");
    let Some(last) = segments.last().filter(|_| plain) else { return owned(&[DEFAULT]) };
    let argument = match &last.arguments {
        PathArguments::AngleBracketed(list) => list.args.iter().find_map(|argument| match argument {
            GenericArgument::Type(argument) => Some(argument),
            _ => None,
        }),
        _ => None,
    };
    let inner = || argument.map_or_else(|| owned(&[DEFAULT]), |argument| values(argument, has_std));
    let names: Vec<_> = segments.iter().map(|segment| segment.ident.to_string()).collect();
    let path = format!("{}{}", if of.path.leading_colon.is_some() { "::" } else { "" }, names.join("::"));
    match &*last.ident.to_string() {
        "bool" => owned(&["true", "false"]),
        "u8" | "u16" | "u32" | "u64" | "u128" | "usize" => owned(&["0", "1"]),
        "i8" | "i16" | "i32" | "i64" | "i128" | "isize" => owned(&["0", "1", "-1"]),
        "f32" | "f64" => owned(&["0.0", "1.0", "-1.0"]),
        "char" => owned(&["'x'"]),
        "String" => vec![format!("{path}::new()"), format!("{path}::from(\"xyzzy\")")],
        "Ordering" => around(&format!("{path}::"), owned(&["Less", "Equal", "Greater"]), ""),
        "Option" => [owned(&["None"]), around("Some(", inner(), ")")].concat(),
        // Aliases are named so too.
        name if name.ends_with("Result") => around("Ok(", inner(), ")"),
        "Cow" => owned(&[DEFAULT]),
        "Box" | "Rc" | "Arc" | "Cell" | "RefCell" | "Mutex" => around(&format!("{path}::new("), inner(), ")"),
        "Vec" | "VecDeque" | "BTreeSet" | "HashSet" => {
            [owned(&[DEFAULT]), around(&format!("{path}::from(["), inner(), "])")].concat()
        }
        "Poll" => around(&format!("{path}::Ready("), inner(), ")"),
        _ => owned(&[DEFAULT]),
    }
}

fn owned(values: &[&str]) -> Vec<String> {
    values.iter().map(|value| (*value).to_owned()).collect()
}

fn around(before: &str, values: Vec<String>, after: &str) -> Vec<String> {
    values.into_iter().map(|value| format!("{before}{value}{after}")).collect()
}
