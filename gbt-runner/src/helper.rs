//! The parts that this executable plays for Cargo and rustdoc. The name that it is called by says which.

use crate::{IoContext, Registered, Result, build, doctest, process, wrapper};
use camino::{Utf8Path, Utf8PathBuf};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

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
    pub fn install(build_dir: &Utf8Path) -> Result<()> {
        let executable = std::env::current_exe().context("find", "this executable")?;
        std::fs::create_dir_all(Self::folder(build_dir)).context("create", Self::folder(build_dir))?;
        Self::ALL.iter().try_for_each(|helper| crate::sys::relink(&executable, &helper.path(build_dir)))
    }
}

/// Plays a helper's part, if this process was started as one, and returns how to exit.
pub fn run_helper(modes: &[Registered]) -> Option<Result<ExitCode>> {
    let mut arguments = std::env::args_os();
    let program = PathBuf::from(arguments.next()?);
    let Some(helper) = Helper::ALL.into_iter().find(|it| program.file_stem() == Some(it.name().as_ref()))
    else {
        process::enable_watchdog();
        return None;
    };
    let build_dir = Utf8Path::from_path(&program)?.ancestors().nth(2).unwrap_or(Utf8Path::new(""));
    let arguments: Vec<OsString> = arguments.collect();
    Some(match helper {
        Helper::Rustc => wrapper::run(build_dir, arguments, modes),
        Helper::Rustdoc => build::report_rustdoc_call(build_dir, arguments),
        Helper::Report => build::report_test_call(arguments),
        Helper::Keep => doctest::keep(arguments),
        Helper::Watchdog => Ok(process::watch()),
    })
}

/// Runs `command` in this process's stead, and returns how it exited.
pub fn delegate(command: &mut Command) -> Result<ExitCode> {
    let status = command.status().context("run", command.get_program())?;
    Ok(ExitCode::from(status.code().map_or(101, |code| code as u8)))
}
