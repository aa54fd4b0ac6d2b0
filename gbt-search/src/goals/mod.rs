//! What the search aims at: the site map's branches, and the finer goals that lead the way to them.

mod fitness;
mod flow;

pub use fitness::Fitness;
pub(crate) use fitness::{Cost, Scorer, Unhashed};

use crate::Api;
use gbt_model::generation::{ProbeId, Relation};
use gbt_model::{
    Count, Exemption, FunctionKey, FunctionMap, FunctionRecording, PropertyKey, PropertyState, Recording,
    SiteMap, Span,
};
use gbt_passes::distance::sites::TestedRelation;
use gbt_program::Program;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

/// The goals of one run.
#[derive(Debug, Default)]
pub struct Goals {
    pub(crate) functions: Vec<FunctionGoals>,
    pub(crate) objectives: Vec<Objective>,
    by_key: HashMap<FunctionKey, usize, fitness::Unhashed>,
    probes: HashMap<ProbeId, usize, fitness::Unhashed>,
    /// The branches that count, and whether the existing tests take each.
    branches: Vec<(BranchId, bool)>,
    /// The properties of which further states are wanted.
    pub(crate) states: BTreeMap<PropertyKey, WantedStates>,
}

/// What is wanted besides the branches that the existing tests miss.
#[derive(Clone, Debug, Default)]
pub struct Aims {
    /// Counts in functions, each of which should be above 0.
    pub counts: Vec<(FunctionKey, Count)>,
    /// States of properties.
    pub states: BTreeMap<PropertyKey, WantedStates>,
}

/// The states of a property that are not yet known.
#[derive(Clone, Debug)]
pub struct WantedStates {
    /// Those that need no input.
    pub known: BTreeSet<PropertyState>,
    /// The functions that hold the property.
    pub holders: Vec<FunctionKey>,
}

/// What [`Goals`] are made from.
pub struct GoalRequest<'a> {
    /// The crate's source.
    pub source: &'a Program,
    /// What can be called.
    pub api: &'a Api,
    /// The site map of the build that the harness links.
    pub sites: &'a SiteMap,
    /// What the existing tests cover, all together.
    pub existing: &'a Recording,
    /// What counts as covering.
    pub fitness: Fitness,
    /// Whether the function with this path is to be covered.
    pub selects: &'a dyn Fn(&FunctionMap) -> bool,
    /// Whether tests also try a parameter below, at and above what it is compared with.
    pub boundaries: bool,
    /// What else is wanted.
    pub aims: &'a Aims,
}

/// A branch of the site map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BranchId {
    function: usize,
    edge: usize,
}

#[derive(Debug)]
pub(crate) struct FunctionGoals {
    pub key: FunctionKey,
    pub name: String,
    pub file: String,
    pub span: Span,
    /// Whether the user asked for it.
    pub is_selected: bool,
    /// Each comes after those that it depends on. The first is the entry.
    pub edges: Vec<Edge>,
    pub objectives: Range<usize>,
}

/// One way that control can go.
#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub kind: EdgeKind,
    /// The edges that it is control dependent on: control comes here by any one of them.
    pub after: Vec<usize>,
    pub line: u32,
    /// When it is taken, in words with code between backticks.
    pub when: String,
}

#[derive(Clone, Debug)]
pub(crate) enum EdgeKind {
    Entry {
        taken: Count,
    },
    /// A branch that some conditions decide. It is as near as the nearest of them.
    Decided {
        taken: Count,
        exempt: bool,
    },
    /// A branch that is chosen among `siblings` by a pattern, an iterator or a `?`.
    Chosen {
        taken: Count,
        siblings: Count,
        probes: Vec<usize>,
        exempt: bool,
    },
    /// An outcome of a condition, or the match of a pattern that has a guard.
    Outcome {
        taken: Count,
        otherwise: Count,
        probes: Vec<usize>,
        relation: TestedRelation,
        holds: bool,
    },
    /// One of the counts that are aimed at.
    Aimed {
        taken: Count,
    },
    /// A comparison that finds its left operand on this side of the right one.
    Side {
        probe: usize,
        side: Relation,
        of_parameter: bool,
        decides: Vec<usize>,
    },
}

/// An edge, and what it means to the search.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Objective {
    pub function: usize,
    pub edge: usize,
    /// Whether only a call from the test itself covers it.
    pub direct: bool,
    pub purpose: ObjectivePurpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ObjectivePurpose {
    /// A branch or a function that the existing tests miss: it gets a test.
    Cover,
    /// A side of a parameter's boundary: it gets a test, but may well be impossible.
    Boundary,
    /// A step on the way.
    Guide,
}

impl GoalRequest<'_> {
    /// Works out the goals.
    pub fn goals(&self) -> Goals {
        let mut goals = Goals { states: self.aims.states.clone(), ..Goals::default() };
        let callable = self.api.target_functions();
        let maps: HashMap<FunctionKey, &FunctionMap> =
            self.sites.functions.iter().filter(|map| map.is_function()).map(|map| (map.key, map)).collect();
        for file in &self.source.files {
            for function in &file.functions {
                let Some(&map) = maps.get(&function.key).filter(|map| !goals.by_key.contains_key(&map.key))
                else {
                    continue;
                };
                let mut map = map.clone();
                map.prune();
                let mut edges = flow::edges(file, function, &map, &mut goals.probes);
                for (_, taken) in self.aims.counts.iter().filter(|(function, _)| *function == map.key) {
                    edges.push(Edge {
                        kind: EdgeKind::Aimed { taken: taken.clone() },
                        after: Vec::new(),
                        line: 0,
                        when: String::new(),
                    });
                }
                self.add(&mut goals, &map, edges, callable.contains(&map.key));
            }
        }
        goals
    }

    fn add(&self, goals: &mut Goals, map: &FunctionMap, edges: Vec<Edge>, callable: bool) {
        let nothing = FunctionRecording::default();
        let existing = self.existing.functions.get(&map.key).unwrap_or(&nothing);
        let (function, first, selected) =
            (goals.functions.len(), goals.objectives.len(), (self.selects)(map));
        // As in the paper, what a test cannot call directly may be covered through its callers.
        let direct = callable && matches!(self.fitness, Fitness::Direct | Fitness::Hybrid);
        let counters = if direct { &existing.direct } else { &existing.counters };
        let missed = |edge: &Edge| selected && edge.counted().is_some_and(|taken| taken.of(counters) == 0);
        for (index, edge) in edges.iter().enumerate() {
            let purpose = match &edge.kind {
                _ if missed(edge) => ObjectivePurpose::Cover,
                EdgeKind::Aimed { .. } => ObjectivePurpose::Cover,
                EdgeKind::Side { of_parameter: true, decides, .. }
                    if self.boundaries
                        && callable
                        && decides.iter().any(|branch| missed(&edges[*branch])) =>
                {
                    ObjectivePurpose::Boundary
                }
                // Conditions have outcomes to guide by. Only equal operands tell `<` from `<=`.
                EdgeKind::Side { side, decides, .. } if *side != Relation::Equal && decides != &[0] => {
                    continue;
                }
                _ => ObjectivePurpose::Guide,
            };
            let objective = Objective { function, edge: index, direct, purpose };
            goals.objectives.push(objective);
            if direct && self.fitness == Fitness::Hybrid && purpose != ObjectivePurpose::Boundary {
                goals.objectives.push(Objective {
                    direct: false,
                    purpose: ObjectivePurpose::Guide,
                    ..objective
                });
            }
            if let Some(taken) = edge.counted().filter(|_| selected && index > 0) {
                goals.branches.push((BranchId { function, edge: index }, taken.of(&existing.counters) > 0));
            }
        }
        goals.by_key.insert(map.key, function);
        let objectives = first..goals.objectives.len();
        let (name, file) = (map.name.clone(), map.file.clone());
        goals.functions.push(FunctionGoals {
            key: map.key,
            name,
            file,
            span: map.span,
            is_selected: selected,
            edges,
            objectives,
        });
    }
}

impl Edge {
    pub fn is_counted(&self) -> bool {
        self.counted().is_some()
    }

    /// Its count, if it is the entry or a branch that coverage counts.
    fn counted(&self) -> Option<&Count> {
        match &self.kind {
            EdgeKind::Entry { taken }
            | EdgeKind::Decided { taken, exempt: false }
            | EdgeKind::Chosen { taken, exempt: false, .. } => Some(taken),
            _ => None,
        }
    }
}

fn is_exempt(exemption: Option<Exemption>) -> bool {
    exemption == Some(Exemption::Unreachable)
}

impl Goals {
    /// How many branches the selected functions have.
    pub fn branch_total(&self) -> usize {
        self.branches.len()
    }

    /// The branches of the selected functions that the existing tests take.
    pub fn already_taken(&self) -> BTreeSet<BranchId> {
        self.branches.iter().filter(|(_, taken)| *taken).map(|(id, _)| *id).collect()
    }

    /// Whether the function `key` has goals, and the user has passed it over.
    pub(crate) fn is_unselected(&self, key: &FunctionKey) -> bool {
        self.by_key.get(key).is_some_and(|function| !self.functions[*function].is_selected)
    }

    /// Whether the existing tests leave anything to cover.
    pub fn any_missed(&self) -> bool {
        self.objectives.iter().any(|objective| objective.purpose == ObjectivePurpose::Cover)
    }

    /// The function of a branch, and its count there.
    pub(crate) fn count_of(&self, id: BranchId) -> Option<(FunctionKey, Count)> {
        let function = &self.functions[id.function];
        Some((function.key, function.edges[id.edge].counted()?.clone()))
    }

    /// A name for a branch that is the same in every run on the same source: `src/lib.rs:12 demo::f #3`.
    pub fn branch_name(&self, id: BranchId) -> String {
        let function = &self.functions[id.function];
        format!("{}:{} {} #{}", function.file, function.edges[id.edge].line, function.name, id.edge)
    }

    pub(crate) fn edge_of(&self, objective: usize) -> (&FunctionGoals, &Edge) {
        let Objective { function, edge, .. } = self.objectives[objective];
        (&self.functions[function], &self.functions[function].edges[edge])
    }

    /// The branch of a selected function that covering `objective` takes, if it is one.
    pub(crate) fn branch_of(&self, objective: usize) -> Option<BranchId> {
        let Objective { function, edge, .. } = self.objectives[objective];
        self.counts(BranchId { function, edge })
    }

    fn counts(&self, id: BranchId) -> Option<BranchId> {
        self.branches.binary_search_by_key(&id, |(id, _)| *id).ok().map(|_| id)
    }
}
