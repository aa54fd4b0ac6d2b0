//! Paths in expressions and patterns: constants, constructors and functions.

use gbt_program::syntax::{last_name, parameter_names, segments};
use gbt_program::{AdtId, ConstId, Def, FieldForm, Namespace};
use syn::{Path, PathArguments, QSelf};

use super::{Activation, Live, Machine, address};
use crate::ty::{Bindings, IntTy, Ty};
use crate::value::{SymCallable, SymValue};

impl Machine<'_> {
    pub(super) fn def_of(&mut self, path: &Path, space: Namespace) -> Option<Def> {
        let (program, module) = (self.program, self.frame().scope.module);
        let def = self.memo.defs.entry((address(path), space));
        def.or_insert_with(|| program.resolve(module, path, space)).clone()
    }

    /// The type that the first `length` segments of a path name in the running code.
    fn type_prefix(&mut self, path: &Path, length: usize) -> Ty {
        let scope = self.frame().scope.clone();
        self.path_type(path, length, &scope).substitute(&self.frame().types)
    }

    /// The struct or enum variant that a path names.
    pub(super) fn variant_path(&mut self, path: &Path) -> Option<(AdtId, usize)> {
        if let Some(Def::Variant(id, index)) = self.def_of(path, Namespace::Value) {
            return Some((id, index));
        }
        let length = path.segments.len();
        match self.type_prefix(path, length) {
            Ty::Adt(id, _) if !self.program[id].is_enum => Some((id, 0)),
            _ if length == 1 => None,
            _ => match self.type_prefix(path, length - 1) {
                Ty::Adt(id, _) if self.program[id].is_enum => {
                    Some((id, self.program[id].variant(&last_name(path))?))
                }
                _ => None,
            },
        }
    }

    /// The value of a path that is not a variable.
    pub(super) fn path_value(&mut self, qself: Option<&QSelf>, path: &Path) -> Live {
        let (length, name) = (path.segments.len(), last_name(path));
        self.at(path.segments[length - 1].ident.span());
        if let Some(qself) = qself {
            let ty = self.written_type(&qself.ty);
            return self.associated(ty, name, path);
        }
        if length == 1 && self.frame().scope.generics.contains(&name) {
            return Ok(match self.type_prefix(path, 1) {
                Ty::Const(value) => self.literal(value, crate::value::LiteralSite::GENERIC),
                _ => self.not_understood(format!("the const parameter `{name}`")),
            });
        }
        match self.def_of(path, Namespace::Value) {
            Some(Def::Function(id)) => {
                let types = self.turbofish(path, &self.program[id].signature.generics);
                Ok(SymCallable::Function(id, types).into())
            }
            Some(Def::Const(id)) => self.constant(id, Vec::new()),
            _ => match self.variant_path(path) {
                Some((id, index)) if self.program[id].variants[index].form == FieldForm::Unit => {
                    Ok(self.construct(id, index, Vec::new()))
                }
                Some((id, index)) => Ok(SymCallable::Constructor(id, index).into()),
                None if length == 1 => Ok(self.not_understood(format!("`{name}`"))),
                None => {
                    let ty = self.type_prefix(path, length - 1);
                    self.associated(ty, name, path)
                }
            },
        }
    }

    fn associated(&mut self, ty: Ty, name: String, path: &Path) -> Live {
        match (&ty, name.as_str()) {
            (&Ty::Int(ty), "MIN") => return Ok(self.int(ty.min(), ty)),
            (&Ty::Int(ty), "MAX") => return Ok(self.int(ty.max(), ty)),
            (&Ty::Int(ty), "BITS") => return Ok(self.int(ty.bits.into(), IntTy::U32)),
            (Ty::Opaque(_) | Ty::Float, _) => {
                return Ok(self.not_understood(format!("`{}`", segments(path).join("::"))));
            }
            _ => {}
        }
        match self.find_member(&ty, &name, None).filter(|_| !matches!(ty, Ty::Boxed(..))) {
            Some((Def::Const(id), types)) => self.constant(id, types),
            Some((Def::Function(id), mut types))
                if !path.segments[path.segments.len() - 1].arguments.is_none() =>
            {
                types.extend(self.turbofish(path, &self.program[id].signature.generics));
                Ok(SymCallable::Function(id, types).into())
            }
            _ if name.starts_with(char::is_uppercase) => {
                Ok(self.not_understood(format!("`{}`", segments(path).join("::"))))
            }
            _ => Ok(SymCallable::Associated(ty, name).into()),
        }
    }

    fn turbofish(&mut self, path: &Path, generics: &syn::Generics) -> Bindings {
        match path.segments.last().map(|last| &last.arguments) {
            Some(PathArguments::AngleBracketed(arguments)) => self.bind_arguments(arguments, generics),
            _ => Vec::new(),
        }
    }

    pub(super) fn bind_arguments(
        &mut self,
        written: &syn::AngleBracketedGenericArguments,
        generics: &syn::Generics,
    ) -> Bindings {
        let scope = self.frame().scope.clone();
        let types = self.generic_arguments(written, &scope);
        let types: Vec<Ty> = types.iter().map(|ty| ty.substitute(&self.frame().types)).collect();
        super::types::bindings(&parameter_names(generics).collect::<Vec<_>>(), &types)
    }

    /// The value of a `const` or an immutable `static`.
    pub(super) fn constant(&mut self, id: ConstId, types: Bindings) -> Live {
        let constant = &self.program[id];
        let is_generic = !constant.scope.generics.is_empty()
            || matches!(constant.scope.owner, Some(gbt_program::Container::Trait(_)));
        if let Some(value) = self.consts.get(&id).filter(|_| !is_generic) {
            return Ok(value.clone());
        }
        let (here, caller) = (self.here.clone(), std::mem::take(&mut self.state));
        let value = self.in_frame(Activation::new(constant.scope.clone(), types), |machine| {
            let ty = machine.written_type(&constant.ty);
            let value = machine.eval_as(&constant.value, Some(&ty))?;
            Ok(machine.coerce(value, &ty))
        });
        (self.here, self.state) = (here, caller);
        // The compiler has evaluated it, so a failure here is the interpreter's own.
        let value =
            value.unwrap_or_else(|_| self.not_understood("a constant that could not be evaluated".into()));
        self.consts.insert(id, value.clone());
        Ok(value)
    }

    /// The model clones by copying, so it runs neither a hand-written `Clone` within `value` nor the copy's destructor.
    pub(super) fn note_copy(&mut self, value: &SymValue) {
        if let SymValue::Adt(adt) = value
            && !self.is_std_adt(adt.id)
            && (self.implements(adt.id, "Drop") || self.implements(adt.id, "Clone"))
        {
            let cause = self.cause(format!("a clone of `{}`", self.program[adt.id].name));
            self.record.skipped.get_or_insert(cause);
        }
        value.parts().into_iter().for_each(|part| self.note_copy(part));
    }

    pub(super) fn construct(&mut self, id: AdtId, index: usize, fields: Vec<SymValue>) -> SymValue {
        let types = self.field_types(id, index, &[]);
        let fields = fields.into_iter().zip(&types).map(|(field, ty)| self.coerce(field, ty)).collect();
        let value = self.variant(id, index, fields);
        let adt = &self.program[id];
        if !self.program.is_std(adt.scope.module) && self.implements(id, "Drop") {
            // Destructors are not run, so what this one can write is not known from here on.
            let cause = self.cause(format!("the destructor of `{}`", adt.name));
            self.record.skipped.get_or_insert(cause);
            self.lose_track(&value, cause);
        }
        value
    }
}
