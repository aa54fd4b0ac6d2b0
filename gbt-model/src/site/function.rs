//! The site map of one function.

use super::{Block, Call, Count, Decision, DefUse, Fork, Loop, Point, Statement};
use crate::prelude::*;
use crate::{ContentHash, FunctionKey, Span};

wire! {
    /// What can be counted in one function, with its closures and async blocks.
    ///
    /// The lists also hold items that `cfg` removes or a comment excludes, so that counters keep their
    /// places across feature sets. Call [`FunctionMap::prune`] before counting.
    #[derive(Clone, Debug, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    #[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
    pub struct FunctionMap {
        pub key: FunctionKey,
        /// Its path, starting with the crate's name: `demo::sort`, `demo::Stack::push`.
        pub name: String,
        /// The file, relative to the workspace root, with `/` between folders.
        pub file: String,
        /// The hash of that file when it was compiled, if it could be read.
        pub file_hash: Option<ContentHash>,
        /// The function, without its attributes.
        pub span: Span,
        /// The hash of its tokens, which layout and comments do not change.
        pub tokens: ContentHash,
        /// Whether it is plain `pub`, or a method of a trait or of a trait impl.
        pub public: bool,
        /// How many counters it has.
        pub slots: u32,
        /// It is the default if this is [no function](FunctionMap::is_function).
        pub entered: Count,
        /// Its statements, in source order.
        pub statements: Vec<Statement>,
        /// Its blocks, in source order.
        pub blocks: Vec<Block>,
        pub forks: Vec<Fork>,
        pub loops: Vec<Loop>,
        pub decisions: Vec<Decision>,
        pub calls: Vec<Call>,
        /// Its def-use pairs, if data flow is recorded.
        pub def_uses: Option<Vec<DefUse>>,
        /// Its points, if states are recorded.
        pub points: Option<Vec<Point>>,
        /// The parts of its body that stand under a `#[cfg]`.
        pub cfg_regions: Vec<CfgRegion>,
        /// The parts of its body that a comment or an attribute excludes.
        pub excluded: Vec<Span>,
    }

    /// A statement, arm or expression under a `#[cfg]`, or in a macro, which may not compile it.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct CfgRegion {
        /// Where it is.
        pub span: Span,
        /// Whether it was compiled, other than as test code.
        pub live: bool,
    }
}

impl FunctionMap {
    /// The name of its crate.
    pub fn crate_name(&self) -> &str {
        self.name.split("::").next().unwrap_or_default()
    }

    /// Whether it is a `fn`, and not the code of an initialiser or a macro, which nothing enters.
    pub fn is_function(&self) -> bool {
        self.entered != Count::default()
    }

    /// Makes live what is live in `other`, another build of the same function.
    pub fn revive(&mut self, other: &Self) {
        for (mine, theirs) in self.cfg_regions.iter_mut().zip(&other.cfg_regions) {
            mine.live |= theirs.live;
        }
        // What only some of the builds count would show too little.
        let more = Vec::from_iter(other.excluded.iter().filter(|span| !self.excluded.contains(span)));
        self.excluded.extend(more);
    }

    /// Drops the items that start in removed or excluded code. Ids then no longer equal indices.
    pub fn prune(&mut self) {
        let removed: Vec<Span> =
            self.cfg_regions.iter().filter(|region| !region.live).map(|region| region.span).collect();
        let outside = |spans: &[Span], span: Span| !spans.iter().any(|around| around.contains(span.start));
        let counts = |span: Span| outside(&removed, span) && outside(&self.excluded, span);
        self.statements.retain(|statement| counts(statement.span));
        self.blocks.retain(|block| counts(block.span));
        self.forks.retain_mut(|fork| {
            fork.branches.retain(|branch| outside(&removed, branch.span));
            let forks = fork.branches.len() > 1;
            fork.branches.retain(|branch| counts(branch.span));
            forks && counts(fork.span)
        });
        self.loops.retain(|cycle| counts(cycle.span));
        self.decisions.retain(|decision| counts(decision.span));
        self.calls.retain(|call| counts(call.span));
        if let Some(pairs) = &mut self.def_uses {
            pairs.retain(|pair| counts(pair.definition) && counts(pair.usage));
        }
        if let Some(points) = &mut self.points {
            points.retain(|point| counts(point.span));
        }
    }
}
