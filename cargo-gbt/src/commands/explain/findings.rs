//! What is known about mutants beyond their verdicts: finding it out, and keeping it in the store.

use crate::context::Context;
use crate::error::Result;
use gbt_analysis::propagation::{Findings, Solved};
use gbt_model::mutation::{Mutant, MutantId, MutationRun, Status};
use gbt_report::propagation::{PropagationSection, TracedMutants};
use gbt_report::{Section, Sources};
use gbt_runner::mutation::Lab;
use gbt_runner::propagation::{Tracer, Traces, explain, measure};
use gbt_runner::{Selection, Store};

/// The findings that hold for one build and its tests.
pub struct Inquiry<'a> {
    pub context: &'a Context,
    selection: &'a Selection,
    lab: &'a Lab<'a>,
    pub findings: Findings,
}

impl<'a> Inquiry<'a> {
    /// Takes up the stored findings, and removes them if they were made from another build or other tests.
    pub fn open(context: &'a Context, selection: &'a Selection, lab: &'a Lab<'a>) -> Result<Self> {
        let holds = |it: &Findings| it.basis == lab.key && !lab.options.fresh;
        let findings = match context.store.read_or_warn::<Findings>(&context.ui).filter(holds) {
            Some(findings) => findings,
            None => {
                context.store.remove::<Findings>()?;
                Findings { basis: lab.key, ..Findings::default() }
            }
        };
        Ok(Self { context, selection, lab, findings })
    }

    /// Explains `survivors` and measures `mutants`, as far as that has not been done, and stores the results.
    pub fn follow(&mut self, survivors: &[&Mutant], mutants: &[&Mutant]) -> Result<()> {
        let Self { context, selection, lab, findings } = self;
        let unexplained: Vec<_> =
            survivors.iter().copied().filter(|it| !findings.explained.contains_key(&it.id)).collect();
        let unmeasured: Vec<_> =
            mutants.iter().copied().filter(|it| !findings.measured.contains_key(&it.id)).collect();
        if unexplained.is_empty() && unmeasured.is_empty() {
            return Ok(());
        }
        let build = context.build(selection, &Traces::of(&[&unexplained[..], &unmeasured].concat()))?;
        let mut tracer = Tracer::new(build, lab, &context.ui)?;
        findings.measured.extend(measure(&mut tracer, &unmeasured)?);
        findings.explained.extend(explain(&mut tracer, &unexplained)?);
        Ok(context.store.write(findings)?)
    }

    /// Adds what the solver says about an explained survivor.
    pub fn add_solved(&mut self, id: MutantId, solved: Solved) -> Result<()> {
        self.findings.explained.entry(id).and_modify(|it| it.solved = Some(solved));
        Ok(self.context.store.write(&self.findings)?)
    }

    /// The text of the files that the explanations point into.
    pub fn sources(&self, run: &MutationRun) -> Sources {
        let mut sources = Sources::default();
        let elsewhere =
            self.findings.explained.values().filter_map(|it| Some(&it.explanation.location()?.file));
        for file in std::collections::BTreeSet::from_iter(run.sources.keys().chain(elsewhere)) {
            let read = || std::fs::read_to_string(self.context.workspace.root.join(file)).ok();
            sources.insert(file, run.sources.get(file).cloned().or_else(read).unwrap_or_default());
        }
        sources
    }
}

/// The report's sections for the stored mutants of `run`: their verdicts, and their propagation if it was measured.
pub fn sections<'a>(context: &Context, run: MutationRun) -> Vec<Box<dyn Section + 'a>> {
    let findings = context.store.read_or_warn::<Findings>(&context.ui).unwrap_or_default();
    let propagation =
        PropagationSection::new(viable(&run), &findings).map(|it| Box::new(it) as Box<dyn Section>);
    [Box::new(TracedMutants::new(run, findings)) as Box<dyn Section>].into_iter().chain(propagation).collect()
}

/// The survivors of `run` that nobody accepted.
pub fn missed(run: &MutationRun) -> Vec<&Mutant> {
    run.mutants.iter().filter(|it| gbt_report::mutation::is_missed(it)).map(|it| &it.mutant).collect()
}

/// The mutants of `run` that compile.
pub fn viable(run: &MutationRun) -> Vec<&Mutant> {
    run.mutants.iter().filter(|it| it.verdict.status != Status::Unviable).map(|it| &it.mutant).collect()
}

/// Stores the verdicts of `run`, which holds only some mutants, without dropping those on the others.
pub fn keep_verdicts(context: &Context, run: &MutationRun) -> Result<()> {
    let _lock = context.store.lock(&context.ui)?;
    let stored = context.store.read_or_warn::<MutationRun>(&context.ui);
    let Some(mut all) = stored.filter(|it| it.sources == run.sources && it.tests == run.tests) else {
        return Ok(context.store.write(run)?);
    };
    let known: std::collections::BTreeMap<_, _> =
        all.mutants.iter().map(|it| (it.mutant.id, it.verdict.status)).collect();
    let changed: Vec<_> =
        run.mutants.iter().filter(|it| known.get(&it.mutant.id) != Some(&it.verdict.status)).collect();
    all.mutants.retain(|old| changed.iter().all(|it| it.mutant.id != old.mutant.id));
    all.mutants.extend(changed.into_iter().cloned());
    all.mutants.sort_by_cached_key(|it| it.mutant.order());
    Ok(context.store.write(&all)?)
}

/// Adds the findings in `others`, whose mutants have just been merged, to those in this store.
pub fn merge(context: &Context, others: &[Store]) -> Result<()> {
    let mut sum = context.store.read_or_warn::<Findings>(&context.ui).unwrap_or_default();
    for other in others.iter().filter_map(|it| it.read_or_warn::<Findings>(&context.ui)) {
        sum.absorb(other);
    }
    if sum != Findings::default() {
        context.store.write(&sum)?;
    }
    Ok(())
}
