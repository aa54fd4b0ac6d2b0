//! Decides whether gbt records in this build, and with which runtime.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=GBT_INJECTED");
    println!("cargo::rerun-if-env-changed=GBT_MESSAGES");
    let is_set = |name| env::var_os(name).is_some();
    if !is_set("CARGO_FEATURE_ENABLE") {
        return;
    }
    // Under `cargo gbt`, a second runtime would be blind to the counts of the one that the command injects.
    let injected = env::var("GBT_INJECTED").ok();
    if let Some(folder) = &injected {
        println!("cargo::rustc-cfg=gbt_injected");
        println!("cargo::rustc-link-search={folder}");
    }
    // Cargo turns a dev-dependency's features on for benchmarks and for `build --release --all-targets` too.
    if injected.is_some() || is_set("CARGO_CFG_DEBUG_ASSERTIONS") || is_set("CARGO_FEATURE_ENABLE_RELEASE") {
        println!("cargo::rustc-cfg=gbt_on");
        // The injected runtime has channels and threads only when the command asks for messages.
        if injected.is_none() || is_set("GBT_MESSAGES") {
            println!("cargo::rustc-cfg=gbt_messages");
        }
    }
}
