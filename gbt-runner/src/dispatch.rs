//! Sending a process that was started as a helper to the code of its part.

use crate::helper::Helper;
use crate::{Result, Unit, build, doctest, process, wrapper};
use camino::Utf8Path;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

/// Plays a helper's part, if this process was started as one, and returns how to exit. As Cargo's compiler wrapper, it
/// leaves each of the members' crates to `compile`.
pub fn run_helper(compile: fn(Unit) -> Result<ExitCode>) -> Option<Result<ExitCode>> {
    let mut arguments = std::env::args_os();
    let program = PathBuf::from(arguments.next()?);
    let Some(helper) = Helper::called_as(&program) else {
        process::enable_watchdog();
        return None;
    };
    let build_dir = Utf8Path::from_path(&program)?.ancestors().nth(2).unwrap_or(Utf8Path::new(""));
    let arguments: Vec<OsString> = arguments.collect();
    Some(match helper {
        Helper::Rustc => wrapper::run(build_dir, arguments, compile),
        Helper::Rustdoc => build::report_rustdoc_call(build_dir, arguments),
        Helper::Report => build::report_test_call(arguments),
        Helper::Keep => doctest::keep(arguments),
        Helper::Watchdog => Ok(process::watch()),
    })
}
