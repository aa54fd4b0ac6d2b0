//! The parts of a mutant's entry in the JSON report that come from tracing it.

use super::wording::Wording;
use gbt_analysis::propagation::{Explained, Measures, PathMeasures, Propagation, SAFE_BITS};
use serde_json::{Value, json};

/// The value of a survivor's `explanation`.
pub fn explanation_json(explained: &Explained, wording: &Wording) -> Value {
    let evidence = json!(explained.explanation);
    json!({
        "text": wording.lines(),
        "advice": wording.advice,
        "sampled": explained.sampled,
        "set_aside": explained.set_aside,
        "evidence": evidence[explained.explanation.reason().name()],
        "solver": explained.solved,
    })
}

/// The value of a mutant's `propagation`.
pub fn propagation_json(propagation: &Propagation) -> Value {
    let path = |it: &PathMeasures| {
        let more = json!({
            "lower_path": it.measures.lower_path,
            "branches": it.branches,
            "length": it.length,
            "test": it.test,
            "input": it.call,
        });
        with_measures(&it.measures, more)
    };
    let paths: Value = propagation.paths.iter().map(path).collect();
    let more = json!({ "paths": paths, "left_out": propagation.left_out, "sampled": propagation.sampled });
    with_measures(&propagation.measures, more)
}

fn with_measures(it: &Measures, mut value: Value) -> Value {
    for (key, count) in
        [("inputs", it.inputs), ("ep", it.ep), ("fep", it.fep), ("cc1", it.cc1), ("cc2", it.cc2)]
    {
        value[key] = count.into();
    }
    for (key, figure) in [("p_fep", it.p_fep), ("squeeziness", it.squeeziness), ("with_upper", it.with_upper)]
    {
        value[key] = figure.into();
    }
    value["safe"] = (it.squeeziness <= SAFE_BITS).into();
    value
}
