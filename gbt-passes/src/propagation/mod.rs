//! The pass that follows a mutant's error. Its probes stand in one text with the switches of the mutants.
//!
//! The probes are optimistic: without types, nobody knows which variables can be read where. What is given up after
//! an error is recorded as a gap at run time, so it can make a reason unknown, but never wrong.

mod plan;
mod probes;
#[cfg(test)]
mod tests;

use crate::draft::{Complaint, FileDraft, Spot};
use crate::findings::CrateFindings;
use crate::mutation::sites::FileSites;
use crate::pass::{Claim, CompiledCrate, Pass};
use crate::propagation::plan::{CapturedResult, Layout};
use gbt_model::mutation::MutantId;
use gbt_model::propagation::{FunctionPlan, Site};
use gbt_model::{RuntimePart, SkipReason, Span};
use gbt_syntax::{CodeKind, Function, Role, SourceFile};
use std::collections::BTreeSet;
use std::ops::Range;

/// The name of the crate that these probes, and the switches beside them, call.
const RUNTIME_CRATE: &str = RuntimePart::Propagation.crate_name();

/// That crate's module of probes, as each names it.
const RUNTIME: &str = "__p::probes";

/// The probes of one crate, and what the compiler has said about them so far.
pub(crate) struct Tracing<'a> {
    /// The functions of each file.
    files: Vec<Vec<TracedFunction<'a>>>,
    /// The mutants that are followed, each with its file and its span.
    mutants: Vec<(MutantId, String, Span)>,
}

/// One function, with how much of it is still probed.
struct TracedFunction<'a> {
    code: &'a Function,
    layout: Layout,
    frame: FrameForm,
    /// Whether probes may read variables and values.
    reads: bool,
    dropped: BTreeSet<TracePart>,
}

/// How a call is recorded, from the most telling way to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum FrameForm {
    /// The body runs in a closure that borrows the arguments, so its result and they can be read afterwards.
    Borrowing,
    /// The closure takes the arguments, so only its result can be read.
    Moving,
    /// The body runs as it is, and its outputs are not seen.
    Guard,
    /// The function has no probes.
    None,
}

/// A part of a function's probes that can be given up alone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum TracePart {
    /// A variable at a step, at the entry (the function's own site), or at the exit (no site).
    Variable(Option<Site>, String),
    /// The value of a point or of a `?`; or, at the function's own site, the stand-in for its formatter.
    Value(Site),
    /// The operands of a point.
    Operands(Site),
}

/// The site of a probe: its function, and its parts, each in the opening or the closing text, at some bytes of it.
struct TracingSite {
    function: usize,
    is_frame: bool,
    parts: Vec<(bool, Range<usize>, TracePart)>,
}

/// What to give up of one function.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum TracingFault {
    Part(TracePart),
    Frame,
    Function,
}

/// A function, by the indices of its file and of itself.
type FunctionAt = (usize, usize);

impl<'a> Tracing<'a> {
    /// Prepares `files`, of which `sites` holds the mutants to follow. Every function gets a frame. Those with such
    /// a mutant get all probes, and so do those that name them or one of `callees`, directly or not.
    pub fn new(files: &'a [SourceFile], sites: &[FileSites], callees: &BTreeSet<String>) -> Self {
        let traced = files.iter().zip(sites).map(|(file, sites)| {
            let functions = file.functions.iter().filter(|function| can_be_traced(function));
            functions.map(|function| TracedFunction::new(file, function, sites)).collect()
        });
        let mutants = sites.iter().flat_map(FileSites::mutants);
        let mutants = mutants.map(|mutant| (mutant.id, mutant.file.clone(), mutant.span)).collect();
        let mut tracing = Self { files: traced.collect(), mutants };
        tracing.keep_steps_of_callers(callees.clone());
        tracing
    }

    fn keep_steps_of_callers(&mut self, mut names: BTreeSet<String>) {
        let mut rest: Vec<_> = self.files.iter_mut().flatten().map(|function| &mut function.layout).collect();
        loop {
            let leads_there = |plan: &FunctionPlan| {
                !plan.points.is_empty() || plan.callees.iter().any(|(callee, _)| names.contains(callee))
            };
            let found: Vec<_> = rest.extract_if(.., |layout| leads_there(&layout.plan)).collect();
            if found.is_empty() {
                break;
            }
            names.extend(found.iter().map(|layout| layout.plan.last_name().to_owned()));
        }
        for layout in rest {
            (layout.probes, layout.plan.steps, layout.plan.gates, layout.plan.callees) = Default::default();
        }
    }

    /// The function with probes that `error` starts in.
    fn function_at(&self, error: &Complaint<'_>) -> Option<FunctionAt> {
        let Spot { file, range, .. } = error.spots.first()?;
        let index =
            self.files[*file].iter().rposition(|function| function.code.range.contains(&range.start))?;
        (self.files[*file][index].frame != FrameForm::None).then_some((*file, index))
    }
}

/// The probe that `error` names: a single part if it names any, as that is the least to give up.
fn fault_in_probes(error: &Complaint<'_>) -> Option<(FunctionAt, TracingFault)> {
    let faults = error.spots.iter().filter_map(|spot| {
        let TracingSite { function, is_frame, parts } = spot.site()?;
        let part = parts
            .iter()
            .find(|(side, bytes, _)| *side == spot.closing && bytes.contains(&spot.in_edit.start));
        let fault = match part {
            Some((_, _, part)) => TracingFault::Part(part.clone()),
            None if *is_frame => TracingFault::Frame,
            None => TracingFault::Function,
        };
        Some(((spot.file, *function), fault))
    });
    faults.min_by_key(|(_, fault)| !matches!(fault, TracingFault::Part(_)))
}

impl Pass for Tracing<'_> {
    fn edit(&self, draft: &mut FileDraft<'_>) {
        for (index, function) in self.files[draft.index].iter().enumerate() {
            if function.frame != FrameForm::None {
                probes::add(function, index, draft);
            }
        }
    }

    fn claim(&self, error: &Complaint<'_>) -> Option<Claim> {
        fault_in_probes(error).map(|_| Claim::Own).or_else(|| self.function_at(error).map(|_| Claim::Likely))
    }

    fn retreat(&mut self, errors: &[&Complaint<'_>]) -> bool {
        let faults = errors.iter().filter_map(|error| {
            fault_in_probes(error).or_else(|| Some((self.function_at(error)?, TracingFault::Function)))
        });
        // The faults of single parts sort first. One of them may have caused the function's other errors.
        let mut eased = BTreeSet::new();
        for (at @ (file, index), fault) in BTreeSet::from_iter(faults) {
            let (function, is_first) = (&mut self.files[file][index], eased.insert(at));
            match fault {
                TracingFault::Part(part) => _ = function.dropped.insert(part),
                _ if is_first => function.ease(fault == TracingFault::Frame),
                _ => {}
            }
        }
        !eased.is_empty()
    }

    fn finish(self: Box<Self>, compiled: &CompiledCrate<'_>, findings: &mut CrateFindings) {
        if compiled.failure.is_some() {
            return;
        }
        let unviable = findings.mutants.unviable.iter().map(|(mutant, _)| &mutant.id);
        let lost: BTreeSet<_> = unviable.chain(&findings.mutants.left_out).collect();
        let switched = self.mutants.iter().filter(|(id, ..)| !lost.contains(id));
        let switched: BTreeSet<_> = switched.map(|(_, file, span)| (file, *span)).collect();
        let functions = self.files.into_iter().flatten().filter(|function| function.frame != FrameForm::None);
        findings.traced = functions.map(|function| function.layout.plan).collect();
        for FunctionPlan { file, points, .. } in &mut findings.traced {
            points.retain(|point| switched.contains(&(&*file, point.span)));
        }
    }
}

fn can_be_traced(function: &Function) -> bool {
    // A call from a function without a frame would pass for a call from test code.
    function.role == Role::Product
        && function.kind == CodeKind::Function
        && matches!(function.skip, None | Some(SkipReason::Setting | SkipReason::Comment))
}

impl<'a> TracedFunction<'a> {
    fn new(file: &SourceFile, function: &'a Function, sites: &FileSites) -> Self {
        let own = sites.functions.iter().filter(|found| found.range == function.range);
        let choices = own.flat_map(|found| &found.sites).flat_map(|site| &site.choices);
        let spans = choices.map(|choice| choice.mutant.span);
        let mut mutated: Vec<_> = spans
            .filter_map(|span| Some(file.source.offset(span.start)?..file.source.offset(span.end)?))
            .collect();
        mutated.sort_by_key(|range| (range.start, range.end));
        mutated.dedup();
        let layout = Layout::of(file, function, &mutated);
        let frame = match layout.boundary.returns {
            CapturedResult::Value { borrows: false, .. } => FrameForm::Borrowing,
            CapturedResult::Value { borrows: true, .. } => FrameForm::Moving,
            // A guard cannot be held across a suspension.
            CapturedResult::Uncaptured if function.is_async => FrameForm::None,
            CapturedResult::Uncaptured => FrameForm::Guard,
        };
        Self { code: function, layout, frame, reads: true, dropped: BTreeSet::new() }
    }

    /// Gives up the next thing after an error that no single part owns.
    fn ease(&mut self, frame_first: bool) {
        let frame = match self.frame {
            FrameForm::Borrowing => FrameForm::Moving,
            FrameForm::Moving if !self.code.is_async => FrameForm::Guard,
            _ => FrameForm::None,
        };
        if self.reads && !self.layout.probes.is_empty() && (!frame_first || frame == FrameForm::None) {
            self.reads = false;
        } else {
            self.frame = frame;
        }
    }
}
