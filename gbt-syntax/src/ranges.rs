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
        Stmt::Macro(call) => {
            range_of(&call.mac.path).start..call.semi_token.map_or(macro_end(&call.mac), |semi| to(semi.span))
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
        Expr::Array(array) => from(array.bracket_token.span.join()),
        Expr::Assign(assignment) => start(&assignment.left),
        Expr::Async(future) => from(future.async_token.span),
        Expr::Await(awaited) => start(&awaited.base),
        Expr::Binary(binary) => start(&binary.left),
        Expr::Block(braced) => labelled(braced.label.as_ref(), braced.block.brace_token.span.join()),
        Expr::Break(leave) => from(leave.break_token.span),
        Expr::Call(call) => start(&call.func),
        Expr::Cast(cast) => start(&cast.expr),
        Expr::Closure(closure) => {
            let binder = closure.lifetimes.as_ref().map(|binder| binder.for_token.span);
            let keyword = closure
                .constness
                .map(|token| token.span)
                .or(closure.asyncness.map(|token| token.span))
                .or(closure.capture.map(|token| token.span));
            from(binder.or(keyword).unwrap_or(closure.inputs_begin.span))
        }
        Expr::Const(constant) => from(constant.const_token.span),
        Expr::Continue(again) => from(again.continue_token.span),
        Expr::Field(field) => start(&field.base),
        Expr::ForLoop(repeat) => labelled(repeat.label.as_ref(), repeat.for_token.span),
        Expr::Group(group) => from(group.group_token.span),
        Expr::If(choice) => from(choice.if_token.span),
        Expr::Index(index) => start(&index.expr),
        Expr::Let(test) => from(test.let_token.span),
        Expr::Lit(literal) => from(literal.lit.span()),
        Expr::Loop(repeat) => labelled(repeat.label.as_ref(), repeat.loop_token.span),
        Expr::Macro(call) => path_start(None, &call.mac.path),
        Expr::Match(choice) => from(choice.match_token.span),
        Expr::MethodCall(call) => start(&call.receiver),
        Expr::Paren(paren) => from(paren.paren_token.span.join()),
        Expr::Path(path) => path_start(path.qself.as_ref(), &path.path),
        Expr::Range(range) => range.start.as_deref().map_or_else(|| range_of(&range.limits).start, start),
        Expr::RawAddr(borrow) => from(borrow.and_token.span),
        Expr::Reference(reference) => from(reference.and_token.span),
        Expr::Repeat(array) => from(array.bracket_token.span.join()),
        Expr::Return(leave) => from(leave.return_token.span),
        Expr::Struct(record) => path_start(record.qself.as_ref(), &record.path),
        Expr::Try(tried) => start(&tried.expr),
        Expr::Tuple(tuple) => from(tuple.paren_token.span.join()),
        Expr::Unary(unary) => range_of(&unary.op).start,
        Expr::Unsafe(braced) => from(braced.unsafe_token.span),
        Expr::While(repeat) => labelled(repeat.label.as_ref(), repeat.while_token.span),
        _ => range_of(expr).start,
    }
}

fn end(expr: &Expr) -> usize {
    match expr {
        Expr::Array(array) => to(array.bracket_token.span.join()),
        Expr::Assign(assignment) => end(&assignment.right),
        Expr::Async(future) => block_range(&future.block).end,
        Expr::Await(awaited) => to(awaited.await_token.span),
        Expr::Binary(binary) => end(&binary.right),
        Expr::Block(braced) => block_range(&braced.block).end,
        Expr::Call(call) => to(call.paren_token.span.join()),
        Expr::Cast(cast) => range_of(&cast.ty).end,
        Expr::Closure(closure) => end(&closure.body),
        Expr::Field(field) => range_of(&field.member).end,
        Expr::ForLoop(repeat) => block_range(&repeat.body).end,
        Expr::Group(group) => to(group.group_token.span),
        Expr::If(choice) => choice
            .else_branch
            .as_ref()
            .map_or_else(|| block_range(&choice.then_branch).end, |(_, otherwise)| end(otherwise)),
        Expr::Index(index) => to(index.bracket_token.span.join()),
        Expr::Let(binding) => end(&binding.expr),
        Expr::Lit(literal) => to(literal.lit.span()),
        Expr::Loop(repeat) => block_range(&repeat.body).end,
        Expr::Macro(call) => macro_end(&call.mac),
        Expr::Match(choice) => to(choice.brace_token.span.join()),
        Expr::MethodCall(call) => to(call.paren_token.span.join()),
        Expr::Paren(paren) => to(paren.paren_token.span.join()),
        Expr::RawAddr(borrow) => end(&borrow.expr),
        Expr::Reference(reference) => end(&reference.expr),
        Expr::Repeat(array) => to(array.bracket_token.span.join()),
        Expr::Return(leave) => leave.expr.as_deref().map_or_else(|| to(leave.return_token.span), end),
        Expr::Struct(record) => to(record.brace_token.span.join()),
        Expr::Try(tried) => to(tried.question_token.span),
        Expr::Tuple(tuple) => to(tuple.paren_token.span.join()),
        Expr::Unary(unary) => end(&unary.expr),
        Expr::Unsafe(braced) => block_range(&braced.block).end,
        Expr::While(repeat) => block_range(&repeat.body).end,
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
