//! The build that holds every mutant.

use gbt_model::description::{Description, Kind, MAGIC};
use gbt_model::mutation::{Mutant, MutantId};
use gbt_model::{FunctionKey, SkipReason, Skipped};
use gbt_passes::mutation::{Complaint, DENIED_LINTS, Switchboard};
use gbt_program::CrateSource;
use gbt_runner::{CompileError, Mode, Result, Rewriter, RewrittenFile, TargetKind, Unit};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The name of the crate that switches call.
pub const RUNTIME: &str = "__gbt_mutation";

/// The mode that puts each mutant behind a switch.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Mutants {
    /// Whether only code under `#[gbt::instrument]` is mutated.
    pub annotated: bool,
}

/// The mutants of one compilation.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CrateMutants {
    pub(super) viable: Vec<Mutant>,
    pub(super) unviable: Vec<(Mutant, String)>,
    /// The mutants whose code it compiled without their switches.
    pub(super) left_out: BTreeSet<MutantId>,
    pub(super) skipped: Vec<Skipped>,
    pub(super) sources: BTreeMap<String, String>,
    pub(super) warnings: Vec<String>,
}

impl Mode for Mutants {
    const NAME: &'static str = "mutants";
    const BACKTRACES: bool = false;
    type Output = CrateMutants;

    fn derives_states(&self) -> bool {
        false
    }

    fn own_runtime(&self) -> Option<(&'static str, &'static str)> {
        Some((RUNTIME, "mutation_root.rs"))
    }

    fn rewriter<'a>(&'a self, unit: &'a Unit) -> Result<impl Rewriter<Output = CrateMutants> + 'a> {
        let mut source = unit.load()?;
        if unit.target.kind == TargetKind::ProcMacro {
            let reason = SkipReason::Other("a proc macro runs in the compiler".into());
            source
                .files
                .iter_mut()
                .flat_map(|it| &mut it.functions)
                .for_each(|it| it.skip = Some(reason.clone()));
        }
        let board =
            Switchboard::new(gbt_passes::mutation::sites::find(&source.files, self.annotated), RUNTIME);
        Ok(Switches { unit, source, board })
    }
}

struct Switches<'a> {
    unit: &'a Unit,
    source: CrateSource,
    board: Switchboard,
}

impl Rewriter for Switches<'_> {
    type Output = CrateMutants;

    fn rewrite(&mut self) -> Vec<RewrittenFile> {
        self.board.rewrite(|_, _| {}).into_iter().map(|(file, text)| RewrittenFile { file, text }).collect()
    }

    fn rustc_arguments(&self) -> Vec<String> {
        DENIED_LINTS.iter().map(|lint| format!("--force-warn={lint}")).collect()
    }

    fn warned(&mut self, warnings: &[CompileError]) {
        self.board.heed(&complaints(warnings));
    }

    fn retreat(&mut self, errors: &[CompileError]) -> bool {
        self.board.retreat(&complaints(errors))
    }

    fn finish(mut self, rewritten: Result<(), String>) -> CrateMutants {
        if let Err(message) = rewritten {
            self.board.abandon(&message);
        }
        let unexpanded = self.unexpanded();
        let Switchboard { files, mut unviable, left_out, mut skipped, .. } = self.board;
        unviable.retain(|(mutant, _)| !unexpanded.contains(&mutant.function_key));
        let viable =
            files.iter().flat_map(|it| it.mutants()).filter(|it| !unexpanded.contains(&it.function_key));
        let viable: Vec<Mutant> = viable.cloned().collect();
        let mutated: BTreeSet<_> =
            viable.iter().chain(unviable.iter().map(|(it, _)| it)).map(|it| &it.file).collect();
        let sources = files.iter().filter(|it| mutated.contains(&it.file));
        let sources = sources.map(|it| (it.file.clone(), it.source.text().to_owned())).collect();
        skipped.extend(files.iter().flat_map(|it| it.skipped.clone()).chain(self.source.unparsed));
        let warnings = files.iter().flat_map(|it| it.warnings.clone()).collect();
        CrateMutants { viable, unviable, left_out, skipped, sources, warnings }
    }
}

impl Switches<'_> {
    /// The functions inside macros that no code but tests expands.
    fn unexpanded(&self) -> BTreeSet<FunctionKey> {
        let functions = self.board.files.iter().flat_map(|it| &it.functions);
        let mut keys: BTreeSet<_> = functions.filter(|it| it.in_macro).map(|it| it.key).collect();
        let artifact = self.unit.artifact().filter(|_| !keys.is_empty());
        let bytes = artifact.and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
        let starts = memchr::memmem::find_iter(&bytes, MAGIC).map(|at| &bytes[at + MAGIC.len()..]);
        for found in starts.filter_map(|start| Description::parse(start).ok()) {
            if found.kind == Kind::Expansion
                && !self.source.is_test_module(found.module)
                && let Ok(key) = found.payload.try_into()
            {
                keys.remove(&FunctionKey(u64::from_le_bytes(key)));
            }
        }
        keys
    }
}

/// rustc's `diagnostics`, in the terms of a [`Switchboard`].
pub fn complaints(diagnostics: &[CompileError]) -> Vec<Complaint<'_>> {
    let complaints = diagnostics.iter().map(|it| Complaint {
        message: &it.message,
        code: it.code.as_deref().unwrap_or_default(),
        places: it.spans.iter().map(|span| (&*span.file, span.bytes.clone())).collect(),
    });
    complaints.collect()
}
