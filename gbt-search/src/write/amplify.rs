//! The assertions that an existing test could have, after each of its statements.
//!
//! Types are guessed from the names of the calls. A wrong guess does not compile, and costs nothing else.

use super::homes::TestHomes;
use super::names::Imports;
use super::spot::{SpotForm, ValueSpot};
use super::statements::Statements;
use crate::Candidate;
use crate::api::{Api, Callable, CallableKind, Intrusion, ObjectId, Type};
use crate::claims::{PRIVATE_COST, Sightings, cost_of, is_brittle};
use gbt_model::Span;
use gbt_model::generation::{Access, Stated};
use gbt_program::syntax::{identifiers, last_name, segments, span_of};
use gbt_program::{FnId, ModuleId};
use gbt_syntax::Source;
use std::collections::BTreeMap;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Pat, Stmt};

/// The most places in one test. The last are kept, where the most has happened.
const MOST_SITES: usize = 120;

/// How much a way into a value may cost.
const DEEPEST: usize = 6;

/// The methods of std that change nothing.
const HARMLESS: [&str; 9] =
    ["unwrap", "expect", "unwrap_err", "clone", "to_string", "to_owned", "into", "as_str", "as_ref"];

/// A value that a test could assert on.
#[derive(Clone, Debug)]
pub struct AssertionSite {
    /// Where the assertion goes: after a statement, or in place of one that drops the value.
    pub span: Span,
    text: String,
    form: SpotForm,
    ty: Type,
    cost: usize,
}

impl AssertionSite {
    /// A statement that tells the value, under this `number`.
    pub fn shown(&self, number: usize) -> String {
        let value = self.spot().value();
        match self.span.start == self.span.end {
            true => format!(" __gbt::__show!({number}, {value});"),
            false => format!("match {value} {{ value => __gbt::__show!({number}, value) }};"),
        }
    }

    /// The assertion that the value is as `seen`, and how much a reader has to take in, if it is worth having.
    pub fn assertion(&self, seen: &Stated) -> Option<(String, usize)> {
        let is_wanted = !matches!(seen, Stated::Present | Stated::Comparable) && !is_brittle(seen);
        is_wanted.then(|| (self.spot().assertion(seen, &mut str::to_owned), self.cost + cost_of(seen)))
    }

    fn spot(&self) -> ValueSpot<'_> {
        ValueSpot { text: self.text.clone(), ty: &self.ty, form: self.form }
    }
}

/// An existing test that may get more assertions.
#[derive(Clone, Debug)]
pub struct AmplifiedTest {
    /// Its file, relative to the workspace root.
    pub file: String,
    /// The function, with its attributes.
    pub whole: Span,
    /// How many modules of that file it is in.
    pub depth: usize,
    /// The start of its first statement.
    pub start: Span,
    /// What it could assert.
    pub sites: Vec<AssertionSite>,
}

impl TestHomes<'_> {
    /// What the test `id` could assert. One that is meant to panic can assert nothing.
    pub fn amplify(&self, id: FnId) -> Option<AmplifiedTest> {
        let (items, test) = (self.items, &self.items[id]);
        let (function, file) = self.programs.iter().find_map(|program| program.function_among(items, id))?;
        if test.is_expanded || function.attrs.iter().any(|attr| attr.path().is_ident("should_panic")) {
            return None;
        }
        let mut reader = TestReader {
            api: self.api,
            source: &file.source,
            module: test.module,
            variables: BTreeMap::new(),
            sites: Vec::new(),
        };
        test.body.stmts.iter().for_each(|statement| reader.statement(statement));
        let (start, sites) = (
            span_of(test.body.stmts.first()?).start,
            &reader.sites[reader.sites.len().saturating_sub(MOST_SITES)..],
        );
        let first = function.attrs.iter().map(|attr| span_of(attr).start).chain([test.span.start]).min()?;
        let is_inline = |module: &ModuleId| items[*module].kind != gbt_program::ModuleKind::File;
        Some(AmplifiedTest {
            file: file.context.file.clone(),
            whole: Span { start: first, end: test.span.end },
            depth: items.ancestors(test.module).take_while(is_inline).count(),
            start: Span { start, end: start },
            sites: sites.to_vec(),
        })
    }
}

struct TestReader<'a> {
    api: &'a Api,
    source: &'a Source,
    module: ModuleId,
    /// The variables so far, each with its type and whether it is `mut`.
    variables: BTreeMap<String, (Type, bool)>,
    sites: Vec<AssertionSite>,
}

impl<'a> TestReader<'a> {
    fn statement(&mut self, statement: &Stmt) {
        let (span, mut bound, mut dropped) = (span_of(statement), Vec::new(), None);
        match statement {
            Stmt::Local(syn::Local { pat: Pat::Wild(_), init: Some(init), .. }) => {
                dropped = Some(&*init.expr)
            }
            Stmt::Local(syn::Local { pat, init: Some(init), .. }) => {
                self.bind(pat, self.guess(&init.expr), &mut bound)
            }
            Stmt::Expr(expr, Some(_)) => dropped = Some(expr),
            Stmt::Macro(syn::StmtMacro { semi_token: Some(_), .. }) => {}
            _ => return,
        }
        let (after, is_macro) =
            (Span { start: span.end, end: span.end }, matches!(statement, Stmt::Macro(_)));
        let named = identifiers(statement);
        for (name, (ty, is_mutable)) in self.variables.clone() {
            if bound.contains(&name) || named.contains(&name) && (is_mutable || !is_macro) {
                self.expand(after, ValueSpot { text: name, ty: &ty, form: SpotForm::Place }, 0, 0);
            }
        }
        let is_call = |expr: &&Expr| {
            matches!(expr, Expr::Call(_) | Expr::MethodCall(_) | Expr::Await(_) | Expr::Try(_))
        };
        if let Some((text, ty)) =
            dropped.filter(is_call).and_then(|expr| Some((self.text(expr)?, self.guess(expr))))
        {
            self.sites.extend((!ty.is_unit()).then_some(AssertionSite {
                span,
                text,
                form: SpotForm::Temporary,
                ty,
                cost: 0,
            }));
        }
        // A call whose result was only looked at in part is made once more.
        let mut calls = Calls(Vec::new());
        calls.visit_stmt(statement);
        for call in calls.0.iter().filter(|_| bound.is_empty()) {
            if let Some(text) =
                self.text(call).filter(|_| self.callee(call).is_some() && self.is_harmless(call))
            {
                self.expand(
                    after,
                    ValueSpot { text, ty: &self.guess(call), form: SpotForm::Temporary },
                    0,
                    4,
                );
            }
        }
    }

    fn bind(&mut self, pattern: &Pat, ty: Type, bound: &mut Vec<String>) {
        match pattern {
            Pat::Ident(name) => {
                bound.push(name.ident.to_string());
                self.variables.insert(name.ident.to_string(), (ty, name.mutability.is_some()));
            }
            Pat::Type(typed) => {
                let is_named = |id: &usize| matches!(&*typed.ty, syn::Type::Path(path) if last_name(&path.path) == self.api.objects[*id].name);
                let written = (0..self.api.objects.len()).find(is_named).filter(|_| ty == Type::Unknown);
                self.bind(&typed.pat, written.map_or(ty, |id| Type::Object(ObjectId(id))), bound);
            }
            Pat::Tuple(tuple) => {
                for (index, part) in tuple.elems.iter().enumerate() {
                    self.bind(part, ty.item(index).cloned().unwrap_or(Type::Unknown), bound);
                }
            }
            _ => {}
        }
    }

    /// Adds `spot` and its parts, which lie so `deep` and cost so much `more`.
    fn expand(&mut self, span: Span, spot: ValueSpot<'_>, deep: usize, more: usize) {
        let (api, ValueSpot { text, ty, form }) = (self.api, spot.clone());
        if ty.is_unit() || self.sites.iter().any(|site| site.span == span && site.text == text) {
            return;
        }
        self.sites.push(AssertionSite { span, text, form, ty: ty.clone(), cost: deep + more });
        let is_usable = |view: &Callable| {
            (view.kind == CallableKind::Field || view.is_call())
                && !view.needs_runtime
                && !crate::api::template::for_test(&view.template).contains('`')
                && api.inside.sees(self.module, view.scope)
        };
        let views =
            ty.object().into_iter().flat_map(|id| &api[id].views).filter(|view| is_usable(&api[**view]));
        let views = views.map(|view| {
            (
                Access::View(view.0 as u32),
                3,
                usize::from(api[*view].intrusion > Intrusion::None) * PRIVATE_COST,
            )
        });
        let parts = Vec::from_iter(api.accesses(ty).into_iter().map(|access| (access, 1, 0)).chain(views));
        for (access, deeper, private) in
            parts.into_iter().filter(|(_, deeper, _)| !ty.is_plain() && deep + deeper <= DEEPEST)
        {
            let (nothing, mut imports) = (Candidate::default(), Imports::spelled(api, BTreeMap::new()));
            let mut writer =
                Statements::write(Sightings { api, candidate: &nothing, checks: &[] }, &mut imports, None);
            let ValueSpot { text, ty, form } = writer.inside(&spot, access);
            let ty = ty.clone();
            self.expand(span, ValueSpot { text, ty: &ty, form }, deep + deeper, more + private);
        }
    }

    /// The text of `expr`, if it has one line.
    fn text(&self, expr: &Expr) -> Option<String> {
        Some(self.source.slice(expr.span().byte_range()).to_owned()).filter(|text| !text.contains('\n'))
    }

    fn callee(&self, expr: &Expr) -> Option<&'a Callable> {
        let mut all = self.api.callables.iter();
        match expr {
            Expr::Call(syn::ExprCall { func, .. }) if let Expr::Path(function) = &**func => {
                let names = segments(&function.path);
                let owner = names.iter().rev().nth(1).filter(|owner| owner.starts_with(char::is_uppercase));
                all.find(|known| {
                    known.is_call() && Some(&known.name) == names.last() && known.owner.as_ref() == owner
                })
            }
            Expr::MethodCall(call) => {
                let receiver = self.guess(&call.receiver).object()?;
                let takes_it = |known: &Callable| {
                    known.parameters.first().is_some_and(|first| first.ty.object() == Some(receiver))
                };
                all.find(|known| known.is_call() && call.method == known.name && takes_it(known))
            }
            Expr::Struct(literal) => all
                .find(|known| known.kind == CallableKind::Literal && known.name == last_name(&literal.path)),
            _ => None,
        }
    }

    fn guess(&self, expr: &Expr) -> Type {
        let unwrapped = |inner: &Expr, accesses: &[Access]| {
            let ty = self.guess(inner);
            let access = self.api.accesses(&ty).into_iter().find(|access| accesses.contains(access));
            access.map_or(Type::Unknown, |access| self.api.inside(&ty, access).clone())
        };
        match expr {
            Expr::Path(path) => {
                self.variables.get(&last_name(&path.path)).map_or(Type::Unknown, |(ty, _)| ty.clone())
            }
            Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Await(syn::ExprAwait { base: expr, .. }) => self.guess(expr),
            Expr::Try(tried) => unwrapped(&tried.expr, &[Access::Ok, Access::Some]),
            Expr::MethodCall(call) if call.method == "unwrap" || call.method == "expect" => {
                unwrapped(&call.receiver, &[Access::Ok, Access::Some])
            }
            Expr::MethodCall(call) if call.method == "unwrap_err" => {
                unwrapped(&call.receiver, &[Access::Err])
            }
            Expr::MethodCall(call) if call.method == "clone" => self.guess(&call.receiver),
            _ => self.callee(expr).map_or(Type::Unknown, |callee| callee.result.clone()),
        }
    }

    /// Whether evaluating `expr` again changes nothing that the rest of the test could see.
    fn is_harmless(&self, expr: &Expr) -> bool {
        let mut calls = Calls(Vec::new());
        calls.visit_expr(expr);
        calls.0.iter().all(|call| match (call, self.callee(call)) {
            (_, Some(callee)) => {
                !callee.needs_runtime && !callee.writes_through && callee.parameters.iter().all(|parameter| !parameter.ty.is_mutable())
            }
            (Expr::MethodCall(call), None) => HARMLESS.iter().any(|name| call.method == name),
            (Expr::Call(call), None) => matches!(&*call.func, Expr::Path(path) if last_name(&path.path).starts_with(char::is_uppercase)),
            _ => false,
        })
    }
}

/// The calls that a statement makes once, those among a macro's arguments too.
struct Calls(Vec<Expr>);

impl Visit<'_> for Calls {
    fn visit_expr(&mut self, expr: &Expr) {
        if matches!(expr, Expr::Call(_) | Expr::MethodCall(_)) {
            self.0.push(expr.clone());
        }
        visit::visit_expr(self, expr);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        crate::seeds::macro_arguments(call).iter().for_each(|argument| self.visit_expr(argument));
    }
}
