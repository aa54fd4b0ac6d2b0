//! The compiler, as the driver sees it.

use gbt_rewrite::Descriptions;
use std::ops::Range;

/// Compiles one crate.
pub trait Compiler {
    /// Compiles it with `files` in place of their originals, and with further `arguments`. Gives the warnings if
    /// that succeeds, and the errors if not. A compiler that crashed gives no errors.
    fn compile(
        &mut self,
        files: &[RewrittenFile<'_>],
        arguments: &[String],
    ) -> Result<Vec<Diagnostic>, Vec<Diagnostic>>;

    /// Whether the crate, as it is written and with its own lints, has no errors.
    fn accepts_original(&mut self) -> bool;

    /// The descriptions in what it made last. Only those tell which macros were expanded.
    fn descriptions(&mut self) -> Descriptions;
}

/// New text for a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RewrittenFile<'a> {
    /// The file, relative to the workspace root.
    pub file: &'a str,
    /// Its text.
    pub text: &'a str,
}

/// An error or a warning about rewritten code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The headline.
    pub message: String,
    /// The code, such as `E0308`, or the lint's name.
    pub code: Option<String>,
    /// The places that it names, the primary ones first. A place inside a macro is followed by the calls
    /// that led there, and the places of notes come last.
    pub spans: Vec<DiagnosticSpan>,
}

/// A place that a [`Diagnostic`] names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DiagnosticSpan {
    /// The file, relative to the workspace root.
    pub file: String,
    /// The bytes, in the rewritten text.
    pub bytes: Range<usize>,
}

impl Diagnostic {
    pub(crate) fn is_lint(&self) -> bool {
        self.code.as_ref().is_some_and(|code| !code.starts_with('E'))
    }

    /// Whether it is a lint that does not say that the code is sure to fail.
    pub(crate) fn is_about_style(&self) -> bool {
        let is_grave = |code: &str| code == "long_running_const_eval" || DENIED_LINTS.contains(&code);
        self.is_lint() && !self.code.as_deref().is_some_and(is_grave)
    }
}

/// The lints that are errors by default, and that a mutant can set off.
pub(crate) const DENIED_LINTS: [&str; 3] =
    ["arithmetic_overflow", "unconditional_panic", "overflowing_literals"];
