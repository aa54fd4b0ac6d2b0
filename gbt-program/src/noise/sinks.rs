//! The calls that are noise, or whose arguments are.

use super::facts::FileFacts;
use super::purity::{has_evident_effect, is_pure};
use super::{FunctionCode, Places, is_among};
use gbt_model::noise::NoiseRule;
use gbt_syntax::{
    bare_name, called_name, expr_range, is_capitalised, last_name, mentions, range_of, stmt_range,
};
use quote::ToTokens;
use std::collections::HashMap;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Expr, Lit, Macro, Member, Pat, Stmt, Token};

pub fn find(facts: &FileFacts<'_>, code: FunctionCode<'_>, found: &mut Places<'_>) {
    let mut search = SinkSearch { facts, code, found, collections: HashMap::new() };
    code.signature.inspect(|signature| search.visit_signature(signature));
    search.visit_block(code.body);
}

struct SinkSearch<'a, 'r> {
    facts: &'a FileFacts<'a>,
    code: FunctionCode<'a>,
    found: &'a mut Places<'r>,
    /// Whether each variable was last declared as a collection.
    collections: HashMap<String, bool>,
}

/// How sure it is that a string in some place is meant for people.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TextUse {
    /// It is the error.
    Message,
    /// It is a part of the error, which may as well be a key or a code. Several words make it a message.
    Part,
}

impl SinkSearch<'_, '_> {
    fn declare(&mut self, pattern: &Pat, is_collection: bool) {
        if let Pat::Ident(name) = pattern {
            self.collections.insert(name.ident.to_string(), is_collection);
        }
    }

    fn is_collection(&self, receiver: &Expr) -> bool {
        match receiver {
            Expr::Field(syn::ExprField { member: Member::Named(name), .. }) => {
                self.facts.field_is_collection(&name.to_string())
            }
            _ => {
                bare_name(receiver).is_some_and(|name| self.collections.get(&name.to_string()) == Some(&true))
            }
        }
    }

    fn capacity(&mut self, expr: &Expr) {
        let (hint, is_of_collection) = match expr {
            Expr::Call(call)
                if last_name(&call.func)
                    .is_some_and(|name| name.to_string().starts_with("with_capacity")) =>
            {
                let is_of_collection =
                    matches!(&*call.func, Expr::Path(named) if self.facts.is_of_collection(&named.path));
                (call.args.first().filter(|hint| is_pure(hint)), is_of_collection)
            }
            Expr::MethodCall(call)
                if is_among(&call.method, "reserve reserve_exact shrink_to shrink_to_fit") =>
            {
                (Some(expr).filter(|_| call.args.iter().all(is_pure)), self.is_collection(&call.receiver))
            }
            _ => return,
        };
        // An iterator's hint may be wrong, so nothing but speed can depend on it.
        let is_hint =
            || is_of_collection && !self.facts.reads_capacity || mentions(self.code.body, &["size_hint"]);
        hint.filter(|_| is_hint()).inspect(|hint| self.found.add(expr_range(hint), NoiseRule::Capacity));
    }

    /// Whether `expr` only lets time pass. A sleep that is neither awaited nor a statement may be a timeout.
    fn is_sleep(&self, expr: &Expr, is_waited_for: bool) -> bool {
        let call = match expr {
            Expr::Await(awaited) => return self.is_sleep(&awaited.base, true),
            Expr::Call(call) if call.args.iter().all(is_pure) => call,
            _ => return false,
        };
        match Vec::from_iter(segments(&call.func))[..] {
            [.., name] if !is_among(name, "delay_for sleep spin_loop yield_now") => false,
            [.., module, _] => {
                is_among(module, "hint thread") || is_waited_for && is_among(module, "task time")
            }
            [name] => is_waited_for && !self.facts.defines(name),
            [] => false,
        }
    }

    fn errors(&mut self, expr: &Expr) {
        let (arguments, kind) = match expr {
            Expr::Call(call) if last_name(&call.func).is_some_and(|name| name == "Err") => {
                (&call.args, TextUse::Message)
            }
            Expr::Call(call) if names_error(&call.func) => (&call.args, TextUse::Part),
            Expr::MethodCall(call)
                if is_among(&call.method, "expect expect_err map_err ok_or ok_or_else") =>
            {
                (&call.args, TextUse::Message)
            }
            Expr::MethodCall(call)
                if is_among(&call.method, "context with_context wrap_err wrap_err_with") =>
            {
                (&call.args, TextUse::Part)
            }
            _ => return,
        };
        arguments.iter().for_each(|argument| self.texts(argument, kind));
    }

    /// Adds the messages in `expr`, which makes an error.
    fn texts(&mut self, expr: &Expr, kind: TextUse) {
        let is_message = |text: &str| kind == TextUse::Message || text.trim().contains(' ');
        match expr {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) if is_message(&text.value()) => {
                self.found.add(expr_range(expr), NoiseRule::Message)
            }
            Expr::Macro(syn::ExprMacro { mac, .. }) if mac.path.is_ident("format") => {
                let template = mac.tokens.clone().into_iter().next().map(|text| text.to_string());
                if template.is_some_and(|text| is_message(&text)) && !has_evident_effect(mac.tokens.clone()) {
                    self.found.add(expr_range(expr), NoiseRule::Message);
                }
            }
            Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Closure(syn::ExprClosure { body: expr, .. }) => self.texts(expr, kind),
            Expr::Block(braced) => {
                if let Some(Stmt::Expr(value, None)) = braced.block.stmts.last() {
                    self.texts(value, kind);
                }
            }
            Expr::MethodCall(call) if is_among(&call.method, "as_str into to_owned to_string") => {
                self.texts(&call.receiver, kind)
            }
            Expr::Call(call) if last_name(&call.func).is_some_and(|name| name == "from") => {
                call.args.iter().for_each(|argument| self.texts(argument, kind))
            }
            Expr::Call(syn::ExprCall { func, args, .. }) if is_constructor(func) => {
                args.iter().for_each(|argument| self.texts(argument, TextUse::Part))
            }
            Expr::Struct(record) => {
                record.fields.iter().for_each(|field| self.texts(&field.expr, TextUse::Part))
            }
            _ => {}
        }
    }

    /// The macros that make an error or panic, with a format string and its values.
    fn failing_macro(&mut self, mac: &Macro) {
        let conditions = match &*called_name(mac) {
            "anyhow" | "bail" | "eyre" | "format_err" | "panic" | "unreachable" => 0,
            "ensure" => 1,
            _ => return,
        };
        let Ok(arguments) = mac.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) else {
            return;
        };
        let is_format = matches!(arguments.get(conditions), Some(Expr::Lit(_)));
        for argument in arguments.iter().skip(conditions) {
            match is_format && !has_evident_effect(argument.to_token_stream()) {
                true => self.found.add(expr_range(argument), NoiseRule::Message),
                false => self.texts(argument, TextUse::Part),
            }
        }
    }
}

fn segments(function: &Expr) -> impl Iterator<Item = &syn::Ident> {
    let path = if let Expr::Path(named) = function { Some(&named.path) } else { None };
    path.into_iter().flat_map(|path| &path.segments).map(|segment| &segment.ident)
}

fn names_error(function: &Expr) -> bool {
    segments(function).any(|name| name.to_string().ends_with("Error"))
}

fn is_constructor(function: &Expr) -> bool {
    segments(function).any(is_capitalised)
}

impl Visit<'_> for SinkSearch<'_, '_> {
    fn visit_pat_ident(&mut self, name: &syn::PatIdent) {
        self.collections.remove(&name.ident.to_string());
    }

    fn visit_pat_type(&mut self, typed: &syn::PatType) {
        self.visit_pat(&typed.pat);
        self.declare(&typed.pat, self.facts.is_collection(&typed.ty));
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        visit::visit_stmt(self, statement);
        match statement {
            Stmt::Expr(expr, Some(_)) if self.is_sleep(expr, true) => {
                self.found.add(stmt_range(statement), NoiseRule::Sleep)
            }
            Stmt::Local(syn::Local { pat, init: Some(init), .. }) => {
                self.declare(pat, self.facts.makes_collection(&init.expr))
            }
            _ => {}
        }
    }

    fn visit_expr(&mut self, expr: &Expr) {
        self.capacity(expr);
        self.errors(expr);
        if self.is_sleep(expr, false) {
            self.found.add(expr_range(expr), NoiseRule::Sleep);
        }
        visit::visit_expr(self, expr);
    }

    fn visit_macro(&mut self, mac: &Macro) {
        if self.facts.is_logging(mac) {
            return self.found.add(range_of(mac), NoiseRule::Logging);
        }
        self.failing_macro(mac);
        self.code.file.pieces(mac).iter().for_each(|piece| piece.visit(self));
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
