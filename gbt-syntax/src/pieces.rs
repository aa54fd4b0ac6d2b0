//! The code among a macro's tokens.
//!
//! No macro's grammar is known. Whatever stands between separators and parses as an expression is taken for one, and so
//! are braces that parse as statements. Whether a probe may go there is for others to find out.

use crate::discover::{is_stand_in_call, is_unparsed_statement, lenient_statements, starts_item};
use crate::stack::too_deep;
use crate::{
    expr_range, first_offset, is_capitalised, is_punct, last_name, mentions, stmt_range, unparenthesized,
};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use std::ops::Range;
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::visit::{self, Visit};
use syn::{Block, Expr, Macro, MacroDelimiter, Stmt, Token};

/// Macros whose input is text, tokens, a type or assembly, and never code that runs. gbt's own record their atoms themselves.
const WITHOUT_CODE: &str = "asm assert_property assume cfg concat env format_ident global_asm include include_bytes include_str offset_of \
                            option_env parse_quote parse_quote_spanned property quote quote_spanned stringify";

/// Well-known macros that take their code as it comes, and neither quote it nor choose by its form.
const WELL_KNOWN: &str = "anyhow bail cfg_if debug error info join json lazy_static select select_biased stream \
                          thread_local trace try_join try_stream warn";

/// Some code that a macro is given or expands to, or that an initialiser holds.
#[derive(Clone)]
pub enum Piece {
    /// Statements. No braces can be put around them, since what they declare may outlive them.
    Statements(Block),
    /// An expression that is a statement of its own, as the body of an arm is.
    Arm(Expr),
    /// Any other expression. It may be a place, and its temporaries may outlive it.
    Value(Expr),
}

impl Piece {
    /// Has `visitor` visit its code.
    pub fn visit<'a>(&'a self, visitor: &mut impl syn::visit::Visit<'a>) {
        match self {
            Self::Statements(block) => visitor.visit_block(block),
            Self::Arm(expr) | Self::Value(expr) => visitor.visit_expr(expr),
        }
    }

    /// Its bytes, without any braces that may be the macro's own.
    pub fn range(&self) -> Range<usize> {
        match self {
            Self::Statements(block) => {
                first_offset(block)
                    ..block.stmts.last().map_or(0, |last| stmt_range(last).end).max(first_offset(block))
            }
            Self::Arm(expr) | Self::Value(expr) => expr_range(expr),
        }
    }

    /// Whether it has a statement, as a block, a closure and a `match` have.
    pub(crate) fn has_statements(&self) -> bool {
        struct StatementSearch(bool);
        impl Visit<'_> for StatementSearch {
            fn visit_expr(&mut self, expr: &Expr) {
                self.0 |= matches!(expr, Expr::Closure(_) | Expr::Match(_));
                visit::visit_expr(self, expr);
            }

            fn visit_block(&mut self, block: &Block) {
                self.0 |= !block.stmts.is_empty();
            }

            fn visit_macro(&mut self, mac: &Macro) {
                self.0 = self.0 || pieces(mac).iter().any(Piece::has_statements);
            }
        }
        let Self::Value(expr) = self else { return true };
        let mut search = StatementSearch(false);
        search.visit_expr(expr);
        search.0
    }
}

/// The last name of the path of `mac`.
pub fn called_name(mac: &Macro) -> String {
    mac.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
}

pub(crate) fn holds_no_code(name: &str) -> bool {
    WITHOUT_CODE.split(' ').any(|known| known == name)
}

/// Whether `mac` has the name of a well-known macro that does nothing with its code but compile it.
pub fn is_well_known(mac: &Macro) -> bool {
    let name = called_name(mac);
    WELL_KNOWN.split(' ').any(|known| known == name)
}

/// Whether `mac` is a well-known macro that shows the text of its code. The compiler need not be asked.
pub fn is_known_to_quote(mac: &Macro) -> bool {
    match &*called_name(mac) {
        "assert" | "debug_assert" | "dbg" => true,
        "ensure" => mac
            .parse_body_with(|input: ParseStream<'_>| {
                Ok((input.parse::<Expr>()?, input.parse::<Option<Token![,]>>()?))
            })
            .is_ok(),
        _ => false,
    }
}

/// The code in a call of a macro, in source order. Items are passed over: each is code of its own.
pub fn pieces(mac: &Macro) -> Vec<Piece> {
    if holds_no_code(&called_name(mac)) { Vec::new() } else { pieces_of_own(mac) }
}

/// The same for one of the crate's own macros, whose name says nothing.
pub(crate) fn pieces_of_own(mac: &Macro) -> Vec<Piece> {
    let mut scanner =
        PieceScanner { found: Vec::new(), is_written_out: is_stand_in_call(mac), has_arms: false };
    let mut whole = Group::new(Delimiter::Brace, mac.tokens.clone());
    whole.set_span(mac.delimiter.span().join());
    let tokens = Vec::from_iter(mac.tokens.clone());
    // `m![a; n]` holds no statement.
    let may_be_statements = matches!(mac.delimiter, MacroDelimiter::Brace(_))
        || tokens.last().is_some_and(|last| is_punct(last, ';'));
    let block =
        (may_be_statements && !is_unparsed_statement(mac)).then(|| parse_block(&whole, false)).flatten();
    match block.filter(|block| block.stmts.iter().any(is_surely_a_statement)) {
        Some(block) => scanner.add(Piece::Statements(block)),
        None => scanner.scan_all(mac.tokens.clone()),
    }
    scanner.found
}

/// The code in what a rule of `macro_rules!` expands to. That may also be items, a pattern or a type.
pub(crate) fn pieces_of_template(filled: &Group) -> Vec<Piece> {
    let mut scanner = PieceScanner { found: Vec::new(), is_written_out: true, has_arms: false };
    let block = parse_block(filled, true);
    match block.as_ref().map(|block| &block.stmts[..]) {
        // These leave no temporary behind, so braces change nothing.
        Some([Stmt::Expr(only @ (Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_)), _)]) => {
            scanner.add(Piece::Arm(only.clone()))
        }
        Some([Stmt::Expr(only @ Expr::If(_), _)]) if !mentions(only, &["let"]) => {
            scanner.add(Piece::Arm(only.clone()))
        }
        // One expression may be called where no statement can stand, even if a semicolon follows it.
        Some([Stmt::Expr(only, _)]) => scanner.add(Piece::Value(only.clone())),
        Some(stmts) if stmts.iter().any(is_surely_a_statement) => {
            block.into_iter().for_each(|block| scanner.add(Piece::Statements(block)))
        }
        _ => {
            scanner.scan_all(filled.stream());
            scanner.found.retain(Piece::has_statements);
        }
    }
    scanner.found
}

/// `group` as a block. If it `is_code` where it has a statement at all, or has a `let`, some of it need not parse.
fn parse_block(group: &Group, is_code: bool) -> Option<Block> {
    let has_let = || group.stream().into_iter().any(|token| crate::is_word(&token, "let"));
    let is_divided = || group.stream().into_iter().any(|token| is_punct(&token, ';'));
    let stmts = Block::parse_within.parse2(group.stream()).ok().or_else(|| {
        (is_divided() && (is_code || has_let())).then(|| lenient_statements.parse2(group.stream()).ok())?
    })?;
    Some(Block { brace_token: syn::token::Brace { span: group.delim_span() }, stmts })
}

/// Whether `stmt` can be neither an item nor a part of some other syntax.
fn is_surely_a_statement(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Local(_) => true,
        Stmt::Expr(Expr::If(_) | Expr::Match(_) | Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_), _) => {
            true
        }
        Stmt::Expr(expr, semicolon) => {
            semicolon.is_some() && !is_atom(expr) && !matches!(expr, Expr::Macro(_) | Expr::Verbatim(_))
        }
        Stmt::Macro(_) | Stmt::Item(_) => false,
    }
}

/// Whether `expr`, which a macro expands to, could be meant as a pattern.
pub(crate) fn may_be_pattern(expr: &Expr) -> bool {
    match unparenthesized(expr) {
        Expr::Lit(_) | Expr::Path(_) | Expr::Infer(_) | Expr::Macro(_) | Expr::Range(_) => true,
        Expr::Reference(syn::ExprReference { expr, .. }) | Expr::Unary(syn::ExprUnary { expr, .. }) => {
            may_be_pattern(expr)
        }
        Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
            elems.iter().all(may_be_pattern)
        }
        Expr::Struct(record) => record.fields.iter().all(|field| may_be_pattern(&field.expr)),
        Expr::Call(call) => {
            let is_variant = |name| is_capitalised(name) || crate::is_metavariable(name);
            last_name(&call.func).is_some_and(is_variant) && call.args.iter().all(may_be_pattern)
        }
        Expr::Binary(binary) => {
            matches!(binary.op, syn::BinOp::BitOr(_))
                && may_be_pattern(&binary.left)
                && may_be_pattern(&binary.right)
        }
        _ => false,
    }
}

/// Whether `expr` is sure to be a value that is computed at run time, and so neither a place nor a constant to be borrowed.
pub(crate) fn is_computed(expr: &Expr) -> bool {
    match unparenthesized(expr) {
        Expr::Call(call) => !may_be_pattern(expr) && !last_name(&call.func).is_some_and(is_capitalised),
        Expr::Binary(binary) => is_computed(&binary.left) || is_computed(&binary.right),
        other => matches!(
            other,
            Expr::MethodCall(_) | Expr::Match(_) | Expr::If(_) | Expr::Try(_) | Expr::Await(_)
        ),
    }
}

/// Whether `expr` computes nothing, so that a macro may well take it for a name, a literal or a pattern.
fn is_atom(expr: &Expr) -> bool {
    match unparenthesized(expr) {
        Expr::Lit(_) | Expr::Path(_) | Expr::Infer(_) => true,
        Expr::Field(field) => is_atom(&field.base),
        Expr::Reference(reference) => is_atom(&reference.expr),
        Expr::Unary(unary) => {
            is_atom(&unary.expr)
                && (matches!(*unary.expr, Expr::Lit(_))
                    || !matches!(unary.op, syn::UnOp::Not(_) | syn::UnOp::Neg(_)))
        }
        Expr::Range(range) => range.start.iter().chain(&range.end).all(|bound| is_atom(bound)),
        Expr::Tuple(tuple) => tuple.elems.iter().all(is_atom),
        Expr::Array(array) => array.elems.iter().all(is_atom),
        Expr::Repeat(array) => is_atom(&array.expr),
        Expr::Struct(record) => {
            record.fields.iter().all(|field| is_atom(&field.expr))
                && record.rest.as_deref().is_none_or(is_atom)
        }
        Expr::Call(call) => {
            last_name(&call.func).is_some_and(is_capitalised) && call.args.iter().all(is_atom)
        }
        // Alternatives, and the start of a type with several arguments.
        Expr::Binary(binary) => match binary.op {
            syn::BinOp::BitOr(_) => is_atom(&binary.left) && is_atom(&binary.right),
            syn::BinOp::Lt(_) => last_name(&binary.left)
                .is_some_and(|name| is_capitalised(name) && name.to_string().contains(char::is_lowercase)),
            _ => false,
        },
        _ => false,
    }
}

/// What the tokens before a place say of it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum After {
    /// The start, or a separator.
    Separator,
    /// `=`, or a keyword that an expression follows.
    Introducer,
    Arrow,
    Other,
}

struct PieceScanner {
    found: Vec<Piece>,
    /// Whether the tokens go to the compiler as they are, and to no macro.
    is_written_out: bool,
    /// Whether something has been seen that binds a result, as an arm of `select!` does before its `=>`.
    has_arms: bool,
}

impl PieceScanner {
    fn add(&mut self, piece: Piece) {
        let is_too_deep = match &piece {
            Piece::Statements(block) => too_deep(|gauge| gauge.visit_block(block)),
            Piece::Arm(expr) | Piece::Value(expr) => too_deep(|gauge| gauge.visit_expr(expr)),
        };
        self.found.extend((!is_too_deep).then_some(piece));
    }

    fn scan_all(&mut self, tokens: TokenStream) {
        _ = (|input: ParseStream<'_>| self.scan(input)).parse2(tokens);
    }

    fn scan(&mut self, input: ParseStream<'_>) -> syn::Result<()> {
        let mut after = After::Separator;
        while !input.is_empty() {
            after = if starts_item(input) {
                skip_item(input)?
            } else if after != After::Other && self.expression(input, after) {
                After::Separator
            } else {
                self.token(input, after)?
            };
        }
        Ok(())
    }

    /// Takes the expression that `input` starts with, if a separator follows it.
    fn expression(&mut self, input: ParseStream<'_>, after: After) -> bool {
        let ahead = input.fork();
        let parsed = match after {
            After::Arrow => Expr::parse_with_earlier_boundary_rule(&ahead),
            _ => ahead.parse(),
        };
        let Ok(mut expr) = parsed else { return false };
        let ends_itself =
            after == After::Arrow && matches!(expr, Expr::Block(_) | Expr::If(_) | Expr::Match(_));
        if !(ends_itself
            || ahead.is_empty()
            || ahead.peek(Token![,])
            || ahead.peek(Token![;])
            || ahead.peek(Token![=>]))
        {
            return false;
        }
        // What stands before `=>` is a pattern or a key, unless something binds its result.
        let mut is_pattern = ahead.peek(Token![=>]) && after != After::Introducer;
        if let (Expr::Assign(named), true) = (&expr, after == After::Separator) {
            (expr, is_pattern) = ((*named.right).clone(), false);
            self.has_arms |= ahead.peek(Token![=>]) || ahead.peek2(Token![if]);
        }
        match expr {
            _ if is_pattern => {}
            // The macro may take the braces off, and they may be no block at all.
            Expr::Block(_) if after != After::Arrow => return false,
            _ if after == After::Arrow && (self.has_arms || self.is_written_out || !is_atom(&expr)) => {
                self.add(Piece::Arm(expr))
            }
            _ if is_atom(&expr) => {}
            _ => self.add(Piece::Value(expr)),
        }
        input.advance_to(&ahead);
        true
    }

    /// Passes a token that starts no expression, and looks inside it.
    fn token(&mut self, input: ParseStream<'_>, after: After) -> syn::Result<After> {
        if input.parse::<Option<Token![=>]>>()?.is_some() {
            return Ok(After::Arrow);
        }
        if input.parse::<Option<Token![->]>>()?.is_some() {
            self.has_arms = true;
            return Ok(After::Other);
        }
        if input.parse::<Option<Token![::]>>()?.is_some() {
            return Ok(After::Other);
        }
        if input.peek(Token![#]) && input.call(syn::Attribute::parse_outer).is_ok() {
            return Ok(after);
        }
        if input.peek(syn::Ident) && input.peek2(Token![!]) && input.fork().parse::<Macro>().is_ok() {
            self.add(Piece::Value(Expr::Macro(input.parse()?)));
            return Ok(After::Other);
        }
        Ok(match input.parse()? {
            TokenTree::Group(group) => {
                self.group(&group, after == After::Separator && !self.is_written_out);
                After::Other
            }
            TokenTree::Punct(sign) => match sign.as_char() {
                // Nothing can stand between a label and its loop.
                ':' if input.peek(Token![for]) || input.peek(Token![while]) || input.peek(Token![loop]) => {
                    After::Other
                }
                ',' | ';' | ':' => After::Separator,
                // The sigils of structured logging.
                '?' | '%' => after,
                '=' if sign.spacing() == proc_macro2::Spacing::Alone => After::Introducer,
                _ => After::Other,
            },
            TokenTree::Ident(word) if word == "if" || word == "return" => After::Introducer,
            _ => After::Other,
        })
    }

    /// Looks inside `group`. Braces that `stand_alone`, as an argument, are a block whatever it computes.
    fn group(&mut self, group: &Group, stand_alone: bool) {
        let is_code = |block: &Block| {
            let computes = |stmt: &Stmt| match stmt {
                Stmt::Expr(Expr::Verbatim(_), _) => false,
                Stmt::Expr(expr, _) => stand_alone || !is_atom(expr) && !matches!(expr, Expr::Assign(_)),
                Stmt::Macro(call) => {
                    call.semi_token.is_some()
                        && !mentions(&call.mac.tokens, &["fn", "impl", "static", "struct"])
                }
                _ => false,
            };
            block.stmts.iter().any(|stmt| is_surely_a_statement(stmt) || computes(stmt))
        };
        let block = (group.delimiter() == Delimiter::Brace).then(|| parse_block(group, self.is_written_out));
        match block.flatten().filter(is_code) {
            Some(block) => self.add(Piece::Statements(block)),
            None => self.scan_all(group.stream()),
        }
    }
}

/// Passes an item, up to its semicolon or, unless it is an initialiser, its braces.
fn skip_item(input: ParseStream<'_>) -> syn::Result<After> {
    let has_value = input.peek(Token![static]) || input.peek(Token![const]) && input.peek3(Token![:]);
    while !input.is_empty() {
        match input.parse()? {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace && !has_value => break,
            token if is_punct(&token, ';') => break,
            _ => {}
        }
    }
    Ok(After::Separator)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each piece of a call: statements in `{}`, an arm after `=>`.
    fn found(call: &str) -> Vec<String> {
        let show = |piece: &Piece| match piece {
            Piece::Statements(block) => format!("{{{}}}", block.stmts.len()),
            Piece::Arm(_) => format!("=> {}", &call[piece.range()]),
            Piece::Value(_) => call[piece.range()].to_owned(),
        };
        pieces(&syn::parse_str(call).unwrap()).iter().map(show).collect()
    }

    #[test]
    fn futures_guards_and_arms_are_code_and_patterns_are_not() {
        let tokio = "select! { biased; Some(n) = rx.recv(), if a && b => { f(n) } _ = &mut stop => 0, else => break }";
        assert_eq!(found(tokio), ["rx.recv()", "a && b", "=> { f(n) }", "=> 0", "=> break"]);
        assert_eq!(found("select! { recv(r) -> m => m, default(wait()) => g() }"), ["=> m", "=> g()"]);
    }

    #[test]
    fn values_are_found_at_any_depth_and_atoms_are_left() {
        assert_eq!(found(r#"json!({ "a": 1, "b": [null, { "c": n + 1 }], "d": x.y })"#), ["n + 1"]);
        assert_eq!(found(r#"info!(target: T, ?a, b = %f(x), c = g(), "{}", !h)"#), ["f(x)", "g()", "!h"]);
        assert_eq!(found("m!(Some(A | B), Map<K, V>, 1..=2, \"a\" => 1)"), [""; 0]);
    }

    #[test]
    fn statements_need_braces_or_a_last_semicolon() {
        assert_eq!(found("stream! { let a = 1; for b in c { yield a; } }"), ["{2}"]);
        assert_eq!(found("cfg_if! { if #[cfg(any(a, b))] { f() } else { let x = 1; x } }"), ["{1}", "{2}"]);
        assert_eq!(found("smallvec![f(); 3]"), ["f()"]);
    }

    #[test]
    fn items_and_quotations_hold_no_piece() {
        assert_eq!(
            found("m! { static ref A: B = B { c: f() }.g(); pub fn h() { i(); } enum E { F = 1 + 2 } }"),
            [""; 0]
        );
        assert_eq!(found("quote! { f(a); }"), [""; 0]);
    }
}
