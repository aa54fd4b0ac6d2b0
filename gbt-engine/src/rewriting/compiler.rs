//! rustc, as the passes' driver wants it: with its messages put in the workspace's terms.

use camino::Utf8Path;
use cargo_metadata::diagnostic::{self, DiagnosticLevel};
use gbt_passes::{Compiler, Diagnostic, DiagnosticSpan, Driver, Rewriting, RewrittenFile};
use gbt_rewrite::{Descriptions, read_descriptions};
use gbt_runner::{Error, Result, RustcAttempt, ShadowCompiler, Unit};
use gbt_syntax::FileNames;

struct Rustc<'a> {
    unit: &'a Unit,
    /// Made when first needed, as many crates have nothing to rewrite.
    shadow: Option<ShadowCompiler<'a>>,
    last: Option<RustcAttempt>,
    /// Why the compiler could not be run. The driver takes that for a crash, and gives up.
    trouble: Option<Error>,
}

/// Has `driver` compile `unit`. Gives also the attempt that succeeded, if one did, of which Cargo has yet to be told.
pub(super) fn drive(driver: &mut Driver<'_>, unit: &Unit) -> Result<(Rewriting, Option<RustcAttempt>)> {
    let mut rustc = Rustc { unit, shadow: None, last: None, trouble: None };
    let rewriting = driver.run(&mut rustc);
    let last = rustc.last.filter(|_| rewriting == Rewriting::Compiled);
    rustc.trouble.map_or(Ok((rewriting, last)), Err)
}

/// The name that results give the file at `path`, which is absolute or relative to the workspace root.
pub(super) fn name_of(unit: &Unit, path: &Utf8Path) -> String {
    let root = unit.workspace_root();
    FileNames::new(root.as_std_path(), unit.target.root_file.as_std_path()).of(root.join(path).as_std_path())
}

impl Rustc<'_> {
    fn attempt(
        &mut self,
        files: &[RewrittenFile<'_>],
        arguments: &[String],
    ) -> Result<Result<Vec<Diagnostic>, Vec<Diagnostic>>> {
        let shadow = self.shadow.take().map_or_else(|| ShadowCompiler::new(self.unit), Ok)?;
        let shadow = self.shadow.insert(shadow);
        let texts: Vec<_> = files.iter().map(|new| (new.file, new.text)).collect();
        let attempt = self.last.insert(shadow.attempt(&texts, arguments)?);
        if !attempt.bypassed.is_empty() {
            let error = |RewrittenFile { file, text }| Diagnostic {
                message: "the file is named by an absolute path".into(),
                code: None,
                spans: vec![DiagnosticSpan { file: file.to_owned(), bytes: 0..text.len() }],
            };
            return Ok(Err(attempt.bypassed.iter().map(|index| error(files[*index])).collect()));
        }
        let found = diagnostics(attempt, |path| name_of(self.unit, &shadow.original(path)));
        Ok(if attempt.succeeded() { Ok(found) } else { Err(found) })
    }

    fn unless_troubled<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.trouble = Some(error)).ok()
    }
}

impl Compiler for Rustc<'_> {
    fn compile(
        &mut self,
        files: &[RewrittenFile<'_>],
        arguments: &[String],
    ) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
        let attempted = self.attempt(files, arguments);
        self.unless_troubled(attempted).unwrap_or(Err(Vec::new()))
    }

    fn accepts_original(&mut self) -> bool {
        self.unless_troubled(self.unit.original_passes_checks()) == Some(true)
    }

    fn descriptions(&mut self) -> Descriptions {
        descriptions(self.unit)
    }
}

/// The descriptions in what the compiler has made of `unit`.
pub(super) fn descriptions(unit: &Unit) -> Descriptions {
    let compiled = unit.artifact().and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
    let mut described = read_descriptions(&compiled);
    for property in &mut described.sites.properties {
        property.file = name_of(unit, property.file.as_ref());
    }
    described
}

/// The errors of `attempt`, or its warnings if it succeeded. `locate` names a file that rustc printed.
fn diagnostics(attempt: &RustcAttempt, locate: impl Fn(&str) -> String) -> Vec<Diagnostic> {
    let is_wanted = |printed: &diagnostic::Diagnostic| match printed.level {
        DiagnosticLevel::Error | DiagnosticLevel::Ice => !printed.message.starts_with("aborting due to"),
        level => attempt.succeeded() && level == DiagnosticLevel::Warning,
    };
    let convert = |printed: diagnostic::Diagnostic| {
        let (primary, secondary): (Vec<_>, Vec<_>) = printed.spans.iter().partition(|span| span.is_primary);
        let of_notes = printed.children.iter().flat_map(|note| &note.spans);
        let spans = primary.into_iter().chain(secondary).chain(of_notes).flat_map(with_callers).map(|span| {
            DiagnosticSpan {
                file: locate(&span.file_name),
                bytes: span.byte_start as usize..span.byte_end as usize,
            }
        });
        Diagnostic {
            spans: spans.collect(),
            message: printed.message,
            code: printed.code.map(|code| code.code),
        }
    };
    let messages = attempt.messages();
    messages
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .filter(is_wanted)
        .map(convert)
        .collect()
}

/// `span`, and then the calls of the macros that it is in.
pub fn with_callers(span: &diagnostic::DiagnosticSpan) -> impl Iterator<Item = &diagnostic::DiagnosticSpan> {
    std::iter::successors(Some(span), |span| span.expansion.as_ref().map(|expansion| &expansion.span))
}
