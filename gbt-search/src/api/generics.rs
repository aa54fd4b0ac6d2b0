//! Choosing a type for each type parameter, from its bounds.
//!
//! A wrong choice costs little: the compiler refuses the call, and the function is listed with its message.

use super::Type;
use super::context::SignatureContext;
use super::standard::{built, closure, integer, path_reference};
use super::template::mark;
use super::types::Types;
use gbt_program::syntax::{generic_arguments, last_name, segments, type_arguments};
use gbt_program::{Def, Namespace};
use syn::{GenericArgument, PathArguments};

impl Types<'_> {
    /// A type for the parameter `name`: that of the first bound which calls for one, or else `i32`.
    pub fn satisfy(&mut self, name: &str, bounds: &[syn::Path], context: &SignatureContext) -> Option<Type> {
        let mut chosen =
            bounds.iter().filter_map(|bound| self.nested(|this| this.meet(name, bound, context)));
        chosen.next().or_else(|| Some(integer("i32")))
    }

    fn meet(&mut self, name: &str, bound: &syn::Path, context: &SignatureContext) -> Option<Type> {
        let trait_name = match self.items.resolve(context.module, bound, Namespace::Type) {
            Some(own @ Def::Trait(..)) => return self.implementor(&own),
            _ => last_name(bound),
        };
        let bytes = || Type::Slice(Box::new(integer("u8"))).shared();
        let argument = type_arguments(bound).first().map(|ty| (names_path(ty), self.read(ty, context)));
        Some(match (trait_name.as_str(), argument) {
            ("AsRef", Some((true, _))) => path_reference(),
            ("AsRef" | "Borrow", Some((_, Some(ty @ (Type::Str | Type::Slice(_)))))) => ty.shared(),
            ("Into", Some((_, Some(Type::String)))) | ("ToString", _) => Type::Str.shared(),
            ("Into" | "Borrow", Some((_, ty))) => ty?,
            ("RangeBounds", Some((_, ty))) => super::standard::named(&self.api, "Range", &[ty?])?,
            ("Read" | "BufRead", _) => bytes(),
            ("Write", _) if segments(bound).contains(&"fmt".to_owned()) => Type::String,
            ("Write", _) => Type::Vec(Box::new(integer("u8"))),
            ("Hasher", _) => {
                let hasher = mark("std::collections::hash_map::DefaultHasher");
                built(&hasher, format!("{hasher}::new()"), Vec::new())
            }
            ("Float" | "Real", _) => Type::Float { single: false },
            ("IntoIterator", _) => self.list_of(name, bound, context)?,
            ("Iterator" | "DoubleEndedIterator" | "ExactSizeIterator", _) => {
                let list = self.list_of(name, bound, context)?;
                let rust = format!("std::vec::IntoIter<{}>", self.api.rust(list.item(0)?));
                built(rust, "@0.into_iter()", vec![list])
            }
            ("Fn" | "FnMut" | "FnOnce", _) => self.closure(bound, context)?,
            _ => return None,
        })
    }

    fn list_of(&mut self, name: &str, bound: &syn::Path, context: &SignatureContext) -> Option<Type> {
        let stated = generic_arguments(bound).into_iter().find_map(|argument| match argument {
            GenericArgument::AssocType(item) => Some(&item.ty),
            _ => None,
        });
        let item = match stated {
            Some(item) => self.read(item, context)?,
            None => {
                let name = format!("{name}::Item");
                self.satisfy(&name, context.bounds.get(&name).map_or(&[], Vec::as_slice), context)?
            }
        };
        Some(Type::Vec(Box::new(item)))
    }

    fn closure(&mut self, bound: &syn::Path, context: &SignatureContext) -> Option<Type> {
        let PathArguments::Parenthesized(signature) = &bound.segments.last()?.arguments else { return None };
        // A reference must be spelled out, or the closure would take only one lifetime.
        let input = |input: &syn::NamedArg| match &input.ty {
            syn::Type::Reference(reference) if reference.mutability.is_some() => "&mut _".to_owned(),
            syn::Type::Reference(_) => "&_".to_owned(),
            _ => "_".to_owned(),
        };
        let output = match &signature.output {
            syn::ReturnType::Type(_, ty) => Some(self.read(ty, context)?),
            syn::ReturnType::Default => None,
        };
        Some(closure(signature.inputs.iter().map(input).collect(), output))
    }

    /// The first type that implements one of the crate's traits and can be named.
    fn implementor(&mut self, of: &Def) -> Option<Type> {
        let items = self.items;
        items.impls().filter(|block| !block.is_test).find_map(|block| {
            let module = block.scope.module;
            items.resolve(module, block.implements.as_ref()?, Namespace::Type).filter(|def| def == of)?;
            self.read(&block.ty, &SignatureContext::new(module).with(&block.generics))
        })
    }
}

fn names_path(ty: &syn::Type) -> bool {
    matches!(ty, syn::Type::Path(path) if last_name(&path.path) == "Path")
}
