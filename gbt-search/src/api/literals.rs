//! The ways to make an object without calling any of the crate's functions.

use super::context::SignatureContext;
use super::discover::ApiFinder;
use super::template::holes;
use super::{CallParameter, Callable, ObjectId, Type, Wrapping};
use gbt_program::FieldForm;

impl ApiFinder<'_> {
    /// Adds a constant, if it is one of the crate's types.
    pub fn constant(&mut self, path: String, ty: &syn::Type, context: &SignatureContext) {
        if let Some(Type::Object(id)) = self.types.read(ty, context) {
            self.maker(id, path, Vec::new());
        }
    }

    /// Adds the ways to write an object without calling the crate: its fields, its variants, a derived `Default`.
    pub fn literals(&mut self, id: ObjectId) {
        let (definition, arguments) = self.types.definitions[id.0].clone();
        let (adt, path) = (&self.types.items[definition], self.expression_path(&Type::Object(id)));
        let mut context = SignatureContext::new(adt.scope.module);
        context.consts.extend(adt.generics.const_params().map(|parameter| parameter.ident.to_string()));
        context
            .fixed
            .extend(adt.generics.type_params().map(|parameter| parameter.ident.to_string()).zip(arguments));
        context.fixed.insert("Self".into(), Type::Object(id));
        for variant in &adt.variants {
            if !adt.is_enum && !variant.fields.iter().all(|field| field.exposure.is_interface()) {
                continue;
            }
            let parameters = variant.fields.iter().map(|field| {
                let name = if variant.form == FieldForm::Named { field.name.clone() } else { "value".into() };
                Some(CallParameter { name, ty: self.types.read(&field.ty, &context)?, generic: false })
            });
            let is_sealed = variant.is_hidden || variant.non_exhaustive;
            if let Some(parameters) = parameters.collect::<Option<Vec<_>>>().filter(|_| !is_sealed) {
                let path = if adt.is_enum { format!("{path}::{}", variant.name) } else { path.clone() };
                self.maker(id, literal(&path, variant.form, &parameters), parameters);
            }
        }
        if adt.derives("Default") {
            self.maker(id, format!("{path}::default()"), Vec::new());
        }
    }

    fn maker(&mut self, id: ObjectId, template: String, parameters: Vec<CallParameter>) {
        let label = self.types.items[self.types.definitions[id.0].0].name.clone();
        if self.callees.behind_type(&label).effect.is_none() {
            let (makes, constants) = (vec![(id, Wrapping::Bare)], self.types.api.constants.clone());
            let callable = Callable { label, template, parameters, makes, constants, ..Callable::default() };
            self.types.api.callables.push(callable);
        }
    }
}

fn literal(path: &str, form: FieldForm, parameters: &[CallParameter]) -> String {
    match form {
        FieldForm::Unit => path.to_owned(),
        FieldForm::Tuple => format!("{path}({})", holes(0, parameters.len())),
        FieldForm::Named => {
            let fields =
                parameters.iter().enumerate().map(|(index, field)| format!("{}: ${index}", field.name));
            format!("{path} {{ {} }}", Vec::from_iter(fields).join(", "))
        }
    }
}
