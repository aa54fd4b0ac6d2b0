//! Chooses methods and associated items by the type that a value shows.

use gbt_program::{AdtId, Container, Def, FnId, ImplId};
use syn::{ReceiverKind, Type};

use super::places::Located;
use super::{Live, Machine};
use crate::ty::{Bindings, Ty};
use crate::value::SymValue;

/// How an item applies to a type. The first that has a candidate wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Inherent,
    ForMutableReference,
    ForType,
    TraitDefault,
    Blanket,
    LibraryBlanket,
}

#[derive(Clone, Copy, PartialEq)]
enum SelfMode {
    Value,
    Shared,
    Mutable,
}

/// Whether the methods that have this name, in the standard library and by convention, take `&self`.
fn only_reads(name: &str) -> bool {
    const NAMES: &str = "get iter clone cloned chars bytes lines keys values first split_whitespace split \
                         trim trim_start trim_end parse windows chunks binary_search join concat repeat cmp \
                         partial_cmp eq ne strip_prefix strip_suffix eq_ignore_ascii_case";
    let converts = ["to_", "as_"].iter().any(|prefix| name.starts_with(prefix)) && !name.contains("mut");
    converts || never_panics(name) || NAMES.split(' ').any(|known| known == name)
}

pub(super) fn never_panics(name: &str) -> bool {
    name.starts_with("is_")
        || matches!(name, "len" | "contains" | "contains_key" | "starts_with" | "ends_with" | "to_string")
}

impl Machine<'_> {
    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall, expected: Option<&Ty>) -> Live {
        let name = call.method.to_string();
        let receiver = match (&*call.receiver, expected) {
            (inner @ syn::Expr::MethodCall(_), Some(expected))
                if matches!(name.as_str(), "unwrap" | "expect") =>
            {
                let result = Ty::Adt(self.std_adt("Result"), [expected.clone()].into());
                self.eval_as(inner, Some(&result))?.into()
            }
            (receiver, _) => self.place(receiver, self.may_mutate(&name))?,
        };
        let is_own = matches!(self.pointee(receiver.value.clone()), SymValue::Adt(_));
        let arguments =
            self.eval_arguments(&call.args, self.program.only_member(&name).filter(|_| is_own))?;
        self.at(call.method.span());
        self.dispatch_method(receiver, &name, arguments, call.turbofish.as_ref(), expected)
    }

    pub(super) fn call_method(&mut self, receiver: Located, name: &str, arguments: Vec<SymValue>) -> Live {
        self.dispatch_method(receiver, name, arguments, None, None)
    }

    fn dispatch_method(
        &mut self,
        receiver: Located,
        name: &str,
        mut arguments: Vec<SymValue>,
        turbofish: Option<&syn::AngleBracketedGenericArguments>,
        expected: Option<&Ty>,
    ) -> Live {
        let is_reference = matches!(receiver.value, SymValue::Mut(_));
        let target = self.peel(receiver);
        if matches!(target.value, SymValue::Absent) {
            return Err(super::Dead);
        }
        match (self.length_of(&target.value), name) {
            (Some(len), "len") => return Ok(SymValue::usize(len)),
            (Some(len), "is_empty") => return Ok(SymValue::Bool(self.terms.is(len, 0))),
            _ => {}
        }
        let ty = self.type_of(&target.value);
        let ty = if is_reference { Ty::Mut(ty.into()) } else { ty };
        arguments.insert(0, target.value.clone());
        let found = match self.find_member(&ty, name, Some(&arguments)) {
            _ if matches!(target.value, SymValue::Unknown(_)) => None,
            Some((Def::Function(id), types)) => self.self_mode(id).map(|mode| (id, types, mode)),
            _ => None,
        };
        let Some((id, mut types, mode)) = found else {
            // The conventions of the standard library say little about a method that a macro made.
            let is_own = matches!(&target.value, SymValue::Adt(adt) if !self.is_std_adt(adt.id));
            if self.may_mutate(name) || (is_own && name != "to_string") {
                arguments[0] = target.borrowed();
            }
            if let SymValue::Unknown(_) = target.value {
                arguments.insert(0, target.value);
            }
            return self.unknown_call(&format!(".{name}"), arguments);
        };
        match mode {
            SelfMode::Mutable if target.pointer.is_none() => {
                arguments[0] = self.borrow_temporary(target.value)
            }
            SelfMode::Mutable => arguments[0] = target.borrowed(),
            SelfMode::Value if is_reference && self.accepts_reference(id) => arguments[0] = target.borrowed(),
            SelfMode::Value | SelfMode::Shared => {}
        }
        if let Some(turbofish) = turbofish {
            types.extend(self.bind_arguments(turbofish, &self.program[id].signature.generics));
        }
        self.call(id, arguments, types, expected)
    }

    pub(super) fn may_mutate(&self, name: &str) -> bool {
        let takes_mut =
            |def: &Def| matches!(*def, Def::Function(id) if self.self_mode(id) == Some(SelfMode::Mutable));
        !only_reads(name) || self.program.members(name).iter().any(|(_, def)| takes_mut(def))
    }

    fn self_mode(&self, id: FnId) -> Option<SelfMode> {
        Some(match &self.program[id].signature.receiver()?.kind {
            ReceiverKind::Reference(_, _, Some(_)) => SelfMode::Mutable,
            ReceiverKind::Reference(..) => SelfMode::Shared,
            ReceiverKind::Typed(_, ty) if matches!(&**ty, Type::Reference(reference) if reference.mutability.is_some()) => {
                SelfMode::Mutable
            }
            _ => SelfMode::Value,
        })
    }

    /// Whether a method that takes `self` takes a `&mut` receiver as it is, and not a copy of its target.
    fn accepts_reference(&mut self, id: FnId) -> bool {
        match &self.program[id].scope.owner {
            Some(Container::Impl(block)) => {
                self.program[*block].is_of("Iterator")
                    || matches!(self.impl_type(*block), Ty::Mut(_) | Ty::Param(_))
            }
            Some(Container::Trait(name)) => name.ends_with("Iterator"),
            None => false,
        }
    }

    fn impl_type(&mut self, id: ImplId) -> Ty {
        let block = &self.program[id];
        self.resolve_type(&block.ty, &block.scope)
    }

    /// Whether the source has an impl of a trait for this very type.
    pub fn implements(&mut self, adt: AdtId, name: &str) -> bool {
        let ty = Ty::Adt(adt, [].into());
        self.program.impls_of(name).iter().any(|&id| self.impl_type(id).same_head(&ty))
    }

    fn rank(&mut self, owner: &Container, ty: &Ty) -> Option<Rank> {
        let id = match owner {
            Container::Impl(id) => *id,
            Container::Trait(name) => {
                let ranks =
                    self.program.impls_of(name).iter().filter_map(|&id| self.rank(&Container::Impl(id), ty));
                return ranks.min().map(|rank| rank.max(Rank::TraitDefault));
            }
        };
        let (block, head) = (&self.program[id], self.impl_type(id));
        match &head {
            Ty::Param(_) if self.program.is_std(block.scope.module) => Some(Rank::LibraryBlanket),
            Ty::Param(_) => Some(Rank::Blanket),
            Ty::Opaque(name) => {
                (&**name == "AnyInteger" && matches!(ty.peeled(), Ty::Int(_))).then_some(Rank::Inherent)
            }
            _ if !head.same_head(ty) => None,
            _ if block.implements.is_none() => Some(Rank::Inherent),
            Ty::Mut(_) => matches!(ty, Ty::Mut(_)).then_some(Rank::ForMutableReference),
            _ => Some(Rank::ForType),
        }
    }

    /// The one function or constant that a name can mean for a type, with the generic arguments that this fixes.
    pub(super) fn find_member(
        &mut self,
        ty: &Ty,
        name: &str,
        arguments: Option<&[SymValue]>,
    ) -> Option<(Def, Bindings)> {
        let mut candidates = Vec::new();
        for (owner, def) in self.program.members(name) {
            if let Some(rank) = self.rank(owner, ty)
                && (rank == Rank::Inherent || arguments.is_none_or(|arguments| self.fits(def, arguments)))
            {
                candidates.push((rank, owner, def));
            }
        }
        let in_library =
            |def: &Def| matches!(*def, Def::Function(id) if self.program.is_std(self.program[id].module));
        if self.frames.last().is_some_and(|frame| self.program.is_std(frame.scope.module))
            && !matches!(ty.peeled(), Ty::Adt(..))
        {
            candidates.retain(|(_, _, def)| in_library(def));
        }
        candidates.sort_by_key(|candidate| candidate.0);
        let (&(rank, owner, def), others) = candidates.split_first()?;
        // Between a user's trait and a method of a built-in type, references decide, and values do not show them.
        let rivals = |other: &(Rank, &Container, &Def)| {
            other.0 == rank || (rank == Rank::Inherent && in_library(def) && !in_library(other.2))
        };
        if others.iter().any(rivals) {
            return None;
        }
        let mut types = Vec::new();
        Ty::Param("Self".into()).bind(ty, &mut types);
        if let Container::Impl(id) = owner
            && rank < Rank::Blanket
        {
            self.impl_type(*id).bind(ty, &mut types);
        }
        Some((def.clone(), types))
    }

    /// Whether nothing about the arguments rules out a function, as it does for all but one impl of `From`.
    fn fits(&mut self, def: &Def, arguments: &[SymValue]) -> bool {
        let Def::Function(id) = *def else { return true };
        let function = &self.program[id];
        function.signature.inputs.iter().zip(arguments).all(|(input, argument)| {
            let syn::FnArg::Typed(typed) = input else { return true };
            let (declared, actual) = (self.resolve_type(&typed.ty, &function.scope), self.type_of(argument));
            match (declared.peeled(), actual.peeled(), argument) {
                (Ty::Param(_) | Ty::Opaque(_), ..) => true,
                (declared, Ty::Param(_), SymValue::Int(_)) => matches!(declared, Ty::Int(_)),
                (declared, actual, _) => matches!(actual, Ty::Param(_)) || declared.same_head(actual),
            }
        })
    }
}
