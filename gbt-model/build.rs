//! Tells the runner where this crate's source is: it compiles the runtime with the user's rustc.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=source={}/src", env!("CARGO_MANIFEST_DIR"));
}
