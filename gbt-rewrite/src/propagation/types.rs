//! Fingerprints for the crate's own types, so that nobody has to derive them.

use super::{RUNTIME, RUNTIME_CRATE};
use gbt_syntax::propagation::{OwnType, OwnVariant};

/// An item that implements the runtime's `View` for `own`, field by field and with no further bounds.
pub(super) fn view_impl(own: &OwnType) -> String {
    let OwnType { impl_generics, self_type, .. } = own;
    let arms: String = own.variants.iter().map(|variant| arm(own, variant)).collect();
    format!(
        " const _: () = {{ extern crate {RUNTIME_CRATE} as __p; impl {impl_generics} {RUNTIME}::View for {self_type} {{ \
         fn view(&self, __viewer: &mut {RUNTIME}::Viewer) {{ match *self {{ {arms} }} }} }} }};"
    )
}

fn arm(own: &OwnType, variant: &OwnVariant) -> String {
    let path = variant.name.as_ref().map_or("Self".to_owned(), |name| format!("Self::{name}"));
    let (mut pattern, mut fields) = (String::new(), String::new());
    for (index, field) in variant.fields.iter().enumerate() {
        let label = field.trim_start_matches("r#");
        if own.packed {
            fields += &format!("{RUNTIME}::unreadable(\"{label}\"),");
        } else {
            pattern += &format!("{field}: ref __{index},");
            fields += &format!("{RUNTIME}::look(__{index}).seen(\"{label}\"),");
        }
    }
    let name = variant.name.as_ref().unwrap_or(&own.name);
    format!(
        "{path} {{ {pattern} .. }} => __viewer.own({RUNTIME}::own(self).whole(), \"{name}\", &[{fields}]),"
    )
}
