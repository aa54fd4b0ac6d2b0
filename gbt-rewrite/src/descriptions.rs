//! Writing descriptions into code.

#[cfg(feature = "read")]
pub mod read;

use gbt_model::description::{self, Kind, VERSION};

/// The statement that puts a description into the binary. `runtime` is the path of the runtime.
pub(crate) fn describe(runtime: &str, kind: Kind, payload: &[u8], cfgs: &[String]) -> String {
    let cfgs: String = cfgs.iter().map(|predicate| format!(", {predicate}")).collect();
    format!("{runtime}::describe!(\"{VERSION} {} {}\"{cfgs}); ", kind.letter(), description::to_hex(payload))
}

/// The statement that describes `property`.
pub fn describe_property(runtime: &str, property: &gbt_model::PropertyMap) -> String {
    describe(runtime, Kind::Property, &gbt_model::wire::Wire::to_bytes(property), &[])
}

/// The statement by which code inside a macro tells the compiler's output that it was expanded, and where.
pub fn describe_expansion(runtime: &str, code: gbt_model::FunctionKey) -> String {
    describe(runtime, Kind::Expansion, &code.0.to_le_bytes(), &[])
}
