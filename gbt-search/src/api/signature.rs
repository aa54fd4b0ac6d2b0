//! From one function's signature to a callable.

use super::context::{Member, SignatureContext};
use super::discover::ApiFinder;
use super::template::holes;
use super::{CallParameter, Callable, CallableKind, CalledFunction, Intrusion, Omission, Type, traits};
use gbt_model::SkipReason;
use gbt_program::FnId;
use gbt_program::syntax::identifiers;
use gbt_syntax::{Function, Role, SourceFile};
use quote::ToTokens;
use syn::{FnArg, ReceiverKind};

impl<'a> ApiFinder<'a> {
    pub fn member(&self, id: FnId, context: SignatureContext, owner: Option<String>) -> Member<'a> {
        Member {
            signature: &self.types.items[id].signature,
            function: self.types.callees.function(id),
            context,
            owner,
            module: self.types.items[id].module,
            exposure: self.types.items[id].exposure,
        }
    }

    /// Adds a call that is `callee` followed by arguments.
    pub fn function(&mut self, member: &Member<'a>, callee: &str) {
        let arguments = holes(usize::from(callee.starts_with('@')), member.signature.inputs.len());
        let turbofish = self.turbofish(member);
        self.call(member, format!("{callee}{turbofish}({arguments})"), false);
    }

    /// The type arguments, if some type parameter cannot be inferred from the other arguments.
    pub fn turbofish(&mut self, member: &Member<'a>) -> String {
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
    pub fn call(&mut self, member: &Member<'a>, template: String, overloaded: bool) {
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
        let borrows = |ty: &Type| ty.object().is_some_and(|id| self.types.api[id].borrows);
        if parameters.iter().any(|parameter| borrows(&parameter.ty)) {
            for (parameter, input) in parameters.iter_mut().zip(&member.signature.inputs) {
                if let (Type::Reference { to, forever, .. }, syn::Type::Reference(written)) =
                    (&mut parameter.ty, name_and_type(input).1)
                {
                    *forever |= written.lifetime.is_some() && !matches!(**to, Type::Object(_));
                }
            }
        }
        let (written, is_async) = match &member.signature.output {
            syn::ReturnType::Type(_, ty) => {
                self.types.future_output(ty).map_or((Some(&**ty), false), |output| (Some(output), true))
            }
            syn::ReturnType::Default => (None, false),
        };
        let is_async = is_async || member.signature.asyncness.is_some();
        let template = if is_async { self.types.api.executor.awaited(&template) } else { template };
        let (name, context) = (member.signature.ident.to_string(), context.lenient());
        let result = match written {
            Some(_) if template.starts_with("serde_json::") => self.types.result(Type::String, Type::Unknown),
            Some(written) => self.types.read(written, &context).unwrap_or(Type::Unknown),
            None => Type::Tuple(Vec::new()),
        };
        match written.and_then(|written| self.types.item_of(written, &result, &context)) {
            // An iterator does nothing until it is used, so only its items are worth a test.
            Some(item) => {
                self.add(member, CallableKind::Builder, &name, template.clone(), parameters.clone(), result);
                self.add(
                    member,
                    CallableKind::Target,
                    &name,
                    template + traits::COLLECT,
                    parameters,
                    Type::Vec(Box::new(item)),
                );
            }
            None => self.add(member, CallableKind::Target, &name, template, parameters, result),
        }
    }

    /// Adds a call of `member`, unless that is a risk. Only the library's own functions are targets.
    pub fn add(
        &mut self,
        member: &Member<'a>,
        kind: CallableKind,
        name: &str,
        mut template: String,
        parameters: Vec<CallParameter>,
        result: Type,
    ) {
        let Some((function, file)) = member.function else { return };
        let api = &self.types.api;
        // A generic function runs the methods of the types that it is given.
        let given = parameters.iter().map(|parameter| super::template::shorten(&api.rust(&parameter.ty)));
        let given = Vec::from_iter(given.flat_map(|ty| {
            Vec::from_iter(
                ty.split(|letter: char| !letter.is_alphanumeric() && letter != '_').map(String::from),
            )
        }));
        let reach = self.types.callees.behind_function(function.key, &given);
        let is_unsafe = matches!(member.signature.safety, syn::Safety::Unsafe(_));
        let (scope, intrusion) = self.types.privacy(member.module, member.exposure);
        // A private function may be sound only for what its callers pass.
        let is_delicate = intrusion > Intrusion::None && gbt_syntax::mentions(&function.body, &["unsafe"]);
        if self.discovery.is_inside && gbt_syntax::marks_test(&function.attrs) {
            return;
        } else if self.discovery.is_inside && name == "main" && member.owner.is_none() {
            return self.leave_out(member, Omission::Effect("the program's arguments".into()));
        }
        self.types.api.has_effects |= reach.effect.is_some() && (self.discovery.allows)(&function.name);
        let risk =
            reach.effect.map(Omission::Effect).or((is_unsafe || is_delicate).then_some(Omission::Unsafe));
        let excluded = matches!(function.skip, Some(SkipReason::Attribute | SkipReason::Comment))
            && function.role == Role::Product;
        let risk = risk.filter(|_| !(self.discovery.allows)(&function.name));
        if let Some(reason) = excluded.then_some(Omission::Excluded).or(risk) {
            return self.leave_out(member, reason);
        }
        if is_unsafe {
            template = format!("unsafe {{ {template} }}");
        }
        let origin = self.origin(function, file);
        let kind = if origin.is_some() { kind } else { CallableKind::Builder };
        let is_async = template.contains("gbt_wait(");
        self.types.api.add(Callable {
            owner: member.owner.clone(),
            function: origin,
            // A path has a scope of its own, and an export may widen it.
            scope: scope.filter(|_| member.owner.is_some()),
            intrusion,
            module: Some(member.module).filter(|module| self.types.is_inside(*module)),
            reaches: reach.functions,
            constants: reach.constants,
            needs_runtime: is_async || reach.spawns,
            writes_through: is_async
                || reach.writes_through
                || result.is_unit()
                || self.types.api.inside(&result, gbt_model::generation::Access::Ok).is_unit()
                    && name != "format",
            must_use: function.attrs.iter().any(|attr| attr.path().is_ident("must_use"))
                || function.owner.as_ref().is_some_and(|owner| owner.trait_path.is_some()),
            ..Callable::new(kind, name, template, parameters, result)
        });
    }

    pub fn leave_out(&mut self, member: &Member<'a>, reason: Omission) {
        let is_unsafe = matches!(member.signature.safety, syn::Safety::Unsafe(_))
            && matches!(reason, Omission::Parameter(_));
        if let Some((function, file)) = member.function {
            self.omit(function, file, if is_unsafe { Omission::Unsafe } else { reason });
        }
    }

    /// Lists `function` as not called. A risk comes before any `reason` that better tools would lift.
    pub fn omit(&mut self, function: &Function, file: &SourceFile, reason: Omission) {
        let is_final = matches!(reason, Omission::NotExported | Omission::Excluded)
            || (self.discovery.allows)(&function.name);
        let effect = || self.types.callees.behind_function(function.key, &[]).effect.filter(|_| !is_final);
        let left_out = self
            .origin(function, file)
            .map(|origin| origin.left_out(effect().map_or(reason, Omission::Effect)));
        self.types.api.left_out.extend(left_out);
    }

    /// `function`, if it is product code of the library.
    fn origin(&self, function: &Function, file: &SourceFile) -> Option<CalledFunction> {
        let is_own = self.discovery.programs[0].files.iter().any(|own| std::ptr::eq(own, file))
            && function.role == Role::Product;
        let documentation = function.attrs.iter().filter(|attr| attr.path().is_ident("doc"));
        is_own.then(|| CalledFunction {
            key: function.key,
            name: function.name.clone(),
            file: file.context.file.clone(),
            line: file.source.position(function.range.start).line,
            documentation: documentation
                .map(|attr| attr.to_token_stream().to_string().to_lowercase())
                .collect(),
        })
    }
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
