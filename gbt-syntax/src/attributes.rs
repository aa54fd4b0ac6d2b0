//! Reading attributes.

use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Meta, Token};

/// Whether `attrs` hold one with exactly this path, such as `["gbt", "skip"]`.
///
/// The condition of a `cfg_attr` is ignored, so that a crate can name an attribute that it never compiles.
pub fn has_attribute(attrs: &[Attribute], path: &[&str]) -> bool {
    any_meta(attrs, &|meta| meta.path().segments.iter().map(|segment| &segment.ident).eq(path))
}

/// Whether `attrs` hold one that is neither the toolchain's nor gbt's, and so may be a macro that rewrites the item.
pub fn has_foreign_attribute(attrs: &[Attribute]) -> bool {
    const KNOWN: &str = "allow automatically_derived cfg clippy cold coverage deny deprecated diagnostic doc expect \
                         export_name forbid gbt inline link_section must_use no_mangle rustfmt target_feature \
                         track_caller warn";
    any_meta(attrs, &|meta| {
        meta.path().segments.first().is_some_and(|first| KNOWN.split(' ').all(|known| first.ident != known))
    })
}

/// Whether `wanted` accepts any of `attrs`, looking inside `cfg_attr` and `unsafe(…)`.
pub fn any_meta(attrs: &[Attribute], wanted: &dyn Fn(&Meta) -> bool) -> bool {
    fn within(meta: &Meta, wanted: &dyn Fn(&Meta) -> bool) -> bool {
        let skipped = match meta.path().get_ident() {
            Some(name) if name == "cfg_attr" => 1,
            Some(name) if name == "unsafe" => 0,
            _ => return wanted(meta),
        };
        arguments(meta).iter().skip(skipped).any(|inner| within(inner, wanted))
    }
    attrs.iter().any(|attr| within(&attr.meta, wanted))
}

/// The attributes or predicates between the parentheses of `meta`. `true` and `false` become `all()` and `any()`.
pub(crate) fn arguments(meta: &Meta) -> Vec<Meta> {
    fn one(input: syn::parse::ParseStream<'_>) -> syn::Result<Meta> {
        match input.parse::<Option<syn::LitBool>>()? {
            Some(value) if value.value => Ok(syn::parse_quote!(all())),
            Some(_) => Ok(syn::parse_quote!(any())),
            None => input.parse(),
        }
    }
    let list =
        |input: syn::parse::ParseStream<'_>| Punctuated::<Meta, Token![,]>::parse_terminated_with(input, one);
    meta.require_list()
        .and_then(|parentheses| parentheses.parse_args_with(list))
        .map(Vec::from_iter)
        .unwrap_or_default()
}

/// Whether `attrs` make a function a test or a benchmark, with libtest or a well-known framework.
pub fn marks_test(attrs: &[Attribute]) -> bool {
    const NAMES: [&str; 7] =
        ["test", "bench", "rstest", "test_case", "quickcheck", "proptest", "wasm_bindgen_test"];
    any_meta(attrs, &|meta| {
        meta.path().segments.last().is_some_and(|last| NAMES.iter().any(|name| last.ident == name))
    })
}

/// Whether `attrs` ask that the code be left out: `#[gbt::skip]`, or rustc's `#[coverage(off)]`.
pub(crate) fn asks_skip(attrs: &[Attribute]) -> bool {
    let off = |meta: &Meta| {
        meta.path().is_ident("coverage")
            && arguments(meta).iter().any(|argument| argument.path().is_ident("off"))
    };
    has_attribute(attrs, &["gbt", "skip"]) || any_meta(attrs, &off)
}

/// Whether `attrs` hold `#[expect(lint)]`.
pub(crate) fn expects(attrs: &[Attribute], lint: &str) -> bool {
    any_meta(attrs, &|meta| {
        meta.path().is_ident("expect")
            && arguments(meta).iter().any(|argument| argument.path().is_ident(lint))
    })
}

/// The attributes that stand before `expr`. syn hangs those of a statement on its leftmost operand.
pub fn expr_attributes(expr: &Expr) -> &[Attribute] {
    macro_rules! attrs_of {
        ($($kind:ident)*) => {
            match expr {
                $(Expr::$kind(inner) => &inner.attrs[..],)*
                _ => &[],
            }
        };
    }
    let own = attrs_of!(
        Array Assign Async Await Binary Block Break Call Cast Closure Const Continue Field ForLoop Group If Index Infer
        Let Lit Loop Macro Match MethodCall Paren Path Range RawAddr Reference Repeat Return Struct Try TryBlock Tuple
        Unary Unsafe While Yield
    );
    match expr {
        Expr::Assign(assignment) if own.is_empty() => expr_attributes(&assignment.left),
        Expr::Binary(binary) if own.is_empty() => expr_attributes(&binary.left),
        Expr::Cast(cast) if own.is_empty() => expr_attributes(&cast.expr),
        _ => &own[..own.partition_point(|attr| matches!(attr.style, syn::AttrStyle::Outer))],
    }
}

/// Those of `attrs` that a probe beside their statement needs too: what removes it, and what silences it.
pub fn shared_attributes(attrs: &[Attribute]) -> Vec<std::ops::Range<usize>> {
    let is_shared = |meta: &syn::Meta| meta.path().is_ident("cfg") || meta.path().is_ident("allow");
    attrs
        .iter()
        .filter(|attr| any_meta(std::slice::from_ref(attr), &is_shared))
        .map(crate::range_of)
        .collect()
}
