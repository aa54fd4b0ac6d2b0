//! The search's evaluator: the harness, in a child process.

use super::worker::{Reply, Worker, WorkerLimits};
use gbt_model::generation::CandidateEnding;
use gbt_search::{Api, Candidate, Evaluator, Execution, Scrutiny};
use std::io;
use std::time::Duration;

/// While searching, the limits are tight, since every candidate that meets one spends it in full.
pub const SEARCHING: WorkerLimits =
    WorkerLimits { steps: 100_000, time: Duration::from_secs(2), memory: 128 << 20 };

/// A candidate is reported as a hang or a crash only if it also meets these.
pub const CONFIRMING: WorkerLimits =
    WorkerLimits { steps: 20_000_000, time: Duration::from_secs(5), memory: 1 << 30 };

pub struct InChild<'a> {
    pub api: &'a Api,
    pub worker: Worker<'a>,
    pub token: &'a gbt_runner::CancelToken,
}

impl Evaluator for InChild<'_> {
    fn evaluate(&mut self, cases: &[Candidate], scrutiny: Scrutiny) -> io::Result<Vec<Execution>> {
        self.token.check().map_err(io::Error::other)?;
        let (mut encoded, mut ends) = (Vec::<u8>::new(), vec![0]);
        for case in cases {
            case.encode(self.api, &mut encoded);
            ends.push(encoded.len());
        }
        let candidates: Vec<&[u8]> = ends.windows(2).map(|ends| &encoded[ends[0]..ends[1]]).collect();
        let mut executions = Vec::with_capacity(cases.len());
        let mut collect = |reply: Reply<'_>| executions.push(execution(reply));
        let ran = match scrutiny {
            Scrutiny::Confirm => candidates
                .iter()
                .try_for_each(|candidate| self.worker.run_alone(candidate, CONFIRMING, &mut collect)),
            _ => self.worker.run(&candidates, scrutiny == Scrutiny::Observe, SEARCHING, &mut collect),
        };
        ran.map(|()| executions).map_err(io::Error::other)
    }
}

fn execution(reply: Reply<'_>) -> Execution {
    match reply {
        Reply::Answer(bytes) => Execution::decode(bytes)
            .unwrap_or_else(|| Execution::ended(CandidateEnding::Crashed("corrupted its memory".into()))),
        Reply::TimedOut => Execution::ended(CandidateEnding::TimedOut),
        Reply::Crashed(reason) => Execution::ended(CandidateEnding::Crashed(reason)),
    }
}
