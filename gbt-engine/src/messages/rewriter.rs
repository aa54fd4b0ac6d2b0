//! Redirects as much of one crate as compiles, and leaves the probes to coverage's rewriter.

use super::Messages;
use crate::CrateSites;
use crate::coverage::Prober;
use gbt_model::messages::Reach;
use gbt_passes::messages::{redirect, safe_reach, show_messages};
use gbt_program::CrateSource;
use gbt_runner::{CompileError, Result, Rewriter, RewrittenFile, Unit};
use gbt_syntax::SourceFile;
use serde::{Deserialize, Serialize};

/// How one crate was redirected.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Redirected {
    pub reach: Reach,
    /// Why not everything was.
    pub reason: String,
    /// The options of the compilation, as rustc prints them.
    pub cfg: Vec<String>,
}

pub struct Redirector<'a> {
    unit: &'a Unit,
    source: CrateSource,
    prober: Prober<'a>,
    redirected: Redirected,
    /// Whether the redirection is known to compile, so that errors are the probes'.
    checked: bool,
    shows: bool,
}

impl<'a> Redirector<'a> {
    pub fn new(mode: &'a Messages, unit: &'a Unit) -> Result<Self> {
        let source = unit.load()?;
        let (reach, reason) = match safe_reach(&source) {
            safe if safe > mode.reach => (safe, "it has an allocator of its own"),
            _ => (mode.reach, "--redirect leaves them out"),
        };
        let redirected = Redirected { reach, reason: reason.to_owned(), cfg: unit.cfg_lines()? };
        Ok(Self {
            unit,
            source,
            prober: Prober::new(&mode.coverage, unit)?,
            redirected,
            checked: false,
            shows: mode.shows,
        })
    }

    fn compiles(&self, reach: Reach) -> bool {
        let text = |file: &SourceFile| RewrittenFile {
            file: file.context.file.clone(),
            text: redirect(&self.source, file, reach).apply(&file.source).text,
        };
        self.unit.compiles(&self.source.files.iter().map(text).collect::<Vec<_>>())
    }
}

impl Rewriter for Redirector<'_> {
    type Output = CrateSites;

    fn rewrite(&mut self) -> Vec<RewrittenFile> {
        let edits = |file: &SourceFile| {
            let mut edits = redirect(&self.source, file, self.redirected.reach);
            if self.shows {
                edits.append(show_messages(file));
            }
            (file.context.file.clone(), edits)
        };
        self.prober.other_edits = self.source.files.iter().map(edits).collect();
        let mut files = self.prober.rewrite();
        // The prober passes over test targets.
        for file in &self.source.files {
            let (name, edits) = (&file.context.file, &self.prober.other_edits[&file.context.file]);
            if !edits.is_empty() && files.iter().all(|probed| probed.file != *name) {
                files.push(RewrittenFile { file: name.clone(), text: edits.apply(&file.source).text });
            }
        }
        files
    }

    fn rustc_arguments(&self) -> Vec<String> {
        self.prober.rustc_arguments()
    }

    fn keeps_denied_lints(&self) -> bool {
        self.prober.keeps_denied_lints()
    }

    fn warned(&mut self, warnings: &[CompileError]) {
        self.prober.warned(warnings);
    }

    fn retreat(&mut self, errors: &[CompileError]) -> bool {
        if std::mem::take(&mut self.shows) {
            return true;
        }
        if !std::mem::replace(&mut self.checked, true) {
            let mut reaches = std::iter::successors(Some(self.redirected.reach), |reach| reach.less());
            let Some(reach) = reaches.find(|reach| self.compiles(*reach)) else { return false };
            if reach != self.redirected.reach {
                let error = errors.first().map_or("", |error| &error.message);
                self.redirected.reason = format!("it does not compile with gbt's in their place ({error})");
                self.redirected.reach = reach;
                return true;
            }
        }
        self.prober.retreat(errors)
    }

    fn finish(mut self, rewritten: Result<(), String>) -> CrateSites {
        if let Err(reason) = &rewritten {
            (self.redirected.reach, self.redirected.reason) = (Reach::Nothing, reason.clone());
        }
        let mut sites = self.prober.finish(rewritten);
        sites.redirected = Some(self.redirected);
        sites
    }
}
