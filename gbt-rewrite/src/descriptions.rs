//! Writing descriptions into code.

#[cfg(feature = "read")]
pub mod read;

use gbt_model::description::{self, Kind, VERSION};
use gbt_model::wire::Wire;

/// The statement that puts a description into the binary. `runtime` is the path of the runtime.
pub(crate) fn describe(runtime: &str, kind: Kind, payload: &[u8], cfgs: &[String]) -> String {
    let cfgs: String = cfgs.iter().map(|predicate| format!(", {predicate}")).collect();
    format!("{runtime}::describe!(\"{VERSION} {} {}\"{cfgs}); ", kind.letter(), description::to_hex(payload))
}

/// `value` as the payload of a description.
pub(crate) fn payload(value: &impl Wire) -> Vec<u8> {
    value.to_bytes()
}
