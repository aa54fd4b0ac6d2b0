//! Tells the runtime its parts and where Cargo's target directory is, and the runner where the runtime's source is.

use std::env;
use std::path::{Path, PathBuf};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=source={}/src", env!("CARGO_MANIFEST_DIR"));
    if env::var_os("CARGO_FEATURE_ATTRIBUTE").is_some() {
        println!("cargo::rustc-cfg=gbt_counters");
        println!("cargo::rustc-cfg=gbt_messages");
    }

    // A doctest runs from a temporary folder, so its own path does not lead to the store.
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let profile =
        out.ancestors().find(|folder| folder.ends_with("build")).and_then(Path::parent).unwrap_or(&out);
    println!("cargo::rustc-env=GBT_PROFILE_DIR={}", profile.display());
    println!("cargo::rustc-env=GBT_TARGET={}", env::var("TARGET").unwrap_or_default());
}
