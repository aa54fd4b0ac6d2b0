//! The `.d` file, in which rustc tells Cargo what a crate was made from.

use crate::build::FINGERPRINT_VAR;
use camino::{Utf8Path, Utf8PathBuf};
use gbt_store::{IoContext, Result};
use std::fs;

/// The files that the dependency file at `path` lists, as rustc spelt them.
pub fn inputs(path: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
    Ok(parse(&fs::read_to_string(path).context("read", path)?))
}

/// The variables that the crate's own code has read, each with its value.
pub fn variables(path: &Utf8Path) -> Result<Vec<String>> {
    let text = fs::read_to_string(path).context("read", path)?;
    let read = text.lines().filter_map(|line| line.strip_prefix("# env-dep:"));
    Ok(read.filter(|assignment| !assignment.starts_with(FINGERPRINT_VAR)).map(str::to_owned).collect())
}

/// Each input has a rule of its own, with nothing after the colon.
fn parse(text: &str) -> Vec<Utf8PathBuf> {
    let rules = text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.strip_suffix(':'));
    rules.map(|file| file.replace("\\ ", " ").into()).collect()
}

/// Makes the crate depend on the user's files and not the shadow tree's, and on the `variable` that says how they were rewritten.
pub fn redirect(path: &Utf8Path, shadow: &Utf8Path, variable: &str) -> Result<()> {
    let text = fs::read_to_string(path).context("read", path)?;
    let mut text = text.replace(&shadow.as_str().replace(' ', "\\ "), "");
    let fingerprint = std::env::var(variable).unwrap_or_default();
    text.push_str(&format!("\n# env-dep:{variable}={fingerprint}\n"));
    fs::write(path, text).context("write", path)
}

#[cfg(test)]
mod tests {
    #[test]
    fn inputs_are_the_rules_without_prerequisites() {
        let text = "out/x.d: src/lib.rs src/a\\ b.rs\n\nsrc/lib.rs:\nsrc/a\\ b.rs:\n\n# env-dep:A=b:\n";
        assert_eq!(super::parse(text), ["src/lib.rs", "src/a b.rs"]);
    }
}
