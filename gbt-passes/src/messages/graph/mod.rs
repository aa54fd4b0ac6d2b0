//! Finds threads, channels, and the sites at which a channel's ends may be used.
//!
//! There are no types here, so the ends are followed from where they are made: through variables, tuples,
//! collections, fields, arguments, results and other channels. The analysis ignores the order of statements and
//! the caller of a function, and goes over the code until it learns nothing new.

mod calls;
mod flow;
mod program;
mod values;
mod walk;

use gbt_model::messages::Graph;
use gbt_program::Program;
use gbt_syntax::body::Body;
use program::Facts;
use walk::{VIEW, ValueWalker};

/// Each round carries a value at least one call or field further; real code settles in three or four.
const MAX_ROUNDS: usize = 16;

/// The threads, channels and sites of `crates`, which may call each other. Test code is included.
pub fn message_graph(crates: &[Program]) -> Graph {
    let mut facts = Facts::new(crates);
    let bodies: Vec<_> =
        facts.functions.iter().map(|(function, scope)| Body::of(scope.file, function, VIEW)).collect();
    for _ in 0..MAX_ROUNDS {
        if !facts.round(|facts, function| ValueWalker::new(facts, function, &bodies[function]).run()) {
            break;
        }
    }
    facts.into_graph(&bodies)
}
