//! The build that holds the probes.

use crate::mutation::complaints;
use gbt_model::mutation::{Mutant, MutantId};
use gbt_model::propagation::FunctionPlan;
use gbt_passes::propagation::{RUNTIME_CRATE, Tracer};
use gbt_runner::{CompileError, Mode, Result, Rewriter, RewrittenFile, TargetKind, Unit};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The mode that follows some mutants.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Traces {
    mutants: BTreeSet<MutantId>,
    /// The last names of their functions, by which other crates' callers are found.
    functions: BTreeSet<String>,
}

impl Traces {
    /// The mode that follows `mutants`.
    pub fn of(mutants: &[&Mutant]) -> Self {
        let functions = mutants.iter().filter_map(|it| it.function.rsplit("::").next()).map(str::to_owned);
        Self { mutants: mutants.iter().map(|it| it.id).collect(), functions: functions.collect() }
    }
}

impl Mode for Traces {
    const NAME: &'static str = "traces";
    /// The compiler's message, if the crate does not compile with any probes.
    type Output = Result<Vec<FunctionPlan>, String>;

    fn own_runtime(&self) -> Option<(&'static str, &'static str)> {
        Some((RUNTIME_CRATE, "propagation_root.rs"))
    }

    fn rewrites(&self, kind: TargetKind) -> bool {
        matches!(kind, TargetKind::Lib | TargetKind::Bin)
    }

    fn rewriter<'a>(&'a self, unit: &'a Unit) -> Result<impl Rewriter<Output = Self::Output> + 'a> {
        let source = unit.load()?;
        let mut sites = gbt_passes::mutation::sites::find(&source.files, false);
        sites.iter_mut().for_each(|file| file.retain(|it| self.mutants.contains(&it.id)));
        Ok(Probes(Tracer::new(&source.files, sites, &self.functions)))
    }
}

struct Probes(Tracer);

impl Rewriter for Probes {
    type Output = <Traces as Mode>::Output;

    fn rewrite(&mut self) -> Vec<RewrittenFile> {
        self.0.rewrite().into_iter().map(|(file, text)| RewrittenFile { file, text }).collect()
    }

    fn rustc_arguments(&self) -> Vec<String> {
        // Nobody reads a backtrace of these builds.
        vec!["-Cdebuginfo=0".into(), "-Cstrip=debuginfo".into(), "-Ccodegen-units=4".into()]
    }

    fn retreat(&mut self, errors: &[CompileError]) -> bool {
        self.0.retreat(&complaints(errors))
    }

    fn finish(self, rewritten: Result<(), String>) -> Self::Output {
        rewritten.map(|()| self.0.into_plans())
    }
}
