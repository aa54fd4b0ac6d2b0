//! Finding the callables of a crate.

use super::context::{SignatureContext, trait_paths};
use super::reach::Callees;
use super::template::{self, holes, mark};
use super::types::Types;
use super::{Api, CallParameter, Callable, CalledFunction, ObjectId, Omission, Type, traits};
use gbt_model::SkipReason;
use gbt_program::syntax::{identifiers, is_standard_crate, last_name, type_arguments};
use gbt_program::{Container, Declared, Def, FnId, ImplDef, Program};
use gbt_syntax::{Function, Role, SourceFile};
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::{FnArg, ReceiverKind, Signature};

/// What is needed to find a crate's [`Api`].
pub struct Discovery<'a> {
    /// The crate's source.
    pub source: &'a Program,
    /// Its name in paths.
    pub crate_name: &'a str,
    /// The names of its dependencies that use files, the network or other processes.
    pub worldly: &'a BTreeSet<String>,
    /// Whether the user has named the function with this path, so that it is called even if that is a risk.
    pub allows: &'a dyn Fn(&str) -> bool,
}

pub(super) struct ApiFinder<'a> {
    discovery: &'a Discovery<'a>,
    pub types: Types<'a>,
    pub callees: Callees<'a>,
}

/// A function, and what stands around it.
struct Member<'a> {
    signature: &'a Signature,
    /// It as its file has it, unless it is test code.
    function: Option<(&'a Function, &'a SourceFile)>,
    context: SignatureContext,
    /// The last name of its type, if it has one.
    owner: Option<String>,
}

impl Discovery<'_> {
    /// Reads the crate's interface.
    pub fn run(&self) -> Api {
        let (items, callees) = (self.source.items(), Callees::new(self.source, self.worldly));
        let mut api =
            Api { crate_name: self.crate_name.to_owned(), constants: callees.constants(), ..Api::default() };
        self.source.files.iter().for_each(|file| api.constants.add_documentation(&file.ast.attrs));
        let mut finder = ApiFinder { discovery: self, types: Types::new(items, api), callees };
        items.declared().for_each(|declared| finder.item(declared));
        // Reading the fields of one object can bring in more.
        let mut index = 0;
        while index < finder.types.definitions.len() {
            finder.literals(ObjectId(index));
            index += 1;
        }
        let mut api = finder.types.api;
        for file in &self.source.files {
            let public = file.functions.iter().filter(|function| function.public);
            let hidden = public.filter(|function| function.in_macro && function.role == Role::Product);
            api.left_out.extend(hidden.map(|function| origin(function, file).left_out(Omission::InMacro)));
        }
        api.settle();
        api
    }
}

impl<'a> ApiFinder<'a> {
    fn item(&mut self, declared: &Declared) {
        let items = self.types.items;
        match declared {
            Declared::Named(def @ Def::Function(id)) if items[*id].exposure.is_exported() => {
                let member = self.member(*id, SignatureContext::new(items[*id].module), None);
                match self.types.public_path(items[*id].module, def) {
                    Some(path) => self.function(&member, &mark(&path)),
                    None => self.leave_out(&member, Omission::NotExported),
                }
            }
            Declared::Named(def @ Def::Const(id)) if !items[*id].is_static => {
                let module = items[*id].scope.module;
                if let Some(path) = self.types.public_path(module, def) {
                    self.constant(mark(&path), &items[*id].ty, &SignatureContext::new(module));
                }
            }
            Declared::Impl(id) if !items[*id].is_test => self.block(&items[*id]),
            _ => {}
        }
    }

    fn member(&self, id: FnId, context: SignatureContext, owner: Option<String>) -> Member<'a> {
        let function =
            self.discovery.source.function(id).filter(|(function, _)| function.role == Role::Product);
        Member { signature: &self.types.items[id].signature, function, context, owner }
    }

    fn block(&mut self, block: &'a ImplDef) {
        let (items, mut context) =
            (self.types.items, SignatureContext::new(block.scope.module).with(&block.generics));
        let this = self.types.read(&block.ty, &context);
        context.fixed.extend(this.clone().map(|ty| ("Self".to_owned(), ty)));
        context.associated.extend(block.types.iter().cloned());
        let mut members = Vec::new();
        for member in &block.members {
            match (member, &this) {
                (Def::Function(id), _)
                    if block.implements.is_some() || items[*id].exposure.is_interface() =>
                {
                    members.push(*id);
                }
                (Def::Const(id), Some(this)) if items[*id].exposure.is_interface() => {
                    let path = format!("{}::{}", self.expression_path(this), items[*id].name);
                    self.constant(path, &items[*id].ty, &context);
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

    fn trait_method(&mut self, member: &Member<'a>, this: &Type, path: &syn::Path) {
        let (name, ty) = (member.signature.ident.to_string(), self.expression_path(this));
        let trait_path = match self.types.meaning(path, &member.context) {
            ref own @ Def::Trait(module, _) if let Some(path) = self.types.public_path(module, own) => {
                mark(&path)
            }
            Def::External(path) if path.len() == 1 || is_standard_crate(&path[0]) => {
                let trait_name = path[path.len() - 1].as_str();
                let arity = member.signature.inputs.len();
                if let Some(formats) = traits::formats(trait_name) {
                    let subject =
                        CallParameter { name: "self".into(), ty: this.clone().shared(), generic: false };
                    return formats.into_iter().for_each(|(name, template)| {
                        self.add(member, name, template, vec![subject.clone()])
                    });
                } else if let Some(idiom) = traits::idiom(trait_name, &name, &ty, arity) {
                    return self.call(member, idiom, true);
                } else if trait_name == "Drop" {
                    return;
                }
                if path.len() == 1 {
                    trait_name.to_owned()
                } else {
                    mark(&format!("std::{}", path[1..].join("::")))
                }
            }
            Def::External(path) => return self.leave_out(member, Omission::ForeignTrait(path.join("::"))),
            _ => return,
        };
        let written = |ty| self.types.spell(ty, &member.context).unwrap_or_else(|| "_".into());
        let arguments: Vec<String> = type_arguments(path).into_iter().map(written).collect();
        let this_rust = self.types.api.rust(this);
        let callee = match (&arguments[..], this) {
            ([], Type::Object(_)) if member.signature.receiver().is_some() => format!("{trait_path}::{name}"),
            ([], _) => format!("<{this_rust} as {trait_path}>::{name}"),
            _ => format!("<{this_rust} as {trait_path}<{}>>::{name}", arguments.join(", ")),
        };
        self.function(member, &callee);
    }

    /// Adds a call that is `callee` followed by arguments.
    fn function(&mut self, member: &Member<'a>, callee: &str) {
        let arguments = holes(usize::from(callee.starts_with('@')), member.signature.inputs.len());
        let turbofish = self.turbofish(member);
        self.call(member, format!("{callee}{turbofish}({arguments})"), false);
    }

    /// The type arguments, if some type parameter cannot be inferred from the other arguments.
    fn turbofish(&mut self, member: &Member<'a>) -> String {
        let generics = &member.signature.generics;
        let context = member.context.with(generics);
        let mut hints = member.signature.inputs.to_token_stream();
        hints.extend(context.bounds.values().flatten().map(ToTokens::to_token_stream));
        let hints = identifiers(&hints);
        let mut choose = |name: &syn::Ident| match hints.contains(&name.to_string()) {
            true => None,
            false => self.types.spell(&syn::parse_quote!(#name), &context),
        };
        let chosen: Vec<Option<String>> =
            generics.type_params().map(|parameter| choose(&parameter.ident)).collect();
        if chosen.iter().all(Option::is_none) {
            return String::new();
        }
        format!("::<{}>", chosen.iter().map(|ty| ty.as_deref().unwrap_or("_")).collect::<Vec<_>>().join(", "))
    }

    /// Adds a call with the parameters of the signature. `overloaded` says that the arguments choose the impl.
    fn call(&mut self, member: &Member<'a>, template: String, overloaded: bool) {
        let context = member.context.with(&member.signature.generics);
        let mut parameters = Vec::new();
        for input in &member.signature.inputs {
            let (name, written) = name_and_type(input);
            let Some(ty) = self.types.read(&written, &context).filter(|ty| !ty.is_unsized()) else {
                return self.leave_out(member, Omission::Parameter(spelled(&written)));
            };
            let open = |word: &String| word == "impl" || word == "dyn" || context.bounds.contains_key(word);
            let generic = overloaded || identifiers(&written).iter().any(open);
            parameters.push(CallParameter { name, ty, generic });
        }
        // An object with a lifetime may keep what is passed along with it.
        let borrows = |ty: &Type| matches!(ty.peeled(), Type::Object(id) if self.types.api[*id].borrows);
        if parameters.iter().any(|parameter| borrows(&parameter.ty)) {
            for (parameter, input) in parameters.iter_mut().zip(&member.signature.inputs) {
                if let (Type::Reference { to, forever, .. }, syn::Type::Reference(written)) =
                    (&mut parameter.ty, name_and_type(input).1)
                {
                    *forever |= written.lifetime.is_some() && !matches!(**to, Type::Object(_));
                }
            }
        }
        self.add(member, &member.signature.ident.to_string(), template, parameters);
    }

    fn add(&mut self, member: &Member<'a>, name: &str, mut template: String, parameters: Vec<CallParameter>) {
        let Some((function, file)) = member.function else { return };
        let reach = self.callees.behind_function(function.key);
        let is_unsafe = matches!(member.signature.safety, syn::Safety::Unsafe(_));
        let risk = reach.effect.map(Omission::Effect).or(is_unsafe.then_some(Omission::Unsafe));
        let excluded = matches!(function.skip, Some(SkipReason::Attribute | SkipReason::Comment));
        let obstacle =
            function.is_async.then_some(Omission::Async).or(excluded.then_some(Omission::Excluded));
        if let Some(reason) = obstacle.or(risk.filter(|_| !(self.discovery.allows)(&function.name))) {
            return self.leave_out(member, reason);
        }
        if is_unsafe {
            template = format!("unsafe {{ {template} }}");
        }
        let mut callable = Callable {
            label: member.owner.iter().map(String::as_str).chain([name]).collect::<Vec<_>>().join("::"),
            template,
            parameters,
            function: Some(origin(function, file)),
            reaches: reach.functions,
            constants: reach.constants,
            ..Callable::default()
        };
        if let syn::ReturnType::Type(_, result) = &member.signature.output
            && !callable.template.ends_with(traits::COLLECT)
        {
            callable.makes = self.types.results(result, &member.context.with(&member.signature.generics));
            if is_iterator(result) {
                callable.template += traits::COLLECT;
            }
        }
        self.types.api.callables.push(callable);
    }

    fn leave_out(&mut self, member: &Member<'a>, reason: Omission) {
        let left_out = member.function.map(|(function, file)| origin(function, file).left_out(reason));
        self.types.api.left_out.extend(left_out);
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

fn origin(function: &Function, file: &SourceFile) -> CalledFunction {
    let line = file.source.position(function.range.start).line;
    CalledFunction { key: function.key, name: function.name.clone(), file: file.context.file.clone(), line }
}

fn name_and_type(input: &FnArg) -> (String, syn::Type) {
    match input {
        FnArg::Receiver(receiver) => {
            let ty = match &receiver.kind {
                ReceiverKind::Reference(_, _, mutability) => syn::parse_quote!(&#mutability Self),
                ReceiverKind::Typed(_, ty) => (**ty).clone(),
                _ => syn::parse_quote!(Self),
            };
            ("self".into(), ty)
        }
        FnArg::Typed(typed) => match &*typed.pat {
            syn::Pat::Ident(name) => (name.ident.to_string(), (*typed.ty).clone()),
            _ => ("value".into(), (*typed.ty).clone()),
        },
    }
}

fn is_iterator(ty: &syn::Type) -> bool {
    let syn::Type::ImplTrait(opaque) = ty else { return false };
    let ends_so = |path: &syn::Path| {
        let name = last_name(path);
        name.ends_with("Iterator") && name != "IntoIterator"
    };
    trait_paths(&opaque.bounds).iter().any(ends_so)
}

/// `ty`, spaced as a person writes it.
fn spelled(ty: &syn::Type) -> String {
    let spaced = [
        (" :: ", "::"),
        (" < ", "<"),
        (" >", ">"),
        ("& ", "&"),
        ("* ", "*"),
        (" ,", ","),
        (" ;", ";"),
        ("fn (", "fn("),
    ];
    spaced.iter().fold(ty.to_token_stream().to_string(), |text, (from, to)| text.replace(from, to))
}
