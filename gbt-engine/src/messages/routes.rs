//! Asks the solver how the sends that no test reached can be.

use crate::Engine;
use crate::rewriting::Build;
use gbt_analysis::messages::{Route, Unreached};
use gbt_model::messages::Place;
use gbt_symbolic::{Codebase, ReachGoal, SolverOptions, SolverVerdict, Witness, reach};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

const SENDS: &[&str] = &["send", "try_send", "send_timeout", "send_deadline"];

/// The time for one query, and that after which no further send is looked at.
const TIME: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(20));

pub fn to(engine: &Engine, build: &Build, sends: &BTreeSet<&Place>) -> Vec<Unreached> {
    if sends.is_empty() {
        return Vec::new();
    }
    gbt_syntax::with_stack(|| {
        let (program, start) = (crate::symbolic::load(&engine.workspace, &build.units), Instant::now());
        let options = SolverOptions { timeout: TIME.0, ..crate::symbolic::options(&build.units) };
        let route = |send| match start.elapsed() < TIME.1 {
            true => solve(&program, send, &options),
            false => Route::Unknown(format!("the solver's {:?} went to other sends", TIME.1)),
        };
        sends.iter().map(|send| Unreached { send: (*send).clone(), route: route(send) }).collect()
    })
}

fn solve(program: &Codebase, send: &Place, options: &SolverOptions) -> Route {
    match reach(program, &send.file, ReachGoal::MethodCall(send.line, SENDS), options) {
        Ok(SolverVerdict::Found(witness)) => found(*witness),
        Ok(SolverVerdict::Impossible(limits)) if limits.is_empty() => Route::None,
        Ok(SolverVerdict::Impossible(limits)) => {
            let limits: Vec<_> = limits.iter().map(ToString::to_string).collect();
            Route::Unknown(format!("nothing reaches it within {}", limits.join(", ")))
        }
        Ok(SolverVerdict::Unknown(reason)) => Route::Unknown(reason),
        Err(error) => Route::Unknown(error.to_string()),
    }
}

fn found(Witness { input, condition, values, .. }: Witness) -> Route {
    let values = values.iter().map(|(name, value)| format!("{name} = {value}"));
    let parts: Vec<_> = input.ok().map(|input| input.call).into_iter().chain(values).collect();
    match condition {
        None if parts.is_empty() => {
            Route::Unknown("it can be reached, but the condition is too long to write".to_owned())
        }
        condition => Route::Found {
            condition: condition.unwrap_or_else(|| "(too long to write)".to_owned()),
            input: if parts.is_empty() { "any".to_owned() } else { parts.join(", ") },
        },
    }
}
