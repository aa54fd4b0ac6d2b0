//! The site map of one function.

use super::{Block, Call, Count, Decision, DefUse, Fork, Loop, Point, Statement};
use crate::{ContentHash, FunctionKey, Span};

/// What can be counted in one function, with its closures and async blocks.
///
/// The lists also hold items that `cfg` removes or a comment excludes, so that counters keep their
/// places across feature sets. Call [`FunctionMap::prune`] before counting.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct FunctionMap {
    /// Its key in traces.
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
    /// How often it was entered.
    pub entered: Count,
    /// Its statements, in source order.
    pub statements: Vec<Statement>,
    /// Its blocks, in source order.
    pub blocks: Vec<Block>,
    /// Its forks.
    pub forks: Vec<Fork>,
    /// Its loops.
    pub loops: Vec<Loop>,
    /// Its decisions.
    pub decisions: Vec<Decision>,
    /// Its calls.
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

/// A statement, arm or expression under a `#[cfg]`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct CfgRegion {
    /// Where it is.
    pub span: Span,
    /// Whether it was compiled, other than as test code.
    pub live: bool,
}

impl FunctionMap {
    /// The name of its crate.
    pub fn crate_name(&self) -> &str {
        self.name.split("::").next().unwrap_or_default()
    }

    /// Makes live what is live in `other`, another build of the same function.
    pub fn revive(&mut self, other: &Self) {
        for (mine, theirs) in self.cfg_regions.iter_mut().zip(&other.cfg_regions) {
            mine.live |= theirs.live;
        }
    }

    /// Drops the items that start in removed or excluded code. Ids then no longer equal indices.
    pub fn prune(&mut self) {
        let removed: Vec<Span> = self.cfg_regions.iter().filter(|it| !it.live).map(|it| it.span).collect();
        let outside = |spans: &[Span], span: Span| !spans.iter().any(|it| it.contains(span.start));
        let counts = |span: Span| outside(&removed, span) && outside(&self.excluded, span);
        self.statements.retain(|it| counts(it.span));
        self.blocks.retain(|it| counts(it.span));
        self.forks.retain_mut(|fork| {
            fork.branches.retain(|it| outside(&removed, it.span));
            let forks = fork.branches.len() > 1;
            fork.branches.retain(|it| counts(it.span));
            forks && counts(fork.span)
        });
        self.loops.retain(|it| counts(it.span));
        self.decisions.retain(|it| counts(it.span));
        self.calls.retain(|it| counts(it.span));
        if let Some(pairs) = &mut self.def_uses {
            pairs.retain(|it| counts(it.definition) && counts(it.usage));
        }
        if let Some(points) = &mut self.points {
            points.retain(|it| counts(it.span));
        }
    }
}
