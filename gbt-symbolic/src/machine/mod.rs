//! The interpreter. It runs a function once on symbolic inputs, taking both sides of every fork and merging
//! the states where they meet, so that its work grows with the code that runs and not with the paths.

mod calls;
mod compare;
mod control;
mod exprs;
mod intrinsics;
mod literals;
mod loops;
mod macros;
mod memory;
mod merge;
mod methods;
mod operators;
mod paths;
mod patterns;
mod places;
mod types;
mod unknown;
mod watch;
mod written;

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::time::Duration;

use gbt_model::Span;
use gbt_program::{ConstId, Def, FnId, ItemScope, Items, Namespace};

use crate::solver::{BitBlaster, SatAnswer};
use crate::term::{Op, Term, TermKind, Terms};
use crate::ty::{Bindings, Ty};
use crate::value::{Binding, CauseId, MemoryCell, SymValue, Unknown};
use crate::{Limit, SolverOptions, Unmodelled};

pub(crate) use watch::{Atom, WatchAim, WatchVisit, Watchpoint};

/// An execution that builds more terms than this is given up.
const MAX_TERMS: usize = 1_500_000;

/// The time for asking whether a path is still possible. Without an answer, it is followed.
const PRUNING_LIMIT: Duration = Duration::from_millis(500);

/// The width of what is [noted aside](RunRecord::aside).
pub(crate) const ASIDE_BITS: u32 = 64;

/// What tells the messages of two panics apart, where the workspace has not written them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PanicKind {
    ZeroDivisor,
    Overflow,
    Index,
    Range,
    /// That of this macro call in the library model.
    Library(usize),
}

/// No path goes on from here: all have panicked, jumped or been cut.
pub(crate) struct Dead;

pub(crate) type Live<T = SymValue> = Result<T, Dead>;

/// The paths that are at one point of the program.
#[derive(Clone, Default)]
pub(crate) struct PathState {
    /// What they have in common: conjuncts, each with the conjunction up to it.
    path: Vec<(Term, Term)>,
    cells: BTreeMap<MemoryCell, SymValue>,
}

impl PathState {
    fn guard(&self) -> Term {
        self.path.last().map_or(Term::TRUE, |last| last.1)
    }

    /// Frees the cells allocated since the machine's `next_id` was `mark`.
    fn release(&mut self, mark: u32) {
        self.cells.split_off(&MemoryCell::Stack(mark + 1));
    }
}

/// Paths that wait at the end of a function, a loop or a block, with the value that they bring.
type Arrivals = Vec<(PathState, SymValue)>;

struct Activation {
    scope: Rc<ItemScope>,
    function: Option<FnId>,
    types: Bindings,
    variables: Vec<(String, Binding)>,
    return_type: Option<Ty>,
    returns: Arrivals,
    targets: Vec<JumpTarget>,
    /// The condition on which a function was entered. A closure has none.
    entered: Option<Term>,
    /// The watched decision's evaluation that is under way.
    open_visit: Option<usize>,
    unsafe_blocks: u32,
}

/// A loop or labelled block that can be jumped out of.
#[derive(Default)]
struct JumpTarget {
    label: Option<String>,
    is_loop: bool,
    breaks: Arrivals,
    continues: Arrivals,
}

/// What is kept from one execution of a query to the next. Nodes are known by address, so the trees that are
/// made on the way must stay alive here.
#[derive(Default)]
pub(crate) struct Memo {
    pub literals: literals::Literals,
    macros: HashMap<usize, Option<Rc<macros::Arguments>>>,
    closures: HashMap<usize, Rc<syn::ExprClosure>>,
    types: HashMap<usize, Ty>,
    defs: HashMap<(usize, Namespace), Option<Def>>,
    spans: HashMap<usize, Span>,
}

fn address<T>(node: &T) -> usize {
    std::ptr::from_ref(node).addr()
}

/// What an execution leaves behind, besides its result.
#[derive(Default)]
pub(crate) struct RunRecord {
    /// The arrivals at what is watched.
    pub visits: Vec<WatchVisit>,
    /// The paths that a bound ended.
    pub cuts: Vec<(Term, Limit)>,
    /// The paths that were dropped without a panic: by a bound, or by `assume!`.
    pub dropped: Vec<Term>,
    pub causes: Vec<Unmodelled>,
    /// The variables that stand for unknown values, each with the id of that value.
    pub guesses: Vec<(Term, CauseId, u32)>,
    /// The variables of the program that unknown values were bound to.
    pub unknown_names: HashMap<u32, String>,
    /// The first code that was passed over, and may have effects that are not modelled.
    pub skipped: Option<CauseId>,
    /// Set if code that was passed over may reach what is watched.
    pub lost: Option<CauseId>,
    /// Whether a closure around what is watched was made, and whether one was called.
    pub made_closure: bool,
    pub ran_closure: bool,
    /// What a test can see besides the result, each under a label: which message a panic has, and capacities.
    pub aside: Vec<(String, Term)>,
    /// When the language or std panics, by the kind of its message.
    pub panics: Vec<(PanicKind, Term)>,
    /// Whether time or memory ran out.
    pub exhausted: bool,
}

pub(crate) struct Machine<'p> {
    pub program: &'p Items,
    pub terms: &'p Terms,
    pub options: &'p SolverOptions,
    pub record: RunRecord,
    pub watch: Option<Rc<Watchpoint>>,
    /// A body that stands in for a function's own.
    pub mutant: Option<(FnId, Rc<syn::Block>)>,
    memo: &'p mut Memo,
    state: PathState,
    frames: Vec<Activation>,
    consts: HashMap<ConstId, SymValue>,
    /// Cells that something untracked may write at any time.
    volatile: HashMap<MemoryCell, CauseId>,
    guessed: HashMap<(u32, u32), Term>,
    /// For each result of `!` on an unknown value, its operand.
    complements: HashMap<u32, Unknown>,
    /// The length of each unknown value that is a slice, a `Vec` or a string of the input.
    pub lengths: HashMap<u32, Term>,
    next_id: u32,
    /// The last call or operator in the user's code, for messages.
    here: Option<(Rc<ItemScope>, proc_macro2::Span)>,
    /// Whether a panic would be caught, so that it matters if unknown code panics.
    catching: bool,
    pruner: BitBlaster,
    steps: u64,
}

impl<'p> Machine<'p> {
    pub fn new(program: &'p Items, terms: &'p Terms, options: &'p SolverOptions, memo: &'p mut Memo) -> Self {
        Machine {
            program,
            terms,
            options,
            record: RunRecord::default(),
            watch: None,
            mutant: None,
            memo,
            state: PathState::default(),
            frames: Vec::new(),
            consts: HashMap::new(),
            volatile: HashMap::new(),
            guessed: HashMap::new(),
            complements: HashMap::new(),
            lengths: HashMap::new(),
            next_id: 0,
            here: None,
            catching: false,
            pruner: BitBlaster::new(),
            steps: 0,
        }
    }

    /// The condition under which execution is here.
    pub fn guard(&self) -> Term {
        self.state.guard()
    }

    /// Calls `function` as unknown code would, which then may call any closure that it is left with. Gives
    /// the condition on which the call returns.
    pub fn call_from_outside(&mut self, function: FnId, arguments: &[SymValue], types: &Bindings) -> Term {
        let Ok(result) = self.call(function, arguments.to_vec(), types.clone(), None) else {
            return Term::FALSE;
        };
        let left = SymValue::Tuple(arguments.iter().cloned().chain([result]).collect());
        if !self.callables_in(&left).is_empty() {
            let function = &self.program[function];
            let (file, line) = (self.program[function.scope.file].path.clone(), function.span.start.line);
            let cause = self.cause_at(Unmodelled {
                construct: "the caller of a closure that is returned".into(),
                file,
                line,
            });
            self.frames.push(Activation::new(function.scope.clone(), types.clone()));
            self.aside(|machine| machine.hand_over(&left, cause));
            self.frames.pop();
        }
        self.guard()
    }

    /// Notes that `value` can be seen under `label`, on the current paths where `condition` holds.
    fn note_aside(&mut self, label: String, condition: Term, value: Term) {
        let (terms, when) = (self.terms, self.terms.and(self.guard(), condition));
        self.record
            .aside
            .push((label, terms.ite(when, terms.resize(value, ASIDE_BITS), terms.constant(0, ASIDE_BITS))));
    }

    /// Goes on where `condition` holds, and panics elsewhere.
    fn check(&mut self, kind: PanicKind, condition: Term) -> Live<()> {
        self.record.panics.push((kind, self.terms.and(self.guard(), self.terms.not(condition))));
        self.require(condition)
    }

    /// As [`Machine::note_aside`], for all of a `value` that a message shows.
    fn note_shown(&mut self, label: &str, condition: Term, value: &SymValue) {
        let value = self.pointee(value.clone());
        let own = match &value {
            SymValue::Int(int) => int.term,
            SymValue::Char(term) | SymValue::Bool(term) => *term,
            SymValue::Adt(adt) => adt.tag,
            SymValue::Seq(seq) => seq.len,
            SymValue::Unknown(unknown) => self.terms.constant(unknown.id.into(), ASIDE_BITS),
            _ => Term::FALSE,
        };
        self.note_aside(label.into(), condition, own);
        for (index, part) in value.parts().into_iter().enumerate() {
            self.note_shown(&format!("{label}.{index}"), condition, part);
        }
    }

    /// Runs `body`, then puts back the state as it was.
    pub fn aside<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.state.clone();
        let result = body(self);
        self.state = before;
        result
    }

    /// Goes on with the paths on which `condition` holds. Unless the caller records them, the others panic.
    pub fn require(&mut self, condition: Term) -> Live<()> {
        match (self.decided(condition), self.terms.kind(condition)) {
            (Some(true), _) => {}
            (Some(false), _) => return Err(Dead),
            (None, TermKind::Binary(Op::And, a, b)) => {
                self.require(a)?;
                self.require(b)?;
            }
            (None, _) => self.state.path.push((condition, self.terms.and(self.guard(), condition))),
        }
        Ok(())
    }

    /// The value of a condition, if the path shows it without a solver.
    fn decided(&self, condition: Term) -> Option<bool> {
        if let Some(value) = self.terms.as_const(condition) {
            return Some(value == 1);
        }
        let opposite = self.terms.not(condition);
        let found = self.state.path.iter().rev().find(|(taken, _)| *taken == condition || *taken == opposite);
        found.map(|(taken, _)| *taken == condition)
    }

    /// Takes out of a term the choices that the path has already made.
    fn refine(&self, mut term: Term) -> Term {
        while let TermKind::Ite(condition, then, otherwise) = self.terms.kind(term) {
            match self.decided(condition) {
                Some(value) => term = if value { then } else { otherwise },
                None => break,
            }
        }
        term
    }

    /// Ends the current paths if the solver shows that there are none.
    fn prune(&mut self) -> Live<()> {
        match self.pruner.solve(
            self.terms,
            &[self.guard()],
            PRUNING_LIMIT.min(self.options.allowance.left() / 4),
        ) {
            SatAnswer::Unsat => Err(Dead),
            _ => self.check_budget(),
        }
    }

    /// Drops the paths on which `condition` holds, because they pass a bound.
    fn cut(&mut self, condition: Term, limit: Limit) -> Live<()> {
        let cut = self.terms.and(self.guard(), condition);
        if cut != Term::FALSE {
            self.record.cuts.push((cut, limit));
            self.record.dropped.push(cut);
        }
        self.require(self.terms.not(condition))
    }

    fn step(&mut self) -> Live<()> {
        self.steps += 1;
        if self.record.exhausted || self.steps.is_multiple_of(1024) { self.check_budget() } else { Ok(()) }
    }

    /// The work done so far. A step and a term each cost the time that an ordinary machine takes.
    pub fn work(&self) -> Duration {
        Duration::from_nanos(2000 * self.steps + 500 * self.terms.count() as u64) + self.pruner.work()
    }

    fn check_budget(&mut self) -> Live<()> {
        self.record.exhausted |= self.work() > self.options.budget().min(self.options.allowance.left())
            || self.terms.count() > MAX_TERMS;
        if self.record.exhausted { Err(Dead) } else { Ok(()) }
    }

    fn frame(&self) -> &Activation {
        self.frames.last().expect("code runs in a frame")
    }

    fn frame_mut(&mut self) -> &mut Activation {
        self.frames.last_mut().expect("code runs in a frame")
    }

    fn in_library(&self) -> bool {
        self.program.is_std(self.frame().scope.module)
    }

    /// Notes where in the user's code execution is.
    fn at(&mut self, span: proc_macro2::Span) {
        if !self.in_library() {
            self.here = Some((self.frame().scope.clone(), span));
        }
    }

    fn fresh_id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id
    }
}

impl Activation {
    fn new(scope: Rc<ItemScope>, types: Bindings) -> Activation {
        Activation {
            scope,
            function: None,
            types,
            variables: Vec::new(),
            return_type: None,
            returns: Vec::new(),
            targets: Vec::new(),
            entered: None,
            open_visit: None,
            unsafe_blocks: 0,
        }
    }
}
