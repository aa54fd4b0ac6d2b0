//! Finding the callables of a crate.

use super::context::{Member, SignatureContext};
use super::reach::Callees;
use super::template::{self, either, holes, mark};
use super::types::Types;
use super::{
    Api, CallParameter, CallableKind, Dependencies, Executor, Helpers, INSIDE_CRATE, Inside, Int, Omission,
    Type, traits,
};
use gbt_program::syntax::{identifiers, is_standard_crate, last_name, type_arguments};
use gbt_program::{Container, Declared, Def, FnId, ImplDef, Items, Program};
use gbt_syntax::{Role, SourceFile};
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::visit::Visit;

/// What is needed to find a crate's [`Api`].
pub struct Discovery<'a> {
    /// The library first, then the members that it depends on, and its package's integration tests.
    pub programs: &'a [Program],
    /// Their items, [linked](gbt_program::link_all).
    pub items: &'a Items,
    /// The other crates that its tests can use.
    pub dependencies: &'a Dependencies,
    /// Whether the user has named the function with this path, so that it is called even if that is a risk.
    pub allows: &'a dyn Fn(&str) -> bool,
    /// Whether the tests may stand inside the first crate, which need then be no library.
    pub is_inside: bool,
}

pub(super) struct ApiFinder<'a> {
    pub discovery: &'a Discovery<'a>,
    pub types: Types<'a>,
}

impl Discovery<'_> {
    /// Reads the crate's interface.
    pub fn run(&self) -> Api {
        let (&Self { programs, items, dependencies, .. }, library) = (self, &self.programs[0]);
        let callees = Callees::new(programs, items, &dependencies.worldly);
        let tests = programs.iter().flat_map(|program| &program.files).flat_map(|file| &file.functions);
        let tests = tests.filter(|function| function.role == Role::Test);
        let words = BTreeSet::from_iter(
            tests.flat_map(|test| test.attrs.iter().flat_map(identifiers).chain(identifiers(&test.body))),
        );
        let executor = Executor::choose(dependencies, |name| words.contains(name));
        let (crate_name, helpers) = (
            library.compilation.name.clone(),
            Helpers::of(&programs[usize::from(self.is_inside)..], items, executor.helper()),
        );
        let mut api = Api {
            crate_name,
            constants: callees.constants(),
            words_near: callees.words_near(),
            executor,
            helpers,
            refusals: library.files.iter().flat_map(refusals_in).collect(),
            ..Api::default()
        };
        library.files.iter().for_each(|file| api.constants.add_documentation(&file.ast.attrs));
        let mut finder = ApiFinder { discovery: self, types: Types::new(items, &callees, dependencies, api) };
        if self.is_inside {
            finder.types.api.inside = Inside::of(items, |def| finder.types.outer_path(def));
        }
        items.declared().for_each(|declared| finder.item(declared));
        // Reading the fields or the methods of one object can bring in more.
        let (mut defined, mut dynamic) = (0, 0);
        loop {
            if let Some((object, id, arguments)) = finder.types.definitions.get(defined).cloned() {
                finder.literals(object, id, arguments);
                defined += 1;
            } else if let Some((object, own)) = finder.types.trait_objects.get(dynamic).cloned() {
                finder.dynamic_methods(&object, &own);
                dynamic += 1;
            } else {
                break;
            }
        }
        for file in &library.files {
            let public = file.functions.iter().filter(|function| function.public);
            for function in public.filter(|function| function.in_macro && function.role == Role::Product) {
                finder.omit(function, file, Omission::InMacro);
            }
        }
        finder.types.settle_with_lent();
        finder.types.api.settle_scopes();
        finder.types.api
    }
}

/// The places at which the product code of `file` has a `panic!` or an assertion that holds in every profile.
fn refusals_in(file: &SourceFile) -> Vec<String> {
    struct Refusals(Vec<usize>);
    impl Visit<'_> for Refusals {
        fn visit_macro(&mut self, call: &syn::Macro) {
            let is_meant = ["panic", "assert", "assert_eq", "assert_ne"].contains(&&*last_name(&call.path));
            self.0.extend(is_meant.then(|| call.bang_token.span.start().line));
        }
    }
    let mut found = Refusals(Vec::new());
    file.functions
        .iter()
        .filter(|function| function.role == Role::Product)
        .for_each(|function| found.visit_block(&function.body));
    found.0.iter().map(|line| format!("{}:{line}", file.context.file)).collect()
}

impl<'a> ApiFinder<'a> {
    fn item(&mut self, declared: &Declared) {
        let items = self.types.items;
        match declared {
            Declared::Named(def @ Def::Function(id))
                if items[*id].exposure.is_exported()
                    || items[*id].exposure.is_test
                    || self.types.is_inside(items[*id].module) =>
            {
                self.each_choice(&SignatureContext::new(items[*id].module), |this, context| {
                    let member = this.member(*id, context, None);
                    match this.types.public_path(def) {
                        Some(path) => this.function(&member, &mark(&path)),
                        None => this.leave_out(&member, Omission::NotExported),
                    }
                });
            }
            Declared::Named(def @ Def::Const(id)) if !items[*id].is_static => {
                if let Some(path) = self.types.public_path(def) {
                    let context = SignatureContext::new(items[*id].scope.module);
                    self.constant(mark(&path), &items[*id].name, &items[*id].ty, &context);
                }
            }
            Declared::Impl(id) => {
                let block = &items[*id];
                self.each_choice(&self.context_of(block), |this, context| this.block(block, context));
            }
            _ => {}
        }
    }

    /// Calls `add` once for each type that a bound it meets has to choose from.
    fn each_choice(&mut self, context: &SignatureContext, mut add: impl FnMut(&mut Self, SignatureContext)) {
        self.types.choices = 1;
        let mut choice = 0;
        while choice < self.types.choices {
            add(self, SignatureContext { choice, ..context.clone() });
            choice += 1;
        }
    }

    /// The context within `block`. Its type's parameters get the bounds of the inherent impls too, so that all choose alike.
    fn context_of(&self, block: &'a ImplDef) -> SignatureContext {
        let mut context = SignatureContext::new(block.scope.module).with(&block.generics);
        context.associated.extend(block.types.iter().cloned());
        let syn::Type::Path(ty) = &block.ty else { return context };
        let Def::Adt(id) = self.types.meaning(&ty.path, &context) else { return context };
        let name = |ty: &syn::Type| ty.to_token_stream().to_string();
        for (other, arguments) in self.types.impls_for(id).filter(|(other, _)| other.implements.is_none()) {
            let theirs = SignatureContext::new(other.scope.module).with(&other.generics);
            for (own, argument) in type_arguments(&ty.path).into_iter().zip(arguments) {
                let bounds = theirs.bounds.get(&name(argument)).into_iter().flatten();
                let shared =
                    bounds.filter(|bound| matches!(self.types.meaning(bound, &context), Def::Trait(..)));
                let shared = Vec::from_iter(shared.filter(|bound| type_arguments(bound).is_empty()).cloned());
                context
                    .bounds
                    .get_mut(&name(own))
                    .into_iter()
                    .for_each(|bounds| bounds.extend(shared.clone()));
            }
        }
        context
    }

    fn block(&mut self, block: &'a ImplDef, mut context: SignatureContext) {
        let items = self.types.items;
        for name in block.generics.type_params().map(|parameter| &parameter.ident) {
            let chosen = self.types.read(&syn::parse_quote!(#name), &context);
            context.fixed.extend(chosen.map(|ty| (name.to_string(), ty)));
        }
        let this = self.types.read(&block.ty, &context);
        context.fixed.extend(this.clone().map(|ty| ("Self".to_owned(), ty)));
        let mut members = Vec::new();
        for member in &block.members {
            match (member, &this) {
                (Def::Function(id), _)
                    if block.implements.is_some()
                        || block.is_test
                        || self.types.is_usable(block.scope.module, items[*id].exposure) =>
                {
                    members.push(*id);
                }
                (Def::Const(id), Some(this)) if items[*id].exposure.is_interface() => {
                    let path = format!("{}::{}", self.expression_path(this), items[*id].name);
                    self.constant(path, &items[*id].name, &items[*id].ty, &context);
                }
                _ => {}
            }
        }
        if let Some(path) = &block.implements {
            members.extend(self.provided(path, &members, &context));
        }
        let owner = this.as_ref().map(|ty| match ty.peeled() {
            Type::Object(id) => self.types.api[*id].name.clone(),
            other => template::shorten(&self.types.api.rust(other)),
        });
        for id in members {
            let member = self.member(id, context.clone(), owner.clone());
            let signature = member.signature;
            match (&this, &block.implements) {
                (Some(this), Some(path)) => self.trait_method(&member, this, path),
                (Some(_), None) if signature.receiver().is_some() => {
                    self.function(&member, &format!("@0.{}", signature.ident))
                }
                (Some(this), None) => {
                    self.function(&member, &format!("{}::{}", self.expression_path(this), signature.ident))
                }
                (None, None) => self.leave_out(&member, Omission::NotExported),
                (None, Some(_)) => {}
            }
        }
    }

    /// The methods that an impl of one of the crate's traits inherits.
    fn provided(&self, path: &syn::Path, written: &[FnId], context: &SignatureContext) -> Vec<FnId> {
        let items = self.types.items;
        let Def::Trait(module, name) = self.types.meaning(path, context) else { return Vec::new() };
        let owner = Some(Container::Trait(name));
        let is_inherited = |id: &FnId| {
            let method = &items[*id];
            method.module == module
                && method.scope.owner == owner
                && written.iter().all(|own| items[*own].name != method.name)
        };
        items.function_ids().filter(is_inherited).collect()
    }

    /// Adds the methods that only the trait `object` leads to, since no user can name the types that have them.
    fn dynamic_methods(&mut self, object: &Type, own: &Def) {
        for block in self.types.impls_of(own).into_iter().filter(|block| !block.is_test) {
            let mut context = self.context_of(block);
            if self
                .types
                .read(&block.ty, &context)
                .is_none_or(|ty| self.types.api.rust(&ty).contains(INSIDE_CRATE))
            {
                context.fixed.insert("Self".into(), object.clone());
                for member in &block.members {
                    let Def::Function(id) = member else { continue };
                    let member = self.member(
                        *id,
                        context.clone(),
                        object.object().map(|id| self.types.api[id].name.clone()),
                    );
                    if member.signature.receiver().is_some() {
                        self.function(&member, &format!("@0.{}", member.signature.ident));
                    }
                }
            }
        }
    }

    fn trait_method(&mut self, member: &Member<'a>, this: &Type, path: &syn::Path) {
        let (name, ty) = (member.signature.ident.to_string(), self.expression_path(this));
        let (arity, dependencies) = (member.signature.inputs.len(), &self.discovery.dependencies.features);
        let meaning = self.types.meaning(path, &member.context);
        let trait_path = match &meaning {
            Def::Trait(..) if let Some(path) = self.types.public_path(&meaning) => path,
            Def::External(path)
                if path.len() == 1 || is_standard_crate(&path[0]) || dependencies.contains_key(&path[0]) =>
            {
                let trait_name = path[path.len() - 1].as_str();
                let subject = CallParameter::of("self", this.clone().shared());
                if let Some(formats) = traits::formats(trait_name) {
                    for (name, template) in formats {
                        self.add(
                            member,
                            CallableKind::Target,
                            name,
                            template,
                            vec![subject.clone()],
                            Type::String,
                        );
                    }
                    let room = CallParameter::of("room", Type::Int(Int { name: "usize", min: 0, max: 256 }));
                    // The error is that of std, and no test of the crate looks into it.
                    let result = self.types.result(Type::Tuple(Vec::new()), Type::Tuple(Vec::new()));
                    let template = traits::format_into_bytes(if trait_name == "Debug" { ":?" } else { "" });
                    return self.add(
                        member,
                        CallableKind::Target,
                        "format",
                        template,
                        vec![subject, room],
                        result,
                    );
                } else if trait_name == "Deserialize" {
                    let (text, result) = (
                        CallParameter::of("json", Type::Str.shared()),
                        self.types.result(this.clone(), Type::Unknown),
                    );
                    return self.add(
                        member,
                        CallableKind::Target,
                        &name,
                        format!("serde_json::from_str::<{ty}>($0)"),
                        vec![text],
                        result,
                    );
                } else if let Some(idiom) = traits::idiom(trait_name, &name, &ty, arity) {
                    return self.call(member, idiom, true);
                } else if trait_name == "Drop" {
                    return;
                }
                if is_standard_crate(&path[0]) {
                    format!("std::{}", path[1..].join("::"))
                } else {
                    path.join("::")
                }
            }
            Def::External(path) => return self.leave_out(member, Omission::ForeignTrait(path.join("::"))),
            _ => return,
        };
        let written = |ty| self.types.spell(ty, &member.context).unwrap_or_else(|| "_".into());
        let arguments: Vec<String> = type_arguments(path).into_iter().map(written).collect();
        let arguments =
            if arguments.is_empty() { String::new() } else { format!("<{}>", arguments.join(", ")) };
        let marked = if trait_path.contains("::") { mark(&trait_path) } else { trait_path.clone() };
        let turbofish = self.turbofish(member);
        let full = format!(
            "<{} as {marked}{arguments}>::{name}{turbofish}({})",
            self.types.api.rust(this),
            holes(0, arity)
        );
        // A method call means the same only if nothing else has the name.
        let items = self.types.items;
        let is_of_trait = |(container, _): &(Container, Def)| match container {
            Container::Impl(id) => {
                let is_of_another = matches!((&items[*id].ty, &member.owner), (syn::Type::Path(ty), Some(own)) if items[*id].implements.is_none() && last_name(&ty.path) != *own);
                is_of_another || items[*id].is_of(template::last_name(&trait_path))
            }
            Container::Trait(name) => name == template::last_name(&trait_path),
        };
        let is_parameter =
            |ty: &&syn::Type| member.context.bounds.contains_key(&ty.to_token_stream().to_string());
        // A private trait on a type of std often repeats its methods, which a test would call in their place.
        let may_mirror_std = trait_path.starts_with(INSIDE_CRATE)
            || member.function.is_some_and(|(function, _)| identifiers(&function.body).contains(&name));
        let is_plain = (arguments.is_empty()
            || type_arguments(path).iter().all(is_parameter) && self.types.api.rust(this).contains('<'))
            && member.signature.receiver().is_some()
            && marked != trait_path
            && (this.object().is_some() || !may_mirror_std)
            && items.members(&name).iter().all(is_of_trait);
        let plain = format!("`+{trait_path}`@0.{name}{turbofish}({})", holes(1, arity));
        self.call(
            member,
            if is_plain { either(&full, &plain) } else { full },
            !arguments.is_empty() || this.object().is_none(),
        );
    }

    /// `ty` as it stands before `::` in an expression.
    pub fn expression_path(&self, ty: &Type) -> String {
        let Type::Object(id) = ty else { return format!("<{}>", self.types.api.rust(ty)) };
        let object = &self.types.api[*id];
        match object.arguments.replace("'_, ", "").as_str() {
            "" | "<'_>" => object.path.clone(),
            arguments => format!("{}::{arguments}", object.path),
        }
    }
}
