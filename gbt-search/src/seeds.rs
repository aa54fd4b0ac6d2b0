//! Candidates from Rust that someone else wrote: the existing tests, and the solver's calls.
//!
//! Names are matched without being resolved, and an argument that cannot be read becomes the plainest value of its type.
//! A wrong guess costs one evaluation.

use crate::api::{Api, CallableId, CallableKind, Constants, ObjectId, Type};
use crate::candidate::{Candidate, Instance, PlannedCall, Value};
use gbt_program::Items;
use gbt_program::syntax::{identifiers, last_name, segments};
use quote::ToTokens;
use std::cell::Cell;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Expr, ExprMethodCall, Lit, Token};

/// The most seeds from one test, and from all.
const MAX_SEEDS: [usize; 2] = [40, 3000];

/// The most expressions that are read for one call.
const FUEL: u32 = 2000;

/// Methods that give the value that they are called on, as far as a seed cares.
const SAME_VALUE: [&str; 18] = [
    "unwrap",
    "unwrap_err",
    "expect",
    "clone",
    "to_string",
    "to_owned",
    "into",
    "as_str",
    "as_bytes",
    "as_slice",
    "as_ref",
    "to_vec",
    "iter",
    "into_iter",
    "collect",
    "copied",
    "cloned",
    "ok",
];

impl Api {
    /// The calls that the tests among `items` make. Their literals join the constants of the functions that they name.
    pub fn learn_from_tests(&mut self, items: &Items) -> Vec<Candidate> {
        let mut seeds = Vec::new();
        for test in items.function_ids().map(|id| &items[id]).filter(|function| function.exposure.is_test) {
            let (mut constants, names) = (Constants::default(), identifiers(&test.body));
            constants.add_all_literals(test.body.to_token_stream());
            self.constants.add_all(&constants);
            let named = self
                .callables
                .iter_mut()
                .filter(|callable| callable.function.is_some() && names.contains(&callable.name));
            named.for_each(|callable| callable.constants.add_all(&constants));
            let mut lifter = Lifter::new(self);
            lifter.visit_block(&test.body);
            seeds.extend(lifter.found.into_iter().take(MAX_SEEDS[0]));
        }
        seeds.truncate(MAX_SEEDS[1]);
        seeds
    }

    /// The call that `text` is, with exactly its values.
    pub(crate) fn recorded_in(&self, text: &str) -> Option<Candidate> {
        let (lifter, call) = (Lifter { is_exact: true, ..Lifter::new(self) }, syn::parse_str(text).ok()?);
        self.targets().find_map(|id| lifter.call(id, &call, 0)).map(Candidate::of)
    }

    /// The calls in `text`, an expression.
    pub fn seeds_in(&self, text: &str) -> Vec<Candidate> {
        let mut lifter = Lifter::new(self);
        syn::parse_str(text).iter().for_each(|expr| lifter.visit_expr(expr));
        lifter.found
    }
}

struct Lifter<'a> {
    api: &'a Api,
    bindings: Vec<LetBinding>,
    found: Vec<Candidate>,
    fuel: Cell<u32>,
    /// Whether a call is given up if an argument cannot be read.
    is_exact: bool,
}

/// A variable, or a method that has been called on one.
enum LetBinding {
    Variable(String, Expr),
    Step(String, ExprMethodCall),
}

impl Visit<'_> for Lifter<'_> {
    fn visit_local(&mut self, local: &syn::Local) {
        visit::visit_local(self, local);
        let pattern = if let syn::Pat::Type(typed) = &local.pat { &*typed.pat } else { &local.pat };
        if let (syn::Pat::Ident(name), Some(init)) = (pattern, &local.init) {
            self.bindings.push(LetBinding::Variable(name.ident.to_string(), (*init.expr).clone()));
        }
    }

    fn visit_expr(&mut self, expr: &Expr) {
        visit::visit_expr(self, expr);
        self.fuel.set(FUEL);
        if matches!(expr, Expr::Call(_) | Expr::MethodCall(_)) {
            let call = self.api.targets().find_map(|id| self.call(id, expr, self.bindings.len()));
            self.found.extend(call.map(Candidate::of).filter(|candidate| !self.found.contains(candidate)));
        }
        if let Expr::MethodCall(call) = expr
            && let Expr::Path(variable) = &*call.receiver
        {
            self.bindings.push(LetBinding::Step(last_name(&variable.path), call.clone()));
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        macro_arguments(call).iter().for_each(|argument| self.visit_expr(argument));
    }
}

impl<'a> Lifter<'a> {
    fn new(api: &'a Api) -> Self {
        Self { api, bindings: Vec::new(), found: Vec::new(), fuel: Cell::new(FUEL), is_exact: false }
    }

    /// `expr` as a call of `id`. It sees the first `scope` bindings.
    fn call(&self, id: CallableId, expr: &Expr, scope: usize) -> Option<PlannedCall> {
        let callable = &self.api[id];
        let is_named = |path: &syn::Path| match &segments(path)[..] {
            [.., owner, name] if owner.starts_with(char::is_uppercase) && owner != "Default" => {
                *name == callable.name && callable.owner.as_ref().is_none_or(|own| own == owner)
            }
            names => names.last() == Some(&callable.name),
        };
        let arguments: Vec<Option<&Expr>> = match expr {
            Expr::Call(call) if matches!(&*call.func, Expr::Path(function) if is_named(&function.path)) => {
                call.args.iter().map(Some).collect()
            }
            Expr::MethodCall(call)
                if call.method == callable.name || call.method == "parse" && callable.name == "from_str" =>
            {
                [&*call.receiver].into_iter().chain(&call.args).map(Some).collect()
            }
            Expr::Path(constant) if is_named(&constant.path) => Vec::new(),
            Expr::Struct(literal) if callable.kind == CallableKind::Literal && is_named(&literal.path) => {
                let field = |name: &str| {
                    literal.fields.iter().find(|field| field.member.to_token_stream().to_string() == name)
                };
                callable
                    .parameters
                    .iter()
                    .map(|parameter| field(&parameter.name).map(|field| &field.expr))
                    .collect()
            }
            _ => return None,
        };
        self.arguments(id, 0, &arguments, scope).filter(|_| arguments.len() == callable.parameters.len())
    }

    fn arguments(
        &self,
        id: CallableId,
        first: usize,
        arguments: &[Option<&Expr>],
        scope: usize,
    ) -> Option<PlannedCall> {
        let read = |(parameter, argument): (&crate::api::CallParameter, &Option<&Expr>)| {
            let value = argument.and_then(|argument| self.value(argument, &parameter.ty, scope));
            value.or_else(|| {
                Value::plainest(self.api, &parameter.ty)
                    .filter(|_| !self.is_exact && parameter.name != "self")
            })
        };
        let arguments =
            self.api[id].parameters[first..].iter().zip(arguments).map(read).collect::<Option<_>>()?;
        Some(PlannedCall { callable: id, arguments })
    }

    fn value(&self, expr: &Expr, ty: &Type, scope: usize) -> Option<Value> {
        self.fuel.set(self.fuel.get().checked_sub(1)?);
        let ty = ty.peeled();
        let made =
            |id: &ObjectId| self.api[*id].makers.iter().find_map(|maker| self.call(*maker, expr, scope));
        let items = |items: Vec<&Expr>| {
            let item = |(index, item)| {
                self.value(item, ty.item(index).filter(|ty| self.api.depth_of(ty).is_some())?, scope)
            };
            let fixed = match ty {
                Type::Array(_, length) => Some(*length),
                Type::Tuple(parts) | Type::Built { parts, .. } => Some(parts.len()),
                _ => None,
            };
            let fits = fixed.map_or(ty.item(0).is_some(), |length| length == items.len());
            items.into_iter().enumerate().map(item).collect::<Option<_>>().filter(|_| fits).map(Value::Items)
        };
        match (expr, ty) {
            (_, Type::Object(id)) if let Some(maker) = made(id) => Some(Value::made_by(maker)),
            (Expr::Path(path), _) if let Some(value) = self.variable(&last_name(&path.path), ty, scope) => {
                Some(value)
            }
            (
                Expr::Reference(syn::ExprReference { expr, .. })
                | Expr::Paren(syn::ExprParen { expr, .. })
                | Expr::Try(syn::ExprTry { expr, .. })
                | Expr::Cast(syn::ExprCast { expr, .. })
                | Expr::Index(syn::ExprIndex { expr, .. })
                | Expr::Await(syn::ExprAwait { base: expr, .. }),
                _,
            ) => self.value(expr, ty, scope),
            (Expr::MethodCall(call), _) if SAME_VALUE.iter().any(|name| call.method == name) => {
                self.value(&call.receiver, ty, scope)
            }
            (Expr::Range(range), Type::Built { .. }) => {
                items(range.start.iter().chain(&range.end).map(|end| &**end).collect())
            }
            (Expr::Tuple(tuple), Type::Tuple(_)) => items(tuple.elems.iter().collect()),
            (Expr::Call(call), Type::Built { .. } | Type::Option(_))
                if let Some(value) = items(call.args.iter().collect())
                    .filter(|_| call.args.len() == 1 || !matches!(ty, Type::Option(_))) =>
            {
                Some(value)
            }
            (_, Type::Built { parts, .. }) if parts.len() == 1 => items(vec![expr]),
            (Expr::Array(array), _) if !matches!(ty, Type::Option(_)) => items(array.elems.iter().collect()),
            (Expr::Macro(call), _) if ty.is_list() => items(macro_arguments(&call.mac).iter().collect()),
            (Expr::Call(call), _) if call.args.len() == 1 => self.value(&call.args[0], ty, scope),
            _ => literal(expr, ty),
        }
    }

    /// The value of the variable `name`, after the methods that have been called on it.
    fn variable(&self, name: &str, ty: &Type, scope: usize) -> Option<Value> {
        let (start, init) =
            self.bindings[..scope].iter().enumerate().rev().find_map(|(at, binding)| match binding {
                LetBinding::Variable(own, init) if own == name => Some((at, init)),
                _ => None,
            })?;
        let (mut value, id) = (self.value(init, ty, start)?, ty.object());
        for (at, binding) in self.bindings.iter().enumerate().take(scope).skip(start) {
            if let (LetBinding::Step(own, call), Value::Object(instance), Some(id)) =
                (binding, &mut value, id)
                && own == name
            {
                let Instance { steps, .. } = &mut **instance;
                let fits = |method: &&CallableId| {
                    let method = &self.api[**method];
                    call.method == method.name
                        && method.may_change(0)
                        && method.parameters.len() == call.args.len() + 1
                };
                let arguments = Vec::from_iter(call.args.iter().map(Some));
                steps.extend(
                    self.api[id]
                        .methods
                        .iter()
                        .filter(fits)
                        .find_map(|method| self.arguments(*method, 1, &arguments, at)),
                );
            }
        }
        Some(value)
    }
}

pub(crate) fn macro_arguments(call: &syn::Macro) -> Vec<Expr> {
    call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        .map(Vec::from_iter)
        .unwrap_or_default()
}

fn literal(expr: &Expr, ty: &Type) -> Option<Value> {
    let bytes = |bytes: &[u8]| Value::Items(bytes.iter().map(|byte| Value::Int((*byte).into())).collect());
    let is_bytes = ty.is_list() && ty.item(0).is_some_and(Type::is_byte);
    Some(match (expr, ty) {
        (Expr::Path(path), Type::Int(int)) if last_name(&path.path) == "MAX" => Value::Int(int.max),
        (Expr::Path(path), Type::Int(int)) if last_name(&path.path) == "MIN" => Value::Int(int.min),
        (Expr::Unary(negation), Type::Float { .. })
            if let Value::Float(number) = literal(&negation.expr, ty)? =>
        {
            Value::Float(-number)
        }
        (Expr::Lit(syn::ExprLit { lit, .. }), _) => match (lit, ty) {
            (Lit::Bool(value), Type::Bool) => Value::Bool(value.value),
            (Lit::Char(value), Type::Char) => Value::Char(value.value()),
            (Lit::Byte(value), _) if ty.is_byte() => Value::Int(value.value().into()),
            (Lit::Int(value), Type::Int(int)) => {
                Value::Int(value.base10_parse::<i128>().ok()?.clamp(int.min, int.max))
            }
            (Lit::Float(value), Type::Float { single }) => {
                Value::Float(crate::values::fit_float(value.base10_parse().ok()?, *single))
            }
            (Lit::Str(value), Type::Str | Type::String) => Value::Text(value.value()),
            (Lit::Str(value), _) if is_bytes => bytes(value.value().as_bytes()),
            (Lit::ByteStr(value), _) if is_bytes => bytes(&value.value()),
            _ => return None,
        },
        (_, Type::Int(int)) => Value::Int(crate::api::fold(expr)?.clamp(int.min, int.max)),
        _ => return None,
    })
}
