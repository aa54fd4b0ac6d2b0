//! Written types, and what they say about values.

use std::rc::Rc;

use gbt_program::syntax::segments;
use gbt_program::{AdtId, Container, Def, ItemScope, Namespace};
use syn::{GenericArgument, PathArguments, Type};

use super::{Activation, Live, Machine, address};
use crate::ty::{Bindings, IntTy, Ty};
use crate::value::{Projection, Seq, SymValue};

impl Machine<'_> {
    /// A type as written in the running code.
    pub(super) fn written_type(&mut self, written: &Type) -> Ty {
        let scope = self.frame().scope.clone();
        self.resolve_type(written, &scope).substitute(&self.frame().types)
    }

    /// A type with its generic parameters left in.
    pub fn resolve_type(&mut self, written: &Type, scope: &Rc<ItemScope>) -> Ty {
        if let Some(ty) = self.memo.types.get(&address(written)) {
            return ty.clone();
        }
        // An alias that refers to itself then ends here.
        self.memo.types.insert(address(written), Ty::infer());
        let ty = match written {
            Type::Path(path) if path.qself.is_none() => {
                self.path_type(&path.path, path.path.segments.len(), scope)
            }
            Type::Reference(reference) if reference.mutability.is_some() => {
                Ty::Mut(self.resolve_type(&reference.elem, scope).into())
            }
            Type::Reference(reference) => Ty::Ref(self.resolve_type(&reference.elem, scope).into()),
            Type::Slice(slice) => Ty::Slice(self.resolve_type(&slice.elem, scope).into()),
            Type::Array(array) => Ty::Array(
                self.resolve_type(&array.elem, scope).into(),
                self.const_argument(&array.len, scope).into(),
            ),
            Type::Tuple(tuple) => {
                Ty::Tuple(tuple.elems.iter().map(|ty| self.resolve_type(ty, scope)).collect())
            }
            Type::Paren(parenthesized) => self.resolve_type(&parenthesized.elem, scope),
            Type::Group(group) => self.resolve_type(&group.elem, scope),
            Type::Ptr(_) => Ty::RawPointer,
            Type::Infer(_) => Ty::infer(),
            Type::ImplTrait(_) => Ty::Opaque("impl Trait".into()),
            Type::TraitObject(_) => Ty::Opaque("dyn Trait".into()),
            _ => Ty::Opaque(quote::ToTokens::to_token_stream(written).to_string().into()),
        };
        self.memo.types.insert(address(written), ty.clone());
        ty
    }

    /// Whether a value of `ty` may hold a pointer of which the model keeps only the target's value, and neither its place
    /// nor its type. `seen` has the structs and enums on the way here.
    pub fn hides_a_pointer(&mut self, ty: &Ty, seen: &mut Vec<AdtId>) -> bool {
        match ty {
            Ty::Ref(_) | Ty::Mut(_) => true,
            Ty::Boxed(kind, inner) => !kind.ends_with("Box") || self.hides_a_pointer(inner, seen),
            Ty::Opaque(name) => name.ends_with(" Trait"),
            Ty::Array(inner, _) | Ty::Slice(inner) | Ty::Vec(inner) => self.hides_a_pointer(inner, seen),
            Ty::Tuple(parts) => parts.iter().any(|part| self.hides_a_pointer(part, seen)),
            Ty::Adt(id, arguments) => {
                let variants = if seen.contains(id) { 0 } else { self.program[*id].variants.len() };
                seen.push(*id);
                let fields =
                    Vec::from_iter((0..variants).flat_map(|index| self.field_types(*id, index, arguments)));
                fields.iter().chain(arguments.iter()).any(|part| self.hides_a_pointer(part, seen))
            }
            _ => false,
        }
    }

    /// The type that the first `length` segments of a path name.
    pub(super) fn path_type(&mut self, path: &syn::Path, length: usize, scope: &Rc<ItemScope>) -> Ty {
        let names = &segments(path)[..length];
        let is_generic = names[0] == "Self" || scope.generics.contains(&names[0]);
        match (names, &scope.owner) {
            ([name], Some(Container::Impl(id))) if name == "Self" => {
                let block = &self.program[*id];
                let ty = self.resolve_type(&block.ty, &block.scope);
                // In the library model, `Self` is whichever integer or sequence the receiver is.
                let varies = self.program.is_std(scope.module) && !matches!(ty, Ty::Adt(..));
                return if varies { Ty::Param("Self".into()) } else { ty };
            }
            ([name], _) if is_generic => return Ty::Param(name.as_str().into()),
            _ if is_generic => return Ty::Opaque(names.join("::").into()),
            _ => {}
        }
        let arguments = match &path.segments[length - 1].arguments {
            PathArguments::AngleBracketed(arguments) => self.generic_arguments(arguments, scope),
            _ => Vec::new(),
        };
        match self.program.resolve_prefix(scope.module, path, length, Namespace::Type) {
            Some(Def::Adt(id)) => Ty::Adt(id, arguments.into()),
            Some(Def::Alias(id)) => {
                let alias = &self.program[id];
                self.resolve_type(&alias.ty, &alias.scope)
                    .substitute(&bindings(&alias.scope.generics, &arguments))
            }
            Some(Def::Trait(..)) => Ty::infer(),
            Some(Def::External(path)) => built_in(&path.join("::"), arguments),
            // A module may have the name of a primitive type, which then still means the type.
            Some(Def::Module(_)) => built_in(&names.join("::"), arguments),
            Some(Def::Const(id)) => {
                let value = self.constant(id, Vec::new());
                self.as_const_argument(value)
            }
            _ => Ty::Opaque(names.join("::").into()),
        }
    }

    pub(super) fn generic_arguments(
        &mut self,
        written: &syn::AngleBracketedGenericArguments,
        scope: &Rc<ItemScope>,
    ) -> Vec<Ty> {
        let arguments = written.args.iter().filter_map(|argument| match argument {
            GenericArgument::Type(ty) => Some(self.resolve_type(ty, scope)),
            GenericArgument::Const(value) => Some(self.const_argument(value, scope)),
            _ => None,
        });
        arguments.collect()
    }

    fn const_argument(&mut self, expr: &syn::Expr, scope: &Rc<ItemScope>) -> Ty {
        if let syn::Expr::Path(path) = expr
            && let Some(name) = scope.generics.iter().find(|name| path.path.is_ident(name))
        {
            return Ty::Param(name.as_str().into());
        }
        if let syn::Expr::Infer(_) = expr {
            return Ty::infer();
        }
        let value = self.aside(|machine| {
            machine.in_frame(Activation::new(scope.clone(), Vec::new()), |machine| machine.eval(expr))
        });
        self.as_const_argument(value)
    }

    fn as_const_argument(&self, value: Live) -> Ty {
        let Ok(SymValue::Int(int)) = value else { return Ty::infer() };
        self.terms.as_const(int.term).map_or_else(Ty::infer, Ty::Const)
    }

    /// The types of a variant's fields.
    pub fn field_types(&mut self, id: AdtId, variant: usize, arguments: &[Ty]) -> Vec<Ty> {
        let adt = &self.program[id];
        let mut bindings = bindings(&adt.scope.generics, arguments);
        bindings.push(("Self".into(), Ty::Adt(id, arguments.into())));
        let fields = adt.variants[variant].fields.iter();
        fields.map(|field| self.resolve_type(&field.ty, &adt.scope).substitute(&bindings)).collect()
    }

    /// As much of a value's type as the value shows.
    pub(super) fn type_of(&mut self, value: &SymValue) -> Ty {
        match value {
            SymValue::Int(int) => Some(self.typed(*int))
                .filter(|int| int.literal.is_none())
                .map_or_else(Ty::infer, |int| Ty::Int(int.ty)),
            SymValue::Bool(_) => Ty::Bool,
            SymValue::Char(_) => Ty::Char,
            SymValue::Tuple(fields) => Ty::Tuple(fields.iter().map(|field| self.type_of(field)).collect()),
            SymValue::Adt(adt) => Ty::Adt(adt.id, Rc::new([])),
            SymValue::Seq(seq) if seq.is_text => Ty::Str,
            SymValue::Seq(seq) => {
                let element =
                    seq.element.clone().or_else(|| seq.items.first().map(|item| self.type_of(item)));
                let length = self.terms.as_const(seq.len).map_or_else(Ty::infer, Ty::Const);
                Ty::Array(element.unwrap_or_else(Ty::infer).into(), length.into())
            }
            SymValue::Mut(pointer) => {
                let pointee = self.read(pointer);
                Ty::Mut(self.type_of(&pointee).into())
            }
            _ => Ty::infer(),
        }
    }

    /// A value as it is after being passed or assigned to something declared as `ty`.
    pub(super) fn coerce(&mut self, value: SymValue, ty: &Ty) -> SymValue {
        match (value, ty) {
            (value, Ty::Param(_)) | (value @ SymValue::Absent, _) => value,
            (value, Ty::Opaque(_)) => {
                self.escape_literals(&value);
                value
            }
            (value, Ty::RawPointer) => self.raw_pointer(&value),
            (value, Ty::Ref(inner)) => {
                let pointee = self.pointee(value);
                self.coerce(pointee, inner)
            }
            (value, Ty::Boxed(_, inner)) => self.coerce(value, inner),
            (SymValue::Unknown(unknown), ty) => self.of_type(unknown, ty),
            (SymValue::Mut(pointer), Ty::Mut(inner)) => match (self.read(&pointer), inner.as_ref()) {
                (_, Ty::Param(_) | Ty::Opaque(_) | Ty::Mut(_)) => SymValue::Mut(pointer),
                (reborrowed @ SymValue::Mut(_), _) => self.coerce(reborrowed, ty),
                (pointee, _) if !self.constrain(&pointee, inner) => self.converted(&SymValue::Mut(pointer)),
                (SymValue::Seq(seq), Ty::Slice(_)) => SymValue::Mut(
                    self.extended(&pointer, Projection::Window { start: self.size(0), len: seq.len }),
                ),
                _ => SymValue::Mut(pointer),
            },
            (value, _) if !self.constrain(&value, ty) => self.converted(&value),
            (SymValue::Int(int), &Ty::Int(ty)) => SymValue::Int(self.as_type(int, ty).unwrap_or(int)),
            (SymValue::Tuple(fields), Ty::Tuple(types)) => SymValue::Tuple(
                fields.iter().zip(types.iter()).map(|(field, ty)| self.coerce(field.clone(), ty)).collect(),
            ),
            (SymValue::Seq(seq), Ty::Vec(element))
                if seq.element.is_none() && !matches!(**element, Ty::Param(_)) =>
            {
                Seq { element: Some(Ty::clone(element)), ..Seq::clone(&seq) }.into()
            }
            (value, _) => value,
        }
    }

    fn converted(&mut self, value: &SymValue) -> SymValue {
        let cause = self.cause("a conversion through `Deref`".into());
        self.hand_over(value, cause);
        self.unknown(cause)
    }

    /// Gives the literals in a value the types that `ty` says. Returns whether the value can have that type.
    pub(super) fn constrain(&mut self, value: &SymValue, ty: &Ty) -> bool {
        match (value, ty.peeled()) {
            (SymValue::Unknown(_) | SymValue::Absent | SymValue::Mut(_), _)
            | (_, Ty::Param(_) | Ty::RawPointer) => true,
            (_, Ty::Opaque(_)) => {
                self.escape_literals(value);
                true
            }
            (SymValue::Int(int), &Ty::Int(ty)) => self.as_type(*int, ty).is_some(),
            (SymValue::Bool(_), Ty::Bool) | (SymValue::Char(_), Ty::Char) => true,
            (SymValue::Tuple(fields), Ty::Tuple(types)) => {
                fields.len() == types.len()
                    && fields.iter().zip(types.iter()).all(|(field, ty)| self.constrain(field, ty))
            }
            (SymValue::Seq(seq), Ty::Str | Ty::String) => seq.is_text,
            (SymValue::Seq(seq), ty) => {
                ty.element().is_some_and(|ty| seq.items.iter().all(|item| self.constrain(item, ty)))
            }
            (SymValue::Adt(adt), Ty::Adt(id, arguments)) if adt.id == *id => {
                // Fields of a declared type were constrained when the value was built.
                for (variant, fields) in adt.variants.iter().enumerate().filter(|_| !arguments.is_empty()) {
                    let types = self.field_types(*id, variant, arguments);
                    for (field, ty) in fields.as_deref().unwrap_or_default().iter().zip(types) {
                        self.constrain(field, &ty);
                    }
                }
                true
            }
            _ => false,
        }
    }
}

pub(super) fn bindings(names: &[String], types: &[Ty]) -> Bindings {
    let known = names.iter().zip(types).filter(|(_, ty)| **ty != Ty::infer());
    known.map(|(name, ty)| (name.as_str().into(), ty.clone())).collect()
}

/// A primitive type, or one of the standard library that the interpreter represents itself.
fn built_in(path: &str, arguments: Vec<Ty>) -> Ty {
    let name = if path.starts_with("std::") { path.rsplit("::").next().unwrap_or(path) } else { path };
    let inner = Rc::new(arguments.into_iter().next().unwrap_or_else(Ty::infer));
    match name {
        "bool" => Ty::Bool,
        "char" => Ty::Char,
        "f32" | "f64" => Ty::Float,
        "str" => Ty::Str,
        "String" => Ty::String,
        "Vec" => Ty::Vec(inner),
        "Box" => Ty::Boxed("Box", inner),
        "Rc" => Ty::Boxed("std::rc::Rc", inner),
        "Arc" => Ty::Boxed("std::sync::Arc", inner),
        _ => IntTy::named(name).map_or_else(|| Ty::Opaque(path.into()), Ty::Int),
    }
}
