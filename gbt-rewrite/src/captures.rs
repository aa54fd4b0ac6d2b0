//! When sampling a call would change what another attribute makes of the function.
//!
//! Such an attribute puts the body into a closure or an async block, which captures the parameters that it mentions.
//! To sample one that it does not mention would drop it earlier, or keep a future from being `Send`.

use gbt_syntax::{
    Function, SourceFile, Spared, block_range, has_foreign_attribute, is_punct, parameter_type,
    pattern_names, range_of,
};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::cell::LazyCell;
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, FnArg, Pat, Stmt, Type};

/// The words of types that are `Send` and `Sync`, and whose drop no program can see.
const PLAIN: &str = "bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize \
                     String Vec Box Option Duration Path PathBuf mut";

/// A closure or an async block that another macro wrote.
#[derive(Clone)]
pub(crate) struct Wrapper {
    pub range: Range<usize>,
    pub is_async: bool,
    pub moves: bool,
}

/// What a sample of `function` must leave alone, where no attribute on it has expanded yet.
pub fn spared_in_file(file: &SourceFile, function: &Function) -> Spared {
    spared(file, function, function, None)
}

/// What a sample of `narrowed` must leave alone. `given` is the function in the input, in which `wrapper` stands
/// around the user's statements.
pub(crate) fn spared(
    file: &SourceFile,
    given: &Function,
    narrowed: &Function,
    wrapper: Option<&Wrapper>,
) -> Spared {
    let Some(signature) = &narrowed.signature else {
        return given.signature.as_ref().map(range_of).map_or(Spared::Parameters(Vec::new()), Spared::Call);
    };
    // An attribute that is still on the function, or on the item around it, expands after gbt's.
    let is_pending = has_foreign_attribute(&given.attrs);
    let may_move = is_pending || wrapper.is_some_and(|wrapper| wrapper.moves);
    let may_escape = match given.is_async {
        true => owner_is_pending(file, given),
        false => wrapper.is_some_and(|wrapper| wrapper.is_async && wrapper.moves),
    };
    if is_pending && ends_in_future(narrowed) {
        // `#[tracing::instrument]` follows the future only if it sees that at the end of the body.
        return Spared::Call(range_of(&signature.output));
    }
    let scope =
        file.source.slice(wrapper.map_or_else(|| block_range(&given.body), |wrapper| wrapper.range.clone()));
    // Most functions have no attribute that moves their body, and need not be read again.
    let mentioned = LazyCell::new(|| words(scope.parse().unwrap_or_default()));
    let is_mentioned = |name: &str| mentioned.iter().any(|word| word == name.trim_start_matches("r#"));
    let is_obstacle = |input: &FnArg| {
        let ty = parameter_type(input);
        let is_captured = || match input {
            FnArg::Receiver(_) => is_mentioned("self"),
            FnArg::Typed(typed) => {
                !is_wild(input)
                    && pattern_names(&typed.pat).iter().all(|name| is_mentioned(&name.ident.to_string()))
            }
        };
        let matters = match ty {
            // The future of a method holds its receiver in any case.
            Type::Reference(_) => may_escape && matches!(input, FnArg::Typed(_)),
            _ => may_move,
        };
        // Sampling gives `_` a name, and the attribute would treat it as it does any named parameter.
        is_pending && is_wild(input) || matters && !is_captured() && !is_plain(ty.to_token_stream())
    };
    Spared::Parameters(
        (0..).zip(&signature.inputs).filter(|(_, input)| is_obstacle(input)).map(|(at, _)| at).collect(),
    )
}

fn is_wild(input: &FnArg) -> bool {
    matches!(input, FnArg::Typed(typed) if matches!(*typed.pat, Pat::Wild(_)))
}

/// The identifiers among `tokens`, and the words of their literals, since a format string can capture a variable.
fn words(tokens: TokenStream) -> Vec<String> {
    // A quote stays with its word, so that `'a'` is not taken for `a`.
    let is_gap = |letter: char| !letter.is_alphanumeric() && !"_'".contains(letter);
    let of_token = |token: TokenTree| match token {
        TokenTree::Group(group) => words(group.stream()),
        TokenTree::Punct(_) => Vec::new(),
        word => word.to_string().split(is_gap).map(str::to_owned).collect(),
    };
    without_lifetimes(tokens).flat_map(of_token).collect()
}

/// `tokens` without the names of lifetimes and labels.
fn without_lifetimes(tokens: TokenStream) -> impl Iterator<Item = TokenTree> {
    let mut after_quote = false;
    tokens.into_iter().filter(move |token| !std::mem::replace(&mut after_quote, is_punct(token, '\'')))
}

/// Whether a type is made of [`PLAIN`] words, lifetimes and lengths, and holds no raw pointer.
fn is_plain(ty: TokenStream) -> bool {
    without_lifetimes(ty).all(|token| match token {
        TokenTree::Group(group) => is_plain(group.stream()),
        TokenTree::Ident(word) => PLAIN.split(' ').any(|plain| word == plain),
        TokenTree::Punct(sign) => sign.as_char() != '*',
        TokenTree::Literal(_) => true,
    })
}

/// Whether `function` is not `async`, and ends in an async block, alone or as in `Box::pin(async { … })`.
pub(crate) fn ends_in_future(function: &Function) -> bool {
    let future = match function.body.stmts.last() {
        Some(Stmt::Expr(Expr::Call(call), None)) => call.args.first(),
        Some(Stmt::Expr(last, None)) => Some(last),
        _ => None,
    };
    !function.is_async && matches!(future, Some(Expr::Async(_)))
}

/// Whether an `impl` or a trait around `function` has an attribute that is yet to expand.
fn owner_is_pending(file: &SourceFile, function: &Function) -> bool {
    struct Owners {
        inside: usize,
        is_pending: bool,
    }
    impl Owners {
        fn note(&mut self, attrs: &[Attribute], braces: syn::token::Brace) {
            let holds = braces.span.join().byte_range().contains(&self.inside);
            self.is_pending |= holds && has_foreign_attribute(attrs);
        }
    }
    impl Visit<'_> for Owners {
        fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
            self.note(&item.attrs, item.brace_token);
        }

        fn visit_item_trait(&mut self, item: &syn::ItemTrait) {
            self.note(&item.attrs, item.brace_token);
        }

        fn visit_item_fn(&mut self, item: &syn::ItemFn) {
            if block_range(&item.block).contains(&self.inside) {
                visit::visit_item_fn(self, item);
            }
        }
    }
    let mut owners = Owners { inside: function.name_range.start, is_pending: false };
    owners.visit_file(&file.ast);
    owners.is_pending
}

#[cfg(test)]
mod tests {
    use super::*;
    use gbt_syntax::{Cfg, FileContext};

    /// The parameters that are not sampled, in a function that a foreign attribute is yet to wrap.
    fn unsampled(function: &str) -> Spared {
        let context = FileContext::new("lib.rs", "demo", Cfg::unknown());
        let file = SourceFile::parse(format!("#[other::wrap] {function}"), &context).unwrap();
        spared_in_file(&file, &file.functions[0])
    }

    #[test]
    fn code_and_format_strings_capture_a_parameter_and_comments_do_not() {
        let spared = unsampled("fn f(a: Guard, b: Guard, c: Guard) { g(a); println!(\"{b}\"); /* c */ }");
        assert!(matches!(spared, Spared::Parameters(at) if at == [2]));
    }

    #[test]
    fn a_label_or_a_character_does_not_capture_a_parameter_of_its_name() {
        let spared = unsampled("fn f(a: Guard, b: Guard) { 'a: loop { g('b'); break 'a } }");
        assert!(matches!(spared, Spared::Parameters(at) if at == [0, 1]));
    }

    #[test]
    fn a_plain_type_is_sampled_although_it_is_not_captured() {
        let spared = unsampled("fn f(a: Option<&'static [u8; 4]>, b: *mut u8, c: Vec<Guard>) {}");
        assert!(matches!(spared, Spared::Parameters(at) if at == [1, 2]));
    }
}
