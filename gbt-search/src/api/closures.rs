//! Closures and function pointers. Each is an object, with a maker for each thing that it may compute.

use super::context::{Holding, SignatureContext};
use super::template::either;
use super::types::Types;
use super::{ApiObject, CallableKind, Type};

impl Types<'_> {
    pub fn function_object<'t>(
        &mut self,
        inputs: impl Iterator<Item = &'t syn::Type>,
        output: &syn::ReturnType,
        holding: Holding,
        context: &SignatureContext,
    ) -> Option<Type> {
        let inputs: Vec<Type> = inputs.map(|ty| self.read(ty, context)).collect::<Option<_>>()?;
        let output = match output {
            syn::ReturnType::Type(_, ty) => self.read(ty, context)?,
            syn::ReturnType::Default => Type::Tuple(Vec::new()),
        };
        // Without its lifetimes, a type stands for any that the callee has.
        let rust = |ty| self.api.rust(ty).replace("<'_>", "").replace("'_, ", "").replace("&'_ ", "&");
        let (written, returned) = (Vec::from_iter(inputs.iter().map(rust)), rust(&output));
        let signature = format!("({}) -> {returned}", written.join(", "));
        let path = match holding {
            Holding::Closure => either(&format!("Box<dyn Fn{signature} + Send + Sync>"), "_"),
            Holding::Pointer => format!("fn{signature}"),
        };
        let object = ApiObject { path, name: "function".into(), lacks_debug: true, ..ApiObject::default() };
        let (function, is_new) = self.intern(object);
        for (body, captured) in bodies(&inputs, (&output, &returned), holding).into_iter().filter(|_| is_new)
        {
            let parameter = |(index, ty): (usize, &String)| {
                let name = name_of(index);
                let is_used = body.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == name);
                let name = if is_used { name } else { "_".into() };
                // A reference must be spelled out, or the closure would take only one lifetime.
                if is_used || ty.starts_with('&') {
                    format!("{name}: {ty}")
                } else {
                    name + &either(&format!(": {ty}"), "")
                }
            };
            // Nothing else may say what the other side of a `Result` is.
            let body = if returned.contains("Result<") {
                format!("-> {} {{ {body} }}", returned.replace("std::result::", &either("std::result::", "")))
            } else {
                body.clone()
            };
            let closure =
                format!("|{}| {body}", Vec::from_iter(written.iter().enumerate().map(parameter)).join(", "));
            let template = match holding {
                Holding::Closure => format!("{}{closure}{}", either("Box::new(move ", ""), either(")", "")),
                Holding::Pointer => closure,
            };
            self.maker(
                CallableKind::Literal,
                "closure",
                template,
                Vec::from_iter(captured),
                function.clone(),
            );
        }
        Some(function)
    }
}

fn name_of(index: usize) -> String {
    ["x", "y", "z"].get(index).map_or(format!("x{index}"), |name| (*name).to_owned())
}

/// What a function of these `inputs` may compute, each with the type of the one value that it captures, if any.
fn bodies(
    inputs: &[Type],
    (output, returned): (&Type, &str),
    holding: Holding,
) -> Vec<(String, Option<Type>)> {
    let mut bodies = match output {
        _ if output.is_unit() => vec![("()".to_owned(), None)],
        Type::Bool => vec![("true".to_owned(), None), ("false".to_owned(), None)],
        _ => vec![
            (format!("$0{}", either(".clone()", "")), Some(output.clone())),
            ("Default::default()".to_owned(), None),
        ],
    };
    let value = |index: usize| {
        let references = std::iter::successors(Some(&inputs[index]), |ty| match ty {
            Type::Reference { to, .. } => Some(&**to),
            _ => None,
        });
        "*".repeat(references.count() - 1) + &name_of(index)
    };
    let is_number = |ty: &Type| matches!(ty, Type::Int(_) | Type::Float { .. });
    for (index, input) in inputs.iter().enumerate() {
        let (name, own, ty) = (name_of(index), value(index), input.peeled());
        let is_text = matches!(ty, Type::Str | Type::String);
        let mut add = |body: String, captured: Option<&Type>| bodies.push((body, captured.cloned()));
        match output {
            Type::Bool if is_number(ty) || *ty == Type::Char => {
                ["==", "!=", "<", ">"]
                    .into_iter()
                    .for_each(|operator| add(format!("{own} {operator} $0"), Some(ty)));
                add(
                    if *ty == Type::Char {
                        format!("{name}.is_alphabetic()")
                    } else {
                        format!("{own} > Default::default()")
                    },
                    None,
                );
            }
            Type::Bool if is_text => add(format!("{name}.contains($0)"), Some(&Type::Char)),
            Type::Int(int) if is_text || ty.is_list() => {
                add(
                    format!(
                        "{name}.len(){}",
                        if int.name == "usize" { String::new() } else { format!(" as {}", int.name) }
                    ),
                    None,
                );
            }
            Type::Int(_) if ty == output => add(format!("{name}.wrapping_add($0)"), Some(ty)),
            Type::String if is_text => add(format!("{name}.to_uppercase()"), None),
            _ if output.is_unit() && input.is_mutable() && ty.is_scalar() => {
                add(format!("{own} = $0"), Some(ty))
            }
            _ => {}
        }
        if ty == output && !output.is_unit() {
            add(
                if ty.is_scalar() || input == output { own.clone() } else { format!("{name}.clone()") },
                None,
            );
        }
        if let Some(earlier) = (0..index).find(|earlier| inputs[*earlier] == *input) {
            let (other, theirs) = (name_of(earlier), value(earlier));
            match output {
                Type::Bool => ["==", "<"]
                    .into_iter()
                    .for_each(|operator| add(format!("{other} {operator} {name}"), None)),
                Type::Int(_) if ty == output => add(format!("{other}.wrapping_add({own})"), None),
                _ if returned.contains("Ordering`") => add(format!("Ord::cmp(&{theirs}, &{own})"), None),
                _ => {}
            }
        }
    }
    bodies.retain(|(_, captured)| holding == Holding::Closure || captured.is_none());
    bodies
}
