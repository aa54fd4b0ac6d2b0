//! `#[derive(gbt::State)]`.

use super::input::{Input, Printed};
use super::output::Expansion;
use super::{Misuse, RUNTIME};
use crate::probes::Backend;
use gbt_syntax::{range_of, with_stack};
use proc_macro::TokenStream;
use syn::{Data, DeriveInput, Fields, GenericParam};

/// Expands the derive: a fingerprint of the variant, then of each field.
pub fn derive_state(item: TokenStream) -> TokenStream {
    let (input, printed) = Input::print(item);
    let expand =
        || printed.tokens().and_then(|tokens| syn::parse2(tokens).ok()).map(|it| implement(&it, &printed));
    match with_stack(expand) {
        Some(Ok(code)) => Expansion::replacing(&printed, code).tokens(&input, &printed),
        Some(Err(misuse)) => misuse.tokens(&input),
        None => TokenStream::new(),
    }
}

fn implement(item: &DeriveInput, printed: &Printed) -> Result<String, Misuse> {
    let copy = |node: &dyn quote::ToTokens| printed.copy(range_of(&node));
    let is_packed = item
        .attrs
        .iter()
        .any(|it| it.path().is_ident("repr") && printed.show(range_of(it)).contains("packed"));
    let arms = match &item.data {
        Data::Struct(data) => arm("Self", None, &data.fields, is_packed, printed),
        Data::Enum(data) => (data.variants.iter().enumerate())
            .map(|(index, it)| {
                arm(&format!("Self::{}", copy(&it.ident)), Some(index), &it.fields, false, printed)
            })
            .collect(),
        Data::Union(data) => {
            let message = "a union cannot be a `gbt::State`, since nothing says which field it holds";
            return Err(Misuse(range_of(&data.union_token), message.to_owned()));
        }
    };
    let (mut parameters, mut arguments, mut bounds) = (String::new(), String::new(), String::new());
    for parameter in &item.generics.params {
        let (name, declared) = match parameter {
            GenericParam::Lifetime(it) => (copy(&it.lifetime), copy(it)),
            GenericParam::Const(it) => {
                (copy(&it.ident), format!("const {}: {}", copy(&it.ident), copy(&it.ty)))
            }
            GenericParam::Type(it) => {
                bounds += &format!("{}: {RUNTIME}::State,", copy(&it.ident));
                (copy(&it.ident), format!("{}: {}", copy(&it.ident), copy(&it.bounds)))
            }
        };
        parameters += &(declared + ",");
        arguments += &(name + ",");
    }
    bounds.extend(item.generics.where_clause.iter().map(|clause| copy(&clause.predicates)));
    Ok(format!(
        "#[automatically_derived] impl<{parameters}> {RUNTIME}::State for {}<{arguments}> where {bounds} {{ \
         fn fingerprint(&self, __gbt_digest: &mut {RUNTIME}::Digest) {{ match *self {{ {arms} }} }} }}",
        copy(&item.ident),
    ))
}

/// The arm for one variant. The fields of a packed struct cannot be borrowed, so they are copied.
fn arm(path: &str, variant: Option<usize>, fields: &Fields, is_packed: bool, printed: &Printed) -> String {
    let (binding, borrow) = if is_packed { ("", "&") } else { ("ref", "") };
    let mut body = variant.map(|index| format!("__gbt_digest.word({index});")).unwrap_or_default();
    let mut pattern = String::new();
    for (index, field) in fields.iter().enumerate() {
        let member =
            field.ident.as_ref().map_or_else(|| index.to_string(), |name| printed.copy(range_of(name)));
        pattern += &format!("{member}: {binding} __gbt_{index},");
        let field_type = printed.copy(range_of(&field.ty));
        body += &format!(
            "<{field_type} as {RUNTIME}::State>::fingerprint({borrow} __gbt_{index}, __gbt_digest);"
        );
    }
    format!("{path} {{ {pattern} }} => {{ {body} }}")
}
