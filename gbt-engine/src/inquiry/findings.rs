//! What is known about mutants beyond their verdicts: finding it out, and keeping it in the store.

use crate::Engine;
use crate::mutation::Lab;
use crate::propagation::{TracedBuild, explain, following, measure};
use gbt_analysis::propagation::{Explained, Explanation, Findings, FindingsV1, Masked, Solved};
use gbt_model::mutation::{Mutant, MutantId};
use gbt_runner::{Error, Result, Selection};
use gbt_store::{Store, Stored, files, migrate};
use std::time::{Duration, Instant};

const FINDINGS: Stored<Findings> = Stored::new("propagation", &[migrate::<FindingsV1, _>]);

/// How many mutants are followed first, where the time is limited.
pub const FIRST_FEW: usize = 12;

/// The findings that hold for one build and its tests.
pub struct Inquiry<'a> {
    pub engine: &'a Engine,
    pub selection: &'a Selection,
    pub lab: &'a Lab<'a>,
    pub findings: Findings,
}

/// The stored findings that still hold in `lab`. The others are removed.
pub fn carry_over(engine: &Engine, lab: &Lab<'_>) -> Result<Findings> {
    let findings = lab.keep_findings(stored_findings(engine));
    match findings.explained.is_empty() && findings.measured.is_empty() && findings.tests.is_empty() {
        true => files::remove(&engine.store.path_of(&FINDINGS))?,
        false => engine.store.write(&FINDINGS, &findings)?,
    }
    Ok(findings)
}

impl Inquiry<'_> {
    /// Explains `survivors` and measures `mutants`, as far as that has not been done, and stores the results.
    pub fn follow(&mut self, survivors: Vec<&Mutant>, mutants: Vec<&Mutant>) -> Result<()> {
        self.follow_for(None, survivors, mutants)
    }

    /// The same, but given some `time` beside its build it goes through them in order, a few at once, until that has passed.
    pub fn follow_for(
        &mut self,
        time: Option<Duration>,
        mut survivors: Vec<&Mutant>,
        mut mutants: Vec<&Mutant>,
    ) -> Result<()> {
        let Self { engine, selection, lab, findings } = self;
        survivors.retain(|survivor| !findings.explained.contains_key(&survivor.id));
        mutants.retain(|mutant| !findings.measured.contains_key(&mutant.id));
        if survivors.is_empty() && mutants.is_empty() {
            return Ok(());
        }
        let build = engine.build(selection, &following(&[&survivors[..], &mutants].concat()))?;
        let mut tracer = TracedBuild::new(build, lab, &engine.events)?;
        tracer.deadline = time.map(|time| Instant::now() + time);
        let (mut size, mut done) = (if time.is_some() { FIRST_FEW } else { usize::MAX }, 0);
        while done < survivors.len().max(mutants.len()) {
            let end = done.saturating_add(size);
            let [some_mutants, some_survivors] =
                [&mutants, &survivors].map(|all| Vec::from_iter(all.iter().copied().take(end).skip(done)));
            match measure(&mut tracer, &some_mutants)
                .and_then(|measured| Ok((measured, explain(&mut tracer, &some_survivors)?)))
            {
                Err(Error::Cancelled) if engine.token.check().is_ok() => break,
                followed => {
                    let (measured, explained) = followed?;
                    findings.measured.extend(measured);
                    findings.explained.extend(explained);
                }
            }
            (size, done) = (size.saturating_mul(2), end);
        }
        Ok(engine.store.write(&FINDINGS, findings)?)
    }

    /// Those of `survivors` whose own function loses the difference. Another path through it may not.
    pub fn hidden<'m>(&self, survivors: &[&'m Mutant]) -> Vec<&'m Mutant> {
        let is_hidden = |found: &Explained| {
            matches!(found.explanation, Explanation::Masked(Masked { visible: None, .. }))
        };
        survivors
            .iter()
            .copied()
            .filter(|mutant| self.findings.explained.get(&mutant.id).is_some_and(is_hidden))
            .collect()
    }

    /// Adds what the solver says about some explained survivors.
    pub fn add_solved(&mut self, solved: impl Iterator<Item = (MutantId, Solved)>) -> Result<()> {
        for (id, solved) in solved {
            self.findings.explained.entry(id).and_modify(|explained| explained.solved = Some(solved));
        }
        Ok(self.engine.store.write(&FINDINGS, &self.findings)?)
    }
}

/// The findings in the store, whatever they were made from.
pub fn stored_findings(engine: &Engine) -> Findings {
    engine.stored(&FINDINGS).unwrap_or_default()
}

/// Adds the findings in `others`, whose mutants have just been merged, to those in this store.
pub fn merge_findings(engine: &Engine, others: &[Store]) -> Result<()> {
    let mut sum = stored_findings(engine);
    let theirs = others.iter().filter_map(|other| engine.events.or_warn(other.read(&FINDINGS))?);
    theirs.for_each(|findings| sum.absorb(findings));
    if sum != Findings::default() {
        engine.store.write(&FINDINGS, &sum)?;
    }
    Ok(())
}
