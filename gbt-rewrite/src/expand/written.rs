//! Finding the user's code in what another attribute has made of a function.
//!
//! An attribute above gbt's expands first, so the input is its output. Tokens keep their places in the file, and the
//! file says where the statements of the function are. The block that holds those is planned as its body.

use crate::captures::Wrapper;
use gbt_model::{FunctionMap, Position, Span};
use gbt_syntax::{
    Function, Source, block_range, expr_range, parameter_type, pattern_names, range_of, stmt_range,
};
use syn::visit::{self, Visit};
use syn::{Block, Expr, FnArg, Pat, PatIdent, ReturnType, Signature, Stmt, Type};

/// Where the parts of a function are in its file.
pub(super) struct WrittenFunction {
    pub name: Position,
    span: Span,
    body: Span,
    statements: Vec<Position>,
    parameters: Vec<WrittenParameter>,
    output: Option<Span>,
    /// Whether a macro may put tokens from elsewhere in its place.
    in_macro: bool,
}

struct WrittenParameter {
    /// The names that it binds, or its `_`.
    names: Vec<Position>,
    /// Whether its pattern is more than a name or `_`.
    is_destructured: bool,
    /// Whether it is a reference that names no lifetime.
    is_elided: bool,
}

/// The user's statements in the input, and what stands around them.
pub(super) struct FoundStatements<'a> {
    block: &'a Block,
    /// How many statements of another macro's come first.
    skipped: usize,
    /// The variables in scope, outer before inner.
    variables: Vec<&'a PatIdent>,
    /// The nearest closure or async block around them.
    pub wrapper: Option<Wrapper>,
}

impl WrittenFunction {
    /// The places of `function`, which was parsed from the file `source`.
    pub(super) fn of(function: &Function, source: &Source) -> Self {
        let signature = function.signature.as_ref();
        let inputs = signature.iter().flat_map(|signature| &signature.inputs);
        Self {
            name: source.span(function.name_range.clone()).start,
            span: source.span(function.range.clone()),
            body: source.span(block_range(&function.body)),
            statements: function.body.stmts.iter().map(|stmt| start_of(stmt, source)).collect(),
            parameters: inputs.map(|input| WrittenParameter::of(input, source)).collect(),
            output: signature.and_then(output_of).map(|output| source.span(range_of(output))),
            in_macro: function.in_macro,
        }
    }

    /// Whether `function`, which was printed as `source`, surely started as this text.
    pub(super) fn is_text_of(&self, function: &Function, source: &Source) -> bool {
        !self.in_macro && source.span(function.name_range.clone()).start == self.name
    }

    /// The one place in `function`, which was printed as `source`, where these statements stand.
    pub(super) fn find<'a>(&self, function: &'a Function, source: &Source) -> Option<FoundStatements<'a>> {
        let search = |may_skip| {
            let (variables, found) = (Vec::new(), Vec::new());
            let mut search =
                StatementSearch { written: self, source, may_skip, variables, wrapper: None, found };
            search.visit_block(&function.body);
            search.found
        };
        let mut found = search(false);
        if self.statements.is_empty() {
            // Only its braces tell an empty body, and a macro may write new ones. Its own blocks tend to come first.
            let own = found.iter().position(|found| source.span(block_range(found.block)) == self.body);
            return own.map(|index| found.swap_remove(index)).or_else(|| found.pop());
        }
        if found.is_empty() {
            found = search(true);
        }
        found.pop().filter(|_| found.is_empty())
    }

    /// `function` as far as the user wrote it. It has no signature if a part of the written one is lost.
    pub(super) fn narrow(
        &self,
        function: &Function,
        found: &FoundStatements<'_>,
        source: &Source,
    ) -> Function {
        let stmts = found.block.stmts[found.skipped..].to_vec();
        // The closing brace may be another macro's, which says nothing of where the function ends.
        let end = stmts.last().map_or(function.name_range.end, |last| range_of(last).end);
        Function {
            range: function.range.start..end,
            signature: function.signature.as_ref().and_then(|given| self.signature(given, found, source)),
            body: Block { brace_token: found.block.brace_token, stmts },
            is_async: found.wrapper.as_ref().map_or(function.is_async, |wrapper| wrapper.is_async),
            ..function.clone()
        }
    }

    /// Gives the function and its body their written extents. Their first and last tokens may be another macro's.
    pub(super) fn place(&self, map: &mut FunctionMap) {
        map.span = self.span;
        map.blocks[0].span = self.body;
    }

    /// The written signature, made of the tokens that stand for its parts where the statements are.
    fn signature(
        &self,
        given: &Signature,
        found: &FoundStatements<'_>,
        source: &Source,
    ) -> Option<Signature> {
        if given.inputs.len() != self.parameters.len() {
            return None;
        }
        let inputs = self.parameters.iter().zip(&given.inputs);
        let inputs =
            inputs.map(|(written, given)| written.argument(given, found, source)).collect::<Option<_>>()?;
        let output = match self.output {
            Some(span) => {
                let mut search = TypeSearch { span, source, found: None };
                search.visit_return_type(&given.output);
                ReturnType::Type(Default::default(), Box::new(search.found?.clone()))
            }
            None => ReturnType::Default,
        };
        Some(Signature { inputs, output, ..given.clone() })
    }
}

impl WrittenParameter {
    fn of(input: &FnArg, source: &Source) -> Self {
        let place = |token: proc_macro2::Span| source.span(token.byte_range()).start;
        let (names, is_destructured) = match input {
            FnArg::Receiver(receiver) => (vec![place(receiver.self_token.span)], false),
            FnArg::Typed(typed) => match &*typed.pat {
                Pat::Wild(wild) => (vec![place(wild.underscore_token.span)], false),
                pattern => {
                    let names =
                        pattern_names(pattern).into_iter().map(|name| place(name.ident.span())).collect();
                    (names, !matches!(pattern, Pat::Ident(PatIdent { subpat: None, .. })))
                }
            },
        };
        let is_elided = matches!(parameter_type(input), Type::Reference(reference)
            if reference.lifetime.as_ref().is_none_or(|lifetime| lifetime.ident == "_"));
        Self { names, is_destructured, is_elided }
    }

    /// `given`, with the variables that hold it now, and without a lifetime that another macro has named.
    fn argument(&self, given: &FnArg, found: &FoundStatements<'_>, source: &Source) -> Option<FnArg> {
        let (attrs, pattern) = match given {
            FnArg::Receiver(receiver) => (&receiver.attrs, name_pattern(receiver.self_token.into())),
            FnArg::Typed(typed) => (&typed.attrs, (*typed.pat).clone()),
        };
        let in_scope = [pattern_names(&pattern), found.variables.clone()].concat();
        let holder = |name: &Position| {
            let is_there =
                |variable: &&&PatIdent| source.span(variable.ident.span().byte_range()).start == *name;
            in_scope.iter().rfind(is_there).map(|variable| name_pattern(variable.ident.clone()))
        };
        let holders: Option<Vec<_>> = self.names.iter().map(holder).collect();
        let pat = match holders {
            Some(names) if self.is_destructured => Pat::Tuple(syn::PatTuple {
                attrs: Vec::new(),
                paren_token: Default::default(),
                elems: names.into_iter().collect(),
            }),
            Some(mut names) => names.pop().unwrap_or(pattern),
            None if matches!(pattern, Pat::Wild(_)) => pattern,
            None => return None,
        };
        let mut ty = parameter_type(given);
        if let (Type::Reference(reference), true) = (&mut ty, self.is_elided) {
            reference.lifetime = None;
        }
        let (pat, ty) = (Box::new(pat), Box::new(ty));
        Some(FnArg::Typed(syn::PatType { attrs: attrs.clone(), pat, colon_token: Default::default(), ty }))
    }
}

impl FoundStatements<'_> {
    /// Whether the statements are the whole body of `function`, so that no other macro has been at them.
    pub(super) fn is_body_of(&self, function: &Function) -> bool {
        self.skipped == 0 && block_range(self.block) == block_range(&function.body)
    }
}

/// A walk that collects the innermost blocks that end in the written statements.
struct StatementSearch<'a, 'ast> {
    written: &'a WrittenFunction,
    source: &'a Source,
    /// Whether other statements may come before them.
    may_skip: bool,
    variables: Vec<&'ast PatIdent>,
    wrapper: Option<Wrapper>,
    found: Vec<FoundStatements<'ast>>,
}

impl StatementSearch<'_, '_> {
    /// How many statements of `block` come before the written ones, if it ends in those.
    fn prefix(&self, block: &Block) -> Option<usize> {
        let skipped = block.stmts.len().checked_sub(self.written.statements.len())?;
        let starts = block.stmts[skipped..].iter().map(|stmt| start_of(stmt, self.source));
        ((skipped == 0 || self.may_skip) && starts.eq(self.written.statements.iter().copied()))
            .then_some(skipped)
    }
}

impl<'ast> Visit<'ast> for StatementSearch<'_, 'ast> {
    fn visit_block(&mut self, block: &'ast Block) {
        let (known, outer) = (self.found.len(), self.variables.len());
        for stmt in &block.stmts {
            self.visit_stmt(stmt);
            self.variables.extend(declared(stmt));
        }
        self.variables.truncate(outer);
        if self.found.len() == known
            && let Some(skipped) = self.prefix(block)
        {
            let variables =
                self.variables.iter().copied().chain(block.stmts[..skipped].iter().flat_map(declared));
            self.found.push(FoundStatements {
                block,
                skipped,
                variables: variables.collect(),
                wrapper: self.wrapper.clone(),
            });
        }
    }

    fn visit_expr(&mut self, expr: &'ast Expr) {
        let (is_async, moves) = match expr {
            Expr::Async(block) => (true, block.capture.is_some()),
            Expr::Closure(closure) => (closure.asyncness.is_some(), closure.capture.is_some()),
            _ => return visit::visit_expr(self, expr),
        };
        let outer = self.wrapper.replace(Wrapper { range: expr_range(expr), is_async, moves });
        visit::visit_expr(self, expr);
        self.wrapper = outer;
    }

    fn visit_item(&mut self, _: &'ast syn::Item) {}
}

/// A walk that finds the type that is written at `span`.
struct TypeSearch<'a, 'ast> {
    span: Span,
    source: &'a Source,
    found: Option<&'ast Type>,
}

impl<'ast> Visit<'ast> for TypeSearch<'_, 'ast> {
    fn visit_type(&mut self, ty: &'ast Type) {
        if self.source.span(range_of(ty)) == self.span {
            self.found = Some(ty);
        }
        visit::visit_type(self, ty);
    }
}

fn start_of(stmt: &Stmt, source: &Source) -> Position {
    let range = match stmt {
        Stmt::Expr(Expr::Verbatim(nothing), Some(semicolon)) if nothing.is_empty() => {
            semicolon.span.byte_range()
        }
        _ => stmt_range(stmt),
    };
    source.span(range).start
}

fn output_of(signature: &Signature) -> Option<&Type> {
    if let ReturnType::Type(_, output) = &signature.output { Some(output) } else { None }
}

fn name_pattern(ident: syn::Ident) -> Pat {
    Pat::Ident(PatIdent { attrs: Vec::new(), by_ref: None, mutability: None, ident, subpat: None })
}

fn declared(stmt: &Stmt) -> Vec<&PatIdent> {
    if let Stmt::Local(local) = stmt { pattern_names(&local.pat) } else { Vec::new() }
}
