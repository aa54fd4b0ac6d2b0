//! Writing descriptions into code.

#[cfg(feature = "read")]
pub mod read;

use gbt_model::description::{self, Kind, VERSION};

/// The statement that puts a description into the binary. `runtime` is the path of the runtime.
pub(crate) fn describe(runtime: &str, kind: Kind, payload: &[u8], cfgs: &[String]) -> String {
    let cfgs: String = cfgs.iter().map(|predicate| format!(", {predicate}")).collect();
    format!("{runtime}::describe!(\"{VERSION} {} {}\"{cfgs}); ", kind.letter(), description::to_hex(payload))
}
