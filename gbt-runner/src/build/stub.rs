//! The stub, by which probes can stand in a `const fn`. The runtime's `stub_root.rs` says how it works.
//!
//! That rests on how rustc builds a library and on what it logs, and on no promise. So each toolchain is checked.

use super::toolchain::Toolchain;
use crate::{CancelToken, Exit, IoContext, Result, constants, run_tool};
use camino::Utf8Path;
use std::fs;
use std::process::Command;

/// The variable that tells the stub and its runtime the symbol that they share.
pub(super) const SYMBOL_VAR: &str = "GBT_STUB_SYMBOL";

const CHECK: &str = "const _: bool = runtime::constant::gbt_mark_check::<1, 2>();
fn main() { std::process::exit(if runtime::constant::gbt_mark_check::<3, 4>() { 0 } else { 1 }) }";

const ARCHIVE: &[u8] = b"!<arch>\n";
const HEADER: usize = 60;

/// Leaves only the metadata in the `library`. Says whether it is an archive of the kind that was expected.
pub(super) fn remove_code(library: &Utf8Path) -> Result<bool> {
    let Some(kept) = without_code(&fs::read(library).context("read", library)?) else { return Ok(false) };
    fs::write(library, kept).context("write", library)?;
    Ok(true)
}

fn without_code(archive: &[u8]) -> Option<Vec<u8>> {
    // GNU's linker wants an index of the symbols, even if there are none.
    let index = format!("{:<48}{:<10}`\n\0\0\0\0", "/", 4);
    let (mut kept, mut rest) = ([ARCHIVE, index.as_bytes()].concat(), archive.strip_prefix(ARCHIVE)?);
    while !rest.is_empty() {
        let size: usize = str::from_utf8(rest.get(48..58)?).ok()?.trim_end().parse().ok()?;
        let (member, after) = rest.split_at_checked(HEADER + size.next_multiple_of(2))?;
        if member.starts_with(b"lib.rmeta") {
            kept.extend(member);
        }
        rest = after;
    }
    Some(kept)
}

/// Whether a probe of the `runtime` library counts in a program, and is seen when the compiler passes it. A program for
/// another platform is only compiled.
pub(super) fn works(runtime: &Utf8Path, toolchain: &Toolchain, token: &CancelToken) -> Result<bool> {
    let folder = runtime.parent().unwrap_or(runtime);
    let (source, program) = (folder.join("source/check.rs"), folder.join("source/check.exe"));
    fs::write(&source, CHECK).context("write", &source)?;
    let mut rustc = Command::new(&toolchain.rustc);
    rustc.arg(&source).args(["--edition=2021", "-O", "-Cstrip=debuginfo", "-o"]).arg(&program);
    rustc.args([format!("--extern=runtime={runtime}"), format!("-Ldependency={folder}")]);
    let foreign = toolchain.platform.as_ref().filter(|platform| **platform != toolchain.host);
    rustc.args(foreign.iter().flat_map(|platform| [format!("--target={platform}"), "--emit=obj".into()]));
    let Ok((compiled, marks)) =
        constants::watching(&folder.join("source/log"), rustc, |rustc| run_tool(rustc, token))
    else {
        return Ok(false);
    };
    let passes = compiled?.exit == Exit::Code(0) && marks.0.keys().eq([&(1, 2)]);
    Ok(passes && (foreign.is_some() || run_tool(Command::new(&program), token)?.exit == Exit::Code(0)))
}
