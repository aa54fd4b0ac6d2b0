//! `cfg` predicates, for a test build on this machine.

use std::env::consts;

use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Lit, Meta, Token};

use super::Crate;
use super::syntax::last_name;

impl Crate {
    /// Whether code with these attributes is compiled; `None` if that depends on something unknown.
    pub(crate) fn compiles(&self, attributes: &[Attribute]) -> Option<bool> {
        let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        combine(conditions.map(|attribute| self.holds(&attribute.parse_args().ok()?)), false)
    }

    pub(crate) fn holds(&self, predicate: &Meta) -> Option<bool> {
        let name = last_name(predicate.path());
        match predicate {
            Meta::Path(_) => match name.as_str() {
                "test" => Some(true),
                "debug_assertions" => Some(self.debug_assertions),
                "doc" | "docsrs" | "doctest" | "miri" | "fuzzing" | "kani" => Some(false),
                "unix" | "windows" => Some(name == consts::FAMILY),
                _ => None,
            },
            Meta::NameValue(pair) => {
                let Expr::Lit(syn::ExprLit { lit: Lit::Str(value), .. }) = &pair.value else { return None };
                let value = value.value();
                match name.as_str() {
                    "feature" => Some(self.features.contains(&value)),
                    "target_os" => Some(value == consts::OS),
                    "target_arch" => Some(value == consts::ARCH),
                    "target_family" => Some(value == consts::FAMILY),
                    "target_pointer_width" => Some(value == usize::BITS.to_string()),
                    "target_endian" => Some((value == "little") == cfg!(target_endian = "little")),
                    _ => None,
                }
            }
            Meta::List(list) => {
                let operands = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).ok()?;
                let mut values = operands.iter().map(|operand| self.holds(operand));
                match name.as_str() {
                    "all" => combine(values, false),
                    "any" => combine(values, true),
                    "not" => values.next()?.map(|value| !value),
                    _ => None,
                }
            }
        }
    }
}

/// Three-valued `all` or `any`: one operand that is `decisive` settles it.
fn combine(values: impl Iterator<Item = Option<bool>>, decisive: bool) -> Option<bool> {
    let mut result = Some(!decisive);
    for value in values {
        match value {
            Some(value) if value == decisive => return Some(decisive),
            Some(_) => {}
            None => result = None,
        }
    }
    result
}
