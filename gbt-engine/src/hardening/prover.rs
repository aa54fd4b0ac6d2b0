//! The solver, on a thread beside the search. It passes over the survivors that have been killed meanwhile.

use crate::rewriting::{Build, compilations};
use crate::symbolic;
use gbt_analysis::propagation::Solved;
use gbt_model::mutation::{Mutant, MutantId};
use gbt_search::{Accomplice, Quarry};
use gbt_symbolic::{Codebase, SolverOptions, SolverVerdict, WorkAllowance, kill};
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

/// The work for each survivor: a little for all of them, and then more for those that were not decided.
const ALLOWANCES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(3)];

/// The calls that the solver has made up for each survivor, as Rust expressions.
pub type SolvedCalls = BTreeMap<MutantId, Vec<String>>;

/// An answer, and the call that it has found, which has not been run.
type Answer = (MutantId, Solved, Option<String>);

#[derive(Default)]
pub struct Prover {
    /// What it says of each survivor. It claims no kill.
    pub answers: BTreeMap<MutantId, Solved>,
    calls: SolvedCalls,
    /// The survivors that it has still to look at.
    wanted: Arc<Mutex<BTreeSet<MutantId>>>,
    work: Option<Box<dyn FnOnce() + Send>>,
    coming: Option<Receiver<Answer>>,
}

impl Prover {
    /// One that will work on `survivors` in this order, once it is started. If it `persists`, it comes back to the hard ones.
    pub fn of(build: &Build, survivors: Vec<Mutant>, persists: bool) -> Self {
        let wanted = Arc::new(Mutex::new(BTreeSet::from_iter(survivors.iter().map(|mutant| mutant.id))));
        let (root, defaults) = (build.workspace.root.clone(), symbolic::options(&build.units));
        let (compiled, open, (sender, coming)) =
            (compilations(&root, &build.units), wanted.clone(), channel());
        let work = move || {
            let codebase = Codebase::load(root.as_std_path(), &compiled);
            for allowance in ALLOWANCES.into_iter().take(1 + usize::from(persists)) {
                for mutant in survivors.iter().filter(|mutant| open.lock().contains(&mutant.id)) {
                    let options = SolverOptions {
                        timeout: allowance,
                        allowance: WorkAllowance::of(allowance),
                        ..defaults.clone()
                    };
                    let verdict = kill(&codebase, &mutant.file, mutant.span, &mutant.replacement, &options);
                    if !matches!(verdict, Ok(SolverVerdict::Unknown(_))) {
                        open.lock().remove(&mutant.id);
                    }
                    let (solved, input) = symbolic::answer(verdict);
                    _ = sender.send((mutant.id, solved, input.map(|input| input.call)));
                }
            }
        };
        Self { wanted, work: Some(Box::new(work)), coming: Some(coming), ..Self::default() }
    }

    /// One that has done its work, and found these `calls`.
    pub fn with_calls(calls: SolvedCalls) -> Self {
        Self { calls, ..Self::default() }
    }

    /// Nobody waits for the thread, since one query may take far longer than its work says.
    pub(super) fn start(&mut self) {
        self.work.take().map(|work| std::thread::spawn(|| gbt_syntax::with_stack(work)));
    }

    pub(super) fn forget(&self, id: MutantId) {
        self.wanted.lock().remove(&id);
    }

    pub(super) fn stop(&self) {
        self.wanted.lock().clear();
    }

    /// Takes the answers that come by the `deadline`.
    pub(super) fn wait(&mut self, deadline: Option<Instant>) {
        let left = || deadline.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()));
        while let Some((id, solved, call)) =
            self.coming.as_ref().and_then(|coming| coming.recv_timeout(left()).ok())
        {
            self.answers.insert(id, solved);
            self.calls.entry(id).or_default().extend(call);
        }
    }

    /// It, for a search that has these `quarries` and ends at the `deadline`.
    pub(super) fn beside<'a>(
        &'a mut self,
        quarries: &'a [Quarry],
        deadline: Option<Instant>,
    ) -> impl Accomplice {
        // The search needs some time for what it gets.
        let now = Instant::now();
        Beside {
            prover: self,
            quarries,
            deadline: deadline.map(|end| now + end.saturating_duration_since(now) / 10 * 9),
        }
    }
}

struct Beside<'a> {
    prover: &'a mut Prover,
    quarries: &'a [Quarry],
    deadline: Option<Instant>,
}

impl Accomplice for Beside<'_> {
    fn killed(&mut self, quarry: usize) {
        self.prover.forget(self.quarries[quarry].mutant.id);
    }

    fn calls_for(&mut self, quarries: &[usize]) -> Vec<String> {
        if !quarries.is_empty() {
            self.prover.wait(self.deadline);
        }
        let calls =
            quarries.iter().filter_map(|index| self.prover.calls.get(&self.quarries[*index].mutant.id));
        calls.flatten().cloned().collect()
    }
}
