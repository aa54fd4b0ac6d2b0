//! Choosing a type for each type parameter and trait object, from its bounds.
//!
//! A wrong choice costs little: the compiler refuses the call, and the function is listed with its message.

use super::context::{Holding, SignatureContext, stated_type};
use super::standard::{built, integer, named, path_reference};
use super::template::mark;
use super::types::Types;
use super::{ApiObject, CallableKind, INSIDE_CRATE, Type};
use gbt_program::syntax::{is_standard_crate, last_name, segments, type_arguments};
use gbt_program::{Def, ImplDef, Namespace};
use quote::ToTokens;
use syn::PathArguments;

/// The most types that are tried for one bound.
pub(super) const MAX_CHOICES: usize = 4;

impl<'a> Types<'a> {
    /// A type for the parameter `name`: one that has all the workspace's traits among its `bounds`, or that of the first
    /// bound which calls for one, or else `i32`.
    pub fn satisfy(&mut self, name: &str, bounds: &[syn::Path], context: &SignatureContext) -> Option<Type> {
        let context = &SignatureContext { is_lenient: false, ..context.clone() };
        let borrows_it = |bound: &syn::Path| {
            last_name(bound) == "Borrow"
                && matches!(type_arguments(bound)[..], [syn::Type::Path(ty)] if ty.path.is_ident(name))
        };
        let owner = context
            .fixed
            .iter()
            .find(|(owner, _)| context.bounds.get(*owner).is_some_and(|all| all.iter().any(borrows_it)));
        if let Some((_, ty)) = owner {
            return Some(ty.clone());
        }
        let own = Vec::from_iter(
            bounds.iter().filter_map(|bound| self.nested(|this| this.implementors(bound, context))),
        );
        let common =
            own.first().into_iter().flatten().filter(|ty| own.iter().all(|types| types.contains(ty)));
        match self.choose(common.cloned().collect(), context) {
            // The bound is `?Sized`.
            Some(Type::Reference { to, forever: true, .. })
                if bounds.iter().any(|bound| bound.is_ident("Sized")) =>
            {
                return Some(*to);
            }
            Some(chosen) => return Some(chosen),
            None => {}
        }
        let mut chosen =
            bounds.iter().filter_map(|bound| self.nested(|this| this.meet(name, bound, bounds, context)));
        let chosen = chosen.next();
        // Macros may have made the impls, or another crate has them. The compiler will refuse the types that have none.
        let has_none = |bound: &syn::Path| {
            let own @ Def::Trait(..) = self.meaning(bound, context) else { return false };
            let is_blanket = |block: &&ImplDef| {
                block
                    .generics
                    .type_params()
                    .any(|parameter| parameter.ident == block.ty.to_token_stream().to_string())
            };
            !self.items.is_named_outside_functions(&last_name(bound))
                && !self.impls_of(&own).iter().any(is_blanket)
        };
        if chosen.is_none() && bounds.iter().any(has_none) {
            return None;
        }
        let is_unread = |bound: &syn::Path| match self.meaning(bound, context) {
            Def::External(path) => path.len() > 1 && !is_standard_crate(&path[0]) && path[0] != "serde",
            _ => true,
        };
        match chosen.is_none() && bounds.iter().any(is_unread) {
            true => self.choose(
                vec![integer("i32"), integer("u64"), Type::Float { single: false }, Type::String],
                context,
            ),
            false => chosen.or_else(|| Some(integer("i32"))),
        }
    }

    fn choose(&mut self, mut types: Vec<Type>, context: &SignatureContext) -> Option<Type> {
        self.choices = self.choices.max(types.len().min(MAX_CHOICES));
        Some(types.swap_remove(context.choice.checked_rem(types.len())?))
    }

    fn meet(
        &mut self,
        name: &str,
        bound: &syn::Path,
        all: &[syn::Path],
        context: &SignatureContext,
    ) -> Option<Type> {
        let (bytes, buffer) = (Type::Slice(Box::new(integer("u8"))), Type::Vec(Box::new(integer("u8"))));
        let argument = type_arguments(bound).first().map(|ty| (names_path(ty), self.read(ty, context)));
        let has = |name: &str| all.iter().any(|bound| last_name(bound) == name);
        let standard = |path: &str| Vec::from_iter(path.split("::").map(String::from));
        Some(match (last_name(bound).as_str(), argument) {
            ("AsRef", Some((true, _))) => path_reference(),
            ("AsRef" | "Borrow", Some((_, Some(ty @ (Type::Str | Type::Slice(_)))))) => ty.shared(),
            ("Into", Some((_, Some(Type::String)))) | ("ToString", _) => Type::Str.shared(),
            ("Into" | "TryInto" | "Borrow" | "AsRef", Some((_, ty))) => ty?,
            ("RangeBounds", Some((_, ty))) => {
                let ends = [ty?];
                let ranges = ["Range", "RangeInclusive", "RangeFrom", "RangeTo"]
                    .map(|name| named(&self.api, name, &ends));
                self.choose(ranges.into_iter().flatten().collect(), context)?
            }
            ("AsyncRead" | "AsyncWrite" | "AsyncBufRead" | "Seek", _) => {
                self.foreign(&standard("std::io::Cursor"), &[buffer])?
            }
            ("Read" | "BufRead" | "Write", _) if has("Seek") || has("Read") && has("Write") => {
                self.foreign(&standard("std::io::Cursor"), &[buffer])?
            }
            ("Read" | "BufRead" | "Buf", _) => bytes.shared(),
            ("Write", _) if matches!(self.meaning(bound, context), Def::External(path) if path.contains(&"fmt".into())) => {
                Type::String
            }
            // A slice is the writer that can fail.
            ("Write", _) => self.choose(
                vec![buffer, Type::Reference { to: Box::new(bytes), mutable: true, forever: false }],
                context,
            )?,
            ("BufMut", _) => buffer,
            ("Error", _) if segments(bound)[0] != "serde" => {
                self.foreign(&standard("std::io::Error"), &[])?
            }
            ("Hasher", _) => self.foreign(&standard("std::collections::hash_map::DefaultHasher"), &[])?,
            ("BuildHasher", _) => self.foreign(&standard("std::collections::hash_map::RandomState"), &[])?,
            ("TimeZone", _) => self.foreign(&standard("chrono::Utc"), &[])?,
            ("Float" | "Real", _) => Type::Float { single: false },
            ("IntoIterator", _) => Type::Vec(Box::new(self.associated(name, "Item", bound, context)?)),
            ("Iterator" | "DoubleEndedIterator" | "ExactSizeIterator", _) => {
                let item = self.associated(name, "Item", bound, context)?;
                built(
                    format!("std::vec::IntoIter<{}>", self.api.rust(&item)),
                    "$0.into_iter()",
                    vec![Type::Vec(Box::new(item))],
                )
            }
            ("Future", _) => {
                let output = self.associated(name, "Output", bound, context)?;
                built(
                    format!("std::future::Ready<{}>", self.api.rust(&output)),
                    "std::future::ready($0)",
                    vec![output],
                )
            }
            ("Fn" | "FnMut" | "FnOnce", _) => {
                let PathArguments::Parenthesized(signature) = &bound.segments.last()?.arguments else {
                    return None;
                };
                let inputs = signature.inputs.iter().map(|input| &input.ty);
                self.function_object(inputs, &signature.output, Holding::Closure, context)?
            }
            _ => return None,
        })
    }

    /// The associated type `member` of the parameter `name`, as `bound` states it or as its own bounds call for.
    fn associated(
        &mut self,
        name: &str,
        member: &str,
        bound: &syn::Path,
        context: &SignatureContext,
    ) -> Option<Type> {
        match stated_type(bound) {
            Some(ty) => self.read(ty, context),
            None => {
                let name = format!("{name}::{member}");
                self.satisfy(&name, context.bounds.get(&name).map_or(&[], Vec::as_slice), context)
            }
        }
    }

    /// The impls of `bound`, if it is a trait of the workspace.
    pub fn impls_of(&self, bound: &Def) -> Vec<&'a ImplDef> {
        let items = self.items;
        let resolved =
            |block: &ImplDef| items.resolve(block.scope.module, block.implements.as_ref()?, Namespace::Type);
        items.impls().filter(|block| resolved(block).as_ref() == Some(bound)).collect()
    }

    /// The types that have `bound`, a trait of the workspace, and are harmless through it. Blanket impls count for nothing.
    fn implementors(&mut self, bound: &syn::Path, context: &SignatureContext) -> Option<Vec<Type>> {
        let own @ Def::Trait(..) = self.meaning(bound, context) else { return None };
        if self.open_traits.contains(&own) {
            return None;
        }
        self.open_traits.push(own.clone());
        let mut found = Vec::new();
        for block in self.impls_of(&own) {
            let inner = SignatureContext::new(block.scope.module).with(&block.generics);
            let is_blanket =
                matches!(&block.ty, syn::Type::Path(ty) if inner.bounds.contains_key(&last_name(&ty.path)));
            if !is_blanket && self.callees.is_harmless(block) {
                found.extend(self.read(&block.ty, &inner).map(|ty| {
                    if ty.is_unsized() {
                        Type::Reference { to: Box::new(ty), mutable: false, forever: true }
                    } else {
                        ty
                    }
                }));
            }
        }
        self.open_traits.pop();
        // The workspace's own come first, and those that wrap another implementor last.
        found.sort_by_cached_key(|ty| {
            let written = self.api.rust(ty);
            (ty.object().is_none(), written.contains('<'), written.contains(INSIDE_CRATE))
        });
        Some(found).filter(|found| !found.is_empty())
    }

    /// `pointer<dyn …>`, which any implementor of the first of `bounds` can be.
    pub fn trait_object(
        &mut self,
        pointer: &str,
        bounds: &[syn::Path],
        borrows: bool,
        context: &SignatureContext,
    ) -> Option<Type> {
        let module =
            [("Arc", "std::sync::Arc"), ("Rc", "std::rc::Rc")].into_iter().find(|(name, _)| *name == pointer);
        let path = module.map_or(pointer.to_owned(), |(_, path)| mark(path));
        let spell = |this: &mut Self, bound: &syn::Path| {
            let name = match this.meaning(bound, context) {
                Def::External(path) if path.len() == 1 => path[0].clone(),
                Def::External(path) => mark(&path.join("::")),
                own => mark(&this.public_path(&own)?),
            };
            let arguments: Option<Vec<_>> =
                type_arguments(bound).into_iter().map(|ty| this.spell(ty, context)).collect();
            Some(
                name + &Some(arguments?)
                    .filter(|all| !all.is_empty())
                    .map(|all| format!("<{}>", all.join(", ")))
                    .unwrap_or_default(),
            )
        };
        let (first, meaning) = (bounds.first()?, self.meaning(bounds.first()?, context));
        if !matches!(meaning, Def::Trait(..)) && last_name(first) != "Error" {
            // Where it is passed, a pointer to any type with the trait becomes the object.
            let inner = Some(self.satisfy("", bounds, context)?).filter(|_| !context.is_lenient)?;
            return named(&self.api, pointer, &[inner]);
        }
        let spelled: Vec<String> = bounds.iter().map(|bound| spell(self, bound)).collect::<Option<_>>()?;
        let (arguments, name) = (
            format!("<dyn {}{}>", spelled.join(" + "), if borrows { " + '_" } else { "" }),
            last_name(first),
        );
        let lacks_debug = name != "Error";
        let (object, is_new) = self.intern(ApiObject {
            path: path.clone(),
            arguments,
            name,
            lacks_debug,
            ..ApiObject::default()
        });
        if is_new {
            let all = self
                .implementors(first, context)
                .or_else(|| Some(vec![self.meet("", first, bounds, context)?]));
            for implementor in all.into_iter().flatten() {
                self.maker(
                    CallableKind::Builder,
                    "new",
                    format!("{path}::new($0)"),
                    vec![implementor],
                    object.clone(),
                );
            }
            self.trait_objects.push((object.clone(), meaning));
        }
        Some(object)
    }
}

fn names_path(ty: &syn::Type) -> bool {
    matches!(ty, syn::Type::Path(path) if last_name(&path.path) == "Path")
}
