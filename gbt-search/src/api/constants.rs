//! The literals of the source, which seed the search.

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::Visit;
use syn::{Attribute, BinOp, Expr, Lit};

/// The most constants of one kind in a pool, so that a generated table does not drown the rest.
const MAX_POOL: usize = 400;

#[derive(Clone, Debug, Default)]
pub(crate) struct Constants {
    pub ints: Vec<i128>,
    pub floats: Vec<f64>,
    pub chars: Vec<char>,
    pub texts: Vec<String>,
}

impl Constants {
    pub fn add_all(&mut self, other: &Self) {
        other.ints.iter().for_each(|int| add(&mut self.ints, int));
        other.floats.iter().for_each(|float| add(&mut self.floats, float));
        other.chars.iter().for_each(|letter| add(&mut self.chars, letter));
        other.texts.iter().for_each(|text| add(&mut self.texts, text));
    }

    pub fn add_tokens(&mut self, tokens: TokenStream, in_macro: bool) {
        let mut after_bang = false;
        for token in tokens {
            match &token {
                TokenTree::Group(group) => self.add_tokens(group.stream(), after_bang),
                TokenTree::Literal(literal) => self.add_literal(Lit::new(literal.clone()), in_macro),
                _ => {}
            }
            after_bang = matches!(token, TokenTree::Punct(punct) if punct.as_char() == '!');
        }
    }

    /// Adds the literals of a test, in which those inside macros are inputs too.
    pub fn add_all_literals(&mut self, tokens: TokenStream) {
        for token in tokens {
            match token {
                TokenTree::Group(group) => self.add_all_literals(group.stream()),
                TokenTree::Literal(literal) => self.add_literal(Lit::new(literal), false),
                _ => {}
            }
        }
    }

    /// Adds the quoted strings in documentation, whose examples show well-formed input.
    pub(super) fn add_documentation(&mut self, attrs: &[Attribute]) {
        for attr in attrs.iter().filter(|attr| attr.path().is_ident("doc")) {
            if let Ok(syn::MetaNameValue { value: Expr::Lit(doc), .. }) = attr.meta.require_name_value()
                && let Lit::Str(line) = &doc.lit
            {
                line.value().split('"').skip(1).step_by(2).for_each(|text| self.add_text(text));
            }
        }
    }

    fn add_literal(&mut self, literal: Lit, in_macro: bool) {
        match literal {
            Lit::Int(int) => int.base10_parse().iter().for_each(|value| add(&mut self.ints, value)),
            Lit::Float(float) => float.base10_parse().iter().for_each(|value| add(&mut self.floats, value)),
            Lit::Char(letter) => add(&mut self.chars, &letter.value()),
            Lit::Byte(byte) => add(&mut self.chars, &byte.value().into()),
            Lit::ByteStr(bytes) => self.add_text(&String::from_utf8_lossy(&bytes.value())),
            // A sentence or a format string in a macro is a message, not an input.
            Lit::Str(text)
                if in_macro && (text.value().contains('{') || text.value().matches(' ').count() > 1) => {}
            Lit::Str(text) => self.add_text(&text.value()),
            _ => {}
        }
    }

    fn add_text(&mut self, text: &str) {
        if text.len() <= 3 {
            text.chars().for_each(|letter| add(&mut self.chars, &letter));
        }
        if text.len() <= 200 {
            add(&mut self.texts, &text.to_owned());
        }
    }
}

/// Adds the values of arithmetic on literals, such as `4 * 1024`.
impl Visit<'_> for Constants {
    fn visit_expr(&mut self, expr: &Expr) {
        match fold(expr) {
            Some(value) => add(&mut self.ints, &value),
            None => syn::visit::visit_expr(self, expr),
        }
    }
}

pub(crate) fn fold(expr: &Expr) -> Option<i128> {
    match expr {
        Expr::Lit(syn::ExprLit { lit: Lit::Int(int), .. }) => int.base10_parse().ok(),
        Expr::Paren(inner) => fold(&inner.expr),
        Expr::Unary(negation) if matches!(negation.op, syn::UnOp::Neg(_)) => {
            fold(&negation.expr)?.checked_neg()
        }
        Expr::Binary(binary) => {
            let right = fold(&binary.right)?;
            let left = fold(&binary.left)?;
            match binary.op {
                BinOp::Add(_) => left.checked_add(right),
                BinOp::Sub(_) => left.checked_sub(right),
                BinOp::Mul(_) => left.checked_mul(right),
                BinOp::Div(_) => left.checked_div(right),
                BinOp::Shl(_) => left.checked_shl(right.try_into().ok()?),
                _ => None,
            }
        }
        _ => None,
    }
}

fn add<T: PartialEq + Clone>(pool: &mut Vec<T>, value: &T) {
    if pool.len() < MAX_POOL && !pool.contains(value) {
        pool.push(value.clone());
    }
}
