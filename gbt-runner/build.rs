//! Embeds the runtime's source: an installed `cargo-gbt` compiles it with the user's own rustc.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut table = String::from("&[\n");
    for (folder, variable) in [("model", "DEP_GBT_MODEL_SOURCE"), ("runtime", "DEP_GBT_RUNTIME_SOURCE")] {
        let source = PathBuf::from(env::var_os(variable).expect("both crates say where their source is"));
        println!("cargo::rerun-if-changed={}", source.display());
        list(&source, folder, &mut table)?;
    }
    table.push(']');
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    fs::write(out.join("runtime_source.rs"), table)
}

fn list(folder: &Path, prefix: &str, table: &mut String) -> io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (path, name) = (entry.path(), format!("{prefix}/{}", entry.file_name().display()));
        if path.is_dir() {
            list(&path, &name, table)?;
        } else if name.ends_with(".rs") {
            _ = writeln!(table, "({name:?}, include_str!({path:?})),");
        }
    }
    Ok(())
}
