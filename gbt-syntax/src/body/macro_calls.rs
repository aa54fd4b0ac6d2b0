//! Which macros a [`Body`](super::Body) opens, and how their arguments are lowered.

use super::lower::{Lowering, body_start};
use super::{BodyView, Chooser, FrameKind, NodeKind};
use crate::parts::panics;
use crate::{Anchor, MacroArguments, SourceFile, expr_range, is_punct};
use proc_macro2::{Literal, TokenStream, TokenTree};
use std::ops::Range;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::{Expr, Lit, Macro, Pat, Token};

/// The code in a call of a macro.
pub enum OpenedMacro {
    /// Expressions. All count as evaluated, also those of an assertion's message.
    Arguments(Box<MacroArguments>),
    /// The arms of crossbeam's `select!`.
    Selection(Vec<SelectionArm>),
}

/// One arm of crossbeam's `select!`, `kind(arguments) -> result => body`, or of tokio's, `result = argument => body`.
#[expect(missing_docs, reason = "the form above names the fields")]
pub struct SelectionArm {
    pub kind: Option<syn::Ident>,
    pub arguments: Vec<Expr>,
    pub result: Option<Pat>,
    pub body: Expr,
}

impl SelectionArm {
    /// Whether it is one of crossbeam's, of this `kind`.
    pub fn is(&self, kind: &str) -> bool {
        self.kind.as_ref().is_some_and(|own| own == kind)
    }
}

impl BodyView {
    /// The code in `mac`, which stands in `file`, if this view opens it.
    pub fn open(self, file: &SourceFile, mac: &Macro) -> Option<OpenedMacro> {
        let known = file.macro_arguments(mac);
        if known.is_some() || !self.guesses_macros {
            return known.map(Box::new).map(OpenedMacro::Arguments);
        }
        let name = &mac.path.segments.last()?.ident;
        if (name == "select" || name == "select_biased")
            && let Ok(arms) =
                mac.parse_body_with(selection_arms).or_else(|_| mac.parse_body_with(awaited_arms))
        {
            return Some(OpenedMacro::Selection(arms));
        }
        let exprs =
            Vec::from_iter(mac.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).ok()?);
        Some(OpenedMacro::Arguments(Box::new(MacroArguments { exprs, ..MacroArguments::default() })))
    }
}

fn selection_arms(input: ParseStream<'_>) -> syn::Result<Vec<SelectionArm>> {
    let mut arms = Vec::new();
    while !input.is_empty() {
        let (kind, mut arguments) = (Some(input.parse()?), Vec::new());
        if input.peek(syn::token::Paren) {
            let inside;
            syn::parenthesized!(inside in input);
            arguments.extend(Punctuated::<Expr, Token![,]>::parse_terminated(&inside)?);
        }
        let result = input.parse::<Option<Token![->]>>()?.map(|_| Pat::parse_multi(input)).transpose()?;
        input.parse::<Token![=>]>()?;
        let body = Expr::parse_with_earlier_boundary_rule(input)?;
        input.parse::<Option<Token![,]>>()?;
        arms.push(SelectionArm { kind, arguments, result, body });
    }
    Ok(arms)
}

/// The arms of tokio's `select!`. The arguments of each are its future, and then any condition.
pub fn awaited_arms(input: ParseStream<'_>) -> syn::Result<Vec<SelectionArm>> {
    if input.peek2(Token![;]) {
        input.parse::<syn::Ident>()?;
        input.parse::<Token![;]>()?;
    }
    let mut arms = Vec::new();
    while !input.is_empty() {
        let (mut result, mut arguments) = (None, Vec::new());
        input.call(syn::Attribute::parse_outer)?;
        if input.parse::<Option<Token![else]>>()?.is_none() {
            result = Some(Pat::parse_multi_with_leading_vert(input)?);
            input.parse::<Token![=]>()?;
            arguments.push(input.parse()?);
            if input.parse::<Option<Token![,]>>()?.is_some() {
                input.parse::<Token![if]>()?;
                arguments.push(input.parse()?);
            }
        }
        input.parse::<Token![=>]>()?;
        let body = Expr::parse_with_earlier_boundary_rule(input)?;
        input.parse::<Option<Token![,]>>()?;
        arms.push(SelectionArm { kind: None, arguments, result, body });
    }
    Ok(arms)
}

impl Lowering<'_> {
    pub(super) fn macro_call(&mut self, mac: &Macro) {
        let brackets = mac.delimiter.span().join().byte_range();
        match self.view.open(self.file, mac) {
            Some(OpenedMacro::Arguments(arguments)) => self.arguments(&arguments),
            Some(OpenedMacro::Selection(arms)) => self.selection(brackets.clone(), &arms),
            None => self.tokens(mac.tokens.clone()),
        }
        if panics(mac) && self.file.standard_macro(mac).is_some() {
            let unreached = self.block((brackets, Anchor::After));
            self.enter(unreached);
        }
    }

    fn arguments(&mut self, arguments: &MacroArguments) {
        for argument in &arguments.exprs {
            match argument {
                Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => self.format_string(&text.token()),
                _ => self.visit_expr(argument),
            }
        }
        if let Some(guard) = &arguments.guard {
            let range = expr_range(guard);
            self.in_frame(FrameKind::MacroGuard, range.clone(), (range, Anchor::BeforeLet), |this| {
                arguments.pattern.iter().for_each(|pattern| this.bind(pattern));
                this.value_decision(guard);
            });
        }
    }

    fn selection(&mut self, brackets: Range<usize>, arms: &[SelectionArm]) {
        let operand = self.next_node();
        arms.iter().flat_map(|arm| &arm.arguments).for_each(|argument| self.visit_expr(argument));
        let bodies: Vec<_> = arms.iter().map(|arm| self.block(body_start(&arm.body))).collect();
        let join = self.block((brackets.clone(), Anchor::After));
        self.open(join, bodies.clone());
        self.fork(brackets, operand, Chooser::Selection, &bodies);
        for (arm, body) in arms.iter().zip(bodies) {
            self.enter(body);
            self.scoped(|this| {
                arm.result.iter().for_each(|result| this.bind(result));
                this.visit_expr(&arm.body);
            });
            self.edge(self.current, join);
        }
        self.enter(join);
    }

    /// Takes each variable that `tokens` name to be read. A name after one dot is a field, and after two a bound.
    fn tokens(&mut self, tokens: TokenStream) {
        let mut dots = 0;
        for token in tokens {
            match &token {
                TokenTree::Group(group) => self.tokens(group.stream()),
                TokenTree::Ident(name) if dots != 1 => _ = self.mention(name, NodeKind::Read),
                TokenTree::Literal(literal) => self.format_string(literal),
                _ => {}
            }
            dots = if is_punct(&token, '.') { dots + 1 } else { 0 };
        }
    }

    fn format_string(&mut self, literal: &Literal) {
        for placeholder in literal.to_string().replace("{{", "").split('{').skip(1) {
            let name = placeholder.split(['}', ':']).next().unwrap_or_default();
            if let Some(binding) = self.body.resolve(self.innermost, name) {
                self.node(literal.span().byte_range(), NodeKind::Format(binding));
            }
        }
    }
}
