//! The ways to make an object, and to see into one, without calling any of the crate's functions.

use super::context::SignatureContext;
use super::discover::ApiFinder;
use super::template::holes;
use super::{CallParameter, Callable, CallableKind, Intrusion, ObjectId, Type};
use gbt_program::{AdtId, FieldForm, VariantDef};

impl ApiFinder<'_> {
    /// Adds a constant, if it is one of the workspace's types.
    pub fn constant(&mut self, path: String, name: &str, ty: &syn::Type, context: &SignatureContext) {
        match self.types.read(ty, context) {
            Some(Type::Object(id)) => self.maker(id, CallableKind::Builder, name, path, Vec::new()),
            Some(lent) if lent.object().is_some() => {
                self.types.maker(CallableKind::Builder, name, path, Vec::new(), lent)
            }
            _ => {}
        }
    }

    /// Adds the fields and variants of an object, and a derived `Default`.
    pub fn literals(&mut self, id: ObjectId, definition: AdtId, arguments: Vec<Type>) {
        let (items, path) = (self.types.items, self.expression_path(&Type::Object(id)));
        let adt = &items[definition];
        let mut context = SignatureContext::new(adt.scope.module);
        context.consts.extend(adt.generics.const_params().map(|parameter| parameter.ident.to_string()));
        context
            .fixed
            .extend(adt.generics.type_params().map(|parameter| parameter.ident.to_string()).zip(arguments));
        context.fixed.insert("Self".into(), Type::Object(id));
        // A helper is copied into the module of the tests.
        let is_open = adt.is_enum || items[adt.scope.module].is_test;
        for variant in adt.variants.iter().filter(|variant| !variant.is_hidden) {
            let path = if adt.is_enum { format!("{path}::{}", variant.name) } else { path.clone() };
            self.views(id, variant, adt.is_enum, is_open, &context.lenient());
            let hidden = variant.fields.iter().filter(|field| !adt.is_enum && !field.exposure.is_interface());
            let privacy = hidden
                .min_by_key(|field| field.exposure.visibility)
                .map(|field| self.types.privacy(adt.scope.module, field.exposure));
            let (scope, intrusion) = privacy.unwrap_or_default();
            // Its `unsafe` code may rely on what the fields hold.
            if intrusion > Intrusion::None && items[adt.scope.file].source.text().contains("unsafe ") {
                continue;
            }
            let parameters = variant.fields.iter().map(|field| {
                let name = if variant.form == FieldForm::Named { &field.name } else { "value" };
                let ty = self
                    .types
                    .read(&field.ty, &context)
                    .filter(|_| is_open || self.types.is_usable(adt.scope.module, field.exposure))?;
                Some(CallParameter::of(name, ty))
            });
            if let Some(parameters) =
                parameters.collect::<Option<Vec<_>>>().filter(|_| !variant.non_exhaustive)
            {
                let first = self.types.api.callables.len();
                self.maker(
                    id,
                    CallableKind::Literal,
                    &variant.name,
                    literal(&path, variant.form, &parameters),
                    parameters,
                );
                for made in &mut self.types.api.callables[first..] {
                    (made.scope, made.intrusion) =
                        (scope, if intrusion > Intrusion::None { Intrusion::Forged } else { intrusion });
                }
            }
        }
        if adt.derives("Default") {
            self.maker(id, CallableKind::Builder, "default", format!("{path}::default()"), Vec::new());
        }
    }

    fn views(
        &mut self,
        id: ObjectId,
        variant: &VariantDef,
        is_enum: bool,
        is_open: bool,
        context: &SignatureContext,
    ) {
        let view = |kind, name: &str, template, result| Callable {
            owner: Some(variant.name.clone()),
            ..Callable::new(
                kind,
                name,
                template,
                vec![CallParameter::of("self", Type::Object(id).shared())],
                result,
            )
        };
        let path = format!("{}::{}", self.types.api[id].path, variant.name);
        let pattern = is_enum.then(|| {
            self.types.api.add(view(CallableKind::Variant, &variant.name, path.clone(), Type::Unknown))
        });
        for field in &variant.fields {
            if !is_open && !self.types.is_usable(context.module, field.exposure) {
                continue;
            }
            let (scope, intrusion) = self.types.privacy(context.module, field.exposure);
            let result = self.types.read(&field.ty, context).unwrap_or(Type::Unknown);
            self.types.api.add(match pattern {
                Some(pattern) => view(
                    CallableKind::Payload(pattern),
                    &field.name,
                    format!("{path} {{ {}: v, .. }}", field.name),
                    result,
                ),
                None => Callable {
                    scope,
                    intrusion,
                    ..view(CallableKind::Field, &field.name, format!("@0.{}", field.name), result)
                },
            });
        }
    }

    fn maker(
        &mut self,
        id: ObjectId,
        kind: CallableKind,
        name: &str,
        template: String,
        parameters: Vec<CallParameter>,
    ) {
        let owner = self.types.api[id].name.clone();
        let behind = self.types.callees.behind_type(&owner);
        if behind.effect.is_none() {
            let callable = Callable::new(kind, name, template, parameters, Type::Object(id));
            self.types.api.add(Callable {
                owner: Some(owner),
                needs_runtime: behind.spawns && name == "default",
                ..callable
            });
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
