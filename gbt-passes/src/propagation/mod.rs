//! The probes that follow a mutant's error, in one text with the switches of the mutants that are followed.
//!
//! The probes are optimistic: without types, nobody knows which variables can be read where. A [`Tracer`] reads
//! rustc's errors and asks for less, until the crate compiles. What it gives up is recorded as a gap at run time,
//! so it can make a reason unknown, but never wrong.

pub mod plan;
mod probes;
#[cfg(test)]
mod tests;

use crate::mutation::sites::FileSites;
use crate::mutation::{Complaint, Switchboard};
use crate::propagation::plan::{Layout, Returns};
use gbt_model::SkipReason;
use gbt_model::propagation::{FunctionPlan, Site};
use gbt_rewrite::types::{Derive, Derived, Derives};
use gbt_rewrite::{EditId, Edits, Origin};
use gbt_syntax::{Function, Role, SourceFile, block_range};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

/// The name of the crate that these probes, and the switches beside them, call.
pub const RUNTIME_CRATE: &str = "__gbt_propagation";

/// That crate's module of probes, as each names it.
const RUNTIME: &str = "__p::probes";

/// The probes and switches of one crate, and what the compiler has said about them so far.
#[derive(Debug)]
pub struct Tracer {
    board: Switchboard,
    derives: Derives,
    files: BTreeMap<String, TracedFile>,
}

#[derive(Debug)]
struct TracedFile {
    functions: Vec<Traced>,
    derived: Derived,
    /// What each edit of the last text is part of.
    owners: HashMap<EditId, Owner>,
}

/// One function, with how much of it is still probed.
#[derive(Debug)]
struct Traced {
    layout: Layout,
    range: Range<usize>,
    body: Range<usize>,
    is_async: bool,
    frame: Frame,
    /// Whether probes may read variables and values.
    reads: bool,
    dropped: BTreeSet<Part>,
}

/// How a call is recorded, from the most telling way to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Frame {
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
enum Part {
    /// A variable at a step, at the entry (the function's own site), or at the exit (no site).
    Variable(Option<Site>, String),
    /// The value of a point or of a `?`; or, at the function's own site, the stand-in for its formatter.
    Value(Site),
    /// The operands of a point.
    Operands(Site),
}

/// The function that a probe belongs to, and its parts: each in the opening or the closing text, at some bytes of it.
#[derive(Debug)]
struct Owner {
    function: usize,
    is_frame: bool,
    parts: Vec<(bool, Range<usize>, Part)>,
}

/// What to give up.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    /// The type with its head at this offset.
    Type(usize),
    Part(usize, Part),
    Frame(usize),
    Function(usize),
}

impl Tracer {
    /// Prepares `files`, of which `sites` holds the mutants to follow. Every function gets a frame. Those with such
    /// a mutant get all probes, and so do those that name them or one of `callees`, directly or not.
    pub fn new(files: &[SourceFile], sites: Vec<FileSites>, callees: &BTreeSet<String>) -> Self {
        let traced = files.iter().zip(&sites).map(|(file, sites)| {
            let functions =
                file.functions.iter().filter(|it| can_be_traced(it)).map(|it| Traced::new(file, it, sites));
            let (derived, owners) = Default::default();
            (sites.file.clone(), TracedFile { functions: functions.collect(), derived, owners })
        });
        let (files, derives) = (traced.collect(), Derives::new(Derive::Traced, files, |_| true));
        let mut tracer = Self { files, derives, board: Switchboard::new(sites, RUNTIME_CRATE) };
        tracer.keep_steps_of_callers(callees.clone());
        tracer
    }

    fn keep_steps_of_callers(&mut self, mut names: BTreeSet<String>) {
        let mut rest: Vec<_> =
            self.files.values_mut().flat_map(|it| &mut it.functions).map(|it| &mut it.layout).collect();
        loop {
            let leads_there = |plan: &FunctionPlan| {
                !plan.points.is_empty() || plan.callees.iter().any(|it| names.contains(&it.0))
            };
            let found: Vec<_> = rest.extract_if(.., |it| leads_there(&it.plan)).collect();
            if found.is_empty() {
                break;
            }
            names.extend(found.iter().map(|it| it.plan.last_name().to_owned()));
        }
        for layout in rest {
            (layout.probes, layout.plan.steps, layout.plan.gates, layout.plan.callees) = Default::default();
        }
    }

    /// The name and new text of each file that changes.
    pub fn rewrite(&mut self) -> Vec<(String, String)> {
        self.board.rewrite(|sites, edits| {
            if let Some(file) = self.files.get_mut(&sites.file) {
                file.add_to(edits);
                file.derived = self.derives.add_to(&sites.file, edits);
            }
        })
    }

    /// Gives up what caused `errors` in the last text. Returns false if there is nothing left to give up.
    pub fn retreat(&mut self, errors: &[Complaint<'_>]) -> bool {
        let (mut faults, mut of_switches) = (BTreeSet::new(), Vec::new());
        for error in errors {
            match self.fault(error) {
                Some(fault) => _ = faults.insert(fault),
                None => of_switches.push(error.clone()),
            }
        }
        // The faults of single parts sort first. One of them may have caused the function's other errors.
        let mut eased = BTreeSet::new();
        for (name, fault) in &faults {
            let Some(file) = self.files.get_mut(name) else { continue };
            match fault {
                Fault::Type(head) => self.derives.give_up_one(&[(name.clone(), *head)]),
                Fault::Part(index, part) => {
                    eased.insert((name, index));
                    file.functions[*index].dropped.insert(part.clone());
                }
                Fault::Frame(index) | Fault::Function(index) if eased.insert((name, index)) => {
                    file.functions[*index].ease(matches!(fault, Fault::Frame(_)));
                }
                _ => {}
            }
        }
        let switches_eased = !of_switches.is_empty() && self.board.retreat(&of_switches);
        switches_eased || !faults.is_empty() || self.derives.give_up_many()
    }

    /// The plan of each function that has probes. A point whose switch was lost is not in it.
    pub fn into_plans(self) -> Vec<FunctionPlan> {
        let switched: BTreeSet<_> =
            self.board.files.iter().flat_map(FileSites::mutants).map(|it| (&it.file, it.span)).collect();
        let functions =
            self.files.into_values().flat_map(|it| it.functions).filter(|it| it.frame != Frame::None);
        let mut plans: Vec<_> = functions.map(|it| it.layout.plan).collect();
        for FunctionPlan { file, points, .. } in &mut plans {
            points.retain(|it| switched.contains(&(&*file, it.span)));
        }
        plans
    }

    /// The file and the probe that `error` is due to, or `None` if it must be due to a switch.
    fn fault(&self, error: &Complaint<'_>) -> Option<(String, Fault)> {
        let places = error.places.iter().filter_map(|(name, bytes)| {
            Some((
                (*name).to_owned(),
                self.files.get(*name)?,
                self.board.rewritten(name)?.origin(bytes.start),
            ))
        });
        let places: Vec<_> = places.collect();
        let in_probes =
            places.iter().filter_map(|(name, file, origin)| Some((file.fault_at(*origin)?, name.clone())));
        let (name, file, first) = places.first()?;
        let in_switch = matches!(first, Origin::Added { edit, .. } if !file.owners.contains_key(edit));
        match in_probes.min_by_key(|(fault, _)| !matches!(fault, Fault::Type(_) | Fault::Part(..))) {
            Some((fault, name)) => Some((name, fault)),
            None if in_switch && !error.code.starts_with("E05") => None,
            None => {
                let index = file.functions.iter().rposition(|it| it.range.contains(&first.offset()))?;
                (file.functions[index].frame != Frame::None).then(|| (name.clone(), Fault::Function(index)))
            }
        }
    }
}

fn can_be_traced(function: &Function) -> bool {
    // A call from a function without a frame would pass for a call from test code.
    function.role == Role::Product
        && matches!(function.skip, None | Some(SkipReason::Setting | SkipReason::Comment))
}

impl TracedFile {
    fn add_to(&mut self, edits: &mut Edits) {
        self.owners.clear();
        for (index, function) in self.functions.iter().enumerate().filter(|(_, it)| it.frame != Frame::None) {
            self.owners.extend(probes::add(function, index, edits));
        }
    }

    fn fault_at(&self, origin: Origin) -> Option<Fault> {
        let Origin::Added { edit, within, closing, .. } = origin else { return None };
        if let Some(head) = self.derived.head(edit) {
            return Some(Fault::Type(head));
        }
        let Owner { function, is_frame, parts } = self.owners.get(&edit)?;
        Some(match parts.iter().find(|(side, bytes, _)| *side == closing && bytes.contains(&within)) {
            Some((_, _, part)) => Fault::Part(*function, part.clone()),
            None if *is_frame => Fault::Frame(*function),
            None => Fault::Function(*function),
        })
    }
}

impl Traced {
    fn new(file: &SourceFile, function: &Function, sites: &FileSites) -> Self {
        let own = sites.functions.iter().filter(|it| it.range == function.range).flat_map(|it| &it.sites);
        let mutated = own.flat_map(|it| &it.choices).filter_map(|it| {
            Some(file.source.offset(it.mutant.span.start)?..file.source.offset(it.mutant.span.end)?)
        });
        let mut mutated: Vec<_> = mutated.collect();
        mutated.sort_by_key(|it| (it.start, it.end));
        mutated.dedup();
        let layout = Layout::of(file, function, &mutated);
        let frame = match layout.boundary.returns {
            Returns::Value { borrows: false, .. } => Frame::Borrowing,
            Returns::Value { borrows: true, .. } => Frame::Moving,
            // A guard cannot be held across a suspension.
            Returns::Uncaptured if function.is_async => Frame::None,
            Returns::Uncaptured => Frame::Guard,
        };
        let (range, body) = (function.range.clone(), block_range(&function.body));
        Self {
            layout,
            range,
            body,
            is_async: function.is_async,
            frame,
            reads: true,
            dropped: BTreeSet::new(),
        }
    }

    /// Gives up the next thing after an error that no single part owns.
    fn ease(&mut self, frame_first: bool) {
        let frame = match self.frame {
            Frame::Borrowing => Frame::Moving,
            Frame::Moving if !self.is_async => Frame::Guard,
            _ => Frame::None,
        };
        if self.reads && !self.layout.probes.is_empty() && (!frame_first || frame == Frame::None) {
            self.reads = false;
        } else {
            self.frame = frame;
        }
    }
}
