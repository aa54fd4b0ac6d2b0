//! Planning one function: its site map, and the probes that fill in its counters.
//!
//! The walk follows the order of evaluation and always knows how often control reaches the current place, or how
//! to find out: see [`FlowCount`]. A counter is added only where no others give that number.

mod control;
mod decision;
#[cfg(feature = "body")]
mod def_use;
mod divergence;
mod expression;
mod parts;
mod patterns;
mod probe;
mod statement;
mod states;
#[cfg(feature = "body")]
mod usage;

pub use parts::PlannedPart;
pub use probe::{
    Action, Afterwards, Anchor, CountedAlternatives, Counting, CoverageProbe, FlowStep, Observed,
    ParameterName, PathStep, Retest, SampledParameter, SampledResult, Scratch, Spared,
};
pub use states::formatter;

use crate::attributes::asks_skip;
use crate::{CodeKind, Function, SourceFile, first_offset, range_of};
use gbt_model::{Block, BlockId, BlockKind, CfgRegion, Count, FunctionMap, Slot, Span};
use std::ops::Range;
use syn::Attribute;

/// The slots in which the runtime keeps count of a function's samples.
const SAMPLING_SLOTS: u32 = 3;

/// What to record besides coverage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Recorded {
    /// Inputs, outputs and the values of points.
    pub states: bool,
    /// Def-use pairs. Without the feature `body`, the map says that they are not recorded.
    pub data_flow: bool,
}

/// How one function is measured.
pub struct CoveragePlan {
    /// What is counted, and in which counters.
    pub map: FunctionMap,
    /// What is added to its code. Of two probes around one range, the first is the outer if their depths are equal.
    pub probes: Vec<CoverageProbe>,
    /// For each of the map's `cfg` regions, the bytes of the predicates that must all hold.
    pub cfgs: Vec<Vec<Range<usize>>>,
    /// Its code inside macros and initialisers, outer before inner.
    pub parts: Vec<PlannedPart>,
}

/// How often control reaches the place that the walk is at.
#[derive(Clone)]
enum FlowCount {
    /// The counters so far tell.
    Known(Count),
    /// It is how often this expression, at this depth, gave a value. A probe around it would tell.
    After(Range<usize>, u32),
    /// Only a probe before whatever comes next would tell.
    Unknown,
}

/// A function, closure or async block: code with a frame of its own.
#[derive(Default)]
struct PlannedFrame {
    counting: Counting,
    /// Whether states are recorded here, and whether returned values pass through a probe.
    observes: bool,
    sees_returns: bool,
    /// How many decisions are open around the walk, and the most scratch variables that they have needed.
    open_decisions: u32,
    scratch: Scratch,
    /// How many things so far may have left a loop by `break`.
    possible_breaks: u32,
    /// Whether the current statement has a macro that may suspend the future.
    hidden_await: bool,
}

struct CoveragePlanner<'a> {
    file: &'a SourceFile,
    function: &'a Function,
    plan: CoveragePlan,
    flow: FlowCount,
    depth: u32,
    scope: PlannedFrame,
    conditions: u32,
    /// The index of the part that the walk is in.
    part: Option<usize>,
    /// Where the condition of the last `if` or `while` starts.
    condition_start: Option<usize>,
}

impl CoveragePlan {
    /// Plans `function`, which `file` holds.
    pub fn of(file: &SourceFile, function: &Function, recorded: Recorded) -> Self {
        Self::sparing(file, function, recorded, &Spared::Parameters(Vec::new()))
    }

    /// As [`CoveragePlan::of`], with something that a sample must leave alone.
    pub fn sparing(file: &SourceFile, function: &Function, recorded: Recorded, spared: &Spared) -> Self {
        // A sample ends by a destructor, which a `const fn` cannot have.
        let recorded =
            Recorded { states: recorded.states && function.kind == CodeKind::Function, ..recorded };
        let mut planner = CoveragePlanner::new(file, function, recorded);
        let entered = planner.slot();
        let sampling = planner.slots(SAMPLING_SLOTS);
        if !function.is_function() {
            planner.loose_code();
            planner.plan.map.def_uses = recorded.data_flow.then(Vec::new);
            return planner.plan;
        }
        planner.scope.counting = if function.may_be_constant() {
            Counting::Constant
        } else {
            Counting::of_frame(function.is_async)
        };
        let body = &function.body;
        planner.framed(first_offset(body), entered, |planner| {
            let observing = recorded.states.then(|| planner.start_observing(sampling, spared)).flatten();
            planner.block(BlockKind::Body, body, entered.into());
            if let Some(probe) = observing {
                planner.finish_observing(probe);
            }
        });
        #[cfg(feature = "body")]
        if recorded.data_flow {
            planner.add_def_uses();
        }
        planner.plan
    }
}

impl<'a> CoveragePlanner<'a> {
    fn new(file: &'a SourceFile, function: &'a Function, recorded: Recorded) -> Self {
        let span = file.source.span(function.range.clone());
        let overlaps = |other: &&Span| other.start < span.end && span.start < other.end;
        let map = FunctionMap {
            key: function.key,
            name: function.name.clone(),
            file: file.context.file.clone(),
            file_hash: None,
            span,
            tokens: function.tokens,
            public: function.public,
            slots: 0,
            entered: Slot(0).into(),
            statements: Vec::new(),
            blocks: Vec::new(),
            forks: Vec::new(),
            loops: Vec::new(),
            decisions: Vec::new(),
            calls: Vec::new(),
            def_uses: None,
            points: recorded.states.then(Vec::new),
            cfg_regions: Vec::new(),
            excluded: file.excluded.iter().filter(overlaps).copied().collect(),
        };
        let plan = CoveragePlan { map, probes: Vec::new(), cfgs: Vec::new(), parts: Vec::new() };
        Self {
            file,
            function,
            plan,
            flow: FlowCount::Unknown,
            depth: 1,
            scope: PlannedFrame::default(),
            conditions: 0,
            part: None,
            condition_start: None,
        }
    }

    fn span(&self, range: Range<usize>) -> Span {
        self.file.source.span(range)
    }

    fn slot(&mut self) -> Slot {
        self.slots(1)
    }

    /// The first of `count` new slots.
    fn slots(&mut self, count: u32) -> Slot {
        self.plan.map.slots += count;
        Slot(self.plan.map.slots - count)
    }

    /// Adds a probe around `range`, or at it if it is empty, and returns its index.
    fn probe(&mut self, range: Range<usize>, action: Action) -> usize {
        // Probes at one place keep the order in which they were added.
        let depth = if range.is_empty() { 0 } else { self.depth * 2 + 1 };
        self.probe_at_depth(range, depth, action)
    }

    fn probe_at_depth(&mut self, range: Range<usize>, depth: u32, action: Action) -> usize {
        let (counting, part) = (self.scope.counting, self.part);
        self.plan.probes.push(CoverageProbe { range, depth, counting, part, action });
        self.plan.probes.len() - 1
    }

    /// Counts how often control passes `offset`, where a statement can stand.
    fn hit(&mut self, offset: usize, attrs: Vec<Range<usize>>) -> Count {
        let slot = self.slot();
        self.probe(offset..offset, Action::Hit { slot, attrs });
        slot.into()
    }

    /// How often control has come this far. `next` is a value whose evaluation starts or is under way here.
    fn reach(&mut self, next: Range<usize>) -> Count {
        let (range, depth, action): (_, _, fn(Slot) -> Action) = match &self.flow {
            FlowCount::Known(count) => return count.clone(),
            FlowCount::After(range, depth) => {
                (range.clone(), *depth, |slot| Action::After { slot, path: None })
            }
            FlowCount::Unknown => (next, self.depth, Action::Before),
        };
        let slot = self.slot();
        self.probe_at_depth(range, depth * 2, action(slot));
        self.flow = FlowCount::Known(slot.into());
        slot.into()
    }

    fn known_flow(&self) -> Option<Count> {
        if let FlowCount::Known(count) = &self.flow { Some(count.clone()) } else { None }
    }

    /// Walks code that has a frame of its own, which starts at `offset` and counts its entries in `slot`.
    fn framed(&mut self, offset: usize, slot: Slot, walk: impl FnOnce(&mut Self)) {
        let enter = self.probe(offset..offset, Action::Enter { slot, scratch: Scratch::default() });
        walk(self);
        self.plan.probes[enter].action = Action::Enter { slot, scratch: self.scope.scratch };
    }

    fn add_block(&mut self, kind: BlockKind, range: Range<usize>, entered: Count) -> usize {
        let (id, span) = (BlockId::at(self.plan.map.blocks.len()), self.span(range));
        self.plan.map.blocks.push(Block { id, kind, span, entered, completed: None, exemption: None });
        id.index()
    }

    /// Notes what `attrs` say about `range`, and returns whether a `cfg` may remove it.
    fn apply_attributes(&mut self, attrs: &[Attribute], range: Range<usize>) -> bool {
        if attrs.is_empty() {
            return false;
        }
        let span = self.span(range);
        if asks_skip(attrs) {
            self.plan.map.excluded.push(span);
        }
        let lists = attrs
            .iter()
            .filter(|attr| attr.path().is_ident("cfg"))
            .filter_map(|attr| attr.meta.require_list().ok());
        let predicates: Vec<_> = lists.map(|list| range_of(&list.tokens)).collect();
        let live = self.file.context.cfg.is_live(attrs);
        let conditional = !predicates.is_empty() || !live;
        if conditional {
            self.plan.map.cfg_regions.push(CfgRegion { span, live });
            self.plan.cfgs.push(predicates);
        }
        conditional
    }
}
