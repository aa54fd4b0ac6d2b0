//! A function's body, lowered once: numbered nodes, resolved bindings and one graph of control flow.
//!
//! A [`Body`] is plain data. It points into the source by byte ranges, and holds no syntax. Its nodes are numbered in
//! the order of evaluation, and each lies in a basic block. A closure, an async block and the guard of `matches!` each
//! have a frame of their own, which no edge enters: each analysis says for itself when such code runs.
//!
//! `lower` knows statements and bindings, `control` the constructs that branch, and `macro_calls` which macros are
//! opened.

mod control;
mod lower;
mod macro_calls;
#[cfg(test)]
mod tests;

pub use macro_calls::{OpenedMacro, SelectionArm, awaited_arms};

use crate::{Anchor, Function, Presence, SourceFile};
use std::collections::BTreeMap;
use std::ops::{Index, Range};

/// The code of one function.
#[derive(Debug, Default)]
pub struct Body {
    nodes: Vec<BodyNode>,
    blocks: Vec<BasicBlock>,
    bindings: Vec<BodyBinding>,
    frames: Vec<BodyFrame>,
    /// The binding that the name at each offset declares, reads or writes.
    names: BTreeMap<usize, BindingId>,
}

/// Which of a function's code a [`Body`] holds.
#[derive(Clone, Copy, Debug)]
pub struct BodyView {
    /// Code whose `cfg` makes it less present than this is left out.
    pub keeps: Presence,
    /// Whether a macro that is not known is opened too, if its tokens look like expressions or a `select!`. That
    /// suits an analysis, but no probe may go there: the macro might quote it.
    pub guesses_macros: bool,
}

impl BodyView {
    /// All the code, whatever its `cfg`. The builds of one function share their counters, so what lays out
    /// counters must not depend on the build.
    pub const EVERY_BUILD: Self = Self { keeps: Presence::Removed, guesses_macros: false };
    /// What this build compiles, other than as test code.
    pub const PRODUCT: Self = Self { keeps: Presence::Live, guesses_macros: false };
}

macro_rules! numbered {
    ($($id:ident: $item:ident in $list:ident),*) => {$(
        #[doc = concat!("The number of a [`", stringify!($item), "`] in its [`Body`].")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(usize);

        impl $id {
            /// Its place in a list that has an entry for each.
            pub fn index(self) -> usize {
                self.0
            }
        }

        impl Index<$id> for Body {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.0]
            }
        }

        impl Body {
            #[doc = concat!("Each [`", stringify!($item), "`], in the order of their numbers.")]
            pub fn $list(&self) -> impl ExactSizeIterator<Item = ($id, &$item)> {
                self.$list.iter().enumerate().map(|(index, item)| ($id(index), item))
            }
        }
    )*};
}

numbered!(
    NodeId: BodyNode in nodes,
    BasicBlockId: BasicBlock in blocks,
    BindingId: BodyBinding in bindings,
    FrameId: BodyFrame in frames
);

impl FrameId {
    /// The frame of the function itself.
    pub const FUNCTION: Self = Self(0);
}

/// One thing that happens.
#[derive(Debug)]
#[expect(missing_docs, reason = "the other fields are what their names say")]
pub struct BodyNode {
    pub block: BasicBlockId,
    /// Its bytes. Each kind says which they are.
    pub range: Range<usize>,
    pub kind: NodeKind,
}

/// What a [`BodyNode`] does.
#[derive(Debug)]
#[expect(missing_docs, reason = "the variants say what their fields are")]
pub enum NodeKind {
    /// Control enters the block, whose first node this is.
    Enter,
    /// Control passes the offset before a statement, an arm's body or a closing brace. `innermost` is the last
    /// binding that came into scope: see [`Body::in_scope`].
    Pass { starts_statement: bool, innermost: Option<BindingId> },
    /// A `let` declares this name without a value.
    Declare(BindingId),
    /// A pattern or an assignment gives this name a value. To write to a part of a variable is to read it.
    Write(BindingId),
    /// This name is read, or stands in a macro that is not opened.
    Read(BindingId),
    /// This format string names a variable.
    Format(BindingId),
    /// The function or method whose arguments stand in these parentheses is called.
    Call,
    /// The code of a frame is reached, which need not run now.
    Create(FrameId),
    /// This condition has been evaluated, for the next fork whose operand holds it. It is `negated` if an odd
    /// number of `!` lie between the two.
    Condition { negated: bool },
    /// The block ends by choosing among its successors. Of two, the first is for success. The evaluation of what it
    /// chooses on starts at the node `operand`.
    Fork { operand: NodeId, chooser: Chooser },
    /// This decision has come out true, and its branch starts.
    Decided(Steering),
    /// This pattern, without its guard, has matched.
    Arm(MatchedArm),
}

/// How a fork chooses. Each says what the bytes of its node are.
#[derive(Debug)]
#[expect(missing_docs, reason = "the variants say what their fields are")]
pub enum Chooser {
    /// By this part of a decision, which has no short circuit at its root, and starts with `!` if `negated`.
    Test { negated: bool },
    /// By this `let` condition.
    Let,
    /// By whether the value in the bytes given matches this pattern of a `let … else`.
    LetElse(Range<usize>),
    /// By this scrutinee. The blocks are the bodies of the arms, which come after any guard.
    Match(Vec<BasicBlockId>),
    /// By whether this iterator of a `for` has another item.
    Item,
    /// By whether the value in the bytes given gets past this `?`.
    Try(Range<usize>),
    /// By which arm of the `select!` with these brackets is ready.
    Selection,
}

/// A decision that steers a branch.
#[derive(Debug)]
#[expect(missing_docs, reason = "the other fields are what their names say")]
pub struct Steering {
    pub construct: Steered,
    pub form: DecisionForm,
    /// Where control goes if it is false.
    pub otherwise: BasicBlockId,
}

/// What a decision steers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are Rust's own words")]
pub enum Steered {
    If,
    While,
    Guard,
}

/// The form of a whole decision.
#[derive(Debug)]
#[expect(missing_docs, reason = "the variants say what their fields are")]
pub enum DecisionForm {
    /// Whether these bytes are true.
    IsTrue(Range<usize>),
    /// Whether these bytes, the operand of a `!`, are false.
    IsFalse(Range<usize>),
    /// Whether `value` matches `pattern`.
    Matches { value: Range<usize>, pattern: Range<usize> },
}

/// One arm of a `match`.
#[derive(Debug)]
pub struct MatchedArm {
    /// The block that chooses among the arms.
    pub chooser: BasicBlockId,
    /// The bytes of the scrutinee.
    pub scrutinee: Range<usize>,
    /// Whether the pattern is `_`.
    pub is_wildcard: bool,
    /// The bytes of the guard.
    pub guard: Option<Range<usize>>,
}

/// A stretch of code with no branching.
#[derive(Debug)]
pub struct BasicBlock {
    /// The frame that it lies in.
    pub frame: FrameId,
    /// Where a probe sees control enter it.
    pub start: (Range<usize>, Anchor),
    /// Its nodes, of which the first is [`NodeKind::Enter`].
    pub nodes: Vec<NodeId>,
    /// Where control goes next. A block that panics has nowhere to go.
    pub successors: Vec<BasicBlockId>,
    /// The construct that it comes right after, if that has several ways through it.
    pub closes: Option<Construct>,
}

/// An `if`, a `match`, a loop, a labelled block, or a decision that steers nothing.
#[derive(Debug)]
pub struct Construct {
    /// The block from which control goes into it.
    pub start: BasicBlockId,
    /// The first block of each written branch of an `if` or a `match`.
    pub branches: Vec<BasicBlockId>,
}

/// A variable. Each alternative of an or-pattern binds the same one.
#[derive(Debug)]
#[expect(missing_docs, reason = "the other fields are what their names say")]
pub struct BodyBinding {
    pub name: String,
    pub frame: FrameId,
    /// Whether it is bound by one of the function's parameters.
    pub is_parameter: bool,
    /// Whether a statement under a `cfg` declares it or assigns to it.
    pub is_conditional: bool,
    /// What the form of its `let` tells of its value.
    pub holds: Option<Holding>,
    /// The binding that was innermost when it was declared.
    outer: Option<BindingId>,
}

/// A value that keeps hold of other variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holding {
    /// The closure with this frame.
    Closure(FrameId),
    /// A unique borrow from this variable.
    Loan(BindingId),
}

/// Code that is entered and left as a whole.
#[derive(Debug)]
#[expect(missing_docs, reason = "the other fields are what their names say")]
pub struct BodyFrame {
    pub kind: FrameKind,
    /// The bytes of its code.
    pub range: Range<usize>,
    /// The node that creates it, unless it is the function.
    pub creator: Option<NodeId>,
    pub entry: BasicBlockId,
    /// The block to which its end, `return` and `?` lead. Its one node is the frame's last.
    pub exit: BasicBlockId,
}

/// What a [`BodyFrame`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameKind {
    /// A function or a closure that is not `async`.
    Plain,
    /// One that is, or an async block.
    Async,
    /// The guard of `matches!`, with the bindings of its pattern.
    MacroGuard,
}

impl Body {
    /// Lowers `function`, which `file` holds.
    pub fn of(file: &SourceFile, function: &Function, view: BodyView) -> Self {
        lower::Lowering::run(file, function, view)
    }

    /// The nodes that can come right after `node` in its frame.
    pub fn after(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let block = &self[self[node].block];
        let next = block.nodes.get(block.nodes.partition_point(|other| *other <= node)).copied();
        let successors = if next.is_none() { &block.successors[..] } else { &[] };
        next.into_iter().chain(successors.iter().map(|successor| self.first_node(*successor)))
    }

    /// The node by which control enters `block`.
    pub fn first_node(&self, block: BasicBlockId) -> NodeId {
        self[block].nodes[0]
    }

    /// The nodes of `frame` and of the frames inside it.
    pub fn nodes_within(&self, frame: FrameId) -> &[BodyNode] {
        &self.nodes[self.first_node(self[frame].entry).0..=self.first_node(self[frame].exit).0]
    }

    /// The block in which `frame` is created.
    pub fn created_in(&self, frame: FrameId) -> Option<BasicBlockId> {
        self[frame].creator.map(|creator| self[creator].block)
    }

    /// The bindings in scope where `innermost` is, from the inside out. Those that are shadowed are among them.
    pub fn in_scope(&self, innermost: Option<BindingId>) -> impl Iterator<Item = BindingId> {
        std::iter::successors(innermost, |binding| self[*binding].outer)
    }

    /// The binding that `name` means where `innermost` is.
    pub fn resolve(&self, innermost: Option<BindingId>, name: &str) -> Option<BindingId> {
        self.in_scope(innermost).find(|binding| self[*binding].name == name)
    }

    /// The binding that `name`, a token of the function, declares, reads or writes.
    pub fn binding_of(&self, name: &syn::Ident) -> Option<BindingId> {
        self.names.get(&name.span().byte_range().start).copied()
    }
}
