//! Modes: the ways in which a build can rewrite the workspace.

use crate::{Result, TargetKind, Unit};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::ops::Range;
use std::process::ExitCode;

/// One way to rewrite the workspace, with its options as the value. Each has a target folder of its own.
///
/// The value is sent to the compiler wrapper, another process, where it makes a [`Rewriter`] for each
/// crate. When the value changes, the workspace's crates are compiled again.
pub trait Mode: Serialize + DeserializeOwned {
    /// Its name.
    const NAME: &'static str;

    /// The name of its target folder. Modes that share one, and have one runtime, compile dependencies once.
    const FOLDER: &'static str = Self::NAME;

    /// Whether anyone reads its tests' backtraces. If not, the members get no debug information.
    const BACKTRACES: bool = true;

    /// What it learns about one crate. It is kept beside the compiled crate, so cached builds have it too.
    type Output: Serialize + DeserializeOwned;

    /// The `cfg`s that the injected runtime is compiled with, besides `gbt_injected`.
    fn runtime_cfgs(&self) -> Vec<String> {
        Vec::new()
    }

    /// A runtime of its own, in place of `__gbt`: a crate's name, and its root file within the runtime's
    /// source. `__gbt` is then compiled only for a workspace that depends on `gbt`.
    fn own_runtime(&self) -> Option<(&'static str, &'static str)> {
        None
    }

    /// Whether it puts a derive on the workspace's types, which must then be compiled too.
    fn derives_states(&self) -> bool {
        true
    }

    /// Further variables for Cargo.
    fn build_env(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// Whether it rewrites targets of this kind. Of a proc macro, only the unit tests' copy is rewritten.
    fn rewrites(&self, kind: TargetKind) -> bool {
        matches!(kind, TargetKind::Lib | TargetKind::ProcMacro | TargetKind::Bin)
    }

    /// Starts on one crate. This and the rewriter run on one thread, with enough stack for parsing.
    fn rewriter<'a>(&'a self, unit: &'a Unit) -> Result<impl Rewriter<Output = Self::Output> + 'a>;
}

/// Rewrites one crate, a little less each time that the result does not compile.
pub trait Rewriter {
    /// See [`Mode::Output`].
    type Output;

    /// The files to compile in place of the originals. They can name the runtime as `__gbt`.
    fn rewrite(&mut self) -> Vec<RewrittenFile>;

    /// Further arguments for rustc. Lints are off, but for those named by `--force-warn`.
    fn rustc_arguments(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether a lint that the user denies fails the build, as it does under `cargo test`.
    fn keeps_denied_lints(&self) -> bool {
        false
    }

    /// Takes the warnings of the rewrite that compiled. The user does not see them.
    fn warned(&mut self, _warnings: &[CompileError]) {}

    /// Drops what caused `errors` in the last rewrite. Returns false if nothing is left to drop: the
    /// original is then compiled, and its errors, if any, are the ones that the user sees.
    fn retreat(&mut self, errors: &[CompileError]) -> bool;

    /// Called once the crate has compiled. With `Err`, it was compiled as it is, for the reason given.
    fn finish(self, rewritten: Result<(), String>) -> Self::Output;
}

/// New text for a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RewrittenFile {
    /// The file, relative to the workspace root.
    pub file: String,
    /// Its text.
    pub text: String,
}

/// An error that rustc found in rewritten code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompileError {
    /// The headline.
    pub message: String,
    /// The code, such as `E0308`.
    pub code: Option<String>,
    /// The places that it names, the primary ones first. A place inside a macro is followed by the calls
    /// that led there, and the places of notes come last.
    pub spans: Vec<ErrorSpan>,
}

/// A place that a [`CompileError`] names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ErrorSpan {
    /// The file, relative to the workspace root.
    pub file: String,
    /// The bytes, in the rewritten text.
    pub bytes: Range<usize>,
    /// Whether rustc blames this place, or only mentions it.
    pub primary: bool,
}

/// A [`Mode`] that the compiler wrapper knows.
pub struct Registered {
    pub(crate) name: &'static str,
    pub(crate) compile: fn(Unit) -> Result<ExitCode>,
}

impl Registered {
    /// The entry for `M`, to be passed to [`run_helper`](crate::run_helper).
    pub const fn of<M: Mode>() -> Self {
        Self { name: M::NAME, compile: crate::wrapper::compile::<M> }
    }
}
