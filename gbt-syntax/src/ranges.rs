//! The byte ranges of syntax nodes.
//!
//! syn finds a node's span by printing all of it, which is quadratic over a tree. Expressions and statements
//! are asked about most, so they follow their edges instead.

use proc_macro2::Span;
use quote::ToTokens;
use std::ops::Range;
use syn::{Block, Expr, Label, Macro, Stmt};

/// The bytes of any node, with its attributes.
pub fn range_of(node: &impl ToTokens) -> Range<usize> {
    // Tokens that syn adds when it prints have an empty range.
    let mut ranges = node
        .to_token_stream()
        .into_iter()
        .map(|token| token.span().byte_range())
        .filter(|range| !range.is_empty());
    let first = ranges.next().unwrap_or_default();
    first.start..ranges.last().map_or(first.end, |last| last.end)
}

/// The bytes of `expr`, without its outer attributes.
pub fn expr_range(expr: &Expr) -> Range<usize> {
    start(expr)..end(expr)
}

/// The bytes of `block`, with its braces.
pub fn block_range(block: &Block) -> Range<usize> {
    block.brace_token.span.join().byte_range()
}

/// The bytes of `stmt`, with its semicolon and without its attributes.
pub fn stmt_range(stmt: &Stmt) -> Range<usize> {
    match stmt {
        Stmt::Local(local) => from(local.let_token.span)..to(local.semi_token.span),
        Stmt::Expr(expr, semi) => start(expr)..semi.map_or_else(|| end(expr), |semi| to(semi.span)),
        Stmt::Macro(it) => {
            range_of(&it.mac.path).start..it.semi_token.map_or(macro_end(&it.mac), |semi| to(semi.span))
        }
        Stmt::Item(item) => range_of(item),
    }
}

fn from(span: Span) -> usize {
    span.byte_range().start
}

fn to(span: Span) -> usize {
    span.byte_range().end
}

fn macro_end(mac: &Macro) -> usize {
    to(mac.delimiter.span().join())
}

fn labelled(label: Option<&Label>, keyword: Span) -> usize {
    from(label.map_or(keyword, |label| label.name.apostrophe))
}

fn path_start(qself: Option<&syn::QSelf>, path: &syn::Path) -> usize {
    match (qself, path.leading_colon, path.segments.first()) {
        (Some(qself), ..) => from(qself.lt_token.span),
        (None, None, Some(first)) => from(first.ident.span()),
        _ => range_of(path).start,
    }
}

fn start(expr: &Expr) -> usize {
    match expr {
        Expr::Array(it) => from(it.bracket_token.span.join()),
        Expr::Assign(it) => start(&it.left),
        Expr::Async(it) => from(it.async_token.span),
        Expr::Await(it) => start(&it.base),
        Expr::Binary(it) => start(&it.left),
        Expr::Block(it) => labelled(it.label.as_ref(), it.block.brace_token.span.join()),
        Expr::Break(it) => from(it.break_token.span),
        Expr::Call(it) => start(&it.func),
        Expr::Cast(it) => start(&it.expr),
        Expr::Closure(it) => {
            let binder = it.lifetimes.as_ref().map(|binder| binder.for_token.span);
            let keyword = it
                .constness
                .map(|token| token.span)
                .or(it.asyncness.map(|token| token.span))
                .or(it.capture.map(|token| token.span));
            from(binder.or(keyword).unwrap_or(it.inputs_begin.span))
        }
        Expr::Const(it) => from(it.const_token.span),
        Expr::Continue(it) => from(it.continue_token.span),
        Expr::Field(it) => start(&it.base),
        Expr::ForLoop(it) => labelled(it.label.as_ref(), it.for_token.span),
        Expr::Group(it) => from(it.group_token.span),
        Expr::If(it) => from(it.if_token.span),
        Expr::Index(it) => start(&it.expr),
        Expr::Let(it) => from(it.let_token.span),
        Expr::Lit(it) => from(it.lit.span()),
        Expr::Loop(it) => labelled(it.label.as_ref(), it.loop_token.span),
        Expr::Macro(it) => path_start(None, &it.mac.path),
        Expr::Match(it) => from(it.match_token.span),
        Expr::MethodCall(it) => start(&it.receiver),
        Expr::Paren(it) => from(it.paren_token.span.join()),
        Expr::Path(it) => path_start(it.qself.as_ref(), &it.path),
        Expr::Range(it) => it.start.as_deref().map_or_else(|| range_of(&it.limits).start, start),
        Expr::RawAddr(it) => from(it.and_token.span),
        Expr::Reference(it) => from(it.and_token.span),
        Expr::Repeat(it) => from(it.bracket_token.span.join()),
        Expr::Return(it) => from(it.return_token.span),
        Expr::Struct(it) => path_start(it.qself.as_ref(), &it.path),
        Expr::Try(it) => start(&it.expr),
        Expr::Tuple(it) => from(it.paren_token.span.join()),
        Expr::Unary(it) => range_of(&it.op).start,
        Expr::Unsafe(it) => from(it.unsafe_token.span),
        Expr::While(it) => labelled(it.label.as_ref(), it.while_token.span),
        _ => range_of(expr).start,
    }
}

fn end(expr: &Expr) -> usize {
    match expr {
        Expr::Array(it) => to(it.bracket_token.span.join()),
        Expr::Assign(it) => end(&it.right),
        Expr::Async(it) => block_range(&it.block).end,
        Expr::Await(it) => to(it.await_token.span),
        Expr::Binary(it) => end(&it.right),
        Expr::Block(it) => block_range(&it.block).end,
        Expr::Call(it) => to(it.paren_token.span.join()),
        Expr::Cast(it) => range_of(&it.ty).end,
        Expr::Closure(it) => end(&it.body),
        Expr::Field(it) => range_of(&it.member).end,
        Expr::ForLoop(it) => block_range(&it.body).end,
        Expr::Group(it) => to(it.group_token.span),
        Expr::If(it) => it
            .else_branch
            .as_ref()
            .map_or_else(|| block_range(&it.then_branch).end, |(_, otherwise)| end(otherwise)),
        Expr::Index(it) => to(it.bracket_token.span.join()),
        Expr::Let(it) => end(&it.expr),
        Expr::Lit(it) => to(it.lit.span()),
        Expr::Loop(it) => block_range(&it.body).end,
        Expr::Macro(it) => macro_end(&it.mac),
        Expr::Match(it) => to(it.brace_token.span.join()),
        Expr::MethodCall(it) => to(it.paren_token.span.join()),
        Expr::Paren(it) => to(it.paren_token.span.join()),
        Expr::RawAddr(it) => end(&it.expr),
        Expr::Reference(it) => end(&it.expr),
        Expr::Repeat(it) => to(it.bracket_token.span.join()),
        Expr::Return(it) => it.expr.as_deref().map_or_else(|| to(it.return_token.span), end),
        Expr::Struct(it) => to(it.brace_token.span.join()),
        Expr::Try(it) => to(it.question_token.span),
        Expr::Tuple(it) => to(it.paren_token.span.join()),
        Expr::Unary(it) => end(&it.expr),
        Expr::Unsafe(it) => block_range(&it.block).end,
        Expr::While(it) => block_range(&it.body).end,
        _ => range_of(expr).end,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_spans_its_whole_text() {
        let texts = "a.0.1 ; t.0.0.b() ; <T as U>::f(1) ; ::a::B { x } ; 'l: loop { break 'l 1 } ; async move |x| -x ; ..=é ; \
                     &&mut *x? ; if a { b } else if c { d } ; x as Vec<Vec<u8>> ; m![1][2].await ; a.. ; return";
        for text in texts.split(" ; ") {
            assert_eq!(expr_range(&syn::parse_str(text).unwrap()), 0..text.len(), "{text}");
        }
    }
}
