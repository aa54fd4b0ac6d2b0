//! The parts that this executable plays for Cargo and rustdoc. The name that it is called by says which.

use crate::{IoContext, Result};
use camino::{Utf8Path, Utf8PathBuf};
use std::path::Path;
use std::process::{Command, ExitCode};

/// The variables by which Cargo tells build scripts its wrapper and its rustdoc. They would also win over gbt's file.
pub const TOOL_VARS: [&str; 2] = ["RUSTC_WORKSPACE_WRAPPER", "RUSTDOC"];

/// A part to play.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Helper {
    /// Cargo's compiler wrapper.
    Rustc,
    /// Cargo's rustdoc: it reports how it was called.
    Rustdoc,
    /// Cargo's test runner: it reports how it was called.
    Report,
    /// rustdoc's test runner: it keeps the doctest's executable.
    Keep,
    /// Ends the process groups of a command that has died.
    Watchdog,
}

impl Helper {
    const ALL: [Self; 5] = [Self::Rustc, Self::Rustdoc, Self::Report, Self::Keep, Self::Watchdog];

    /// The helper that a process is, if it was started as `program`.
    pub fn called_as(program: &Path) -> Option<Self> {
        Self::ALL.into_iter().find(|helper| program.file_stem() == Some(helper.name().as_ref()))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Rustc => "gbt-rustc",
            Self::Rustdoc => "gbt-rustdoc",
            Self::Report => "gbt-report-call",
            Self::Keep => "gbt-keep-doctest",
            Self::Watchdog => "gbt-watchdog",
        }
    }

    /// The folder of the helpers of the build in `build_dir`.
    pub fn folder(build_dir: &Utf8Path) -> Utf8PathBuf {
        build_dir.join("helpers")
    }

    pub fn path(self, build_dir: &Utf8Path) -> Utf8PathBuf {
        Self::folder(build_dir).join(self.name()).with_extension(std::env::consts::EXE_EXTENSION)
    }

    /// Gives this executable each helper's name, in `build_dir`.
    pub fn install(build_dir: &Utf8Path) -> gbt_store::Result<()> {
        let executable = std::env::current_exe().context("find", "this executable")?;
        std::fs::create_dir_all(Self::folder(build_dir)).context("create", Self::folder(build_dir))?;
        Self::ALL.iter().try_for_each(|helper| crate::sys::relink(&executable, &helper.path(build_dir)))
    }
}

/// Whether this helper was started by a build script, or by its Cargo. What those build is left as it is.
pub fn is_nested() -> bool {
    TOOL_VARS.iter().any(|name| std::env::var_os(name).is_some())
}

/// Runs `command` in this process's stead, and returns how it exited.
pub fn delegate(command: &mut Command) -> Result<ExitCode> {
    let status = command.status().context("run", command.get_program())?;
    Ok(ExitCode::from(status.code().map_or(101, |code| code as u8)))
}
