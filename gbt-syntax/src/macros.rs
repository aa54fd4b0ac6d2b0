//! The standard macros whose arguments are known to be expressions.

use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Expr, Macro, Pat, Token};

/// The arguments of a standard macro.
#[derive(Clone, Default)]
pub struct MacroArguments {
    /// The expressions, in the order in which they are evaluated. Of `name = value`, only the value.
    pub exprs: Vec<Expr>,
    /// How many of them are evaluated on every execution. The rest belong to a failure's message.
    pub unconditional: usize,
    /// The pattern of `matches!`.
    pub pattern: Option<Pat>,
    /// The guard of `matches!`.
    pub guard: Option<Expr>,
}

/// The name of the macro, if it is called by its bare name or through `std`, `core` or `alloc`.
pub fn macro_name(mac: &Macro) -> Option<String> {
    let (first, last) = (mac.path.segments.first()?, mac.path.segments.last()?);
    let standard =
        mac.path.segments.len() == 1 || ["std", "core", "alloc"].iter().any(|name| first.ident == name);
    standard.then(|| last.ident.to_string())
}

/// The arguments of `mac`, if its name says that they are expressions whose text it does not show.
///
/// A crate can define a macro of the same name: [`SourceFile::macro_arguments`](crate::SourceFile) checks that.
pub(crate) fn macro_arguments(mac: &Macro) -> Option<MacroArguments> {
    let name = macro_name(mac)?;
    let (least, unconditional) = match name.as_str() {
        "matches" => return mac.parse_body_with(pattern_test).ok(),
        "vec" | "format" | "format_args" | "print" | "println" | "eprint" | "eprintln" | "write"
        | "writeln" | "panic" | "todo" | "unimplemented" | "unreachable" => (0, usize::MAX),
        // Without a message of its own, `assert!` quotes its condition.
        "assert" => (2, 1),
        "assert_eq" | "assert_ne" => (2, 2),
        "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => (2, 0),
        _ => return None,
    };
    let exprs = mac.parse_body_with(expressions).ok()?;
    let unconditional = unconditional.min(exprs.len());
    (exprs.len() >= least).then(|| MacroArguments { exprs, unconditional, ..Default::default() })
}

fn expressions(input: ParseStream<'_>) -> syn::Result<Vec<Expr>> {
    let mut exprs = Vec::new();
    while !input.is_empty() {
        exprs.push(match input.parse()? {
            Expr::Assign(named) if !exprs.is_empty() => *named.right,
            expr => expr,
        });
        if !input.is_empty() && input.parse::<Option<Token![;]>>()?.is_none() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(exprs)
}

fn pattern_test(input: ParseStream<'_>) -> syn::Result<MacroArguments> {
    let scrutinee = input.parse()?;
    input.parse::<Token![,]>()?;
    let pattern = Some(Pat::parse_multi_with_leading_vert(input)?);
    let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
    input.parse::<Option<Token![,]>>()?;
    Ok(MacroArguments { exprs: vec![scrutinee], unconditional: 1, pattern, guard })
}

/// The path in `include!("…")`.
pub(crate) fn included_path(mac: &Macro) -> Option<String> {
    let paths = mac.parse_body_with(Punctuated::<syn::LitStr, Token![,]>::parse_terminated);
    (macro_name(mac)? == "include").then(|| Some(paths.ok()?.first()?.value()))?
}
