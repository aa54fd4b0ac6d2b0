//! Choosing a type for each type parameter, from its bounds.
//!
//! A wrong choice costs little: the compiler refuses the call, and the function is listed with its message.

use super::Type;
use super::scope::{Meaning, Namespace, names};
use super::standard::{built, closure, integer, path_reference};
use super::template::mark;
use super::types::{Context, Types, generic_arguments, type_arguments};
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{GenericArgument, Item, PathArguments, TypeParamBound, WherePredicate};

impl Context {
    /// This context, with more parameters that are free to choose.
    pub fn with(&self, generics: &syn::Generics) -> Self {
        let mut context = self.clone();
        context.consts.extend(generics.const_params().map(|it| it.ident.to_string()));
        for parameter in generics.type_params() {
            context.bounds.insert(parameter.ident.to_string(), trait_paths(&parameter.bounds));
        }
        for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
            let WherePredicate::Type(predicate) = predicate else { continue };
            // A bound on `&T` is taken as one on `T`: a `Vec` iterates either way.
            let bounded = match &predicate.bounded_ty {
                syn::Type::Reference(reference) => &*reference.elem,
                other => other,
            };
            let name = bounded.to_token_stream().to_string().replace(' ', "");
            if context.bounds.contains_key(name.split("::").next().unwrap_or_default()) {
                context.bounds.entry(name).or_default().extend(trait_paths(&predicate.bounds));
            }
        }
        context
    }
}

pub(super) fn trait_paths(bounds: &Punctuated<TypeParamBound, syn::Token![+]>) -> Vec<syn::Path> {
    let path = |bound: &TypeParamBound| {
        if let TypeParamBound::Trait(it) = bound { Some(it.path.clone()) } else { None }
    };
    bounds.iter().filter_map(path).collect()
}

impl Types<'_> {
    /// A type for the parameter `name`: that of the first bound which calls for one, or else `i32`.
    pub fn satisfy(&mut self, name: &str, bounds: &[syn::Path], context: &Context) -> Option<Type> {
        let mut chosen =
            bounds.iter().filter_map(|bound| self.nested(|this| this.meet(name, bound, context)));
        chosen.next().or_else(|| Some(integer("i32")))
    }

    fn meet(&mut self, name: &str, bound: &syn::Path, context: &Context) -> Option<Type> {
        let trait_name = match self.scope.resolve(&context.module, &names(bound), Namespace::Types) {
            Meaning::Item(index) => return self.implementor(index),
            _ => names(bound).pop()?,
        };
        let bytes = || Type::Slice(Box::new(integer("u8"))).shared();
        let argument = type_arguments(bound).first().map(|it| (names_path(it), self.read(it, context)));
        Some(match (trait_name.as_str(), argument) {
            ("AsRef", Some((true, _))) => path_reference(),
            ("AsRef" | "Borrow", Some((_, Some(ty @ (Type::Str | Type::Slice(_)))))) => ty.shared(),
            ("Into", Some((_, Some(Type::String)))) | ("ToString", _) => Type::Str.shared(),
            ("Into" | "Borrow", Some((_, ty))) => ty?,
            ("RangeBounds", Some((_, ty))) => super::standard::named(&self.api, "Range", &[ty?])?,
            ("Read" | "BufRead", _) => bytes(),
            ("Write", _) if names(bound).contains(&"fmt".to_owned()) => Type::String,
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

    fn list_of(&mut self, name: &str, bound: &syn::Path, context: &Context) -> Option<Type> {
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

    fn closure(&mut self, bound: &syn::Path, context: &Context) -> Option<Type> {
        let PathArguments::Parenthesized(signature) = &bound.segments.last()?.arguments else { return None };
        // A reference must be spelled out, or the closure would take only one lifetime.
        let input = |input: &syn::NamedArg| match &input.ty {
            syn::Type::Reference(it) if it.mutability.is_some() => "&mut _".to_owned(),
            syn::Type::Reference(_) => "&_".to_owned(),
            _ => "_".to_owned(),
        };
        let output = match &signature.output {
            syn::ReturnType::Type(_, ty) => Some(self.read(ty, context)?),
            syn::ReturnType::Default => None,
        };
        Some(closure(signature.inputs.iter().map(input).collect(), output))
    }

    /// The first type that implements the crate's trait at `index` and can be named.
    fn implementor(&mut self, index: usize) -> Option<Type> {
        let scope = self.scope;
        scope.items.iter().find_map(|placed| {
            let Item::Impl(block @ syn::ItemImpl { trait_: Some((path, _)), .. }) = placed.item else {
                return None;
            };
            let implements =
                scope.resolve(&placed.module, &names(path), Namespace::Types) == Meaning::Item(index);
            let context =
                || Context { module: placed.module.clone(), ..Context::default() }.with(&block.generics);
            implements.then(|| self.read(&block.self_ty, &context()))?
        })
    }
}

fn names_path(ty: &syn::Type) -> bool {
    matches!(ty, syn::Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == "Path"))
}
