//! The ways to make an object without calling any of the crate's functions.

use super::discover::{Finder, is_public};
use super::scope::{is_hidden, lists};
use super::template::holes;
use super::types::Context;
use super::{Callable, ObjectId, Parameter, Type, Wrapping};
use syn::Item;

impl Finder<'_> {
    /// Adds a constant, if it is one of the crate's types.
    pub fn constant(&mut self, path: String, ty: &syn::Type, context: &Context) {
        if let Some(Type::Object(id)) = self.types.read(ty, context) {
            self.maker(id, path, Vec::new());
        }
    }

    /// Adds the ways to write an object without calling the crate: its fields, its variants, a derived `Default`.
    pub fn literals(&mut self, id: ObjectId) {
        let (index, arguments) = self.types.definitions[id.0].clone();
        let placed = &self.types.scope.items[index];
        let path = self.expression_path(&Type::Object(id));
        let (attrs, generics, shapes): (_, _, Vec<_>) = match placed.item {
            Item::Struct(it) => {
                let open = it.fields.iter().all(|field| is_public(&field.vis, &field.attrs));
                (
                    &it.attrs,
                    &it.generics,
                    open.then(|| (path.clone(), &it.fields, &it.attrs)).into_iter().collect(),
                )
            }
            Item::Enum(it) => {
                let shapes =
                    it.variants.iter().map(|it| (format!("{path}::{}", it.ident), &it.fields, &it.attrs));
                (&it.attrs, &it.generics, shapes.collect())
            }
            _ => return,
        };
        let mut context = Context { module: placed.module.clone(), ..Context::default() };
        context.consts.extend(generics.const_params().map(|it| it.ident.to_string()));
        context.fixed.extend(generics.type_params().map(|it| it.ident.to_string()).zip(arguments));
        context.fixed.insert("Self".into(), Type::Object(id));
        let cfg = &placed.file.context.cfg;
        for (path, fields, attrs) in shapes {
            let sealed = is_hidden(attrs) || attrs.iter().any(|it| it.path().is_ident("non_exhaustive"));
            let live: Vec<&syn::Field> = fields.iter().filter(|it| cfg.is_live(&it.attrs)).collect();
            let parameters = live.iter().map(|field| {
                let name = field.ident.as_ref().map_or("value".into(), ToString::to_string);
                Some(Parameter { name, ty: self.types.read(&field.ty, &context)?, generic: false })
            });
            if let Some(parameters) =
                parameters.collect::<Option<Vec<_>>>().filter(|_| !sealed && cfg.is_live(attrs))
            {
                self.maker(id, literal(&path, fields, &parameters), parameters);
            }
        }
        if lists(attrs, "derive", "Default") {
            self.maker(id, format!("{path}::default()"), Vec::new());
        }
    }

    fn maker(&mut self, id: ObjectId, template: String, parameters: Vec<Parameter>) {
        let name = self.types.scope.name(self.types.definitions[id.0].0).unwrap_or_default();
        let reach = self.graph.reach_of_type(&name);
        if reach.effect.is_none() {
            let makes = vec![(id, Wrapping::Bare)];
            let constants = self.types.api.constants.clone();
            self.types.api.callables.push(Callable {
                label: name,
                template,
                parameters,
                makes,
                constants,
                ..Callable::default()
            });
        }
    }
}

fn literal(path: &str, fields: &syn::Fields, parameters: &[Parameter]) -> String {
    match fields {
        syn::Fields::Unit => path.to_owned(),
        syn::Fields::Unnamed(_) => format!("{path}({})", holes(0, parameters.len())),
        syn::Fields::Named(_) => {
            let fields: Vec<_> =
                parameters.iter().enumerate().map(|(index, it)| format!("{}: ${index}", it.name)).collect();
            format!("{path} {{ {} }}", fields.join(", "))
        }
    }
}
