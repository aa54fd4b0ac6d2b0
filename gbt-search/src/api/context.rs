//! A signature in its place, and what the generic names in it stand for.

use super::Type;
use gbt_program::syntax::generic_arguments;
use gbt_program::{Exposure, ModuleId};
use gbt_syntax::{Function, SourceFile};
use quote::ToTokens;
use std::collections::BTreeMap;
use syn::punctuated::Punctuated;
use syn::{GenericArgument, Signature, TypeParamBound, WherePredicate};

/// What the names in a signature stand for.
#[derive(Clone)]
pub(super) struct SignatureContext {
    pub module: ModuleId,
    /// `Self`, and the parameters of an alias or a struct.
    pub fixed: BTreeMap<String, Type>,
    /// The bounds of each type parameter that is free to choose, and of associated types such as `I::Item`.
    pub bounds: BTreeMap<String, Vec<syn::Path>>,
    pub consts: Vec<String>,
    /// The associated types of the `impl`.
    pub associated: BTreeMap<String, syn::Type>,
    /// Which type to take, where a bound has several.
    pub choice: usize,
    /// Whether a type that cannot be made is [`Type::Unknown`], as in a result.
    pub is_lenient: bool,
}

impl SignatureContext {
    pub fn new(module: ModuleId) -> Self {
        let (fixed, bounds, consts, associated) = Default::default();
        Self { module, fixed, bounds, consts, associated, choice: 0, is_lenient: false }
    }

    /// A context in `module` that reads as this one does.
    pub fn moved_to(&self, module: ModuleId) -> Self {
        Self { choice: self.choice, is_lenient: self.is_lenient, ..Self::new(module) }
    }

    pub fn lenient(&self) -> Self {
        Self { is_lenient: true, ..self.clone() }
    }

    /// This context, with more parameters that are free to choose.
    pub fn with(&self, generics: &syn::Generics) -> Self {
        let mut context = self.clone();
        context.consts.extend(generics.const_params().map(|parameter| parameter.ident.to_string()));
        for parameter in generics.type_params() {
            context.fixed.remove(&parameter.ident.to_string());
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
        if let TypeParamBound::Trait(named) = bound { Some(named.path.clone()) } else { None }
    };
    bounds.iter().filter_map(path).collect()
}

/// How a callee holds a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holding {
    Closure,
    /// As `fn(…)`, which can capture nothing.
    Pointer,
}

/// A function, and what stands around it.
pub(super) struct Member<'a> {
    pub signature: &'a Signature,
    /// It as its file has it.
    pub function: Option<(&'a Function, &'a SourceFile)>,
    pub context: SignatureContext,
    /// The last name of its type, if it has one.
    pub owner: Option<String>,
    pub module: ModuleId,
    pub exposure: Exposure,
}

/// The type after the `=` among the arguments of `bound`.
pub(super) fn stated_type(bound: &syn::Path) -> Option<&syn::Type> {
    generic_arguments(bound).into_iter().find_map(|argument| match argument {
        GenericArgument::AssocType(item) => Some(&item.ty),
        _ => None,
    })
}
